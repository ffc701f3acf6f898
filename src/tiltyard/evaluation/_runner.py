"""A run: check all input, claim the folder, then prove and play whatever it still lacks."""

import platform
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError
from tiltyard.core._executor import execute
from tiltyard.core._identity import derive_seed
from tiltyard.core._records import Entry, Episode, Proof
from tiltyard.core._registry import load_world
from tiltyard.core._store import Store
from tiltyard.core._task import Task
from tiltyard.core._version import __version__
from tiltyard.core._world import Options
from tiltyard.evaluation._agents import locate, name_agents
from tiltyard.evaluation._faults import AgentError, WorldError, blaming_the_world
from tiltyard.evaluation._folder import TASKS_FOLDER, claim, played_agents
from tiltyard.evaluation._jobs import EpisodeJob, ProofJob, RunWorker
from tiltyard.evaluation._player import Player
from tiltyard.evaluation._request import CheckRequest, RunRequest
from tiltyard.evaluation._supervisor import SupervisedPlayer
from tiltyard.suites._sources import expand

MAX_LISTED_FAULTS = 10
TRIAL_TASKS = 20  # to find one that the world can play, on which to build each agent


@dataclass
class Run:
    """A run whose input is sound and whose folder is ours."""

    request: RunRequest
    store: Store
    worker: RunWorker
    options: dict[tuple[str, str], Options]  # by agent and world
    faults: list[str] = field(default_factory=list)  # of worlds; their jobs are left undone
    _proving: set[str] = field(default_factory=set)

    def play(self, on_episode: Callable[[Episode], None]) -> None:
        """Do what is left, storing each result as it comes."""
        with closing(execute(self.worker, self._jobs(), workers=self.request.workers)) as results:
            for result in results:
                if isinstance(result, Episode):
                    self.store.add_episode(result)
                    on_episode(result)
                elif isinstance(result, Proof):
                    self.store.add_proof(result)
                    self._proving.remove(result.instance)
                else:
                    self._note(result)

    def _note(self, fault: WorldError) -> None:
        if len(self.faults) < MAX_LISTED_FAULTS and str(fault) not in self.faults:
            self.faults.append(str(fault))

    def _jobs(self) -> Iterator[ProofJob | EpisodeJob]:
        """Walk the run in one fixed order, so that an instance is always proved with one seed."""
        agents = played_agents(self.store.about())
        for entry in self.store.entries():
            task = entry_task(self.store, entry)
            try:
                for number in range(self.request.episodes):
                    for agent in agents:
                        yield from self._jobs_for(task, agent, number)
            except WorldError as fault:
                self._note(fault)

    def _jobs_for(self, task: Task, agent: str, number: int) -> Iterator[ProofJob | EpisodeJob]:
        options = self.options[agent, task.world]
        seed, instance = seed_and_instance(task, number, self.request.seed, options)
        shared: dict[str, Any] = {"instance": instance, "seed": seed, "options": options}
        if instance not in self._proving and not self.store.has_final_proof(instance):
            job = ProofJob(task=task, **shared)
            self._proving.add(instance)
            self.store.add_proof(job.blank(), is_final=False)  # its episodes may arrive first
            yield job
        if not self.store.has_episode(task.name, agent, number):
            yield EpisodeJob(task=task, agent=agent, number=number, **shared)


def entry_task(store: Store, entry: Entry) -> Task:
    task = store.task(entry.task_id)
    return replace(task, name=entry.name, labels=entry.labels, path=Path(entry.path))


def seed_and_instance(task: Task, number: int, run_seed: int, options: Options) -> tuple[int, str]:
    """Return the seed that all agents get for this episode of an entry, and what it settles."""
    seed = derive_seed(run_seed, task.name, task.id, number)
    try:
        with blaming_the_world(task):
            return seed, load_world(task.world).instance_key(task, seed, options)
    except InputError:
        return seed, f"{task.id}-refused"  # its proof and its episodes will say why


