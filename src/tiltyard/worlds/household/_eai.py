"""The tasks in a checkout of the Embodied Agent Interface (EAI).

Its goal file lists them. Each has a file of two graphs and a gold program in VirtualHome's dataset.
"""

import json
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._files import reading
from tiltyard.core._json import read_json
from tiltyard.core._task import Task
from tiltyard.core._world import Benchmark, BenchmarkTask
from tiltyard.tasks._templates.suite import walk

GOAL_FILE = "task_state_LTL_formula_accurate.json"
EAI_DIALECT = "v2"

_GOAL_FILES = (GOAL_FILE, f"{GOAL_FILE}.gz")
_GOAL_FOLDER = Path("resources", "virtualhome")  # in the package, which lies in `src`
_PACKAGE = "virtualhome_eval"
_GRAPHS, _PROGRAMS = "init_and_final_graphs", "executable_programs"
_SCENE, _GROUP = "TrimmedTestScene1_graph", "results_intentions_march-13-18"
# The dataset's other parts, scenes and groups, which use the same file names.
_OTHER_FOLDER = re.compile(
    r"initstate|state_list|withoutconds|TrimmedTestScene\d.*|results_.*_.*-\d+.*"
)
_DATA_FILE = re.compile(r"file(.+)\.(json|txt)(?:\.gz)?")

_log = logging.getLogger("tiltyard")


@dataclass(frozen=True, slots=True, kw_only=True)
class EaiTask:
    identifier: str
    title: str
    goal: Any  # for `read_goal`
    graphs: Path | None  # the file with `init_graph` and `final_graph`
    gold: Path | None


class EaiCheckout:
    """EAI's tasks by identifier, from its files anywhere below a folder."""

    def __init__(self, folder: Path, goal_file: Path | None = None) -> None:
        if not folder.is_dir():
            raise InputError(Problem("there is no such folder. Name EAI's with --eai.", folder))
        if not (goal_file := goal_file or next(iter(_goal_files(folder)), None)):
            fix = f"Name the folder that holds it and {_GRAPHS}."
            raise InputError(Problem(f"there is no {GOAL_FILE} below this folder. {fix}", folder))
        self.folder, self.goal_file = folder, goal_file
        self._files = _data_files(folder)
        self.tasks = {
            identifier: EaiTask(
                identifier=identifier,
                title=title,
                goal=goal,
                graphs=self.graphs(identifier),
                gold=self._files.get((identifier, "txt")),
            )
            for identifier, title, goal in _read_goals(goal_file)
        }

    def graphs(self, identifier: str) -> Path | None:
        return self._files.get((identifier, "json"))

    def no_graphs(self, identifier: object) -> InputError:
        cause = f"there is no file{identifier}.json with its graph below this folder."
        is_known = str(identifier) in self.tasks
        fix = f"Restore it in {_GRAPHS}." if is_known else "Check the identifier."
        return InputError(Problem(f"{cause} {fix}", self.folder))

    def load(self, identifier: str) -> Task:
        # These take long to import, and every folder of tasks is searched for a checkout.
        from tiltyard.worlds.household._graph import read_graph
        from tiltyard.worlds.household._task import make_task

        own = self.tasks[identifier]
        if own.graphs is None:
            raise self.no_graphs(identifier)
        graph = read_graph(own.graphs)
        try:
            task = make_task(graph, own.goal, name=identifier, dialect=EAI_DIALECT, title=own.title)
        except InputError as error:
            problems = (f"task {identifier}: {problem}" for problem in error.problems)
            raise InputError(*(Problem(each, self.goal_file) for each in problems)) from None
        if not own.goal:
            _log.warning("EAI gives task %s no goal, so any episode passes it.", identifier)
        return replace(task, path=own.graphs, labels={"activity": own.title})


