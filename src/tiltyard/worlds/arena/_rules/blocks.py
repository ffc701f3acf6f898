"""How pushable blocks move. They slide, turn and fall, but stay upright."""

import math

from tiltyard.core._kernels import inner_kernel, small_kernel
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.bodies import Contact, collide, pose_block_part, wake_above
from tiltyard.worlds.arena._rules.constants import GRAVITY, TICK_S
from tiltyard.worlds.arena._rules.geometry import (
    bounds_meet,
    distance_to,
    extent,
    is_within,
    penetration,
)
from tiltyard.worlds.arena._rules.records import NONE, Record, Table, Tables
from tiltyard.worlds.arena._rules.spheres import CONTACT_PASSES, nearest_boundary
from tiltyard.worlds.arena._rules.vectors import (
    UP,
    Vec,
    along,
    dot,
    length,
    minus,
    move_to,
    position,
    scaled,
    turned,
    velocity,
)

BLOCK_SUBSTEP = 0.15
MAX_BLOCK_OVERLAP = 0.02
SEAM_HEIGHT = 0.02  # a block slides over steps this low
CORNER_MARGIN = 0.02  # corners this close to the deepest share its contact


@inner_kernel
def move_block(sim: Tables, index: int) -> None:
    block = sim.bodies[index]
    origin = position(block)
    block.vy -= GRAVITY * TICK_S
    if sim.parts[sim.things[block.thing].first_part].min_y < 1e-9:
        _rest_on(sim.bodies, block, NONE)  # on the floor, which spares looking for the contact
    speed = length(velocity(block)) + abs(block.spin) * block.radius
    substeps = 1 + int(speed * TICK_S / BLOCK_SUBSTEP) if speed else 0
    for _ in range(substeps):
        _advance(sim, index, TICK_S / substeps)
    travel = length(minus(position(block), origin)) + abs(block.spin) * TICK_S
    if travel < 1e-6 and abs(block.vx) + abs(block.vz) < 1e-6 and block.vy <= 0:
        block.vx = block.vy = block.vz = block.spin = 0.0
        block.is_awake = False
    else:
        wake_above(sim.bodies[: sim.rules[0].body_count], block)


@inner_kernel
def _advance(sim: Tables, index: int, duration: float) -> None:
    block = sim.bodies[index]
    start, cos, sin = position(block), block.cos, block.sin
    # A first-order turn, normalised, gives the same bits on every machine.
    facing = turned(Vec(sin, 0.0, cos), 1.0, block.spin * duration)
    block.sin, _, block.cos = scaled(facing, 1 / length(facing))
    _put(sim, block, along(start, velocity(block), duration))
    for attempt in range(CONTACT_PASSES + 1):
        contact = _deepest_contact(sim, index)
        if contact.depth < 1e-9:
            return
        if attempt == CONTACT_PASSES:
            if contact.depth > MAX_BLOCK_OVERLAP:
                block.cos, block.sin = cos, sin
                block.vx = block.vy = block.vz = block.spin = 0.0
                _put(sim, block, start)
            return
        if contact.normal.y == 1:
            slowing = _rest_on(sim.bodies, block, contact.other)
        else:
            slowing = collide(sim.bodies, index, contact, 0.0, const.BLOCK_FRICTION)
        outside = along(position(block), contact.normal, contact.depth)
        _put(sim, block, along(outside, slowing, duration))


@inner_kernel
def _put(sim: Tables, block: Record, point: Vec) -> None:
    move_to(block, point)
    thing = sim.things[block.thing]
    for part in sim.parts[thing.first_part : thing.part_end]:
        pose_block_part(part, block)


@inner_kernel
def _rest_on(bodies: Table, block: Record, other: int) -> Vec:
    """Stop a fall. The weight pays for one friction, which sliding and turning share."""
    below = Vec(0.0, 0.0, 0.0) if other == NONE else velocity(bodies[other])
    slip = minus(velocity(block), below)
    if slip.y >= 0:
        return Vec(0.0, 0.0, 0.0)
    block.vy = below.y
    rim_speed = block.spin * math.sqrt(block.inverse_mass / block.inverse_inertia)
    speed = length(Vec(slip.x, rim_speed, slip.z))
    if speed == 0:
        return Vec(0.0, 0.0, 0.0)
    lost = min(1.0, const.BLOCK_FRICTION * -slip.y / speed)
    block.spin *= 1 - lost
    slowing = Vec(-slip.x * lost, 0.0, -slip.z * lost)
    if other != NONE:
        carrier = bodies[other]
        ratio = carrier.inverse_mass / block.inverse_mass
        slowing = scaled(slowing, min(1.0, 1 / (lost * (1 + ratio))))
        carrier.vx, _, carrier.vz = along(below, slowing, -ratio)
    block.vx += slowing.x
    block.vz += slowing.z
    return slowing


