"""Whole instructions: clauses that remove, recolour, move, extend or build."""

import re
from collections.abc import Sequence
from contextlib import suppress

from tiltyard.builder._language import scene
from tiltyard.builder._language.grammar import AmbiguityError, NoParseError, building
from tiltyard.builder._language.grammar.building import ObjectSpec, build, read_thing
from tiltyard.builder._language.grammar.referents import EDGE, Selection, read_referent
from tiltyard.builder._language.grammar.state import ParseState, match, match_any, require
from tiltyard.builder._language.lexicon import CELLS, COLOUR, GRID, NUMBER, SIDE, SIDEWAYS, WAYS
from tiltyard.builder._language.scene import UP, Scene, components, is_column, step
from tiltyard.worlds.voxel._grid import Cell

_SOME = r"(?:(?! and | then )[^.]){1,80}?"  # a few words of one clause
_END = r"(?=$| \.| and | then )"
_PUT = "(?:put|place|add|build|stack|make)"
_STEPS = rf"(?:an?|{NUMBER})(?: more)?(?: {CELLS})?"
_EACH = "(?:each|every)"
_MADE_OF = f"(?:using|with|out of|made of|from) (?:{NUMBER} )?{COLOUR}"
_TAKE = "(?:remove|take|knock)"
_OFF = "(?:off|from)(?: of)?"
_SPOT = rf"the (?:{_SOME} corner|middle|centre)(?: of the grid)?"
_NEW = rf"(?:an?|another|{NUMBER}) "

_REWRITES = {
    # Words that change nothing. The speaker has been turned to face north already.
    "please|kindly|thanks|thank you|for me|directly|just|simply|exactly|very|existing|current": "",
    "completely|entirely|straight(?= up| on| above)|(?:that (?:is|are) )?already(?: there)?": "",
    "(?:while |stand |standing )?(?:facing|looking) (?:to |towards )?(?:the )?north": "",
    r"(?:^|(?<=\. ))(?:face|look) north": "",
    f"located|positioned|standing(?= (?:on|in|at) )|(?:in colour|in total){_END}": "",
    "(?:(?<=block )|(?<=blocks ))(?:coloured|painted)": "",
    "whatever(?: is)?": "everything",
    "the (?:whole|entire) (?:structure|building|build|thing|construction|lot)": "everything",
    "build(?:ing)? grid|building area|build (?:area|space)": "grid",
    f"corner (?:to|in|at) the ({SIDE} {SIDE})": r"\1 corner",
    "base(?= block| of)": "bottom",
    r"the (\w+er|\w+est|top most) (?:1 )?of the (?:\d+ )?(tower|column|stack|row)s": r"the \1 \2",
    "(remove|clear|paint|replace) the ground (level|layer)": r"\1 the bottom \2",
    "half a dozen": "6",
    "(?:a )?(?:couple|pair)(?: of)?": "2",
    rf"(?:i (?:want|need|would like|d like)|give me|there should be)(?= {_NEW})": "build",
    # Removing.
    r"(?:^|(?<=\. ))(?:no more|lose|ditch|scrap|trash|toss|throw (?:away|out))": "remove",
    "leave (?:nothing|no blocks)(?: standing| behind)?": "remove everything",
    "start (?:over|again|afresh|from scratch)": "remove everything",
    "(?:clear|empty|rid) the (?:grid|world|area) of": "remove",
    rf"{_TAKE} the tops?(?: blocks?)? (?:{_OFF}|of)(?= both| all| each)": "remove the top block of",
    r"(?<=block of )(?:both|all)(?: of)?(?: the)? (\w+ )?(tower|column|stack)s": r"each \1\2",
    rf"{_TAKE} (?:an?|1|the) block (?:{_OFF}|on)(?: the)? top of": "remove the top block of",
    rf"{_TAKE} ({NUMBER}) blocks {_OFF}(?: the)? top of": r"remove the top \1 blocks of",
    rf"{_TAKE} ({_STEPS}) {_OFF} ({_SOME}(?:tower|column|stack)){_END}": r"make \2 \1 shorter",
    rf"{_TAKE} (the {_SOME}) off(?: of)?(?= the (?!grid|ground))": r"remove \1 from",
    rf"(remove {_SOME}) (?:and )?then(?= the {COLOUR} \w+{_END})": r"\1 and",
    rf"(?:keep|leave) ({_SOME}) (?:and|but|\.) remove (?:everything else|the rest)": (
        r"keep only \1"
    ),
    "clear the grid(?= except| but| apart)": "remove everything",
    # Recolouring.
    rf"(?:use|put|place) ({_SOME}) (?:instead|in place) of ({_SOME}){_END}": r"replace \2 with \1",
    rf"(?:s )?colour(?= to {COLOUR})": "",
    # Growing.
    rf"build (the {_SOME}) (?:up|higher)(?= by)": r"raise \1",
    rf"make ({_SOME}) (taller|higher|shorter|lower) by ({_STEPS})": r"make \1 \3 \2",
    rf"(?:extend|raise|grow|build) (the {_SOME})(?: up)? to ({NUMBER})(?: blocks)?": (
        r"make \1 \2 tall"
    ),
    "tall (?:tall|high)": "tall",
    "increase the height of": "raise",
    "(?:reduce|decrease) the height of": "shorten",
    # Placing.
    rf"build the(?= {COLOUR} (?:tower|column|row|line) {_SOME} (?:in|at) {_SPOT})": "build a",
    rf"(?:raise|assemble|draw|position|stick|pop|set up)(?= {_NEW})": "build",
    rf"((?:cap|top|cover) {_SOME}) (?:in|with) ({COLOUR}){_END}": r"\1 with a layer of \2",
    rf"({_NEW}{_SOME}) (?:goes|go|should go|should be)(?= on | in | under )": r"put \1",
    rf"({_EACH} {_SOME}) (?:gets|needs|should have) ({_NEW}{_SOME}) on top": r"put \2 on \1",
    rf"({NUMBER} (?:x|by) {NUMBER}(?: {COLOUR})?) (?:ground|area|patch|slab|layer)": r"\1 square",
    rf"(?:of|with) (?:a )?(?:sides?|size)(?: length)?(?: of)? ({NUMBER})(?! x| by)": r"\1 x \1",
    rf"(a (?:tower|column|row|line)) ((?:in|at|on) {_SOME}) ({_MADE_OF} blocks)": r"\1 \3 \2",
    rf"(corner|middle|centre) (?:to|towards) the ({SIDE}){_END}": r"\1 going \2",
    rf"(?:go|walk|move) to ({_SPOT}) (?:and then|and|then|\.)(?= {_PUT})": r"in \1",
    rf"give ((?:each|every|the) {_SOME}) ({_NEW}{_SOME}) on top": r"put \2 on top of \1",
    rf"for ({_EACH} {_SOME}) ({_PUT} {_SOME}) on(?: top| top of it| it){_END}": r"\2 on \1",
    "on the (?:bottom|underside) of(?! the grid)": "under",
    "each (on top of|on|above|under) the": r"\1 each of the",
    rf"an? (east|west|north|south) ({SIDE}) ({_SOME}){_END}": r"a \3 running \1 to \2",
    rf"(?<=blocks )({SIDE})(?= (?:starting )?from)": r"going \1",
    rf"(?:next to|beside) ({_SOME}) (?:on|to) (?:its|the) ({SIDE})(?: side)?{_END}": r"\2 of \1",
}
_COMPILED = [(re.compile(rf"\b(?:{old})(?!\w)"), new) for old, new in _REWRITES.items()]


