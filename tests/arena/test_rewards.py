import pytest
from arenas import AGENT, BACK, FORWARD, GOAL, IDLE, Play, item, task
from pytest import approx

TICK = 1 / 1250


def gained(play, period=3):
    """The reward beside the time cost, to within the last step."""
    return approx(play.reward + play.steps * period * TICK, abs=2.5 * TICK)


def zone(*operations, at=(20, 12)):
    return item("DataZone", at, (4, 0, 4), operations=f"[{', '.join(operations)}]")


def test_time_costs_one_in_all_and_a_unit_is_five_ticks():
    play = Play(task(AGENT, GOAL)).hold(IDLE)
    assert (play.steps, play.reward, play.seen["health"][0]) == (417, approx(-1), 0)
    assert play.terminated and not play.info["passed"]
    assert Play(task(AGENT, mark=-1)).hold(IDLE).info["passed"]


def test_without_a_time_limit_an_episode_still_ends():
    play = Play(task(AGENT, GOAL, t=0, mark=0.5)).hold(IDLE)
    assert (play.steps, play.reward, play.truncated) == (5000, 0, True)


@pytest.mark.parametrize(
    ("name", "reward", "ends"),
    [
        ("GoodGoal", 0.4995, True),
        ("BadGoal", -0.4995, True),
        ("DecoyGoal", 0, True),
        ("GoodGoalMulti", 0.4995, False),
        ("BadGoalMulti", -0.4995, False),
        ("DecoyGoalMulti", 0, False),
    ],
)
def test_goals_give_their_diameter(name, reward, ends):
    others = [item("GoodGoal", (5, z), 1) for z in (5, 9)]
    play = Play(task(AGENT, item(name, (20, 9), 0.5), *others)).hold(FORWARD, 20)
    assert (reward, ends, 2) == (gained(play), play.is_over, len(play.others))


def test_the_last_counted_goal_ends_the_episode():
    play = Play(task(AGENT, *(item("GoodGoalMulti", (20, z), 1) for z in (9, 20)))).hold(FORWARD)
    assert play.steps < 30 and gained(play) == 1.998


def test_food_buys_time_but_not_under_the_hard_limit():
    food = task(AGENT, item("GoodGoalMulti", (20, 12), 2), item("GoodGoal", (5, 5), 1), t=50)
    soft, hard = (Play(food, hardTimeLimit=h).hold(FORWARD, 15).hold(IDLE) for h in (False, True))
    assert soft.terminated and soft.steps > 90 and soft.reward < 0.9
    assert hard.truncated and (hard.steps, hard.reward) == (84, approx(0.998))


def test_death_zones_kill_unless_bridged():
    lava = item("DeathZone", (20, 20), (40, 0, 10))
    assert gained(Play(task(AGENT, lava, GOAL)).hold(FORWARD)) == -1
    bridge = item("Wall", (20, 20), (4, 0.1, 14))
    assert Play(task(item("Agent", (20, 12)), lava, bridge, GOAL)).hold(FORWARD).info["passed"]


@pytest.mark.parametrize(("t", "cost"), [(250, 11 * TICK), (0, 0.001)])
def test_hot_zones_cost_ten_times_more(t, cost):
    play = Play(task(AGENT, item("HotZone", (20, 5), (4, 0, 4)), t=t)).hold(IDLE, 10)
    assert play.reward == approx(-30 * cost)


def test_a_frozen_start_stops_motion_and_time():
    play = Play(task(item("Agent", (20, 5), frozenAgentDelays=[1.2]))).hold(4, 20)
    assert (play.position[2], play.reward) == (5, 0)
    assert play.hold(FORWARD, 5).position[0] == 20 and play.reward == approx(-15 * TICK)


@pytest.mark.parametrize(
    ("name", "values", "reward", "diameter"),
    [
        ("DecayGoal", {}, 0.5, 2.5),
        ("RipenGoal", {}, 2.5, 2.5),
        ("DecayGoalEpEnding", {"delays": [9999]}, 2.5, 2.5),
        ("AntiDecayGoal", {"finalValues": [1], "changeRates": [-0.1]}, 1, 1),
        ("GrowGoal", {"finalValues": [4], "changeRates": [0.02]}, 4, 4),
        ("ShrinkGoal", {}, 0.5, 0.5),
    ],
)
def test_goals_change_with_age_and_end_the_episode(name, values, reward, diameter):
    play = Play(task(AGENT, item(name, (20, 12), **values), GOAL)).hold(IDLE, 140)
    assert 2 * play.others[0]["radius"] == approx(diameter, abs=0.01)
    assert gained(play.hold(FORWARD, 20)) == reward and play.is_over


