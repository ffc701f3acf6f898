"""How walls topple: each is a rigid body in one vertical plane, with impulses at its contacts.

A wall rolls about its own z axis, so all that it can meet is the cross-section of what lies
within its width. Points in its plane are vectors with x along the fall, y up and z zero.
"""

import math

from tiltyard.core._kernels import inner_kernel, kernel, record, small_kernel
from tiltyard.worlds.arena._rules.constants import GRAVITY, SIDE, TICK_S
from tiltyard.worlds.arena._rules.geometry import clip, to_world, update_bounds
from tiltyard.worlds.arena._rules.records import Record, Table
from tiltyard.worlds.arena._rules.vectors import (
    UP,
    Vec,
    along,
    clamp,
    cross,
    dot,
    length,
    minus,
    move_to,
    position,
    scaled,
    turned,
)

FRICTION = 0.6
HINGE_GRIP = 2.0  # in weights: enough that a lower edge never slips on what it stands on
HINGE_NORMAL_Y = 0.5
SKIN = 0.01  # edges are rounded by this, so that two which meet have a clear normal
SOLVER_PASSES = 40
MAX_PUSH_SPEED = 2.0  # out of an overlap
REST_TICKS, REST_DISTANCE = 12, 0.001  # a wall that moves less in that time has come to rest
LEVEL_ERROR = 0.002  # a wall whose end is off level by less lies flat
WALKABLE_COS = 0.6
MAX_POINTS = 24  # two for each edge of a box
MAX_PART_CONTACTS = 4 + MAX_POINTS

# A wall, of unit mass. Its plane runs through (`origin_x`, `origin_z`) along the x axis of the
# heading `cos`, `sin`. It stays between the fences at `low` and `high`.
WALL = record(
    real="""x y angle vx vy spin half_x half_y half_z inverse_inertia origin_x origin_z cos sin
        low high rest_x rest_y rest_angle""",
    whole="part",
)
CONTACT = record(real="arm_x arm_y normal_x normal_y gap grip pressure drag")
POINT = record(real="z y x")  # in the usual order, Numba would take a body for a subtype of it


@kernel
def topple(
    walls: Table, parts: Table, bearers: Table, points: Table, contacts: Table, poses: Table
) -> int:
    """Fill `poses[tick, wall]` until all walls rest or it is full. Return the last tick.

    `bearers` names the thing that each part lies on. No wall is held up by its own load.
    """
    for wall in walls:
        _start(wall, parts[wall.part])
    still_ticks = 0
    for tick in range(len(poses)):
        still_ticks += 1
        for number, wall in enumerate(walls):
            if tick:
                count = _find_contacts(wall, parts, bearers, points, contacts)
                _advance(wall, contacts[:count])
            _pose(wall, parts[wall.part])
            poses[tick, number] = parts[wall.part]
            shift = math.hypot(wall.x - wall.rest_x, wall.y - wall.rest_y)
            if shift + abs(wall.angle - wall.rest_angle) * _radius(wall) > REST_DISTANCE:
                wall.rest_x, wall.rest_y, wall.rest_angle = wall.x, wall.y, wall.angle
                still_ticks = 0
        if still_ticks == REST_TICKS:
            return tick
    return len(poses) - 1


@inner_kernel
def _start(wall: Record, part: Record) -> None:
    wall.half_x, wall.half_y, wall.half_z = part.half_x, part.half_y, part.half_z
    wall.origin_x, wall.y, wall.origin_z = position(part)
    wall.cos, wall.sin = part.cos, part.sin
    wall.inverse_inertia = 3 / _radius(wall) ** 2
    room_x = SIDE / 2 - part.half_z * abs(part.sin)
    room_z = SIDE / 2 - part.half_z * abs(part.cos)
    low, high = clip(part.x - SIDE / 2, part.cos, room_x, -2 * SIDE, 2 * SIDE)
    wall.low, wall.high = clip(part.z - SIDE / 2, -part.sin, room_z, low, high)


@small_kernel
def _radius(wall: Record) -> float:
    return math.hypot(wall.half_x, wall.half_y)


@small_kernel
def _rolled(point: Vec, cos: float, sin: float) -> Vec:
    return Vec(point.x * cos - point.y * sin, point.y * cos + point.x * sin, 0.0)


