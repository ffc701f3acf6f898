"""Clauses about other clauses: "do the same", "no wait, blue", "take the red tower and"."""

from dataclasses import replace
from typing import Any

from tiltyard.builder._language import scene
from tiltyard.builder._language.grammar import given, require
from tiltyard.builder._language.grammar.choices import (
    LESS_LIKELY,
    REMOTE,
    SLIGHT,
    UNLIKELY,
    assume,
    perhaps,
)
from tiltyard.builder._language.grammar.clauses.verbs import IN_COLOUR, ClauseRules, remember
from tiltyard.builder._language.grammar.geometry import extent
from tiltyard.builder._language.grammar.phrases.places import Beside, Place, implied
from tiltyard.builder._language.grammar.phrases.sizes import Size
from tiltyard.builder._language.grammar.phrases.things import Spec, join
from tiltyard.builder._language.grammar.state import Ref, State
from tiltyard.builder._language.scene import UP, step

RULES = ClauseRules()


_SO = (
    "(so [that] (it|the (row|tower|line|wall|whole thing)) (s|is|becomes|ends up)"
    "|(making|make|to make) it|to (make|form|get))"
)


@RULES.rule("Clause", f"Clause [,] {_SO} (Size [[in] total]|Thing)")
def _checked(_: State, clause: State, size: Size | None = None, thing: Spec | None = None) -> State:
    """Check a size that the result is said to have."""
    require(clause.focus and not clause.is_pending)
    changed = clause.focus[0].cells[0]
    x, height, z = extent(piece := next(p for p in scene.components(clause.world) if changed in p))
    if thing:
        require(thing.sides and sorted((*thing.sides, 1)[:3]) == sorted((x, height, z)))
        require(not thing.colours or set(clause.blocks(piece).values()) == set(thing.colours))
    else:
        size = given(size)
        require(not size.times and size.plus == (height if size.is_height else max(x, z)))
    return clause


_FIGURE = (
    "((l|t|u|h|plus|cross|arch|archway|gate|tree|table|bridge|flag|doorway|goal|staircase"
    "|pyramid|square|rectangle) [shape|sign])"
)


@RULES.rule(
    "Clause",
    f"(make|turn|change) Ref ([into] (a|an) [letter] {_FIGURE}|taller|higher|shorter|longer|wider"
    "|bigger|symmetric|symmetrical) (by|,|.)",
)
@RULES.rule("Clause", f"(make|build|form) (a|an) [letter] {_FIGURE} (by|,|.)")
def _announce(state: State, ref: Ref | None = None) -> State:
    """State a goal that the next clause spells out."""
    assume(LESS_LIKELY)
    return replace(state.about(ref) if ref else state, is_pending=True)


@RULES.rule("Ref", "itself|themselves")
def _itself(state: State) -> Ref:
    return implied(state)


@RULES.rule("Clause", "Clause [,] [but|and] not [on] Ref")
def _contrasted(state: State, clause: State, ref: Ref) -> State:
    """Check that "the red tower, not the blue one" left those blocks alone."""
    require(clause.last and clause.last.before is state and ref.is_definite)
    changed = {cell for cell, _ in scene.change_between(state.world, clause.world)}
    require(changed.isdisjoint(c for cell in ref.cells for c in (cell, step(cell, UP))))
    return clause


_LIKEWISE = "([do|repeat] ([the] same [thing]|that|this|it|likewise|ditto) [again]|repeat)"


def _again(state: State, before: State, ref: Ref | None = None, **changes: Any) -> State:
    """Carry out the last clause in the state `before`, on other blocks or with another Spec."""
    last = given(state.last)
    arguments = dict(last.arguments)
    changes = {name: value for name, value in changes.items() if value}
    if last.verb == "build" and "spec" in arguments and "ref" not in arguments:
        spec = join(state, arguments["spec"], arguments.pop("details", Spec()))
        if ref:
            place = given(spec.place if isinstance(spec.place, Beside) else None)
            changes["place"] = place._replace(ref=_in_place_of(place.ref, ref))
        arguments["spec"] = spec._replace(**changes)
    else:
        require(not changes)
        if ref:
            arguments["ref"] = _in_place_of(given(arguments.get("ref")), ref)
    return remember(last.verb, last.function, before, arguments)


def _is_part(ref: Ref) -> bool:
    is_whole = ref.kind not in ("block", "end", "corner", "half", "layer")
    return not is_whole and len(ref.cells) < len(ref.whole)


