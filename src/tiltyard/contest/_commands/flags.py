"""Flags that the contest commands share."""

import argparse
import os
from typing import TYPE_CHECKING

from tiltyard.core._errors import InputError, suggest
from tiltyard.terminal._console import warn
from tiltyard.terminal._flags import add_env_flag

if TYPE_CHECKING:
    from tiltyard.contest._games.config import Config


def add_config_flags(parser: argparse.ArgumentParser, *, required: bool = True) -> None:
    parser.add_argument(
        "--config",
        "--game",
        required=required,
        metavar="FILE|GAME",
        help="a configuration of GIANT or EARS, or a game with its usual settings: robostrike, "
        "soccer or collector",
    )
    add_env_flag(
        parser,
        "change a setting, parameter or weight of the configuration, such as "
        "SimulationSteps=500 or IncludedEnvironments=2v2",
    )
    parser.add_argument(
        "--giant-quirks",
        action="store_true",
        help="keep the faults of GIANT that change results, to compare with its figures",
    )


def config_from(arguments: argparse.Namespace) -> "Config":
    from tiltyard.contest._games.config import load_config

    config = load_config(arguments.config, dict(arguments.env), quirks=arguments.giant_quirks)
    for warning in config.warnings:
        warn(warning)
    return config


def locate_shipped(entry: str) -> str:
    """Take a plain name that is no file for a shipped individual's, of whichever game."""
    name = entry.strip().casefold()
    if not name.isalpha() or name == "keyboard" or os.path.exists(entry.strip()):  # noqa: PTH110
        return entry
    from tiltyard.contest._games.registry import game_names
    from tiltyard.contest._starters import starter_files

    files = {key: file for game in game_names() for key, file in starter_files(game).items()}
    if name not in files:
        cause = f"{entry!r} is no file or folder, and no shipped individual."
        raise InputError(f"{cause} {suggest(name, files)}")
    return str(files[name])
