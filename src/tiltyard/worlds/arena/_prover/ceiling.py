"""Ceilings: for each cell, a height that the agent's centre cannot exceed there.

Only a contact from below gives the agent height, and it has no thrust in the air. So from its
last such contact it stays under a ballistic arc. Brushing a wall on the way only steepens that.
"""

import math
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from tiltyard.worlds.arena._prover.flood import (
    CELL,
    CELLS,
    MIDDLES,
    Lengths,
    around_point,
    distance_from_above,
)
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.constants import AGENT_DRAG, AGENT_RADIUS, GRAVITY, SIDE, TICK_S
from tiltyard.worlds.arena._rules.records import Record

FALL = GRAVITY * TICK_S
ANY_PUSH = math.hypot(const.THRUST, FALL)
TOP_SPEED = ANY_PUSH * AGENT_DRAG / (1 - AGENT_DRAG)
TOP_FALL_SPEED = FALL * AGENT_DRAG / (1 - AGENT_DRAG)

ON_THE_FLOOR = AGENT_RADIUS + 0.001  # the ceiling where nothing can lift the agent
# A landing ends with a few ticks of easing down, at most this far above the ground.
EASING_HEIGHT, EASING_TICKS = 0.03, 4

_COARSENESS = 5  # cells a side, of the squares for which leaps are worked out
_SQUARES = MIDDLES.reshape(-1, _COARSENESS).mean(axis=1)
_SQUARE_SLACK = _COARSENESS * CELL / math.sqrt(2)
_DISTANCES = np.arange(0, SIDE, CELL)
_RISE_STEP = 0.5
_MAX_FLIGHT_TICKS = 2000


def tick_length(speed: float) -> float:
    """Bound how far the agent moves in a tick that it starts at this speed."""
    substeps = 1 + int(speed * TICK_S / const.MAX_SUBSTEP)
    return const.MAX_STRETCH * speed * TICK_S + substeps * const.MAX_OVERLAP


LONGEST_TICK = tick_length(TOP_SPEED)


def floor_ceiling() -> Lengths:
    return np.broadcast_to(ON_THE_FLOOR, (CELLS, CELLS))


def leap_ceiling(parts: Iterable[Record]) -> Lengths:
    """Return the ceiling of every leap from these parts, at any speed and in any direction."""
    squares = np.full((len(_SQUARES),) * 2, ON_THE_FLOOR)
    for part in parts:
        distance = distance_from_above(part, _SQUARES, _SQUARES) - AGENT_RADIUS - _SQUARE_SLACK
        np.maximum(squares, _height_at(_leap_profile(float(part["max_y"])), distance), out=squares)
    return squares.repeat(_COARSENESS, axis=0).repeat(_COARSENESS, axis=1)


def easing_ceiling(agent: Record) -> Lengths:
    """Return the ceiling of an agent that is on the floor or easing onto it, at any speed."""
    ceiling = floor_ceiling()
    if agent["y"] > ON_THE_FLOOR:
        ceiling = ceiling.copy()
        window, _ = around_point(agent["x"], agent["z"], 2 * EASING_TICKS * LONGEST_TICK)
        ceiling[window] = AGENT_RADIUS + EASING_HEIGHT
    return ceiling


def flight_ceiling(agent: Record) -> Lengths:
    """Return the ceiling of an agent's present flight, should it now leave the ground.

    Whatever else it then touches has a ceiling of its own.
    """
    speed = math.hypot(agent["vx"], agent["vy"], agent["vz"]) + const.THRUST
    arc = _arc(agent["y"] - AGENT_RADIUS, speed, max(agent["vy"], 0.0), can_brush=True)
    distance = np.hypot(_SQUARES[:, None] - agent["x"], _SQUARES - agent["z"]) - _SQUARE_SLACK
    return _height_at(arc, distance).repeat(_COARSENESS, axis=0).repeat(_COARSENESS, axis=1)


