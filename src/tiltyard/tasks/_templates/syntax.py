"""The tags of the template language, the checks on how each is written, and its errors."""

import difflib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from tiltyard.core._errors import InputError, Problem, suggest
from tiltyard.core._identity import canonical
from tiltyard.core._yaml import Mapping, Node, Scalar, Sequence, is_null
from tiltyard.tasks._templates.parts import Pattern, Range, Reference, number_in

META_KEY = "proc_meta"
TAGS = (
    "!ProcList",
    "!ProcListLabelled",
    "!ProcColor",
    "!ProcVector3Scaled",
    "!ProcRepeatChoice",
    "!ProcRestrictCombinations",
    "!ProcIf",
    "!ProcIfLabels",
)

_NOT_IN_FILE_NAMES = re.compile(r'[/\\<>:"|?*]' if os.name == "nt" else r"[/\\]")

ErrorKind: TypeAlias = Literal[
    "BadLabel",
    "BadValue",
    "Cycle",
    "FaultyType",
    "IDNotFound",
    "LengthMismatch",
    "MissingCase",
    "NonExistentVariable",
    "TooFewVariations",
    "TooLarge",
    "UnknownName",
]


class TemplateError(InputError):
    """A template that cannot be expanded. `kind` is that of its first problem."""

    kind: ErrorKind


def template_error(
    kind: ErrorKind, message: str, path: Path, line: int | None = None
) -> TemplateError:
    error = TemplateError(Problem(f"Error ({kind}): {message}", path, line))
    error.kind = kind
    return error


def joined(errors: list[TemplateError]) -> TemplateError:
    """Return one error with the problems of all, by line."""
    errors = sorted(errors, key=lambda error: error.problems[0].line or 0)
    together = TemplateError(*dict.fromkeys(p for error in errors for p in error.problems))
    together.kind = errors[0].kind
    return together


def is_template(root: Node) -> bool:
    """Tell whether a file uses the template language."""
    if isinstance(root, Mapping) and root.get(META_KEY) is not None:
        return True
    return any(map(is_template_tag, {node.tag for node in walk(root)}))


def is_template_tag(tag: str | None) -> bool:
    """Tell whether a tag is one of ours, or a misspelling of one."""
    if tag is None or tag[1:2] not in ("P", "p"):
        return False
    if re.match(r"!Proc[A-Z]", tag):
        return True
    return bool(difflib.get_close_matches(tag.lower(), map(str.lower, TAGS), cutoff=0.85))


def walk(root: Node) -> Iterator[Node]:
    """Yield each value once, however many aliases it has."""
    stack, seen = [root], set()
    while stack:
        node = stack.pop()
        if id(node) in seen:
            continue
        seen.add(id(node))
        yield node
        if isinstance(node, Sequence):
            stack += node.items
        elif isinstance(node, Mapping):
            stack += [value for _, value in node.pairs]


def referenced_ids(root: Node) -> set[str]:
    """Return the ids that the template's conditions start from."""
    conditions = (node for node in walk(root) if node.tag in ("!ProcIf", "!ProcIfLabels"))
    values = (node.get("value") for node in conditions if isinstance(node, Mapping))
    return {
        node.text.partition(".")[0].strip()
        for value in values
        if value is not None
        for node in walk(value)
        if isinstance(node, Scalar)
    }


