"""Distances to, and overlaps between, convex parts."""

import math

from tiltyard.core._kernels import inner_kernel, small_kernel
from tiltyard.worlds.arena._rules.records import Record
from tiltyard.worlds.arena._rules.vectors import (
    UP,
    Vec,
    along,
    clamp,
    cross,
    dot,
    larger,
    length,
    minus,
    position,
    scaled,
    turned,
)


@small_kernel
def to_local(part: Record, direction: Vec) -> Vec:
    x, y, z = turned(direction, part.cos, -part.sin)
    return Vec(x * part.roll_cos + y * part.roll_sin, y * part.roll_cos - x * part.roll_sin, z)


@small_kernel
def to_world(part: Record, direction: Vec) -> Vec:
    x, y, z = direction
    rolled = Vec(x * part.roll_cos - y * part.roll_sin, y * part.roll_cos + x * part.roll_sin, z)
    return turned(rolled, part.cos, part.sin)


@small_kernel
def is_level_box(part: Record) -> bool:
    return not part.is_wedge and part.roll_sin == 0


@small_kernel
def is_within(part: Record, point: Vec, reach: float) -> bool:
    return gap_to_bounds(part, point) <= reach


@small_kernel
def touches(sphere: Record, part: Record, reach: float) -> bool:
    centre = position(sphere)
    return is_within(part, centre, reach) and distance_to(part, centre)[0] < reach


@small_kernel
def gap_to_bounds(part: Record, point: Vec) -> float:
    """Return the widest gap along any axis, which is no more than the distance to the part."""
    off_x = larger(part.min_x - point.x, point.x - part.max_x)
    off_z = larger(part.min_z - point.z, point.z - part.max_z)
    off_y = larger(part.min_y - point.y, point.y - part.max_y)
    return larger(larger(off_x, off_z), off_y)


@inner_kernel
def distance_to(part: Record, point: Vec) -> tuple[float, Vec]:
    """Return the distance and the direction away from the part; from inside, the way out."""
    return distance_inline(part, point)


@small_kernel
def distance_inline(part: Record, point: Vec) -> tuple[float, Vec]:
    """The same for the hottest loop. Inlining it everywhere would slow compiling down."""
    local = to_local(part, minus(point, position(part)))
    half_y, half_z = part.half_y, part.half_z
    y, z = clamp(local.y, -half_y, half_y), clamp(local.z, -half_z, half_z)
    # A wedge's slope runs from (z, y) = (-half_z, half_y) down to (half_z, -half_y).
    if part.is_wedge and local.y * half_z + local.z * half_y > 0:
        fraction = clamp((local.z * half_z - local.y * half_y) / (half_y**2 + half_z**2), -1.0, 1.0)
        y, z = -fraction * half_y, fraction * half_z
    offset = minus(local, Vec(clamp(local.x, -part.half_x, part.half_x), y, z))
    distance = length(offset)
    if distance > 1e-12:
        return distance, to_world(part, scaled(offset, 1 / distance))
    # Never downward, since the floor may be there.
    out_x, out_z, out_y = part.half_x - abs(local.x), half_z - abs(local.z), half_y - local.y
    if out_y < min(out_x, out_z):
        return -out_y, to_world(part, UP)
    if out_x < out_z:
        return -out_x, to_world(part, Vec(math.copysign(1.0, local.x), 0.0, 0.0))
    return -out_z, to_world(part, Vec(0.0, 0.0, math.copysign(1.0, local.z)))


@inner_kernel
def extent(part: Record, axis: Vec) -> float:
    """Return how far the part reaches from its centre along an axis."""
    x, y, z = to_local(part, axis)
    up, forward = part.half_y * y, part.half_z * z
    section = max(abs(up - forward), -up - forward) if part.is_wedge else abs(up) + abs(forward)
    return float(part.half_x * abs(x) + section)


