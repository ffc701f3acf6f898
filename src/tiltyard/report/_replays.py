"""Choosing which episodes the page can afford to replay, and drawing them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np

from tiltyard.agents._player import Transcript
from tiltyard.core._drawing import Drawing
from tiltyard.core._errors import InputError
from tiltyard.core._redaction import redact
from tiltyard.core._registry import load_world
from tiltyard.core._task import Task
from tiltyard.evaluation._analysis.outcomes import Outcomes
from tiltyard.evaluation._analysis.statistics import Codes
from tiltyard.evaluation._explain.bisection import present_rules
from tiltyard.evaluation._runs.replay import Replayer, RulesChangedError
from tiltyard.evaluation._store.records import EpisodeRecord, Explanation, Proof
from tiltyard.evaluation._store.store import Store
from tiltyard.report._conversations import conversation_lines
from tiltyard.report._labels import Labels
from tiltyard.report._packing import Interner, pack, pack_drawing

MAX_BYTES = 8_000_000  # of packed drawings; the task table needs room too
# Drawing is the serial tail of a run. It is counted in poses, so that no clock shapes the page.
MAX_WORK = 1_000_000  # for a small run, so that it can have all its replays
SMALL_RUN = 400  # episodes
MIN_FRACTION = 0.2  # of MAX_WORK: larger runs get less and less, since their figures take time too

_WORK_PER_DRAWING = 300  # what setting one up costs, in poses
_WORK_PER_SHAPE = 10


@dataclass(slots=True)
class Replays:
    """Packed drawings, and for what was drawn the codes of its scenery and motion."""

    packed: Interner[str] = field(default_factory=Interner)
    of_episode: dict[int, list[int]] = field(default_factory=dict)  # by row of the outcomes
    of_proof: dict[int, list[int]] = field(default_factory=dict)  # by instance
    rescues: dict[int, tuple[Explanation, list[int]]] = field(default_factory=dict)  # by row
    conversations: dict[int, int] = field(default_factory=dict)  # by row
    size: int = 0
    work: int = 0
    allowance: int = 0  # of work
    left_out: int = 0  # episodes
    fault: str | None = None  # the first cause of leaving one out, other than lack of room

    def add(self, drawing: Drawing) -> list[int]:
        parts = pack_drawing(drawing)
        self.size += sum(len(part) for part in parts if part not in self.packed.codes)
        shapes = len(drawing.background) + sum(len(figure.shapes) for figure in drawing.figures)
        poses = max(sum(len(figure.poses) for figure in drawing.figures), drawing.frame_count)
        self.work += _WORK_PER_DRAWING + _WORK_PER_SHAPE * shapes + poses
        return [self.packed.add(part) for part in parts]

    def add_conversation(self, transcript: Transcript) -> int:
        packed = pack(conversation_lines(transcript))
        self.size += len(packed) * (packed not in self.packed.codes)
        return self.packed.add(packed)

    def is_full(self) -> bool:
        return self.size >= MAX_BYTES or self.work >= self.allowance


def draw_replays(store: Store, outcomes: Outcomes, source_of_entry: Codes) -> Replays:
    episodes = len(outcomes.agent)
    allowance = round(MAX_WORK * max(SMALL_RUN / max(episodes, SMALL_RUN), MIN_FRACTION))
    replays, replayer = Replays(left_out=episodes, allowance=allowance), Replayer(store)
    for rows in _trials_by_priority(outcomes, source_of_entry):
        if replays.is_full():
            break
        entry = store.entry(outcomes.entries[outcomes.entry[rows[0]]])
        assert entry is not None
        for row in rows:
            try:
                if not replays.is_full():
                    _draw_row(store, replayer, replayer.task(entry.task_id), outcomes, row, replays)
            except Exception as error:  # the rates must not be lost over a picture
                cause = str(error) if isinstance(error, InputError) else repr(error)
                replays.fault = replays.fault or redact(cause)
                replays.work += _WORK_PER_DRAWING
    return replays


def rows_by_priority(store: Store, outcomes: Outcomes) -> Iterator[int]:
    """Yield the outcomes' rows in the order in which they get replays."""
    return chain.from_iterable(_trials_by_priority(outcomes, Labels(store.entries()).source))


def draw_proof(task: Task, proof: Proof) -> Drawing:
    """Draw the solution if there is one, or else the task with the verdict's argument."""
    world, actions = load_world(task.world), proof.verdict.solution or ()
    return world.draw(task, proof.seed, world.read_options(proof.options), actions, proof.verdict)


def draw_episode(task: Task, episode: EpisodeRecord) -> Drawing:
    world = load_world(task.world)
    options = world.read_options(episode.options)  # a later version may have more
    return world.draw(task, episode.seed, options, episode.actions or ())


def _draw_row(
    store: Store, replayer: Replayer, task: Task, outcomes: Outcomes, row: int, replays: Replays
) -> None:
    _, episode = outcomes.records(store, row)
    instance = int(outcomes.instance[row])
    if instance not in replays.of_proof:
        proof = store.proof(episode.instance)
        try:
            replayer.check_proof(task, proof)
        except RulesChangedError as error:  # the task is still worth showing
            replays.fault = replays.fault or str(error)
            proof = replace(proof, verdict=replace(proof.verdict, solution=None))
        replays.of_proof[instance] = replays.add(draw_proof(task, proof))
    if transcript := store.transcript(episode):
        replays.conversations[row] = replays.add_conversation(transcript)
    if episode.actions or transcript:
        replayer.check_episode(task, episode)
        replays.of_episode[row] = replays.add(draw_episode(task, episode))
        if (found := store.explanation(episode)) and found.rules == present_rules(task):
            rescued = (*(episode.actions or ())[: found.winnable_until], *found.rescue)
            drawing = draw_episode(task, replace(episode, actions=rescued))
            replays.rescues[row] = found, replays.add(drawing)
    else:
        replays.work += _WORK_PER_SHAPE  # looking it up is work too
    replays.left_out -= 1


def _trials_by_priority(outcomes: Outcomes, source_of_entry: Codes) -> Iterator[list[int]]:
    """Yield the rows of all agents' episodes on one entry and seed, the most telling first.

    Every entry gets a turn before any gets a second. Within a round, failures on solvable tasks
    come first, and the sources alternate.
    """
    _, first_row, trial = np.unique(outcomes.trials(), return_index=True, return_inverse=True)
    is_dull = np.bincount(trial, outcomes.solvable_failures()) == 0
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