@inner_kernel
def _pose(wall: Record, part: Record) -> None:
    """Put the part where the wall is, with a face that can be walked on as its top."""
    origin = Vec(wall.origin_x, wall.y, wall.origin_z)
    move_to(part, along(origin, Vec(wall.cos, 0.0, -wall.sin), wall.x))
    cos, sin = math.cos(wall.angle), math.sin(wall.angle)
    part.half_x, part.half_y = wall.half_x, wall.half_y
    if abs(sin) >= WALKABLE_COS if wall.half_y > wall.half_x else abs(cos) < WALKABLE_COS:
        cos, sin = -sin, cos
        part.half_x, part.half_y = wall.half_y, wall.half_x
    part.roll_cos, part.roll_sin = abs(cos), sin * math.copysign(1.0, cos)
    if abs(sin) * _radius(wall) < LEVEL_ERROR:
        part.roll_cos, part.roll_sin = 1.0, 0.0
    part.home_y = part.y
    update_bounds(part)


@inner_kernel
def _find_contacts(
    wall: Record, parts: Table, bearers: Table, points: Table, contacts: Table
) -> int:
    """List all that the wall may touch in this tick, with the gaps. Return how many."""
    own, centre, count = parts[wall.part], Vec(wall.x, wall.y, 0.0), 0
    cos, sin = math.cos(wall.angle), math.sin(wall.angle)
    core_x, core_y = wall.half_x - SKIN, wall.half_y - SKIN
    # An impact on one end can throw the other about as fast.
    speed = math.hypot(wall.vx, wall.vy) + abs(wall.spin) * _radius(wall)
    reach = 3 * SKIN + 2 * speed * TICK_S
    for index, part in enumerate(parts):
        if index == wall.part or bearers[index] == own.thing or _gap(own, part) > reach:
            continue
        outline = points[: _convex_hull(points[: _cross_section(wall, part, points)])]
        if len(outline) < 3:
            continue
        # Two walls that pushed each other away in turn would creep, so they only stop each other.
        least = SKIN if part.topples and part.thing != bearers[wall.part] else -math.inf
        for number in range(4):
            arm = _rolled(_corner(core_x, core_y, number), cos, sin)
            distance, away = _distance_to_outline(outline, along(centre, arm, 1.0))
            count = _add(contacts, count, arm, away, max(distance, least), reach, True)
        for point in outline:
            arm = minus(position(point), centre)
            distance, away = _distance_to_rectangle(core_x, core_y, _rolled(arm, cos, -sin))
            normal = _rolled(away, -cos, -sin)
            count = _add(contacts, count, arm, normal, max(distance, least), reach, False)
    # The floor and the fences come last, so that they prevail where a wall is jammed.
    for number in range(4):
        arm = _rolled(_corner(core_x, core_y, number), cos, sin)
        count = _add(contacts, count, arm, UP, wall.y + arm.y, reach, True)
        left, right = wall.x + arm.x - wall.low, wall.high - wall.x - arm.x
        inward = Vec(1.0 if left < right else -1.0, 0.0, 0.0)
        count = _add(contacts, count, arm, inward, min(left, right), reach, True)
    return count


@small_kernel
def _corner(half_x: float, half_y: float, number: int) -> Vec:
    return Vec(half_x if number & 1 else -half_x, half_y if number & 2 else -half_y, 0.0)


@small_kernel
def _gap(a: Record, b: Record) -> float:
    """Return the widest gap between two parts' bounds, which is infinite if one is absent."""
    ahead = max(a.min_x - b.max_x, a.min_y - b.max_y, a.min_z - b.max_z)
    return float(max(ahead, b.min_x - a.max_x, b.min_y - a.max_y, b.min_z - a.max_z))


@inner_kernel
def _add(
    contacts: Table, count: int, arm: Vec, normal: Vec, distance: float, reach: float, is_edge: bool
) -> int:
    """Add a contact if it is in reach. `is_edge` tells that it is at an edge of the wall's own."""
    if distance > reach:
        return count
    contact = contacts[count]
    contact.arm_x, contact.arm_y, _ = arm
    contact.normal_x, contact.normal_y, _ = normal
    contact.gap, contact.pressure, contact.drag = distance - SKIN, 0.0, 0.0
    is_hinge = is_edge and contact.gap < SKIN and normal.y > HINGE_NORMAL_Y
    contact.grip = HINGE_GRIP * GRAVITY * TICK_S * is_hinge
    return count + 1


@inner_kernel
def _cross_section(wall: Record, part: Record, points: Table) -> int:
    """List the ends of the part's edges, cut to the wall's width. Return how many."""
    count = 0
    for corner in range(8):
        for axis in (1, 2, 4):
            if corner & axis:
                continue
            start = _in_plane(wall, part, corner)
            way = minus(_in_plane(wall, part, corner | axis), start)
            first, last = clip(start.z, way.z, wall.half_z - SKIN / 2, 0.0, 1.0)
            if first <= last:
                for fraction in (first, last):
                    x, y, _ = along(start, way, fraction)
                    move_to(points[count], Vec(x, y, 0.0))
                    count += 1
    return count


