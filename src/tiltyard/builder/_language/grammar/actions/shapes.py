"""The cells of a named shape, and the colours of new cells."""

from collections.abc import Sequence
from itertools import cycle, takewhile

from tiltyard.builder._language import scene
from tiltyard.builder._language.grammar import NoParseError, geometry, require
from tiltyard.builder._language.grammar.choices import LESS_LIKELY, assume, choose, doubt
from tiltyard.builder._language.grammar.geometry import AXES, NOWHERE, axis_of, box
from tiltyard.builder._language.grammar.phrases.things import Spec
from tiltyard.builder._language.grammar.state import State
from tiltyard.builder._language.scene import DOWN, EAST, SIDES, UP, Scene, beyond, line, step
from tiltyard.worlds.voxel._grid import WIDTH, Cell, in_zone

HOW_MANY, WHICH_WAY = "How many blocks do you mean?", "In which direction should it run?"
LINES = (None, "tower", "row")  # the shapes that are one line of blocks
_MAX_SIDE = 20


def count_of(spec: Spec) -> int | None:
    """The number of blocks in a tower or a row, however it was given."""
    sizes = {spec.number, spec.height, spec.length, spec.width} - {None}
    if spec.colours and len(spec.colours) > 1 and not spec.is_repeated:
        sizes = sizes or {len(spec.colours)}
    require(len(sizes) <= 1 and not spec.sides)
    return sizes.pop() if sizes else None


def figure(spec: Spec, along: Cell = EAST) -> list[Cell]:
    """The shape's cells, in order from (0, 0, 0). By default it runs `along`."""
    way = spec.heading or (AXES[spec.axis] if spec.axis is not None else along)
    sizes = (spec.height, spec.length, spec.width, *(spec.sides or ()))
    require(max(size or 0 for size in sizes) <= _MAX_SIDE)
    if spec.shape in (None, "tower", "row", "diagonal"):
        return _line(spec, way)
    require(way in SIDES or spec.shape == "slab")
    if spec.shape == "stairs":
        return _stairs(spec, way)
    if spec.shape == "plus":
        require(spec.number in (None, 5) and spec.sides in (None, (3, 3)) and not spec.is_upright)
        require(not (spec.height or spec.length or spec.width))
        return [NOWHERE, *SIDES]
    if spec.shape == "pyramid":
        return _pyramid(spec)
    length, height, depth = _size(spec)
    x, z = (length, depth) if axis_of(way) != 2 else (depth, length)
    cells = box(NOWHERE, (x - 1, height - 1, z - 1))
    if spec.is_hollow or spec.shape == "ring":
        is_tube = spec.shape != "cube" and min(x, z) > 1
        cells = geometry.rim(cells, (0, 2) if is_tube else None)
    require(spec.number in (None, len(cells)))
    return cells


def _line(spec: Spec, way: Cell) -> list[Cell]:
    count = count_of(spec)
    if count is None:
        doubt(HOW_MANY)
    require(not spec.is_hollow)
    if spec.shape == "tower":
        require(spec.heading in (None, UP, DOWN) and spec.is_upright is not False)
        return line(NOWHERE, UP, count or 3)[:: -1 if spec.heading == DOWN else 1]
    require(not spec.height or (spec.shape is None and count == 1))
    if spec.shape == "diagonal" and len(scene.varying_axes([NOWHERE, way])) < 2:
        doubt("In which direction should the diagonal run?")
        way = (1, 0, 1)
    if spec.shape is None and count != 1:
        doubt("Should they form a row or a tower?")
    return line(NOWHERE, way, count or 3)


