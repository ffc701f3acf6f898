"""A suite as one file for its world's original engine, and the table of its arenas' order."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tiltyard.core._csv import csv_text, read_table, safe_cell
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._files import atomic_path, check_ours
from tiltyard.core._identity import hash_text
from tiltyard.core._registry import load_world
from tiltyard.core._source import read_text
from tiltyard.core._task import Task
from tiltyard.core._world import Packable
from tiltyard.evaluation._runs.request import PathLike, Request, Sources
from tiltyard.tasks._sources import expand, has_random_parts
from tiltyard.tasks._templates.suite import YAML_SUFFIXES

_MAX_PACK_BYTES = 2**30
_HEADER = ("arena", "episode", "task", "task_id")
_AS_WRITTEN = re.compile(",".join(_HEADER) + r'\n(\d+,\d+,(".+"|[^,"\n]+),\w+\n)+')


class PackedArena(NamedTuple):
    """One arena of a packed config. Those of a merged chain share their episode and task."""

    arena: int
    episode: int
    task: str
    task_id: str


def pack(
    sources: Sources,
    output: PathLike,
    *,
    sample: int | None = None,
    split: str | None = None,
    difficulty: int | str | Sequence[int] | None = None,
    seed: int = 0,
    world: str | None = None,
) -> list[dict[str, Any]]:
    """Write tasks as one config that Unity plays in order, as `tiltyard pack` does.

    Args:
        sources, sample, split, difficulty, seed, world: Choose the tasks, as in `load_tasks`.
        output: The config, a `.yaml` file. Its `.order.csv` file is written beside it.

    Returns:
        The rows of the order: `arena`, `episode`, `task` and `task_id` for each arena.

    Raises:
        InputError: For bad input, or if a file that `pack` did not write would be replaced.
    """
    request = Request.read(locals())
    order = write_pack(request, Path(output), lambda p: warnings.warn(str(p), stacklevel=4))
    return [row._asdict() for row in order]


def write_pack(
    request: Request, output: Path, warn: Callable[[Problem], object]
) -> list[PackedArena]:
    """Write the config and its order, in place of an earlier pair of ours, if any."""
    if output.suffix.lower() not in YAML_SUFFIXES:
        raise InputError(Problem("a config is YAML. Name a file that ends in .yaml.", output))
    check_ours(output, _is_pack, keep_link=True)
    check_ours(order_path(output), _is_order, keep_link=True)
    paths = [source for source in request.sources if isinstance(source, Path)]
    if output.exists() and any(path.exists() and output.samefile(path) for path in paths):
        raise InputError(Problem("this is also a source. Name another file with -o.", output))
    found = expand(request.sources, **request.selection)
    # An earlier pack may lie in a folder among the sources.
    tasks = [task for origin, task in found if Path(origin).resolve() != output.resolve()]
    worlds = sorted({task.world for task in tasks})
    if len(worlds) != 1:
        held = f"tasks of {' and '.join(worlds)}" if worlds else "only the output itself"
        raise InputError(f"the sources hold {held}. Name tasks of one world.")
    packer = load_world(worlds[0])
    if not isinstance(packer, Packable):
        raise InputError(f"the {packer.name} world has no file for many tasks. Use the folder.")
    packed = packer.pack(tasks)
    owners = [episode for episode, count in enumerate(packed.arenas) for _ in range(count)]
    order = [PackedArena(arena, n, tasks[n].name, tasks[n].id) for arena, n in enumerate(owners)]
    rows = (row._replace(task=safe_cell(row.task)) for row in order)
    with atomic_path(output) as config, atomic_path(order_path(output)) as table:
        config.write_bytes(f"{_signature(packed.text)}\n{packed.text}".encode())
        table.write_bytes(csv_text([_HEADER, *rows]).encode())
    for warning in (*packed.warnings, *_lost_seeds(tasks)):
        warn(warning)
    return order


def _lost_seeds(tasks: list[Task]) -> Iterator[Problem]:
    options = load_world(tasks[0].world).read_options({})
    count = sum(task.seed is not None and has_random_parts(task, options) for task in tasks)
    if count:
        cause = f"the suite's seeds fix the random parts of {count:,} of these tasks only here."
        fix = "Another engine draws its own, which may be impossible. Use choices instead."
        yield Problem(f"{cause} {fix}")


def _signature(text: str) -> str:
    return f"# Written by tiltyard pack, format 1, checksum {hash_text(text)}"


def _is_pack(path: Path) -> bool:
    first, _, rest = read_text(path, max_bytes=_MAX_PACK_BYTES).partition("\n")
    return first == _signature(rest)


def order_path(config: Path) -> Path:
    return config.with_suffix(".order.csv")


def _is_order(path: Path) -> bool:
    """Tell whether a file has exactly the form that `write_pack` gives."""
    return _AS_WRITTEN.fullmatch(read_text(path)) is not None


def read_order(path: Path) -> list[PackedArena]:
    table = read_table(path)
    header = [name.casefold() for name in table.header]
    fix = "Name the .order.csv file that `tiltyard pack` wrote."
    if not set(_HEADER) <= set(header) or not table.rows:
        cause = f"an order has rows under the columns {', '.join(_HEADER)}."
        raise InputError(Problem(f"{cause} {fix}", path, table.header_line))
    places = []
    for line, cells in table.rows:
        arena, episode, task, task_id = (cells[header.index(name)] for name in _HEADER)
        if not re.fullmatch(r"\d{1,9} \d{1,9}", f"{arena} {episode}"):
            raise InputError(Problem(f"arena and episode must be numbers. {fix}", path, line))
        places.append(PackedArena(int(arena), int(episode), task, task_id))
    places.sort()
    episodes = list(dict.fromkeys(place.episode for place in places))
    for numbers in ([place.arena for place in places], episodes):
        if numbers != list(range(len(numbers))):
            raise InputError(Problem(f"rows are missing or repeated. {fix}", path))
    return places
