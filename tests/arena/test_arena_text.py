"""The arena as text: what is told and what is not, where the tools take the agent, the expert."""

import math
import random
import re

import pytest
from arenas import AGENT, GOAL, WORLD, chain, item, read, task

import tiltyard
from tiltyard import TextEnv

SCREEN = item("Wall", (20, 15), (10, 3, 1))


def seen(*items, **settings):
    """Return the first observation, without the rules."""
    return TextEnv(task(AGENT, *items, **settings)).reset().partition("\n\n")[2]


def pose(text):
    found = re.search(r"You are at \((\S+), (\S+)\).*heading (\d+)", text)
    return tuple(map(float, found.groups()))


def tokens(text):
    """More than a tokenizer spends that has a token for each digit."""
    return len(re.findall(r"[A-Za-z]{1,7}| (?=\d)|[^ ]", text))


def play_expert(env):
    texts, expert = [env.reset()], env.view.expert()
    while not env.done:
        texts.append(env.call(*expert.act(texts[-1])))
    return texts


def test_things_are_told_in_the_arenas_coordinates():
    text = seen(
        GOAL,
        item("DeathZone", (15, 12), (4, 0.5, 2)),
        item("Ramp", (26, 15), (2, 1, 4), turn=180),
        item("WallTransparent", (10, 25), (10, 2, 1), turn=30),
        item("SignBoard", (24, 30), turn=90, symbolNames=["left-arrow"]),
    )
    assert text.startswith("You are at (20, 5), heading 0. Reward 0, 25 s left.")
    assert "green goal: (20, 30) size 1\n" in text
    assert "lava: x 13-17 z 11-13\n" in text
    assert "ramp: (26, 13) to (26, 17) width 2 top 0 to 1\n" in text
    assert "glass: (5.7, 27.5) to (14.3, 22.5) width 1 top 2\n" in text
    assert text.endswith("showing left-arrow")


@pytest.mark.parametrize(
    ("screen", "hidden"),
    [
        ([SCREEN], GOAL),
        ([SCREEN], item("DeathZone", (20, 25), (4, 0.5, 4))),
        ([item("Wall", (x, 15), (20, 3, 0.2)) for x in (10, 30)], GOAL),  # a hairline apart
        ([item("Ramp", (20, 15), (6, 2, 4), turn=180)], GOAL),
        ([item("BadGoal", (20, 10), 3)], GOAL),
        ([], item("GoodGoal", (20, 2), 1)),
        ([], item("GoodGoal", (30, 10), 1)),
        ([], item("DataZone", (20, 15), (3, 3, 3), zoneVisibility=False)),
    ],
)
def test_what_is_hidden_changes_neither_text_nor_picture(screen, hidden):
    assert seen(*screen, hidden) == seen(*screen)
    pictures = [TextEnv(task(AGENT, *screen, *more)).picture(64) for more in ([], [hidden])]
    assert (pictures[0] == pictures[1]).all()


@pytest.mark.parametrize(
    "screen",
    [
        item("WallTransparent", (20, 15), (10, 3, 1)),
        item("Wall", (20, 15), (10, 0.4, 1)),
        item("Wall", (25, 15), (10, 3, 1)),
        item("CylinderTunnel", (20, 15), 4),
    ],
)
def test_a_goal_that_shows_is_told(screen):
    assert "green goal" in seen(screen, GOAL)


def test_nothing_is_seen_in_a_blackout():
    env = TextEnv(task(AGENT, GOAL, item("BadGoal", (20, 1), 1), blackouts=[5, 70]))
    assert "goal" not in env.call("wait", {"seconds": 1})
    text = env.call("move", {"turn": 360})
    assert "It is dark." in text
    assert "goal" not in text
    assert not env.picture(16).any()
    assert "green goal" in env.call("wait", {"seconds": 3})


def test_what_passes_by_during_a_turn_is_told_once():
    env = TextEnv(task(AGENT, item("GoodGoal", (20, 1), 1)))
    assert "now out of sight:\ngreen goal: (20, 1)" in env.call("move", {"turn": 360})
    assert "goal" not in env.call("move", {"turn": 360})


def test_a_crowd_is_told_in_parts_that_leave_nothing_out():
    places = [(x, z) for x in range(6, 36, 2) for z in range(24, 40, 2)]
    env = TextEnv(task(AGENT, *(item("DeathZone", place, (1, 0.5, 1)) for place in places)))
    texts = [env.reset()]
    while "more new" in texts[-1]:
        texts.append(env.call("wait", {"seconds": 0}))
    assert tokens(texts[0]) < 800
    assert max(map(tokens, texts[1:])) < 290
    assert len(set(re.findall(r"x \S+ z [\d.-]+", "".join(texts)))) == len(places)
    assert not env.actions


