"""One program's run, as it is printed and written."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError, Problem, plural
from tiltyard.core._source import read_text
from tiltyard.terminal._console import print_row
from tiltyard.virtualhome._dataset.writing import write_graph, write_state_list
from tiltyard.virtualhome._plans.files import Plan
from tiltyard.virtualhome._plans.forms import parse_plan
from tiltyard.virtualhome._plans.scoring import Score, program_fault
from tiltyard.virtualhome._plans.trial import Scene, Settings, Trial
from tiltyard.worlds.household._explain import describe_change
from tiltyard.worlds.household._graph import Change
from tiltyard.worlds.household._program import Program, ProgramError

_CHOICES = {
    "ids": "Reading the numbers as node ids. If they are labels, give --bind search.",
    "search": "Reading the numbers as labels, and searching for their nodes. "
    "If they are node ids, give --bind ids.",
}


def run_program(arguments: argparse.Namespace, settings: Settings) -> int:
    path = arguments.program
    _check_outputs(arguments)
    text, scene = read_text(path), Scene(arguments.scene, settings)
    score = Score(plan=Plan(id=path.stem, path=path))
    try:
        program = parse_plan(text, path)
        score.bind = scene.binding_for(program)
        if settings.bind is None:
            print(_CHOICES[score.bind], file=sys.stderr)
        trial = scene.run(program)
    except ProgramError as error:
        if arguments.json:
            score.fail(program_fault(error))
            print_row(score.row(with_change=True) | {"bind": score.bind, "steps": []})
        raise
    score.take(trial)
    changes = trial.changes()
    steps = list(_steps(trial, changes))
    if arguments.json:
        print_row(score.row(with_change=True) | {"bind": score.bind, "steps": steps})
    else:
        _print_steps(steps, program, trial)
    if arguments.final_graph:
        write_graph(arguments.final_graph, trial.simulation.graph())
    if arguments.state_list:
        write_state_list(arguments.state_list, trial.simulation.start, changes)
    for written in filter(None, (arguments.final_graph, arguments.state_list)):
        print(f"Wrote {written}, after {plural(len(steps), 'step')}.", file=sys.stderr)
    return 0 if score.is_executable else 1


def _check_outputs(arguments: argparse.Namespace) -> None:
    """Replace a file only if it is an earlier output, and not the scene."""
    from tiltyard.virtualhome._dataset.writing import check_graph_output

    taken = {arguments.program.resolve(), Path(arguments.scene).resolve()}
    for path in filter(None, (arguments.final_graph, arguments.state_list)):
        if path.resolve() in taken:
            raise InputError(Problem("the command already uses this file. Name another.", path))
        taken.add(path.resolve())
        check_graph_output(path)


def _steps(trial: Trial, changes: list[Change]) -> Iterator[dict[str, Any]]:
    simulation = trial.simulation
    graph = simulation.start.copy()
    for act, change in zip(simulation.history, changes, strict=True):
        effects = describe_change(graph, change)
        yield {"action": simulation.spell(act), "effects": effects, "change": change.to_json()}
        graph.apply(change)


def _print_steps(steps: list[dict[str, Any]], program: Program, trial: Trial) -> None:
    width = len(str(len(program.steps)))
    for number, step in enumerate(steps, 1):
        print(f"{number:{width}}. {step['action']}")
        for effect in step["effects"] or ["nothing changes"]:
            print(f"{'':{width}}    {effect}")
    if trial.fault is None:
        print(f"Executable: {plural(len(steps), 'step')}.")
    elif trial.fault.step is None:
        print(f"Undecided: {trial.fault.message}")
    else:
        reason, number, message = trial.fault.reason, trial.fault.step, trial.fault.message
        written = program.steps[number - 1]
        print(
            f"{number:{width}}. {trial.simulation.spell(trial.failed) if trial.failed else written}"
        )
        print(Problem(f"step {number} fails ({reason}): {message}", program.path, written.line))
