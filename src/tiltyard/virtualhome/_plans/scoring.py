"""Scoring plans one by one. Whatever is wrong with a plan ends up in its own score."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, cast

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._task import Task
from tiltyard.runtime._user_files import TextFile
from tiltyard.virtualhome._execution import UNDECIDED, Execution, PlanFailure, failure_kind
from tiltyard.virtualhome._plans.binding import BindingSettings, ProgramRunner
from tiltyard.virtualhome._plans.eai import EaiEvaluator, EaiVerdict
from tiltyard.virtualhome._plans.files import CACHED_SCENES, BadInputError, PlanRow, as_bad_input
from tiltyard.virtualhome._plans.parsing import parse_plan
from tiltyard.worlds.household._catalogue import squeezed
from tiltyard.worlds.household._goal import Sentence, read_goal, read_sentence
from tiltyard.worlds.household._graph import Graph, parse_graph
from tiltyard.worlds.household._program import Program, ProgramError, looks_like_step
from tiltyard.worlds.household._setup import apply_setup
from tiltyard.worlds.household._shipped import load_scene
from tiltyard.worlds.household._task import default_steps, listed_edits, make_task


@dataclass(kw_only=True)
class PlanScore:
    """Plain data, so that it can come from a worker or from the store."""

    id: Any
    executable: bool | None = True  # None if a search ran out of budget
    step: int | None = None
    reason: str | None = None
    goal_met: bool | None = None
    change: dict[str, Any] = field(default_factory=dict)
    message: str | None = None
    kind: str | None = None
    likeness: float | None = None
    dialect: str | None = None  # None for bad input
    sensible: bool | None = None  # whether it runs under strict; None if that is not known
    bind: str | None = None  # how the plan was bound, if it got that far
    conditions: Sequence[tuple[str, bool]] = ()  # the goal's: kind, is met
    actions: Sequence[str] | None = ()  # with node ids, up to and including the step that failed
    warnings: list[str] = field(default_factory=list)
    eai: dict[str, Any] | None = None  # with --eai, the fields of an EaiVerdict

    def execute(
        self, runner: ProgramRunner, program: Program, goal: Any = None, limit: int | None = None
    ) -> Execution:
        """Run a program under the runner's rules and under strict, or raise a ProgramError."""
        self.bind = runner.binding_for(program)
        execution = strict = _within_limit(runner.run(program, self.bind, goal), limit)
        if runner.dialect != "strict":
            strict = _within_limit(runner.strict.run(program, self.bind), limit)
        is_undecided = strict.failure and strict.failure.reason == "budget"
        self.sensible = None if is_undecided else strict.failure is None
        self._record(execution)
        return execution

    def _record(self, execution: Execution) -> None:
        scene = execution.scene
        self.change = scene.change().to_json()
        # A task is played by the first character, so another's steps would not replay.
        is_first = scene.agent == scene.start.characters()[0]
        tried = filter(None, (*scene.history, execution.failed_act))
        self.actions = list(map(scene.spell, tried)) if is_first else None
        if execution.failure:
            self.fail(execution.failure, execution)

    def fail(self, failure: PlanFailure | ProgramError, execution: Execution | None = None) -> None:
        if isinstance(failure, ProgramError):
            failure, self.sensible = PlanFailure(failure.kind, failure.step, str(failure)), False
        self.reason, self.step, self.message = failure
        self.kind = failure_kind(failure.reason, execution)
        self.executable = None if self.kind == UNDECIDED else False

    def describe(self) -> str:
        if self.message is None:
            goal = {True: " and meets its goal", False: ", but misses its goal", None: ""}
            return f"{self.id}: executable{goal[self.goal_met]}"
        place = "" if self.step is None else f"step {self.step}, "
        return f"{self.id}: {place}{self.reason}: {self.message.partition(chr(10))[0]}"

    def row(self, *, with_change: bool) -> dict[str, Any]:
        keys = ["id", "executable", "step", "reason", "goal_met", "change", "message", "kind"]
        keys += ["dialect", "sensible"]
        row = {key: getattr(self, key) for key in keys if with_change or key != "change"}
        if self.reason == "bad_goal":
            row["goal_error"] = self.message
        if self.eai:
            row |= EaiVerdict(**self.eai).row()
        return row if self.likeness is None else row | {"likeness": round(self.likeness, 6)}


