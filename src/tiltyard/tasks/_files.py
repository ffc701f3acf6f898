"""Finding the task files that sources name, naming them, and telling studies from them."""

import difflib
import logging
import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tiltyard.core import _registry as registry
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._json import read_json
from tiltyard.core._source import Source
from tiltyard.core._world import Benchmark, BenchmarkTask, ReadsBenchmarks, World
from tiltyard.tasks._templates.suite import MANIFEST, walk_tasks
from tiltyard.tasks._templates.syntax import is_template

MAX_LEGEND_BYTES = 10_000
LINES_SUFFIXES = (".jsonl", ".jsonl.gz")

_UNSAFE = re.compile(r'[\x00-\x1f\x7f\\<>:"|?*\ud800-\udfff]')
_MAIN_KEYS = ("suites", "agents")
_MAIN_KEY = re.compile(r"""(?:suites|agents)["']?\s*:""", re.IGNORECASE)
_log = logging.getLogger("tiltyard")


@dataclass(frozen=True, slots=True)
class FoundFile:
    path: Path
    folders: tuple[str, ...]  # from the named folder, or a named file's own, down to the file
    problem: Problem | None = None  # if this stands for a folder with no task in it
    member: BenchmarkTask | None = None  # if it is part of a benchmark, and not read alone

    def read(self) -> Source:
        if self.problem:
            raise InputError(self.problem)
        return Source.read(self.path)


def find(source: Path, world: World | None) -> list[FoundFile]:
    """Return the file itself, or those below a folder in sorted order, benchmarks last."""
    top = source if source.is_dir() else source.parent
    benchmarks = _benchmarks(source, world)
    if source.is_dir():
        files = _folder_tasks(source, world, [benchmark.folder for benchmark in benchmarks])
    else:
        files = [] if benchmarks else [source]
    name = absolute(top).name
    found = [FoundFile(file, (name, *file.parent.relative_to(top).parts)) for file in files]
    found += [FoundFile(t.path, (name,), member=t) for each in benchmarks for t in each.tasks]
    if not found:
        cause = f"there is no task file ({', '.join(_task_suffixes(world))}) here."
        return [FoundFile(source, (), Problem(f"{cause} Check the path.", source))]
    return found


def _benchmarks(source: Path, world: World | None) -> list[Benchmark]:
    if not source.is_dir() and ".json" not in source.suffixes:
        return []
    readers = (each for each in _worlds(world) if isinstance(each, ReadsBenchmarks))
    return [benchmark for reader in readers for benchmark in reader.find_benchmarks(source)]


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


def _folder_tasks(folder: Path, world: World | None, taken: list[Path]) -> list[Path]:
    """Leave out what lies beside tasks: a README, a licence, a legend of tiles, results."""
    files = []
    for file in walk_tasks(folder, _task_suffixes(world)):
        if file.name.lower() == MANIFEST or any(map(file.is_relative_to, taken)):
            continue
        if _is_stray(file, world):
            _log.warning("%s: skipped, since it does not look like a task.", file)
        else:
            files.append(file)
    return files


def _is_stray(file: Path, world: World | None) -> bool:
    suffix = file.suffix.lower()
    try:
        if suffix not in registry.STRUCTURED_SUFFIXES:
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
    return [world] if world else [registry.load_world(name) for name in registry.world_names()]


def _task_suffixes(world: World | None) -> list[str]:
    native = (suffix for each in _worlds(world) for suffix in each.suffixes)
    return list(dict.fromkeys((*registry.STRUCTURED_SUFFIXES, *native, *LINES_SUFFIXES)))


def absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (resolving would lose a link's own name)


def is_study(source: Source) -> bool:
    """Go by the outermost keys, even misspelt ones, unless a world knows the file as its own."""
    keys = registry.top_keys(source)
    if "suites" in keys:
        return True
    is_close = any(difflib.get_close_matches(key, keys, cutoff=0.7) for key in _MAIN_KEYS)
    return is_close and not is_template(source.yaml) and not _is_task(source)


def _is_task(source: Source) -> bool:
    if any(registry.load_world(name).recognises(source) for name in registry.world_names()):
        return True
    try:
        return bool(registry.detect_world(source).read(source))  # the world that the file names
    except InputError:
        return False


def is_plainly_a_study(source: Source) -> bool:
    """As `is_study`, but without parsing the many files that have neither main key."""
    is_structured = source.path.suffix.lower() in registry.STRUCTURED_SUFFIXES
    return is_structured and bool(_MAIN_KEY.search(source.text)) and is_study(source)
