"""`tiltyard pack` and `tiltyard import`: tasks out to Unity, and results back in."""

import argparse
import sys
from pathlib import Path

from tiltyard.cli._check import (
    add_proof_flags,
    add_sample_flag,
    add_sources,
    source_settings,
)
from tiltyard.cli._console import plural
from tiltyard.cli._options import Commands, add_seed_flag, add_world_flag
from tiltyard.cli._run import add_labels_flag, print_rows


def add_commands(commands: Commands) -> None:
    _add_pack(commands)
    _add_import(commands)


def _add_pack(commands: Commands) -> None:
    parser = commands.add_parser(
        "pack",
        help="write tasks as one multi-arena config for Unity",
        description="Write tasks as one config that Unity plays in order, and beside it "
        "FILE.order.csv, which says what task each arena is.",
    )
    add_sources(parser)
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE.yaml", help="the config"
    )
    add_world_flag(parser)
    add_seed_flag(parser)
    parser.set_defaults(handler=_pack)


def _add_import(commands: Commands) -> None:
    parser = commands.add_parser(
        "import",
        help="add results measured in Unity or on people to a run",
        description="Add a table of results to a run, or start one, then prove the tasks and "
        "write the report. An existing run keeps its tasks, seed and budget.",
    )
    parser.add_argument(
        "table",
        type=Path,
        metavar="CSV",
        help="a row per episode: episode,finalReward or arena_name,episode_reward; "
        "optionally Agent and passMark",
    )
    parser.add_argument(
        "--tasks",
        dest="sources",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="the folder, file or template that was played (the run's tasks); may be repeated",
    )
    parser.add_argument("-a", "--agent", metavar="NAME", help="for rows that name no Agent")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="DIR", help="the run's folder"
    )
    parser.add_argument(
        "--order",
        type=Path,
        metavar="FILE.order.csv",
        help="from `tiltyard pack`, for rows that have numbers in place of names",
    )
    add_labels_flag(parser)
    add_sample_flag(parser)
    add_proof_flags(parser)
    parser.add_argument("--no-prove", action="store_true", help="import without proving")
    parser.add_argument("--json", action="store_true", help="print a JSON row for each episode")
    parser.set_defaults(handler=_import, seed=None)


def _pack(arguments: argparse.Namespace) -> int:
    from tiltyard.suites._order import order_path
    from tiltyard.suites._pack import write_pack

    settings = {name: getattr(arguments, name) for name in ("world", "sample", "seed")}
    pack = write_pack(arguments.sources, arguments.output, **settings)
    for warning in pack.warnings:
        _warn(str(warning))
    tasks, arenas = plural(len(pack.arenas), "task"), plural(sum(pack.arenas), "arena")
    print(f"Packed {tasks} as {arenas}.", file=sys.stderr)
    print(arguments.output, order_path(arguments.output), sep="\n")
    return 0


def _import(arguments: argparse.Namespace) -> int:
    from tiltyard.cli._progress import import_with_progress, show
    from tiltyard.evaluation._runs.request import ImportRequest

    request = ImportRequest(
        **source_settings(arguments),
        table=arguments.table,
        folder=arguments.output,
        agent=arguments.agent,
        order=arguments.order,
        labels=arguments.labels,
        prove=not arguments.no_prove,
        command=arguments.command_line,
    )
    show(request.folder, import_with_progress(request, _warn), stderr=arguments.json)
    if arguments.json:
        print_rows(request.folder, "jsonl", steps=False)
    return 0


def _warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)
