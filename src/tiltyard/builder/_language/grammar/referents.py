"""Which cells or blocks a phrase names: "the north edge", "the top of the tallest tower"."""

import re
from collections.abc import Callable
from itertools import chain, product
from typing import NamedTuple, TypeAlias

from tiltyard.builder._language import scene
from tiltyard.builder._language.grammar import AmbiguityError, NoParseError, NoReferentError
from tiltyard.builder._language.grammar.state import ParseState, first_group, match, require, take
from tiltyard.builder._language.lexicon import COLOUR, GRID, NUMBER, SIDE, SIDEWAYS, WAY, WAYS
from tiltyard.builder._language.scene import DOWN, EAST, NORTH, SOUTH, UP, WEST, Scene, step
from tiltyard.builder._language.text import ORDINALS
from tiltyard.worlds.voxel._grid import GROUND, RADIUS, WIDTH, Cell, colour_number, in_zone

EDGE = rf"the (?:entire |whole )?({SIDE})(?: most)? (?:edge|side|border)(?: of {GRID})?"
COORDINATES = r"cell(?: (?:minus )?\d{1,3}){3}"

_AT = "(?:in|at|on|into|from|to) (?:the )?"
_DEPTHS = {"north": NORTH, "back": NORTH, "far": NORTH, "top": NORTH, "upper": NORTH}
_DEPTHS |= dict.fromkeys(("south", "front", "near", "bottom", "lower"), SOUTH)

Units: TypeAlias = list[list[Cell]]  # blocks, towers, rows or structures

_NOUNS = {
    "block": "block|1|ones|thing",
    "tower": "tower|column|stack",
    "row": "row|line",
    "layer": "layer|level",
    "structure": "structure|shape|figure|building|wall",
}
_NOUN = rf"(?:{'|'.join(_NOUNS.values())})s?"
_ORDINAL = f"(?:{'|'.join(ORDINALS)})"
_RECENT = (
    r"(?:(?:each|every|both|all)(?: 1)?(?: of)? )?(?:it|that|this|them|those|these"
    rf"|(?:that|this|those|these|the new)(?: {COLOUR})?(?: {_NOUN})?"
    rf"|the(?: {COLOUR})? {_NOUN}(?: that)? you(?: have)? (?:placed|put|add|build))"
)
_OUTERMOST = rf"(?:furthest(?: to the)?|closest to(?: the)?|most|far) ({SIDE})|({WAY})(?: most)?"
_OUTERMOST_AFTER = (
    rf"(?:(?:furthest(?: to the)?|closest to(?: the)?|(?:on|to|in|at) the(?: far)?) ({SIDE})"
    r"|(?:on|at)(?: the)? (top|bottom)|furthest (up|down)|(top|bottom) most)(?: side)?$"
)
_QUANTIFIERS = {"each": "each", "every": "each", "both": "all", "all": "all"}
_IDLE_WORDS = (
    rf" (?:on|in|from|off) (?!the ground){GRID}$| (?:that|which)(?: (?:is|are|s)\b|(?= isn| aren))"
    rf"|(?:the )?colour (?={COLOUR})|\b(?:horizontal|single) |(?<=most) up\b| you (?:can )?see"
)
_ABOVE = "above|higher than|(?:not|isn t|aren t) (?:on|at|touching)(?= (?:the )?ground)"
_LEVEL = f"(?:the )?(?:ground|(?:ground|bottom(?: most)?|(?P<nth>{_ORDINAL})) (?:level|layer))"
_MAX_DEPTH = 4


def read_spot(phrase: str) -> Cell:
    """Read the centre, a corner, the middle of an edge, or coordinates."""
    if match(_AT + COORDINATES, phrase):
        x, y, z = map(int, phrase.replace("minus ", "-").split()[-3:])
        if not in_zone(x, y, z):
            raise NoReferentError(f"({x}, {y}, {z}) is outside the build zone. Where do you mean?")
        return x, y, z
    of_the_grid = rf"(?: square| cell| tile| spot)?(?: of {GRID})?"
    if match(rf"{_AT}(?:exact )?(?:middle|centre){of_the_grid}", phrase):
        return scene.CENTRE
    corner = rf"({'|'.join(_DEPTHS)}) (east|west|left|right)(?: most| hand)?(?: corner)?"
    if found := match(f"{_AT}(?:far )?{corner}{of_the_grid}", phrase):
        return step(step(scene.CENTRE, _DEPTHS[found[1]], RADIUS), SIDEWAYS[found[2]], RADIUS)
    if found := match(rf"{_AT}(?:middle|centre) of {EDGE}", phrase):
        return step(scene.CENTRE, SIDEWAYS[found[1]], RADIUS)
    raise NoParseError


