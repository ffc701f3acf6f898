import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from mario_levels import play, read

import tiltyard
from tiltyard.worlds.mario._game import level as lv
from tiltyard.worlds.mario._game.terrain import Window, count_tokens, describe_terrain, read_terrain

FLAT = read(("-" * 120 + "\n") * 15 + "X" * 120)
RIGHT, STILL = {"direction": "right"}, {"direction": "none"}
SCENE = """\
----------------------------------------
----------oo----------------------------
----2----S@S----------------------------
-------------%%-------------------------
------TT------*---------------------XX--
-M----TT----g-*----------y----------XX--
XXXXXXXXX--XXXXXXXXXXXXXXXXXXXXXXXXXXXXX
"""


def mario(text):
    return tuple(map(float, re.search(r"x (\S+), y (\S+), speed (\S+),", text).groups()))


def expert_episode(task, **options):
    env = tiltyard.TextEnv(task, **options)
    texts, expert = [env.reset()], env.view.expert()
    while not env.done:
        texts.append(env.call(*expert.act(texts[-1])))
    return env, texts


def test_the_text_holds_the_screen_and_nothing_hidden():
    assert tiltyard.TextEnv(read(SCENE)).reset().split("\n\n")[1].splitlines() == [
        "Tick 1, 6665 left. You (small): x 1.5, y 1, speed 0, on the ground.",
        "In view: x 0-16, y 0-8.",
        "Ground: 1 at x 0-6, 3 at x 6-8, 1 at x 8-9, none at x 9-11, 1 at x 11-14, 3 at x 14-15, "
        "1 at x 15-16.",
        "Bricks: x 9-10 y 4-5, x 11-12 y 4-5.",
        "? blocks: x 10-11 y 4-5.",
        "Ledges: x 13-15 y 3-4.",
        "Pipes: x 6-8 y 1-3.",
        "Cannons: x 14-15 y 2-3.",
        "Enemies and items: goomba at 12.39,1 going left vy -0.12.",
    ]


def test_a_plant_is_seen_only_out_of_its_pipe():
    env = tiltyard.TextEnv(read(SCENE))
    seen = ["plant at" in env.call("move", {**STILL, "ticks": 50}) for _ in range(2)]
    assert seen == [True, False]


@pytest.mark.parametrize(("hold", "rise"), [(1, 1.6), (2, 2.5), (4, 3.4), (8, 4.2)])
def test_jumps_rise_as_the_rules_say(hold, rise):
    env = tiltyard.TextEnv(FLAT)
    assert str(rise) in env.reset()
    texts = [env.call("jump", {**STILL, "hold": hold, "ticks": hold})]
    texts += [env.call("move", {**STILL, "ticks": 1}) for _ in range(5)]
    assert round(max(mario(text)[1] for text in texts) - 1, 1) == rise


def test_a_jump_ends_on_landing_and_the_next_takes_off():
    env = tiltyard.TextEnv(FLAT)
    start, _, speed = mario(env.call("move", {**RIGHT, "ticks": 60, "run": True}))
    first, second = (env.call("jump", {**RIGHT, "run": True}) for _ in range(2))
    assert (first[:8], second[:8], speed) == ("16 ticks", "17 ticks", 0.68)
    assert mario(first)[0] - start == pytest.approx(11, abs=0.15)
    x, y, speed = mario(env.call("stop"))
    assert (round(x - mario(second)[0], 1), y, speed) == (1.5, 1, 0)


def test_replies_tell_of_a_jump_in_the_air_and_of_a_hit():
    env = tiltyard.TextEnv(
        read("-" * 30 + "\n" + "-M---g".ljust(30, "-") + "\n" + "X" * 30), mode="large"
    )
    assert "You were hit." in env.call("move", {**STILL, "ticks": 40})
    env.call("jump", {**STILL, "hold": 1, "ticks": 3})
    assert "No jump starts in the air." in env.call("jump", STILL)


@given(arrays(np.uint8, (16, 17), elements=st.integers(0, lv.LIFE_BLOCK)), st.integers(60, 900))
@settings(max_examples=25)
def test_all_of_the_stated_window_is_described_within_the_budget(tiles, budget):
    text = describe_terrain(tiles, Window(0, 17, 0, 16), 8.5, 8, budget)
    known = np.full_like(tiles, lv.COIN)
    index = read_terrain(text, known).slices
    assert count_tokens(text) <= max(budget, 150)
    assert np.array_equal(known[index] >= lv.SOLID, tiles[index] >= lv.SOLID)
    for kind in lv.LEDGE, lv.PIPE, lv.CANNON:
        assert np.array_equal(known[index] == kind, tiles[index] == kind)


@pytest.mark.parametrize("physics", ["game", "tiles"])
def test_a_crowded_screen_is_cut_to_what_is_near(physics):
    letters = np.random.default_rng(0).choice(list("-----XS@%gK"), (16, 60))
    letters[6:9, :4], letters[9, :4], letters[8, 1] = "-", "X", "M"
    first = tiltyard.TextEnv(read("\n".join(map("".join, letters))), physics=physics).reset()
    assert count_tokens(first.split("\n\n")[1]) < 280
    left, right, bottom, top = read_terrain(first, np.zeros((17, 60), np.uint8))
    assert left <= 1 < right - 1 < 12
    assert bottom < 7 < top


def test_the_tile_model_takes_a_list_of_steps():
    env = tiltyard.TextEnv(read(SCENE), physics="tiles")
    reply = env.call("step", {"actions": ["right"] * 5 + ["jump"]})
    assert reply.startswith("You took 6 steps, of which 1 did not move you.\nYou: x 5, y 2, rise 3")


@pytest.mark.parametrize("options", [{}, {"mode": "fire"}, {"physics": "tiles"}])
@pytest.mark.parametrize("family", ["gaps", "enemies", "climbs", "mixed"])
def test_the_expert_passes_and_its_actions_replay(family, options):
    for task in tiltyard.load_tasks(f"mario:{family}", difficulty=5, sample=2):
        env, texts = expert_episode(task, **options)
        assert env.passed
        assert env.turns <= 45
        assert len(texts[0]) < 2400
        assert max(map(len, texts[1:])) < 800
        actions = iter(env.actions)
        assert play(task, lambda *_, actions=actions: next(actions), **options)[0]


@pytest.mark.parametrize("physics", ["game", "tiles"])
def test_the_expert_ends_an_impossible_episode(physics):
    env, texts = expert_episode(
        read("-M----X--\nXXXXXXXXX"), physics=physics, jumping=False, max_turns=2
    )
    assert "You cannot jump here." in texts[0]
    assert not env.passed


def test_the_expert_passes_an_original_level(shared):
    assert expert_episode(shared / "levels/vglc/smb1/mario-1-1.txt")[0].passed
