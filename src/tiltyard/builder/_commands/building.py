"""`tiltyard voxel build` and `score`."""

import argparse
import sys
from contextlib import closing, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

from tiltyard.builder._commands.language import add_model_flag
from tiltyard.core._errors import InputError, Problem, plural
from tiltyard.runtime._progress import progress_bar
from tiltyard.terminal._console import print_row, print_table
from tiltyard.terminal._flags import (
    Commands,
    add_json_flag,
    add_output_flag,
    add_seed_flag,
    add_size_flag,
    add_workers_flag,
    workers_from,
)

if TYPE_CHECKING:
    from tiltyard.builder._pipeline import Mean
    from tiltyard.worlds.voxel._grid import Grid

SIZE = 720
_ROWS_PER_JOB = 8


def add_commands(commands: Commands) -> None:
    build = commands.add_parser(
        "build",
        help="build what an instruction asks for, and animate it",
        description="Turn an instruction into blocks, plan the edits and make them. If the "
        "instruction is unclear, print a question instead, and exit with 1.",
        epilog="For `tiltyard run`, these three stages are the agent `builder`, which never sees "
        "the target. The agents `scripted` (or `heuristic`) and `appo` are shown the target.",
    )
    build.add_argument("instruction", metavar="INSTRUCTION", help="what to build, in English")
    build.add_argument(
        "--start",
        type=Path,
        metavar="FILE",
        help="the blocks that stand already: a list, a task, or what --json printed (none)",
    )
    add_output_flag(
        build,
        "FILE",
        "an animation, or a .png or .jpg of the result (build.gif)",
        default=Path("build.gif"),
    )
    build.add_argument(
        "--guess", action="store_true", help="build the best guess even when there is a question"
    )
    add_size_flag(build, f"of the picture ({SIZE})")
    _add_stage_flags(build)
    add_json_flag(build, "question, blocks (the whole world), complete, steps and path")
    build.set_defaults(handler=_build)

    score = commands.add_parser(
        "score",
        help="measure F1 by skill: language alone, the full pipeline and a random agent",
        description="Score the changes that are predicted or built against those of each target. "
        "F1 allows a shift and a quarter turn, and strict F1 does not.",
    )
    score.add_argument(
        "rows",
        type=Path,
        nargs="+",
        metavar="TASKS.jsonl",
        help="rows of instruction or dialog, start, target and skills",
    )
    _add_stage_flags(score)
    add_workers_flag(score)
    add_json_flag(score, "system, skill, tasks, f1 and f1_strict")
    score.set_defaults(handler=_score)


def _add_stage_flags(parser: argparse.ArgumentParser) -> None:
    add_model_flag(parser)
    parser.add_argument(
        "--builder",
        default="appo",
        metavar="BUILDER",
        help="what makes the edits: appo, scripted, or a policy from train-policy (appo)",
    )
    add_seed_flag(parser)


def _build(arguments: argparse.Namespace) -> int:
    from tiltyard.builder._language.predictors import load_predictor
    from tiltyard.builder._pipeline import carry_out, load_builder
    from tiltyard.core._picture import STILL_SUFFIXES, check_target
    from tiltyard.worlds.voxel._grid import empty_grid, to_blocks
    from tiltyard.worlds.voxel._prover import lack_of_blocks
    from tiltyard.worlds.voxel._reader import read_start
    from tiltyard.worlds.voxel._rows import parse_row
    from tiltyard.worlds.voxel._task import dialog_of

    check_target(arguments.output, (".gif", *STILL_SUFFIXES))
    row = parse_row({"instruction": arguments.instruction})
    start = read_start(arguments.start) if arguments.start else empty_grid()
    builder = load_builder(arguments.builder)
    with redirect_stdout(sys.stderr):  # a user's model may print
        wanted, question = load_predictor(arguments.model)(row.text, start)
    changes = int((wanted != start).sum())
    result = {"question": question, "blocks": to_blocks(start), "complete": False}
    if question and not arguments.json:
        print(question)
    if question and not (arguments.guess and changes):
        if arguments.json:
            print_row(result | {"steps": 0, "path": None})
        fix = "Answer in the instruction" + (", or add --guess." if changes else ".")
        raise InputError(f"Nothing was built. {fix}")

    built, actions = carry_out(builder, start, wanted, arguments.seed)
    _save(arguments, start, wanted, dialog_of(row), actions)
    wrong = int((built != wanted).sum())
    if arguments.json:
        result |= {"blocks": to_blocks(built), "complete": not wrong}
        print_row(result | {"steps": len(actions), "path": str(arguments.output)})
    else:
        print(arguments.output)
    if wrong:
        cause = lack_of_blocks(start, wanted) or "the builder could not make every edit"
        raise InputError(f"The build is {plural(wrong, 'cell')} from what was asked: {cause}.")
    print(f"Changed {plural(changes, 'cell')} in {plural(len(actions), 'step')}.", file=sys.stderr)
    return 0


def _save(
    arguments: argparse.Namespace, start: "Grid", wanted: "Grid", dialog: str, actions: list[int]
) -> None:
    from tiltyard.core._picture import render, save_gif, save_picture
    from tiltyard.core._registry import load_world
    from tiltyard.worlds.voxel._task import VoxelTask

    task = VoxelTask(start=start, target=wanted, dialog=dialog).as_task("build")
    world, size = load_world(task.world), arguments.size or SIZE
    drawing = world.draw(task, arguments.seed, world.read_options({}), actions)
    if arguments.output.suffix.lower() == ".gif":
        save_gif(drawing, arguments.output, size=size)
    else:
        save_picture(render(drawing, frame=drawing.still_frame, size=size), arguments.output)


def _score(arguments: argparse.Namespace) -> int:
    from tiltyard.builder._pipeline import Scorer, means_by_skill
    from tiltyard.runtime._executor import execute, shares_disk
    from tiltyard.worlds.voxel._rows import read_rows

    rows = [row for path in arguments.rows for row in read_rows(path, needs_target=True)]
    if not any(row.text.strip() for row in rows):
        fix = "To try a builder on targets alone, use `tiltyard run` with --agent appo."
        raise InputError(Problem(f"no row has an instruction. {fix}", arguments.rows[0]))
    scorer, results = Scorer(arguments.model, arguments.builder, arguments.seed), []
    _ = scorer.stages  # so that a bad name is reported before any worker starts
    workers = workers_from(arguments)
    scorer = scorer if shares_disk(workers) else scorer.carried()
    jobs = (rows[first : first + _ROWS_PER_JOB] for first in range(0, len(rows), _ROWS_PER_JOB))
    with (
        progress_bar("Scoring", len(rows)) as advance,
        closing(execute(scorer, jobs, workers=workers)) as batches,
    ):
        for batch in batches:
            results += batch
            advance(len(batch))
    means = list(means_by_skill(results))
    if arguments.json:
        for mean in means:
            print_row(mean._asdict())
    else:
        _print_means(means)
    return 0


def _print_means(means: "list[Mean]") -> None:
    counts = {mean.skill: mean.tasks for mean in means}
    lines = [["tasks", "", *(f"{count:,}" for count in counts.values())]]
    for title, measure in (("F1", "f1"), ("strict F1", "f1_strict")):
        for system in dict.fromkeys(mean.system for mean in means):
            figures = [f"{getattr(mean, measure):.3f}" for mean in means if mean.system == system]
            lines.append([title if system == "language" else "", system, *figures])
    print_table(["", "", *counts], lines, text_columns=2)
