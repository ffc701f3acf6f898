import pytest
from arenas import AGENT, GOAL, WORLD, Play, arena, chain, config, item, read, ring, solve, task
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.cli._main import main
from tiltyard.worlds.arena._agents import HeuristicAgent
from tiltyard.worlds.arena._prover.bounds import find_shortfall
from tiltyard.worlds.arena._prover.rewards import most_reward

PLATFORM, HIGH_GOAL = item("Wall", (20, 30), (8, 2, 8)), item("GoodGoal", (20, 2, 30), 1)
MOAT = item("DeathZone", (20, 20), (40, 0, 4))
BOXED_IN = ring("Wall", 4)
ON_A_PLATFORM = [item("Agent", (20, 2, 3)), item("Wall", (20, 3), (4, 2, 4))]
ON_A_DIVIDER = [item("Agent", (20, 2, 1)), item("Wall", (20, 20), (2, 2, 40))]
LAVA = item("DeathZone", (20, 30), (39.9, 0, 19.9))
BLOCK = item("LightBlock", (12, 12), 2)


def corridor(width):
    side = 20 - width / 2
    return [item("Wall", (x, 20), (side, 3, 6)) for x in (side / 2, 40 - side / 2)]


def zone(operation, at=(30, 5)):
    return item("DataZone", at, (3, 0, 3), operations=f"[{operation}]")


def button(operation, at=(30, 5)):
    return item("SpawnerButton", at, operations=f"[{operation}]")


FOOD = item("GoodGoalMulti", (5, 5), 1)
DOOR_WALL = item("Wall", (20, 20), (4, 3, 1))
DOOR = f"!toggleObject {{objectInitiallyPresent: true, spawnable: {DOOR_WALL}}}"
GOOD_REWARD = {"rewardNames": ["GoodGoal"], "rewardWeights": [1]}

SOLVABLE = {
    "a detour": task(AGENT, GOAL, item("Wall", (17, 20), (34, 3, 1))),
    "a door barely wide enough": task(AGENT, GOAL, *ring("Wall", 4, gap=1.1)),
    "a ramp at the back": task(AGENT, PLATFORM, HIGH_GOAL, item("Ramp", (20, 36), (4, 2, 4))),
    "a drop": task(item("Agent", (20, 4, 5)), item("Wall", (20, 5), 4), GOAL),
    "a narrow bridge": task(AGENT, GOAL, MOAT, item("Wall", (9, 20), (0.6, 0.12, 7))),
    "a jump": task(AGENT, GOAL, MOAT, item("Ramp", (9, 16), (6, 1, 4), 180)),
    "a tunnel": task(AGENT, GOAL, item("CylinderTunnel", (20, 30), 6, 90)),
    "between bad goals": task(AGENT, GOAL, *corridor(4), item("BadGoal", (19.2, 20), 2)),
    "several goals": task(
        AGENT, *(item("GoodGoalMulti", (x, z), 1) for x in (5, 35) for z in (9, 35)), GOAL, mark=4.4
    ),
    "eating, then waiting": task(
        AGENT, item("GoodGoalMulti", (5, 5), 3), GOAL, *BOXED_IN, mark=1.5
    ),
    "a bouncing goal": task(AGENT, item("GoodGoalBounce", (9, 30), 1, 70)),
    "a goal that comes out of the lava": task(
        AGENT, item("DeathZone", (20, 25), (40, 0, 30)), item("GoodGoalBounce", (9, 30), 1, 10)
    ),
    "a goal that must ripen": task(AGENT, item("RipenGoalEpEnding", (20, 9)), mark=2),
    "a goal that decays": task(AGENT, item("DecayGoalEpEnding", (20, 30)), mark=1.9),
    "little time": task(AGENT, GOAL, t=17),
    "a block in the door": task(AGENT, GOAL, *corridor(2.2), item("HeavyBlock", (20, 20), 2)),
    "a goal knocked off its post": task(
        AGENT, item("Wall", (20, 30), (0.2, 2, 0.2)), HIGH_GOAL, item("LightBlock", (17, 22), 3)
    ),
    "a frozen start": task(item("Agent", (20, 5), frozenAgentDelays=[3]), GOAL, t=30),
    "a button": task(AGENT, item("SpawnerButton", (9, 9), **GOOD_REWARD)),
    "a button that ends well": task(AGENT, button("!endEpisode {reward: 3}"), mark=2),
    "a button that opens a door": task(AGENT, GOAL, *corridor(4), button(DOOR)),
    "two presses": task(AGENT, button("!grantReward {}"), GOAL, mark=2.5),
    "a button whose goal is behind a door": task(
        AGENT, *corridor(4), button(DOOR), button(f"!spawnObject {{spawnable: {GOAL}}}", (9, 5))
    ),
    "waiting for a spawner's second goal": task(
        AGENT, item("SpawnerContainer", (20, 9), turn=180, timesBetweenSpawns=[5]), mark=1.5
    ),
    "a decoy that ends a meal": task(
        AGENT, item("DecoyGoalMulti", (20, 9), 1), FOOD, GOAL, *BOXED_IN, mark=0.7
    ),
    "food before a decaying goal": task(
        AGENT, item("DecayGoal", (20, 9), delays=[999]), FOOD, GOAL, mark=3.2
    ),
    "a bad goal as a door": chain([AGENT, item("BadGoal", (9, 9), 0.5)], [AGENT, GOAL]),
    "a zone as a door": chain([AGENT, zone("!endEpisode {reward: -0.2}")], [AGENT, GOAL]),
    "a dispenser": task(AGENT, item("SpawnerDispenserTall", (20, 20), spawnCounts=[4]), mark=2),
    "a tree": task(AGENT, item("SpawnerTree", (20, 20), spawnCounts=[2])),
    "a zone that ends well": task(AGENT, zone("!endEpisode {reward: 1}")),
    "a zone that spawns": task(AGENT, zone(f"!toggleObject {{spawnable: {GOAL}}}")),
    "a zone that opens a door": task(AGENT, GOAL, *corridor(4), zone(DOOR)),
    "a chain that needs the larger goal first": read(
        config(
            arena(AGENT, GOAL, item("GoodGoal", (35, 35), 3), mergeNextArena="true"),
            arena(AGENT, GOAL, mark=3),
        )
    )[0],
    "doing nothing": task(AGENT, mark=-1),
    "no time limit": task(AGENT, GOAL, t=0, mark=0.9),
    "a chain": read(config(arena(AGENT, GOAL, mergeNextArena="true"), arena(GOAL, mark=1.7)))[0],
}

