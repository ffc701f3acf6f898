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
from tiltyard.core._redaction import command_line, redact
from tiltyard.core._task import Task
from tiltyard.evaluation._runs.entries import (
    NO_TASK,
    add_entry,
    agent_seed,
    entry_task,
    round_robin,
    seed_and_instance,
)
from tiltyard.evaluation._runs.folder import claim, versions
from tiltyard.evaluation._runs.jobs import (
    BatchJob,
    EpisodeJob,
    ProofJob,
    RunWorker,
    in_batches,
    results_of,
)
from tiltyard.evaluation._runs.players import Assignment, RunPlayers
from tiltyard.evaluation._runs.resuming import check_unchanged
from tiltyard.evaluation._runs.study import SUITE_LABEL, Study, Suite
from tiltyard.evaluation._store.records import EpisodeRecord, Proof
from tiltyard.evaluation._store.store import Store
from tiltyard.runtime._executor import worker_pool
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
    faults: list[str] = field(default_factory=list)  # why jobs were left undone
    _proving: set[str] = field(default_factory=set)

    def play(self, on_episode: Callable[[EpisodeRecord], None]) -> None:
        """Do what is left, storing each result as it comes. What stops the work is a fault."""
        try:
            self._play(on_episode)
        except InputError as error:
            self.faults.append(str(error))

    def check_agents(self) -> None:
        """Refuse to resume with an agent that is no longer the one of its stored episodes."""
        for agent in self.study.agents:
            batches = partial(self._batches_of, agent.name)
            check_unchanged(agent.name, self.worker, self.store, batches, self.study.folder)

    def _play(self, on_episode: Callable[[EpisodeRecord], None]) -> None:
        with worker_pool(self.worker, self.study.workers) as do_all:
            for result in results_of(self._missing_jobs(), do_all, set()):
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

    def _missing_jobs(self) -> Iterator[ProofJob | BatchJob]:
        store = self.store
        for job in in_batches(self._plan(), self.worker):
            if not isinstance(job, ProofJob):
                stored = (store.has_episode(one.task.name, one.agent, one.number) for one in job)
                if wanted := tuple(index for index, has in enumerate(stored) if not has):
                    yield BatchJob(job, wanted)
            elif job.instance not in self._proving and not store.has_final_proof(job.instance):
                self._proving.add(job.instance)
                store.add_proof(job.blank(), is_final=False)  # its episodes may arrive first
                yield job

    def _batches_of(self, agent: str) -> Iterator[tuple[EpisodeJob, ...]]:
        for job in in_batches(self._plan(), self.worker):
            if not isinstance(job, ProofJob) and job[0].agent == agent:
                yield job

    def _plan(self) -> Iterator[ProofJob | EpisodeJob]:
        """Walk the whole run in a fixed order, which settles its batches and its proofs' seeds."""
        suites = {suite.name: suite for suite in self.study.suites}
        for entry in self.store.entries():
            suite = suites[entry.labels[SUITE_LABEL] if self.study.path else ""]
            assignments = self.players.assignments[suite.name, entry.world]
            task = entry_task(self.store, entry)
            try:
                for number in range(suite.episodes * len(self.study.seeds)):
                    yield from self._jobs_for(task, assignments, number)
            except WorldError as fault:
                self._note(fault)

    def _jobs_for(
        self, task: Task, assignments: Iterable[Assignment], number: int
    ) -> Iterator[ProofJob | EpisodeJob]:
        turn = round_robin(number, self.study.seeds)
        # Workers wait for this process, so it settles an instance once for like options.
        for options, alike in groupby(assignments, lambda assignment: assignment.options):
            seed, instance = seed_and_instance(task, *turn, options)
            shared: dict[str, Any] = {"instance": instance, "seed": seed, "options": options}
            yield ProofJob(task=task, **shared)
            for agent, setup, _ in alike:
                yield EpisodeJob(
                    task=task,
                    agent=agent,
                    number=number,
                    setup=setup,
                    agent_seed=agent_seed(task, *turn),
                    **shared,
                )


