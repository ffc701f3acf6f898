"""The shipped policy, and the builder that plays it."""

import subprocess
import sys

import numpy as np
import pytest

from tiltyard.builder._figures import random_alteration, random_figure, random_frame
from tiltyard.builder._policy.moves import MOVES
from tiltyard.builder._policy.observations import observe_subtasks, to_rows
from tiltyard.builder._policy.policy import (
    MAX_FAILURES,
    POLICY_KIND,
    SHIPPED_POLICIES,
    PolicyBuilder,
    load_dense_policy,
    play_build,
    shipped_policy,
    summarise,
)
from tiltyard.core._errors import InputError
from tiltyard.core._weights import load_arrays, save_arrays
from tiltyard.worlds.voxel._grid import empty_grid, to_grid
from tiltyard.worlds.voxel._rules import commands as do
from tiltyard.worlds.voxel._rules.rules import step_worlds
from tiltyard.worlds.voxel._rules.state import new_world, poses
from tiltyard.worlds.voxel._subtasks import Subtask, plan_subtasks

ARCH = to_grid([[x, y, 2, 3] for x in (1, 3) for y in (-1, 0, 1)] + [[2, 2, 2, 6]])


def play(builder, meddle=lambda step, world: None):
    worlds = new_world(empty_grid(), ARCH)
    world = worlds[0]
    while not builder.is_done:
        meddle(world["steps"], world)
        seen = {"agentPos": poses(worlds)[0], "grid": world["grid"].astype(np.int32)}
        action = builder.act(seen | {"inventory": world["inventory"].astype(np.float32)})
        step_worlds(worlds, do.WALKING.take([action]))
    return world


def test_the_shipped_policy_builds_and_alters_unseen_figures():
    random = np.random.default_rng(2026)
    tasks = [(empty_grid(), draw(random)) for draw in (random_figure, random_frame) * 3]
    tasks += [(figure, random_alteration(figure, random)) for _, figure in tasks]
    total = summarise(play_build(shipped_policy(), *task, seed=0) for task in tasks)
    assert total["exact"] == 12 and total["f1_strict"] == 1
    assert total["floor_done"] + total["raised_done"] > 0.98 * (total["floor"] + total["raised"])


def test_the_plan_is_played_in_order_and_a_seed_repeats_the_play():
    builder, subtasks, plays = PolicyBuilder(), plan_subtasks(empty_grid(), ARCH).subtasks, []
    for _ in range(2):
        builder.reset(ARCH, seed=3)
        assert np.array_equal(play(builder)["grid"], ARCH)
        plays.append(builder.results)
    assert [result.subtask for result in plays[0]] == subtasks and plays[0] == plays[1]


def test_a_wrong_edit_is_noticed_and_undone():
    def drop_a_block(step, world):
        if step == 40:
            world["grid"][0, 1, 1] = 5
            world["inventory"][4] -= 1

    builder = PolicyBuilder()
    builder.reset(ARCH)
    assert np.array_equal(play(builder, drop_a_block)["grid"], ARCH)
    assert [result.outcome for result in builder.results].count("wrong") == 1


def test_a_policy_that_gets_nowhere_is_given_up():
    class Idle:
        network = "local"

        def logits(self, observation, *, is_first):
            return 100 * np.eye(MOVES, dtype=np.float32)[0]

    build = play_build(Idle(), empty_grid(), to_grid([[1, -1, 1, 1]]), seed=0)
    assert [result[1:] for result in build.results] == [("late", 150)] * MAX_FAILURES
    assert not build.is_exact and build.f1_strict == 0


def test_the_features_turn_with_the_builder():
    def turned(point, turns):
        x, y, z = point
        return turned((-z, y, x), turns - 1) if turns else point

    views = []
    for turns in range(4):
        grid = to_grid([[*turned(cell, turns), 1] for cell in [(1, -1, 2), (2, 0, -1), (3, 1, 1)]])
        pose = *turned((1.8, -0.25, 1.1), turns), -20, 10 + 90 * turns
        worlds = new_world(grid, grid, pose=pose)
        spot, aim = turned((0, -1, 2), turns), turned((1, -0.5, 2), turns)
        subtasks = to_rows([Subtask(*turned((1, 0, 2), turns), 1, spot, aim)])
        views.append(
            observe_subtasks("local", worlds, subtasks, np.zeros(1, np.float32))["features"]
        )
    np.testing.assert_allclose(views, [views[0]] * 4, atol=1e-5)


def test_playing_needs_no_torch():
    code = """import sys
from tiltyard.builder._policy.policy import PolicyBuilder, shipped_policy
PolicyBuilder(), PolicyBuilder(shipped_policy("unaided"))
assert "torch" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("change", "network", "message"),
    [({}, "pixel", "needs PyTorch"), ({"head.bias": np.zeros(3)}, "local", "do not fit")],
)
def test_weights_that_cannot_be_played_are_refused(tmp_path, change, network, message):
    arrays, _ = load_arrays(SHIPPED_POLICIES["appo"], POLICY_KIND)
    save_arrays(tmp_path / "policy.npz", POLICY_KIND, arrays | change, {"network": network})
    with pytest.raises(InputError, match=message):
        load_dense_policy(tmp_path / "policy.npz")
