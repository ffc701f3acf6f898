import random

import numpy as np
import pytest
from arenas import WORLD, read

from tiltyard.worlds.arena._batch import Batch

FAMILIES = {family.name.removeprefix("arena:"): family for family in WORLD.families()}
OPTIONS = WORLD.read_options({})
# Of seed 0 at difficulties 1, 5 and 10. If these change, raise the family's version.
IDS = {
    "forage": ("d33778d6b67b5c30", "c8508bdbb82099fe", "057e34af281c1bb1"),
    "detour": ("6b5990e6305b8a27", "6f4b827f2fbdb07b", "59763d114f566dc9"),
    "maze": ("95854bba247dc374", "0d8a3fe1a9f4cefc", "ba1b0cb36fc15596"),
    "ramps": ("5b391bab0b40a934", "f980b4f50c89e4a9", "0f2f9e8179461ac3"),
    "tools": ("d5f99eda127a3f6a", "9d986e2a51a511cc", "016443af0ed7ab44"),
    "permanence": ("e21b658d7aad38b3", "3323e8caf66a373c", "9aa4602e5ce2e2ad"),
    "numerosity": ("d9856902ec57502a", "5cc557bb595ce888", "597982b4ce0e3401"),
    "delayed-reward": ("e2717d137321c41a", "53ced294af54050e", "4815bba584cd1bfa"),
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
