"""Phrases that say where: "in the north-west corner", "two left of it", "between the towers"."""

import math
from typing import NamedTuple

from tiltyard.builder._language import scene
from tiltyard.builder._language.grammar import NoReferentError, geometry, require
from tiltyard.builder._language.grammar.choices import (
    LESS_LIKELY,
    REMOTE,
    SLIGHT,
    UNLIKELY,
    assume,
    choose,
    perhaps,
)
from tiltyard.builder._language.grammar.geometry import (
    NOWHERE,
    bounds,
    opposite,
    twice_centre,
    with_value,
)
from tiltyard.builder._language.grammar.parser import Grammar
from tiltyard.builder._language.grammar.phrases.lexicon import EDGE, GRID, NEXT_TO
from tiltyard.builder._language.grammar.phrases.nouns import pieces
from tiltyard.builder._language.grammar.phrases.referents import pronoun
from tiltyard.builder._language.grammar.state import Ref, State, Unit
from tiltyard.builder._language.scene import DOWN, EAST, NORTH, SIDES, SOUTH, UP, WEST, step
from tiltyard.worlds.voxel._grid import GROUND, RADIUS, Cell, in_zone

RULES = Grammar()


WHICH_SIDE = "On which side should it go?"
_SPOT = "[square|cell|tile|spot|point|space]"
_SIDE = "(side|face)"
_SIDES = "(sides|faces)"


class Spots(NamedTuple):
    """One thing goes at each cell."""

    cells: Unit


class Edge(NamedTuple):
    side: Cell


class Beside(NamedTuple):
    ref: Ref
    ways: tuple[Cell, ...]
    distance: int = 1  # 1 touches
    is_centred: bool = False


class Between(NamedTuple):
    ends: tuple[Unit, Unit]
    is_midway: bool = False


class Around(NamedTuple):
    ref: Ref


class Region(NamedTuple):
    """Empty cells that are to be filled."""

    cells: Unit


Place = Spots | Edge | Beside | Between | Around | Region

RULES.define(
    "Offset",
    "Amount [over|along] Direction",
    lambda amount, direction: step(NOWHERE, direction, amount),
)
RULES.define(
    "Offset", "Direction [by] Amount", lambda amount, direction: step(NOWHERE, direction, amount)
)


@RULES.rule("Offset", "Offset [and|,|and then|then] other:Offset")
def _two_offsets(_: State, offset: Cell, other: Cell) -> Cell:
    require(not any(a and b for a, b in zip(offset, other, strict=True)))
    return step(offset, other)


@RULES.rule("Coordinates", "cell x:Integer y:Integer z:Integer")
@RULES.rule("Coordinates", "x x:Integer [,|and] [y y:Integer [,|and]] z z:Integer")
def _coordinates(_: State, x: int, z: int, y: int = GROUND) -> Cell:
    if not in_zone(x, y, z):
        raise NoReferentError(f"({x}, {y}, {z}) is outside the build zone. Where do you mean?")
    return x, y, z


RULES.words(
    "Spots", {f"[the] [exact|dead] (middle|centre|origin) {_SPOT} [of {GRID}]": (scene.CENTRE,)}
)
RULES.words("Depth", {"top|upper|far": NORTH, "bottom|lower": SOUTH})


@RULES.rule("Spots", f"[the] [far] Diagonal [most] [corner] {_SPOT} [of {GRID}]")
@RULES.rule("Spots", f"the corner (to|in|at) the Diagonal [of {GRID}]")
@RULES.rule("Spots", f"[the] [far] Depth diagonal:Compass [most] corner [of {GRID}]")
def _corner(_: State, diagonal: Cell, depth: Cell = NOWHERE) -> Unit:
    way = step(diagonal, depth)
    require(way[0] and way[2])
    return (step(scene.CENTRE, way, RADIUS),)


@RULES.rule("Spots", f"the (middle|centre) of the [far] Side [most] ({EDGE}|side) [of {GRID}]")
def _middle_of_edge(_: State, side: Cell) -> Unit:
    return (step(scene.CENTRE, side, RADIUS),)


_ALL = "((each|every [single]|all) [1] [of] [the]|the)"
_FREE = "(empty|free|remaining|other)"


@RULES.rule("Spots", f"({_ALL} [4] corners|(each|every) corner) [of {GRID}]", is_free=False)
@RULES.rule("Spots", f"{_ALL} [2|3] {_FREE} [2|3] (corner|corners) [of {GRID}]", is_free=True)
def _corners(state: State, is_free: bool) -> Unit:
    cells = tuple(c for c in scene.CORNERS if not (is_free and c in state.world))
    require(cells and not (is_free and len(cells) == len(scene.CORNERS)))
    return cells


