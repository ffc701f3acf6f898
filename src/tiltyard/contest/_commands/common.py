"""What the contest commands share: flags, and the printing of warnings."""

import argparse
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from tiltyard.contest._ratings.online import BRADLEY_TERRY, SYSTEMS
from tiltyard.contest._tournaments import rules
from tiltyard.contest._tournaments.rules import DRAW_TOLERANCE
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
    flags.add_switch(
        parser,
        "--giant-quirks",
        "keep the faults of GIANT that change results, to compare with its figures",
    )


def config_from(arguments: argparse.Namespace) -> "GameConfig":
    from tiltyard.contest._games.config import load_config

    return load_config(arguments.config, dict(arguments.env), quirks=arguments.giant_quirks)


def add_rules_flags(parser: argparse.ArgumentParser, *, can_fit: bool = False) -> None:
    """Add the flags, `--seed` among them."""
    group = parser.add_argument_group("rules (default: the configuration's)")
    flags.add_choice(
        group, "--evaluator", rules.EVALUATORS, "rank by fitness alone, by points or by rating"
    )
    flags.add_choice(
        group,
        "--type",
        rules.TOURNAMENT_TYPES,
        f"who meets whom: {', '.join(rules.TOURNAMENT_TYPES)}",
        metavar="TYPE",
    )
    add_system_flag(group, can_fit=can_fit)
    flags.add_count(group, "--rounds", "rounds; for k-random, opponents")
    flags.add_count(
        group, "--seeds-per-match", "play each match from this many random starts, and sum them"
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
    flags.add_choice(
        parser,
        "--system",
        (BRADLEY_TERRY, *SYSTEMS) if can_fit else SYSTEMS,
        "the rating system" + f" ({BRADLEY_TERRY})" * can_fit,
    )
