"""Scoring plans one by one. Whatever is wrong with a plan ends up in its own score."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._source import Source
from tiltyard.core._task import Task
from tiltyard.virtualhome._plans.eai import Benchmark
from tiltyard.virtualhome._plans.files import Plan
from tiltyard.virtualhome._plans.forms import parse_plan
from tiltyard.virtualhome._plans.kinds import BAD_INPUT, INVALID_KINDS, failure_kind
from tiltyard.virtualhome._plans.likeness import likeness
from tiltyard.virtualhome._plans.trial import OUT_OF_BUDGET, Fault, Scene, Settings, Trial
from tiltyard.worlds.household._apartments import APARTMENTS, load_scene
from tiltyard.worlds.household._goal_reader import read_goal
from tiltyard.worlds.household._graph import Change, Graph
from tiltyard.worlds.household._options import DIALECT, MAX_STEPS
from tiltyard.worlds.household._program import Program, ProgramError, looks_like_step
from tiltyard.worlds.household._sentences import Sentence, read_sentence
from tiltyard.worlds.household._setup import apply_setup
from tiltyard.worlds.household._shipped_tasks import TASKS
from tiltyard.worlds.household._task import listed_edits, read_task

CACHED_SCENES = 8


@dataclass(slots=True, kw_only=True)
class Score:
    plan: Plan
    fault: Fault | None = None
    kind: str | None = None  # of the fault
    bind: str | None = None  # how the plan was bound, if it got that far
    conditions: list[tuple[str, bool]] = field(default_factory=list)  # the goal's: kind, is met
    goal_error: str | None = None
    task: Task | None = None  # the one that the row names
    likeness: float | None = None
    start: Graph | None = None
    actions: tuple[str, ...] | None = ()  # with node ids, up to and including the step that failed
    change: Change = field(default_factory=lambda: Change({}, (), ()))

    @property
    def is_executable(self) -> bool | None:
        """None if a search ran out of budget."""
        return None if self.fault and self.fault.reason == OUT_OF_BUDGET else self.fault is None

    @property
    def is_goal_met(self) -> bool | None:
        if self.plan.goal is None or self.kind == BAD_INPUT:
            return None
        return self.is_executable and all(is_met for _, is_met in self.conditions)

    @property
    def is_invalid(self) -> bool:
        """Whether the plan could not even be started: it is empty, or cannot be parsed or bound."""
        return self.kind in INVALID_KINDS

    def take(self, trial: Trial) -> None:
        simulation = trial.simulation
        tried = [*simulation.history, *([trial.failed] if trial.failed else [])]
        self.start, self.change = simulation.start, simulation.change()
        # A task is played by the first character, so another's steps would not replay.
        is_first = simulation.agent == simulation.start.characters()[0]
        self.actions = tuple(map(simulation.spell, tried)) if is_first else None
        if trial.fault:
            self.fail(trial.fault, trial)

    def fail(self, fault: Fault, trial: Trial | None = None) -> None:
        self.fault, self.kind = fault, failure_kind(fault.reason, trial)

    def row(self, *, with_change: bool) -> dict[str, Any]:
        reason, step, message = self.fault or (None, None, None)
        return {
            "id": self.plan.id,
            "executable": self.is_executable,
            "step": step,
            "reason": reason,
            "goal_met": self.is_goal_met,
            **({"change": self.change.to_json()} if with_change else {}),
            "message": message,
            "kind": self.kind,
            **({"goal_error": self.goal_error} if self.goal_error else {}),
            **({} if self.likeness is None else {"likeness": round(self.likeness, 6)}),
        }


class Scorer:
    def __init__(
        self,
        settings: Settings,
        scene: str | None,
        benchmark: Benchmark | None,
        warn: Callable[[Problem], object],
    ) -> None:
        """`scene` serves the plans that have none. It is loaded at once, so a fault shows once."""
        self._settings, self._benchmark, self._warn = settings, benchmark, warn
        self._load = lru_cache(CACHED_SCENES)(load_scene)
        self._read_task = lru_cache(CACHED_SCENES)(lambda path: read_task(Source.read(path)))
        self._scene_of = lru_cache(CACHED_SCENES)(self._make_scene)
        self._default = scene
        if scene is not None:
            self._load(scene)

    def score(self, plan: Plan) -> Score:
        try:
            return self._score(plan)
        except _BadInput as bad:
            goal_error = bad.message if bad.reason == "bad_goal" else None
            score = Score(plan=plan, goal_error=goal_error)
            score.fail(Fault(bad.reason, None, bad.message))
            return score

    def _score(self, plan: Plan) -> Score:
        if plan.error:
            raise _BadInput("bad_row", str(plan.error))
        task = None
        if plan.task not in (None, ""):
            with _blaming("bad_task", plan):
                task = self._task(plan)
            chore = task.content
            plan = replace(
                plan,
                goal=[condition.text for condition in chore.goal.conditions],
                title=chore.title,
                dialect=plan.dialect or chore.dialect,
                max_steps=chore.max_steps if plan.max_steps is None else plan.max_steps,
            )
        elif self._benchmark and plan.goal is None:
            title, goal = self._benchmark.goals.get(str(plan.id), ("", None))
            plan = replace(plan, title=title, goal=goal)
        with _blaming("bad_row", plan):
            if plan.max_steps is not None:
                plan = replace(plan, max_steps=MAX_STEPS.read("max_steps", plan.max_steps))
            plan = replace(plan, dialect=self._dialect(plan))
        scene = self._scene(plan, task)
        score, trial = Score(plan=plan, task=task, likeness=self._likeness(plan)), None
        try:
            program = parse_plan(plan.program or "", plan.path if plan.is_whole_file else None)
            score.bind = scene.binding_for(program)
            trial = _within_limit(scene.run(program, plan.goal), plan.max_steps)
            score.take(trial)
        except ProgramError as error:
            score.fail(program_fault(error))
        score.start = score.start or scene.start_for(plan.goal)
        if plan.goal is not None:
            with _blaming("bad_goal", plan):
                goal = read_goal(plan.goal, score.start, self._settings.catalogue)
            # A plan that could not be started meets nothing, not even what holds anyway.
            met = goal.met(trial.simulation) if trial else [False] * len(goal.conditions)
            pairs = zip(goal.conditions, met, strict=True)
            score.conditions = [(condition.kind, bool(is_met)) for condition, is_met in pairs]
        return score

    def _dialect(self, plan: Plan) -> str:
        own = None if plan.dialect is None else DIALECT.read("dialect", plan.dialect)
        return own if own and not self._settings.is_dialect_given else self._settings.dialect

    def _task(self, plan: Plan) -> Task:
        for key in "scene", "setup", "goal":
            if getattr(plan, key) not in (None, ""):
                raise InputError(f'"task" already gives the {key}. Keep "task" or "{key}".')
        if isinstance(plan.task, str) and plan.task.isprintable():
            name = plan.task.strip()
            if path := _file(name, plan.path.parent, Path()) or _file(f"{name}.yaml", TASKS):
                return self._read_task(path)
        raise InputError(
            f'"task" is {plan.task!r:.60}, which is neither a file nor a shipped task. Give the '
            'path of a task file, or rename a description of your own, for example to "title".'
        )

    def _scene(self, plan: Plan, task: Task | None) -> Scene:
        with _blaming("bad_scene", plan):
            source = task or self._source(plan)
            if not isinstance(source, Task):
                self._load(source)
        with _blaming("bad_task" if task else "bad_setup", plan):
            setup = tuple(map(read_sentence, listed_edits(plan.setup)))
            if self._settings.bind == "prepare" and (task or setup):
                raise InputError("--bind prepare would undo this start. Use --bind ids or search.")
            return self._scene_of(source, setup, plan.dialect)

    def _make_scene(
        self, source: str | Path | Task, setup: tuple[Sentence, ...], dialect: str
    ) -> Scene:
        graph = (source.content.graph if isinstance(source, Task) else self._load(source)).copy()
        for sentence in setup:
            apply_setup(graph, sentence, self._settings.catalogue)
        return Scene(graph, replace(self._settings, dialect=dialect))

    def _source(self, plan: Plan) -> str | Path:
        if plan.scene not in (None, ""):
            return _locate(plan)
        if self._benchmark and (path := self._benchmark.scenes.get(str(plan.id))):
            return path
        if self._default:
            return self._default
        if self._benchmark:
            cause = f"there is no file{plan.id}.json with its graph below this folder."
            raise InputError(Problem(f"{cause} Check the identifier.", self._benchmark.folder))
        raise InputError(
            'this plan has no scene. Name one in its "scene", or with --scene or --eai.'
        )

    def _likeness(self, plan: Plan) -> float | None:
        """Verbs that have no rule count too: people's programs have many."""
        references: list[Program] = []
        for number, text in enumerate(_listed_programs(plan.references), 1):
            try:
                references.append(parse_plan(text, any_verb=True))
            except ProgramError as error:
                message = f"reference {number} of {plan.id} is left out: {error.problems[0]}"
                self._warn(Problem(message, plan.path, plan.line))
        if not references:
            return None
        try:
            return likeness(parse_plan(plan.program, any_verb=True), references)
        except ProgramError:
            return 0.0


