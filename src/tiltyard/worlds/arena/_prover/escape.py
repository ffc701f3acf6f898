"""Tries every way to play the next moments, for an agent that is about to lose.

The other searches hold each action for several steps, so they neither find a narrow escape nor
prove that there is none.
"""

import math
from typing import NamedTuple

import numpy as np

from tiltyard.core._kernels import kernel
from tiltyard.worlds.arena._batch import Batch
from tiltyard.worlds.arena._rules.constants import ACTION_COUNT, RUNNING
from tiltyard.worlds.arena._rules.records import NONE, States, Table, Tables
from tiltyard.worlds.arena._rules.rules import has_passed, step
from tiltyard.worlds.arena._rules.stepping import restore_state, save_state, tables_at

HORIZON_TICKS = 30  # enough to brake from top speed


class Escape(NamedTuple):
    actions: list[int]  # that pass, or outlast the horizon; empty if none were found
    is_doomed: bool  # whatever the agent does


def find_escape(batch: Batch, max_steps: int) -> Escape:
    """Search from slot 0's state, braking first. The batch is left as it was found."""
    now = batch.snapshot()
    depth = math.ceil(HORIZON_TICKS / int(batch.tables.rules[0, 0]["period"]))
    actions = np.zeros(depth, np.int64)
    count = _depth_first(batch.tables, batch.empty_states(depth), actions, max_steps)
    batch.restore(now)
    return Escape(actions[: max(count, 0)].tolist(), is_doomed=count == 0)


@kernel
def _depth_first(batch: Tables, states: States, actions: Table, max_steps: int) -> int:
    """Return how many of `actions` make an escape: 0 if there is none, or NONE on giving up."""
    sim, depth = tables_at(batch, 0), 0
    save_state(sim, states, 0)
    for _ in range(max_steps):
        restore_state(sim, states, depth)
        step(sim, actions[depth])
        is_running = sim.status[0].outcome == RUNNING
        if has_passed(sim) or (is_running and depth + 1 == len(actions)):
            return depth + 1
        if is_running:
            depth += 1
            save_state(sim, states, depth)
            actions[depth] = 0
            continue
        while actions[depth] == ACTION_COUNT - 1:
            if depth == 0:
                return 0
            depth -= 1
        actions[depth] += 1
    return NONE
