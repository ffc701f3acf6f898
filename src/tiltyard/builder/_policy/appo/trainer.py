"""Training a policy into a folder, from which it resumes."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from tiltyard.builder._figures import random_figure
from tiltyard.builder._policy.appo.actors import ActorReport, PolicyUpdate, start_actors
from tiltyard.builder._policy.appo.config import AppoConfig
from tiltyard.builder._policy.appo.curves import CurvePoint, draw_curves
from tiltyard.builder._policy.appo.envs import AIM, ALL, PROMOTION_RATES, STAGES, Pair
from tiltyard.builder._policy.appo.learner import AppoLearner, AppoLosses
from tiltyard.builder._policy.appo.networks import load_policy
from tiltyard.builder._policy.policy import DENSE_LAYERS, POLICY_KIND, play_build, summarise
from tiltyard.core._csv import csv_text
from tiltyard.core._errors import InputError
from tiltyard.core._files import write_text
from tiltyard.core._identity import derive_seed, hash_bytes
from tiltyard.core._picture import check_target
from tiltyard.core._weights import Checkpoint, check_replaceable, save_arrays
from tiltyard.runtime._output import open_output
from tiltyard.runtime._progress import progress_bar
from tiltyard.training._actor_pool import ActorPool
from tiltyard.training._device import torch_threads
from tiltyard.training._tensors import to_arrays
from tiltyard.worlds.voxel._grid import empty_grid

CHECKPOINT_FILE, POLICY_FILE = "checkpoint.npz", "policy.npz"
TABLE_FILE, CURVES_FILE = "curves.csv", "curves.png"
CHECKPOINT_KIND = "voxel policy checkpoint"

_MAY_CHANGE = ("steps", "actors")  # when resuming
_LONGEST_UNSAVED_S = 120
_PROMOTION_WINDOW = 2000  # subtasks, over which a stage's success rate is measured
_MEANS = {  # each sum that a point of the curves shows, and the counts that it is divided by
    "floor_done": ["floor"],
    "raised_done": ["raised"],
    "wrong": ["floor", "raised"],
    "figures_done": ["figures"],
    **{name: ["rollouts"] for name in ("reward", "lag")},
    **{name: ["batches"] for name in AppoLosses._fields},
}


@contextmanager
def open_trainer(
    folder: Path, config: AppoConfig, tasks: Sequence[Pair], seed: int, device: torch.device
) -> Iterator["AppoTrainer"]:
    """`tasks` are the starts and targets to train on; with none, figures are random."""
    digest = hash_bytes(np.array(tasks).tobytes())
    figures = f"{len(tasks)} with hash {digest}" if tasks else "random"
    settings = {"figures": figures, "seed": seed, **asdict(config)}
    new, results = Checkpoint(CHECKPOINT_FILE, CHECKPOINT_KIND, settings), [POLICY_FILE, TABLE_FILE]
    with open_output(folder, new, "training", writes=results, may_change=_MAY_CHANGE) as checkpoint:
        check_replaceable(folder / POLICY_FILE, POLICY_KIND)
        check_target(folder / CURVES_FILE, (".png",))
        yield AppoTrainer(checkpoint, config, tasks, AppoLearner(config, seed, device))


class AppoTrainer:
    def __init__(
        self, saved: Checkpoint, config: AppoConfig, tasks: Sequence[Pair], learner: AppoLearner
    ) -> None:
        self._checkpoint, self._config, self._tasks = saved, config, tasks
        self._learner, self._folder = learner, saved.path.parent
        self._history: list[CurvePoint] = []
        self._window: Counter[str] = Counter()
        self.steps, self._cpu_s, self._stage = 0, 0.0, AIM if config.curriculum else ALL
        if saved.is_resumed:
            with saved.restoring():
                self._history = [CurvePoint(*row) for row in saved.about()["history"]]
                self.steps, self._cpu_s, stage = self._history[-1][:3]
                self._stage = STAGES.index(stage)
                learner.restore(saved.arrays, saved.about()["updates"])

    def run(self, save_every: int, on_steps: Callable[[int], None]) -> Iterator[CurvePoint]:
        """Train to the end. Yield a point of the curves whenever all files have been written."""
        config, seed = self._config, self._checkpoint.settings["seed"]
        if self.steps >= config.steps:
            self._write_results()
            return
        seeds = [derive_seed("actor", seed, self.steps, n) for n in range(config.actors)]
        sums, saved_s, own_cpu_s = Counter[str](), time.monotonic(), time.process_time()
        pool = start_actors(config, self._tasks, seeds, self._policy_update())
        # The actors keep their cores. The small networks gain nothing from a second thread.
        threads = 1 if config.network in DENSE_LAYERS else torch.get_num_threads() - config.actors
        with closing(pool), torch_threads(threads):
            while self.steps < config.steps:
                before = self.steps
                self._learn_one_batch(pool, sums)
                on_steps(self.steps)
                is_due = self.steps // save_every > before // save_every
                is_late = time.monotonic() - saved_s > _LONGEST_UNSAVED_S
                if is_due or is_late or self.steps >= config.steps:
                    self._cpu_s += time.process_time() - own_cpu_s
                    point = _curve_point(self.steps, self._cpu_s, STAGES[self._stage], sums)
                    sums, saved_s, own_cpu_s = Counter(), time.monotonic(), time.process_time()
                    self._save(point)
                    yield point

    def _policy_update(self) -> PolicyUpdate:
        return PolicyUpdate(self._learner.weights(), self._learner.updates, self._stage)

    def _learn_one_batch(self, pool: ActorPool, sums: Counter[str]) -> None:
        rollouts, steps = [], 0
        while steps < self._config.batch:
            report = pool.exchange("play", self._policy_update())
            rollouts.append(report.rollout)
            steps += report.rollout.moves.size
            sums.update(report.counts, rollouts=1, lag=self._learner.updates - report.version)
            sums["reward"] += report.rollout.rewards.mean().item()
            self._cpu_s += report.cpu_s
            self._update_stage(report)
        losses = self._learner.learn(rollouts, self.steps / self._config.steps)
        sums.update(losses._asdict(), batches=1)
        self.steps += steps
        if not np.isfinite(losses).all():
            fix = "Lower learning_rate, and name another folder."
            raise InputError(f"the training has diverged at step {self.steps:,}. {fix}")

    def _update_stage(self, report: ActorReport) -> None:
        """Move on to the next stage once enough of this one's subtasks are done."""
        if self._stage == ALL or report.stage != self._stage:
            return
        window = self._window
        window.update(report.counts)
        if (tried := window["floor"] + window["raised"]) >= _PROMOTION_WINDOW:
            if window["floor_done"] + window["raised_done"] >= PROMOTION_RATES[self._stage] * tried:
                self._stage += 1
            window.clear()

    def _save(self, point: CurvePoint) -> None:
        self._history.append(point)
        state, updates = to_arrays(self._learner.tensors()), self._learner.updates
        self._checkpoint.save(state, updates=updates, history=self._history)
        self._write_results()

    def _write_results(self) -> None:
        about = self._checkpoint.settings | {"steps": self.steps, "cpu_s": round(self._cpu_s)}
        save_arrays(self._folder / POLICY_FILE, POLICY_KIND, self._learner.parameters(), about)
        write_text(self._folder / TABLE_FILE, csv_text([CurvePoint._fields, *self._history]))
        is_taught = self._config.rewards == "teacher"
        draw_curves(self._folder / CURVES_FILE, self._history, is_taught=is_taught)


def _curve_point(steps: int, cpu_s: float, stage: str, sums: Counter[str]) -> CurvePoint:
    means: dict[str, Any] = {}
    for name, counts in _MEANS.items():
        cases = sum(sums[count] for count in counts)
        means[name] = round(sums[name] / cases, 1 if name == "lag" else 5) if cases else None
    return CurvePoint(steps, round(cpu_s, 1), stage, **means)


def evaluate(path: Path, count: int, seed: int) -> dict[str, float]:
    """Let a saved policy build random figures that it has not seen."""
    policy, random = load_policy(path), np.random.default_rng(derive_seed("trial", seed))
    builds = []
    with progress_bar("Evaluating", count) as advance:
        for n in range(count):
            builds.append(play_build(policy, empty_grid(), random_figure(random), n))
            advance(1)
    return summarise(builds)
