"""`tiltyard household run` and `score`."""

import argparse
import json
import sys
from contextlib import closing
from typing import TYPE_CHECKING, Any

from tiltyard.core._errors import Problem, plural
from tiltyard.terminal import _flags as flags
from tiltyard.terminal._console import print_row, print_table, warn
from tiltyard.virtualhome._commands import add_rule_flags, print_first

if TYPE_CHECKING:
    from tiltyard.virtualhome._execution import Execution
    from tiltyard.worlds.household._program import Program

MAX_LISTED = 10  # failed plans, and bad rows

_BINDING_NOTES = {
    "ids": "Reading the numbers as node ids. If they are labels, give --bind search.",
    "search": "Reading the numbers as labels, and searching for their nodes. "
    "If they are node ids, give --bind ids.",
}
# By whether a plan is executable, and whether it is sensible.
_STRICT_NOTES: dict[tuple[bool | None, bool | None], str] = {
    (True, False): " The plan is not sensible: --dialect strict says why.",
    (False, True): " The plan is sensible, and runs with --dialect strict.",
}
_SCENE = "a graph file, or a shipped apartment such as apartment1"


def add_commands(commands: flags.Commands) -> None:
    parser = flags.add_command(
        commands,
        "run",
        _run,
        "run one program, and say what each step does or why it fails",
        "Run a program on a scene, and say what each step does or why it fails. "
        "The exit status is 0 only if every step succeeds.",
    )
    flags.add_path(parser, "program", "PROGRAM", "a text file of steps")
    parser.add_argument("--scene", required=True, metavar="GRAPH", help=_SCENE)
    _add_binding_flags(parser)
    flags.add_path(
        parser, "--final-graph", "FILE", "write the graph after the last step that succeeded"
    )
    flags.add_path(
        parser, "--state-list", "FILE", "write the graph before each step and after the last"
    )
    flags.add_json(parser, "one row, with the verdict and each step's change")

    parser = flags.add_command(
        commands,
        "score",
        _score,
        "score plans: executability, goals, likeness and failures by kind",
        "Score plans for executability, goals met and likeness to references, and "
        "count their failures by kind. A plan that cannot be read is one failed row.",
    )
    flags.add_path(
        parser,
        "plans",
        "PLANS",
        "JSON Lines with id, program and optionally scene, setup, goal, task and "
        "references; an EAI output file; or plans as text",
        nargs="+",
    )
    parser.add_argument("--scene", metavar="GRAPH", help=f"for plans that name none: {_SCENE}")
    flags.add_path(
        parser,
        "--eai",
        "DIR",
        "a checkout of Embodied Agent Interface: take its goals and scenes, and give its own "
        "verdicts beside ours",
    )
    _add_binding_flags(parser)
    flags.add_switch(parser, "--changes", "give each plan's net change")
    flags.add_json(parser, "a row for each plan, in order")
    run = parser.add_argument_group("a run with a report")
    flags.add_output(run, "DIR", "the run's folder; repeat the command to resume it")
    flags.add_agent_name(run, "who wrote the plans (the file's name)")
    flags.add_no_prove(run)
    flags.add_workers(parser)


def _add_binding_flags(parser: argparse.ArgumentParser) -> None:
    add_rule_flags(parser)
    flags.add_choice(
        parser,
        "--bind",
        ("ids", "search", "prepare"),
        "read numbers as node ids; as labels, and search for nodes; or as labels, and fit "
        "the scene to the program (ids or search, going by the numbers)",
    )
    flags.add_seed(parser)
    flags.add_budget(parser)


