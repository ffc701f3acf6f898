"""Soccer: two players a side push a ball into the other side's goal.

Bodies are the four players, the ball, each team's own goal, then the walls.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from tiltyard.contest._controllers.dotnet_random import draw
from tiltyard.contest._controllers.interface import OPPONENT_GOAL_AHEAD, OWN_GOAL_AHEAD, TURN
from tiltyard.contest._controllers.program import ControllerBatch
from tiltyard.contest._games import engine
from tiltyard.contest._games.engine import ActionLog
from tiltyard.contest._games.game import TEAM_COLOURS, Game, Lineup, fraction
from tiltyard.contest._games.geometry import away_from, direction, gap, length, sweep
from tiltyard.contest._games.scene import NOBODY, Record, Scene, Table, Thing, add_margins, table
from tiltyard.core._kernels import inner_kernel, kernel
from tiltyard.core._options import Number, Option

PLAYERS = BALL = 4
GOALS = 5  # the first team's
KICK_REACH = 1.05
WEAKEST_KICK = 0.05
BOUNCE_CLEARANCE = 0.001
HALF_DIAGONAL = 8.7465  # of the pitch; distances are scored against it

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
_PLAYER_COUNTS = "goals own_goals forward_passes passes back_passes looks"
_BALL_COUNTS = "kicker spawns player_samples goal_samples"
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
        add_margins(self.bodies)
        self._state = _SoccerState(
            rules=self._parameter_table(),
            players=table(PLAYERS, real="nearness", whole=_PLAYER_COUNTS),
            teams=table(2, real="nearness", whole="conceded clean_steps longest_clean_steps"),
            ball=table(1, real="player_sample_s goal_sample_s", whole=_BALL_COUNTS),
        )
        _start(self.scene, self._state)

    def advance(self) -> None:
        _advance(self.scene, self._state)

    def play(self, batch: ControllerBatch, action_log: ActionLog) -> None:
        _play(self.scene, self._state, batch, action_log)

    def ratios(self, agent: int) -> Mapping[str, float]:
        me, team = self._state.players[agent], self._state.teams[self.bodies[agent].team]
        ball, passes = self._state.ball[0], self._most_passes()
        return {
            "GoalsScored": me.goals / ball.spawns,
            "AutoGoals": me.own_goals / ball.spawns,
            "GoalsReceived": team.conceded / ball.spawns,
            "PassesToOponentGoal": min(me.forward_passes / passes, 1),
            "Passes": min(me.passes / passes, 1),
            "PassesToOwnGoal": min(me.back_passes / passes, 1),
            "AgentToBallDistance": fraction(me.nearness, ball.player_samples),
            "BallToOpponentGoalDistance": fraction(team.nearness, ball.goal_samples),
            "TimeLookingAtBall": fraction(me.looks, self.steps),
            "TimeWithoutGoalBonus": fraction(team.longest_clean_steps, self.steps),
            "SectorExploration": int(self.bodies[agent].sectors).bit_count() / 15,
        }

    def terms(self, agent: int) -> dict[str, float]:
        terms = super().terms(agent)
        return terms | {name: terms[name] / 2 for name in _SHARED_TERMS}

    def state(self, agent: int) -> Sequence[float]:
        me = self.bodies[agent]
        return [*super().state(agent), me.vx, me.vy, -_SIDES[me.team]]

    def tally(self, team: int) -> str:
        return f"goals: {self._state.teams[1 - team].conceded}"

    def _most_passes(self) -> int:
        """Return the limit in whole seconds. In Unity's 32 bits, 3000 steps fall short of 60."""
        step_s = self.config.step_s
        step_s = float(np.float32(step_s)) if self.config.quirks else step_s + 1e-12
        return max(math.floor(self.config.steps * step_s), 1)


class _SoccerState(NamedTuple):
    rules: Table  # one row, of the configuration's parameters
    players: Table
    teams: Table
    ball: Table  # one row


@kernel
def _start(scene: Scene, state: _SoccerState) -> None:
    rules, ball = state.rules[0], state.ball[0]
    ball.kicker, ball.spawns = NOBODY, 1
    ball.player_sample_s = rules.CalculateAgentToBallDistanceEvery
    ball.goal_sample_s = rules.CalculateBallToGoalDistanceEvery
    _find_goals(scene, state)


