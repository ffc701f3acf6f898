"""What counts as a leap: flying past what would have stopped the agent on the ground."""

import math

from tiltyard.core._kernels import inner_kernel, small_kernel
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.constants import AGENT, AGENT_RADIUS, FLYING_HEIGHT, PROBE_RADIUS
from tiltyard.worlds.arena._rules.geometry import is_level_box, sweep
from tiltyard.worlds.arena._rules.records import Record, Tables
from tiltyard.worlds.arena._rules.vectors import UP, Vec, along, length, minus, position, scaled

SAMPLE_GAP = 0.25
HIGHEST_KERB = 0.45
NEAR_THE_FLOOR = 0.55  # a centre this low is over no wall, and inside any death zone


@inner_kernel
def is_leap(sim: Tables, start: Vec, end: Vec) -> bool:
    """Tell whether a tick's move crosses a wall, a gap or a death zone, or flies to a goal."""
    way = minus(end, start)
    across = math.sqrt(way.x**2 + way.z**2)
    if across == 0 or max(start.y, end.y) <= NEAR_THE_FLOOR:
        return False
    samples = 1 + int(across / SAMPLE_GAP)
    before = _ground_below(sim, start)[0]
    for sample in range(1, samples + 1):
        point = along(start, way, sample / samples)
        ground, is_deadly = _ground_below(sim, point)
        if ground > before + HIGHEST_KERB and point.y > before + FLYING_HEIGHT:
            return True
        if is_deadly and (ground == 0 or point.y > ground + FLYING_HEIGHT):
            return True
        before = ground
    return end.y > before + FLYING_HEIGHT and _meets_raised_goal(sim, end, before)


@inner_kernel
def _meets_raised_goal(sim: Tables, centre: Vec, ground: float) -> bool:
    """Tell whether the agent touches a resting goal that is too high to touch from the ground."""
    for ball in sim.bodies[AGENT + 1 : sim.rules[0].ball_end]:
        reach = ball.radius + AGENT_RADIUS + const.TOUCH_GAP
        is_met = ball.is_present and length(minus(position(ball), centre)) < reach
        if is_met and ball.y - ball.radius > ground + AGENT_RADIUS and not ball.is_awake:
            return True
    return False


@inner_kernel
def _ground_below(sim: Tables, point: Vec) -> tuple[float, bool]:
    """Return the height of the ground under a point, and whether standing there is deadly."""
    ground, is_deadly = 0.0, False
    for index in range(sim.rules[0].part_count):  # solids come first
        part = sim.parts[index]
        is_solid = index < sim.rules[0].solid_count
        if is_solid or sim.things[part.thing].role == const.DEATH_ZONE:
            top = _top_below(part, point)
            if is_solid:
                ground = max(ground, top)
            elif top > ground:
                is_deadly = True
    return ground, is_deadly


@small_kernel
def _top_below(part: Record, point: Vec) -> float:
    """Return the height at which a probe dropped from a point meets a part, or less than 0."""
    off_x = max(part.min_x - point.x, point.x - part.max_x)
    off_z = max(part.min_z - point.z, point.z - part.max_z)
    if max(off_x, off_z) > PROBE_RADIUS:
        return -math.inf
    fall = sweep(part, point, scaled(UP, -1.0), PROBE_RADIUS, point.y)
    is_on_top = fall < point.y and is_level_box(part) and part.max_y > HIGHEST_KERB
    return float(part.max_y if is_on_top else point.y - fall - PROBE_RADIUS)
