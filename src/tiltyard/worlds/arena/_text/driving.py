"""Motor control: the ordinary actions that turn the agent and drive it along a straight line.

It steers the point at which the agent would stop if it braked. Braking leaves that point where it
is, so the turn to the next line can begin on the way there. It slows where the ground falls away,
and avoids nothing.
"""

import math
from collections.abc import Generator, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from tiltyard.worlds.arena._batch import Batch
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.constants import BACK, FORWARD, LEFT, RIGHT, STAY, TICK_S
from tiltyard.worlds.arena._text.sight import PROFILE_STEP, trace_ground

Point: TypeAlias = tuple[float, float]  # x, z

IDLE = 0
TOLERANCE = 0.17  # half as far as one step of thrust carries the agent from rest
AT_REST = 1.0  # a speed from which it coasts less than 0.1
EDGE_BRAKING = 0.5  # its braking distance over a crest or an edge, where speed would throw it far
ON_LINE, OFF_LINE = 0.2, 0.75  # how far aside its own thrust may take it, and anything else
MOST_SKEW = 25  # degrees between the heading and the line, for thrust
STALL_TICKS, STALL_DISTANCE = 30, 0.05
SETTLING_TICKS = 200
# Degrees of steering for each unit off the line, for each unit a second, and at most.
OFFSET_GAIN, DRIFT_GAIN, MOST_STEERING = 40, 5, 20

_FRICTION = const.AGENT_FRICTION * const.GRAVITY * TICK_S * const.AGENT_DRAG  # speed lost a tick
_BRAKING = const.BRAKE * const.AGENT_DRAG


def wrapped(degrees: float) -> float:
    return (degrees + 180) % 360 - 180


def braking_distance(speed: float) -> float:
    """Sum the speeds of a geometric decay, from which friction takes a constant each tick."""
    if speed <= 0:
        return 0.0
    offset = _FRICTION / (1 - _BRAKING)
    ticks = math.log(offset / (speed + offset)) / math.log(_BRAKING)
    return TICK_S * (speed * _BRAKING / (1 - _BRAKING) - offset * ticks)


def bearing(start: Point, end: Point) -> float:
    return math.degrees(math.atan2(end[0] - start[0], end[1] - start[1]))


def direction(heading: float) -> Point:
    return math.sin(math.radians(heading)), math.cos(math.radians(heading))


class Motion(NamedTuple):
    """A position and a velocity on level ground, in any frame whose heading 0 is +z."""

    x: float
    z: float
    vx: float
    vz: float

    @property
    def speed(self) -> float:
        return math.hypot(self.vx, self.vz)

    @property
    def stopping_point(self) -> Point:
        seconds = braking_distance(self.speed) / (self.speed or 1)
        return self.x + self.vx * seconds, self.z + self.vz * seconds

    def seen_from(self, origin: Point, heading: float) -> "Motion":
        (east, north), x, z = direction(heading), self.x - origin[0], self.z - origin[1]
        velocity = self.vx * north - self.vz * east, self.vx * east + self.vz * north
        return Motion(x * north - z * east, x * east + z * north, *velocity)

    def after_thrust(self, heading: float, degrees_per_tick: float, ticks: int) -> "Motion":
        x, z, vx, vz = self
        for tick in range(ticks):
            east, north = direction(heading + tick * degrees_per_tick)
            vx, vz = vx + const.THRUST * east, vz + const.THRUST * north
            kept = const.AGENT_DRAG - _FRICTION / max(math.hypot(vx, vz), const.THRUST)
            vx, vz = kept * vx, kept * vz
            x, z = x + vx * TICK_S, z + vz * TICK_S
        return Motion(x, z, vx, vz)


