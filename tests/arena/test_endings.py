"""Which goal ends an episode, and what leads on to a merged arena."""

import json

import pytest
from arenas import AGENT, FORWARD, GOAL, IDLE, Play, chain, item, read, task
from pytest import approx

MULTI, BAD, DECOY = "GoodGoalMulti", "BadGoalMulti", "DecoyGoalMulti"


def in_line(*names):
    return [item(name, (20, 9 + 3 * n), 0.5, finalValues=[1]) for n, name in enumerate(names)]


def aside(*names):
    return [item(name, (5, 9 + 4 * n), 0.5) for n, name in enumerate(names)]


def spawning(goal, at=(20, 5)):
    return item("DataZone", at, (2, 0, 2), operations=f"[!spawnObject {{spawnable: {goal}}}]")


def touched(*items, wait=0):
    """Drive straight ahead. Return how many goals that takes, and whether it ends the episode."""
    play = Play(task(AGENT, *items)).hold(IDLE, 1 + wait)
    before = (play.others["x"] == 20).sum()
    play.hold(FORWARD, 30)
    return before - (play.others["x"] == 20).sum(), play.is_over


@pytest.mark.parametrize(
    ("ahead", "others", "expected"),
    [
        ([MULTI, MULTI], [], (2, True)),
        ([MULTI, MULTI], ["GoodGoal"], (2, False)),
        ([MULTI], ["DecayGoal", "GrowGoal", "ShrinkGoal", "RipenGoalEpEnding"], (1, True)),
        (["DecayGoal", MULTI], [MULTI], (1, True)),
        ([BAD, MULTI], [], (2, True)),
        ([MULTI, BAD, MULTI], [], (2, True)),
        ([MULTI, BAD, MULTI], [BAD, MULTI], (3, False)),
        ([DECOY, DECOY], [], (2, False)),
        ([MULTI, DECOY, MULTI], [], (2, True)),
    ],
)
def test_each_goal_has_its_own_count(ahead, others, expected):
    assert touched(*in_line(*ahead), *aside(*others)) == expected


def test_a_goal_that_found_no_place_is_not_counted():
    assert touched(*in_line(MULTI), item(MULTI, (0, 0), 1)) == (1, True)


def test_a_goal_that_has_decayed_to_nothing_is_a_decoy():
    spent = item("DecayGoal", (20, 14), finalValues=[0], changeRates=[1])
    assert touched(spent, GOAL, item("Wall", (20, 20), 2)) == (1, False)
    assert touched(*in_line(MULTI), spent, GOAL) == (2, True)


def test_a_spawned_multi_goal_ends_the_episode_and_raises_no_count():
    assert touched(spawning(*in_line(MULTI)), *aside(MULTI, MULTI)) == (1, True)
    assert touched(spawning(*aside(MULTI)), *in_line(MULTI)) == (1, True)


def test_a_spawners_goals_count_from_their_emission():
    def spawner(**keys):
        return item("SpawnerContainer", (30, 30), **keys)

    assert touched(*in_line(MULTI), spawner(delays=[9])) == (1, True)
    assert touched(*in_line(MULTI), spawner(doorDelays=[9])) == (1, False)
    # The emission also brings in the goal from the zone, which makes a count of 3.
    line = [spawning(in_line(MULTI, MULTI)[0]), in_line(MULTI, MULTI)[1]]
    assert touched(*line, spawner(delays=[0.1], spawnCounts=[1])) == (2, False)


def test_eating_all_that_has_been_emitted_ends_the_episode():
    dispenser = item("SpawnerContainer", (20, 12), turn=180, timesBetweenSpawns=[3])
    assert Play(task(AGENT, dispenser)).hold(FORWARD, 20).is_over
    assert not Play(task(AGENT, dispenser)).hold(IDLE, 110).hold(FORWARD, 12).is_over


def exit_zone(reward):
    return item("DataZone", (20, 9), (2, 0, 2), operations=f"[!endEpisode {{reward: {reward}}}]")


@pytest.mark.parametrize(
    ("way_out", "door", "leads_on"),
    [
        (GOAL, 0.5, True),
        (GOAL, 1, False),
        (item("DecoyGoal", (20, 9), 1), 0, True),
        (item("BadGoal", (20, 9), 0.5), 0, True),
        (item("BadGoal", (20, 9), 0.5), -0.1, False),
        (item("BadGoal", (20, 9), 2), 0, False),
        (exit_zone(-0.5), 0, True),
        (exit_zone(-1), -9, False),
        (item("DeathZone", (20, 9), 2), -9, False),
        (item("Wall", (20, 9), 2), -9, False),
    ],
)
def test_what_leads_on_to_a_merged_arena(way_out, door, leads_on):
    second = [item("Agent", (9, 5)), item("GoodGoal", (9, 9), 2)]
    play = Play(chain([AGENT, way_out], second, door, mark=-9)).hold(FORWARD)
    assert play.info["passed"] == (play.position[0] == 9) == leads_on


def test_a_chain_keeps_its_goal_counter():
    play = Play(chain([AGENT, GOAL], [AGENT, *in_line(MULTI, MULTI)])).hold(FORWARD)
    assert len(play.others) == 1


def test_a_chain_keeps_its_first_cost_and_its_clock():
    merged = chain([AGENT, *in_line("DecoyGoal")], [AGENT], t=50, blackouts=[20])
    play = Play(merged, decisionPeriod=1, useCamera=True, resolution=4).hold(FORWARD, 99)
    assert play.seen["camera"].any() and not play.do(IDLE).seen["camera"].any()
    assert (play.hold(IDLE).steps, play.reward) == (250, approx(-1))


def test_animal_ais_own_scripted_episodes(shared):
    lines = (shared / "arena" / "unity_episodes.jsonl").read_text().splitlines()
    assert len(lines) == 11
    for case in map(json.loads, lines):
        tasks = read(case["yaml"])
        if case["earlier_actions"]:
            assert Play(tasks.pop(0), **case["options"]).do(*case["earlier_actions"]).is_over
        play = Play(tasks[0], **case["options"]).do(*case["actions"])
        assert play.is_over, case["id"]
        assert play.reward == approx(case["reward"], abs=case["tolerance"]), case["id"]
