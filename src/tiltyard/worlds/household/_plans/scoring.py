"""Scoring plans one by one. Whatever is wrong with a plan ends up in its own score."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError, Problem
from tiltyard.worlds.household._apartments import APARTMENTS
from tiltyard.worlds.household._goal_reader import read_goal
from tiltyard.worlds.household._graph import Change, Graph
from tiltyard.worlds.household._plans.eai import Benchmark
from tiltyard.worlds.household._plans.files import Plan
from tiltyard.worlds.household._plans.forms import parse_plan
from tiltyard.worlds.household._plans.kinds import failure_kind
from tiltyard.worlds.household._plans.likeness import likeness
from tiltyard.worlds.household._plans.trial import OUT_OF_BUDGET, Fault, Scene, Settings, Trial
from tiltyard.worlds.household._program import Program, ProgramError, looks_like_step

CACHED_SCENES = 8


@dataclass(slots=True, kw_only=True)
class Score:
    plan: Plan
    fault: Fault | None = None
    kind: str | None = None  # of the fault
    bind: str | None = None  # how the plan was bound, if it got that far
    conditions: list[tuple[str, bool]] = field(default_factory=list)  # the goal's: kind, is met
    goal_error: str | None = None  # such a plan is still run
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
        if self.plan.goal is None or self.goal_error:
            return None
        return self.is_executable and all(is_met for _, is_met in self.conditions)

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
        self._catalogue, self._benchmark, self._warn = settings.catalogue, benchmark, warn
        self._load = lru_cache(CACHED_SCENES)(lambda source: Scene(source, settings))
        self._default = None if scene is None else Scene(scene, settings)

    def score(self, plan: Plan) -> Score:
        if self._benchmark and plan.goal is None:
            title, goal = self._benchmark.goals.get(str(plan.id), ("", None))
            plan = replace(plan, title=title, goal=goal)
        score = Score(plan=plan)
        if plan.error:
            score.fail(Fault("bad_row", None, str(plan.error)))
            return score
        score.likeness = self._likeness(plan)
        try:
            scene = self._scene(plan)
        except InputError as error:
            score.fail(Fault("bad_scene", None, str(error)))
            return score
        trial = None
        try:
            program = parse_plan(plan.program, plan.path if plan.is_whole_file else None)
            score.bind = scene.binding_for(program)
            trial = scene.run(program, plan.goal)
            score.take(trial)
        except ProgramError as error:
            score.fail(program_fault(error))
        score.start = score.start or scene.start_for(plan.goal)
        if plan.goal is not None:
            self._judge_goal(score, score.start, trial)
        return score

    def _judge_goal(self, score: Score, start: Graph, trial: Trial | None) -> None:
        """A plan that could not be started meets nothing, not even what holds anyway."""
        try:
            goal = read_goal(score.plan.goal, start, self._catalogue)
        except InputError as error:
            score.goal_error = str(error)
            self._warn(
                Problem(
                    f"{score.plan.id} is scored without its goal: {error}",
                    score.plan.path,
                    score.plan.line,
                )
            )
            return
        met = goal.met(trial.simulation) if trial else [False] * len(goal.conditions)
        score.conditions = [(c.kind, bool(m)) for c, m in zip(goal.conditions, met, strict=True)]

    def _scene(self, plan: Plan) -> Scene:
        if plan.scene not in (None, ""):
            return self._load(_locate(plan))
        if self._benchmark and (path := self._benchmark.scenes.get(str(plan.id))):
            return self._load(path)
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
    if name.lower() not in APARTMENTS:
        for path in (
            folder / spelt
            for spelt in (name, name.replace("\\", "/"))
            for folder in (plan.path.parent, Path())
        ):
            if os.path.isfile(path):  # noqa: PTH113 (no error for a long name)
                return path.absolute()
    return name
