"""An arena under construction, and the rules that all families share.

A family lays its arena out with the agent in the south. The layout mirrors and turns it at random.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

from tiltyard.core._family import StableRandom
from tiltyard.core._task import Task
from tiltyard.worlds.arena._config import Arena, Config, Item
from tiltyard.worlds.arena._items import Triple
from tiltyard.worlds.arena._rules.constants import SIDE, SIZE_FACTOR, TICKS_PER_TIME_UNIT
from tiltyard.worlds.arena._writer import fixed_arena_id

Point: TypeAlias = tuple[float, float]  # x, z

NORTH, EAST, SOUTH, WEST = 0, 90, 180, 270
# The testbed's colours for walls, platforms and ramps.
GREY, BLUE, PINK = (153.0, 153.0, 153.0), (0.0, 0.0, 255.0), (255.0, 0.0, 255.0)
WALL_THICKNESS, WALL_HEIGHT = 0.6, 3.0

# A brisk drive takes this long. A family's `time_slack` multiplies it to give the time limit.
TICKS_PER_UNIT, TICKS_PER_TURN = 2.6, 20
TIME_SLACK = (5.0, 4.6, 4.4, 4.2, 4.0, 3.2, 2.6, 2.1, 1.7, 1.4)
# The narrowest way past a hazard. The agent is 1 wide.
GAP = (6.0, 4.5, 4.0, 3.5, 3.0, 2.1, 1.8, 1.7, 1.6, 1.5)
FROM_DIFFICULTY_2 = (False, *(True,) * 9)

BAFFLE_PITCH = 1.4  # beyond the gap
LEAST_BAFFLE_PITCH = GAP[-1] + BAFFLE_PITCH
SLALOM_WIDTH, SLALOM_RIM = 5.4, 1.2

TRIES = 12  # to find room for one thing


class Rect(NamedTuple):
    west: float
    south: float
    east: float
    north: float

    @classmethod
    def around(cls, centre: Point, width: float, depth: float) -> "Rect":
        x, z = centre
        return cls(x - width / 2, z - depth / 2, x + width / 2, z + depth / 2)

    def transposed(self) -> "Rect":
        return Rect(self.south, self.west, self.north, self.east)


class _Object(NamedTuple):
    position: Triple
    rotation: float
    size: Triple
    colour: Triple | None


def distance(start: Point, end: Point) -> float:
    """Unlike `math.dist`, this gives the same bits in every version of Python."""
    x, z = end[0] - start[0], end[1] - start[1]
    return math.sqrt(x * x + z * z)


def bearing(start: Point, end: Point) -> int:
    return round(math.degrees(math.atan2(end[0] - start[0], end[1] - start[1])))


def mark_for_all(sizes: Iterable[float]) -> float:
    """Return the pass mark that takes all these goals, each 1 or larger, within the time limit."""
    return round(SIZE_FACTOR * math.fsum(sizes) - 1, 3)


class Layout:
    """Objects at fixed places, and a `route` of points from the agent to a pass."""

    def __init__(self, rng: StableRandom) -> None:
        self.route: list[Point] = []
        self._rng = rng
        self._is_mirrored, self._quarter_turns = rng.below(2), rng.below(4)
        self._objects: dict[str, list[_Object]] = {"Agent": []}
        self._taken: list[Rect] = []
        self._extra_ticks = 0.0

    def start(self, point: Point, heading: int, *, y: float = 0) -> None:
        self.route.insert(0, point)
        self.reserve(Rect.around(point, 1, 1))
        self._add("Agent", point, y, heading, (1, 1, 1))

    def start_between_lava(self, point: Point, heading: int, gap: float) -> None:
        """Start with lava ahead and behind, so that an agent must look and turn before it drives.

        From rest, a held action stays within 25 degrees of its line for 6 units, and so is fatal.
        """
        (x, z), apart = point, gap / 4 + 1.7
        for offset in (-apart, apart):
            if heading in (NORTH, SOUTH):
                self.lava(Rect.around((x, z + offset), 7, 1.4))
            else:
                self.lava(Rect.around((x + offset, z), 1.4, 7))
        self.start(point, heading + self._rng.between(-8, 8))

    def start_in_slalom(self, bends: int, gap: float) -> None:
        """Start in a winding lane of lava along the south fence, which opens to the east."""
        gap, rim, north = min(gap, SLALOM_WIDTH / 2), SLALOM_RIM, SLALOM_RIM + SLALOM_WIDTH
        length = min(bends * (gap + BAFFLE_PITCH), 30)
        west = self._rng.between(0, int(2 * (31 - length))) / 2
        lane = Rect(west + rim + 4, rim, west + rim + 4 + length, north)
        self.lava(Rect(west, 0, lane.east, rim))
        self.lava(Rect(west, north, lane.east, north + rim))
        self.lava(Rect(west, rim, west + rim, north))
        heading = self._rng.choice((NORTH, SOUTH)) + self._rng.between(-8, 8)
        self.start((lane.west - 2, (rim + north) / 2), heading)
        gaps = self.baffles(lane, bends, gap, runs_east=True)
        self.route += [*gaps, (lane.east + 1, north + rim + 1)]
        self.allow_bends(2 * len(gaps), gap)

    def ball(self, name: str, point: Point, size: float, y: float = 0) -> None:
        self.reserve(Rect.around(point, size, size))
        self._add(name, point, y, None, (size, size, size))

    def box(
        self,
        name: str,
        rect: Rect,
        height: float,
        colour: Triple | None = None,
        *,
        y: float = 0,
        facing: int = NORTH,
    ) -> None:
        """Add an object that fills `rect`. Edges are rounded, so neighbours still just touch."""
        self.reserve(rect)
        west, south, east, north = [round(10 * min(max(edge, 0), SIDE)) for edge in rect]
        width, depth = (east - west) / 10, (north - south) / 10
        size = (width, height, depth) if facing in (NORTH, SOUTH) else (depth, height, width)
        self._add(name, ((west + east) / 20, (south + north) / 20), y, facing, size, colour)

    def wall(self, rect: Rect, *, y: float = 0) -> None:
        self.box("Wall", rect, WALL_HEIGHT, GREY, y=y)

    def glass(self, rect: Rect) -> None:
        self.box("WallTransparent", rect, WALL_HEIGHT)

    def platform(self, rect: Rect, height: float) -> None:
        self.box("Wall", rect, height, BLUE)

    def ramp(self, rect: Rect, rise: float, uphill: int, *, y: float = 0) -> None:
        self.box("Ramp", rect, rise, PINK, y=y, facing=(uphill + 180) % 360)

    def lava(self, rect: Rect) -> None:
        self.box("DeathZone", rect, 0.5)

    def baffles(
        self, lane: Rect, count: int, gap: float, *, runs_east: bool = False
    ) -> list[Point]:
        """Put lava across a lane that runs north or east, with a gap at each side in turn.

        Return the middles of the gaps. There are fewer if the lane is too short or too narrow.
        """
        lane = lane.transposed() if runs_east else lane
        is_west, gaps = bool(self._rng.below(2)), []
        count = min(count, int((lane.north - lane.south + 0.01) / LEAST_BAFFLE_PITCH))
        pitch = (lane.north - lane.south) / max(count, 1)
        depth = min(max(pitch - gap - 0.2, 1.2), 3)
        for index in range(count if lane.east - lane.west > gap + 1.2 else 0):
            south = lane.south + index * pitch
            west, east = lane.west + gap * is_west, lane.east - gap * (not is_west)
            baffle = Rect(west, south, east, south + depth)
            self.lava(baffle.transposed() if runs_east else baffle)
            x, z = west - gap / 2 if is_west else east + gap / 2, south + depth / 2
            gaps.append((z, x) if runs_east else (x, z))
            is_west = not is_west
        return gaps

    def reserve(self, rect: Rect) -> None:
        """Keep scattered things away from here."""
        self._taken.append(rect)

    def has_room(self, rect: Rect, gap: float) -> bool:
        """Tell whether `rect` is `gap` or more from the fence and from all that is there."""
        west, south, east, north = rect[0] - gap, rect[1] - gap, rect[2] + gap, rect[3] + gap
        if west < 0 or south < 0 or east > SIDE or north > SIDE:
            return False
        for other in self._taken:
            if other[0] < east and other[2] > west and other[1] < north and other[3] > south:
                return False
        return True

    def scatter(self, names: Sequence[str], count: int, gap: float) -> int:
        """Put up to `count` hazards on or near the route: lava pools, or goals of size 1 to 2.

        Each has a way of width `gap` all around it, so together they cut nothing off. Return
        how many found room.
        """
        rng, legs, placed = self._rng, list(pairwise(self.route)), 0
        for _ in range(count):
            name = rng.choice(names)
            is_pool = name == "DeathZone"
            width = rng.between(4, 10) / 2 if is_pool else rng.between(2, 4) / 2
            depth = rng.between(3, 6) / 2 if is_pool else width
            for attempt in range(TRIES):
                ((x, z), (to_x, to_z)), along = rng.choice(legs), rng.random()
                x += along * (to_x - x) + rng.uniform(-attempt, attempt)
                z += along * (to_z - z) + rng.uniform(-attempt, attempt)
                if self.has_room(rect := Rect.around((x, z), width, depth), gap):
                    if is_pool:
                        self.lava(rect)
                    else:
                        self.ball(name, (round(x, 1), round(z, 1)), width)
                    placed += 1
                    break
        self.allow(placed * TICKS_PER_TURN / 2)
        return placed

    def allow_bends(self, bends: int, gap: float) -> None:
        """Allow time for bends between lava, which take longer the narrower they are."""
        self.allow(bends * TICKS_PER_TURN * 1.2 / (gap - 1.1))

    def allow(self, ticks: float) -> None:
        """Add to the time of a brisk drive, for what the route does not show."""
        self._extra_ticks += ticks

    def task(
        self,
        pass_mark: float,
        time_slack: float,
        *,
        wait_ticks: float = 0,
        frozen_s: float = 0,
        blackout: int = 0,
    ) -> Task:
        """Finish the arena. The lights go out for `blackout` in every 40 units of time."""
        length = math.fsum(distance(*leg) for leg in pairwise(self.route))
        ticks = TICKS_PER_UNIT * length + TICKS_PER_TURN * (len(self.route) + 1) + self._extra_ticks
        time_limit = math.ceil((time_slack * ticks + wait_ticks) / TICKS_PER_TIME_UNIT)
        dusks = range(30, time_limit - blackout, 40) if blackout else ()
        arena = Arena(
            line=0,
            items=tuple(self._item(name, frozen_s) for name in self._objects),
            time_limit=time_limit,
            pass_mark=pass_mark,
            pass_mark_line=0,
            blackouts=tuple(time for dusk in dusks for time in (dusk, dusk + blackout)),
            random_seed=0,
            merges_next=False,
            has_new_keys=True,
        )
        config = Config((arena,), None, {}, ())
        return Task(world="arena", id=fixed_arena_id(arena), content=config, name="arena")

    def _add(
        self,
        name: str,
        point: Point,
        y: float,
        facing: int | None,
        size: Triple,
        colour: Triple | None = None,
    ) -> None:
        x, z, side = round(100 * point[0]), round(100 * point[1]), 100 * SIDE
        turn = facing or 0
        if self._is_mirrored:
            x, turn = round(side - x), -turn
        for _ in range(self._quarter_turns):
            x, z, turn = z, round(side - x), turn + 90
        rotation = 0 if facing is None else turn % 360
        placed = _Object((x / 100, round(y, 2), z / 100), rotation, size, colour)
        self._objects.setdefault(name, []).append(placed)

    def _item(self, name: str, frozen_s: float) -> Item:
        positions, rotations, sizes, colours = zip(*self._objects[name], strict=True)
        values: dict[str, Any] = {"positions": positions, "rotations": rotations}
        if name != "Agent":
            values["sizes"] = sizes
        elif frozen_s:
            values["frozenAgentDelays"] = (frozen_s,)
        if colours[0]:
            values["colors"] = colours
        return Item(name, 0, values)


def cup(
    centre: Point, width: float, depth: float, opening: int, thickness: float = WALL_THICKNESS
) -> list[Rect]:
    """Return the three sides of an enclosure with this much room inside."""
    west, south, east, north = Rect.around(centre, width, depth)
    left, right = west - thickness, east + thickness
    sides = {
        SOUTH: Rect(left, south - thickness, right, south),
        NORTH: Rect(left, north, right, north + thickness),
        WEST: Rect(left, south, west, north),
        EAST: Rect(east, south, right, north),
    }
    return [rect for side, rect in sides.items() if side != opening]
