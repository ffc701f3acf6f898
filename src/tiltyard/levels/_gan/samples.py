"""What a level GAN learns from: Mario windows or Zelda rooms, cut from any files and folders."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._json import parse_json
from tiltyard.core._source import Source
from tiltyard.tasks._templates.suite import walk_tasks
from tiltyard.worlds._tile_text import read_class_grids
from tiltyard.worlds.mario import _tiles as mario
from tiltyard.worlds.mario._task import read_levels
from tiltyard.worlds.mario._text import looks_like_level
from tiltyard.worlds.zelda import _text as zelda_text
from tiltyard.worlds.zelda import _tiles as zelda

Classes = NDArray[np.uint8]  # (samples, rows, columns)

MAX_SAMPLES = 1_000_000
_SUFFIXES = (".txt", ".lvl", ".json", ".gz")


@dataclass(frozen=True, slots=True)
class Samples:
    classes: Classes
    file_count: int
    warnings: list[Problem]


def read_samples(game: str, sources: Sequence[Path]) -> Samples:
    """Read each file once, or raise the problems of all. Zelda's rooms count once each.

    In a folder, what does not look like a level of the game is left out with a warning.
    """
    found, warnings, problems = list[Classes](), list[Problem](), list[Problem]()
    count = 0
    for path, is_named in _files(sources):
        try:
            source = Source.read(path)
            is_empty = not source.text.strip()
            classes = None if is_empty else _read_file(game, source, warnings.append)
        except InputError as error:
            problems += error.problems
            continue
        if classes is None:
            cause = "is empty" if is_empty else f"does not look like a {game.capitalize()} level"
            if is_named:
                problems.append(Problem(f"this {cause}. Check the game and the path.", path))
            warnings.append(Problem(f"this {cause}, and is left out.", path))
        elif len(classes):
            found.append(classes)
            if (count := count + len(classes)) > MAX_SAMPLES:
                raise InputError(f"there are over {MAX_SAMPLES:,} samples. Name fewer levels.")
    if problems:
        raise InputError(*problems)
    if not found:
        message = f"there is no {game.capitalize()} level to learn from. Check the game and path."
        raise InputError(*warnings[:5], Problem(message, ", ".join(map(str, sources))))
    joined = np.concatenate(found)
    return Samples(np.unique(joined, axis=0) if game == "zelda" else joined, len(found), warnings)


def windows(classes: mario.Tiles) -> Classes:
    """Slide a segment along a level, which keeps its bottom rows or gains sky to fit."""
    rows, columns = mario.SEGMENT_SHAPE
    sky = np.full((rows, classes.shape[1]), mario.EMPTY, np.uint8)
    fitted = np.concatenate([sky, classes])[-rows:]
    every: Classes = np.lib.stride_tricks.sliding_window_view(fitted, (rows, columns))[0]
    return every[: max(1, len(every) - 2)]  # GameGAN's training sets lack the last two


def _files(sources: Sequence[Path]) -> list[tuple[Path, bool]]:
    """Return each file, and whether it was named itself."""
    files: dict[Path, tuple[Path, bool]] = {}
    for source in sources:
        for path in walk_tasks(source, _SUFFIXES) if source.is_dir() else [source]:
            files.setdefault(path.resolve(), (path, path == source))
    return list(files.values())


def _read_file(game: str, source: Source, warn: Callable[[Problem], None]) -> Classes | None:
    is_json = ".json" in source.path.name.lower() and source.path.suffix.lower() in (".json", ".gz")
    value = parse_json(source.text, source.path) if is_json else None
    if game == "zelda":
        return _zelda_rooms(source, value)
    keys = {key.lower() for key in value} if isinstance(value, dict) else set()
    is_listed = isinstance(value, list) or keys & {"rows", "segments", "levels"}
    if not (is_listed if is_json else looks_like_level(source.text)):
        return None  # such as a corpus's legend
    found, width = [np.empty((0, *mario.SEGMENT_SHAPE), np.uint8)], mario.SEGMENT_SHAPE[1]
    levels = read_levels(source)
    for level, _, warnings, approximations in levels:
        for warning in (*warnings, *approximations):
            warn(warning)
        if level.tiles.shape[1] >= width:
            found.append(windows(level.classes()))
    if len(found) <= len(levels):
        what = "this" if len(levels) == 1 else "a level here"
        warn(
            Problem(f"{what} is narrower than a segment of {width}, and is left out.", source.path)
        )
    return np.concatenate(found)


def _zelda_rooms(source: Source, value: Any) -> Classes | None:
    """`value` is the file's JSON, if it has any."""
    if isinstance(value, list):
        return read_class_grids(value, zelda.ROOM_SHAPE, zelda.CLASS_COUNT, source.path)
    if isinstance(value, dict) and "rooms" in value:
        return _room_classes(zelda_text.read_rooms(value["rooms"], source.path))
    is_dungeon = value is None and zelda_text.looks_like_vglc(source.text)
    return _room_classes(zelda_text.read_vglc(source)) if is_dungeon else None


def _room_classes(rooms: zelda.Rooms) -> Classes:
    return zelda.classes_of(rooms.tiles[rooms.is_present])