@inner_kernel
def _deepest_contact(sim: Tables, index: int) -> Contact:
    rules, thing = sim.rules[0], sim.things[sim.bodies[index].thing]
    deepest = Contact(0.0, UP, UP, NONE)
    for box in sim.parts[thing.first_part : thing.part_end]:
        low, high = Vec(box.min_x, box.min_y, box.min_z), Vec(box.max_x, box.max_y, box.max_z)
        gap, normal = nearest_boundary(low, high)
        if -gap > deepest.depth:
            deepest = Contact(-gap, normal, _leading_point(box, normal, box), NONE)
        for part in sim.parts[: rules.solid_count]:
            if bounds_meet(box, part) and part.body != index:
                is_leaning = part.topples and part.roll_sin != 0
                contact = _plank_contact(box, part) if is_leaning else _box_contact(box, part)
                if contact.depth > deepest.depth:
                    deepest = contact
        for number in range(rules.ball_end):
            sphere = sim.bodies[number]
            if sphere.is_present and is_within(box, position(sphere), sphere.radius):
                distance, away = distance_to(box, position(sphere))
                # A sphere on top gives way by itself.
                if away.y < const.SUPPORT_NORMAL_Y and sphere.radius - distance > deepest.depth:
                    point = along(position(sphere), away, -sphere.radius)
                    deepest = Contact(sphere.radius - distance, scaled(away, -1.0), point, number)
    return deepest


@inner_kernel
def _box_contact(box: Record, part: Record) -> Contact:
    """Find the shortest way out of a part, which counts as the upright box around it."""
    offset = minus(position(box), position(part))
    depth, normal, is_own_face = math.inf, UP, False
    for number in range(4):
        owner = box if number < 2 else part
        axis = Vec(owner.sin, 0.0, owner.cos) if number % 2 else Vec(owner.cos, 0.0, -owner.sin)
        if dot(offset, axis) < 0:
            axis = scaled(axis, -1.0)
        overlap = extent(box, axis) + extent(part, axis) - dot(offset, axis)
        if overlap < depth:
            depth, normal, is_own_face = overlap, axis, number < 2
    sunk, risen = part.max_y - box.min_y, box.max_y - part.min_y
    if depth > 0 and sunk < max(depth, SEAM_HEIGHT):
        return Contact(sunk, UP, position(box), part.body)
    if risen < min(depth, SEAM_HEIGHT):
        return Contact(0.0, UP, UP, NONE)  # what lies on the block
    if is_own_face:
        return Contact(depth, normal, _leading_point(part, scaled(normal, -1.0), box), part.body)
    return Contact(depth, normal, _leading_point(box, normal, part), part.body)


@inner_kernel
def _plank_contact(box: Record, plank: Record) -> Contact:
    """Find the way out of a toppled wall, which may lean on the block or over it: up, or level."""
    depth, normal = penetration(box, plank)
    aside = math.hypot(normal.x, normal.z)
    if normal.y > aside:
        return Contact(depth / normal.y, UP, position(box), NONE)
    if normal.y < 0 and (depth < SEAM_HEIGHT or aside < 0.1):
        return Contact(0.0, UP, UP, NONE)  # it lies on the block
    level = Vec(normal.x / aside, 0.0, normal.z / aside)
    return Contact(depth * aside, level, _leading_point(box, level, plank), NONE)


@inner_kernel
def _leading_point(box: Record, normal: Vec, face: Record) -> Vec:
    """Return the box's deepest corner against a normal or, lying flat, the middle of the touch."""
    right, forward = Vec(box.cos, 0.0, -box.sin), Vec(box.sin, 0.0, box.cos)
    point = _toward(_toward(position(box), right, box.half_x, normal), forward, box.half_z, normal)
    sideways = Vec(normal.z, 0.0, -normal.x)
    tilt = min(box.half_x * abs(dot(right, normal)), box.half_z * abs(dot(forward, normal)))
    if tilt > CORNER_MARGIN:
        return point
    own, other = dot(position(box), sideways), dot(position(face), sideways)
    own_reach, other_reach = extent(box, sideways), extent(face, sideways)
    low, high = max(own - own_reach, other - other_reach), min(own + own_reach, other + other_reach)
    return along(point, sideways, (low + high) / 2 - dot(point, sideways))


@small_kernel
def _toward(point: Vec, axis: Vec, half: float, normal: Vec) -> Vec:
    return along(point, axis, -math.copysign(half, dot(axis, normal)))
