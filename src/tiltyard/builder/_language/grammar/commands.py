"""Whole instructions: clauses that remove, recolour, move, extend or build."""

import re
from collections.abc import Sequence
from contextlib import suppress

from tiltyard.builder._language.grammar import places
from tiltyard.builder._language.grammar.attaching import attach, bridge, surround
from tiltyard.builder._language.grammar.building import build
from tiltyard.builder._language.grammar.paraphrases import simplify
from tiltyard.builder._language.grammar.referents import Referent, read_referent
from tiltyard.builder._language.grammar.state import (
    CELLS,
    COLOUR,
    GRID,
    NUMBER,
    SIDE,
    SIDEWAYS,
    WAYS,
    DoubtError,
    NotPlainError,
    State,
    match,
    match_any,
    need,
    spread,
)
from tiltyard.builder._language.grammar.things import Thing, read_thing
from tiltyard.builder._language.scene import UP, World, furthest, pieces, step
from tiltyard.worlds.voxel._grid import Cell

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


def follow(words: Sequence[str], world: World) -> State:
    """Carry out the words, or raise NotPlainError or DoubtError."""
    need(len(words) <= MAX_WORDS)
    plain = simplify(" ".join(words)).split()
    reader = _Reader(plain)
    try:
        state = reader.follow_from(0, State(world))
    except NotPlainError:
        if not reader.doubts:
            raise
        # In a longer instruction, the other clauses still deserve a guess.
        is_single = set(_JOINTS).isdisjoint(plain[reader.skip_opening(0) :])
        raise reader.doubts[0] if is_single else DoubtError(*reader.doubts[0].args) from None
    need(not state.is_first)
    return state


class _Reader:
    def __init__(self, words: list[str]) -> None:
        self._words, self._dead_ends = words, set[int]()
        self.doubts: list[DoubtError] = []

    def skip_opening(self, start: int) -> int:
        opening = _OPENING.match(" ".join(self._words[start:]))
        return start + (len(opening[0].split()) if opening else 0)

    def follow_from(self, start: int, state: State) -> State:
        """Try each joint as the clause's end, nearest first: "and" also joins nouns."""
        words, start = self._words, self.skip_opening(start)
        if start == len(words):
            return state
        need(start not in self._dead_ends)
        for end in range(start + 1, min(start + MAX_CLAUSE_WORDS, len(words)) + 1):
            if end == len(words) or words[end] in _JOINTS:
                try:
                    return self.follow_from(end, _clause(" ".join(words[start:end]), state))
                except DoubtError as doubt:
                    self.doubts.append(doubt)
                except NotPlainError:
                    pass
                if words[end : end + 1] == ["."]:
                    break
        self._dead_ends.add(start)
        raise NotPlainError


def _clause(clause: str, state: State) -> State:
    if match(_IDLE, clause):
        return state
    readers = _refill, _remove, _switch, _recolour, _move, _resize, _extend, _with_blocks, build
    for reader in readers:
        with suppress(NotPlainError):
            return reader(clause, state)
    raise NotPlainError


def _remove(clause: str, state: State) -> State:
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


def _recolour(clause: str, state: State) -> State:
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


def _switch(clause: str, state: State) -> State:
    """Give each of two groups of blocks the other's colour."""
    aspect = "(?:the )?(?:(colou?rs?)|places?|positions?) of "
    found = match_any(
        clause, f"switch (?:{aspect})?(.+?) (?:and|with|for) (?:that of )?(.+?)(?: a?round)?"
    )
    one, other = _blocks(found[2], state), _blocks(found[3], state)
    colours = [{state.world[cell] for cell in cells} for cells in (one, other)]
    need(len(colours[0]) == len(colours[1]) == 1 and colours[0] != colours[1])
    state = state.remove(one + other).place(one, *colours[1]).place(other, *colours[0])
    if not found[1] and len(one) != len(other):
        state = state.asking("They differ in size. Is it right to swap only their colours?")
    return state.having_placed(one + other)


