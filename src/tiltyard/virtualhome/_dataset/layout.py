"""Where a dataset keeps its files, and finding the programs and scenes to build one from."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._identity import hash_text
from tiltyard.runtime._user_files import TextFile
from tiltyard.worlds.household._graph import Graph
from tiltyard.worlds.household._shipped import APARTMENTS, load_scene

PROGRAMS = "withoutconds"
FACTS = "initstate"
BOUND = "executable_programs"
GRAPHS = "init_and_final_graphs"
STATE_LISTS = "state_list"
BY_SCENE = (BOUND, GRAPHS, STATE_LISTS)
FOLDERS = (PROGRAMS, FACTS, *BY_SCENE)
INSERTED_MARK = "  # inserted"  # VirtualHome's parser ignores text after a step


@dataclass(frozen=True)
class ProgramFile:
    name: str  # GROUP/NAME
    file: TextFile
    facts: TextFile | None  # preconditions to use in place of inferred ones

    @property
    def sources(self) -> list[TextFile]:
        return [self.file, self.facts] if self.facts else [self.file]

    @cached_property
    def digest(self) -> str:
        with suppress(InputError):  # its worker will say why
            return hash_text(json.dumps([file.text() for file in self.sources]))
        return hash_text("[]")


def file_name(folder: str, program: str, scene: str = "") -> str:
    """Return a file's path under the root. The first two folders have no scene."""
    place = f"{folder}/{scene}" if scene else folder
    return f"{place}/{program}{suffix_of(folder)}"


def suffix_of(folder: str) -> str:
    return ".txt" if folder in (PROGRAMS, BOUND) else ".json"


def scene_folders(*, state_lists: bool) -> tuple[str, ...]:
    return BY_SCENE if state_lists else (BOUND, GRAPHS)


def folders_to_fill(program: ProgramFile, root: Path) -> list[str]:
    """Return the first two folders, but for one from which the program or its facts are read."""
    read_from = {
        name
        for name, source in zip((PROGRAMS, FACTS), program.sources, strict=False)
        if (folder := (root / file_name(name, program.name)).parent).exists()
        and folder.samefile(source.path.parent)
    }
    return [name for name in (PROGRAMS, FACTS) if name not in read_from]


def files_by_name(folder: Path, suffix: str, *, outside: Sequence[Path] = ()) -> dict[str, Path]:
    """Return the files at any depth, packed or not, by their path without the suffix."""
    found: dict[str, Path] = {}
    for path in sorted(folder.rglob("*")):
        place = path.relative_to(folder).as_posix()
        name = _without_suffix(place, suffix)
        if name is None or "/." in f"/{place}" or not path.is_file():
            continue
        if not any(path.resolve().is_relative_to(other) for other in outside):
            found.setdefault(name, path)
    return found


def find_programs(source: Path, output: Path, *, given_facts: bool = False) -> list[ProgramFile]:
    """Read the programs of a dataset, of any folder or of one file, sorted by name."""
    if not source.exists():
        raise InputError(Problem("there is no such folder. Check the path.", source))
    if (source / PROGRAMS).is_dir():
        source /= PROGRAMS
    # Part of a dataset keeps the names, and so the seeds, that it has in the whole.
    folder = (source if source.is_dir() else source.parent).resolve()
    top = next((place for place in (folder, *folder.parents) if place.name == PROGRAMS), folder)
    if source.is_dir():
        ours = [output.resolve() / name for name in FOLDERS]
        paths = files_by_name(source, ".txt", outside=[place for place in ours if place != top])
    else:
        paths = {_without_suffix(source.name, ".txt") or source.name: source}
    if not paths:
        fix = f"Name a {PROGRAMS} folder, or the dataset that holds one."
        raise InputError(Problem(f"this folder has no .txt programs. {fix}", source))
    facts = files_by_name(top.parent / FACTS, ".json") if given_facts else {}
    if given_facts and not facts:
        message = "there are no preconditions here. Leave out --given-facts."
        raise InputError(Problem(message, top.parent / FACTS))
    named = {(folder.relative_to(top) / name).as_posix(): path for name, path in paths.items()}
    own_facts = {name: TextFile(facts[name]).carried() for name in named if name in facts}
    return [ProgramFile(n, TextFile(named[n]).carried(), own_facts.get(n)) for n in sorted(named)]


def find_scenes(sources: Sequence[str | PathLike[str]]) -> dict[str, Graph]:
    """Load files, folders and shipped apartments, or else all of those, sorted by name."""
    scenes: dict[str, Graph] = {}
    for source in [fspath(source) for source in sources] or APARTMENTS:
        for name, scene in _scenes_of(source):
            if scenes.setdefault(name, scene) != scene:
                message = f"another scene is named {name!r} too. Rename one of them."
                raise InputError(Problem(message, source))
    return dict(sorted(scenes.items()))


def _scenes_of(source: str) -> Iterator[tuple[str, Graph]]:
    path = Path(source)
    if (shipped := source.strip().lower()) in APARTMENTS:
        yield shipped, load_scene(shipped)
    elif not path.is_dir():
        yield _without_suffix(path.name, ".json") or path.name, load_scene(source)
    elif files := files_by_name(path, ".json"):
        yield from ((Path(name).name, load_scene(file.absolute())) for name, file in files.items())
    else:
        raise InputError(Problem("this folder has no .json scenes. Check the path.", path))


def _without_suffix(name: str, suffix: str) -> str | None:
    for ending in (suffix, f"{suffix}.gz"):
        if name.lower().endswith(ending):
            return name[: -len(ending)]
    return None
