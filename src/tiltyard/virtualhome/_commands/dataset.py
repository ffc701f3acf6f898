"""`tiltyard household dataset`."""

import argparse
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from tiltyard.core._errors import Problem, plural
from tiltyard.runtime._progress import console
from tiltyard.terminal import _flags as flags
from tiltyard.terminal._console import print_rows, print_table
from tiltyard.virtualhome._commands import add_rule_flags, print_first

MAX_LISTED = 20
SCENES_PER_TABLE = 7

Row = dict[str, Any]


def add_commands(commands: flags.Commands) -> None:
    parser = flags.add_command(
        commands,
        "dataset",
        _dataset,
        "build a dataset from programs and scenes, or verify one",
        "Infer each program's preconditions, prepare each scene for it, run it, and "
        "write VirtualHome's five folders. Repeat the command to resume it.",
    )
    flags.add_path(parser, "source", "SOURCE", "a withoutconds folder, or a dataset's root")
    job = parser.add_mutually_exclusive_group(required=True)
    flags.add_output(job, "DIR", "the new dataset's root")
    flags.add_switch(job, "--verify", "replay the dataset SOURCE and say what disagrees")
    parser.add_argument(
        "--scene",
        "--scenes",
        action="extend",
        nargs="+",
        default=[],
        metavar="GRAPH",
        help="graph files, folders of them, or shipped apartments (all seven)",
    )
    flags.add_count(parser, "--scenes-per-program", "use only so many, drawn at random (all)")
    flags.add_switch(parser, "--repair", "insert missing steps, and mark them")
    flags.add_switch(parser, "--no-state-lists", "leave out state_list, by far the largest")
    flags.add_switch(parser, "--no-clutter", "add no random things or states")
    flags.add_switch(parser, "--given-facts", "use the initstate files that SOURCE has")
    add_rule_flags(parser)
    flags.add_seed(parser)
    flags.add_workers(parser)
    flags.add_json(parser, "a row for each program and scene")


def _dataset(arguments: argparse.Namespace) -> int:
    from tiltyard.virtualhome._dataset.building import build_dataset

    state_lists, clutter = not arguments.no_state_lists, not arguments.no_clutter
    given = flags.keywords_for(build_dataset, arguments)
    rows = build_dataset(**given, state_lists=state_lists, clutter=clutter)
    if arguments.json:
        print_rows(rows)
    if arguments.verify:
        return _show_disagreements(rows, arguments)
    _show_faults(rows)
    scenes = sorted({row["scene"] for row in rows})
    for first in range(0, len(scenes), SCENES_PER_TABLE):
        _show_table(rows, scenes[first : first + SCENES_PER_TABLE], stderr=arguments.json)
    _show_totals(rows, arguments)
    return 0


def _show_faults(rows: Sequence[Row]) -> None:
    """Name the first programs that never ran, each once."""
    faults = dict.fromkeys(
        str(Problem(row["message"], row["path"], row["line"]))
        for row in rows
        if not row["parses"] or row["reason"] in ("unknown_class", "no_room")
    )
    print_first(list(faults), MAX_LISTED, stderr=True)


def _show_table(rows: Sequence[Row], scenes: Sequence[str], *, stderr: bool) -> None:
    counts: Counter[tuple[str, str]] = Counter()
    for row in rows:
        counts["tried", row["scene"]] += 1
        counts[row["reason"] or "executable", row["scene"]] += 1
        counts["repaired", row["scene"]] += bool(row["inserted"])
    reasons = Counter(row["reason"] for row in rows if row["reason"])
    labels = ["tried", "executable", *["repaired"] * any(row["inserted"] for row in rows)]
    labels += [reason for reason, _ in reasons.most_common()]
    cells = ([label, *(f"{counts[label, scene]:,}" for scene in scenes)] for label in labels)
    print_table(_headings(scenes), cells, stderr=stderr)


def _headings(scenes: Sequence[str]) -> list[str]:
    """Head scenes that differ only in a number by that number, so that seven fit a terminal."""
    patterns = {re.sub(r"\d+", "*", scene, count=1) for scene in scenes}
    numbers = [found[0] for scene in scenes if (found := re.search(r"\d+", scene))]
    is_series = len(patterns) == 1 and len(numbers) == len(scenes) > 1
    return [*patterns, *numbers] if is_series else ["", *scenes]


def _show_totals(rows: Sequence[Row], arguments: argparse.Namespace) -> None:
    def programs_with(key: str) -> int:
        return len({row["program"] for row in rows if row[key]})

    say = console(stderr=arguments.json).print
    say(
        f"\nOf {plural(programs_with('program'), 'program')}, {programs_with('parses'):,} parse "
        f"and {programs_with('executable'):,} execute in some scene."
    )
    if rejected := programs_with("rejected"):
        say(f"Inference rejected {plural(rejected, 'program')}, prepared with no facts.")
    dialects = " and ".join(sorted({row["dialect"] for row in rows}))
    say(f"The dataset is in {arguments.output}, built under {dialects}.")


def _show_disagreements(rows: Sequence[Row], arguments: argparse.Namespace) -> int:
    if not arguments.json:
        warnings = [f"Warning: {text}" for row in rows for text in row["warnings"]]
        print_first(warnings, MAX_LISTED, stderr=True)
        print_first([text for row in rows for text in row["problems"]], MAX_LISTED, stderr=False)
    agreeing = sum(row["agrees"] for row in rows)
    console(stderr=arguments.json).print(
        f"{agreeing:,} of {plural(len(rows), 'replay')} agreed with the dataset's files."
    )
    return int(agreeing < len(rows))
