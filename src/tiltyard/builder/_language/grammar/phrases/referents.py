"""Noun phrases for blocks that stand already: "the top two of the tallest tower", "them"."""

from dataclasses import replace

from tiltyard.builder._language import scene
from tiltyard.builder._language.grammar import MismatchError, geometry, require
from tiltyard.builder._language.grammar.choices import (
    LESS_LIKELY,
    REMOTE,
    SLIGHT,
    UNLIKELY,
    assume,
    choose,
    doubt,
    perhaps,
)
from tiltyard.builder._language.grammar.parser import Grammar
from tiltyard.builder._language.grammar.phrases import nouns
from tiltyard.builder._language.grammar.phrases.adjectives import (
    Description,
    alternate,
    among,
    best,
    first_end,
    nth,
    outermost,
)
from tiltyard.builder._language.grammar.phrases.lexicon import GRID, WHICH
from tiltyard.builder._language.grammar.phrases.nouns import Units, pieces
from tiltyard.builder._language.grammar.phrases.resolution import resolve
from tiltyard.builder._language.grammar.state import Ref, State, Unit, merge
from tiltyard.builder._language.scene import DOWN, UP
from tiltyard.worlds.voxel._grid import Cell

RULES = Grammar()


_EXCEPT = "(except [for]|but [not]|apart from|other than|besides|aside from|excluding|minus)"
_HINTS = ("size", "height", "side", "middle", "order")  # the most telling first
_MAX_SELECTORS = 3

for _kind, (_singular, _plural) in nouns.NOUNS.items():
    RULES.define("Head", _singular, Description, kind=_kind, is_plural=False)
    RULES.words("Noun", {_singular: None})
    RULES.define("Head", _plural, Description, kind=_kind, is_plural=True)
RULES.alias("Nominal", "Head")


@RULES.rule("Head", "Adjective")
def _without_noun(_: State, adjective: Description) -> Description:
    require(adjective.number != 1)  # that "one" is the noun
    return adjective


@RULES.rule("Head", "block Head")
def _compound(_: State, head: Description) -> Description:
    require(head.kind in ("tower", "row", "wall"))
    return head


@RULES.rule("Head", "one:Adjective other:Head")
@RULES.rule("Nominal", "one:Nominal other:Postmodifier")
def _join(_: State, one: Description, other: Description) -> Description:
    hints = {one.compares, other.compares}
    require(hints != {"order", "size"})  # "second tallest" has its own rule
    filters, selectors = one.filters + other.filters, one.selectors + other.selectors
    require(len(selectors) <= _MAX_SELECTORS)
    compares = next((hint for hint in _HINTS if hint in hints), None)
    one, other = (
        each._replace(compares=compares, filters=filters, selectors=selectors)
        for each in (one, other)
    )
    return merge(one, other)


@RULES.rule("Head", "(inner|middle|centre|inside) Count x other:Count [square|blocks|area]")
def _inner_box(_: State, count: int, other: int) -> Description:
    return Description("inside", False, filters=(lambda unit: len(unit) == count * other,))


@RULES.rule("Ref", "the (copy|duplicate|clone|mirror image|reflection)")
def _the_copy(state: State) -> Ref:
    require(state.verb == "copy" and state.focus)
    return state.focus[0]


@RULES.rule("Head", "tops", way=UP)
@RULES.rule("Head", "bottoms|bases", way=DOWN)
@RULES.rule("Head", "roof|peak", way=UP)
@RULES.rule("Head", "base|foot|foundation|ground (layer|level)", way=DOWN)
def _top_or_base(_: State, way: Cell) -> Description:
    def select(units: Units, count: int | None) -> Units:
        return best(units, lambda unit: geometry.reach(unit, way), count)

    return Description(selectors=(select,), compares="height")


@RULES.rule("Nominal", "Ordinal Head [Postmodifier] Counted")
def _nth_from(
    state: State,
    ordinal: int,
    head: Description,
    counted: Cell,
    postmodifier: Description | None = None,
) -> Description:
    noun = _join(state, head, postmodifier or Description())
    return _join(state, nth(state, ordinal, counted), noun)


