"""The one reader that checks a file's fields, and reports all of its problems at once.

It takes YAML nodes or plain data. Keys match whatever their case and separators. A key given
twice is an error, and so is a near miss of a known key. The kinds of values are in `_options`.

| To read | Use |
|---|---|
| A file that is one flat mapping | `read_fields(source, kinds)` |
| One mapping's keys, raising at once | `check_fields(data, keys)` |
| Anything nested, or many rows | A `FieldReader` |

    plain = PlainData(source.yaml)  # nodes know their lines, and need no `line_of`
    reader = FieldReader(source.path, plain.line_of, is_stored=source.is_stored)
    fields = reader.fields(plain.value, ("rooms", "doors", "max_steps"))
    max_steps = fields.read("max_steps", Number(100, 1, 10_000))
    for door in fields.get("doors", []):
        with reader.at(door, plain.value):  # records an InputError with a line, and goes on
            add_door(check_fields(door, ("room", "side")))
    reader.finish()

A format with its own rule for keys overrides `FieldReader.match_key`.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

from tiltyard.core import _yaml as yaml
from tiltyard.core._errors import InputError, Problem, folded, near_miss, suggest
from tiltyard.core._options import Option, String
from tiltyard.core._source import Source

LineOf: TypeAlias = Callable[[Any], int | None]
Unknown: TypeAlias = Literal["error", "warn", "allow"]  # for a key that resembles no known one


class Place(NamedTuple):
    """Where something was written. What a flag gave has no place."""

    path: Path | str | None = None
    line: int | None = None


NOWHERE = Place()


@contextmanager
def collecting(problems: list[Problem], place: Place = NOWHERE, fix: str = "") -> Iterator[None]:
    """Record an InputError and go on. A problem without a line gets that of `place`."""
    try:
        yield
    except InputError as error:
        for problem in error.problems:
            if problem.path in (None, place.path):
                problem = Problem(problem.message, place.path, problem.line or place.line)
            elif problem.line is None and place.path is not None:  # a file that this one names
                problem = Problem(str(problem), *place)
            if fix:
                stop = "" if problem.message.endswith((".", "?")) else "."
                problem = replace(problem, message=f"{problem.message}{stop} {fix}")
            problems.append(problem)


class FieldReader:
    """Collects the errors and warnings of one file. `line_of` locates plain keys and values."""

    def __init__(
        self,
        path: Path | str | None = None,
        line_of: LineOf = lambda item: None,
        *,
        is_stored: bool = False,
        max_problems: int = 100,
    ) -> None:
        self.path = path
        self.errors: list[Problem] = []
        self.warnings: list[Problem] = []
        self._line_of, self._is_stored, self._max_problems = line_of, is_stored, max_problems

    def place(self, *items: Any) -> Place:
        """Return the place of the first of these nodes, keys or values that has a line."""
        lines = (i.line if isinstance(i, yaml.Node | Place) else self._line_of(i) for i in items)
        return Place(self.path, next(filter(None, lines), None))

    def fail(self, item: Any, message: str) -> None:
        self.errors.append(Problem(message, *self.place(item)))

    def warn(self, item: Any, message: str) -> None:
        self.warnings.append(Problem(message, *self.place(item)))

    def refuse(self, item: Any, message: str) -> None:
        """Fail, unless an earlier run stored the text: a stricter reader must still open that."""
        (self.warn if self._is_stored else self.fail)(item, message)

    @contextmanager
    def at(self, *items: Any) -> Iterator[None]:
        """Record an InputError at the place of `items`, and go on unless there are too many."""
        with collecting(self.errors, self.place(*items)):
            yield
        if len(self.errors) >= self._max_problems:
            self.finish()

    def finish(self) -> None:
        """Raise all errors so far, if there are any."""
        if self.errors:
            raise InputError(*dict.fromkeys(self.errors)) from None

    def fields(
        self, data: Any, keys: Collection[str], what: str = "", *, unknown: Unknown = "error"
    ) -> "Fields":
        """Match a mapping's keys to `keys`. Messages call the mapping `what`, such as "a study"."""
        fields = Fields(self, data)
        if not isinstance(data, yaml.Mapping | Mapping):
            fix = f"Write one, with keys such as {', '.join(list(keys)[:6])}."
            self.fail(data, f"{what or 'this'} is not a mapping. {fix}")
            return fields
        for key, value in data.pairs if isinstance(data, yaml.Mapping) else data.items():
            name = self.match_key(key, keys, what, unknown)
            if name is None:
                fields.others[key_text(key)] = value
            elif name in fields.written:
                both = f"{key_text(fields.written[name])!r} and {key_text(key)!r}"
                self.refuse(key, f"{both} are the same key. Keep one.")
            else:
                fields.written[name] = key
                if not yaml.is_null(value):
                    fields[name] = value
        return fields

    def match_key(self, key: Any, keys: Collection[str], what: str, unknown: Unknown) -> str | None:
        """Return the one of `keys` that `key` means, or else report it and return None."""
        word = key_text(key)
        if name := match_name(word, keys):
            return name
        is_error = unknown == "error" or near_miss(word, keys)
        if is_error or unknown == "warn":
            cause = f"{f'{what} has' if what else 'there is'} no key {word!r:.60}."
            (self.refuse if is_error else self.warn)(key, f"{cause} {suggest(word, keys)}")
        return None


