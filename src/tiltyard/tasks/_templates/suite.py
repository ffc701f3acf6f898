"""Suites on disk: numbered variations, `meta.csv`, `manifest.jsonl` and the template."""

import csv
import json
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tiltyard.core._csv import safe_cell
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._json import filled_lines
from tiltyard.core._source import read_text
from tiltyard.tasks._templates.folder import LEDGER, Ledger, refuse_to_replace, replacing
from tiltyard.tasks._templates.template import Template, Variation

if TYPE_CHECKING:
    from tiltyard.core._task import Task
    from tiltyard.core._world import World

MANIFEST = "manifest.jsonl"
MANIFEST_FORMAT = 1
META = "meta.csv"
TEMPLATE_COPY = "template.yaml"
ERROR_FILE = "error.txt"  # in place of a suite that a bulk command could not write
YAML_SUFFIXES = (".yaml", ".yml")

_MAX_MANIFEST_BYTES = 4 * 2**30
_NUMBERED = re.compile(r"\d{5,}(_.*)?\.yaml", re.DOTALL)


class ManifestEntry(NamedTuple):
    """What a manifest says about one file."""

    id: str
    labels: dict[str, str]  # its template, choices and labels together
    seed: int | None = None  # for its random parts, if it was chosen by outcome


def write_suite(
    template: Template, variations: Iterable[Variation], folder: Path, *, copy_template: bool = True
) -> int:
    """Write a suite in place of our earlier one, if any, and return its size.

    If anything goes wrong the folder stays as it was.
    """
    # The template may be the folder's own copy, perhaps edited. It is then never taken away.
    is_source = (folder / TEMPLATE_COPY).resolve() == template.path.resolve()
    is_spared = is_source and not (copy_template and Ledger(folder).is_intact(TEMPLATE_COPY))
    writes_copy = copy_template and not is_spared
    if not is_source:
        refuse_to_replace(template.path, folder, "the template")

    def is_output(name: str) -> bool:
        return _is_suite_file(name) and (writes_copy or name != TEMPLATE_COPY)

    written = 0
    with replacing(folder, is_output=is_output, spare=[TEMPLATE_COPY] * is_spared) as staging:
        if writes_copy:
            staging.write(TEMPLATE_COPY, _original(template))
        with staging.stream(MANIFEST) as manifest, staging.stream(META) as meta:
            table = csv.writer(meta)
            for variation in variations:
                name = f"{variation.stem(written)}.yaml"
                staging.write(name, variation.text.encode())
                table.writerow([name, *map(safe_cell, variation.labels.values())])
                manifest.write(_manifest_row(name, variation))
                written += 1
    return written


def write_tasks(tasks: Iterable["Task"], world: "World", folder: Path) -> int:
    """Write a suite of ready tasks, as `write_suite` does, and return its size."""
    suffix, written = world.suffixes[0], 0

    def is_output(name: str) -> bool:
        return name == MANIFEST or _is_suite_file(name.removesuffix(suffix) + ".yaml")

    with replacing(folder, is_output=is_output) as staging, staging.stream(MANIFEST) as manifest:
        for task in tasks:
            name = f"{written:05d}_{task.name.replace('/', '_')}{suffix}"
            staging.write(name, world.write(task).encode())
            manifest.write(listing_row(name, task.id, task.labels))
            written += 1
    return written


def _is_suite_file(name: str) -> bool:
    return name in (MANIFEST, META, TEMPLATE_COPY) or _NUMBERED.fullmatch(name) is not None


def _original(template: Template) -> bytes:
    """Return the template's file as it was saved, or its text if it was piped or gzipped."""
    data = template.path.read_bytes() if template.path.is_file() else None
    return template.text.encode() if data is None or data.startswith(b"\x1f\x8b") else data


def _manifest_row(name: str, variation: Variation) -> str:
    """Spell the row from cached pieces, in half the time of `json.dumps`."""
    template = variation.template
    labels = ", ".join(map(_json_pair, variation.labels.items()))
    choices = ", ".join(map(_json_pair, variation.choices.items()))
    origin = _json_pair(("template", template.path.name))
    seed = "" if variation.seed is None else f'"seed": {variation.seed}, '
    return (
        f'{{"file": {json.dumps(name)}, "id": "{variation.id}", '
        f'"labels": {{{labels}}}, "choices": {{{choices}}}, {seed}'
        f'"origin": {{{origin}, "index": {variation.index}, "seed": {template.seed}}}, '
        f'"format": {MANIFEST_FORMAT}}}\n'
    )


