"""MAP-Elites, in batches whose parents and random numbers do not depend on the workers."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._options import whole
from tiltyard.core._version import __version__
from tiltyard.levels._archive import Archive, ArchiveStats, Elite, LevelEvaluation
from tiltyard.levels._comparison import PlanStore
from tiltyard.levels._evaluator import GenomeChunk, LevelEvaluator
from tiltyard.levels._genomes import Genome, cross
from tiltyard.levels._store import ArchiveStore
from tiltyard.runtime._executor import Workers, width, worker_pool
from tiltyard.runtime._output import merge_data_files, open_output, refuse

CROSSOVER_RATE = 0.5
CURVE_STEP = 100  # evaluations
MAX_EVALUATIONS = 10**9


class Offspring(NamedTuple):
    genome: Genome
    parent: int | None = None
    mate: int | None = None


@dataclass
class MapElites:
    evaluator: LevelEvaluator
    store: ArchiveStore
    archive: Archive
    done: int  # evaluations
    total: int

    def advance(self, workers: Workers = 1) -> Iterator[ArchiveStats]:
        """Do the remaining evaluations. Yield each new point of the curve."""
        settings = self.evaluator.settings
        with worker_pool(self.evaluator, workers) as do_all:
            while self.done < self.total:
                # The last batch of random genomes, and the last of all, may be short.
                stop = settings.initial if self.done < settings.initial else self.total
                size = min(settings.batch, min(stop, self.total) - self.done)
                batch = list(islice(self._breed(), size))
                chunks = self._split([child.genome for child in batch], width(workers))
                parts = sorted(do_all(chunks), key=lambda part: part[0])
                results = [result for _, part in parts for result in part]
                with self.store.transaction():
                    self._record_agent(results)
                    points = list(self._insert(zip(batch, results, strict=True)))
                    self.store.describe(evaluations=self.done)
                yield from points

    def _record_agent(self, results: Sequence[LevelEvaluation]) -> None:
        episodes = [episode for each in results for episode in each.episodes]
        if not episodes or self.evaluator.opponent is None:
            return
        about = self.store.about()
        files = about.get("data_files", {})
        for episode in episodes:
            files = merge_data_files(files, episode.data_files, self.evaluator.opponent.name)
        has_acted = about.get("has_acted") or any(one.steps or not one.error for one in episodes)
        self.store.describe(data_files=files, has_acted=has_acted)

    def _split(self, genomes: list[Genome], count: int) -> Iterator[GenomeChunk]:
        elites = self.archive.elites if self.evaluator.opponent else []
        to_beat = {elite.cell: elite.fitness for elite in elites}
        size = -(-len(genomes) // count)
        for start in range(0, len(genomes), size):
            yield GenomeChunk(start, genomes[start : start + size], to_beat)

    def _breed(self) -> Iterator[Offspring]:
        """Yield the next batch's genomes, and more for as long as they are taken."""
        settings, encoding, number = self.evaluator.settings, self.evaluator.encoding, self.done
        rng = np.random.default_rng([settings.seed, self.done])
        while self.done < settings.initial or not self.archive.elites:
            yield Offspring(encoding.random(rng))
        while True:
            first = self.archive.sample(rng)
            children = [Offspring(first.genome, first.number)]
            if rng.random() < CROSSOVER_RATE:
                second = self.archive.sample(rng)
                ours, theirs = cross(rng, first.genome, second.genome)
                children = [
                    Offspring(ours, first.number, second.number),
                    Offspring(theirs, second.number, first.number),
                ]
            for child in children:
                number += 1
                yield child._replace(genome=encoding.mutate(rng, child.genome, number))

    def _insert(
        self, evaluated: Iterable[tuple[Offspring, LevelEvaluation]]
    ) -> Iterator[ArchiveStats]:
        for child, result in evaluated:
            self.done += 1
            elite = Elite(
                number=self.done,
                parent=child.parent,
                mate=child.mate,
                genome=child.genome,
                cell=result.cell,
                fitness=result.fitness,
                verdict=result.verdict,
                measures=result.measures,
            )
            if self.archive.add(elite):
                self.store.add_elite(elite, result.make_text())
            if error := next((one.error for one in result.episodes if one.error), None):
                self.store.add_error(self.done, error)
            if self.done % CURVE_STEP == 0 or self.done == self.total:
                point = self.archive.stats(self.done)
                self.store.add_stats(point)
                yield point


@contextmanager
def open_evolution(
    folder: Path, evaluator: LevelEvaluator, evaluations: int, command: Sequence[str] = ()
) -> Iterator[MapElites]:
    """Start an evolution in a folder, or resume the same one where it stopped."""
    evaluations = whole("evals", evaluations, 1, MAX_EVALUATIONS)
    identity = evaluator.identity()
    if (folder / PlanStore.file_name).exists():
        cause = "this folder holds a comparison, from `tiltyard levels compare`."
        raise InputError(Problem(f"{cause} Name another folder with -o.", folder))
    with (
        ArchiveStore.draft(**identity, evaluations=0, version=__version__, command=command) as new,
        open_output(
            folder, new, "archive", differences=lambda old, _: old.differences(identity)
        ) as store,
    ):
        done = store.evaluations(at_most=evaluations)
        _check_unchanged(evaluator, store, folder)
        done = min(done, _first_to_retry(evaluator, store))
        if done < evaluations:
            # A batch that was cut short is bred again, from the archive that it began with.
            initial, batch = evaluator.settings.initial, evaluator.settings.batch
            done -= (done - initial if done >= initial else done) % batch
            with store.transaction():
                store.forget_after(done, curve_step=CURVE_STEP)
                if evaluator.opponent is not None:
                    store.describe(**identity, timeout_s=evaluator.opponent.timeout_s)
        yield MapElites(evaluator, store, store.archive(), done, evaluations)


def _first_to_retry(evaluator: LevelEvaluator, store: ArchiveStore) -> int:
    """Return the evaluations that stand: with a longer time-out, those before the first error.

    Version 0.1.0 stored no time-out, and left out levels with errors, so it is retried alike.
    """
    _, _, first_error = store.errors()
    if first_error is None or evaluator.opponent is None:
        return MAX_EVALUATIONS
    is_longer = evaluator.opponent.timeout_s > store.about().get("timeout_s", 0)
    return first_error - 1 if is_longer else MAX_EVALUATIONS


def _check_unchanged(evaluator: LevelEvaluator, store: ArchiveStore, folder: Path) -> None:
    """Refuse to go on with an agent's other data, or with functions that now give other values."""
    about = store.about()
    if evaluator.opponent is not None:
        refuse(evaluator.opponent.compare_data(about.get("data_files", {})), folder, noun="archive")
    is_unwatched = evaluator.opponent is not None and "data_files" not in about
    if not (is_unwatched or evaluator.score or evaluator.own_descriptors):
        return
    # No hash covers all that such code depends on, so the elites are evaluated again.
    again = evaluator if is_unwatched else replace(evaluator, opponent=None)
    with closing(again):
        for elite in store.archive().elites:
            now = again.evaluate(elite.genome)
            fitness = now.fitness if again.opponent is evaluator.opponent else elite.fitness
            if now.cell != elite.cell or not math.isclose(fitness, elite.fitness, rel_tol=1e-6):
                was = f"level {elite.number} had fitness {elite.fitness:g} in cell {elite.cell}"
                what = "the agent" if is_unwatched else "the score or a descriptor"
                change = f"{what} has changed: {was}, now {fitness:g} in {now.cell}"
                refuse([change], folder, noun="archive")