class Fields(dict[str, Any]):
    """A mapping's known fields that are not null, as nodes or plain data."""

    def __init__(self, reader: FieldReader, data: Any = None) -> None:
        self.reader, self.data = reader, data
        self.written: dict[str, Any] = {}  # each known key as it was written, null ones included
        self.others: dict[str, Any] = {}  # the values of unknown keys

    def place(self, name: str | None = None) -> Place:
        """Return the place of a field, or else of the mapping."""
        return self.reader.place(self.written.get(name or ""), self.data)

    def fail(self, name: str | None, message: str) -> None:
        self.reader.fail(self.place(name), message)

    def read(self, name: str, kind: Option) -> Any:
        """Return a field's value. One that is absent, or bad and recorded, reads as the default."""
        if name in self:
            with self.reader.at(self.place(name)):
                return read_value(name, kind, self[name])
        return kind.default

    def read_all(self, kinds: Mapping[str, Option]) -> dict[str, Any]:
        return {name: self.read(name, kind) for name, kind in kinds.items()}


def read_value(name: str, kind: Option, value: Any) -> Any:
    """Check a node or plain data against a kind."""
    if isinstance(value, yaml.Scalar) and isinstance(kind, String):
        value = value.text  # so that `007` keeps its zeros
    return kind.read(name, yaml.PlainData(value).value if isinstance(value, yaml.Node) else value)


def check_fields(
    data: Any,
    keys: Collection[str],
    path: Path | str | None = None,
    line_of: LineOf = lambda item: None,
    *,
    unknown: Unknown = "error",
) -> Fields:
    """Return one mapping's fields, or raise all that is wrong with its keys."""
    reader = FieldReader(path, line_of)
    fields = reader.fields(data, keys, unknown=unknown)
    reader.finish()
    return fields


def read_fields(source: Source, kinds: Mapping[str, Option]) -> dict[str, Any]:
    """Read a YAML or JSON file that is one mapping.

    Args:
        source: The file.
        kinds: For each key a `Number`, `Switch` or `Choice`, or any object with a `default` and a
            `read(name, value)` that checks plain data. The key `world` is allowed too.

    Returns:
        A value for each key of `kinds`.

    Raises:
        InputError: With every bad value and unknown key, each with its line.
    """
    reader = FieldReader(source.path, is_stored=source.is_stored)
    values = reader.fields(source.yaml, [*kinds, "world"]).read_all(kinds)
    reader.finish()
    return values


def key_text(key: Any) -> str:
    return key.text if isinstance(key, yaml.Scalar) else str(key)


def match_name(word: str, names: Collection[str]) -> str | None:
    """Return the one of `names` that `word` spells, whatever its case and separators."""
    return word if word in names else _by_folded(tuple(names)).get(folded(word))


@lru_cache(maxsize=256)
def _by_folded(names: tuple[str, ...]) -> dict[str, str]:
    return {folded(name): name for name in reversed(names)}
