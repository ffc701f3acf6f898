"""The episodes of a request, for what plays them as text outside `run`."""

from functools import cache
from typing import NamedTuple

from tiltyard.core._errors import InputError
from tiltyard.core._registry import load_world
from tiltyard.core._task import Task
from tiltyard.core._world import Options
from tiltyard.evaluation._runs.entries import NO_TASK, seed_and_instance
from tiltyard.evaluation._runs.request import Request
from tiltyard.tasks._sources import expand
from tiltyard.worlds._text_env import text_options


class PlannedEpisode(NamedTuple):
    origin: str  # the family, template or file
    task: Task
    seed: int
    instance: str
    options: Options


def plan_episodes(request: Request, family_split: str = "test") -> list[PlannedEpisode]:
    """Return an episode for each task, with the seed of its first in a run, so that they pair."""
    options_of = cache(lambda world: text_options(load_world(world), request.env))
    episodes = []
    for origin, task in expand(request.sources, **request.selection, family_split=family_split):
        options = options_of(task.world)
        seed, instance = seed_and_instance(task, 0, request.seed, options)
        episodes.append(PlannedEpisode(origin, task, seed, instance, options))
    if not episodes:
        raise InputError(NO_TASK)
    return episodes
