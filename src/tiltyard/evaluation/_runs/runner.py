"""A run: check all input, claim the folder, then prove and play whatever it still lacks."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from tiltyard.agents._faults import WorldError
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._fields import collecting
from tiltyard.core._redaction import redact
from tiltyard.core._task import Task
from tiltyard.evaluation._runs import entries
from tiltyard.evaluation._runs.concurrency import ConcurrentPlay
from tiltyard.evaluation._runs.folder import claim, describe_run
from tiltyard.evaluation._runs.jobs import Batch, BatchJob, EpisodeJob, ProofJob, Result, RunWorker
from tiltyard.evaluation._runs.players import Assignment, RunPlayers
from tiltyard.evaluation._runs.resuming import resume_agent
from tiltyard.evaluation._runs.study import SUITE_LABEL, Study, Suite
from tiltyard.evaluation._store.records import EpisodeRecord, Proof
from tiltyard.evaluation._store.store import Store
from tiltyard.tasks._families import family_versions
from tiltyard.tasks._labels import LabelTable
from tiltyard.tasks._sources import scan
from tiltyard.tasks._templates.names import Namer

MAX_LISTED_FAULTS = 10

_log = logging.getLogger("tiltyard")


@dataclass
class Run:
    """A run whose input is sound and whose folder is ours."""

    study: Study
    store: Store
    worker: RunWorker
    players: RunPlayers
    concurrent: ConcurrentPlay
    faults: list[str] = field(default_factory=list)  # why jobs were left undone
    _proving: set[str] = field(default_factory=set)

    def play(self, on_episode: Callable[[EpisodeRecord], None]) -> None:
        """Do what is left, storing each result as it comes. What stops the work is a fault."""
        try:
            self._play(on_episode)
        except InputError as error:
            self.faults.append(str(error))

    def resume(self) -> None:
        """Refuse to go on with an agent that is no longer the one of its stored episodes."""
        with self.store.transaction():
            for agent in self.study.agents:
                batches = partial(self._batches_of, agent.name)
                resume_agent(agent.name, self.worker, self.store, batches, self.study.request)

    def _play(self, on_episode: Callable[[EpisodeRecord], None]) -> None:
        if self.concurrent.players:  # first, so that a bad key shows before the proofs are made
            with closing(self.concurrent):
                self._store_all(self.concurrent.play(self._missing_concurrent_jobs()), on_episode)
            self.faults += self.concurrent.stops
            is_all = self.concurrent.players == self.worker.players.keys()
            if self.concurrent.stops and is_all and not self.store.has_played():
                return
        with self.worker.pool(self.study.request.workers) as do_all:
            self._store_all(do_all(self._missing_jobs()), on_episode)

    def _store_all(
        self, results: Iterable[Result], on_episode: Callable[[EpisodeRecord], None]
    ) -> None:
        for result in results:
            if isinstance(result, list):
                with self.store.transaction():
                    for episode in result:
                        self.store.add_episode(episode)
                for episode in result:
                    on_episode(episode)
            elif isinstance(result, Proof):
                self.store.add_proof(result)
                self._proving.remove(result.instance)
            else:
                self._note(result)

    def _note(self, fault: WorldError) -> None:
        if len(self.faults) < MAX_LISTED_FAULTS and str(fault) not in self.faults:
            self.faults.append(str(fault))

    def _missing_concurrent_jobs(self) -> Iterator[EpisodeJob]:
        store = self.store
        for job in self._plan():
            if isinstance(job, ProofJob):
                if not store.has_proof(job.instance):
                    store.add_proof(job.blank(), is_final=False)
            elif job.player in self.concurrent.players and not store.has_episode(*job.key):
                yield job

    def _missing_jobs(self) -> Iterator[ProofJob | BatchJob]:
        store = self.store
        for job in self.worker.in_batches(self._plan()):
            if not isinstance(job, ProofJob):
                if job[0].player in self.concurrent.players:
                    continue
                stored = (store.has_episode(*one.key) for one in job)
                if wanted := tuple(index for index, has in enumerate(stored) if not has):
                    yield BatchJob(job, wanted)
            elif job.instance not in self._proving and not store.has_final_proof(job.instance):
                self._proving.add(job.instance)
                store.add_proof(job.blank(), is_final=False)  # its episodes may arrive first
                yield job

    def _batches_of(self, agent: str) -> Iterator[Batch]:
        for job in self.worker.in_batches(self._plan()):
            if not isinstance(job, ProofJob) and job[0].agent == agent:
                yield job

    def _plan(self) -> Iterator[ProofJob | EpisodeJob]:
        """Walk the whole run in a fixed order, which settles its batches and its proofs' seeds."""
        suites = {suite.name: suite for suite in self.study.suites}
        for entry in self.store.entries():
            suite = suites[entry.labels[SUITE_LABEL] if self.study.path else ""]
            assignments = self.players.assignments[suite.name, entry.world]
            task = entries.entry_task(self.store, entry)
            try:
                for number in range(suite.episodes * len(self.study.seeds)):
                    yield from self._jobs_for(task, assignments, number)
            except WorldError as fault:
                self._note(fault)

    def _jobs_for(
        self, task: Task, assignments: Iterable[Assignment], number: int
    ) -> Iterator[ProofJob | EpisodeJob]:
        turn = entries.round_robin(number, self.study.seeds)
        agent_seed = entries.agent_seed(task, *turn)
        # Workers wait for this process, so it settles an instance once for like options.
        for options, alike in groupby(assignments, lambda assignment: assignment.options):
            seed, instance = entries.seed_and_instance(task, *turn, options)
            yield ProofJob(task, instance, seed, options)
            for agent, setup, _ in alike:
                yield EpisodeJob(task, instance, seed, options, agent, setup, number, agent_seed)


