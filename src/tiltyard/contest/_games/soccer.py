"""Soccer: two players a side push a ball into the other side's goal."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from tiltyard.contest._controllers.program import Minds
from tiltyard.contest._games import soccer_rules as rules
from tiltyard.contest._games.engine import Tape
from tiltyard.contest._games.game import TEAM_COLOURS, Game, Lineup, share
from tiltyard.contest._games.scene import Thing, add_box2d_margins, numbers, table
from tiltyard.core._options import Number, Option

_SIDES = (-1, 1)
_THINGS = [
    *(
        Thing("Agent", 4 * side, y, 90 + 90 * side, team=team, colour=TEAM_COLOURS[team])
        for team, side in enumerate(_SIDES)
        for y in (1.6, -1.6)
    ),
    Thing("Object1", colour="#22272e"),
    Thing("Object2", -8.5, 0, size=(2, 3), is_solid=False, colour="#b3d5e8"),
    Thing("Object3", 8.5, 0, size=(2, 3), is_solid=False, colour="#e3c4e1"),
    *(Thing("Wall", 0, 4.4 * side, size=(15, 0.2)) for side in _SIDES),
    *(Thing("Wall", 7.4 * side, y, size=(0.2, 3)) for side in _SIDES for y in (3, -3)),
    *(Thing("Wall", 9.6 * side, 0, size=(0.2, 3)) for side in _SIDES),
    *(Thing("Wall", 8.5 * side, y, size=(2.4, 0.2)) for side in _SIDES for y in (1.6, -1.6)),
]
_SHARED_TERMS = (  # each player gets half
    "GoalsReceived",
    "AgentToBallDistance",
    "BallToOpponentGoalDistance",
    "TimeLookingAtBall",
    "TimeWithoutGoalBonus",
    "SectorExploration",
)


class Soccer(Game):
    name = "soccer"
    lineups: ClassVar[Mapping[str, Lineup]] = {
        "1v1": Lineup(2, roles=2),
        "2v2": Lineup(2, team_size=2),
    }
    slots = ("moveForwardDirection", "moveSideDirection", "rotateDirection")
    gauges = ("own_goal_ahead", "opponent_goal_ahead")
    keys: ClassVar[Mapping[str, tuple[str, int]]] = {
        **Game.keys,
        "left": ("moveSideDirection", 1),
        "right": ("moveSideDirection", 2),
        "q": ("rotateDirection", 1),
        "e": ("rotateDirection", 2),
    }
    settings: ClassVar[Mapping[str, Any]] = {
        "SphereCastRadius": 0.2,
        "RayStartOffset": 0.7,
        "TargetGameObjects": "Agent,Wall,Object1",
    }
    weights: ClassVar[Mapping[str, float]] = {
        "GoalsScored": -300,
        "AutoGoals": 0,
        "GoalsReceived": 0,
        "PassesToOponentGoal": -200,
        "Passes": -80,
        "PassesToOwnGoal": -20,
        "AgentToBallDistance": -20,
        "BallToOpponentGoalDistance": -30,
        "TimeLookingAtBall": -20,
        "TimeWithoutGoalBonus": 0,
        "SectorExploration": 0,
    }
    parameters: ClassVar[Mapping[str, Option]] = {
        "GameScenarioType": Number(1, 0, 1),
        "MaxGoals": Number(10, 1, 10_000),
        "AgentAcceleration": Number(4.0, 0.0, 1000.0),
        "AgentMaxAcceleration": Number(10.0, 0.01, 1000.0),
        "AgentMoveDamping": Number(0.9, 0.0, 1.0),
        "AgentRotationSpeed": Number(120.0, 0.0, 1e4),
        "KickPower": Number(15.0, 0.0, 1000.0),
        "PassTolerance": Number(0.3, 0.0, 1.0),
        "BallBounceFactor": Number(0.8, 0.0, 1.0),
        "BallDampingFactor": Number(0.99, 0.0, 1.0),
        "BallMinVelocityThreshold": Number(0.01, 0.0, 1000.0),
        "BallMaxVelocity": Number(15.0, 0.0, 1000.0),
        "BallStartPushForce": Number(1.0, 0.0, 1000.0),
        "MaxAgentToBallAngle": Number(35.0, 0.0, 180.0),
        "MaxAgentToGoalAngle": Number(45.0, 0.0, 180.0),
        "CalculateAgentToBallDistanceEvery": Number(1.0, 0.0, 1000.0),
        "CalculateBallToGoalDistanceEvery": Number(0.5, 0.0, 1000.0),
    }

    def lay_out(self) -> Sequence[Thing]:
        return _THINGS

    def start(self) -> None:
        add_box2d_margins(self.bodies)
        given = {key: self.config.parameters[key] for key in self.parameters}
        self._pitch = rules.Pitch(
            rules=numbers(given | {"quirks": self.config.quirks}),
            players=table(
                rules.PLAYERS,
                real="nearness",
                whole="goals own_goals forward_passes passes back_passes looks",
            ),
            teams=table(2, real="nearness", whole="conceded clean_steps longest_clean_steps"),
            ball=table(
                1,
                real="player_sample_s goal_sample_s",
                whole="kicker spawns player_samples goal_samples",
            ),
        )
        rules.start(self.scene, self._pitch)

    def advance(self) -> None:
        rules.advance(self.scene, self._pitch)

    def play(self, minds: Minds, tape: Tape) -> None:
        rules.play(self.scene, self._pitch, minds, tape)

    def ratios(self, agent: int) -> Mapping[str, float]:
        me, team = self._pitch.players[agent], self._pitch.teams[self.bodies[agent].team]
        ball, passes = self._pitch.ball[0], self._most_passes()
        return {
            "GoalsScored": me.goals / ball.spawns,
            "AutoGoals": me.own_goals / ball.spawns,
            "GoalsReceived": team.conceded / ball.spawns,
            "PassesToOponentGoal": min(me.forward_passes / passes, 1),
            "Passes": min(me.passes / passes, 1),
            "PassesToOwnGoal": min(me.back_passes / passes, 1),
            "AgentToBallDistance": share(me.nearness, ball.player_samples),
            "BallToOpponentGoalDistance": share(team.nearness, ball.goal_samples),
            "TimeLookingAtBall": share(me.looks, self.steps),
            "TimeWithoutGoalBonus": share(team.longest_clean_steps, self.steps),
            "SectorExploration": int(self.bodies[agent].sectors).bit_count() / 15,
        }

    def terms(self, agent: int) -> dict[str, float]:
        terms = super().terms(agent)
        return terms | {name: terms[name] / 2 for name in _SHARED_TERMS}

    def state(self, agent: int) -> Sequence[float]:
        me = self.bodies[agent]
        return [*super().state(agent), me.vx, me.vy, -_SIDES[me.team]]

    def tally(self, team: int) -> str:
        return f"goals: {self._pitch.teams[1 - team].conceded}"

    def _most_passes(self) -> int:
        """Return the limit in whole seconds. In Unity's 32 bits, 3000 steps fall short of 60."""
        step_s = self.config.step_s
        step_s = float(np.float32(step_s)) if self.config.quirks else step_s + 1e-12
        return max(math.floor(self.config.steps * step_s), 1)
