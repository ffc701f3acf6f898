"""MAP-Elites, in batches whose parents and random numbers do not depend on the workers."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._options import whole
from tiltyard.core._registry import load_world
from tiltyard.core._version import __version__
from tiltyard.levels._archive import Archive, Elite, Progress
from tiltyard.levels._genomes import Genome, cross
from tiltyard.levels._judge import Judge, Judgement, Piece
from tiltyard.levels._opponent import Attempt
from tiltyard.levels._plan import PlanStore
from tiltyard.levels._store import ArchiveStore
from tiltyard.runtime._executor import Workers, width, worker_pool
from tiltyard.runtime._output import compare, lock_output, merge_data_files, refuse

CROSSOVER_RATE = 0.5
CURVE_STEP = 100  # evaluations
MAX_EVALUATIONS = 10**9


class Offspring(NamedTuple):
    genome: Genome
    parent: int | None = None
    mate: int | None = None


@dataclass
class Evolution:
    judge: Judge
    store: ArchiveStore
    archive: Archive
    done: int  # evaluations
    total: int

    def advance(self, workers: Workers = 1) -> Iterator[Progress]:
        """Do the remaining evaluations. Yield each new point of the curve."""
        with worker_pool(self.judge, workers) as do_all:
            while self.done < self.total:
                batch = list(islice(self._breed(), min(self._batch_size(), self.total - self.done)))
                pieces = self._cut([child.genome for child in batch], width(workers))
                judged = sorted(do_all(pieces), key=lambda result: result[0])
                judgements = list(chain.from_iterable(result[1] for result in judged))
                with self.store.transaction():
                    self._note_agent([one for each in judgements for one in each.attempts])
                    points = list(self._take(zip(batch, judgements, strict=True)))
                    self.store.describe(evaluations=self.done)
                yield from points

    def _note_agent(self, attempts: Sequence[Attempt]) -> None:
        if not attempts or self.judge.opponent is None:
            return
        about = self.store.about()
        files = about.get("data_files", {})
        for attempt in attempts:
            files = merge_data_files(files, attempt.data_files, self.judge.opponent.name)
        has_acted = about.get("has_acted") or any(one.steps or not one.error for one in attempts)
        self.store.describe(data_files=files, has_acted=has_acted)

    def _batch_size(self) -> int:
        settings = self.judge.settings
        if self.done < settings.initial:
            return min(settings.batch, settings.initial - self.done)
        return settings.batch

    def _cut(self, genomes: list[Genome], count: int) -> Iterator[Piece]:
        elites = self.archive.elites if self.judge.opponent else []
        to_beat = {elite.cell: elite.fitness for elite in elites}
        size = -(-len(genomes) // count)
        for start in range(0, len(genomes), size):
            yield Piece(start, genomes[start : start + size], to_beat)

    def _breed(self) -> Iterator[Offspring]:
        """Yield the next batch's genomes, and more for as long as they are taken."""
        settings, encoding, number = self.judge.settings, self.judge.encoding, self.done
        rng = np.random.default_rng([settings.seed, self.done])
        while self.done < settings.initial or not self.archive.elites:
            yield Offspring(encoding.random(rng))
        while True:
            first = self.archive.draw(rng)
            children = [Offspring(first.genome, first.number)]
            if rng.random() < CROSSOVER_RATE:
                second = self.archive.draw(rng)
                ours, theirs = cross(rng, first.genome, second.genome)
                children = [
                    Offspring(ours, first.number, second.number),
                    Offspring(theirs, second.number, first.number),
                ]
            for child in children:
                number += 1
                yield child._replace(genome=encoding.mutate(rng, child.genome, number))

    def _take(self, judged: Iterable[tuple[Offspring, Judgement]]) -> Iterator[Progress]:
        world = load_world(self.judge.settings.game)
        for child, judgement in judged:
            self.done += 1
            elite = Elite(
                number=self.done,
                parent=child.parent,
                mate=child.mate,
                genome=child.genome,
                cell=judgement.cell,
                fitness=judgement.fitness,
                verdict=judgement.verdict,
                measures=judgement.measures,
            )
            if self.archive.add(elite):
                self.store.add_elite(elite, world.write(judgement.make_task()))
            if error := next((one.error for one in judgement.attempts if one.error), None):
                self.store.add_error(self.done, error)
            if self.done % CURVE_STEP == 0 or self.done == self.total:
                point = self.archive.progress(self.done)
                self.store.add_progress(point)
                yield point