@dataclass
class PlanScorer:
    """The worker. Its jobs are batches of resolved rows."""

    settings: BindingSettings
    default_scene: Graph | None

    def do(self, job: Sequence[PlanRow]) -> list[dict[str, Any]]:
        scores = []
        for plan in job:
            try:
                score = self._score(plan)
            except BadInputError as error:
                score = PlanScore(id=plan.id)
                score.fail(error.failure)
            if plan.eai:
                score.eai = asdict(self._eai.verdict(plan.eai, plan.program, score.warnings))
            scores.append(vars(score))
        return scores

    def close(self) -> None:
        vars(self).pop("_cached_runner", None)
        vars(self).pop("_eai", None)

    def task(self, plan: PlanRow, score: PlanScore) -> Task:
        """Return the task on which a scored plan is one episode."""
        usual = default_steps(len(score.conditions))
        steps = plan.max_steps or max(len(score.actions or ()), usual)
        own = plan.scene.content if isinstance(plan.scene, Task) else None
        if own and (own.dialect, own.max_steps) == (score.dialect, steps):
            return replace(cast(Task, plan.scene), name=str(plan.id), path=None)
        program = parse_plan(plan.program) if score.bind == "prepare" else None
        return make_task(
            self._runner(plan).start(plan.goal, program),
            plan.goal,
            name=str(plan.id),
            dialect=score.dialect,
            title=plan.title,
            max_steps=steps,
            catalogue=self.settings.catalogue,
        )

    def _score(self, plan: PlanRow) -> PlanScore:
        score, execution = PlanScore(id=plan.id), None
        if plan.bad_input:
            score.fail(plan.bad_input)
            return score
        runner = self._runner(plan)
        score.dialect, score.likeness = runner.dialect, _likeness(plan, score.warnings)
        try:
            program = parse_plan(plan.program or "", plan.path if plan.is_whole_file else None)
            execution = score.execute(runner, program, plan.goal, plan.max_steps)
        except ProgramError as error:
            score.fail(error)
        if plan.goal is not None:
            start = execution.scene.start if execution else runner.start(plan.goal)
            with as_bad_input("bad_goal", plan):
                goal = read_goal(plan.goal, start, self.settings.catalogue)
            # A plan that could not be started meets nothing, not even what holds anyway.
            met = goal.met(execution.scene) if execution else [False] * len(goal.conditions)
            pairs = zip(goal.conditions, met, strict=True)
            score.conditions = [(condition.kind, bool(is_met)) for condition, is_met in pairs]
            score.goal_met = score.executable and all(met)
        return score

    def _runner(self, plan: PlanRow) -> ProgramRunner:
        with as_bad_input("bad_scene", plan):
            self._cached_runner(plan.scene, plan.dialect, ())
        has_task = isinstance(plan.scene, Task)
        with as_bad_input("bad_task" if has_task else "bad_setup", plan):
            setup = tuple(map(read_sentence, listed_edits(plan.setup)))
            if self.settings.bind == "prepare" and (has_task or setup):
                raise InputError("--bind prepare would undo this start. Use --bind ids or search.")
            return self._cached_runner(plan.scene, plan.dialect, setup)

    @cached_property
    def _cached_runner(self) -> Callable[..., ProgramRunner]:
        return lru_cache(CACHED_SCENES)(self._new_runner)

    @cached_property
    def _eai(self) -> EaiEvaluator:
        return EaiEvaluator()

    def _new_runner(
        self, scene: Any, dialect: str | None, setup: Sequence[Sentence]
    ) -> ProgramRunner:
        if setup:
            plain = self._cached_runner(scene, dialect, ())
            graph, dialect = plain.graph.copy(), plain.dialect
            for sentence in setup:
                apply_setup(graph, sentence, self.settings.catalogue)
        elif isinstance(scene, Task):
            graph = scene.content.graph
        elif isinstance(scene, TextFile):
            graph = parse_graph(scene.text(), scene.path)
        else:
            graph = self.default_scene if self.default_scene and not scene else load_scene(scene)
        return ProgramRunner(graph, dialect, self.settings)


def _within_limit(execution: Execution, max_steps: int | None) -> Execution:
    """Stop a plan at the first step beyond its task's limit, if it got that far."""
    scene = execution.scene
    if max_steps is None or len(scene.history) <= max_steps:
        return execution
    scene.undo(max_steps)
    message = f"the task allows {max_steps:,} steps: shorten the plan"
    return Execution(scene, PlanFailure("max_steps", max_steps + 1, message))


def _likeness(plan: PlanRow, warnings: list[str]) -> float | None:
    """Verbs that have no rule count too: people's programs have many."""
    references: list[Program] = []
    for number, text in enumerate(_listed_programs(plan.references), 1):
        try:
            references.append(parse_plan(text, any_verb=True))
        except ProgramError as error:
            message = f"reference {number} of {plan.id} is left out: {error.problems[0]}"
            warnings.append(str(Problem(message, plan.path, plan.line)))
    if not references:
        return None
    with suppress(ProgramError):
        return _normalised_lcs(parse_plan(plan.program, any_verb=True), references)
    return 0.0


def _listed_programs(references: Any) -> list[Any]:
    """A list of single steps is one program."""
    if not isinstance(references, list):
        return [references] if references else []
    are_steps = (isinstance(r, str) and "\n" not in r and looks_like_step(r) for r in references)
    return [references] if references and all(are_steps) else references


def _normalised_lcs(plan: Program, references: Iterable[Program]) -> float:
    """Return the highest LCS over the longer length, as Zero-Shot Planners measures it."""
    steps = _without_numbers(plan)
    return max(
        lcs_length(steps, other) / max(len(steps), len(other))
        for other in map(_without_numbers, references)
    )


def lcs_length(first: Sequence[Hashable], second: Sequence[Hashable]) -> int:
    """Return the length of the longest common subsequence."""
    # Bit-parallel: a row of the table is one integer, with a zero bit where the length goes up.
    places: defaultdict[Hashable, int] = defaultdict(int)
    for place, item in enumerate(first):
        places[item] |= 1 << place
    row = full = (1 << len(first)) - 1
    for item in second:
        matches = row & places[item]
        row = ((row + matches) | (row - matches)) & full
    return len(first) - row.bit_count()


def _without_numbers(program: Program) -> list[tuple[str, ...]]:
    steps = [step for step in program.steps if not step.unless] or program.steps
    return [(step.verb, *(squeezed(ref.name) for ref in step.refs)) for step in steps]
