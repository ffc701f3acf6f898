"""Writing a YAML tree in the style of Animal-AI configs.

Blocks are indented by two spaces, with list dashes level with their key. Vectors, colours and
lists of plain values are inline. Scalars keep their spelling and never span lines.
"""

import re
from urllib.parse import quote

from tiltyard.core._yaml import Mapping, Node, Scalar, Sequence

INLINE_TAGS = ("!Vector3", "!RGB")

# Keys that are not named here follow, in their own order.
_FIRST_KEYS = {
    "!Arena": ("pass_mark", "passMark", "t", "timeLimit", "items"),
    "!Item": ("name", "positions", "rotations", "colors", "sizes"),
    "!Vector3": ("x", "y", "z"),
    "!RGB": ("r", "g", "b"),
}
_STANDARD_TAG = "tag:yaml.org,2002:"
_NEEDS_QUOTES = re.compile(r"""^(?:[][ ,{}#&*!|>'"%@`]|[-?:](?: |$)|---|\.\.\.)|: | #|[ :]$""")
_NEEDS_QUOTES_INLINE = re.compile(r"[][,{}?]|^:")
_ESCAPES = {"\n": "\\n", "\t": "\\t", '"': '\\"', "\\": "\\\\"}


class BlockSequence(Sequence):
    """A list that is written with dashes even if it could be inline."""

    __slots__ = ()


def write_yaml(node: Node) -> str:
    """Return a document that `parse_yaml` reads back with the same content."""
    head, lines = _layout(node)
    return "\n".join([head, *lines] if head else lines) + "\n"


def write_inline(node: Node) -> str:
    """Return the node on one line, in flow style."""
    match node:
        case Scalar():
            body = _scalar(node, is_inline=True)
        case Sequence():
            body = f"[{', '.join(map(write_inline, node.items))}]"
        case Mapping():
            pairs = (f"{_key(k, is_inline=True)}: {write_inline(v)}" for k, v in _ordered(node))
            body = f"{{{', '.join(pairs)}}}"
    return _join(_tag(node), body)


def _layout(node: Node) -> tuple[str, list[str]]:
    """Return what goes on the line of the node's key or dash, and the lines below that."""
    if isinstance(node, Scalar):
        is_bare_tag = node.tag and not node.text and not node.is_quoted
        return _join(_tag(node), "" if is_bare_tag else _scalar(node, is_inline=False)), []
    if _is_inline(node):
        return write_inline(node), []
    lines = []
    if isinstance(node, Mapping):
        for key, value in _ordered(node):
            head, below = _layout(value)
            lines.append(_join(f"{_key(key, is_inline=False)}:", head))
            lines += below if isinstance(value, Sequence) else [f"  {line}" for line in below]
    else:
        for item in node.items:
            head, below = _layout(item)
            first, *rest = [head, *below] if head else below
            lines += [f"- {first}", *(f"  {line}" for line in rest)]
    return _tag(node), lines


def _is_inline(node: Sequence | Mapping) -> bool:
    if isinstance(node, Mapping):
        return not node.pairs or node.tag in INLINE_TAGS
    if isinstance(node, BlockSequence):
        return not node.items
    return all(isinstance(item, Scalar) and item.tag is None for item in node.items)


def _ordered(node: Mapping) -> list[tuple[Scalar, Node]]:
    first = _FIRST_KEYS.get(node.tag or "")
    if first is None:
        return node.pairs
    return sorted(node.pairs, key=lambda p: first.index(p[0].text) if p[0].text in first else 99)


def _key(key: Scalar, *, is_inline: bool) -> str:
    return _join(_tag(key), _scalar(key, is_inline=is_inline) if key.text else "''")


def _scalar(node: Scalar, *, is_inline: bool) -> str:
    text = node.text
    if not text:
        return "''" if node.is_quoted or node.tag else "null"
    if not text.isprintable():
        return '"' + "".join(map(_escape, text)) + '"'
    needs_quotes = _NEEDS_QUOTES.search(text) or (is_inline and _NEEDS_QUOTES_INLINE.search(text))
    return "'" + text.replace("'", "''") + "'" if node.is_quoted or needs_quotes else text


def _escape(character: str) -> str:
    plain = character if character.isprintable() else f"\\U{ord(character):08x}"
    return _ESCAPES.get(character, plain)


def _tag(node: Node) -> str:
    tag = node.tag
    if tag is None:
        return ""
    if tag.startswith(_STANDARD_TAG):
        return "!!" + quote(tag.removeprefix(_STANDARD_TAG), safe="/:")
    return "!" + quote(tag[1:], safe="/:") if tag[0] == "!" else f"!<{quote(tag, safe='/:,')}>"


def _join(left: str, right: str) -> str:
    return f"{left} {right}" if left and right else left or right
