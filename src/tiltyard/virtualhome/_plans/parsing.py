"""One plan in any of its forms: a program, a list of steps, English, or an EAI output."""

import json
import re
from functools import partial
from pathlib import Path
from typing import Any

from tiltyard.core._errors import Problem, suggest
from tiltyard.worlds.household import _program as program
from tiltyard.worlds.household._program import NumberedLine, Program, ProgramError, Step
from tiltyard.worlds.household._verbs import VERBS

TASK_LINE = re.compile(r"[*#\s]*+task\s*+\d*+\s*+:[*\s]*+(.*)", re.IGNORECASE)

_NUMBERED = re.compile(r"[-*\s]*+(?:step\s*+\d++\s*+[.):-]?|\d++[.):](?!\d))[*\s]*+", re.IGNORECASE)
_SECOND = re.compile(r"\D*+2(?!\d)")

# Any other step is its verb, in one word or two, and then its object: `Switch on light`.
_PHRASES = tuple(
    (verb, re.compile(pattern))
    for verb, pattern in (
        ("Walk", r"walk to (.+)"),
        ("Run", r"run to (.+)"),
        ("Sit", r"sit on (.+)"),
        ("Lie", r"lie on (.+)"),
        ("Type", r"type on (.+)"),
        ("PutOff", r"take off (.+)"),
        ("PutOn", r"put on (.+)"),
        ("PutBack", r"put (?:back )?(.+?) on(?:to)? (.+)"),
        ("PutIn", r"put (?:back )?(.+?) in(?:to|side)? (.+)"),
        ("PutObjBack", r"put back (.+)"),
        ("Pour", r"pour (.+?) in(?:to)? (.+)"),
    )
)
_ARTICLE = re.compile(r"^(?:the|an?) ")
_FORMS = {
    "PUTBACK": "Put X on Y, Put X in Y, Put on X or Put back X",
    "PUTIN": "Put X in Y",
    "POUR": "Pour X into Y",
}
_COMPOUNDS = ("Turn to", "Look at", "Point at", "Switch on", "Switch off", "Plug in", "Plug out")

_OUTPUT_START = re.compile(r"""\{\s*+["'}]""")
_NEXT_OBJECT = re.compile(r"[\s,]*+(?=\{)")
_DECODER = json.JSONDecoder(object_pairs_hook=tuple, strict=False)  # a key may be repeated
_EXAMPLE = '"WALK": ["sink", "42"]'


def parse_plan(plan: Any, path: Path | None = None, *, any_verb: bool = False) -> Program:
    """Read text or a list of steps, or raise a ProgramError."""
    if isinstance(plan, list) and all(isinstance(item, str) for item in plan):
        return _parse_list(plan, any_verb)
    if not isinstance(plan, str):
        raise ProgramError("the program is neither text nor a list of texts. Give it as one.")
    lines = program.split_lines(plan)
    if not any(program.looks_like_step(text) for _, text in lines):
        if _is_eai_output(plan):
            pairs = ((None, pair) for pair in _eai_pairs(plan))
            read = partial(_eai_step, any_verb=any_verb)
            return Program(program.read_steps(pairs, read, path), path=path)
        # Bare words are not taken for a plan: they may as well be a refusal or a description.
        if any(TASK_LINE.match(text) or _NUMBERED.match(text) for _, text in lines):
            return _parse_english(lines, path, any_verb)
    elif any(_NUMBERED.match(text) and program.looks_like_step(text) for _, text in lines):
        # In a numbered list, an item that is no step is a broken one, not a remark.
        for number, text in lines:
            mark = _NUMBERED.match(text)
            if mark and text[mark.end() :] and not program.looks_like_step(text):
                message = "this item is not a step. Write it like the others: [Verb] <class> (1)."
                raise ProgramError(Problem(message, path, number))
    return program.parse_program(plan, path, any_verb=any_verb)


def _parse_list(items: list[str], any_verb: bool) -> Program:
    """Unlike text, a list has no room for prose, unless it is a dataset file's lines."""
    lines = [
        NumberedLine(number, item.replace("\ufeff", "").strip())
        for number, item in enumerate(items, 1)
    ]
    has_header = len(lines) > 4 and not lines[2].text and not lines[3].text
    if has_header or any("\n" in text for _, text in lines):
        return parse_plan("\n".join(text for _, text in lines), any_verb=any_verb)
    steps = [line for line in lines if line.text and not line.text.startswith("#")]
    if any(program.looks_like_step(text) for _, text in steps):
        untitled = (line for line in steps if not TASK_LINE.match(line.text))
        return program.parse_lines(untitled, any_verb=any_verb)
    return _parse_english(steps, None, any_verb)


