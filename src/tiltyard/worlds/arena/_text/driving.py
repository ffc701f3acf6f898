"""Motor control: the ordinary actions that turn the agent and drive it along a straight line.

It steers by the agent's own motion, and slows where the ground falls away. It avoids nothing.
"""

import math
from collections.abc import Generator, Iterator

import numpy as np

from tiltyard.worlds.arena._batch import Batch
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.constants import BACK, FORWARD, LEFT, RIGHT, STAY, TICK_S
from tiltyard.worlds.arena._text.sight import PROFILE_STEP, trace_ground

IDLE = 0
TOLERANCE = 0.17  # half as far as one step of thrust carries the agent from rest
AT_REST = 1.0  # a speed from which it coasts less than 0.1
EDGE_SPEED = 4.5  # over a crest or an edge, where more would throw it far
OFF_LINE = 0.75
STALL_TICKS, STALL_DISTANCE = 30, 0.05
SETTLING_TICKS = 200
# Degrees of steering for each unit off the line, for each unit a second, and at most.
OFFSET_GAIN, DRIFT_GAIN, MOST_STEERING = 30, 9, 15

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


class Driver:
    """Drives the agent of one slot, until its arena ends."""

    def __init__(self, batch: Batch, slot: int) -> None:
        self._batch, self._slot = batch, slot
        self._agent, self._status = batch.tables.bodies[slot, const.AGENT], batch.status(slot)
        self._rules = batch.tables.rules[slot, 0]
        self._period = int(self._rules["period"])
        self._turn_step = const.TURN_DEGREES * self._period

    @property
    def place(self) -> tuple[float, float]:
        return float(self._agent["x"]), float(self._agent["z"])

    @property
    def heading(self) -> float:
        return math.degrees(math.atan2(self._agent["sin"], self._agent["cos"]))

    @property
    def is_held(self) -> bool:
        tick = self._status["tick"] + 1
        return bool(tick <= self._rules["hold_ticks"] or tick < self._status["frozen_until"])

    def wait(self, seconds: float) -> Iterator[int]:
        yield from [IDLE] * math.ceil(seconds / TICK_S / self._period - 1e-9)

    def turn(self, degrees: float) -> Iterator[int]:
        while abs(degrees) > self._turn_step / 2:
            is_held = self.is_held
            yield IDLE if is_held else RIGHT if degrees > 0 else LEFT
            degrees -= math.copysign(self._turn_step * (not is_held), degrees)

    def drive(self, heading: float, distance: float, dash: bool) -> Generator[int, None, bool]:
        """Go along a heading's line, backward if `distance` < 0. Tell whether it got there."""
        sign, thrust = (1, FORWARD) if distance > 0 else (-1, BACK)
        east, north = sign * math.sin(math.radians(heading)), sign * math.cos(math.radians(heading))
        (x, z), length, agent = self.place, abs(distance), self._agent
        edges = [] if dash else self._edges(east, north, length)
        best, stalled_ticks = 0.0, 0
        while stalled_ticks < STALL_TICKS:
            to_x, to_z = float(agent["x"]) - x, float(agent["z"]) - z
            vx, vz = float(agent["vx"]), float(agent["vz"])
            gone, offset = to_x * east + to_z * north, to_x * north - to_z * east
            speed, drift = vx * east + vz * north, vx * north - vz * east
            if gone >= length - TOLERANCE or abs(offset) > OFF_LINE:
                return gone >= length - OFF_LINE
            stop = length + TOLERANCE
            for edge in edges:
                if edge > gone - const.AGENT_RADIUS:
                    stop = min(stop, max(edge, gone + 0.3) + braking_distance(EDGE_SPEED))
                    break
            is_thrusting = dash or speed < 0.1 or gone + self._reach(speed) <= stop
            if not is_thrusting and speed < AT_REST and length - gone < 2 * TOLERANCE:
                return True
            steering = -OFFSET_GAIN * offset - DRIFT_GAIN * drift
            steering = min(max(steering, -MOST_STEERING), MOST_STEERING)
            is_arriving = gone + braking_distance(speed) > length - 2 * TOLERANCE
            error = wrapped(heading + steering * (not is_arriving) - self.heading)
            turn = (RIGHT if error > 0 else LEFT) * (abs(error) > self._turn_step / 2)
            yield 3 * (thrust if is_thrusting else STAY) + turn
            if gone > best + STALL_DISTANCE:
                best, stalled_ticks = gone, 0
            elif self._status["is_supported"] and not self.is_held:
                stalled_ticks += min(self._period, STALL_TICKS // 3)
        return False

    def stop(self) -> Iterator[int]:
        """Brake until it has landed and all but stands."""
        for _ in range(SETTLING_TICKS // self._period):
            speed = math.hypot(self._agent["vx"], self._agent["vz"])
            if speed < AT_REST and self._status["is_supported"]:
                return
            yield IDLE

    def _reach(self, speed: float) -> float:
        """Return how far one more step of thrust, and then braking, would take it."""
        distance = 0.0
        for _ in range(self._period):
            speed = (speed + const.THRUST) * const.AGENT_DRAG - _FRICTION
            distance += speed * TICK_S
        return distance + braking_distance(speed)

    def _edges(self, east: float, north: float, length: float) -> list[float]:
        """Return the distances along a line at which the ground bends down."""
        heights = np.empty(3 + int(length / PROFILE_STEP))
        trace_ground(self._batch.tables, self._slot, east, north, heights)
        bends = np.flatnonzero(np.diff(heights, 2) < -0.02 * PROFILE_STEP)
        return [(index + 1) * PROFILE_STEP for index in bends.tolist()]
