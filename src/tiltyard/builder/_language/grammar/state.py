"""The world as an instruction changes it, and what its earlier clauses spoke of."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias, TypeVar

from tiltyard.builder._language.grammar import MismatchError, require
from tiltyard.builder._language.grammar.choices import doubt
from tiltyard.builder._language.scene import Scene
from tiltyard.worlds.voxel._grid import Cell, in_zone

Unit: TypeAlias = tuple[Cell, ...]  # one block, tower, row or structure, sorted
Record = TypeVar("Record", bound=tuple[Any, ...])


class Ref(NamedTuple):
    """The blocks that a noun phrase refers to."""

    units: tuple[Unit, ...]
    kind: str = "structure"  # the noun, such as "block", "tower" or "end"
    whole: Unit = ()  # what they were named as a part of
    is_each: bool = False
    is_definite: bool = True  # "the red block", and not "red block" or "a red block"
    is_taken: bool = False  # "two from the tower"
    is_earlier: bool = False  # the words fitted them before the earlier clauses

    @classmethod
    def of(cls, cells: Iterable[Cell], kind: str = "structure") -> "Ref":
        unit = tuple(sorted(cells))
        return cls(tuple((cell,) for cell in unit) if kind == "block" else (unit,), kind)

    @property
    def cells(self) -> list[Cell]:
        return sorted({cell for unit in self.units for cell in unit})


class Command(NamedTuple):
    """A clause that was carried out, kept for "do the same" and for corrections."""

    verb: str
    function: Callable[..., "State"]
    arguments: dict[str, Any]
    before: "State"


@dataclass(frozen=True)
class State:
    world: Scene = field(compare=False)
    start: Scene = field(compare=False)
    said: frozenset[str] = field(compare=False)  # all the instruction's words
    focus: tuple[Ref, ...] = ()  # what "it" may mean, the likeliest first
    placed: tuple[Cell, ...] = ()  # by the clause before, in order
    removed: tuple[tuple[Cell, int], ...] = ()
    way: Cell | None = None  # in which the clause before built
    is_pending: bool = False  # blocks were named, and nothing is done to them yet
    spec: Any = field(default=None, compare=False)  # the last Spec that was built, completed
    last: Command | None = field(default=None, compare=False)

    @cached_property
    def key(self) -> tuple[Any, ...]:
        discourse = self.focus, self.placed, self.removed, self.way, self.is_pending, self.verb
        return frozenset(self.world.items()), discourse

    def __eq__(self, other: object) -> bool:
        return isinstance(other, State) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    @property
    def verb(self) -> str | None:
        return self.last.verb if self.last else None

    def mentions(self, words: str) -> bool:
        """Whether any of the words is anywhere in the instruction."""
        return not self.said.isdisjoint(words.split())

    def place(self, blocks: Scene) -> "State":
        inside = {cell: colour for cell, colour in blocks.items() if in_zone(*cell)}
        require(blocks)
        if not inside:
            raise MismatchError("That would be outside the build zone. Where should it go?")
        if not self.world.keys().isdisjoint(inside):
            raise MismatchError("Other blocks are in the way. Should I replace them, or go where?")
        if len(inside) < len(blocks):
            doubt("That does not fit in the build zone. Is it right to cut it short?")
        after = replace(self, world=self.world | inside, placed=tuple(inside), removed=(), way=None)
        return after.about(Ref.of(inside))

    def remove(self, cells: Iterable[Cell]) -> "State":
        gone = self.blocks(cells)
        world = {cell: colour for cell, colour in self.world.items() if cell not in gone}
        return replace(self, world=world, focus=(), placed=(), removed=(*gone.items(),), way=None)

    def blocks(self, cells: Iterable[Cell]) -> Scene:
        cells = list(cells)
        require(all(cell in self.world for cell in cells))
        return {cell: self.world[cell] for cell in cells}

    def about(self, *refs: Ref) -> "State":
        return replace(self, focus=tuple(ref for ref in refs if ref.cells))


def merge(one: Record, other: Record) -> Record:
    """Join two records, whose fields are None where unsaid. What both say must agree."""
    pairs = list(zip(one, other, strict=True))
    require(all(a is None or b is None or a == b for a, b in pairs))
    return type(one)(*(b if a is None else a for a, b in pairs))