@kernel
def _play(scene: Scene, state: _SoccerState, batch: ControllerBatch, action_log: ActionLog) -> None:
    while not scene.clock[0].is_over:
        engine.choose_actions(scene, batch, action_log)
        _advance(scene, state)


@kernel
def _advance(scene: Scene, state: _SoccerState) -> None:
    engine.begin_decision(scene)
    while True:
        for player in range(PLAYERS):
            _run(scene, state, player)
        engine.tick_clock(scene)
        _roll(scene, state)
        _measure(scene, state)
        if scene.clock[0].step < scene.clock[0].limit:
            _check_goals(scene, state)
        if engine.end_step(scene):
            _find_goals(scene, state)
            return


@inner_kernel
def _run(scene: Scene, state: _SoccerState, player: int) -> None:
    rules, me, step_s = state.rules[0], scene.bodies[player], scene.clock[0].step_s
    dx, dy = engine.move_direction(scene, player)
    if dx or dy:
        me.vx += dx * rules.AgentAcceleration * step_s
        me.vy += dy * rules.AgentAcceleration * step_s
        _cap_speed(me, rules.AgentMaxAcceleration)
    else:
        me.vx *= rules.AgentMoveDamping
        me.vy *= rules.AgentMoveDamping
    turn = scene.efforts[player, TURN] * rules.AgentRotationSpeed * step_s
    engine.try_move(scene, player, me.vx * step_s, me.vy * step_s, turn)


@inner_kernel
def _cap_speed(body: Record, most: float) -> None:
    speed = length(body.vx, body.vy)
    if speed > most:
        body.vx *= most / speed
        body.vy *= most / speed


@inner_kernel
def _roll(scene: Scene, state: _SoccerState) -> None:
    rules, ball = state.rules[0], scene.bodies[BALL]
    ball.vx *= rules.BallDampingFactor
    ball.vy *= rules.BallDampingFactor
    if length(ball.vx, ball.vy) < rules.BallMinVelocityThreshold:
        ball.vx = ball.vy = 0.0
    kicker, nearest = NOBODY, KICK_REACH
    for player in range(PLAYERS):
        me = scene.bodies[player]
        distance = length(ball.x - me.seen_x, ball.y - me.seen_y)
        if distance <= nearest and not (rules.quirks and kicker != NOBODY):
            kicker, nearest = player, distance
    if kicker != NOBODY:
        _kick(scene, state, kicker)
    if ball.vx or ball.vy:
        _sweep_ball(scene, state)


@inner_kernel
def _kick(scene: Scene, state: _SoccerState, player: int) -> None:
    rules, me, ball = state.rules[0], scene.bodies[player], scene.bodies[BALL]
    speed, dx, dy = length(me.vx, me.vy), ball.x - me.x, ball.y - me.y
    power = rules.KickPower * max(WEAKEST_KICK, speed / rules.AgentMaxAcceleration)
    power /= max(length(dx, dy), 1e-9)
    ball.vx += dx * power
    ball.vy += dy * power
    _cap_speed(ball, rules.BallMaxVelocity)
    state.ball[0].kicker = player
    if speed > 0.5 and abs(ball.vx) > 0.2:
        goal, counts = scene.bodies[GOALS + 1 - me.team], state.players[player]
        cosine = _cosine(ball.vx, ball.vy, goal.x - ball.x, goal.y - ball.y)
        counts.forward_passes += cosine > rules.PassTolerance
        counts.back_passes += cosine < -rules.PassTolerance
        counts.passes += abs(cosine) <= rules.PassTolerance


@inner_kernel
def _sweep_ball(scene: Scene, state: _SoccerState) -> None:
    ball = scene.bodies[BALL]
    speed = length(ball.vx, ball.vy)
    dx, dy = ball.vx / speed, ball.vy / speed
    distance, met = speed * scene.clock[0].step_s, NOBODY
    for index in range(len(scene.bodies)):
        body = scene.bodies[index]
        if body.is_solid and index != BALL:
            free = sweep(body, ball.x, ball.y, dx, dy, body.ray_radius + ball.radius)
            if free < distance:
                distance, met = free, index
    ball.x += dx * distance
    ball.y += dy * distance
    if met == NOBODY:
        return
    out_x, out_y = away_from(scene.bodies[met], ball.x, ball.y)
    apart = max(length(out_x, out_y), 1e-9)
    out_x, out_y = out_x / apart, out_y / apart
    clear = BOUNCE_CLEARANCE + ball.radius + scene.bodies[met].radius - apart
    ball.x += out_x * clear
    ball.y += out_y * clear
    inward, kept = ball.vx * out_x + ball.vy * out_y, state.rules[0].BallBounceFactor
    if inward > 0 and not state.rules[0].quirks:  # it started inside, and is on its way out
        return
    ball.vx, ball.vy = (ball.vx - 2 * inward * out_x) * kept, (ball.vy - 2 * inward * out_y) * kept


