"""Programs in VirtualHome's notation: a step such as `[PutBack] <cup> (1) <table> (1)` per line."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from tiltyard.core._errors import InputError, Problem, suggest
from tiltyard.worlds.household._terms import class_spelling
from tiltyard.worlds.household._verbs import VERBS

MAX_STEPS = 100_000
MAX_STEP_LENGTH = 2_000
MAX_PROBLEMS = 100

_OTHER_SPELLINGS = {
    "PUT": "PUTBACK",
    "LOOKATSHORT": "LOOKAT",
    "LOOKATMEDIUM": "LOOKAT",
    "LOOKATLONG": "LOOKAT",
}
_UNITY_VERBS = ("WALKTOWARDS", "WALKFORWARD", "TURNLEFT", "TURNRIGHT")
_EXAMPLE = "[Walk] <fridge> (1)"

# What lists, Markdown and pasted code put before a step: `- `, `3. `, `Step 3: `, a quote.
_LIST_MARK = r"""[-*•"'`\s]*+(?:(?:step\s*+)?\d++\s*+[.):-]?[*"'`\s]*+)?"""
_START = re.compile(
    _LIST_MARK + r"(?:<\s*+char\s*+(\d{1,6})\s*+>\s*+)?\[\s*+([a-z][\w -]*+)\]", re.IGNORECASE
)
_ARGUMENT = re.compile(r"<([^<>]*+)>\s*+(?:\(([^()]*+)\))?")
_NUMBER = re.compile(r"\s*+(\d{1,18})(?:\s*+\.\s*+(\d{1,18}))?\s*+")
_NUMBERED_OBJECT = re.compile(r">\s*+\(\s*+\d")
_BRACKETED_WORD = re.compile(r"\[\s*+([a-z][\w -]*+)\]", re.IGNORECASE)
_OTHER_AGENT = re.compile(r"\|\s*+(?:<\s*+char|\[\s*+[a-z])", re.IGNORECASE)

Written = TypeVar("Written")


class ProgramError(InputError):
    """A program that cannot be run. `kind`, `line` and `step` (from 1) are its first problem's."""

    def __init__(
        self, *problems: Problem | str, kind: str = "syntax", step: int | None = None
    ) -> None:
        super().__init__(*problems)
        self.kind = kind
        self.step = step
        self.line = self.problems[0].line


@dataclass(frozen=True, slots=True)
class Ref:
    """An object as a step names it. `(1.289)` is number 1, bound to node 289."""

    name: str
    number: int  # a label, or a node's id
    node_id: int | None = None

    def __str__(self) -> str:
        bound = "" if self.node_id is None else f".{self.node_id}"
        return f"<{self.name}> ({self.number}{bound})"


@dataclass(frozen=True, slots=True, eq=False)
class Assertion:
    """A state of the subject, or its relation to the target, which a plan checks as it runs."""

    subject: Ref
    predicate: str | None  # None for what no scene can show, such as being cooked
    target: Ref | None = None
    is_negated: bool = False


@dataclass(frozen=True, slots=True)
class Step:
    verb: str  # in upper case
    refs: tuple[Ref, ...] = ()
    line: int | None = field(default=None, compare=False)
    unless: Assertion | None = None  # a recovery step is taken only if this failed

    def __str__(self) -> str:
        return " ".join([f"[{self.verb}]", *map(str, self.refs)])


@dataclass(frozen=True, slots=True)
class Program:
    steps: tuple[Step, ...]
    title: str = ""
    description: str = ""
    path: Path | str | None = None
    agent: int = 0
    has_bare_names: bool = False  # written without numbers, so its nodes have to be sought


class NumberedLine(NamedTuple):
    number: int
    text: str


def parse_program(text: str, path: Path | str | None = None, *, any_verb: bool = False) -> Program:
    """Read a program, or raise a ProgramError with all its problems.

    `any_verb` keeps verbs that have no rule and wrong argument counts.
    """
    lines = split_lines(text)
    header = _header(lines)
    body = (line for line in lines[len(header) :] if looks_like_step(line.text))
    title, description, *_ = (*header, "", "")
    program = parse_lines(body, path, any_verb=any_verb)
    return replace(program, title=title, description=description)


def parse_step(text: str) -> Step:
    """Read one step, or raise a ProgramError."""
    return _parse_line(text.strip(), None, any_verb=False)[0]


def parse_lines(
    lines: Iterable[NumberedLine], path: Path | str | None = None, *, any_verb: bool = False
) -> Program:
    """Read lines that must each be a step of one agent."""
    agents: list[int] = []

    def read(text: str, line: int | None) -> Step:
        step, agent = _parse_line(text, line, any_verb=any_verb)
        agents.append(agent)
        if agent != agents[0]:
            cause = f"this step is <char{agent}>'s, but the first is <char{agents[0]}>'s."
            raise ProgramError(f"{cause} Give each agent its own program.", kind="multi_agent")
        return step

    return Program(read_steps(lines, read, path), path=path, agent=agents[0])


def read_steps(
    written: Iterable[tuple[int | None, Written]],
    read: Callable[[Written, int | None], Step],
    path: Path | str | None,
) -> tuple[Step, ...]:
    """Read steps of any notation, each given after its line. Raise all their problems at once."""
    steps: list[Step] = []
    problems: list[Problem] = []
    first: tuple[str, int] | None = None
    for position, (line, item) in enumerate(written, 1):
        if position > MAX_STEPS:
            limit = f"a program may have {MAX_STEPS:,} steps. Split it."
            raise ProgramError(Problem(limit, path, line), step=position)
        if len(problems) == MAX_PROBLEMS:
            problems.append(Problem("from here on the steps were not read.", path, line))
            break
        try:
            steps.append(read(item, line))
        except ProgramError as error:
            problems.append(Problem(error.problems[0].message, path, line))
            first = first or (error.kind, position)
    if first:
        raise ProgramError(*problems, kind=first[0], step=first[1])
    if not steps:
        message = f"there are no steps. Write one on each line, such as {_EXAMPLE}."
        raise ProgramError(Problem(message, path), kind="no_steps")
    return tuple(steps)


def check_length(step: str) -> None:
    if len(step) > MAX_STEP_LENGTH:
        raise ProgramError(f"a step may have {MAX_STEP_LENGTH:,} characters. Shorten it.")


def make_step(
    written: str, refs: tuple[Ref, ...], line: int | None = None, *, any_verb: bool = False
) -> Step:
    """Return a step, having checked its verb and its number of arguments."""
    name = verb_name(written)
    if not any_verb:
        if name not in VERBS:
            raise ProgramError(_no_rule(written), kind="unknown_action")
        verb = VERBS[name]
        if len(refs) != verb.arity:
            wanted = ("no object", "one object", "two objects")[verb.arity]
            form = " ".join([f"[{verb.spelling}]", *["<class> (1)"] * verb.arity])
            message = f"{verb.spelling} takes {wanted}, not {len(refs)}. Write it as {form}."
            raise ProgramError(message, kind="arity")
    return Step(name, refs, line)


def verb_name(written: str) -> str:
    """Return a verb's name in the rules: `Switch on` is SWITCHON, and `Put` is PUTBACK."""
    name = written.upper().replace(" ", "").replace("_", "").replace("-", "")
    return _OTHER_SPELLINGS.get(name, name)


def make_ref(name: str, number: str) -> Ref:
    """Read an object from its class and the text of its number: `1` or `1.289`."""
    class_name = class_spelling(name)
    if not class_name:
        raise ProgramError(f"an object has no class. Name one, as in {_EXAMPLE}.")
    if not (parts := _NUMBER.fullmatch(number)):
        forms = "a label (1), a node id (289) or both (1.289)"
        raise ProgramError(f"({number}) after <{class_name}> is not a number. Write {forms}.")
    return Ref(class_name, int(parts[1]), None if parts[2] is None else int(parts[2]))


def split_lines(text: str) -> list[NumberedLine]:
    lines = text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "").split("\n")
    return [NumberedLine(number, line.strip()) for number, line in enumerate(lines, 1)]


