"""Finding the files that sources name, and giving each a name of its own."""

import logging
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._json import read_json
from tiltyard.core._registry import STRUCTURED_SUFFIXES, load_world, world_names
from tiltyard.core._source import Source
from tiltyard.core._world import World
from tiltyard.tasks._studies import is_plainly_a_study
from tiltyard.tasks._templates.suite import MANIFEST, walk_tasks

MAX_LEGEND_BYTES = 10_000
LINES_SUFFIXES = (".jsonl", ".jsonl.gz")

_UNSAFE = re.compile(r'[\x00-\x1f\x7f\\<>:"|?*\ud800-\udfff]')
_log = logging.getLogger("tiltyard")


@dataclass(frozen=True, slots=True)
class Found:
    path: Path
    folders: tuple[str, ...]  # from the named folder, or a named file's own, down to the file
    problem: Problem | None = None  # if this stands for a folder with no task in it

    def read(self) -> Source:
        if self.problem:
            raise InputError(self.problem)
        return Source.read(self.path)


def find(sources: Iterable[Path], world: World | None) -> list[Found]:
    """Return each file once: as given, or from a folder in sorted order."""
    found: dict[Path, Found] = {}
    for source in sources:
        is_folder = source.is_dir()
        top = source if is_folder else source.parent
        files = _folder_tasks(source, world) if is_folder else [source]
        if not files:
            kinds = ", ".join(_task_suffixes(world))
            message = f"there is no task file ({kinds}) here. Check the path."
            found[absolute(source)] = Found(source, (), Problem(message, source))
        name = absolute(top).name
        for file in files:
            folders = (name, *file.parent.relative_to(top).parts)
            found.setdefault(absolute(file), Found(file, folders))
    return list(found.values())


def short_names(paths: Sequence[Path]) -> list[str]:
    """Name files by their stems, led by as many folders as it takes to tell them apart.

    The files of one folder are all named alike.
    """
    places = [(absolute(path).parts[1:-1], path.stem) for path in paths]
    depths = Counter[tuple[str, ...]]()
    while True:
        names = ["/".join((*up[len(up) - depths[up] :], stem)) for up, stem in places]
        sharers = defaultdict(set)
        for name, (folder, _) in zip(names, places, strict=True):
            sharers[name.casefold()].add(folder)
        clashing = {folder for group in sharers.values() if len(group) > 1 for folder in group}
        deeper = [folder for folder in clashing if depths[folder] < len(folder)]
        if not deeper:
            return names
        depths.update(deeper)


def safe_name(name: str) -> str:
    """Return a name that is a relative path on any system, and stays below where it is put."""
    parts = _UNSAFE.sub("_", name).split("/")
    return "/".join("_" + part[1:] if part[:1] in ("", ".") else part for part in parts)


def _folder_tasks(folder: Path, world: World | None) -> list[Path]:
    """Leave out what lies beside tasks: a README, a licence, a legend of tiles, results."""
    files = []
    for file in walk_tasks(folder, _task_suffixes(world)):
        if file.name.lower() == MANIFEST:
            continue
        if _is_stray(file, world):
            _log.warning("%s: skipped, since it does not look like a task.", file)
        else:
            files.append(file)
    return files


def _is_stray(file: Path, world: World | None) -> bool:
    suffix = file.suffix.lower()
    try:
        if suffix not in STRUCTURED_SUFFIXES:
            source = Source.read(file)
            return not any(each.recognises(source) for each in _worlds(world))
        if is_plainly_a_study(Source.read(file)):
            return True
        is_small_json = suffix == ".json" and file.stat().st_size < MAX_LEGEND_BYTES
        data = read_json(file) if is_small_json else None  # which, unlike YAML, may repeat a key
        return isinstance(data, dict) and data.keys() == {"tiles"}
    except (InputError, OSError):
        # Reading it as a task says what is wrong, but a log or an export may just be too large.
        return file.name.lower().endswith(LINES_SUFFIXES)


def _worlds(world: World | None) -> list[World]:
    return [world] if world else [load_world(name) for name in world_names()]


def _task_suffixes(world: World | None) -> list[str]:
    native = (suffix for each in _worlds(world) for suffix in each.suffixes)
    return list(dict.fromkeys((*STRUCTURED_SUFFIXES, *native, *LINES_SUFFIXES)))


def absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (resolving would lose a link's own name)
