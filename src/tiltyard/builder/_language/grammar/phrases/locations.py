"""Phrases that narrow a noun by where it is: "on the ground", "under the red one"."""

from tiltyard.builder._language import scene
from tiltyard.builder._language.grammar import geometry, require
from tiltyard.builder._language.grammar.choices import LESS_LIKELY, UNLIKELY, assume, choose
from tiltyard.builder._language.grammar.geometry import distance, extent, reach
from tiltyard.builder._language.grammar.parser import Grammar
from tiltyard.builder._language.grammar.phrases.adjectives import Description, among, best, where
from tiltyard.builder._language.grammar.phrases.lexicon import BLOCKS, GROUND_LEVEL, NEXT_TO
from tiltyard.builder._language.grammar.phrases.nouns import Units
from tiltyard.builder._language.grammar.state import Ref, State, Unit
from tiltyard.builder._language.scene import DOWN, NORTH, SOUTH, UP, projection, step
from tiltyard.worlds.voxel._grid import GROUND, RADIUS, Cell

RULES = Grammar()


RULES.words("Height", {f"{GROUND_LEVEL}": GROUND})
RULES.define("Height", "(level|layer|height) Count", lambda count: GROUND + count - 1)
RULES.define("Height", f"Count [{BLOCKS}] (high|tall)", lambda count: GROUND + count - 1)
RULES.define("Height", "the Ordinal (level|layer)", lambda ordinal: GROUND + ordinal)


@RULES.rule("Location", "(on|at|touching) Height", signs=(0,))
@RULES.rule("Location", "(above|over|higher than) Height", signs=(1,))
@RULES.rule("Location", "under Height", signs=(-1,))
@RULES.rule("Predicate", "[that|which] (not|isn t|aren t) (on|at|touching) Height", signs=(-1, 1))
def _at_height(_: State, height: int, signs: tuple[int, ...]) -> Description:
    return where(lambda unit: (unit[0][1] > height) - (unit[0][1] < height) in signs)


@RULES.rule("Location", "(in|at|on) Spots")
def _at_spots(_: State, spots: tuple[Cell, ...]) -> Description:
    columns = {(x, z) for x, _, z in spots}
    return where(lambda unit: any((x, z) in columns for x, _, z in unit))


@RULES.rule("Location", "at Coordinates")
def _at_cell(_: State, coordinates: Cell) -> Description:
    return among({coordinates})


@RULES.rule("Location", "(on top of|on|above|over) Ref", way=UP)
@RULES.rule("Location", "under Ref", way=DOWN)
@RULES.rule("Location", "behind Ref", way=NORTH)
@RULES.rule("Location", "in front of Ref", way=SOUTH)
@RULES.rule("Location", "[(to|on) [the]] way:Compass [side] of Ref")
def _beyond(state: State, ref: Ref, way: Cell) -> Description:
    own = set(ref.cells)
    in_line = {c for cell in geometry.face(own, way) for c in scene.beyond(cell, way, 2 * RADIUS)}
    past = {cell for cell in state.world if projection(cell, way) > reach(own, way)}
    if way == UP and in_line.isdisjoint(state.world) and extent(own)[1] > 1:
        return among(set(scene.furthest(own, UP)))  # "the block on top of the tower" is part of it
    costs = {True: 0, False: UNLIKELY} if way[1] else {False: 0, True: UNLIKELY}
    cells = in_line if choose(costs, "Only the blocks in line with it?") else past

    def select(units: Units, count: int | None) -> Units:
        units = [unit for unit in units if not cells.isdisjoint(unit) and own.isdisjoint(unit)]
        return best(units, lambda unit: -distance(unit, own), count) if count and units else units

    return Description(selectors=(select,))


@RULES.rule("Location", f"({NEXT_TO}|by|attached to|connected to) Ref", ways=scene.FACES)
@RULES.rule("Predicate", "(that|which) (touch|touches) Ref", ways=scene.FACES)
@RULES.rule("Location", "(around|surrounding) Ref", ways=tuple(scene.RING))
@RULES.rule("Location", "on (either side|both sides|each side) of Ref", ways=scene.SIDES)
def _touching(_: State, ref: Ref, ways: tuple[Cell, ...]) -> Description:
    own = set(ref.cells)
    near = {step(cell, way) for cell in own for way in ways} - own

    def select(units: Units, count: int | None) -> Units:
        others = [unit for unit in units if own.isdisjoint(unit)]
        if touching := [unit for unit in others if not near.isdisjoint(unit)]:
            return touching
        require(others and count)
        assume(LESS_LIKELY)  # the nearest of things that stand apart
        return best(others, lambda unit: -distance(unit, own), count)

    return Description(selectors=(select,))


@RULES.rule("Location", "[in] between Pair")
def _between(_: State, pair: tuple[Unit, Unit]) -> Description:
    ends = {*pair[0], *pair[1]}
    inside = set(geometry.box(*geometry.bounds(ends)))
    return where(lambda unit: ends.isdisjoint(unit) and not inside.isdisjoint(unit))


@RULES.rule("Location", "(closest [to]|closer to|near|close to) (Ref|Spots)", sign=-1)
@RULES.rule("Location", "(furthest|further) [away] from (Ref|Spots)", sign=1)
def _by_distance(_: State, sign: int, ref: Ref | None = None, spots: Unit = ()) -> Description:
    cells = set(ref.cells if ref else spots)

    def select(units: Units, count: int | None) -> Units:
        others = [unit for unit in units if not (ref and cells.intersection(unit))]
        return best(others, lambda unit: sign * distance(unit, cells), count)

    return Description(selectors=(select,), compares="side")


@RULES.rule("Predicate", f"(with|that has) [a|an|the] Colour [{BLOCKS}|1] (on top|top|cap|tip)")
def _topped_with(state: State, colour: int) -> Description:
    def is_topped(unit: Unit) -> bool:
        return colour == state.world.get(step(unit[-1], UP), state.world[unit[-1]])

    return where(is_topped, "size")
