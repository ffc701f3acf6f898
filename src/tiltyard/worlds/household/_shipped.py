"""The apartments and tasks that come with the package, and scenes by name or path."""

import re
from functools import cache
from pathlib import Path

from tiltyard.core._errors import InputError, Problem, suggest
from tiltyard.core._files import write_text
from tiltyard.core._source import read_text
from tiltyard.worlds.household._catalogue import DATA, read_data
from tiltyard.worlds.household._graph import Graph, read_graph

APARTMENTS = tuple(f"apartment{number}" for number in range(1, 8))


def load_scene(name_or_path: str | Path, relative_to: Path | None = None) -> Graph:
    """Return a graph that is the caller's to change. A path starts at the folder `relative_to`."""
    name = str(name_or_path).strip()
    if name.lower() in APARTMENTS:
        return _shipped(name.lower()).copy()
    path = (relative_to or Path()) / name
    if re.fullmatch(r"[\w -]{0,40}", name) and not path.is_file():
        message = f"there is no scene {name!r}: it is neither a file nor a shipped apartment."
        raise InputError(Problem(f"{message} {suggest(name, APARTMENTS)}"))
    return read_graph(path)


def shipped_name(graph: Graph) -> str | None:
    """Return the name of the shipped apartment that this graph is a copy of, if it is one."""
    for name in APARTMENTS:
        if list(graph.nodes) == list(_shipped(name).nodes) and graph == _shipped(name):
            return name
    return None


@cache
def _shipped(name: str) -> Graph:
    return read_graph(DATA / "apartments" / f"{name}.json.gz")


TASKS = DATA / "tasks"


def describe_tasks(folder: Path = TASKS) -> list[dict[str, str]]:
    """Return each task's `name`, `scene` and `title`, and its `path` as it lies below `folder`."""
    rows = []
    for file in _files():
        task = read_data(TASKS / file)
        name, path = file.with_suffix("").as_posix(), str(folder / file)
        rows.append({"name": name, "path": path, "scene": task["scene"], "title": task["title"]})
    return rows


def copy_tasks(folder: Path) -> None:
    """Copy all the tasks or, if another file is in the way of one, none."""
    if folder.exists() and not folder.is_dir():
        raise InputError(Problem("this is a file. Name a folder.", folder))
    texts = {folder / file: read_text(TASKS / file) for file in _files()}
    present = [path for path in texts if path.exists()]
    if different := [path for path in present if read_text(path) != texts[path]]:
        message = "this differs from the shipped task. Move it, or choose another folder."
        raise InputError(*(Problem(message, path) for path in different))
    for path in texts.keys() - present:
        write_text(path, texts[path])


def _files() -> list[Path]:
    return sorted(path.relative_to(TASKS) for path in TASKS.glob("*/*.yaml"))
