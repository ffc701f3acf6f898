"""Clauses that put a thing somewhere."""

import re
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from tiltyard.builder._language.grammar import places
from tiltyard.builder._language.grammar.attaching import (
    attach,
    bridge,
    colour_of,
    on_sides,
    surround,
)
from tiltyard.builder._language.grammar.places import line
from tiltyard.builder._language.grammar.referents import Referent, read_referent
from tiltyard.builder._language.grammar.state import (
    CELLS,
    COLOUR,
    GRID,
    NUMBER,
    SIDE,
    SIDEWAYS,
    DoubtError,
    NotPlainError,
    State,
    first_group,
    match,
    need,
    spread,
    take,
)
from tiltyard.builder._language.grammar.things import THING_WORD, Thing, read_thing
from tiltyard.builder._language.scene import (
    DOWN,
    FACES,
    NORTH,
    SIDES,
    SOUTH,
    UP,
    furthest,
    step,
)
from tiltyard.worlds.voxel._grid import GROUND, RADIUS, WIDTH, Cell

_VERB = "(?:put|placed?|build|add|make|set|stack|stacked|tower|form|line)(?: up| down| out)?"
_STACKED = (
    "(?:stacked |1 )?on top of (?:each other|1 another|the other)|1 above the other"
    "|(?:stacked )?(?:vertically|in a (?:vertical )?(?:stack|column|tower))(?: stacked)?"
    "|stacked|going up"
)
_IN_A_ROW = r"horizontally|in a (?:horizontal |straight )?(?:row|line)|side by side"
_GOING = "(?:going|heading|pointing|running|extending|stretching|leading|that (?:goes|runs|points))"
_HEADING = (
    rf"(?:{_GOING} )?(?:from )?(?:the )?{SIDE} to (?:the )?({SIDE})"
    rf"|(?:{_GOING} (?:out )?(?:to |towards )?|towards )(?:the )?({SIDE})"
)
_LATE_MEASURE = rf" (?:that is )?{NUMBER} (?:blocks? )?(?:tall|high|long)$"
_ABOVE = "on top of|on the top(?: face| side)? of|to the top of|above|over|on|to"
_BESIDE = rf"(?:(?:to|on|against|at|touching) )?(?:the )?({SIDE})(?: hand)?(?: side| face| end)? of"


class Order(NamedTuple):
    thing: Thing
    where: str
    heading: Cell | None
    starts_there: bool  # the place is the row's first cell, not its middle


def build(clause: str, state: State) -> State:
    """Read "put THING PLACE" or "PLACE put THING"."""
    if found := match(rf"(?:(.+?) )??({_VERB}) ((?:an?|another|{NUMBER}|{COLOUR})\b.*)", clause):
        front, verb, rest = found.groups("")
    else:
        need(
            state.is_first or (state.placed and not state.is_adrift)
        )  # the verb is understood, or carries over
        front, verb, rest = "", "", clause
    need(verb not in ("build", "make") or not re.match(rf"an? {COLOUR} cube\b", rest))  # 1 or 8?
    if late := re.search(_LATE_MEASURE, rest):
        rest = rest[: late.start()]
    longest = re.match(rf"(?:{THING_WORD}(?: |$))+", rest)
    words = longest[0].split() if longest else []
    for cut in range(len(words), 0, -1):
        named = " ".join(words[:cut])
        try:
            need(not re.match(" (?:of|with|made) ", rest[len(named) :]))
            thing = read_thing(named + (late[0] if late else ""))
            return _carry_out(_order(verb, thing, f"{front} {rest[len(named) :]}"), state)
        except NotPlainError:
            continue
    raise NotPlainError


def _order(verb: str, thing: Thing, rest: str) -> Order:
    stacked, rest = take(_STACKED, rest)
    in_a_row, rest = take(_IN_A_ROW, rest)
    heading, rest = take(_HEADING, rest)
    starting, rest = take("starting|beginning|that starts", rest)
    if stacked or (verb.startswith(("stack", "tower")) and thing.number != 1 and not in_a_row):
        need(thing.shape in (None, "tower"))
        thing = thing._replace(shape="tower")
    elif in_a_row or verb == "line up" or (heading and not thing.shape):
        need(thing.shape in (None, "row"))
        thing = thing._replace(shape="row")
    need(not heading or thing.shape in ("row", "wall"))
    way = SIDEWAYS[first_group(heading)] if heading else None
    return Order(thing, rest, way, bool(starting or (heading and not heading[1])))


def _carry_out(order: Order, state: State) -> State:
    thing, where = order.thing, order.where
    on_ground, without_ground = take("(?:flat )?on the ground", where)
    try:
        return _on_the_grid(order._replace(where=without_ground), state)
    except NotPlainError:
        after = _by_blocks(order._replace(where=without_ground), state)
    need(not on_ground or min(y for _, y, _ in after.placed) == GROUND)
    need(not (on_ground and thing.shape != "tower" and 1 in spread(after.placed)))
    return after


