"""Telling whether a seed matters to a task."""

from tiltyard.core._registry import load_world
from tiltyard.core._task import Task
from tiltyard.core._world import Options

SEEDS_TRIED = 32


def has_random_parts(task: Task, options: Options) -> bool:
    """Tell whether the seed changes what actions achieve. A random colour does not."""
    world = load_world(task.world)
    first = world.instance_key(task, 0, options)
    return any(world.instance_key(task, seed, options) != first for seed in range(1, SEEDS_TRIED))
