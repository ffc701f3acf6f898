"""Flags that several commands share, so that each means the same everywhere."""

import argparse
import math
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import TypeAlias

from tiltyard.core._agent import DEFAULT_TIMEOUT_S
from tiltyard.core._executor import Workers, choose_workers

MIN_PIXELS, MAX_PIXELS = 64, 2048

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def at_least(lowest: int) -> Callable[[str], int]:
    """Return an argument type for whole numbers from `lowest` up."""

    def whole_number(text: str) -> int:
        try:
            number = int(text)
        except ValueError:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number") from None
        if number < lowest:
            raise argparse.ArgumentTypeError(f"must be {lowest} or more, not {number}")
        return number

    return whole_number


def add_task_flags(parser: argparse.ArgumentParser) -> None:
    """Add the flags that settle how tasks are read and played."""
    add_world_flag(parser)
    add_seed_flag(parser)
    add_env_flag(parser)


def add_world_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--world", help="the tasks' world (default: detected from each file)")


def add_seed_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seed", type=at_least(0), default=0, metavar="N", help="for all that is random (0)"
    )


def add_env_flag(parser: argparse.ArgumentParser) -> None:
    """Add `--env`, which gives a list of pairs."""
    parser.add_argument(
        "--env",
        type=key_and_value,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="an option of the environment, such as decisionPeriod=5, or WORLD.KEY=VALUE for one "
        "world of several; may be repeated",
    )


def add_budget_flag(parser: argparse.ArgumentParser, flag: str = "--budget") -> None:
    parser.add_argument(
        flag,
        type=at_least(1),
        metavar="NODES",
        help="search nodes for each proof: more is slower and leaves fewer tasks unknown",
    )


def add_timeout_flag(parser: argparse.ArgumentParser) -> None:
    """Add `--timeout`, which is None unless it is given."""
    parser.add_argument(
        "--timeout",
        type=_seconds,
        metavar="SECONDS",
        help=f"of your agent's own time in one episode ({DEFAULT_TIMEOUT_S:g})",
    )


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not seconds > 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")
    return seconds


def add_workers_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--workers",
        type=at_least(1),
        default=1,
        metavar="N",
        help="processes that work at once (1)",
    )
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="use the workers of this dask scheduler instead, such as tcp://127.0.0.1:8786",
    )


def workers_from(arguments: argparse.Namespace) -> Workers:
    return choose_workers(arguments.workers, arguments.scheduler)


def add_device_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device",
        choices=["auto", "cpu", "cuda", "mps"],
        default="auto",
        help="where the network learns; auto takes a GPU if there is one (auto)",
    )


def add_json_flag(parser: argparse.ArgumentParser, meaning: str) -> None:
    parser.add_argument("--json", action="store_true", help=f"print JSON Lines: {meaning}")


def add_size_flag(parser: argparse.ArgumentParser, meaning: str) -> None:
    parser.add_argument("--size", type=_pixels, metavar="PIXELS", help=f"the width {meaning}")


def _pixels(text: str) -> int:
    size = at_least(MIN_PIXELS)(text)
    if size > MAX_PIXELS:
        raise argparse.ArgumentTypeError(f"must be {MAX_PIXELS} or less, not {size}")
    return size


def key_and_value(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise argparse.ArgumentTypeError(f"write {text!r} as KEY=VALUE")
    return key.strip(), value.strip()


def add_group(commands: Commands, name: str, summary: str, modules: Sequence[str]) -> None:
    """Add a command whose verbs come from these modules of the package `cli/_NAME`."""
    group = commands.add_parser(
        name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
    )
    verbs = group.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in modules:
        import_module(f"tiltyard.cli._{name}.{module}").add_commands(verbs)
