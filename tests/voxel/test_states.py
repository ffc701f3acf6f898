"""Solving from the middle of an episode, endings, and what an audit is told."""

import json
from pathlib import Path
from random import Random

import pytest

from tiltyard.core._registry import load_world
from tiltyard.core._source import Source
from tiltyard.core._task import Ending
from tiltyard.worlds.voxel._rules import commands as do

WORLD = load_world("voxel")
OPTIONS = WORLD.read_options({})
TOWER = [[2, "-1..1", 2, "red"]]


def read(**fields):
    return WORLD.read(Source(json.dumps(fields), Path("task.json")))[0]


def play(task, actions, options=OPTIONS):
    sim = WORLD.make_sim(1, options)
    sim.load(0, task, 0)
    for action in actions:
        steps = sim.step(sim.stack_actions([action]))
    return sim, bool(steps.passed[0] and (steps.terminated[0] or steps.truncated[0]))


def test_a_rescue_replays_after_random_actions():
    task, random = read(target=TOWER, max_steps=2000), Random(0)
    proof = WORLD.solve(task, 0, OPTIONS).solution
    for kept in range(0, len(proof), 7):
        actions = [*proof[:kept], *random.choices(range(18), k=12)]
        assert play(task, [*actions, *WORLD.solve_from(task, 0, OPTIONS, actions).solution])[1]
    assert WORLD.solve_from(task, 0, OPTIONS, proof).solution == ()


def test_too_few_steps_for_the_edits_are_impossible():
    task = read(target=TOWER, max_steps=100)
    kinds = [WORLD.solve_from(task, 0, OPTIONS, [do.NOTHING] * n).kind for n in (0, 97, 98, 100)]
    assert kinds == ["solvable", "unknown", "impossible", "impossible"]


def test_the_ending_counts_blocks():
    task = read(target=TOWER, max_steps=7)
    assert play(task, [do.NOTHING] * 7)[0].ending(0).detail == "3 blocks missing"
    ending = play(task, [*[do.LOOK_DOWN] * 6, do.PLACE])[0].ending(0)
    assert ending == Ending("blocks missing and wrong", detail="3 blocks missing and 1 wrong")


@pytest.mark.parametrize(
    ("fields", "what", "kind"),
    [
        ({"target": TOWER}, "jumping", "impossible"),
        ({"target": [[2, 0, 2, "red"]]}, "breaking", "impossible"),
        ({"target": [[2, -1, 2, "red"]], "start": [[2, -1, 2, "blue"]]}, "breaking", "impossible"),
        ({"target": [*TOWER, [1, 0, 2, "red"]], "start": TOWER}, "jumping", "solvable"),
    ],
)
def test_abilities_are_needed_only_where_a_bound_shows_it(fields, what, kind):
    [ablation] = (a for a in WORLD.ablations(read(**fields), 0, OPTIONS) if a.what == what)
    assert WORLD.solve(ablation.task, 0, ablation.options).kind == kind
    proof = WORLD.solve(ablation.task, 0, OPTIONS).solution
    assert play(ablation.task, proof, ablation.options)[1] == (kind == "solvable")
    keys = {WORLD.instance_key(ablation.task, 0, each) for each in (OPTIONS, ablation.options)}
    assert len(keys) == 2


def test_a_block_that_touches_only_an_edge_is_not_ruled_out():
    task = read(target=[[2, -1, 2, "red"], [3, 0, 2, "red"]])
    assert WORLD.solve(task, 0, WORLD.read_options({"breaking": False})).kind != "impossible"
    assert WORLD.touched(task, 0, OPTIONS, WORLD.solve(task, 0, OPTIONS).solution) == [
        "scaffolding"
    ]


def test_the_blind_agent_passes_one_block_by_trying_every_colour():
    task = read(target=[[0, -1, -1, "purple"]])
    agent = WORLD.trivial_agents(task, OPTIONS)["blind"](None, None)
    assert play(task, [agent.act(None) for _ in range(100)])[1]
