"""Building on top of, under or beside blocks that stand already."""

from dataclasses import replace

from tiltyard.builder._language import scene
from tiltyard.builder._language.grammar import geometry, require
from tiltyard.builder._language.grammar.actions import positions
from tiltyard.builder._language.grammar.actions.positions import WHERE
from tiltyard.builder._language.grammar.actions.shapes import (
    HOW_MANY,
    LINES,
    WHICH_WAY,
    coloured,
    continued,
    count_of,
    figure,
    raised,
    run_from,
)
from tiltyard.builder._language.grammar.choices import LESS_LIKELY, UNLIKELY, assume, doubt, perhaps
from tiltyard.builder._language.grammar.geometry import AXES, axis_of, bounds
from tiltyard.builder._language.grammar.phrases.nouns import pieces
from tiltyard.builder._language.grammar.phrases.places import Beside
from tiltyard.builder._language.grammar.phrases.things import Spec
from tiltyard.builder._language.grammar.state import Ref, State, Unit
from tiltyard.builder._language.scene import DOWN, EAST, SIDES, UP, Scene, step
from tiltyard.worlds.voxel._grid import GROUND, Cell


def attach(state: State, spec: Spec, place: Beside) -> State:
    ref = place.ref
    if not place.ways and spec.starts_there and (spec.heading or ref.kind != "end"):
        require(spec.heading)
        place = place._replace(ways=(spec.heading or UP,))
    sites = positions.anchors(place, is_one=not _is_distributive(state, spec, place))
    if len(sites) > 1:
        spec = _for_each(state, spec, place, len(sites))
        sites = [site for site in sites if not _is_blocked(state, place, *site)]
    blocks: Scene = {}
    for unit, way in sites:
        blocks |= _Site(state, spec, place, unit, way).build()
    after = state.place(blocks)
    focus = [Ref.of(after.placed, "structure" if spec.shape else "block")]
    if len(ref.units) == 1:
        focus.append(ref if ref.kind == "block" else Ref.of({*ref.cells, *after.placed}))
    return replace(after.about(*focus), way=sites[0][1] if len(sites) == 1 else None)


def _is_distributive(state: State, spec: Spec, place: Beside) -> bool:
    """Whether each of the things gets its own new blocks."""
    ref = place.ref
    if ref.is_each or spec.is_each or not place.ways:
        return True
    if spec.shape in ("roof", "bridge"):
        return False
    if ref.kind != "block" or len(ref.units) == 1:
        return True
    if spec.number != 1 or spec.shape:
        return len(scene.components(ref.cells)) == len(ref.units)
    if len(place.ways) > 1 or scene.is_column(ref.cells):
        return False
    if not state.mentions("both all"):
        doubt("One on each of them, or one in all?")
    return True


def _for_each(state: State, spec: Spec, place: Beside, n_sites: int) -> Spec:
    """Say what each of several sites gets."""
    if not (spec.shape or spec.is_sized or spec.is_level) and spec.until is None:
        return spec._replace(is_plural=None, number=1 if len(place.ways) > 1 else None)
    if place.ref.is_each or spec.is_each:
        return spec
    if spec.copies == n_sites:
        return spec._replace(copies=1)
    if len(spec.colours or ()) == spec.number == n_sites and not state.mentions("each both"):
        doubt("One colour on each, or all of them on each?")
    if (
        spec.shape
        or spec.number != n_sites
        or (len(place.ways) == 2 and state.mentions("each either"))
    ):
        return spec
    if state.mentions("both"):
        cost_of_each = -UNLIKELY
    else:
        cost_of_each = (
            UNLIKELY if len(place.ways) > 2 or place.ref.kind in ("block", "corner") else 0
        )
    return (
        spec if perhaps(cost_of_each, "That many on each, or in all?") else spec._replace(number=1)
    )


