"""Training an agent: `train`."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tiltyard.core._imports import require_extra
from tiltyard.evaluation._runs.request import PathLike
from tiltyard.report._training import write_training_page
from tiltyard.runtime._progress import console, progress_bar, resumable
from tiltyard.tasks._pool import TaskSource
from tiltyard.training._history import CurvePoint
from tiltyard.training._plan import TrainRequest, plan_training


def train(
    sources: TaskSource,
    output: PathLike,
    *,
    steps: int | None = None,
    seconds: float | None = None,
    method: str = "adaptive",
    init: PathLike | None = None,
    memory: bool = False,
    config: PathLike | Mapping[str, Any] | None = None,
    held_out: int | None = None,
    split: str | None = None,
    difficulty: int | str | Sequence[int] | None = None,
    seed: int = 0,
    env: Mapping[str, Any] | None = None,
    world: str | None = None,
    workers: int = 1,
    device: str = "auto",
    progress: bool = False,
) -> list[dict[str, Any]]:
    """Train a policy by PPO, into a folder that `run` takes as an agent. Repeating a call resumes.

    Args:
        sources: Of one world, as for `Curriculum`.
        output: The training's folder.
        steps: Decisions to train on, in all.
        seconds: CPU seconds to train for, not counting start-up. The first limit reached ends it.
        method: "adaptive" draws tasks with a `Curriculum`, and "uniform" as the sources give them.
        init: A trained agent to start from: a folder, or "learned".
        memory: Give the network a GRU, for tasks in which it does not see all that matters.
        config: Settings of PPO and the curriculum, as a mapping or a YAML file.
        held_out: How many tasks of the other split the curves are measured on (by the budget).
        split: "train", "test" or "all". It is "train" unless every source is a single task file.
        difficulty, seed, env, world: As in `check`.
        workers: Processes that play.
        device: Where the network learns: "cpu", "cuda", "mps", or "auto" for any GPU.
        progress: Show a progress bar on stderr.

    Returns:
        A row for each point of the learning curves.

    Raises:
        InputError: For bad input, or without the extra `train`.
    """
    request = TrainRequest.read(locals())
    return [point.row() for point in execute_training(request, quiet=not progress)[0]]


def execute_training(
    request: TrainRequest,
    on_point: Callable[[CurvePoint], object] = lambda point: None,
    *,
    quiet: bool = False,
) -> tuple[list[CurvePoint], Path]:
    """Return the whole history, and the page."""
    require_extra("train")
    plan, notes = plan_training(request), console(stderr=True, quiet=quiet)
    from tiltyard.training._trainer import PAGE_FILE, open_trainer

    page = request.output / PAGE_FILE
    with (
        open_trainer(plan) as trainer,
        resumable(notes),
        progress_bar("Training", 100, quiet=quiet) as show,
    ):
        state = trainer.state
        if state.steps:
            notes.print(f"Resuming after {state.steps:,} steps.")
        for point in trainer.run(lambda: show(completed=int(100 * trainer.progress))):
            write_training_page(page, trainer.network().card, state.history)
            on_point(point)
        return state.history, write_training_page(page, trainer.network().card, state.history)