IMPOSSIBLE = {
    "walled off": [
        task(AGENT, GOAL, *BOXED_IN),
        task(AGENT, GOAL, *ring("WallTransparent", 4, height=0.5, thickness=0.1)),
        task(AGENT, GOAL, *ring("Wall", 4, gap=0.85)),
        task(AGENT, GOAL, *corridor(0.8)),
        task(AGENT, GOAL, *BOXED_IN, item("DecoyGoal", (9, 9), 1)),
        task(item("Agent", (20, 2, 5)), item("GoodGoalBounce", (20, 30), 1, 30), *BOXED_IN),
        task(AGENT, GOAL, *ring("Wall", 4, height=8), item("Ramp", (9, 9), (4, 1, 4))),
        task(AGENT, GOAL, *BOXED_IN, item("GoodGoal", (5, 5), 0.5), mark=0.6),
        task(AGENT, GOAL, *BOXED_IN, item("LightBlock", (22, 31), 1)),
        task(AGENT, GOAL, *BOXED_IN, item("Ramp", (4, 4), (4, 2, 4))),
        task(*ON_A_PLATFORM, GOAL, *ring("Wall", 4, height=1)),
    ],
    "no way up": [
        task(AGENT, PLATFORM, HIGH_GOAL),
        task(AGENT, PLATFORM, HIGH_GOAL, item("Ramp", (4, 4), (4, 2, 4))),
    ],
    "no block can be pushed to it": [
        task(AGENT, GOAL, *BOXED_IN, BLOCK),
        task(AGENT, GOAL, *corridor(0.8), BLOCK),
        task(AGENT, GOAL, *BOXED_IN, BLOCK, item("BadGoal", (30, 9), 1)),
        task(AGENT, GOAL, *BOXED_IN, item("UBlock", (30, 8), (3, 1, 6))),
        task(AGENT, PLATFORM, HIGH_GOAL, BLOCK),
        task(*ON_A_PLATFORM, GOAL, *BOXED_IN, item("LightBlock", (5, 25), 2)),
    ],
    "crosses a death zone or a bad goal": [
        task(AGENT, GOAL, MOAT),
        task(*ON_A_PLATFORM, GOAL, MOAT),
        task(AGENT, GOAL, item("DeathZone", (20, 26), (40, 0, 4)), item("Ramp", (9, 4), (4, 1, 4))),
        task(*ON_A_DIVIDER, LAVA, item("GoodGoal", (30, 22), 1)),
        task(AGENT, GOAL, *ring("Wall", 3, gap=2.2), item("BadGoal", (20, 1, 27), 2)),
        task(AGENT, GOAL, *ring("DeathZone", 4, height=0)),
        task(AGENT, GOAL, *corridor(2.2), item("BadGoal", (20, 20), 2)),
    ],
    "too far for the time": [task(AGENT, GOAL, t=13), task(AGENT, GOAL, mark=0.96)],
    "too little reward": [
        task(AGENT, GOAL, item("GoodGoal", (5, 5), 1), mark=1.5),
        task(AGENT, *(item("DecayGoal", (x, 9)) for x in (9, 30)), mark=3),
        task(AGENT, FOOD, item("DecayGoal", (20, 9)), mark=3),
        task(AGENT, item("SpawnerButton", (9, 9), **GOOD_REWARD), mark=1.5),
        chain([AGENT, GOAL], [AGENT, FOOD, item("GoodGoalMulti", (9, 9), 1)], mark=2.5),
    ],
    "goes on to the next arena": [
        chain([AGENT, item("BadGoal", (9, 9), 2), MOAT], [AGENT, GOAL], mark=-5),
        chain([AGENT, item("DecoyGoalMulti", (9, 9), 1)], [AGENT, GOAL], mark=-5),
        chain([AGENT, GOAL, *BOXED_IN], [AGENT, GOAL], mark=-5),
    ],
    "no goal": [
        task(AGENT, item("BadGoal", (5, 5), 1)),
        task(AGENT, zone("!endEpisode {reward: -0.5}")),
        task(AGENT, item("SpawnerButton", (9, 9))),
        task(AGENT, button("!grantContinuousReward {rewardPerStep: 1}")),
    ],
    "merged arena 2": [
        read(config(arena(AGENT, GOAL, mergeNextArena="true"), arena(AGENT, GOAL, mark=2)))[0]
    ],
}