MAX_WORDS, MAX_CLAUSE_WORDS = 600, 40

_OPENING = re.compile(
    r"(?:(?:\.|and|but(?= leave| keep)|then|now|next|first|finally|lastly|also|after that"
    "|afterwards|ok|okay|let s|go ahead|(?:can|could|would|will) you|you (?:should|must|need to)"
    "|i (?:want|need|would like|d like)(?: you to)?|i)(?: |$))*"
)
_JOINTS = (".", "and", "then", "but")
_REMOVE = (
    "remove|clear(?: away| out| off)?|take (?:away|out|off|down)|get rid of|wipe(?: out)?"
    "|(?:knock|tear|pull) (?:down|off|out)|pick up|mine"
)
_IDLE = (
    rf"(?:walk|go|move|turn) (?:to )?(?:the )?{SIDE}"
    rf"|(?:leave|keep) (?:the rest|the others|everything else|the {COLOUR} (?:blocks?|ones|1))"
    "(?: alone| untouched| in place| as (?:it is|they are))?"
)
_AMOUNT = rf"(?P<amount>an?|{NUMBER})(?: more)?(?: {CELLS})?"
_TOWARDS = rf"(?:to |towards )?(?:the )?(?P<way>{SIDE}|up|down)"
_THEM = "(?P<them>.+?)"


def execute(words: Sequence[str], world: Scene) -> ParseState:
    """Carry out the words, or raise NoParseError or AmbiguityError."""
    require(len(words) <= MAX_WORDS)
    plain = _normalise(" ".join(words)).split()
    reader = _ClauseParser(plain)
    try:
        state = reader.execute_from(0, ParseState(world))
    except NoParseError:
        if not reader.ambiguities:
            raise
        # In a longer instruction, the other clauses still deserve a guess.
        is_single = set(_JOINTS).isdisjoint(plain[reader.skip_opening(0) :])
        first = reader.ambiguities[0]
        raise (first if is_single else AmbiguityError(*first.args)) from None
    require(not state.is_first)
    return state


