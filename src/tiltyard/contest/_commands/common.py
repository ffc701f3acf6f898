"""What the contest commands share: flags, and the printing of warnings."""

import argparse
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from tiltyard.contest._ratings.online import BRADLEY_TERRY, SYSTEMS
from tiltyard.contest._tournaments import rules
from tiltyard.contest._tournaments.rules import DRAW_TOLERANCE, RULE_FLAGS
from tiltyard.terminal import _flags as flags
from tiltyard.terminal._console import warn

if TYPE_CHECKING:
    from tiltyard.contest._games.game import GameConfig


@contextmanager
def printing_warnings() -> Iterator[None]:
    """Print the warnings of our functions as plain lines on stderr."""
    with warnings.catch_warnings():
        warnings.filterwarnings("always", category=UserWarning, module="tiltyard")
        warnings.showwarning = lambda message, *_, **__: warn(message)
        yield


def add_individuals_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "individuals",
        nargs="*",
        metavar="INDIVIDUAL",
        help="a file, FILE#3, folder, file.py:attribute or the name of one that ships with the "
        "game, with NAME= in front to rename it (those that ship)",
    )


def add_config_flags(parser: argparse.ArgumentParser, *, required: bool = True) -> None:
    parser.add_argument(
        "--config",
        "--game",
        required=required,
        metavar="FILE|GAME",
        help="a configuration of GIANT or EARS, or a game with its usual settings: robostrike, "
        "soccer or collector",
    )
    flags.add_env(
        parser,
        "change a setting, parameter or weight of the configuration, such as "
        "SimulationSteps=500 or IncludedEnvironments=2v2",
    )
    parser.add_argument(
        "--giant-quirks",
        action="store_true",
        help="keep the faults of GIANT that change results, to compare with its figures",
    )


def config_from(arguments: argparse.Namespace) -> "GameConfig":
    from tiltyard.contest._games.config import load_config

    return load_config(arguments.config, dict(arguments.env), quirks=arguments.giant_quirks)


def add_rules_flags(parser: argparse.ArgumentParser, *, can_fit: bool = False) -> None:
    """Add the flags, `--seed` among them."""
    group = parser.add_argument_group("rules (default: the configuration's)")
    group.add_argument(
        "--evaluator",
        type=str.lower,
        choices=rules.EVALUATORS,
        help="rank by fitness alone, by points or by rating",
    )
    group.add_argument(
        "--type",
        type=str.lower,
        choices=rules.TOURNAMENT_TYPES,
        metavar="TYPE",
        help=f"who meets whom: {', '.join(rules.TOURNAMENT_TYPES)}",
    )
    add_system_flag(group, can_fit=can_fit)
    group.add_argument(
        "--rounds", type=flags.at_least(1), metavar="N", help="rounds; for k-random, opponents"
    )
    group.add_argument(
        "--seeds-per-match",
        type=flags.at_least(1),
        metavar="N",
        help="play each match from this many random starts, and sum them",
    )
    group.add_argument(
        "--swap-seats",
        action=argparse.BooleanOptionalAction,
        help="also play each match with the seats reversed",
    )
    group.add_argument(
        "--draw-tolerance",
        type=float,
        metavar="GAP",
        help=f"the largest gap in fitness that is a draw ({DRAW_TOLERANCE}; 0 with --giant-quirks)",
    )
    flags.add_seed(group, otherwise="InitialSeed")


def add_system_flag(parser: flags.Flags, *, can_fit: bool) -> None:
    parser.add_argument(
        "--system",
        type=str.lower,
        choices=(BRADLEY_TERRY, *SYSTEMS) if can_fit else SYSTEMS,
        help="the rating system" + f" ({BRADLEY_TERRY})" * can_fit,
    )


def rule_keywords(arguments: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in RULE_FLAGS}


def shared_keywords(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the keywords that `tournament` and `evolve_trees` both take."""
    names = ("config", "giant_quirks", "workers", "scheduler", *RULE_FLAGS)
    given = {name: getattr(arguments, name) for name in names}
    return given | {"env": dict(arguments.env), "progress": True}
