"""The rules and the camera, alone and against recordings of IGLU's gridworld."""

import gzip
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from tiltyard.builder._figures import random_alteration, random_figure
from tiltyard.worlds.voxel._grid import empty_grid, to_blocks, to_grid
from tiltyard.worlds.voxel._rules import commands as do
from tiltyard.worlds.voxel._rules.camera import render_worlds
from tiltyard.worlds.voxel._rules.rules import step_worlds
from tiltyard.worlds.voxel._rules.state import POSE, count_colours, new_world, poses
from tiltyard.worlds.voxel._score import score

FAR_BLOCK = [[5, 7, 5, 1]]
LOOKING_AT_THE_FLOOR = (0, -0.25, 0, -45, 0)  # at the cell (0, -1, -1)


def world_with(start=(), target=FAR_BLOCK, **options):
    return new_world(to_grid(start), to_grid(target), **options)


def play(worlds, *actions):
    for action in actions:
        step_worlds(worlds, do.WALKING.take([action]))
    return worlds[0]


def frame_of(worlds, height=64, width=64):
    frames = np.zeros((1, height, width, 3), np.uint8)
    render_worlds(worlds, frames)
    return frames[0]


def test_every_recorded_episode_replays(shared):
    with gzip.open(shared / "voxel/oracle/episodes.jsonl.gz") as lines:
        episodes = list(map(json.loads, lines))
    assert len(episodes) == 76
    for episode in episodes:
        is_flying, name = episode["mode"] == "flying", episode["name"]
        worlds = world_with(
            episode["start"],
            episode["target"],
            pose=episode["start_pose"],
            max_steps=episode["max_steps"],
            is_flying=is_flying,
            select_and_place=episode["select_and_place"],
            has_iglu_ending=True,
        )
        world, trail, rewards, ends, edits = worlds[0], [], [], [], []
        for step, action in enumerate(episode["actions"]):
            mode = "flying" if is_flying else "walking_dict" if type(action) is dict else "walking"
            step_worlds(worlds, do.to_commands(mode, action))
            trail.append([world[part] for part in POSE])
            rewards.append(world["reward"])
            ends.append(world["is_finished"] or world["is_out_of_time"])
            if world["has_edited"]:
                level, i, k = world["edited"]
                block = [i - 5, level - 1, k - 5, world["grid"][level, i, k]]
                edits.append({"step": step, "block": block, "inventory": [*world["inventory"]]})
        np.testing.assert_allclose(trail, episode["pose"], atol=1e-7, err_msg=name)
        np.testing.assert_allclose(rewards, episode["reward"], atol=1e-9, err_msg=name)
        limit = episode["max_steps"]
        assert ends[:limit] == episode["done"][:limit], name
        assert edits == episode["edits"], name
        assert np.array_equal(world["grid"], to_grid(episode["final"])), name


def test_frames_are_near_the_recorded_ones(shared):
    folder = shared / "voxel/oracle/frames"
    rows = list(map(json.loads, (folder / "index.jsonl").read_text().splitlines()))
    assert len(rows) == 12
    for row in rows:
        recorded = np.asarray(Image.open(folder / row["file"]).convert("RGB"), int)
        drawn = frame_of(world_with(row["blocks"], pose=row["pose"]))
        assert np.abs(recorded - drawn).mean() < 6, row["file"]


@pytest.mark.parametrize("size", [(64, 64), (31, 101), (1, 1)])
def test_a_frame_of_any_size_shows_the_block_ahead(size):
    frame = frame_of(world_with([[0, 0, -3, "red"]], pose=(0, 0, 0, 0, 0)), *size)
    assert frame[size[0] // 2, size[1] // 2].tolist() == [165, 19, 25]
    if size != (1, 1):
        assert frame[0, 0].tolist() == [128, 176, 255]


@settings(max_examples=20)
@given(st.integers(0, 10**6))
def test_running_counts_equal_the_score_from_scratch(seed):
    random = np.random.default_rng(seed)
    start = random_figure(random) if seed % 2 else empty_grid()
    target = random_alteration(start, random) if seed % 2 else random_figure(random)
    worlds = new_world(start, target, pose=(0, 8, 0, -50, 0))
    world = worlds[0]
    for action in random.choice([*range(18), *[do.BREAK] * 4], 150):
        if play(worlds, action)["has_edited"]:
            expected = score(start, target, world["grid"].copy())
            assert tuple(world[name] for name in expected._fields) == expected
            assert world["n_wrong"] == np.count_nonzero(world["grid"] != target)
            assert (world["inventory"] + count_colours(world["grid"]) == 20).all()


def test_a_jump_climbs_one_block_but_not_two():
    for wall, climbs in ([[0, -1, -1, 1]], True), ([[0, -1, -1, 1], [0, 0, -1, 1]], False):
        worlds = world_with(wall, pose=(0, -0.25, 0, 0, 0))
        world = play(worlds, do.JUMP, *[do.FORWARD] * 5, *[do.NOTHING] * 10)
        assert world["y"] == (0.75 if climbs else -0.25)


def test_a_block_fits_underfoot_only_near_the_top_of_a_jump():
    fits = [
        play(world_with(pose=(0, -0.25, 0, -90, 0)), do.JUMP, *[0] * wait, do.PLACE)["has_edited"]
        for wait in range(12)
    ]
    assert np.flatnonzero(fits).tolist() == [4, 5, 6, 7]


@pytest.mark.parametrize(
    ("options", "reward", "is_finished"),
    [
        ({}, 1, False),
        ({"has_iglu_ending": True}, 1, True),
        ({"has_iglu_ending": True, "is_invariant": False}, -0.1, False),
    ],
)
def test_a_shifted_build_ends_only_iglus_episode(options, reward, is_finished):
    world = play(world_with([], [[3, -1, 3, 1]], pose=LOOKING_AT_THE_FLOOR, **options), do.PLACE)
    assert (world["reward"], world["is_finished"]) == (reward, is_finished)


def test_the_exact_build_finishes_even_on_the_last_step():
    worlds = world_with([], [[0, -1, -1, 3]], pose=LOOKING_AT_THE_FLOOR, max_steps=1)
    world = play(worlds, do.SELECT + 2)
    assert world["is_finished"] and not world["is_out_of_time"]
    assert to_blocks(world["grid"]) == [(0, -1, -1, 3)]


def test_a_task_with_nothing_to_change_runs_to_its_limit():
    worlds = world_with(FAR_BLOCK, FAR_BLOCK, max_steps=2, has_iglu_ending=True)
    assert not play(worlds, do.NOTHING)["is_finished"]
    assert play(worlds, do.NOTHING)["is_out_of_time"]


def test_dict_actions_reduce_like_discrete_ones_and_in_batches():
    keys = dict.fromkeys(["back", "left", "right", "jump", "attack", "hotbar"], (0, 0))
    keys |= {"forward": (1, 0), "use": (0, 1), "camera": np.zeros((2, 2))}
    batch = do.to_commands("walking_dict", keys)
    assert (batch == do.WALKING[[do.FORWARD, do.PLACE]]).all()


def test_a_flyer_follows_its_pitch_and_does_not_fall():
    worlds = world_with(pose=(0, 2, 0, 30, 90), is_flying=True)
    for forward in (-0.1, 0):
        action = {"movement": (forward, 0, 0), "camera": (0, 0), "inventory": 0, "placement": 0}
        step_worlds(worlds, do.to_commands("flying", action))
    np.testing.assert_allclose(poses(worlds)[0, :3], [0.75 * 3**0.5 / 2, 2.375, 0], atol=1e-6)
