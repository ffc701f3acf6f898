"""A sampler that draws the tasks from which a learner can learn next."""

import math
import os
from bisect import bisect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tiltyard.core._encoder import Floats
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._options import Number, whole
from tiltyard.core._task import Episode, Task
from tiltyard.core._weights import load_arrays, save_arrays
from tiltyard.core._world import Options, World
from tiltyard.tasks._families import is_family, read_difficulty
from tiltyard.tasks._pool import TaskSource
from tiltyard.training._buffer import BufferState, TaskBuffer
from tiltyard.training._predictor import PassPredictor, attributes_of
from tiltyard.training._supply import TaskSupply
from tiltyard.training._weaknesses import ELSEWHERE, NEIGHBOUR, WEAK

KIND = "curriculum"
UNIFORM, STEPS_PER_TASK, SIZE = 0.1, 40_000, 2048

_FIRST_DRAWS, _FIRST_PROOFS = 256, 64
_LEAST_WEIGHT = 0.005  # beside p(1 - p), so that a task which is always failed still comes up
_PRIOR_EPISODES = 4.0  # that the prediction is worth, beside a task's own results
_DECAY = 0.9  # of past results at each refit, since the learner changes
_RESET_STEPS = 100  # that starting an episode costs
_DRAWS_PER_CHECK = 8
_SETBACK = 0.2  # tenths of a proof, after a failure: lucky passes must not outrun the learner
_FOCUS = {WEAK: 0.5, NEIGHBOUR: 0.25, ELSEWHERE: 0.25}  # of the tasks at least so near a weakness
_FRACTION = Number(None, 0.0, 1.0)


