"""A ray caster for upright boxes. Each is tested against the pixels of its outline's rectangle.

As in Unity, y points up, a yaw of 0 looks along z and one of 90 along x, and a positive pitch looks
down. Depths are measured along the line of sight.
"""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._kernels import inner_kernel, kernel, record, small_kernel
from tiltyard.worlds.household._rules.arrays import CLOSED

Array: TypeAlias = NDArray[Any]

# A node. Its heading counts quarter turns, and its host is the row that bears or holds it, or -1.
THING = record(triple="low high", whole="heading host states", flag="is_inside is_hidden")
# A box in fractions of its owner's or, in a room's shell, in metres.
PART = record(triple="low high colour", whole="owner needs lacks", flag="is_shell is_ceiling")

NOTHING = -1
NEAR_M, FAR_M = 0.02, 100.0
SKY = (176, 208, 236)

_FACE_SHADES = (0.8, 0.88, 0.82, 1.0, 0.92, 0.74)  # towards -x, x, down, up, -z and z
_OUTLINE_SHADE, _OUTLINE_M, _DIMMING_PER_M = 0.78, 0.012, 0.018
_PLANK_M, _PLANK_SHADE = 0.25, 0.95


class Frame(NamedTuple):
    """A picture, and the space to work it out in."""

    colours: Array  # (height, width, 3) bytes
    depths: Array  # (height, width)
    owners: Array  # (height, width): a row of the things, or NOTHING
    inverses: Array  # (3, height, width): 1 over each component of the pixel's ray
    boxes: Array  # (parts, 2, 3), from the eye
    corners: Array  # (8, 3): right, up and ahead


@kernel
def render(
    things: Array, parts: Array, eye: Array, axes: Array, is_shaded: bool, frame: Frame
) -> None:
    """`axes` has the vectors right, up and ahead, the first two as long as a pixel at depth 1."""
    height, width = frame.depths.shape
    for axis in range(3):
        pace = np.float32(axes[0, axis])
        for y in range(height):
            start = axes[2, axis] + (height - 1 - 2 * y) / 2 * axes[1, axis]
            first, row = np.float32(start - (width - 1) / 2 * pace), frame.inverses[axis, y]
            for x in range(width):
                row[x] = np.float32(1) / (first + np.float32(x) * pace + np.float32(1e-12))
    frame.depths[:], frame.owners[:] = FAR_M, NOTHING
    for number, part in enumerate(parts):
        if _locate(things, part, eye, frame.boxes[number]):
            _cast(number, axes, frame)
    pixel_m = math.sqrt(axes[0, 0] ** 2 + axes[0, 1] ** 2 + axes[0, 2] ** 2)
    for y in range(height):
        for x in range(width):
            number = frame.owners[y, x]
            if number != NOTHING:
                frame.owners[y, x] = parts[number].owner
            if is_shaded and number == NOTHING:
                frame.colours[y, x, 0], frame.colours[y, x, 1], frame.colours[y, x, 2] = SKY
            elif is_shaded:
                shade = _shade(parts[number], frame.boxes[number], eye, pixel_m, frame, y, x)
                for channel in range(3):
                    frame.colours[y, x, channel] = int(parts[number].colour[channel] * shade)


@small_kernel
def _locate(things: Array, part: Any, eye: Array, box: Array) -> bool:
    """Work out a part's box, or return False if it does not show."""
    if part.is_shell:
        for axis in range(3):
            box[0, axis], box[1, axis] = part.low[axis] - eye[axis], part.high[axis] - eye[axis]
        return not (part.is_ceiling and box[0, 1] < 0)  # so that a camera above looks in
    thing = things[part.owner]
    if thing.states & part.needs != part.needs or thing.states & part.lacks:
        return False
    for axis in range(3):
        own = 2 - axis if thing.heading & 1 else axis
        low, high = part.low[own], part.high[own]
        if (axis == 0 and thing.heading >= 2) or (axis == 2 and 1 <= thing.heading <= 2):
            low, high = 1 - high, 1 - low
        start, size = thing.low[axis] - eye[axis], thing.high[axis] - thing.low[axis]
        box[0, axis], box[1, axis] = start + low * size, start + high * size
    if thing.is_hidden:
        return False
    while thing.host != NOTHING:
        if thing.is_inside and things[thing.host].states & CLOSED:
            return False
        thing = things[thing.host]
    return True