def test_a_decay_is_gradual():
    near = item("DecayGoalEpEnding", (20, 9), delays=[30])
    play = Play(task(AGENT, near), decisionPeriod=1).hold(IDLE, 100).hold(FORWARD)
    assert gained(play, 1) == 2.5 - 0.005 * (play.steps - 30)


def test_data_zones_log_and_reward_each_entry():
    named = item(
        "DataZone", (20, 12), (4, 0, 4), triggerZoneID=["D"], operations="[!grantReward {}]"
    )
    play = Play(task(AGENT, named)).hold(FORWARD, 20).hold(BACK, 40)
    assert play.zones == ["D", "D"] and gained(play) == 2


@pytest.mark.parametrize(
    ("operations", "reward", "ends"),
    [
        (["!endEpisode {reward: -0.5}"], -0.5, True),
        (["!noneOperation {}", "!grantReward {reward: 0.2}"], 0.4, False),
        (
            ["!limitedInvocationsOperation {maxInvocations: 1, operation: !grantReward {}}"],
            1,
            False,
        ),
        (
            [
                "!operationFromList {operationWeights: [0, 1], "
                "operations: [!endEpisode {}, !grantReward {reward: 3}]}"
            ],
            6,
            False,
        ),
    ],
)
def test_operations(operations, reward, ends):
    play = Play(task(AGENT, zone(*operations))).hold(FORWARD, 20).hold(BACK, 40)
    assert (reward, ends) == (gained(play), play.is_over)


def test_a_draw_among_operations_follows_the_seed():
    pick = zone("!operationFromList {operations: [!endEpisode {}, !noneOperation {}]}")
    ends = [Play(task(AGENT, pick), seed % 40).hold(FORWARD, 20).is_over for seed in range(80)]
    assert ends[:40] == ends[40:] and 10 < sum(ends[:40]) < 30


def test_a_continuous_reward_stops_on_leaving():
    play = Play(task(AGENT, zone("!grantContinuousReward {rewardPerStep: 0.01}", at=(20, 5)), t=0))
    assert play.hold(IDLE, 10).reward == approx(0.3)
    assert play.hold(FORWARD, 15).reward == play.hold(FORWARD, 10).reward


def test_a_freeze_stops_the_agent_while_time_runs():
    play = Play(task(AGENT, zone("!freezeAgent {freezeSteps: 150}"))).hold(FORWARD, 15)
    assert play.position == play.hold(FORWARD, 40).position and gained(play) == 0
    assert play.hold(FORWARD, 30).position[2] > 15


def test_toggles_add_and_remove_goals_and_walls():
    play = Play(task(AGENT, zone(f"!toggleObject {{spawnable: {item('GoodGoal', (5, 5), 1)}}}")))
    assert [len(play.hold(*move).others) for move in ((IDLE, 1), (3, 20), (6, 40))] == [0, 1, 0]
    door = f"spawnable: {item('Wall', (20, 20), (9, 3, 1))}, objectInitiallyPresent"
    for is_shut_at_first in (True, False):
        play = Play(task(AGENT, GOAL, zone(f"!toggleObject {{{door}: {is_shut_at_first}}}")))
        assert play.hold(FORWARD).info["passed"] == is_shut_at_first


@pytest.mark.parametrize("head", ["!spawnObject {", "!toggleObject {spawnAndForget: true, "])
@pytest.mark.parametrize(("place", "count"), [(None, 2), ((5, 5), 1), ((20, 10), 0)])
def test_spawning_adds_unless_the_place_is_taken(head, place, count):
    spawn = f"{head}objectInitiallyPresent: true, spawnable: {item('BadGoalMulti', place, 0.5)}}}"
    play = Play(task(AGENT, zone(spawn)))
    assert len(play.others) == 0
    play.hold(FORWARD, 20)
    assert len((play.hold(BACK, 40) if count else play).others) == count and gained(play) == 0


@pytest.mark.parametrize(
    ("name", "values", "counts"),
    [
        ("SpawnerDispenserTall", {}, [1, 3, 7]),
        ("SpawnerContainer", {"spawnCounts": [2], "doorDelays": [1]}, [0, 2, 2]),
        ("SpawnerTree", {}, [1, 2, 3]),
        ("SpawnerTree", {"spawnCounts": [0]}, [0, 0, 0]),
    ],
)
def test_spawners_emit_on_time(name, values, counts):
    play = Play(task(AGENT, item(name, (20, 20), **values)))
    assert [len(play.hold(IDLE, steps).others) for steps in (1, 69, 90)] == counts


def test_fruit_ripens_on_the_tree_and_then_falls():
    play = Play(task(AGENT, item("SpawnerTree", (20, 20), ripenTimes=[2], spawnCounts=[1])))
    assert play.hold(IDLE, 15).others[0]["y"] > 2 and play.others[0]["radius"] < 0.4
    assert play.hold(IDLE, 50).others[0][["y", "radius"]].item() == approx((0.5, 0.5))