def _run(arguments: argparse.Namespace) -> int:
    from tiltyard.core._source import read_text
    from tiltyard.virtualhome._graph_writer import check_graph_output, write_graph, write_state_list
    from tiltyard.virtualhome._plans.binding import BindingSettings, ProgramRunner
    from tiltyard.virtualhome._plans.lists import only_plan
    from tiltyard.virtualhome._plans.parsing import parse_plan
    from tiltyard.virtualhome._plans.scoring import PlanScore
    from tiltyard.worlds.household._catalogue import load_catalogue
    from tiltyard.worlds.household._program import ProgramError
    from tiltyard.worlds.household._shipped import load_scene

    path, catalogue = arguments.program, load_catalogue(arguments.resources)
    outputs = [output for output in (arguments.final_graph, arguments.state_list) if output]
    for number, output in enumerate(outputs):
        check_graph_output(output, [path, arguments.scene, *outputs[:number]])
    settings = BindingSettings(catalogue, arguments.bind, arguments.seed, arguments.budget)
    text = read_text(path)
    runner = ProgramRunner(load_scene(arguments.scene), arguments.dialect, settings)
    score = PlanScore(id=path.stem, dialect=runner.dialect)
    try:
        program = parse_plan(only_plan(text, path), path)
        if arguments.bind is None and not program.has_bare_names:
            _note(_BINDING_NOTES[runner.binding_for(program)])
        execution = score.execute(runner, program)
    except ProgramError as error:
        if arguments.json:
            score.fail(error)
            print_row(score.row(with_change=True) | {"bind": score.bind, "steps": []})
        raise
    steps = execution.step_rows()
    if arguments.json:
        print_row(score.row(with_change=True) | {"bind": score.bind, "steps": steps})
    else:
        _print_steps(steps, program, execution)
        note = _STRICT_NOTES.get((score.executable, score.sensible), "")
        print(f"Rules: {runner.dialect}.{note}")
    if arguments.final_graph:
        write_graph(arguments.final_graph, execution.scene.graph())
    if arguments.state_list:
        write_state_list(arguments.state_list, execution.scene.start, execution.changes())
    for output in outputs:
        _note(f"Wrote {output}, after {plural(len(steps), 'step')}.")
    return 0 if score.executable else 1


def _print_steps(steps: list[dict[str, Any]], program: "Program", execution: "Execution") -> None:
    width = len(str(len(program.steps)))
    for number, step in enumerate(steps, 1):
        print(f"{number:{width}}. {step['action']}")
        for effect in step["effects"] or ["nothing changes"]:
            print(f"{'':{width}}    {effect}")
    match execution.failure:
        case None:
            print(f"Executable: {plural(len(steps), 'step')}.")
        case reason, int(number), message:
            written, act = program.steps[number - 1 + execution.skipped], execution.failed_act
            print(f"{number:{width}}. {execution.scene.spell(act) if act else written}")
            print(Problem(f"step {number} fails ({reason}): {message}", program.path, written.line))
        case _, _, message:
            print(f"Undecided: {message}")


def _score(arguments: argparse.Namespace) -> int:
    from tiltyard.virtualhome._plans.batch import ScoreRequest, execute_scoring
    from tiltyard.virtualhome._plans.summary import ScoreSummary

    summary, out = ScoreSummary(), sys.stderr if arguments.json else sys.stdout
    try:
        with closing(execute_scoring(ScoreRequest.read(flags.keywords(arguments)))) as scored:
            for plan, score in scored:
                summary.add(plan, score)
                if arguments.json:
                    print_row(score.row(with_change=arguments.changes))
                elif arguments.changes:
                    print(f"{score.describe()}\n  {json.dumps(score.change)}")
    finally:  # the bad rows may be why there is no run
        failed = [] if arguments.json or arguments.changes else summary.failed_plans
        for lines in filter(None, (failed, summary.bad_rows)):
            print_first(lines, MAX_LISTED, stderr=arguments.json)
            print(file=out)
    headings = (plural(summary.plans, "plan"), "Score", "Counted")
    print_table(headings, summary.measures(), stderr=arguments.json)
    if summary.dialects:
        print(summary.rules(), file=out)
    if summary.failures:
        print(file=out)
        rows = summary.failure_rows()
        print_table(("Failure", "Reasons", "Plans"), rows, text_columns=2, stderr=arguments.json)
    for table in summary.eai_tables():
        print(file=out)
        print_table((table.title, "Score", "Counted"), table.rows, stderr=arguments.json)
        print(table.note, file=out)
    if summary.bindings and not (arguments.bind or arguments.eai):
        counts = (f"{plural(n, 'plan')} by {way}" for way, n in summary.bindings.items())
        _note(f"Bound {' and '.join(counts)}, going by how they name objects. Choose with --bind.")
    if summary.goals.count and summary.without_goal:
        _note(f"No goal in {plural(summary.without_goal, 'row')}: those pass if they execute.")
    if summary.undecided:
        _note(f"Unscored: {plural(summary.undecided, 'plan')} out of budget. Raise --budget.")
    if unusable := len(summary.bad_rows):
        warn(f"{plural(unusable, 'row')} of bad input could not be scored. Fix and score again.")
    if arguments.output:
        print(f"Report: {arguments.output / 'report.html'}", file=out)
    if not summary.has_valid_step:
        _note("No plan has a valid step.")
    return 1 if unusable or summary.undecided or not summary.has_valid_step else 0


def _note(message: str) -> None:
    print(message, file=sys.stderr)
