"""ProgPrompt's plans, which look like Python. They are matched as text, and never evaluated."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from tiltyard.core._errors import Problem
from tiltyard.virtualhome._plans.arguments import listed_refs, with_bare_names
from tiltyard.virtualhome._plans.english import NUMBERED, verb_and_names
from tiltyard.worlds.household import _program as program
from tiltyard.worlds.household._program import Assertion, Program, ProgramError, Ref, Step
from tiltyard.worlds.household._terms import AGENT_CLASS, STATES
from tiltyard.worlds.household._verbs import VERBS

DEF_LINE = re.compile(r"\s*+def\s++(\w++)\s*+\(")

_EXAMPLE = "putin('lime', 'garbagecan')"
_STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_FENCE = re.compile(r"^[ \t]*+```.*", re.MULTILINE)
_DOCSTRING = re.compile(r"""("{3}|'{3}).*?\1""", re.DOTALL)
_CALL_START = re.compile(r"""(?:[a-z_]\w*+\.)?([a-z_]\w*+)(?:\(|\s++\(\s*+["')])""", re.IGNORECASE)
_CALL = re.compile(r"(?:\w++\.)?(\w++)\s*+\(([^()]*+)\)[\s;,]*+")
_ARGUMENT = re.compile(r"""\s*+(["']?)([\w .-]*+)\1\s*+""")
_ASSERT = re.compile(r"assert\b(.*?)(?:\b(else\s*+:.*))?")
_ELSE = re.compile(r"else\s*+:\s*+")
_CONTROL_FLOW = re.compile(r"(?:if|elif|for|while|try|with)\b.*?:\s*+(?:\w++\(.*)?")
_HAS_CALL = re.compile(r"""=\s*+[\w.]++\(|^return\s++\w++\(""")  # which is not to be lost
_NO_STEP = re.compile(r"(?:def|import|from)\s|(?:pass|return|done\.?)$", re.IGNORECASE)
_NO_ACTIONS = ("print", "done")

_CHARACTER = Ref(AGENT_CLASS, 1)
_STATE_WORDS = {state.lower().replace("_", ""): state for state in STATES} | {
    "opened": "OPEN",
    "close": "CLOSED",
    "switchon": "ON",
    "switchedon": "ON",
    "switchoff": "OFF",
    "switchedoff": "OFF",
    "unplugged": "PLUGGED_OUT",
}
_NEAR = re.compile(r"(?:\w+ (?:is )?)?(?:close to|near) (.+)")
_HELD = re.compile(r"(.+?) (?:is )?in (?:\w+ )?hands?")
_PLACED = re.compile(r"(.+?) (?:is )?(in|inside|on) (.+)")
_IN_STATE = re.compile(r"(.+?) is (.+)")


def is_calls(text: str) -> bool:
    starts = (_CALL_START.match(_code(line)) for line in text.splitlines())
    names = (start[1] for start in starts if start)
    return any(_verb(name, 1) in VERBS for name in names) or any(
        map(DEF_LINE.match, text.splitlines())
    )