def looks_like_step(text: str) -> bool:
    """Tell a step, even a broken one, from a comment or prose."""
    if text.startswith("#"):
        return False
    return bool(_START.match(text) or _NUMBERED_OBJECT.search(text) or _names_verb(text))


def _names_verb(text: str) -> bool:
    return any(verb_name(word[1]) in VERBS for word in _BRACKETED_WORD.finditer(text))


def _header(lines: list[NumberedLine]) -> list[str]:
    """Return the title and the description, if the program starts with them."""
    is_set_apart = len(lines) > 4 and not lines[2].text and not lines[3].text
    header: list[str] = []
    for _, text in lines[:2]:
        start = _START.match(text)
        if start:
            # `[Draft] Get food` is a title, but only where the layout says that one stands.
            words = text[start.end() :].partition("#")[0]
            is_prose = is_set_apart and any(map(str.isalpha, words)) and "<" not in words
        else:
            is_prose = is_set_apart or not _NUMBERED_OBJECT.search(text)
        if not is_prose or (text.startswith("#") and not is_set_apart):
            break
        header.append(text)
    return header


def _parse_line(text: str, line: int | None, *, any_verb: bool) -> tuple[Step, int]:
    check_length(text)
    if not (start := _START.match(text)):
        raise ProgramError(f"a step starts with its verb in square brackets, as in {_EXAMPLE}.")
    rest = text[start.end() :].partition("#")[0]
    if "|" in rest and _OTHER_AGENT.search(rest):
        message = "this line has steps of several agents. Give each agent its own program."
        raise ProgramError(message, kind="multi_agent")
    if "[" in rest and _names_verb(rest):
        raise ProgramError("this line has several steps. Put each on its own line.")
    refs = []
    for argument in _ARGUMENT.finditer(rest):
        name, number = argument.groups()
        if number is None:
            raise ProgramError(f"<{name}> has no number. Write <{name}> (1).")
        refs.append(make_ref(name, number))
    verb = VERBS.get(verb_name(start[2]))
    if verb and len(refs) < verb.arity and re.search(r"[<>()]", _ARGUMENT.sub("", rest)):
        raise ProgramError(f"an object is written <class> (number), as in {_EXAMPLE}.")
    step = make_step(start[2].strip(), tuple(refs), line, any_verb=any_verb)
    return step, int(start[1] or 0)


def _no_rule(written: str) -> str:
    if verb_name(written) in _UNITY_VERBS:
        return f"[{written}] moves the character in Unity only. Use Walk or TurnTo with an object."
    spellings = [verb.spelling for verb in VERBS.values()]
    return f"there is no rule for [{written}]. {suggest(written, spellings)}"
