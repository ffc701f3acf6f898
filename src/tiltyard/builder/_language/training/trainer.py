"""Training the cell-by-cell network, with a checkpoint after every round of batches."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import torch

from tiltyard.builder._language.confidence import fit
from tiltyard.builder._language.interpreter import Interpreter
from tiltyard.builder._language.network import KIND, VERSION, Architecture, EditNetwork
from tiltyard.builder._language.scene import from_world, to_world
from tiltyard.builder._language.training import batches
from tiltyard.builder._language.training.model import EditTransformer
from tiltyard.builder._language.training.optimiser import MuonAdamW
from tiltyard.core._identity import derive_seed, hash_bytes, hash_text
from tiltyard.core._weights import Checkpoint, check_replaceable, load_arrays, save_arrays
from tiltyard.runtime._output import compare, open_output, refuse
from tiltyard.training._tensors import load_into, to_arrays
from tiltyard.worlds.voxel._rows import TaskRow
from tiltyard.worlds.voxel._score import score

CHECKPOINT_KIND = "voxel language checkpoint"
BATCHES_PER_ROUND = 50

_WARM_UP, _COOL_DOWN = 0.02, 0.7  # fractions of the steps
_HELD_OUT_UNTIL = 0.85  # then the model is measured, and learns from those rows too
_AVERAGE_OVER = 0.03  # of the steps so far, for the weights' moving average


class LanguageJob(NamedTuple):
    """A training of either kind of model. A T5 has no use for the fields after `seed`."""

    rows: Sequence[TaskRow]
    output: Path
    device: torch.device
    on_start: Callable[[int], None]  # takes the steps that were done before
    on_step: Callable[[int, float], None]  # takes the steps done and the last loss
    steps: int
    seed: int = 0
    hold_out: float = 0.12
    shape: Architecture = Architecture()
    start_from: Path | None = None  # a model to fine-tune, whose shape is then used


def train_network(job: LanguageJob) -> dict[str, Any] | None:
    """Write the model, unless it is finished. Return its figures on the held-out rows."""
    check_replaceable(job.output, KIND)
    plan: dict[str, Any] = {"steps": job.steps, "seed": job.seed, "hold_out": job.hold_out}
    base = EditNetwork.load(job.start_from) if job.start_from else None
    if base and job.start_from:
        plan["start_from"] = hash_bytes(job.start_from.read_bytes())
        job = job._replace(shape=Architecture(**base.about["shape"]))
    settings = {"version": VERSION, "shape": job.shape._asdict()}
    settings |= {"rows": hash_rows(job.rows), "plan": plan}
    new = Checkpoint(f"{job.output.stem}.checkpoint.npz", CHECKPOINT_KIND, settings)
    with open_output(job.output, new, "training", beside=True) as checkpoint:
        if not (job.output.exists() and job.output.stat().st_size):
            return _Trainer(job, checkpoint, base).run() or None
        _, about = load_arrays(job.output, KIND)
        stored = {key: about.get(key) for key in settings}
        refuse(compare(stored, settings), job.output, noun="model")
        job.on_start(job.steps)
        return about.get("held_out") or None


def hash_rows(rows: Sequence[TaskRow]) -> str:
    return hash_text(json.dumps([row.to_json() for row in rows]))


class _Trainer:
    def __init__(self, job: LanguageJob, checkpoint: Checkpoint, base: EditNetwork | None) -> None:
        self._job, self._checkpoint, saved = job, checkpoint, checkpoint.about()
        self._kept, self._held = hold_out(job.rows, job.hold_out, job.seed)
        known = base.vocabulary if base else ()
        self._vocabulary = saved.get("vocabulary") or batches.choose_vocabulary(self._kept, known)
        self._losses: list[Any] = saved.get("losses", [])  # a step and the mean loss up to it
        self._measured: dict[str, Any] = saved.get("held_out", {})
        torch.manual_seed(job.seed)
        self._model = EditTransformer(job.shape, len(self._vocabulary)).to(job.device)
        if base:
            self._model.start_from(base.weights)
        self._average = {name: p.detach().clone() for name, p in self._model.named_parameters()}
        self._optimiser = MuonAdamW(self._model)
        if checkpoint.is_resumed:
            with checkpoint.restoring():
                load_into(self._tensors(), checkpoint.arrays)

    @property
    def done(self) -> int:
        return int(self._losses[-1][0]) if self._losses else 0

    def run(self) -> dict[str, Any]:
        """Train, write the model, and return its figures on the held-out rows."""
        self._job.on_start(self.done)
        torch.set_flush_denormal(True)  # probabilities near zero would slow a CPU down many times
        try:
            self._learn(self._kept, round(_HELD_OUT_UNTIL * self._job.steps))
            if self._held and not self._measured:
                self._measured = measure(EditNetwork(*self._model_file()), self._held)
            self._learn(self._job.rows, self._job.steps)
        finally:
            torch.set_flush_denormal(False)
        save_arrays(self._job.output, KIND, *self._model_file())
        self._checkpoint.path.unlink(missing_ok=True)
        return self._measured

    def _learn(self, rows: Sequence[TaskRow], until: int) -> None:
        sampler = batches.BatchSampler(rows if self.done < until else [], self._vocabulary)
        while self.done < until:
            seed = derive_seed(self._job.seed, self.done)
            torch.manual_seed(seed)
            losses: list[float] = []
            for batch in sampler.sample(seed, min(BATCHES_PER_ROUND, until - self.done)):
                losses.append(self._step(batch, self.done + len(losses)))
                self._job.on_step(self.done + len(losses), losses[-1])
            self._losses.append((self.done + len(losses), round(float(np.mean(losses)), 4)))
            self._checkpoint.save(to_arrays(self._tensors()), **self._about())

    def _step(self, batch: batches.EncodedExample, done: int) -> float:
        tensors = (torch.from_numpy(part).to(self._job.device) for part in batch)
        loss = self._model(batches.EncodedExample(*tensors))
        loss.backward()
        progress = (done + 0.5) / self._job.steps
        self._optimiser.step(min(progress / _WARM_UP, 1, (1 - progress) / _COOL_DOWN))
        for name, parameter in self._model.named_parameters():
            self._average[name].lerp_(parameter.detach(), 1 / (1 + _AVERAGE_OVER * done))
        return float(loss.item())

    def _about(self) -> dict[str, Any]:
        return {"vocabulary": self._vocabulary, "held_out": self._measured, "losses": self._losses}

    def _model_file(self) -> tuple[dict[str, Any], dict[str, Any]]:
        weights = {name: weight.half().cpu().numpy() for name, weight in self._average.items()}
        return weights, self._checkpoint.settings | self._about()

    def _tensors(self) -> dict[str, torch.Tensor]:
        model, optimiser = self._model.state_dict(), self._optimiser.tensors()
        parts = {"model": model, "average": self._average, "optimiser": optimiser}
        return {f"{part}:{name}": each for part in parts for name, each in parts[part].items()}


def hold_out(
    rows: Sequence[TaskRow], fraction: float, seed: int
) -> tuple[list[TaskRow], list[TaskRow]]:
    """Return the rows to learn from, and up to `fraction` of them whose structures those lack.

    Rows without a `structure` are grouped by their start.
    """
    groups = defaultdict(list)
    for n, row in enumerate(rows):
        by_start = row.start.tobytes().hex() if row.start.any() else n
        groups[str(row.extras.get("structure") or by_start)].append(row)
    kept: list[TaskRow] = []
    held: list[TaskRow] = []
    for name in sorted(groups, key=lambda name: derive_seed(seed, name)):
        fits = len(held) + len(groups[name]) <= fraction * len(rows)
        (held if fits else kept).extend(groups[name])
    return kept, held


def measure(network: EditNetwork, rows: Sequence[TaskRow]) -> dict[str, Any]:
    """Score the rows, and calibrate the confidence on them."""
    interpreter, scores, evidence, is_right = Interpreter(network), [], [], []
    for row in rows:
        assert row.target is not None
        reading = interpreter.read(row.text, to_world(row.start))[-1]
        scores.append(score(row.start, row.target, from_world(reading.world)))
        if reading.evidence:
            evidence.append(reading.evidence)
            is_right.append(reading.world == to_world(row.target))
    return {
        "rows": len(rows),
        "f1": fmean(one.f1 for one in scores),
        "f1_strict": fmean(one.f1_strict for one in scores),
        "calibration": fit(evidence, is_right)._asdict() if evidence else {},
    }