def parse_calls(text: str, path: Path | None, *, any_verb: bool, has_prose: bool = True) -> Program:
    """Read calls such as `walk('kitchen')`. Imports, comments and any prose are skipped."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "")
    text = _DOCSTRING.sub(lambda found: "\n" * found[0].count("\n"), _FENCE.sub("", text))
    lines = text.split("\n")
    names = [(n, found[1]) for n, line in enumerate(lines, 1) if (found := DEF_LINE.match(line))]
    if names[1:]:
        message = "a second function starts here. Give each as a plan of its own."
        raise ProgramError(Problem(message, path, names[1][0]))
    name = names[0][1] if names else ""
    statements = _statements(lines, name, has_prose=has_prose)
    steps = program.read_steps(statements, partial(_step, any_verb=any_verb), path)
    return with_bare_names(Program(steps, name.replace("_", " "), path=path))


def _code(line: str) -> str:
    """Return a line without its comment and its mark in a list."""
    code = line.translate(_STRAIGHT_QUOTES).partition("#")[0].strip(" \t-*`")
    return code[mark.end() :].lstrip("`") if (mark := NUMBERED.match(code)) else code


def _statements(
    lines: list[str], function: str, *, has_prose: bool
) -> Iterator[tuple[int, tuple[str, Assertion | None]]]:
    """Yield what ought to be a call, with the assertion whose failure it recovers from."""
    assertion: Assertion | None = None
    block: int | None = None  # the indentation of an `else:` whose calls follow on later lines
    for number, line in enumerate(lines, 1):
        code, indent = _code(line), len(line) - len(line.lstrip())
        if not code:
            continue
        block = block if block is not None and indent > block else None
        if len(code) <= program.MAX_STEP_LENGTH and (stated := _ASSERT.fullmatch(code)):
            assertion, code = _assertion(stated[1]), stated[2] or ""
        elif block is None and not _ELSE.match(code):
            assertion = None
        if assertion and (keyword := _ELSE.match(code)):
            code = code[keyword.end() :]
            block = block if code else indent
        if (start := _CALL_START.match(code)) is None:
            is_prose = has_prose and not NUMBERED.match(line) and not _HAS_CALL.search(code)
            if _branches(code) or (code and not (is_prose or _NO_STEP.match(code))):
                yield number, (code, None)
        elif start[1] not in _NO_ACTIONS and (indent or code != f"{function}()"):
            yield from ((number, (call, assertion)) for call in _split(code))


def _branches(code: str) -> bool:
    return bool(_ELSE.match(code) or _CONTROL_FLOW.fullmatch(code[: program.MAX_STEP_LENGTH]))


def _split(code: str) -> Iterator[str]:
    """Yield a line's calls, and then whatever is left of it."""
    position = 0
    while call := _CALL.match(code, position):
        yield call[0]
        position = call.end()
    if code[position:].strip("."):
        yield code[position:]


def _step(statement: tuple[str, Assertion | None], line: int | None, *, any_verb: bool) -> Step:
    code, assertion = statement
    program.check_length(code)
    if _branches(code):
        fix = "Write one call on each line, and `else:` only after an `assert`."
        raise ProgramError(f"a plan is not run as Python, so it cannot branch or loop. {fix}")
    call = _CALL.fullmatch(code)
    arguments = [_ARGUMENT.fullmatch(each) for each in call[2].split(",")] if call else []
    if call is None or None in arguments:
        raise ProgramError(f"{code[:80]!r} is not a call with names. Write it like {_EXAMPLE}.")
    refs = listed_refs([argument[2] for argument in arguments if argument])
    verb = _verb(call[1], len(refs))
    step = program.make_step(verb if verb in VERBS else call[1], refs, line, any_verb=any_verb)
    return replace(step, unless=assertion)


def _verb(function: str, objects: int) -> str:
    """Read a function's name as a rule's, or else as English: `pick_up`, `turnOn`."""
    name = program.verb_name(function)
    name = {("PUTON", 2): "PUTBACK", ("PUTBACK", 1): "PUTOBJBACK"}.get((name, objects), name)
    if name in VERBS or len(function) > program.MAX_STEP_LENGTH:
        return name
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=(?:on|off|to|up)$)", "_", function)
    verb, names = verb_and_names([*words.lower().replace("_", " ").split(), "x"])
    return program.verb_name(verb) if names == ("x",) else name


def _assertion(text: str) -> Assertion:
    """Read `('close' to 'mug')`, `('mug' in 'hands')` or `('fridge' is 'opened')`."""
    words = re.sub(r"""["'()]""", " ", text.lower()).split()
    sentence = " ".join(word for word in words if word != "not")
    asserted = partial(Assertion, is_negated=words.count("not") % 2 == 1)
    if found := _NEAR.fullmatch(sentence):
        return asserted(_CHARACTER, "CLOSE", _ref(found[1]))
    if found := _HELD.fullmatch(sentence):
        return asserted(_CHARACTER, "HOLDS", _ref(found[1]))
    if found := _PLACED.fullmatch(sentence):
        return asserted(_ref(found[1]), "ON" if found[2] == "on" else "INSIDE", _ref(found[3]))
    if (found := _IN_STATE.fullmatch(sentence)) and (
        state := _STATE_WORDS.get(re.sub("[ _]", "", found[2]))
    ):
        return asserted(_ref(found[1]), state)
    return Assertion(_CHARACTER, None)


def _ref(name: str) -> Ref:
    return _CHARACTER if name in ("agent", "robot", "you") else program.make_ref(name, "1")
