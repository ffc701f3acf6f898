"""Files of plans (JSON Lines, a JSON list or text), and the tasks and scenes that they name."""

import json
import math
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError, Problem, folded
from tiltyard.core._fields import FieldReader, match_name
from tiltyard.core._json import MAX_LINES_BYTES, item_lines, parse_json
from tiltyard.core._source import Source, read_text
from tiltyard.core._task import Task
from tiltyard.runtime._user_files import TextFile
from tiltyard.virtualhome._execution import PlanFailure
from tiltyard.virtualhome._plans.eai import EaiCase
from tiltyard.virtualhome._plans.lists import REMARK, ListedPlan, is_plan, json_plans, text_plans
from tiltyard.worlds.household._eai import EAI_DIALECT, EaiCheckout
from tiltyard.worlds.household._goal import NO_CONDITIONS
from tiltyard.worlds.household._program import split_lines
from tiltyard.worlds.household._shipped import APARTMENTS, TASKS, load_scene
from tiltyard.worlds.household._task import read_task
from tiltyard.worlds.household._terms import DIALECT, MAX_STEPS

CACHED_SCENES = 64

_TASK_FIELDS = ("scene", "setup", "goal", "task", "dialect", "max_steps")
_KEYS = ("id", "identifier", "program", "llm_output", "references", *_TASK_FIELDS)
_LINES_SUFFIXES = {".jsonl", ".ndjson"}
_LIST_OF_ROWS = re.compile(r"\s*+\[\s*+[{\]]")
_SPREAD_ROW = re.compile(r"\s*+\{[ \t]*+\n")
_ROW_KEY = re.compile(r'"(?:programs?|llm_output|goal|identifier)"\s*+:', re.IGNORECASE)


@dataclass(frozen=True, slots=True, kw_only=True)
class PlanRow:
    """A row as it was given, until a `PlanResolver` fills it in."""

    id: Any
    path: Path
    line: int | None = None  # where the row starts, if that is known
    program: Any = None
    scene: Any = None  # resolved: a Task, a TextFile, an apartment, or None for the default
    setup: Any = None
    goal: Any = None
    task: Any = None  # names a task that gives the scene, the setup and the goal
    dialect: Any = None  # resolved: None for the scene's own
    max_steps: Any = None
    references: Any = None
    title: str = ""
    is_whole_file: bool = False  # so the program's lines are the file's
    error: str = ""  # why the row could not be read at all
    is_unanswered: bool = False  # it names a task and has no program, nor a near miss of one
    own_keys: tuple[str, ...] = ()  # those that mean nothing to us
    bad_input: PlanFailure | None = None  # why it could not be resolved
    eai: EaiCase | None = None  # with --eai


def read_plans(path: Path) -> list[PlanRow]:
    """Return a plan for each row, even an unreadable one."""
    text = read_text(path, max_bytes=MAX_LINES_BYTES)
    suffixes = {suffix.lower() for suffix in path.suffixes}
    is_lines = bool(_LINES_SUFFIXES & suffixes)
    if not text.strip():
        plans = []
    elif (listed := json_plans(text, path)) and not _are_fields(listed, is_lines):
        plans = [_listed_plan(plan, path) for plan in listed]
    elif is_lines or _ROW_KEY.search(text) or (".json" in suffixes and _LIST_OF_ROWS.match(text)):
        plans = list(_json_plans(text, path, is_lines))
        # Beside rows that have a program, one without is a failure and not a misnamed column.
        if any(not plan.error for plan in plans):
            plans = [replace(plan, error="") if plan.is_unanswered else plan for plan in plans]
        plans = list(_refusing_misnamed_goals(plans))
    else:
        plans = [_listed_plan(plan, path) for plan in text_plans(text)]
    if not plans:
        fix = 'Write one on each line, as {"id": "a", "program": ["[Walk] <fridge> (1)"]}.'
        raise InputError(Problem(f"there are no plans here. {fix}", path))
    return plans