@RULES.rule("Spots", f"the [2|both] Side [2] corners [of {GRID}]|both Side corners [of {GRID}]")
def _two_corners(_: State, side: Cell) -> Unit:
    return tuple(scene.furthest(scene.CORNERS, side))


@RULES.rule("Spots", f"the [diagonally] opposite corner [of {GRID}]")
def _opposite_corner(state: State) -> Unit:
    taken = [corner for corner in scene.CORNERS if corner in state.world]
    x, y, z = choose([c for c in taken if c in state.placed] or taken, "Opposite which corner?")
    return ((-x, y, -z),)


@RULES.rule("Spots", "Spots (and|,) [in|at] other:Spots")
def _more_spots(_: State, spots: Unit, other: Unit) -> Unit:
    require(set(spots).isdisjoint(other))
    return spots + other


@RULES.rule("Spots", "the Diagonal and [the] other:Diagonal corners")
def _named_corners(state: State, diagonal: Cell, other: Cell) -> Unit:
    return _more_spots(state, _corner(state, diagonal), _corner(state, other))


@RULES.rule("Spots", "Offset (of|from) Spots")
def _off_spots(_: State, offset: Cell, spots: Unit) -> Unit:
    return tuple(step(spot, offset) for spot in spots)


RULES.define("Place", "(in|at|into|to) Coordinates", lambda coordinates: Spots((coordinates,)))
RULES.define(
    "Place",
    f"(along|on|at|across|against|to) [the] [entire|whole|far] Side [most] ({EDGE}|wall)"
    f" [of {GRID}]",
    Edge,
)
RULES.define(
    "Place", f"(along|across|against) the [entire|whole|far] Side [most] side [of {GRID}]", Edge
)
RULES.define("Place", f"(on|at|to) the [entire|whole|far] Side [most] side of {GRID}", Edge)
RULES.define("Place", "all the way [over] [to the] Side", Edge)


RULES.define("Place", "[in|at|into|to] cells:Spots", Spots)


@RULES.rule("Place", "on Spots")
def _on_spots(state: State, spots: Unit) -> Spots:
    if not state.mentions("grid") and any(
        len(geometry.corners(one)) > 2 for one in pieces(state.world)
    ):
        assume(UNLIKELY)  # "on each corner" is then that of the structure
    return Spots(spots)


@RULES.rule("Place", "(in|at|into) the [exact] (middle|centre) [of Ref]")
def _in_the_middle(state: State, ref: Ref | None = None) -> Place:
    if ref is None:
        require(state.world)
        ref = state.focus[-1] if state.focus else Ref.of(state.world)
        assume(0 if state.focus else SLIGHT)
        require(geometry.long_axes(ref.cells))
    if len(ref.units) == 2 == len(scene.components(ref.cells)):
        return Between((ref.units[0], ref.units[1]), is_midway=True)
    middle = _middle_cells(ref.cells)
    if state.world.keys().isdisjoint(middle):
        if len(scene.varying_axes(ref.cells)) < 3:
            return Region(middle)
        return Spots((with_value(middle[0], 1, bounds(ref.cells)[0][1]),))  # inside walls
    assume(LESS_LIKELY)
    return Beside(ref, (UP,), is_centred=True)


