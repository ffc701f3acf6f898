"""Plans in English: the fixed phrases of Zero-Shot Planners, and everyday ones."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from tiltyard.core._errors import Problem, suggest
from tiltyard.worlds.household import _program as program
from tiltyard.worlds.household._program import NumberedLine, Program, ProgramError, Ref, Step
from tiltyard.worlds.household._verbs import VERBS

TASK_LINE = re.compile(r"[*#\s]*+task\s*+\d*+\s*+:[*\s]*+(.*)", re.IGNORECASE)
NUMBERED = re.compile(r"[-*\s]*+(?:step\s*+\d++\s*+[.):-]?|\d++[.):](?!\d))[*\s]*+", re.IGNORECASE)

_SECOND = re.compile(r"\D*+2(?!\d)")
_NEXT_ON_THE_LINE = re.compile(r"[,;.]\s++(?:step\s*+)?\d++[.):]\s", re.IGNORECASE)
_NEXT_CLAUSE = re.compile(r"(?:[,;.]\s++|\s)(?:and then|and|then)\s|[,;.]\s", re.IGNORECASE)
_PUNCTUATION = " \t.,;!*`'\"-•"
_ON_WHAT_IS_HELD = ("PUTBACK", "PUTIN", "PUTOBJBACK", "PUTON", "DROP", "POUR")
_ENDINGS = ("done", "end", "finish", "finished")

_PUT = r"(?:put|place|set|lay|hang|store|insert|load|throw|toss)"
_AWAY = r"(?: back| down| away)?"
_FROM = r"(?: (?:from|out of|off) .+)?"
# The first that matches counts. Any other step is its verb, in one word or two, and its object.
_PHRASES = tuple(
    (verb, re.compile(pattern))
    for verb, pattern in (
        ("Sleep", r"go to sleep|fall asleep"),
        ("StandUp", r"get up|stand"),
        ("Walk", r"(?:walk|go|move|head|navigate)(?: back| over| up)? (?:to|towards?|into) (.+)"),
        ("Walk", r"(?:approach|return to) (.+)"),
        ("Run", r"run(?: back| over)? (?:to|towards?|into) (.+)"),
        ("Find", r"(?:look for|search for|locate) (.+)"),
        ("TurnTo", r"(?:turn towards?|turn to face|face) (.+)"),
        ("PointAt", r"point to (.+)"),
        ("Sit", r"sit(?: down)? (?:on|in) (.+)"),
        ("Lie", r"(?:lie|lay)(?: down)? (?:on|in) (.+)"),
        ("Type", r"type on (.+)"),
        ("SwitchOn", r"(?:turn|switch|toggle|power) (?:on (.+)|(.+) on)"),
        ("SwitchOff", r"(?:turn|switch|toggle|power|shut) (?:off (.+)|(.+) off)"),
        ("PlugIn", r"plug (.+) in"),
        ("PlugOut", r"unplug (.+)"),
        ("Close", r"shut (.+)"),
        ("PutOff", r"take (?:off (.+)|(.+) off)"),
        ("PutOn", r"(?:put on|wear) (.+)|put (.+) on"),
        ("PutBack", rf"{_PUT}{_AWAY} (.+?){_AWAY} on(?:to| top of)? (.+)"),
        ("PutIn", rf"{_PUT}{_AWAY} (.+?){_AWAY} in(?:to|side of|side)? (.+)"),
        ("PutObjBack", r"put (?:back (.+)|(.+) back)"),
        ("Drop", r"(?:put|set) (?:down (.+)|(.+) down)|let go of (.+)"),
        ("Grab", rf"(?:pick ?up|take out|take|get|grasp|grab|pick) (.+?)(?: up| out)?{_FROM}"),
        ("Pour", r"pour (.+?) in(?:to)? (.+)"),
        ("Drink", r"drink from (.+)"),
        ("Cut", r"(?:cut|slice|chop)(?: up)? (.+?)(?: with .+)?"),
        ("Wipe", r"wipe(?: down| off)? (.+?)(?: with .+)?"),
    )
)
_DETERMINER = re.compile(r"^(?:the|an?|some|my|your|his|her) ")
_FORMS = {
    "PUTBACK": "Put X on Y, Put X in Y, Put on X or Put back X",
    "PUTIN": "Put X in Y",
    "POUR": "Pour X into Y",
}
_COMPOUNDS = ("Turn to", "Look at", "Point at", "Switch on", "Switch off", "Plug in", "Plug out")


def is_english(lines: list[NumberedLine]) -> bool:
    """Unnumbered lines may be a refusal or keywords, unless they are sentences and all steps."""
    if any(TASK_LINE.match(text) or NUMBERED.match(text) for _, text in lines):
        return True
    if any(len(text.split()) > 2 for _, text in lines):
        with suppress(ProgramError):
            return bool(parse_english(lines, None, any_verb=False))
    return False


def parse_english(lines: list[NumberedLine], path: Path | None, *, any_verb: bool) -> Program:
    """Where some lines are numbered, the others are remarks."""
    titles = [(number, task[1]) for number, text in lines if (task := TASK_LINE.match(text))]
    if titles[1:]:
        message = "a second task starts here. Give each task as a plan of its own."
        raise ProgramError(Problem(message, path, titles[1][0]))
    steps = [
        (number, step)
        for number, text in lines
        if (mark := NUMBERED.match(text))
        for step in _NEXT_ON_THE_LINE.split(text[mark.end() :])
    ]
    # A prompt that ends in `Step 1:` gets the first step back without its number.
    bare = [line for line in lines if line.text and not TASK_LINE.match(line.text)]
    if steps and bare[1:] and bare[0].number < steps[0][0] == bare[1].number:
        steps = [bare[0]] * bool(_SECOND.match(bare[1].text)) + steps
    # A model that has finished leaves its last `Step N:` empty, or says so.
    steps = [step for step in steps or bare if step[1]]
    if steps and steps[-1][1].lower().strip(_PUNCTUATION) in _ENDINGS:
        steps.pop()
    clauses = ((number, clause) for number, text in steps for clause in _clauses(text))
    read = program.read_steps(clauses, partial(_read_step, any_verb=any_verb), path)
    title = titles[0][1].strip("* ") if titles else ""
    return Program(tuple(_without_pronouns(read)), title, path=path, has_bare_names=True)


def _clauses(text: str) -> list[str]:
    """Split `open the door and sit on the bed`, but only if each part is a step."""
    with suppress(ProgramError):
        program.check_length(text)
        parts = _NEXT_CLAUSE.split(text)
        if parts[1:] and all(_read_step(part, None, any_verb=False) for part in parts):
            return parts
    return [text]


def _without_pronouns(steps: Iterable[Step]) -> Iterator[Step]:
    """`it` is the last thing named or, where that has to be in hand, the last one grabbed."""
    named: Ref | None = None
    grabbed: Ref | None = None
    for step in steps:
        meant = (grabbed if step.verb in _ON_WHAT_IS_HELD else named, named)
        pairs = zip(step.refs, meant, strict=False)
        refs = tuple(other if other and ref.name in ("it", "them") else ref for ref, other in pairs)
        yield replace(step, refs=refs)
        named = refs[-1] if refs else named
        grabbed = named if step.verb == "GRAB" else grabbed


def _read_step(text: str, line: int | None, *, any_verb: bool) -> Step:
    """Read `Put milk in fridge`. Every object has the label 1."""
    program.check_length(text)
    words = text.lower().strip(_PUNCTUATION).split()
    if not words:
        raise ProgramError("this step has no words. Write one such as: Walk to kitchen.")
    verb, names = verb_and_names(words)
    name = program.verb_name(verb)
    if not any_verb and name not in VERBS:
        simple = (known.spelling for known in VERBS.values() if known.spelling.istitle())
        fix = suggest(" ".join(words[:2]), (*_COMPOUNDS, "Stand up", "Wake up", *simple))
        raise ProgramError(f"there is no rule for {text[:80]!r}. {fix}", kind="unknown_action")
    if not any_verb and name in _FORMS and len(names) < VERBS[name].arity:
        raise ProgramError(f"{text[:80]!r} lacks an object. Write {_FORMS[name]}.", kind="arity")
    refs = tuple(program.make_ref(_DETERMINER.sub("", each), "1") for each in names)
    return program.make_step(verb, refs, line, any_verb=any_verb)


def verb_and_names(words: list[str]) -> tuple[str, tuple[str, ...]]:
    """Split lower-case words into a verb, which may have no rule, and its objects."""
    sentence = " ".join(words)
    for verb, phrase in _PHRASES:
        if found := phrase.fullmatch(sentence):
            return verb, tuple(filter(None, found.groups()))
    length = 2 if program.verb_name("".join(words[:2])) in VERBS else 1
    name = " ".join(words[length:])
    return "".join(words[:length]).title(), (name,) if name else ()
