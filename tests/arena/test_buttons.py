import pytest
from arenas import AGENT, BACK, FORWARD, IDLE, Play, item, task, vector

GRANT = "[!grantReward {}]"


def with_button(*others, **keys):
    """There is no time cost. The agent reaches the button in 7 steps."""
    return Play(task(AGENT, item("SpawnerButton", (20, 8), **keys), *others, t=0))


def press(play, times=1, rest=35):
    for _ in range(times):
        play.hold(FORWARD, 12).hold(BACK, 3).hold(IDLE, rest)
    return play


@pytest.mark.parametrize(
    "keys", [{}, {"operations": "[!grantContinuousReward {rewardPerStep: 1}]"}]
)
def test_a_button_has_no_default_or_continuous_reward(keys):
    play = with_button(**keys).hold(FORWARD, 60)
    assert (play.reward, len(play.others)) == (0, 0)


@pytest.mark.parametrize(("keys", "steps"), [({}, 24), ({"moveDurations": [3]}, 57)])
def test_operations_run_after_the_move_wherever_the_agent_is(keys, steps):
    play = with_button(operations="[!grantReward {}, !endEpisode {reward: 2}]", **keys)
    play.hold(FORWARD, 8).hold(BACK)
    assert (play.steps, play.reward) == (steps, 3)


def test_a_second_press_needs_the_reset_and_a_return():
    assert with_button(operations=GRANT).hold(FORWARD, 200).reward == 1
    assert press(with_button(operations=GRANT), 2).reward == 2
    assert press(with_button(operations=GRANT, resetDurations=[5]), 2).reward == 1


@pytest.mark.parametrize(
    ("keys", "count"),
    [
        ({}, 3),
        ({"rewardSpawnPos": vector(0, 0, 0)}, 3),
        ({"rewardSpawnPos": vector(5, 0, 5)}, 1),
        ({"maxRewardCounts": [-1, 2]}, 2),
        ({"spawnProbability": 0}, 0),
    ],
)
def test_reward_names_add_a_spawn_to_the_operations(keys, count):
    rewards = {"rewardNames": ["BadGoal", "GoodGoal"], "rewardWeights": [0, 9]}
    play = press(with_button(operations=GRANT, **rewards, **keys), 3)
    assert play.sim.things["sign"][play.others["thing"]].tolist() == [1] * count
    assert play.reward == 3


def test_a_goal_can_take_the_place_of_a_wall_that_is_removed_first():
    wall, goal = item("Wall", (5, 5), 2), item("GoodGoal", (5, 5), 1)
    remove = f"!toggleObject {{objectInitiallyPresent: true, spawnable: {wall}}}"
    spawn = f"!spawnObject {{spawnable: {goal}}}"
    orders = f"[{remove}, {spawn}]", f"[{spawn}, {remove}]"
    assert [len(press(with_button(operations=order)).others) for order in orders] == [1, 0]


def test_an_items_objects_share_its_operations_and_first_zone_id():
    once = "[!limitedInvocationsOperation {maxInvocations: 1, operation: !grantReward {}}]"
    zones = item(
        "DataZone",
        positions=f"[{vector(20, 0, 12)}, {vector(20, 0, 24)}]",
        sizes=f"[{vector(2, 0, 2)}, {vector(2, 0, 2)}]",
        triggerZoneID=["A", "B"],
        operations=once,
    )
    play = Play(task(AGENT, zones, t=0)).hold(FORWARD, 30)
    assert (play.zones, play.reward) == (["A", "A"], 1)


def test_a_raised_button_falls():
    raised = item("SpawnerButton", (20, 5, 8), operations=GRANT)
    assert press(Play(task(AGENT, raised, t=0)).hold(IDLE, 30)).reward == 1