class Curriculum:
    """A `TaskSampler` that favours the tasks that the learner passes about half of the time.

    It predicts each task's pass probability p from its labels, features and recent results, and
    draws it in proportion to p(1 - p). It never draws from the test split, nor a task that it has
    proved impossible. Give it to any environment as `task=`.

    Args:
        sources: What an environment's `task=` takes. A probe's folder stands for what was probed,
            and makes its weaknesses and their neighbours more likely.
        difficulty: For families: 1 to 10, or a range such as "3-6".
        world: The tasks' world, if their files do not show it.
        uniform: The fraction of the draws that ignore p.
        proof_starts: The fraction of the episodes that start partway along a proof. Each pass
            moves that task's start a tenth of the proof further back, and a failure a little on.
        steps_per_task: The steps of experience that pay for making one more task.
        size: How many of the latest tasks it chooses among.
        seed: For the making of tasks.

    Raises:
        InputError: For bad sources, or if none of their tasks is in the train split.
    """

    def __init__(
        self,
        sources: TaskSource | TaskSupply,
        *,
        difficulty: int | str | Sequence[int] | None = None,
        world: str | None = None,
        uniform: float = UNIFORM,
        proof_starts: float = 0.0,
        steps_per_task: int = STEPS_PER_TASK,
        size: int = SIZE,
        seed: int = 0,
    ) -> None:
        self._uniform = _FRACTION.read("uniform", uniform)
        self._proof_starts = _FRACTION.read("proof_starts", proof_starts)
        self._steps_per_task = whole("steps_per_task", steps_per_task, 1)
        self._size, self._seed = whole("size", size, 1), whole("seed", seed, 0)
        self._supply = (
            sources  # from the trainer, which chooses the split itself
            if isinstance(sources, TaskSupply)
            else TaskSupply(sources, world=world, split="train", difficulty=difficulty)
        )
        self._begin(self._supply.world.read_options({}))

    def attach(self, world: World, options: Options) -> None:
        """Take the options of an environment, which calls this. Other rules start it afresh."""
        if world.name != self._supply.world.name:
            cause = f"this curriculum has tasks of {self._supply.world.name}, not of {world.name}."
            raise InputError(f"{cause} Use that world's environment.")
        if not self._buffer.holds_under(options):
            self._begin(options)
        self._buffer.options = options
        if not self._keys:
            self._refit()

    def sample(self, rng: Generator) -> Task:
        """Choose the task of an episode, as `TaskSampler.sample` does."""
        if not self._keys:
            self._refit()
        if self._start_bounds and rng.random() < self._proof_starts:
            key = self._keys[bisect(self._start_bounds, rng.random())]
            solution, tenths = self._buffer.solutions[key], self._buffer.instances[key].tenths
            prefix = solution[: max(1, len(solution) * (10 - math.ceil(tenths)) // 10)]
            return replace(self._buffer.task(key), prefix=prefix)
        return self._buffer.task(self._keys[bisect(self._bounds, rng.random())])

    def update(self, episodes: Sequence[Episode]) -> None:
        """Take note of results, as `TaskSampler.update` does."""
        for episode in episodes:
            self._credit += (episode.steps + _RESET_STEPS) / self._steps_per_task
            if (instance := self._buffer.instances.get(self._buffer.key_of(episode.task))) is None:
                continue
            instance.is_checked |= episode.passed
            if episode.task.prefix:
                change = 1 if episode.passed else -_SETBACK
                instance.tenths = min(max(instance.tenths + change, 1), 10)
            else:
                if not episode.passed:  # then the proof has more to teach
                    instance.tenths = min(instance.tenths, 10 - _SETBACK)
                instance.plays += 1
                instance.passes += episode.passed
                instance.failures += not instance.is_checked
        self._episodes += len(episodes)
        if self._episodes >= max(32, min(len(self._keys) // 2, self._refits * 16)):
            self._refit()

    def pass_probability(self, task: Task) -> float:
        """Predict whether the learner, as it now is, would pass a task that it has not played.

        Args:
            task: Any task of the curriculum's world.

        Returns:
            A probability.
        """
        if not self._keys:
            self._refit()
        attributes = attributes_of(task.labels, self._supply.world.features(task, task.seed_or(0)))
        return float(self._predictor.predict(self._predictor.columns(attributes)[None])[0])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write all that it has learned to a file, for `Curriculum.load`.

        Args:
            path: The file, by convention an `.npz`.
        """
        sources, world, _, difficulty = self._supply.arguments
        settings = {
            "difficulty": None if difficulty is None else list(read_difficulty(difficulty)),
            "world": world,
            "uniform": self._uniform,
            "proof_starts": self._proof_starts,
            "steps_per_task": self._steps_per_task,
            "size": self._size,
            "seed": self._seed,
        }
        about = {"sources": _named(sources), "settings": settings, "state": self.state()}
        save_arrays(Path(path), KIND, {}, about | {"fingerprint": self._supply.fingerprint()})

    @classmethod
    def load(cls, path: str | os.PathLike[str], sources: TaskSource | None = None) -> Self:
        """Read a saved curriculum.

        Args:
            path: What `save` wrote.
            sources: The same as before, if they have moved or were given as Python objects.

        Returns:
            A curriculum that goes on where the saved one was.

        Raises:
            InputError: If the file is damaged, or its sources have changed.
        """
        about = load_arrays(path := Path(path), KIND)[1]
        try:
            if (sources := about["sources"] if sources is None else sources) is None:
                cause = "this curriculum's sources were Python objects."
                raise InputError(Problem(f"{cause} Give them again: load(path, sources).", path))
            curriculum = cls(sources, **about["settings"])
            if curriculum._supply.fingerprint() != about["fingerprint"]:
                cause = "the sources have changed since this curriculum was saved."
                raise InputError(Problem(f"{cause} Restore them, or make a new one.", path))
            curriculum.restore(about["state"])
        except (KeyError, TypeError, msgspec.ValidationError):
            raise InputError(Problem("this curriculum is damaged. Make a new one.", path)) from None
        return curriculum

    def proof_steps_left(self, task: Task) -> int:
        """Return how many actions of its proof follow the prefix of a `task` that was drawn."""
        return len(self._buffer.solutions[self._buffer.key_of(task)]) - len(task.prefix)

    def state(self) -> dict[str, Any]:
        """Return what it has learned, as JSON data."""
        buffer = msgspec.to_builtins(self._buffer.state())
        return {"options": dict(self._buffer.options), "buffer": buffer}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Go on from a `state`."""
        self._begin(self._supply.world.read_options(state["options"]))
        self._buffer.restore(msgspec.convert(state["buffer"], BufferState))

    def _begin(self, options: Options) -> None:
        measures = self._uniform < 1 or bool(self._supply.rules)
        self._buffer = TaskBuffer(self._supply, options, self._seed, self._size, measures=measures)
        self._keys: list[str] = []  # of the instances, in the order of the bounds
        self._bounds: list[float] = []
        self._start_bounds: list[float] = []
        self._most_failed: list[str] = []  # of those that have not been proved
        self._rows: dict[str, Floats] = {}
        self._credit, self._episodes, self._refits, self._unseen = 0.0, 0, 0, np.inf

    def _refit(self) -> None:
        """Make the tasks that are paid for, learn from the latest results, and set the weights."""
        buffer = self._buffer
        for _ in range(0 if buffer.instances else min(_FIRST_DRAWS, self._size)):
            buffer.draw()
        proofs = max(int(self._credit), _FIRST_PROOFS - len(buffer.solutions), 0)
        unproved = self._most_failed if self._refits else list(buffer.instances)
        for key in unproved[: proofs * bool(self._proof_starts)]:
            if key in buffer.instances:
                buffer.check(key)
        while self._credit >= 1 or not buffer.instances:
            self._credit -= 1
            if buffer.instances and buffer.draws % _DRAWS_PER_CHECK == 0:
                buffer.check_a_failure()
            buffer.draw()
        self._keys, self._episodes, self._refits = list(buffer.instances), 0, self._refits + 1
        p, base = self._pass_probabilities(), self._base_weights()
        learnability = base * (p * (1 - p) + _LEAST_WEIGHT)
        weights = self._uniform * base + (1 - self._uniform) * learnability / learnability.sum()
        self._bounds = _bounds(weights)
        if self._proof_starts:
            self._plan_proof_starts(base * (1 - p) ** 4)

    def _plan_proof_starts(self, needs: NDArray[np.float64]) -> None:
        """Proofs are costly, so each new task pays for one, of a task that needs it most."""
        solutions, instances = self._buffer.solutions, self._buffer.instances
        is_open = [len(solutions.get(k, ())) > 1 and instances[k].tenths < 10 for k in self._keys]
        self._start_bounds = _bounds(needs * is_open)
        ranked = (self._keys[n] for n in np.argsort(-needs, kind="stable"))
        self._most_failed = [key for key in ranked if key not in solutions]

    def _pass_probabilities(self) -> NDArray[np.float64]:
        instances = self._buffer.instances
        plays, passes = np.array([(each.plays, each.passes) for each in instances.values()]).T
        self._unseen += len(instances.keys() - self._rows.keys())
        is_stale = self._unseen > len(instances) / 4  # then other thresholds may tell tasks apart
        if is_stale:
            self._predictor = PassPredictor([each.attributes for each in instances.values()])
            self._rows, self._unseen = {}, 0
        known, columns = self._rows, self._predictor.columns
        self._rows = {
            key: known[key] if key in known else columns(each.attributes)
            for key, each in instances.items()
        }
        rows = np.array(list(self._rows.values()))
        for _ in range(5 if is_stale else 1):
            self._predictor.improve(rows, passes, plays)
        for each in instances.values():
            each.plays, each.passes = each.plays * _DECAY, each.passes * _DECAY
        prior = _PRIOR_EPISODES * self._predictor.predict(rows)
        return np.asarray((passes + prior) / (plays + _PRIOR_EPISODES))

    def _base_weights(self) -> NDArray[np.float64]:
        """Return the sources' own probabilities, tilted towards the weaknesses of any probes."""
        copies = np.array([self._buffer.copies[key] for key in self._keys], float)
        closeness = np.array([each.closeness for each in self._buffer.instances.values()])
        parts = ((share, copies * (closeness <= most)) for most, share in _FOCUS.items())
        weights = sum(share * own / own.sum() for share, own in parts if own.any())
        return np.asarray(weights / np.sum(weights))


def _bounds(weights: NDArray[np.float64]) -> list[float]:
    """Return where each item's part of the unit interval ends, or none without any weight."""
    totals = weights.cumsum()
    return (totals / totals[-1]).tolist() if totals[-1] > 0 else []


def _named(sources: Any) -> Any:
    """Return sources as JSON data that serves in any folder, or None if they have no names."""
    if isinstance(sources, str | os.PathLike):
        return str(sources if is_family(sources) else Path(sources).absolute())
    if not isinstance(sources, Mapping | list | tuple) or None in (
        names := [*map(_named, sources)]
    ):
        return None
    if isinstance(sources, Mapping):
        is_flat = all(isinstance(name, str) for name in names)
        return dict(zip(names, map(float, sources.values()), strict=True)) if is_flat else None
    return names
