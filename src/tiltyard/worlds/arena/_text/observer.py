"""What the agent has seen since it was last told, put within a budget of tokens."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tiltyard.worlds.arena._batch import Batch
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._text.sight import IN_SIGHT, UNSEEN, look
from tiltyard.worlds.arena._text.wording import (
    Sighting,
    ball_sighting,
    count_tokens,
    solid_sighting,
)

IN_SIGHT_HEADING, GLIMPSED_HEADING = "In sight:", "Seen on the way, now out of sight:"
DARK = "It is dark."
BLOCKED = "Something stopped you short."
WAS_DARK = "The lights were out for a time."
NEXT_ARENA = "You are in the next arena."
HELD = "You are held still for now."
MORE_NEW = "wait 0 seconds to hear of them"
LEADING_GOALS = 3  # the nearest in sight, which are told whatever else is new
NOTE_TOKENS = 36  # for the headings, and the note on what is left out


class _Entry(NamedTuple):
    thing: int
    sighting: Sighting
    is_ball: bool
    is_in_sight: bool
    is_new: bool  # or changed since it was told


class Observer:
    """Watches one arena for the agent of one slot."""

    def __init__(self, batch: Batch, slot: int) -> None:
        self._batch, self._slot, self.link = batch, slot, batch.links[slot]
        sim = batch.slot_tables(slot)
        self._things, self._origins = sim.things.copy(), batch.plan(slot).origins
        self._parts, self._bodies = sim.parts.copy(), sim.bodies.copy()  # as last seen
        self._marks = np.zeros(len(sim.things), np.int64)
        self._ticks = np.zeros(len(sim.things), np.int64)  # at which each was last seen
        self._told: dict[int, Sighting] = {}

    def glance(self) -> bool:
        """Note what is in sight. Tell whether it is dark."""
        is_dark = look(self._batch.tables, self._slot, self._marks, self._parts, self._bodies)
        self._ticks[self._marks == IN_SIGHT] = self._batch.status(self._slot)["tick"]
        return is_dark

    def report(self, tokens: int) -> list[str]:
        """Return lines on what is seen. What is new and finds no room is kept for the next."""
        is_dark, listed, left_out = self.glance(), list[_Entry](), list[_Entry]()
        names, tokens = set(), tokens - NOTE_TOKENS
        for entry in self._entries():
            name, details = entry.sighting
            group = name, entry.is_in_sight
            tokens -= count_tokens(f"; {details}" if group in names else f"\n{name}: {details}")
            names.add(group)
            if tokens >= 0 or not listed:
                listed.append(entry)
                self._told[entry.thing] = entry.sighting
            else:
                left_out.append(entry)
        pending = [entry.thing for entry in left_out if entry.is_new]
        self._marks[np.isin(np.arange(len(self._marks)), pending, invert=True)] = UNSEEN
        in_sight = _grouped(entry.sighting for entry in listed if entry.is_in_sight)
        glimpsed = _grouped(entry.sighting for entry in listed if not entry.is_in_sight)
        lines = [DARK] if is_dark else [IN_SIGHT_HEADING, *in_sight] if in_sight else []
        if not lines and not any(entry.is_in_sight for entry in left_out):
            lines = ["Only the fence is in sight."]
        lines += [GLIMPSED_HEADING, *glimpsed] if glimpsed else []
        if pending:
            lines.append(f"And {len(pending)} more new: {MORE_NEW}.")
        elif left_out:
            lines.append(f"And {len(left_out)} more in sight, as told before.")
        return lines

    def _entries(self) -> list[_Entry]:
        """Return what is in sight or new, in the order of its claim to be told."""
        bodies = self._batch.tables.bodies[self._slot, : len(self._bodies)]
        self._marks[bodies["thing"][~bodies["is_present"]]] = UNSEEN  # goals that were taken
        entries = [self._entry(thing) for thing in np.flatnonzero(self._marks).tolist()]
        entries = [entry for entry in entries if entry.is_in_sight or entry.is_new]
        entries.sort(key=lambda entry: self._distance(entry.thing))
        leading = [entry for entry in entries if entry.is_ball and entry.is_in_sight]
        del leading[LEADING_GOALS:]
        return sorted(entries, key=lambda e: (e not in leading, not e.is_new, not e.is_ball))

    def _entry(self, index: int) -> _Entry:
        thing, origin = self._things[index], self._origins[index]
        if is_ball := bool(thing["role"] == const.GOAL):
            sighting = ball_sighting(thing, self._bodies[thing["body"]], origin, self._ticks[index])
        else:
            parts = self._parts[thing["first_part"] : thing["part_end"]]
            sighting = solid_sighting(thing, parts, origin)
        is_new = self._told.get(index) != sighting
        return _Entry(index, sighting, is_ball, bool(self._marks[index] == IN_SIGHT), is_new)

    def _distance(self, index: int) -> float:
        thing, agent = self._things[index], self._batch.tables.bodies[self._slot, const.AGENT]
        if thing["role"] == const.GOAL:
            ball = self._bodies[thing["body"]]
            return math.hypot(ball["x"] - agent["x"], ball["z"] - agent["z"])
        part = self._parts[thing["first_part"]]
        gaps = (max(part[f"min_{a}"] - agent[a], agent[a] - part[f"max_{a}"], 0) for a in "xz")
        return math.hypot(*gaps)


def _grouped(sightings: Iterable[Sighting]) -> list[str]:
    groups: dict[str, list[str]] = {}
    for name, details in sightings:
        groups.setdefault(name, []).append(details)
    return [f"{name}: {'; '.join(details)}" for name, details in groups.items()]
