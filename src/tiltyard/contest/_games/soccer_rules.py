"""Soccer's step. Bodies are the four players, the ball, each team's own goal, then the walls."""

import math
from typing import NamedTuple

from tiltyard.contest._controllers.program import Minds
from tiltyard.contest._controllers.senses import OPPONENT_GOAL_AHEAD, OWN_GOAL_AHEAD, TURN
from tiltyard.contest._dotnet_random import draw
from tiltyard.contest._games.engine import (
    Tape,
    begin_decision,
    end_step,
    later,
    think,
    tick_clock,
    try_move,
    visit_sector,
    wish,
)
from tiltyard.contest._games.geometry import away_from, direction, gap, length, sweep
from tiltyard.contest._games.scene import NOBODY, Record, Scene, Table
from tiltyard.contest._games.spawning import send_home
from tiltyard.core._kernels import inner_kernel, kernel

PLAYERS = BALL = 4
GOALS = 5  # the first team's
KICK_REACH = 1.05
WEAKEST_KICK = 0.05
BOUNCE_CLEARANCE = 0.001
HALF_DIAGONAL = 8.7465  # of the pitch; distances are scored against it


class Pitch(NamedTuple):
    rules: Table  # one row, of the configuration's parameters
    players: Table
    teams: Table
    ball: Table  # one row


@kernel
def start(scene: Scene, pitch: Pitch) -> None:
    rules, ball = pitch.rules[0], pitch.ball[0]
    ball.kicker, ball.spawns = NOBODY, 1
    ball.player_sample_s = rules.CalculateAgentToBallDistanceEvery
    ball.goal_sample_s = rules.CalculateBallToGoalDistanceEvery
    _find_goals(scene, pitch)


@kernel
def play(scene: Scene, pitch: Pitch, minds: Minds, tape: Tape) -> None:
    while not scene.clock[0].is_over:
        think(scene, minds, tape)
        advance(scene, pitch)


@kernel
def advance(scene: Scene, pitch: Pitch) -> None:
    begin_decision(scene)
    while True:
        for player in range(PLAYERS):
            _run(scene, pitch, player)
        tick_clock(scene)
        _roll(scene, pitch)
        _measure(scene, pitch)
        if scene.clock[0].step < scene.clock[0].limit:
            _check_goals(scene, pitch)
        if end_step(scene):
            _find_goals(scene, pitch)
            return


@inner_kernel
def _run(scene: Scene, pitch: Pitch, player: int) -> None:
    rules, me, step_s = pitch.rules[0], scene.bodies[player], scene.clock[0].step_s
    dx, dy = wish(scene, player)
    if dx or dy:
        me.vx += dx * rules.AgentAcceleration * step_s
        me.vy += dy * rules.AgentAcceleration * step_s
        _cap_speed(me, rules.AgentMaxAcceleration)
    else:
        me.vx *= rules.AgentMoveDamping
        me.vy *= rules.AgentMoveDamping
    turn = scene.efforts[player, TURN] * rules.AgentRotationSpeed * step_s
    try_move(scene, player, me.vx * step_s, me.vy * step_s, turn)


@inner_kernel
def _cap_speed(body: Record, most: float) -> None:
    speed = length(body.vx, body.vy)
    if speed > most:
        body.vx *= most / speed
        body.vy *= most / speed


@inner_kernel
def _roll(scene: Scene, pitch: Pitch) -> None:
    rules, ball = pitch.rules[0], scene.bodies[BALL]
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
        _kick(scene, pitch, kicker)
    if ball.vx or ball.vy:
        _sweep_ball(scene, pitch)