class Driver:
    """Drives the agent of one slot, until its arena ends."""

    def __init__(self, batch: Batch, slot: int) -> None:
        self._batch, self._slot = batch, slot
        self._agent, self._status = batch.tables.bodies[slot, const.AGENT], batch.status(slot)
        self._rules = batch.tables.rules[slot, 0]
        self._period = int(self._rules["period"])
        self._turn_step = const.TURN_DEGREES * self._period

    @property
    def motion(self) -> Motion:
        return Motion(*(float(self._agent[name]) for name in Motion._fields))

    @property
    def heading(self) -> float:
        return math.degrees(math.atan2(self._agent["sin"], self._agent["cos"]))

    @property
    def is_held(self) -> bool:
        tick = self._status["tick"] + 1
        return bool(tick <= self._rules["hold_ticks"] or tick < self._status["frozen_until"])

    def hold(self, action: int, seconds: float) -> Iterator[int]:
        yield from [action] * max(round(seconds / TICK_S / self._period), seconds > 0)

    def turn(self, degrees: float) -> Iterator[int]:
        while abs(degrees) > self._turn_step / 2:
            is_held = self.is_held
            yield IDLE if is_held else RIGHT if degrees > 0 else LEFT
            degrees -= math.copysign(self._turn_step * (not is_held), degrees)

    def drive(self, start: Point, end: Point, *, is_backward: bool) -> Generator[int, None, bool]:
        """Follow a line until braking would stop it at the `end`. Tell whether it got there."""
        line, length = bearing(start, end), math.dist(start, end)
        edges, thrust = self._edges(start, line, length), BACK if is_backward else FORWARD
        best, stalled_ticks = -math.inf, 0
        while stalled_ticks < STALL_TICKS:
            motion = self.motion.seen_from(start, line)
            aside, ahead = motion.stopping_point
            edge = next((edge for edge in edges if edge > motion.z - const.AGENT_RADIUS), math.inf)
            is_supported = self._status["is_supported"]
            is_near = motion.z >= length - TOLERANCE or (is_supported and edge > length)
            if ahead >= length - TOLERANCE and is_near:
                return True
            if abs(aside) > OFF_LINE:
                return False
            steering = -OFFSET_GAIN * aside - DRIFT_GAIN * motion.vx
            skew = wrapped(self.heading + 180 * is_backward - line)
            error = min(max(steering, -MOST_STEERING), MOST_STEERING) - skew
            side = math.copysign(abs(error) > self._turn_step / 2, error)
            pushed = motion.after_thrust(skew, side * const.TURN_DEGREES, self._period)
            pushed_aside, pushed_ahead = pushed.stopping_point
            limit = min(length + TOLERANCE, max(edge, motion.z + 0.3) + EDGE_BRAKING)
            is_safe = ahead < pushed_ahead <= limit  # against speed, thrust is a poor brake
            is_safe &= abs(pushed_aside) <= max(ON_LINE, abs(aside))
            # With long steps, thrust may be too coarse to be safe. It must go on all the same.
            is_stuck = not side and motion.speed < 0.1
            is_thrusting = is_stuck or (is_safe and abs(skew) <= MOST_SKEW)
            yield 3 * (thrust if is_thrusting else STAY) + (0, RIGHT, LEFT)[int(side)]
            if motion.z > best + STALL_DISTANCE:
                best, stalled_ticks = motion.z, 0
            elif is_supported and is_thrusting and motion.vz > -AT_REST and not self.is_held:
                stalled_ticks += min(self._period, STALL_TICKS // 3)
        return False

    def stop(self, heading: float) -> Iterator[int]:
        """Brake until it has landed and all but stands, and meanwhile turn to this heading."""
        for _ in range(SETTLING_TICKS // self._period):
            if self.motion.speed < AT_REST and self._status["is_supported"]:
                return
            yield next(self.turn(wrapped(heading - self.heading)), IDLE)

    def _edges(self, start: Point, heading: float, length: float) -> list[float]:
        """Return the distances along a line at which the ground bends down."""
        heights = np.empty(3 + int(length / PROFILE_STEP))
        trace_ground(self._batch.tables, self._slot, *start, *direction(heading), heights)
        bends = np.flatnonzero(np.diff(heights, 2) < -0.02 * PROFILE_STEP)
        return [(index + 1) * PROFILE_STEP for index in bends.tolist()]
