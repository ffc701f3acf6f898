"""Phrases for what is to be built: "a hollow 4 x 4 red square", "two more"."""

from typing import NamedTuple

from tiltyard.builder._language.grammar import require
from tiltyard.builder._language.grammar.choices import doubt
from tiltyard.builder._language.grammar.geometry import axis_of, opposite
from tiltyard.builder._language.grammar.parser import Grammar
from tiltyard.builder._language.grammar.phrases.lexicon import BLOCKS, CELLS
from tiltyard.builder._language.grammar.phrases.places import Place
from tiltyard.builder._language.grammar.phrases.sizes import Size
from tiltyard.builder._language.grammar.state import State, Unit, merge
from tiltyard.worlds.voxel._grid import Cell

RULES = Grammar()


class Spec(NamedTuple):
    """New blocks, and where they go. A field is None where nothing is said."""

    shape: str | None = None  # None for loose blocks
    colours: tuple[int, ...] | None = None  # several are used in turn
    is_repeated: bool | None = None  # the colours alternate
    first_colour: int | None = None
    number: int | None = None  # of blocks
    copies: int | None = None  # of the shape
    is_plural: bool | None = None
    is_more: bool | None = None
    is_anaphor: bool | None = None  # "a blue one" or "another", whose noun is an earlier one
    keeps_pattern: bool | None = None
    height: int | None = None
    length: int | None = None
    width: int | None = None
    size: Size | None = None  # as compared with other blocks
    sides: tuple[int, ...] | None = None  # as in "3 x 2"
    is_hollow: bool | None = None
    is_upright: bool | None = None
    heading: Cell | None = None
    axis: int | None = None
    edge: Cell | None = None  # of the grid, to run along
    place: Place | None = None
    starts_there: bool | None = None  # the place is the first cell's, not the middle's
    until: Unit | None = None  # cells to build up to
    gap: int | None = None  # between it and what it is placed by
    on_ground: bool | None = None
    is_each: bool | None = None
    is_centred: bool | None = None
    is_level: bool | None = None  # it is to end as high as the other towers

    @property
    def is_sized(self) -> bool:
        return bool(self.number or self.height or self.length or self.width or self.sides)


_SHAPES = {
    "tower": (
        "tower|column|stack|pole|post|vertical (line|row)",
        "towers|columns|stacks|posts|legs",
    ),
    "row": ("row|line|strip|bar|beam|path|arm", "rows|lines"),
    "wall": ("wall|fence", "walls"),
    "slab": ("square|rectangle|platform|slab|ground|base|patch|pad|area|grid|carpet", "squares"),
    "cube": ("cube", "cubes"),
    "ring": ("ring|border|frame|outline|square (ring|outline|frame)", "rings"),
    "layer": ("layer|level|storey|story|tier|course", "layers|levels|storeys|stories"),
    "roof": ("roof|lid|ceiling", "roofs"),
    "bridge": ("bridge", "bridges"),
    "stairs": ("staircase|stairs|stairway|set of (stairs|steps)", "staircases"),
    "pyramid": ("pyramid", "pyramids"),
    "plus": ("(plus|cross) [sign|shape]", "crosses"),
    "diagonal": ("diagonal [line|row]", "diagonals"),
}
for _shape, (_singular, _plural) in _SHAPES.items():
    RULES.define("Shape", _singular, Spec, shape=_shape)
    RULES.define("Shapes", _plural, Spec, shape=_shape)
RULES.define("Kind", "block|piece|tile|cap", Spec, is_plural=False)
RULES.define("Kind", "1", Spec, is_plural=False, is_anaphor=True)
RULES.define("Kind", "blocks|cubes|ones|pieces|tiles|caps", Spec, is_plural=True)
RULES.alias("Kind", "Shape|Shapes|Hue")


@RULES.rule("Kind", "cube")
def _cube(state: State) -> Spec:
    if state.mentions("build make blocks") and not state.mentions("cubes"):
        doubt("Is the cube one block? If not, how large is it?")
    return Spec(is_plural=False)


