"""Agents with `async def act`, alone and with `--concurrency`."""

import pytest

import tiltyard

AGENTS = """
import asyncio, os, random, time
import numpy as np

started = []


class Wanderer:
    def __init__(self, observation_space, action_space):
        self.actions = action_space

    async def reset(self, seed):
        self.own = random.Random(seed)

    async def act(self, observation):
        await asyncio.sleep(random.SystemRandom().random() / 1000)
        draws = self.own.randrange(3), random.randrange(3), np.random.randint(3)
        return (sum(draws) + self.actions.sample()) % 3


class Counter:
    def reset(self):
        self.steps = []

    async def act(self, observation):
        self.steps.append(0)
        await asyncio.sleep(0)
        return int(len(self.steps) > 2)


counter = Counter()


async def gatherer(observation):
    started.append(0)
    while len(started) < 4:
        await asyncio.sleep(0.001)
    return 1


class Faulty:
    env_options = {"compass": 1}

    async def act(self, observation):
        goal = observation["compass"][0]
        if goal == 2:
            raise SystemExit("no")
        if goal == 3:
            os._exit(3)
        await asyncio.sleep(60 if goal == 4 else 0)
        return 1
"""


@pytest.fixture(autouse=True)
def agents(lab):
    lab.write("mine.py", AGENTS)


def test_results_do_not_depend_on_concurrency(lab):
    played = []
    for count in 1, 5:
        agents = ["mine.py:Wanderer", "mine.py:counter"]
        tiltyard.run(lab.task(), agents, f"out{count}", episodes=8, concurrency=count)
        steps = tiltyard.export(f"out{count}", steps=True)
        played.append([(step["agent"], step["episode"], step["action"]) for step in steps])
    assert played[0] == played[1] and {action for *_, action in played[0]} == {0, 1, 2}


def test_episodes_wait_at_the_same_time(lab):
    rows = tiltyard.run(lab.task(), "mine.py:gatherer", "out", episodes=6, concurrency=4)
    assert [row["passed"] for row in rows] == [True] * 6


def test_a_fault_costs_only_its_own_episode(lab):
    tasks = [lab.task(f"{goal}.yaml", goal=goal) for goal in (1, 3, 2, 4, 5)]
    rows = tiltyard.run(tasks, "mine.py:Faulty", "out", concurrency=2, timeout=1)
    assert [row["passed"] for row in rows] == [True, False, False, False, True]
    for row, words in zip(rows[1:], ("crashed", "raised SystemExit", "timed out"), strict=False):
        assert words in row["error"]
