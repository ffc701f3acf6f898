"""Writing a suite for every template below a folder."""

import csv
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tiltyard.core._csv import safe_cell
from tiltyard.core._errors import InputError, Problem
from tiltyard.tasks._templates.folder import Ledger, replacing
from tiltyard.tasks._templates.suite import ERROR_FILE, YAML_SUFFIXES, walk
from tiltyard.tasks._templates.syntax import TemplateError

LOG = "log.csv"


class BulkResult(NamedTuple):
    template: Path
    status: str  # as in the log
    error: InputError | None = None


def find_templates(
    top: Path, output: Path, *, ignore: Sequence[Path] = (), hidden: bool = False
) -> list[Path]:
    """Return the YAML files below a folder, less what we wrote there.

    A folder to ignore is a name, the end of a path, or a path from here or from `top`.
    """
    if not top.is_dir():
        cause = "this is a file" if top.exists() else "there is no such folder"
        raise InputError(Problem(f"{cause}. Name a folder of templates.", top))
    places = {(start / path).resolve() for path in ignore for start in (Path(), top)}
    places.add(output.resolve())
    # A suite may be named as the input, unless the output is about to replace it.
    is_in_output = top.resolve().is_relative_to(output.resolve())

    def skip(folder: Path) -> bool:
        below = folder.relative_to(top).parts
        is_named = any(path.parts and below[-len(path.parts) :] == path.parts for path in ignore)
        return is_named or folder.resolve() in places or folder.name.startswith(".tiltyard-")

    templates = []
    for folder, names in walk(top, YAML_SUFFIXES, hidden=hidden, skip=skip):
        written = Ledger(folder).names() if folder != top or is_in_output else ()
        templates += [folder / name for name in names if name not in written]
    if not templates:
        raise InputError(Problem("there is no .yaml or .yml file here. Check the path.", top))
    return templates


def write_each(
    top: Path,
    templates: Sequence[Path],
    output: Path,
    write: Callable[[Path, Path], str],
    *,
    flatten: bool = False,
) -> Iterator[BulkResult]:
    """Call `write(template, folder)` for each, going on past errors, and log what it returns."""
    places = [_place(path.relative_to(top), flatten=flatten) for path in templates]
    _write_log(output, places, None)  # first clears what an earlier run had beyond these places
    owners: dict[str, Path] = {}
    outcomes = []
    for template, place in zip(templates, places, strict=True):
        owner = owners.setdefault(os.path.normcase(place), template)
        if owner is template:
            outcomes.append(_attempt(write, template, output / place))
        else:
            message = f"{owner} also goes to {output / place}. Rename one of them."
            error = InputError(Problem(message, template))
            outcomes.append(BulkResult(template, "Error (SameName)", error))
        yield outcomes[-1]
    _write_log(output, places, outcomes)


def _place(relative: Path, *, flatten: bool) -> Path:
    # The stem of `...yaml` would name the folder above.
    name = relative.stem if relative.stem.strip(".") else relative.name
    return Path(name) if flatten else relative.with_name(name)


def _attempt(write: Callable[[Path, Path], str], template: Path, folder: Path) -> BulkResult:
    try:
        return BulkResult(template, write(template, folder))
    except TemplateError as error:
        outcome = BulkResult(template, f"Error ({error.kind})", error)
    except InputError as error:
        outcome = BulkResult(template, "Error (BadInput)", error)
    except OSError as error:
        problem = Problem(f"{error.strerror or error}.", error.filename or folder)
        outcome = BulkResult(template, "Unexpected error", InputError(problem))
    # The error is reported anyway, so a folder that cannot take this file is no further news.
    with suppress(InputError, OSError), replacing(folder, is_output=ERROR_FILE.__eq__) as staging:
        staging.write(ERROR_FILE, f"{outcome.error}\n".encode(errors="backslashreplace"))
    return outcome


def _write_log(output: Path, places: Sequence[Path], outcomes: Sequence[BulkResult] | None) -> None:
    with replacing(output, is_output=LOG.__eq__) as staging:
        for place in places:
            staging.add_subfolder(place)
        if outcomes is not None:
            with staging.stream(LOG) as log:
                csv.writer(log).writerows([safe_cell(str(o.template)), o.status] for o in outcomes)
