"""Phrases for empty cells: "the hole in the wall", "inside the ring", "where it was"."""

from tiltyard.builder._language import scene
from tiltyard.builder._language.grammar import geometry, require
from tiltyard.builder._language.grammar.choices import LESS_LIKELY, UNLIKELY, choose, perhaps
from tiltyard.builder._language.grammar.parser import Grammar
from tiltyard.builder._language.grammar.phrases.nouns import pieces
from tiltyard.builder._language.grammar.phrases.places import Region, implied
from tiltyard.builder._language.grammar.state import Ref, State, Unit
from tiltyard.builder._language.scene import DOWN, UP
from tiltyard.worlds.voxel._grid import GROUND

RULES = Grammar()


RULES.define("Place", "(in|into) Gap", lambda gap: Region(gap))


@RULES.rule("Place", "(inside [of]|in|within) Ref|inside")
def _inside(state: State, ref: Ref | None = None) -> Region:
    return Region(holes(state, ref or implied(state), is_breach=False))


@RULES.rule(
    "Place", "(in|on) (its|their|the same) (place|places|spot|spots|position|positions)|instead"
)
@RULES.rule("Place", "[back] there [instead]|[back] where (it|they) (was|were|stood|used to be)")
@RULES.rule("Place", "in the (gap|gaps|hole|holes)")
def _where_it_was(state: State) -> Region:
    require(state.removed)
    return Region(tuple(sorted(cell for cell, _ in state.removed)))


@RULES.rule("Place", "where Ref (was|were|used to be)")
def _where_that_was(state: State, ref: Ref) -> Region:
    require(state.world.keys().isdisjoint(ref.cells))
    return Region(tuple(ref.cells))


_GAPS = (
    "(gap|hole|opening|window|doorway|missing (block|piece|bit|spot|corner)"
    "|(empty|open) (spot|space|cell|square))"
)
_MANY_GAPS = (
    "(gaps|holes|spaces|missing (blocks|pieces|ones|corners)|(empty|open) (spots|spaces|cells))"
)
_IN = "[in the (middle|centre)] [(in|of|inside|from) Ref]"


@RULES.rule("Gap", f"[the|that|this] {_GAPS} {_IN}", is_one=True)
@RULES.rule("Gap", f"[all|both] [the|those|these|any] {_MANY_GAPS} {_IN}", is_one=False)
@RULES.rule("Gap", f"(each|every) {_GAPS} {_IN}", is_one=False)
def _gap(state: State, is_one: bool, ref: Ref | None = None) -> Unit:
    cells = holes(state, ref or Ref.of(state.world), is_breach=True)
    if is_one:
        return choose(map(tuple, scene.components(cells)), "There are several gaps. Which one?")
    return cells


@RULES.rule("Gap", "the [empty|hollow] (inside|interior|middle|centre|space) [(of|in|inside) Ref]")
def _interior(state: State, ref: Ref | None = None) -> Unit:
    return holes(state, ref or implied(state), is_breach=False)


@RULES.rule("Gap", "[all] the [4] [empty] (corners|corner) [of Ref]")
def _missing_corners(state: State, ref: Ref | None = None) -> Unit:
    frame = geometry.box(*geometry.bounds((ref or implied(state)).cells))
    require(cells := [cell for cell in geometry.corners(frame) if cell not in state.world])
    return tuple(cells)


@RULES.rule("Gap", f"[all] the ({_GAPS}|{_MANY_GAPS}|space) under Ref")
def _gap_under(state: State, ref: Ref) -> Unit:
    under = (c for x, y, z in ref.cells for c in scene.line((x, GROUND, z), UP, y - GROUND))
    require(cells := sorted(set(under) - state.world.keys()))
    return tuple(cells)


@RULES.rule("Gap", f"[all] the ({_MANY_GAPS}) [in] between Ref")
def _gaps_between(state: State, ref: Ref) -> Unit:
    return holes(state, ref, is_breach=False)


def holes(state: State, ref: Ref, is_breach: bool) -> Unit:
    """The empty cells that the blocks enclose. A breach is in their outline, if that has one."""
    require(ref.cells)
    cells = {c for run in geometry.gaps(ref.cells, ref.cells, state.world) for c in run}
    frame = geometry.box(*geometry.bounds(ref.cells))
    missing = set(frame) - state.world.keys()
    if is_breach and len(missing) * 4 <= len(frame):
        cells = missing
    require(cells)
    wide = [axis for axis in range(3) if geometry.extent(frame)[axis] > 2]
    outline = cells.intersection(geometry.rim(frame, wide))
    is_ring = is_breach and outline and outline != cells and len(scene.varying_axes(frame)) > 1
    if is_ring and perhaps(-LESS_LIKELY, "Only the outline, or the inside too?"):
        cells = outline
    is_between_towers = len(pieces(ref.cells)) > 1 and geometry.extent(cells)[1] > 1
    if is_between_towers and perhaps(UNLIKELY, "Only on the ground, or all the way up?"):
        cells = set(scene.furthest(cells, DOWN))
    return tuple(sorted(cells))
