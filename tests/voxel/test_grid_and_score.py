import gzip
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.core._errors import InputError
from tiltyard.worlds.voxel._grid import empty_grid, to_blocks, to_grid
from tiltyard.worlds.voxel._score import score

cells = st.tuples(st.integers(-5, 5), st.integers(-1, 7), st.integers(-5, 5))
structures = st.dictionaries(cells, st.integers(1, 6), min_size=1, max_size=12).map(
    lambda world: sorted((*cell, colour) for cell, colour in world.items())
)


@given(structures)
def test_blocks_survive_the_grid(blocks):
    assert to_blocks(to_grid(blocks)) == blocks


def test_a_grid_is_indexed_by_level_then_x_then_z():
    assert to_grid([[-5, 0, 3.0, " Red"]])[1, 0, 8] == 3


@pytest.mark.parametrize(
    ("blocks", "cause"),
    [
        ([[6, 0, 0, 1]], "outside the build zone"),
        ([[0, -2, 0, 1]], "outside the build zone"),
        ([[0, 0, 0, 7]], "unknown colour. Use 1 (blue)"),
        ([[0, 0, 0, 0]], "unknown colour"),
        ([[0, 0, 0, True]], "unknown colour"),
        ([[0, 0, 0, "gren"]], "Did you mean 'green'?"),
        ([[0, 0, 0, 1], [0, 0, 0, 2]], "same cell"),
        ([[0.5, 0, 0, 1]], "whole numbers"),
        ([[float("nan"), 10**400, None, 1]], "whole numbers"),
        ([[0, 0, 0]], "four parts"),
        ("tower", "Write a list"),
    ],
)
def test_bad_blocks_are_explained(blocks, cause):
    with pytest.raises(InputError) as raised:
        to_grid(blocks, "target")
    assert str(raised.value).startswith("target") and cause in str(raised.value)


@given(structures, st.integers(0, 3))
def test_f1_forgives_turns(blocks, turns):
    target = to_grid(blocks)
    assert score(empty_grid(), target, np.rot90(target, turns, (1, 2))).f1 == 1


def test_only_changes_count_and_strict_f1_forgives_no_shift():
    base = [[0, -1, 0, 1]]
    start, target = to_grid(base), to_grid([*base, [2, -1, 2, 3], [2, 0, 2, 3]])
    assert score(start, target, start).f1 == 0
    shifted = score(start, target, to_grid([*base, [4, -1, 4, 3]]))
    assert (shifted.f1, shifted.f1_strict) == (pytest.approx(2 / 3), 0)


def test_scores_match_the_original(shared):
    with gzip.open(shared / "voxel/oracle/f1_pairs.jsonl.gz", "rt") as lines:
        pairs = [json.loads(line) for line in lines]
    assert len(pairs) == 300
    for pair in pairs:
        grids = [to_grid(pair[key]) for key in ("start", "target", "built")]
        result = score(*grids)
        counts = ("n_target", "n_built", "max_intersection", "strict_intersection")
        assert result == tuple(pair[key] for key in counts)
        expected = [pair["f1"], pair["f1_strict"]]
        assert [result.f1, result.f1_strict] == pytest.approx(expected, abs=1e-5)