@lru_cache(maxsize=4096)
def _json_pair(pair: tuple[str, str]) -> str:
    return ": ".join(map(json.dumps, pair))


def listing_row(file: str, task_id: str, labels: Mapping[str, str], seed: int | None = None) -> str:
    """Return the manifest's row for a task that was copied rather than generated."""
    row: dict[str, object] = {"file": file, "id": task_id, "labels": dict(labels)}
    if seed is not None:
        row["seed"] = seed
    return json.dumps(row | {"format": MANIFEST_FORMAT}) + "\n"


def all_labels(template: str, choices: dict[str, str], labels: dict[str, str]) -> dict[str, str]:
    """Return a variation's labels as a task has them: a labelled choice once, by its label."""
    return ({"template": Path(template).stem} if template else {}) | choices | labels


def read_manifest(folder: Path) -> dict[str, ManifestEntry]:
    """Return what the folder's manifest says about each file."""
    path, listings = folder / MANIFEST, {}
    for line, text in filled_lines(read_text(path, max_bytes=_MAX_MANIFEST_BYTES)):
        try:
            row = json.loads(text)
            if float(row.get("format", MANIFEST_FORMAT)) > MANIFEST_FORMAT:
                message = f"this manifest has format {row['format']}. Upgrade Tiltyard to read it."
                raise InputError(Problem(message, path, line))
            origin = row.get("origin")
            template = origin.get("template", "") if isinstance(origin, dict) else ""
            labels = all_labels(template, _texts(row.get("choices")), _texts(row.get("labels")))
            seed = row.get("seed")
            if seed is not None and (type(seed) is not int or not 0 <= seed < 2**63):
                message = f"the seed is {seed!r}. Give a whole number, 0 or more, or delete it."
                raise InputError(Problem(message, path, line))
            listings[row["file"]] = ManifestEntry(str(row.get("id") or ""), labels, seed)
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError, OverflowError):
            cause = "this is not a manifest row: a JSON object with `file`, `id` and `labels`."
            raise InputError(Problem(f"{cause} Mend or delete it.", path, line)) from None
    return listings


def _texts(values: dict[str, object] | None) -> dict[str, str]:
    return {name: str(value) for name, value in (values or {}).items() if value is not None}


def walk_tasks(top: Path, suffixes: Collection[str], *, with_runs: bool = False) -> list[Path]:
    """Return the files below a folder that may be tasks, without a suite's copy of its template.

    A run holds copies of its tasks, so those count only `with_runs`, or if there are no others.
    """
    found = [
        folder / name
        for folder, names in walk(top, suffixes, skip=lambda f: not with_runs and _is_runs_copy(f))
        for name in names
        if name not in (TEMPLATE_COPY, ERROR_FILE) or not _has_template_copy(folder)
    ]
    return found if found or with_runs else walk_tasks(top, suffixes, with_runs=True)


def _is_runs_copy(folder: Path) -> bool:
    return folder.name == "tasks" and folder.with_name("results.sqlite").exists()


def _has_template_copy(folder: Path) -> bool:
    """Tell whether `template.yaml` is a suite's record here, rather than a task of that name."""
    if any((folder / name).exists() for name in (META, LEDGER)):
        return True
    return (folder / MANIFEST).is_file() and TEMPLATE_COPY not in read_manifest(folder)


def walk(
    top: Path,
    suffixes: Collection[str],
    *,
    hidden: bool = False,
    skip: Callable[[Path], bool] = lambda folder: False,
) -> Iterator[tuple[Path, list[str]]]:
    """Yield each folder with its files of these suffixes, sorted. Links are followed once."""
    seen = set()
    stack = [top]
    while stack:
        folder = stack.pop()
        if (real := folder.resolve()) in seen:
            continue
        seen.add(real)
        with os.scandir(folder) as found:
            entries = sorted((e for e in found if hidden or e.name[0] != "."), key=lambda e: e.name)
        below = [folder / entry.name for entry in entries if entry.is_dir()]
        stack += [path for path in reversed(below) if not skip(path)]
        # A broken link is listed, so that it is reported. A pipe is not, as reading it would hang.
        files = (e.name for e in entries if e.is_file() or not Path(e.path).exists())
        yield folder, [name for name in files if name.lower().endswith(tuple(suffixes))]
