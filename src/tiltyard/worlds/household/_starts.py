"""The first state of a task's episodes. Copying one is many times quicker than making it."""

from functools import cache, cached_property

import numpy as np

from tiltyard.core._task import Task
from tiltyard.core._world import Options
from tiltyard.worlds.household import _observations as observations
from tiltyard.worlds.household._camera.positions import Positions
from tiltyard.worlds.household._resolver import tools_for
from tiltyard.worlds.household._rules import batch
from tiltyard.worlds.household._rules.stepping import DONE
from tiltyard.worlds.household._rules.tables import STATE_BITS, VERB_NUMBERS
from tiltyard.worlds.household._scene import GOAL_RELATION_BITS, SceneState
from tiltyard.worlds.household._task import HouseholdTask
from tiltyard.worlds.household._terms import PROPERTIES
from tiltyard.worlds.household._verbs import SLOTS

CACHED_BYTES = 256 * 2**20  # of the arrays of tasks that come back
RECENT_TASKS, REMEMBERED_IDS = 40, 100_000

_PREDICATE_BITS = {
    "state": STATE_BITS,
    "relation": GOAL_RELATION_BITS,
    "action": {verb: 1 << number for verb, number in VERB_NUMBERS.items()},
}


class Start:
    """All that the episodes of one task share."""

    def __init__(self, task: Task, options: Options) -> None:
        content: HouseholdTask = task.content
        self.task, nodes, goal = task, content.graph.nodes.values(), content.goal.conditions
        self.scene = scene = SceneState(content.graph, options["dialect"] or content.dialect)
        self.hiding = content.hiding_under(options)
        self.is_hiding = any(self.hiding)
        self.class_names = [node.class_name for node in nodes]
        first = scene.arrays
        table = np.zeros((len(goal), batch.GOAL_COLUMNS), np.int64)
        roles = np.zeros((len(goal), 3, 64 * first.targets.shape[2]), bool)
        for row, members, condition in zip(table, roles, goal, strict=True):
            kind, predicates = condition.kind, condition.predicates
            row[batch.PREDICATE] = observations.PREDICATES.index((kind, predicates[0]))
            row[batch.KIND] = list(_PREDICATE_BITS).index(kind)
            row[batch.BITS] = sum(_PREDICATE_BITS[kind][each] for each in predicates)
            row[batch.BITS] |= batch.FOLLOWS * bool(condition.follows)
            row[batch.IS_SECRET] = self.is_hiding  # until the first observation says otherwise
            tools = tools_for(scene, condition) if options["view"] == "compact" else ()
            for role, ids in enumerate((condition.subjects, condition.targets, tools)):
                members[role, [scene.index[node] for node in ids]] = True
        own = {
            "labels": np.array([_labels(node.class_name, node.properties) for node in nodes]),
            "goal": table,
            "roles": np.packbits(roles, axis=2, bitorder="little").view("<i8"),
        }
        self.rows = [(first._asdict() | own)[name].ravel() for name in batch.Episodes._fields]
        self.record = record = np.zeros(1, batch.RECORD)[0]
        record["nodes"], record["passages"] = len(nodes), len(first.passages)
        record["body_parts"], record["fixtures"] = len(first.body_parts), len(first.fixtures)
        record["conditions"], record["agent"] = len(goal), first.agent
        record["max_steps"] = options["max_steps"] or content.max_steps
        record["dialect"], record["is_stale"] = first.dialect, True
        record["hide_enclosed"], record["hide_other_rooms"] = self.hiding
        if verb := options.get("forbid", "").upper():
            record["forbidden_verbs"] = 1 << VERB_NUMBERS[verb]
            record["forbidden_slots"] = 1 << SLOTS.index((verb, ""))
        record["action"], record["outcome"] = batch.WAIT, DONE

    @cached_property
    def writer(self) -> observations.TextWriter:
        return observations.TextWriter(self.task.content, self.scene, is_hiding=self.is_hiding)

    @cached_property
    def positions(self) -> Positions:
        return Positions(self.task.content.graph)


class StartCache:
    """Keeps the latest few starts, and those of tasks that came back after being dropped (2Q).

    Training returns to its tasks. A run is done with each in turn, and would only fill memory.
    """

    def __init__(self) -> None:
        self._recent: dict[str, Start] = {}
        self._dropped: set[str] = set()
        self._returning: dict[str, Start] = {}
        self._bytes = 0

    def get(self, task_id: str) -> Start | None:
        return self._recent.get(task_id) or self._returning.get(task_id)

    def add(self, start: Start) -> None:
        if self._bytes > CACHED_BYTES:
            self._returning, self._bytes = {}, 0
        if len(self._dropped) > REMEMBERED_IDS:
            self._dropped.clear()
        if start.task.id in self._dropped:
            self._returning[start.task.id] = start
            self._bytes += sum(row.nbytes for row in start.rows)
            return
        self._recent[start.task.id] = start
        if len(self._recent) > RECENT_TASKS:
            self._dropped.add(self._recent.pop(next(iter(self._recent))).task.id)


@cache
def _labels(class_name: str, properties: frozenset[str]) -> tuple[int, int]:
    bits = sum(1 << PROPERTIES.index(name) for name in properties)
    return observations.class_numbers().get(class_name, 0), bits
