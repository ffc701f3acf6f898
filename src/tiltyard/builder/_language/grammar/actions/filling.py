"""Building between, around and inside blocks that stand already."""

from tiltyard.builder._language import scene
from tiltyard.builder._language.grammar import geometry, require
from tiltyard.builder._language.grammar.actions import positions
from tiltyard.builder._language.grammar.actions.shapes import (
    LINES,
    coloured,
    count_of,
    figure,
    raised,
    run_from,
)
from tiltyard.builder._language.grammar.choices import (
    LESS_LIKELY,
    REMOTE,
    SLIGHT,
    UNLIKELY,
    assume,
    choose,
    perhaps,
)
from tiltyard.builder._language.grammar.geometry import AXES, bounds, extent
from tiltyard.builder._language.grammar.phrases.places import Between, Region
from tiltyard.builder._language.grammar.phrases.things import Spec
from tiltyard.builder._language.grammar.state import Ref, State, Unit
from tiltyard.builder._language.scene import DOWN, SIDES, UP, Scene, step
from tiltyard.worlds.voxel._grid import GROUND, Cell


def between(state: State, spec: Spec, place: Between) -> Scene:
    ends = (*place.ends[0], *place.ends[1])
    runs = geometry.gaps(*place.ends, state.world)
    if spec.shape == "diagonal" or not (runs or place.is_midway or spec.is_sized):
        require(len(ends) == 2)
        return raised(
            state, spec, run_from(state, spec._replace(until=ends[1:]), ends[0], None), ends
        )
    number = None if spec.sides or spec.shape == "wall" else count_of(spec)
    is_upright = spec.shape == "tower" and not (runs and scene.is_column(runs[0]))
    is_lone = number == 1 and not (runs and len(runs[0]) == 1)
    if place.is_midway or is_upright or is_lone or spec.shape not in (*LINES, "wall", "bridge"):
        if is_upright and runs and not number:
            assume(LESS_LIKELY)  # as tall as the gap
            spec = spec._replace(number=len({run[0][1] for run in runs}))
        cells = figure(spec)
        (shift,) = positions.shifts(cells, place, state.world, is_new=True)
        return coloured(spec, [step(cell, shift) for cell in cells], state, ends)
    require(runs)
    if spec.shape == "wall" and spec.height:
        return raised(state, spec, scene.furthest([c for run in runs for c in run], DOWN), ends)
    costs = {
        cells: cost
        for cells, cost in _levels(spec, place, runs).items()
        if number in (None, len(cells))
    }
    least = min(costs.values(), default=0)
    chosen = choose({cells: cost - least for cells, cost in costs.items()}, "At what height?")
    return coloured(spec, chosen, state, ends)


def _levels(spec: Spec, place: Between, runs: list[list[Cell]]) -> dict[Unit, float]:
    """The parts of a gap that may be meant, with their costs."""
    whole = tuple(cell for run in runs for cell in run)
    lowest, highest = (
        tuple(scene.furthest(whole, way)) if len(runs) > 1 else whole for way in (DOWN, UP)
    )
    if spec.on_ground:
        return {lowest: 0}
    if spec.shape == "bridge" and highest[0][1] > GROUND:
        tops = [cell for end in place.ends for cell in scene.furthest(end, UP)]
        over = tuple(step(cell, UP) for cell in geometry.box(*bounds([*highest, *tops])))
        cost = LESS_LIKELY if extent(place.ends[0])[1] > 1 else UNLIKELY
        return {highest: 0, over: cost} if extent(over)[1] == 1 else {highest: 0}
    if spec.shape == "row" or spec.number:
        return {highest: LESS_LIKELY, whole: REMOTE, lowest: 0}
    return {lowest: UNLIKELY, whole: 0}


def around(state: State, spec: Spec, ref: Ref) -> Scene:
    require(
        spec.shape in (None, "ring", "wall", "row", "slab", "plus") and spec.copies in (None, 1)
    )
    blocks: Scene = {}
    for unit in ref.units if ref.is_each else [tuple(ref.cells)]:
        base, height = scene.furthest(unit, DOWN), spec.height or 1
        is_closed = spec.shape or state.mentions("diagonals corners completely")
        cost = 0 if spec.number else REMOTE if is_closed else LESS_LIKELY
        is_open = spec.shape == "plus" or perhaps(cost, "With the diagonal cells, or without?")
        ring = {step(cell, way) for cell in base for way in (SIDES if is_open else scene.RING)}
        if len(scene.varying_axes(base)) == 2:
            ring -= set(geometry.box(*bounds(base)))  # not inside a ring
        ring = {cell for cell in ring if scene.is_free(cell, state.world)}
        if extent(unit)[1] > 1 and not (spec.height or spec.on_ground):
            cost = REMOTE if spec.shape in ("ring", "row") else SLIGHT
            height = extent(unit)[1] if perhaps(cost, "At the base, or all the way up?") else 1
        cells = [step(cell, UP, n) for n in range(height) for cell in sorted(ring)]
        require(ring and spec.number in (None, len(cells)))
        require(not spec.sides or sorted(spec.sides) == sorted(extent(ring)[::2]))
        blocks |= coloured(spec, cells, state)
    return blocks


def fill(state: State, spec: Spec, region: Region) -> Scene:
    cells = [cell for cell in region.cells if cell[1] == GROUND or not spec.on_ground]
    axes = geometry.long_axes(cells)
    touched = [other for cell in cells for other in scene.neighbours(cell) if other in state.world]
    is_one_each = spec.number == 1 and (spec.is_each or state.mentions("each every"))
    if spec.shape is None and (spec.number in (None, len(cells)) or is_one_each):
        return coloured(spec, cells, state, touched)
    if spec.shape in (*LINES, "wall", "layer", "slab") and not spec.is_sized:
        require(spec.shape != "tower" or not axes)
        return coloured(spec, cells, state, touched)
    shape = figure(spec._replace(shape=spec.shape or "tower"), AXES[axes[0] if axes else 0])
    (shift,) = positions.shifts(shape, region, state.world, is_new=True)
    return coloured(spec, [step(cell, shift) for cell in shape], state, touched)
