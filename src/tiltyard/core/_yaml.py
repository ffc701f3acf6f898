"""YAML as a tree of nodes that keep their tags and line numbers. Nothing is evaluated."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import yaml

from tiltyard.core._errors import InputError, Problem

MAX_DEPTH = 100
MAX_NODES = 2_000_000  # counted with aliases expanded, as are the characters
MAX_CHARACTERS = 64_000_000

Value: TypeAlias = str | int | float | bool | None

_TOO_DEEP = f"nesting is over the limit of {MAX_DEPTH} levels. Flatten it."
_STANDARD_TAG = "tag:yaml.org,2002:"
_INTEGER = re.compile(r"[-+]?\d[\d_]{0,400}(?<!_)", re.ASCII)
_FLOAT = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_MAX_NUMBER_LENGTH = 400
_WORDS: dict[str, Value] = {
    "": None,
    "~": None,
    "null": None,
    "true": True,
    "false": False,
    ".inf": float("inf"),
    "+.inf": float("inf"),
    "-.inf": float("-inf"),
    ".nan": float("nan"),
}
# Characters that look like a space, or like nothing.
_SPACES = "\xa0\u1680\u2000-\u200a\u202f\u205f\u3000"
_ZERO_WIDTH = "\xad\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff"
ODD_SPACE = re.compile(f"[{_SPACES}{_ZERO_WIDTH}]")
# Between the letters of other scripts, and within emoji, they are part of the writing.
_LETTER = f"[^\x00-\x7f{_SPACES}{_ZERO_WIDTH}]"
_STRAY_SPACE = re.compile(f"(?<!{_LETTER}){ODD_SPACE.pattern}|{ODD_SPACE.pattern}(?!{_LETTER})")
# Text pasted from a web page has no-break spaces where YAML needs plain ones.
_PASTED_INDENT = re.compile(r"^[ \xa0-]*\xa0", re.MULTILINE)
_QUOTED_OR_COMMENT = re.compile(r"""(?<!\w)(?:"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')|(?<![^ \t\n])#.*""")
# JSON escapes an emoji as two halves, which YAML does not join.
_ESCAPE = re.compile(r"\\\\|\\u((?i:d[89ab][0-9a-f]{2}))\\u((?i:d[c-f][0-9a-f]{2}))")


@dataclass(slots=True)
class Scalar:
    """A single value. `tag` is the one written, such as `!ProcColor`, else None."""

    text: str
    tag: str | None = None
    is_quoted: bool = False
    line: int = field(default=0, compare=False)

    @property
    def value(self) -> Value:
        """The value by YAML 1.2's rules, under which `ON` and `no` are text and `010` is ten."""
        text = self.text
        if self.tag == _STANDARD_TAG + "str" or (self.is_quoted and self.tag is None):
            return text
        if len(text) > _MAX_NUMBER_LENGTH:
            return text
        if _INTEGER.fullmatch(text):
            return int(text.replace("_", ""))
        if _FLOAT.fullmatch(text):
            return float(text)
        return _WORDS.get(text.lower(), text)


@dataclass(slots=True)
class Sequence:
    items: list["Node"]
    tag: str | None = None
    line: int = field(default=0, compare=False)


@dataclass(slots=True)
class Mapping:
    pairs: list[tuple[Scalar, "Node"]]
    tag: str | None = None
    line: int = field(default=0, compare=False)

    def get(self, key: str) -> "Node | None":
        return next((value for name, value in self.pairs if name.text == key), None)


Node: TypeAlias = Scalar | Sequence | Mapping


def is_null(node: Node | None) -> bool:
    return node is None or (isinstance(node, Scalar) and node.value is None)


