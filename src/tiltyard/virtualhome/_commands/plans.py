"""`tiltyard household run` and `score`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from tiltyard.terminal._flags import (
    Commands,
    add_agent_name_flag,
    add_budget_flag,
    add_json_flag,
    add_no_prove_flag,
    add_output_flag,
    add_seed_flag,
    add_workers_flag,
)
from tiltyard.virtualhome._commands.flags import add_dialect_flag, add_resources_flag

if TYPE_CHECKING:
    from tiltyard.virtualhome._plans.trial import Settings

_SCENE = "a graph file, or a shipped apartment such as apartment1"


def add_commands(commands: Commands) -> None:
    _add_run(commands)
    _add_score(commands)


def _add_run(commands: Commands) -> None:
    parser = commands.add_parser(
        "run",
        help="run one program, and say what each step does or why it fails",
        description="Run a program on a scene, and say what each step does or why it fails. "
        "The exit status is 0 only if every step succeeds.",
    )
    parser.add_argument("program", type=Path, metavar="PROGRAM", help="a text file of steps")
    parser.add_argument("--scene", required=True, metavar="GRAPH", help=_SCENE)
    _add_rule_flags(parser)
    parser.add_argument(
        "--final-graph",
        type=Path,
        metavar="FILE",
        help="write the graph after the last step that succeeded",
    )
    parser.add_argument(
        "--state-list",
        type=Path,
        metavar="FILE",
        help="write the graph before each step and after the last",
    )
    add_json_flag(parser, "one row, with the verdict and each step's change")
    parser.set_defaults(handler=_run)


def _add_score(commands: Commands) -> None:
    parser = commands.add_parser(
        "score",
        help="score plans: executability, goals, likeness and failures by kind",
        description="Score plans for executability, goals met and likeness to references, and "
        "count their failures by kind. A plan that cannot be read is one failed row.",
    )
    parser.add_argument(
        "plans",
        type=Path,
        nargs="+",
        metavar="PLANS",
        help="JSON Lines with id, program and optionally scene, setup, goal, task and "
        "references; an EAI output file; or plans as text",
    )
    parser.add_argument("--scene", metavar="GRAPH", help=f"for plans that name none: {_SCENE}")
    parser.add_argument(
        "--eai",
        type=Path,
        metavar="DIR",
        help="take goals and scenes from Embodied Agent Interface's files below this folder",
    )
    _add_rule_flags(parser)
    parser.add_argument("--changes", action="store_true", help="give each plan's net change")
    add_json_flag(parser, "a row for each plan, in order")
    run = parser.add_argument_group("a run with a report")
    add_output_flag(run, "DIR", "the run's folder")
    add_agent_name_flag(run, "who wrote the plans (the file's name)")
    add_no_prove_flag(run)
    add_workers_flag(parser)
    parser.set_defaults(handler=_score, dialect=None)  # a row or its task may have one


def _add_rule_flags(parser: argparse.ArgumentParser) -> None:
    add_dialect_flag(parser)
    parser.add_argument(
        "--bind",
        type=str.lower,
        choices=("ids", "search", "prepare"),
        help="read numbers as node ids; as labels, and search for nodes; or as labels, and fit "
        "the scene to the program (ids or search, going by the numbers)",
    )
    add_resources_flag(parser)
    add_seed_flag(parser)
    add_budget_flag(parser)


def _settings(arguments: argparse.Namespace) -> "Settings":
    from tiltyard.virtualhome._plans.trial import Settings
    from tiltyard.worlds.household._catalogue import load_catalogue

    given = {name: getattr(arguments, name) for name in ("bind", "seed", "budget")}
    if arguments.dialect:
        given |= {"dialect": arguments.dialect, "is_dialect_given": True}
    return Settings(catalogue=load_catalogue(arguments.resources), **given)


def _run(arguments: argparse.Namespace) -> int:
    from tiltyard.virtualhome._commands.running import run_program

    return run_program(arguments, _settings(arguments))


def _score(arguments: argparse.Namespace) -> int:
    from tiltyard.virtualhome._commands.scoring import score_plans

    return score_plans(arguments, _settings(arguments))
