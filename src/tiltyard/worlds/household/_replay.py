"""Given actions, taken again in a simulator with one slot."""

from collections.abc import Iterable, Iterator, Sequence

from tiltyard.core._task import Action, Task
from tiltyard.core._world import Options
from tiltyard.worlds.household._rules import batch
from tiltyard.worlds.household._sim import HouseholdSim, Report
from tiltyard.worlds.household._verbs import SLOTS


def replay(task: Task, options: Options, actions: Sequence[Action]) -> Iterator[Report]:
    """Take all the actions: a stored plan may go on after its goal is met."""
    if actions:
        count = len(task.content.graph.nodes)
        sim = HouseholdSim(1, {**options, "max_nodes": count, "text": False, "camera": False})
        sim.load(0, task, 0)
        yield from map(sim.take, actions)


def to_compact(task: Task, options: Options, actions: Iterable[int]) -> Iterator[int]:
    """Turn numbers of the full view into those of the compact one, turning pages as needed."""
    sim = HouseholdSim(1, {**options, "camera": False})
    sim.load(0, task, 0)
    for node, slot in (divmod(action, len(SLOTS)) for action in actions):
        while node not in sim.shown():
            yield batch.NEXT_PAGE
            sim.take(batch.NEXT_PAGE)
        action = sim.shown().index(node) * len(SLOTS) + slot
        yield action
        sim.take(action)
