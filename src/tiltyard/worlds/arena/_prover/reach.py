"""An over-estimate of where the agent can get, and how soon. Unlike the navigator, it is sound.

The argument: the agent's centre stays below a ceiling, which only the edges and slopes that it
can touch may raise, and only near them. Below that ceiling some places are surely inside a wall
or surely deadly. A flood of all other places holds every path that the agent could take.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tiltyard.worlds.arena._prover import ceiling as ceilings
from tiltyard.worlds.arena._prover import flood as grid
from tiltyard.worlds.arena._prover.ceiling import EASING_HEIGHT, LONGEST_TICK, ON_THE_FLOOR
from tiltyard.worlds.arena._prover.flood import CELL, CELLS, MIDDLES, SLACK, Lengths, Mask, is_level
from tiltyard.worlds.arena._prover.footing import Footing
from tiltyard.worlds.arena._rules import constants as const
from tiltyard.worlds.arena._rules.constants import AGENT_RADIUS, SIDE
from tiltyard.worlds.arena._rules.records import NONE, Record, Table, Tables
from tiltyard.worlds.arena._rules.spheres import MAX_SHOVE

FLUSH = 0.002  # an edge this little below a sphere's centre is too weak to lift it

_LEVEL_PUSH = const.THRUST - const.AGENT_FRICTION * ceilings.FALL
_LONGEST_SUBSTEP = const.MAX_STRETCH * const.MAX_SUBSTEP + const.MAX_OVERLAP
_HATCH_CELLS = 14


@dataclass(frozen=True)
class Reach:
    steps: NDArray[np.int32]  # king's moves from the start to each cell, or UNREACHED
    ceiling: Lengths  # of each cell
    is_fatal: Mask  # the cells in which a death zone ends the episode before a goal is taken
    start: Record  # the agent
    tick: int
    stays_down: bool = False  # once on the floor, since nothing in reach can lift it

    @cached_property
    def highest(self) -> float:
        """The most height that the agent's centre can have anywhere."""
        return float(self.ceiling[self.steps != grid.UNREACHED].max())

    @property
    def can_climb(self) -> bool:
        return self.highest > ON_THE_FLOOR

    def least_distance(self, x: float, y: float, z: float, radius: float) -> float:
        """Bound the length, seen from above, of any path that ends within `radius` of a point.

        Places above the point count as level with it.
        """
        window, distance = grid.around_point(x, z, radius)
        height = np.maximum(y - self.ceiling[window] - EASING_HEIGHT, 0)
        is_near = (np.hypot(distance, height) <= radius) & ~self.is_fatal[window]
        steps = self.steps[window][is_near].min(initial=grid.UNREACHED)
        if steps == grid.UNREACHED:
            return math.inf
        straight = math.hypot(x - self.start["x"], z - self.start["z"]) - radius
        return float(max((steps - 1) * CELL, straight, 0))

    def earliest_tick(self, distance: float) -> float:
        """Bound the tick by which the agent has come this far."""
        if distance == math.inf:
            return math.inf
        return self.tick + bisect_left(self._travel, distance)

    @cached_property
    def _travel(self) -> list[float]:
        """The most that the agent can have covered after each tick, until it spans any maze."""
        push = ceilings.ANY_PUSH if self.can_climb else _LEVEL_PUSH
        travel, speed = [0.0], math.hypot(self.start["vx"], self.start["vy"], self.start["vz"])
        while travel[-1] < SIDE**2:
            speed = const.AGENT_DRAG * (speed + push)
            travel.append(travel[-1] + ceilings.tick_length(speed))
        return travel

    def hatching(self, last_tick: float) -> Iterator[tuple[float, float, float]]:
        """Hatch, for a picture, what may be reached by a tick: x, and from which z to which."""
        farthest = self._travel[int(max(0, min(last_tick - self.tick, len(self._travel) - 1)))]
        for column in range(_HATCH_CELLS // 2, CELLS, _HATCH_CELLS):
            straight = np.hypot(MIDDLES[column] - self.start["x"], MIDDLES - self.start["z"])
            is_reached = np.maximum(self.steps[column] * CELL, straight) <= farthest
            ends = CELL * np.flatnonzero(np.diff(is_reached, prepend=False, append=False))
            for low, high in ends.reshape(-1, 2).tolist():
                yield float(MIDDLES[column]), low, high

    def height_beside(self, part: Record, ceiling: Lengths | None = None) -> float:
        """Bound the centre's height while it touches a part. Minus infinity if it cannot."""
        window, distance = grid.around_part(part, AGENT_RADIUS + const.TOUCH_GAP)
        is_near = distance <= AGENT_RADIUS + const.TOUCH_GAP + SLACK
        heights = (self.ceiling if ceiling is None else ceiling)[window]
        height = heights[is_near & (self.steps[window] != grid.UNREACHED)].max(initial=-math.inf)
        return float(height) if height + AGENT_RADIUS >= part["min_y"] else -math.inf

    def touches(self, part: Record) -> bool:
        return self.height_beside(part) > -math.inf


def is_on_floor(agent: Record) -> bool:
    """Tell whether the agent has come straight down onto the floor."""
    is_straight_down = agent["vx"] == agent["vz"] == 0 >= agent["vy"]
    return bool(agent["y"] < AGENT_RADIUS + EASING_HEIGHT and is_straight_down)


def can_leave_floor(sim: Tables) -> bool:
    """Tell whether the agent starts on something, or the arena has anything to drive up."""
    solids = sim.parts[: sim.rules[0]["solid_count"]]
    solids = solids[sim.things["is_placed"][solids["thing"]]]
    is_low = 2 * solids["half_y"] < AGENT_RADIUS
    is_raised = sim.bodies[const.AGENT]["y"] > 0.6
    return bool(len(solids) and (is_raised or (~is_level(solids) | is_low).any()))


def is_hurled(agent: Record) -> bool:
    """Tell whether a block has made the agent faster than thrust and ramps can."""
    return bool(math.hypot(agent["vx"], agent["vy"], agent["vz"]) > ceilings.TOP_SPEED)


def fixed_solids(sim: Tables) -> Table:
    solids = sim.parts[: sim.rules[0]["solid_count"]]
    return solids[solids["is_present"] & (solids["body"] == NONE)]


def clearance(radius: float, substep: float) -> float:
    """Return the nearest that a centre comes to a solid, between substeps that are clear of it."""
    return math.sqrt(max(0.0, radius**2 - (substep / 2) ** 2))


def find_reach(
    sim: Tables,
    agent: Record,
    tick: int,
    traps: Table,
    *,
    is_mortal: bool = True,
    is_shoved: bool = False,
    can_leap: bool = True,
) -> Reach:
    """Flood from an agent that is on the ground, as if there were no blocks.

    `traps` are still balls that end the episode. `is_shoved` allows for the longer substeps of
    an agent that blocks push.
    """
    solids = fixed_solids(sim)
    roles = sim.things["role"][sim.parts["thing"]]
    zones = sim.parts[(roles == const.DEATH_ZONE) & sim.parts["is_present"] & is_mortal]
    substep = _LONGEST_SUBSTEP + is_shoved * MAX_SHOVE
    nearest = clearance(AGENT_RADIUS - const.MAX_OVERLAP, substep) - 0.001
    leaps, drop = _first_ceilings(solids, agent)
    unused = np.ones(len(solids), np.bool_)
    footing = None if can_leap else Footing(solids, zones, agent)
    while True:
        ceiling = np.maximum(leaps, drop)
        blocked = grid.fence_mask(nearest) | _near_boxes(solids[is_level(solids)], nearest, ceiling)
        # For its first ticks the agent may still be easing onto the floor, but it is slow then.
        is_fatal = _near_boxes(zones, AGENT_RADIUS - 0.001, ceiling)
        if is_limited := footing is not None and ceiling.max() > ON_THE_FLOOR:
            is_fatal |= footing.needs_leap()
        if len(zones) + len(traps) or is_limited:
            # Death is judged once a tick, so a path can clip the rim of what is deadly.
            is_deadly = is_fatal | _near_balls(traps, ceiling)
            blocked |= grid.erode(blocked | is_deadly, LONGEST_TICK / 2)
        steps = grid.flood(blocked, agent["x"], agent["z"])
        reach = Reach(steps, ceiling, is_fatal, agent, tick, bool(leaps.max() == ON_THE_FLOOR))
        lifts = [i for i in np.flatnonzero(unused) if _can_lift(solids[i], reach, leaps)]
        has_new_footing = footing is not None and footing.extend(steps)
        if not (lifts or has_new_footing):
            return reach
        leaps = np.maximum(leaps, ceilings.leap_ceiling(solids[lifts]))
        unused[lifts] = False


def _can_lift(part: Record, reach: Reach, ceiling: Lengths) -> bool:
    """The side of a box that is taller than the agent's centre can only push it sideways."""
    if is_level(part):
        return bool(reach.height_beside(part, ceiling) > part["max_y"] + FLUSH)
    return reach.touches(part)


def _first_ceilings(solids: Table, agent: Record) -> tuple[Lengths, Lengths]:
    """Return the ceilings that the start gives: of any leap, and of a drop that meets nothing."""
    floor = ceilings.floor_ceiling()
    if is_on_floor(agent):
        return floor, floor
    if agent["y"] < AGENT_RADIUS + EASING_HEIGHT and agent["vy"] <= 0:
        return ceilings.easing_ceiling(agent), floor
    for index, part in enumerate(solids):
        if _is_starting_platform(part, agent):
            drop = ceilings.drop_ceiling(part)
            in_flight = np.where(drop > ON_THE_FLOOR, 0, grid.UNREACHED).astype(np.int32)
            flight = Reach(in_flight, drop, np.zeros(drop.shape, np.bool_), agent, 0)
            if not any(map(flight.touches, np.delete(solids, index))):
                return floor, drop
    return ceilings.flight_ceiling(agent), floor


def _is_starting_platform(part: Record, agent: Record) -> bool:
    """Tell whether the agent rests on this box, which is square to the fence and on the floor."""
    is_square = is_level(part) and abs(part["cos"] * part["sin"]) < 1e-9 and part["min_y"] < 0.1
    is_over = all(part[f"min_{k}"] <= agent[k] <= part[f"max_{k}"] for k in "xz")
    is_on_top = abs(agent["y"] - AGENT_RADIUS - part["max_y"]) <= EASING_HEIGHT
    is_at_rest = agent["vx"] == agent["vz"] == 0 >= agent["vy"]
    return bool(is_square and is_over and is_on_top and is_at_rest)


def _near_boxes(boxes: Table, radius: float, ceiling: Lengths) -> Mask:
    """Return the cells that lie within `radius` of a level box at every height of the centre."""
    mask = np.zeros((CELLS, CELLS), np.bool_)
    for box in boxes:
        window, distance = grid.around_part(box, radius)
        height = np.maximum(ceiling[window] - box["max_y"], max(0.0, box["min_y"] - AGENT_RADIUS))
        mask[window] |= (distance + SLACK) ** 2 + height**2 < radius**2
    return mask


def _near_balls(balls: Table, ceiling: Lengths) -> Mask:
    """Return the cells in which the agent touches a ball at every height of the centre."""
    mask = np.zeros((CELLS, CELLS), np.bool_)
    for ball in balls:
        radius = ball["radius"] + AGENT_RADIUS
        window, distance = grid.around_point(ball["x"], ball["z"], radius)
        height = np.maximum(np.abs(ceiling[window] - ball["y"]), abs(ball["y"] - AGENT_RADIUS))
        mask[window] |= (distance + 2 * SLACK) ** 2 + height**2 < radius**2
    return mask
