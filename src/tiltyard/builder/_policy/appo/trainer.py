"""Training a policy into a folder, from which it resumes."""

import hashlib
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch

from tiltyard.builder._policy.appo.actors import ActorPool, ActorReport, PolicyUpdate
from tiltyard.builder._policy.appo.config import AppoConfig
from tiltyard.builder._policy.appo.curves import CurvePoint, draw_curves, write_table
from tiltyard.builder._policy.appo.envs import AIM, ALL, PROMOTION_RATES, STAGES, Pair
from tiltyard.builder._policy.appo.learner import AppoLearner, AppoLosses
from tiltyard.builder._policy.policy import POLICY_KIND
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._identity import derive_seed
from tiltyard.core._picture import check_target
from tiltyard.core._weights import check_replaceable, load_arrays, save_arrays
from tiltyard.runtime._output import compare, refuse

CHECKPOINT_FILE, POLICY_FILE = "checkpoint.npz", "policy.npz"
TABLE_FILE, CURVES_FILE = "curves.csv", "curves.png"
CHECKPOINT_KIND = "voxel policy checkpoint"

_LONGEST_UNSAVED_S = 120
_PROMOTION_WINDOW = 2000  # on which a stage's pass mark is judged
_FREE_SETTINGS = ("steps", "actors")  # which a resumed training may change


class Training:
    """A new or resumed training. The caller holds the folder meanwhile."""

    def __init__(
        self,
        folder: Path,
        config: AppoConfig,
        tasks: Sequence[Pair],
        seed: int,
        device: torch.device,
    ) -> None:
        """`tasks` are the starts and targets to train on; with none, figures are random."""
        self.history: list[CurvePoint] = []
        self.steps, self._cpu_s = 0, 0.0
        self._folder, self._config, self._tasks, self._seed = folder, config, tasks, seed
        self._stage = AIM if config.curriculum else ALL
        self._window: Counter[str] = Counter()
        self._learner = AppoLearner(config, seed, device)
        self._settings = {"figures": _describe(tasks), "seed": seed, **asdict(config)}
        if (folder / CHECKPOINT_FILE).exists():
            self._resume()
        else:
            for path in (folder / POLICY_FILE, folder / TABLE_FILE):
                if path.exists():
                    cause = "this is there already, with no checkpoint to go on from."
                    raise InputError(Problem(f"{cause} Name another folder.", path))
        check_replaceable(folder / POLICY_FILE, POLICY_KIND)
        check_target(folder / CURVES_FILE, (".png",))

    def run(self, save_every: int, on_steps: Callable[[int], None]) -> Iterator[CurvePoint]:
        """Train to the end. Yield a point of the curves whenever all files have been written."""
        config = self._config
        if self.steps >= config.steps:
            self._write_results()
            return
        seeds = [derive_seed("actor", self._seed, self.steps, n) for n in range(config.actors)]
        interval = _Interval()
        with _learner_threads(config), closing(ActorPool(config.actors)) as pool:
            pool.start(config, self._tasks, seeds, self._policy_update())
            while self.steps < config.steps:
                before = self.steps
                self._learn_one_batch(pool, interval)
                on_steps(self.steps)
                is_due = self.steps // save_every > before // save_every
                if is_due or self.steps >= config.steps or interval.age_s > _LONGEST_UNSAVED_S:
                    self._cpu_s += interval.cpu_s
                    self.history.append(
                        interval.point(self.steps, self._cpu_s, STAGES[self._stage])
                    )
                    interval = _Interval()
                    self._save()
                    yield self.history[-1]

    def _policy_update(self) -> PolicyUpdate:
        return PolicyUpdate(self._learner.weights(), self._learner.updates, self._stage)

    def _learn_one_batch(self, pool: ActorPool, interval: "_Interval") -> None:
        reports: list[ActorReport] = []
        steps = 0
        while steps < self._config.batch:
            reports.append(report := pool.exchange(self._policy_update()))
            steps += report.rollout.moves.size
            interval.add(report, lag=self._learner.updates - report.version)
            self._update_stage(report)
        rollouts = [report.rollout for report in reports]
        interval.losses.append(self._learner.learn(rollouts, self.steps / self._config.steps))
        self.steps += steps
        if not np.isfinite(interval.losses[-1]).all():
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

    def _save(self) -> None:
        about = {"settings": self._settings, "updates": self._learner.updates}
        about |= {"history": self.history}
        save_arrays(self._folder / CHECKPOINT_FILE, CHECKPOINT_KIND, self._learner.state(), about)
        self._write_results()

    def _write_results(self) -> None:
        about = self._settings | {"steps": self.steps, "cpu_s": round(self._cpu_s)}
        save_arrays(self._folder / POLICY_FILE, POLICY_KIND, self._learner.parameters(), about)
        write_table(self._folder / TABLE_FILE, self.history)
        draw_curves(self._folder / CURVES_FILE, self.history)

    def _resume(self) -> None:
        path = self._folder / CHECKPOINT_FILE
        state, about = load_arrays(path, CHECKPOINT_KIND)
        free = {name: self._settings[name] for name in _FREE_SETTINGS}
        try:
            differences = list(compare(about["settings"] | free, self._settings))
            refuse(differences, self._folder)
            self.history = [CurvePoint(*row) for row in about["history"]]
            last = self.history[-1]
            self.steps, self._cpu_s, self._stage = last.steps, last.cpu_s, STAGES.index(last.stage)
            self._learner.restore(state, about["updates"])
        except InputError:
            raise
        except (LookupError, TypeError, ValueError, RuntimeError):
            cause = "this checkpoint is damaged. Name another folder."
            raise InputError(Problem(cause, path)) from None