@RULES.rule(
    "Nominal", "(last|first|end|final) Head [Postmodifier] (on|at|from|to) the Way [end|side]"
)
def _last_on(
    state: State, head: Description, way: Cell, postmodifier: Description | None = None
) -> Description:
    noun = _join(state, head, postmodifier or Description())
    return _join(state, outermost(state, way), noun)


RULES.rule("Nominal", "whichever other:Head (is|s) [the] one:Adjective")(_join)


RULES.define(
    "Ordinals", "Ordinal [,] [and] [the] last:Ordinal", lambda ordinal, last: (ordinal, last)
)
RULES.define(
    "Ordinals", "Ordinals [,] [and] [the] Ordinal", lambda ordinals, ordinal: (*ordinals, ordinal)
)


@RULES.rule("Nominal", "Ordinals [Head] [Postmodifier] [Counted]")
def _several_ordinals(
    state: State,
    ordinals: tuple[int, ...],
    head: Description | None = None,
    postmodifier: Description | None = None,
    counted: Cell | None = None,
) -> Description:
    def select(units: Units, _: int | None) -> Units:
        way = counted or first_end(units)
        found = [nth(state, n, way).selectors[0](units, 1) for n in ordinals]
        require(all(found))
        return [unit for each in found for unit in each]

    noun = _join(state, head or Description(), postmodifier or Description())
    return _join(state, Description(selectors=(select,)), noun)._replace(is_plural=True)


@RULES.rule("Ref", "(that|this|those|these) Nominal")
def _demonstrative(state: State, nominal: Description) -> Ref:
    """Read "that block" as the one just spoken of, if that fits."""
    if state.focus and perhaps(-UNLIKELY, WHICH):
        cells = set(choose({ref: n * LESS_LIKELY for n, ref in enumerate(state.focus)}).cells)
        if nominal.kind == "one" and not (nominal.selectors or nominal.number or nominal.filters):
            require(not nominal.colours or nominal.colours >= set(state.blocks(cells).values()))
            return Ref.of(cells, "block" if nominal.is_plural else "structure")
        nominal = _join(state, nominal, among(cells))
    return resolve(state, nominal, "the")


@RULES.rule("Ref", "(the|my|your|our) Nominal", determiner="the")
@RULES.rule("Ref", "(each|every [single|last]) Nominal", determiner="each")
@RULES.rule("Ref", "(all|both) Nominal", determiner="all")
@RULES.rule("Ref", "(a|an) Nominal", determiner="a")
@RULES.rule("Ref", "Nominal", determiner="")
def described(state: State, nominal: Description, determiner: str) -> Ref:
    if determiner == "each" and nominal.is_other and not state.focus:
        raise MismatchError(WHICH)  # "every other" has its own rule
    if determiner == "each" and nominal.is_other and state.verb == "build" and not nominal.within:
        doubt("Do you mean every second one, or all the rest?")
    if nominal.kind == "one" and not (
        determiner or nominal.is_plural or nominal.colours or nominal.selectors
    ):
        require(nominal.within)
        nominal = nominal._replace(number=1)  # "one of the red blocks"
    if determiner == "a":
        nominal = merge(nominal, Description(number=1))
    gone = (state.start | dict(state.removed)).keys() - state.world.keys()
    is_counted = nominal.compares in ("order", "middle")
    if gone and is_counted and perhaps(0, "Should I count the blocks that were removed too?"):
        return _counted_with(state, nominal, determiner, gone)
    is_stable = state.last and not (nominal.within or nominal.filters or nominal.is_other)
    cost = LESS_LIKELY if nominal.colours and nominal.kind in (None, "one") else UNLIKELY
    if is_stable and perhaps(cost, "Do you mean the blocks that were there at first?"):
        # In "make the red ones blue and the blue ones red", both phrases describe the start.
        ref = resolve(replace(state, world=state.start, focus=()), nominal, determiner)
        require(all(state.world.get(cell) == state.start[cell] for cell in ref.cells))
        require(state.focus and set(state.focus[-1].cells).isdisjoint(ref.cells))
        return ref._replace(is_earlier=True)
    return resolve(state, nominal, determiner)


