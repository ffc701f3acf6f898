"""What `audit` and `explain` ask of the arena."""

import numpy as np
import pytest
from arenas import AGENT, FORWARD, GOAL, IDLE, WORLD, Play, chain, item, ring, solve, task

OPTIONS = WORLD.read_options({})
RAMP = item("Ramp", (20, 22), (4, 2, 6), 180)
PLATFORM = item("Wall", (20, 30), (10, 2, 10))
HIGH_GOAL = item("GoodGoal", (20, 2, 31), 1)
CLIMB = task(AGENT, PLATFORM, RAMP, HIGH_GOAL)
MOAT = task(
    AGENT, item("Ramp", (20, 13), (4, 1.5, 5), 180), item("DeathZone", (20, 20), (40, 1, 4)), GOAL
)
PLUG = item("LightBlock", (20, 26.2), (2.4, 1, 1.4))
PLUGGED = task(AGENT, *ring("Wall", 4, gap=2.6), PLUG, item("GoodGoal", (22, 32), 1))
FORCED_CHOICE = task(
    item("Agent", (20, 1, 5), turn=90),
    item("Wall", (20, 20), (2, 1, 40)),
    item("GoodGoal", (5, 30), 1),
)


def solve_from(played, actions, **options):
    return WORLD.solve_from(played, 0, WORLD.read_options(options), actions, 20_000)


def ablations(played):
    return {each.what: each for each in WORLD.ablations(played, 0, OPTIONS)}


def verdict_of(ablation):
    return WORLD.solve(ablation.task, 0, ablation.options, 30_000)


def ending(play):
    return play.env.sim.ending(0)


def test_solving_from_the_start_is_solving():
    assert WORLD.solve_from(CLIMB, 0, OPTIONS, ()) == solve(CLIMB)


@pytest.mark.parametrize("prefix", [[6] * 20, [4] * 30, [3] * 12, [0] * 200])
def test_a_rescue_passes_after_its_prefix(prefix):
    rescue = solve_from(CLIMB, prefix).solution
    assert Play(CLIMB).do(*prefix, *rescue).info["passed"]


def test_a_rescue_goes_on_through_merged_arenas():
    played = chain([AGENT, GOAL], [AGENT, item("GoodGoal", (5, 30), 1)])
    for prefix in ([4] * 5, [3] * 40):
        assert Play(played).do(*prefix, *solve_from(played, prefix).solution).info["passed"]


def test_an_episode_that_has_ended_keeps_its_result():
    played = task(AGENT, GOAL)
    assert solve_from(played, [FORWARD] * 60).solution == ()
    assert solve_from(played, [IDLE] * 500).kind == "impossible"


@pytest.mark.parametrize("is_hard", [False, True])
def test_waiting_too_long_is_proved_fatal_soon_after_it_is(is_hard):
    played = task(AGENT, GOAL, t=60)  # 100 steps, of which the drive takes 25
    kinds = [solve_from(played, [IDLE] * n, hardTimeLimit=is_hard).kind for n in (72, 82)]
    assert kinds == ["solvable", "impossible"]


def test_no_state_on_the_way_to_a_narrow_pass_is_ruled_out():
    decaying = item("DecayGoal", (20, 30), initialValues=[2], finalValues=[0], changeRates=[0.01])
    for items in ([AGENT, decaying], [AGENT, item("GoodGoalMulti", (20, 12), 1), GOAL]):
        play = Play(task(*items, t=30)).hold(FORWARD)
        tight = task(*items, t=30, mark=round(play.reward - 1e-5, 6))
        for steps in range(0, play.steps, 6):
            verdict = WORLD.solve_from(tight, 0, OPTIONS, [FORWARD] * steps, 0)
            assert verdict.kind != "impossible"


def test_a_goal_that_has_decayed_is_not_enough():
    goal = item("DecayGoal", (20, 30), initialValues=[2], finalValues=[0.2], changeRates=[0.01])
    assert solve_from(task(AGENT, goal, t=1000, mark=0.5), [IDLE] * 60).kind == "impossible"


