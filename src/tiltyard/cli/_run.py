"""`tiltyard run` and `tiltyard export`."""

import argparse
import io
import math
import sys
from pathlib import Path

from tiltyard.cli._check import add_source_flags, source_settings
from tiltyard.cli._options import Commands, at_least
from tiltyard.core._errors import InputError, Problem

DEFAULT_TIMEOUT_S = 120.0


def add_commands(commands: Commands) -> None:
    run = commands.add_parser(
        "run",
        help="prove tasks, play agents on them and write a report",
        description="Expand the sources, prove each task, play each agent on it and write a "
        "report. Repeat the command to resume it.",
    )
    add_source_flags(run)
    run.add_argument(
        "-a",
        "--agent",
        action="append",
        required=True,
        metavar="[NAME=]AGENT",
        help="random, heuristic, file.py:attribute or module:attribute; may be repeated",
    )
    run.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="its folder")
    run.add_argument(
        "--episodes", type=at_least(1), default=1, metavar="N", help="per task and agent (1)"
    )
    add_labels_flag(run)
    run.add_argument("--no-prove", action="store_true", help="play without proving")
    run.add_argument(
        "--timeout",
        type=_seconds,
        default=DEFAULT_TIMEOUT_S,
        metavar="SECONDS",
        help=f"of your agent's own time in one episode ({DEFAULT_TIMEOUT_S:g})",
    )
    run.add_argument("--json", action="store_true", help="print a JSON row for each episode")
    run.set_defaults(handler=_run)

    export = commands.add_parser(
        "export",
        help="print a run's episodes as JSON Lines or CSV",
        description="Print a row for each episode of a run, even while it is running. A "
        "tournament has one for each individual in each match.",
    )
    export.add_argument("folder", type=Path, metavar="DIR", help="the run's folder")
    export.add_argument(
        "--format", type=str.lower, choices=("jsonl", "csv"), default="jsonl", help="(jsonl)"
    )
    export.add_argument(
        "--json", dest="format", action="store_const", const="jsonl", help="as --format jsonl"
    )
    export.add_argument("--steps", action="store_true", help="print a row for each step instead")
    export.set_defaults(handler=_export)


def add_labels_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--labels", type=Path, metavar="FILE.csv", help="more labels; the first column names tasks"
    )


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not seconds > 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")
    return seconds


def _run(arguments: argparse.Namespace) -> int:
    from tiltyard.cli._progress import run_and_show
    from tiltyard.evaluation._request import RunRequest

    request = RunRequest(
        **source_settings(arguments),
        agents=arguments.agent,
        folder=arguments.output,
        episodes=arguments.episodes,
        labels=arguments.labels,
        prove=not arguments.no_prove,
        timeout_s=arguments.timeout,
        command=arguments.command_line,
    )
    run_and_show(request, stderr=arguments.json)
    if arguments.json:
        print_rows(request.folder, "jsonl", steps=False)
    return 0


def _export(arguments: argparse.Namespace) -> int:
    print_rows(arguments.folder, arguments.format, steps=arguments.steps)
    return 0


def print_rows(given: Path, form: str, *, steps: bool) -> None:
    from tiltyard.core._contest_store import is_contest
    from tiltyard.core._store import FILE_NAME, Store
    from tiltyard.evaluation._export import episode_rows, step_rows, write_csv, write_jsonl

    folder = given.parent if given.name == FILE_NAME else given
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
    if is_contest(folder):
        _print_participants(folder, form, steps=steps)
        return
    with Store.open(folder) as store:
        if steps and (imported := store.about().get("imports")):
            print(f"Imported results have no steps: {', '.join(imported)}.", file=sys.stderr)
        if form == "csv":
            write_csv(store, folder, sys.stdout, steps=steps)
        else:
            write_jsonl((step_rows if steps else episode_rows)(store, folder), sys.stdout)


def _print_participants(folder: Path, form: str, *, steps: bool) -> None:
    from tiltyard.core._contest_store import ContestStore
    from tiltyard.evaluation._export import participant_rows, write_jsonl, write_participants_csv

    if steps:
        fix = "Leave out --steps, or watch a match with `tiltyard replay`."
        raise InputError(Problem(f"a tournament is exported by match, not by step. {fix}", folder))
    with ContestStore.open(folder) as store:
        if form == "csv":
            write_participants_csv(store, folder, sys.stdout)
        else:
            write_jsonl(participant_rows(store, folder), sys.stdout)