def parse_yaml(text: str, path: Path, *, is_stored: bool = False) -> Node:
    """Parse one document. An alias shares its anchor's node, so treat nodes as read-only."""
    if "\xa0" in text:
        text = _PASTED_INDENT.sub(lambda match: match[0].replace("\xa0", " "), text)
    if text.lstrip().startswith(("{", "[")):
        text = _ESCAPE.sub(_join_surrogates, text)
    builder = _TreeBuilder(path)
    has_odd_spaces = not (is_stored or text.isascii()) and bool(ODD_SPACE.search(text))
    try:
        for event in _events(text):
            if has_odd_spaces and isinstance(event, yaml.ScalarEvent) and not event.style:
                _check_unquoted(event, text, path)
            builder.take(event)
    except yaml.YAMLError as error:
        mended = (ODD_SPACE.sub(plain, text) for plain in ("", " ")) if has_odd_spaces else ()
        if any(_first_fault(other) != _first_fault(text) for other in mended):
            _check_spaces(text, 1, path)
        raise InputError(_syntax_problem(error, text, path)) from None
    if builder.root is None:
        raise InputError(Problem("the file is empty. Write a task or a template in it.", path, 1))
    return builder.root


def _events(text: str) -> Iterator[yaml.Event]:
    """Events, because the library's own composer recurses without a limit."""
    yield from yaml.parse(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def _first_fault(text: str) -> tuple[str | None, int | None] | None:
    try:
        for _ in _events(text):
            pass
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        return getattr(error, "problem", None), mark and mark.line
    return None


def _check_unquoted(event: yaml.ScalarEvent, text: str, path: Path) -> None:
    if _STRAY_SPACE.search(event.value) and event.start_mark:
        _check_spaces(text, event.start_mark.line + 1, path)


def _check_spaces(text: str, first_line: int, path: Path) -> None:
    """Name the first odd space from this line on that is outside quotes and comments."""
    for number, line in enumerate(text.split("\n")[first_line - 1 :], first_line):
        bare = _QUOTED_OR_COMMENT.sub(lambda text: " " * len(text[0]), line)
        if odd := _STRAY_SPACE.search(bare):
            raise InputError(Problem(describe_space(odd[0], odd.start() + 1), path, number))


def describe_space(character: str, column: int) -> str:
    """Return the cause and the fix."""
    name = unicodedata.name(character).lower()
    fix = "Replace it with a plain space" if character.isspace() else "Delete it"
    return (
        f"column {column} holds an invisible character, the {name} (U+{ord(character):04X}). "
        f"{fix}, or put text that needs it in quotes."
    )


def _join_surrogates(escape: re.Match[str]) -> str:
    return bytes.fromhex(escape[1] + escape[2]).decode("utf-16-be") if escape[1] else escape[0]


@dataclass(slots=True)
class _Subtree:
    """A node with the size it would have if its aliases were written out."""

    node: Node
    anchor: str | None
    nodes: int = 1
    characters: int = 0
    depth: int = 0
    children: list[Node] = field(default_factory=list)


class _TreeBuilder:
    def __init__(self, path: Path) -> None:
        self.root: Node | None = None
        self._path = path
        self._open: list[_Subtree] = []
        self._anchors: dict[str, _Subtree] = {}

    def take(self, event: yaml.Event) -> None:
        line = event.start_mark.line + 1 if event.start_mark else 0
        if isinstance(event, yaml.ScalarEvent):
            scalar = Scalar(event.value, event.tag, bool(event.style), line)
            self._add(_Subtree(scalar, event.anchor, characters=len(event.value)), line)
        elif isinstance(event, yaml.CollectionStartEvent):
            kind = Mapping if isinstance(event, yaml.MappingStartEvent) else Sequence
            self._open.append(_Subtree(kind([], event.tag, line), event.anchor, depth=1))
            self._check_depth(0, line)
        elif isinstance(event, yaml.CollectionEndEvent):
            done = self._open.pop()
            if isinstance(done.node, Mapping):
                done.node.pairs = self._pair_up(done.children)
            elif isinstance(done.node, Sequence):
                done.node.items = done.children
            self._add(done, done.node.line)
        elif isinstance(event, yaml.AliasEvent):
            target = self._anchors.get(event.anchor or "")
            if target is None:
                raise self._error(
                    f"*{event.anchor} has no finished anchor before it. Define &{event.anchor} "
                    "first, and outside itself; or quote the text.",
                    line,
                )
            self._check_depth(target.depth, line)
            self._add(target, line)

    def _add(self, child: _Subtree, line: int) -> None:
        if child.anchor:
            self._anchors[child.anchor] = child
        if not self._open:
            self._end_document(child.node, line)
            return
        parent = self._open[-1]
        parent.children.append(child.node)
        parent.nodes += child.nodes
        parent.characters += child.characters
        parent.depth = max(parent.depth, child.depth + 1)
        if parent.nodes > MAX_NODES or parent.characters > MAX_CHARACTERS:
            raise self._error(
                f"with its aliases written out, the file is over the limit of {MAX_NODES:,} "
                f"values or {MAX_CHARACTERS:,} characters. Repeat less, or split the file.",
                line,
            )

    def _end_document(self, node: Node, line: int) -> None:
        if isinstance(node, Scalar) and not node.text and node.tag is None:
            return  # a stray `---`
        if self.root is not None:
            raise self._error("a second document starts here. Give it a file of its own.", line)
        self.root = node

    def _check_depth(self, extra: int, line: int) -> None:
        if len(self._open) + extra > MAX_DEPTH:
            raise self._error(_TOO_DEEP, line)

    def _pair_up(self, children: list[Node]) -> list[tuple[Scalar, Node]]:
        own: dict[str, tuple[Scalar, Node]] = {}
        merged: dict[str, tuple[Scalar, Node]] = {}
        for key, value in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key, Scalar):
                raise self._error("a list or mapping is used as a key. Use a name.", key.line)
            if key.text == "<<" and not key.is_quoted:
                for base in value.items if isinstance(value, Sequence) else [value]:
                    if not isinstance(base, Mapping):
                        raise self._error("`<<` merges mappings only. Give it one.", key.line)
                    for pair in base.pairs:
                        merged.setdefault(pair[0].text, pair)
            elif key.text in own:
                first = own[key.text][0].line
                raise self._error(
                    f"the key {key.text!r} is already on line {first}. Keep one of them.", key.line
                )
            else:
                own[key.text] = (key, value)
        return list((merged | own).values())

    def _error(self, message: str, line: int) -> InputError:
        return InputError(Problem(message, self._path, line))