RULES.define("Hue", "Colour [coloured]", lambda colour: Spec(colours=(colour,)))
RULES.define(
    "Hue",
    "(alternating|alternate|so [that] it alternates|that alternates) [between|colours] Sequence",
    lambda sequence: Spec(colours=sequence, is_repeated=True),
)
RULES.define(
    "Hue",
    f"Sequence [{BLOCKS}] [,] (alternating|alternately|repeating|and so on|etc)",
    lambda sequence: Spec(colours=sequence, is_repeated=True),
)
RULES.define("Run", f"[a|an|another] Colour [{BLOCKS}|1]", lambda colour: (colour,))
RULES.define("Run", f"Count [more] Colour [{BLOCKS}|ones]", lambda count, colour: (colour,) * count)
_THEN = "[,|[,] (and|then|and then|followed by)]"
RULES.define("Sequence", f"Run {_THEN} other:Run", lambda run, other: run + other)
RULES.define("Sequence", f"Sequence {_THEN} Run", lambda sequence, run: sequence + run)
_AT_FOOT = "((on|at) [the] bottom|at the base|first)"
_IN_MIDDLE = "(in [the] (middle|centre)|next)"
_AT_TOP = "((on|at) [the] top|last)"
RULES.define(
    "Stack",
    f"Run {_AT_FOOT} {_THEN} [middle:Run [{_IN_MIDDLE}] {_THEN}] top:Run [{_AT_TOP}]",
    lambda run, top, middle=(): run + middle + top,
)
RULES.define(
    "Stack",
    f"top:Run {_AT_TOP} {_THEN} [middle:Run [{_IN_MIDDLE}] {_THEN}] Run {_AT_FOOT}",
    lambda run, top, middle=(): run + middle + top,
)

RULES.alias("Trait", "Hue")
RULES.alias("Trait", "Measure")
RULES.define("Trait", "number:Count block", Spec)
RULES.define("Trait", "length:Count step", Spec, shape="stairs")
RULES.define("Trait", "more|extra|additional|further", Spec, is_more=True)
RULES.define(
    "Trait", "new|single|straight|little|small|simple|full|whole|complete|matching|parallel", Spec
)
RULES.define("Trait", "hollow|empty", Spec, is_hollow=True)
RULES.define("Trait", "solid|filled [in]", Spec, is_hollow=False)
RULES.define("Trait", "flat|horizontal", Spec, is_upright=False)
RULES.define("Trait", "vertical|upright", Spec, is_upright=True)
RULES.alias("Trait", "Axis")

RULES.define("Measure", f"height:Count [{CELLS}] (tall|high|in height)", Spec)
RULES.define("Measure", f"length:Count [{CELLS}] (long|in length)", Spec)
RULES.define("Measure", f"width:Count [{CELLS}] (wide|across)", Spec)
RULES.define("Measure", "[a] height [of] height:Count|[a] length [of] length:Count", Spec)
RULES.define(
    "Measure",
    "[size] a:Count (x|by) b:Count [(x|by) c:Count]",
    lambda **n: Spec(sides=(*n.values(),)),
)
RULES.define(
    "Measure", "[a] (side|sides|size) [length] [of] Count", lambda count: Spec(sides=(count, count))
)


@RULES.rule("Axis", "[from] [the] Side [to [the]] other:Side")
def _axis(_: State, side: Cell, other: Cell) -> Spec:
    require(side == opposite(other))
    return Spec(heading=other, axis=axis_of(side))


@RULES.rule("Kind", "one:Trait [,] other:Kind")
@RULES.rule("Spec", "one:Spec [,|and] other:Detail")
@RULES.rule("Details", "one:Details [,] other:Detail")
def join(_: State, one: Spec, other: Spec) -> Spec:
    require(not (one.place and other.place))
    return merge(one, other)


@RULES.rule("Thing", "(a|an) Kind", count=1)
@RULES.rule("Thing", "another [Count] Kind|a (second|third|fourth|final|last) Kind", is_more=True)
@RULES.rule("Thing", "Count Kind")
def _counted(_: State, kind: Spec, count: int = 1, is_more: bool | None = None) -> Spec:
    require(kind.shape != "cube" or count == 1)
    if kind._replace(colours=None, is_more=None) == Spec("slab") and count > 1:  # "3 red squares"
        kind = kind._replace(shape=None)
    if kind.shape:
        return merge(kind, Spec(copies=count, is_more=is_more))
    require(not (kind.is_plural and count == 1 and not kind.number))
    if kind.is_anaphor and count == 1:  # "a blue one" may yet turn out to be a tower
        return kind._replace(is_plural=None, is_more=is_more)
    if kind.sides:  # "a red 3 x 3"
        return kind._replace(shape="slab" if len(kind.sides) == 2 else "cube")
    return merge(kind, Spec(number=count, is_more=is_more))._replace(is_plural=None)


@RULES.rule("Thing", "Kind")
def _bare(_: State, kind: Spec) -> Spec:
    require(kind._replace(is_anaphor=None) != Spec(is_plural=False))
    if kind.is_plural is False:
        return kind._replace(number=kind.number or (None if kind.is_anaphor else 1), is_plural=None)
    return kind


RULES.define("Thing", "number:Count", Spec)
RULES.define("Thing", "number:Count (more|extra)|another number:Count [more]", Spec, is_more=True)
RULES.define("Thing", "another", Spec, is_more=True, is_anaphor=True)
RULES.define("Thing", "(more|enough) [blocks]", Spec, is_plural=True, is_more=True)
RULES.define(
    "Thing", "colours:Sequence", lambda colours: Spec(colours=colours, number=len(colours))
)
RULES.alias("Spec", "Thing")
RULES.alias("Details", "Detail")
