"""`tiltyard levels evolve` from Python."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError
from tiltyard.evaluation._runs.request import PathLike
from tiltyard.levels._choices import BATCH, EVALUATIONS, INITIAL
from tiltyard.levels._commands.evolve import evolve_with_progress, size_for, with_opponent
from tiltyard.levels._generator import load_generator
from tiltyard.levels._judge import Judge
from tiltyard.levels._level import Descriptor, Measure
from tiltyard.levels._settings import Settings
from tiltyard.levels._store import choose_corrected
from tiltyard.runtime._executor import choose_workers


def evolve_levels(
    game: str,
    output: PathLike,
    *,
    evals: int = EVALUATIONS,
    encoding: str = "hybrid",
    scheme: str | None = None,
    fitness: str | None = None,
    score: Measure | None = None,
    descriptors: Descriptor | Sequence[Descriptor] | None = None,
    against: Any = None,
    episodes: int | None = None,
    timeout: float | None = None,
    env: Mapping[str, Any] | None = None,
    segments: int | None = None,
    rooms: int | str | tuple[int, int] | None = None,
    bins: int | Sequence[int] | None = None,
    mutation: str = "gaussian",
    corrected: bool | None = None,
    generator: PathLike | None = None,
    initial: int = INITIAL,
    batch: int = BATCH,
    seed: int = 0,
    workers: int = 1,
    scheduler: str | None = None,
    progress: bool = False,
) -> list[dict[str, Any]]:
    """Evolve levels into the folder `output`, with its page. Return the rows of the curve.

    `score` replaces the fitness, and `descriptors` the scheme; both must depend on the level alone.
    A level whose score is not finite is left out. `against` is any agent that `run` takes: the
    beatable levels that it loses are written to `output/suite`, and counted in the rows' `lost`.
    `corrected` is True unless given, or unless `output` holds an archive made without it.
    The other arguments are the command's flags. Repeating a call resumes it.
    """
    if against is not None and (score is not None or fitness is not None):
        raise InputError("with `against`, the agent's losses are the fitness. Give no other.")
    settings = Settings(
        game=game,
        encoding=encoding,
        scheme=scheme,
        fitness=fitness,
        mutation=mutation,
        size=size_for(game, segments, rooms),
        bins=bins,
        corrected=choose_corrected(corrected, [Path(output)]),
        initial=initial,
        batch=batch,
        seed=seed,
    )
    weights = load_generator(settings.game, None if generator is None else Path(generator))
    axes = [descriptors] if isinstance(descriptors, Descriptor) else descriptors
    judge = with_opponent(
        Judge(settings, weights, score, axes), against, env or {}, episodes, timeout
    )
    curve, _ = evolve_with_progress(
        Path(output),
        judge,
        evals,
        choose_workers(workers, scheduler),
        sys.orig_argv,
        quiet=not progress,
    )
    return [point._asdict() for point in curve]
