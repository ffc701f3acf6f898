"""Phrases that say how new blocks run: "going east", "leaving a gap", "up to the wall"."""

from tiltyard.builder._language.grammar import geometry, require
from tiltyard.builder._language.grammar.geometry import axis_of, opposite
from tiltyard.builder._language.grammar.parser import Grammar
from tiltyard.builder._language.grammar.phrases.lexicon import CELLS, EDGE, GRID, GROUND_LEVEL
from tiltyard.builder._language.grammar.phrases.places import Beside, Spots
from tiltyard.builder._language.grammar.phrases.sizes import Size
from tiltyard.builder._language.grammar.phrases.things import Spec
from tiltyard.builder._language.grammar.state import Ref, State, Unit
from tiltyard.builder._language.scene import DOWN, UP
from tiltyard.worlds.voxel._grid import GROUND

RULES = Grammar()


_GOING = (
    "(going|heading|pointing|running|extending|stretching|leading|sticking|coming|climbing"
    "|rising|ascending|that (goes|runs|points|climbs))"
)
RULES.define("Detail", f"[{_GOING} [out|up]] heading:Direction", Spec)
RULES.alias("Detail", f"[{_GOING}|listed] Axis")
RULES.define(
    "Detail", "[going] [from] [the] (bottom|ground) (to [the] top|up)", Spec, heading=UP, axis=1
)
RULES.define(
    "Detail", "[going] [from] [the] top (to [the] bottom|down)", Spec, heading=DOWN, axis=1
)
RULES.define("Detail", f"[{_GOING}] along the (x axis)", Spec, axis=0)
RULES.define("Detail", f"[{_GOING}] along the (z axis)", Spec, axis=2)
RULES.define("Detail", f"[{_GOING}] along the edge:Side ({EDGE}|side)", Spec)
RULES.define("Detail", "(starting|beginning|that starts) Place", Spec, starts_there=True)
RULES.define(
    "Detail",
    f"[starting|beginning|{_GOING} [out]] from Spots",
    lambda spots: Spec(place=Spots(spots), starts_there=True),
)
RULES.define(
    "Detail",
    "[starting|beginning] from Coordinates",
    lambda coordinates: Spec(place=Spots((coordinates,)), starts_there=True),
)
RULES.define(
    "Detail",
    f"[starting|beginning|{_GOING} [out]] (from|off [of]|out of|out from) Ref",
    lambda ref: Spec(place=Beside(ref, ()), starts_there=True),
)
RULES.alias("Detail", "Gapped")
RULES.define("Detail", "place:Away", Spec)
_BETWEEN = "[[in] between [them]]"
RULES.define(
    "Gapped",
    f"(with|leaving|leave) (a gap of gap:Amount|[a] gap:Amount [empty] gap) {_BETWEEN}",
    Spec,
)
RULES.define(
    "Gapped", f"(with|leaving|leave) gap:Count [empty|blank|free] {CELLS} {_BETWEEN}", Spec
)
RULES.define("Gapped", f"(with|leaving|leave) (a|an) [empty] (gap|space) {_BETWEEN}", Spec, gap=1)
RULES.define("Gapped", "(with no|without a) gap", Spec, gap=0)

_UNTIL = (
    "([all the way] [down|up|out|over] to|(until|till|so [that]) (it|they|you)"
    " (reach|reaches|hit|hits|touch|touches|meet|meets))"
)
RULES.alias("Detail", "Limit")


@RULES.rule("Limit", f"{_UNTIL} (Spots|spots:OneCell)")
def _until_spot(_: State, spots: Unit) -> Spec:
    return Spec(until=spots)


RULES.define("OneCell", "Coordinates", lambda coordinates: (coordinates,))
RULES.define("Limit", f"{_UNTIL} the ground", Spec, until=(), heading=DOWN)
RULES.define("Limit", f"{_UNTIL} the [far] ({EDGE}|wall|end) [of {GRID}]", Spec, until=())
RULES.define("Limit", f"{_UNTIL} the heading:Side ({EDGE}|wall) [of {GRID}]", Spec, until=())
RULES.define("Limit", f"{_UNTIL} Ref", lambda ref: Spec(until=tuple(ref.cells)))

_SO = "(so [that]|until|till)"
_THEY_ARE = "((they|both|the towers) [re|are] [both|all])"
RULES.define(
    "Detail",
    f"{_SO} ({_THEY_ARE} ([the] same height|level|even|equal)|they match)"
    "|to (match|even them (out|up))",
    Spec,
    is_level=True,
)