def _on_the_grid(order: Order, state: State) -> State:
    thing, where, heading, _ = order
    if corners := places.read_corners(where, state.world):
        need(thing.shape == "tower" or thing.number == 1 or (not thing.shape and not thing.number))
        order = order._replace(thing=thing._replace(number=thing.number or 1))
        need(thing.number or not thing.shape)
        cells = [cell for corner in corners for cell in _figure(order, corner)]
        return state.place(cells, colour_of(thing))
    if found := match(rf"(?:(.+) )?(?:along|across|on) {places.EDGE}(?: (.+))?", where):
        edge, side, start = found[2], SIDEWAYS[found[2]], found[1] or found[3]
        need(thing.shape == "row" or (not thing.shape and " on " not in f" {where}"))
        if not start:
            return state.place(places.along_edge(side, thing.number or WIDTH), colour_of(thing))
        start = re.sub(rf"the ({SIDE}) (?:corner|end)$", lambda end: _corner(edge, end[1]), start)
        corner = places.read_spot(start)
        need(corner in places.CORNERS and corner in places.along_edge(side) and thing.number)
        way = (0, 0, -corner[2] // RADIUS) if side[0] else (-corner[0] // RADIUS, 0, 0)
        need(heading in (None, way))
        return state.place(line(corner, way, thing.number or 0), colour_of(thing))
    if not match(f"|anywhere|somewhere|(?:on|in) {GRID}", where):
        # After another clause, "the middle" is more often that of what was just built.
        need(not (state.placed and where.endswith(("middle", "centre"))))
        return state.place(_figure(order, places.read_spot(where)), colour_of(thing))
    need(state.is_first and (thing.shape or not state.world))
    spots = product(range(-RADIUS, RADIUS + 1), [GROUND], range(-RADIUS, RADIUS + 1))
    for spot in sorted(spots, key=lambda spot: spot[0] ** 2 + spot[2] ** 2):
        cells = _figure(order, spot)
        if state.world.keys().isdisjoint(cells):
            if state.world and not where.endswith("where"):
                raise DoubtError("Where should it go?")
            return replace(state.place(cells, colour_of(thing)), is_adrift=True)
    raise NotPlainError


def _corner(edge: str, end: str) -> str:
    return f"the {end} {edge}" if edge in ("east", "west") else f"the {edge} {end}"


def _figure(order: Order, spot: Cell) -> list[Cell]:
    (shape, _, count, sides), _, heading, starts_there = order
    runs_south = heading in (NORTH, SOUTH) if heading else bool(spot[0] and not spot[2])
    if shape == "cube":
        return places.box_at(spot, (sides[0], sides[1], sides[2]))
    if shape == "wall":
        return places.box_at(
            spot, (1, sides[1], sides[0]) if runs_south else (sides[0], sides[1], 1)
        )
    if sides:
        return places.box_at(spot, (sides[0], 1, sides[1]))
    if count is None or not (shape in ("tower", "row") or (not shape and count == 1)):
        raise NotPlainError
    if shape != "row":
        return line(spot, UP, count)
    if heading and (starts_there or spot in places.CORNERS):
        return line(spot, heading, count)
    return places.box_at(spot, (1, 1, count) if runs_south else (count, 1, 1))


def _by_blocks(order: Order, state: State) -> State:
    thing, where, heading = order.thing, order.where, order.heading
    if match("on (?:the )?top|above", where):
        where = "on top of it" if state.placed else "on top of the structure"
    if heading:
        return _row_from(order, heading, state)
    if found := match("(?:in |in the (?:gap|space) )?between (.+)", where):
        return bridge(thing, found[1], state)
    if found := match("around (.+)", where):
        return surround(thing, read_referent(found[1], state), state)
    if found := match(
        "(?:on|to) (?:every side|(?:each|every) face|all(?: 6)? faces) of (.+)", where
    ):
        return on_sides(thing, read_referent(found[1], state), FACES, state)
    if found := match(
        "(?:on|to) (?:each side|all(?: 4)? sides|each of the 4 sides) of (.+)", where
    ):
        return on_sides(thing, read_referent(found[1], state), SIDES, state)
    both = rf"(?:to|on) (?:both )?the ({SIDE}) and (?:the )?({SIDE})(?: sides?)? of (.+)"
    if found := match(both, where):
        need(thing.number == 1)
        ways = SIDEWAYS[found[1]], SIDEWAYS[found[2]]
        return on_sides(thing, read_referent(found[3], state), ways, state)
    if found := match("(?:above and under|under and above|on top of and under) (.+)", where):
        return on_sides(thing, read_referent(found[1], state), (UP, DOWN), state)
    distance, where = take(rf"^({NUMBER}) {CELLS}", where)
    way, them = _side_of(where, state)
    return attach(thing, them, way, state, int(distance[1]) - 1 if distance else 0)


def _side_of(where: str, state: State) -> tuple[Cell, Referent]:
    if found := match(rf"{_BESIDE} (.+)", where):
        return SIDEWAYS[found[1]], read_referent(found[2], state)
    if found := match(rf"(?:to|on) its ({SIDE})(?: side)?", where):
        return SIDEWAYS[found[1]], read_referent("it", state)
    for words, way in ((_ABOVE, UP), ("under", DOWN), ("behind", NORTH), ("in front of", SOUTH)):
        if found := match(f"({words}) (.+)", where):
            them = read_referent(found[2], state)
            need(
                found[1] != "to"
                or spread(them.cells) == [1]
                or re.search("tower|stack|column", where)
            )
            return way, them
    raise NotPlainError


def _row_from(order: Order, heading: Cell, state: State) -> State:
    if found := match("(?:from|off|off of|out of) (.+)", order.where):
        way, them = heading, read_referent(found[1], state)
    else:
        way, them = _side_of(order.where, state)
    ends = furthest(them.cells, way)
    need(order.thing.shape == "row" and order.thing.number and len(ends) == 1)
    cells = line(step(ends[0], way), heading, order.thing.number or 0)
    return state.place(cells, order.thing.colour or state.world[ends[0]])
