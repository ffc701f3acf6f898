"""Arenas side by side, as the simulator, the prover and the pictures all hold them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from tiltyard.core._identity import derive_seed
from tiltyard.core._task import Task
from tiltyard.core._world import Options
from tiltyard.worlds.arena._blueprint import ArenaPlan
from tiltyard.worlds.arena._config import Arena
from tiltyard.worlds.arena._falls import plan_falls
from tiltyard.worlds.arena._restrictions import plan_without, switched_off
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.records import TABLE_TYPES, Record, States, Table, Tables
from tiltyard.worlds.arena._rules.stepping import load, restore_state, roll_out


class ChainLink(NamedTuple):
    """Which arena of which episode a slot is playing."""

    task: Task
    seed: int
    number: int
    without: tuple[str, ...] = ()  # the options that are switched off

    @property
    def arena(self) -> Arena:
        arena: Arena = self.task.content.arenas[self.number]
        return arena

    @property
    def plan(self) -> ArenaPlan:
        return plan_without(self.task.content.arenas[self.number], self.without)


class Snapshot(NamedTuple):
    link: ChainLink
    state: States  # just one


class Batch:
    def __init__(self, size: int, options: Options) -> None:
        self.tables = Tables(*(np.zeros((size, 1), dtype) for dtype in TABLE_TYPES))
        self._outcomes, self._rewards = self.tables.status["outcome"], self.tables.status["reward"]
        self.links: dict[int, ChainLink] = {}
        self._room = (1,) * len(self.tables)
        self._period, self._is_hard = options["decisionPeriod"], options["hardTimeLimit"]

    @classmethod
    def playing(cls, task: Task, seed: int, options: Options, arena: int = 0) -> "Batch":
        batch = cls(1, options)
        batch.start(0, ChainLink(task, seed, arena, switched_off(options)))
        return batch

    @classmethod
    def resuming(cls, snapshot: Snapshot, options: Options) -> "Batch":
        batch = cls(1, options)
        batch.restore(snapshot)
        return batch

    def start(self, slot: int, link: ChainLink) -> None:
        arena, plan = link.arena, link.plan
        if any(map(int.__gt__, plan.sizes, self._room)):
            self._make_room(plan.sizes)
        seed = arena.random_seed or link.seed
        seed = derive_seed(seed, link.number) if link.number else seed % 2**63
        has_toppling = load(self.tables, slot, plan.blueprint, seed, self._period, self._is_hard)
        self.links[slot] = link
        if has_toppling:
            poses = plan_falls(self.slot_tables(slot)).ravel()
            if len(poses) > self._room[-1]:
                self._make_room((*plan.sizes[:-1], len(poses)))
            self.tables.poses[slot, : len(poses)].view(np.uint8)[:] = poses.view(np.uint8)

    def continue_chain(self, slot: int) -> bool:
        """After a pass, go on to any merged arena, with the same reward, health and counters."""
        link = self.links[slot]
        if not (link.arena.merges_next and self._has_passed_arena(slot)):
            return False
        before = self.status(slot).copy()
        self.start(slot, link._replace(number=link.number + 1))
        status = self.status(slot)
        for name in ("reward", "health", "collected", "heat"):
            status[name] = before[name]
        status["earlier_ticks"] = before["earlier_ticks"] + before["tick"]
        return True

    def has_passed(self, slot: int = 0) -> bool:
        return not self.links[slot].arena.merges_next and self._has_passed_arena(slot)

    def status(self, slot: int = 0) -> Record:
        return self.tables.status[slot, 0]

    def plan(self, slot: int = 0) -> ArenaPlan:
        return self.links[slot].plan

    def slot_tables(self, slot: int = 0) -> Tables:
        """Return one slot's tables, as views cut to the rows in use."""
        sizes = self.plan(slot).sizes
        sim = Tables(*(table[slot, :size] for table, size in zip(self.tables, sizes, strict=True)))
        return sim._replace(parts=sim.parts[:-1], poses=self.tables.poses[slot])

    def layout(self, slot: int = 0) -> bytes:
        """Return the random values drawn at reset, as far as they affect play."""
        sim = self.slot_tables(slot)
        things = sim.things[sim.things["is_placed"]]
        turns = things["rotation"] * ((things["role"] != const.GOAL) | things["bounces"])
        columns = (things["x"], things["y"], things["z"], things["size"], turns)
        draws_later = (sim.operations["code"] == const.PICK_ONE).any()
        tables = (np.column_stack(columns), sim.things["is_placed"], sim.rules["hold_ticks"])
        return b"".join(t.tobytes() for t in (*tables, sim.status["random"] * draws_later))

    def snapshot(self, slot: int = 0) -> Snapshot:
        sim = self.slot_tables(slot)
        state = States(sim.status.copy(), sim.bodies[None].copy(), sim.latches[None].copy())
        return Snapshot(self.links[slot], state)

    def restore(self, snapshot: Snapshot, slot: int = 0) -> None:
        if self.links.get(slot) != snapshot.link:
            self.start(slot, snapshot.link)
        restore_state(self.slot_tables(slot), snapshot.state, 0)

    def empty_states(self, count: int) -> States:
        """Return room for states of slot 0."""
        sizes, tables = Tables(*self.plan().sizes), self.tables
        return States(
            np.empty(count, tables.status.dtype),
            np.empty((count, sizes.bodies), tables.bodies.dtype),
            np.empty((count, sizes.latches), tables.latches.dtype),
        )

    def roll_out(self, actions: Sequence[int] | Table) -> States:
        """Play actions in slot 0 until they run out or the arena ends. Return the states."""
        states = self.empty_states(len(actions))
        played = roll_out(self.tables, np.array(actions, np.int64), states)
        return States(*(table[:played] for table in states))

    def play(self, actions: Sequence[int] | Table) -> int:
        """Play actions in slot 0, on through merged arenas. Return how many were played."""
        played = 0
        while played < len(actions) and self.status()["outcome"] == const.RUNNING:
            played += len(self.roll_out(actions[played : played + 1000]).statuses)
            self.continue_chain(0)
        return played

    @contextmanager
    def allowing_leaps(self, can_leap: bool) -> Iterator[None]:
        """Forbid leaps in slot 0's arena for a while, unless `can_leap`. It never allows more."""
        rules = self.tables.rules[0, 0]
        before = bool(rules["forbids_leaps"])
        rules["forbids_leaps"] = before or not can_leap
        try:
            yield
        finally:
            rules["forbids_leaps"] = before

    def _has_passed_arena(self, slot: int) -> bool:
        arena, outcome = self.links[slot].arena, self._outcomes[slot, 0]
        if arena.merges_next and (outcome != const.FINISHED or self.status(slot)["health"] <= 0):
            return False
        is_enough = self._rewards[slot, 0] >= arena.least_total - const.REWARD_TOLERANCE
        return bool(outcome not in (const.RUNNING, const.LEAPT) and is_enough)

    def _make_room(self, sizes: Sequence[int]) -> None:
        pairs = zip(sizes, self._room, strict=True)
        self._room = tuple(max(new, old * 3 // 2) if new > old else old for new, old in pairs)
        tables = []
        for old, room in zip(self.tables, self._room, strict=True):
            tables.append(old if old.shape[1] == room else np.zeros((len(old), room), old.dtype))
            if self.links and tables[-1] is not old:  # as bytes: records copy field by field
                tables[-1].view(np.uint8)[:, : old[0].nbytes] = old.view(np.uint8)
        self.tables = Tables(*tables)
