"""The tile model, the search and evolution's measures."""

import gzip
import json
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tiltyard.core._source import Source
from tiltyard.levels._domains import distinct_segments, path_length, segment_statistics
from tiltyard.worlds.mario import _tiles as tile
from tiltyard.worlds.mario._text import CLASSES, read_level
from tiltyard.worlds.mario._tile_model.rules import JUMP, LEFT, RIGHT, make_tile_map, search, step
from tiltyard.worlds.mario._tiles import MarioLevel

SMALL_LEVELS = arrays(
    np.uint8,
    st.tuples(st.integers(2, 8), st.integers(1, 12)),
    elements=st.sampled_from([tile.EMPTY] * 8 + list(range(tile.CLASS_COUNT))),
    fill=st.nothing(),
)


def flat(segments=1):
    tiles = np.full((14, 28 * segments), tile.EMPTY, np.uint8)
    tiles[-1] = tile.SOLID
    return tiles


def reference(shared, name):
    with gzip.open(shared / "levels" / "reference" / f"{name}.jsonl.gz", "rt") as lines:
        return [json.loads(line) for line in lines]


def has_won(tile_map, state):
    return state[0] == tile_map.goal_x and state[1] < len(tile_map.tiles) - 1


def assert_matches(level, row):
    tile_map = make_tile_map(level)
    found = search(tile_map)
    assert found.length == row["path_length"], row["id"]
    if found.length > 0:
        for actions in (found.actions(), [*map("JLR".index, row["actions"])]):
            wins = [has_won(tile_map, state) for state in tile_map.walk(actions)]
            assert wins.index(True) == found.length, row["id"]


@pytest.mark.parametrize(
    ("state", "action", "after"),
    [
        ((1, 3, 0), JUMP, (1, 2, 3)),
        ((1, 3, 0), LEFT, (0, 3, 0)),
        ((0, 3, 0), LEFT, (0, 3, 0)),  # the edge blocks
        ((2, 3, 0), JUMP, (2, 3, 0)),  # no headroom
        ((2, 3, 0), RIGHT, (2, 3, 0)),  # a wall
        ((1, 2, 3), JUMP, (1, 2, 3)),  # illegal while rising
        ((1, 2, 3), RIGHT, (2, 1, 2)),  # up first, then sideways
        ((0, 2, 3), LEFT, (0, 1, 2)),  # blocked, but legal since the row changed
        ((1, 0, 2), RIGHT, (2, 0, 0)),  # the ceiling ends the rise
        ((0, 0, 2), LEFT, (0, 0, 2)),  # an illegal step does not
        ((1, 0, 0), JUMP, (1, 1, 0)),
        ((1, 1, 0), RIGHT, (1, 2, 0)),
    ],
)
def test_one_step(state, action, after):
    free = np.array([list(row) for row in ("----", "----", "--X-", "---X", "XXXX")]) == "-"
    assert step(np.where(free, tile.EMPTY, tile.SOLID).astype(np.uint8), state, action) == after


def test_mario_clears_six_and_climbs_four():
    assert path_length(flat(10)) == 309
    for width, length in (6, 58), (7, -1):
        tiles = flat()
        tiles[-1, 5 : 5 + width] = tile.EMPTY
        assert path_length(tiles) == length
    for kind, height, wins in (tile.SPINY, 4, True), (tile.SPINY, 5, False), (tile.COIN, 13, True):
        tiles = flat()
        tiles[13 - height : 13, 9] = kind
        assert (path_length(tiles) > 0) == wins


def test_a_pipe_in_the_last_column_grows_into_the_padding():
    tiles = flat()
    tiles[8, -1] = tile.PIPE
    assert (make_tile_map(MarioLevel(tiles)).tiles[8:, 15 + 28] != tile.EMPTY).all()
    assert path_length(tiles) == -1


@given(SMALL_LEVELS)
def test_the_search_agrees_with_flooding_the_states(tiles):
    tile_map = make_tile_map(MarioLevel(tiles))
    found = search(tile_map)
    seen = frontier = {tile_map.start}
    for depth in count():
        if not frontier or any(has_won(tile_map, state) for state in frontier):
            assert found.length == (depth if frontier else -1)
            break
        after = {step(tile_map.tiles, state, action) for state in frontier for action in range(3)}
        frontier = {state for state in after - seen if state[1] < len(tiles) - 1}
        seen = seen | frontier
    end = tile_map.walk(found.actions())[-1]
    assert has_won(tile_map, end) != found.is_exhausted
    assert end[0] == max(x for x, _, _ in seen)
    if found.is_exhausted:
        assert found.state_count == len(seen)
        assert search(tile_map, len(seen)).is_exhausted
        assert not search(tile_map, len(seen) - 1).is_exhausted


def test_statistics_see_pits_only_when_not_compatible():
    tiles = flat(2)
    tiles[12, :4] = tile.GOOMBA, tile.COIN_BLOCK, tile.PIPE, tile.SOLID
    tiles[13, 30:33] = tile.EMPTY
    assert segment_statistics(tiles) * 392 == pytest.approx(np.array([[3, -0.5, 3], [0, 0, 0]]))
    intended = segment_statistics(tiles, compatible=False) * 392
    assert intended == pytest.approx(np.array([[3, -0.5, 31], [0, -1.5, 25]]))


@pytest.mark.parametrize(
    ("row", "first", "second", "compatible", "intended"),
    [
        (13, tile.SOLID, tile.EMPTY, 1, 2),
        (12, tile.EMPTY, tile.SPINY, 2, 1),
        (12, tile.SOLID, tile.GOOMBA, 1, 2),
        (12, tile.SOLID, tile.CANNON, 1, 2),
        (12, tile.SOLID, tile.PIPE, 2, 2),
    ],
)
def test_what_makes_segments_distinct(row, first, second, compatible, intended):
    tiles = flat(2)
    tiles[row, [3, 31]] = first, second
    assert distinct_segments(tiles) == compatible
    assert distinct_segments(tiles, compatible=False) == intended


def test_real_levels_match_gamegan(shared):
    rows = reference(shared, "mario_real")
    assert len(rows) == 58
    for row in rows:
        assert_matches(read_level(Source.read(shared / "levels" / row["id"])).level, row)


def test_generated_levels_match_gamegan(shared):
    rows = reference(shared, "mario_generated")
    assert len(rows) == 372
    for row in rows:
        level = read_level(Source("\n".join(row["rows"]), Path("level.txt")), CLASSES).level
        assert_matches(level, row)
        assert path_length(level.tiles) == row["path_length"]
        assert segment_statistics(level.tiles).tolist() == row["segment_stats"]
        assert distinct_segments(level.tiles) == row["distinct"]
