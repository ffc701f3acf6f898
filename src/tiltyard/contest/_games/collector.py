"""Collector: one agent gathers targets among obstacles."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from tiltyard.contest._controllers.program import ControllerBatch
from tiltyard.contest._games import engine
from tiltyard.contest._games.engine import ANY_ITEM, ActionLog
from tiltyard.contest._games.game import TEAM_COLOURS, Game, Lineup
from tiltyard.contest._games.geometry import meets_square
from tiltyard.contest._games.scene import Scene, Table, Thing
from tiltyard.core._kernels import inner_kernel, kernel
from tiltyard.core._options import Number, Option

HALF_ARENA = 10.0
PLACING_TRIES = 10_000
_TARGET_RAY_RADIUS = 0.1245  # in GIANT's scene the rays pass above a target's centre
_SCENERY = [
    Thing("Obstacle", 4.67, -5.73, -20.737, size=(2, 1), colour="#8c6d46"),
    Thing("Obstacle", 1.12, 5.77, 97.878, size=(2, 1), colour="#8c6d46"),
    Thing("Obstacle", -5.8953, -0.157, 23.294, size=(2, 1), colour="#8c6d46"),
    *(Thing("Wall", 0, y, size=(20, 0.5)) for y in (10, -10)),
    *(Thing("Wall", x, 0, size=(0.5, 20)) for x in (10, -10)),
]


class Collector(Game):
    name = "collector"
    lineups: ClassVar[Mapping[str, Lineup]] = {"Base": Lineup(1)}
    slots = ("moveForwardDirection", "rotateDirection")
    settings: ClassVar[Mapping[str, Any]] = {
        "EvaluatorType": 0,
        "MaxRayDegrees": 70,
        "SphereCastRadius": 0.5,
        "RayLength": 15,
        "TargetGameObjects": "Wall,Obstacle,Object1",
        "DetectableTags": "Wall,Obstacle,Object1",
    }
    weights: ClassVar[Mapping[str, float]] = {
        "TargetsAcquired": -500,
        "SectorExploration": -50,
        "TimePenalty": 25,
    }
    parameters: ClassVar[Mapping[str, Option]] = {
        "GameMode": Number(1, 0, 1),
        "MaxTargets": Number(10, 1, 100_000),
        "StartNumberOfTargets": Number(1, 1, 100),
        "ArenaOffset": Number(0.0, 0.0, 10.0),
        "AgentMoveSpeed": Number(10.0, 0.0, 1000.0),
        "AgentRotationSpeed": Number(180.0, 0.0, 1e4),
        "TargetMinDistanceFromAgents": Number(10.0, 0.0, 1000.0),
        "TargetToTargetMinDistance": Number(10.0, 0.0, 1000.0),
    }

    def lay_out(self) -> Sequence[Thing]:
        agent = Thing("Agent", team=0, is_present=False, colour=TEAM_COLOURS[0])
        target = Thing("Object1", radius=0.3, is_solid=False, is_present=False, colour="#2da44e")
        return [agent, *[target] * self.config.parameters["StartNumberOfTargets"], *_SCENERY]

    def start(self) -> None:
        self._rules = self._parameter_table(taken=0)
        self.bodies["ray_radius"][~self.bodies["is_solid"]] = _TARGET_RAY_RADIUS
        _start(self.scene, self._rules)

    def advance(self) -> None:
        _advance(self.scene, self._rules)

    def play(self, batch: ControllerBatch, action_log: ActionLog) -> None:
        _play(self.scene, self._rules, batch, action_log)

    def ratios(self, agent: int) -> Mapping[str, float]:
        elapsed = self.steps / self.config.steps
        return {
            "TargetsAcquired": self._rules[0].taken / self._rules[0].MaxTargets,
            "SectorExploration": int(self.bodies[agent].sectors).bit_count() / 25,
            "TimePenalty": int(elapsed) if self.config.quirks else elapsed,
        }

    def tally(self, team: int) -> str:
        return f"targets: {self._rules[0].taken:.0f}"


@kernel
def _start(scene: Scene, rules: Table) -> None:
    span = HALF_ARENA - rules[0].ArenaOffset
    engine.scatter(scene, 0, span, 0.0, 0.0, ANY_ITEM, True, PLACING_TRIES)
    for target in range(1, int(rules[0].StartNumberOfTargets) + 1):
        _spawn_target(scene, rules, target)


@kernel
def _play(scene: Scene, rules: Table, batch: ControllerBatch, action_log: ActionLog) -> None:
    while not scene.clock[0].is_over:
        engine.choose_actions(scene, batch, action_log)
        _advance(scene, rules)


@kernel
def _advance(scene: Scene, rules: Table) -> None:
    engine.begin_decision(scene)
    me, game = scene.bodies[0], rules[0]
    while True:
        engine.drive(scene, 0, game.AgentMoveSpeed, game.AgentRotationSpeed)
        engine.tick_clock(scene)
        for target in range(1, int(game.StartNumberOfTargets) + 1):
            if meets_square(scene.bodies[target], me.x, me.y, 1.0, me.heading):
                game.taken = min(game.taken + 1, game.MaxTargets)
                scene.clock[0].is_over = game.GameMode == 0 or game.taken == game.MaxTargets
                _spawn_target(scene, rules, target)
        engine.visit_sector(me, 4.0, 5, 5)
        if engine.end_step(scene):
            return


@inner_kernel
def _spawn_target(scene: Scene, rules: Table, target: int) -> None:
    game = rules[0]
    from_agent, from_targets = game.TargetMinDistanceFromAgents, game.TargetToTargetMinDistance
    span = HALF_ARENA - game.ArenaOffset
    engine.scatter(scene, target, span, from_agent, from_targets, ANY_ITEM, True, PLACING_TRIES)
