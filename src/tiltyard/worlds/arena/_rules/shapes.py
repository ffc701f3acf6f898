"""The parts that each shape is made of."""

import math

import numpy as np

from tiltyard.core._kernels import inner_kernel
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.geometry import update_bounds
from tiltyard.worlds.arena._rules.records import Record, Table
from tiltyard.worlds.arena._rules.vectors import Vec, along, move_to, position, turned

ARCH_SEGMENTS = 11  # odd, so that the crown is level
ARCH_OPENING = 0.79
CANOPY_FRACTION = 0.5  # of a tree's height, at which its crown starts

# Boxes as (left, right, bottom, top, back, front), in fractions of the size. The first is the
# whole shape's bounding box. A tool's position is the middle of its bar.
_CUBE = (-0.5, 0.5, 0, 1, -0.5, 0.5)
_L_BAR = (-0.15, 0.15, 0, 1, -0.55, 0.55)
_BOXES: dict[int, list[tuple[float, ...]]] = {
    const.SPHERE: [_CUBE],
    const.BOX: [_CUBE, _CUBE],
    const.WEDGE: [_CUBE, _CUBE],
    const.ARCH: [(-0.5, 0.5, 0, 0.5, -0.5, 0.5)],
    const.L_SHAPE: [(-0.15, 0.75, 0, 1, -0.55, 0.55), _L_BAR, (0.15, 0.75, 0, 1, -0.55, -0.45)],
    const.J_SHAPE: [(-0.75, 0.15, 0, 1, -0.55, 0.55), _L_BAR, (-0.75, -0.15, 0, 1, -0.55, -0.45)],
    const.U_SHAPE: [
        (-0.15, 0.75, 0, 1, -0.6, 0.6),
        (-0.15, 0.15, 0, 1, -0.6, 0.6),
        (0.15, 0.75, 0, 1, -0.6, -0.5),
        (0.15, 0.75, 0, 1, 0.5, 0.6),
    ],
    const.OPEN_BOX: [
        _CUBE,
        (-0.45, 0.45, 0, 0.05, -0.45, 0.45),
        (-0.5, -0.45, 0, 1, -0.5, 0.5),
        (0.45, 0.5, 0, 1, -0.5, 0.5),
        (-0.45, 0.45, 0, 1, -0.5, -0.45),
        (-0.45, 0.45, 0, 1, 0.45, 0.5),
    ],
    const.TREE: [
        _CUBE,
        (-0.07, 0.07, 0, CANOPY_FRACTION, -0.07, 0.07),
        (-0.5, 0.5, CANOPY_FRACTION, 1, -0.5, 0.5),
    ],
}
PART_COUNTS = {shape: len(boxes) - 1 for shape, boxes in _BOXES.items()} | {
    const.ARCH: ARCH_SEGMENTS
}
_BOX_TABLE = np.array([(_BOXES[shape] + [_CUBE] * 6)[:6] for shape in sorted(_BOXES)], np.float64)


@inner_kernel
def build_box(thing: Record, number: int, part: Record) -> None:
    """Make `part` one of the thing's boxes, where the thing stands. Box 0 bounds them all."""
    box, size = _BOX_TABLE[thing.shape, number], thing.size
    part.half_x = (box[1] - box[0]) * size[0] / 2
    part.half_y = (box[3] - box[2]) * size[1] / 2
    part.half_z = (box[5] - box[4]) * size[2] / 2
    part.roll_cos, part.roll_sin = 1.0, 0.0
    part.is_wedge = number > 0 and thing.shape == const.WEDGE
    corner = Vec(box[0] * size[0], box[2] * size[1], box[4] * size[2])
    _stand(thing, part, along(corner, Vec(part.half_x, part.half_y, part.half_z), 1.0))


@inner_kernel
def build_parts(thing: Record, parts: Table) -> None:
    for number, part in enumerate(parts[thing.first_part : thing.part_end]):
        if thing.shape == const.ARCH:
            _build_segment(thing, number, part)
        else:
            build_box(thing, number + 1, part)


@inner_kernel
def _build_segment(thing: Record, number: int, part: Record) -> None:
    """Make `part` a plank whose faces touch the arch's inner and outer ellipses."""
    half_width, height = thing.size[0] / 2, thing.size[1] / 2
    angle = math.pi * (number + 0.5) / ARCH_SEGMENTS
    x, y = half_width * math.cos(angle), height * math.sin(angle)
    tangent_x, tangent_y = half_width * math.sin(angle), -height * math.cos(angle)
    pace = math.hypot(tangent_x, tangent_y)
    part.roll_cos, part.roll_sin = tangent_x / pace, tangent_y / pace
    part.half_x = pace * math.tan(math.pi / ARCH_SEGMENTS / 2)
    part.half_y = (1 - ARCH_OPENING) / 2 * half_width * height / pace
    part.half_z = thing.size[2] / 2
    part.is_wedge = False
    middle = (1 + ARCH_OPENING) / 2
    _stand(thing, part, Vec(x * middle, y * middle, 0.0))


@inner_kernel
def _stand(thing: Record, part: Record, offset: Vec) -> None:
    radians = math.radians(thing.rotation)
    part.cos, part.sin = math.cos(radians), math.sin(radians)
    move_to(part, along(position(thing), turned(offset, part.cos, part.sin), 1.0))
    part.is_present = True
    update_bounds(part)