def _parse_english(lines: list[NumberedLine], path: Path | None, any_verb: bool) -> Program:
    """Where some lines are numbered, the others are remarks."""
    titles = [(number, task[1]) for number, text in lines if (task := TASK_LINE.match(text))]
    if titles[1:]:
        message = "a second task starts here. Give each task as a plan of its own."
        raise ProgramError(Problem(message, path, titles[1][0]))
    steps = [(n, text[mark.end() :]) for n, text in lines if (mark := _NUMBERED.match(text))]
    # A prompt that ends in `Step 1:` gets the first step back without its number.
    bare = [line for line in lines if line.text and not TASK_LINE.match(line.text)]
    if steps and bare[1:] and bare[0].number < steps[0][0] == bare[1].number:
        steps = [bare[0]] * bool(_SECOND.match(bare[1].text)) + steps
    steps = steps or [line for line in lines if not TASK_LINE.match(line.text)]
    read = partial(_english_step, any_verb=any_verb)
    title = titles[0][1].strip("* ") if titles else ""
    # A model that has finished leaves its last `Step N:` empty.
    return Program(
        program.read_steps((step for step in steps if step[1]), read, path), title, path=path
    )


def _english_step(text: str, line: int | None = None, *, any_verb: bool = False) -> Step:
    """Read a step of Zero-Shot Planners, `Put milk in fridge`. Every object has the label 1."""
    program.check_length(text)
    words = text.lower().strip(" \t.,;!*`'\"").split()
    if not words:
        raise ProgramError("this step has no words. Write one such as: Walk to kitchen.")
    verb, names = _verb_and_names(words)
    name = program.verb_name(verb)
    if not any_verb and name not in VERBS:
        simple = (known.spelling for known in VERBS.values() if known.spelling.istitle())
        fix = suggest(" ".join(words[:2]), (*_COMPOUNDS, "Stand up", "Wake up", *simple))
        raise ProgramError(f"there is no rule for {text[:80]!r}. {fix}", kind="unknown_action")
    if not any_verb and name in _FORMS and len(names) < VERBS[name].arity:
        raise ProgramError(f"{text[:80]!r} lacks an object. Write {_FORMS[name]}.", kind="arity")
    refs = tuple(program.make_ref(_ARTICLE.sub("", each), "1") for each in names)
    return program.make_step(verb, refs, line, any_verb=any_verb)


def _verb_and_names(words: list[str]) -> tuple[str, tuple[str, ...]]:
    sentence = " ".join(words)
    for verb, phrase in _PHRASES:
        if found := phrase.fullmatch(sentence):
            return verb, found.groups()
    length = 2 if program.verb_name("".join(words[:2])) in VERBS else 1
    name = " ".join(words[length:])
    return "".join(words[:length]).title(), (name,) if name else ()


def _is_eai_output(text: str) -> bool:
    return bool(_OUTPUT_START.search(text))


def _eai_pairs(text: str) -> list[tuple[str, Any]]:
    """Return an output's verbs with their arguments. A code fence or prose may surround it."""
    fenced = text.split("```")[1::2]
    text = next(filter(_is_eai_output, fenced), text).replace("\xa0", " ")
    if '"' not in text:
        text = text.replace("'", '"')  # as Python prints it
    pairs: list[tuple[str, Any]] = []
    start = _OUTPUT_START.search(text)
    position = start.start() if start else 0
    try:
        while True:
            found, position = _DECODER.raw_decode(text, position)
            pairs += found
            if not (gap := _NEXT_OBJECT.match(text, position)):
                return pairs
            position = gap.end()
    except (ValueError, RecursionError) as error:
        at = getattr(error, "pos", position)
        place = f"at {text[at : at + 30]!r}" if text[at:].strip() else "where it ends"
        message = f"the output is not valid JSON {place}. Write it as {{{_EXAMPLE}, ...}}."
        raise ProgramError(message) from None


def _eai_step(pair: tuple[str, Any], line: int | None, *, any_verb: bool = False) -> Step:
    verb, words = pair
    is_plain = isinstance(words, list) and all(isinstance(word, str | int) for word in words)
    if not is_plain or len(words) % 2:
        raise ProgramError(f"{verb[:40]} needs a class and an id for each object: {_EXAMPLE}.")
    refs = tuple(map(program.make_ref, map(str, words[::2]), map(str, words[1::2])))
    return program.make_step(verb.strip(" []"), refs, line, any_verb=any_verb)
