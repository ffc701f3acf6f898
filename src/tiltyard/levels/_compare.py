"""Many evolutions in one folder: each scheme with each encoding and seed."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from tiltyard.core._errors import InputError, plural
from tiltyard.core._files import FOLDER, check_output
from tiltyard.core._options import whole
from tiltyard.core._redaction import command_line
from tiltyard.core._version import __version__
from tiltyard.levels import _settings as settings
from tiltyard.levels._archive import ArchiveStats
from tiltyard.levels._comparison import EvolutionKey, PlanStore, read_results
from tiltyard.levels._evaluator import LevelEvaluator
from tiltyard.levels._generator import load_generator
from tiltyard.levels._map_elites import MAX_EVALUATIONS, open_evolution
from tiltyard.levels._pages import COMPARISON_PAGE, write_comparison_page
from tiltyard.levels._store import ArchiveStore, choose_corrected
from tiltyard.report._page import claim
from tiltyard.runtime._executor import Workers, choose_workers, shares_disk, worker_pool
from tiltyard.runtime._output import lock_output, open_output, refuse
from tiltyard.runtime._progress import console, progress_bar, resumable

MAX_SEEDS = 1000
SYNC_EVALUATIONS = 10_000  # after which an archive comes back from a cluster, to be kept


class _Job(NamedTuple):
    key: EvolutionKey
    evaluator: LevelEvaluator
    evaluations: int  # to stop at
    archive: bytes | None = None  # as it is so far, if it is carried


@dataclass(frozen=True)
class _Evolver:
    folder: Path | None  # None where it cannot be reached: archives then go back and forth
    command: Sequence[str]  # a worker's process has its own

    def do(self, job: _Job) -> tuple[EvolutionKey, ArchiveStats, bytes | None]:
        if self.folder is not None:
            return job.key, self._evolve(job, self.folder / job.key.name), None
        with tempfile.TemporaryDirectory(prefix="tiltyard-") as scratch:
            if job.archive is not None:
                ArchiveStore.unpack(job.archive, Path(scratch))
            return job.key, self._evolve(job, Path(scratch)), ArchiveStore.pack(Path(scratch))

    def close(self) -> None:
        """Nothing needs releasing."""

    def _evolve(self, job: _Job, folder: Path) -> ArchiveStats:
        evaluator = replace(job.evaluator)  # a copy, whose caches end with the job
        with open_evolution(folder, evaluator, job.evaluations, self.command) as evolution:
            for _ in evolution.advance():
                pass
            return evolution.archive.stats(evolution.done)


def compare_encodings(
    output: str | PathLike[str],
    *,
    scheme: str | Sequence[str] | None = None,
    encoding: str | Sequence[str] | None = None,
    seeds: int = settings.SEEDS,
    evals: int = settings.EVALUATIONS,
    fitness: str | None = None,
    segments: int | None = None,
    rooms: int | str | tuple[int, int] | None = None,
    bins: int | Sequence[int] | None = None,
    mutation: str = "gaussian",
    corrected: bool | None = None,
    generator: str | PathLike[str] | None = None,
    initial: int = settings.INITIAL,
    batch: int = settings.BATCH,
    seed: int = 0,
    workers: int = 1,
    scheduler: str | None = None,
    progress: bool = False,
) -> list[dict[str, Any]]:
    """Evolve an archive for each scheme, encoding and seed, as `tiltyard levels compare` does.

    Repeat a call to resume it.

    Args:
        output: The folder for the archives and the comparison's page.
        scheme: One or several. By default all four, and so both games.
        encoding: One or several. By default all three.
        seeds: Evolutions of each kind, with seeds counted up from `seed`.
        generator: For both games, a folder that holds the folders `mario` and `zelda`.
        evals, fitness, segments, rooms, bins, mutation, corrected: As in `evolve_levels`.
        initial, batch, seed, workers, scheduler, progress: Likewise.

    Returns:
        A row for each scheme and encoding.

    Raises:
        InputError: A setting is wrong, or an archive in the folder was made with others.
    """
    folder = Path(output)
    check_output(folder, FOLDER)
    claim(folder / COMPARISON_PAGE)  # before the work, not after it
    schemes = _subset("scheme", scheme, settings.ALL_SCHEMES)
    games = dict.fromkeys(settings.GAME_OF[each] for each in schemes)
    for game, flag, size in ("mario", "segments", segments), ("zelda", "rooms", rooms):
        if size is not None and game not in games:
            raise InputError(f"--{flag} is for {game}, and none of its schemes is compared.")
    corrected = choose_corrected(corrected, sorted(folder.glob("*-*-*")))
    generators = {game: load_generator(game, _weights(generator, game)) for game in games}
    encodings = _subset("encoding", encoding, settings.ENCODINGS)
    first_seed = whole("seed", seed, 0)
    all_seeds = range(first_seed, first_seed + whole("seeds", seeds, 1, MAX_SEEDS))
    evals, jobs = whole("evals", evals, 1, MAX_EVALUATIONS), {}
    # Seed by seed, so that a comparison that is cut short is balanced.
    for own_seed, own_scheme, own_encoding in product(all_seeds, schemes, encodings):
        game = settings.GAME_OF[own_scheme]
        is_zeldas = game == "mario" and "zelda" in games and fitness == "room-ratio"
        own_settings = settings.EvolutionSettings(
            game=game,
            encoding=own_encoding,
            scheme=own_scheme,
            fitness=None if is_zeldas else fitness,
            mutation=mutation,
            size=segments if game == "mario" else rooms,
            bins=bins,
            corrected=corrected,
            initial=initial,
            batch=batch,
            seed=own_seed,
        )
        key = EvolutionKey(own_scheme, own_encoding, own_seed)
        jobs[key] = _Job(key, LevelEvaluator(own_settings, generators[game]), evals)
    _evolve_all(folder, jobs, evals, choose_workers(workers, scheduler), not progress)
    by_scheme = read_results(folder)
    write_comparison_page(folder, by_scheme=by_scheme)
    return [results.row(name, folder) for results in by_scheme for name in results.evolutions]


def _subset(name: str, given: str | Sequence[str] | None, choices: tuple[str, ...]) -> list[str]:
    listed = [given] if isinstance(given, str) else given
    words = {settings.read_word(name, word, choices) for word in listed or choices}
    return [word for word in choices if word in words]


def _weights(given: str | PathLike[str] | None, game: str) -> str | PathLike[str] | None:
    return Path(given, game) if given and Path(given, game).is_dir() else given


def _evolve_all(
    folder: Path, planned: Mapping[EvolutionKey, _Job], evals: int, workers: Workers, quiet: bool
) -> None:
    command = command_line()
    # First, so that wrong settings are refused before anything is written.
    identities = {key: job.evaluator.identity() for key, job in planned.items()}
    with (
        PlanStore.draft(trials=[], evaluations=0) as new,
        open_output(folder, new, "comparison") as plan,
    ):
        done = {key: _done(folder / key.name, identities[key], evals) for key in planned}
        with plan.transaction():
            plan.describe(
                trials=[*planned], evaluations=evals, command=command, version=__version__
            )
        jobs = {key: job for key, job in planned.items() if done[key] < evals}
        notes = console(stderr=True, quiet=quiet)
        if finished := len(planned) - len(jobs):
            notes.print(f"{finished:,} of {plural(len(planned), 'evolution')} done already.")
        if isinstance(workers, int):
            workers = min(workers, len(jobs)) or 1
        is_local = shares_disk(workers)
        with (
            resumable(notes),
            progress_bar("Evolutions", len(planned), finished, quiet=quiet) as update,
            worker_pool(_Evolver(folder if is_local else None, command), workers) as do_all,
        ):
            while jobs:
                left = list(jobs.values())
                parts = left if is_local else (_carried(job, folder, done) for job in left)
                for key, last, archive in do_all(parts):
                    if archive is not None:
                        with lock_output(folder / key.name):
                            ArchiveStore.unpack(archive, folder / key.name)
                    done[key] = last.evaluations
                    if last.evaluations == evals:
                        del jobs[key]
                        notes.print(f"{key.name}: {plural(last.filled, 'cell')} filled.")
                        update(1)


def _carried(job: _Job, folder: Path, done: Mapping[EvolutionKey, int]) -> _Job:
    """Return the next part of a job, with its archive, for a worker that cannot reach our disk."""
    stop = min(done[job.key] + SYNC_EVALUATIONS, job.evaluations)
    archive = ArchiveStore.pack(folder / job.key.name) if done[job.key] else None
    return job._replace(evaluations=stop, archive=archive)


def _done(folder: Path, identity: dict[str, Any], evaluations: int) -> int:
    """Return an evolution's evaluations so far. Refuse it now, not hours on, if it does not fit."""
    if not (folder / ArchiveStore.file_name).exists():
        return 0
    with ArchiveStore.open(folder) as store:
        refuse(store.differences(identity), folder, noun="archive")
        return store.evaluations(at_most=evaluations)
