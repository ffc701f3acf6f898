"""Deciding the conditions of one variation, and building its values."""

from collections.abc import Callable

from tiltyard.core._errors import suggest
from tiltyard.core._identity import canonical
from tiltyard.core._yaml import Mapping, Node, Scalar, Sequence
from tiltyard.tasks._templates import parts
from tiltyard.tasks._templates.compile import CompiledTemplate
from tiltyard.tasks._templates.names import describe
from tiltyard.tasks._templates.parts import Condition, Fork, Group, Part, Reference
from tiltyard.tasks._templates.syntax import ErrorKind, TemplateError, template_error

MAX_CHAIN = 100
MAX_CACHED = 50_000  # options, per template, so that memory does not grow with the output
MAX_INPUTS = 16  # the options of more choices would hardly come up twice
NOT_TAKEN = -1

_DECIDING = -2


class ConditionCache:
    """What conditions came to before, by the options of the choices that they read."""

    def __init__(self, compiled: CompiledTemplate) -> None:
        self._compiled = compiled
        self._inputs: dict[Condition, list[int] | None] = {}
        self._known: dict[tuple[int, ...], int] = {}
        self._room = MAX_CACHED

    def lookup(
        self, condition: Condition, taken: list[int], decide: Callable[[Condition], int]
    ) -> int:
        if condition not in self._inputs:
            self._inputs[condition] = self._choices_read(condition)
        inputs = self._inputs[condition]
        if inputs is None:
            return decide(condition)
        key = (condition.number, *map(taken.__getitem__, inputs))
        if (option := self._known.get(key)) is None:
            option = decide(condition)
            if self._room > 0:
                self._room -= len(key)
                self._known[key] = option
        return option

    def _choices_read(self, condition: Condition) -> list[int] | None:
        """Return the choices that alone decide a condition, or None if other things may."""
        forks: list[Fork] = []
        for reference in condition.references:
            part, within = self._compiled.targets[reference.id][0]
            if within is not None:
                return None
            for step in reference.steps:
                if not isinstance(part, Group) or (child := _child(part, step)) is None:
                    break
                part = child
            forks += self._compiled.forks[parts.forks_in(part)]
            if len(forks) > MAX_INPUTS or any(isinstance(fork, Condition) for fork in forks):
                return None
        return [fork.number for fork in forks]


