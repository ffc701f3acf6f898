"""A training in its folder: actors play, the learner learns, and checkpoints let it resume."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

import msgspec
import numpy as np

from tiltyard.agents._trained import AGENT_FILE, AGENT_KIND, AgentCard, TrainedNetwork
from tiltyard.core._errors import InputError
from tiltyard.core._files import write_text
from tiltyard.core._identity import derive_seed
from tiltyard.core._redaction import command_line
from tiltyard.core._version import __version__
from tiltyard.core._weights import Checkpoint, check_replaceable
from tiltyard.runtime._output import compare, open_output, refuse
from tiltyard.runtime._process import WorkerSpec
from tiltyard.training._actor import Actor, ActorReport, Rollout
from tiltyard.training._actor_pool import ActorPool
from tiltyard.training._device import choose_device, torch_threads
from tiltyard.training._history import CurvePoint, count_groups, curves_table
from tiltyard.training._plan import CHECKPOINT_FILE, CHECKPOINT_KIND, CHOSEN, TrainingPlan
from tiltyard.training._ppo import Losses, PPOLearner
from tiltyard.training._tensors import load_into, to_arrays

TABLE_FILE, PAGE_FILE = "curves.csv", "report.html"

POINTS = 10  # of the learning curves, after the first
_LONGEST_UNSAVED_S = 30
_LEAST_ROLLOUTS = 100  # a short training has fewer environments, to make so many
_STEPS_PER_HELD_OUT, _HELD_OUT = 50_000, range(20, 1000)
_USUAL_STEPS_PER_S = 50_000


class TrainingState(msgspec.Struct):
    """What a checkpoint holds besides the learner's tensors."""

    held_out: int  # draws
    steps: int = 0
    cpu_s: float = 0.0
    training_s: float = 0.0  # the same without start-up, which may include compiling
    history: list[CurvePoint] = []
    curricula: list[dict[str, Any]] = []  # of each actor
    variations: set[str] = set()  # the ids of all that were drawn from templates


@contextmanager
def open_trainer(plan: TrainingPlan) -> Iterator["Trainer"]:
    device, folder = choose_device(plan.request.device), plan.request.output
    new = Checkpoint(CHECKPOINT_FILE, CHECKPOINT_KIND, plan.settings())
    results = AGENT_FILE, TABLE_FILE, PAGE_FILE
    with open_output(folder, new, "training", writes=results, may_change=[CHOSEN]) as checkpoint:
        check_replaceable(folder / AGENT_FILE, AGENT_KIND)
        learner = PPOLearner(plan.encoder, plan.config, plan.request.seed, device)
        with torch_threads(plan.request.workers):
            yield Trainer(plan, checkpoint, learner)


