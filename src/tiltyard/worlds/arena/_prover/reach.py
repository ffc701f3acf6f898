"""An over-estimate of where the agent can get, and how soon. Unlike the navigator, it is sound.

The argument: the agent's centre stays below a ceiling, which only the edges and slopes that it
can touch may raise. Below that ceiling some places are surely inside a wall or surely deadly.
A flood of all other places, on a fine grid, holds every path that the agent could take.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._kernels import kernel
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.constants import AGENT_RADIUS, GRAVITY, SIDE, TICK_S
from tiltyard.worlds.arena._rules.records import NONE, Record, Table, Tables

CELL = 0.04
CELLS = round(SIDE / CELL)
SLACK = CELL / math.sqrt(2)  # from a cell's middle to its corner
UNREACHED = np.iinfo(np.int32).max

_FALL = GRAVITY * TICK_S
_LEVEL_PUSH = const.THRUST - const.AGENT_FRICTION * _FALL
_ANY_PUSH = math.hypot(const.THRUST, _FALL)
_LONGEST_SUBSTEP = const.MAX_STRETCH * const.MAX_SUBSTEP + const.MAX_OVERLAP
# The nearest that the centre comes to a solid, between two substeps that are clear of it.
_NEAREST = math.sqrt((AGENT_RADIUS - const.MAX_OVERLAP) ** 2 - (_LONGEST_SUBSTEP / 2) ** 2)
CLEARANCE = _NEAREST - 0.001
ON_THE_FLOOR = AGENT_RADIUS + 0.001  # the ceiling while nothing can lift the agent

_HATCH_CELLS = 14

Mask = NDArray[np.bool_]
Window = tuple[slice, slice]
_MIDDLES = (np.arange(CELLS) + 0.5) * CELL


def _tick_length(speed: float) -> float:
    substeps = 1 + int(speed * TICK_S / const.MAX_SUBSTEP)
    return const.MAX_STRETCH * speed * TICK_S + substeps * const.MAX_OVERLAP


LONGEST_TICK = _tick_length(_ANY_PUSH * const.AGENT_DRAG / (1 - const.AGENT_DRAG))
_RISE_SPEEDS = (
    (const.MAX_RISE_SPEED + _FALL * const.AGENT_DRAG / (1 - const.AGENT_DRAG))
    * const.AGENT_DRAG**tick
    - _FALL * const.AGENT_DRAG / (1 - const.AGENT_DRAG)
    for tick in range(1000)
)
# How far the centre can rise above what launched it.
LEAP = AGENT_RADIUS + TICK_S * sum(takewhile(lambda speed: speed > 0, _RISE_SPEEDS))


@dataclass(frozen=True)
class Reach:
    steps: NDArray[np.int32]  # king's moves from the start to each cell [x, z], or UNREACHED
    ceiling: float
    start: Record  # the agent
    tick: int

    @property
    def can_climb(self) -> bool:
        return self.ceiling > ON_THE_FLOOR

    def least_distance(self, x: float, z: float, radius: float) -> float:
        """Bound the length of any path that ends within `radius` of a point, seen from above."""
        window = _window((x - radius, x + radius), (z - radius, z + radius))
        xs, zs = _MIDDLES[window[0], None], _MIDDLES[None, window[1]]
        is_near = np.hypot(xs - x, zs - z) <= radius + SLACK
        steps = self.steps[window][is_near].min(initial=UNREACHED)
        if steps == UNREACHED:
            return math.inf
        straight = math.hypot(x - self.start["x"], z - self.start["z"]) - radius
        return float(max((steps - 1) * CELL, straight, 0))

    def earliest_tick(self, distance: float) -> float:
        """Bound the tick by which the agent has come this far."""
        if distance == math.inf:
            return math.inf
        return self.tick + bisect_left(self._travel, distance)

    @cached_property
    def _travel(self) -> list[float]:
        """The most that the agent can have covered after each tick, until it spans any maze."""
        push = _ANY_PUSH if self.can_climb else _LEVEL_PUSH
        travel, speed = [0.0], math.hypot(self.start["vx"], self.start["vy"], self.start["vz"])
        while travel[-1] < SIDE**2:
            speed = const.AGENT_DRAG * (speed + push)
            travel.append(travel[-1] + _tick_length(speed))
        return travel

    def hatching(self, last_tick: float) -> Iterator[tuple[float, float, float]]:
        """Hatch, for a picture, what may be reached by a tick: x, and from which z to which."""
        farthest = self._travel[int(max(0, min(last_tick - self.tick, len(self._travel) - 1)))]
        for column in range(_HATCH_CELLS // 2, CELLS, _HATCH_CELLS):
            straight = np.hypot(_MIDDLES[column] - self.start["x"], _MIDDLES - self.start["z"])
            is_reached = np.maximum(self.steps[column] * CELL, straight) <= farthest
            ends = CELL * np.flatnonzero(np.diff(is_reached, prepend=False, append=False))
            for low, high in ends.reshape(-1, 2).tolist():
                yield float(_MIDDLES[column]), low, high

    def touches(self, part: Record) -> bool:
        if part["min_y"] > self.ceiling + AGENT_RADIUS:
            return False
        window, distance = _distance_from_above(part, AGENT_RADIUS + const.TOUCH_GAP)
        is_near = distance <= AGENT_RADIUS + const.TOUCH_GAP + SLACK
        return bool((self.steps[window][is_near] != UNREACHED).any())


def is_on_floor(agent: Record) -> bool:
    """Tell whether the agent has come straight down onto the floor."""
    return bool(agent["y"] < AGENT_RADIUS + 0.03 and agent["vx"] == agent["vz"] == 0)


def find_reach(
    sim: Tables, agent: Record, tick: int, traps: Table, *, is_mortal: bool = True
) -> Reach:
    """Flood from an agent that has just landed. `traps` are still balls that end the episode."""
    solids = sim.parts[: sim.rules[0]["solid_count"]]
    solids = solids[solids["is_present"] & (solids["body"] == NONE)]
    is_level = ~solids["is_wedge"] & (solids["roll_sin"] == 0)
    roles = sim.things["role"][sim.parts["thing"]]
    zones = sim.parts[(roles == const.DEATH_ZONE) & sim.parts["is_present"]]
    ceiling = ON_THE_FLOOR if is_on_floor(agent) else agent["y"] + LEAP - AGENT_RADIUS
    while True:
        blocked = _walls(solids[is_level], ceiling)
        if is_mortal and len(zones) + len(traps):
            # Death is judged once a tick, so a path can clip the rim of what is deadly.
            blocked |= _shrink(blocked | _deadly(zones, traps, ceiling), LONGEST_TICK / 2)
        steps = np.where(blocked, NONE, UNREACHED).astype(np.int32)
        start = int(agent["x"] / CELL) * CELLS + int(agent["z"] / CELL)
        _flood(steps.ravel(), np.empty(steps.size, np.int32), start)
        steps[steps == NONE] = UNREACHED
        reach = Reach(steps, ceiling, agent, tick)
        # The side of a box that is taller than the agent's centre can only push it sideways.
        can_lift = ~is_level | (solids["max_y"] < ceiling - 0.002)
        higher = solids[can_lift & (solids["max_y"] + LEAP > ceiling)]
        tops = (p["max_y"] for p in higher[np.argsort(-higher["max_y"])] if reach.touches(p))
        top = next(tops, None)
        if top is None:
            return reach
        ceiling = top + LEAP


def _walls(boxes: Table, ceiling: float) -> Mask:
    blocked = np.ones((CELLS, CELLS), np.bool_)
    fence = int(CLEARANCE / CELL)
    blocked[fence:-fence, fence:-fence] = False
    for box in boxes:
        _fill_around(blocked, box, CLEARANCE, ceiling)
    return blocked


def _deadly(zones: Table, traps: Table, ceiling: float) -> Mask:
    deadly = np.zeros((CELLS, CELLS), np.bool_)
    for zone in zones:
        # For its first ticks the agent may still be easing onto the floor, but it is slow then.
        _fill_around(deadly, zone, AGENT_RADIUS - 0.001, ceiling)
    for ball in traps:
        height = max(abs(ball["y"] - AGENT_RADIUS), abs(ball["y"] - ceiling))
        radius = math.sqrt(max(0.0, (ball["radius"] + AGENT_RADIUS) ** 2 - height**2))
        distance = np.hypot(_MIDDLES[:, None] - ball["x"], _MIDDLES[None, :] - ball["z"])
        deadly |= distance < radius - SLACK
    return deadly


def _fill_around(mask: Mask, box: Record, radius: float, ceiling: float) -> None:
    """Mark the cells that lie within `radius` of a level box at every height of the centre."""
    height = max(0.0, box["min_y"] - AGENT_RADIUS, ceiling - box["max_y"])
    if height < radius:
        window, distance = _distance_from_above(box, radius)
        mask[window] |= distance < math.sqrt(radius**2 - height**2) - SLACK


def _distance_from_above(part: Record, margin: float) -> tuple[Window, NDArray[np.float64]]:
    window = _window(*((part[f"min_{k}"] - margin, part[f"max_{k}"] + margin) for k in "xz"))
    x, z = _MIDDLES[window[0], None] - part["x"], _MIDDLES[None, window[1]] - part["z"]
    half_x = part["half_x"] * abs(part["roll_cos"]) + part["half_y"] * abs(part["roll_sin"])
    across = np.maximum(np.abs(x * part["cos"] - z * part["sin"]) - half_x, 0)
    forward = np.maximum(np.abs(x * part["sin"] + z * part["cos"]) - part["half_z"], 0)
    return window, np.sqrt(across**2 + forward**2)


def _window(*spans: tuple[float, float]) -> Window:
    """Return the cells around a span of x and one of z."""
    x, z = (slice(max(0, int(a / CELL) - 1), max(0, int(b / CELL) + 2)) for a, b in spans)
    return x, z


def _shrink(mask: Mask, radius: float) -> Mask:
    """Keep the cells from all of whose points everything within `radius` is in the mask."""
    reach = math.ceil(radius / CELL)
    padded = np.pad(mask, reach, constant_values=True)
    kept = mask.copy()
    for east in range(-reach, reach + 1):
        for north in range(-reach, reach + 1):
            if math.hypot(max(abs(east) - 1, 0), max(abs(north) - 1, 0)) * CELL <= radius:
                kept &= padded[reach + east :, reach + north :][:CELLS, :CELLS]
    return kept


@kernel
def _flood(steps: Table, queue: Table, start: int) -> None:
    """Breadth first. The rim is blocked, so no index leaves the grid."""
    steps[start], queue[0] = 0, start
    head, tail = 0, 1
    while head < tail:
        cell = queue[head]
        head += 1
        for east in (-CELLS, 0, CELLS):
            for other in range(cell + east - 1, cell + east + 2):
                if steps[other] == UNREACHED:
                    steps[other], queue[tail] = steps[cell] + 1, other
                    tail += 1
