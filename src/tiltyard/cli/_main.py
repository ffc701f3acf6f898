"""The `tiltyard` and `procgen` programs.

A command module has `add_commands(commands)`, which adds parsers whose `handler` default takes
the parsed arguments and returns the exit status. Handlers import what is heavy themselves, so
that `--help` answers at once.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError, suggest
from tiltyard.core._files import NO_ROOM
from tiltyard.core._redaction import COMMAND_LINE
from tiltyard.core._version import __version__

INTERRUPTED = 130

_COMMAND_MODULES: tuple[str, ...] = (
    "cli._demo",
    "cli._templates",
    "cli._tasks",
    "cli._audit",
    "cli._run",
    "cli._explain",
    "cli._diff",
    "cli._probe",
    "cli._train",
    "cli._text",
    "animalai._commands",
    "virtualhome._commands",
    "levels._commands",
    "builder._commands",
    "contest._commands",
)


class _Parser(argparse.ArgumentParser):
    """Takes flags only in full, since a new flag would break a script that shortened another."""

    def __init__(self, *, allow_abbrev: bool = False, **settings: Any) -> None:
        super().__init__(allow_abbrev=allow_abbrev, **settings)

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Refuse what is left over here, so that the usage and the hint are the command's own."""
        arguments, extra = super().parse_known_args(args, namespace)
        if extra and self.get_default("handler"):
            typed, known = extra[0].partition("=")[0], list(self._option_string_actions)
            meant = [flag for flag in known if flag.startswith(typed)]
            meant = meant or get_close_matches(typed, known, n=1, cutoff=0.75)
            hint = f". Did you mean {' or '.join(meant)}?" if meant and typed[:2] == "--" else ""
            self.error(f"unrecognized arguments: {' '.join(extra)}{hint}")
        return arguments, extra


def main(argv: Sequence[str] | None = None) -> int:
    description = "Make tasks for agents, prove them solvable, play agents and see why they fail."
    parser = _build_parser("tiltyard", description, _COMMAND_MODULES)
    return _dispatch(parser, list(sys.argv[1:] if argv is None else argv))


def procgen(argv: Sequence[str] | None = None) -> int:
    parser = _build_parser("procgen", "Write the variations of YAML templates.", ["cli._templates"])
    return _dispatch(parser, list(sys.argv[1:] if argv is None else argv))


def _build_parser(
    program: str, description: str, modules: Sequence[str]
) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = _Parser(prog=program, description=description)
    parser.add_argument("--version", action="version", version=f"tiltyard {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in modules:
        import_module(f"tiltyard.{module}").add_commands(commands)
    parser.set_defaults(command_names=list(commands.choices))
    parser.epilog = f"A template's path without a command means gen: {program} maze.yaml"
    return parser


def _with_command(parser: argparse.ArgumentParser, argv: list[str]) -> list[str]:
    """Put `gen` before a path that has no command."""
    known = parser.get_default("command_names")
    if not argv or argv[0] in (*known, "-h", "--help", "--version"):
        return argv
    word = argv[0]
    if word.startswith("-"):
        return argv if any(later in known for later in argv) else ["gen", *argv]
    is_bare_word = not Path(word).suffix and Path(word).name == word
    if is_bare_word and not os.path.isfile(word):  # noqa: PTH113 (no error for a long word)
        parser.error(f"there is no command {word!r}. {suggest(word, known)}")
    return ["gen", *argv]


def _dispatch(parser: argparse.ArgumentParser, argv: list[str]) -> int:
    arguments = parser.parse_args(_with_command(parser, argv))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file name may not be Unicode
    outer = COMMAND_LINE.set((parser.prog, *argv))
    try:
        status: int = arguments.handler(arguments)
        sys.stdout.flush()
    except InputError as error:
        print(error, file=sys.stderr)
        return 1
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Silence the flush at exit too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        fix = " Make room, then repeat the command." * (error.errno in NO_ROOM)
        print(f"{place}{error.strerror or error}.{fix}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return INTERRUPTED
    finally:
        COMMAND_LINE.reset(outer)
    return status
