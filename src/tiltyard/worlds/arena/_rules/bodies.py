"""Bodies: putting them at their start, keeping their parts with them, and collisions."""

import math
from typing import NamedTuple

from tiltyard.core._kernels import inner_kernel, small_kernel
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.geometry import touches, update_bounds
from tiltyard.worlds.arena._rules.records import NONE, Record, Table, Tables
from tiltyard.worlds.arena._rules.vectors import (
    Vec,
    along,
    clamp,
    dot,
    length,
    minus,
    move_to,
    position,
    scaled,
    turned,
    velocity,
)


class Contact(NamedTuple):
    depth: float
    normal: Vec  # the way out, for the body that moved
    point: Vec
    other: int  # a body, or NONE for what is fixed


@inner_kernel
def start_body(sim: Tables, index: int) -> None:
    """Put a body where its thing was placed, as if new."""
    body = sim.bodies[index]
    thing = sim.things[body.thing]
    radians = math.radians(thing.rotation)
    body.cos, body.sin = math.cos(radians), math.sin(radians)
    speed = const.LAUNCH_SPEED if thing.bounces else 0.0
    body.vx, body.vy, body.vz, body.spin = speed * body.sin, 0.0, speed * body.cos, 0.0
    body.inverse_mass, body.inverse_inertia = 1 / thing.mass, 0.0
    body.birth_tick = sim.status[0].tick
    body.ground = body.clear = 0.0
    body.bounces, body.changes_size = thing.bounces, thing.change == const.CHANGES_SIZE
    body.is_awake = True
    if thing.role == const.BLOCK:
        _start_block(sim, body, thing)
        return
    body.radius = thing.size[0] / 2
    if body.changes_size:
        body.radius = max(const.LEAST_RADIUS, thing.initial / 2)
    move_to(body, Vec(thing.x, thing.y + body.radius, thing.z))
    lift_clear(sim, body)


@inner_kernel
def lift_clear(sim: Tables, sphere: Record) -> None:
    while is_buried(sim, sphere):
        sphere.y += 0.05


@inner_kernel
def is_buried(sim: Tables, sphere: Record) -> bool:
    for part in sim.parts[: sim.rules[0].solid_count]:
        if touches(sphere, part, sphere.radius - const.MAX_OVERLAP):
            return True
    return False


@inner_kernel
def balance_block(thing: Record, parts: Table) -> None:
    """Move a settled block's origin to its centre of mass, and fix its parts around that."""
    total, moment = 0.0, Vec(0.0, 0.0, 0.0)
    for part in parts[thing.first_part : thing.part_end]:
        volume = part.half_x * part.half_y * part.half_z
        total, moment = total + volume, along(moment, position(part), volume)
    thing.x, thing.z = moment.x / total, moment.z / total
    middle = Vec(thing.x, thing.y + thing.size[1] / 2, thing.z)
    for part in parts[thing.first_part : thing.part_end]:
        offset = turned(minus(position(part), middle), part.cos, -part.sin)
        part.home_x, part.home_y, part.home_z = offset
    thing.y += parts[thing.first_part].drop


@inner_kernel
def _start_block(sim: Tables, body: Record, thing: Record) -> None:
    move_to(body, Vec(thing.x, thing.y + thing.size[1] / 2, thing.z))
    total, inertia, body.radius = 0.0, 0.0, 0.0
    for part in sim.parts[thing.first_part : thing.part_end]:
        volume = part.half_x * part.half_y * part.half_z
        arm, diagonal = math.hypot(part.home_x, part.home_z), math.hypot(part.half_x, part.half_z)
        total, inertia = total + volume, inertia + volume * (arm**2 + diagonal**2 / 3)
        body.radius = max(body.radius, arm + diagonal)
    body.inverse_inertia = body.inverse_mass * total / inertia


@inner_kernel
def pose_parts(sim: Tables) -> None:
    """Bring the parts that can move or vanish into line with the state."""
    rules, status = sim.rules[0], sim.status[0]
    for index, part in enumerate(sim.parts[: rules.part_count]):
        if part.body != NONE:
            pose_block_part(part, sim.bodies[part.body])
        elif part.drop > 0 or part.latch != NONE or part.topples:
            if part.topples:
                tick = min(status.fall_ticks, rules.topple_ticks)
                sim.parts[index] = sim.poses[sim.things[part.thing].first_pose + tick]
            part.y = part.home_y + max(0.0, part.drop - status.fallen)
            if part.latch != NONE:
                part.is_present = sim.latches[part.latch].is_on
            update_bounds(part)