def _counted_with(state: State, nominal: Description, determiner: str, gone: set[Cell]) -> Ref:
    """After "remove the second block", "the fourth" may be counted as if that still stood."""

    def restored(ref: Ref) -> Ref:
        parts = [part for part in pieces({*ref.cells, *gone}) if not gone.issuperset(part)]
        return ref._replace(units=tuple(tuple(sorted(part)) for part in parts))

    world = state.start | dict(state.removed) | state.world
    before = replace(state, world=world, focus=tuple(map(restored, state.focus)))
    within = nominal.within and restored(nominal.within)
    ref = resolve(before, nominal._replace(within=within), determiner)
    require(gone.isdisjoint(ref.cells))
    return ref._replace(whole=tuple(cell for cell in ref.whole if cell not in gone))


@RULES.rule("Ref", "either Nominal")
def _either(state: State, nominal: Description) -> Ref:
    if nominal.kind not in nouns.PARTS:  # "on either end" is on both
        doubt("Do you mean both, or only one? If one, which?")
    return described(state, nominal, "each")


@RULES.rule("Ref", "any Nominal")
def _any(state: State, nominal: Description) -> Ref:
    require(nominal.is_plural or nominal.filters)  # "any block": one of them, or all?
    return resolve(state, nominal, "all")


RULES.define(
    "Start",
    "(starting|beginning) (with|from|at) the Ordinal [1|block]",
    lambda ordinal: (ordinal, None),
)
RULES.define(
    "Start",
    "(starting|beginning) (with|from|at|on) the Way [most] [1|block|end]",
    lambda way: (0, way),
)
RULES.define(
    "Start",
    "(starting|beginning) (with|from|at) the Ordinal [1|block] Counted",
    lambda ordinal, counted: (ordinal, counted),
)


@RULES.rule("Ref", "(every (other|second)|alternate|alternating) Nominal [[,] Start]")
def every_other(
    state: State, nominal: Description, start: tuple[int | None, Cell | None] = (None, None)
) -> Ref:
    require(not nominal.selectors)
    if state.focus and state.mentions("other") and not nominal.within:
        assume(LESS_LIKELY)  # it may mean all the rest
    return resolve(state, _join(state, nominal, alternate(*start)), "each")


@RULES.rule("Ref", "(everything|anything|whatever [is|s]) [Qualifier|qualifier:Postmodifier]")
def _everything(state: State, qualifier: Description | None = None) -> Ref:
    return resolve(state, (qualifier or Description())._replace(kind="block"), "each")


@RULES.rule("Ref", "all|the (whole|entire) (thing|lot|structure|build)|the lot")
def _the_lot(state: State) -> Ref:
    require(state.world)
    if state.focus and len(pieces(state.world)) > 1 and perhaps(0, WHICH):
        return Ref.of(next(p for p in pieces(state.world) if state.focus[0].cells[0] in p))
    return Ref.of(state.world)


@RULES.rule(
    "Ref",
    "the rest [of (them|it|the blocks)]|the others|everything else|what (s|is) (left|remaining)",
)
def _the_rest(state: State) -> Ref:
    require(state.focus or state.removed)
    named = state.focus[0] if state.focus and not state.removed else Ref(())
    pool = set(state.world)
    if named.whole and len(named.whole) < len(pool) and perhaps(0, WHICH):
        pool &= set(named.whole)
    require(pool := pool - set(named.cells))
    return Ref.of(pool, "block")


