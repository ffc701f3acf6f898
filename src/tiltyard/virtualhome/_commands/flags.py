"""Flags that the household's commands share."""

import argparse
from pathlib import Path

from tiltyard.worlds.household._terms import DIALECTS


def add_dialect_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--dialect", type=str.lower, choices=DIALECTS, default="v1", help="the rules (v1)"
    )


def add_resources_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--resources",
        type=Path,
        metavar="DIR",
        help="VirtualHome's resource files, in place of the built-in catalogue",
    )
