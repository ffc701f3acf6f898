"""The rules of the three games, and Unity's recorded results."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tiltyard.contest._controllers.dotnet_random import draw, new_stream
from tiltyard.contest._controllers.interface import (
    AMMO,
    FORWARD,
    HEALTH,
    SHIELD,
    SHOOT,
    SIDE,
    TURN,
    TURRET,
)
from tiltyard.contest._games.config import load_config

ROOT = Path(__file__).parents[2]
NO_PICK_UPS = {f"{kind}BoxSpawnAmount": 0 for kind in ("Health", "Ammo", "Shield")}
ARMED = NO_PICK_UPS | {"AgentStartAmmo": 20}


def start(game, environment=None, seed=1, quirks=False, **changes):
    config = load_config(game, changes, quirks=quirks)
    return config.start(environment or config.environments[0], seed)


def hold(game, decisions, **efforts):
    """Give the first agent these efforts."""
    slots = {"forward": FORWARD, "side": SIDE, "turn": TURN, "turret": TURRET, "shoot": SHOOT}
    game.scene.efforts[0] = 0
    for name, effort in efforts.items():
        game.scene.efforts[0, slots[name]] = effort
    for _ in range(decisions):
        if not game.is_over:
            game.advance()


def put(game, body, x, y, heading=0):
    record = game.bodies[body]
    record.x, record.y, record.seen_x, record.seen_y, record.heading = x, y, x, y, heading


def duel(**changes):
    game = start("robostrike", **ARMED | changes)
    put(game, 0, 0, 0)
    put(game, 1, 4, 0)
    return game


@pytest.mark.parametrize(
    ("game", "least"), [("collector", 20), ("robostrike", 100), ("soccer2D", 68)]
)
def test_unitys_values_are_matched(shared, game, least):
    compared = runpy.run_path(str(ROOT / "benchmarks" / "contest.py"))["compared"]
    assert sum(same for same, _ in compared(game)) >= least


def test_the_random_stream_is_dotnets(shared):
    vectors = json.loads((shared / "contest/reference/dotnet_random.json").read_text())
    for seed, expected in vectors["first_draws"].items():
        stream = new_stream(int(seed))
        assert [draw(stream) for _ in expected] == pytest.approx(expected, abs=1e-15)


@given(st.integers(-(2**31), 2**31 - 1))
def test_any_seed_draws_from_0_up_to_1(seed):
    stream = new_stream(seed)
    assert all(0 <= draw(stream) < 1 for _ in range(120))


def test_a_blocked_tank_neither_moves_nor_turns_but_its_turret_does():
    game = duel()
    put(game, 0, 9.45, 0)
    hold(game, 5, forward=1, turn=1, turret=1)
    me = game.bodies[0]
    assert (me.x, me.heading, me.aim) == pytest.approx((9.45, 0, 36))


def test_continuous_efforts_scale_speed_and_turning():
    game = duel()
    hold(game, 5, forward=-0.5)
    hold(game, 5, turn=0.1)
    assert (game.bodies[0].x, game.bodies[0].heading) == pytest.approx((-0.8, 3), abs=1e-4)


def test_five_hits_kill_and_the_victim_restarts_at_its_spawn():
    game = duel()
    hold(game, 20, shoot=1)
    assert list(game.scene.readings.gauges[:, [HEALTH, AMMO]].ravel()) == [10, 19, 8, 20]
    hold(game, 100, shoot=1)
    assert (game.bodies[1].x, game.scene.readings.gauges[1, HEALTH]) == (8.5, 10)
    assert game.terms(0)["OpponentDestroyedBonus"] == -250
    assert game.terms(0)["MissilesFiredAccuracy"] == -200
    assert game.terms(1)["DamageTakenPenalty"] == 50


def test_a_random_respawn_is_away_from_the_spawn_and_the_shooter():
    game = duel(AgentRespawnType=1, AgentStartHealth=1)
    hold(game, 10, shoot=1)
    victim = game.bodies[1]
    assert max(abs(victim.x), abs(victim.y)) <= 7
    assert np.hypot(victim.x, victim.y) >= 8


@pytest.mark.parametrize(("shield", "left"), [(10, 8), (4, 2), (3, 0)])
def test_a_shield_halves_damage(shield, left):
    game = duel(AgentStartShield=shield)
    hold(game, 20, shoot=1)
    assert list(game.scene.readings.gauges[1, [HEALTH, SHIELD]]) == [9, left]


def test_last_tank_standing_ends_the_match_but_not_under_quirks():
    fixed, quirky = (duel(GameScenarioType=0, quirks=quirks) for quirks in (False, True))
    for game in (fixed, quirky):
        hold(game, 1000, shoot=1)
    assert (fixed.steps < 300, quirky.steps) == (True, 2000)
    assert [game.terms(0)["OpponentDestroyedBonus"] for game in (fixed, quirky)] == [-500, 0]
    assert [game.terms(0)["SurvivalBonus"] for game in (fixed, quirky)] == [-5, -10]
    assert [game.ratios(0)["SectorExploration"] for game in (fixed, quirky)] == [1 / 16, 1 / 17]


def test_a_pick_up_is_replaced_and_a_full_stock_leaves_it():
    game = start("robostrike")
    health, ammo = np.flatnonzero(~game.bodies["is_solid"])[:2]
    for item, is_taken in ((health, False), (ammo, True)):
        x, y = game.bodies[item].x, game.bodies[item].y
        put(game, 0, x, y)
        hold(game, 1)
        assert (game.bodies[item].x != x) == is_taken
    assert game.terms(0)["PowerUp_Pickup_Ammo"] == -5


@pytest.mark.parametrize("quirks", [False, True])
def test_a_goal_is_credited_and_play_restarts(quirks):
    game = start("soccer", quirks=quirks)
    put(game, 0, -3, 0)
    while game.tally(0) == "goals: 0" and game.steps < 500:
        hold(game, 1, forward=1)
    me, ball = game.bodies[0], game.bodies[4]
    assert game.terms(0)["GoalsScored"] == -150
    assert game.terms(0)["PassesToOponentGoal"] < 0
    assert (me.x, me.y, ball.x) == (-4, 1.6, 0)
    assert ball.vx > 0.8
    assert (me.vx > 0, ball.vy == 0, game.terms(0)["TimeLookingAtBall"] == 0) == (quirks,) * 3


def test_a_goal_that_nobody_kicked_counts_for_the_side_alone():
    game = start("soccer", GameScenarioType=0)
    game.bodies[4].vx = -12
    hold(game, 200)
    assert (game.is_over, game.tally(1)) == (True, "goals: 1")
    assert not any(game.terms(agent)["GoalsScored"] for agent in range(4))


def test_left_is_to_the_players_left():
    game = start("soccer")
    hold(game, 10, side=1)
    assert (game.bodies[0].x, game.bodies[0].y > 1.7) == (-4, True)


@pytest.mark.parametrize(("quirks", "penalty"), [(False, pytest.approx(0.0167)), (True, 0)])
def test_collector_ends_at_the_first_target_in_mode_0(quirks, penalty):
    game = start("collector", GameMode=0, quirks=quirks)
    game.scene.clock["step"] = 1
    put(game, 0, game.bodies[1].x, game.bodies[1].y)
    hold(game, 5)
    assert (game.steps, game.terms(0)["TargetsAcquired"]) == (2, -50)
    assert game.terms(0)["TimePenalty"] == penalty


def test_a_placement_that_cannot_be_met_still_ends():
    assert start("collector", TargetMinDistanceFromAgents=500).bodies[1].is_present


@settings(max_examples=25)
@given(
    st.sampled_from([("robostrike", "4_FFA"), ("soccer", "2v2"), ("collector", "Base")]),
    st.integers(0, 2**31 - 1),
)
def test_nothing_leaves_the_arena_or_enters_a_wall(place, seed):
    changes = {"AgentStartAmmo": 20} if place[0] == "robostrike" else {}
    game, random = start(*place, seed, **changes), np.random.default_rng(seed)
    limits = {"robostrike": (9.5, 9.5), "soccer": (9.02, 3.82), "collector": (9.26, 9.26)}[place[0]]
    discs = game.lineup.agents + (place[0] == "soccer")
    while not game.is_over:
        if game.steps % 50 == 0:
            game.scene.efforts[:] = random.uniform(-1, 1, game.scene.efforts.shape)
        game.advance()
        assert abs(game.bodies["x"][:discs]).max() <= limits[0]
        assert abs(game.bodies["y"][:discs]).max() <= limits[1]
    for agent in range(game.lineup.agents):
        assert all(0 <= ratio <= 1 for ratio in game.ratios(agent).values())