class _BadInput(Exception):  # noqa: N818
    """A row that cannot be read as meant, so that its plan can be neither passed nor failed."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason, self.message = reason, message


@contextmanager
def _blaming(reason: str, plan: Plan) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        problems = (Problem(str(problem), plan.path, plan.line) for problem in error.problems)
        raise _BadInput(reason, "\n".join(map(str, problems))) from None


def _within_limit(trial: Trial, max_steps: int | None) -> Trial:
    """Stop a plan at the first step beyond its task's limit, if it got that far."""
    simulation = trial.simulation
    if max_steps is None or len(simulation.history) <= max_steps:
        return trial
    simulation.undo(max_steps)
    message = f"the task allows {max_steps:,} steps: shorten the plan"
    return Trial(simulation, Fault("max_steps", max_steps + 1, message))


def program_fault(error: ProgramError) -> Fault:
    return Fault(error.kind, error.step, str(error))


def _listed_programs(references: Any) -> list[Any]:
    """A list of single steps is one program."""
    if not isinstance(references, list):
        return [references] if references else []
    are_steps = (isinstance(r, str) and "\n" not in r and looks_like_step(r) for r in references)
    return [references] if references and all(are_steps) else references


def _locate(plan: Plan) -> str | Path:
    """Look for a row's scene beside the plans, then in the current folder."""
    if not isinstance(plan.scene, str) or not plan.scene.isprintable():
        raise InputError('"scene" must be the path of a graph file, or an apartment\'s name.')
    name = plan.scene.strip()
    return name if name.lower() in APARTMENTS else _file(name, plan.path.parent, Path()) or name


def _file(name: str, *folders: Path) -> Path | None:
    paths = (folder / spelt for spelt in (name, name.replace("\\", "/")) for folder in folders)
    # Unlike Path's method, this gives no error for a long name.
    return next((path.absolute() for path in paths if os.path.isfile(path)), None)  # noqa: PTH113
