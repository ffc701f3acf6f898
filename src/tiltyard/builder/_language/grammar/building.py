"""Clauses that build: what ("a 3 x 3 red square"), and where (on the grid, or by blocks)."""

import re
from dataclasses import replace
from itertools import product
from math import prod
from typing import NamedTuple

from tiltyard.builder._language import scene
from tiltyard.builder._language.grammar import AmbiguityError, NoParseError, referents
from tiltyard.builder._language.grammar.referents import Selection, box_at, read_referent
from tiltyard.builder._language.grammar.state import ParseState, first_group, match, require, take
from tiltyard.builder._language.lexicon import CELLS, COLOUR, GRID, NUMBER, SIDE, SIDEWAYS
from tiltyard.builder._language.scene import DOWN, NORTH, SOUTH, UP, line, step
from tiltyard.worlds.voxel._grid import GROUND, RADIUS, WIDTH, Cell, colour_number

_SHAPES = {
    "tower": "vertical (?:line|row|column|stack|tower)|tower|column|stack",
    "row": "(?:horizontal |straight )*(?:row|line)",
    "square": "square|platform|grid",
    "rectangle": "rectangle",
    "wall": "wall",
    "cube": "cube",
    "ring": "ring",
    "layer": "layer",
}
_BOXES = {"square": 2, "rectangle": 2, "wall": 2, "cube": 3}  # the sides that each needs
_MEASURES = {"height": ("tall|high", "height"), "length": ("long|wide", "length|width")}
_FILLERS = (
    "(?:of|with|and|made|out|from|using|that|which|is|in|more|extra|additional|new|single|coloured"
    "|solid|flat|filled|size|blocks?|cubes?|ones?)"
)
_MAX_SIDE = 20

THING_WORD = (
    f"(?:{_FILLERS}|{COLOUR}|the same colour|{NUMBER}|an?|another|x|by"
    f"|tall|high|height|long|wide|length|width|{'|'.join(_SHAPES.values())})"
)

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
_SEVERAL_SIDES: dict[str, tuple[Cell, ...]] = {
    "(?:on|to) (?:every side|(?:each|every) face|all(?: 6)? faces) of": scene.FACES,
    "(?:on|to) (?:each side|all(?: 4)? sides|each of the 4 sides) of": scene.SIDES,
    "(?:above and under|under and above|on top of and under)": (UP, DOWN),
}


class ObjectSpec(NamedTuple):
    shape: str | None  # None for loose blocks
    colour: int | None  # None for that of the blocks it is built on
    number: int | None  # None for as many as fit
    sides: tuple[int, ...] = ()  # of a square, a rectangle, a wall or a cube


def read_thing(phrase: str) -> ObjectSpec:
    require(re.match(rf"(?:an?|another|{NUMBER}|{COLOUR})\b", phrase))
    is_plural = bool(re.search(r"\b(?:blocks|cubes|ones)\b", phrase))
    _, phrase = take("(?:of |in )?the same colour", phrase)
    colour, phrase = take(COLOUR, phrase)
    sides, phrase = take(rf"{NUMBER}(?: (?:x|by) {NUMBER}){{1,2}}", phrase)
    measures, phrase = _take_measures(phrase)
    shape, phrase = _take_shape(phrase, can_be_a_cube=bool(sides) or is_plural)
    article, phrase = take("^(?:an?|another|1(?! block))", phrase)
    count = None
    if article and not (shape or is_plural or re.match(r"[2-9]|1\d", phrase)):
        count = 1
    else:
        number, phrase = take(NUMBER, phrase)
        count = int(number[0]) if number else None
    require(match(rf"(?:(?:{_FILLERS}|1)(?: |$))*", phrase))  # "1" as in "a red one"

    thing = ObjectSpec(shape, colour_number(colour[0]) if colour else None, count)
    if shape in _BOXES:
        lengths = tuple(map(int, re.findall(NUMBER, sides[0] if sides else "")))
        return _with_sides(thing._replace(sides=lengths), measures, _BOXES[shape])
    require(not sides and list(measures) in ([], ["height" if shape == "tower" else "length"]))
    if measures:
        require(shape and count in (None, *measures.values()))
        return thing._replace(number=measures.popitem()[1])
    return thing


