"""Clauses that cover, surround, connect or fill what stands already."""

from tiltyard.builder._language import scene
from tiltyard.builder._language.grammar import geometry, given, require
from tiltyard.builder._language.grammar.actions.building import build
from tiltyard.builder._language.grammar.choices import LESS_LIKELY, REMOTE, choose, doubt
from tiltyard.builder._language.grammar.clauses.verbs import ClauseRules
from tiltyard.builder._language.grammar.phrases.gaps import holes
from tiltyard.builder._language.grammar.phrases.lexicon import GRID
from tiltyard.builder._language.grammar.phrases.places import (
    Around,
    Beside,
    Between,
    Edge,
    Region,
    implied,
)
from tiltyard.builder._language.grammar.phrases.referents import pronoun
from tiltyard.builder._language.grammar.phrases.things import Spec, join
from tiltyard.builder._language.grammar.state import Ref, State, Unit
from tiltyard.builder._language.scene import DOWN, UP
from tiltyard.worlds.voxel._grid import Cell

RULES = ClauseRules()


@RULES.clause("build", "(top|cap|crown|cover|tip) [off] Ref [off] (with|in|using) Spec", ways=(UP,))
@RULES.clause("build", "give Ref Spec [hat|cap|top]", ways=(UP,))
@RULES.clause("build", "Ref (gets|get|needs|need|should have|could use) Spec", ways=(UP,))
@RULES.clause("build", "(support|prop up) Ref (with|using) Spec", ways=(DOWN,))
def _top_with(state: State, ref: Ref, spec: Spec, ways: tuple[Cell, ...]) -> State:
    if spec.place:  # "give it a block on the left"
        place = given(spec.place if isinstance(spec.place, Beside) else None)
        require(set(place.ref.cells) >= set(ref.cells) or place.ways == (UP,))
        ways = place.ways
    if ref.kind == "end" and state.mentions("cap"):
        ways = choose({ways: 0, (): LESS_LIKELY}, "On top of the ends, or in line with them?")
    if spec.is_anaphor and not spec.number:
        spec = spec._replace(number=1)
    if spec.number is None and not spec.shape:
        spec = spec._replace(shape="layer")
    elif spec.number == 1 and len(ref.units) > 1:
        ref = ref._replace(is_each=True)
    return build(state, spec._replace(place=Beside(ref, ways)))


@RULES.clause(
    "build",
    "(surround|encircle|ring|wrap|border|outline|enclose|frame|circle) Ref (with|in|using) Spec",
)
def _surround(state: State, ref: Ref, spec: Spec) -> State:
    if isinstance(spec.place, Beside) and spec.place.ways == scene.SIDES:
        return build(state, spec._replace(place=Beside(ref, scene.SIDES)))
    return build(state, join(state, spec, Spec(place=Around(ref))))


_WITH = "[(with|using|in) Spec]"
_JOIN = "(connect|join|link|bridge)"


@RULES.clause(
    "build",
    f"{_JOIN} [up] Pair [up|together] [(at|along|across) (the Level|level:Course)] {_WITH}",
)
@RULES.clause(
    "build",
    f"{_JOIN} [up] Pair [up|together] (with|using) Spec (at|along|across) (the Level|level:Course)",
)
@RULES.clause(
    "build", f"(fill [in]|close|bridge) [the (gap|space|hole|ground)] [in] between Pair {_WITH}"
)
def _connect(
    state: State, pair: tuple[Unit, Unit], spec: Spec | None = None, level: Cell | None = None
) -> State:
    spec = spec or Spec()
    if level:
        height = min(geometry.reach(unit, level) for unit in pair)
        one, other = (
            tuple(c for c in unit if scene.projection(c, level) == height) for unit in pair
        )
        require(one and other)
        pair = one, other
    elif state.mentions("fill") and state.mentions("ground"):
        spec = spec._replace(on_ground=True)
    elif not state.mentions("fill") and not spec.shape and not spec.number:
        spec = spec._replace(shape="bridge" if state.mentions("bridge") else "row")
    return build(state, join(state, spec, Spec(place=Between(pair))))


@RULES.clause("build", f"{_JOIN} [up] Ref [up|together] {_WITH}")
def _connect_all(state: State, ref: Ref, spec: Spec | None = None) -> State:
    require(len(scene.components(ref.cells)) > 2 and len(scene.varying_axes(ref.cells)) == 1)
    return _fill(state, ref=ref, spec=spec)


RULES.words(
    "Course", {"[the] ground [level]|the (base|bases|bottoms)": DOWN, "(their|the) tops": UP}
)


@RULES.clause(
    "build", f"(fill|plug|patch|close|seal|fix|repair|bridge|replace) [in|up] Gap [in|up] {_WITH}"
)
@RULES.clause("build", f"(fill|plug|patch) [in|up] Ref [in|up] {_WITH}")
@RULES.clause("build", f"(fill|plug|patch) (in|up) {_WITH}")
@RULES.clause("build", f"(close|fix|repair|mend) [up] Ref [up] {_WITH}", is_breach=True)
@RULES.clause("build", "make Ref solid")
def _fill(
    state: State,
    gap: Unit = (),
    ref: Ref | None = None,
    spec: Spec | None = None,
    is_breach: bool = False,
) -> State:
    gap = gap or holes(state, ref or implied(state), is_breach)
    return build(state, join(state, spec or Spec(), Spec(place=Region(gap))))


@RULES.clause("build", f"(complete|finish) [off] Ref [off] {_WITH}")
@RULES.clause("build", f"(complete|finish) [off] the (square|rectangle|wall|cube) {_WITH}")
def _complete(state: State, ref: Ref | None = None, spec: Spec | None = None) -> State:
    cells = (ref or pronoun(state, is_plural=False)).cells
    frame = geometry.box(*geometry.bounds(cells))
    missing = [cell for cell in frame if cell not in state.world]
    outline = [cell for cell in geometry.rim(frame) if cell in missing]
    if len(scene.varying_axes(frame)) == 2 and outline and outline != missing:
        is_ring = state.mentions("ring frame outline border loop")
        missing = list(
            choose(
                {tuple(outline): 0, tuple(missing): REMOTE * is_ring},
                "Only the outline, or the inside too?",
            )
        )
    if len(missing) * 2 > len(frame) or state.mentions("staircase stairs pyramid arch cross plus"):
        doubt("What should it look like when it is complete?")
    return build(state, join(state, spec or Spec(), Spec(place=Region(tuple(missing)))))


@RULES.clause(
    "build",
    f"(fill|line|cover) [in] the [entire|whole] Side [most] (edge|border|side|row) [of {GRID}]"
    " (with|in) Spec",
)
def _line_edge(state: State, side: Cell, spec: Spec) -> State:
    return build(state, join(state, spec, Spec(place=Edge(side))))