def _refusing_misnamed_goals(plans: list[PlanRow]) -> Iterator[PlanRow]:
    """Where other rows have goals, a row without one may have its goal under another key."""
    with_goal = [plan for plan in plans if plan.goal is not None or plan.task]
    harmless = {key for plan in with_goal for key in plan.own_keys}
    names = [folded(name) for name in _KEYS if name != "id"]  # which is in too many words
    for plan in plans:
        if with_goal and plan.goal is None and not (plan.task or plan.error):
            unusual = (key for key in plan.own_keys if key not in harmless)
            if alike := [key for key in unusual if any(name in folded(key) for name in names)]:
                cause = f'unlike others, this row has no "goal", and {alike[0]!r:.60} is not read.'
                problem = Problem(f"{cause} Rename or delete that key.", plan.path, plan.line)
                plan = replace(plan, error=str(problem))
        yield plan


class _JsonObject(dict[str, Any]):
    """Knows which keys were given twice, also in the objects that are its values."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.repeated = [key for key, n in Counter(key for key, _ in pairs).items() if n > 1]
        self.repeated += [key for _, value in pairs for key in getattr(value, "repeated", ())]


def _parse(text: str, path: Path, line: int = 1) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_JsonObject, strict=False)
    except (ValueError, RecursionError):
        return parse_json(text, path, line=line)  # which says what is wrong


def _json_plans(text: str, path: Path, is_lines: bool) -> Iterator[PlanRow]:
    text = REMARK.sub("", text)
    if _LIST_OF_ROWS.match(text) or _SPREAD_ROW.match(text):
        try:
            whole = _parse(text, path)
        except InputError:
            if not is_lines:
                raise
        else:
            rows = zip(whole, item_lines(text), strict=True) if isinstance(whole, list) else None
            for position, (row, line) in enumerate(rows or [(whole, 1)], 1):
                yield _plan(row, path, line, position)
            return
    for line, content in split_lines(text):
        if content:
            try:
                yield _plan(_parse(content.removesuffix(","), path, line), path, line, line)
            except InputError as error:
                yield PlanRow(id=line, path=path, line=line, error=str(error))


def _plan(row: Any, path: Path, line: int | None, position: int) -> PlanRow:
    """A row without an id is known by its position."""
    if is_plan(row):
        return PlanRow(id=position, path=path, line=line, program=row)
    reader = FieldReader(path, lambda key: line)
    fields = reader.fields(row if isinstance(row, dict) else {}, _KEYS, unknown="allow")
    for key in getattr(row, "repeated", ()):
        reader.fail(row, f"the key {key!r:.60} is given twice. Keep one.")
    given = fields.get("id", fields.get("identifier"))
    has_id = isinstance(given, str | int) or (isinstance(given, float) and math.isfinite(given))
    has_failed = any(value for key, value in fields.others.items() if folded(key) == "error")
    is_unanswered = False
    if not (reader.errors or fields.written.keys() & {"program", "llm_output"} or has_failed):
        fix = 'Write it as {"id": "a", "program": ["[Walk] <fridge> (1)"]}.'
        reader.fail(row, f'this row has no "program". {fix}')
        is_unanswered = has_id or any(key in fields.written for key in _TASK_FIELDS)
    own: dict[str, Any] = {key: fields.get(key) for key in _TASK_FIELDS}
    return PlanRow(
        id=given if has_id else position,
        path=path,
        line=line,
        program=fields.get("program", fields.get("llm_output")),
        references=fields.get("references"),
        error=str(InputError(*reader.errors)),
        is_unanswered=is_unanswered,
        own_keys=tuple(fields.others),
        **own,
    )


def _are_fields(plans: list[ListedPlan], is_lines: bool) -> bool:
    """Tell a file's one row from a table of plans by name."""
    keys = [plan.id for plan in plans if isinstance(plan.id, str)]
    return any(is_lines or match_name(key, _KEYS) for key in keys)


def _listed_plan(plan: ListedPlan, path: Path) -> PlanRow:
    if plan.id is None:
        return PlanRow(id=path.stem, path=path, program=plan.program, is_whole_file=True)
    return PlanRow(id=plan.id, path=path, line=plan.line, program=plan.program)


class BadInputError(Exception):
    """A row cannot be read as meant, so that its plan can be neither passed nor failed."""

    def __init__(self, reason: str, message: str) -> None:
        self.failure = PlanFailure(reason, None, message)


@contextmanager
def as_bad_input(reason: str, plan: PlanRow) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        problems = (Problem(str(problem), plan.path, plan.line) for problem in error.problems)
        raise BadInputError(reason, str(InputError(*problems))) from None


