"""One plan in any of its forms: a program, a list of steps, English, calls, or an EAI output."""

import json
import re
from functools import partial
from pathlib import Path
from typing import Any

from tiltyard.core._errors import Problem
from tiltyard.virtualhome._plans.arguments import listed_refs, with_bare_names
from tiltyard.virtualhome._plans.calls import is_calls, parse_calls
from tiltyard.virtualhome._plans.english import NUMBERED, TASK_LINE, is_english, parse_english
from tiltyard.worlds.household import _program as program
from tiltyard.worlds.household._program import NumberedLine, Program, ProgramError, Step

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
        if is_calls(plan):
            return parse_calls(plan, path, any_verb=any_verb)
        if is_eai_output(plan):
            pairs = ((None, pair) for pair in _eai_pairs(plan))
            read = partial(_eai_step, any_verb=any_verb)
            return with_bare_names(Program(program.read_steps(pairs, read, path), path=path))
        if is_english(lines):
            return parse_english(lines, path, any_verb=any_verb)
    elif any(NUMBERED.match(text) and program.looks_like_step(text) for _, text in lines):
        # In a numbered list, an item that is no step is a broken one, not a remark.
        for number, text in lines:
            mark = NUMBERED.match(text)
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
    if is_calls(code := "\n".join(item.rstrip() for item in items)):
        return parse_calls(code, None, any_verb=any_verb, has_prose=False)
    return parse_english(steps, None, any_verb=any_verb)


def is_eai_output(text: str) -> bool:
    return bool(_OUTPUT_START.search(text))


def _eai_pairs(text: str) -> list[tuple[str, Any]]:
    """Return an output's verbs with their arguments. A code fence or prose may surround it."""
    fenced = text.split("```")[1::2]
    text = next(filter(is_eai_output, fenced), text).replace("\xa0", " ")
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
    words = [words] if isinstance(words, str) else words
    if not isinstance(words, list) or not all(isinstance(word, str | int) for word in words):
        raise ProgramError(f"{verb[:40]} needs a list of its objects: {_EXAMPLE}.")
    refs = listed_refs(list(map(str, words)))
    return program.make_step(verb.strip(" []"), refs, line, any_verb=any_verb)
