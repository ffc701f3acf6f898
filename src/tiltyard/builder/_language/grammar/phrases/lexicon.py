"""Colours, numbers and directions, and the classes of words that several rules share."""

from tiltyard.builder._language.grammar import require
from tiltyard.builder._language.grammar.choices import LESS_LIKELY, SLIGHT, choose
from tiltyard.builder._language.grammar.geometry import axis_of
from tiltyard.builder._language.grammar.parser import Grammar
from tiltyard.builder._language.scene import DOWN, EAST, NORTH, SOUTH, UP, WEST, step
from tiltyard.builder._language.text import ORDINALS
from tiltyard.worlds.voxel._grid import COLOURS, Cell, colour_number

RULES = Grammar()


BLOCKS = "(block|blocks|cube|cubes)"
CELLS = (
    f"({BLOCKS}|space|spaces|square|squares|cell|cells|step|steps|tile|tiles|unit|units|spot|spots"
    "|place|places|position|positions|level|levels|layer|layers|row|rows|column|columns|notch)"
)
GRID = "([the] [whole|entire] [build|building] (grid|world|area|space|plot|canvas|room|scene))"
GROUND_LEVEL = "([the] ground [level])"
THAT_IS = "((that|which) (is|are|s))"
NEXT_TO = "(next to|beside|adjacent to|touching|alongside|[up|flush] against|by the side of)"
EDGE = "(edge|border|boundary)"

RULES.words("Colour", {name: colour_number(name) for name in COLOURS})
RULES.alias("Colour", "(dark|light|bright|solid) Colour")
RULES.words("Ordinal", {word: n for n, word in enumerate(ORDINALS)})
RULES.words("Count", {"[a] (couple|pair) [of]": 2, "half a dozen": 6, "a dozen": 12})
RULES.words("Count", {"a single": 1})
RULES.alias("Integer", "Number")
RULES.define("Integer", "minus Number", lambda number: -number)


@RULES.rule("Count", "Number")
def _count(_: object, number: int) -> int:
    require(number)
    return number


RULES.words("Amount", {f"(a|an|another|a single) {CELLS}": 1})
RULES.alias("Amount", f"[another] Count [more] [{CELLS}] [more]")

RULES.words("Compass", {"north": NORTH, "east": EAST, "south": SOUTH, "west": WEST})
RULES.words("Compass", {"left [hand]": WEST, "right [hand]": EAST})
RULES.alias("Bearing", "Compass")
RULES.words("Bearing", {"front|near": SOUTH, "back|rear": NORTH})
RULES.alias("Side", "Bearing")
RULES.words("Side", {"far": NORTH})  # but "the far left" is no diagonal
RULES.words("Level", {"top|upper": UP, "bottom|lower": DOWN})
RULES.alias("Way", "Side|Level")


@RULES.rule("Diagonal", "side:Bearing other:Bearing")
def _diagonal(_: object, side: Cell, other: Cell) -> Cell:
    require(axis_of(side) != axis_of(other))
    return step(side, other)


# A direction of movement.
RULES.alias("Direction", "(forward|forwards|back|backwards|sideways) [,] Direction")
RULES.alias("Direction", "[further|over|out] Compass")
RULES.alias("Direction", "[further|over|out|off] (to|towards) [the|my|your|its] [far] Side [side]")
RULES.alias("Direction", "[diagonally] [(to|towards) the] Diagonal")
RULES.words("Direction", {"up|higher [up]|up (in|into) the air": UP, "down|lower [down]": DOWN})
RULES.words("Direction", {"(towards|closer to) (me|us)": SOUTH})
RULES.words("Direction", {"[further] (away|back) from (me|us)|further (away|back)": NORTH})


@RULES.rule("Direction", "forward|forwards", costs=(0, SLIGHT))
@RULES.rule("Direction", "back|backward|backwards", costs=(0, LESS_LIKELY))
def _ahead_or_back(_: object, costs: tuple[float, float]) -> Cell:
    return choose({NORTH: costs[0], SOUTH: costs[1]}, "Is that to the north or to the south?")


WHICH = "Which blocks do you mean?"