@contextmanager
def open_evolution(
    folder: Path, judge: Judge, evaluations: int, command: Sequence[str] = ()
) -> Iterator[Evolution]:
    """Start an evolution in a folder, or take up the same one where it stopped."""
    evaluations = whole("evals", evaluations, 1, MAX_EVALUATIONS)
    identity = judge.identity()
    with lock_output(folder):
        if (folder / PlanStore.file_name).exists():
            cause = "this folder holds a comparison, from `tiltyard levels compare`."
            raise InputError(Problem(f"{cause} Name another folder with -o.", folder))
        with ArchiveStore.draft() as draft:
            draft.describe(**identity, evaluations=0, version=__version__, command=command)
            store = draft.open_in(folder)
        with store:
            done = check_resumable(store, identity, evaluations, folder)
            _check_unchanged(judge, store, folder)
            done = min(done, _first_to_retry(judge, store))
            if done < evaluations:
                # A batch that was cut short is bred again, from the archive that it began with.
                initial, batch = judge.settings.initial, judge.settings.batch
                done -= (done - initial if done >= initial else done) % batch
                with store.transaction():
                    store.forget_after(done, curve_step=CURVE_STEP)
                    if judge.opponent is not None:
                        store.describe(**identity, timeout_s=judge.opponent.timeout_s)
            yield Evolution(judge, store, store.archive(), done, evaluations)


def _first_to_retry(judge: Judge, store: ArchiveStore) -> int:
    """Return the evaluations that stand: with a longer time-out, those before the first error.

    Version 0.1.0 stored no time-out, and left out levels with errors, so it is mended alike.
    """
    _, _, first_error = store.errors()
    if first_error is None or judge.opponent is None:
        return MAX_EVALUATIONS
    is_longer = judge.opponent.timeout_s > store.about().get("timeout_s", 0)
    return first_error - 1 if is_longer else MAX_EVALUATIONS


def _check_unchanged(judge: Judge, store: ArchiveStore, folder: Path) -> None:
    """Refuse to go on with an agent's other data, or with functions that now give other values."""
    about = store.about()
    if judge.opponent is not None:
        refuse(judge.opponent.compare_data(about.get("data_files", {})), folder)
    is_unwatched = judge.opponent is not None and "data_files" not in about
    if not (is_unwatched or judge.score or judge.own_descriptors):
        return
    # No hash covers all that such code depends on, so the elites are evaluated again.
    again = judge if is_unwatched else replace(judge, opponent=None)
    with closing(again):
        for elite in store.archive().elites:
            now = again.judge(elite.genome)
            fitness = now.fitness if again.opponent is judge.opponent else elite.fitness
            if now.cell != elite.cell or not math.isclose(fitness, elite.fitness, rel_tol=1e-6):
                was = f"level {elite.number} had fitness {elite.fitness:g} in cell {elite.cell}"
                what = "the agent" if is_unwatched else "the score or a descriptor"
                refuse([f"{what} has changed: {was}, now {fitness:g} in {now.cell}"], folder)


def check_resumable(
    store: ArchiveStore, identity: dict[str, Any], evaluations: int, folder: Path
) -> int:
    """Refuse an archive of other settings, or one that has gone further. Return its evaluations."""
    was, now = store.about(), json.loads(json.dumps(identity))
    differences = [*compare(was["settings"], now["settings"])] or [
        *compare(was["axes"], now["axes"], "axes"),
        *compare(was["world_version"], now["world_version"], "world version"),
        *compare(was.get("agent"), now.get("agent"), "the agent's"),
    ]
    refuse(differences, folder)
    done: int = was["evaluations"]
    if done > evaluations:
        cause = f"this folder holds {done:,} evaluations, more than {evaluations:,}."
        raise InputError(Problem(f"{cause} Ask for as many, or name another with -o.", folder))
    return done
