"""What it means to resize, move, copy, swap, mirror and turn blocks that stand already."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from tiltyard.builder._language import scene
from tiltyard.builder._language.grammar import MismatchError, geometry, require
from tiltyard.builder._language.grammar.actions import positions
from tiltyard.builder._language.grammar.actions.shapes import coloured, continued
from tiltyard.builder._language.grammar.choices import (
    LESS_LIKELY,
    SLIGHT,
    UNLIKELY,
    assume,
    choose,
    doubt,
    perhaps,
)
from tiltyard.builder._language.grammar.geometry import (
    NOWHERE,
    axis_of,
    both_ways,
    bounds,
    extent,
    long_axes,
    reach,
    twice_centre,
    with_value,
)
from tiltyard.builder._language.grammar.phrases.places import Beside, Place
from tiltyard.builder._language.grammar.phrases.sizes import Size
from tiltyard.builder._language.grammar.phrases.things import Spec
from tiltyard.builder._language.grammar.state import Ref, State, Unit
from tiltyard.builder._language.scene import DOWN, UP, Scene, beyond, step
from tiltyard.worlds.voxel._grid import GROUND, WIDTH, Cell, in_zone

_LEFT_FLOATING = "Should the blocks on top of it stay where they are?"


def structures(ref: Ref) -> Sequence[Unit]:
    """The things to change one by one. Single blocks count together where they touch."""
    return [*map(tuple, scene.components(ref.cells))] if ref.kind == "block" else ref.units


def resize(
    state: State, ref: Ref, size: Size, ways: tuple[Cell, ...] = (), spec: Spec | None = None
) -> State:
    """Grow or cut each structure at the `ways` ends, or else at its top or its likeliest end."""
    require(set(size.like).isdisjoint(ref.cells))
    new: Scene = {}
    gone: list[Cell] = []
    for unit in structures(ref):
        for way in ways or (_growing_end(unit, size, state.world),):
            growth = _growth(unit, size, way)
            if growth > 0:
                new |= _grown(replace(state, placed=()), unit, way, growth, spec or Spec())
            gone += [c for c in unit if scene.projection(c, way) > reach(unit, way) + growth]
    require(new or gone)
    after = state.remove(gone)
    if gone and scene.floating(after.world) - scene.floating(state.world):
        doubt(_LEFT_FLOATING)
    after = after.place(new) if new else after
    kept = {*ref.cells, *after.placed}.intersection(after.world)
    whole = Ref(tuple(map(tuple, scene.components(kept))), is_each=ref.is_each)
    return replace(after.about(whole), way=ways[0] if len(ways) == 1 else None)


def _growth(unit: Unit, size: Size, way: Cell) -> int:
    axis = axis_of(way)
    require(axis == 1 or size.dimension != "height")
    now = like = extent(unit)[axis]
    if size.like and axis == 1:
        like = reach(size.like, UP) - bounds(unit)[0][1] + 1
    elif size.like:
        like = max(extent(size.like)[::2])
    growth, face = size.apply(like) - now, geometry.face(unit, way)
    require(now + growth > 0)
    is_relative = size.times and not size.like
    if len(scene.furthest(face, way)) < len(face) and (growth > 0 or (is_relative and axis == 1)):
        is_one_arm = len(scene.furthest(face, way)) == 1 and axis != 1 and size.times <= 1
        if not is_one_arm:
            doubt("Should all of it change, or only the part that sticks out furthest?")
    return growth


def _grown(state: State, unit: Unit, way: Cell, growth: int, spec: Spec) -> Scene:
    face = geometry.face(unit, way)
    face = face if way == UP else scene.furthest(face, way)
    is_mixed = not spec.colours and len(set(state.blocks(unit).values())) > 1
    if is_mixed and len(face) == 1 and (more := continued(state, face[0], way, growth)):
        if not spec.keeps_pattern:
            doubt("Should I continue the pattern of colours?")
        return more
    require(not spec.keeps_pattern)
    if is_mixed and len(set(state.blocks(face).values())) == 1:
        doubt("Which colour should the new blocks be?")
    lines = (coloured(spec, beyond(end, way, growth), state, [end]) for end in face)
    return {cell: colour for line in lines for cell, colour in line.items()}


def _growing_end(unit: Unit, size: Size, world: Scene) -> Cell:
    taken = {way for way in scene.SIDES for c in scene.furthest(unit, way) if step(c, way) in world}
    if len(unit) == len(taken) == 1 and size.dimension == "length":
        return geometry.opposite(*taken)  # an arm of one block
    axes, is_tall = long_axes(unit), extent(unit)[1] > 1
    if size.dimension == "depth":
        return choose(both_ways(0 if axes == [2] else 2), "On which side?")
    if size.dimension == "height" or (not axes and size.dimension != "width"):
        require(is_tall or size.is_height)
        return UP
    if size.dimension == "either" and is_tall and perhaps(-1.5, "In height, or in length?"):
        return UP
    axis = choose(axes or [0], "In which direction?") if size.dimension != "width" or is_tall else 0
    return choose({way: UNLIKELY * (way in taken) for way in both_ways(axis)}, "At which end?")


def relocate(state: State, ref: Ref, image: Callable[[Cell], Cell]) -> State:
    blocks = state.blocks(ref.cells)
    moved = {image(cell): colour for cell, colour in blocks.items()}
    require(moved != blocks)
    if not all(in_zone(*cell) for cell in moved):
        raise MismatchError("That would leave the build zone. Where should it go?")
    after = state.remove(blocks).place(moved)
    if (
        ref.kind != "block"
        and scene.floating(after.world) - scene.floating(state.world) - moved.keys()
    ):
        doubt(_LEFT_FLOATING)
    return after.about(Ref(tuple(tuple(sorted(map(image, unit))) for unit in ref.units), ref.kind))


def move_by(state: State, ref: Ref, offset: Cell) -> State:
    return relocate(state, ref, lambda cell: step(cell, offset))


def move_to(state: State, ref: Ref, place: Place, on_ground: bool = False) -> State:
    cells, lifted = ref.cells, state.remove(ref.cells)
    if isinstance(place, Beside):
        rest = [tuple(cell for cell in unit if cell not in cells) for unit in place.ref.units]
        require(all(rest))
        if tuple(rest) != place.ref.units:
            assume(LESS_LIKELY)
        place = place._replace(ref=place.ref._replace(units=tuple(rest)))
        if len(scene.components(cells)) > 1:
            doubt(positions.WHERE)
    found = positions.shifts(cells, place, lifted.world, is_new=False)
    require(len(found) == 1)
    shift = with_value(found[0], 1, GROUND - bounds(cells)[0][1]) if on_ground else found[0]
    return move_by(state, ref, shift)


def slide(state: State, ref: Ref, way: Cell, until: Unit = ()) -> State:
    """Move until other blocks or the edge of the zone are in the way."""
    cells, others = ref.cells, state.world.keys() - ref.cells
    steps = 0
    while all(
        in_zone(*c) and c not in others for c in (step(one, way, steps + 1) for one in cells)
    ):
        steps += 1
    require(not until or any(step(cell, way, steps + 1) in until for cell in cells))
    return move_by(state, ref, step(NOWHERE, way, steps))


def drop(state: State, ref: Ref) -> State:
    for unit in sorted(structures(ref), key=lambda unit: bounds(unit)[0][1]):
        state = slide(state, Ref.of(unit), DOWN)
    return state


def copy(state: State, ref: Ref, images: Sequence[Callable[[Cell], Cell]], spec: Spec) -> State:
    """Add an image of the blocks for each mapping. Where one overlaps its original, that stays."""
    blocks, new = state.blocks(ref.cells), Scene()
    for image in images:
        cells = [image(cell) for cell in blocks]
        colours = coloured(spec, cells, state).values() if spec.colours else blocks.values()
        new.update(zip(cells, colours, strict=True))
    after = state.place({cell: colour for cell, colour in new.items() if cell not in blocks})
    return after.about(Ref.of(after.placed, "structure"))


def copy_by(state: State, ref: Ref, offset: Cell, spec: Spec, times: int = 1) -> State:
    cells = ref.cells
    axes = scene.varying_axes([NOWHERE, offset])
    if len(axes) == 1 and (size := extent(cells)[axes[0]]) > 1:
        way = with_value(NOWHERE, axes[0], 1 if offset[axes[0]] > 0 else -1)
        if not set(cells).isdisjoint(step(cell, offset) for cell in cells):
            doubt("The copy would overlap the original. Should I count from its edge?")
            offset = step(offset, way, size - 1)
    images = [partial(step, way=offset, times=n) for n in range(1, min(times, WIDTH) + 1)]
    return copy(state, ref, images, spec)


def copy_to(state: State, ref: Ref, place: Place, spec: Spec) -> State:
    if isinstance(place, Beside):
        place = place._replace(distance=place.distance + (spec.gap or 0))
    found = positions.shifts(ref.cells, place, state.world, is_new=False)
    require(all(set(ref.cells).isdisjoint(step(cell, by) for cell in ref.cells) for by in found))
    return copy(state, ref, [partial(step, way=by) for by in found], spec)


def swap_colours(state: State, pair: tuple[Unit, Unit]) -> State:
    one, other = (set(state.blocks(unit).values()) for unit in pair)
    require(len(one) == len(other) == 1 and one != other)
    blocks = dict.fromkeys(pair[0], *other) | dict.fromkeys(pair[1], *one)
    return state.remove(blocks).place(blocks)


def swap_places(state: State, pair: tuple[Unit, Unit]) -> State:
    one, other = pair
    is_joined = len(scene.components([*one, *other])) < 2
    is_scattered = any(len(scene.components(unit)) > 1 for unit in pair)
    if is_scattered or (is_joined and extent(one) != extent(other)):
        if len(one) != len(other) and not is_scattered:
            doubt("They differ in size. Is it right to swap only their colours?")
        return swap_colours(state, pair)
    if extent(one)[::2] != extent(other)[::2]:
        doubt("They differ in shape. Which of their blocks should trade places?")
    shift = step(bounds(other)[0], bounds(one)[0], -1)
    return relocate(state, Ref(pair), lambda cell: step(cell, shift, 1 if cell in one else -1))


def reflection(axis: int, twice_plane: int) -> Callable[[Cell], Cell]:
    return lambda cell: with_value(cell, axis, twice_plane - cell[axis])


def flip(state: State, ref: Ref, axis: int | None) -> State:
    """Reflect each structure in its own middle."""
    planes: dict[Cell, Callable[[Cell], Cell]] = {}
    for unit in structures(ref) if ref.is_each or axis == 1 else [tuple(ref.cells)]:
        axes = scene.varying_axes(unit)
        own = choose(axes, "Which way should it flip?") if axis is None else axis
        planes |= dict.fromkeys(unit, reflection(own, twice_centre(unit)[own]))
    return relocate(state, ref, lambda cell: planes[cell](cell))


def reorder(state: State, ref: Ref, way: Cell) -> State:
    """Take blocks to one end of their own tower, and let the others close up."""
    cells = ref.cells
    tower = next(piece for piece in scene.components(state.world) if cells[0] in piece)
    require(scene.is_column(tower) and set(cells) < set(tower))
    rest = [cell for cell in tower if cell not in cells]
    order = dict(zip(rest + cells if way == UP else cells + rest, tower, strict=True))
    return relocate(state, Ref.of(tower), order.__getitem__)


def tip_over(state: State, ref: Ref, way: Cell) -> State:
    """Lay a tower on the ground, from where its foot is."""
    require(scene.is_column(ref.cells) and way in scene.SIDES)
    foot = ref.cells[0]
    return relocate(state, ref, lambda cell: step(foot, way, cell[1] - foot[1]))


def rotate(state: State, ref: Ref, turns: int, pivot: Ref | None) -> State:
    """Turn clockwise as seen from above, about the pivot or else the middle."""
    x, _, z = twice_centre(pivot.cells if pivot else ref.cells)
    if turns % 2 and (x + z) % 2:
        doubt("Around which block should it turn?")
        x, z = x - x % 2, z - z % 2
    elif not pivot and not geometry.is_box(ref.cells):
        doubt("Around which block should it turn?")
    elif not pivot:
        assume(SLIGHT)

    def image(cell: Cell) -> Cell:
        ((east, y, south),) = scene.turn_world(
            {(2 * cell[0] - x, cell[1], 2 * cell[2] - z): 0}, turns
        )
        return (east + x) // 2, y, (south + z) // 2

    return relocate(state, ref, image)
