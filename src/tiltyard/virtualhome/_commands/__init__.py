"""`tiltyard household`, and what its commands share."""

import argparse
import sys
from collections.abc import Sequence

from tiltyard.terminal import _flags as flags
from tiltyard.worlds.household._terms import DIALECTS


def add_rule_flags(parser: argparse.ArgumentParser, dialect: str = "") -> None:
    usual = "" if dialect else " (strict for our apartments, else those of the graph's release)"
    flags.add_choice(parser, "--dialect", DIALECTS, f"the rules{usual}", dialect)
    flags.add_path(
        parser,
        "--resources",
        "DIR",
        "VirtualHome's resource files, in place of the built-in catalogue",
    )


def add_commands(commands: flags.Commands) -> None:
    summary = "run, score and build VirtualHome programs"
    flags.add_group(commands, "household", summary, __name__, ("plans", "dataset", "content"))


def print_first(lines: Sequence[str], limit: int, *, stderr: bool) -> None:
    rest = [f"And {len(lines) - limit:,} more: --json lists them all."] if lines[limit:] else []
    for line in (*lines[:limit], *rest):
        print(line, file=sys.stderr if stderr else sys.stdout)