def _syntax_problem(error: yaml.YAMLError, text: str, path: Path) -> Problem:
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        unprintable = yaml.reader.Reader.NON_PRINTABLE.search(text)
        line = text.count("\n", 0, unprintable.start() if unprintable else 0) + 1
        return Problem("this line holds a control character. Delete it.", path, line)
    lines = text.rstrip("\n").split("\n")
    line = min(error.problem_mark.line + 1, len(lines))
    if "nesting depth" in (error.problem or ""):  # the parser reads ahead, and may get there first
        return Problem(_TOO_DEEP, path, line)
    if "\t" in lines[line - 1]:
        return Problem("YAML does not allow a tab here. Use spaces.", path, line)
    cause = error.problem
    if error.context and error.context_mark:
        cause = f"{cause} {error.context} that starts on line {error.context_mark.line + 1}"
    return Problem(
        f"this is not valid YAML: {cause}. Check indentation, colons and brackets.", path, line
    )


class PlainData:
    """A tree as lists, dicts and values, which still knows on which line most of them were."""

    def __init__(self, root: Node) -> None:
        self._lines: dict[int, int] = {}
        self.value = self._convert(root)

    def line_of(self, item: object) -> int | None:
        return self._lines.get(id(item))

    def _convert(self, node: Node) -> Any:
        item: Any
        match node:
            case Mapping():
                item = {key.text: self._convert(value) for key, value in node.pairs}
                self._lines |= {id(key.text): key.line for key, _ in node.pairs if key.text[1:]}
            case Sequence():
                item = [self._convert(value) for value in node.items]
            case Scalar():
                item = node.value
        # Python shares small numbers and single letters, so they cannot be told apart.
        if isinstance(item, dict | list) or (isinstance(item, str) and len(item) > 1):
            self._lines[id(item)] = node.line
        return item
