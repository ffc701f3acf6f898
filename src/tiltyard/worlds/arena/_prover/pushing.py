"""An over-estimate of where blocks can be pushed, and of the goals that they can set rolling.

The argument holds while everything that moves stays on the floor. A block's part then holds a
disc, which passes no wall, and the part lies within a margin of where such discs can go. Whatever
is within that margin may be set moving in turn.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tiltyard.worlds.arena._prover import flood as grid
from tiltyard.worlds.arena._prover.ceiling import ON_THE_FLOOR
from tiltyard.worlds.arena._prover.flood import CELL, SLACK, Mask, is_level
from tiltyard.worlds.arena._prover.forecast import Forecast
from tiltyard.worlds.arena._prover.reach import FLUSH, Reach, clearance, fixed_solids
from tiltyard.worlds.arena._rules.blocks import MAX_BLOCK_OVERLAP
from tiltyard.worlds.arena._rules.constants import AGENT, AGENT_RADIUS
from tiltyard.worlds.arena._rules.records import NONE, Record, Table

# Both are over twice BLOCK_SUBSTEP, since a collision can speed a block up within a tick.
LONGEST_SUBSTEP = 0.4
HIGHEST_STEP = 0.4  # that a block might ride up
GAP = 0.05  # things this close may touch
TRACK_GRAIN = 0.2  # a moving ball's places are rounded to this


class Disc(NamedTuple):
    """A ball or a block's part, as the flood sees it."""

    radius: float
    margin: float  # from the disc's centre, within which it may touch things
    top: float
    lowest_wall: float  # a solid whose top is lower may lift it
    highest_gap: float  # a solid whose bottom is higher may let it through


class Region(NamedTuple):
    """Where a disc's centre can go."""

    disc: Disc
    cells: Mask

    def touches_part(self, part: Record) -> bool:
        margin = self.disc.margin + GAP + SLACK
        window, distance = grid.around_part(part, margin)
        is_low = part["min_y"] < self.disc.top + GAP
        return bool(is_low and self.cells[window][distance <= margin].any())

    def touches_ball(self, x: float, y: float, z: float, radius: float) -> bool:
        margin = self.disc.margin + GAP + radius
        window, distance = grid.around_point(x, z, margin)
        is_low = y - radius < self.disc.top + GAP
        return bool(is_low and self.cells[window][distance <= margin].any())


def find_regions(future: Forecast, reach: Reach) -> dict[int, list[Region]] | None:
    """Return where each body that can be set moving may go, or None if one may leave the floor.

    `reach` must count on no death, since blocks may hurl the agent past it.
    """
    sim = future.scenery.slot_tables()
    solids, parts = fixed_solids(sim), sim.parts[sim.parts["is_present"]]
    can_land_on_one = any(
        reach.height_beside(p) > ON_THE_FLOOR for p in parts[parts["body"] != NONE]
    )
    if can_land_on_one or not reach.stays_down or solids["drop"].any():
        return None
    ball_end = sim.rules[0]["ball_end"]
    bodies = [b for b in range(AGENT + 1, len(sim.bodies)) if sim.bodies[b]["is_present"]]
    blocks = {body: parts[parts["body"] == body] for body in bodies if body >= ball_end}
    places = {body: places_of(future.bodies[:, body]) for body in bodies if body < ball_end}
    regions: dict[int, list[Region]] = {}
    known: list[Region] = []
    waiting = {body for body, own in blocks.items() if any(map(reach.touches, own))}
    while waiting:
        body = waiting.pop()
        if not _stays_on_floor(future, body, blocks.get(body), reach.tick):
            return None
        regions[body] = []
        for disc, x, z in _discs(sim.bodies[body], blocks.get(body)):
            cell = int(x / CELL), int(z / CELL)
            region = next((r for r in known if r.disc == disc and r.cells[cell]), None)
            if region is None:
                known.append(region := _flood(disc, x, z, solids))
                lifts = solids[~is_level(solids) | (solids["max_y"] < disc.lowest_wall)]
                if any(map(region.touches_part, lifts)):
                    return None
                waiting |= _touched(region, blocks, places) - regions.keys()
            regions[body].append(region)
    # A ball rides up a smaller ball or a low block, and so does the agent.
    radii = {float(sim.bodies[body]["radius"]) for body in regions if body in places}
    tops = [part["max_y"] for body in regions if body in blocks for part in blocks[body]]
    highest_centre = max([ON_THE_FLOOR, *radii])
    can_ride = len(radii) > 1 or min(tops, default=math.inf) < highest_centre - FLUSH
    return None if can_ride else regions


def places_of(track: Table) -> list[list[float]]:
    """Return balls, as x, y, z and radius, that cover a ball's track or lie straight below it."""
    places = np.column_stack([track[name] for name in ("x", "y", "z", "radius")])
    if not np.ptp(places[:, [0, 2]], axis=0).any():
        return [[places[0, 0], places[:, 1].min(), places[0, 2], places[:, 3].max()]]
    places = np.unique(np.round(places / TRACK_GRAIN), axis=0) * TRACK_GRAIN
    places[:, 3] += TRACK_GRAIN * (1 + math.sqrt(3)) / 2
    return list(places.tolist())


def _touched(
    region: Region, blocks: dict[int, Table], places: dict[int, list[list[float]]]
) -> set[int]:
    return {body for body, own in blocks.items() if any(map(region.touches_part, own))} | {
        body for body, own in places.items() if any(region.touches_ball(*place) for place in own)
    }


def _stays_on_floor(future: Forecast, body: int, parts: Table | None, tick: int) -> bool:
    track = future.track_from(body, tick)
    if parts is None:
        return bool(not track["changes_size"][0] and (track["y"] < track["radius"] + 0.03).all())
    return bool(np.ptp(track["y"]) < 0.01 and (parts["min_y"] < 0.01).all())


def _discs(body: Record, parts: Table | None) -> Iterator[tuple[Disc, float, float]]:
    """Yield a body's discs, each with its x and z."""
    if parts is None:
        radius = float(body["radius"])
        yield Disc(radius, radius, 2 * radius, radius - FLUSH, radius), body["x"], body["z"]
        return
    for part in parts:
        radius, top = float(min(part["half_x"], part["half_z"])), float(part["max_y"])
        yield (
            Disc(radius, radius * math.sqrt(2), top, HIGHEST_STEP, top - GAP),
            part["x"],
            part["z"],
        )


def _flood(disc: Disc, x: float, z: float, solids: Table) -> Region:
    substep = LONGEST_SUBSTEP * max(1.0, disc.radius + AGENT_RADIUS)  # large balls take long ones
    nearest = clearance(max(0.0, disc.radius - MAX_BLOCK_OVERLAP), substep)
    blocked = grid.fence_mask(nearest)
    is_wall = (solids["max_y"] >= disc.lowest_wall) & (solids["min_y"] <= disc.highest_gap)
    for wall in solids[is_wall & is_level(solids)]:
        window, distance = grid.around_part(wall, nearest)
        blocked[window] |= distance + SLACK < nearest
    return Region(disc, grid.flood(blocked, x, z) != grid.UNREACHED)
