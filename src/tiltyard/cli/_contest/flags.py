"""Flags that the contest commands share."""

import argparse
import sys
from typing import TYPE_CHECKING

from tiltyard.cli._options import key_and_value

if TYPE_CHECKING:
    from tiltyard.games._config import Config


def add_config_flags(parser: argparse.ArgumentParser, *, required: bool = True) -> None:
    parser.add_argument(
        "--config",
        "--game",
        required=required,
        metavar="FILE|GAME",
        help="a configuration of GIANT or EARS, or a game with its usual settings: robostrike, "
        "soccer or collector",
    )
    parser.add_argument(
        "--env",
        type=key_and_value,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="change a setting, parameter or weight of the configuration, such as "
        "SimulationSteps=500 or IncludedEnvironments=2v2; may be repeated",
    )
    parser.add_argument(
        "--giant-quirks",
        action="store_true",
        help="keep the faults of GIANT that change results, to compare with its figures",
    )


def config_from(arguments: argparse.Namespace) -> "Config":
    from tiltyard.games._config import load_config

    config = load_config(arguments.config, dict(arguments.env), quirks=arguments.giant_quirks)
    for warning in config.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    return config
