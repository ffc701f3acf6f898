"""Scenes by name: the shipped apartments, or a graph file."""

import re
from functools import cache
from pathlib import Path

from tiltyard.core._errors import InputError, Problem, suggest
from tiltyard.worlds.household._catalogue import DATA
from tiltyard.worlds.household._graph import Graph
from tiltyard.worlds.household._graph_reader import read_graph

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
