import random

import numpy as np
import pytest
from arenas import WORLD, read

from tiltyard.worlds.arena._batch import Batch

FAMILIES = {family.name.removeprefix("arena:"): family for family in WORLD.families()}
OPTIONS = WORLD.read_options({})
# Of seed 0 at difficulties 1, 5 and 10. If these change, raise the family's version.
IDS = {
    "forage": ("d33778d6b67b5c30", "c8508bdbb82099fe", "362efe1f3e5b00a9"),
    "detour": ("36057ec2b1ffbb9e", "606e7be40b77fc9d", "bcde26f30ed70e5c"),
    "maze": ("b7f5d83040de35e5", "e163cef98e3a969d", "e29165733650df55"),
    "ramps": ("02d6ac254b3b505b", "b8fd983cab84fd5a", "22306749b1a89123"),
    "tools": ("ae332cd0aadb244d", "74d8ceca9d821cc0", "ea1819af7f698a2a"),
    "permanence": ("57dd699092e2bef6", "db1605685a483f9a", "fc5cf519ed31b156"),
    "numerosity": ("d9856902ec57502a", "243e990bac8b1752", "26d35711c54e29f9"),
    "delayed-reward": ("e2717d137321c41a", "1333161ab0bfcc72", "b7341bdfed1d2e63"),
}
each_family = pytest.mark.parametrize("name", IDS)


def passes(task, actions):
    batch = Batch.playing(task, 0, OPTIONS)
    batch.play(actions)
    return batch.has_passed()


def test_a_seed_gives_the_same_tasks_on_any_machine():
    assert {n: tuple(f.draw(d, 0).id for d in (1, 5, 10)) for n, f in FAMILIES.items()} == IDS


@each_family
def test_tasks_are_plain_configs_with_nothing_random(name):
    tasks = [FAMILIES[name].draw(difficulty, 1) for difficulty in (1, 4, 7, 10)]
    pack = WORLD.pack(tasks)
    assert not pack.warnings
    assert [task.id for task in read(pack.text)] == [task.id for task in tasks]
    for task in tasks:
        assert read(WORLD.write(task))[0].id == task.id
        assert WORLD.instance_key(task, 1, OPTIONS) == WORLD.instance_key(task, 2, OPTIONS)


@each_family
def test_tasks_are_solvable_and_have_no_warnings(name):
    family, rng = FAMILIES[name], random.Random(0)
    mixed = family.make({key: rng.choice(p.values) for key, p in family.parameters.items()}, 0)
    for task in (mixed, *(family.draw(difficulty, 2) for difficulty in (1, 2, 5, 10))):
        assert WORLD.lint(task, 0, OPTIONS) == []
        assert passes(task, WORLD.solve(task, 0, OPTIONS).solution)


@each_family
def test_no_held_action_or_random_play_passes(name):
    rng = np.random.default_rng(0)
    for seed in range(9):
        task = FAMILIES[name].draw(2 + seed, seed)
        plays = [np.full(3000, action) for action in range(9)]
        plays += [rng.integers(9, size=600).repeat(5) for _ in range(3)]
        assert not any(passes(task, actions) for actions in plays)


@pytest.mark.parametrize("name", [name for name, family in FAMILIES.items() if family.needs])
@pytest.mark.parametrize("difficulty", [2, 10])
def test_tasks_are_impossible_without_what_they_need(name, difficulty):
    task = FAMILIES[name].draw(difficulty, 3)
    ablations = {each.what: each for each in WORLD.ablations(task, 0, OPTIONS)}
    for what in FAMILIES[name].needs:
        assert WORLD.solve(ablations[what].task, 0, ablations[what].options).kind == "impossible"


def test_tools_are_found_by_a_small_search():
    tasks = [FAMILIES["tools"].draw(8, seed) for seed in range(5)]
    assert {WORLD.solve(task, 0, OPTIONS, 10_000).kind for task in tasks} == {"solvable"}


def test_a_charge_does_not_start_from_behind_lava():
    assert WORLD.solve(FAMILIES["tools"].draw(10, 1000), 0, OPTIONS).kind == "solvable"


@each_family
def test_the_hardest_tasks_are_within_the_budget_of_a_rescue(name):
    assert WORLD.solve_from(FAMILIES[name].draw(10, 2), 0, OPTIONS, [1], 20_000).kind == "solvable"


def test_only_the_lane_with_most_goals_reaches_the_pass_mark():
    for difficulty in range(1, 11):
        task = FAMILIES["numerosity"].draw(difficulty, 4)
        goals = [item for item in task.content.arenas[0].items if item.name == "GoodGoal"]
        size, most = 0.999 * goals[0].values["sizes"][0][0], int(task.labels["most_goals"])
        assert most * size < WORLD.pass_mark(task) < (most + 1) * size


def test_features_measure_lava_darkness_and_slack():
    easy, hard = (WORLD.features(FAMILIES["permanence"].draw(d, 0), 0) for d in (1, 10))
    assert easy["lava (fraction of floor)"] == easy["darkness (fraction of time)"] == 0
    assert 0.3 < hard["lava (fraction of floor)"] < 0.6
    assert 0.3 < hard["darkness (fraction of time)"] <= 0.5
    assert easy["time slack (ratio)"] > hard["time slack (ratio)"] > 1