def _normalise(text: str) -> str:
    """Rewrite paraphrases to the few forms that the clauses read."""
    for old, new in _COMPILED:
        text = " ".join(old.sub(new, text).split())
    return text


class _ClauseParser:
    def __init__(self, words: list[str]) -> None:
        self._words, self._dead_ends = words, set[int]()
        self.ambiguities: list[AmbiguityError] = []

    def skip_opening(self, start: int) -> int:
        opening = _OPENING.match(" ".join(self._words[start:]))
        return start + (len(opening[0].split()) if opening else 0)

    def execute_from(self, start: int, state: ParseState) -> ParseState:
        """Try each joint as the clause's end, nearest first: "and" also joins nouns."""
        words, start = self._words, self.skip_opening(start)
        if start == len(words):
            return state
        require(start not in self._dead_ends)
        for end in range(start + 1, min(start + MAX_CLAUSE_WORDS, len(words)) + 1):
            if end == len(words) or words[end] in _JOINTS:
                try:
                    return self.execute_from(end, _clause(" ".join(words[start:end]), state))
                except AmbiguityError as ambiguity:
                    self.ambiguities.append(ambiguity)
                except NoParseError:
                    pass
                if words[end : end + 1] == ["."]:
                    break
        self._dead_ends.add(start)
        raise NoParseError


def _clause(clause: str, state: ParseState) -> ParseState:
    if match(_IDLE, clause):
        return state
    readers = _refill, _remove, _switch, _recolour, _move, _resize, _extend, _with_blocks, build
    for reader in readers:
        with suppress(NoParseError):
            return reader(clause, state)
    raise NoParseError


def _remove(clause: str, state: ParseState) -> ParseState:
    if match(rf"(?:clear|empty|wipe|reset)(?: out)? {GRID}(?: clean)?", clause):
        return state.remove(state.world)
    if kept := match("(?:keep only|leave only|only keep) (.+)", clause):
        return state.remove(state.world.keys() - _blocks(kept[1], state))
    found = match_any(
        clause,
        "(?:take|knock|tear|clear|wipe|pull|throw) (.+) (?:away|off|out|down)",
        f"(?:{_REMOVE}) (.+)",
        "(.+) (?:should|must|can|has to|have to|needs? to) (?:go|be remove)",
    )
    return state.remove(_blocks(found[1], state))


def _recolour(clause: str, state: ParseState) -> ParseState:
    swap = "(?:replace|change|switch|convert|turn|paint|colour|make)(?: out| the colour of)?"
    found = match_any(
        clause,
        f"{swap} (.+?) (?:with|by|for|to|into|in) ((?:an? |{NUMBER} )?{COLOUR}.*)",
        f"(?:paint|colour|make|turn) (.+) ({COLOUR})",
        f"(.+) (?:should|must) (?:be|become) ({COLOUR})",
    )
    thing, them = read_thing(found[2]), read_referent(found[1], state)
    if thing.number == 1 and them.quantifier:
        thing = thing._replace(number=None)
    return _fill(thing, them.cells, state.remove(them.cells))


def _switch(clause: str, state: ParseState) -> ParseState:
    """Give each of two groups of blocks the other's colour."""
    aspect = "(?:the )?(?:(colou?rs?)|places?|positions?) of "
    pair = "(.+?) (?:and|with|for) (?:that of )?(.+?)"
    found = match_any(clause, f"switch (?:{aspect})?{pair}(?: a?round)?")
    one, other = _blocks(found[2], state), _blocks(found[3], state)
    colours = [{state.world[cell] for cell in cells} for cells in (one, other)]
    require(len(colours[0]) == len(colours[1]) == 1 and colours[0] != colours[1])
    state = state.remove(one + other).place(one, *colours[1]).place(other, *colours[0])
    if not found[1] and len(one) != len(other):
        state = state.asking("They differ in size. Is it right to swap only their colours?")
    return state.having_placed(one + other)


def _refill(clause: str, state: ParseState) -> ParseState:
    """Build where the clause before removed."""
    require(state.removed)
    them = "(?: all| each| both)?(?: 1)?(?: of)?(?: it| them| those)?(?: all)?"
    there = "in (?:its|their|the same) (?:place|spot|position)s?|instead|where (?:it was|they were)"
    found = match_any(
        clause,
        f"replace{them} with (.+?)(?: (?:{there}))?",
        f"(?:put|place|build|add) (.+) (?:{there})",
    )
    thing = read_thing(found[1])
    return _fill(thing._replace(number=None) if "each" in clause else thing, state.removed, state)