def test_dropping_on_the_wrong_side_is_fatal():
    actions = [FORWARD] * 20
    assert "walled off" in solve_from(FORCED_CHOICE, actions).reason
    lost = ending(Play(FORCED_CHOICE).do(*actions).hold(IDLE))
    assert (lost.cause, lost.is_fatal) == ("dropped to where the goals are out of reach", True)
    assert ending(Play(FORCED_CHOICE).do(*[6] * 20).hold(IDLE)).cause == "out of time"


def test_a_fall_into_a_death_zone_is_lost_in_the_air():
    tower = item("Agent", (20, 6, 5)), item("Wall", (20, 5), (2, 6, 2))
    played = task(*tower, item("DeathZone", (20, 15), (30, 1, 18)), item("GoodGoal", (5, 3), 1))
    assert not Play(played).do(*[FORWARD] * 28).is_over
    assert "in the air" in solve_from(played, [FORWARD] * 28).reason


def test_a_drive_at_a_death_zone_is_lost_one_step_after_the_last_rescue():
    played = task(AGENT, item("DeathZone", (20, 25), (30, 1, 2)), GOAL)
    steps = Play(played).hold(FORWARD).steps
    verdicts = [solve_from(played, [FORWARD] * n) for n in range(steps - 6, steps)]
    rescued = [verdict.kind for verdict in verdicts].index("impossible")
    assert rescued > 0
    assert {verdict.kind for verdict in verdicts[rescued:]} == {"impossible"}
    for n, verdict in enumerate(verdicts[:rescued], steps - 6):
        assert Play(played).do(*[FORWARD] * n, *verdict.solution).info["passed"]


def test_a_verdict_does_not_depend_on_earlier_proofs():
    walls = [task(AGENT, item("Wall", (x, 20), (30, 3, 1)), GOAL) for x in (15, 25)]
    first = solve(walls[0])
    assert solve(walls[1]).solution != first.solution
    assert solve(walls[0]) == first


def ahead(name, size=1, z=15, **more):
    return item(name, (20, z), size, **more)


@pytest.mark.parametrize(
    ("items", "mark", "cause", "is_fatal"),
    [
        ([item("GoodGoal", (5, 30), 1)], 0, "out of time", False),
        ([ahead("BadGoal"), GOAL], 0, "ate a bad goal", True),
        ([ahead("DecoyGoal"), GOAL], 0, "took a decoy", True),
        ([ahead("DeathZone", (4, 1, 4)), GOAL], 0, "entered a death zone", True),
        ([ahead("HotZone", (4, 1, 10), z=35)], 0, "stayed too long in a hot zone", True),
        ([ahead("GoodGoal"), item("GoodGoal", (5, 5), 3)], 2, "took a lesser goal", True),
        ([GOAL, item("GoodGoalMulti", (5, 5), 1)], 1.5, "left goals behind", True),
        ([ahead("RipenGoal", None)], 2, "took a goal too early", True),
        ([GOAL], 0.99, "reached a goal too late", False),
        ([ahead("BadGoalMulti", 0.5), GOAL], 0.6, "ate a bad goal", True),
        ([ahead("BadGoalMulti", 0.5), item("GoodGoal", (5, 5), 1)], 0.6, "ate a bad goal", True),
    ],
)
def test_endings(items, mark, cause, is_fatal):
    found = ending(Play(task(AGENT, *items, mark=mark)).hold(FORWARD))
    assert (found.cause, found.is_fatal) == (cause, is_fatal)


def test_actions_have_names():
    sim = Play(CLIMB).env.sim
    names = [sim.describe_action(0, action) for action in (sim.idle_action, 2, 3, 7)]
    assert names == ["brake", "left", "forward", "back+right"]


