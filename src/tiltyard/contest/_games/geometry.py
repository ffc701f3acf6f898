"""Distances, overlaps and sweeps among discs and boxes, each where the snapshot left it."""

import math

from tiltyard.contest._games.scene import NOBODY, Record, Table
from tiltyard.core._kernels import inner_kernel, kernel, small_kernel


@small_kernel
def direction(degrees: float) -> tuple[float, float]:
    return math.cos(math.radians(degrees)), math.sin(math.radians(degrees))


@small_kernel
def length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@small_kernel
def _into_frame(body: Record, x: float, y: float) -> tuple[float, float]:
    return x * body.cos + y * body.sin, y * body.cos - x * body.sin


@small_kernel
def away_from(body: Record, x: float, y: float) -> tuple[float, float]:
    """Return the vector to a point from the nearest point of a box, or from a disc's centre."""
    along, across = _into_frame(body, x - body.seen_x, y - body.seen_y)
    along -= min(max(along, -body.half_x), body.half_x)
    across -= min(max(across, -body.half_y), body.half_y)
    return along * body.cos - across * body.sin, along * body.sin + across * body.cos


@kernel
def gap(body: Record, x: float, y: float) -> float:
    """Return how far a point is from a body. It is zero or less inside."""
    off_x, off_y = away_from(body, x, y)
    return float(length(off_x, off_y) - body.radius - body.skin)


@inner_kernel
def solid_at(bodies: Table, x: float, y: float, radius: float, skipped: int) -> int:
    """Return a solid body that overlaps this disc, or NOBODY."""
    for index in range(len(bodies)):
        body = bodies[index]
        if body.is_present and body.is_solid and index != skipped and gap(body, x, y) < radius:
            return index
    return NOBODY


@inner_kernel
def meets_square(body: Record, x: float, y: float, side: float, degrees: float) -> bool:
    """Tell whether a body overlaps a square with this centre and heading."""
    cos, sin = direction(degrees)
    off_x, off_y, half = body.seen_x - x, body.seen_y - y, side / 2
    along, across = abs(off_x * cos + off_y * sin), abs(off_y * cos - off_x * sin)
    if body.radius > 0:
        return bool(length(max(along - half, 0), max(across - half, 0)) < body.radius)
    # Two boxes overlap unless one of their four axes separates them.
    same, crossed = abs(cos * body.cos + sin * body.sin), abs(cos * body.sin - sin * body.cos)
    body_along, body_across = _into_frame(body, off_x, off_y)
    return bool(
        along < half + body.half_x * same + body.half_y * crossed
        and across < half + body.half_x * crossed + body.half_y * same
        and abs(body_along) < body.half_x + half * (same + crossed)
        and abs(body_across) < body.half_y + half * (same + crossed)
    )


@small_kernel
def sweep(body: Record, x: float, y: float, dx: float, dy: float, reach: float) -> float:
    """Return how far a point goes along a unit vector until it is within `reach` of a body.

    That is measured from a box's sides or a disc's centre. A miss gives infinity.
    """
    x, y = x - body.seen_x, y - body.seen_y
    if body.radius > 0:
        return _to_circle(x, y, dx, dy, reach)
    x, y = _into_frame(body, x, y)
    dx, dy = _into_frame(body, dx, dy)
    enter_x, leave_x = _slab(x, dx, body.half_x + reach)
    enter_y, leave_y = _slab(y, dy, body.half_y + reach)
    distance = max(enter_x, enter_y, 0.0)
    if distance > min(leave_x, leave_y):
        return math.inf
    at_x, at_y = x + dx * distance, y + dy * distance
    if reach > 0 and abs(at_x) > body.half_x and abs(at_y) > body.half_y:  # a rounded corner
        corner_x, corner_y = math.copysign(body.half_x, at_x), math.copysign(body.half_y, at_y)
        return _to_circle(x - corner_x, y - corner_y, dx, dy, reach)
    return distance


@small_kernel
def _slab(start: float, speed: float, half: float) -> tuple[float, float]:
    if abs(speed) < 1e-12:
        return (-math.inf, math.inf) if abs(start) <= half else (math.inf, -math.inf)
    middle, spread = -start / speed, half / abs(speed)
    return middle - spread, middle + spread


@small_kernel
def _to_circle(x: float, y: float, dx: float, dy: float, radius: float) -> float:
    outside = x * x + y * y - radius * radius
    if outside <= 0:
        return 0.0
    closing = -(x * dx + y * dy)
    if closing <= 0 or closing * closing < outside:
        return math.inf
    return closing - math.sqrt(closing * closing - outside)
