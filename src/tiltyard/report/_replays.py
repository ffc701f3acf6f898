"""Choosing which episodes the page can afford to replay, and drawing them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tiltyard.core._drawing import Drawing
from tiltyard.core._errors import InputError
from tiltyard.core._records import Entry, Episode, Proof
from tiltyard.core._registry import load_world
from tiltyard.core._store import Store
from tiltyard.core._task import Task
from tiltyard.evaluation._statistics import Codes, Outcomes
from tiltyard.report._packing import Pool, pack_drawing

MAX_DRAWINGS = 4000  # bounds the time to build the page
MAX_BYTES = 12_000_000  # of packed drawings; the task table needs room too


@dataclass(slots=True)
class Replays:
    """Packed drawings, and for what was drawn the codes of its scenery and motion."""

    packed: Pool[str] = field(default_factory=Pool)
    of_episode: dict[int, list[int]] = field(default_factory=dict)  # by row of the outcomes
    of_proof: dict[int, list[int]] = field(default_factory=dict)  # by instance
    size: int = 0
    left_out: int = 0  # episodes
    fault: str | None = None  # the first cause of leaving one out, other than lack of room

    def add(self, drawing: Drawing) -> list[int]:
        parts = pack_drawing(drawing)
        self.size += sum(len(part) for part in parts if part not in self.packed.codes)
        return [self.packed.add(part) for part in parts]


def draw_replays(store: Store, outcomes: Outcomes, source_of_entry: Codes) -> Replays:
    replays, about = Replays(left_out=len(outcomes.agent)), store.about()
    for code, rows in _affordable_rows(outcomes, source_of_entry).items():
        if replays.size >= MAX_BYTES:
            break
        entry = store.entry(outcomes.entries[code])
        assert entry is not None
        try:
            check_rules(about, entry.world)
            _draw_entry(store, entry, outcomes, rows, replays)
        except Exception as error:  # the rates must not be lost over a picture
            cause = str(error) if isinstance(error, InputError) else repr(error)
            replays.fault = replays.fault or cause
    return replays


def draw_proof(task: Task, proof: Proof) -> Drawing:
    """Draw the solution if there is one, or else the task with the verdict's argument."""
    actions = proof.verdict.solution or ()
    return load_world(task.world).draw(task, proof.seed, proof.options, actions, proof.verdict)


def draw_episode(task: Task, episode: Episode) -> Drawing:
    return load_world(task.world).draw(task, episode.seed, episode.options, episode.actions or ())


def check_rules(about: dict[str, Any], world: str) -> None:
    """Refuse to replay actions under rules other than those they were taken under."""
    installed = load_world(world).version
    stored = about.get("versions", {}).get(world, installed)
    if stored != installed:
        raise InputError(
            f"the run used version {stored} of the world {world}, and version {installed} is "
            "installed, so its actions would replay differently. Install the run's version."
        )


def _draw_entry(
    store: Store, entry: Entry, outcomes: Outcomes, rows: set[int], replays: Replays
) -> None:
    task = store.task(entry.task_id)
    first_row = int(np.searchsorted(outcomes.entry, outcomes.entry[min(rows)]))
    for row, episode in enumerate(store.episodes(entry=entry.name), first_row):
        if row not in rows or replays.size >= MAX_BYTES:
            continue
        instance = int(outcomes.instance[row])
        if instance not in replays.of_proof:
            drawing = draw_proof(task, store.proof(episode.instance))
            replays.of_proof[instance] = replays.add(drawing)
        if episode.actions:
            replays.of_episode[row] = replays.add(draw_episode(task, episode))
        replays.left_out -= 1


def _affordable_rows(outcomes: Outcomes, source_of_entry: Codes) -> dict[int, set[int]]:
    """Return the rows to draw, by entry, the most telling entries first."""
    chosen: dict[int, set[int]] = {}
    instances: set[int] = set()
    episodes = 0
    for rows in _trials_by_priority(outcomes, source_of_entry):
        if episodes + len(instances) >= MAX_DRAWINGS:
            break
        chosen.setdefault(int(outcomes.entry[rows[0]]), set()).update(rows)
        instances.update(outcomes.instance[rows].tolist())
        episodes += len(rows)
    return chosen


def _trials_by_priority(outcomes: Outcomes, source_of_entry: Codes) -> Iterator[list[int]]:
    """Yield the rows of all agents' episodes on one entry and seed, the most telling first.

    Every entry gets a turn before any gets a second. Within a round, failures on solvable tasks
    come first, and the sources alternate.
    """
    _, first_row, trial = np.unique(outcomes.trials(), return_index=True, return_inverse=True)
    failed = outcomes.has_verdict("solvable") & outcomes.finished & ~outcomes.passed
    is_dull = np.bincount(trial, failed) == 0
    entry = outcomes.entry[first_row]
    turn = _places(entry, is_dull)
    place_in_source = _places(source_of_entry[entry], turn * 2 + is_dull)
    rows = np.argsort(trial, kind="stable")
    ends = np.cumsum(np.bincount(trial), dtype=np.int64)
    for chosen in np.lexsort((place_in_source, is_dull, turn)):
        yield rows[ends[chosen - 1] if chosen else 0 : ends[chosen]].tolist()


def _places(group: Codes, key: Any) -> Codes:
    """Return each item's place, from 0, when its group is sorted by `key`."""
    order = np.lexsort((key, group))
    places = np.empty_like(order)
    places[order] = np.arange(len(order)) - np.searchsorted(group[order], group[order])
    return places
