"""The planner, judged by replaying its edits, and the random figures."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tiltyard.builder._figures import random_alteration, random_figure, random_frame
from tiltyard.worlds.voxel._grid import empty_grid, grid_index, to_blocks, to_grid
from tiltyard.worlds.voxel._rules import commands as do
from tiltyard.worlds.voxel._rules.rules import step_worlds
from tiltyard.worlds.voxel._rules.state import count_colours, new_world
from tiltyard.worlds.voxel._subtasks import REMOVE, plan_subtasks, shortfall

FACES = [(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)]


def replayed(start, subtasks):
    """Make the edits, and check that each keeps the rules."""
    blocks = {block[:3]: block[3] for block in to_blocks(start)}
    for x, y, z, colour, *_ in subtasks:
        if colour == REMOVE:
            del blocks[x, y, z]
            continue
        assert (x, y, z) not in blocks
        assert y == -1 or any((x + dx, y + dy, z + dz) in blocks for dx, dy, dz in FACES)
        assert list(blocks.values()).count(colour) < 20
        blocks[x, y, z] = colour
    return to_grid([(*cell, colour) for cell, colour in blocks.items()])


def planned(start, target, **options):
    plan = plan_subtasks(start, target, **options)
    assert plan.is_complete and np.array_equal(replayed(start, plan.subtasks), target)
    return plan.subtasks


def box(size, height, corner=1):
    """Return a solid box in all colours."""
    grid = empty_grid()
    cells = np.s_[:height, corner : corner + size, corner : corner + size]
    grid[cells] = np.arange(size * size * height).reshape(height, size, size) % 6 + 1
    return grid


def test_all_goals_come_out_exactly_in_fewer_edits_than_the_baseline(shared):
    goals = json.loads((shared / "voxel/goals.json").read_text())
    assert len(goals) == 156
    assert sum(len(planned(empty_grid(), to_grid(goal["blocks"]))) for goal in goals) < 13_857


@settings(max_examples=8)
@given(st.integers(0, 10**6), st.sampled_from([random_figure, random_frame]), st.booleans())
def test_any_figure_becomes_any_other(seed, draw, is_alike):
    random = np.random.default_rng(seed)
    start = draw(random)
    planned(start, random_alteration(start, random) if is_alike else random_frame(random))


def test_each_edit_can_be_made_from_its_spot_by_looking_at_its_aim():
    random = np.random.default_rng(1)
    for _ in range(4):
        grid = random_frame(random)
        for subtask in planned(grid, random_figure(random)):
            after, eye = replayed(grid, [subtask]), np.add(subtask.spot, (0, 0.75, 0))
            dx, dy, dz = subtask.aim - eye
            pitch, yaw = np.degrees([np.arctan2(dy, np.hypot(dx, dz)), np.arctan2(dx, -dz)])
            worlds = new_world(grid, after, pose=(*eye, pitch, yaw))
            jump = [do.JUMP, *[do.NOTHING] * 5] if subtask.spot == subtask[:3] else []
            edit = do.BREAK if subtask.colour == REMOVE else do.SELECT + subtask.colour - 1
            for action in (*jump, edit):
                step_worlds(worlds, do.WALKING.take([action]))
            assert worlds["is_finished"][0], subtask
            grid = after


def test_a_tower_takes_no_scaffolding_and_a_finished_target_no_edits():
    tower = to_grid([[5, y, 5, 1] for y in range(-1, 8)])
    assert len(planned(empty_grid(), tower)) == 9
    assert planned(tower, tower) == []


@pytest.mark.parametrize("cell", [(5, 7, 5), (-5, 7, -5), (0, 7, 0)])
def test_a_lone_block_at_the_top_is_added_and_removed(cell):
    planned(empty_grid(), to_grid([[*cell, 2]]))
    planned(to_grid([[*cell, 2]]), empty_grid())


@pytest.mark.parametrize("colour", [0, 6])
def test_a_block_hidden_inside_a_box_is_changed_and_the_box_closed_again(colour):
    target = box(3, 3)
    target[1, 2, 2] = colour
    planned(box(3, 3), target)


@pytest.mark.parametrize("is_hollow", [True, False])
def test_a_builder_that_starts_walled_in_breaks_out(is_hollow):
    start = box(3, 3, corner=4)
    start[:2, 5, 5] *= not is_hollow
    target = start.copy()
    target[grid_index(5, -1, 5)] = 1
    planned(start, target)


def test_a_target_may_take_the_whole_inventory():
    target = box(4, 8)
    target[7, 1:3] = 0
    target[target > 0] = np.arange(120) % 6 + 1
    target[8, 1, 1], target[0, 1, 1] = target[0, 1, 1], 0
    planned(empty_grid(), target)


def test_a_target_beyond_the_inventory_is_named_and_built_as_far_as_it_goes():
    target = box(5, 1).clip(max=1)
    plan = plan_subtasks(empty_grid(), target)
    assert shortfall(empty_grid(), target) == {"blue": 25}
    assert not plan.is_complete and replayed(empty_grid(), plan.subtasks).sum() == 20


def test_a_start_may_hold_more_than_the_stock():
    start = box(5, 1).clip(max=1)
    target = start.copy()
    target[2, 3, 3] = 3
    assert shortfall(start, target) == {}
    planned(start, target)


def test_a_spot_that_failed_is_avoided():
    target = to_grid([[2, -1, -3, 1]])
    [first] = planned(empty_grid(), target)
    [second] = planned(empty_grid(), target, avoid=[first])
    assert second.spot != first.spot


def test_random_figures_have_the_baselines_statistics_and_fit_the_inventory():
    random = np.random.default_rng(0)
    figures = np.array([random_figure(random) for _ in range(400)])
    filled = figures != 0
    tops = (filled * np.arange(1, 10)[:, None, None]).max(axis=1)
    assert filled.sum() / 400 == pytest.approx(28.8, abs=1.2)
    assert filled.any(axis=1).sum() / 400 == pytest.approx(13.3, abs=0.4)
    assert (tops.sum() - filled.sum()) / 400 == pytest.approx(6.7, abs=0.6)
    assert max(count_colours(figure).max() for figure in figures) <= 20