@inner_kernel
def pose_block_part(part: Record, body: Record) -> None:
    offset = turned(Vec(part.home_x, part.home_y, part.home_z), body.cos, body.sin)
    move_to(part, along(position(body), offset, 1.0))
    part.cos, part.sin, part.is_present = body.cos, body.sin, body.is_present
    update_bounds(part)


@small_kernel
def wake_all(sim: Tables) -> None:
    for index in range(sim.rules[0].body_count):
        sim.bodies[index].is_awake = True


@inner_kernel
def wake_above(bodies: Table, moved: Record) -> None:
    """Wake what may have stood on a body that has moved."""
    for other in bodies:
        apart = max(abs(other.x - moved.x), abs(other.z - moved.z))
        other.is_awake |= other.y > moved.y + 0.01 and apart < other.radius + moved.radius


@small_kernel
def goal_value(thing: Record, age_ticks: int) -> float:
    """Return a goal's reward, before its sign."""
    if thing.change == const.STEADY:
        return float(thing.size[0])
    most = max(0, age_ticks - thing.delay_ticks) * thing.rate
    return float(thing.initial + clamp(thing.final - thing.initial, -most, most))


@inner_kernel
def collide(bodies: Table, index: int, contact: Contact, bounce: float, friction: float) -> Vec:
    """Exchange the impulses of a contact. Return what friction did to the mover's velocity."""
    body, normal, point = bodies[index], contact.normal, contact.point
    relative = _velocity_at(body, point)
    if contact.other != NONE:
        relative = minus(relative, _velocity_at(bodies[contact.other], point))
    closing = -dot(relative, normal)
    if closing <= 0:
        return Vec(0.0, 0.0, 0.0)
    pressure = (1 + bounce) * closing / _response(bodies, index, contact, normal)
    slip = along(relative, normal, closing)
    slip_speed = length(slip)
    drag = Vec(0.0, 0.0, 0.0)
    if friction > 0 and slip_speed > 1e-12:
        against = scaled(slip, -1 / slip_speed)
        stopping = slip_speed / _response(bodies, index, contact, against)
        drag = scaled(against, min(friction * pressure, stopping))
    impulse = along(drag, normal, pressure)
    _push(body, impulse, point)
    if contact.other != NONE:
        other = bodies[contact.other]
        _push(other, scaled(_supporting_body(other, impulse), -1.0), point)
        other.is_awake |= abs(impulse.x) + abs(impulse.z) > 1e-9
    return scaled(drag, body.inverse_mass)


@small_kernel
def _velocity_at(body: Record, point: Vec) -> Vec:
    return along(velocity(body), Vec(point.z - body.z, 0.0, body.x - point.x), body.spin)


@small_kernel
def _lever(body: Record, direction: Vec, point: Vec) -> float:
    return float((point.z - body.z) * direction.x - (point.x - body.x) * direction.z)


@small_kernel
def _supporting_body(other: Record, impulse: Vec) -> Vec:
    """A block passes weight straight on to what it stands on, so stacks stay still."""
    return Vec(impulse.x, 0.0, impulse.z) if other.inverse_inertia > 0 else impulse


@inner_kernel
def _response(bodies: Table, index: int, contact: Contact, direction: Vec) -> float:
    """Return how much one unit of impulse changes the speed at which the two part."""
    body = bodies[index]
    total = body.inverse_mass + body.inverse_inertia * _lever(body, direction, contact.point) ** 2
    if contact.other != NONE:
        other = bodies[contact.other]
        total += other.inverse_mass * dot(_supporting_body(other, direction), direction)
        total += other.inverse_inertia * _lever(other, direction, contact.point) ** 2
    return float(total)


@small_kernel
def _push(body: Record, impulse: Vec, point: Vec) -> None:
    body.vx, body.vy, body.vz = along(velocity(body), impulse, body.inverse_mass)
    body.spin += body.inverse_inertia * _lever(body, impulse, point)