@dataclass
class PlanResolver:
    """Settles each row's scene, goal and rules, in the process that can open the user's paths."""

    dialect: str | None  # overrides the rows' and their tasks'
    benchmark: EaiCheckout | None
    has_default_scene: bool
    carries_files: bool  # whether a row takes its scene's text along, and not only the path

    def __post_init__(self) -> None:
        self._read_task = lru_cache(CACHED_SCENES)(lambda path: read_task(Source.read(path)))
        self._carried = cache(TextFile.carried)

    def resolve(self, plan: PlanRow) -> PlanRow:
        if self.benchmark:
            task = self.benchmark.tasks.get(str(plan.id))
            plan = replace(plan, eai=EaiCase.of(task, self._to_send))
        try:
            if plan.error:
                raise BadInputError("bad_row", plan.error)
            with as_bad_input("bad_task", plan):
                plan = self._with_goal(plan)
            with as_bad_input("bad_row", plan):
                if plan.max_steps is not None:
                    plan = replace(plan, max_steps=MAX_STEPS.read("max_steps", plan.max_steps))
                own = None if plan.dialect is None else DIALECT.read("dialect", plan.dialect)
            with as_bad_input("bad_scene", plan):
                scene = plan.scene if isinstance(plan.scene, Task) else self._scene(plan)
            if self.benchmark and plan.scene in (None, "") and scene is not None:
                own = own or EAI_DIALECT
            return replace(plan, scene=scene, dialect=self.dialect or own)
        except BadInputError as error:
            return replace(plan, bad_input=error.failure)

    def _with_goal(self, plan: PlanRow) -> PlanRow:
        if plan.task not in (None, ""):
            task = self._read_task(_task_path(plan))
            return replace(
                plan,
                scene=task,
                goal=[each.text for each in task.content.goal.conditions] or NO_CONDITIONS,
                title=task.content.title,
                dialect=plan.dialect or task.content.dialect,
                max_steps=task.content.max_steps if plan.max_steps is None else plan.max_steps,
            )
        if self.benchmark and plan.goal is None and (own := self.benchmark.tasks.get(str(plan.id))):
            return replace(plan, title=own.title, goal=own.goal)
        return plan

    def _scene(self, plan: PlanRow) -> str | TextFile | None:
        if plan.scene not in (None, ""):
            found = _locate_scene(plan)
        elif self.benchmark and (graphs := self.benchmark.graphs(str(plan.id))):
            found = graphs
        elif self.has_default_scene:
            return None
        elif self.benchmark:
            raise self.benchmark.no_graphs(plan.id)
        else:
            fix = 'Name one in its "scene", or with --scene or --eai.'
            raise InputError(f"this plan has no scene. {fix}")
        return found if isinstance(found, str) else self._to_send(TextFile(found))

    def _to_send(self, file: TextFile) -> TextFile:
        return self._carried(file) if self.carries_files else file


def _task_path(plan: PlanRow) -> Path:
    for key in "scene", "setup", "goal":
        if getattr(plan, key) not in (None, ""):
            raise InputError(f'"task" already gives the {key}. Keep "task" or "{key}".')
    if isinstance(plan.task, str) and plan.task.isprintable():
        name = plan.task.strip()
        if path := _find_file(name, plan.path.parent, Path()) or _find_file(f"{name}.yaml", TASKS):
            return path
    raise InputError(
        f'"task" is {plan.task!r:.60}, which is neither a file nor a shipped task. Give the '
        'path of a task file, or rename a description of your own, for example to "title".'
    )


def _locate_scene(plan: PlanRow) -> str | Path:
    """Look for a row's scene beside the plans, then in the current folder."""
    if not isinstance(plan.scene, str) or not plan.scene.isprintable():
        raise InputError('"scene" must be the path of a graph file, or an apartment\'s name.')
    name = plan.scene.strip()
    if name.lower() in APARTMENTS:
        return name
    if (path := _find_file(name, plan.path.parent, Path())) is None:
        load_scene(name)  # which says what is wrong
    return path or name


def _find_file(name: str, *folders: Path) -> Path | None:
    paths = (folder / spelt for spelt in (name, name.replace("\\", "/")) for folder in folders)
    # Unlike Path's method, this gives no error for a long name.
    return next((path.absolute() for path in paths if os.path.isfile(path)), None)  # noqa: PTH113
