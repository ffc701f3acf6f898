"""The parameters of `check`, `run`, `probe`, `import` and `pack`.

Each is declared here once, with its kind and default. Its flag, its keyword and its key in a
study have its name, and are all checked by that kind.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self, TypeAlias, cast

from tiltyard.core._agent import DEFAULT_TIMEOUT_S
from tiltyard.core._errors import InputError
from tiltyard.core._family import Family
from tiltyard.core._options import Choice, Number, Option, Seconds, String, Switch
from tiltyard.core._registry import load_world
from tiltyard.core._task import Task
from tiltyard.core._world import Options
from tiltyard.runtime._executor import MAX_WORKERS, Workers, choose_workers
from tiltyard.tasks._families import Difficulty, refuse_idle_difficulty
from tiltyard.tasks._split import SPLITS

MAX_CONCURRENCY = 512  # each request has a socket, and a process often may open only 1,024 files

PathLike: TypeAlias = str | os.PathLike[str]
Sources: TypeAlias = PathLike | Task | Family | Iterable[PathLike | Task | Family]


class Converted(NamedTuple):
    """The kind of a parameter that Python gives as an object."""

    default: Any = None
    convert: Callable[[Any], Any] = lambda value: value

    def read(self, name: str, value: Any) -> Any:
        return self.convert(value)


PATH = Converted(None, Path)


def as_sources(given: Sources) -> list[Path | Task | Family]:
    is_several = isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)
    sources: list[Any] = [*cast(Iterable[Any], given)] if is_several else [given]
    for source in sources:
        if not isinstance(source, Task | Family | str | os.PathLike):
            raise InputError(
                f"{source!r:.80} is not a source. Give a Task, a path, a family or a list."
            )
    return [source if isinstance(source, Task | Family) else Path(source) for source in sources]


@dataclass(frozen=True, kw_only=True)
class Request:
    sources: Annotated[Sequence[Path | Task | Family], Converted((), as_sources)]
    world: Annotated[str | None, String(None, lambda name: load_world(name).name)]
    sample: Annotated[int | None, Number(None, 1)]
    split: Annotated[str | None, Choice(None, SPLITS)]
    difficulty: Annotated[Sequence[int] | None, Difficulty()]
    seed: Annotated[int, Number(0, 0)]
    labels: Annotated[Path | None, PATH]
    env: Annotated[Options, Converted({}, dict)]
    prove: Annotated[bool, Switch(True)]
    budget: Annotated[int | None, Number(None, 1)]
    agents: Annotated[Any, Converted()]  # one, a list, or a mapping from names
    episodes: Annotated[int, Number(1, 1)]
    timeout: Annotated[float, Seconds(DEFAULT_TIMEOUT_S)]
    retry_errors: Annotated[bool, Switch(False)]
    skip_bad: Annotated[bool, Switch(False)]
    workers: Annotated[Workers, Number(1, 1, MAX_WORKERS)]  # or the address of `scheduler`
    concurrency: Annotated[int, Number(1, 1, MAX_CONCURRENCY)]
    max_tokens_total: Annotated[int | None, Number(None, 1)]
    output: Annotated[Path | None, PATH]
    given: frozenset[str]  # the others have their defaults, unless a study or a run sets them

    @classmethod
    def kinds(cls) -> dict[str, Option]:
        types: dict[str, Any] = {field.name: field.type for field in fields(cls)}
        return {name: types[name].__metadata__[0] for name in types if name != "given"}

    @classmethod
    def read(cls, arguments: Mapping[str, Any]) -> Self:
        """Check the parameters among a call's or a command's arguments. None means not given."""
        kinds = cls.kinds()
        given = {
            name: kind.read(name, arguments[name])
            for name, kind in kinds.items()
            if arguments.get(name) is not None
        }
        if arguments.get("scheduler") is not None:
            given["workers"] = choose_workers(1, arguments["scheduler"])
        if "sources" in given and not given["sources"]:
            raise InputError("no source was given. Name a family, template, task file or folder.")
        defaults = {name: kind.default for name, kind in kinds.items()}
        return cls(**defaults | given, given=frozenset(given))

    @property
    def selection(self) -> dict[str, Any]:
        """The keywords with which `scan` and `expand` choose tasks from the sources."""
        refuse_idle_difficulty(self.difficulty, self.sources)
        names = ("world", "sample", "seed", "split", "difficulty")
        return {name: getattr(self, name) for name in names}
