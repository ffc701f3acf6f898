"""Clauses that make structures taller, shorter, longer or level."""

from typing import Any

from tiltyard.builder._language import scene
from tiltyard.builder._language.grammar import geometry, given, require
from tiltyard.builder._language.grammar.actions.building import build
from tiltyard.builder._language.grammar.actions.rearranging import resize, structures
from tiltyard.builder._language.grammar.actions.shapes import count_of
from tiltyard.builder._language.grammar.choices import UNLIKELY, assume, choose, doubt
from tiltyard.builder._language.grammar.clauses.verbs import IN_COLOUR, SHOULD, ClauseRules
from tiltyard.builder._language.grammar.geometry import NOWHERE, extent
from tiltyard.builder._language.grammar.phrases.lexicon import BLOCKS, CELLS
from tiltyard.builder._language.grammar.phrases.places import Beside, implied
from tiltyard.builder._language.grammar.phrases.sizes import Size
from tiltyard.builder._language.grammar.phrases.things import Spec, join
from tiltyard.builder._language.grammar.state import Ref, State
from tiltyard.builder._language.scene import DOWN, SIDES, UP
from tiltyard.worlds.voxel._grid import GROUND, Cell

RULES = ClauseRules()


_GROW = "(extend|continue|lengthen|grow|stretch|expand|increase|build|bring|raise|heighten|widen)"
_SHRINK = "(shorten|shrink|reduce|decrease|trim|cut|chop|lower|knock|take|bring|put)"
_CHANGE = f"([make|get|have|set] Ref [{SHOULD} be])"


@RULES.rule(
    "Ends", "(on|at|from|to|off|in) (each|either|both) (end|ends|side|sides|direction|directions)"
)
def _both_ends(_: State) -> tuple[Cell, ...]:
    return (NOWHERE,)


RULES.define(
    "Ends",
    "Direction|(on|at|from|off) (the|its) direction:Way [end|side]",
    lambda direction: (direction,),
)


RULES.alias("Ends", "(extend|extending|going|growing|add) [it] Ends")
RULES.alias("Ends", "by (add|remove|cutting|trimming|taking) [blocks|them|some] [off|away] Ends")


def _ways(ref: Ref, ends: tuple[Cell, ...]) -> tuple[Cell, ...]:
    if ends != (NOWHERE,):
        require(all(way in scene.FACES for way in ends))
        return ends
    return geometry.both_ways(choose(geometry.long_axes(ref.cells), "In which direction?"))


@RULES.clause("resize", f"{_CHANGE} Size [[,] Ends] {IN_COLOUR} [[in] total]")
@RULES.clause(
    "resize",
    f"({_GROW}|{_SHRINK}) [up|down] Ref [up|down|back]"
    f" (to [be]|(so [that]|until) (it (s|is)|they (re|are))) Size {IN_COLOUR}",
)
def _resize(
    state: State, ref: Ref, size: Size, ends: tuple[Cell, ...] = (), spec: Spec | None = None
) -> State:
    return resize(state, ref, size, _ways(ref, ends), spec)


