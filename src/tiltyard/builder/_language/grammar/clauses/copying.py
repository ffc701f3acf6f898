"""Clauses that copy and mirror blocks."""

from typing import NamedTuple

from tiltyard.builder._language.grammar import geometry, require
from tiltyard.builder._language.grammar.actions import rearranging
from tiltyard.builder._language.grammar.actions.rearranging import reflection
from tiltyard.builder._language.grammar.choices import (
    LESS_LIKELY,
    SLIGHT,
    UNLIKELY,
    assume,
    choose,
    doubt,
)
from tiltyard.builder._language.grammar.clauses.verbs import IN_COLOUR, ClauseRules
from tiltyard.builder._language.grammar.geometry import axis_of, reach, twice_centre
from tiltyard.builder._language.grammar.phrases.adjectives import Description
from tiltyard.builder._language.grammar.phrases.lexicon import GRID
from tiltyard.builder._language.grammar.phrases.nouns import pieces
from tiltyard.builder._language.grammar.phrases.places import Beside, Place, implied
from tiltyard.builder._language.grammar.phrases.referents import described
from tiltyard.builder._language.grammar.phrases.things import Spec, join
from tiltyard.builder._language.grammar.state import Ref, State, merge
from tiltyard.builder._language.scene import UP
from tiltyard.worlds.voxel._grid import Cell

RULES = ClauseRules()


_A_COPY = "(a|an|another) [exact|identical] [spec:Hue] (copy|duplicate|clone|replica) [of Ref]"
_ANOTHER = (
    "(another|a second|an identical|a matching|the same) [spec:Hue] [Noun]"
    " ([just] like|identical to|[the] same as) Ref"
)
_SAME = (
    "(an identical|a matching|the [exact] same|another identical|a second identical) [spec:Hue]"
    " Noun [again]"
)
RULES.define(
    "Duplicate",
    f"Copy Ref [over]|[Build|stack] ({_A_COPY}|{_ANOTHER}|{_SAME})",
    lambda ref=None, spec=None: (ref, spec or Spec()),
)


@RULES.rule("Duplicate", "[Build] (another|a (second|third|fourth)) Nominal")
def _another(state: State, nominal: Description) -> tuple[Ref, Spec]:
    require(nominal.kind not in (None, "block", "layer", "row") and state.verb != "build")
    require(not (nominal.filters or nominal.selectors or nominal.within))
    ref = described(state, nominal, "the")
    require(len(ref.cells) > 1)
    assume(LESS_LIKELY)
    return ref, Spec()


RULES.define("Duplicate", "(build|do|make) Ref again", lambda ref: (ref, Spec()))
RULES.words("Times", {"once": 1, "twice [more]": 2})
RULES.alias("Times", "Count [more] times")
_PUT_IT = "[[,] [and] (put|place|paste) (it|the copy)]"
_GAP = "[[,] Gapped]"


@RULES.clause(
    "copy",
    f"Duplicate {IN_COLOUR} [Times] [,] {_PUT_IT} [by|shifted|offset [by]] Offset"
    f" [(of|from) (it|that|the original|the first [1])|over] [each [time]] [Times] {IN_COLOUR}",
)
@RULES.clause("copy", f"Duplicate {IN_COLOUR} [,] {_PUT_IT} [to] Place {_GAP} {IN_COLOUR}")
@RULES.clause("copy", f"Duplicate {IN_COLOUR} [,] {_PUT_IT} Direction {_GAP} {IN_COLOUR}")
def _copy(
    state: State,
    duplicate: tuple[Ref | None, Spec],
    offset: Cell | None = None,
    place: Place | None = None,
    direction: Cell | None = None,
    spec: Spec | None = None,
    gapped: Spec | None = None,
    times: int = 1,
) -> State:
    ref = duplicate[0] or (state.focus[-1] if state.focus else implied(state))
    spec = join(state, duplicate[1], join(state, spec or Spec(), gapped or Spec()))
    if offset:
        assume(-SLIGHT)
        return rearranging.copy_by(state, ref, offset, spec, times)
    if direction and not gapped and direction != UP:
        doubt("How far away should the copy be?")
    if isinstance(place, Beside) and place.distance > 1 and geometry.long_axes(ref.cells):
        assume(UNLIKELY)  # the same words are an offset, which counts from the same side of both
    return rearranging.copy_to(
        state, ref, place or Beside(Ref.of(ref.cells), (direction or UP,)), spec
    )


@RULES.clause(
    "copy",
    "(Duplicate [twice]|Build 2 copies [of other:Ref]) [,] [1|once] Offset [,] [and]"
    " [1|another|once|again] second:Offset",
)
def _copy_twice(
    state: State,
    offset: Cell,
    second: Cell,
    duplicate: tuple[Ref | None, Spec] | None = None,
    other: Ref | None = None,
) -> State:
    if not any(a and b for a, b in zip(offset, second, strict=True)):
        require(state.mentions("twice copies once again another"))  # else they add up
    ref, spec = duplicate or (other, Spec())
    ref = ref or implied(state)
    return rearranging.copy_by(rearranging.copy_by(state, ref, offset, spec), ref, second, spec)


