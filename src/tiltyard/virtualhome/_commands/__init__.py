"""`tiltyard household`, and what its commands share."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from tiltyard.terminal._flags import Commands, add_group
from tiltyard.worlds.household._terms import DIALECTS


def add_rule_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--dialect", type=str.lower, choices=DIALECTS, default="v1", help="the rules (v1)"
    )
    parser.add_argument(
        "--resources",
        type=Path,
        metavar="DIR",
        help="VirtualHome's resource files, in place of the built-in catalogue",
    )


def add_commands(commands: Commands) -> None:
    summary = "run, score and build VirtualHome programs"
    add_group(commands, "household", summary, __name__, ("plans", "dataset", "content"))


def print_first(lines: Sequence[str], limit: int, *, stderr: bool) -> None:
    rest = [f"And {len(lines) - limit:,} more: --json lists them all."] if lines[limit:] else []
    for line in (*lines[:limit], *rest):
        print(line, file=sys.stderr if stderr else sys.stdout)