@small_kernel
def _extent(box: Array, axes: Array, corners: Array) -> tuple[float, float, float, float]:
    """Return how far left, right, down and up a box reaches, in pixels from the middle."""
    per_pixel = 1 / (axes[0, 0] ** 2 + axes[0, 1] ** 2 + axes[0, 2] ** 2)
    for corner in range(8):
        x, y, z = box[corner & 1, 0], box[corner >> 1 & 1, 1], box[corner >> 2, 2]
        for axis in range(3):
            length = x * axes[axis, 0] + y * axes[axis, 1] + z * axes[axis, 2]
            corners[corner, axis] = length * per_pixel if axis < 2 else length
    left, right, bottom, top = math.inf, -math.inf, math.inf, -math.inf
    for corner in range(8):
        a = corners[corner]
        for edge in range(4 if a[2] >= NEAR_M else 0):
            b = corners[corner ^ (1 << edge >> 1)]  # itself, then its three neighbours
            if edge == 0:
                u, v = a[0] / a[2], a[1] / a[2]
            elif b[2] < NEAR_M:  # the edge is cut off at the near plane
                cut = (a[2] - NEAR_M) / (a[2] - b[2])
                u, v = (a[0] + cut * (b[0] - a[0])) / NEAR_M, (a[1] + cut * (b[1] - a[1])) / NEAR_M
            else:
                continue
            left, right, bottom, top = min(left, u), max(right, u), min(bottom, v), max(top, v)
    return left, right, bottom, top


@small_kernel
def _pixels(low: float, high: float, count: int) -> tuple[int, int]:
    return int(min(max(count / 2 + low, 0), count)), int(min(max(count / 2 + high + 1, 0), count))


@inner_kernel
def _cast(number: int, axes: Array, frame: Frame) -> None:
    """Give a part the pixels in which it is the nearest so far."""
    box, (height, width) = frame.boxes[number], frame.depths.shape
    left, right, bottom, top = _extent(box, axes, frame.corners)
    start, stop = _pixels(left, right, width)
    first, last = _pixels(-top, -bottom, height)
    x0, y0, z0, x1, y1, z1 = box[0, 0], box[0, 1], box[0, 2], box[1, 0], box[1, 1], box[1, 2]
    for y in range(first, last if start < stop else 0):
        xs, ys, zs = frame.inverses[0, y], frame.inverses[1, y], frame.inverses[2, y]
        depths, owners = frame.depths[y], frame.owners[y]
        for x in range(np.uint64(start), np.uint64(stop)):  # unsigned, so that it vectorises
            a, b, c = xs[x], ys[x], zs[x]
            near = max(min(x0 * a, x1 * a), min(y0 * b, y1 * b), min(z0 * c, z1 * c))
            far = min(max(x0 * a, x1 * a), max(y0 * b, y1 * b), max(z0 * c, z1 * c))
            is_hit = (near <= far) & (near >= np.float32(NEAR_M)) & (near < depths[x])
            depths[x] = near if is_hit else depths[x]
            owners[x] = np.int32(number) if is_hit else owners[x]


@small_kernel
def _shade(part: Any, box: Array, eye: Array, pixel_m: float, frame: Frame, y: int, x: int) -> Any:
    """Light a pixel by its face and distance, and darken it along the box's edges."""
    depth = frame.depths[y, x]
    face, nearest, second = 0, math.inf, math.inf
    for axis in range(3):
        at = depth / frame.inverses[axis, y, x]
        gap = min(at - box[0, axis], box[1, axis] - at)
        second = min(second, max(nearest, gap))
        if gap < nearest:
            face, nearest = 2 * axis + (at < 0), gap
    shade = _FACE_SHADES[face] * max(1 - _DIMMING_PER_M * depth, 0.75)
    if part.is_shell:  # whose walls come in pieces, and get no outline
        is_odd = math.floor((at + eye[2]) / _PLANK_M) & 1
        return shade * _PLANK_SHADE if face == 3 and is_odd else shade
    return shade * _OUTLINE_SHADE if second < min(depth * pixel_m, _OUTLINE_M) else shade