@inner_kernel
def update_bounds(part: Record) -> None:
    if not part.is_present:
        part.min_x = part.min_y = part.min_z = math.inf
        part.max_x = part.max_y = part.max_z = -math.inf
        return
    across = part.half_x * abs(part.roll_cos) + part.half_y * abs(part.roll_sin)
    upward = part.half_x * abs(part.roll_sin) + part.half_y * abs(part.roll_cos)
    reach_x = across * abs(part.cos) + part.half_z * abs(part.sin)
    reach_z = across * abs(part.sin) + part.half_z * abs(part.cos)
    part.min_x, part.max_x = part.x - reach_x, part.x + reach_x
    part.min_y, part.max_y = part.y - upward, part.y + upward
    part.min_z, part.max_z = part.z - reach_z, part.z + reach_z


@small_kernel
def bounds_meet(a: Record, b: Record) -> bool:
    return bool(
        (a.min_x < b.max_x)
        & (b.min_x < a.max_x)
        & (a.min_z < b.max_z)
        & (b.min_z < a.max_z)
        & (a.min_y < b.max_y)
        & (b.min_y < a.max_y)
    )


@inner_kernel
def _edge(part: Record, number: int) -> Vec:
    """Return the direction of the part's x, y or z edges or, for 3, of a wedge's slope."""
    if number == 3:
        return to_world(part, Vec(0.0, -part.half_y, part.half_z))
    return to_world(part, Vec(1.0 * (number == 0), 1.0 * (number == 1), 1.0 * (number == 2)))


@inner_kernel
def overlaps(box: Record, part: Record) -> bool:
    """Tell whether a box and a part share any volume: no axis may separate them."""
    if not bounds_meet(box, part):
        return False
    offset = minus(position(part), position(box))
    edge_count = 7 if part.is_wedge else 6
    # Every face normal of either is the cross product of two of its edges.
    for first in range(edge_count):
        one = _edge(box, first) if first < 3 else _edge(part, first - 3)
        for second in range(first + 1, edge_count):
            axis = cross(one, _edge(box, second) if second < 3 else _edge(part, second - 3))
            if dot(axis, axis) < 1e-12:
                continue
            apart, reach = dot(offset, axis), extent(box, axis) - 1e-9
            if apart - extent(part, scaled(axis, -1.0)) > reach:
                return False
            if apart + extent(part, axis) < -reach:
                return False
    return True


@inner_kernel
def penetration(box: Record, other: Record) -> tuple[float, Vec]:
    """Return the shortest move that parts a box from another: its length, if any, and direction."""
    offset, depth, normal = minus(position(box), position(other)), math.inf, UP
    for first in range(6):
        one = _edge(box, first) if first < 3 else _edge(other, first - 3)
        for second in range(first + 1, 6):
            axis = cross(one, _edge(box, second) if second < 3 else _edge(other, second - 3))
            if dot(axis, axis) > 1e-12:
                axis = scaled(axis, math.copysign(1 / length(axis), dot(offset, axis)))
                overlap = extent(box, axis) + extent(other, axis) - dot(offset, axis)
                if overlap < depth:
                    depth, normal = overlap, axis
    return depth, normal


@small_kernel
def clip(start: float, pace: float, half: float, first: float, last: float) -> tuple[float, float]:
    """Narrow a span of t to where `start + pace * t` is within `half` of zero. It may end empty."""
    if abs(pace) < 1e-12:
        return (first, last) if abs(start) <= half + 1e-9 else (math.inf, -math.inf)
    one, other = (-half - start) / pace, (half - start) / pace
    return max(first, min(one, other)), min(last, max(one, other))


@inner_kernel
def sweep(part: Record, start: Vec, direction: Vec, radius: float, limit: float) -> float:
    """Return how far a sphere travels before it touches the part, or `limit` if it does not.

    The gap to a convex part is convex along the way, so Newton's steps never overshoot.
    """
    travelled = 0.0
    for _ in range(32):
        distance, away = distance_to(part, along(start, direction, travelled))
        approach = -dot(away, direction)
        if approach < 1e-6:
            return limit
        if distance - radius < 1e-6:
            break
        travelled += (distance - radius) / approach
        if travelled >= limit:
            return limit
    return travelled
