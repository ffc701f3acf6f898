import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tiltyard.core._source import Source
from tiltyard.worlds.zelda import _tiles as tile
from tiltyard.worlds.zelda._assembly import (
    DOWN_DOOR,
    DOWN_KIND,
    PRESENCE,
    RAFT,
    RIGHT_DOOR,
    RIGHT_KIND,
    START_GOAL,
    assemble,
)
from tiltyard.worlds.zelda._reader import read_tasks
from tiltyard.worlds.zelda._rules import make_board
from tiltyard.worlds.zelda._solver import solve
from tiltyard.worlds.zelda._task import dungeon_task, write_task
from tiltyard.worlds.zelda._text import read_rooms
from tiltyard.worlds.zelda._tiles import reachable_rooms


def filled(down, across, kind=tile.FLOOR):
    return np.full((down, across, *tile.ROOM_SHAPE), kind, np.uint8)


def count(tiles, kind):
    return np.count_nonzero(tiles == kind, axis=(-2, -1))


@st.composite
def genomes(draw):
    shape = draw(st.tuples(st.integers(1, 4), st.integers(1, 4)))
    aux = draw(arrays(np.float64, (*shape, 7), elements=st.floats(-1, 1) | st.floats()))
    shares = draw(st.sampled_from([(0.7, 0.2, 0.1), (0.02, 0.9, 0.08), (0, 1, 0), (0, 0, 1)]))
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    return aux, rng.choice(3, (*shape, *tile.ROOM_SHAPE), p=shares).astype(np.uint8)


@given(genomes())
@pytest.mark.filterwarnings("error")
def test_any_genome_gives_one_dungeon_that_can_be_judged(genome):
    aux, rooms = genome
    before = aux.tobytes(), rooms.tobytes()
    dungeon = assemble(aux, rooms).dungeon
    tiles = dungeon.rooms.tiles
    assert (aux.tobytes(), rooms.tobytes()) == before
    again = assemble(np.asfortranarray(aux), lambda mask: rooms[mask]).dungeon
    assert np.array_equal(again.rooms.tiles, tiles)
    assert count(tiles, tile.GOAL).sum() == count(tiles, tile.GOAL)[dungeon.goal_room[::-1]] == 1
    assert count(tiles, tile.RAFT).sum() == 1 or aux.shape[:2] == (1, 1)
    assert count(tiles, tile.ENEMY).max() <= 3
    assert not count(tiles, tile.KEY)[~reachable_rooms(dungeon.rooms, dungeon.start_room)].any()
    assert solve(dungeon).kind != "unknown"
    task = dungeon_task(dungeon, "dungeon")
    [copy] = read_tasks(Source(write_task(task.content), Path("copy.json")))
    assert copy.id == task.id


@pytest.mark.parametrize(
    ("gene", "door"),
    [(-1, "D"), (0, "D"), (0.25, "Z"), (0.26, "S"), (0.5, "S"), (0.75, "B"), (0.76, "L")],
)
def test_door_kinds_include_their_upper_ends(gene, door):
    aux = np.ones((2, 3, 7))
    aux[..., DOWN_KIND] = aux[..., RIGHT_KIND] = gene
    tiles = assemble(aux, filled(2, 3)).dungeon.rooms.tiles
    assert count(tiles, tile.CHARACTERS.index(door)).sum() == 4 * 6 + 3 * 4
    assert count(tiles, tile.KEY).sum() == 7 * (door == "L")  # more keys than rooms
    blocks = np.count_nonzero((tiles >= tile.BLOCK_UP) & (tiles <= tile.BLOCK_RIGHT), axis=(2, 3))
    assert (blocks == (door == "Z")).all()


def test_start_goal_raft_and_counts():
    aux, rooms = np.full((1, 4, 7), 0.1), filled(1, 4)
    aux[0, :, PRESENCE] = 1, 1, 1, 0
    aux[0, :, START_GOAL] = 0.5, -0.5, 0.5, 9
    aux[0, :, RAFT] = 0, 0, 1, 9
    aux[0, 1, RIGHT_DOOR] = 0
    rooms[0, 0, 5, 7], rooms[0, 1, 4:7, 2], rooms[0, 2, 3, 3] = tile.WATER, tile.WALL, tile.WALL
    aux[..., RIGHT_KIND] = 0
    dungeon, *counts = assemble(aux, rooms)
    assert (dungeon.start_room, dungeon.goal_room, counts) == ((1, 0), (0, 0), [2, 3, 3, 1])
    assert dungeon.rooms.tiles[0, 0, 4, 7] == tile.GOAL
    assert count(dungeon.rooms.tiles, tile.RAFT).tolist() == [[0, 0, 1, 0]]
    assert solve(dungeon).rooms_traversed == 2  # the wall inside the door has become floor


def test_the_threshold_falls_until_there_are_rooms_with_floor():
    aux, asked = np.zeros((1, 3, 7)), []
    aux[0, :, PRESENCE] = -0.02, -0.09, -0.5
    aux[..., DOWN_DOOR] = -1

    def decode(mask):
        asked.append(int(mask.sum()))
        return filled(1, 3, tile.WALL)[mask]

    assert assemble(aux, decode).reachable == 2 and asked == [1, 1, 2]


def test_a_large_grid_gets_a_key_for_every_lock():
    aux = np.random.default_rng(0).uniform(0.8, 1, (10, 7, 7))
    dungeon = assemble(aux, filled(10, 7)).dungeon
    assert count(dungeon.rooms.tiles, tile.KEY).sum() == make_board(dungeon).lock_count == 123


def test_reference_assemblies(shared):
    with gzip.open(shared / "levels/reference/zelda_generated.jsonl.gz") as lines:
        rows = [json.loads(line) for line in lines]
    assert len(rows) == 141
    for row in rows:
        aux = np.reshape(row["aux"], (5, 5, 7))
        ours = assemble(aux, read_rooms(row["gan_rooms"], Path()).tiles)
        rooms, theirs = ours.dungeon.rooms, read_rooms(row["rooms"], Path())
        assert np.array_equal(rooms.is_present, theirs.is_present)
        for doorway in tile.DOORWAYS.values():
            assert np.array_equal(rooms.tiles[doorway], theirs.tiles[doorway])
        for name in "start_room", "goal_room":
            assert list(getattr(ours.dungeon, name)) == row[name]
        for name in "reachable", "distinct", "wall_tiles", "water_tiles":
            assert getattr(ours, name) == row[name], (row["id"], name)
