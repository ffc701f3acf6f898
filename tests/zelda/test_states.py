"""Solving from the middle of an episode, endings, and what an audit is told."""

from collections import deque
from pathlib import Path
from random import Random

import pytest

from tiltyard.core._registry import load_world
from tiltyard.core._source import Source
from tiltyard.core._task import OUT_OF_TIME, Ending
from tiltyard.worlds.zelda._rules import advance, board_at, initial_state
from tiltyard.worlds.zelda._solver import refute
from tiltyard.worlds.zelda._task import dungeon_of

WORLD = load_world("zelda")
OPTIONS = WORLD.read_options({})
UP, DOWN, LEFT, RIGHT = range(4)
FORK = """rooms: [[plain, plain, moat]]
start_room: [1, 0]
goal_room: [2, 0]
max_steps: 40
doors:
- {room: [1, 0], side: left, kind: locked}
- {room: [1, 0], side: right, kind: locked}
items:
- {room: [1, 0], kind: key, at: [4, 5]}
- {room: [1, 0], kind: raft, at: [6, 5]}
"""


def read(text):
    return WORLD.read(Source(text, Path("task.yaml")))[0]


def play(task, actions):
    sim = WORLD.make_sim(1, OPTIONS)
    sim.load(0, task, 0)
    return sim, any(sim.step(sim.stack_actions([action])).passed[0] for action in actions)


def fewest_steps(task, actions):
    """Search the simulator's own states breadth first, with no step limit."""
    hero, grid = initial_state(dungeon_of(task, OPTIONS))
    advance(hero, grid, actions)
    frontier, seen = deque([(hero, grid, 1)]), set()
    while frontier:
        hero, grid, steps = frontier.popleft()
        for action in range(4):
            state = hero.copy(), grid.copy()
            cell = advance(*state, [action])[1]
            if state[1].flat[cell] == 6:
                return steps
            if (key := (cell, state[1].tobytes())) not in seen:
                seen.add(key)
                frontier.append((*state, steps + 1))
    return None


def test_verdicts_from_any_state_are_exact():
    task, random, kinds = read(FORK), Random(0), set()
    proof = WORLD.solve(task, 0, OPTIONS).solution
    starts = [proof[:n] for n in range(len(proof))] + [(LEFT,) * n for n in range(6)]
    for start in starts:
        actions = [*start, *random.choices(range(4), k=random.choice([0, 0, 2, 24]))][:39]
        if play(task, actions)[1]:
            continue
        verdict, steps = WORLD.solve_from(task, 0, OPTIONS, actions), fewest_steps(task, actions)
        kinds.add((verdict.kind, steps is None))
        if steps is None or len(actions) + steps > 40:
            assert verdict.kind == "impossible"
        else:
            assert len(verdict.solution) == steps
            assert play(task, [*actions, *verdict.solution])[1]
        state = initial_state(dungeon_of(task, OPTIONS))
        advance(*state, actions)
        assert (refute(board_at(*state), 1000) is None) == (steps is not None)
    assert len(kinds) == 3


def test_an_ended_episode_is_won_or_lost():
    task = read(FORK)
    assert WORLD.solve_from(task, 0, OPTIONS, WORLD.solve(task, 0, OPTIONS).solution).solution == ()
    assert WORLD.solve_from(task, 0, OPTIONS, [UP] * 40).kind == "impossible"


@pytest.mark.parametrize(
    ("text", "actions", "ending"),
    [
        (FORK, [UP] * 40, OUT_OF_TIME),
        (FORK, [LEFT, *[RIGHT] * 10, *[UP] * 29], OUT_OF_TIME),
        (FORK, [LEFT] * 40, Ending("spent the last key", is_fatal=True)),
        (FORK.replace("raft", "enemy"), [LEFT] * 40, OUT_OF_TIME),
    ],
)
def test_only_a_mistake_is_fatal(text, actions, ending):
    assert play(read(text), actions)[0].ending(0) == ending


def test_ablations_take_the_keys_a_spare_key_and_the_raft():
    task = read(FORK + "- {room: [0, 0], kind: key, at: [4, 5]}\n")
    ablations = WORLD.ablations(task, 0, OPTIONS)
    assert [
        (each.what, WORLD.solve(each.task, 0, each.options).kind, each.is_expected_to_matter)
        for each in ablations
    ] == [
        ("the keys", "impossible", True),
        ("one of the keys", "solvable", False),
        ("the raft", "impossible", True),
    ]
    touched = WORLD.touched(task, 0, OPTIONS, WORLD.solve(task, 0, OPTIONS).solution)
    assert touched == ["a key", "the raft", "a locked door", "water"]


def test_the_memoryless_agent_passes_where_the_way_is_plain():
    task = read(FORK)
    env = WORLD.make_env(task, OPTIONS)
    agent = WORLD.trivial_agents(task, OPTIONS)["memoryless"](None, None)
    observation, info = env.reset(seed=0)
    while "passed" not in info:
        observation, *_, info = env.step(agent.act(observation))
    assert info["passed"]
