"""Places on the ground, and how figures are laid out at them."""

from itertools import product

from tiltyard.builder._language.grammar.state import (
    GRID,
    SIDE,
    SIDEWAYS,
    AbsentError,
    NotPlainError,
    match,
    need,
)
from tiltyard.builder._language.scene import EAST, NORTH, SOUTH, UP, World, step
from tiltyard.worlds.voxel._grid import GROUND, RADIUS, WIDTH, Cell, in_zone

CENTRE: Cell = (0, GROUND, 0)
CORNERS = [(x, GROUND, z) for x, z in product((-RADIUS, RADIUS), repeat=2)]
EDGE = rf"the (?:entire |whole )?({SIDE})(?: most)? (?:edge|side|border)(?: of {GRID})?"
COORDINATES = r"cell(?: (?:minus )?\d{1,3}){3}"

_AT = "(?:in|at|on|into|from|to) (?:the )?"
_DEPTHS = {"north": NORTH, "back": NORTH, "far": NORTH, "top": NORTH, "upper": NORTH}
_DEPTHS |= dict.fromkeys(("south", "front", "near", "bottom", "lower"), SOUTH)


def read_spot(phrase: str) -> Cell:
    """Read the centre, a corner, the middle of an edge, or coordinates."""
    if match(_AT + COORDINATES, phrase):
        x, y, z = map(int, phrase.replace("minus ", "-").split()[-3:])
        if not in_zone(x, y, z):
            raise AbsentError(f"({x}, {y}, {z}) is outside the build zone. Where do you mean?")
        return x, y, z
    of_the_grid = rf"(?: square| cell| tile| spot)?(?: of {GRID})?"
    if match(rf"{_AT}(?:exact )?(?:middle|centre){of_the_grid}", phrase):
        return CENTRE
    corner = (
        rf"{_AT}(?:far )?({'|'.join(_DEPTHS)}) (east|west|left|right)(?: most| hand)?(?: corner)?"
    )
    if found := match(corner + of_the_grid, phrase):
        return step(step(CENTRE, _DEPTHS[found[1]], RADIUS), SIDEWAYS[found[2]], RADIUS)
    if found := match(rf"{_AT}(?:middle|centre) of {EDGE}", phrase):
        return step(CENTRE, SIDEWAYS[found[1]], RADIUS)
    raise NotPlainError


def read_corners(phrase: str, world: World) -> list[Cell]:
    """Read "in each corner" or "in the empty corners". Other phrases give none."""
    every = "(?:each|every|all|the(?= 4| [23]? ?(?:empty|free|remaining|other)| corners))"
    kind = "(?: [234]| single)?( empty| free| remaining| other)?(?: [234])?"
    found = match(
        rf"(?:in|at|on) {every}(?: 1)?(?: of)?(?: the)?{kind} corners?(?: of {GRID})?", phrase
    )
    return [corner for corner in CORNERS if found and not (found[1] and corner in world)]


def line(first: Cell, way: Cell, count: int) -> list[Cell]:
    return [step(first, way, n) for n in range(count)]


def along_edge(side: Cell, count: int = WIDTH) -> list[Cell]:
    way = SOUTH if side[0] else EAST
    return line(step(step(CENTRE, side, RADIUS), way, -(count // 2)), way, count)


def box_at(spot: Cell, size: Cell) -> list[Cell]:
    """Centre a box on the spot, and push it back inside the zone."""
    west, _, north = (
        max(-RADIUS, min(at - side // 2, RADIUS + 1 - side))
        for at, side in zip(spot, size, strict=True)
    )
    corners = product(range(west, west + size[0]), [spot[1]], range(north, north + size[2]))
    need(size[0] <= WIDTH and size[2] <= WIDTH)
    return [cell for corner in corners for cell in line(corner, UP, size[1])]