class Syntax(NamedTuple):
    """Reads the arguments of tags, raising errors that name the template."""

    path: Path

    def error(self, kind: ErrorKind, message: str, line: int) -> TemplateError:
        return template_error(kind, message, self.path, line)

    def fields(self, node: Node, what: str, required: str, optional: str = "") -> dict[str, Node]:
        """Return a mapping's values by key. `required` and `optional` are words."""
        needed, known = required.split(), (required + " " + optional).split()
        if not isinstance(node, Mapping):
            form = ", ".join(f"{key}: ..." for key in needed)
            message = f"{what} must be a mapping. Write {{{form}}}."
            raise self.error("FaultyType", message, node.line)
        for key, _ in node.pairs:
            if key.text not in known:
                message = f"{what} has no key {key.text!r}. {suggest(key.text, known)}"
                raise self.error("UnknownName", message, key.line)
        for name in needed:
            if node.get(name) is None:
                raise self.error("BadValue", f"{what} lacks `{name}`. Add it.", node.line)
        # An optional key that is null counts as absent.
        return {k.text: v for k, v in node.pairs if k.text in needed or v.tag or not is_null(v)}

    def items(self, node: Node, what: str) -> list[Node]:
        if not isinstance(node, Sequence) or is_template_tag(node.tag) or node.tag == "!R":
            raise self.error("FaultyType", f"{what} must be a list. Write [a, b].", node.line)
        return node.items

    def options(self, node: Node, what: str) -> list[Node]:
        """Return a list that has something in it."""
        plain = Sequence(node.items, None, node.line) if isinstance(node, Sequence) else node
        options = self.items(plain if node.tag == what else node, what)
        if not options:
            raise self.error("BadValue", f"{what} is empty. Give it an option.", node.line)
        return options

    def parallel(self, node: Node, what: str, other: str, length: int) -> list[Node]:
        """Return a list that has an entry for each of another's."""
        items = self.items(node, what)
        if len(items) != length:
            cause = f"{what} has {len(items)} entries and {other} has {length}."
            raise self.error("LengthMismatch", f"{cause} Make them equally long.", node.line)
        return items

    def amount(self, node: Node, what: str, lowest: int) -> int:
        value = Scalar(node.text.strip()).value if isinstance(node, Scalar) else None
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        if isinstance(value, bool) or not isinstance(value, int) or value < lowest:
            kind: ErrorKind = "BadValue" if isinstance(node, Scalar) else "FaultyType"
            raise self.error(kind, f"{what} must be a whole number, {lowest} or more.", node.line)
        return value

    def word(self, node: Node, what: str) -> str:
        if not isinstance(node, Scalar) or is_template_tag(node.tag) or is_null(node):
            raise self.error("FaultyType", f"{what} must be a word or a number.", node.line)
        return node.text

    def label(self, node: Node) -> str:
        text = self.word(node, "a label")
        bad = _NOT_IN_FILE_NAMES.findall(text) + [c for c in text if c < " " or c == "\x7f"]
        if bad:
            cause = f"the label {text!r} goes into file names, which cannot hold {bad[0]!r}."
            raise self.error("BadLabel", f"{cause} Use '-' instead.", node.line)
        return text

    def references(self, node: Node) -> list[Reference]:
        references = []
        for item in self.options(node, "`value`") if isinstance(node, Sequence) else [node]:
            text = self.word(item, "a reference such as agent.positions.0.x")
            start, *steps = (step.strip() for step in text.split("."))
            references.append(Reference(start, tuple(steps), item.line))
        return references

    def case(self, node: Node, length: int) -> list[Pattern]:
        entries = node.items if isinstance(node, Sequence) and node.tag != "!R" else [node]
        if len(entries) != length:
            cause = f"this case has {len(entries)} entries and `value` has {length}."
            raise self.error("LengthMismatch", f"{cause} Make them equally long.", node.line)
        if any(is_template_tag(inner.tag) for inner in walk(node)):
            raise self.error("FaultyType", "a case cannot vary. List each one.", node.line)
        return [self._pattern(entry) for entry in entries]

    def _pattern(self, node: Node) -> Pattern:
        if node.tag != "!R":
            number = number_in(node)
            return canonical(node) if number is None else Range.around(number, number)
        ends = [number_in(end) for end in node.items] if isinstance(node, Sequence) else []
        match ends:
            case [float(low), float(high)] if low <= high:
                return Range.around(low, high)
            case [float(low), float(high)]:
                message = f"!R runs from {low:g} down to {high:g}. Put the lower end first."
                raise self.error("BadValue", message, node.line)
        raise self.error("FaultyType", "!R takes two numbers. Write !R [low, high].", node.line)