def drop_ceiling(platform: Record) -> Lengths:
    """Return the ceiling of driving off a level box that is square to the fence, from rest.

    This holds if the agent meets no other solid before it is down, and cannot get back up.
    """
    spans = [(platform[f"min_{k}"], platform[f"max_{k}"]) for k in "xz"]
    has_edges = [low > AGENT_RADIUS / 2 or high < SIDE - AGENT_RADIUS / 2 for low, high in spans]
    along_x, along_z = (
        _drop_along(span, float(platform["max_y"]), has_side_edges)
        for span, has_side_edges in zip(spans, reversed(has_edges), strict=True)
    )
    return np.asarray(np.minimum.outer(along_x, along_z))


def _drop_along(span: tuple[float, float], top: float, has_side_edges: bool) -> Lengths:
    """Bound the height along one axis, on which the run-up is no longer than the platform.

    An edge lifts only an agent that overhangs it and drives inward. The edge ahead can turn a
    fall into speed, and a corner that inward speed too.
    """
    width, inward = span[1] - span[0], _speed_after(AGENT_RADIUS)
    beyond = np.maximum(span[0] - MIDDLES, MIDDLES - span[1]) - CELL / 2
    speed = math.hypot(_speed_after(width + 2 * AGENT_RADIUS), TOP_FALL_SPEED)
    if has_side_edges:
        leap = _arc(top, math.hypot(speed, inward), const.MAX_RISE_SPEED)
        return _height_at(leap, beyond - AGENT_RADIUS)
    from_edge_ahead = _height_at(_arc(top, speed, 0.0), beyond - AGENT_RADIUS)
    from_edge_behind = _height_at(_arc(top, inward, const.MAX_RISE_SPEED), beyond + width)
    return np.maximum(from_edge_ahead, from_edge_behind)


def _speed_after(run_up: float) -> float:
    """Bound the speed from rest. Thrust lasts for one tick after the ground has ended."""
    speed = travel = 0.0
    while travel <= run_up:
        speed = AGENT_DRAG * (speed + const.THRUST)
        travel += speed * TICK_S
    return AGENT_DRAG * (speed + const.THRUST)


@lru_cache(maxsize=256)
def _leap_profile(top: float) -> Lengths:
    """Return the envelope of all arcs from a height.

    Friction takes AGENT_FRICTION from the speed for each unit that a contact adds to the rise.
    """
    arcs = (
        _arc(
            top,
            TOP_SPEED + const.THRUST - const.AGENT_FRICTION * rise,
            rise + _RISE_STEP,
            can_brush=True,
        )
        for rise in np.arange(0, const.MAX_RISE_SPEED, _RISE_STEP).tolist()
    )
    return np.asarray(np.max(list(arcs), axis=0))


def _arc(top: float, speed: float, rise: float, *, can_brush: bool = False) -> Lengths:
    """Return the most height at or beyond each of `_DISTANCES`, after leaving a part's top."""
    kept = AGENT_DRAG ** np.arange(_MAX_FLIGHT_TICKS)
    rises = (rise + TOP_FALL_SPEED) * kept - TOP_FALL_SPEED
    heights = top + AGENT_RADIUS + EASING_HEIGHT + TICK_S * np.cumsum(np.append(0, rises))
    is_aloft = heights > AGENT_RADIUS
    speeds = (speed * kept)[is_aloft[:-1]].tolist()
    lengths = [tick_length(each) if can_brush else each * TICK_S for each in speeds]
    travel = np.cumsum([0, *lengths])
    highest = np.maximum.accumulate(heights[: len(travel)][::-1])[::-1]
    arc = np.maximum(np.interp(_DISTANCES, travel, highest), AGENT_RADIUS + EASING_HEIGHT)
    return np.where(travel[-1] + EASING_TICKS * LONGEST_TICK < _DISTANCES, ON_THE_FLOOR, arc)


def _height_at(profile: Lengths, distance: Lengths) -> Lengths:
    return np.asarray(profile[np.clip(distance / CELL, 0, len(profile) - 1).astype(int)])