@contextmanager
def open_run(study: Study) -> Iterator[Run]:
    """Check the sources, options and agents, all at once. Only then is the folder touched."""
    request, problems = study.request, list(study.problems)
    skipped: list[Problem] = []
    with Store.draft() as draft, closing(RunPlayers(study, draft, problems)) as players:
        sizes = _add_suites(draft, study, problems, skipped)
        players.fill([(suite, list(sizes[suite.name])) for suite in study.suites])
        if problems:
            raise InputError(*study.in_order(problems))
        planned = sum(
            count * suite.episodes * len(study.seeds) * len(players.assignments[suite.name, world])
            for suite in study.suites
            for world, count in sizes[suite.name].items()
        )
        facts = {agent.name: players.facts[agent.name] for agent in study.agents}
        describe_run(draft, players.env, facts, settings=_settings(study, players), planned=planned)
        families = family_versions(source for suite in study.suites for source in suite.sources)
        draft.describe(versions=draft.about()["versions"] | families)
        draft.describe(could_have_trained_on=_count_leaks(draft, study, players))
        draft.describe(skipped=[redact(str(problem)) for problem in skipped])
        for problem in skipped:
            _log.warning("skipped %s", problem)
        worker = RunWorker(players=players.by_setup, prove=request.prove, budget=request.budget)
        with claim(study.folder, draft) as store:
            run = Run(study, store, worker, players, ConcurrentPlay(worker, store, request))
            run.resume()
            yield run


def _count_leaks(draft: Store, study: Study, players: RunPlayers) -> dict[str, int]:
    """Count, for each agent that `train` made, its tasks that it could have been trained on."""
    networks = {key: getattr(player, "network", None) for key, player in players.by_setup.items()}
    leaks = Counter[str]()
    for entry in draft.entries() if any(networks.values()) else ():
        suite = entry.labels[SUITE_LABEL] if study.path else ""
        for agent, setup, _ in players.assignments[suite, entry.world]:
            if (network := networks[agent, setup]) is not None:
                leaks[agent] += network.could_have_seen(entry.task_id, entry.labels)
    return dict(+leaks)


def _add_suites(
    draft: Store, study: Study, problems: list[Problem], skipped: list[Problem]
) -> dict[str, Counter[str]]:
    """Expand the suites into the draft, and count each one's tasks by world."""
    sizes = {suite.name: Counter[str]() for suite in study.suites}
    names, table = Namer("~"), None
    with collecting(problems):
        table = None if study.request.labels is None else LabelTable(study.request.labels)
    for suite in study.suites:
        with collecting(problems, suite.place):
            for origin, task in _suite_tasks(suite, study, skipped):
                name = names.claim(task.name) if suite.name else task.name
                labels = {**task.labels, **(table.labels_for(name, Path(origin)) if table else {})}
                labels |= {SUITE_LABEL: suite.name} if suite.name else {}
                entries.add_entry(draft, replace(task, name=name, labels=labels), origin)
                sizes[suite.name][task.world] += 1
            if not sizes[suite.name]:
                raise InputError(*skipped, entries.NO_TASK)
    for warning in table.unmatched() if table and not problems else ():
        _log.warning(warning)
    return sizes


def _suite_tasks(suite: Suite, study: Study, skipped: list[Problem]) -> Iterator[tuple[str, Task]]:
    """Yield tasks whose names begin with the suite's, so that no suite changes another's seeds."""
    table = None if suite.label_table is None else LabelTable(suite.label_table)
    unreadable: dict[Problem, Path] = {}
    selection = {name: getattr(suite, name) for name in ("world", "sample", "split", "difficulty")}
    for origin, task in scan(suite.sources, seed=study.seeds[0], **selection):
        if isinstance(task, InputError):
            unreadable |= dict.fromkeys(task.problems, origin)
            continue
        is_named = not suite.name or re.split("[/#]", task.name)[0] == suite.name
        name = task.name if is_named else f"{suite.name}/{task.name}"
        listed = table.labels_for(task.name, origin) if table else {}
        labels = {**task.labels, **listed, **suite.labels}
        yield str(origin), replace(task, name=name, labels=labels)
    can_skip = all(path.is_file() for path in unreadable.values())  # a wrong path is no bad file
    if can_skip and study.request.skip_bad:
        skipped += unreadable
    elif unreadable:
        hint = ["To go on without what cannot be read, add --skip-bad."] * can_skip
        raise InputError(*unreadable, *hint)
    for warning in table.unmatched() if table else ():
        _log.warning(warning)


def _settings(study: Study, players: RunPlayers) -> dict[str, Any]:
    """Return what decides the results, besides the tasks and the agents with their options."""
    settings: dict[str, Any] = {"seed": study.seeds[0]}
    if len(study.seeds) > 1:
        settings["seeds"] = list(study.seeds)
    for name in ("episodes", "sample"):
        values = {getattr(suite, name) for suite in study.suites}
        settings[name] = values.pop() if len(values) == 1 else None
    if splits := {suite.split for suite in study.suites} - {None}:
        settings["split"] = splits.pop() if len(splits) == 1 else None
    if len(levels := {suite.difficulty for suite in study.suites}) == 1 and None not in levels:
        settings["difficulty"] = ", ".join(map(str, levels.pop() or ()))
    settings |= {"prove": study.request.prove, "budget": study.request.budget}
    if study.path:
        settings["suites"] = {
            suite.name: {"episodes": suite.episodes, "sample": suite.sample}
            | ({"split": suite.split} if suite.split else {})
            | players.describe(suite)
            for suite in study.suites
        }
    return settings