def _take_measures(phrase: str) -> tuple[dict[str, int], str]:
    """Read "of height 4" and "4 blocks long"."""
    measures = {}
    for name, (adjectives, nouns) in _MEASURES.items():
        found, phrase = take(rf"(?:an? )?(?:{nouns}) (?:of )?({NUMBER})", phrase)
        if not found:
            after = rf"({NUMBER}) (?:blocks? )?(?:{adjectives}|in (?:{nouns}))"
            found, phrase = take(after, phrase)
        if found:
            measures[name] = int(found[1])
    return measures, phrase


def _take_shape(phrase: str, can_be_a_cube: bool) -> tuple[str | None, str]:
    """A cube with no size is one block."""
    for shape, words in _SHAPES.items():
        found, rest = take(words, phrase)
        if found and (shape != "cube" or can_be_a_cube):
            return shape, rest
    return None, phrase


def _with_sides(thing: ObjectSpec, measures: dict[str, int], n_sides: int) -> ObjectSpec:
    sides = thing.sides
    if measures:
        require(thing.shape == "wall" and len(measures) == 2 and not sides)
        sides = measures["length"], measures["height"]
    elif not sides and thing.number and thing.shape in ("square", "cube"):
        sides = (round(thing.number ** (1 / n_sides)),) * n_sides
    require(len(sides) == n_sides and max(sides) <= _MAX_SIDE)
    require(thing.number in (None, prod(sides)))
    return thing._replace(sides=sides)


class BuildSpec(NamedTuple):
    thing: ObjectSpec
    where: str
    heading: Cell | None
    starts_there: bool  # the place is the row's first cell, not its middle


def build(clause: str, state: ParseState) -> ParseState:
    """Read "put THING PLACE" or "PLACE put THING"."""
    if found := match(rf"(?:(.+?) )??({_VERB}) ((?:an?|another|{NUMBER}|{COLOUR})\b.*)", clause):
        front, verb, rest = found.groups("")
    else:
        # The verb is understood, or carries over.
        require(state.is_first or (state.placed and not state.is_unanchored))
        front, verb, rest = "", "", clause
    require(verb not in ("build", "make") or not re.match(rf"an? {COLOUR} cube\b", rest))  # 1 or 8?
    if late := re.search(_LATE_MEASURE, rest):
        rest = rest[: late.start()]
    longest = re.match(rf"(?:{THING_WORD}(?: |$))+", rest)
    words = longest[0].split() if longest else []
    for cut in range(len(words), 0, -1):
        named = " ".join(words[:cut])
        try:
            require(not re.match(" (?:of|with|made) ", rest[len(named) :]))
            thing = read_thing(named + (late[0] if late else ""))
            return _place(_read_placement(verb, thing, f"{front} {rest[len(named) :]}"), state)
        except NoParseError:
            continue
    raise NoParseError


def _read_placement(verb: str, thing: ObjectSpec, rest: str) -> BuildSpec:
    stacked, rest = take(_STACKED, rest)
    in_a_row, rest = take(_IN_A_ROW, rest)
    heading, rest = take(_HEADING, rest)
    starting, rest = take("starting|beginning|that starts", rest)
    if stacked or (verb.startswith(("stack", "tower")) and thing.number != 1 and not in_a_row):
        require(thing.shape in (None, "tower"))
        thing = thing._replace(shape="tower")
    elif in_a_row or verb == "line up" or (heading and not thing.shape):
        require(thing.shape in (None, "row"))
        thing = thing._replace(shape="row")
    require(not heading or thing.shape in ("row", "wall"))
    way = SIDEWAYS[first_group(heading)] if heading else None
    return BuildSpec(thing, rest, way, bool(starting or (heading and not heading[1])))


def _place(placement: BuildSpec, state: ParseState) -> ParseState:
    thing, where = placement.thing, placement.where
    on_ground, without_ground = take("(?:flat )?on the ground", where)
    try:
        return _on_the_grid(placement._replace(where=without_ground), state)
    except NoParseError:
        after = _by_blocks(placement._replace(where=without_ground), state)
    require(not on_ground or min(y for _, y, _ in after.placed) == GROUND)
    require(not (on_ground and thing.shape != "tower" and 1 in scene.varying_axes(after.placed)))
    return after


