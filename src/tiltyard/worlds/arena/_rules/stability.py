"""The static test of whether a raised wall or ramp stays on what it lands on.

Seen from above, a patch is the overlap of its footprint with a level support.
"""

import math

from tiltyard.core._kernels import inner_kernel, small_kernel
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.geometry import clip
from tiltyard.worlds.arena._rules.records import Record, Tables
from tiltyard.worlds.arena._rules.vectors import (
    Vec,
    along,
    clamp,
    cross,
    dot,
    length,
    minus,
    position,
    scaled,
    turned,
)

BEARING_GAP = 0.02  # supports this close to the highest bear the weight too
HULL_MARGIN = 0.05  # a centre this far outside its patches still counts as over them


@small_kernel
def is_slope(thing: Record) -> bool:
    return bool(thing.shape == const.WEDGE or thing.shape == const.ARCH)


@inner_kernel
def topples(sim: Tables, wall: Record, support_count: int, height: float, slope: float) -> bool:
    """Tell whether a part topples from the supports listed as nearby.

    `height` is that of the highest point under it, and `slope` of the highest on a ramp or tunnel.
    """
    if height <= BEARING_GAP or _is_over_patches(sim, wall, support_count, height - BEARING_GAP):
        return False
    return slope >= height - BEARING_GAP or not _is_over_patches(sim, wall, support_count, 0.0)


@inner_kernel
def _is_over_patches(sim: Tables, wall: Record, support_count: int, lowest: float) -> bool:
    """Tell whether the centre is in the convex hull of the patches from a height up, by GJK."""
    a = b = nearest = _farthest_corner(sim, wall, support_count, lowest, Vec(1.0, 0.0, 0.0))
    if nearest.x == math.inf:
        return False
    for _ in range(32):
        if length(nearest) <= HULL_MARGIN:
            return True
        c = _farthest_corner(sim, wall, support_count, lowest, scaled(nearest, -1.0))
        if dot(c, nearest) > HULL_MARGIN * length(nearest):
            return False
        turns = cross(a, b).y, cross(b, c).y, cross(c, a).y
        if min(turns) > 0 or max(turns) < 0:
            return True
        from_a, from_b = _nearest_on(a, c), _nearest_on(b, c)
        if length(from_a) < length(from_b):
            b, nearest = c, from_a
        else:
            a, nearest = c, from_b
    return False


@small_kernel
def _nearest_on(start: Vec, end: Vec) -> Vec:
    """Return the point of a segment that is nearest to the origin."""
    way = minus(end, start)
    return along(start, way, clamp(-dot(start, way) / max(dot(way, way), 1e-18), 0.0, 1.0))


@inner_kernel
def _farthest_corner(sim: Tables, wall: Record, support_count: int, lowest: float, way: Vec) -> Vec:
    """Return the corner of any patch that lies farthest one way, from the wall's centre."""
    best, farthest = Vec(math.inf, 0.0, 0.0), -math.inf
    for index in sim.nearby[:support_count]:
        support = sim.parts[index]
        if support.max_y < lowest or is_slope(sim.things[support.thing]):
            continue
        # A patch's corners are the ends of each outline's sides, cut to the other outline.
        for side in range(8):
            own, other = (wall, support) if side < 4 else (support, wall)
            start, end = _corner(own, side), _corner(own, side + 1)
            inside = turned(minus(start, position(other)), other.cos, -other.sin)
            pace = turned(minus(end, start), other.cos, -other.sin)
            first, last = clip(inside.x, pace.x, other.half_x * other.roll_cos, 0.0, 1.0)
            first, last = clip(inside.z, pace.z, other.half_z, first, last)
            if first <= last:
                fraction = last if dot(minus(end, start), way) > 0 else first
                x, _, z = minus(along(start, minus(end, start), fraction), position(wall))
                if x * way.x + z * way.z > farthest:
                    best, farthest = Vec(x, 0.0, z), x * way.x + z * way.z
    return best


@small_kernel
def _corner(part: Record, number: int) -> Vec:
    x = part.half_x * part.roll_cos * (1.0 if number & 2 else -1.0)
    z = part.half_z * (1.0 if (number + 1) & 2 else -1.0)
    return along(position(part), turned(Vec(x, 0.0, z), part.cos, part.sin), 1.0)
