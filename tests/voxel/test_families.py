"""The families: what they promise by construction, and that their words fix their targets."""

from itertools import product
from pathlib import Path
from random import Random

import numpy as np
import pytest

from tiltyard.core._registry import load_world
from tiltyard.core._source import Source
from tiltyard.worlds.voxel._construction import MAX_GAP, MAX_STANDING, construct
from tiltyard.worlds.voxel._grid import GROUND, LEVELS, RADIUS, SHAPE, to_blocks
from tiltyard.worlds.voxel._rules.commands import WALKING
from tiltyard.worlds.voxel._rules.rules import step_worlds
from tiltyard.worlds.voxel._rules.state import POSE, new_world

WORLD = load_world("voxel")
OPTIONS = WORLD.read_options({})
FAMILIES = {family.name: family for family in WORLD.families()}
each_family = pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
FITTED = ("voxel:tall", "voxel:flying", "voxel:edits")
each_fitted = pytest.mark.parametrize("family", [FAMILIES[name] for name in FITTED], ids=FITTED)


@each_family
def test_tasks_are_solvable_clean_and_need_their_skill(family):
    for difficulty in range(1, 11):
        task = family.draw(difficulty, 7)
        assert WORLD.solve(task, 0, OPTIONS).kind == "solvable"
        assert not WORLD.lint(task, 0, OPTIONS)
        assert WORLD.read(Source(WORLD.write(task), Path("task.json")))[0].id == task.id
        without = {each.what: each.options for each in WORLD.ablations(task, 0, OPTIONS)}
        for what in family.needs if difficulty > 1 else ():
            assert WORLD.solve(task, 0, without[what]).kind == "impossible"


@each_family
def test_any_mix_of_values_is_solvable(family):
    random = Random(0)
    for seed in range(12):
        values = {name: random.choice(each.values) for name, each in family.parameters.items()}
        assert WORLD.solve(family.make(values, seed), 0, OPTIONS).kind == "solvable", values


def constructed(start, target):
    """Return the world after the explicit solution, whether or not it has passed earlier."""
    worlds = new_world(to_grid(start), to_grid(target))
    for command in WALKING.take(construct(start, target)).reshape(-1, 1):
        step_worlds(worlds, command)
    return worlds[0]


def to_grid(blocks):
    grid = np.zeros(SHAPE, np.int8)
    for (x, level, z), colour in blocks.items():
        grid[level, x + RADIUS, z + RADIUS] = colour
    return grid


def blocks_of(grid):
    return {(x, y - GROUND, z): colour for x, y, z, colour in to_blocks(grid)}


@each_fitted
def test_the_explicit_solution_passes_within_the_limit(family):
    random = Random(1)
    for seed in range(100):
        values = {name: random.choice(each.values) for name, each in family.parameters.items()}
        # The limit holds by itself, however much of the estimate is taken away.
        task = family.make(values | {"slack_percent": -100}, seed).content
        world = constructed(blocks_of(task.start), blocks_of(task.target))
        assert world["n_wrong"] == 0
        assert world["steps"] == task.max_steps


@each_fitted
def test_the_prover_falls_back_on_the_explicit_solution(family, monkeypatch):
    monkeypatch.setattr("tiltyard.worlds.voxel._prover.build", lambda *_: ())
    task = family.draw(10, 0)
    game = WORLD.make_env(task, OPTIONS)
    game.reset(seed=0)
    infos = [game.step(action)[-1] for action in WORLD.solve(task, 0, OPTIONS).solution]
    assert infos[-1]["passed"]


EVERY_EDIT = [
    *((range(height), ()) for height in range(1, MAX_STANDING + 1)),
    *(((), range(height)) for height in range(1, LEVELS + 1)),
    *(((), [gap]) for gap in range(1, MAX_GAP + 1)),
]


@pytest.mark.parametrize("is_walled", [False, True])
def test_every_routine_works_in_every_row_and_restores_the_pose(is_walled):
    """So any sequence of them works. Rows matter since a half rounds to the even cell."""
    for (before, after), x, z in product(EVERY_EDIT, (-3, 4), range(-RADIUS, RADIUS + 1)):
        around = product((x - 1, x, x + 1), (0, 1, 2), (z - 1, z)) if is_walled else ()
        walls = {(u, y, v): 3 for u, y, v in around if (u, v) != (x, z) and v >= -RADIUS}
        start = walls | {(x, level, z): 1 for level in before}
        target = walls | {(x, level, z): 1 + level % 2 for level in after}
        world = constructed(start, target)
        assert world["n_wrong"] == 0, (before, after, x, z)
        pose = [world[name] for name in (*POSE, "vertical_speed")]
        assert pose == pytest.approx([x, -0.25, z + 0.75, -75, 0, 0]), (before, after, x, z)


@pytest.mark.parametrize(
    ("start", "target"),
    [
        ({(0, 0, 0): 1}, {}),
        ({(2, 1, 2): 1}, {}),
        ({}, {(2, MAX_GAP + 1, 2): 1}),
        ({}, {(2, 0, 2): 1, (2, 2, 2): 1}),
        ({}, {(x, level, 2): 1 for x in range(3) for level in range(7)}),
    ],
    ids=["start blocked", "floating start", "too high", "hole", "out of stock"],
)
def test_no_solution_is_claimed_beyond_the_routines(start, target):
    assert construct(start, target) is None


@pytest.mark.parametrize("size", [1, 2])
def test_the_limit_allows_for_supports_under_small_high_parts(size):
    values = {"parts": 4, "size": size, "height": 3, "spread": 4, "slack_percent": 45}
    for seed in range(4):
        assert WORLD.solve(FAMILIES["voxel:flying"].make(values, seed), 0, OPTIONS).solution


@each_family
def test_the_same_words_never_ask_for_two_targets(family):
    targets, count = {}, 1000
    for seed in range(count):
        content = family.draw(1, seed).content
        key = content.dialog, content.start.tobytes()
        assert targets.setdefault(key, content.target.tobytes()) == content.target.tobytes()
    assert count / 2 < len(targets) < count


def test_a_seed_gives_the_same_task_everywhere():
    assert [family.draw(d, 0).id for family in FAMILIES.values() for d in (2, 9)] == [
        "a8febc7e59582ba8",
        "ca59a4526d24a482",
        "30b17add84440d8c",
        "aa65444b0081964c",
        "899ed2b6dea05779",
        "6de2c3473b3c2210",
        "5b1627dbbd65005b",
        "4b0a25cc58ce3b42",
    ]