def test_a_climb_needs_its_ramp_and_no_leap():
    found = ablations(CLIMB)
    kinds = {what: verdict_of(each).kind for what, each in found.items()}
    assert kinds == {"ramps": "impossible", "leaping": "solvable"}
    assert [each.is_expected_to_matter for each in found.values()] == [True, False]
    assert WORLD.touched(CLIMB, 0, OPTIONS, solve(CLIMB).solution)[::2] == ["a ramp", "a good goal"]


def test_what_an_option_removes_gets_no_warning_about_its_place():
    assert not WORLD.lint(CLIMB, 0, ablations(CLIMB)["ramps"].options)


def test_a_forbidden_leap_ends_the_episode_and_is_proved_needed():
    assert Play(MOAT).hold(FORWARD).info["passed"]
    play = Play(MOAT, leaping=False).hold(FORWARD)
    assert play.terminated and not play.info["passed"] and "leapt" in ending(play).cause
    assert "without a leap" in verdict_of(ablations(MOAT)["leaping"]).reason


def test_a_block_in_the_way_needs_pushing_and_its_removal_is_no_shortcut():
    found = ablations(PLUGGED)
    assert solve(PLUGGED).kind == "solvable"
    assert verdict_of(found["pushing"]).kind == "impossible"
    assert verdict_of(found["pushable blocks"]).kind == "solvable"
    assert not found["pushable blocks"].is_expected_to_matter


def test_a_block_that_is_hit_once_at_speed_is_touched():
    played = task(AGENT, item("LightBlock", (20.9, 20), 1), GOAL)
    assert WORLD.touched(played, 0, OPTIONS, [FORWARD] * 22) == ["a pushable block"]


def test_a_block_that_serves_nothing_is_a_shortcut():
    found = ablations(task(AGENT, GOAL, item("LightBlock", (5, 5), 2)))
    assert list(found) == ["pushable blocks", "pushing"]
    assert all(each.is_expected_to_matter and verdict_of(each).solution for each in found.values())


def test_a_button_that_gives_the_only_goal_is_needed():
    button = item("SpawnerButton", (20, 12), rewardNames=["GoodGoal"], rewardWeights=[1])
    played = task(AGENT, button)
    assert verdict_of(ablations(played)["buttons"]).kind == "impossible"
    assert WORLD.touched(played, 0, OPTIONS, solve(played).solution)[0] == "a button"


@pytest.mark.parametrize("option", ["ramps", "blocks", "pushing"])
def test_a_restriction_moves_nothing_else(option):
    names = ("Ramp", "LightBlock", "UBlock", "Wall", "GoodGoal", "BadGoal")
    played = task(*(item(name, turn=None) for name in names))
    for seed in range(5):
        before, after = (Play(played, seed, **{option: on}).sim.things for on in (True, False))
        kept = after["is_placed"] & (after["mass"] <= 100)  # a block's origin moves to its centre
        assert kept.sum() >= 3
        for key in ("x", "z", "rotation", "size"):
            assert np.array_equal(before[key][kept], after[key][kept])
    keys = {WORLD.instance_key(played, 0, {**OPTIONS, option: on}) for on in (True, False)}
    assert len(keys) == 2


def test_the_memoryless_agent_plays_only_where_memory_should_matter():
    screen = item("Wall", (20, 20), (10, 3, 1))
    rolling = item("Ramp", (8, 25), (2, 1, 4), 90), item("GoodGoal", (7, 1, 25), 1)
    hidden = task(AGENT, screen, item("Wall", (22, 25), (1, 3, 4)), *rolling)
    tasks = task(AGENT, screen, GOAL), task(AGENT, GOAL, blackouts=[-20]), hidden
    found = [WORLD.trivial_agents(each, OPTIONS) for each in tasks]
    assert [list(each) for each in found] == [["blind"], *[["blind", "memoryless"]] * 2]
    kind = found[1]["memoryless"]
    play, agent = Play(tasks[1], **kind.env_options), kind(None, None)
    while not play.is_over:
        play.do(agent.act(play.seen))
    assert play.info["passed"]
