"""Deciding which task each row of imported results is about."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tiltyard.animalai._pack import PackedArena
from tiltyard.animalai._results import ResultRow, ResultTable, whole_number
from tiltyard.core._csv import plain_cell
from tiltyard.core._errors import InputError, Problem, first_few, suggest
from tiltyard.evaluation._store.records import Entry
from tiltyard.tasks._files import safe_name
from tiltyard.tasks._labels import task_key

MAX_SUGGESTIONS = 20  # each takes a look at every task


class Matches(NamedTuple):
    rows: dict[str, list[ResultRow]]  # by the name of the run's entry, in the table's order
    unmatched: list[Problem]  # one for each name that was left out


def match_rows(
    results: ResultTable,
    tasks: Sequence[Entry],
    in_run: dict[str, str],
    *,
    places: Sequence[PackedArena] | None,
    is_one_cycle: bool,
) -> Matches:
    """Find each row's task among `tasks`, and its entry through `in_run`.

    `places` are the arenas of the config that was played, if they are known. `is_one_cycle` says
    that the tasks are those of one file, which plays them in turn.
    """
    if results.naming_fault and len(tasks) > 1:
        fix = "If all its rows are about one task, name only that one with --tasks."
        raise InputError(results.naming_fault, fix)
    cells = list(dict.fromkeys(row.task for row in results.rows))
    if results.counter and places is None and results.is_log:
        fix = "Name the one config that was played with --tasks, or its .order.csv with --order."
        raise InputError(Problem(f"Unity's log gives arenas by number only. {fix}", results.path))
    if results.counter and places is None and not _are_names(cells, tasks):
        if not is_one_cycle or (results.counter != "episode" and len(tasks) > 1):
            message = (
                f"the {results.counter} column holds only numbers, which do not say what task "
                "was played. Add an arena_name column or, if `tiltyard pack` wrote the "
                "config, name its .order.csv file with --order."
            )
            raise InputError(Problem(message, results.path))
        places = [PackedArena(n, n, task.name, task.task_id) for n, task in enumerate(tasks)]
    found: dict[str, Entry | str]
    if results.naming_fault:
        found = dict.fromkeys(cells, tasks[0])
    elif results.counter and places:
        found = _by_number(results, cells, places, tasks)
    else:
        found = _TaskIndex(tasks).find_all(cells)

    rows, left_out = defaultdict(list), defaultdict(list)
    for row in results.rows:
        task = found[row.task]
        if isinstance(task, Entry) and task.name in in_run:
            rows[in_run[task.name]].append(row)
        else:
            left_out[row.task].append(row.line)
    unmatched: list[Problem] = []
    for cell, lines in left_out.items():
        cause = found[cell]
        if isinstance(cause, Entry):
            cause = "is a task that the run does not hold, or holds with other content."
        elif not cause:
            is_helped = cell and len(unmatched) < MAX_SUGGESTIONS
            fix = suggest(task_key(cell), (task.name for task in tasks)) if is_helped else ""
            cause = f"matches no task. {fix if fix.startswith('Did') else ''}".rstrip()
        also = f" (and line {first_few(lines[1:])})" if lines[1:] else ""
        unmatched.append(Problem(f"{cell[:200]!r}{also} {cause}", results.path, lines[0]))
    return Matches(dict(rows), unmatched)


def pair_with_run(tasks: Sequence[Entry], entries: Iterable[Entry]) -> dict[str, str]:
    """Return the name of the run's entry for each task whose content the run holds.

    Names may differ, as those of a template's variations do from the files of its suite.
    """
    free: dict[str, dict[str, None]] = defaultdict(dict)
    for entry in entries:
        free[entry.task_id][entry.name] = None
    pairs: dict[str, str] = {}
    # Entries may share their content, so the more alike the names, the earlier they are paired.
    for likeness in (str, lambda name: name.rpartition("/")[2], lambda name: ""):
        waiting = defaultdict(list)
        for task_id, names in free.items():
            for name in reversed(names):
                waiting[task_id, likeness(name)].append(name)
        for task in tasks:
            if task.name not in pairs and (alike := waiting[task.task_id, likeness(task.name)]):
                pairs[task.name] = alike.pop()
                del free[task.task_id][pairs[task.name]]
    return pairs


def _are_names(numbers: Sequence[str], tasks: Sequence[Entry]) -> bool:
    """Tell whether tasks are called by these numbers. Nobody pads a count with zeros."""
    stems = {task.name.rpartition("/")[2] for task in tasks}
    known = [number for number in numbers if task_key(number).rpartition("/")[2] in stems]
    is_padded = any(re.match(r"0\d", number) for number in known)
    return is_padded or len(known) == len(list(filter(None, numbers)))


def _by_number(
    results: ResultTable,
    cells: Sequence[str],
    places: Sequence[PackedArena],
    tasks: Sequence[Entry],
) -> dict[str, Entry | str]:
    """Take numbers for the arenas of a config, or for episodes that cycle through its tasks."""
    numbers = {cell: number for cell in cells if (number := whole_number(cell)) is not None}
    if results.counter == "episode":
        cycle = {place.episode: place for place in places}
        first = _first_episode(list(numbers.values()), len(cycle), results.path)
        played = {cell: cycle[(number - first) % len(cycle)] for cell, number in numbers.items()}
    else:
        if len(places) in numbers.values() and 0 not in numbers.values():
            message = "arenas are numbered from 0, and these seem to start at 1. Subtract 1."
            raise InputError(Problem(message, results.path))
        played = {cell: places[number] for cell, number in numbers.items() if number < len(places)}
    by_name = _TaskIndex(tasks).find_all([place.task for place in places])
    by_id = {task.task_id: task for task in reversed(tasks)}
    found: dict[str, Entry | str] = dict.fromkeys(cells, "is no arena of the config.")
    for cell, place in played.items():
        task = by_name[place.task]
        if not isinstance(task, Entry) or task.task_id != place.task_id:
            cause = f"stands for {place.task}, which is not among the tasks as it was packed."
            task = by_id.get(place.task_id, cause)
        found[cell] = task
    return found


def _first_episode(numbers: Sequence[int], tasks: int, path: Path) -> int:
    """Tell whether episodes are counted from 0 or from 1. A wrong guess would shift every row."""
    low, high = min(numbers, default=0), max(numbers, default=0)
    if low == 0 or tasks == 1:
        return 0
    if low == 1 and high % tasks == 0:
        return 1
    cause = f"episodes {low} to {high} on {tasks} tasks could be counted from 0 or from 1."
    fix = "Number them from 0, or add an arena or arena_name column."
    raise InputError(Problem(f"{cause} {fix}", path))


class _TaskIndex:
    """Finds tasks by their names or the ends of their paths, below whatever other folders."""

    def __init__(self, tasks: Iterable[Entry]) -> None:
        self._by_ending: dict[tuple[str, ...], dict[str, Entry]] = defaultdict(dict)
        self._by_name = {task.name: task for task in tasks}
        self._folders: set[str] = set()
        for task in self._by_name.values():
            for path in _spellings(task):
                self._folders.update(path[-2:-1])
                for start in range(len(path)):
                    self._by_ending[path[start:]][task.name] = task

    def find_all(self, cells: Sequence[str]) -> dict[str, Entry | str]:
        """Return each cell's task, or else why it has none, which is empty if it fits none."""
        fits = {cell: self._fit(cell) for cell in cells}
        placed = {name for tasks, depth in fits.values() if depth > 1 for name in tasks}
        found: dict[str, Entry | str] = {}
        for cell, (tasks, depth) in fits.items():
            folder = _parts(cell)[-2:-1] if depth == 1 else ()
            # `hard/1` is not `easy/1`, if `hard` holds tasks too or another row says `easy/1`.
            if folder and (folder[0] in self._folders or not placed.isdisjoint(tasks)):
                found[cell] = f"is in another folder than the task {first_few(list(tasks))}."
            elif len(tasks) > 1:
                found[cell] = f"fits several tasks. Write one of {first_few(list(tasks))}."
            elif depth == 1 and any(map(_is_variation, tasks.values())):
                found[cell] = (
                    "names a file of some suite, whose number may not be the template's. "
                    "Name the suite that was played with --tasks."
                )
            else:
                found[cell] = next(iter(tasks.values()), "")
        return found

    def _fit(self, cell: str) -> tuple[dict[str, Entry], int]:
        """Return the tasks that share the longest ending with a path, and that ending's length."""
        parts = _parts(cell)
        for name in (cell, task_key(cell)):
            if name in self._by_name:
                return {name: self._by_name[name]}, len(parts)
        depth = 0
        while depth < len(parts) and parts[-depth - 1 :] in self._by_ending:
            depth += 1
        return (self._by_ending[parts[-depth:]] if depth else {}), depth


def _is_variation(task: Entry) -> bool:
    """Tell a task that was expanded from a template from one that was read from its own file."""
    folder, _, name = task.name.rpartition("/")
    stem = safe_name(Path(task.origin).stem)
    return "template" in task.labels and bool(folder) and not name.startswith(stem)


def _spellings(task: Entry) -> Iterator[tuple[str, ...]]:
    name = _parts(task.name) or (task.name,)
    folders = _parts(str(Path(task.origin).absolute().parent))
    yield name
    yield (*folders, name[-1])
    if file := name[-1].rpartition("#")[0]:  # of several tasks
        yield (*folders, file)
    if name[-1].isdigit():  # a spreadsheet drops the zeros of 00012
        yield (name[-1].lstrip("0") or "0",)


def _parts(path: str) -> tuple[str, ...]:
    key = task_key(plain_cell(path))
    return tuple(safe_name(key).casefold().split("/")) if key else ()