def find_checkouts(path: Path) -> list[Benchmark]:
    """Return those below a folder, all that a goal file lists, or the one task of a graph file."""
    if path.is_dir():
        found: list[Benchmark] = []
        for goal_file in _goal_files(path):
            if not any(goal_file.is_relative_to(other.folder) for other in found):  # else a copy
                found.append(_benchmark(EaiCheckout(_root(goal_file, path), goal_file)))
        return found
    if path.name not in _GOAL_FILES and not _DATA_FILE.fullmatch(path.name):
        return []
    for package in path.absolute().parents:
        goal_files = (package / _GOAL_FOLDER / name for name in _GOAL_FILES)
        if own := next(filter(Path.is_file, goal_files), None):
            tasks = _benchmark(EaiCheckout(package, own)).tasks
            named = [task for task in tasks if path.absolute() in (own, task.path)]
            return [Benchmark(package, named)] if named else []
    return []


def _benchmark(checkout: EaiCheckout) -> Benchmark:
    tasks = [
        BenchmarkTask(name, task.graphs or checkout.goal_file, partial(checkout.load, name))
        for name, task in checkout.tasks.items()
    ]
    return Benchmark(checkout.folder, tasks)


def _files(folder: Path, *suffixes: str) -> Iterator[Path]:
    def is_other(below: Path) -> bool:
        return below.name not in (_SCENE, _GROUP) and bool(_OTHER_FOLDER.fullmatch(below.name))

    with reading(folder):
        for parent, names in walk(folder, [each.lower() for each in suffixes], skip=is_other):
            yield from (parent / name for name in names)


def _goal_files(folder: Path) -> list[Path]:
    """The one in `src` comes before the copies that building or installing the package leaves."""
    own = Path("src", _PACKAGE, _GOAL_FOLDER).parts
    found = (path for path in _files(folder, *_GOAL_FILES) if path.name in _GOAL_FILES)
    return sorted(found, key=lambda path: (path.parent.parts[-len(own) :] != own, len(path.parts)))


def _root(goal_file: Path, top: Path) -> Path:
    """Return the folder within `top` that is all EAI's: the checkout, or else what has its data."""
    above = goal_file.parents[: len(goal_file.relative_to(top).parts)]
    for level, folder in enumerate(above):
        if folder.absolute().parts[-2:] == ("src", _PACKAGE):
            return above[: level + 3][-1]
        if any(_DATA_FILE.fullmatch(path.name) for path in _files(folder, ".json", ".gz")):
            return folder
    return goal_file.parent


def _data_files(folder: Path) -> dict[tuple[str, str], Path]:
    """Return the dataset's files by identifier and suffix. Of namesakes, the best placed counts."""

    def rank(path: Path) -> tuple[bool, ...]:
        places = ({_GRAPHS, _PROGRAMS}, {_GROUP}, {"src"})
        return tuple(names.isdisjoint(path.relative_to(folder).parts) for names in places)

    files: dict[tuple[str, str], Path] = {}
    for path in sorted(_files(folder, ".json", ".txt", ".gz"), key=rank):
        if name := _DATA_FILE.fullmatch(path.name):
            files.setdefault((name[1], name[2]), path)
    return files


def _read_goals(path: Path) -> list[tuple[str, str, Any]]:
    """Return each task's identifier, title and goal."""
    try:
        return [
            (identifier, title, _goal(entry["vh_goal"]))
            for title, entries in read_json(path)["scene_1"].items()
            for identifier, entry in entries.items()
        ]
    except (AttributeError, KeyError, TypeError):
        keys = "the keys scene_1, a task's name, an identifier, vh_goal, and goal and actions"
        raise InputError(Problem(f"the goals must lie under {keys}.", path)) from None


def _goal(given: Any) -> Any:
    """As in EAI, a repeated condition counts once, and the actions must come in their order."""
    from tiltyard.worlds.household._goal import NO_CONDITIONS

    # EAI goes by a node's id, whatever class the record gives it.
    by_id = ({**each, "class_name": ""} if "id" in each else each for each in given["goal"])
    records = {json.dumps(record, sort_keys=True): record for record in by_id}
    actions = list(dict.fromkeys(given.get("actions") or ()))
    later = (f"then {action}" for action in actions[1:])
    return [*records.values(), *actions[:1], *later] or NO_CONDITIONS
