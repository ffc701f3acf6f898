"""Finding worlds through entry points, and the world that a file belongs to."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from itertools import chain

from tiltyard.core._errors import InputError, Problem, check_keys, suggest
from tiltyard.core._source import Source
from tiltyard.core._world import World
from tiltyard.core._yaml import Mapping, Scalar

STRUCTURED_SUFFIXES = (".yaml", ".yml", ".json")


@cache
def _world_entry_points() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group="tiltyard.worlds")}


def world_names() -> list[str]:
    return sorted(_world_entry_points())


@cache
def load_world(name: str) -> World:
    point = _world_entry_points().get(name.strip().lower())
    if point is None:
        fix = f"{suggest(name, world_names())} If a package adds it, install that."
        raise InputError(f"no world is named {name!r}. {fix}")
    world: World = point.load()()
    return world


def top_keys(source: Source) -> set[str]:
    """Return the outermost keys of a YAML or JSON file, in lower case. Any other file has none."""
    if source.path.suffix.lower() in STRUCTURED_SUFFIXES and isinstance(source.yaml, Mapping):
        return {key.text.strip().lower() for key, _ in source.yaml.pairs}
    return set()


def detect_world(source: Source) -> World:
    """Return the world that the file names in its `world` key, or else one that recognises it."""
    if source.path.suffix.lower() in STRUCTURED_SUFFIXES and isinstance(source.yaml, Mapping):
        named = source.yaml.get("world")
        if isinstance(named, Scalar):
            try:
                return load_world(named.text)
            except InputError as error:
                raise InputError(Problem(str(error), source.path, named.line)) from None
    for name in world_names():
        if load_world(name).recognises(source):
            return load_world(name)
    if source.path.suffix.lower() in STRUCTURED_SUFFIXES and isinstance(source.yaml, Mapping):
        lines = {key.text: key.line for key, _ in source.yaml.pairs}
        telling = (getattr(load_world(name), "telling_keys", ()) for name in world_names())
        check_keys(lines, ["world", *chain(*telling)], source.path, lines.get)
    fix = f"Name its world with --world ({', '.join(world_names())}) to see what is missing."
    raise InputError(Problem(f"this is not a task of any world. {fix}", source.path, 1))
