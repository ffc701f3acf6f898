"""What Mario's families promise, under both physics."""

import numpy as np
import pytest
from mario_levels import WORLD, play, read, solve

import tiltyard
from tiltyard.core._family import DIFFICULTIES, StableRandom

FAMILIES = {family.name: family for family in WORLD.families()}
each_family = pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)

PINNED = {
    "mario:gaps": ["77deef83d868daee", "648c48b674780112", "23fa4420a0875e49"],
    "mario:enemies": ["9096e5307893e822", "fb0b20448b90a1a0", "0debe2d86be4de19"],
    "mario:climbs": ["bb455d72f5fbfae8", "d21b6e2bd0c68f83", "f7bc977679699dcf"],
    "mario:mixed": ["f203e5ee1070eb7a", "f58d0c55d3c64963", "2f0a270b8e94c2b4"],
}


def assert_solvable(task):
    for physics in "game", "tiles":
        assert solve(task, physics=physics).kind == "solvable", WORLD.write(task)
        assert WORLD.lint(task, 0, WORLD.read_options({"physics": physics})) == []


@each_family
def test_levels_are_solvable_and_read_back_the_same(family):
    for task in (family.draw(difficulty, seed) for difficulty in DIFFICULTIES for seed in range(3)):
        assert_solvable(task)
        copy = read(WORLD.write(task))
        assert copy.id == task.id
        assert np.array_equal(copy.content.level.tiles, task.content.level.tiles)


@each_family
def test_any_mix_of_values_is_solvable(family):
    rng = StableRandom(18)
    for seed in range(25):
        values = {name: rng.choice(each.values) for name, each in family.parameters.items()}
        assert_solvable(family.make(values, seed))


@each_family
def test_from_difficulty_2_it_takes_jumping_and_looking(family):
    for task in (family.draw(difficulty, 3) for difficulty in DIFFICULTIES[1:]):
        for physics in "game", "tiles":
            assert solve(task, physics=physics, jumping=False).kind == "impossible"
    for task in (family.draw(2, seed) for seed in range(8)):
        assert not blind_passes(task)


def blind_passes(task):
    options = WORLD.read_options({})
    sim = WORLD.make_sim(1, options)
    agent = WORLD.trivial_agents(task, options)["blind"](sim.observation_space, sim.action_space)
    return play(task, lambda _, observation: agent.act(observation), seconds=15)[0]


@pytest.mark.parametrize("name", ["mario:gaps", "mario:mixed"])
def test_random_play_can_stumble_through_difficulty_1(name, tmp_path):
    rows = tiltyard.run(name, "random", tmp_path, difficulty=1, sample=10, prove=False)
    assert any(row["passed"] for row in rows)


def test_the_first_lesson_can_be_passed_by_luck():
    assert any(blind_passes(FAMILIES["mario:enemies"].draw(1, seed)) for seed in range(8))


@each_family
def test_a_seed_gives_the_same_level_anywhere(family):
    assert [family.draw(difficulty, 0).id for difficulty in (1, 5, 10)] == PINNED[family.name]
