"""Templates and their variations."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path

from tiltyard.core._source import Source
from tiltyard.core._yaml import Node
from tiltyard.tasks._templates import parts
from tiltyard.tasks._templates.compile import compile_template
from tiltyard.tasks._templates.names import describe_options
from tiltyard.tasks._templates.render import Renderer
from tiltyard.tasks._templates.resolve import NOT_TAKEN, ConditionCache, Resolver
from tiltyard.tasks._templates.syntax import template_error

DEFAULT_SEED = 1234
MAX_FILE_NAME_BYTES = 255


@dataclass(slots=True, kw_only=True)
class Variation:
    """One outcome of a template's choices."""

    index: int  # its place in the template's order
    id: str  # a hash of its content, whatever the layout
    text: str = field(repr=False)
    choices: dict[str, str]  # a short text for the value of each choice that it makes, by name
    labels: dict[str, str]  # by the name of their choice or condition, in the file name's order
    template: "Template" = field(repr=False, compare=False)
    seed: int | None = None  # for its tasks' random parts, if it was chosen by their outcome
    is_rewritten: bool = False  # then its text is no longer the template's at its index

    def stem(self, number: int) -> str:
        """Return its file name, less `.yaml`, as the file of this number in a suite."""
        stem = "_".join([f"{number:05d}", *self.labels.values()])
        if len(stem.encode()) + len(".yaml") > MAX_FILE_NAME_BYTES:
            cause = f"the labels make a file name over the limit of {MAX_FILE_NAME_BYTES} bytes"
            message = f"{cause} ({stem[:60]}...). Use fewer or shorter labels."
            raise template_error("BadLabel", message, self.template.path)
        return stem

    def source(self) -> Source:
        """Return it for a world to read, whose messages then name the template and its lines."""
        if self.is_rewritten:
            return Source(self.text, self.template.path)
        return _VariationSource(self.text, self.template.path, variation=self)


@dataclass(frozen=True)
class _VariationSource(Source):
    variation: Variation = field(kw_only=True)

    @cached_property
    def yaml(self) -> Node:
        return self.variation.template.tree(self.variation.index)


class _OptionTexts:
    """A text for each option of some forks, looked up without a Python loop."""

    def __init__(self, forks: list[parts.Fork], texts: Iterable[Sequence[str | None]]) -> None:
        self._numbers = [fork.number for fork in forks]
        self._pairs = [
            {option: (fork.name, text) for option, text in enumerate(own) if text is not None}
            for fork, own in zip(forks, texts, strict=True)
        ]

    def by_name(self, taken: list[int]) -> dict[str, str]:
        options = map(taken.__getitem__, self._numbers)
        return dict(filter(None, map(dict.get, self._pairs, options)))


class Template:
    """A YAML file with `!Proc` tags: a numbered space of variations that is never listed.

    `seed` settles its samples, and which combinations each `!ProcRestrictCombinations` keeps.
    """

    def __init__(self, source: Source, *, seed: int = DEFAULT_SEED) -> None:
        self.path = source.path
        self.text = source.text
        self.seed = seed
        self._compiled = compiled = compile_template(source.yaml, source.path, seed)
        self._cache = ConditionCache(compiled)
        self._renderer = Renderer(compiled.root)
        self._to_settle = [f for f in compiled.forks if f.within or isinstance(f, parts.Condition)]
        choices = [fork for fork in compiled.forks if not isinstance(fork, parts.Condition)]
        conditions = [fork for fork in compiled.forks if isinstance(fork, parts.Condition)]
        labelled = [fork for fork in [*choices, *conditions] if set(fork.labels) != {None}]
        self._choices = _OptionTexts(choices, [describe_options(fork.options) for fork in choices])
        self._labels = _OptionTexts(labelled, [fork.labels for fork in labelled])

    @classmethod
    def read(cls, path: str | PathLike[str], *, seed: int = DEFAULT_SEED) -> "Template":
        return cls(Source.read(Path(path)), seed=seed)

    @property
    def count(self) -> int:
        """The number of variations, which may be too large for `len`."""
        return self._compiled.space.count

    @property
    def choices(self) -> list[parts.TemplateChoice]:
        """What `index_of` may ask about, in file order. A restriction is one choice."""
        return list(self._compiled.space.choices())

    @property
    def explanation(self) -> str:
        """How the count comes about, such as `6#ProcList x 5#ProcColor`."""
        return " x ".join(self._compiled.terms) or "No variations"

    def __iter__(self) -> Iterator[Variation]:
        return map(self.variation, range(self.count))

    def variation(self, index: int) -> Variation:
        """Return the variation at an index from 0 to `count - 1`."""
        resolver = self._resolve(index)
        text, content_id = self._renderer.fill(resolver)
        choices = self._choices.by_name(resolver.taken)
        labels = self._labels.by_name(resolver.taken)
        return Variation(
            index=index, id=content_id, text=text, choices=choices, labels=labels, template=self
        )

    def index_of(self, pick: parts.Pick) -> int:
        """Return the index of the variation in which each choice takes option `pick(choice)`.

        `pick` is asked in file order, and not about choices inside options that it passed over.
        """
        return self._compiled.space.encode(pick)

    def combination_text(self, restriction: parts.Restriction, option: int) -> str:
        """Return the choices that one of a restriction's options makes."""
        taken = [NOT_TAKEN] * len(self._compiled.forks)
        restriction.decode(option, taken)
        made = self._choices.by_name(taken) | self._labels.by_name(taken)
        return f"({', '.join(f'{name} {text}' for name, text in made.items())})"

    def tree(self, index: int) -> Node:
        """Return a variation as YAML nodes that carry the template's line numbers."""
        return self._resolve(index).build(self._compiled.root)

    def _resolve(self, index: int) -> Resolver:
        if not 0 <= index < self.count:
            raise IndexError(f"{self.path} has variations 0 to {self.count - 1}, not {index}")
        resolver = Resolver(self._compiled, index, self._cache)
        resolver.settle(self._to_settle)
        return resolver
