"""Building a Spec: what it leaves unsaid is filled in, and what it says is checked afterwards."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product

from tiltyard.builder._language import scene
from tiltyard.builder._language.grammar import NoParseError, geometry, require
from tiltyard.builder._language.grammar.actions import positions
from tiltyard.builder._language.grammar.actions.attaching import attach
from tiltyard.builder._language.grammar.actions.filling import around, between, fill
from tiltyard.builder._language.grammar.actions.positions import WHERE
from tiltyard.builder._language.grammar.actions.shapes import (
    HOW_MANY,
    LINES,
    WHICH_WAY,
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
    assume,
    choose,
    doubt,
)
from tiltyard.builder._language.grammar.geometry import axis_of, bounds, extent, opposite
from tiltyard.builder._language.grammar.phrases.nouns import pieces
from tiltyard.builder._language.grammar.phrases.places import (
    Around,
    Beside,
    Between,
    Edge,
    Region,
    Spots,
    implied,
    two_parts,
)
from tiltyard.builder._language.grammar.phrases.things import Spec
from tiltyard.builder._language.grammar.state import State, merge
from tiltyard.builder._language.scene import DOWN, EAST, SIDES, SOUTH, UP, Scene, step
from tiltyard.worlds.voxel._grid import GROUND, RADIUS, TOP, WIDTH, Cell


def build(state: State, spec: Spec) -> State:
    spec = _with_place(state, _with_shape(_with_size(state, spec)))
    require(isinstance(spec.place, Beside) or not (spec.gap or spec.keeps_pattern or spec.is_level))
    require(isinstance(spec.place, Beside | Between) or not spec.is_centred)
    match spec.place:
        case Beside(ref, (), _, _) if spec.until and not spec.heading and spec.starts_there:
            ends = Between((tuple(ref.cells), spec.until))
            after = state.place(between(state, spec._replace(until=None), ends))
        case Beside(ref, ways, distance, is_centred):
            place = Beside(
                ref, ways, distance + (spec.gap or 0), is_centred or bool(spec.is_centred)
            )
            after = attach(state, spec, place)
        case Between(pair, is_midway):
            after = state.place(
                between(state, spec, Between(pair, is_midway or bool(spec.is_centred)))
            )
        case Around(ref):
            after = state.place(around(state, spec, ref))
        case Region() as region:
            after = state.place(fill(state, spec, region))
        case Spots() | Edge() as place_on_grid:
            after = state.place(_on_the_grid(state, spec, place_on_grid))
        case None:
            after = state.place(_anywhere(state, spec))
    _check(spec, after.placed)
    return replace(after, spec=spec)


def _check(spec: Spec, placed: Sequence[Cell]) -> None:
    """Refuse a result that contradicts the words, so that none of them is silently ignored."""
    require(not spec.on_ground or bounds(placed)[0][1] == GROUND)
    if geometry.reach(placed, UP) == TOP or spec.shape in ("diagonal", "stairs", "pyramid"):
        return  # it may be cut short, or its sizes are not those of its bounding box
    sizes = [extent(piece) for piece in pieces(placed)]
    require(not spec.height or any(size[1] >= spec.height for size in sizes))
    require(not spec.sides or any(max(size) >= min(spec.sides) for size in sizes))
    require(spec.is_upright is not False or all(size[1] == 1 for size in sizes))
    require(not spec.is_hollow or not geometry.is_box(placed))
    axis = axis_of(spec.heading) if spec.heading else spec.axis
    if axis is not None and (spec.shape == "row" or not isinstance(spec.place, Beside)):
        require(len(placed) == 1 or any(size[axis] > 1 for size in sizes))


def _with_size(state: State, spec: Spec) -> Spec:
    """Work out "as tall as the red one", "one shorter" or "the same length"."""
    if not (size := spec.size):
        return spec
    if size.like:
        models = [size.like]
    elif isinstance(spec.place, Beside):
        models = [tuple(spec.place.ref.cells)]
    else:
        models = [*map(tuple, pieces(state.focus[-1].cells if state.focus else state.world))]
    x, height, z = extent(choose(models, "Compared with which structure?"))
    is_tall = size.dimension == "either" and spec.shape != "row" and height > 1
    if size.dimension == "height" or is_tall:
        sized = Spec(height=size.apply(height))
    else:
        sized = Spec(length=size.apply(max(x, z)))
    require((sized.height or sized.length or 0) > 0)
    return merge(spec, sized)


def _with_shape(spec: Spec) -> Spec:
    """Name the shape that loose blocks are said to take."""
    if spec.is_anaphor and not (spec.shape or spec.is_sized or isinstance(spec.place, Region)):
        spec = spec._replace(number=1)
    if spec.shape not in (None, "row"):
        return spec
    if spec.height and (spec.length or spec.width):
        return spec._replace(shape="wall")
    if spec.is_upright:
        return spec._replace(shape="tower")
    if spec.shape or spec.number == 1:
        return spec
    if spec.height or (spec.heading in (UP, DOWN) and not isinstance(spec.place, Beside)):
        return spec._replace(shape="tower")
    if spec.sides:
        return spec._replace(shape="slab")
    is_level = spec.is_upright is False or spec.heading in SIDES or spec.axis in (0, 2)
    return spec._replace(shape="row") if is_level or spec.edge or spec.length else spec


def _with_place(state: State, spec: Spec) -> Spec:
    """Where no place is named, go on from what was last built or spoken of."""
    if spec.place:
        return spec
    if spec.edge:
        return spec._replace(place=Edge(spec.edge))
    if spec.shape == "bridge":
        return spec._replace(place=Between(two_parts(state)))
    is_cover = spec.shape in ("layer", "roof")
    is_addition = is_cover or spec.is_more or spec.is_level or (spec.heading and not spec.shape)
    is_addition = is_addition or (state.mentions("add") and scene.is_column(state.world))
    if not (state.focus or (is_addition and len(pieces(state.world)) == 1)):
        return spec
    ref = implied(state)
    way = spec.heading or (None if spec.shape else state.way)
    is_course = is_cover or (spec.shape == "row" and extent(ref.cells)[1] > 1)
    is_upward = is_course or not (spec.shape == "tower" or geometry.long_axes(ref.cells))
    is_expected = is_addition or state.is_pending
    if not (way or is_upward) or (len(ref.cells) == 1 and not (is_expected or state.way)):
        doubt(WHERE)
    if not (spec.number or spec.shape or spec.is_level or spec.until is not None):
        doubt(HOW_MANY)
    assume(SLIGHT if is_expected else LESS_LIKELY)
    return spec._replace(place=Beside(ref, (way or UP,)))


def _on_the_grid(state: State, spec: Spec, place: Spots | Edge) -> Scene:
    if isinstance(place, Edge):
        return _along_edge(state, spec, place)
    spots = place.cells
    if spec.until is not None:
        require(len(spots) == 1 and spec.shape in (*LINES, "diagonal", "wall"))
        return raised(state, spec, [spots[0], *run_from(state, spec, spots[0], spec.heading)])
    if len(spots) > 1 and not (spec.shape or spec.is_each) and spec.number in (None, len(spots)):
        spec = spec._replace(number=1)
    require(spec.copies in (None, 1, len(spots)))
    along = _along(spec.edge or step(spots[0], scene.CENTRE, -1))
    if spec.edge and not spec.heading:
        inwards = opposite(along) if scene.projection(spots[0], along) > 0 else along
        spec = spec._replace(heading=inwards, starts_there=True)
    blocks = coloured(spec, figure(spec, along), state)
    is_directed = spec.heading and spec.axis is None and spec.shape != "tower"
    is_in_corner = not set(spots).isdisjoint(scene.CORNERS)
    if (
        not spec.heading
        and len(geometry.long_axes(blocks)) == 1
        and (spec.starts_there or is_in_corner)
    ):
        doubt(WHICH_WAY)
    if spec.starts_there or is_directed:
        return _shifted(blocks, spots)
    return _shifted(blocks, positions.shifts(list(blocks), place, state.world, is_new=True))


def _along_edge(state: State, spec: Spec, edge: Edge) -> Scene:
    require(spec.until is None and spec.copies in (None, 1))
    if spec.shape == "wall" and not spec._replace(height=None).is_sized:
        return raised(state, spec, scene.along_edge(edge.side))
    if spec.shape in (None, "row") and count_of(spec) != 1:
        assume(LESS_LIKELY if count_of(spec) else 0)  # that it is centred
        return coloured(spec, scene.along_edge(edge.side, count_of(spec) or WIDTH), state)
    if state.world:
        doubt("Where on that edge should it go?")
    blocks = coloured(spec, figure(spec, _along(edge.side)), state)
    return _shifted(blocks, positions.shifts(list(blocks), edge, state.world, is_new=True))


def _along(side: Cell) -> Cell:
    return SOUTH if side[0] and not side[2] else EAST


def _anywhere(state: State, spec: Spec) -> Scene:
    """Build as near the centre as there is room."""
    require(spec.copies in (None, 1) and spec.until is None)
    if state.world and not state.mentions("anywhere somewhere"):
        doubt("Where should it go?")
    if state.last:
        assume(REMOTE)
    blocks = coloured(spec, figure(spec), state)
    spots = product(range(-RADIUS, RADIUS + 1), [GROUND], range(-RADIUS, RADIUS + 1))
    for spot in sorted(spots, key=lambda spot: spot[0] ** 2 + spot[2] ** 2):
        placed = _shifted(blocks, [positions.at_spot(list(blocks), spot)])
        if state.world.keys().isdisjoint(placed):
            return placed
    raise NoParseError


def _shifted(blocks: Scene, shifts: Iterable[Cell]) -> Scene:
    return {step(cell, shift): colour for shift in shifts for cell, colour in blocks.items()}
