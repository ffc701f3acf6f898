"""Where a dataset keeps its files, and finding the programs and scenes to build one from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tiltyard.core._errors import InputError, Problem
from tiltyard.worlds.household._apartments import APARTMENTS, load_scene
from tiltyard.worlds.household._graph import Graph

PROGRAMS = "withoutconds"
FACTS = "initstate"
BOUND = "executable_programs"
GRAPHS = "init_and_final_graphs"
STATE_LISTS = "state_list"
BY_SCENE = (BOUND, GRAPHS, STATE_LISTS)
FOLDERS = (PROGRAMS, FACTS, *BY_SCENE)


@dataclass(frozen=True, slots=True)
class ProgramFile:
    name: str  # GROUP/NAME
    path: Path
    facts_path: Path | None = None  # preconditions to use in place of inferred ones

    @property
    def sources(self) -> list[Path]:
        return [path for path in (self.path, self.facts_path) if path]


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
    sources = {PROGRAMS: program.path, FACTS: program.facts_path}
    return [
        folder
        for folder, source in sources.items()
        if not source or not _is_in((root / file_name(folder, program.name)).parent, source)
    ]


def _is_in(folder: Path, file: Path) -> bool:
    return folder.exists() and folder.samefile(file.parent)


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
    """Return the programs of a dataset, of any folder or of one file, sorted by name."""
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
    facts = _given_facts(top.parent / FACTS) if given_facts else {}
    named = {(folder.relative_to(top) / name).as_posix(): path for name, path in paths.items()}
    return [ProgramFile(name, named[name], facts.get(name)) for name in sorted(named)]


def find_scenes(sources: Sequence[str]) -> dict[str, Graph]:
    """Load files, folders and shipped apartments, or else all of those, sorted by name."""
    scenes: dict[str, Graph] = {}
    for source in sources or APARTMENTS:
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


def _given_facts(folder: Path) -> dict[str, Path]:
    if found := files_by_name(folder, ".json"):
        return found
    raise InputError(Problem("there are no preconditions here. Leave out --given-facts.", folder))


def _without_suffix(name: str, suffix: str) -> str | None:
    for ending in (suffix, f"{suffix}.gz"):
        if name.lower().endswith(ending):
            return name[: -len(ending)]
    return None