class _Plane(NamedTuple):
    """Where a mirror stands. A field is None where the words leave it open."""

    axis: int | None = None  # that it is perpendicular to
    twice_at: int | None = None  # twice its coordinate on that axis
    side: Cell | None = None  # on which the image is to be


_ACROSS = "(across|over|about|around|along|in|through|on)"
_AXIS = "(axis|line|plane|midline|centreline|centerline)"
_CENTRE = f"(the ((middle|centre) [{_AXIS}|column|row]|midline|centreline|centerline) [of {GRID}])"
_OTHER_SIDE = "((to|on) the (other|opposite) (side|half))"
RULES.words(
    "Across", {"north [to] south|z|vertical": 0, "east [to] west|west [to] east|x|horizontal": 2}
)
RULES.words("Coordinate", {"x": 0, "z": 2})
RULES.define("Plane", f"{_ACROSS} {_CENTRE}|across {GRID}", _Plane, twice_at=0)
RULES.define("Plane", f"{_OTHER_SIDE} [of ({GRID}|{_CENTRE})]", _Plane, twice_at=0)
RULES.define(
    "Plane",
    f"{_ACROSS} the [middle|centre] axis:Across [middle|centre] {_AXIS}",
    _Plane,
    twice_at=0,
)
RULES.define(
    "Plane",
    f"{_ACROSS} [the {_AXIS}] Coordinate Integer [{_AXIS}]",
    lambda coordinate, integer: _Plane(coordinate, 2 * integer),
)
RULES.define(
    "Plane",
    f"[over] (to|on|into) the Side [side|half] [of {GRID}]",
    lambda side: _Plane(axis_of(side), side=side),
)
RULES.define("Plane", "axis:Flip", _Plane)
RULES.define("Plane", "one:Plane [,] other:Plane", merge)

_MIRROR = (
    "((mirror|reflect) Ref|[Build] (a|the) [spec:Hue]"
    " (mirror image|reflection|mirrored (copy|version)|mirror copy) [of Ref])"
)


@RULES.clause("copy", f"{_MIRROR} [over] [Plane] {IN_COLOUR}")
@RULES.clause(
    "copy", f"{_MIRROR} (across|over|about|around|{_OTHER_SIDE} of) pivot:Ref {IN_COLOUR}"
)
@RULES.clause("copy", f"[do|build] [the] same [thing] {_OTHER_SIDE} [of {GRID}] [,] [mirrored]")
@RULES.clause("copy", f"Copy Ref {_OTHER_SIDE} [of {GRID}] [,] [mirrored] {IN_COLOUR}")
def _mirror(
    state: State,
    ref: Ref | None = None,
    plane: _Plane | None = None,
    pivot: Ref | None = None,
    spec: Spec | None = None,
) -> State:
    ref = ref or implied(state)
    cells, (axis, twice_at, side) = ref.cells, plane or _Plane()
    if pivot and set(pivot.cells) <= set(cells):
        doubt("Should the mirror pass through those blocks, or beside them?")
    rest = set(next(piece for piece in pieces(state.world) if cells[0] in piece)) - set(cells)
    if rest and not pivot and not state.mentions("grid centre middle axis x z"):
        pivot = Ref.of(rest)  # an arm is mirrored in the structure that it sticks out of
        assume(LESS_LIKELY)
    centre = twice_centre(pivot.cells) if pivot else (twice_at or 0,) * 3
    # The sides of each possible mirror on which there are blocks. 0 is in its plane.
    signs = {n: {(2 * c[n] > centre[n]) - (2 * c[n] < centre[n]) for c in cells} for n in range(3)}
    clear = [n for n in (0, 2) if len(signs[n] - {0}) == 1]
    if axis is None:
        apart = [n for n in clear if 0 not in signs[n]] or clear
        axis = choose({n: 2 * (n != apart[0]) for n in apart}, "East to west, or north to south?")
    at = centre[axis]
    if twice_at is None and (axis not in clear or (side and side[axis] in signs[axis])):
        doubt("Where should the mirror be?")
        way = side or geometry.AXES[axis]
        at = way[axis] * (2 * reach(cells, way) + 1)
    elif twice_at is None and not (pivot or state.mentions("side half grid")):
        doubt("Should I add its mirror image across the centre, or flip it where it stands?")
    if state.mentions("copy duplicate clone") and not state.mentions("mirror mirrored"):
        flipped = map(reflection(axis, twice_centre(cells)[axis]), cells)
        if dict(zip(flipped, state.blocks(cells).values(), strict=True)) != state.blocks(cells):
            doubt("Should the copy be mirrored?")
    return rearranging.copy(state, ref, [reflection(axis, at)], spec or Spec())
