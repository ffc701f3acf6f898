"""Sizes: "4 tall", "two shorter", "twice as long as the red row"."""

from typing import NamedTuple

from tiltyard.builder._language.grammar import require
from tiltyard.builder._language.grammar.parser import Grammar
from tiltyard.builder._language.grammar.phrases.lexicon import BLOCKS, CELLS
from tiltyard.builder._language.grammar.state import Ref, State, Unit

RULES = Grammar()


class Size(NamedTuple):
    """A size that is given outright, or in terms of the present one or of other blocks'."""

    dimension: str  # "height", "length", "width", "depth", or "either" for "shorter"
    plus: int = 0
    times: float = 1
    like: Unit = ()

    @property
    def is_height(self) -> bool:
        return self.dimension in ("height", "either")

    def apply(self, size: int) -> int:
        require((size * self.times) % 1 == 0)
        return int(size * self.times) + self.plus


RULES.words(
    "Dimension",
    {"tall|high|short|low": "height", "long": "length", "wide": "width", "thick|deep": "depth"},
)
RULES.words("Aspect", {"height": "height", "length": "length", "width": "width", "size": "either"})
RULES.words("Comparative", {"taller|higher": ("height", 1), "lower": ("height", -1)})
RULES.words("Comparative", {"longer": ("length", 1), "shorter|smaller": ("either", -1)})
RULES.words(
    "Comparative",
    {"wider": ("width", 1), "narrower": ("width", -1), "thicker|deeper": ("depth", 1)},
)
RULES.words("Factor", {"twice|double|2 (x|times)": 2, "triple|3 (x|times)": 3, "half": 0.5})
RULES.define(
    "Size", f"Count [{CELLS}] Dimension", lambda count, dimension: Size(dimension, count, 0)
)
RULES.define(
    "Size", f"[a] Aspect [of] Count [{BLOCKS}]", lambda count, aspect: Size(aspect, count, 0)
)


@RULES.rule("Size", "(Amount Comparative|Comparative by Amount) [than Ref]")
def _compared(_: State, amount: int, comparative: tuple[str, int], ref: Ref | None = None) -> Size:
    return Size(comparative[0], comparative[1] * amount, like=tuple(ref.cells) if ref else ())


@RULES.rule("Size", "[Factor] as Dimension [as Ref]")
@RULES.rule("Size", "Factor (the|its|their) dimension:Aspect [of Ref]")
@RULES.rule("Size", "[the] same dimension:Aspect as Ref|the dimension:Aspect of Ref")
@RULES.rule("Size", "(match|matching) (the dimension:Aspect of Ref|Ref (in|s) dimension:Aspect)")
@RULES.rule("Size", "(level|even) with Ref", dimension="height")
def _like(_: State, dimension: str, factor: float = 1, ref: Ref | None = None) -> Size:
    require(ref or factor != 1)
    return Size(dimension, 0, factor, tuple(ref.cells) if ref else ())