class Resolver:
    """One variation. `taken` holds each fork's option, by the fork's number.

    A condition is decided when it is first needed, so it may read forwards as well as backwards.
    """

    __slots__ = ("_cache", "_chain", "_compiled", "_index", "taken")

    def __init__(self, compiled: CompiledTemplate, index: int, cache: ConditionCache) -> None:
        self.taken = [NOT_TAKEN] * len(compiled.forks)
        self._compiled = compiled
        self._cache = cache
        self._index = index
        self._chain: list[Condition] = []
        compiled.space.decode(index, self.taken)

    def settle(self, forks: list[Fork]) -> None:
        """Decide these forks if the variation reaches them, and mark them as not taken if not."""
        for fork in forks:
            try:
                if fork.within is None or self._takes(fork.within):
                    self._option(fork)
                else:
                    self.taken[fork.number] = NOT_TAKEN
            except RecursionError:
                raise self._chain_too_long(fork) from None

    def build(self, part: Part) -> Node:
        match part:
            case Fork():
                return self.build(part.options[self._option(part)])
            case Group():
                return part.assemble([self.build(child) for child in part.children])
            case parts.ScaledVector():
                base, factor = self.build(part.base), self.build(part.factor)
                vector = parts.scale_vector(base, factor, part.line)
                if vector is None:
                    cause = f"{describe(base)} cannot be scaled by {describe(factor)}."
                    fix = "Give a !Vector3 of numbers as `base`, and numbers as `scales`."
                    raise self._error("FaultyType", f"{cause} {fix}", part.line)
                return vector
        return part

    def _takes(self, branch: parts.Branch | None) -> bool:
        if branch is None:
            return True
        return self._takes(branch.fork.within) and self._option(branch.fork) == branch.option

    def _option(self, fork: Fork) -> int:
        option = self.taken[fork.number]
        if option >= 0 or not isinstance(fork, Condition):
            return option
        if option == _DECIDING:
            circle = [*self._chain[self._chain.index(fork) :], fork]
            lines = " -> ".join(f"line {condition.line}" for condition in circle)
            message = f"this condition depends on its own result ({lines}). Break the circle."
            raise self._error("Cycle", message, fork.line)
        if len(self._chain) >= MAX_CHAIN:
            raise self._chain_too_long(fork)
        self.taken[fork.number] = _DECIDING
        self._chain.append(fork)
        self.taken[fork.number] = option = self._cache.lookup(fork, self.taken, self._decide)
        self._chain.pop()
        return option

    def _decide(self, condition: Condition) -> int:
        nodes = [self._read(reference) for reference in condition.references]
        values = [canonical(n) if (number := parts.number_in(n)) is None else number for n in nodes]
        for option, case in enumerate(condition.cases):
            if all(map(_matches, case, values)):
                return option
        if len(condition.options) > len(condition.cases):
            return len(condition.cases)
        found = zip(condition.references, map(describe, nodes), strict=True)
        state = ", ".join(f"{reference} = {value}" for reference, value in found)
        cause = f"in variation {self._index}, no case matches {state}."
        fix = f"Add a case, or `{condition.missing}`."
        raise self._error("MissingCase", f"{cause} {fix}", condition.line)

    def _read(self, reference: Reference) -> Node:
        for target in self._compiled.targets[reference.id]:
            if self._takes(target.within):
                break
        else:
            cause = f"in variation {self._index}, nothing has the id {reference.id!r}."
            raise self._error("IDNotFound", f"{cause} Put it on every option.", reference.line)
        part = target.part
        for step in reference.steps:
            while isinstance(part, Fork):
                part = part.options[self._option(part)]
            if isinstance(part, parts.ScaledVector):
                part = self.build(part)
            child = _child(part, step)
            if child is None:
                raise self._no_such_step(reference, step, part)
            part = child
        return self.build(part)

    def _no_such_step(self, reference: Reference, step: str, part: Node | Group) -> TemplateError:
        if isinstance(part, Group):
            part = part.assemble([Scalar("")] * len(part.children))
        match part:
            case Mapping():
                fix = suggest(step, [key.text for key, _ in part.pairs])
            case Sequence():
                fix = f"That list has {len(part.items)} entries, numbered from 0."
            case Scalar():
                fix = f"The path already ends before it, at the value {describe(part)}."
        cause = f"in variation {self._index}, {reference} finds no {step!r}."
        return self._error("NonExistentVariable", f"{cause} {fix}", reference.line)

    def _chain_too_long(self, fork: Fork) -> TemplateError:
        cause = f"conditions that wait for each other are nested past the limit of {MAX_CHAIN}."
        return self._error("TooLarge", f"{cause} Read the choices directly.", fork.line)

    def _error(self, kind: ErrorKind, message: str, line: int) -> TemplateError:
        return template_error(kind, message, self._compiled.path, line)


def _child(part: Node | Group, step: str) -> Part | None:
    if isinstance(part, Group):
        if part.keys is None:
            return _item(part.children, step)
        for key, child in zip(part.keys, part.children, strict=True):
            if key.text == step:
                return child
    elif isinstance(part, Mapping):
        return part.get(step)
    elif isinstance(part, Sequence):
        return _item(part.items, step)
    return None


def _item(items: list[Part] | list[Node], step: str) -> Part | None:
    try:
        return items[int(step)]
    except (ValueError, IndexError):
        return None


def _matches(pattern: parts.Pattern, value: float | str) -> bool:
    if isinstance(pattern, str) or isinstance(value, str):
        return pattern == value
    return pattern.low <= value <= pattern.high
