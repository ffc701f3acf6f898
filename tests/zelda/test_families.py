"""The families: what they promise by construction, and that no task takes luck."""

from pathlib import Path
from random import Random

import pytest

from tiltyard.core._registry import load_world
from tiltyard.core._source import Source
from tiltyard.worlds.zelda import _tiles as tile
from tiltyard.worlds.zelda._agents import HeuristicAgent, _targets

WORLD = load_world("zelda")
OPTIONS = WORLD.read_options({})
FAMILIES = {family.name: family for family in WORLD.families()}
each_family = pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)


class Explorer:
    """Searches depth first, in a random order, and opens a lock only when nothing else is left."""

    def __init__(self, seed):
        self.random, self.way_back, self.seen, self.plan = Random(seed), [], set(), []

    def act(self, observation):
        self.plan = self.plan or list(self.choose(observation))
        return self.plan.pop(0)

    def choose(self, observation):
        room, goal = (tuple(observation[name].tolist()) for name in ("room", "goal_room"))
        self.seen.add(room)
        doors, locks = {}, {}
        for kind, way in _targets(observation):
            if kind < tile.PLAIN_DOOR:
                return way
            right, down = tile.STEPS[way[-1]]
            beyond = room[0] + right, room[1] + down
            (locks if kind == tile.LOCKED_DOOR else doors).setdefault(beyond, way)
        new = {beyond: way for beyond, way in doors.items() if beyond not in self.seen}
        if goal in locks:
            self.seen.add(goal)  # so no other lock is worth a key
        if observation["key_count"][0]:
            unseen = {beyond: way for beyond, way in locks.items() if beyond not in self.seen}
            new = {goal: locks[goal]} if goal in locks else {} if goal in self.seen else unseen
        if not new:
            return doors[self.way_back.pop()]
        self.way_back.append(room)
        return self.random.choice(list(new.values()))


def passes(task, agent):
    env = WORLD.make_env(task, OPTIONS)
    observation, info = env.reset(seed=0)
    while "passed" not in info:
        observation, *_, info = env.step(agent.act(observation))
    return info["passed"]


@each_family
def test_tasks_are_solvable_clean_and_need_their_skill(family):
    for difficulty in range(1, 11):
        task = family.draw(difficulty, 7)
        assert WORLD.solve(task, 0, OPTIONS).kind == "solvable"
        assert not WORLD.lint(task, 0, OPTIONS)
        assert WORLD.read(Source(WORLD.write(task), Path("task.json")))[0].id == task.id
        without = {each.what: each.task for each in WORLD.ablations(task, 0, OPTIONS)}
        assert all(WORLD.solve(without[w], 0, OPTIONS).kind == "impossible" for w in family.needs)


@each_family
def test_no_trivial_agent_passes_difficulty_2(family):
    for seed in range(6):
        task = family.draw(2, seed)
        agents = WORLD.trivial_agents(task, OPTIONS)
        assert [passes(task, agents[name](None, None)) for name in ("blind", "memoryless")] == [
            0,
            0,
        ]


@each_family
def test_an_explorer_passes_whichever_doors_it_tries_first(family):
    for seed in range(30):
        assert passes(family.draw(seed % 10 + 1, seed), Explorer(seed)), seed


@pytest.mark.parametrize("name", ["zelda:maze", "zelda:raft"])
def test_false_doors_defeat_only_an_agent_without_a_map(name):
    tasks = [FAMILIES[name].draw(10, seed) for seed in range(10)]
    assert all(passes(task, Explorer(0)) for task in tasks)
    assert not all(passes(task, HeuristicAgent(None, None)) for task in tasks)


def test_every_lock_but_one_for_each_key_is_a_decoy():
    for difficulty in range(2, 11):
        features = WORLD.features(FAMILIES["zelda:locks"].draw(difficulty, 0), 0)
        assert features["locks"] > features["keys"]


@each_family
def test_any_mix_of_values_is_solvable(family):
    random = Random(0)
    for seed in range(25):
        values = {name: random.choice(each.values) for name, each in family.parameters.items()}
        assert WORLD.solve(family.make(values, seed), 0, OPTIONS).kind == "solvable", values


def test_a_seed_gives_the_same_task_everywhere():
    assert [family.draw(d, 0).id for family in FAMILIES.values() for d in (2, 9)] == [
        "c2bb757f8bb658aa",
        "57ad15de950d6718",
        "8565374dc79315ee",
        "d863e88726feaf8d",
        "522246471607e128",
        "e3178ef4ae8acef6",
    ]