def _on_the_grid(placement: BuildSpec, state: ParseState) -> ParseState:
    thing, where, heading, _ = placement
    if corners := referents.read_corners(where, state.world):
        require(thing.shape == "tower" or thing.number == 1 or not (thing.shape or thing.number))
        placement = placement._replace(thing=thing._replace(number=thing.number or 1))
        require(thing.number or not thing.shape)
        cells = [cell for corner in corners for cell in _figure(placement, corner)]
        return state.place(cells, _colour_of(thing))
    if found := match(rf"(?:(.+) )?(?:along|across|on) {referents.EDGE}(?: (.+))?", where):
        edge, side, start = found[2], SIDEWAYS[found[2]], found[1] or found[3]
        require(thing.shape == "row" or (not thing.shape and " on " not in f" {where}"))
        if not start:
            return state.place(scene.along_edge(side, thing.number or WIDTH), _colour_of(thing))
        start = re.sub(rf"the ({SIDE}) (?:corner|end)$", lambda end: _corner(edge, end[1]), start)
        corner = referents.read_spot(start)
        require(corner in scene.CORNERS and corner in scene.along_edge(side) and thing.number)
        way = (0, 0, -corner[2] // RADIUS) if side[0] else (-corner[0] // RADIUS, 0, 0)
        require(heading in (None, way))
        return state.place(line(corner, way, thing.number or 0), _colour_of(thing))
    if not match(f"|anywhere|somewhere|(?:on|in) {GRID}", where):
        # After another clause, "the middle" is more often that of what was just built.
        require(not (state.placed and where.endswith(("middle", "centre"))))
        return state.place(_figure(placement, referents.read_spot(where)), _colour_of(thing))
    require(state.is_first and (thing.shape or not state.world))
    spots = product(range(-RADIUS, RADIUS + 1), [GROUND], range(-RADIUS, RADIUS + 1))
    for spot in sorted(spots, key=lambda spot: spot[0] ** 2 + spot[2] ** 2):
        cells = _figure(placement, spot)
        if state.world.keys().isdisjoint(cells):
            if state.world and not where.endswith("where"):
                raise AmbiguityError("Where should it go?")
            return replace(state.place(cells, _colour_of(thing)), is_unanchored=True)
    raise NoParseError


def _corner(edge: str, end: str) -> str:
    return f"the {end} {edge}" if edge in ("east", "west") else f"the {edge} {end}"


def _figure(placement: BuildSpec, spot: Cell) -> list[Cell]:
    (shape, _, count, sides), _, heading, starts_there = placement
    runs_south = heading in (NORTH, SOUTH) if heading else bool(spot[0] and not spot[2])
    if shape == "cube":
        return box_at(spot, (sides[0], sides[1], sides[2]))
    if shape == "wall":
        return box_at(spot, (1, sides[1], sides[0]) if runs_south else (sides[0], sides[1], 1))
    if sides:
        return box_at(spot, (sides[0], 1, sides[1]))
    if count is None or not (shape in ("tower", "row") or (not shape and count == 1)):
        raise NoParseError
    if shape != "row":
        return line(spot, UP, count)
    if heading and (starts_there or spot in scene.CORNERS):
        return line(spot, heading, count)
    return box_at(spot, (1, 1, count) if runs_south else (count, 1, 1))


def _by_blocks(placement: BuildSpec, state: ParseState) -> ParseState:
    thing, where, heading = placement.thing, placement.where, placement.heading
    if match("on (?:the )?top|above", where):
        where = "on top of it" if state.placed else "on top of the structure"
    if heading:
        return _row_from(placement, heading, state)
    if found := match("(?:in |in the (?:gap|space) )?between (.+)", where):
        return bridge(thing, found[1], state)
    if found := match("around (.+)", where):
        return surround(thing, read_referent(found[1], state), state)
    for pattern, sides in _SEVERAL_SIDES.items():
        if found := match(f"{pattern} (.+)", where):
            return _on_sides(thing, read_referent(found[1], state), sides, state)
    both = rf"(?:to|on) (?:both )?the ({SIDE}) and (?:the )?({SIDE})(?: sides?)? of (.+)"
    if found := match(both, where):
        require(thing.number == 1)
        ways = SIDEWAYS[found[1]], SIDEWAYS[found[2]]
        return _on_sides(thing, read_referent(found[3], state), ways, state)
    distance, where = take(rf"^({NUMBER}) {CELLS}", where)
    way, them = _side_of(where, state)
    return attach(thing, them, way, state, int(distance[1]) - 1 if distance else 0)


def _side_of(where: str, state: ParseState) -> tuple[Cell, Selection]:
    if found := match(rf"{_BESIDE} (.+)", where):
        return SIDEWAYS[found[1]], read_referent(found[2], state)
    if found := match(rf"(?:to|on) its ({SIDE})(?: side)?", where):
        return SIDEWAYS[found[1]], read_referent("it", state)
    for words, way in ((_ABOVE, UP), ("under", DOWN), ("behind", NORTH), ("in front of", SOUTH)):
        if found := match(f"({words}) (.+)", where):
            them = read_referent(found[2], state)
            if found[1] == "to":
                require(scene.is_column(them.cells) or re.search("tower|stack|column", where))
            return way, them
    raise NoParseError


def _row_from(placement: BuildSpec, heading: Cell, state: ParseState) -> ParseState:
    if found := match("(?:from|off|off of|out of) (.+)", placement.where):
        way, them = heading, read_referent(found[1], state)
    else:
        way, them = _side_of(placement.where, state)
    ends = scene.furthest(them.cells, way)
    require(placement.thing.shape == "row" and placement.thing.number and len(ends) == 1)
    cells = line(step(ends[0], way), heading, placement.thing.number or 0)
    return state.place(cells, placement.thing.colour or state.world[ends[0]])


def attach(
    thing: ObjectSpec, them: Selection, way: Cell, state: ParseState, gap: int = 0
) -> ParseState:
    """Build on one side of some blocks: a line from their one end, or a piece at each end."""
    own = set(them.cells)
    ends = [cell for cell in them.cells if step(cell, way) not in own]
    free_ends = [end for end in ends if scene.is_free(step(end, way), state.world)]
    if thing.shape == "layer":
        thing, them = thing._replace(shape=None), them._replace(quantifier="each")
    require(thing.shape in (None, "tower", "row"))
    require(thing.shape != "row" or way in scene.SIDES or len(ends) > 1)
    is_upright = thing.shape == "tower" and way in scene.SIDES
    if them.quantifier == "each" or (them.quantifier and thing.number == 1):
        require(not is_upright and thing.shape != "row")
        ends, count = free_ends, thing.number or 1
    elif len(ends) == 1 or (way in scene.SIDES and scene.is_column(ends) and thing.shape):
        ends, count = [min(ends)], thing.number or 0
        require(ends[0][1] == GROUND or not (is_upright or len(scene.varying_axes(them.cells)) > 1))
        if not count and way == DOWN:
            count = ends[0][1] - GROUND
    else:
        ends, count = free_ends, 1
        require(thing.number in (None, len(ends)))
        require(thing.shape != "tower" and way not in scene.SIDES)
        require(thing.shape != "row" or scene.is_line(ends))
        require(way == UP or all(y == GROUND + 1 for _, y, _ in ends))  # else: down to the ground?
    require(ends and count)
    require(thing.colour or all(state.world[cell] == state.world[ends[0]] for cell in state.placed))
    placed: list[Cell] = []
    for end in ends:
        cells = line(step(end, way, 1 + gap), UP if is_upright else way, count)
        state = state.place(cells, thing.colour or state.world[end])
        placed += state.placed
    return state.having_placed(placed)


def surround(thing: ObjectSpec, them: Selection, state: ParseState) -> ParseState:
    require(len(them.cells) == 1)
    require((thing.shape, thing.number) in ((None, 4), (None, 8), ("ring", 8), ("ring", None)))
    ways = scene.SIDES if thing.number == 4 else scene.RING
    return state.place([step(them.cells[0], way) for way in ways], _colour_of(thing))


def bridge(thing: ObjectSpec, ends: str, state: ParseState) -> ParseState:
    """Fill the straight gap between two things."""
    parts = scene.components(read_referent(ends, state).cells)
    require(len(parts) == 2)
    far_side, gaps = set(parts[1]), []
    for cell, way in product(parts[0], scene.FACES):
        ray = scene.beyond(cell, way, WIDTH)
        length = next((n for n, other in enumerate(ray) if other in state.world), 0)
        if length and ray[length] in far_side:
            gaps.append(ray[:length])
    cells = [cell for gap in gaps for cell in gap]
    require(cells and thing.number in (None, len(cells)) and (len(gaps) == 1 or thing.number))
    require(thing.shape in (None, "tower" if scene.is_column(cells) else "row"))
    return state.place(cells, _colour_of(thing))


def _on_sides(
    thing: ObjectSpec, them: Selection, ways: tuple[Cell, ...], state: ParseState
) -> ParseState:
    require(len(them.cells) == 1 and not thing.shape and thing.number in (1, None, len(ways)))
    cells = [step(them.cells[0], way) for way in ways]
    return state.place([c for c in cells if scene.is_free(c, state.world)], _colour_of(thing))


def _colour_of(thing: ObjectSpec) -> int:
    if thing.colour is None:
        raise AmbiguityError("Which colour should the blocks be?")
    return thing.colour
