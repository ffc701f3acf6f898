"""RoboStrike: tanks collect ammunition and shoot at each other."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from tiltyard.contest._controllers.program import Minds
from tiltyard.contest._controllers.senses import AMMO, HEALTH, SHIELD
from tiltyard.contest._games import robostrike_rules as rules
from tiltyard.contest._games.engine import Tape
from tiltyard.contest._games.game import TEAM_COLOURS, Game, Lineup, share
from tiltyard.contest._games.scene import Thing, add_box2d_margins, numbers, table
from tiltyard.core._options import Number, Option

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
        add_box2d_margins(self.bodies)
        given = {key: self.config.parameters[key] for key in self.parameters}
        self._battle = rules.Battle(
            rules=numbers(given | {"quirks": self.config.quirks}),
            tanks=table(
                self.lineup.teams,
                real="loaded_s",
                whole="fired hits hits_taken kills spawns life longest_life",
            ),
            missiles=np.zeros((self.lineup.teams, self._missiles)),
            taken=np.zeros((self.lineup.teams, len(self.gauges)), np.int64),
            spawned=np.zeros(len(self.gauges), np.int64),
        )
        rules.start(self.scene, self._battle)

    def advance(self) -> None:
        rules.advance(self.scene, self._battle)

    def play(self, minds: Minds, tape: Tape) -> None:
        rules.play(self.scene, self._battle, minds, tape)

    def ratios(self, agent: int) -> Mapping[str, float]:
        _, tanks, _, taken, spawned = self._battle
        me, body, steps = tanks[agent], self.bodies[agent], self.steps
        chances = steps * self.config.step_s / self._cooldown_s
        return {
            "SectorExploration": int(body.sectors).bit_count() / (17 if self.config.quirks else 16),
            "PowerUp_Pickup_Health": share(taken[agent, HEALTH], spawned[HEALTH]),
            "PowerUp_Pickup_Ammo": share(taken[agent, AMMO], spawned[AMMO]),
            "PowerUp_Pickup_Shield": share(taken[agent, SHIELD], spawned[SHIELD]),
            "MissilesFired": share(me.fired, max(chances, me.fired)),
            "MissilesFiredAccuracy": share(me.hits, me.fired),
            "SurvivalBonus": share(me.longest_life, steps),
            "OpponentTrackingBonus": share(body.sightings, self.scene.clock[0].decisions),
            "OpponentDestroyedBonus": share(me.kills, tanks["spawns"].sum() - me.spawns),
            "DamageTakenPenalty": share(me.hits_taken, tanks["fired"].sum() - me.fired),
        }

    def terms(self, agent: int) -> dict[str, float]:
        is_doubled = self.config.quirks and self.config.parameters["GameScenarioType"] == 0
        return {name: value * (1 + is_doubled) for name, value in super().terms(agent).items()}

    def state(self, agent: int) -> Sequence[float]:
        aim = math.radians(self.bodies[agent].aim)
        is_loaded = self.scene.clock[0].time_s >= self._battle.tanks[agent].loaded_s
        stocks = self.scene.senses.gauges[agent, : len(self.gauges)]
        return [*super().state(agent), math.cos(aim), math.sin(aim), *stocks, is_loaded]

    def tally(self, team: int) -> str:
        return f"kills: {self._battle.tanks[team].kills}"

    @property
    def _cooldown_s(self) -> float:
        return float(max(self.config.parameters["MissileShootCooldown"], self.config.step_s))