def read_corners(phrase: str, world: Scene) -> list[Cell]:
    """Read "in each corner" or "in the empty corners". Other phrases give none."""
    every = "(?:each|every|all|the(?= 4| [23]? ?(?:empty|free|remaining|other)| corners))"
    kind = "(?: [234]| single)?( empty| free| remaining| other)?(?: [234])?"
    corners = f"{every}(?: 1)?(?: of)?(?: the)?{kind} corners?"
    found = match(f"(?:in|at|on) {corners}(?: of {GRID})?", phrase)
    return [corner for corner in scene.CORNERS if found and not (found[1] and corner in world)]


def box_at(spot: Cell, size: Cell) -> list[Cell]:
    """Centre a box on the spot, and push it back inside the zone."""
    west, _, north = (
        max(-RADIUS, min(at - side // 2, RADIUS + 1 - side))
        for at, side in zip(spot, size, strict=True)
    )
    corners = product(range(west, west + size[0]), [spot[1]], range(north, north + size[2]))
    require(size[0] <= WIDTH and size[2] <= WIDTH)
    return [cell for corner in corners for cell in scene.line(corner, UP, size[1])]


class Selection(NamedTuple):
    cells: list[Cell]
    quantifier: str | None = None  # "each" or "all"


def read_referent(phrase: str, state: ParseState, depth: int = 0) -> Selection:
    require(depth < _MAX_DEPTH)
    phrase = re.sub(r"\b(cube|square)(?=s\b)|\bcube\b", "block", phrase)
    phrase = re.sub(r"vertical (?:line|row|tower|column|stack)", "tower", phrase)
    phrase = re.sub(_IDLE_WORDS, "", phrase)
    quantifier = _QUANTIFIERS.get(phrase.partition(" ")[0])
    if match(_RECENT, phrase) and state.placed:
        named = re.findall(COLOUR, phrase)
        require(len(state.placed) == 1 or not phrase.endswith(("block", " 1")))
        require(all(state.world[state.placed[0]] == colour_number(word) for word in named))
        return Selection(list(state.placed), quantifier)
    if found := match("(.+) (?:except(?: for)?|but(?: not)?|apart from|other than) (.+)", phrase):
        whole, kept = (read_referent(part, state, depth + 1) for part in found.groups())
        others = [cell for cell in whole.cells if cell not in kept.cells]
        return Selection(others, whole.quantifier)
    if found := match(rf"(.*?) ?(?:non|not|isn t|aren t) ({COLOUR})( \w+)?", phrase):
        whole = read_referent(f"{found[1]}{found[3] or ''}".strip(), state, depth + 1)
        others = [cell for cell in whole.cells if state.world[cell] != colour_number(found[2])]
        return Selection(others, whole.quantifier)
    if found := match(rf"(.*(?:{_NOUN}|{COLOUR})) and ((?:the|all|every|each|both) .+)", phrase):
        one, other = (read_referent(part, state, depth + 1) for part in found.groups())
        return Selection(list(dict.fromkeys(one.cells + other.cells)), one.quantifier)
    if match("everything|all|it all|the lot|all of (?:it|them)|them all", phrase):
        require(state.is_first or phrase == "everything")
        return Selection(list(state.world), "all")
    if found := match("(?:both|the 2|the|each) ends? of (.+)", phrase):
        ordered = sorted(read_referent(found[1], state, depth + 1).cells)
        require(scene.is_line(ordered) and "the end " not in phrase)
        return Selection([ordered[0], ordered[-1]], "each")
    phrase, pool = _narrow(phrase, state, depth)
    units = _units(phrase, pool, state)
    if re.search(r"\b(?:towers|columns|stacks)\b", phrase):
        quantifier = quantifier or "all"
    return Selection(list(chain(*units)), quantifier)


def _narrow(phrase: str, state: ParseState, depth: int) -> tuple[str, list[Cell]]:
    """Apply what follows the noun, such as "of the red tower" or "on the ground"."""
    world = state.world
    if found := match(rf"(.+) from the ({WAY}|ground)( (?:of|in) .+)?", phrase):
        require(re.search(_ORDINAL, found[1]))
        phrase = f"{found[1]} {found[2].replace('ground', 'bottom')}{found[3] or ''}"
    phrase = re.sub(
        r"(?:level|layer) ([1-9])$", lambda nth: f"the {ORDINALS[int(nth[1]) - 1]} level", phrase
    )
    if found := match(f"(.+?) ({_ABOVE}|under|on|at|touching) {_LEVEL}", phrase):
        level = GROUND + (ORDINALS.index(found["nth"]) if found["nth"] else 0)
        if re.match("above|higher|not|isn|aren", found[2]):
            return found[1], [cell for cell in world if cell[1] > level]
        if found[2] == "under":
            return found[1], [cell for cell in world if cell[1] < level]
        return found[1], [cell for cell in world if cell[1] == level]
    if found := match("(.+) (?:floating )?in the air", phrase):
        return f"{found[1]} floating", list(world)
    if found := match(f"(.+?) (at {COORDINATES})", phrase):
        return found[1], list(world.keys() & {read_spot(found[2])})
    spot = r"(?:in|at) the (?:\w+ \w+ corner|middle|centre)(?: of the grid)?"
    if found := match(f"(.+?) ({spot})", phrase):
        x, _, z = read_spot(found[2])
        column = [cell for cell in world if (cell[0], cell[2]) == (x, z)]
        touched = [piece for piece in scene.components(world) if set(piece) & set(column)]
        require(all(scene.varying_axes(piece) in ([], [1]) for piece in touched))
        return found[1], column
    # "The top block on the tower" is part of it, but "the block on the tower" is not.
    on = "on" if not re.search(rf"\b(?:{WAY}|{_ORDINAL}|middle)\b", phrase) else "on top of"
    relation = rf"on top of|{on}|above|under|(?:to the )?({SIDE}) of"
    if found := match(rf"(.*?\b(?:{_NOUN}|{COLOUR})) ({relation}) (the .+)", phrase):
        way = WAYS[found[3]] if found[3] else DOWN if found[2] == "under" else UP
        require(cells := read_referent(found[4], state, depth + 1).cells)
        if found[3] and re.search("s$|every|each", found[1]):
            limit = max(scene.projection(cell, way) for cell in cells)
            return found[1], [cell for cell in world if scene.projection(cell, way) > limit]
        return found[1], _beyond(cells, way, state)
    if found := match("(.+?) (?:of|in|from|off|on) (?:each|every) (.+)", phrase):
        require(match(f"(?:{COLOUR} )?(?:tower|column|stack)", found[2]))
        cells = read_referent(f"every {found[2]}", state, depth + 1).cells
        towers = scene.components(cells, (UP, DOWN))
        units = [unit for tower in towers for unit in _units(found[1], tower, state)]
        return "all", list(chain(*units))
    part = rf".*\b(?:{_NOUN}|{NUMBER}|{WAY}|most)"
    if found := match(f"({part}) (?:of|in|from|off|on) ((?:the|that) .+)", phrase):
        is_part = not match(rf"(?:each|every|all)(?: {NUMBER})?", found[1])
        if is_part and not re.search(_OUTERMOST_AFTER, phrase):
            return found[1], read_referent(found[2], state, depth + 1).cells
    return phrase, list(world)


def _units(phrase: str, pool: list[Cell], state: ParseState) -> Units:
    """Read a noun with the words that qualify it, in any order."""
    said = phrase
    require(not match(f"any(?: {COLOUR})? block", phrase))  # one of them, or all?
    quantifier = "each|every|all|both|any|everything|anything"
    every, phrase = take(f"^(?:{quantifier})(?: 1(?= of))?(?: of)?", phrase)
    _, phrase = take("^the(?: whole| entire| remaining)?|remaining", phrase)
    size, phrase = take(rf"(?<=\w )of(?: ({NUMBER}))?((?: {COLOUR})?) blocks", phrase)
    colours = re.findall(rf"\b{COLOUR}\b", said)
    _, phrase = take(rf"{COLOUR}(?:(?: and| or)? {COLOUR})*(?: coloured)?", phrase)
    noun, phrase = take(rf"(?!1 \w){_NOUN}", phrase)
    count, phrase = take(NUMBER, phrase)
    require(noun or colours or every or count or match("top|bottom", phrase))
    word = noun[0] if noun else "block"
    kind = next(kind for kind, words in _NOUNS.items() if match(f"(?:{words})s?", word))
    is_plural = bool(every) or len(colours) > 1 or word.endswith("s") or not (noun or phrase)
    wanted = int(count[0]) if count else None if is_plural else 1

    choose = _chooser("top" if (phrase, kind) == ("tallest", "block") else phrase, wanted, state)
    for colour in colours:
        if colour_number(colour) not in state.world.values():
            raise NoReferentError(f"There is no {colour} block. Which blocks do you mean?")
    numbers = {colour_number(colour) for colour in colours}
    pool = [cell for cell in pool if not numbers or state.world[cell] in numbers]
    units = choose(_group(pool, kind, state))
    if not phrase and (kind == "tower" or wanted == 1):
        # A lone block is no tower or structure beside a real one.
        units = [unit for unit in units if len(unit) > 1] or units
    if size and size[1]:
        units = [unit for unit in units if len(unit) == int(size[1])]
    require(units)
    if wanted == 1 and len(units) > 1 and len(scene.components(chain(*units))) > 1:
        raise AmbiguityError(f"There are {len(units)} such {kind}s. Which one do you mean?")
    if word == "1" and said != "1" and not phrase and scene.is_column(unit[0] for unit in units):
        return [[unit[0] for unit in units]]  # "the blue one", said of a tower
    require(wanted in (None, len(units)))
    return units


def _group(cells: list[Cell], kind: str, state: ParseState) -> Units:
    if kind == "block":
        return [[cell] for cell in cells]
    if kind == "layer":
        return [[cell for cell in cells if cell[1] == y] for y in {cell[1] for cell in cells}]
    if kind == "structure":
        return scene.components(cells)
    if kind == "row":
        runs = scene.components(cells, (EAST, WEST)) + scene.components(cells, (NORTH, SOUTH))
        return [run for run in runs if len(run) > 1]
    towers = scene.components(cells, (UP, DOWN))
    return [tower for tower in towers if len(tower) > 1] + [
        tower for tower in towers if len(tower) == 1 and _stands_alone(tower[0], state)
    ]


def _chooser(words: str, wanted: int | None, state: ParseState) -> Callable[[Units], Units]:
    """Read what is left of a noun phrase, which picks among the units."""
    if not words:
        return lambda units: units
    if words == "floating":
        afloat = scene.floating(state.world)
        return lambda units: [unit for unit in units if afloat.issuperset(unit)]
    if match("middle|centre", words):
        return _middle
    if match("(tall|long|bigg|larg)(est|er)", words):
        return lambda units: _best(units, len, wanted)
    if match("(short|small)(est|er)", words):
        return lambda units: _shortest(units, wanted)
    if found := match(rf"({_ORDINAL}) ({WAY})(?: most)?", words):
        return lambda units: _nth(units, ORDINALS.index(found[1]), WAYS[found[2]])
    if outermost := match(_OUTERMOST, words) or match(_OUTERMOST_AFTER, words):
        way = WAYS[first_group(outermost)]
        return lambda units: _best(
            units, lambda unit: max(scene.projection(c, way) for c in unit), wanted
        )
    raise NoParseError


def _best(units: Units, key: Callable[[list[Cell]], int], wanted: int | None) -> Units:
    """The best few, with all that tie with them."""
    scores = sorted(map(key, units), reverse=True)[: wanted or 1]
    return [unit for unit in units if key(unit) >= scores[-1]]


def _shortest(units: Units, wanted: int | None) -> Units:
    """A lone block counts as the shortest tower only if it is the only one."""
    if sum(len(unit) == 1 for unit in units) > 1:
        units = [unit for unit in units if len(unit) > 1]
    return _best(units, lambda unit: -len(unit), wanted)


def _nth(units: Units, number: int, way: Cell) -> Units:
    places = sorted({scene.projection(unit[0], way) for unit in units}, reverse=True)
    nth = places[number : number + 1]
    return [unit for unit in units if scene.projection(unit[0], way) in nth]


def _middle(units: Units) -> Units:
    require(len(units) % 2 and len(scene.varying_axes(unit[0] for unit in units)) == 1)
    return [sorted(units)[len(units) // 2]]


def _beyond(cells: list[Cell], way: Cell, state: ParseState) -> list[Cell]:
    """The blocks that follow on from these, without a gap."""
    found = []
    for cell in cells:
        while (cell := step(cell, way)) in state.world and cell not in cells:
            found.append(cell)
    return found


def _stands_alone(cell: Cell, state: ParseState) -> bool:
    return cell[1] == GROUND and state.world.keys().isdisjoint(scene.neighbours(cell))