class Trainer:
    def __init__(self, plan: TrainingPlan, checkpoint: Checkpoint, learner: PPOLearner) -> None:
        self._plan, self._checkpoint, self._learner = plan, checkpoint, learner
        held_out = plan.request.held_out
        if held_out is None:
            steps = plan.request.steps or _USUAL_STEPS_PER_S * (plan.request.seconds or 0)
            held_out = int(np.clip(steps / _STEPS_PER_HELD_OUT, _HELD_OUT.start, _HELD_OUT.stop))
        self.state = TrainingState(held_out)
        if checkpoint.is_resumed:
            with checkpoint.restoring():
                self.state = msgspec.convert(checkpoint.about()["state"], TrainingState)
                load_into(learner.tensors(), checkpoint.arrays)
            if plan.request.held_out is not None:  # the curves are of the same tasks throughout
                changes = compare(self.state.held_out, held_out, "held_out")
                refuse(changes, plan.request.output, noun="training")
        elif plan.initial:
            load_into(dict(learner.network.named_parameters()), plan.initial.weights)
        self._losses: list[Losses] = []
        self._reports: list[ActorReport] = []
        self._clock_s = time.process_time()

    @property
    def progress(self) -> float:
        """The fraction of the budget that is spent."""
        steps, seconds = self._plan.request.steps, self._plan.request.seconds
        of_steps = self.state.steps / (steps or math.inf)
        return min(1, max(of_steps, self.state.training_s / (seconds or math.inf)))

    def run(self, on_rollout: Callable[[], None]) -> Iterator[CurvePoint]:
        """Train to the end. Yield each point of the curves once it is stored."""
        state, config = self.state, self._plan.config
        if self.progress == 1 and state.history[-1].steps == state.steps:
            self._write_results()
            return
        slots = self._slots()
        with closing(self._start_actors(slots)) as actors:
            if not state.history or self.progress == 1:  # a smaller budget ends between points
                yield self._measure(actors)
            saved_s, is_warm = time.monotonic(), False
            while (before := self.progress) < 1:
                left = (self._plan.request.steps or math.inf) - state.steps
                length = math.ceil(min(config.rollout, left / sum(slots)))
                rollouts = actors.call("play", self._learner.weights(), length)
                self._learn(rollouts, before)
                self._count_time(sum(rollout.cpu_s for rollout in rollouts), is_training=is_warm)
                is_warm = True
                on_rollout()
                if int(self.progress * POINTS) > int(before * POINTS):
                    yield self._measure(actors)
                    saved_s = time.monotonic()
                elif time.monotonic() - saved_s > _LONGEST_UNSAVED_S:
                    self._gather(actors)
                    self._save()
                    saved_s = time.monotonic()

    def network(self) -> TrainedNetwork:
        """Return the agent as it now is."""
        plan, state = self._plan, self.state
        earlier = plan.initial.card.trained_on if plan.initial else []
        facts = {"steps": state.steps, "cpu_s": round(state.cpu_s), "tiltyard": __version__}
        card = AgentCard(
            world=plan.supply.world.name,
            encoder=plan.encoder.name,
            env_options=dict(plan.sensors),
            action_repeat=plan.config.action_repeat,
            trained_on=[*earlier, plan.supply.training_set(state.variations)],
            training=self._checkpoint.settings | facts | {"command": command_line()},
        )
        return TrainedNetwork(card, self._learner.weights())

    def _slots(self) -> list[int]:
        """Return each actor's number of environments."""
        config, request = self._plan.config, self._plan.request
        affordable = (request.steps or math.inf) / (config.rollout * _LEAST_ROLLOUTS)
        total = max(int(min(config.environments, max(affordable, 8))), request.workers)
        return [len(range(n, total, request.workers)) for n in range(request.workers)]

    def _start_actors(self, slots: list[int]) -> ActorPool:
        plan, state = self._plan, self.state
        held_out = plan.supply.held_out(state.held_out)
        if initial := plan.initial:
            held_out = [t for t in held_out if not initial.could_have_seen(t.id, t.labels)]
        specs = []
        for n, count in enumerate(slots):
            seed = derive_seed(plan.request.seed, state.steps, n)
            saved = state.curricula[n % len(state.curricula)] if state.curricula else None
            own = count, len(slots), seed, saved, held_out[n :: len(slots)]
            specs.append(WorkerSpec.of(Actor, plan.supply, plan.options, plan.config, *own))
        return ActorPool(specs)

    def _learn(self, rollouts: list[Rollout], progress: float) -> None:
        self._losses.append(self._learner.learn(rollouts, progress))
        self.state.steps += sum(rollout.choices.size for rollout in rollouts)
        if not np.isfinite(self._losses[-1]).all():
            fix = "Lower learning_rate, and name another folder."
            raise InputError(f"the training has diverged at step {self.state.steps:,}. {fix}")

    def _count_time(self, actors_s: float, *, is_training: bool) -> None:
        before, self._clock_s = self._clock_s, time.process_time()
        self.state.cpu_s += (spent_s := actors_s + self._clock_s - before)
        self.state.training_s += spent_s * is_training

    def _gather(self, actors: ActorPool) -> None:
        reports: list[ActorReport] = actors.call("report")
        self.state.curricula = [report.curriculum for report in reports]
        self.state.variations.update(*(report.variations for report in reports))
        self._reports += [report._replace(curriculum={}) for report in reports]

    def _measure(self, actors: ActorPool) -> CurvePoint:
        """Add a point to the curves, and write all files."""
        results = [each for part in actors.call("evaluate", self.network()) for each in part]
        self._gather(actors)
        played = sum((report.played for report in self._reports), Counter[Any]())
        passes, whole = np.sum([(each.passes, each.whole_episodes) for each in self._reports], 0)
        losses = np.mean(self._losses, 0).round(4).tolist() if self._losses else [None] * 3
        point = CurvePoint(
            steps=self.state.steps,
            cpu_s=round(self.state.cpu_s, 1),
            episodes=played.total(),
            train_rate=float(passes / whole) if whole else None,
            held_out=len(results),
            held_out_rate=sum(passed for _, passed in results) / len(results) if results else None,
            **dict(zip(Losses._fields, losses, strict=True)),
            groups=count_groups(played, results),
        )
        self.state.history.append(point)
        self._losses, self._reports = [], []
        self._save()
        return point

    def _save(self) -> None:
        state = msgspec.to_builtins(self.state)
        self._checkpoint.save(to_arrays(self._learner.tensors()), state=state)
        self._write_results()

    def _write_results(self) -> None:
        folder = self._plan.request.output
        self.network().write(folder / AGENT_FILE)
        write_text(folder / TABLE_FILE, curves_table(self.state.history))
