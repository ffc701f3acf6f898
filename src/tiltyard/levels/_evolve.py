"""Evolving an archive of levels, with its page and the suite that an agent loses."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from tiltyard.core._agent import DEFAULT_TIMEOUT_S
from tiltyard.core._errors import InputError, plural
from tiltyard.core._files import FOLDER, check_output
from tiltyard.core._redaction import command_line
from tiltyard.levels._evaluator import LevelEvaluator
from tiltyard.levels._export import export_levels, remove_export
from tiltyard.levels._generator import load_generator
from tiltyard.levels._level import Descriptor, Measure
from tiltyard.levels._map_elites import MapElites, open_evolution
from tiltyard.levels._pages import ARCHIVE_PAGE, write_archive_page
from tiltyard.levels._settings import BATCH, EPISODES, EVALUATIONS, INITIAL, EvolutionSettings
from tiltyard.levels._store import ArchiveStore, choose_corrected
from tiltyard.report._page import claim
from tiltyard.runtime._executor import Workers, choose_workers
from tiltyard.runtime._progress import console, progress_bar, resumable

SUITE_NAME = "suite"


def evolve_levels(
    game: str,
    output: str | PathLike[str],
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
    generator: str | PathLike[str] | None = None,
    initial: int = INITIAL,
    batch: int = BATCH,
    seed: int = 0,
    workers: int = 1,
    scheduler: str | None = None,
    progress: bool = False,
    on_row: Callable[[dict[str, Any]], object] = lambda row: None,
) -> list[dict[str, Any]]:
    """Evolve levels with MAP-Elites, as `tiltyard levels evolve` does. Repeat a call to resume it.

    Args:
        game: "mario" or "zelda".
        output: The folder for the archive and its page.
        evals: Levels to evaluate, the first random ones included.
        encoding: "direct", "cppn" or "hybrid".
        scheme: The archive's axes. By default "sum-dsl" for Mario and "wwr" for Zelda.
        fitness: "path-length" or, for Zelda, "room-ratio", which is its default.
        score: Replaces the fitness: a function of a `Level` alone, or a measure's name. A level
            whose score is not finite is left out.
        descriptors: Replace the scheme, with up to six axes.
        against: Any agent that `run` takes. The beatable levels that it loses go to `output/suite`.
        episodes: On each level, all of which the agent must lose. By default 10.
        timeout: The agent's own seconds in one episode.
        env: The world's options, for the agent's episodes and their proofs.
        segments: The length of a Mario level. By default 10.
        rooms: The grid of a Zelda dungeon. By default 5 x 5.
        bins: For all axes, or for each.
        mutation: Of direct genes: "gaussian" or "polynomial".
        corrected: False reproduces CPPN2GAN's papers. By default the folder's setting, or True.
        generator: A file or folder from `train_generator`, in place of the shipped one.
        initial: Random genomes to start from.
        batch: Offspring at a time.
        seed: For all that is random.
        workers: Processes that work at once. Results do not depend on them.
        scheduler: The address of a Dask scheduler, whose workers are used instead.
        progress: Show a progress bar and notes on stderr.
        on_row: Called with each row as it comes, stored ones included.

    Returns:
        A row for every 100 evaluations and one at the end.

    Raises:
        InputError: A setting is wrong, the folder holds other work, or the agent never acted.
    """
    folder, name = Path(output), str(game).strip().lower()
    check_output(folder, FOLDER)
    if name == "mario" and rooms is not None:
        raise InputError("--rooms is not for mario. Use --segments.")
    if name == "zelda" and segments is not None:
        raise InputError("--segments is not for zelda. Use --rooms.")
    if against is None and (env or episodes is not None or timeout is not None):
        raise InputError("--env, --episodes and --timeout are for an agent. Add --against.")
    if against is not None and (score is not None or fitness is not None):
        other = "--fitness" if score is None else "the score"
        raise InputError(f"with --against, the agent's losses are the fitness. Leave {other} out.")
    settings = EvolutionSettings(
        game=game,
        encoding=encoding,
        scheme=scheme,
        fitness=fitness,
        mutation=mutation,
        size=rooms if segments is None else segments,
        bins=bins,
        corrected=choose_corrected(corrected, [folder]),
        initial=initial,
        batch=batch,
        seed=seed,
    )
    axes = [descriptors] if isinstance(descriptors, Descriptor) else descriptors
    evaluator = LevelEvaluator(settings, load_generator(settings.game, generator), score, axes)
    if against is not None:
        from tiltyard.levels._opponent import Opponent  # agents import Gymnasium, which is slow

        opponent = Opponent(
            against,
            evaluator.sample(),
            env=env or {},
            episodes=EPISODES if episodes is None else episodes,
            timeout_s=DEFAULT_TIMEOUT_S if timeout is None else timeout,
        )
        evaluator = replace(evaluator, opponent=opponent)
    pool = choose_workers(workers, scheduler)
    claim(folder / ARCHIVE_PAGE)  # before the work, not after it
    with open_evolution(folder, evaluator, evals, command_line()) as evolution:
        _advance(evolution, pool, on_row, quiet=not progress)
        write_archive_page(folder)
        if against is not None:
            _write_suite(evolution.store, folder)
        return [point._asdict() for point in evolution.store.curve()]


def _advance(
    evolution: MapElites,
    workers: Workers,
    on_row: Callable[[dict[str, Any]], object],
    *,
    quiet: bool,
) -> None:
    notes = console(stderr=True, quiet=quiet)
    if evolution.done:
        notes.print(f"Resuming after {plural(evolution.done, 'evaluation')}.")
    for point in evolution.store.curve():
        on_row(point._asdict())
    with (
        resumable(notes),
        progress_bar("Evolving", evolution.total, evolution.done, quiet=quiet) as update,
    ):
        for point in evolution.advance(workers):
            on_row(point._asdict())
            lost, filled = f"{point.lost:,} lost", plural(point.filled, "cell")
            description = lost if evolution.evaluator.opponent else filled
            update(completed=point.evaluations, description=description)


def _write_suite(store: ArchiveStore, folder: Path) -> None:
    """Export the levels that the opponent loses, and report its errors."""
    errors, first, _ = store.errors()
    never_acted = store.about().get("has_acted") is False
    if store.curve()[-1].lost and not never_acted:
        export_levels(folder, folder / SUITE_NAME)
    else:
        remove_export(folder / SUITE_NAME)
    if never_acted:
        cause = "the agent gave no valid action in any episode, so no suite was written."
        raise InputError(f"{cause} Fix it, and name another folder. The first error: {first}")
    if errors:
        cause = "The agent had an error on %s. Each such episode counts as lost. The first: %s"
        logging.getLogger("tiltyard").warning(cause, plural(errors, "level"), first)