@RULES.clause(
    "resize",
    f"{_GROW} [up|out] Ref [up] [Ends] [by|with] Growth [[,] other:Ends] {IN_COLOUR}",
    sign=1,
)
@RULES.clause("resize", f"{_GROW} the (height|length) of Ref by Growth", sign=1)
@RULES.clause(
    "resize",
    "(shorten|shrink|reduce|decrease|trim|lower|cut) [down] Ref [down|back] [Ends] by Growth"
    " [other:Ends]",
    sign=-1,
)
@RULES.clause("resize", "(take|bring|knock|chop) Ref down [by] Growth", sign=-1)
@RULES.clause("resize", "Ref minus Growth", sign=-1)
@RULES.clause("resize", "Ref plus Growth", sign=1)
@RULES.clause("resize", "(shorten|shrink|trim) Ref Growth [other:Ends]", sign=-1)
@RULES.clause("resize", "(reduce|decrease|lower) the (height|length) of Ref by Growth", sign=-1)
def _grow(
    state: State,
    ref: Ref,
    growth: Spec,
    sign: int,
    ends: tuple[Cell, ...] = (),
    other: tuple[Cell, ...] = (),
    spec: Spec | None = None,
) -> State:
    require(not (ends and other))
    ways, dimension = _ways(ref, ends or other), "either" if sign < 0 else "length"
    if state.mentions("raise heighten lower height up") and not ways:
        dimension = "height"
        if extent(ref.cells)[1] == 1 and ref.kind == "block":
            assume(UNLIKELY)  # "raise the block" more often means to move it
    elif not (ways or geometry.long_axes(ref.units[0]) or ref.kind == "arm"):
        dimension = "height"
    require(not state.mentions("bring take") or ref.kind != "block" or ref.cells[0][1] == GROUND)
    if ways and ways[0] in SIDES and not geometry.long_axes(ref.cells) and len(ref.cells) > 1:
        doubt("Should the whole side grow, or only one row?")
    spec = join(state, spec or Spec(), Spec(colours=growth.colours))
    return resize(state, ref, Size(dimension, sign * (growth.number or 0)), ways, spec)


@RULES.clause(
    "resize",
    f"{_CHANGE} [a (bit|little) [bit]|a lot|much|even|slightly] Comparative [than other:Ref]"
    f" [[,] Ends] {IN_COLOUR}",
)
def _resize_vaguely(
    state: State, comparative: tuple[str, int], other: Ref | None = None, **rest: Any
) -> State:
    assume(UNLIKELY)  # the next clause often gives the amount
    doubt("By how many blocks?")
    return _resize(state, size=Size(*comparative, like=tuple(other.cells if other else ())), **rest)


RULES.define("Growth", "number:Amount", Spec)
RULES.define(
    "Growth",
    f"(a|an|[another] Count) [more] Colour [{BLOCKS}|1|ones]",
    lambda colour, count=1: Spec(colours=(colour,), number=count),
)


@RULES.clause(
    "resize",
    "(continue|extend|keep|repeat) the [same] [colour|alternating] pattern [going] [Ends]"
    " [for|by|with] Growth [other:Ends]",
)
def _continue_pattern(
    state: State, growth: Spec, ends: tuple[Cell, ...] = (), other: tuple[Cell, ...] = ()
) -> State:
    require(not growth.colours)
    return _grow(state, implied(state), growth, 1, ends, other, Spec(keeps_pattern=True))


@RULES.clause("resize", "Ref by Growth")
def _grow_too(state: State, ref: Ref, growth: Spec) -> State:
    last = given(state.last)
    require(last.function is _grow)
    arguments: dict[str, Any] = {**last.arguments, "ref": ref, "growth": growth}
    return _grow(state, **arguments)


@RULES.clause(
    "resize", f"({_GROW}|{_SHRINK}) [up|down] Ref [up|down|back] to Count [{CELLS}] {IN_COLOUR}"
)
@RULES.clause("resize", "(level|flatten|cut|cap) Ref [off|down] (at|to) Count [blocks] (high|tall)")
@RULES.clause("resize", f"make Ref Count [{BLOCKS}] [instead]")
def _resize_to(state: State, ref: Ref, count: int, spec: Spec | None = None) -> State:
    is_height = state.mentions("down up high tall")
    require(is_height or all(len(scene.varying_axes(unit)) <= 1 for unit in structures(ref)))
    is_flat = extent(ref.cells)[1] == 1 and geometry.long_axes(structures(ref)[0])
    return resize(state, ref, Size("length" if is_flat else "height", count, 0), spec=spec)


@RULES.clause(
    "resize",
    f"({_GROW}|{_SHRINK}) [up|down] Ref [up|down] (to match|(so [that]|until) it matches)"
    f" other:Ref {IN_COLOUR}",
)
@RULES.clause("resize", "make Ref (match|equal|the same as) other:Ref|match Ref to other:Ref")
def _match(state: State, ref: Ref, other: Ref, spec: Spec | None = None) -> State:
    is_flat = extent(ref.cells)[1] == extent(other.cells)[1] == 1
    return resize(
        state, ref, Size("length" if is_flat else "height", like=tuple(other.cells)), spec=spec
    )


