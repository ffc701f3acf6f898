"""The commands that expand templates: gen, sample, gen-bulk, sample-bulk and count-bulk."""

import argparse
import atexit
import gc
import sys
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from tiltyard.core._errors import InputError, Problem, plural
from tiltyard.terminal import _flags as flags

if TYPE_CHECKING:
    from tiltyard.api._suites import SuiteWriter

_PATH_WIDTH, _COUNT_WIDTH = 32, 8


def add_commands(commands: flags.Commands) -> None:
    for name, handler, summary in (
        ("gen", _write_one, "write a template's variations in order"),
        ("sample", _write_one, "write random variations of a template"),
        ("gen-bulk", _write_all, "gen, for every template below a folder"),
        ("sample-bulk", _write_all, "sample, for every template below a folder"),
        ("count-bulk", _count_all, "count the variations of every template below a folder"),
    ):
        # Scripts for procgen-companion may shorten its flags.
        description = f"{summary.capitalize()}."
        parser = flags.add_command(commands, name, handler, summary, description, allow_abbrev=True)
        parser.set_defaults(amount=None)
        if name.endswith("-bulk"):
            flags.add_path(parser, "path", "DIR", "a folder of templates")
            _add_bulk_flags(parser)
        else:
            flags.add_path(parser, "path", "PATH", "a YAML template, or a family")
            flags.add_difficulty(parser)
        if name.startswith("gen"):
            _add_gen_flags(parser)
        if name.startswith("sample"):
            _add_sample_flags(parser)
        if name != "count-bulk":
            _add_filter_flags(parser)
        _add_common_flags(parser)


def _add_common_flags(parser: argparse.ArgumentParser) -> None:
    # Unlike the shared flag, this one has procgen-companion's short form, default and range.
    parser.add_argument(
        "-s", "--seed", type=int, default=1234, metavar="N", help="for all that is random (1234)"
    )
    flags.add_output(parser, "DIR", "where to write (./variations_NAME)")
    # These short forms of --seed and --output would also fit --split and --only-solvable.
    parser.add_argument(
        "--s", dest="seed", type=int, default=argparse.SUPPRESS, help=argparse.SUPPRESS
    )
    parser.add_argument("--o", dest="output", type=Path, help=argparse.SUPPRESS)
    parser.add_argument(
        "--copy-template",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="save the template beside its variations (on)",
    )


def _add_gen_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-m",
        "--max",
        type=flags.at_least(0),
        default=10_000,
        metavar="N",
        help="refuse a template with more variations, unless --head is given (10000)",
    )
    flags.add_count(parser, "--head", "write only the first N", lowest=0)


def _add_sample_flags(parser: argparse.ArgumentParser) -> None:
    flags.add_count(parser, "amount", "how many to draw", metavar="AMOUNT", lowest=0)
    flags.add_switch(parser, "--balanced", "take each option about equally often")


def _add_filter_flags(parser: argparse.ArgumentParser) -> None:
    flags.add_switch(parser, "--unique", "write no variation twice")
    flags.add_split(parser)
    flags.add_path(
        parser,
        "--exclude",
        "SOURCE",
        "write no task that this run, folder, file or template holds; may be repeated",
        action="append",
        default=[],
    )
    flags.add_switch(
        parser,
        "--only-solvable",
        "write none that is not proved solvable; the next two flags are for its proofs",
    )
    flags.add_env(parser)
    flags.add_budget(parser)
    flags.add_world(parser)


def _add_bulk_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-i",
        "--ignore-dirs",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="D",
        help="folders to leave out, by name or path",
    )
    parser.add_argument(
        "--ignore-hidden",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="leave out names that start with a dot (on)",
    )
    flags.add_switch(parser, "--flatten", "put each template's folder directly in the output")


def _write_one(arguments: argparse.Namespace) -> int:
    from tiltyard.tasks._templates.template import Template

    if ":" in str(arguments.path) or arguments.difficulty:  # or spare `procgen` the imports
        from tiltyard.tasks._families import is_family, refuse_idle_difficulty

        refuse_idle_difficulty(arguments.difficulty, [arguments.path])
        if is_family(arguments.path):
            return _write_family(arguments)
    if arguments.path.is_dir():
        message = "this is a folder. Name a template, or use gen-bulk or sample-bulk."
        raise InputError(Problem(message, arguments.path))
    atexit.register(gc.freeze)  # spares a last sweep, which costs as much as 200 files
    writer = _writer(arguments)
    template = Template.read(arguments.path, seed=arguments.seed)
    print(f"Total possible variations: {template.count}\n{template.explanation}")
    written = writer.write(template, writer.output)
    print(f"Wrote {plural(written, 'variation')} to {writer.output}", file=sys.stderr)
    return 0


def _write_family(arguments: argparse.Namespace) -> int:
    writer = _writer(arguments)
    written = writer.write_family(arguments.path, arguments.difficulty)
    print(f"Wrote {plural(written, 'task')} to {writer.output}", file=sys.stderr)
    return 0


def _write_all(arguments: argparse.Namespace) -> int:
    from tiltyard.tasks._templates.bulk import write_each

    output, templates, failures = _output(arguments), _find(arguments), 0
    write = _writer(arguments).write_file
    for result in write_each(arguments.path, templates, output, write, flatten=arguments.flatten):
        print(result.error or f"{result.template}: {result.status}", file=sys.stderr)
        failures += result.error is not None
    done = len(templates) - failures
    print(f"Wrote {done} of {len(templates)} suites to {output}", file=sys.stderr)
    return 1 if failures else 0


def _count_all(arguments: argparse.Namespace) -> int:
    from tiltyard.tasks._templates.template import Template

    status = 0
    for path in _find(arguments):
        try:
            template = Template.read(path, seed=arguments.seed)
        except InputError as error:
            print(error, file=sys.stderr)
            status = 1
        else:
            count = f"{template.count:>{_COUNT_WIDTH}}"
            shown = str(path).encode(errors="replace").decode()  # a name may not be Unicode
            print(f"{shown:<{_PATH_WIDTH}}\t{count}\t{template.explanation}")
    return status


def _writer(arguments: argparse.Namespace) -> "SuiteWriter":
    from tiltyard.api._suites import SuiteWriter

    if not arguments.only_solvable and (arguments.env or arguments.budget):
        arguments.refuse("--env and --budget are for proofs. Add --only-solvable.")
    if arguments.world and not (arguments.only_solvable or arguments.split or arguments.exclude):
        arguments.refuse("--world is for --only-solvable, --split and --exclude. Leave it out.")
    names = (field.name for field in fields(SuiteWriter))
    given = {name: getattr(arguments, name) for name in names if name in arguments}
    given |= {"output": _output(arguments), "env": dict(arguments.env)}
    return SuiteWriter(**given, note=lambda text: print(text, file=sys.stderr))


def _find(arguments: argparse.Namespace) -> list[Path]:
    from tiltyard.tasks._templates.bulk import find_templates

    ignore, hidden = arguments.ignore_dirs, not arguments.ignore_hidden
    return find_templates(arguments.path, _output(arguments), ignore=ignore, hidden=hidden)


def _output(arguments: argparse.Namespace) -> Path:
    path: Path = arguments.path
    named = path.resolve() if path.name in ("", "..") else path
    output: Path = arguments.output or Path(f"variations_{named.stem.replace(':', '-')}")
    return output