@RULES.rule("Ref", "it [all]|that|this|the same 1", is_plural=False)
@RULES.rule("Ref", "them [all|both]|they|those|these|both|each [1]", is_plural=True)
def pronoun(state: State, is_plural: bool) -> Ref:
    """Resolve "it" or "them": what was just spoken of, or else all there is."""
    require(state.world and not (is_plural and state.removed))
    if not state.focus:
        require(not state.last or (state.removed and len(pieces(state.world)) == 1))
        if state.removed and len(pieces({*state.world, *dict(state.removed)})) > 1:
            doubt(WHICH)  # what was spoken of is gone, and this is another thing
        parts = nouns.group("structure", list(state.world), state.world)
        if len(parts) == 1:
            return Ref.of(state.world, "block" if is_plural else "structure")
        if is_plural or state.mentions("all"):
            assume(SLIGHT)
            return Ref(tuple(parts))
        doubt(WHICH)
        return Ref((max(parts, key=len),))
    costs = {
        ref: (LESS_LIKELY if state.mentions("it") else UNLIKELY) * n
        for n, ref in enumerate(state.focus)
    }
    for ref in costs:
        is_several = len(ref.units) > 1
        if len(costs) > 1 and is_several != is_plural:
            costs[ref] += REMOTE
    ref = choose(costs, "Do you mean the new blocks alone, or the whole of it?")
    if is_plural and len(ref.cells) == 1:
        doubt(WHICH)
    return Ref.of(ref.cells, "block") if is_plural and len(ref.units) == 1 else ref


@RULES.rule("Ref", "(its|their) Nominal")
def _possessed(state: State, nominal: Description) -> Ref:
    return _part_of(
        state, state.focus[-1] if state.focus else pronoun(state, is_plural=False), nominal
    )


@RULES.rule("Ref", "Ref s Nominal")
def _part_of(state: State, ref: Ref, nominal: Description) -> Ref:
    return resolve(state, _join(state, nominal, Description(within=ref)), "the")


@RULES.rule("Ref", "(each|every) [1] of Ref", is_each=True)
@RULES.rule("Ref", "(all|both) [Count] [of] Ref", is_each=False)
def _quantified(_: State, ref: Ref, is_each: bool, count: int | None = None) -> Ref:
    require(ref.is_definite and count in (None, len(ref.units)))
    return ref._replace(is_each=is_each)


@RULES.rule("Ref", "Ref (and|,|, and|as well as) other:Ref")
def _both(_: State, ref: Ref, other: Ref) -> Ref:
    require(set(ref.cells).isdisjoint(other.cells))
    if ref.is_definite and not other.is_definite:
        assume(UNLIKELY)
    kind = ref.kind if ref.kind == other.kind else "structure"
    return ref._replace(units=ref.units + other.units, kind=kind, whole=())


@RULES.rule("Ref", "[the] one:Adjective and [the] other:Adjective Nominal")
def _shared_noun(state: State, one: Description, other: Description, nominal: Description) -> Ref:
    """Read "the top and bottom blocks" as "the top block and the bottom block"."""
    require(not (one.number or other.number or nominal.number))
    nominal = nominal._replace(is_plural=None if nominal.kind in ("block", "one") else False)
    refs = [resolve(state, _join(state, each, nominal), "the") for each in (one, other)]
    return _both(state, *refs)


@RULES.rule("Ref", f"Ref [,] {_EXCEPT} other:Ref")
def _except(_: State, ref: Ref, other: Ref) -> Ref:
    kept = set(other.cells)
    require(not kept.isdisjoint(ref.cells))
    units = [tuple(cell for cell in unit if cell not in kept) for unit in ref.units]
    require(any(units))
    return ref._replace(units=tuple(filter(None, units)))


@RULES.rule("Pair", "Ref")
def _pair(_: State, ref: Ref) -> tuple[Unit, Unit]:
    parts = ref.units if len(ref.units) == 2 else tuple(map(tuple, scene.components(ref.cells)))
    require(len(parts) == 2)
    return parts[0], parts[1]


@RULES.rule("Pair", "Ref (and|to|with|for) other:Ref")
def _two_refs(_: State, ref: Ref, other: Ref) -> tuple[Unit, Unit]:
    require(set(ref.cells).isdisjoint(other.cells))
    return tuple(ref.cells), tuple(other.cells)


RULES.alias("Ref", f"Ref (on|in|from|off) {GRID}")
