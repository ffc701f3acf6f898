"""Other ways to say things, rewritten to the few that the grammar's clauses read."""

import re

from tiltyard.builder._language.grammar.state import CELLS, COLOUR, NUMBER, SIDE

_SOME = r"(?:(?! and | then )[^.]){1,80}?"  # a few words of one clause
_END = r"(?=$| \.| and | then )"
_PUT = "(?:put|place|add|build|stack|make)"
_AMOUNT = rf"(?:an?|{NUMBER})(?: more)?(?: {CELLS})?"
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
    rf"{_TAKE} ({_AMOUNT}) {_OFF} ({_SOME}(?:tower|column|stack)){_END}": r"make \2 \1 shorter",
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
    rf"make ({_SOME}) (taller|higher|shorter|lower) by ({_AMOUNT})": r"make \1 \3 \2",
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


def simplify(text: str) -> str:
    for old, new in _COMPILED:
        text = " ".join(old.sub(new, text).split())
    return text