@inner_kernel
def _measure(scene: Scene, state: _SoccerState) -> None:
    rules, ball, notes = state.rules[0], scene.bodies[BALL], state.ball[0]
    for player in range(PLAYERS):
        me = scene.bodies[player]
        engine.visit_sector(me, 3.0, 5, 3)
        state.players[player].looks += _faces(rules, me, ball, rules.MaxAgentToBallAngle)
    for team in state.teams:
        team.clean_steps += 1
        team.longest_clean_steps = max(team.longest_clean_steps, team.clean_steps)
    if scene.clock[0].time_s >= notes.player_sample_s:
        notes.player_sample_s = engine.time_after(scene, rules.CalculateAgentToBallDistanceEvery)
        notes.player_samples += 1
        for player in range(PLAYERS):
            state.players[player].nearness += _nearness(scene.bodies[player], ball)
    if scene.clock[0].time_s >= notes.goal_sample_s:
        notes.goal_sample_s = engine.time_after(scene, rules.CalculateBallToGoalDistanceEvery)
        notes.goal_samples += 1
        for side in range(2):
            state.teams[side].nearness += _nearness(scene.bodies[GOALS + 1 - side], ball)


@inner_kernel
def _check_goals(scene: Scene, state: _SoccerState) -> None:
    ball = scene.bodies[BALL]
    for side in range(2):
        if gap(scene.bodies[GOALS + side], ball.x, ball.y) < ball.radius:
            _concede(scene, state, side)


@inner_kernel
def _concede(scene: Scene, state: _SoccerState, side: int) -> None:
    rules, ball, notes, team = state.rules[0], scene.bodies[BALL], state.ball[0], state.teams[side]
    team.conceded += 1
    team.clean_steps = 0
    if notes.kicker != NOBODY:
        is_own = scene.bodies[notes.kicker].team == side
        state.players[notes.kicker].own_goals += is_own
        state.players[notes.kicker].goals += not is_own
    if rules.GameScenarioType == 0 or team.conceded >= rules.MaxGoals:
        scene.clock[0].is_over = True
        return
    for index in range(BALL + 1):
        engine.reset_pose(scene.bodies[index])
        if not rules.quirks:
            scene.bodies[index].vx = scene.bodies[index].vy = 0.0
    dx, dy = direction(float(int(draw(scene.stream) * 60) - 30))
    push = rules.BallStartPushForce * (1 if side else -1)
    ball.vx, ball.vy = push * dx, 0.0 if rules.quirks else push * dy
    notes.kicker = NOBODY
    notes.spawns += 1
    scene.clock[0].until_decision = 0


@inner_kernel
def _find_goals(scene: Scene, state: _SoccerState) -> None:
    rules = state.rules[0]
    for player in range(PLAYERS):
        me, gauges = scene.bodies[player], scene.readings.gauges[player]
        own, other = scene.bodies[GOALS + me.team], scene.bodies[GOALS + 1 - me.team]
        gauges[OWN_GOAL_AHEAD] = _faces(rules, me, own, rules.MaxAgentToGoalAngle)
        gauges[OPPONENT_GOAL_AHEAD] = _faces(rules, me, other, rules.MaxAgentToGoalAngle)


@inner_kernel
def _faces(rules: Record, me: Record, thing: Record, degrees: float) -> bool:
    if rules.quirks:  # GIANT takes the heading along the axis that points out of the pitch
        return degrees > 90
    dx, dy = direction(me.heading)
    return _cosine(dx, dy, thing.x - me.x, thing.y - me.y) >= math.cos(math.radians(degrees))


@inner_kernel
def _cosine(ax: float, ay: float, bx: float, by: float) -> float:
    return (ax * bx + ay * by) / max(length(ax, ay) * length(bx, by), 1e-12)


@inner_kernel
def _nearness(one: Record, other: Record) -> float:
    return 1 - min(length(one.x - other.x, one.y - other.y) / HALF_DIAGONAL, 1.0)
