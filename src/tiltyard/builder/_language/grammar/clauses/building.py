"""Clauses that name new blocks: "put two on the tower", "a red one in each corner"."""

from dataclasses import replace

from tiltyard.builder._language import scene
from tiltyard.builder._language.grammar import given, require
from tiltyard.builder._language.grammar.actions.building import build
from tiltyard.builder._language.grammar.choices import (
    LESS_LIKELY,
    REMOTE,
    SLIGHT,
    UNLIKELY,
    assume,
    doubt,
    perhaps,
)
from tiltyard.builder._language.grammar.clauses.verbs import ClauseRules
from tiltyard.builder._language.grammar.phrases.nouns import pieces
from tiltyard.builder._language.grammar.phrases.places import Beside, Place
from tiltyard.builder._language.grammar.phrases.things import Spec, join
from tiltyard.builder._language.grammar.state import Ref, State, merge
from tiltyard.builder._language.scene import DOWN, UP
from tiltyard.worlds.voxel._grid import Cell

RULES = ClauseRules()

_FORM = ("shape", "is_hollow", "is_upright")
_SIZES = ("number", "height", "length", "width", "sides")


RULES.words("Stacking", {"(stack|stacked) [up]|tower up": Spec(is_upright=True)})
RULES.words("Stacking", {"line up": Spec(is_upright=False)})


@RULES.rule("Stacking", "tower")
def _pile(_: State) -> Spec:
    assume(UNLIKELY)  # "pile" and "tower" are one word by now, and more often a noun
    return Spec(is_upright=True)


@RULES.rule("Stacking", "")
def _still_stacking(state: State) -> Spec:
    require(not state.is_pending)
    stacking: Spec = given(given(state.last).arguments.get("stacking"))
    return stacking


@RULES.clause("build", "[Details [,]] (Build|Stacking) Spec [on|in]")
def _build(
    state: State, spec: Spec, details: Spec | None = None, stacking: Spec | None = None
) -> State:
    if details:
        require(details.place)
        spec = join(state, spec, details)
    if (
        stacking
        and not (spec.shape or spec.heading)
        and spec.number != 1
        and spec.is_upright is None
    ):
        spec = spec if _is_on_top(spec) and stacking.is_upright else merge(spec, stacking)
    require(spec.shape != "cube" or spec.is_sized)  # else it is one block
    return build(state, _completed(state, spec, is_verbless=False))


def _is_on_top(spec: Spec) -> bool:
    return isinstance(spec.place, Beside) and spec.place.ways == (UP,)


def _completed(state: State, spec: Spec, is_verbless: bool) -> Spec:
    """Take from the clause before what "another", "a blue one" or a bare "and two" leaves out."""
    before = state.spec if state.verb == "build" else None
    is_like = spec.is_anaphor and not spec.shape and spec.number in (None, 1)
    if not before:
        ref = spec.place.ref if isinstance(spec.place, Beside) else Ref.of(state.world)
        has_model = ref.kind != "block" and len(pieces(ref.cells)) < len(ref.cells)
        may_copy = is_like and has_model and not (spec.size or spec.is_sized or _is_on_top(spec))
        if may_copy and (spec.is_more or state.mentions("build make")):
            doubt("One block, or a copy of the structure?")
        return spec
    may_inherit = before.colours and not spec.colours and (is_verbless or spec.is_anaphor)
    if may_inherit and perhaps(-UNLIKELY, "Which colour should the new blocks be?"):
        spec = spec._replace(colours=before.colours, is_repeated=before.is_repeated)
    if is_like and (before.shape or before.height or before.is_upright):
        is_cap = _is_on_top(spec) and not (_is_on_top(before) and is_verbless)
        if perhaps(REMOTE if is_cap else -UNLIKELY, "One block, or the same shape again?"):
            sizes = () if spec.size or spec.is_sized else _SIZES
            return spec._replace(**{name: getattr(before, name) for name in (*_FORM, *sizes)})
    return spec


RULES.define(
    "Places", "Place [,] and [1|another|the other] other:Place", lambda place, other: (place, other)
)
RULES.define("Places", "Place , 1 other:Place", lambda place, other: (place, other))
RULES.define("Places", "Places [,] [and] [1|another] Place", lambda places, place: (*places, place))


@RULES.clause("build", "[Build] Spec [,] 1 (Place|Places)", is_total=True)
@RULES.clause("build", "[Build] Spec Places", is_total=False)
def _distribute(
    state: State,
    spec: Spec,
    is_total: bool,
    place: Place | None = None,
    places: tuple[Place, ...] = (),
) -> State:
    """Read "two blocks, one on each end" and "a block on the left and on the right"."""
    total = spec.copies if spec.shape else spec.number or (1 if spec.is_anaphor else None)
    require(not spec.place and (total != 1 if is_total else total == 1))
    one = spec._replace(copies=1) if spec.shape else spec._replace(number=1, is_plural=None)
    placed: list[Cell] = []
    after = state
    for each in places or (place,):
        after = build(after, one._replace(place=each, is_each=True))
        placed += after.placed
    made = len(scene.components(placed)) if spec.shape else len(placed)
    require(not is_total or total in (None, made))
    assume(-SLIGHT if is_total else 0)
    return replace(after, placed=tuple(placed), way=None).about(Ref.of(placed, "block"))


@RULES.clause("build", "[Details [,]] Spec")
def _terse(state: State, spec: Spec, details: Spec | None = None) -> State:
    """No verb: "two more on the tallest tower"."""
    require(not details or (details.place and not spec.place and (spec.colours or spec.is_more)))
    spec = join(state, spec, details or Spec())
    require(
        spec.place
        or spec.is_more
        or state.verb == "build"
        or (spec.shape and spec.colours and spec != Spec(spec.shape, spec.colours))
    )
    if spec.shape and not (spec.copies or spec.colours or spec.is_sized):
        assume(UNLIKELY)  # "tower 2 left" more often moves one
    if state.verb not in (None, "build") and not spec.is_more:
        assume(LESS_LIKELY if spec.number or spec.shape else REMOTE)
    return build(state, _completed(state, spec, is_verbless=True))


@RULES.clause("build", "with Spec")
@RULES.clause(
    "build",
    "(topped|capped) (with|by) Spec|with a spec:Hue (top|cap|tip|block on top)",
    is_cap=True,
)
def _with(state: State, spec: Spec, is_cap: bool = False) -> State:
    """Read the end of "a tower with a red block on top"."""
    require(state.verb == "build" and state.focus and (is_cap or isinstance(spec.place, Beside)))
    if is_cap and state.mentions("top") and not state.mentions("block"):
        doubt("Is the top block one of those, or one more?")
    return build(
        state, join(state, spec, Spec(place=Beside(state.focus[0], (UP,)))) if is_cap else spec
    )


@RULES.clause("build", "(connect|join|link) Ref [down] to the ground [(with|using) Spec]")
def _ground(state: State, ref: Ref, spec: Spec | None = None) -> State:
    return build(
        state, join(state, spec or Spec(), Spec(place=Beside(Ref.of(ref.cells), (DOWN,)), until=()))
    )


@RULES.clause("build", "(build|make) the Kind [,] Details")
def _build_the(state: State, kind: Spec, details: Spec) -> State:
    require(
        kind.shape
        and kind.colours
        and details.place
        and kind.colours[0] not in state.world.values()
    )
    return build(state, join(state, kind, details))
