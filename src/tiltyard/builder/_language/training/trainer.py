"""Training the cell-by-cell network, with a checkpoint after every round of batches."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import torch

from tiltyard.builder._language.network import KIND, VERSION, Architecture, EditNetwork
from tiltyard.builder._language.predictors import BuiltInPredictor
from tiltyard.builder._language.scene import from_world, to_world
from tiltyard.builder._language.training.batches import (
    BATCHES_PER_ROUND,
    BatchSampler,
    EncodedExample,
    choose_vocabulary,
)
from tiltyard.builder._language.training.model import EditTransformer
from tiltyard.builder._language.training.optimiser import MuonAdamW
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._identity import derive_seed, hash_text
from tiltyard.core._weights import check_replaceable, load_arrays, save_arrays
from tiltyard.runtime._output import compare
from tiltyard.worlds.voxel._rows import Row
from tiltyard.worlds.voxel._score import score

CHECKPOINT_KIND = "voxel language checkpoint"

_WARM_UP, _COOL_DOWN = 0.02, 0.7  # shares of the steps
_HELD_OUT_UNTIL = 0.85  # then the model is measured, and learns from those rows too
_AVERAGE_OVER = 0.03

_MIN_UNCLEAR_ROWS = 10
_THRESHOLDS = [n / 2 for n in range(-12, 5)]


class Plan(NamedTuple):
    steps: int
    seed: int = 0
    hold_out: float = 0.12
    shape: Architecture = Architecture()


def checkpoint_path(output: Path) -> Path:
    return output.with_name(f"{output.stem}.checkpoint.npz")


def check_settings(was: Mapping[str, Any], now: Mapping[str, Any], path: Path, noun: str) -> None:
    if differences := "; ".join(compare({key: was.get(key) for key in now}, now)):
        cause = f"this {noun} is of other rows or settings ({differences})."
        raise InputError(Problem(f"{cause} Repeat its command, or choose another output.", path))


class Training:
    """A run that continues from its checkpoint, if there is one. A finished model is kept."""

    def __init__(self, rows: Sequence[Row], plan: Plan, output: Path, device: torch.device) -> None:
        check_replaceable(output, KIND)
        self._rows, self._plan, self._output, self.device = rows, plan, output, device
        self._kept, self._held = hold_out(rows, plan.hold_out, plan.seed)
        self._about: dict[str, Any] = {
            "version": VERSION,
            "shape": plan.shape._asdict(),
            "rows": hash_text(json.dumps([row.to_json() for row in rows])),
            "plan": {"steps": plan.steps, "seed": plan.seed, "hold_out": plan.hold_out},
        }
        self.is_finished = output.exists() and output.stat().st_size > 0
        arrays, saved = self._read_saved()
        self._about["vocabulary"] = saved.get("vocabulary") or choose_vocabulary(self._kept)
        self._losses: list[tuple[int, float]] = [tuple(pair) for pair in saved.get("losses", ())]
        self._measured: dict[str, Any] = saved.get("held_out", {})
        torch.manual_seed(plan.seed)
        self._model = EditTransformer(plan.shape, len(self._about["vocabulary"])).to(device)
        self._average = {name: p.detach().clone() for name, p in self._model.named_parameters()}
        self._optimiser = MuonAdamW(self._model)
        if saved and not self.is_finished:
            self._restore(arrays)

    @property
    def done(self) -> int:
        return self._losses[-1][0] if self._losses else 0

    def run(self, report: Callable[[int, float], None]) -> dict[str, Any]:
        """Train, write the model, and return its figures on the held-out rows.

        `report` gets the number of steps done and the last loss.
        """
        if self.is_finished:
            return self._measured
        torch.set_flush_denormal(True)  # chances near zero would slow a CPU down many times
        try:
            self._learn(self._kept, round(_HELD_OUT_UNTIL * self._plan.steps), report)
            if self._held and not self._measured:
                self._measured = measure(EditNetwork(self._weights(), self._about), self._held)
            self._learn(self._rows, self._plan.steps, report)
        finally:
            torch.set_flush_denormal(False)
        about = self._about | {"held_out": self._measured, "losses": self._losses}
        save_arrays(self._output, KIND, self._weights(), about)
        checkpoint_path(self._output).unlink(missing_ok=True)
        return self._measured

    def _learn(self, rows: Sequence[Row], until: int, report: Callable[[int, float], None]) -> None:
        curriculum = BatchSampler(rows if self.done < until else [], self._about["vocabulary"])
        while self.done < until:
            seed = derive_seed(self._plan.seed, self.done)
            torch.manual_seed(seed)
            losses: list[float] = []
            for batch in curriculum.round(seed, min(BATCHES_PER_ROUND, until - self.done)):
                losses.append(self._step(batch, self.done + len(losses)))
                report(self.done + len(losses), losses[-1])
            self._losses.append((self.done + len(losses), round(float(np.mean(losses)), 4)))
            self._save()

    def _step(self, batch: EncodedExample, done: int) -> float:
        loss = self._model(
            EncodedExample(*(torch.from_numpy(part).to(self.device) for part in batch))
        )
        loss.backward()
        share = (done + 0.5) / self._plan.steps
        self._optimiser.step(min(share / _WARM_UP, 1, (1 - share) / _COOL_DOWN))
        novelty = 1 / (1 + _AVERAGE_OVER * done)
        for name, parameter in self._model.named_parameters():
            self._average[name].lerp_(parameter.detach(), novelty)
        return float(loss.item())

    def _weights(self) -> dict[str, Any]:
        return {name: weight.half().cpu().numpy() for name, weight in self._average.items()}

    def _save(self) -> None:
        parts = {
            "model": self._model.state_dict(),
            "average": self._average,
            "optimiser": self._optimiser.state(),
        }
        arrays = {
            f"{part}:{name}": tensor.cpu().numpy()
            for part, tensors in parts.items()
            for name, tensor in tensors.items()
        }
        about = self._about | {"held_out": self._measured, "losses": self._losses}
        save_arrays(checkpoint_path(self._output), CHECKPOINT_KIND, arrays, about)

    def _read_saved(self) -> tuple[dict[str, Any], dict[str, Any]]:
        path = self._output if self.is_finished else checkpoint_path(self._output)
        if not path.exists():
            return {}, {}
        arrays, about = load_arrays(path, KIND if self.is_finished else CHECKPOINT_KIND)
        check_settings(about, self._about, path, "model" if self.is_finished else "checkpoint")
        return arrays, about

    def _restore(self, arrays: dict[str, Any]) -> None:
        parts: dict[str, dict[str, torch.Tensor]] = {"model": {}, "average": {}, "optimiser": {}}
        for key, array in arrays.items():
            part, name = key.split(":")
            parts[part][name] = torch.from_numpy(array).to(self.device)
        self._model.load_state_dict(parts["model"])
        self._optimiser.restore(parts["optimiser"])
        self._average = parts["average"]


def hold_out(rows: Sequence[Row], share: float, seed: int) -> tuple[list[Row], list[Row]]:
    """Return the rows to learn from, and up to `share` of them whose structures those lack.

    Rows without a `structure` are grouped by their start.
    """
    groups = defaultdict(list)
    for n, row in enumerate(rows):
        by_start = row.start.tobytes().hex() if row.start.any() else n
        groups[str(row.extras.get("structure") or by_start)].append(row)
    kept: list[Row] = []
    held: list[Row] = []
    for name in sorted(groups, key=lambda name: derive_seed(seed, name)):
        fits = len(held) + len(groups[name]) <= share * len(rows)
        (held if fits else kept).extend(groups[name])
    return kept, held


def measure(network: EditNetwork, rows: Sequence[Row]) -> dict[str, Any]:
    """Score the rows. Where they are marked `clear`, find the doubt that best tells them apart."""
    interpreter = BuiltInPredictor(network)
    readings = [interpreter.read(row.text, to_world(row.start)) for row in rows]
    scores = [
        score(row.start, row.target, from_world(reading.world))
        for row, reading in zip(rows, readings, strict=True)
        if row.target is not None
    ]
    figures = {
        "rows": len(rows),
        "f1": fmean(one.f1 for one in scores),
        "f1_strict": fmean(one.f1_strict for one in scores),
    }
    unclear = {n for n, row in enumerate(rows) if row.extras.get("clear") is False}

    def question_f1(limit: float) -> float:
        asked = {n for n, reading in enumerate(readings) if reading.asks(limit)}
        return 2 * len(asked & unclear) / (len(asked) + len(unclear))

    if len(unclear) >= _MIN_UNCLEAR_ROWS:
        limit = max(_THRESHOLDS, key=question_f1)
        figures |= {"doubt_limit": limit, "question_f1": question_f1(limit)}
    return figures
