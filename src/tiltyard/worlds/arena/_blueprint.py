"""An arena's config, laid out as the tables that the kernels start episodes from."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from tiltyard.core._errors import InputError, Problem
from tiltyard.worlds.arena._config import Arena, Item, Operation
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules import records
from tiltyard.worlds.arena._rules.constants import AGENT, Tag
from tiltyard.worlds.arena._rules.records import NONE, Blueprint, Table
from tiltyard.worlds.arena._rules.shapes import PART_COUNTS
from tiltyard.worlds.arena._things import (
    DEFAULT_BUTTON_S,
    MOST_TICKS,
    describe,
    fruit_of,
    operations_of,
    symbol_cells,
    ticks,
)

Row: TypeAlias = dict[str, Any]

SPAWN_COPIES = 32  # so many goals from one source can lie in the arena at once
MAX_THINGS = 20_000  # spawned copies included
# Every episode ends, even with no time limit or an endless supply of food.
LEAST_EPISODE_CAP_TICKS = 15_000
EPISODE_CAP_IN_TIME_LIMITS = 10

_UNLINKED: Row = {"body": NONE, "latch": NONE, "anchor": NONE, "bearer": NONE}


class ArenaPlan(NamedTuple):
    blueprint: Blueprint
    origins: tuple[tuple[Item, int], ...]  # each thing's item, and which of its objects it is
    sizes: tuple[int, ...]  # rows needed in each table
    zones: dict[int, str]  # the names of data zones, by latch


_PLANS: WeakKeyDictionary[Arena, ArenaPlan] = WeakKeyDictionary()


def plan_of(arena: Arena) -> ArenaPlan:
    if arena not in _PLANS:
        _PLANS[arena] = _BlueprintBuilder(arena).plan()
    return _PLANS[arena]


class _BlueprintBuilder:
    def __init__(self, arena: Arena) -> None:
        self._arena = arena
        self._things: list[Row] = []
        self._origins: list[tuple[Item, int]] = []
        self._triggers: list[Row] = []
        self._operations: list[Row] = []
        self._shared: dict[int, Row] = {}  # where each item's operations are, by its id
        self._cells: list[int] = []
        self._latch_count = 0

    def plan(self) -> ArenaPlan:
        arena = self._arena
        agent = next((item for item in arena.items if item.kind.role == const.PLAYER), None)
        agent_choices = max(1, len(agent.values.get("positions", ()))) if agent else 1
        for index in range(agent_choices):
            self._add_thing(agent or Item("Agent", arena.line, {}), index, body=AGENT)
        for item in arena.items:
            for index in range(0 if item.kind.role == const.PLAYER else item.count):
                self._add_thing(item, index)
        # Devices add the things they spawn, which may be devices in turn.
        number = 0
        while number < len(self._things):
            self._add_device(number)
            number += 1
        self._mark_spawned_endings()
        full_ticks = arena.charged_time_limit * const.TICKS_PER_TIME_UNIT
        limit_ticks = min(full_ticks, MOST_TICKS)
        cap = max(LEAST_EPISODE_CAP_TICKS, EPISODE_CAP_IN_TIME_LIMITS * limit_ticks)
        rules: Row = self._number_bodies_and_parts() | {
            "tick_cost": 1 / full_ticks if full_ticks else 0,
            "pass_mark": arena.least_total,
            "merges_next": arena.merges_next,
            "follows_arena": arena.first is not None,
            "limit_ticks": limit_ticks,
            "last_tick": min(cap + max(t["delay_ticks"] for t in self._things), MOST_TICKS),
            "agent_choices": agent_choices,
            "places_agent_last": agent is None,
            "thing_count": len(self._things),
            "latch_count": self._latch_count,
            "trigger_count": len(self._triggers),
            "operation_count": len(self._operations),
            "blackout_count": len(arena.blackouts),
        }
        blueprint = Blueprint(
            _table([rules], records.RULES),
            _table(self._things, records.THING),
            _table(self._triggers, records.TRIGGER),
            _table(self._operations, records.OPERATION),
            np.array(arena.blackouts, np.int64) * const.TICKS_PER_TIME_UNIT,
            np.array(self._cells, np.uint8),
        )
        parts = rules["part_count"] + 1
        sizes = (1, 1, rules["body_count"], parts, parts, len(self._things), self._latch_count)
        zones = {}
        for trigger in blueprint.triggers[blueprint.triggers["cause"] == const.ON_ENTRY]:
            item, _ = self._origins[trigger["thing"]]
            zones[int(trigger["latch"])] = item.entry("triggerZoneID", 0, item.name)
        all_sizes = (*sizes, *map(len, blueprint[2:]), 0)  # poses get room when a wall topples
        return ArenaPlan(blueprint, tuple(self._origins), all_sizes, zones)

    def _add_thing(self, item: Item, index: int, **extra: Any) -> None:
        if len(self._things) >= MAX_THINGS:
            limit = f"{MAX_THINGS:,} objects, counting those it can spawn"
            raise InputError(Problem(f"the arena is over the limit of {limit}.", line=item.line))
        row = _UNLINKED | describe(item, index) | extra
        if item.kind.tag == Tag.SIGN:
            cells = symbol_cells(item.entry("symbolNames", index, "default")) or [[const.DARK]]
            row |= {"first_cell": len(self._cells), "cell_rows": len(cells)}
            row["cell_columns"] = len(cells[0])
            self._cells += [cell for line in cells for cell in line]
        self._things.append(row)
        self._origins.append((item, index))

    def _mark_spawned_endings(self) -> None:
        """A good multi goal from an operation ends the episode, unless a spawner counts it in."""
        if all(thing["anchor"] == NONE for thing in self._things):
            for thing in self._things:
                thing["ends_episode"] |= thing["is_counted"] and "is_from_operation" in thing

    def _number_bodies_and_parts(self) -> Row:
        def having(*roles: int) -> list[Row]:
            return [thing for thing in self._things if thing["role"] in roles]

        balls, blocks = having(const.GOAL), having(const.BLOCK)
        for body, thing in enumerate(balls + blocks, AGENT + 1):
            thing["body"] = body
        parts = solid_count = 0
        for thing in sorted(self._things, key=lambda thing: thing["role"] > const.GOAL):
            thing["first_part"] = parts
            thing["part_end"] = parts = parts + PART_COUNTS[thing["shape"]]
            solid_count = parts if thing["role"] <= const.GOAL else solid_count
        return {
            "ball_end": 1 + len(balls),
            "body_count": 1 + len(balls) + len(blocks),
            "solid_count": solid_count,
            "part_count": parts,
        }

    def _new_latch(self) -> int:
        self._latch_count += 1
        return self._latch_count - 1

    def _add_device(self, thing: int) -> None:
        item, index = self._origins[thing]
        if item.kind.role == const.DATA_ZONE:
            self._add_trigger(const.ON_ENTRY, thing, self._shared_operations(item))
        elif item.kind.tag == Tag.PILLAR_BUTTON:
            delay = ticks(item.entry("moveDurations", index, DEFAULT_BUTTON_S))
            period = max(1, ticks(item.entry("resetDurations", index, DEFAULT_BUTTON_S)))
            operations = self._shared_operations(item)
            self._add_trigger(const.ON_TOUCH, thing, operations, delay=delay, period=period)
        elif item.kind.spawn_every_s:
            self._add_spawner(thing, item, index)

    def _add_spawner(self, thing: int, item: Item, index: int) -> None:
        def seconds(key: str) -> float:
            return max(0.0, float(item.entry(key, index, 0)))

        limit = max(-1, int(item.entry("spawnCounts", index, -1)))
        every = seconds("timesBetweenSpawns") or item.kind.spawn_every_s
        # A goal counts from its emission, even if a door keeps it in for longer.
        emission = (const.EMIT, 0.0, 0.0)
        door = (const.SPAWN, seconds("doorDelays"), seconds("timesBetweenDoorOpens"))
        for code, start, period in (emission, door):
            self._add_trigger(
                const.ON_TIMER,
                thing,
                self._operation_list([Operation(code)]),
                start=ticks(max(start, seconds("delays"))),
                period=max(1, ticks(max(period, every))),
                limit=limit,
            )
        copies = min(limit, SPAWN_COPIES) if limit >= 0 else SPAWN_COPIES
        self._operations[-1] |= {"first": len(self._things), "count": 1, "copies": copies}
        goal, ripening = fruit_of(item, index)
        for _ in range(copies):
            self._add_thing(goal, 0, is_dormant=True, anchor=thing, **ripening)

    def _add_trigger(self, cause: int, thing: int, operations: Row, **timing: int) -> None:
        trigger = {"cause": cause, "thing": thing, "latch": self._new_latch()}
        self._triggers.append(trigger | operations | timing)

    def _shared_operations(self, item: Item) -> Row:
        """An item's objects run the same operations, so each can undo what another toggled."""
        if id(item) not in self._shared:
            self._shared[id(item)] = self._operation_list(operations_of(item))
        return self._shared[id(item)]

    def _operation_list(self, operations: Sequence[Operation]) -> Row:
        first = self._add_operations(operations)
        return {"first_operation": first, "operation_count": len(operations)}

    def _add_operations(self, siblings: Sequence[Operation], weights: Sequence[float] = ()) -> int:
        """Add operations side by side, then all below them. Return the first one's index."""
        first = len(self._operations)
        rows: list[Row] = [
            {"code": sibling.code, "amount": sibling.amount, "latch": self._new_latch()}
            for sibling in siblings
        ]
        self._operations += rows
        totals = list(accumulate(weights))
        for row, total in zip(rows, totals, strict=False):
            row["weight"] = total / totals[-1]
        for row, sibling in zip(rows, siblings, strict=True):
            if sibling.children:
                row["first"] = self._add_operations(sibling.children, sibling.weights)
                row["count"] = len(sibling.children)
            elif sibling.item:
                row |= self._add_spawnable(sibling, sibling.item)
        return first

    def _add_spawnable(self, operation: Operation, item: Item) -> Row:
        is_body = item.kind.role in (const.GOAL, const.BLOCK)
        is_single = operation.code == const.TOGGLE or item.kind.role != const.GOAL
        copies = 1 if is_single else math.ceil(SPAWN_COPIES / item.count)
        flags = {"is_dormant": not operation.starts_present, "is_from_operation": True}
        first = len(self._things)
        for _ in range(copies):
            for index in range(item.count):
                latch = NONE if is_body else self._new_latch()
                self._add_thing(item, index, latch=latch, **flags)
        return {"first": first, "count": item.count, "copies": copies}


def _table(rows: Sequence[Row], dtype: np.dtype[np.void]) -> Table:
    names = dtype.names or ()
    return np.array([tuple([row.get(name, 0) for name in names]) for row in rows], dtype)
