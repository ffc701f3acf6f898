"""What an arena's author probably did not intend."""

import math
from collections.abc import Iterator

import numpy as np

from tiltyard.core._errors import Problem
from tiltyard.core._task import Task
from tiltyard.core._world import Options
from tiltyard.worlds.arena._batch import Batch
from tiltyard.worlds.arena._config import PER_OBJECT_KEYS, Arena, Item, flatten
from tiltyard.worlds.arena._falls import falling_things
from tiltyard.worlds.arena._items import Triple
from tiltyard.worlds.arena._prover.bounds import find_shortfall
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.constants import AGENT, AGENT_RADIUS, SIDE, TICK_S, Tag
from tiltyard.worlds.arena._rules.records import NONE
from tiltyard.worlds.arena._things import all_items, clamped_size
from tiltyard.worlds.arena._unity_bugs import Finding, unity_bugs


def lint(task: Task, seed: int, options: Options) -> list[Problem]:
    findings = [(problem.line, problem.message) for problem in task.content.warnings]
    for number, arena in enumerate(task.content.arenas):
        batch = Batch.playing(task, seed, options, number)
        firsts: dict[tuple[int, str], Finding] = {}  # an item's repeats would bury the rest
        for item, index in batch.plan().origins:
            for line, message in _clamped(item, index):
                firsts.setdefault((item.line, message), (line, message))
        findings += firsts.values()
        findings += [*_left_out(batch), *_agent_faults(arena, batch), *_endless(arena, batch)]
        findings += [*_toppling(batch), *_idle_operations(arena), *_extra_objects(arena)]
    findings += unity_bugs(task.content, has_rays=options["useRayCasts"])
    findings += _pass_mark_faults(task, seed, options)
    ordered = sorted(dict.fromkeys(findings), key=lambda finding: finding[0] or 0)
    return [Problem(message, task.path, line) for line, message in ordered]


def _clamped(item: Item, index: int) -> Iterator[Finding]:
    kind, size = item.kind, item.entry("sizes", index, None)
    if size and not kind.has_fixed_size and kind.change == const.STEADY and min(size) >= 0:
        actual = clamped_size(kind, size)
        # A ball's size is its x alone, and a height of 0 is how everyone writes a flat zone.
        is_flat_zone = kind.role > const.GOAL and not size[1]
        axes = [0] if kind.shape == const.SPHERE else [0, 2] if is_flat_zone else [0, 1, 2]
        if any(size[axis] != actual[axis] for axis in axes):
            message = (
                f"the size {_triple(size)} is clamped to {_triple(actual)}. Keep a {item.name} "
                f"between {_triple(kind.smallest)} and {_triple(kind.largest)}."
            )
            yield item.line_of("sizes", index), message
    x, _, z = item.entry("positions", index, (1, 0, 1))
    if kind.role == const.PLAYER and (max(x, z) >= SIDE or 0 in (x, z)):
        cause = "an Agent on or past the fence starts at (1, 0, 1)."
        yield item.line_of("positions", index), f"{cause} Keep x and z from 0.5 to 39.5."


def _left_out(batch: Batch) -> Iterator[Finding]:
    origins, sim = batch.plan().origins, batch.slot_tables()
    for number in np.flatnonzero(~sim.things["is_placed"] & ~sim.things["is_removed"]):
        thing, (item, index) = sim.things[number], origins[number]
        if thing["role"] == const.PLAYER or thing["anchor"] != NONE:
            continue
        cause = "it reaches outside the arena"
        if thing["blocker"] != NONE:
            other, other_index = origins[thing["blocker"]]
            other_line = other.line_of("positions", other_index)
            cause = f"it overlaps the {other.name} on line {other_line}"
        x, _, z = item.entry("positions", index, (-1, 0, -1))
        if min(x, z) < 0:
            cause = "none of 20 random places is free. Use fewer or smaller objects"
        else:
            cause += ". Move it or make it smaller"
        message = f"this {item.name} cannot be placed and is left out: {cause}."
        if not thing["is_from_operation"]:
            message += " Unity 4.3.1 would leave it in the corner at the origin."
        yield item.line_of("positions", index), message