def _fill(thing: ObjectSpec, cells: Sequence[Cell], state: ParseState) -> ParseState:
    require(thing.number in (None, len(cells)))
    require(thing.shape in (None, "tower" if is_column(cells) else "row"))
    if thing.colour is None:
        raise NoParseError
    return state.place(cells, thing.colour)


def _move(clause: str, state: ParseState) -> ParseState:
    found = match_any(
        clause,
        rf"(?:move|shift|slide) {_THEM} (?:by )?{_AMOUNT} {_TOWARDS}",
        rf"(?:move|shift|slide) {_THEM} {_TOWARDS} (?:by )?{_AMOUNT}",
    )
    cells = _blocks(found["them"], state)
    moved = {step(cell, WAYS[found["way"]], _amount(found)): state.world[cell] for cell in cells}
    state = state.remove(cells)
    for cell, colour in moved.items():
        state = state.place([cell], colour)
    return state.having_placed(moved)


def _resize(clause: str, state: ParseState) -> ParseState:
    """Make towers taller or shorter."""
    if alike := match("make (.+) as (?:tall|high) as (.+)", clause):
        require(is_column(other := _blocks(alike[2], state)) and len(components(other)) == 1)
        clause = f"make {alike[1]} {len(other)} tall"
    elif doubled := match("double (?:the height of )?(.+)", clause):
        require(len(components(tower := _blocks(doubled[1], state))) == 1)
        clause = f"make {doubled[1]} {len(tower)} taller"
    found = match_any(
        clause,
        rf"make {_THEM} {_AMOUNT} (?P<how>taller|higher|shorter|lower|tall|high)",
        rf"(?P<how>raise|grow|heighten|increase|extend|shorten|lower) {_THEM}(?: up)? by {_AMOUNT}",
    )
    towers, how = components(_blocks(found["them"], state)), found["how"]
    require(all(scene.varying_axes(tower) in ([], [1]) for tower in towers))
    # "Raise the block" could mean to move it.
    require(clause.startswith("make") or re.search("tower|column|stack", clause))
    placed: list[Cell] = []
    for tower in towers:
        growth = _amount(found) * (-1 if how in ("shorter", "shorten", "lower") else 1)
        growth -= len(tower) if how in ("tall", "high") else 0
        if growth < 0:
            state = state.remove(tower[growth:])
        elif growth:
            more = ObjectSpec(None, state.world[tower[-1]], growth)
            state = building.attach(more, Selection(tower), UP, state)
            placed += state.placed
    return state.having_placed(placed)


def _extend(clause: str, state: ParseState) -> ParseState:
    found = match_any(
        clause,
        rf"(?:extend|continue|lengthen) {_THEM} {_TOWARDS} (?:by|with) (?P<more>.+)",
        rf"(?:extend|continue|lengthen) {_THEM} (?:by |with )?(?P<more>{NUMBER}\b.*?) {_TOWARDS}",
    )
    way = WAYS[found["way"]]
    ends = scene.furthest(_blocks(found["them"], state), way)
    require(len(ends) == 1)
    return building.attach(read_thing(found["more"]), Selection(ends), way, state)


def _with_blocks(clause: str, state: ParseState) -> ParseState:
    """Read "VERB something with THING"."""
    verbs = "top|cap|cover|surround|connect|join|link|fill|line"
    found = match_any(clause, f"({verbs})(?: in)? (.+) (?:with|using) (.+)")
    verb, phrase, thing = found[1], found[2], read_thing(found[3])
    if (edge := match(EDGE, phrase)) and thing.colour and not thing.number:
        require(verb in ("fill", "line", "cover") and thing.shape in (None, "row"))
        return state.place(scene.along_edge(SIDEWAYS[edge[1]]), thing.colour)
    if verb in ("top", "cap", "cover"):
        return building.attach(thing, read_referent(phrase, state), UP, state)
    if verb == "surround":
        return building.surround(thing, read_referent(phrase, state), state)
    if verb in ("connect", "join", "link"):
        return building.bridge(thing, phrase.replace(" to the ", " and the "), state)
    if gap := match("the (?:gap|space|hole) (?:in between|between|in) (.+)", phrase):
        return building.bridge(thing, gap[1], state)
    raise NoParseError


def _blocks(phrase: str, state: ParseState) -> list[Cell]:
    return read_referent(phrase, state).cells


def _amount(found: re.Match[str]) -> int:
    return int(found["amount"]) if found["amount"].isdecimal() else 1
