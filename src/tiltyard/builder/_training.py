"""What `train-language` and `train-policy` do. PyTorch is imported once the input is checked."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, TypeAlias

from tiltyard.core._errors import InputError, Problem, plural
from tiltyard.core._files import FOLDER, check_output
from tiltyard.core._imports import require_extra
from tiltyard.runtime._progress import console, progress_bar

Report: TypeAlias = Callable[[Mapping[str, Any]], None]  # takes each row of `--json` but the last

STEPS, T5_STEPS = 5500, 20_000
_LOSS_REPORTS = 20


def train_language(
    paths: Sequence[Path],
    output: Path,
    *,
    steps: int | None,
    t5: str | None,
    hold_out: int,
    start_from: str | None,
    device: str,
    seed: int,
    report: Report,
) -> dict[str, Any]:
    """Train the built-in network or fine-tune the T5 named. `hold_out` is a percentage."""
    from tiltyard.builder._language.predictors import SHIPPED_MODEL
    from tiltyard.worlds.voxel._rows import read_rows

    if t5 and start_from:
        raise InputError("--start-from is for the built-in network. Name a T5 with --t5 alone.")
    check_output(output, FOLDER if t5 else (".npz",), [*paths, Path(t5)] if t5 else paths)
    require_extra("t5" if t5 else "train")
    rows = [row for path in paths for row in read_rows(path, needs_target=True) if row.text.strip()]
    if not rows:
        raise InputError(Problem("no row has an instruction to learn from.", paths[0]))

    from tiltyard.builder._language.training.t5 import fine_tune
    from tiltyard.builder._language.training.trainer import LanguageJob, train_network
    from tiltyard.training._device import choose_device

    total, on = steps or (T5_STEPS if t5 else STEPS), choose_device(device)
    losses: list[float] = []

    def on_start(done: int) -> None:
        _announce(f"{plural(len(rows), 'row')} ({on})", done, total)
        update(completed=done)

    def on_step(done: int, loss: float) -> None:
        update(completed=done)
        losses.append(loss)
        if done % max(1, total // _LOSS_REPORTS) == 0:
            report({"step": done, "loss": round(fmean(losses), 4)})
            losses.clear()

    job = LanguageJob(rows, output, on, on_start, on_step, total, seed, hold_out / 100)
    if start_from:
        base = SHIPPED_MODEL if start_from == "shipped" else Path(start_from).expanduser()
        job = job._replace(start_from=base)
    with progress_bar("Training", total) as update:
        train = partial(fine_tune, t5) if t5 else train_network
        return {"model": str(output), "held_out": train(job)}


def train_policy(
    folder: Path,
    *,
    preset: str | None,
    config: Path | None,
    figures: str,
    steps: int | None,
    save_every: int,
    trial: int,
    device: str,
    seed: int,
    report: Report,
) -> dict[str, Any]:
    """Train a policy, and evaluate it on `trial` unseen figures."""
    from tiltyard.builder._policy.appo.config import PRESETS, read_config
    from tiltyard.builder._policy.appo.envs import read_figures

    check_output(folder, FOLDER)
    require_extra("train")
    settings = read_config(config, preset) if config else PRESETS[preset or "cpu"]
    settings = replace(settings, steps=steps or settings.steps)
    is_random = figures.strip().casefold() == "random"
    tasks, left_out = ([], 0) if is_random else read_figures(Path(figures))
    if left_out:
        cause = "with nothing to build, or beyond the inventory"
        console(stderr=True).print(f"Left out {plural(left_out, 'task')} {cause}.")

    from tiltyard.builder._policy.appo import trainer as appo
    from tiltyard.training._device import choose_device

    data, on = plural(len(tasks), "figure") if tasks else "random figures", choose_device(device)
    with appo.open_trainer(folder, settings, tasks, seed, on) as trainer:
        data += f" with {plural(settings.actors, 'actor')} ({on})"
        _announce(data, trainer.steps, settings.steps, " Raise --steps to go on.")
        with progress_bar("Training", settings.steps, trainer.steps) as update:
            for point in trainer.run(save_every, lambda done: update(completed=done)):
                report(point._asdict())
    policy, curves = folder / appo.POLICY_FILE, folder / appo.CURVES_FILE
    evaluation = appo.evaluate(policy, trial, seed) if trial else None
    return {"policy": str(policy), "curves": str(curves), "trial": evaluation}


def _announce(data: str, done: int, steps: int, advice: str = "") -> None:
    note = f"Training on {data}" + (f", resuming after step {done:,}." if done else ".")
    finished = f"This training has had its {steps:,} steps.{advice}"
    console(stderr=True).print(finished if done >= steps else note)