@contextmanager
def open_run(request: RunRequest) -> Iterator[Run]:
    """Check the sources, options and agents. Only then is the folder touched."""
    agents = name_agents(request.agents)
    players: dict[tuple[str, str], Player | SupervisedPlayer] = {}
    options: dict[tuple[str, str], Options] = {}
    worker = RunWorker(players=players, prove=request.prove, budget=request.budget)
    with Store.draft() as draft, closing(worker):
        worlds = add_entries(draft, request, request.labels)
        facts: dict[str, dict[str, Any]] = {name: {} for name in agents}
        codes = {(name, w): locate(agent, w) for name, agent in agents.items() for w in worlds}
        for (name, world), code in codes.items():
            kind = Player if code.is_built_in else SupervisedPlayer
            player = players[name, world] = kind(code, request.timeout_s)
            options[name, world], hashes = _try_out(name, player, world, request.env, draft)
            facts[name][world] = {
                "target": code.target,
                "code": hashes,
                "options": options[name, world],
            }
        for name in agents:
            draft.add_agent(name)
        draft.describe(
            versions=versions(worlds),
            command=list(request.command),
            settings=_settings(request),
            env={world: load_world(world).read_options(request.env) for world in worlds},
            players=facts,
        )
        with claim(request.folder, draft) as store:
            yield Run(request, store, worker, options)


def add_entries(draft: Store, request: CheckRequest, labels: Path | None) -> list[str]:
    """Expand the sources into the draft, and return the names of their worlds."""
    worlds: dict[str, None] = {}
    for origin, task in expand(
        request.sources,
        world=request.world,
        sample=request.sample,
        seed=request.seed,
        labels=labels,
    ):
        world = load_world(task.world)
        if world.name not in worlds:
            world.read_options(request.env)  # a misspelt option should not wait for the rest
            worlds[world.name] = None
        add_entry(draft, task, origin)
    if not worlds:
        raise InputError("the sources hold no task. Name a template, a task file or a folder.")
    return list(worlds)


def add_entry(draft: Store, task: Task, origin: str) -> None:
    """Enter a task under its own name, which must be unique and safe as a path."""
    world = load_world(task.world)
    entry = Entry(
        name=task.name,
        world=task.world,
        task_id=task.id,
        path=f"{TASKS_FOLDER}/{task.name}{world.suffixes[0]}",
        origin=origin.encode(errors="replace").decode(),  # a file name may not be Unicode
        labels=task.labels,
    )
    draft.add_entry(entry, world.write(task))


def _try_out(
    name: str, player: Player | SupervisedPlayer, world: str, env: Options, draft: Store
) -> tuple[Options, dict[str, str]]:
    """Load and build an agent. Return the options that it plays under, and its code's hashes."""
    read_options = load_world(world).read_options
    try:
        profile = player.load()
        try:
            options = read_options({**read_options(env), **profile.env_options})
        except InputError as error:
            raise AgentError(f"has env_options that do not fit: {error}") from None
        for entry in islice((e for e in draft.entries() if e.world == world), TRIAL_TASKS):
            try:
                player.prepare(draft.task(entry.task_id), options)
                break
            except (InputError, WorldError):
                continue  # the task's own episodes will say why
    except AgentError as error:
        raise InputError(f"the agent {name} cannot start: it {error}") from None
    return options, profile.code


def _settings(request: RunRequest) -> dict[str, Any]:
    """Return what decides the results, besides the tasks and the agents with their options."""
    names = ("seed", "episodes", "sample", "prove", "budget")
    return {name: getattr(request, name) for name in names}


def versions(worlds: list[str]) -> dict[str, str | int]:
    return {
        "tiltyard": __version__,
        **{name: load_world(name).version for name in worlds},
        "python": platform.python_version(),
        **{name: version(name) for name in ("numpy", "numba", "gymnasium")},
    }
