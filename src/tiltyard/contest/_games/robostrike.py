"""RoboStrike: tanks collect ammunition and shoot at each other.

Bodies are the tanks, each tank's missiles, the pick-ups, then the walls.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiltyard.contest._controllers import interface
from tiltyard.contest._controllers.dotnet_random import draw
from tiltyard.contest._controllers.interface import AMMO, HEALTH, SHIELD
from tiltyard.contest._controllers.program import ControllerBatch
from tiltyard.contest._games import engine
from tiltyard.contest._games.engine import ANY_ITEM, ActionLog
from tiltyard.contest._games.game import TEAM_COLOURS, Game, Lineup, fraction
from tiltyard.contest._games.geometry import direction, gap
from tiltyard.contest._games.scene import NOBODY, Scene, Table, Thing, add_margins, table
from tiltyard.core._kernels import inner_kernel, kernel
from tiltyard.core._options import Number, Option

HALF_ARENA = 10.0
MUZZLE = 0.6
BLAST_RADIUS = 0.225
PLACING_TRIES = 101
DEATHMATCH = 1

_SPAWNS = ((-8.5, -8.5, 45), (8.5, 8.5, 225), (8.5, -8.5, 135), (-8.5, 8.5, 315))
_WALLS = [
    *(Thing("Wall", x, 0, size=(1, 20)) for x in (-10.5, 10.5)),
    *(Thing("Wall", 0, y, size=(22, 1)) for y in (10.5, -10.5)),
]
_PICK_UPS = (  # in the order in which they are first placed
    ("Health", "Object3", "#2da44e"),
    ("Ammo", "Object2", "#e69f00"),
    ("Shield", "Object4", "#56b4e9"),
)
_TANK_COUNTS = "fired hits hits_taken kills spawns life longest_life"
_MAX_MISSILES = 200  # in flight from one tank


def _stock(default: float) -> Number:
    return Number(default, 0.0, 1e5)


class RoboStrike(Game):
    name = "robostrike"
    lineups: ClassVar[Mapping[str, Lineup]] = {"1v1": Lineup(2), "4_FFA": Lineup(4)}
    slots = ("moveForwardDirection", "rotateDirection", "rotateTurretDirection", "shootMissile")
    gauges = ("health", "shield", "ammo")
    keys: ClassVar[Mapping[str, tuple[str, int]]] = {
        **Game.keys,
        "q": ("rotateTurretDirection", 1),
        "e": ("rotateTurretDirection", 2),
        "space": ("shootMissile", 1),
    }
    settings: ClassVar[Mapping[str, Any]] = {
        "SimulationSteps": 2000,
        "RayStartOffset": 0.8,
        "TargetGameObjects": "Agent,Wall,Object1,Object2,Object3,Object4",
    }
    weights: ClassVar[Mapping[str, float]] = {
        "SectorExploration": -5,
        "PowerUp_Pickup_Health": -10,
        "PowerUp_Pickup_Ammo": -15,
        "PowerUp_Pickup_Shield": -5,
        "MissilesFired": -50,
        "MissilesFiredAccuracy": -200,
        "SurvivalBonus": -5,
        "OpponentTrackingBonus": -5,
        "OpponentDestroyedBonus": -500,
        "DamageTakenPenalty": 50,
    }
    parameters: ClassVar[Mapping[str, Option]] = {
        "GameScenarioType": Number(1, 0, 1),
        "AgentRespawnType": Number(0, 0, 1),
        "ArenaOffset": Number(3.0, 0.0, 10.0),
        "AgentMoveSpeed": Number(8.0, 0.0, 1000.0),
        "AgentRotationSpeed": Number(150.0, 0.0, 1e4),
        "AgentTurrentRotationSpeed": Number(180.0, 0.0, 1e4),
        "AgentStartHealth": Number(10.0, 0.001, 1e5),
        "AgentStartShield": _stock(0),
        "AgentStartAmmo": _stock(0),
        "MaxHealth": _stock(10),
        "MaxShield": _stock(10),
        "MaxAmmo": _stock(20),
        "HealthPowerUpValue": _stock(5),
        "ShieldPowerUpValue": _stock(5),
        "AmmoPowerUpValue": _stock(10),
        "HealthBoxSpawnAmount": Number(1, 0, 100),
        "ShieldBoxSpawnAmount": Number(1, 0, 100),
        "AmmoBoxSpawnAmount": Number(2, 0, 100),
        "MinPowerUpDistance": Number(8.0, 0.0, 1000.0),
        "MinPowerUpDistanceFromAgents": Number(8.0, 0.0, 1000.0),
        "MissileDamage": _stock(2),
        "MissileShootCooldown": Number(1.0, 0.0, 1000.0),
        "MissleLaunchSpeed": Number(20.0, 0.0, 1000.0),
        "DestroyMissileAfter": Number(1.0, 0.0, 1000.0),
    }

    def lay_out(self) -> Sequence[Thing]:
        given, teams = self.config.parameters, range(self.lineup.teams)
        tanks = [Thing("Agent", *_SPAWNS[t], team=t, colour=TEAM_COLOURS[t]) for t in teams]
        in_flight = math.ceil(given["DestroyMissileAfter"] / self._cooldown_s) + 1
        missile = Thing("Object1", radius=0.125, is_present=False, colour="#cf222e")
        self._missiles = min(in_flight, _MAX_MISSILES)
        pick_ups = [
            Thing(tag, is_solid=False, is_present=False, colour=colour)
            for kind, tag, colour in _PICK_UPS
            for _ in range(given[f"{kind}BoxSpawnAmount"])
        ]
        return [*tanks, *[missile] * (self._missiles * len(tanks)), *pick_ups, *_WALLS]

    def start(self) -> None:
        add_margins(self.bodies)
        self._state = _RoboStrikeState(
            rules=self._parameter_table(),
            tanks=table(self.lineup.teams, real="loaded_s", whole=_TANK_COUNTS),
            missiles=np.zeros((self.lineup.teams, self._missiles)),
            taken=np.zeros((self.lineup.teams, len(self.gauges)), np.int64),
            spawned=np.zeros(len(self.gauges), np.int64),
        )
        _start(self.scene, self._state)

    def advance(self) -> None:
        _advance(self.scene, self._state)

    def play(self, batch: ControllerBatch, action_log: ActionLog) -> None:
        _play(self.scene, self._state, batch, action_log)

    def ratios(self, agent: int) -> Mapping[str, float]:
        _, tanks, _, taken, spawned = self._state
        me, body, steps = tanks[agent], self.bodies[agent], self.steps
        possible_shots = steps * self.config.step_s / self._cooldown_s
        return {
            "SectorExploration": int(body.sectors).bit_count() / (17 if self.config.quirks else 16),
            "PowerUp_Pickup_Health": fraction(taken[agent, HEALTH], spawned[HEALTH]),
            "PowerUp_Pickup_Ammo": fraction(taken[agent, AMMO], spawned[AMMO]),
            "PowerUp_Pickup_Shield": fraction(taken[agent, SHIELD], spawned[SHIELD]),
            "MissilesFired": fraction(me.fired, max(possible_shots, me.fired)),
            "MissilesFiredAccuracy": fraction(me.hits, me.fired),
            "SurvivalBonus": fraction(me.longest_life, steps),
            "OpponentTrackingBonus": fraction(body.sightings, self.scene.clock[0].decisions),
            "OpponentDestroyedBonus": fraction(me.kills, tanks["spawns"].sum() - me.spawns),
            "DamageTakenPenalty": fraction(me.hits_taken, tanks["fired"].sum() - me.fired),
        }

    def terms(self, agent: int) -> dict[str, float]:
        is_doubled = self.config.quirks and self.config.parameters["GameScenarioType"] == 0
        return {name: value * (1 + is_doubled) for name, value in super().terms(agent).items()}

    def state(self, agent: int) -> Sequence[float]:
        aim = math.radians(self.bodies[agent].aim)
        is_loaded = self.scene.clock[0].time_s >= self._state.tanks[agent].loaded_s
        stocks = self.scene.readings.gauges[agent, : len(self.gauges)]
        return [*super().state(agent), math.cos(aim), math.sin(aim), *stocks, is_loaded]

    def tally(self, team: int) -> str:
        return f"kills: {self._state.tanks[team].kills}"

    @property
    def _cooldown_s(self) -> float:
        return float(max(self.config.parameters["MissileShootCooldown"], self.config.step_s))


class _RoboStrikeState(NamedTuple):
    rules: Table  # one row, of the configuration's parameters
    tanks: Table
    missiles: NDArray[np.float64]  # (tanks, missiles) when each runs out
    taken: NDArray[np.int64]  # (tanks, stocks) pick-ups
    spawned: NDArray[np.int64]  # (stocks,)


@kernel
def _start(scene: Scene, state: _RoboStrikeState) -> None:
    for tank in range(len(state.tanks)):
        draw(scene.stream)  # GIANT spends a number on each team
        _restock(scene, state, tank)
    for index in range(len(scene.bodies)):
        if not scene.bodies[index].is_solid:
            _spawn_pick_up(scene, state, index, scene.bodies[index].tag)


@kernel
def _play(
    scene: Scene, state: _RoboStrikeState, batch: ControllerBatch, action_log: ActionLog
) -> None:
    while not scene.clock[0].is_over:
        engine.choose_actions(scene, batch, action_log)
        _advance(scene, state)


@kernel
def _advance(scene: Scene, state: _RoboStrikeState) -> None:
    engine.begin_decision(scene)
    while True:
        _step(scene, state)
        if engine.end_step(scene):
            return


@inner_kernel
def _step(scene: Scene, state: _RoboStrikeState) -> None:
    tanks, rules = range(len(state.tanks)), state.rules[0]
    for tank in tanks:
        if scene.bodies[tank].is_present:
            _act(scene, state, tank)
    engine.tick_clock(scene)
    for tank in tanks:
        if scene.bodies[tank].is_present:
            _pick_up(scene, state, tank)
    for tank in tanks:
        for number in range(state.missiles.shape[1]):
            _fly(scene, state, tank, number)
    alive = 0
    for tank in tanks:
        if scene.bodies[tank].is_present:
            alive += 1
            engine.visit_sector(scene.bodies[tank], 5.0, 4, 4)
            me = state.tanks[tank]
            me.life += 1
            me.longest_life = max(me.longest_life, me.life)
    scene.clock[0].is_over = alive <= 1 and not rules.quirks


@inner_kernel
def _act(scene: Scene, state: _RoboStrikeState, tank: int) -> None:
    rules, clock, body, me = state.rules[0], scene.clock[0], scene.bodies[tank], state.tanks[tank]
    engine.drive(scene, tank, rules.AgentMoveSpeed, rules.AgentRotationSpeed)
    efforts = scene.efforts[tank]
    body.aim += efforts[interface.TURRET] * rules.AgentTurrentRotationSpeed * clock.step_s
    stocks = scene.readings.gauges[tank]
    if efforts[interface.SHOOT] <= 0 or stocks[AMMO] <= 0 or clock.time_s < me.loaded_s:
        return
    number = me.fired % state.missiles.shape[1]
    missile = scene.bodies[_missile_index(state, tank, number)]
    dx, dy = direction(body.heading + body.aim)
    engine.place(missile, body.x + MUZZLE * dx, body.y + MUZZLE * dy)
    missile.vx, missile.vy = rules.MissleLaunchSpeed * dx, rules.MissleLaunchSpeed * dy
    state.missiles[tank, number] = engine.time_after(scene, rules.DestroyMissileAfter)
    me.loaded_s = engine.time_after(scene, rules.MissileShootCooldown)
    me.fired += 1
    stocks[AMMO] = max(stocks[AMMO] - 1, 0)


@inner_kernel
def _missile_index(state: _RoboStrikeState, tank: int, number: int) -> int:
    return int(len(state.tanks) + tank * state.missiles.shape[1] + number)


@inner_kernel
def _fly(scene: Scene, state: _RoboStrikeState, tank: int, number: int) -> None:
    own = _missile_index(state, tank, number)
    missile, clock = scene.bodies[own], scene.clock[0]
    if not missile.is_present:
        return
    missile.x += missile.vx * clock.step_s
    missile.y += missile.vy * clock.step_s
    met = NOBODY
    for index in range(len(scene.bodies)):
        body = scene.bodies[index]
        is_in_the_way = body.is_present and body.is_solid and index != own and index != tank
        if is_in_the_way and gap(body, missile.x, missile.y) < BLAST_RADIUS:
            met = index
            break
    missile.is_present = met == NOBODY and clock.time_s < state.missiles[tank, number]
    if 0 <= met < len(state.tanks):
        _hit(scene, state, tank, met)


@inner_kernel
def _hit(scene: Scene, state: _RoboStrikeState, shooter: int, victim: int) -> None:
    rules, stocks = state.rules[0], scene.readings.gauges[victim]
    state.tanks[shooter].hits += 1
    state.tanks[victim].hits_taken += 1
    if stocks[SHIELD] > 0:
        stocks[HEALTH] -= rules.MissileDamage / 2
        is_spent = stocks[SHIELD] < 2 * rules.MissileDamage
        stocks[SHIELD] = 0 if is_spent else stocks[SHIELD] - rules.MissileDamage
    else:
        stocks[HEALTH] -= rules.MissileDamage
    if stocks[HEALTH] > 0:
        return
    if rules.GameScenarioType != DEATHMATCH:
        scene.bodies[victim].is_present = False
        state.tanks[shooter].kills += not rules.quirks
        return
    state.tanks[shooter].kills += 1
    _restock(scene, state, victim)
    engine.reset_pose(scene.bodies[victim])
    if rules.AgentRespawnType:
        span, apart = HALF_ARENA - rules.ArenaOffset, rules.MinPowerUpDistanceFromAgents
        engine.scatter(scene, victim, span, apart, 0.0, ANY_ITEM, True, PLACING_TRIES)


@inner_kernel
def _restock(scene: Scene, state: _RoboStrikeState, tank: int) -> None:
    rules, stocks = state.rules[0], scene.readings.gauges[tank]
    stocks[HEALTH], stocks[SHIELD] = rules.AgentStartHealth, rules.AgentStartShield
    stocks[AMMO] = rules.AgentStartAmmo
    state.tanks[tank].spawns += 1
    state.tanks[tank].life = 0


@inner_kernel
def _pick_up(scene: Scene, state: _RoboStrikeState, tank: int) -> None:
    rules, me, stocks = state.rules[0], scene.bodies[tank], scene.readings.gauges[tank]
    most = rules.MaxHealth, rules.MaxShield, rules.MaxAmmo
    gains = rules.HealthPowerUpValue, rules.ShieldPowerUpValue, rules.AmmoPowerUpValue
    for index in range(len(scene.bodies)):
        item = scene.bodies[index]
        stock = _stock_of(item.tag)
        if not item.is_solid and stocks[stock] < most[stock] and gap(item, me.x, me.y) < me.radius:
            stocks[stock] = min(stocks[stock] + gains[stock], most[stock])
            state.taken[tank, stock] += 1
            item.is_present = False
            _spawn_pick_up(scene, state, index, ANY_ITEM)


@inner_kernel
def _spawn_pick_up(scene: Scene, state: _RoboStrikeState, index: int, kept_from: int) -> None:
    rules = state.rules[0]
    span, from_tanks = HALF_ARENA - rules.ArenaOffset, rules.MinPowerUpDistanceFromAgents
    apart = rules.MinPowerUpDistance
    engine.scatter(scene, index, span, from_tanks, apart, kept_from, False, PLACING_TRIES)
    state.spawned[_stock_of(scene.bodies[index].tag)] += 1


@inner_kernel
def _stock_of(tag: int) -> int:
    return AMMO if tag == interface.OBJECT2 else HEALTH if tag == interface.OBJECT3 else SHIELD