@RULES.rule("Detail", f"({_SO} it (s|is)|to make it) Size [[in] total]")
@RULES.rule("Detail", f"({_SO} it matches|to match) Ref")
def _until_size(_: State, size: Size | None = None, ref: Ref | None = None) -> Spec:
    size = size or Size("height", like=tuple(ref.cells if ref else ()))
    require(size.is_height and (size.like or not size.times))
    top = GROUND - 1 + size.apply(geometry.extent(size.like)[1] if size.like else 0)
    return Spec(is_level=True, until=((0, top, 0),))


_MADE_OF = "(of|with|using|use|in|from|[made] (out of|of|from|with))"
_IS = "((that|which|it) (is|s|should be)|they should be|make (it|them))"


@RULES.rule("Detail", f"{_MADE_OF} Thing")
def _made_of(_: State, thing: Spec) -> Spec:
    require(not thing.shape)
    if thing.colours and len(thing.colours) > 1 and not thing.is_repeated:
        return Spec(colours=thing.colours, number=thing.number)
    return thing._replace(
        is_plural=None, is_anaphor=None, number=thing.number or (1 if thing.is_anaphor else None)
    )


RULES.alias("Detail", f"[{_IS}|all|also|both|but [in|make (it|them)]] Hue")
RULES.alias("Detail", f"[{_IS}|of|with|each] Measure")
RULES.alias("Detail", f". ({_IS} (Hue|hue:Measure))")
RULES.define(
    "Detail", "[.] (use|using) number:Count [blocks]|number:Count blocks [in] [total]", Spec
)
RULES.define("Detail", "[.] [(going|that goes)] colours:Sequence", Spec)
RULES.define("Detail", "[.|with] colours:Stack", Spec)
RULES.define(
    "Detail",
    "(starting|beginning|start) with first_colour:Colour"
    "|first_colour:Colour (first|(on|at) [the] bottom)",
    Spec,
)
RULES.define(
    "Detail",
    "[in the] [dead|exact] (centre|middle)|centred|centered|halfway",
    Spec,
    is_centred=True,
)
RULES.define("Detail", "[with|of] length:Count steps", Spec, shape="stairs")
RULES.define(
    "Detail",
    "(starting|beginning|start) with Colour (on|at|from) the Way [end|side]",
    lambda colour, way: Spec(first_colour=colour, heading=opposite(way), axis=axis_of(way)),
)
RULES.define("Detail", "each|apiece|on each", Spec, is_each=True)
RULES.define(
    "Detail",
    "[in|of] (the same|same|matching|its own|their own) (colour|colours)|in that order",
    Spec,
)
RULES.define(
    "Detail",
    "hollow|(empty|hollow) (inside|in the middle)|[the] outline only",
    Spec,
    is_hollow=True,
)
RULES.define("Detail", "solid|filled [in]", Spec, is_hollow=False)
RULES.define("Detail", "[lying] flat|horizontally|sideways|side by side", Spec, is_upright=False)
RULES.define(
    "Detail", f"[only] (on|at|along) {GROUND_LEVEL} [only]|ground level only", Spec, on_ground=True
)
RULES.define("Detail", f"(on|in) {GRID}|touching [it]|parallel to it", Spec)
RULES.define("Detail", "vertically|upright|standing up", Spec, is_upright=True)
RULES.define(
    "Detail",
    "stacked [up]|[stacked|1] on top of (each other|1 another|the other)",
    Spec,
    is_upright=True,
)
RULES.define(
    "Detail",
    "(in|as|to (make|form)|forming|making) (a|an) thing:Kind",
    lambda thing: _shaped(thing),
)
RULES.define("Detail", "[sitting|standing|resting|lying|floating|hanging] place:Place", Spec)
RULES.define("Detail", "[in] [the] same colour as the (1|block) under [it|them]", Spec)
RULES.alias("Detail", "Patterned")
RULES.define(
    "Patterned",
    "(keeping|continuing|following|keep|to (keep|continue)|in|with) [up] the [same]"
    " [colour|alternating] (pattern|alternation) [going]",
    Spec,
    keeps_pattern=True,
)


def _shaped(thing: Spec) -> Spec:
    require(thing.shape)
    return thing


@RULES.rule("Detail", "[in|of] [the] same colour as Ref|matching [the colour of] Ref")
def _same_colour(state: State, ref: Ref) -> Spec:
    colours = set(state.blocks(ref.cells).values())
    require(len(colours) == 1)
    return Spec(colours=(*colours,))


@RULES.rule("Detail", f"[{_IS}|but|of|with] Size")
def _sized(_: State, size: Size) -> Spec:
    require(size.times)
    return Spec(size=size)


RULES.define("Detail", "[of|with] [the] same Aspect", lambda aspect: Spec(size=Size(aspect)))
