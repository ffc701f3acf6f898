"""Words that narrow a noun: "red", "tallest", "second from the left", "floating"."""

from collections import Counter
from collections.abc import Callable
from statistics import fmean
from typing import NamedTuple, TypeAlias

from tiltyard.builder._language import scene
from tiltyard.builder._language.grammar import geometry, require
from tiltyard.builder._language.grammar.choices import (
    LESS_LIKELY,
    SLIGHT,
    UNLIKELY,
    assume,
    choose,
    doubt,
    perhaps,
)
from tiltyard.builder._language.grammar.geometry import AXES, extent, opposite, reach
from tiltyard.builder._language.grammar.parser import Grammar
from tiltyard.builder._language.grammar.phrases.lexicon import BLOCKS, EDGE, GRID, THAT_IS
from tiltyard.builder._language.grammar.phrases.nouns import Units, group, pieces, stands_alone
from tiltyard.builder._language.grammar.state import Ref, State, Unit
from tiltyard.builder._language.scene import DOWN, NORTH, SIDES, SOUTH, UP, projection, step
from tiltyard.worlds.voxel._grid import GROUND, RADIUS, Cell

RULES = Grammar()


Filter: TypeAlias = Callable[[Unit], bool]
Selector: TypeAlias = Callable[[Units, int | None], Units]  # takes how many are wanted


class Description(NamedTuple):
    """A noun phrase without its determiner. A field is None where nothing is said."""

    kind: str | None = None
    is_plural: bool | None = None
    colours: frozenset[int] | None = None
    number: int | None = None
    within: Ref | None = None
    is_taken: bool | None = None  # "from" or "off" it
    is_of_grid: bool | None = None
    is_other: bool | None = None
    is_pointed_at: bool | None = None  # "over there"
    compares: str | None = None  # such as "size" or "side": hints at what "one" stands for
    filters: tuple[Filter, ...] = ()
    selectors: tuple[Selector, ...] = ()


def where(test: Filter, compares: str | None = None) -> Description:
    return Description(filters=(test,), compares=compares)


def among(cells: set[Cell]) -> Description:
    return where(lambda unit: not cells.isdisjoint(unit))


def best(units: Units, key: Callable[[Unit], float], count: int | None) -> Units:
    """The best few, with all that tie with them."""
    scores = sorted(map(key, units), reverse=True)[: count or 1]
    return [unit for unit in units if key(unit) >= scores[-1]]


def _position(unit: Unit, way: Cell) -> float:
    if way[1] and len(unit) > 1 and scene.is_column(unit):  # the highest tower has the highest top
        return way[1] * reach(unit, UP) + 0.01 * way[1] * unit[0][1]
    return fmean(projection(cell, way) for cell in unit)


RULES.define("Adjective", "Colours [coloured]", Description)
RULES.define("Adjective", "number:Count", Description)
RULES.define("Adjective", "other", Description, is_other=True)
RULES.words("Adjective", {"whole|entire|full|remaining": Description()})
RULES.define("Colours", "Colour", lambda colour: frozenset([colour]))
RULES.define(
    "Colours", "Colours (and|or|,|, and) Colour", lambda colours, colour: colours | {colour}
)

RULES.define("Qualifier", "[coloured|in|the colour] Colours [in colour]", Description)
RULES.define("Postmodifier", "(of|in|on|along) within:Ref", Description)
RULES.define("Postmodifier", "(from|off [of]|out of) within:Ref", Description, is_taken=True)
RULES.define("Postmodifier", f"(of|made of|with) Colours [{BLOCKS}|ones]", Description)
RULES.define("Postmodifier", f"(on|in|from|off|of) {GRID}", Description, is_of_grid=True)
RULES.words("Postmodifier", {"(i|we) (have|made|build|put)|you [can] see": Description()})
RULES.define("Postmodifier", "[over] (there|here)", Description, is_pointed_at=True)
RULES.alias("Postmodifier", f"[{THAT_IS}] [sitting|standing|lying|resting] Location")
RULES.alias("Postmodifier", f"{THAT_IS} Qualifier|[{THAT_IS}] Predicate")


@RULES.rule("Adjective", "non Colours")
@RULES.rule("Predicate", "[that|which] (not|isn t|aren t|isnt|arent) Colours")
def _not_coloured(state: State, colours: frozenset[int]) -> Description:
    return among({cell for cell, colour in state.world.items() if colour not in colours})


