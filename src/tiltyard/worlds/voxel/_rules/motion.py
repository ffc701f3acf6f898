"""Walking, flying, falling and bumping into blocks."""

import math

from tiltyard.core._kernels import inner_kernel, small_kernel
from tiltyard.worlds.voxel._rules.space import Point, cell_of, is_solid
from tiltyard.worlds.voxel._rules.state import World

STEP_S = 0.05
WALKING_SPEED, FLYING_SPEED = 5.0, 15.0  # cells per second
GRAVITY, JUMP_SPEED, FASTEST_FALL = 20.0, math.sqrt(48), 50.0
BORDER, LOWEST, CEILING = 7, -3, 10  # of the eye
LEEWAY = 0.25  # how far the eye may go from its cell's centre towards a block


@inner_kernel
def move(world: World, back: float, right: float) -> None:
    """Move for one step. Only the direction of (back, right) counts, not its size."""
    dx, dy, dz = _direction(world, back, right)
    substeps = world.substeps
    dt = STEP_S / substeps
    stride = dt * (FLYING_SPEED if world.is_flying else WALKING_SPEED)
    for _ in range(substeps):
        if not world.is_flying:
            speed = world.vertical_speed - dt * GRAVITY
            world.substeps = 12 if speed < -14 else 8 if speed < -10 else 4 if speed < -5 else 2
            world.vertical_speed = max(speed, -FASTEST_FALL)
        x, z = world.x + dx * stride, world.z + dz * stride
        y = world.y + (dy * stride + world.vertical_speed * dt)
        if abs(x) > BORDER or abs(z) > BORDER or not LOWEST <= y < CEILING:
            if world.is_flying:
                continue
            x, z = world.x, world.z
        _go_to(world, x, y, z)
    if world.is_flying:
        world.vertical_speed = 0.0


@small_kernel
def _direction(world: World, back: float, right: float) -> Point:
    if back == 0 and right == 0:
        return 0.0, 0.0, 0.0
    heading = math.radians(world.yaw + math.degrees(math.atan2(back, right)))
    level, rise = 1.0, 0.0
    if world.is_flying and right == 0:
        pitch = math.radians(world.pitch)
        level, rise = math.cos(pitch), math.sin(pitch) * (-1 if back > 0 else 1)
    return math.cos(heading) * level, rise, math.sin(heading) * level


@small_kernel
def _go_to(world: World, x: float, y: float, z: float) -> None:
    """Go to a point, or as near as the blocks beside its cell allow. Corners do not count."""
    i, j, k = cell_of(x), cell_of(y), cell_of(z)
    side = 1 if y > j else -1
    if (y - j) * side >= LEEWAY and _blocks_body(world, i, j + side, k):
        y -= ((y - j) * side - LEEWAY) * side
        world.vertical_speed = 0.0
    side = 1 if x > i else -1
    if (x - i) * side >= LEEWAY and _blocks_body(world, i + side, j, k):
        x -= ((x - i) * side - LEEWAY) * side
    side = 1 if z > k else -1
    if (z - k) * side >= LEEWAY and _blocks_body(world, i, j, k + side):
        z -= ((z - k) * side - LEEWAY) * side
    world.x, world.y, world.z = x, y, z


@small_kernel
def _blocks_body(world: World, x: int, eye_y: int, z: int) -> bool:
    return is_solid(world, x, eye_y, z) | is_solid(world, x, eye_y - 1, z)
