"""Given actions, taken again in a simulator with one slot."""

from collections.abc import Iterable, Iterator, Sequence

from tiltyard.core._task import Action, Task
from tiltyard.core._world import Options
from tiltyard.worlds.household._rules import batch
from tiltyard.worlds.household._sim import HouseholdSim, Progress, Report
from tiltyard.worlds.household._verbs import SLOTS, Act


def _loaded(task: Task, options: Options) -> HouseholdSim:
    count = len(task.content.graph.nodes)
    sim = HouseholdSim(1, {**options, "max_nodes": count, "text": False, "camera": False})
    sim.load(0, task, 0)
    return sim


def replay(task: Task, options: Options, actions: Sequence[Action]) -> Iterator[Report]:
    """Take all the actions: a stored plan may go on after its goal is met."""
    if actions:
        yield from map(_loaded(task, options).take, actions)


def play(task: Task, options: Options, actions: Sequence[Action]) -> tuple[list[Act], Progress]:
    """Take the actions up to the episode's end, and return the steps that succeeded."""
    if not actions:
        return [], Progress(options["max_steps"] or task.content.max_steps)
    acts, sim = [], _loaded(task, options)
    for action in actions:
        if act := sim.take(action).act:
            acts.append(act)
        progress = sim.progress()
        if progress.has_passed or not progress.steps_left:
            break
    return acts, progress


def to_compact(
    task: Task, options: Options, earlier: Sequence[Action], actions: Iterable[int]
) -> Iterator[int]:
    """Turn numbers of the full view into those of the compact one, turning pages as needed."""
    sim = _loaded(task, options)
    for action in earlier:
        sim.take(action)
    for node, slot in (divmod(action, len(SLOTS)) for action in actions):
        while node not in sim.shown():
            yield batch.NEXT_PAGE
            sim.take(batch.NEXT_PAGE)
        action = sim.shown().index(node) * len(SLOTS) + slot
        yield action
        sim.take(action)
