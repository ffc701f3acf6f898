"""The first-person camera: a ray caster that works down one column of pixels at a time.

The camera is level, so a column is a vertical plane, and the footprint of a thing tells
which of its rows can show that thing. Depths are measured along the heading.
"""

import math

import numpy as np

from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.worlds.arena._rules.constants import AGENT, EITHER, LIGHT, SIDE
from tiltyard.worlds.arena._rules.geometry import to_local, to_world
from tiltyard.worlds.arena._rules.records import Record, Table, Tables
from tiltyard.worlds.arena._rules.stepping import tables_at
from tiltyard.worlds.arena._rules.vectors import (
    UP,
    Vec,
    along,
    clamp,
    dot,
    minus,
    position,
    scaled,
    splitmix64,
    turned,
)

HALF_VIEW = math.tan(math.radians(100 / 2))
RANGE = 70.0
FENCE_HEIGHT = 3.0  # as drawn; nothing gets over it
GLASS_OPACITY, ZONE_OPACITY = 0.3, 0.65

SKY, FENCE = Vec(150.0, 195.0, 235.0), Vec(205.0, 200.0, 190.0)
FLOOR, SIGN_DARK = Vec(150.0, 120.0, 90.0), Vec(25.0, 25.0, 25.0)
SUN = Vec(0.36, 0.8, -0.48)
LUMINANCE = Vec(0.299, 0.587, 0.114)
DEPTH = 3  # a column holds red, green, blue and depth for each row


@kernel
def render_camera(batch: Tables, start: int, column: Table, images: Table) -> None:
    """Fill `images` from the slots that begin at `start`. One channel means grey."""
    size = images.shape[1]
    for number in range(len(images)):
        sim, image = tables_at(batch, start + number), images[number]
        if is_blackout(sim):
            image[:] = 0
            continue
        agent = sim.bodies[AGENT]
        for x in range(size):
            aside = HALF_VIEW * ((2 * x + 1) / size - 1)
            _paint_column(sim, turned(Vec(aside, 0.0, 1.0), agent.cos, agent.sin), column)
            for y in range(size):
                if image.shape[2] == 1:
                    image[y, x, 0] = dot(_colour_at(column, y), LUMINANCE)
                else:
                    for channel in range(3):
                        image[y, x, channel] = column[y, channel]


@small_kernel
def is_blackout(sim: Tables) -> bool:
    tick, flips = sim.status[0].earlier_ticks + sim.status[0].tick, 0
    for moment in sim.blackouts[: sim.rules[0].blackout_count]:
        flips += tick // -moment if moment < 0 else tick >= moment
    return flips % 2 == 1


@inner_kernel
def _paint_column(sim: Tables, level: Vec, column: Table) -> None:
    rules, eye = sim.rules[0], position(sim.bodies[AGENT])
    _paint_backdrop(eye, level, column)
    for ball in sim.bodies[AGENT + 1 : rules.ball_end]:
        if ball.is_present:
            _paint_ball(ball, _colour_of(sim.things[ball.thing]), eye, level, column)
    # What is transparent goes last, as a tint over what lies behind it.
    see_through = 0
    for index in range(rules.part_count):
        part = sim.parts[index]
        aside = abs((part.x - eye.x) * level.z - (part.z - eye.z) * level.x)
        width = (part.max_x - part.min_x) * abs(level.z) + (part.max_z - part.min_z) * abs(level.x)
        if not 2 * aside <= width or sim.things[part.thing].is_hidden:
            continue
        if sim.things[part.thing].is_transparent:
            sim.nearby[see_through] = index
            see_through += 1
        else:
            _paint_part(sim, part, level, 1.0, column)
    for index in sim.nearby[:see_through]:
        opacity = GLASS_OPACITY if index < rules.solid_count else ZONE_OPACITY
        _paint_part(sim, sim.parts[index], level, opacity, column)


@small_kernel
def _paint_backdrop(eye: Vec, level: Vec, column: Table) -> None:
    to_x = ((SIDE if level.x > 0 else 0.0) - eye.x) / level.x if level.x else RANGE
    to_z = ((SIDE if level.z > 0 else 0.0) - eye.z) / level.z if level.z else RANGE
    to_fence = min(to_x, to_z)
    fence = scaled(FENCE, 0.85 if to_x < to_z else 1.0)
    for row in range(len(column)):
        rise = _rise(row, len(column))
        height = eye.y + rise * to_fence
        if height < 0:
            depth = -eye.y / rise
            tile = int((eye.x + level.x * depth) / 2) + int((eye.z + level.z * depth) / 2)
            _set(column, row, scaled(FLOOR, 0.94 if tile & 1 else 1.0), depth)
        elif height < FENCE_HEIGHT:
            _set(column, row, fence, to_fence)
        else:
            _set(column, row, SKY, RANGE)


@inner_kernel
def _paint_ball(ball: Record, colour: Vec, eye: Vec, level: Vec, column: Table) -> None:
    offset = minus(position(ball), eye)
    pace_squared, ahead = dot(level, level), dot(offset, level)
    aside = offset.x * level.z - offset.z * level.x
    if aside**2 > ball.radius**2 * pace_squared:
        return
    middle = ahead / pace_squared
    top, bottom = offset.y + ball.radius, offset.y - ball.radius
    outside = dot(offset, offset) - ball.radius**2
    first, last = _rows(len(column), middle - ball.radius, middle + ball.radius, bottom, top)
    for row in range(first, last):
        rise = _rise(row, len(column))
        toward, squared = ahead + rise * offset.y, pace_squared + rise**2
        if toward > 0 and toward**2 > squared * outside:
            depth = (toward - math.sqrt(toward**2 - squared * outside)) / squared
            if depth < column[row, DEPTH]:
                hit = scaled(along(level, UP, rise), depth)
                _set(column, row, _lit(colour, scaled(minus(hit, offset), 1 / ball.radius)), depth)