@inner_kernel
def _in_plane(wall: Record, part: Record, corner: int) -> Vec:
    """Return a corner of a part, with z across the wall's plane. A wedge's front ones are low."""
    x, y, _ = _corner(part.half_x, part.half_y, corner)
    is_front = corner & 4 > 0
    y = -part.half_y if part.is_wedge and is_front else y
    offset = to_world(part, Vec(x, y, part.half_z if is_front else -part.half_z))
    centre = minus(position(part), Vec(wall.origin_x, 0.0, wall.origin_z))
    return turned(along(centre, offset, 1.0), wall.cos, -wall.sin)


@inner_kernel
def _convex_hull(points: Table) -> int:
    """Move the hull's corners to the front, anticlockwise, by gift wrapping. Return how many."""
    for index in range(1, len(points)):
        if (points[index].y, points[index].x) < (points[0].y, points[0].x):
            _swap(points, 0, index)
    for count in range(1, len(points)):
        last, best = position(points[count - 1]), 0
        for index in range(count, len(points)):
            old, new = minus(position(points[best]), last), minus(position(points[index]), last)
            turn = cross(old, new).z
            if turn < -1e-9 or (turn < 1e-9 and dot(new, new) > dot(old, old) + 1e-12):
                best = index
        if best == 0:
            return count
        _swap(points, count, best)
    return len(points)


@small_kernel
def _swap(points: Table, one: int, other: int) -> None:
    kept = position(points[one])
    move_to(points[one], position(points[other]))
    move_to(points[other], kept)


@inner_kernel
def _distance_to_outline(outline: Table, point: Vec) -> tuple[float, Vec]:
    """Return the distance from a convex polygon, negative inside, and the direction away."""
    least, away, is_inside = math.inf, UP, True
    for index in range(len(outline)):
        start = position(outline[index - 1])
        side, offset = minus(position(outline[index]), start), minus(point, start)
        is_inside &= cross(side, offset).z >= 0
        offset = along(offset, side, -clamp(dot(offset, side) / dot(side, side), 0.0, 1.0))
        if 0 < length(offset) < least:
            least, away = length(offset), scaled(offset, 1 / length(offset))
    return (-least, scaled(away, -1.0)) if is_inside else (least, away)


@small_kernel
def _distance_to_rectangle(half_x: float, half_y: float, point: Vec) -> tuple[float, Vec]:
    out_x, out_y = abs(point.x) - half_x, abs(point.y) - half_y
    sign_x, sign_y = math.copysign(1.0, point.x), math.copysign(1.0, point.y)
    if min(out_x, out_y) > 0:
        distance = math.hypot(out_x, out_y)
        return distance, Vec(sign_x * out_x / distance, sign_y * out_y / distance, 0.0)
    return (out_x, Vec(sign_x, 0.0, 0.0)) if out_x > out_y else (out_y, Vec(0.0, sign_y, 0.0))


@inner_kernel
def _advance(wall: Record, contacts: Table) -> None:
    """Move by one tick, at a velocity that closes no more than any gap: sequential impulses."""
    wall.vy -= GRAVITY * TICK_S
    for _ in range(SOLVER_PASSES):
        for contact in contacts:
            arm = Vec(contact.arm_x, contact.arm_y, 0.0)
            normal = Vec(contact.normal_x, contact.normal_y, 0.0)
            least_speed = min(-contact.gap / TICK_S, MAX_PUSH_SPEED)
            more = max(_impulse_for(wall, arm, normal, least_speed), -contact.pressure)
            contact.pressure += more
            _push(wall, arm, scaled(normal, more))
            tangent = Vec(normal.y, -normal.x, 0.0)
            most = FRICTION * contact.pressure + contact.grip
            drag = clamp(contact.drag + _impulse_for(wall, arm, tangent, 0.0), -most, most)
            _push(wall, arm, scaled(tangent, drag - contact.drag))
            contact.drag = drag
    wall.x += wall.vx * TICK_S
    wall.y += wall.vy * TICK_S
    wall.angle += wall.spin * TICK_S


@small_kernel
def _impulse_for(wall: Record, arm: Vec, way: Vec, speed: float) -> float:
    """Return the impulse that gives a point of the wall this speed in one direction."""
    lever = cross(arm, way).z
    present = wall.vx * way.x + wall.vy * way.y + wall.spin * lever
    return float((speed - present) / (1 + wall.inverse_inertia * lever**2))


@small_kernel
def _push(wall: Record, arm: Vec, impulse: Vec) -> None:
    wall.vx += impulse.x
    wall.vy += impulse.y
    wall.spin += wall.inverse_inertia * cross(arm, impulse).z