@RULES.rule("Adjective", "[far|furthest|most|extreme] (Way|way:Diagonal) [most]")
@RULES.rule("Adjective", "closest", way=SOUTH)
@RULES.rule("Adjective", "furthest", way=NORTH)
@RULES.rule("Location", "(on|at|in|to) [the|my] [far] (Way|way:Diagonal) [side|end]")
@RULES.rule("Location", "furthest way:Direction|(closest|most) to [the] Way [edge|side]")
@RULES.rule("Location", "closest to (me|us)|in front", way=SOUTH)
@RULES.rule("Location", "furthest [away] from (me|us)|furthest away", way=NORTH)
def outermost(state: State, way: Cell) -> Description:
    def select(units: Units, count: int | None) -> Units:
        towards = way
        if way[1] and scene.varying_axes(cell for unit in units for cell in unit) == [0, 2]:
            assume(LESS_LIKELY)  # the top of something flat, as seen from above
            towards = NORTH if way == UP else SOUTH
        chosen = best(units, lambda unit: _position(unit, towards), count)
        if len(chosen) == len(units) > (count or 1):
            assume(UNLIKELY)  # it tells none from the others
        if len(units) == 1 and len(units[0]) == len(state.world) > 1:
            doubt("Which part of it do you mean?")
        return chosen

    return Description(selectors=(select,), compares="height" if way[1] else "side")


@RULES.rule("Location", "(on|at|in) the Level Side [corner]")
def _outermost_twice(state: State, level: Cell, side: Cell) -> Description:
    return Description(
        selectors=outermost(state, level).selectors + outermost(state, side).selectors
    )


@RULES.rule("Location", f"(on|in|from) the Side (half [of {GRID}]|side [of {GRID}])")
def _in_half(_: State, side: Cell) -> Description:
    assume(SLIGHT)
    return where(lambda unit: all(projection(cell, side) > 0 for cell in unit), "side")


@RULES.rule("Location", f"(on|along|at|by|against) the Side {EDGE} [of {GRID}]")
def _on_edge(_: State, side: Cell) -> Description:
    return where(lambda unit: reach(unit, side) == RADIUS)


@RULES.rule("Adjective", "tallest|taller|tall|higher|high", sign=1, is_height=True)
@RULES.rule("Adjective", "longest|longer|long|biggest|bigger|big|largest|larger|large", sign=1)
@RULES.rule("Adjective", "shortest|shorter|short|smallest|smaller|small|little|tiny|low", sign=-1)
def _by_size(_: State, sign: int, is_height: bool = False) -> Description:
    def select(units: Units, count: int | None) -> Units:
        if sign < 0 and 1 < sum(len(unit) == 1 for unit in units) < len(units):
            units = [unit for unit in units if len(unit) > 1]  # loose blocks are no towers
        is_raised = is_height and any(unit[0][1] > GROUND for unit in units)
        are_blocks = all(len(unit) == 1 for unit in units)
        if is_raised and (are_blocks or perhaps(0, "The one with most blocks, or the highest?")):
            return best(units, lambda unit: reach(unit, UP), count)
        return best(units, lambda unit: extent(unit)[1] if is_height else sign * len(unit), count)

    return Description(selectors=(select,), compares="size")


@RULES.rule("Adjective", "Ordinal (tallest|longest|biggest|largest)", sign=1)
@RULES.rule("Adjective", "Ordinal (shortest|smallest)", sign=-1)
@RULES.rule("Adjective", "medium [sized]|middle sized", ordinal=1, sign=1)
def _nth_by_size(_: State, ordinal: int, sign: int) -> Description:
    return Description(
        selectors=(lambda units, _: _nth(units, lambda unit: sign * len(unit), ordinal),),
        compares="size",
    )


def _nth(units: Units, key: Callable[[Unit], float], ordinal: int) -> Units:
    scores = sorted(set(map(key, units)), reverse=True)[ordinal : ordinal + 1]
    return [unit for unit in units if key(unit) in scores]


def first_end(units: Units) -> Cell:
    """The direction of the end from which people count."""
    axes = scene.varying_axes(unit[0] for unit in units)
    require(
        len(axes) == 1 or (1 in axes and all(extent(unit)[1] == 1 < len(unit) for unit in units))
    )
    way = DOWN if 1 in axes else opposite(AXES[axes[0]])
    costs = {way: SLIGHT, opposite(way): SLIGHT + (0 if way == NORTH else UNLIKELY - SLIGHT)}
    return choose(costs, "From which end do you count?")


RULES.alias("Counted", "[counting|starting] (from|at|on) [the] Way [end|side]")
RULES.words("Counted", {"up [from the (bottom|ground)]|from the ground": DOWN})
RULES.words("Counted", {"down [from the top]": UP})