@inner_kernel
def _paint_part(sim: Tables, part: Record, level: Vec, opacity: float, column: Table) -> None:
    thing, eye = sim.things[part.thing], position(sim.bodies[AGENT])
    origin = to_local(part, minus(eye, position(part)))
    flat, up = to_local(part, level), to_local(part, UP)
    near_z, far_z = _slab(origin.z, flat.z, part.half_z)
    near, far = near_z, min(far_z, RANGE)
    if part.roll_sin == 0:
        near_x, far_x = _slab(origin.x, flat.x, part.half_x)
        near, far = max(near, near_x), min(far, far_x)
    first, last = _rows(len(column), near, far, part.min_y - eye.y, part.max_y - eye.y)
    for row in range(first, last):
        if near >= column[row, DEPTH]:
            continue
        ray = along(flat, up, _rise(row, len(column)))
        depth, normal = _enter(part, origin, ray, near_z, far_z)
        if depth < column[row, DEPTH]:
            colour = _colour_of(thing)
            if thing.cell_rows and normal.x and not _is_lit_cell(sim, part, origin, ray, depth):
                colour = SIGN_DARK
            colour = _lit(colour, to_world(part, normal))
            if opacity < 1:
                colour = along(scaled(colour, opacity), _colour_at(column, row), 1 - opacity)
                depth = column[row, DEPTH]
            _set(column, row, colour, depth)


@small_kernel
def _enter(part: Record, origin: Vec, ray: Vec, near: float, far: float) -> tuple[float, Vec]:
    """Return where a ray enters a part and through which face, given its span in z."""
    normal = Vec(0.0, 0.0, -math.copysign(1.0, ray.z))
    near_x, far_x = _slab(origin.x, ray.x, part.half_x)
    if near_x > near:
        near, normal = near_x, Vec(-math.copysign(1.0, ray.x), 0.0, 0.0)
    near_y, far_y = _slab(origin.y, ray.y, part.half_y)
    if near_y > near:
        near, normal = near_y, Vec(0.0, -math.copysign(1.0, ray.y), 0.0)
    far = min(far, far_x, far_y)
    if part.is_wedge:
        slope = scaled(Vec(0.0, part.half_z, part.half_y), 1 / math.hypot(part.half_y, part.half_z))
        crossing = -dot(origin, slope) / dot(ray, slope)
        if dot(ray, slope) >= 0:
            far = min(far, crossing)
        elif crossing > near:
            near, normal = crossing, slope
    return (max(near, 0.0) if max(near, 0.0) < far else math.inf), normal


@inner_kernel
def _is_lit_cell(sim: Tables, part: Record, origin: Vec, ray: Vec, depth: float) -> bool:
    """Look up a sign's symbol, which reads the same way round from both sides."""
    thing, hit = sim.things[part.thing], along(origin, ray, depth)
    across = clamp(0.5 + math.copysign(0.5, origin.x) * hit.z / part.half_z, 0.0, 0.999)
    down = clamp(0.5 - 0.5 * hit.y / part.half_y, 0.0, 0.999)
    cell = thing.first_cell + int(down * thing.cell_rows) * thing.cell_columns
    cell += int(across * thing.cell_columns)
    if sim.cells[cell] == EITHER:
        return bool(splitmix64(sim.rules[0].pattern_bits + np.uint64(cell)) & np.uint64(1))
    return bool(sim.cells[cell] == LIGHT)


@small_kernel
def _slab(origin: float, pace: float, half: float) -> tuple[float, float]:
    inverse = 1 / pace if pace else 1e30
    one, other = (-half - origin) * inverse, (half - origin) * inverse
    return min(one, other), max(one, other)


@small_kernel
def _rise(row: int, size: int) -> float:
    return HALF_VIEW - (2 * row + 1) * (HALF_VIEW / size)


@small_kernel
def _rows(size: int, near: float, far: float, bottom: float, top: float) -> tuple[int, int]:
    """Return the range of rows that can show what lies between these depths and heights."""
    near = max(near, 1e-6)
    if far < near:
        return 0, 0
    highest, lowest = max(top / near, top / far), min(bottom / near, bottom / far)
    first = clamp((1 - highest / HALF_VIEW) * size / 2, 0.0, float(size))
    return int(first), int(clamp((1 - lowest / HALF_VIEW) * size / 2 + 1, 0.0, float(size)))


@small_kernel
def _lit(colour: Vec, normal: Vec) -> Vec:
    return scaled(colour, 0.78 + 0.22 * dot(normal, SUN))


@small_kernel
def _colour_of(thing: Record) -> Vec:
    return Vec(thing.colour[0], thing.colour[1], thing.colour[2])


@small_kernel
def _colour_at(column: Table, row: int) -> Vec:
    return Vec(column[row, 0], column[row, 1], column[row, 2])


@small_kernel
def _set(column: Table, row: int, colour: Vec, depth: float) -> None:
    column[row, 0], column[row, 1], column[row, 2] = colour
    column[row, DEPTH] = depth