def _toppling(batch: Batch) -> Iterator[Finding]:
    origins, sim = batch.plan().origins, batch.slot_tables()
    falling = falling_things(sim).tolist()
    for number in np.flatnonzero(sim.things["topples"]).tolist():
        item, index = origins[number]
        here = "Its fall may end differently in Unity"
        if number not in falling:
            here = "It stays upright here, unlike in Unity"
        message = (
            f"this {item.name} has no steady support under its centre, so it may topple. {here}, "
            "so the task is never called impossible. Try it there, or set it on a level support."
        )
        yield item.line_of("positions", index), message


def _idle_operations(arena: Arena) -> Iterator[Finding]:
    for item in all_items(arena.items):
        operations = item.values.get("operations", ())
        if item.kind.tag != Tag.PILLAR_BUTTON:
            if operations and item.kind.role != const.DATA_ZONE:
                cause = f"a {item.name} runs no operations."
                yield item.line, f"{cause} Give them to a DataZone or a SpawnerButton."
        elif not operations and not item.values.get("rewardNames"):
            cause = "this button does nothing, as there is no default reward."
            yield item.line, f"{cause} Give it `operations` or `rewardNames`."
        elif any(each.code == const.GRANT_PER_TICK for each in flatten(operations)):
            cause = "!grantContinuousReward has no effect on a button."
            yield item.line, f"{cause} Use !grantReward, or a DataZone."


def _extra_objects(arena: Arena) -> Iterator[Finding]:
    """Find lists of settings that are longer than those of places, turns, sizes and colours."""
    for item in all_items(arena.items):
        key = max(PER_OBJECT_KEYS, key=lambda key: len(item.values.get(key, ())))
        if item.count > 1 and key not in PER_OBJECT_KEYS[:4] and item.kind.role != const.PLAYER:
            cause = f"`{key}` has {item.count} entries, so this item makes {item.count} objects"
            fix = "Shorten the list, or give each a position."
            yield item.line_of(key, 0), f"{cause}, some at random places. {fix}"


def _agent_faults(arena: Arena, batch: Batch) -> Iterator[Finding]:
    for item in [item for item in arena.items if item.kind.role == const.PLAYER][1:]:
        yield item.line, "an arena has one Agent, so this one is left out. Remove it."
    sim = batch.slot_tables()
    if sim.bodies[AGENT]["y"] > sim.things[AGENT]["y"] + AGENT_RADIUS + 0.1:
        yield arena.line, "the Agent finds no free place and starts on top of something. List it."


def _endless(arena: Arena, batch: Batch) -> Iterator[Finding]:
    rules = batch.slot_tables().rules[0]
    cut = f"episodes are cut off after {rules['last_tick'] * TICK_S:,.0f} s"
    if arena.first:
        if arena.time_limit not in (0, arena.first.time_limit):
            cause = f"merged arenas keep the first one's time limit of {arena.first.time_limit}"
            yield arena.line, f"{cause}, so this one has no effect. Make them equal."
    elif not arena.time_limit:
        yield arena.line, f"there is no time limit, so waiting is free and {cut}. Set `timeLimit`."
    elif rules["last_tick"] * rules["tick_cost"] < 1:
        yield arena.line, f"{cut}, before the time limit. Lower `timeLimit`."


def _pass_mark_faults(task: Task, seed: int, options: Options) -> Iterator[Finding]:
    if shortfall := find_shortfall(task, seed, options, by_reach=False):
        arena = task.content.arenas[shortfall.arena]
        message = (
            f"the pass mark of {arena.pass_mark:g} is out of reach: no episode can end with more "
            f"than {shortfall.total:g}. Lower it, or add reward."
        )
        if shortfall.total == -math.inf:
            cause = "nothing leads on to the merged arena."
            message = f"{cause} Add a goal or an `!endEpisode` that leaves some health."
        yield arena.pass_mark_line, message
        return
    idle = Batch.playing(task, seed, options)
    while idle.status()["outcome"] == const.RUNNING:
        idle.play(np.zeros(1000, np.int64))
    if idle.has_passed():
        message = (
            f"doing nothing passes, with a reward of {idle.status()['reward']:.3g}. "
            "Raise the pass mark, or make the reward depend on acting."
        )
        yield task.content.arenas[-1].pass_mark_line, message


def _triple(values: Triple) -> str:
    return f"({', '.join(f'{value:g}' for value in values)})"
