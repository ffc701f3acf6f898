"""Unity's log of ticks, `ObservationLogs/Observations_*.csv`, read as episodes.

The log lacks each episode's last tick, and so the reward that ended it. The next episode's first
row names the item, and the config gives its value, or bounds on it.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from tiltyard.core._errors import InputError
from tiltyard.core._task import Task
from tiltyard.worlds.arena._config import Arena, Config, Item, flatten
from tiltyard.worlds.arena._items import KINDS, OLDER_NAMES, RANDOM_TRIPLE
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.constants import Tag
from tiltyard.worlds.arena._things import (
    all_items,
    change_of,
    clamped_size,
    operations_of,
    unity_change,
)

COLUMNS = ("episode", "step", "health", "reward", "collectedrewardtype")

_OPERATION = "End Episode Operation"
# Unity starts the next episode by itself, and a client's reset abandons it some ticks later.
_MAX_IDLE_TICKS = 50
_TICK_TRAVEL = 0.6  # at the agent's top speed, with room for rounding
_AGE_DOUBT_TICKS = 3  # about when Unity starts and reads a changing goal
_GRANTS = (const.GRANT, const.GRANT_PER_TICK)
_UNBOUNDED = (-math.inf, math.inf)


class LoggedTick(NamedTuple):
    line: int
    episode: int
    step: int
    health: float
    reward: float  # so far
    item: str  # touched since the previous row, or empty
    arena: int | None
    x: float | None
    z: float | None


class LoggedEpisode(NamedTuple):
    first: LoggedTick
    last: LoggedTick
    item: str  # that ended it, or empty
    health_loss: float  # in its last logged tick

    @property
    def is_finished(self) -> bool:
        return bool(self.item) or self.last.health <= 1.5 * self.health_loss


def split_episodes(ticks: Sequence[LoggedTick]) -> tuple[list[LoggedEpisode], list[int]]:
    """Return the episodes that count, and the first lines of those that do not.

    An unfinished one counts if it was reset after some play: a client that gives up on a lost
    agent would otherwise raise its rate.
    """
    starts = [
        row
        for row, (before, tick) in enumerate(pairwise(ticks), 1)
        if tick.episode != before.episode or tick.step <= before.step
    ]
    episodes, left_out = [], []
    for start, end in pairwise([0, *starts, len(ticks)]):
        first, last = ticks[start], ticks[end - 1]
        # Logs that were joined end to end count from 1 again.
        has_next = end < len(ticks) and ticks[end].episode == last.episode + 1
        loss = ticks[max(end - 2, start)].health - last.health
        episode = LoggedEpisode(first, last, ticks[end].item if has_next else "", loss)
        if episode.is_finished or (has_next and last.step > _MAX_IDLE_TICKS):
            episodes.append(episode)
        else:
            left_out.append(first.line)
    return episodes, left_out


def arenas_of(task: Task) -> Sequence[Arena]:
    if not isinstance(task.content, Config):
        cause = f"the table is Unity's log of steps, and {task.name} is a {task.world} task."
        raise InputError(f"{cause} Name the config that was played with --tasks.")
    return task.content.arenas


def ends_part_way(episode: LoggedEpisode, task: Task) -> bool:
    """Tell whether the episode ended before the last of its merged arenas, and so failed."""
    first, last = episode.first.arena, episode.last.arena
    if first is None or last is None or not episode.is_finished:
        return False
    return 0 <= last - first < len(arenas_of(task)) - 1


def total_reward(episode: LoggedEpisode, task: Task) -> tuple[float, float]:
    """Return the least and the greatest total that the log and the config allow."""
    arenas = arenas_of(task)
    merged = (episode.last.arena or 0) - (episode.first.arena or 0)
    if not episode.is_finished or not 0 <= merged < len(arenas):
        return _UNBOUNDED
    limit = arenas[0].time_limit * const.TICKS_PER_TIME_UNIT
    cost = 1 / limit if limit else 0.0
    heat = max(const.HOT_ZONE_FACTOR * cost, const.LEAST_HOT_COST)
    total = episode.last.reward - cost
    if not episode.item:
        total -= heat * (episode.health_loss / 100 > cost + heat / 2)
        return total, total
    # Without arenaID, any arena of a chain may have been the last.
    ending = arenas if episode.last.arena is None else [arenas[merged]]
    items = [item for arena in ending for item in arena.items]
    if not (values := _values(episode, items, is_first=not ending[-1].first)):
        return _UNBOUNDED
    may_be_hot = any(item.kind.role == const.HOT_ZONE for item in items)
    return total + min(values) - heat * may_be_hot, total + max(values)


def _values(episode: LoggedEpisode, listed: Sequence[Item], *, is_first: bool) -> list[float]:
    """Return values between which the ending item's lies, or none if there is no such item.

    In the first arena of a chain, a listed goal is as old as the episode.
    """
    items = list(all_items(listed))
    operations = [each for item in items for each in flatten(operations_of(item))]
    if episode.item == _OPERATION:
        ends = [op.amount for op in operations if op.code == const.END]
        grants = [op.amount for op in operations if op.code in _GRANTS]
        losses, gains = sum(min(x, 0) for x in grants), sum(max(x, 0) for x in grants)
        # A grant alone ends an episode only by emptying health.
        return [end + more for end in ends + [0.0] * (losses < 0) for more in (losses, gains)]
    kind = KINDS.get(episode.item)
    if kind is None or kind.role not in (const.GOAL, const.DEATH_ZONE):
        return []
    if kind.role == const.DEATH_ZONE:
        return [-1.0]
    name = _newer(episode.item)
    age = episode.last.step if is_first else None
    goals = _within_reach(_objects(listed, name), episode.last)
    values = [value for goal in goals for value in _goal_values(*goal, age)]
    spawned = _objects([each.item for each in operations if each.item], name)
    values += [value for goal in spawned for value in _goal_values(*goal)]
    if name == "GoodGoalMulti" and any(item.kind.tag == Tag.GOAL_SPAWNER for item in items):
        values += [0.0, kind.largest[0]]
    return [kind.sign * value for value in values]


def _newer(name: str) -> str:
    return OLDER_NAMES.get(name, name)


def _objects(items: Sequence[Item], name: str) -> list[tuple[Item, int]]:
    return [(item, n) for item in items if _newer(item.name) == name for n in range(item.count)]


def _goal_values(goal: Item, index: int, age_ticks: int | None = None) -> list[float]:
    """Return values between which a goal's lies, without its sign."""
    kind = goal.kind
    if kind.change == const.STEADY:
        size = clamped_size(kind, goal.entry("sizes", index, RANDOM_TRIPLE))[0]
        sizes = (size,) if size >= 0 else (kind.smallest[0], kind.largest[0])
        return [const.SIZE_FACTOR * size for size in sizes]
    # The log does not say whether its build of Unity lets goals ripen.
    changes = change_of(goal, index), unity_change(goal, index)
    if age_ticks is None:
        return [value for change in changes for value in (change.initial, change.final)]
    ages = age_ticks - _AGE_DOUBT_TICKS, age_ticks + _AGE_DOUBT_TICKS
    return [change.value_at(age) for change in changes for age in ages]


def _within_reach(goals: list[tuple[Item, int]], last: LoggedTick) -> list[tuple[Item, int]]:
    """Keep the goals that the agent was touching, if all rest at known places until the end."""
    near = []
    for goal, index in goals:
        x, y, z = goal.entry("positions", index, RANDOM_TRIPLE)
        is_fixed = not goal.kind.bounces and y == 0 and min(x, z) >= 0
        if not is_fixed or last.x is None or last.z is None:
            return goals
        reach = max(_goal_values(goal, index)) / 2 + const.AGENT_RADIUS + _TICK_TRAVEL
        if math.hypot(x - last.x, z - last.z) <= reach:
            near.append((goal, index))
    return near or goals
