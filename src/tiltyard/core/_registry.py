"""Finding worlds through entry points, and the world that a file belongs to."""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from itertools import chain

from tiltyard.core import _yaml as yaml
from tiltyard.core._errors import InputError, Problem, suggest
from tiltyard.core._fields import check_fields, match_name
from tiltyard.core._options import Option
from tiltyard.core._source import Source
from tiltyard.core._world import Options, World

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


def read_options(world: str, table: Mapping[str, Option], given: Options) -> Options:
    """Check options and fill in the defaults. A key written `WORLD.KEY` is for that world only."""
    options = {name: option.default for name, option in table.items()}
    for written, value in given.items():
        owner, dot, key = written.rpartition(".")
        if dot and owner.lower() != world:
            if owner.lower() in world_names():
                continue
            raise InputError(f"{written!r} names no world. {suggest(owner, world_names())}")
        name = match_name(key, table)
        if name is None:
            fix = f"{suggest(key, table)} An option of another world is written WORLD.{key}."
            raise InputError(f"the {world} world has no option {key!r}. {fix}")
        is_unset = value is None and table[name].default is None
        options[name] = None if is_unset else table[name].read(name, value)
    return options


def top_keys(source: Source) -> set[str]:
    """Return the outermost keys of a YAML or JSON file, in lower case. Any other file has none."""
    return {key.text.strip().lower() for key, _ in _top_mapping(source).pairs}


def detect_world(source: Source) -> World:
    """Return the world that the file names in its `world` key, or else one that recognises it."""
    top = _top_mapping(source)
    if isinstance(named := top.get("world"), yaml.Scalar):
        try:
            return load_world(named.text)
        except InputError as error:
            raise InputError(Problem(str(error), source.path, named.line)) from None
    for name in world_names():
        if load_world(name).recognises(source):
            return load_world(name)
    telling = (getattr(load_world(name), "telling_keys", ()) for name in world_names())
    check_fields(top, ["world", *chain(*telling)], source.path, unknown="allow")
    fix = f"Name its world with --world ({', '.join(world_names())}) to see what is missing."
    raise InputError(Problem(f"this is not a task of any world. {fix}", source.path, 1))


def _top_mapping(source: Source) -> yaml.Mapping:
    root = source.yaml if source.path.suffix.lower() in STRUCTURED_SUFFIXES else None
    return root if isinstance(root, yaml.Mapping) else yaml.Mapping([])
