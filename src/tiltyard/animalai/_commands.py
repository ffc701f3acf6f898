"""`tiltyard pack` and `tiltyard import`: tasks out to Unity, and results back in."""

import argparse
import sys

from tiltyard.core._errors import plural
from tiltyard.terminal import _flags as flags
from tiltyard.terminal._console import warn


def add_commands(commands: flags.Commands) -> None:
    parser = flags.add_command(
        commands,
        "pack",
        _pack,
        "write tasks as one multi-arena config for Unity",
        "Write tasks as one config that Unity plays in order, and beside it "
        "FILE.order.csv, which says what task each arena is.",
    )
    flags.add_sources(parser)
    flags.add_output(parser, "FILE.yaml", "the config", required=True)
    flags.add_world(parser)
    flags.add_seed(parser)

    parser = flags.add_command(
        commands,
        "import",
        _import,
        "add results measured in Unity or on people to a run",
        "Add a table of results to a run, or start one, then prove the tasks and "
        "write the report. An existing run keeps its tasks, seed and budget.",
    )
    flags.add_path(
        parser,
        "table",
        "CSV",
        "a row per episode: episode,finalReward or arena_name,episode_reward; "
        "optionally Agent and passMark",
    )
    flags.add_path(
        parser,
        "--tasks",
        "DIR",
        "the folder, file or template that was played (the run's tasks); may be repeated",
        action="append",
        default=[],
    )
    flags.add_agent_name(parser, "who played, for rows that name no Agent")
    flags.add_output(parser, "DIR", "the run's folder", required=True)
    flags.add_path(
        parser,
        "--order",
        "FILE.order.csv",
        "the file from `tiltyard pack`, for rows that have numbers in place of names",
    )
    flags.add_labels(parser)
    flags.add_sample(parser)
    flags.add_split(parser)
    flags.add_proof_flags(parser)
    flags.add_no_prove(parser)
    flags.add_json(parser, "a row for each episode")
    parser.set_defaults(seed=None)


def _pack(arguments: argparse.Namespace) -> int:
    from tiltyard.animalai._pack import order_path, write_pack
    from tiltyard.evaluation._runs.request import Request

    order = write_pack(Request.read(flags.keywords(arguments)), arguments.output, warn)
    tasks, arenas = plural(order[-1].episode + 1, "task"), plural(len(order), "arena")
    print(f"Packed {tasks} as {arenas}.", file=sys.stderr)
    print(arguments.output, order_path(arguments.output), sep="\n")
    return 0


def _import(arguments: argparse.Namespace) -> int:
    from tiltyard.animalai._import import ImportRequest, execute_import
    from tiltyard.terminal._summary import print_summary

    result = execute_import(ImportRequest.read(flags.keywords(arguments)), warn)
    return print_summary(result, as_json=arguments.json)