def assert_replays(played, seed=0, **options):
    verdict = solve(played, seed, **options)
    assert verdict.kind == "solvable", verdict.reason
    play = Play(played, seed, **options).do(*verdict.solution)
    assert play.info["passed"] and play.steps == len(verdict.solution)
    return verdict, play


@pytest.mark.parametrize("name", SOLVABLE)
def test_solutions_replay(name):
    assert_replays(SOLVABLE[name])


@pytest.mark.parametrize("options", [{"decisionPeriod": 1}, {"decisionPeriod": 10}], ids=str)
def test_solutions_follow_the_seed_and_the_options(options):
    scattered = task(item("GoodGoal", size=1), item("Wall", size=(9, 2, 1), turn=None))
    assert len({assert_replays(scattered, seed, **options)[0].solution for seed in range(4)}) == 4


def test_a_verdict_belongs_to_its_rules():
    food = [item("GoodGoalMulti", (20, z), 1) for z in (13, 24)]
    slow = task(AGENT, *food, item("GoodGoal", (20, 38), 1), t=15, mark=1.5)
    assert solve(slow).kind == "solvable"
    assert solve(slow, hardTimeLimit=True).kind == "impossible"


def test_the_spare_time_and_reward_are_reported():
    verdict, play = assert_replays(task(AGENT, GOAL, mark=0.5))
    assert verdict.spare["reward"] == pytest.approx(play.reward - 0.5, abs=1e-4)
    assert verdict.spare["steps"] == pytest.approx(417 - play.steps, abs=1)


@pytest.mark.parametrize(
    ("words", "played"), [(words, each) for words, tasks in IMPOSSIBLE.items() for each in tasks]
)
def test_impossible_tasks_are_explained(words, played):
    verdict = solve(played)
    assert (verdict.kind, verdict.solution) == ("impossible", None) and words in verdict.reason


def test_a_solution_goes_for_the_goal_even_where_waiting_passes():
    assert len(solve(task(AGENT, GOAL, t=0)).solution) < 40


def test_a_goal_that_comes_down_when_its_prop_is_eaten_is_not_ruled_out():
    prop, block = (
        item("DecoyGoalMulti", (20, 20), 2),
        item("LightBlock", (20, 2.01, 20), (2, 0.6, 2)),
    )
    stack = task(AGENT, prop, block, item("GoodGoal", (20, 2.62, 20), 4))
    assert (solve(stack, budget=9).kind, solve(stack).kind) == ("unknown", "solvable")


NOT_RULED_OUT = {
    "a leap from a divider": task(*ON_A_DIVIDER, LAVA, item("GoodGoal", (25, 22), 1)),
    "a leap over a wall": task(*ON_A_PLATFORM, GOAL, item("Wall", (20, 7.5), (40, 1, 0.5)), t=100),
    "a block that is pushed over lava": task(
        AGENT, item("GoodGoal", (20, 20), 1), MOAT, item("LightBlock", (20, 12), (2, 1, 8))
    ),
    "a pole that fits a slit": task(
        AGENT, GOAL, *ring("Wall", 2, gap=0.8), item("LightBlock", (20, 20), (0.5, 1, 9))
    ),
    "a low block as a step": task(
        AGENT, GOAL, *ring("Wall", 4, height=0.6), item("LBlock", (12, 12), (3, 0.3, 6))
    ),
}


