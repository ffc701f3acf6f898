"""The families: what they promise by construction, and that their words fix their targets."""

from pathlib import Path
from random import Random

import pytest

from tiltyard.core._registry import load_world
from tiltyard.core._source import Source

WORLD = load_world("voxel")
OPTIONS = WORLD.read_options({})
FAMILIES = {family.name: family for family in WORLD.families()}
each_family = pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)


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
        "b8b7f57089af2dbc",
    ]