@RULES.rule("Adjective", "Ordinal [Counted|counted:Way most|to [the] counted:Way]")
@RULES.rule("Adjective", "last", ordinal=0, is_reversed=True)
@RULES.rule("Adjective", "(second|next) [to|from] last", ordinal=1, is_reversed=True)
def nth(
    state: State, ordinal: int, counted: Cell | None = None, is_reversed: bool = False
) -> Description:
    def select(units: Units, count: int | None) -> Units:
        order = {cell: n for n, cell in enumerate(state.placed)}
        if not counted and len(order) > 1 and all((cell,) in units for cell in order):
            made: Units = [(cell,) for cell in state.placed[:: -1 if is_reversed else 1]]
            assume(SLIGHT)
            return made[ordinal : ordinal + (count or 1)]
        way = counted or first_end(units)
        way = opposite(way) if is_reversed else way
        if ordinal:
            return _nth(units, lambda unit: _position(unit, way), ordinal)
        return best(units, lambda unit: _position(unit, way), count)

    return Description(selectors=(select,), compares="order")


def alternate(start: int | None, counted: Cell | None) -> Description:
    """Every other unit. `start` is the number of the first, from 0."""

    def select(units: Units, _: int | None) -> Units:
        require(len(units) > 2 and len(scene.varying_axes(unit[0] for unit in units)) == 1)
        way = counted or first_end(units)
        ordered = sorted(units, key=lambda unit: -_position(unit, way))
        if start is None and not len(units) % 2:
            doubt("Should I begin with the first block or with the second?")
        return ordered[1 if start is None else start :: 2]

    return Description(selectors=(select,))


def _within_a_structure(select: Selector) -> Selector:
    """Ask if the blocks are of several structures, and the choice among all ignores that."""

    def checked(units: Units, count: int | None) -> Units:
        chosen = select(units, count)
        parts: list[Units] = [
            [(cell,) for cell in piece] for piece in pieces(unit[0] for unit in units)
        ]
        if all(len(unit) == 1 for unit in units) and 1 < len(parts) < len(units):
            of_each = {unit for part in parts if part[1:] for unit in select(part, count)}
            are_whole = all(set(part) <= set(chosen) for part in parts if set(part) & set(chosen))
            if not (are_whole or of_each == set(chosen) or (count and of_each >= set(chosen))):
                doubt("Of which structure?")
        return chosen

    return checked


@RULES.rule("Adjective", "middle|centre|mid|inner")
@RULES.rule("Location", "(in|at) the (middle|centre)")
def _middle(_: State) -> Description:
    def narrow(units: Units, width: int) -> Units:
        for axis in range(3):
            if axis == 1 and any(extent(unit)[1] > 1 for unit in units):
                continue  # towers of any height stand side by side
            places = sorted({geometry.twice_centre(unit)[axis] for unit in units})
            spare = (len(places) - (width if width < len(places) else 1)) // 2
            kept = places[spare : len(places) - spare]
            units = [unit for unit in units if geometry.twice_centre(unit)[axis] in kept]
        return units

    def select(units: Units, count: int | None) -> Units:
        centre = narrow(units, 1)
        return centre if len(centre) >= (count or 1) else narrow(units, count or 1)

    return Description(selectors=(_within_a_structure(select),), compares="middle")


@RULES.rule("Adjective", "outer [most]|outermost|outside")
@RULES.rule("Location", "(on|at) the outside")
def _outer(_: State) -> Description:
    def select(units: Units, _: int | None) -> Units:
        feet = [unit[0] for unit in units]
        require(len(set(feet)) == len(feet))
        return [unit for unit in units if unit[0] in geometry.rim(feet)]

    return Description(selectors=(_within_a_structure(select),), compares="side")


@RULES.rule("Location", "(on|at) (the (ends|sides)|(each|either) (end|side)|both (ends|sides))")
def _at_the_ends(state: State) -> Description:
    def select(units: Units, _: int | None) -> Units:
        feet = [unit[0] for unit in units]
        if len(scene.components(feet)) == 1:
            ends = {cell for end in group("end", feet, state.world) for cell in end}
        else:
            axes = geometry.long_axes(feet) or [1]
            ends = set(geometry.rim(feet, [choose(axes, "Which ends do you mean?")]))
        return [unit for unit in units if unit[0] in ends]

    return Description(selectors=(_within_a_structure(select),), compares="side")