@RULES.clause(
    "resize", "factor:Multiply (the Aspect of Ref|Ref [(s|in) Aspect]|(its|their) Aspect) [Ends]"
)
@RULES.clause("resize", "(cut|chop|slice) Ref [down] (in|by|to) half", factor=0.5)
def _scale(
    state: State,
    factor: float,
    ref: Ref | None = None,
    aspect: str = "either",
    ends: tuple[Cell, ...] = (),
) -> State:
    ref = ref or implied(state)
    return resize(state, ref, Size(aspect, 0, factor), _ways(ref, ends))


RULES.words("Multiply", {"double": 2, "triple": 3, "halve": 0.5})


@RULES.clause(
    "resize",
    "(make Ref [all|both] ([the] same height|equal [in] [height]|even|level|equally tall)"
    "|(even|level) (out|up|off) Ref|(even|level) Ref (out|up|off)|(equalise|equalize) Ref)"
    " [[,] how:Levelling]",
)
def _level(state: State, ref: Ref, how: Cell | None = None) -> State:
    towers = [tuple(tower) for tower in scene.components(ref.cells, geometry.both_ways(1))]
    require(len(towers) > 1)
    how = how or choose((UP, DOWN), "Should I build the short ones up, or cut the tall ones down?")
    model = max(towers, key=lambda tower: how[1] * len(tower))
    others = Ref(tuple(tower for tower in towers if len(tower) != len(model)))
    require(others.units)
    return resize(state, others, Size("height", like=model)).about(ref)


_SHORT = "the (short|shorter|shortest|small|smaller) (1|ones|tower|towers)"
_TALL = "the (tall|taller|tallest|big|bigger) (1|ones|tower|towers)"
RULES.words(
    "Levelling", {f"by (add|build [up]|raising|growing|extending) [blocks] [[to] {_SHORT}]": UP}
)
RULES.words(
    "Levelling",
    {f"by (remove|cutting [down]|trimming|shortening|lowering) [blocks] [[from] {_TALL}]": DOWN},
)
RULES.words(
    "Levelling", {"as the (tallest|top most) [1|tower]": UP, "as the shortest [1|tower]": DOWN}
)


@RULES.clause(
    "build",
    "((extend|continue|stretch|grow|run|build) Ref|make Ref (go|run|reach|stretch|extend))"
    f" [heading:Direction] Limit {IN_COLOUR}",
)
def _extend_to(
    state: State, ref: Ref, limit: Spec, heading: Cell | None = None, spec: Spec | None = None
) -> State:
    limit = join(state, join(state, limit, Spec(heading=heading)), spec or Spec())
    axes = scene.varying_axes(ref.cells)
    way = limit.heading or choose(
        geometry.both_ways(axes[0]) if len(axes) == 1 else SIDES, "In which direction?"
    )
    require(len(axes) < 2)
    return build(state, limit._replace(place=Beside(Ref.of(ref.cells), (way,)), heading=way))


@RULES.clause("resize", "(turn|make|build|grow|extend) [up] Ref [up] into Spec|make Ref Spec")
def _grow_into(state: State, ref: Ref, spec: Spec) -> State:
    require(not spec.colours or set(spec.colours) == set(state.blocks(ref.cells).values()))
    rest = spec._replace(shape=None, copies=None, colours=None)
    if spec.shape == "row":
        require(
            extent(ref.cells)[1] == 1
            and not any(rest._replace(number=None, length=None, heading=None))
        )
        return resize(state, ref, Size("length", given(count_of(spec)), 0), (given(spec.heading),))
    require(spec.shape in ("tower", "wall") and not any(rest._replace(number=None, height=None)))
    height = count_of(spec) if spec.shape == "tower" else spec.height
    return resize(state, ref, Size("height", given(height), 0))
