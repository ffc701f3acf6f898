"""Entering tasks in a store, and the seeds with which each entry is played."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tiltyard.agents._faults import blaming_the_world
from tiltyard.core._errors import InputError
from tiltyard.core._identity import derive_seed
from tiltyard.core._registry import load_world
from tiltyard.core._task import Task
from tiltyard.core._world import Options, SharesScenes
from tiltyard.evaluation._runs.folder import TASKS_FOLDER
from tiltyard.evaluation._runs.jobs import REFUSED
from tiltyard.evaluation._runs.request import Request
from tiltyard.evaluation._store.records import Entry
from tiltyard.evaluation._store.store import Store
from tiltyard.tasks._sources import expand

NO_TASK = "the sources hold no task. Name a template, a task file or a folder."


def add_entries(draft: Store, request: Request, labels: Path | None) -> list[str]:
    """Expand the sources into the draft, and return the names of their worlds."""
    worlds: dict[str, None] = {}
    for origin, task in expand(request.sources, **request.selection, labels=labels):
        world = load_world(task.world)
        if world.name not in worlds:
            world.read_options(request.env)  # a misspelt option should not wait for the rest
            worlds[world.name] = None
        add_entry(draft, task, origin)
    if not worlds:
        raise InputError(NO_TASK)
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
        seed=task.seed,
    )
    scene = world.scene_text(task) if isinstance(world, SharesScenes) else None
    draft.add_entry(entry, world.write(task), scene)


def entry_task(store: Store, entry: Entry) -> Task:
    task = store.task(entry.task_id)
    return replace(
        task, name=entry.name, labels=entry.labels, seed=entry.seed, path=Path(entry.path)
    )


def round_robin(number: int, run_seeds: Sequence[int]) -> tuple[int, int]:
    """Return an episode's number under its run seed, and that seed. The seeds take turns."""
    return number // len(run_seeds), run_seeds[number % len(run_seeds)]


def agent_seed(task: Task, number: int, run_seed: int) -> int:
    """Return the episode's seed, except where a recorded one would make its episodes copies."""
    drawn = derive_seed(run_seed, task.name, task.id, number)
    return task.seed_or(drawn) if (number, run_seed) == (0, 0) else drawn


def seed_and_instance(task: Task, number: int, run_seed: int, options: Options) -> tuple[int, str]:
    """Return the seed that all agents get for this episode of an entry, and what it settles."""
    seed = task.seed_or(derive_seed(run_seed, task.name, task.id, number))
    try:
        with blaming_the_world(task):
            return seed, load_world(task.world).instance_key(task, seed, options)
    except InputError:
        return seed, task.id + REFUSED  # its proof and its episodes will say why
