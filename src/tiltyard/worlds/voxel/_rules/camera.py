"""The builder's view: a ray caster with flat colours and a vertical field of 90 degrees."""

import math

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._kernels import kernel, small_kernel
from tiltyard.worlds.voxel._grid import AIR, GROUND, LEVELS, RADIUS, WIDTH
from tiltyard.worlds.voxel._rules.physics import FLOOR_RADIUS, Point, sight
from tiltyard.worlds.voxel._rules.state import VoxelState, VoxelStates

NEAR, FAR = 0.1, 30.0
# The top faces of colours 1 to 6, between the sky and the two floors with their lines.
PALETTE = np.array(
    [
        (128, 176, 255),
        *((0, 162, 232), (34, 177, 76), (237, 28, 36)),
        *((255, 127, 39), (163, 73, 164), (255, 242, 0)),
        *((255, 255, 255), (171, 171, 171), (79, 81, 85), (0, 0, 0)),
    ],
    np.float64,
)
_SKY, _ZONE_FLOOR, _OUTER_FLOOR = 0, 7, 9
_LINE_WIDTH, _RIM_WIDTH = 1 / 32, 1 / 16
_X_SHADE, _Z_SHADE, _BOTTOM_SHADE, _RIM_SHADE = 0.5, 0.7, 0.2, 0.7
_X, _Y, _Z = range(3)


@kernel
def render_worlds(worlds: VoxelStates, frames: NDArray[np.uint8]) -> None:
    """Draw each world into `frames`, which is (n, height, width, 3) of any size, top row first."""
    _, height, width, _ = frames.shape
    for n in range(len(worlds)):
        world = worlds[n]
        low, high = _box_of_blocks(world)
        # From here on, cell [level, i, k] spans i..i+1, level..level+1 and k..k+1.
        eye = world.x + RADIUS + 0.5, world.y - GROUND + 0.5, world.z + RADIUS + 0.5
        ahead, up = sight(world.pitch, world.yaw), sight(world.pitch + 90, world.yaw)
        right = sight(0.0, world.yaw + 90)
        for row in range(height):
            v = (height - 1 - 2 * row) / height
            for column in range(width):
                u = (2 * column + 1 - width) / height
                ray = (
                    ahead[0] + v * up[0] + u * right[0] + 1e-12,  # never exactly along an axis
                    ahead[1] + v * up[1] + 1e-12,
                    ahead[2] + v * up[2] + u * right[2] + 1e-12,
                )
                paint, shade = _block_seen(world, eye, ray, low, high)
                if paint == AIR:
                    paint = _background_seen(eye, ray)
                for channel in range(3):
                    frames[n, row, column, channel] = int(PALETTE[paint, channel] * shade)


@small_kernel
def _box_of_blocks(world: VoxelState) -> tuple[tuple[int, int, int], tuple[int, int, int]]:
    low, high = (WIDTH, LEVELS, WIDTH), (0, 0, 0)
    for level in range(LEVELS):
        for i in range(WIDTH):
            for k in range(WIDTH):
                if world.grid[level, i, k] != AIR:
                    low = min(low[0], i), min(low[1], level), min(low[2], k)
                    high = max(high[0], i + 1), max(high[1], level + 1), max(high[2], k + 1)
    return low, high


@small_kernel
def _block_seen(
    world: VoxelState, eye: Point, ray: Point, low: tuple[int, int, int], high: tuple[int, int, int]
) -> tuple[int, float]:
    """Walk the cells that a ray crosses inside a box. Return the first colour and its shade."""
    per = 1 / ray[0], 1 / ray[1], 1 / ray[2]
    depth, leaving, axis = NEAR, FAR, -1
    for a in range(3):
        near, far = (low[a], high[a]) if ray[a] > 0 else (high[a], low[a])
        if (near - eye[a]) * per[a] > depth:
            depth, axis = (near - eye[a]) * per[a], a
        leaving = min(leaving, (far - eye[a]) * per[a])
    if depth >= leaving:
        return AIR, 1.0
    i = min(max(int(eye[0] + depth * ray[0]), low[0]), high[0] - 1)
    j = min(max(int(eye[1] + depth * ray[1]), low[1]), high[1] - 1)
    k = min(max(int(eye[2] + depth * ray[2]), low[2]), high[2] - 1)
    next_x = (i + (ray[0] > 0) - eye[0]) * per[0]
    next_y = (j + (ray[1] > 0) - eye[1]) * per[1]
    next_z = (k + (ray[2] > 0) - eye[2]) * per[2]
    while axis < 0 or world.grid[j, i, k] == AIR:  # a block around the eye shows no face
        if next_x <= min(next_y, next_z):
            depth, axis, next_x = next_x, _X, next_x + abs(per[0])
            i += 1 if ray[0] > 0 else -1
        elif next_y <= next_z:
            depth, axis, next_y = next_y, _Y, next_y + abs(per[1])
            j += 1 if ray[1] > 0 else -1
        else:
            depth, axis, next_z = next_z, _Z, next_z + abs(per[2])
            k += 1 if ray[2] > 0 else -1
        if depth >= leaving - 1e-9:
            return AIR, 1.0
    x, y, z = eye[0] + depth * ray[0], eye[1] + depth * ray[1], eye[2] + depth * ray[2]
    if axis == _Y:
        shade, u, v = (1.0 if ray[1] < 0 else _BOTTOM_SHADE), x, z
    else:
        shade, u, v = (_X_SHADE, y, z) if axis == _X else (_Z_SHADE, x, y)
    return int(world.grid[j, i, k]), shade * _RIM_SHADE if _is_on_edge(u, v, _RIM_WIDTH) else shade


@small_kernel
def _background_seen(eye: Point, ray: Point) -> int:
    depth = -eye[1] / ray[1]
    x, z = eye[0] + depth * ray[0], eye[2] + depth * ray[2]
    from_centre = max(abs(x - WIDTH / 2), abs(z - WIDTH / 2))
    if not 0 < depth < FAR or from_centre > FLOOR_RADIUS + 0.5:
        return _SKY
    floor = _ZONE_FLOOR if from_centre < WIDTH / 2 else _OUTER_FLOOR
    return floor + int(_is_on_edge(x, z, _LINE_WIDTH))


@small_kernel
def _is_on_edge(u: float, v: float, width: float) -> bool:
    return max(abs(u - math.floor(u) - 0.5), abs(v - math.floor(v) - 0.5)) > 0.5 - width
