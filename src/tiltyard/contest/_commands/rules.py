"""Flags that change a configuration's rules of evaluation."""

import argparse
import math
from typing import TYPE_CHECKING

from tiltyard.contest._rules import (
    BRADLEY_TERRY,
    DRAW_TOLERANCE,
    EVALUATORS,
    ORGANISATIONS,
    SYSTEMS,
    Rules,
    rules_from,
)
from tiltyard.terminal._flags import Flags, add_seed_flag, at_least

if TYPE_CHECKING:
    from tiltyard.contest._games.config import Config


def add_rules_flags(parser: argparse.ArgumentParser, *, can_fit: bool = False) -> None:
    """Add the flags, `--seed` among them."""
    flags = parser.add_argument_group("rules (default: the configuration's)")
    flags.add_argument(
        "--evaluator",
        type=str.lower,
        choices=EVALUATORS,
        help="rank by fitness alone, by points or by rating",
    )
    flags.add_argument(
        "--type",
        dest="organisation",
        type=str.lower,
        choices=ORGANISATIONS,
        metavar="TYPE",
        help=f"who meets whom: {', '.join(ORGANISATIONS)}",
    )
    add_system_flag(flags, can_fit=can_fit)
    flags.add_argument(
        "--rounds", type=at_least(1), metavar="N", help="rounds; for k-random, opponents"
    )
    flags.add_argument(
        "--seeds-per-match",
        type=at_least(1),
        metavar="N",
        help="play each match from this many random starts, and sum them",
    )
    flags.add_argument(
        "--swap-seats",
        action=argparse.BooleanOptionalAction,
        help="also play each match with the seats reversed",
    )
    flags.add_argument(
        "--draw-tolerance",
        type=_tolerance,
        metavar="GAP",
        help=f"the largest gap in fitness that is a draw ({DRAW_TOLERANCE}; 0 with --giant-quirks)",
    )
    add_seed_flag(flags, otherwise="InitialSeed")


def add_system_flag(parser: Flags, *, can_fit: bool) -> None:
    parser.add_argument(
        "--system",
        type=str.lower,
        choices=(BRADLEY_TERRY, *SYSTEMS) if can_fit else SYSTEMS,
        help="the rating system" + f" ({BRADLEY_TERRY})" * can_fit,
    )


def rules_from_flags(config: "Config", arguments: argparse.Namespace) -> Rules:
    is_fitted = arguments.system == BRADLEY_TERRY  # which leaves the pairing to the configuration
    return rules_from(
        config,
        evaluator=arguments.evaluator or ("rating" if is_fitted else None),
        organisation=arguments.organisation,
        system=None if is_fitted else arguments.system,
        rounds=arguments.rounds,
        seeds_per_match=arguments.seeds_per_match,
        swap_seats=arguments.swap_seats,
        draw_tolerance=arguments.draw_tolerance,
        seed=arguments.seed,
    )


def _tolerance(text: str) -> float:
    try:
        gap = float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number") from None
    if not 0 <= gap < math.inf:
        raise argparse.ArgumentTypeError(f"must be a number from 0 up, not {text}")
    return gap