@RULES.rule("Adjective", "vertical|upright", ways=(UP, DOWN))
@RULES.rule("Adjective", "horizontal|flat", ways=SIDES)
def _oriented(state: State, ways: tuple[Cell, ...]) -> Description:
    def is_oriented(unit: Unit) -> bool:
        if len(unit) == 1:  # a block lies as the run that it is in
            return any(step(unit[0], way) in state.world for way in ways)
        return (extent(unit)[1] > 1) == (UP in ways)

    return where(is_oriented, "size")


@RULES.rule("Adjective", "floating|hovering|hanging")
@RULES.rule("Predicate", "floating|hovering|[floating|hanging|up] in (the|mid) air")
def _floating(state: State) -> Description:
    return among(scene.floating(state.world))


@RULES.rule("Adjective", "lone|lonely|stray|loose|isolated|solo|separate|standalone")
@RULES.rule("Predicate", "[standing|sitting] [all|off] (alone|by itself|on (its|their) own)")
def _alone(state: State) -> Description:
    return among({cell for cell in state.world if stands_alone(cell, state.world)})


@RULES.rule("Adjective", "single")
def _single(state: State) -> Description:
    require(not state.mentions("every"))
    return _alone(state)


@RULES.rule("Adjective", "odd [coloured]|mismatched|different [coloured]|wrong [colour|coloured]")
@RULES.rule("Predicate", "(that|which) (doesn t|doesnt|does not) (match|belong)")
@RULES.rule("Predicate", f"{THAT_IS} (different|(a different|the wrong) colour)")
def _odd_colour(state: State) -> Description:
    def select(units: Units, _: int | None) -> Units:
        uses = Counter(state.world[unit[0]] for unit in units)
        require(len(uses) == 2 and len(set(uses.values())) == 2)
        return [unit for unit in units if uses[state.world[unit[0]]] == min(uses.values())]

    return Description(selectors=(select,))


@RULES.rule("Adjective", "new|last|newly (placed|added|build)", is_new=True)
@RULES.rule("Adjective", "old|original|initial|first", is_new=False)
@RULES.rule("Predicate", "[that] you [have|ve] (placed|put|add|build|made|moved)", is_new=True)
def _by_age(state: State, is_new: bool) -> Description:
    new = state.world.keys() - state.start.keys()
    if not new:
        require(not is_new and not state.mentions("first"))
        return Description()
    recent = new.intersection(state.placed) or new
    assume(UNLIKELY * (state.mentions("last") and len(recent) > 1))  # more often the last of them
    return where(recent.issuperset if is_new else lambda unit: not new.issuperset(unit))


@RULES.rule("Adjective", f"Count [{BLOCKS}] (tall|high)", axes=(1,))
@RULES.rule("Adjective", f"Count [{BLOCKS}] (long|wide)", axes=(0, 2))
@RULES.rule("Predicate", f"{THAT_IS} Count [{BLOCKS}] (tall|high)|of height Count", axes=(1,))
@RULES.rule("Predicate", f"{THAT_IS} Count [{BLOCKS}] (long|wide)", axes=(0, 2))
def _of_size(_: State, count: int, axes: tuple[int, ...]) -> Description:
    return where(lambda unit: max(extent(unit)[axis] for axis in axes) == count, "size")


@RULES.rule("Adjective", "Side [to] other:Side")
@RULES.rule("Predicate", "(going|running|that (goes|runs)) [from] Side [to] other:Side")
def _along(_: State, side: Cell, other: Cell) -> Description:
    require(side == opposite(other))
    return where(lambda unit: geometry.long_axes(unit) == [geometry.axis_of(side)])


@RULES.rule("Adjective", "Count (x|by) other:Count [(x|by) third:Count]")
def _of_sides(_: State, count: int, other: int, third: int = 1) -> Description:
    return where(lambda unit: sorted(extent(unit)) == sorted((count, other, third)), "size")


@RULES.rule("Adjective", "Count block")
@RULES.rule("Postmodifier", f"(of|with|made of) Count [Colours] [{BLOCKS}]")
def _of_number(_: State, count: int, colours: frozenset[int] | None = None) -> Description:
    require(count > 1)
    return where(lambda unit: len(unit) == count, "size")._replace(colours=colours)


@RULES.rule("Predicate", f"(taller|higher) than (Count [{BLOCKS}]|Ref)", sign=1)
@RULES.rule("Predicate", f"(shorter|lower) than (Count [{BLOCKS}]|Ref)", sign=-1)
def _taller_than(_: State, sign: int, count: int = 0, ref: Ref | None = None) -> Description:
    top = reach(ref.cells, UP) if ref else GROUND + count - 1
    return where(lambda unit: sign * (reach(unit, UP) - top) > 0)