@contextmanager
def open_run(study: Study) -> Iterator[Run]:
    """Check the sources, options and agents, all at once. Only then is the folder touched."""
    problems = list(study.problems)
    skipped: list[Problem] = []
    with Store.draft() as draft, closing(RunPlayers(study, draft, problems)) as players:
        sizes = _add_suites(draft, study, problems, skipped)
        players.fill([(suite, list(sizes[suite.name])) for suite in study.suites])
        if problems:
            raise InputError(*study.in_order(problems))
        for agent in study.agents:
            draft.add_agent(agent.name)
        planned = sum(
            count * suite.episodes * len(study.seeds) * len(players.assignments[suite.name, world])
            for suite in study.suites
            for world, count in sizes[suite.name].items()
        )
        draft.describe(
            versions=versions(players.env),
            command=command_line(),
            settings=_settings(study, players),
            env=players.env,
            players={agent.name: players.facts[agent.name] for agent in study.agents},
            planned=planned,
            skipped=[redact(str(problem)) for problem in skipped],
        )
        for problem in skipped:
            _log.warning("skipped %s", problem)
        worker = RunWorker(players=players.by_setup, prove=study.prove, budget=study.budget)
        with claim(study.folder, draft) as store:
            run = Run(study, store, worker, players)
            with store.transaction():  # a refusal puts back what was discarded
                for agent in study.agents:
                    store.discard_for_retry(
                        agent.name, errors=study.retry_errors, timeout_s=study.timeout_s
                    )
                run.check_agents()
            yield run


def _add_suites(
    draft: Store, study: Study, problems: list[Problem], skipped: list[Problem]
) -> dict[str, Counter[str]]:
    """Expand the suites into the draft, and count each one's tasks by world."""
    sizes = {suite.name: Counter[str]() for suite in study.suites}
    names, table = Namer("~"), None
    with collecting(problems):
        table = None if study.labels is None else LabelTable(study.labels)
    for suite in study.suites:
        with collecting(problems, suite.place):
            for origin, task in _suite_tasks(suite, study, skipped):
                name = names.claim(task.name) if suite.name else task.name
                labels = {**task.labels, **(table.labels_for(name, Path(origin)) if table else {})}
                labels |= {SUITE_LABEL: suite.name} if suite.name else {}
                add_entry(draft, replace(task, name=name, labels=labels), origin)
                sizes[suite.name][task.world] += 1
            if not sizes[suite.name]:
                raise InputError(*skipped, NO_TASK)
    for warning in table.unmatched() if table and not problems else ():
        _log.warning(warning)
    return sizes


def _suite_tasks(suite: Suite, study: Study, skipped: list[Problem]) -> Iterator[tuple[str, Task]]:
    """Yield tasks whose names begin with the suite's, so that no suite changes another's seeds."""
    table = None if suite.label_table is None else LabelTable(suite.label_table)
    unreadable: dict[Problem, Path] = {}
    for origin, task in scan(
        suite.sources,
        world=suite.world,
        sample=suite.sample,
        seed=study.seeds[0],
        split=suite.split,
    ):
        if isinstance(task, InputError):
            unreadable |= dict.fromkeys(task.problems, origin)
            continue
        is_named = not suite.name or re.split("[/#]", task.name)[0] == suite.name
        name = task.name if is_named else f"{suite.name}/{task.name}"
        listed = table.labels_for(task.name, origin) if table else {}
        yield (
            str(origin),
            replace(task, name=name, labels={**task.labels, **listed, **suite.labels}),
        )
    can_skip = all(path.is_file() for path in unreadable.values())  # a wrong path is no bad file
    if can_skip and study.skip_bad:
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
    settings |= {"prove": study.prove, "budget": study.budget}
    if study.path:
        settings["suites"] = {
            suite.name: {"episodes": suite.episodes, "sample": suite.sample}
            | ({"split": suite.split} if suite.split else {})
            | players.describe(suite)
            for suite in study.suites
        }
    return settings
