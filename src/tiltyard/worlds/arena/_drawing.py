"""The arena from above. Numbers are heights, and an arrow on a ramp points uphill."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from tiltyard.core import _drawing as drawing
from tiltyard.core._drawing import Circle, Drawing, Figure, Line, Point, Polygon, Pose, Shape, Text
from tiltyard.core._task import Task, Verdict
from tiltyard.core._world import Options
from tiltyard.worlds.arena._batch import Batch
from tiltyard.worlds.arena._falls import falling_things, poses_of
from tiltyard.worlds.arena._prover.bounds import Bound, find_shortfall
from tiltyard.worlds.arena._rules.constants import AGENT, ARCH, BLOCK, BOX, GOAL, SIDE, TICK_S, TREE
from tiltyard.worlds.arena._rules.records import NONE, Record, States, Table, Tables

MARGIN = 0.6
PANEL = SIDE + 2 * MARGIN
FLOOR, FENCE, GRID, INK = "#f7f4ee", "#5d5850", "#e9e4d9", "#2b2926"
PLAYER, REACHED, MISSED = "#0072b2", "#0072b24d", "#c1121f"
GLASS, TOPPLED = "#4a90b8", "#a8500f"
PLAIN_WALL = (120.0, 120.0, 120.0)
RAMP_BANDS = 6


def draw(
    task: Task, seed: int, options: Options, actions: Sequence[int], verdict: Verdict | None
) -> Drawing:
    """Draw each arena of a chain in a panel of its own."""
    count = len(task.content.arenas)
    columns = math.ceil(math.sqrt(count))
    is_impossible = verdict is not None and verdict.kind == "impossible"
    shortfall = find_shortfall(task, seed, options) if is_impossible else None
    background: list[Shape] = []
    figures: list[Figure] = []
    batch, played, is_on = Batch.playing(task, seed, options), 0, True
    for number in range(count):
        if not is_on:
            batch = Batch.playing(task, seed, options, number)
        panel = _Panel(batch, number % columns * PANEL, number // columns * PANEL)
        background += panel.scenery()
        if shortfall and shortfall.arena == number:
            background += panel.argument(shortfall.bound)
        waiting = batch.snapshot().state
        trajectory = batch.roll_out(actions[played:] if is_on else ())
        whole = (
            np.concatenate([np.repeat(before, played + 1, axis=0), after])
            for before, after in zip(waiting, trajectory, strict=True)
        )
        figures += panel.figures(States(*whole))
        played += len(trajectory.statuses)
        is_on = is_on and batch.continue_chain(0)
    return Drawing(
        width=columns * PANEL,
        height=math.ceil(count / columns) * PANEL,
        background=background,
        figures=figures,
        trail_width=0.22,
        frame_count=played + 1,
        frame_s=TICK_S * options["decisionPeriod"],
    )


class _Panel:
    def __init__(self, batch: Batch, left: float, top: float) -> None:
        self._sim = Tables(*(table.copy() for table in batch.slot_tables()))
        self._wanted = batch.plan().blueprint.things
        self._left, self._top = left + MARGIN, top + MARGIN
        self._falls = {
            index: poses_of(self._sim, self._sim.things[index])
            for index in falling_things(self._sim).tolist()
        }
        for index, poses in self._falls.items():  # the scenery shows where each comes to rest
            self._parts_of(self._sim.things[index])[0] = poses[-1]

    def scenery(self) -> Iterator[Shape]:
        yield Polygon(self._rectangle(-MARGIN / 2, SIDE + MARGIN / 2), FENCE)
        yield Polygon(self._rectangle(0, SIDE), FLOOR)
        for mark in range(10, int(SIDE), 10):
            yield Line([self._point(mark, 0), self._point(mark, SIDE)], GRID, 0.08)
            yield Line([self._point(0, mark), self._point(SIDE, mark)], GRID, 0.08)
        things = self._sim.things
        is_fixed = things["is_placed"] & (things["body"] == NONE) & (things["latch"] == NONE)
        heights: dict[Point, Text] = {}
        for index in sorted(np.flatnonzero(is_fixed).tolist(), key=self._top_of):
            yield from self._landing(index) if index in self._falls else self._fixed_shapes(index)
            if label := self._height_label(index):
                heights[round(label.centre[0] / 2), round(label.centre[1] / 2)] = label
        yield from heights.values()

    def argument(self, bound: Bound) -> Iterator[Shape]:
        """Hatch everywhere the agent might get, and ring the goals that lie beyond."""
        if bound.reach is not None:
            for x, low, high in bound.reach.hatching(bound.horizon):
                yield Line([self._point(x, low), self._point(x, high)], REACHED, 0.2)
        for ball in self._sim.bodies[list(bound.missed)]:
            centre = self._point(ball["x"], ball["z"])
            yield Circle(centre, ball["radius"] + 0.9, None, MISSED, 0.25)

    def figures(self, trajectory: States) -> Iterator[Figure]:
        things = self._sim.things
        for index in np.flatnonzero(things["is_placed"] & (things["latch"] != NONE)).tolist():
            if index not in self._falls:
                is_on = trajectory.latches["is_on"][:, things[index]["latch"]]
                yield _shown_when(is_on, list(self._fixed_shapes(index)))
        for index in self._falls:
            yield from self._toppling_figures(index, trajectory)
        for body in reversed(range(len(self._sim.bodies))):
            track = trajectory.bodies[:, body]
            if track["is_present"].any():
                yield self._moving_figure(body, track)

    def _toppling_figures(self, index: int, trajectory: States) -> Iterator[Figure]:
        """A figure cannot change its shape, so each outline of a toppling wall is one."""
        thing, poses = self._sim.things[index], self._falls[index]
        ticks = np.minimum(trajectory.statuses["fall_ticks"], len(poses) - 1)
        if thing["latch"] != NONE:
            ticks[~trajectory.latches["is_on"][:, thing["latch"]]] = NONE
        for tick in np.unique(ticks[ticks != NONE]).tolist():
            # Sheer, for trails and the wall's landing lie under figures.
            fill = _shade(self._colour_of(index), _top(poses[tick])) + "66"
            outline = Polygon(self._shadow(poses[tick]), fill, _stroke_of(thing), 0.07)
            yield _shown_when(ticks == tick, [outline])

    def _landing(self, index: int) -> Iterator[Shape]:
        """Outline where a toppling wall will lie, with chevrons along the way that it falls."""
        first, last = self._falls[index][[0, -1]]
        fill = _shade(self._colour_of(index), _top(last)) + "80"
        yield Polygon(self._shadow(last), fill, TOPPLED, 0.1)
        east, north = last["x"] - first["x"], last["z"] - first["z"]
        if (shift := math.hypot(east, north)) > 0.5:
            centre, arm = self._point(last["x"], last["z"]), min(0.7 * last["half_z"], 0.6)
            for z in (0.0, arm):
                chevron = [(-arm, z - arm), (0, z), (arm, z - arm)]
                yield Line(_placed(chevron, centre, north / shift, east / shift), TOPPLED, 0.14)

    def _shadow(self, part: Record) -> list[Point]:
        """Return all that a rolled box covers, seen from above."""
        x = part["half_x"] * abs(part["roll_cos"]) + part["half_y"] * abs(part["roll_sin"])
        z, centre = part["half_z"], self._point(part["x"], part["z"])
        return _placed([(-x, -z), (x, -z), (x, z), (-x, z)], centre, part["cos"], part["sin"])

    def _moving_figure(self, body: int, track: Table) -> Figure:
        thing = self._sim.things[self._sim.bodies[body]["thing"]]
        colour, radius = _hex(thing["colour"]), float(track["radius"].max())
        degrees = np.degrees(np.arctan2(track["sin"], track["cos"])) * (thing["role"] != GOAL)
        scales = track["is_present"] * (track["radius"] / radius if thing["role"] == GOAL else 1.0)
        columns = (self._left + track["x"], self._top + SIDE - track["z"], degrees, scales)
        poses = drawing.without_still_end(list(map(Pose._make, np.column_stack(columns).tolist())))
        if body == AGENT:
            nose = Polygon([(-0.55, -0.35), (0, -1.6), (0.55, -0.35)], PLAYER, "#ffffff", 0.08)
            ball = Circle((0, 0), 0.62, PLAYER, "#ffffff", 0.12)
            return Figure([nose, ball], poses, PLAYER, is_player=True)
        if thing["role"] == BLOCK:
            shapes = [
                Polygon(_corners(p, (p["home_x"], -p["home_z"]), 1, 0), colour, INK, 0.08)
                for p in self._parts_of(thing)
            ]
            return Figure(shapes, poses)
        marks: list[Shape] = [Circle((0, 0), radius, colour, INK, 0.07)]
        if thing["bounces"]:
            radians, reach = math.radians(thing["rotation"]), radius + 0.8
            tip = math.sin(radians) * reach, -math.cos(radians) * reach
            marks.append(Line([(0, 0), tip], INK, 0.1))
        return Figure(marks, poses, colour + "80" if len(poses) > 1 else None)

    def _fixed_shapes(self, index: int) -> Iterator[Shape]:
        thing = self._sim.things[index]
        parts, colour = self._parts_of(thing), self._colour_of(index)
        if thing["role"] > GOAL:
            fill = _hex(thing["colour"])
            yield Polygon(self._footprint(parts[0]), fill + "66", fill, 0.06)
        elif thing["shape"] == ARCH:
            yield from self._tunnel(thing, parts[len(parts) // 2], colour)
        elif parts[0]["is_wedge"]:
            yield from self._ramp(parts[0], colour)
        else:
            for part in parts:
                is_sheer = thing["is_transparent"] or (thing["shape"] == TREE and part["min_y"] > 1)
                fill = _shade(colour, _top(part)) + ("99" if is_sheer else "")
                yield Polygon(self._footprint(part), fill, _stroke_of(thing), 0.07)

    def _ramp(self, part: Record, colour: Sequence[float]) -> Iterator[Shape]:
        centre, high = self._point(part["x"], part["z"]), _top(part)
        low, half_x, half_z = high - 2 * part["half_y"], part["half_x"], part["half_z"]

        def placed(*points: Point) -> list[Point]:
            return _placed(points, centre, part["cos"], part["sin"])

        for band, (a, b) in enumerate(pairwise(np.linspace(half_z, -half_z, RAMP_BANDS + 1))):
            weight = 0.25 + 0.75 * band / (RAMP_BANDS - 1)
            fill = _shade(colour, low + (high - low) * weight, weight)
            yield Polygon(placed((-half_x, a), (half_x, a), (half_x, b), (-half_x, b)), fill)
        yield Polygon(self._footprint(part), None, INK, 0.07)
        tip, head = min(0.6 * half_z, 2), min(0.5 * half_x, 0.5 * half_z, 0.6)
        yield Line(placed((0, tip), (0, -tip)), INK, 0.12)
        yield Line(placed((-head, head - tip), (0, -tip), (head, head - tip)), INK, 0.12)

    def _tunnel(self, thing: Record, crown: Record, colour: Sequence[float]) -> Iterator[Shape]:
        centre, (half_x, _, half_z) = self._point(thing["x"], thing["z"]), thing["size"] / 2
        fill = _shade(colour, _top(crown))
        for left, right, alpha in ((-1, 1, "55"), (-1, -0.79, ""), (0.79, 1, "")):
            outline = (left, -1), (right, -1), (right, 1), (left, 1)
            corners = [(x * half_x, z * half_z) for x, z in outline]
            points = _placed(corners, centre, crown["cos"], crown["sin"])
            yield Polygon(points, fill + alpha, None if alpha else INK, 0.07)

    def _height_label(self, index: int) -> Text | None:
        thing = self._sim.things[index]
        part = self._parts_of(thing)[0]
        if thing["role"] > GOAL or max(part["half_x"], part["half_z"]) < 0.7:
            return None
        # Off the middle, where goals and the agent tend to stand; on a slope, at its high end.
        x, z = 0.0, -max(0.0, part["half_z"] - 0.9)
        if part["half_x"] > part["half_z"] and not part["is_wedge"]:
            x = -max(0.0, part["half_x"] - 1.3)
        elif part["half_x"] > 1.5:
            x = -(part["half_x"] - 1)
        middle = thing
        if thing["shape"] == BOX:  # it may have tilted or toppled
            middle, x = part, x * part["roll_cos"] * (-1 if part["roll_sin"] > 0 else 1)
        centre = self._point(middle["x"], middle["z"])
        ((left, top),) = _placed([(x, z)], centre, part["cos"], part["sin"])
        label = Text((left, top), f"{round(self._top_of(index), 1):g}", 1.15, INK)
        if min(part["half_x"], part["half_z"]) < 0.45:  # beside a wall too thin to write on
            return replace(label, centre=(left + 0.8, top - 0.8))
        return label

    def _colour_of(self, index: int) -> Sequence[float]:
        """Random colours mean nothing, so they are not shown."""
        is_given = self._wanted[index]["colour"].min() >= 0
        return self._sim.things[index]["colour"].tolist() if is_given else PLAIN_WALL

    def _top_of(self, index: int) -> float:
        return max(map(_top, self._parts_of(self._sim.things[index])))

    def _parts_of(self, thing: Record) -> Table:
        return self._sim.parts[thing["first_part"] : thing["part_end"]]

    def _footprint(self, part: Record) -> list[Point]:
        return _corners(part, self._point(part["x"], part["z"]), part["cos"], part["sin"])

    def _rectangle(self, low: float, high: float) -> list[Point]:
        return [self._point(*p) for p in ((low, low), (high, low), (high, high), (low, high))]

    def _point(self, x: float, z: float) -> Point:
        return float(self._left + x), float(self._top + SIDE - z)


def _shown_when(is_shown: Table, shapes: Sequence[Shape]) -> Figure:
    """Return a figure that stays in place, and is there in some frames only."""
    last_change = np.flatnonzero(np.diff(is_shown)).max(initial=-1) + 1
    scales = (1.0 * is_shown[: last_change + 1]).tolist()
    return Figure(shapes, [Pose(0, 0, 0, scale) for scale in scales])


def _stroke_of(thing: Record) -> str:
    return GLASS if thing["is_transparent"] else INK


def _top(part: Record) -> float:
    """Return the height of a part once it has landed."""
    upward = part["half_x"] * abs(part["roll_sin"]) + part["half_y"] * abs(part["roll_cos"])
    return float(part["home_y"] + upward)


def _corners(part: Record, centre: Point, cos: float, sin: float) -> list[Point]:
    x, z = part["half_x"] * abs(part["roll_cos"]), part["half_z"]
    return _placed([(-x, -z), (x, -z), (x, z), (-x, z)], centre, cos, sin)


def _placed(points: Sequence[Point], centre: Point, cos: float, sin: float) -> list[Point]:
    """Take (x, z) in a thing's own frame to the page, where z points up."""
    left, top = centre
    return [(float(left + x * cos + z * sin), float(top + x * sin - z * cos)) for x, z in points]


def _shade(colour: Sequence[float], height: float, weight: float = 1.0) -> str:
    """Return a tint of the colour that deepens with height."""
    strength = weight * (0.22 + 0.4 * min(height, 5) / 5)
    return _hex([245 + (channel - 245) * strength for channel in colour])


def _hex(colour: Sequence[float]) -> str:
    return "#" + "".join(f"{round(channel):02x}" for channel in colour)
