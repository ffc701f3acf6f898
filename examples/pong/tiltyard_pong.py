"""Pong, as a game that a package adds to Tiltyard."""

from collections.abc import Mapping
from typing import Any, ClassVar

from tiltyard.games import Game, Lineup, Thing

BALL, POINTS_TO_WIN = 2, 10
PADDLE_SPEED, BALL_SPEED = 5.0, 10.0


class Pong(Game):
    name = "pong"
    lineups: ClassVar[Mapping[str, Lineup]] = {"1v1": Lineup(teams=2)}
    slots = ("moveForwardDirection",)
    weights: ClassVar[Mapping[str, float]] = {"Points": -100, "Bounces": -10}
    # Both paddles face up the court, so their rays must go all round.
    settings: ClassVar[Mapping[str, Any]] = {
        "MaxRayDegrees": 170,
        "RaysPerDirection": 16,
        "TargetGameObjects": "Object1",
    }

    def lay_out(self) -> list[Thing]:
        return [
            Thing("Agent", -8, 0, heading=90, radius=1, team=0, colour="#0072b2"),
            Thing("Agent", 8, 0, heading=90, radius=1, team=1, colour="#a23b9b"),
            Thing("Object1", radius=0.3, is_solid=False),
            Thing("Wall", 0, 5.25, size=(20, 0.5)),
            Thing("Wall", 0, -5.25, size=(20, 0.5)),
        ]

    def start(self) -> None:
        self.points, self.bounces = [0, 0], [0, 0]
        self.serve()

    def serve(self) -> None:
        self.respawn(BALL)
        ball = self.bodies[BALL]
        ball.vx = BALL_SPEED if self.random() < 0.5 else -BALL_SPEED
        ball.vy = BALL_SPEED * (self.random() - 0.5)

    def step(self) -> None:
        ball, step_s = self.bodies[BALL], self.config.step_s
        receiver = int(ball.vx > 0)
        for paddle in (0, 1):
            self.move(
                paddle, 0, self.effort(paddle, "moveForwardDirection") * PADDLE_SPEED * step_s
            )
        if not self.move(BALL, ball.vx * step_s, ball.vy * step_s):
            if abs(ball.y + ball.vy * step_s) > 4.7:
                ball.vy = -ball.vy
            else:
                ball.vx = -ball.vx
                self.bounces[receiver] += 1
        if abs(ball.x) > 9.5:
            self.points[1 - receiver] += 1
            self.serve()
        if POINTS_TO_WIN in self.points:
            self.end()

    def ratios(self, agent: int) -> dict[str, float]:
        bounces = min(self.bounces[agent] / 20, 1)
        return {"Points": self.points[agent] / POINTS_TO_WIN, "Bounces": bounces}

    def tally(self, team: int) -> str:
        return str(self.points[team])
