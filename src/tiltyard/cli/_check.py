"""`tiltyard check`."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from tiltyard.core._errors import plural
from tiltyard.runtime._progress import console
from tiltyard.terminal._console import print_row
from tiltyard.terminal._flags import (
    Commands,
    add_json_flag,
    add_proof_flags,
    add_sources,
    add_split,
    keywords,
)

_VERDICTS = ("solvable", "impossible", "unknown")


def add_commands(commands: Commands) -> None:
    check = commands.add_parser(
        "check",
        help="lint tasks and prove them solvable or impossible",
        description="Lint tasks, and prove each solvable or impossible. With --seed N, a solution "
        "replays after reset(seed=N).",
    )
    add_sources(check)
    add_split(check)
    add_proof_flags(check)
    check.add_argument(
        "--require",
        type=str.lower,
        choices=["solvable"],
        help="exit 1 unless every task has this verdict",
    )
    add_json_flag(check, "a row for each task")
    check.set_defaults(handler=_check)


def _check(arguments: argparse.Namespace) -> int:
    from tiltyard.evaluation._runs.check import check_rows
    from tiltyard.evaluation._runs.request import Request

    counts: Counter[str] = Counter()
    with closing(check_rows(Request.read(keywords(arguments)))) as rows:
        for row in _after_a_spinner(rows):
            counts[row.get("verdict", "error")] += 1
            counts["warning"] += len(row.get("warnings", ()))
            if "error" in row:
                print(row["error"], file=sys.stderr)
            if arguments.json:
                print_row(row)
            elif "error" not in row:
                print(_describe(row), flush=True)
    print(_count(counts), file=sys.stderr if arguments.json else sys.stdout, flush=True)
    unproved = counts["impossible"] + counts["unknown"]
    if arguments.require and unproved:
        print(f"--require solvable is not met by {plural(unproved, 'task')}.", file=sys.stderr)
        return 1
    return 1 if counts["error"] else 0


def _after_a_spinner(rows: Iterator[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Show a sign of life until the first row, for which kernels may have to be compiled."""
    if sys.stderr.isatty():
        with console(stderr=True).status("Checking. The first time, this includes compiling."):
            first = list(islice(rows, 1))
        yield from first
    yield from rows


def _describe(row: dict[str, Any]) -> str:
    is_whole_file = row["task"].rpartition("/")[2] == Path(row["path"]).stem
    place = row["path"] if is_whole_file else "{path} [{task}]".format(**row)
    if row["verdict"] == "solvable":
        spare = " and ".join(
            f"{round(amount, 2):g} {unit}" for unit, amount in row["spare"].items()
        )
        finding = f"solvable in {plural(row['steps'], 'step')}"
        finding += f", with {spare} to spare." if spare else "."
    else:
        finding = f"{row['verdict']}. {row['reason']}"
    return "\n  warning: ".join([f"{place}: {finding}", *row["warnings"]])


def _count(counts: Counter[str]) -> str:
    tasks = plural(sum(counts[kind] for kind in _VERDICTS), "task")
    parts = [f"{tasks}: " + ", ".join(f"{counts[kind]:,} {kind}" for kind in _VERDICTS)]
    parts += [plural(counts[noun], noun) for noun in ("warning", "error") if counts[noun]]
    return "; ".join(parts) + "."
