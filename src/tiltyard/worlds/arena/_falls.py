"""The falls of an arena's toppling walls, worked out once, as the arena starts."""

import math
from functools import lru_cache

import numpy as np

from tiltyard.worlds.arena._rules import toppling
from tiltyard.worlds.arena._rules.constants import BOX, GRAVITY, TICK_S
from tiltyard.worlds.arena._rules.records import PART, Record, Table, Tables

MAX_WALLS = 64  # any more stay upright
MAX_TOPPLE_S = 10.0  # after the longest drop
CLEARLY_LOWER = 0.01


def falling_things(sim: Tables) -> Table:
    """Return the indices of the things that are made to topple. A ramp cannot pitch, so none is."""
    return np.flatnonzero(sim.things["topples"] & (sim.things["shape"] == BOX))[:MAX_WALLS]


def poses_of(sim: Tables, thing: Record) -> Table:
    """Return a toppling wall's part at every tick of its fall."""
    return sim.poses[thing["first_pose"] :][: sim.rules[0]["topple_ticks"] + 1]


def plan_falls(sim: Tables) -> Table:
    """Return `poses[wall, tick]` for an arena that has just been loaded, and set it to use them."""
    rules, things = sim.rules[0], falling_things(sim)
    walls = sim.things["first_part"][things]
    solids = sim.parts[: rules["solid_count"]]
    solids["topples"][walls] = True
    landed = solids.copy()
    landed["drop"][walls] = 0.0
    for key in ("y", "min_y", "max_y"):
        landed[key] -= landed["drop"]
    landed["is_present"][walls] = True  # one that appears later is then seen where it has got to
    is_there = landed["is_present"]
    bearers = sim.things["bearer"][landed["thing"]]
    poses = _falls(landed[is_there].tobytes(), tuple(bearers[is_there].tolist()))
    ticks = poses.shape[1] - 1
    is_shown = solids["is_present"][walls]
    solids[walls[is_shown]] = poses[is_shown, 0]
    sim.things["first_pose"][things] = np.arange(len(things)) * (ticks + 1)
    rules["topple_ticks"], rules["has_moving_parts"] = ticks, True
    # The clock of falling walls runs until a free fall has come this far.
    rules["longest_drop"] = max(rules["longest_drop"], GRAVITY / 2 * ((ticks - 0.5) * TICK_S) ** 2)
    return poses


@lru_cache(maxsize=16)
def _falls(solids: bytes, bearer_of_part: tuple[int, ...]) -> Table:
    """Let each wall fall across its thickness, or else along its length if it gets lower so."""
    parts, bearers = np.frombuffer(solids, PART), np.array(bearer_of_part, np.int64)
    walls = parts[parts["topples"]]
    is_turned = walls["half_z"] < walls["half_x"]
    poses = _simulate(parts, bearers, is_turned)
    on_walls = np.isin(bearers[parts["topples"]], walls["thing"])
    for may_turn in (~on_walls, on_walls):
        if may_turn.any():
            other = _simulate(parts, bearers, is_turned ^ may_turn)
            is_better = may_turn & (other["y"][:, -1] < poses["y"][:, -1] - CLEARLY_LOWER)
            if is_better.any():
                is_turned = is_turned ^ is_better
                poses = _simulate(parts, bearers, is_turned)
    return poses


def _simulate(parts: Table, bearers: Table, is_turned: Table) -> Table:
    """Return `poses[wall, tick]`. A wall falls along its x axis or, if turned, its z axis."""
    parts = parts.copy()
    walls = np.zeros(len(is_turned), toppling.WALL)
    walls["part"] = np.flatnonzero(parts["topples"])
    for index in walls["part"][is_turned]:
        part = parts[index]
        part["half_x"], part["half_z"] = part["half_z"], part["half_x"]
        part["cos"], part["sin"] = -part["sin"], part["cos"]
    seconds = math.sqrt(2 * parts["y"][walls["part"]].max() / GRAVITY) + MAX_TOPPLE_S
    poses = np.zeros((int(seconds / TICK_S), len(walls)), PART)
    points = np.zeros(toppling.MAX_POINTS, toppling.POINT)
    contacts = np.zeros(toppling.MAX_PART_CONTACTS * len(parts), toppling.CONTACT)
    last = toppling.topple(walls, parts, bearers, points, contacts, poses)
    return poses[: last + 1].T.copy()
