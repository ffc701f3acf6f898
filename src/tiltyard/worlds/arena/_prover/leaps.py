"""What counts as a leap: flying past what would have stopped the agent on the ground."""

import math

from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.constants import AGENT, AGENT_RADIUS
from tiltyard.worlds.arena._rules.geometry import is_level_box, sweep
from tiltyard.worlds.arena._rules.records import NONE, Record, Table, Tables
from tiltyard.worlds.arena._rules.rules import step
from tiltyard.worlds.arena._rules.stepping import tables_at
from tiltyard.worlds.arena._rules.vectors import UP, Vec, along, length, minus, position, scaled

SAMPLE_GAP = 0.25
PROBE_RADIUS = 0.49  # it meets any edge that can carry the agent, and no wall beside it
HIGHEST_KERB = 0.45
LEAST_HEIGHT = 0.15  # above the ground, of a flight


def can_leave_floor(sim: Tables) -> bool:
    """Tell whether the agent starts on something, or the arena has anything to drive up."""
    solids = sim.parts[: sim.rules[0]["solid_count"]]
    is_sloped = solids["is_wedge"] | (solids["roll_sin"] != 0)
    is_low = 2 * solids["half_y"] < AGENT_RADIUS
    return bool(len(solids) and (sim.bodies[AGENT]["y"] > 0.6 or (is_sloped | is_low).any()))


@kernel
def first_leap(batch: Tables, actions: Table) -> int:
    """Play actions in slot 0 until one is part of a leap. Return its index, or NONE."""
    sim = tables_at(batch, 0)
    for index in range(len(actions)):
        if not step_unless_leaping(sim, actions[index], False):
            return index
    return NONE


@small_kernel
def step_unless_leaping(sim: Tables, action: int, can_leap: bool) -> bool:
    """Take a step. Return False if it was part of a leap, and those are not allowed."""
    agent, status = sim.bodies[AGENT], sim.status[0]
    start, was_supported = position(agent), status.is_supported
    step(sim, action)
    if can_leap or (was_supported and status.is_supported):
        return True
    return not _is_leap(sim, start, position(agent))


@inner_kernel
def _is_leap(sim: Tables, start: Vec, end: Vec) -> bool:
    """Tell whether a flight crosses a wall, a gap or a death zone, or takes a goal from above."""
    way = Vec(end.x - start.x, 0.0, end.z - start.z)
    if length(way) == 0:
        return False
    samples = 1 + int(length(way) / SAMPLE_GAP)
    before = math.inf
    for sample in range(samples + 1):
        point = along(Vec(start.x, max(start.y, end.y), start.z), way, sample / samples)
        ground, is_deadly = _ground_below(sim, point)
        is_flying = point.y > ground + AGENT_RADIUS + LEAST_HEIGHT
        if ground > before + HIGHEST_KERB or (is_flying and is_deadly):
            return True
        before = ground
    for ball in sim.bodies[AGENT + 1 : sim.rules[0].ball_end]:
        reach = ball.radius + AGENT_RADIUS + const.TOUCH_GAP
        is_met = length(minus(position(ball), end)) < reach
        if is_met and ball.y - ball.radius > before + AGENT_RADIUS and not ball.is_awake:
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
