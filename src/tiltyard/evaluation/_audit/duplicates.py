"""Finding tasks that repeat an earlier one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tiltyard.core import _yaml as yaml
from tiltyard.core._identity import canonical, hash_text
from tiltyard.core._registry import STRUCTURED_SUFFIXES, load_world
from tiltyard.core._source import Source
from tiltyard.core._task import Task


class Fingerprint(NamedTuple):
    task: Task
    instance: str  # from `World.instance_key`
    behaviour: str  # a hash of its proof and of how the trivial episodes ended


def find_duplicates(prints: Sequence[Fingerprint]) -> Iterator[tuple[str, Task]]:
    """Yield the name of each task that repeats an earlier one, with that one.

    Ids already ignore spelling, but not the order of a file's parts, which can matter. So tasks
    with two ids are the same only if they differ in nothing but that order, and behave alike.
    """
    alike = Counter(each.behaviour for each in prints)
    by_instance: dict[tuple[str, str], Task] = {}
    by_parts: dict[tuple[str, str], Task] = {}
    for task, instance, behaviour in prints:
        first = by_instance.setdefault((task.world, instance), task)
        if first is task and alike[behaviour] > 1:  # only then is it worth parsing
            twin = by_parts.setdefault((behaviour, _unordered_id(task)), task)
            first = task if twin.id == task.id else twin  # with one id, a seed set them apart
        if first is not task:
            yield task.name, first


def _unordered_id(task: Task) -> str:
    world = load_world(task.world)
    if world.suffixes[0] not in STRUCTURED_SUFFIXES:
        return task.id
    return _unordered(Source(world.write(task), Path(f"task{world.suffixes[0]}")).yaml)


def _unordered(node: yaml.Node) -> str:
    """Hash a tree with each list of mappings sorted. Other lists are vectors or rows."""
    if isinstance(node, yaml.Mapping):
        parts = [f"{key.text}: {_unordered(value)}" for key, value in node.pairs]
    elif isinstance(node, yaml.Sequence) and all(isinstance(n, yaml.Mapping) for n in node.items):
        parts = [_unordered(item) for item in node.items]
    else:
        return canonical(node)
    return hash_text(f"{node.tag} {sorted(parts)}")