def _in_place_of(old: Ref, new: Ref) -> Ref:
    """After "the top of this tower", "the same for that tower" means its top."""
    if not _is_part(old) or _is_part(new):
        return new
    whole, cells, count = list(old.whole), new.cells, len(old.cells)
    require(scene.is_column(whole) and scene.is_column(cells) and count <= len(cells))
    require(old.cells in (whole[-count:], whole[:count]))
    part = cells[-count:] if old.cells == whole[-count:] else cells[:count]
    return Ref.of(part, "block")._replace(whole=tuple(cells))


@RULES.rule("Clause", f"{_LIKEWISE} [goes] (for|to|with|on) Ref {IN_COLOUR}")
@RULES.rule("Clause", f"{_LIKEWISE} {IN_COLOUR} Place {IN_COLOUR}")
@RULES.rule("Clause", "do (that|it) again|again|once more|1 more time")
def _likewise(
    state: State, ref: Ref | None = None, place: Place | None = None, spec: Spec | None = None
) -> State:
    assume(SLIGHT * isinstance(place, Beside))
    return _again(state, state, ref, place=place, colours=spec and spec.colours)


_SECOND_THOUGHT = (
    "((no|wait|sorry|oops|actually|i mean|i meant|or rather|scratch that|never mind|nvm"
    "|on second thought) [,|.])"
)
_OOPS = f"({_SECOND_THOUGHT} [{_SECOND_THOUGHT}] [{_SECOND_THOUGHT}])"


@RULES.rule(
    "Clause",
    f"{_OOPS} (Ref|Place|[make (it|that|them)] (Colour|Count)) [instead] [[,] not Unwanted]",
)
def _correct(
    state: State,
    ref: Ref | None = None,
    place: Place | None = None,
    colour: int | None = None,
    count: int | None = None,
) -> State:
    last = given(state.last)
    spec = last.arguments.get("spec") or Spec()
    sizes = [name for name in ("number", "height", "length") if getattr(spec, name)]
    require(not count or len(sizes) == 1)
    assume(REMOTE if ref and not ref.is_definite else 0)
    counts = dict.fromkeys(sizes, count)
    return _again(state, last.before, ref, place=place, colours=colour and (colour,), **counts)


@RULES.rule("Clause", _OOPS)
def _retract(state: State) -> State:
    """The next clause either follows the last one or replaces it."""
    last = given(state.last)
    if state.mentions("scratch mind nvm"):
        cost = -REMOTE
    else:
        is_sharp = state.mentions("no wait sorry oops mean meant instead rather")
        cost = -LESS_LIKELY if is_sharp else LESS_LIKELY
    if perhaps(cost, "Does that replace what you said before, or come after it?"):
        state = replace(last.before, focus=(), last=last._replace(verb="retract"))
    return replace(state, is_pending=True)


_NOTICE = (
    "(take|grab|pick [up]|find|locate|select|[do] [you] see|you know|look at|looking at|go to"
    "|as for|for|with|there (s|is|are)|(i|you|we) (have|ve got|got|see)"
    "|i (don t|dont|do not) like|i hate|[i changed my mind] about|regarding)"
)


@RULES.rule("Clause", f"{_NOTICE} Ref", cost=0)
@RULES.rule(
    "Clause",
    "there (s|is|are) [a|an|some|2] (gap|hole|gaps|holes|[block|blocks] missing [block|blocks])"
    " (in|from) Ref",
    cost=0,
)
@RULES.rule(
    "Clause",
    "Ref ((has|s got) [a] (gap|hole|gaps|holes) [in it]"
    "|is missing (a block|a piece|blocks|a corner))",
    cost=0,
)
@RULES.rule("Clause", "Ref (,|.)", cost=LESS_LIKELY)
def _notice(state: State, ref: Ref, cost: float) -> State:
    """Name blocks that the next clause will speak of."""
    require(not state.is_pending or state.verb != "retract")
    require(not ref.is_taken)  # "take two off the tower" removes them
    assume(cost * (UNLIKELY if state.last else 1))
    return replace(state.about(ref), is_pending=True, removed=(), way=None)


@RULES.rule("Remark", "Ref (is|are|s|looks|look|seems|seem|feels)")
def _remark(state: State, ref: Ref) -> State:
    require(not state.mentions("whatever"))  # "whatever is red" is one phrase
    return _notice(state, ref, 0)


@RULES.rule(
    "Clause",
    "(keep|leave) Ref [alone|as (it is|they are|is)|untouched|in place|where (it is|they are)"
    "|standing|floating|there|the same]",
)
def _keep(state: State, ref: Ref) -> State:
    require(all(state.start.get(cell) == state.world[cell] for cell in ref.cells))
    return replace(state.about(ref), removed=()) if not state.last else state
