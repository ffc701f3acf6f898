"""Clauses that move, swap, flip and turn blocks."""

from collections import Counter
from collections.abc import Sequence

from tiltyard.builder._language import scene
from tiltyard.builder._language.grammar import geometry, require
from tiltyard.builder._language.grammar.actions import positions, rearranging
from tiltyard.builder._language.grammar.choices import (
    LESS_LIKELY,
    REMOTE,
    UNLIKELY,
    assume,
    choose,
    doubt,
)
from tiltyard.builder._language.grammar.clauses.verbs import SHOULD, ClauseRules
from tiltyard.builder._language.grammar.geometry import NOWHERE, extent, reach
from tiltyard.builder._language.grammar.phrases.places import Place, implied, two_parts
from tiltyard.builder._language.grammar.phrases.things import Spec
from tiltyard.builder._language.grammar.state import Ref, State, Unit
from tiltyard.builder._language.scene import DOWN, SIDES, UP, step
from tiltyard.worlds.voxel._grid import GROUND, Cell

RULES = ClauseRules()


@RULES.clause("move", "Move Ref [over|along] [by] Offset")
@RULES.clause("move", "(lift|raise|float) Ref [by] Offset")
def _move_by(state: State, ref: Ref, offset: Cell) -> State:
    if state.mentions("raise") and ref.kind != "block":
        assume(UNLIKELY)
    return rearranging.move_by(state, ref, offset)


@RULES.clause("move", f"[put|place|take] Ref [{SHOULD} (move|go|be)|goes] [by] Offset")
def _move_tersely(state: State, ref: Ref, offset: Cell) -> State:
    require(ref.is_definite or state.verb != "build")
    assume(LESS_LIKELY if ref.is_definite else UNLIKELY)
    return rearranging.move_by(state, ref, offset)


@RULES.clause(
    "move",
    "(lift|raise) [up] Ref [up] [off the ground] [by] Amount [off the ground|into the air]",
    way=UP,
)
@RULES.clause("move", "(lower|put|sink) Ref by Amount", way=DOWN)
def _lift(state: State, ref: Ref, amount: int, way: Cell) -> State:
    if not state.mentions("lift ground air") and (
        ref.kind in ("tower", "wall") or extent(ref.cells)[1] > 1
    ):
        assume(REMOTE if ref.kind in ("tower", "wall") else LESS_LIKELY)
    return rearranging.move_by(state, ref, step(NOWHERE, way, amount))


@RULES.clause(
    "move", "[Move] Ref [by] Amount (towards|closer to|nearer [to]) (other:Ref|Spots)", sign=1
)
@RULES.clause(
    "move", "Move Ref [by] Amount [further] (away from|further from) (other:Ref|Spots)", sign=-1
)
def _move_towards(
    state: State, ref: Ref, amount: int, sign: int, other: Ref | None = None, spots: Unit = ()
) -> State:
    goal = other.cells if other else spots
    offsets: dict[Cell, Cell] = {}
    for unit in rearranging.structures(ref):
        offsets |= dict.fromkeys(unit, step(NOWHERE, _towards(unit, goal), sign * amount))
    return rearranging.relocate(state, ref, lambda cell: step(cell, offsets[cell]))


def _towards(cells: Sequence[Cell], others: Sequence[Cell]) -> Cell:
    ways = [way for way in SIDES if -reach(others, geometry.opposite(way)) > reach(cells, way)]
    return choose(ways, "In which direction?")


@RULES.clause("move", "Move Ref [over] Direction")
def _move_some_way(state: State, ref: Ref, direction: Cell) -> State:
    doubt("By how many blocks?")
    return rearranging.move_by(state, ref, direction)


@RULES.clause(
    "move",
    "Move Ref [over] [Direction] ((until|till|so [that]) it"
    " (touches|hits|meets|s touching|is touching|s next to)"
    "|[so it s] [up] (against|next to|beside)) other:Ref",
)
def _slide(state: State, ref: Ref, other: Ref, direction: Cell | None = None) -> State:
    assume(-1.5)  # more likely than any side that "next to" leaves open
    return rearranging.slide(
        state, ref, direction or _towards(ref.cells, other.cells), tuple(other.cells)
    )


@RULES.clause(
    "move",
    "(Move|put|place|lower|set) Ref [back] [all the way] [down] (to|on) [the] ground [level]"
    "|let Ref fall",
)
@RULES.clause("move", "(put|bring) Ref [all the way] down")
def _drop(state: State, ref: Ref) -> State:
    require(ref.is_definite)
    return rearranging.drop(state, ref)


@RULES.clause("move", "(Move|put) Ref [down|up] (to|at|on) the Level [of other:Ref]")
def _reorder(state: State, ref: Ref, level: Cell, other: Ref | None = None) -> State:
    require(ref.is_definite and (not other or set(ref.cells) < set(other.cells)))
    return rearranging.reorder(state, ref, level)


_SO_IT_IS = "[to|so [that] (it (s|is|sits|stands)|they (re|are|sit))]"
_GROUNDED = "[grounded:Grounded]"
RULES.words("Grounded", {"[down] (on|to) the ground": True})


@RULES.clause(
    "move", f"Move Ref [over|up|down] {_GROUNDED} {_SO_IT_IS} Place {_GROUNDED} [instead]"
)
def _move_to(state: State, ref: Ref, place: Place, grounded: bool = False) -> State:
    return rearranging.move_to(state, ref, place, grounded)


@RULES.clause(
    "move",
    f"(put|place|stack|set|stick|pop|plop|lift) Ref [down|back|over] {_GROUNDED} Place"
    f" {_GROUNDED} [instead]",
)
@RULES.clause("move", f"Ref ({SHOULD} (go|be)|goes|go) Place")
def _put(state: State, ref: Ref, place: Place, grounded: bool = False) -> State:
    require(ref.is_definite or ref.is_taken)
    return rearranging.move_to(state, ref, place, grounded)