def _middle_cells(cells: list[Cell]) -> Unit:
    x, y, z = twice_centre(cells)
    return tuple(geometry.box((x // 2, y // 2, z // 2), (-(-x // 2), -(-y // 2), -(-z // 2))))


# A side of something, before "of" or "its".
RULES.words("Ways", {"top": (UP,), "bottom|underside": (DOWN,)})
RULES.define("Ways", f"(Side|side:Diagonal) [{_SIDE}]", lambda side: (side,))
RULES.define(
    "Ways",
    f"[both] [the] Way and [on|to] [the] other:Way [{_SIDE}|{_SIDES}]",
    lambda way, other: (way, other),
)
RULES.define(
    "Ways", f"Way [,] b:Way [,] [c:Way [,]] and d:Way [{_SIDES}]", lambda **ways: (*ways.values(),)
)
RULES.words("Ways", {f"(all|all the|each of the|each of its) [4] {_SIDES}|4 sides": SIDES})
RULES.words("Ways", {"every side": SIDES, "(each|every) face|all 6 (sides|faces)": scene.FACES})

# A relation to the thing that follows.
RULES.words(
    "Relation", {"(on|to) [the] top [face|side] of|on top|above|over": (UP,), "under": (DOWN,)}
)
RULES.words("Relation", {"behind|in back of": (NORTH,), "in front of": (SOUTH,)})
RULES.words("Relation", {"(above|on top of) and under|under and (above|on top of)": (UP, DOWN)})
RULES.words("Relation", {"in front of and behind|behind and in front of": (NORTH, SOUTH)})
RULES.alias("Relation", "[diagonally] [on|to|at|against|touching|off|along] [the] Ways (of|from)")
RULES.alias("Relation", "both (on|to) [the] Ways of")


@RULES.rule("Place", "on top [,] (at|on|in|of) Ref|(at|on|in) Ref [,] on top", relation=(UP,))
@RULES.rule("Place", "Relation Ref")
@RULES.rule("Place", "[floating] Amount Relation Ref")
@RULES.rule("Place", "Amount [away] relation:OneWay (of|from) Ref")
def _beside(state: State, ref: Ref, relation: tuple[Cell, ...], amount: int = 1) -> Beside:
    return Beside(ref, relation, amount)


@RULES.rule("Place", "on Ref")
def _on(state: State, ref: Ref) -> Beside:
    assume(UNLIKELY * (ref.kind == "side" and state.mentions("side")))  # that is more often beside
    return Beside(ref, (UP,))


RULES.define("OneWay", "Direction", lambda direction: (direction,))


@RULES.rule("Place", "Amount (away from|from) Ref [,] (Direction|on the direction:Side [side])")
@RULES.rule("Place", f"({NEXT_TO}) Ref [,] (Direction|(on|to) (the|its) direction:Side [side])")
def _next_to_on(_: State, ref: Ref, direction: Cell, amount: int = 1) -> Beside:
    return Beside(ref, (direction,), amount)


@RULES.rule("Place", "Offset (of|from) Ref")
def _offset_from(_: State, offset: Cell, ref: Ref) -> Spots:
    require(len(scene.varying_axes([offset, NOWHERE])) > 1)
    require(scene.varying_axes(ref.cells) in ([], [1]) and not (offset[1] and len(ref.cells) > 1))
    return Spots((step(ref.cells[0], offset),))


@RULES.rule("Place", "(on|to|at) (the|its|their) Ways|(on|to) Ways")
@RULES.rule("Away", "Amount ways:OneWay")  # no Place, since for a move these words are an Offset
@RULES.rule("Place", "above|up top|on top", ways=(UP,))
@RULES.rule("Place", "under", ways=(DOWN,))
@RULES.rule("Place", "behind", ways=(NORTH,))
@RULES.rule("Place", "in front", ways=(SOUTH,))
def _beside_it(state: State, ways: tuple[Cell, ...], amount: int = 1) -> Beside:
    assume(SLIGHT)
    before = state.spec if state.verb == "build" and state.focus else None
    if before and isinstance(before.place, Beside) and before.place.ways != ways:
        # "One to the left of the tower, and one to the right."
        if ways == (UP,):
            cost = -LESS_LIKELY if state.mentions("its") else UNLIKELY
        else:
            cost = 0 if state.way == UP else -UNLIKELY
        ref = before.place.ref if perhaps(cost, "Next to which blocks?") else state.focus[0]
        return Beside(ref, ways, amount)
    return Beside(implied(state), ways, amount)


def implied(state: State) -> Ref:
    """What is meant where no blocks are named: those last spoken of, or the only structure."""
    if len(state.focus) > 1:
        return choose({state.focus[0]: 0, state.focus[-1]: LESS_LIKELY}, "Next to which blocks?")
    return pronoun(state, is_plural=False)


@RULES.rule("Place", "(on|to|at) (each|either) side [of Ref]|(on|to|at) both sides [of Ref]")
def _both_sides(state: State, ref: Ref | None = None) -> Beside:
    costs = {(EAST, WEST): 0.0, SIDES: LESS_LIKELY if state.mentions("each") else REMOTE}
    ref = ref or implied(state)
    if geometry.long_axes(ref.cells) and len(ref.units) == 1:
        costs[NORTH, SOUTH] = SLIGHT
    return Beside(ref, choose(costs, "On the left and right, or on other sides too?"))


@RULES.rule("Place", "(on|to) the (other|opposite) side [of Ref]")
def _other_side(state: State, ref: Ref | None = None) -> Beside:
    if state.way in SIDES and state.way and state.last:
        ref = ref or Ref.of(set(state.focus[-1].cells) - set(state.placed))
        require(ref.cells)
        return Beside(ref, (opposite(state.way),))
    ref = ref or Ref(())
    taken = [
        w for w in SIDES if any(step(c, w) in state.world.keys() - ref.cells for c in ref.cells)
    ]
    return Beside(ref, (opposite(choose(taken, WHICH_SIDE)),))


@RULES.rule("Place", f"({NEXT_TO}|by|near|close to) Ref")
def _next_to(_: State, ref: Ref) -> Beside:
    assume(LESS_LIKELY)
    return Beside(ref, (choose((EAST, WEST, SOUTH, NORTH), WHICH_SIDE),))


@RULES.rule("Place", "to Ref", upon=REMOTE)
@RULES.rule("Place", "(at|off|past|beyond|after) Ref", upon=2)
@RULES.rule("Place", "on Ref", upon=math.inf)  # its other reading has a rule of its own
def _at_an_end(state: State, ref: Ref, upon: float) -> Beside:
    """Build outwards from an end or a side. `upon` is the cost of building on top instead."""
    require(ref.kind in ("end", "side") and ref.whole)
    if upon == math.inf:
        assume(UNLIKELY if len(ref.units) > 1 and not state.mentions("add") else 0)
    elif perhaps(upon, "On top of the end, or in line with it?"):
        return Beside(ref, (UP,))
    return Beside(ref, ())


@RULES.rule("Place", "at Ref")
def _at_corners(_: State, ref: Ref) -> Beside:
    require(ref.kind == "corner")
    assume(SLIGHT)
    return Beside(ref, (UP,))


@RULES.rule("Place", "to Ref")
def _added_to(_: State, ref: Ref) -> Beside:
    require(ref.kind not in ("end", "side"))
    axes = geometry.long_axes(ref.units[0])
    if len(axes) == 1 and geometry.extent(ref.cells)[1] == 1 and ref.cells[0][1] == GROUND:
        ends = geometry.both_ways(axes[0])
        return Beside(ref, (choose((*ends, UP), "At which end should it go, or on top?"),))
    assume(LESS_LIKELY * (len(ref.cells) == 1 and ref.kind != "tower"))
    return Beside(ref, (UP,))


@RULES.rule("Place", "(centred|centered) (on|on top of|above|over) Ref|across [the top of] Ref")
@RULES.rule("Place", "(on top of|on|above) Ref [,] ((in|at) the (middle|centre)|centred|centered)")
@RULES.rule("Place", "on top [,] ((in|at) the (middle|centre)|centred|centered)")
@RULES.rule("Place", "((in|at) the (middle|centre)|centred|centered) on top [of Ref]")
@RULES.rule("Place", "(across|along) the top [of Ref]|along Ref")
def _centred_on(state: State, ref: Ref | None = None) -> Beside:
    if ref is None:
        ref = state.focus[-1] if state.focus else Ref.of(state.world)
    require(ref.cells)
    return Beside(Ref.of(ref.cells), (UP,), is_centred=True)


@RULES.rule("Place", "[in|in the (gap|space)] between Pair|in between|between", is_midway=False)
@RULES.rule(
    "Place", "(halfway|half way|midway|centred|centered) [in] between [Pair]", is_midway=True
)
@RULES.rule(
    "Place",
    "(connecting|joining|linking|spanning|[that] (connects|joins)|to (connect|join)) Pair",
    is_midway=False,
)
@RULES.rule("Place", "(in|at) the (middle|centre|midpoint) between Pair", is_midway=True)
def _between(state: State, is_midway: bool, pair: tuple[Unit, Unit] | None = None) -> Between:
    return Between(pair or two_parts(state), is_midway)


def two_parts(state: State) -> tuple[Unit, Unit]:
    parts = scene.components(state.world)
    require(len(parts) == 2)
    return tuple(parts[0]), tuple(parts[1])


RULES.define("Place", "[all|all the way] (around|round|surrounding) [the outside of] Ref", Around)


@RULES.rule(
    "Place",
    "on top [of Ref] [,] (around|along) the [outer|outside] (edge|edges|border|perimeter|rim)",
    is_on_top=True,
)
@RULES.rule(
    "Place", "(around|along) the [outer|outside] (edge|edges|border|perimeter|rim) [of Ref]"
)
def _around_the_edge(state: State, ref: Ref | None = None, is_on_top: bool = False) -> Place:
    ref = ref or implied(state)
    if is_on_top or perhaps(0, "On top of its edge, or outside it?"):
        return Beside(Ref.of(geometry.rim(scene.furthest(ref.cells, UP))), (UP,))
    return Around(ref)


RULES.define(
    "Place", "(go|walk|move|head) [over] to Spots [,|.] [and] [then]", lambda spots: Spots(spots)
)


def outwards(ref: Ref, unit: Unit) -> Cell:
    """The direction in which an end or a side faces."""
    own = [piece for piece in pieces(ref.whole) if unit[0] in piece]
    rest = set(own[0] if len(own[0]) > len(unit) else ref.whole) - set(unit)
    ways = [w for w in scene.FACES if all(step(cell, w, -1) in rest for cell in unit)]
    if not ways and rest:
        away = step(twice_centre(unit), twice_centre(rest), -1)
        ways = [max(scene.FACES, key=lambda way: scene.projection(away, way))]
    return choose(ways, WHICH_SIDE)
