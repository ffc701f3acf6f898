"""The latest draws from a learner's sources, without those that are proved impossible."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import msgspec

from tiltyard.agents._faults import blaming_the_world
from tiltyard.core._errors import InputError
from tiltyard.core._identity import derive_seed
from tiltyard.core._task import Action, Task, VerdictKind
from tiltyard.core._world import Options, World
from tiltyard.training._predictor import attributes_of
from tiltyard.training._supply import TaskSupply

SPOT_CHECKS = 100  # proofs, after which a template with no impossible task is trusted
SUSPICIOUS_FAILURES = 8
_MAX_UNDECIDED = 8  # searches that use up the full budget, before the next get a small one
_SMALL_BUDGET = 20_000  # search nodes
_MAX_IMPOSSIBLE_DRAWS = 2000  # in a row


class Instance(msgspec.Struct):
    """A task with the seed of its random parts, and how the learner has fared on it."""

    draw: int  # the seed from which the supply makes it
    task_id: str
    seed: int
    origin: str  # its family or template
    attributes: dict[str, float]
    closeness: int  # to a weakness
    is_checked: bool = False  # by a proof, a pass or its construction
    plays: float = 0.0  # both fade with time
    passes: float = 0.0
    failures: int = 0  # while it is unchecked
    tenths: float = 1.0  # of its proof, that an episode along the proof leaves to the learner


class BufferState(msgspec.Struct):
    draws: int = 0
    recent: list[str] = []  # the instance of each of the latest draws, by its key
    instances: dict[str, Instance] = {}
    impossible: set[str] = set()
    proofs: dict[str, int] = {}  # by origin
    undecided: int = 0
    suspects: set[str] = set()  # the origins that have had an impossible task
    variations: set[str] = set()  # the ids of all that were drawn from templates


def is_solvable_by_construction(task: Task, world: World, seed: int, options: Options) -> bool:
    """A family promises that only under the default rules, and a file may have been edited."""
    if "family" not in task.labels or task.path:
        return False
    usual = world.read_options({})
    return world.instance_key(task, seed, options) == world.instance_key(task, seed, usual)


class TaskBuffer:
    """An instance counts as often as it was drawn, which keeps the sources' weights.

    A proof costs as much as hundreds of episodes. So a family's tasks are not proved, and those
    from a template or a sampled suite only at first, or if they keep failing, or once one was
    impossible. Other files always are.
    """

    def __init__(
        self, supply: TaskSupply, options: Options, seed: int, size: int, *, measures: bool
    ) -> None:
        self.supply, self.options, self._seed, self._size = supply, options, seed, size
        self._measures = measures
        self.restore(BufferState())

    def restore(self, state: BufferState) -> None:
        self._state, self._recent = state, deque(state.recent)
        self.instances, self.copies = state.instances, Counter(state.recent)
        self._keys = {(each.task_id, each.seed): key for key, each in self.instances.items()}
        self._tasks: dict[str, Task] = {}
        self.solutions: dict[str, tuple[Action, ...]] = {}  # empty where a search found none

    @property
    def draws(self) -> int:
        return self._state.draws

    def state(self) -> BufferState:
        return msgspec.structs.replace(self._state, recent=list(self._recent))

    def key_of(self, task: Task) -> str:
        """Return the key of a task's instance, which is empty if it has none."""
        return self._keys.get((task.id, task.seed or 0), "")

    def task(self, key: str) -> Task:
        """Return an instance's task, which is made again after a restore."""
        if (task := self._tasks.get(key)) is None:
            instance = self.instances[key]
            task = self._tasks[key] = replace(
                self.supply.task_of(instance.draw), seed=instance.seed
            )
        return task

    def draw(self) -> None:
        """Add a draw that is not proved impossible, and drop the oldest if there are too many."""
        for _ in range(_MAX_IMPOSSIBLE_DRAWS):
            if key := self._try_a_draw():
                self._recent.append(key)
                self.copies[key] += 1
                break
        if not self._recent:
            cause = "every task that was drawn is impossible under these options."
            raise InputError(f"{cause} See why with `tiltyard check`.")
        if len(self._recent) > self._size:
            self.copies[oldest := self._recent.popleft()] -= 1
            if not self.copies[oldest]:
                self._forget(oldest)

    def check_a_failure(self) -> None:
        """Prove the unchecked instance that has been failed most, if that is often."""
        key, worst = max(self._unchecked(), key=lambda pair: pair[1].failures, default=("", None))
        if worst and worst.failures >= SUSPICIOUS_FAILURES:
            self.check(key)

    def holds_under(self, options: Options) -> bool:
        """Return whether other options have the same rules, as when only sensors differ."""
        key_of = self.supply.world.instance_key
        if options == self.options or not self.instances:
            return options == self.options
        return all(
            key == key_of(self.task(key), each.seed, options)
            for key, each in self.instances.items()
        )

    def _try_a_draw(self) -> str | None:
        state, world = self._state, self.supply.world
        draw = derive_seed(self._seed, "curriculum", state.draws)
        state.draws += 1
        task = self.supply.task_of(draw)
        task = replace(task, seed=(seed := task.seed_or(draw)))
        with blaming_the_world(task):
            key = world.instance_key(task, seed, self.options)
            if key in state.impossible or key in self.instances:
                return key if key in self.instances else None
            is_sound = is_solvable_by_construction(task, world, seed, self.options)
            features = world.features(task, seed) if self._measures else {}
        origin = task.labels.get("family") or task.labels.get("template", "")
        attributes = attributes_of(task.labels, features) if self._measures else {}
        closeness = self.supply.closeness(task.labels, features)
        self.instances[key] = Instance(draw, task.id, seed, origin, attributes, closeness, is_sound)
        self._keys[task.id, seed], self._tasks[key] = key, task
        if "template" in task.labels:
            state.variations.add(task.id)
        is_trusted = state.proofs.get(origin, 0) >= SPOT_CHECKS and origin not in state.suspects
        if not (is_sound or (origin and is_trusted)):
            self.check(key)
        return key if key in self.instances else None

    def check(self, key: str) -> None:
        """Prove an instance. If it is impossible, drop it and check all others of its origin."""
        state, waiting = self._state, [key]
        for key in waiting:
            instance, origin = self.instances[key], self.instances[key].origin
            budget = None if instance.failures >= SUSPICIOUS_FAILURES else self._usual_budget
            kind = self._prove(key, budget)
            state.proofs[origin] = state.proofs.get(origin, 0) + 1
            instance.is_checked |= kind != "unknown" or budget is None
            if kind == "impossible":
                state.impossible.add(key)
                self._recent = deque(other for other in self._recent if other != key)
                self._forget(key)
                if origin not in state.suspects:
                    state.suspects.add(origin)
                    waiting += [other for other, each in self._unchecked() if each.origin == origin]

    @property
    def _usual_budget(self) -> int | None:
        return None if self._state.undecided < _MAX_UNDECIDED else _SMALL_BUDGET

    def _prove(self, key: str, budget: int | None) -> VerdictKind:
        with blaming_the_world(task := self.task(key)):
            verdict = self.supply.world.solve(task, task.seed_or(0), self.options, budget)
        self.solutions[key] = verdict.solution or ()
        self._state.undecided += verdict.kind == "unknown"
        return verdict.kind

    def _unchecked(self) -> Iterator[tuple[str, Instance]]:
        return ((key, each) for key, each in self.instances.items() if not each.is_checked)

    def _forget(self, key: str) -> None:
        instance = self.instances.pop(key)
        tables: tuple[dict[str, Any], ...] = self.copies, self._tasks, self.solutions
        for table in tables:
            table.pop(key, None)
        del self._keys[instance.task_id, instance.seed]
