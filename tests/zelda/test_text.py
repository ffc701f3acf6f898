import gzip
import json
from pathlib import Path

import numpy as np
import pytest

from tiltyard.core._errors import InputError
from tiltyard.core._source import Source
from tiltyard.worlds._tile_text import read_class_grids
from tiltyard.worlds.zelda import _tiles as tile
from tiltyard.worlds.zelda._text import (
    looks_like_vglc,
    read_rooms,
    read_vglc,
    write_rooms,
)

PATH = Path("dungeon.txt")
WALLS, FLOORS = "W" * 16, "WWFFFFFFFFFFFFWW"
ROOM = [WALLS, "WWWWWWWDDWWWWWWW", "WWBIMSPO-FFFFFWW", FLOORS, *["WWFFFFFFFFFFFFDW"] * 3]
ROOM += [FLOORS, FLOORS, WALLS, WALLS]
UPRIGHT = ["-" * 16 + row for row in ROOM]
TRANSPOSED = ["".join(column) for column in zip(*UPRIGHT, strict=True)]


def read_class_rooms(value, path):
    return read_class_grids(value, tile.ROOM_SHAPE, tile.CLASS_COUNT, path)


def read(rows):
    return read_vglc(Source("\n".join(rows), PATH))


@pytest.mark.parametrize("rows", [TRANSPOSED, UPRIGHT, [f" {r.lower()} \n" for r in TRANSPOSED]])
def test_a_dungeon_becomes_upright_rooms_with_doors(rows):
    assert looks_like_vglc("\n".join(rows))
    rooms = read(rows)
    [[absent, room]] = write_rooms(rooms)
    assert absent is None and room[1:3] == ["#######DD#######", "######~.......##"]
    doors = [side for side, way in tile.DOORWAYS.items() if (rooms.tiles[way] != tile.WALL).any()]
    assert doors == ["up", "right"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([*TRANSPOSED[:-1], "W" * 10], "dungeon.txt:32: this row is 10 tiles long"),
        ([*TRANSPOSED[:-1], "WWX" + "W" * 8], "dungeon.txt:32: 'X' in column 3"),
        (TRANSPOSED[:-1], "31 lines of 11 tiles do not divide into rooms"),
        (TRANSPOSED[:16], "no room"),
    ],
)
def test_faults_in_vglc_text(rows, message):
    with pytest.raises(InputError, match=message):
        read(rows)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (None, "must list"),
        ([], "must list"),
        ([[None]], "at least one"),
        ([[["#" * 16] * 11], []], "equally long"),
        ([[None, 7]], r"room \[1, 0\] must be"),
        ([[["#" * 16] * 10 + ["#"]]], "row 11 of room"),
        ([[["?" * 16] * 11]], "'\\?' in row 1"),
    ],
)
def test_faults_in_rooms(value, message):
    with pytest.raises(InputError, match=message):
        read_rooms(value, PATH)


def test_every_tile_has_a_character_and_a_class():
    value = [[[tile.CHARACTERS] * 11]]
    rooms = read_rooms(value, PATH)
    assert write_rooms(rooms) == value
    assert tile.classes_of(rooms.tiles)[0, 0, 0].tolist() == [0, 1, 2, 0, 0, 0, 0] + [1] * 9


def test_class_rooms_are_checked():
    room = [[0, 1, 2, 1.0] * 4] * 11
    assert read_class_rooms([room], PATH).shape == (1, 11, 16)
    for bad in (room[1:], [[3] * 16] * 11, [["0"] * 16] * 11, [[[0]] * 16] * 11, None):
        with pytest.raises(InputError, match="sample 2 must be 11 rows of 16"):
            read_class_rooms([room, bad], PATH)


def test_the_corpus_holds_the_original_training_rooms(shared):
    dungeons = [read_vglc(Source.read(path)) for path in shared.glob("levels/vglc/zelda/tloz*")]
    rooms = np.concatenate([tile.classes_of(each.tiles[each.is_present]) for each in dungeons])
    distinct = {room.tobytes() for room in rooms}
    assert (len(rooms), len(distinct)) == (459, 39)
    listed = json.loads((shared / "levels/zelda_rooms_3class.json").read_text())
    assert len({room.tobytes() for room in read_class_rooms(listed, PATH)} & distinct) == 38


def test_assembled_dungeons_read_back(shared):
    with gzip.open(shared / "levels/reference/zelda_generated.jsonl.gz") as lines:
        for row in map(json.loads, lines):
            assert write_rooms(read_rooms(row["rooms"], PATH)) == row["rooms"]