@pytest.mark.parametrize("name", NOT_RULED_OUT)
def test_leaps_and_tools_that_may_work_are_not_ruled_out(name):
    assert solve(NOT_RULED_OUT[name], budget=9).kind == "unknown"


def test_a_verdict_says_when_the_solution_needs_a_leap():
    ramp, ledge = item("Ramp", (20, 10), (5, 1.5, 5), 180), item("Wall", (20, 30), (40, 1.5, 20))
    gap = task(AGENT, ramp, ledge, item("GoodGoal", (20, 1.5, 25), 1))
    for played in (SOLVABLE["a jump"], NOT_RULED_OUT["a leap over a wall"], gap):
        assert "needs a leap" in assert_replays(played)[0].reason
    for name in ("a drop", "a ramp at the back", "a narrow bridge"):
        assert "leap" not in solve(SOLVABLE[name]).reason


def test_check_prints_the_leap(tmp_path, capsys):
    (tmp_path / "jump.yaml").write_text(WORLD.write(SOLVABLE["a jump"]))
    assert main(["check", str(tmp_path / "jump.yaml")]) == 0
    assert "to spare. It needs a leap at (" in capsys.readouterr().out


def test_a_way_round_is_preferred_to_a_leap():
    lava, ramp = item("DeathZone", (17, 20), (34, 0, 4)), item("Ramp", (20, 16), (6, 1, 4), 180)
    played = task(AGENT, GOAL, lava, ramp)
    verdict, play = solve(played), Play(played)
    farthest = max(play.do(action).seen["position"][0] for action in verdict.solution)
    assert "leap" not in verdict.reason and play.info["passed"] and farthest > 34


@pytest.mark.parametrize("at", [(5, 30), (14, 35), (20, 38), (30, 36), (10, 25)])
def test_the_heuristic_agent_does_not_beat_a_solution(at):
    played = task(AGENT, item("GoodGoal", at, 1))
    play, agent = Play(played, **HeuristicAgent.env_options), HeuristicAgent(None, None)
    while not (play.terminated or play.truncated):
        play.do(agent.act(play.seen))
    assert play.info["passed"] and len(solve(played).solution) <= play.steps


def test_running_out_of_budget_is_unknown():
    assert solve(SOLVABLE["a jump"], budget=50).kind == "unknown"


def test_features_measure_distance_detour_and_climb():
    plain, detour, ramp = (
        WORLD.features(each, 0)
        for each in (task(AGENT, GOAL), SOLVABLE["a detour"], SOLVABLE["a ramp at the back"])
    )
    climb, ratio = "climb to goal (units)", "detour (ratio)"
    assert (plain["distance to goal (units)"], plain[climb], ramp[climb]) == (25, 0, 2)
    assert plain[ratio] < 1.05 and detour[ratio] > 1.4


def test_competition_tasks_that_agents_passed_are_proved(real_configs):
    rows = [row for row in real_configs.values() if row.get("olympics_teams_passed")][::6]
    kinds = [solve(read(r["yaml"])[0], budget=200_000, hardTimeLimit=True).kind for r in rows]
    assert "impossible" not in kinds and kinds.count("solvable") >= 0.93 * len(rows)


GOAL_NAME = st.sampled_from(
    ["GoodGoal", "BadGoal", "DecayGoal", "BadGoalMulti", "DecoyGoalMulti", *["GoodGoalMulti"] * 3]
)
GOALS = st.lists(st.tuples(GOAL_NAME, st.floats(0.5, 3), st.booleans()), max_size=5)


def in_line(goals):
    """The agent, and goals ahead of it. Some come from a zone that it starts in."""
    items = [AGENT]
    for number, (name, size, is_listed) in enumerate(goals):
        goal = item(name, (20, 9 + 4 * number), size)
        items.append(goal if is_listed else zone(f"!spawnObject {{spawnable: {goal}}}", (20, 5)))
    return items


@given(GOALS, st.booleans(), st.integers(0, 60))
def test_no_episode_gives_more_than_is_on_offer(goals, is_hard, steps):
    play = Play(task(*in_line(goals), t=30), hardTimeLimit=is_hard)
    bound = most_reward(play.sim, 1.0)
    assert play.hold(3, steps).hold(0).reward <= bound + 1e-9


@given(GOALS, GOALS, st.booleans(), st.integers(0, 90))
def test_no_chain_that_was_passed_is_ruled_out(first, second, is_hard, steps):
    def playing(mark):
        played = chain(in_line(first), in_line(second), mark=mark, t=30)
        return played, Play(played, hardTimeLimit=is_hard).hold(3, steps).hold(0)

    played, play = playing(round(playing(0)[1].reward - 1e-5, 6))
    options = WORLD.read_options({"hardTimeLimit": is_hard})
    assert not (play.info["passed"] and find_shortfall(played, 0, options, by_reach=False))