@RULES.clause(
    "move",
    "(Move|put|place|stack|set|stick|add|pop) (it|them|those|that [block|1]) [back|down]"
    f" {_GROUNDED} {_SO_IT_IS} Place {_GROUNDED} [instead]",
)
def _put_back(state: State, place: Place, grounded: bool = False) -> State:
    """Put down what the clause before took away."""
    require(state.removed)
    assume(-UNLIKELY)
    held = dict(state.removed)
    found = positions.shifts(list(held), place, state.world, is_new=False)
    require(len(found) == 1 and len(scene.components(held)) == 1)
    after = state.place({step(cell, found[0]): colour for cell, colour in held.items()})
    require(not grounded or min(after.placed)[1] == scene.CENTRE[1])
    return after


@RULES.clause(
    "move",
    "let (the rest|everything [else]|them|it|the (others|blocks) [above [it]])"
    " (fall|put|settle|slide) [down]",
)
@RULES.clause(
    "move", "(put|Move) (the rest|everything (else|above [it])) down [to (fill|close) the gap]"
)
def _settle(state: State) -> State:
    heights: Counter[tuple[int, int]] = Counter()
    settled = {}
    for (x, _, z), colour in sorted(state.world.items()):
        settled[x, GROUND + heights[x, z], z] = colour
        heights[x, z] += 1
    return state.remove(state.world).place(settled)


_SWAP = "(switch|trade|flip|interchange)"


@RULES.clause(
    "swap",
    f"{_SWAP} [the] (colour|colours) (of|on|between) Pair|{_SWAP} Pair [s] (colours|colour)"
    "|(flip|reverse|invert) the colours of Pair",
)
@RULES.clause(
    "swap",
    f"Pair [should] {_SWAP} colours|{_SWAP} (the|their) [2] colours [around|round]"
    "|invert the colours",
)
def _swap_colours(state: State, pair: tuple[Unit, Unit] | None = None) -> State:
    if pair is None or len({*state.blocks(pair[0]).values()}) > 1:
        require(pair is None)
        groups = [
            tuple(c for c in state.world if state.world[c] == n) for n in set(state.world.values())
        ]
        require(len(groups) == 2)
        pair = groups[0], groups[1]
    return rearranging.swap_colours(state, pair)


@RULES.clause(
    "swap", f"{_SWAP} [[the] (place|places|position|positions) of] Pair [around|round|over]"
)
@RULES.clause("swap", f"[make|have] Pair [should] {_SWAP} (places|positions|spots|sides)")
@RULES.clause("swap", f"{_SWAP} (their (places|positions|spots)|Pair s (places|positions))")
def _swap(state: State, pair: tuple[Unit, Unit] | None = None) -> State:
    pair = pair or two_parts(state)
    if state.mentions("for") and not state.mentions("the"):
        assume(REMOTE)  # "swap red for blue" replaces
    return rearranging.swap_places(state, pair)


RULES.words("Flip", {"upside down|vertically|top to bottom|on its head": 1})
RULES.words(
    "Flip", {"horizontally|[from] (left [to] right|right to left|east [to] west|west to east)": 0}
)
RULES.words("Flip", {"[from] (north [to] south|south to north|front to back|back to front)": 2})


@RULES.clause(
    "flip",
    "(flip|invert|reverse) [the order of] [the (colours|blocks) (of|in)] Ref [around|over|round]"
    " [Flip] [in place]",
)
@RULES.clause(
    "flip",
    "(turn|mirror) Ref (Flip in place|in place [Flip])|turn Ref (upside down)"
    "|put Ref in reverse order"
    "|reverse (its|the) (order [of [the] (colours|blocks)]|colours|colour order)",
)
def _flip(state: State, ref: Ref | None = None, flip: int | None = None) -> State:
    ref = ref or implied(state)
    if state.mentions("upside"):
        flip = 1
    if flip == 0 and state.mentions("horizontally") and extent(ref.cells)[0] == 1:
        flip = 2
    return rearranging.flip(state, ref, flip)


RULES.words("Angle", {"90 [degrees|deg]|a quarter [turn]": 1, "180 [degrees|deg]|a half turn": 2})
RULES.words("Sense", {"clockwise|cw|[to the] right": 1})
RULES.words(
    "Sense", {"(counter|anti) clockwise|counterclockwise|anticlockwise|ccw|[to the] left": -1}
)
_RUNS = "(so [that] it (runs|goes|points|lies)|to (run|go)) Axis [instead]"


@RULES.clause(
    "turn",
    f"(rotate|turn|spin|pivot|swing) Ref [by] (Angle [Sense]|Sense [by] [Angle]|{_RUNS})"
    f" [(around|about|on) pivot:Ref] [[,] {_RUNS}]",
)
def _rotate(
    state: State,
    ref: Ref,
    angle: int = 1,
    sense: int | None = None,
    pivot: Ref | None = None,
    axis: Spec | None = None,
) -> State:
    turns = angle * (sense or choose((1, -1), "Clockwise, or anticlockwise?"))
    after = rearranging.rotate(state, ref, turns, pivot)
    require(not axis or geometry.long_axes(after.placed) == [axis.axis])
    return after


@RULES.clause(
    "turn",
    "(knock|tip|topple|put) Ref (over|down flat|flat|on its side) [,]"
    " [going|pointing|so it points] Direction",
)
def _tip_over(state: State, ref: Ref, direction: Cell) -> State:
    return rearranging.tip_over(state, ref, direction)
