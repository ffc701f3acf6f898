"""Bugs of Animal-AI 4.3.1 that are not reproduced here, and what they do to a config."""

from collections.abc import Iterator

from tiltyard.worlds.arena._config import Arena, Config, Item, flatten
from tiltyard.worlds.arena._items import OLDER_NAMES
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.constants import Tag
from tiltyard.worlds.arena._things import Change, all_items, change_of, reward_place, unity_change

Finding = tuple[int, str]  # line and message

_UNITY = "in Unity 4.3.1"
_EMISSIONS = {
    "SpawnerTree": "10 goals, one every 1.5 s from 2 s on",
    "SpawnerDispenserTall": "10 goals, one every 0.5 s",
    "SpawnerContainerShort": "1 goal",
}


def unity_bugs(config: Config, *, has_rays: bool = False) -> Iterator[Finding]:
    """Say what Unity would do where that differs. Tags beyond its 12 matter only with rays."""
    for arena in config.arenas:
        for item in all_items(arena.items):
            for message in (*_goal_bugs(item), *_device_bugs(item)):
                yield item.line, message
            is_untagged = has_rays and item.kind.tag > Tag.SIGN
            if is_untagged or item.kind.change == const.CHANGES_SIZE:
                effect = f"{_UNITY} a {item.name} stops rays but sets no tag, unlike here."
                yield item.line, f"{effect} Give agents the camera if they must recognise it."
        yield from _bad_multi_count(arena)


def _goal_bugs(item: Item) -> Iterator[str]:
    for index in range(item.count if item.kind.change == const.CHANGES_VALUE else 0):
        here, there = change_of(item, index), unity_change(item, index)
        if here != there:
            yield (
                f"{_UNITY} a {item.name} never ripens: its reward {_course(there)}, while here it "
                f"{_course(here)}. A GrowGoal rises in both."
            )
            return


def _course(change: Change) -> str:
    if change.initial == change.final:
        return f"stays at {change.initial:g}"
    return f"goes from {change.initial:g} to {change.final:g}"


def _device_bugs(item: Item) -> Iterator[str]:
    if emission := _EMISSIONS.get(OLDER_NAMES.get(item.name, item.name)):
        yield (
            f"{_UNITY} a {item.name} ignores all its keys but `timesBetweenDoorOpens`, and emits "
            f"{emission}. Here the keys apply. List the goals if results must compare."
        )
    is_button = item.kind.tag == Tag.PILLAR_BUTTON
    operations = flatten(item.values.get("operations", ()))
    has_limit = any(each.code == const.LIMIT and each.amount > 0 for each in operations)
    fix = "Load the config anew for each episode there."
    if has_limit and (is_button or item.kind.role == const.DATA_ZONE):
        yield f"{_UNITY} a !limitedInvocationsOperation stays used up in later episodes. {fix}"
    if is_button and _gains_by_drawing_twice(item):
        yield (
            f"{_UNITY} a press draws from `rewardNames` once more for each time that the arena "
            f"has been played before. {fix}"
        )


def _gains_by_drawing_twice(button: Item) -> bool:
    """A second reward is dropped if the first is sure to have taken its place."""
    if not button.values.get("rewardNames"):
        return False
    x, _, z = reward_place(button)
    is_limited = max(button.values.get("maxRewardCounts") or (-1,)) >= 0
    return min(x, z) < 0 or is_limited or button.values.get("spawnProbability", 1) < 1


def _bad_multi_count(arena: Arena) -> Iterator[Finding]:
    """The count matters only if the episode can go on after a positive goal."""
    kinds = [item.kind for item in arena.items]
    has_food = any(k.count_rule == const.ALL_GOOD_GOALS or k.spawn_every_s for k in kinds)
    bad = next((item for item in arena.items if item.kind.count_rule == const.ALL_BAD_MULTIS), None)
    if bad and (has_food or arena.first):
        message = (
            "a BadGoalMulti ends the episode once as many positive goals are collected as there "
            f"are BadGoalMultis. But {_UNITY} those of all earlier episodes count too, so it soon "
            "stops doing so. Use a BadGoal if it must."
        )
        yield bad.line, message