def _is_blocked(state: State, place: Beside, unit: Unit, way: Cell) -> bool:
    if way == DOWN and unit[0][1] == GROUND:
        return True
    is_covered = all(step(cell, way) in state.world for cell in geometry.face(unit, way))
    return is_covered and place.distance == 1 and (way != UP or place.ref.kind == "block")


class _Site:
    """One side of one thing, and what is to be built there."""

    def __init__(self, state: State, spec: Spec, place: Beside, unit: Unit, way: Cell) -> None:
        if way == UP and place.distance == 1:
            unit = positions.uncovered(unit, state.world)
        self._state, self._spec, self._place, self._unit, self._way = state, spec, place, unit, way
        face = geometry.face(unit, way) if way in scene.FACES else [unit[0]]
        if way in (UP, DOWN):
            face = [cell for cell in face if step(cell, way) not in state.world] or face
        self._face = face  # the blocks that are seen from that side
        self._front = scene.furthest(face, way)  # those of them that stick out furthest

    def build(self) -> Scene:
        spec, way = self._spec, self._way
        if spec.is_level:
            return self._level()
        if spec.until is not None:
            return self._run()
        is_across = self._place.is_centred and spec.shape in (None, "row") and spec.number != 1
        if spec.shape in ("roof", "bridge") or (is_across and len(pieces(self._front)) > 1):
            return self._span()
        if self._is_coat():
            return self._coat()
        require(spec.copies in (None, 1))
        is_straight = spec.heading in (None, way) and spec.axis in (None, axis_of(way))
        lines = (None, "row") if axis_of(way) != 1 else (None, "tower") if way == DOWN else (None,)
        if is_straight and spec.shape in lines and not geometry.long_axes(self._front):
            return self._line()
        if spec.shape is None and spec.number != 1:
            is_row = spec.number and spec.number < len(self._front) and way == UP
            if is_row and self._place.is_centred and scene.is_line(self._front):
                is_row = perhaps(-2, "In a row, or one above the other?")
            else:
                doubt(WHERE)
            spec = spec._replace(shape="row" if is_row or way in SIDES else "tower")
        return self._figure(spec, self._place)

    def _extrude(self, ends: list[Cell], depth: int) -> Scene:
        """Build a line outwards from each of the blocks."""
        state, spec, way = self._state, self._spec, self._way
        starts = [step(end, way, self._place.distance) for end in ends]
        if spec.keeps_pattern:
            more = continued(state, ends[0], way, depth)
            require(more and len(ends) == 1)
            return more or {}
        if spec.colours and len(spec.colours) > 1 and len(ends) > 1:
            require(depth == 1)
            return coloured(spec, starts, state)
        if not spec.colours and len(set(state.blocks(self._unit).values())) > 1:
            assume(LESS_LIKELY if len(ends) > 1 or spec.is_more else UNLIKELY)
        blocks: Scene = {}
        for end, start in zip(ends, starts, strict=True):
            blocks |= coloured(spec, scene.line(start, way, depth), state, [end])
        return blocks

    def _level(self) -> Scene:
        spec = self._spec
        others = spec.until or [cell for cell in self._state.world if cell not in self._unit]
        require(
            others and self._way == UP and len(self._face) == 1 and spec.shape in (None, "tower")
        )
        missing = geometry.reach(others, UP) - self._face[0][1]
        require(spec.number in (None, missing))
        return self._extrude(self._face, missing)

    def _run(self) -> Scene:
        ends = self._face if self._way == DOWN else [min(self._front)]
        require(len(ends) > 1 or not geometry.long_axes(self._front))
        way = self._spec.heading or self._way
        cells = [cell for end in ends for cell in run_from(self._state, self._spec, end, way)]
        return raised(self._state, self._spec, cells, self._unit)

    def _span(self) -> Scene:
        """Cover the tops and all that lies between them."""
        require(self._way == UP)
        spec, cells = self._spec, geometry.box(*bounds(self._front))
        if spec.sides or count_of(spec) not in (None, len(cells)):
            spec = spec._replace(shape="slab" if spec.sides else "row")
            return self._figure(spec, self._place._replace(is_centred=True))
        return coloured(spec, [step(cell, UP) for cell in cells], self._state, self._front)

    def _is_coat(self) -> bool:
        """Whether the new blocks are one for each block of the face."""
        spec, face, axes = self._spec, self._face, scene.varying_axes(self._face)
        is_turned = spec.heading not in (None, self._way) and spec.axis is None
        if spec.sides or spec.is_hollow or is_turned:
            return False
        if spec.shape == "layer":
            return spec.number in (None, len(face))
        if spec.shape == "wall":
            is_thin = len(axes) == 1 or geometry.rim(face) == face
            is_only_high = spec.height and not spec._replace(height=None).is_sized
            return self._way == UP and is_thin and bool(is_only_high)
        if spec.shape not in (*LINES, "ring") or len(face) == 1:
            return False
        if count_of(spec) not in (None, len(face)):
            return False
        if spec.shape == "tower":
            return axes == [1] and bool(spec.is_more or count_of(spec) is None)
        if spec.shape == "row":
            return axes in ([0], [2]) and spec.axis in (None, axes[0])
        return axes != [1] or not (spec.number or spec.is_plural)

    def _coat(self) -> Scene:
        spec, face = self._spec, self._face
        if len(self._front) < len(face) and spec.number != len(face):
            cost = (
                0 if self._way != UP else UNLIKELY if self._state.mentions("all") else LESS_LIKELY
            )
            face = self._front if perhaps(cost, "Only on the outermost blocks?") else face
        if self._way == DOWN and spec.is_plural and bounds(face)[0][1] > GROUND + 1:
            doubt("One layer, or all the way to the ground?")
        return self._extrude(face, (spec.height if spec.shape == "wall" else spec.copies) or 1)

    def _line(self) -> Scene:
        spec, way, front = self._spec, self._way, self._front
        (x, y, z), count = min(front), count_of(spec)
        if len(front) > 1:  # beside a tower
            is_as_tall = spec.number == len(front) and not spec.shape
            if is_as_tall and perhaps(LESS_LIKELY, "In a row, or one above the other?"):
                return self._extrude(front, 1)
            assume(LESS_LIKELY * (y > GROUND))
        elif way == UP and len(self._face) > 1:
            assume(LESS_LIKELY)
        if way == DOWN and spec.colours and len(spec.colours) > 1 and not spec.heading:
            doubt("Are the colours listed from the top, or from the bottom?")
        if way == DOWN and count and spec.on_ground:
            return coloured(spec, scene.line((x, GROUND, z), UP, count), self._state, front)
        if way == DOWN and not count:
            count = y - GROUND
        elif not count and (spec.is_plural or spec.shape):
            doubt(HOW_MANY)
        return self._extrude([min(front)], count or 1)

    def _figure(self, spec: Spec, place: Beside) -> Scene:
        way, front = self._way, scene.furthest(self._unit, self._way)
        axes = geometry.long_axes(front)
        cells = figure(spec, AXES[axes[0]] if axes else way if way in SIDES else EAST)
        is_directed = spec.heading in scene.RING and (spec.axis is None or spec.starts_there)
        if is_directed and not place.is_centred:
            if axes:
                doubt(WHERE)
            shift = step(min(scene.furthest(front, spec.heading or way)), way, place.distance)
        else:
            is_lying = (
                len(geometry.long_axes(cells)) == 1 and spec.axis is None and not spec.heading
            )
            if is_lying and way in (UP, DOWN) and not axes:
                doubt(WHICH_WAY)
            alone = place._replace(ref=Ref.of(self._unit), ways=(way,))
            (shift,) = positions.shifts(cells, alone, self._state.world, is_new=True)
        return coloured(spec, [step(cell, shift) for cell in cells], self._state, front)