@inner_kernel
def _kick(scene: Scene, pitch: Pitch, player: int) -> None:
    rules, me, ball = pitch.rules[0], scene.bodies[player], scene.bodies[BALL]
    speed, dx, dy = length(me.vx, me.vy), ball.x - me.x, ball.y - me.y
    power = rules.KickPower * max(WEAKEST_KICK, speed / rules.AgentMaxAcceleration)
    power /= max(length(dx, dy), 1e-9)
    ball.vx += dx * power
    ball.vy += dy * power
    _cap_speed(ball, rules.BallMaxVelocity)
    pitch.ball[0].kicker = player
    if speed > 0.5 and abs(ball.vx) > 0.2:
        goal, counts = scene.bodies[GOALS + 1 - me.team], pitch.players[player]
        cosine = _cosine(ball.vx, ball.vy, goal.x - ball.x, goal.y - ball.y)
        counts.forward_passes += cosine > rules.PassTolerance
        counts.back_passes += cosine < -rules.PassTolerance
        counts.passes += abs(cosine) <= rules.PassTolerance


@inner_kernel
def _sweep_ball(scene: Scene, pitch: Pitch) -> None:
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
    inward, kept = ball.vx * out_x + ball.vy * out_y, pitch.rules[0].BallBounceFactor
    if inward > 0 and not pitch.rules[0].quirks:  # it started inside, and is on its way out
        return
    ball.vx, ball.vy = (ball.vx - 2 * inward * out_x) * kept, (ball.vy - 2 * inward * out_y) * kept


@inner_kernel
def _measure(scene: Scene, pitch: Pitch) -> None:
    rules, ball, notes = pitch.rules[0], scene.bodies[BALL], pitch.ball[0]
    for player in range(PLAYERS):
        me = scene.bodies[player]
        visit_sector(me, 3.0, 5, 3)
        pitch.players[player].looks += _faces(rules, me, ball, rules.MaxAgentToBallAngle)
    for team in pitch.teams:
        team.clean_steps += 1
        team.longest_clean_steps = max(team.longest_clean_steps, team.clean_steps)
    if scene.clock[0].time_s >= notes.player_sample_s:
        notes.player_sample_s = later(scene, rules.CalculateAgentToBallDistanceEvery)
        notes.player_samples += 1
        for player in range(PLAYERS):
            pitch.players[player].nearness += _nearness(scene.bodies[player], ball)
    if scene.clock[0].time_s >= notes.goal_sample_s:
        notes.goal_sample_s = later(scene, rules.CalculateBallToGoalDistanceEvery)
        notes.goal_samples += 1
        for side in range(2):
            pitch.teams[side].nearness += _nearness(scene.bodies[GOALS + 1 - side], ball)


@inner_kernel
def _check_goals(scene: Scene, pitch: Pitch) -> None:
    ball = scene.bodies[BALL]
    for side in range(2):
        if gap(scene.bodies[GOALS + side], ball.x, ball.y) < ball.radius:
            _concede(scene, pitch, side)


@inner_kernel
def _concede(scene: Scene, pitch: Pitch, side: int) -> None:
    rules, ball, notes, team = pitch.rules[0], scene.bodies[BALL], pitch.ball[0], pitch.teams[side]
    team.conceded += 1
    team.clean_steps = 0
    if notes.kicker != NOBODY:
        is_own = scene.bodies[notes.kicker].team == side
        pitch.players[notes.kicker].own_goals += is_own
        pitch.players[notes.kicker].goals += not is_own
    if rules.GameScenarioType == 0 or team.conceded >= rules.MaxGoals:
        scene.clock[0].is_over = True
        return
    for index in range(BALL + 1):
        send_home(scene.bodies[index])
        if not rules.quirks:
            scene.bodies[index].vx = scene.bodies[index].vy = 0.0
    dx, dy = direction(float(int(draw(scene.stream) * 60) - 30))
    push = rules.BallStartPushForce * (1 if side else -1)
    ball.vx, ball.vy = push * dx, 0.0 if rules.quirks else push * dy
    notes.kicker = NOBODY
    notes.spawns += 1
    scene.clock[0].until_decision = 0


@inner_kernel
def _find_goals(scene: Scene, pitch: Pitch) -> None:
    rules = pitch.rules[0]
    for player in range(PLAYERS):
        me, gauges = scene.bodies[player], scene.senses.gauges[player]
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