def _refill(clause: str, state: State) -> State:
    """Build where the clause before removed."""
    need(state.removed)
    them = "(?: all| each| both)?(?: 1)?(?: of)?(?: it| them| those)?(?: all)?"
    there = "in (?:its|their|the same) (?:place|spot|position)s?|instead|where (?:it was|they were)"
    found = match_any(
        clause,
        f"replace{them} with (.+?)(?: (?:{there}))?",
        f"(?:put|place|build|add) (.+) (?:{there})",
    )
    thing = read_thing(found[1])
    return _fill(thing._replace(number=None) if "each" in clause else thing, state.removed, state)


def _fill(thing: Thing, cells: Sequence[Cell], state: State) -> State:
    need(thing.number in (None, len(cells)))
    need(thing.shape in (None, "tower" if spread(cells) == [1] else "row"))
    if thing.colour is None:
        raise NotPlainError
    return state.place(cells, thing.colour)


def _move(clause: str, state: State) -> State:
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


def _resize(clause: str, state: State) -> State:
    """Make towers taller or shorter."""
    if alike := match("make (.+) as (?:tall|high) as (.+)", clause):
        need(spread(other := _blocks(alike[2], state)) == [1] and len(pieces(other)) == 1)
        clause = f"make {alike[1]} {len(other)} tall"
    elif doubled := match("double (?:the height of )?(.+)", clause):
        need(len(pieces(tower := _blocks(doubled[1], state))) == 1)
        clause = f"make {doubled[1]} {len(tower)} taller"
    found = match_any(
        clause,
        rf"make {_THEM} {_AMOUNT} (?P<how>taller|higher|shorter|lower|tall|high)",
        rf"(?P<how>raise|grow|heighten|increase|extend|shorten|lower) {_THEM}(?: up)? by {_AMOUNT}",
    )
    towers, how = pieces(_blocks(found["them"], state)), found["how"]
    need(all(spread(tower) in ([], [1]) for tower in towers))
    # "Raise the block" could mean to move it.
    need(clause.startswith("make") or re.search("tower|column|stack", clause))
    placed: list[Cell] = []
    for tower in towers:
        growth = _amount(found) * (-1 if how in ("shorter", "shorten", "lower") else 1)
        growth -= len(tower) if how in ("tall", "high") else 0
        if growth < 0:
            state = state.remove(tower[growth:])
        elif growth:
            state = attach(Thing(None, state.world[tower[-1]], growth), Referent(tower), UP, state)
            placed += state.placed
    return state.having_placed(placed)


def _extend(clause: str, state: State) -> State:
    found = match_any(
        clause,
        rf"(?:extend|continue|lengthen) {_THEM} {_TOWARDS} (?:by|with) (?P<more>.+)",
        rf"(?:extend|continue|lengthen) {_THEM} (?:by |with )?(?P<more>{NUMBER}\b.*?) {_TOWARDS}",
    )
    way = WAYS[found["way"]]
    ends = furthest(_blocks(found["them"], state), way)
    need(len(ends) == 1)
    return attach(read_thing(found["more"]), Referent(ends), way, state)


def _with_blocks(clause: str, state: State) -> State:
    """Read "VERB something with THING"."""
    verbs = "top|cap|cover|surround|connect|join|link|fill|line"
    found = match_any(clause, f"({verbs})(?: in)? (.+) (?:with|using) (.+)")
    verb, phrase, thing = found[1], found[2], read_thing(found[3])
    if (edge := match(places.EDGE, phrase)) and thing.colour and not thing.number:
        need(verb in ("fill", "line", "cover") and thing.shape in (None, "row"))
        return state.place(places.along_edge(SIDEWAYS[edge[1]]), thing.colour)
    if verb in ("top", "cap", "cover"):
        return attach(thing, read_referent(phrase, state), UP, state)
    if verb == "surround":
        return surround(thing, read_referent(phrase, state), state)
    if verb in ("connect", "join", "link"):
        return bridge(thing, phrase.replace(" to the ", " and the "), state)
    if gap := match("the (?:gap|space|hole) (?:in between|between|in) (.+)", phrase):
        return bridge(thing, gap[1], state)
    raise NotPlainError


def _blocks(phrase: str, state: State) -> list[Cell]:
    return read_referent(phrase, state).cells


def _amount(found: re.Match[str]) -> int:
    return int(found["amount"]) if found["amount"].isdecimal() else 1
