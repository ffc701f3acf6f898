"""One plan in any of its forms: a program, a list of steps, English, or an EAI output."""

import re
from functools import partial
from pathlib import Path
from typing import Any

from tiltyard.core._errors import Problem
from tiltyard.virtualhome._plans import eai
from tiltyard.virtualhome._plans.english import english_step
from tiltyard.worlds.household._program import (
    Line,
    Program,
    ProgramError,
    looks_like_step,
    parse_lines,
    parse_program,
    read_steps,
    split_lines,
)

TASK_LINE = re.compile(r"[*#\s]*+task\s*+\d*+\s*+:[*\s]*+(.*)", re.IGNORECASE)

_NUMBERED = re.compile(r"[-*\s]*+(?:step\s*+\d++\s*+[.):-]?|\d++[.):](?!\d))[*\s]*+", re.IGNORECASE)
_SECOND = re.compile(r"\D*+2(?!\d)")


def parse_plan(plan: Any, path: Path | None = None, *, any_verb: bool = False) -> Program:
    """Read text or a list of steps, or raise a ProgramError."""
    if isinstance(plan, list) and all(isinstance(item, str) for item in plan):
        return _parse_list(plan, any_verb)
    if not isinstance(plan, str):
        raise ProgramError("the program is neither text nor a list of texts. Give it as one.")
    lines = split_lines(plan)
    if not any(looks_like_step(text) for _, text in lines):
        if eai.is_output(plan):
            pairs = ((None, pair) for pair in eai.output_pairs(plan))
            read = partial(eai.output_step, any_verb=any_verb)
            return Program(read_steps(pairs, read, path), path=path)
        # Bare words are not taken for a plan: they may as well be a refusal or a description.
        if any(TASK_LINE.match(text) or _NUMBERED.match(text) for _, text in lines):
            return _parse_english(lines, path, any_verb)
    elif any(_NUMBERED.match(text) and looks_like_step(text) for _, text in lines):
        # In a numbered list, an item that is no step is a broken one, not a remark.
        for number, text in lines:
            if (mark := _NUMBERED.match(text)) and text[mark.end() :] and not looks_like_step(text):
                message = "this item is not a step. Write it like the others: [Verb] <class> (1)."
                raise ProgramError(Problem(message, path, number))
    return parse_program(plan, path, any_verb=any_verb)


def _parse_list(items: list[str], any_verb: bool) -> Program:
    """Unlike text, a list has no room for prose, unless it is a dataset file's lines."""
    lines = [
        Line(number, item.replace("\ufeff", "").strip()) for number, item in enumerate(items, 1)
    ]
    has_header = len(lines) > 4 and not lines[2].text and not lines[3].text
    if has_header or any("\n" in text for _, text in lines):
        return parse_plan("\n".join(text for _, text in lines), any_verb=any_verb)
    steps = [line for line in lines if line.text and not line.text.startswith("#")]
    if any(looks_like_step(text) for _, text in steps):
        return parse_lines(
            (line for line in steps if not TASK_LINE.match(line.text)), any_verb=any_verb
        )
    return _parse_english(steps, None, any_verb)


def _parse_english(lines: list[Line], path: Path | None, any_verb: bool) -> Program:
    """Where some lines are numbered, the others are remarks."""
    titles = [(number, task[1]) for number, text in lines if (task := TASK_LINE.match(text))]
    if titles[1:]:
        message = "a second task starts here. Give each task as a plan of its own."
        raise ProgramError(Problem(message, path, titles[1][0]))
    steps = [
        (number, text[mark.end() :]) for number, text in lines if (mark := _NUMBERED.match(text))
    ]
    # A prompt that ends in `Step 1:` gets the first step back without its number.
    bare = [line for line in lines if line.text and not TASK_LINE.match(line.text)]
    if steps and bare[1:] and bare[0].number < steps[0][0] == bare[1].number:
        steps = [bare[0]] * bool(_SECOND.match(bare[1].text)) + steps
    steps = steps or [line for line in lines if not TASK_LINE.match(line.text)]
    read = partial(english_step, any_verb=any_verb)
    title = titles[0][1].strip("* ") if titles else ""
    # A model that has finished leaves its last `Step N:` empty.
    return Program(read_steps((step for step in steps if step[1]), read, path), title, path=path)
