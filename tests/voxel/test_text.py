"""The text view: what it tells and hides, its tools, and its expert."""

import json
from pathlib import Path
from random import Random

import numpy as np
import pytest

import tiltyard
from tiltyard.core._registry import load_world
from tiltyard.core._source import Source
from tiltyard.worlds.voxel._listing import PAGE_TOKENS, block_pages, read_blocks, text_pages

WORLD = load_world("voxel")
TOWER = [[2, "-1..1", 3, "red"]]


def task_of(**fields):
    return WORLD.read(Source(json.dumps({"world": "voxel", **fields}), Path("task.json")))[0]


def blocks(*listed):
    return {"blocks": [dict(zip(("x", "y", "z", "colour"), b, strict=False)) for b in listed]}


def expert_texts(env):
    texts, expert = [env.reset()], env.view.expert()
    while not env.done:
        texts.append(env.call(*expert.act(texts[-1])))
    return texts


def scattered(count, seed):
    random, span = Random(seed), range(-5, 6)
    cells = random.sample([(x, y, z) for x in span for y in range(-1, 8) for z in span], count)
    return {cell: random.randint(1, 6) for cell in cells}


@pytest.mark.parametrize("family", WORLD.families(), ids=lambda family: family.name)
def test_the_expert_passes_and_its_actions_replay(family):
    for difficulty in (1, 5, 10):
        env = tiltyard.TextEnv(family.draw(difficulty, 3))
        first, *later = expert_texts(env)
        assert env.passed
        assert len(first) < 2400
        assert max(map(len, later)) < 600
        game = WORLD.make_env(env.task, WORLD.read_options({}))
        game.reset(seed=0)
        assert [game.step(action) for action in env.actions][-1][-1]["passed"]


@pytest.mark.parametrize(
    "options", [{"mode": "flying"}, {"mode": "walking_dict"}, {"select_and_place": False}]
)
def test_the_tools_work_in_every_action_space(options):
    env = tiltyard.TextEnv(task_of(start=TOWER, target=[[2, 1, 2, "blue"]]), **options)
    expert_texts(env)
    assert env.passed


def test_an_instruction_hides_the_target_even_from_the_tools():
    played = []
    for target in (TOWER, [[-4, -1, 1, "blue"]]):
        env = tiltyard.TextEnv(task_of(instruction="Guess.", target=target, max_steps=300))
        texts = [env.reset(), env.call("read", {"what": "target"})]
        texts.append(env.call("place", blocks((2, -1, 3, "red"), (2, 0, 3, "red"))))
        played.append((texts, env.actions))
    assert played[0] == played[1]
    assert texts[1].startswith("Error: This task shows no target.")
    assert texts[2].endswith("Standing:\nred (2,-1..0,3)")


def test_the_target_is_shown_without_an_instruction_or_on_request():
    assert "Target:\nred (2,-1..1,3)" in tiltyard.TextEnv(task_of(target=TOWER)).reset()
    env = tiltyard.TextEnv(task_of(instruction="Guess.", target=TOWER), target_grid=True)
    assert "red (2,-1..1,3)" in env.call("read", {"what": "target"})


def test_a_floating_block_takes_supports_from_the_model():
    env = tiltyard.TextEnv(task_of(target=[[1, 0, 1, "red"]]))
    assert "Nothing would hold (1,0,1)" in env.call("place", blocks((1, 0, 1, "red")))
    assert "Placed 2" in env.call("place", blocks((1, 0, 1, "red"), (1, -1, 1, "blue")))
    env.call("remove", blocks((1, -1, 1)))
    assert env.passed


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("place", blocks((2, -1, 3, "blue")), "Another colour stands at (2,-1,3)"),
        ("place", blocks((2, -1, 3, "red")), "already stands"),
        ("place", blocks((1, -1, 1, "red"), (1, -1, 1, "blue")), "two colours for (1,-1,1)"),
        ("place", blocks((3, 2, 3, "red")), "Nothing would hold"),
        ("place", blocks(*((x, -1, z, "red") for x in range(6) for z in range(3))), "you have 17"),
        ("place", blocks((6, -1, 0, "red")), "maximum of 5"),
        ("remove", blocks((2, -1, 3), (0, 0, 0)), "no block at (0,0,0)"),
        ("read", {"what": "standing", "page": 2}, "The last is 1"),
    ],
)
def test_a_bad_call_says_why_and_changes_nothing(name, arguments, cause):
    env = tiltyard.TextEnv(task_of(start=TOWER, target=[]))
    assert cause in env.call(name, arguments)
    assert not env.actions


def test_the_tools_obey_the_options_and_the_limit():
    task = task_of(start=TOWER, target=[])
    env = tiltyard.TextEnv(task, breaking=False)
    assert "No way was found" in env.call("remove", blocks((2, 0, 3)))
    env = tiltyard.TextEnv(task, max_steps=3)
    assert "3 blocks wrong" in env.call("remove", blocks((2, 0, 3)))


def test_finishing_passes_only_if_nothing_was_to_change():
    for target, passes in (TOWER, True), ([], False):
        env = tiltyard.TextEnv(task_of(start=TOWER, target=target))
        env.call("finish")
        assert (env.done, env.passed) == (True, passes)


def test_pages_hold_every_block_and_word():
    for seed, count in enumerate((0, 1, 40, 1089)):
        pages = block_pages(given := scattered(count, seed))
        assert read_blocks("\n".join(pages)) == given
        assert max(map(len, pages)) < 2.5 * PAGE_TOKENS
    said = "<Architect> 把红色的方块放在中间 " * 40 + "x" * 2000 + " and then stop"
    assert "".join("".join(text_pages(said)).split()) == "".join(said.split())


def test_a_huge_task_is_told_by_the_page():
    start = [[*cell, colour] for cell, colour in scattered(70, 0).items()]
    task = task_of(start=start, target=start, dialog="Wait. " * 2000 + "Change nothing.")
    env = tiltyard.TextEnv(task, max_steps=10)
    first, *later = expert_texts(env)
    assert env.passed
    assert len(first) < 2400
    assert "Change nothing." in first
    assert len(read_blocks("\n".join([first, *later]))) == np.count_nonzero(task.content.start)