@pytest.mark.parametrize("period", [1, 3, 5])
def test_driving_ends_where_it_was_aimed(period):
    rng = random.Random(period)
    env = TextEnv(task(AGENT, t=0), decisionPeriod=period)
    for _ in range(10):
        *via, (x, z) = ([rng.uniform(2, 38), rng.uniform(2, 38)] for _ in range(rng.randint(1, 3)))
        text = env.call("go_to", {"x": x, "z": z, "via": via, "may_reverse": rng.random() < 0.5})
        assert math.dist(pose(text)[:2], (x, z)) < 0.1 * max(period, 3)


def test_a_move_turns_and_then_goes_forward_or_back():
    env = TextEnv(task(AGENT))
    assert pose(env.call("move", {"turn": 90, "distance": 10})) == pytest.approx(
        (30, 5, 90), abs=0.3
    )
    assert pose(env.call("move", {"turn": 90, "distance": -4})) == pytest.approx(
        (30, 9, 180), abs=0.3
    )


def test_the_tools_avoid_nothing():
    text = TextEnv(task(AGENT, SCREEN, GOAL)).call("go_to", {"x": 20, "z": 30})
    assert text.startswith("Something stopped you short.\nYou are at (20, 14)")
    env = TextEnv(task(AGENT, item("DeathZone", (20, 15), (4, 0.5, 2)), GOAL))
    assert env.call("go_to", {"x": 20, "z": 30}).endswith("entered a death zone.")


def test_driving_slows_for_a_crest_and_raw_controls_leap_it():
    course = AGENT, item("Ramp", (20, 14), (3, 1, 4), turn=180), item("Wall", (20, 17), (3, 1, 2))
    assert " base 1," in TextEnv(task(*course)).call("go_to", {"x": 20, "z": 17})
    env = TextEnv(task(*course, item("DeathZone", (20, 20), (8, 0.5, 4))))
    assert " moving (0, " in env.call("steer", {"thrust": "forward", "seconds": 1.2})
    assert pose(env.call("wait"))[1] > 23


def test_a_call_ends_however_long_the_agent_is_held():
    env = TextEnv(task(item("Agent", (20, 5), frozenAgentDelays=[100]), GOAL))
    text = env.call("move", {"turn": 90})
    assert "You gave up after 30 s." in text
    assert "You are held" in text


def test_a_call_ends_with_its_arena_and_the_expert_goes_on():
    env = TextEnv(chain([AGENT, GOAL], [item("Agent", (5, 5)), item("GoodGoal", (30, 5), 2)]))
    assert "leads on to another" in env.reset()
    assert "next arena.\nYou are at (5, 5)" in env.call("go_to", {"x": 20, "z": 38})
    play_expert(env)
    assert env.passed


@pytest.mark.parametrize("family", [family.name for family in WORLD.families()])
def test_the_expert_passes_each_family_and_its_actions_replay(family):
    for each in tiltyard.load_tasks(family, difficulty=5, sample=3, seed=0):
        env = TextEnv(each)
        first, *later = play_expert(env)
        assert env.passed
        assert len(later) <= 40
        assert tokens(first) < 800
        assert max(map(tokens, later)) < 300
        sim = WORLD.make_sim(1, WORLD.read_options({}))
        sim.load(0, each, env.seed)
        assert [sim.step(sim.stack_actions([action])) for action in env.actions][-1].passed[0]


def test_the_expert_searches_for_a_goal_that_it_has_not_seen():
    tasks = [task(AGENT, SCREEN, item("GoodGoal", (x, 20), 1)) for x in (17, 23)]
    runs = [play_expert(TextEnv(each)) for each in tasks]
    assert runs[0][:2] == runs[1][:2]
    assert all(texts[-1].endswith("You passed.") for texts in runs)


def test_the_expert_passes_most_competition_arenas(real_configs):
    rows = [row for name, row in real_configs.items() if name.startswith("competition/")][::50]
    envs = [TextEnv(read(row["yaml"])[0], max_turns=40) for row in rows]
    assert max(tokens(text) for env in envs for text in play_expert(env)[1:]) < 300
    assert sum(env.passed for env in envs) > len(envs) / 2
