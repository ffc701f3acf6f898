"""Builds in three dimensions, seen from the south-east: the target beside the result."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from tiltyard.core._drawing import Circle, Drawing, Figure, Line, Point, Polygon, Pose, Shape, Text
from tiltyard.core._task import Action, Task, Verdict
from tiltyard.core._world import Options
from tiltyard.worlds.voxel._grid import AIR, GROUND, RADIUS, Block, Grid, grid_index, to_blocks
from tiltyard.worlds.voxel._rules.camera import PALETTE
from tiltyard.worlds.voxel._rules.commands import to_commands
from tiltyard.worlds.voxel._rules.physics import STEP_S
from tiltyard.worlds.voxel._rules.rules import step_worlds
from tiltyard.worlds.voxel._rules.state import POSE
from tiltyard.worlds.voxel._subtasks import shortfall
from tiltyard.worlds.voxel._task import first_state

WIDTH, HEIGHT = 33.0, 17.0
# Where each half has its cell (0, 0, 0). The right one leaves room to walk around the zone.
_TARGET_ORIGIN, _BUILD_ORIGIN = (7.8, 10.6), (23.7, 10.6)
# Not isometric, which would hide the blocks of a diagonal behind each other.
_AZIMUTH, _ELEVATION = math.radians(24), math.radians(27)
_FLOOR_Y, _EDGE = GROUND - 0.5, RADIUS + 0.5
_SKY, _FLOOR, _LINES, _SHADOW = "#eef3f9", "#ffffff", "#cfd6de", "#d9dee5"
_INK, _FAINT, _ALARM = "#22272e", "#6b7682", "#c1121f"
# The faces in sight, by their shade and their corners: top, south and east.
_FACES = (
    (1.0, ((-1, 1, -1), (1, 1, -1), (1, 1, 1), (-1, 1, 1))),
    (0.85, ((-1, 1, 1), (1, 1, 1), (1, -1, 1), (-1, -1, 1))),
    (0.65, ((1, 1, 1), (1, 1, -1), (1, -1, -1), (1, -1, 1))),
)
_BODY = (
    Polygon(((-0.22, 0.25), (0.22, 0.25), (0.14, 1.1), (-0.14, 1.1)), "#22272ec0", _FLOOR, 0.04),
    Circle((0, 0), 0.28, _INK, _FLOOR, 0.05),
)
_GAZE = (Line(((0, 0), (1.3, 0)), _INK, 0.09),)


def draw(
    task: Task, options: Options, actions: Sequence[Action], verdict: Verdict | None
) -> Drawing:
    """Draw an episode. Built blocks that are not part of the target are see-through."""
    start, target = task.content.start, task.content.target
    eyes, toggles = _replay(task, options, actions)
    blocks = [
        _block(block, toggles[block], is_wanted=target[grid_index(*block[:3])] == block[3])
        for block in sorted(toggles, key=_far_to_near)
    ]
    background = [
        Polygon(((0, 0), (WIDTH, 0), (WIDTH, HEIGHT), (0, HEIGHT)), _SKY),
        *_floor(_TARGET_ORIGIN, target, "Target"),
        *_floor(_BUILD_ORIGIN, target, "Built"),
        *(
            face
            for *cell, colour in sorted(to_blocks(target), key=_far_to_near)
            for face in _cube(colour, _project(*cell, origin=_TARGET_ORIGIN))
        ),
        *_headline(task.content.dialog),
    ]
    if verdict and verdict.kind == "impossible" and (lacking := shortfall(start, target)):
        counts = ", ".join(f"{count} {colour}" for colour, count in lacking.items())
        background.append(Text((_TARGET_ORIGIN[0], 2.2), f"Too many: {counts}", 0.9, _ALARM))
    return Drawing(
        width=WIDTH,
        height=HEIGHT,
        background=background,
        figures=[*blocks, *_builder(eyes)],
        trail_width=0.05,
        frame_count=len(actions) + 1,
        frame_s=STEP_S,
        still_frame=len(actions),
    )


def _replay(
    task: Task, options: Options, actions: Sequence[Action]
) -> tuple[list[tuple[float, ...]], dict[Block, list[int]]]:
    """Return the builder's pose in each frame, and the frames in which each block comes or goes."""
    worlds = first_state(task.content, options)
    world, pose = worlds[0], worlds[list(POSE)]
    standing = {block[:3]: block for block in to_blocks(task.content.start)}
    eyes, toggles = [pose.item()], defaultdict(list, {block: [0] for block in standing.values()})
    for frame, action in enumerate(actions, 1):
        step_worlds(worlds, to_commands(options["mode"], action))
        eyes.append(pose.item())
        if world["has_edited"]:
            level, i, k = world["edited"].tolist()
            cell, colour = (i - RADIUS, level + GROUND, k - RADIUS), int(world["grid"][level, i, k])
            if colour != AIR:
                standing[cell] = (*cell, colour)
            toggles[standing[cell]].append(frame)
    return eyes, toggles


