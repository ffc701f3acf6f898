"""Building on, around and between blocks that stand already."""

from itertools import product

from tiltyard.builder._language.grammar.places import line
from tiltyard.builder._language.grammar.referents import Referent, read_referent
from tiltyard.builder._language.grammar.state import (
    DoubtError,
    State,
    need,
    spread,
)
from tiltyard.builder._language.grammar.things import Thing
from tiltyard.builder._language.scene import (
    DOWN,
    FACES,
    SIDES,
    UP,
    pieces,
    step,
)
from tiltyard.worlds.voxel._grid import GROUND, WIDTH, Cell, in_zone


def attach(thing: Thing, them: Referent, way: Cell, state: State, gap: int = 0) -> State:
    """Build on one side of some blocks: a line from their one end, or a piece at each end."""
    own = set(them.cells)
    ends = [cell for cell in them.cells if step(cell, way) not in own]
    if thing.shape == "layer":
        thing, them = thing._replace(shape=None), them._replace(quantifier="each")
    need(
        thing.shape in (None, "tower", "row")
        and (thing.shape != "row" or way in SIDES or len(ends) > 1)
    )
    is_upright = thing.shape == "tower" and way in SIDES
    if them.quantifier == "each" or (them.quantifier and thing.number == 1):
        ends = [
            end for end in ends if step(end, way) not in state.world and in_zone(*step(end, way))
        ]
        need(not is_upright and thing.shape != "row")
        count = thing.number or 1
    elif len(ends) == 1 or (way in SIDES and spread(ends) == [1] and thing.shape):
        ends, count = [min(ends)], thing.number or 0
        need(ends[0][1] == GROUND or not (is_upright or len(spread(them.cells)) > 1))
        if not count and way == DOWN:
            count = ends[0][1] - GROUND
    else:
        ends = [
            end for end in ends if step(end, way) not in state.world and in_zone(*step(end, way))
        ]
        need(thing.number in (None, len(ends)) and thing.shape != "tower" and way not in SIDES)
        need(thing.shape != "row" or (len(spread(ends)) == 1 and len(pieces(ends)) == 1))
        need(way == UP or all(y == GROUND + 1 for _, y, _ in ends))  # else: down to the ground?
        count = 1
    need(ends and count)
    need(thing.colour or all(state.world[cell] == state.world[ends[0]] for cell in state.placed))
    placed: list[Cell] = []
    for end in ends:
        cells = line(step(end, way, 1 + gap), UP if is_upright else way, count)
        state = state.place(cells, thing.colour or state.world[end])
        placed += state.placed
    return state.having_placed(placed)


def surround(thing: Thing, them: Referent, state: State) -> State:
    need(
        len(them.cells) == 1
        and (thing.shape, thing.number) in ((None, 4), (None, 8), ("ring", 8), ("ring", None))
    )
    ways = (
        SIDES
        if thing.number == 4
        else [(x, 0, z) for x, z in product((-1, 0, 1), repeat=2) if x or z]
    )
    return state.place([step(them.cells[0], way) for way in ways], colour_of(thing))


def bridge(thing: Thing, ends: str, state: State) -> State:
    """Fill the straight gap between two things."""
    parts = pieces(read_referent(ends, state).cells)
    need(len(parts) == 2)
    far_side, gaps = set(parts[1]), []
    for cell, way in product(parts[0], FACES):
        ray = line(step(cell, way), way, WIDTH)
        length = next((n for n, other in enumerate(ray) if other in state.world), 0)
        if length and ray[length] in far_side:
            gaps.append(ray[:length])
    cells = [cell for gap in gaps for cell in gap]
    need(cells and thing.number in (None, len(cells)) and (len(gaps) == 1 or thing.number))
    need(thing.shape in (None, "tower" if spread(cells) == [1] else "row"))
    return state.place(cells, colour_of(thing))


def on_sides(thing: Thing, them: Referent, ways: tuple[Cell, ...], state: State) -> State:
    need(len(them.cells) == 1 and not thing.shape and thing.number in (1, None, len(ways)))
    cells = [step(them.cells[0], way) for way in ways]
    return state.place([c for c in cells if in_zone(*c) and c not in state.world], colour_of(thing))


def colour_of(thing: Thing) -> int:
    if thing.colour is None:
        raise DoubtError("Which colour should the blocks be?")
    return thing.colour