class _Interval:
    """What happened since the last point of the curves."""

    def __init__(self) -> None:
        self.losses: list[AppoLosses] = []
        self._counts: Counter[str] = Counter()
        self._rewards: list[float] = []
        self._lags: list[int] = []
        self._began_s, self._cpu_s = time.monotonic(), -time.process_time()

    @property
    def age_s(self) -> float:
        return time.monotonic() - self._began_s

    @property
    def cpu_s(self) -> float:
        """Of the learner and the actors together."""
        return self._cpu_s + time.process_time()

    def add(self, report: ActorReport, *, lag: int) -> None:
        self._counts.update(report.counts)
        self._rewards.append(float(report.rollout.rewards.mean()))
        self._lags.append(lag)
        self._cpu_s += report.cpu_s

    def point(self, steps: int, cpu_s: float, stage: str) -> CurvePoint:
        def fraction(part: str, *wholes: str) -> float | None:
            whole = sum(self._counts[name] for name in wholes)
            return round(self._counts[part] / whole, 5) if whole else None

        losses = AppoLosses(*np.mean(self.losses, axis=0).round(5).tolist())
        return CurvePoint(
            steps=steps,
            cpu_s=round(cpu_s, 1),
            stage=stage,
            floor_done=fraction("floor_done", "floor"),
            raised_done=fraction("raised_done", "raised"),
            wrong=fraction("wrong", "floor", "raised"),
            figures_done=fraction("figures_done", "figures"),
            reward=round(float(np.mean(self._rewards)), 5),
            lag=round(float(np.mean(self._lags)), 1),
            **losses._asdict(),
        )


@contextmanager
def _learner_threads(config: AppoConfig) -> Iterator[None]:
    """Leave the actors their cores. The small network gains nothing from a second thread."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1 if config.network == "local" else max(1, threads - config.actors))
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def _describe(tasks: Sequence[Pair]) -> str:
    if not tasks:
        return "random"
    return f"{len(tasks)} with hash {hashlib.sha256(np.array(tasks).tobytes()).hexdigest()[:16]}"
