"""Families as sources: their names, `--difficulty`, and the tasks that a command takes."""

import logging
import os
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError, Problem, near_miss
from tiltyard.core._family import DIFFICULTIES, Family
from tiltyard.core._identity import derive_seed
from tiltyard.core._options import whole
from tiltyard.core._registry import load_world, world_names
from tiltyard.core._task import Task
from tiltyard.core._world import HasFamilies, World
from tiltyard.tasks._split import is_in_split

ALL = "all"
DEFAULT_SAMPLE = 50  # of each family
MAX_FUTILE_DRAWS = 500  # in a row, after which a difficulty is taken to have no more tasks

_NAME = re.compile(r"\s*([A-Za-z][\w-]+)\s*:\s*([\w -]*?)\s*")  # one letter would be a drive
_RANGE = re.compile(r"(.+?)(?:-|\u2013|\.\.)(.+)")
_GOLDEN_RATIO = (1 + 5**0.5) / 2

_log = logging.getLogger("tiltyard")


@dataclass(frozen=True, slots=True)
class Difficulty:
    """The kind of `difficulty`: a number, a range such as `3-6`, or a list of those."""

    default: None = None

    def read(self, name: str, value: Any) -> tuple[int, ...]:
        parts = value.split(",") if isinstance(value, str) else value
        try:
            found = [
                self._span(part) for part in (parts if isinstance(parts, Iterable) else [parts])
            ]
        except InputError:
            found = []
        if not found or not all(found):
            fix = "Give one of 1, 2, 3, 4, 5, 6, 7, 8, 9 and 10, or a range such as 3-6."
            raise InputError(f"{name} is {value!r:.80}. A difficulty is from 1 to 10. {fix}")
        return tuple(sorted({difficulty for span in found for difficulty in span}))

    @staticmethod
    def _span(part: Any) -> range:
        match = _RANGE.fullmatch(part) if isinstance(part, str) else None
        low, high = (whole("", end, 1, 10) for end in (match.groups() if match else (part, part)))
        return range(low, high + 1)


def read_difficulty(given: Any) -> Sequence[int]:
    return DIFFICULTIES if given is None else Difficulty().read("difficulty", given)


def families_of(world: World) -> Sequence[Family]:
    return world.families() if isinstance(world, HasFamilies) else ()


def all_families() -> list[Family]:
    return [family for name in world_names() for family in families_of(load_world(name))]


def is_family(source: object) -> bool:
    """Tell whether a source is a family, or is spelt as one and is no file."""
    if not isinstance(source, str | os.PathLike):
        return isinstance(source, Family)
    return bool(_NAME.fullmatch(str(source))) and not os.path.exists(source)  # noqa: PTH110


def named_families(source: object, world: World | None = None) -> Sequence[Family]:
    """Return the families that a source stands for, which must be one that `is_family`."""
    families = [source] if isinstance(source, Family) else _look_up(str(source))
    if world is not None and families[0].world != world.name:
        cause = f"{source_name(source)} makes tasks of {families[0].world}, not of {world.name}."
        raise InputError(f"{cause} Use that world, or leave it out.")
    return families


def family_versions(sources: Iterable[object]) -> dict[str, int]:
    """Return the version of each family among the sources, by its name."""
    named = (named_families(source) for source in sources if is_family(source))
    return {family.name: family.version for families in named for family in families}


def source_name(source: object) -> str:
    return source.name if isinstance(source, Family) else str(source)


def _look_up(written: str) -> Sequence[Family]:
    world, _, short = (part.strip().lower() for part in written.partition(":"))
    if world not in world_names():
        worlds = ", ".join(f"{name}:{ALL}" for name in world_names())
        cause = f"{written}: there is no such file, and no world is named {world!r}."
        raise InputError(f"{cause} Use one of {worlds}, or one that `tiltyard families` lists.")
    families = families_of(load_world(world))
    if not families:
        raise InputError(f"the {world} world has no families. Name a template or a task file.")
    known = {family.name.partition(":")[2]: family for family in families}
    short = re.sub(r"[\s_]+", "-", short)
    if short == ALL:
        return families
    if short not in known:
        hint = f" Did you mean {world}:{meant}?" if (meant := near_miss(short, known)) else ""
        listed = ", ".join(f"{world}:{name}" for name in (*known, ALL))
        raise InputError(f"no family is named {written!r}.{hint} Use one of: {listed}.")
    return [known[short]]


def refuse_misspelt_family(path: Path) -> None:
    """Raise if a missing path is a world's name, or a family's with another separator."""
    world, *rest = re.split(r"[\s:/\\._-]+", str(path).lower())
    if world not in world_names() or os.path.exists(path):  # noqa: PTH110
        return
    names = [family.name for family in families_of(load_world(world))]
    if names and (not rest or f"{world}:{'-'.join(rest)}" in (*names, f"{world}:{ALL}")):
        listed = ", ".join((*names, f"{world}:{ALL}"))
        raise InputError(Problem(f"there is no such file. A family is one of: {listed}.", path))


def refuse_idle_difficulty(difficulty: object, sources: Iterable[object]) -> None:
    if difficulty is not None and not any(map(is_family, sources)):
        fix = "Name one that `tiltyard families` lists, or leave the difficulty out."
        raise InputError(f"a difficulty is for families, and no source is one. {fix}")


def draws(
    family: Family, difficulty: int, seed: int, split: str, excluded: Container[str] = ()
) -> Iterator[Task]:
    """Yield different tasks of the split, for as long as new ones are found."""
    seen, futile = set[str](), 0
    first = derive_seed(seed, "family") << 32
    for own_seed in count(first):
        task = family.draw(difficulty, own_seed)
        if task.id not in seen and is_in_split(task.id, split):
            seen.add(task.id)
            futile = 0
            if task.id not in excluded:
                yield task
        elif (futile := futile + 1) == MAX_FUTILE_DRAWS:
            return


def sample_families(
    families: Sequence[Family],
    difficulties: Sequence[int],
    size: int | None,
    seed: int,
    split: str,
    excluded: Container[str] = (),
) -> Iterator[Task]:
    """Yield `size` tasks, spread evenly over families and difficulties, in rounds over both.

    The nth task of a family and difficulty is the same whatever else is asked for, and a larger
    sample holds every smaller one.
    """
    size = DEFAULT_SAMPLE * len(families) if size is None else size
    quotas: Counter[tuple[Family, int]] = Counter()
    order = _spread_out(len(difficulties))
    for place, family in enumerate(families):
        rounds, rest = divmod(len(range(place, size, len(families))), len(difficulties))
        for index, difficulty in enumerate(difficulties):
            quotas[family, difficulty] = rounds + (index in order[:rest])
    streams = {
        cell: islice(draws(*cell, seed, split, excluded), quota) for cell, quota in quotas.items()
    }
    drawn = 0
    for number in range(max(quotas.values())):
        for (family, difficulty), stream in streams.items():
            if task := next(stream, None):
                drawn += 1
                yield replace(task, name=f"{family.folder}/d{difficulty:02d}-{number:03d}")
    if drawn < size:
        cause = f"only {drawn:,} of {size:,} tasks were drawn"
        _log.warning("%s: some difficulties have no more in the %s split.", cause, split)


def _spread_out(size: int) -> list[int]:
    """Order `range(size)` from its middle, as a low-discrepancy sequence: any prefix spans it."""
    order: dict[int, None] = {}
    for n in count():
        order[int(size * ((0.5 + n * _GOLDEN_RATIO) % 1))] = None
        if len(order) == size:
            break
    return list(order)
