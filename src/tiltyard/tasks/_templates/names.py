"""Short names for a template's choices, and short texts for their options."""

from collections.abc import Iterator

from tiltyard.core._identity import canonical
from tiltyard.core._yaml import Mapping, Node, Scalar, Sequence
from tiltyard.core._yaml_writer import INLINE_TAGS
from tiltyard.tasks._templates.parts import Fork, Group, Part, ScaledVector, number_in

MAX_VALUE_LENGTH = 48
MAX_LABELS_IN_NAME = 3


class Namer:
    """Hands out names, numbering those that are asked for again."""

    def __init__(self, joint: str) -> None:
        self._joint = joint
        self._numbers: dict[str, int] = {}  # all below are taken
        self._given = set[str]()  # in lower case, as file systems and spreadsheets may ignore case

    def claim(self, wanted: str) -> str:
        name = self.peek(wanted)
        self._given.add(name.casefold())
        return name

    def peek(self, wanted: str) -> str:
        """Return the name that the next `claim` would."""
        name = wanted
        while name.casefold() in self._given:
            name = f"{wanted}{self._joint}{self._numbers.setdefault(wanted, 2)}"
            self._numbers[wanted] += name.casefold() in self._given
        return name


def name_after(labels: list[str | None]) -> str:
    """Name a condition that has no place of its own after its labels: `near/far`."""
    words = [label for label in dict.fromkeys(labels) if label]
    more = ["..."] if len(words) > MAX_LABELS_IN_NAME else []
    return "/".join(words[:MAX_LABELS_IN_NAME] + more) or "label"


def shared_text(options: list[Node], key: str) -> str | None:
    """Return the text that every option has under a key, if they agree."""
    first, *rest = [*_texts_under(key, options)] or [None]
    return first if all(text == first for text in rest) else None


def _texts_under(key: str, options: list[Node]) -> Iterator[str | None]:
    for option in options:
        if isinstance(option, Sequence) and option.tag == "!ProcList":
            yield from _texts_under(key, option.items)
        elif isinstance(option, Sequence) and option.tag == "!ProcListLabelled":
            values = [entry.get("value") for entry in option.items if isinstance(entry, Mapping)]
            yield from _texts_under(key, [value for value in values if value])
        else:
            value = option.get(key) if isinstance(option, Mapping) else None
            yield value.text if isinstance(value, Scalar) and value.tag is None else None


def describe_options(options: list[Part]) -> list[str]:
    """Return a short text for each option. Options share one only if they are equal."""
    namer = Namer(" #")
    texts: dict[str | int, str] = {}
    described = []
    for option in options:
        key = canonical(option) if isinstance(option, Node) else id(option)
        if key not in texts:
            texts[key] = namer.claim(describe(option))
        described.append(texts[key])
    return described


def describe(part: Part) -> str:
    """Return a text such as `5`, `(20, 0, 1)` or `Wall`, with `*` for what varies."""
    text = _describe(part)
    return text if len(text) <= MAX_VALUE_LENGTH else text[: MAX_VALUE_LENGTH - 3] + "..."


def _describe(part: Part) -> str:
    match part:
        case Fork() | ScaledVector():
            return "*"
        case Scalar():
            number = number_in(part)
            if number is not None and isinstance(part.value, float):
                return f"{number:.12g}"
            return " ".join(part.text.split()) or part.tag or ("''" if part.is_quoted else "null")
        case Group():
            shown = [c if isinstance(c, Node) else Scalar(describe(c)) for c in part.children]
            return _describe(part.assemble(shown))
        case Sequence():
            return f"[{', '.join(map(describe, part.items[:MAX_VALUE_LENGTH]))}]"
        case Mapping():
            return _describe_mapping(part)


def _describe_mapping(node: Mapping) -> str:
    name = node.get("name")
    if isinstance(name, Scalar):
        return describe(name)
    values = {key.text: describe(value) for key, value in node.pairs[:MAX_VALUE_LENGTH]}
    for components in ("xyz", "rgb"):
        if node.tag in INLINE_TAGS and values.keys() <= set(components):
            return f"({', '.join(values.get(key, '0') for key in components)})"
    body = ", ".join(f"{key}: {value}" for key, value in values.items())
    return f"{node.tag} {{{body}}}" if node.tag else f"{{{body}}}"
