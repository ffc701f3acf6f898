"""Other ways to say things, rewritten to the few that the grammar's clauses read."""

import re

from tiltyard.builder._language.grammar.state import CELLS, COLOUR, NUMBER, SIDE

_SOME = r"(?:(?! and | then )[^.]){1,80}?"  # a few words of one clause
_END = r"(?=$| \.| and | then )"
_PUT = "(?:put|place|add|build|stack|make)"
_AMOUNT = rf"(?:an?|{NUMBER})(?: more)?(?: {CELLS})?"
_EACH = "(?:each|every)"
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
    "(?:a )?(?:couple|pair)(?: of)?": "2",
    rf"(?:i (?:want|need|would like|d like)|give me|there should be)(?= {_NEW})": "build",
    # Removing.
    rf"{_TAKE} (?:an?|1|the) block (?:{_OFF}|on)(?: the)? top of": "remove the top block of",
    rf"{_TAKE} ({NUMBER}) blocks {_OFF}(?: the)? top of": r"remove the top \1 blocks of",
    rf"{_TAKE} ({_AMOUNT}) {_OFF} ({_SOME}(?:tower|column|stack)){_END}": r"make \2 \1 shorter",
    rf"{_TAKE} (the {_SOME}) off(?: of)?(?= the (?!grid|ground))": r"remove \1 from",
    rf"(remove {_SOME}) (?:and )?then(?= the {COLOUR} \w+{_END})": r"\1 and",
    # Growing.
    rf"make ({_SOME}) (taller|higher|shorter|lower) by ({_AMOUNT})": r"make \1 \3 \2",
    "increase the height of": "raise",
    "(?:reduce|decrease) the height of": "shorten",
    # Placing.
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


def simplify(text: str) -> str:
    for old, new in _COMPILED:
        text = " ".join(old.sub(new, text).split())
    return text