def _size(spec: Spec) -> tuple[int, int, int]:
    """The length, height and depth of a box."""
    measures = [n for n in (spec.length, spec.width) if n]
    sides = list(spec.sides or ())
    if spec.shape == "cube":
        side = round((spec.number or 0) ** (1 / 3)) or spec.height or spec.length or spec.width
        sides = sides or [side or 0] * 3
        require(all(sides) and (len(sides) == 3 or sides[0] == sides[1]))
        if len(set(sides)) > 1:
            doubt("Which of those is the height?")
        return sides[0], sides[1], sides[-1]
    if spec.shape == "wall" or spec.is_upright:
        if spec.number and spec.height and not measures:
            measures = [spec.number // spec.height]
        if not sides and not (measures and spec.height):
            doubt("How long and how high should it be?")
        sides = sides or [(measures or [spec.number or 3])[0], spec.height or 1]
        require(len(sides) == 2 and len(measures) < 2 and spec.height in (None, sides[1]))
        if spec.sides and sides[0] < sides[1]:
            sides = sides[:: choose({1: 0, -1: LESS_LIKELY}, "Which of those is the height?")]
        return sides[0], sides[1], 1
    require(spec.shape in ("slab", "ring", "layer", "roof"))
    if not sides and len(measures) == 2:
        sides = [spec.width or 0, spec.length or 0]
    elif not sides:
        is_ring = spec.is_hollow or spec.shape == "ring"
        side = (spec.number or 0) // 4 + 1 if is_ring else round((spec.number or 0) ** 0.5)
        if not (spec.number or measures):
            doubt("How large should it be?")
        sides = measures * 2 or [side if spec.number else 3] * 2
    require(len(sides) == 2)
    if sides[0] != sides[1] and not spec.heading and spec.axis is None:
        sides = sides[:: choose({1: 0, -1: 1.5}, "Should the longer side run east or north?")]
    return sides[0], spec.height or 1, sides[1]


def _stairs(spec: Spec, way: Cell) -> list[Cell]:
    steps = spec.height or spec.length or spec.number
    if not (steps and spec.heading):
        doubt("How many steps should it have, and which way should it rise?")
    if spec.number:
        doubt("Is that the number of steps, or of blocks?")
    require((steps or 3) <= _MAX_SIDE and not spec.sides)
    return [c for n in range(steps or 3) for c in line(step(NOWHERE, way, n), UP, n + 1)]


def _pyramid(spec: Spec) -> list[Cell]:
    base = spec.sides[0] if spec.sides else spec.width or 2 * (spec.height or 2) - 1
    if not spec.sides:
        doubt("How wide should the pyramid's base be?")
    require(base % 2 and not spec.number and len(set(spec.sides or [0])) == 1)
    return [
        c for n in range(base // 2 + 1) for c in box((n, n, n), (base - 1 - n, n, base - 1 - n))
    ]


def coloured(
    spec: Spec, cells: Sequence[Cell], state: State, touched: Sequence[Cell] = ()
) -> Scene:
    """Give the cells their colours, in order. With none named, continue the `touched` blocks'."""
    colours = spec.colours or (inherited_colour(state, touched),)
    if spec.first_colour:
        require(spec.first_colour in colours)
        first = colours.index(spec.first_colour)
        colours = colours[first:] + colours[:first]
    if len(colours) > 1:
        require(spec.is_repeated or len(colours) == len(cells))
        if len(scene.varying_axes(cells)) > 1 and spec.shape != "diagonal":
            doubt("In what pattern should the colours go?")
    return dict(zip(cells, cycle(colours)))


def continued(state: State, end: Cell, way: Cell, count: int) -> Scene | None:
    """Continue the repeating colours of the line that leads to `end`, if they repeat."""
    behind = takewhile(state.world.__contains__, line(end, geometry.opposite(way), WIDTH))
    colours = [state.world[cell] for cell in behind][::-1]
    for period in range(2, len(colours)):
        if colours[period:] == colours[:-period]:
            return dict(zip(beyond(end, way, count), cycle(colours[-period:])))
    return None


def inherited_colour(state: State, touched: Sequence[Cell]) -> int:
    """The colour that new blocks get if none is named."""
    near = list(dict.fromkeys(state.world[cell] for cell in touched if cell in state.world))
    before = state.spec if state.verb == "build" else None
    recent = list(before.colours or ()) if before else []
    if not touched:
        assume(LESS_LIKELY)
        near = recent or sorted(set(state.world.values()))
    if not near:
        doubt("Which colour should the new blocks be?")
    costs = dict.fromkeys(near or [1], 0.0)
    if len(recent) == 1:
        costs.setdefault(recent[0], LESS_LIKELY)
    return choose(costs, "Which colour should the new blocks be?")


def run_from(state: State, spec: Spec, start: Cell, way: Cell | None) -> list[Cell]:
    """The cells after `start` up to the Spec's limit: other blocks, a spot or the zone's edge."""
    limit = spec.until or ()
    for each in [way] if way else geometry.TOUCHING:
        ray = [cell for cell in beyond(start, each, WIDTH) if in_zone(*cell)]
        stop = next((n for n, cell in enumerate(ray) if cell in state.world or cell in limit), None)
        if stop is not None and ray[stop] in limit:
            return ray[: stop + (ray[stop] not in state.world)]
        if way and not limit:
            return ray[:stop]
    raise NoParseError


def raised(state: State, spec: Spec, base: list[Cell], touched: Sequence[Cell] = ()) -> Scene:
    """Colour a run of cells. A wall is built up from it."""
    if spec.shape == "wall":
        if not spec.height:
            doubt("How high should the wall be?")
        base = [step(cell, UP, n) for n in range(spec.height or 1) for cell in base]
    else:
        require(count_of(spec) in (None, len(base)))
    return coloured(spec, base, state, touched)
