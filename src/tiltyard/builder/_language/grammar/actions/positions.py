"""Where a rigid figure must go to be at a place. Building, moving and copying share this."""

from collections.abc import Sequence

from tiltyard.builder._language import scene
from tiltyard.builder._language.grammar import NoParseError, geometry, require
from tiltyard.builder._language.grammar.choices import LESS_LIKELY, SLIGHT, assume, choose, doubt
from tiltyard.builder._language.grammar.geometry import (
    NOWHERE,
    axis_of,
    bounds,
    extent,
    opposite,
    reach,
    twice_centre,
    with_value,
)
from tiltyard.builder._language.grammar.phrases.nouns import top_of_column
from tiltyard.builder._language.grammar.phrases.places import (
    Beside,
    Between,
    Edge,
    Place,
    Region,
    Spots,
    outwards,
)
from tiltyard.builder._language.grammar.state import Unit
from tiltyard.builder._language.scene import DOWN, UP, Scene, step
from tiltyard.worlds.voxel._grid import GROUND, RADIUS, Cell, in_zone

WHERE = "Where exactly should it go?"


def shifts(cells: Sequence[Cell], place: Place, world: Scene, *, is_new: bool) -> list[Cell]:
    """Return a translation of the cells for each copy that the place calls for."""
    match place:
        case Spots(spots):
            return [_to_spot(cells, spot, world) for spot in spots]
        case Edge(side):
            shift = _to_spot(cells, scene.CENTRE, {}) if is_new else NOWHERE
            moved = [step(cell, shift) for cell in cells]
            return [step(shift, side, RADIUS - reach(moved, side))]
        case Beside(ref, _, distance, is_centred):
            is_one = ref.kind == "block" and not ref.is_each and len(cells) > 1
            return [
                _beside(cells, unit, way, distance, world, is_placed=is_centred, is_new=is_new)
                for unit, way in anchors(place, is_one=is_one)
            ]
        case Between((one, other), _):
            return [_midway(cells, one, other)]
        case Region(region):
            if extent(region)[::2] != extent(cells)[::2]:
                doubt(WHERE)
            return [
                with_value(_centred(cells, region), 1, bounds(region)[0][1] - bounds(cells)[0][1])
            ]
    raise NoParseError


def anchors(place: Beside, *, is_one: bool) -> list[tuple[Unit, Cell]]:
    """Pair each thing that is built on with each direction. With `is_one`, all count as one."""
    ref = place.ref
    units = [tuple(ref.cells)] if is_one and place.ways else ref.units
    return [(unit, way) for unit in units for way in place.ways or (outwards(ref, unit),)]


def _centred(cells: Sequence[Cell], on: Sequence[Cell], axes: Sequence[int] = (0, 2)) -> Cell:
    """The shift that lines up the centres. It must choose where they are half a cell apart."""
    twice, shift = step(twice_centre(on), twice_centre(cells), -1), NOWHERE
    for axis in axes:
        halves = dict.fromkeys((twice[axis] // 2, -(-twice[axis] // 2)))
        shift = with_value(
            shift,
            axis,
            choose(list(halves), "It cannot be centred exactly. Towards which side should it go?"),
        )
    return shift


def at_spot(cells: Sequence[Cell], spot: Cell) -> Cell:
    """The shift that centres the cells on the spot, as far as they stay inside the zone."""
    (low, _), size = bounds(cells), extent(cells)
    x, _, z = (max(-RADIUS, min(spot[n] - size[n] // 2, RADIUS + 1 - size[n])) for n in range(3))
    return step((x, spot[1], z), low, -1)


def _to_spot(cells: Sequence[Cell], spot: Cell, world: Scene) -> Cell:
    require(in_zone(*spot))
    if any(extent(cells)[n] % 2 == 0 and abs(spot[n]) < RADIUS for n in (0, 2)):
        assume(SLIGHT)  # an even side has no middle
    if spot in world and spot[1] == GROUND:
        assume(LESS_LIKELY)
        spot = step(top_of_column(spot, world), UP)
    return at_spot(cells, spot)


def _beside(
    cells: Sequence[Cell],
    anchor: Unit,
    way: Cell,
    distance: int,
    world: Scene,
    *,
    is_placed: bool,
    is_new: bool,
) -> Cell:
    if len(scene.varying_axes([NOWHERE, way])) > 1:  # diagonally
        require(not geometry.long_axes(anchor) and not geometry.long_axes(cells))
        return step(step(anchor[0], way, distance), min(cells), -1)
    if way == UP and distance == 1:
        anchor = uncovered(anchor, world)
    face, axis = scene.furthest(anchor, way), axis_of(way)
    across = [n for n in (0, 2) if n != axis]
    if way not in (UP, DOWN) and extent(cells)[across[0]] == extent(anchor)[across[0]]:
        face = list(anchor)
    if not is_placed and any(extent(cells)[n] < extent(face)[n] for n in across):
        if not is_new and axis != 1 and _is_within(cells, face, across[0]):
            across = []  # it is in line already
        else:
            doubt(WHERE)
    elif any(extent(cells)[n] > extent(face)[n] for n in across):
        assume(SLIGHT if is_placed else LESS_LIKELY)
    shift = _centred(cells, face, across)
    if axis != 1:
        shift = with_value(shift, 1, bounds(face)[0][1] - bounds(cells)[0][1])
    return step(shift, way, reach(anchor, way) + distance + reach(cells, opposite(way)))


def uncovered(anchor: Unit, world: Scene) -> Unit:
    """The anchor or, if other blocks cover all its top, the tops of those."""
    tops = geometry.face(anchor, UP)
    if any(step(cell, UP) not in world for cell in tops):
        return anchor
    assume(LESS_LIKELY)
    return tuple(top_of_column(cell, world) for cell in tops)


def _is_within(cells: Sequence[Cell], face: Sequence[Cell], axis: int) -> bool:
    low, high = bounds(face)
    return all(low[axis] <= cell[axis] <= high[axis] for cell in cells)


def _midway(cells: Sequence[Cell], one: Unit, other: Unit) -> Cell:
    runs = geometry.gaps(one, other, {*one, *other})
    if runs:
        middle = [cell for run in runs if run[0][1] == runs[0][0][1] for cell in run]
        if len(runs) == 1 and scene.is_column(runs[0]):
            return _centred(cells, runs[0], range(3))
    else:
        middle = [one[0], other[0]]
        require(not geometry.long_axes(one) and not geometry.long_axes(other))
    return with_value(_centred(cells, middle), 1, bounds(middle)[0][1] - bounds(cells)[0][1])