def _block(block: Block, toggles: Sequence[int], *, is_wanted: bool) -> Figure:
    x, y = _project(*block[:3], origin=_BUILD_ORIGIN)
    pose, other, poses = Pose(x, y, scale=0), Pose(x, y), list[Pose]()
    for frame in toggles:
        poses += [pose] * (frame - len(poses))
        pose, other = other, pose
    return Figure(_cube(block[3], opacity="" if is_wanted else "70"), [*poses, pose])


def _builder(eyes: Sequence[tuple[float, ...]]) -> Iterator[Figure]:
    bodies, gazes = [], []
    for x, y, z, pitch, yaw in eyes:
        pitch, yaw = math.radians(pitch), math.radians(yaw)
        level = math.cos(pitch)
        right, down = _project(level * math.sin(yaw), math.sin(pitch), -level * math.cos(yaw))
        place = _project(x, y, z, origin=_BUILD_ORIGIN)
        bodies.append(Pose(*place))
        gazes.append(Pose(*place, math.degrees(math.atan2(down, right)), math.hypot(right, down)))
    yield Figure(_GAZE, gazes)
    yield Figure(_BODY, bodies, is_player=True)


def _floor(origin: Point, target: Grid, title: str) -> Iterator[Shape]:
    """Draw the zone's floor with the target's shadow, which shows what floats where."""

    def at(x: float, z: float) -> Point:
        return _project(x, _FLOOR_Y, z, origin=origin)

    def square(x: float, z: float, half: float) -> list[Point]:
        return [at(x + half * dx, z + half * dz) for dx, dz in ((-1, -1), (1, -1), (1, 1), (-1, 1))]

    yield Polygon(square(0, 0, _EDGE), _FLOOR)
    for x, z in (np.argwhere(target.any(axis=0)) - RADIUS).tolist():
        yield Polygon(square(x, z, 0.5), _SHADOW)
    for line in np.arange(-_EDGE, _EDGE + 1).tolist():
        yield Line((at(line, -_EDGE), at(line, _EDGE)), _LINES, 0.04)
        yield Line((at(-_EDGE, line), at(_EDGE, line)), _LINES, 0.04)
    yield Text(at(0, -_EDGE - 1.2), "N", 0.7, _FAINT)
    yield Text(at(_EDGE + 0.8, 0), "E", 0.7, _FAINT)
    yield Text((origin[0], HEIGHT - 0.9), title, 0.95, _INK)


def _headline(dialog: str) -> Iterator[Shape]:
    """Show the last thing that was said."""
    said = dialog.rpartition("<Architect> ")[2]
    for row, line in enumerate(textwrap.wrap(said[:1000], 70, max_lines=2, placeholder=" ...")):
        yield Text((WIDTH / 2, 0.7 + 0.9 * row), line, 0.8, _INK)


@cache
def _paint(colour: int, shade: float) -> str:
    return "#" + bytes((PALETTE[colour] * shade).astype(np.uint8)).hex()


def _cube(colour: int, centre: Point = (0, 0), opacity: str = "") -> list[Shape]:
    return [
        Polygon(
            [_project(x / 2, y / 2, z / 2, origin=centre) for x, y, z in corners],
            _paint(colour, shade) + opacity,
            _paint(colour, 0.45) + opacity,
            0.04,
        )
        for shade, corners in _FACES
    ]


def _far_to_near(block: Block) -> tuple[int, int, int]:
    x, y, z, _ = block
    return y, z, x


def _project(x: float, y: float, z: float, *, origin: Point = (0, 0)) -> Point:
    cos, sin = math.cos(_AZIMUTH), math.sin(_AZIMUTH)
    down = (x * sin + z * cos) * math.sin(_ELEVATION) - y * math.cos(_ELEVATION)
    return origin[0] + x * cos - z * sin, origin[1] + down
