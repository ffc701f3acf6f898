"""Ramps: the goal stands on the last of a chain of platforms, and a ramp leads up to the first."""

from collections.abc import Mapping
from itertools import pairwise, product
from typing import Any, TypeAlias

from tiltyard.core._family import Family, StableRandom
from tiltyard.core._task import Task
from tiltyard.worlds.arena._families.layout import (
    EAST,
    FROM_DIFFICULTY_2,
    GAP,
    NORTH,
    SOUTH,
    TIME_SLACK,
    WEST,
    Layout,
    Point,
    Rect,
)

Cell: TypeAlias = tuple[int, int]  # column, row

PITCH = 9
CELLS: list[Cell] = list(product(range(4), range(3)))
STEPS = {(0, 1): NORTH, (1, 0): EAST, (0, -1): SOUTH, (-1, 0): WEST}
FIRST_STEPS = {"ahead": (0, 1), "sideways": (1, 0), "behind": (0, -1)}
FIRST_RISE, LATER_RISE = 1.2, 0.6


def build(values: Mapping[str, Any], rng: StableRandom) -> Task | None:
    layout = Layout(rng)
    step = FIRST_STEPS[values["approach"]]
    foot = rng.below(4 - step[0]), 0 if step[1] > 0 else rng.between(-step[1], 2)
    chain = [foot, (foot[0] + step[0], foot[1] + step[1])]
    # The floor stays clear from the south to the foot of the ramp.
    column = foot[0] if step[1] >= 0 else foot[0] + (1 if foot[0] < 2 else -1)
    aisle = [(column, row) for row in range(foot[1] + 1)]
    while len(chain) <= values["platforms"]:
        if not (free := _neighbours(chain[-1], chain + aisle)):
            return None
        bends = [cell for cell in free if cell[0] != chain[-2][0] and cell[1] != chain[-2][1]]
        chain.append(rng.choice(bends if bends and values["is_winding"] else free))
    origin = rng.between(10, 16) / 2, rng.between(30, 34) / 2

    def centre(cell: Cell) -> Point:
        return origin[0] + PITCH * cell[0], origin[1] + PITCH * cell[1]

    top = _add_chain(layout, rng, [centre(cell) for cell in chain], values)
    layout.ball("GoodGoal", centre(chain[-1]), values["goal_size"], top)
    taken = chain + aisle
    for cell in rng.shuffled(CELLS) if values["has_decoy"] else ():
        # A decoy's foot is in the south row, where the agent can get to it.
        if cell[1] == 0 and cell not in taken and (free := _neighbours(cell, taken)):
            _add_chain(layout, rng, [centre(cell), centre(rng.choice(free))], values)
            break
    x, z = centre(aisle[0])
    if values["baffles"]:
        layout.start_in_slalom(values["baffles"], values["gap"])
        layout.route.append((x, z - 4))
    elif values["lava_at_start"]:
        layout.start_between_lava((rng.between(8, 32), 4), rng.choice((EAST, WEST)), values["gap"])
        layout.route += [(layout.route[0][0], 9), (x, z - 4)]
    else:
        layout.start((x + rng.between(-4, 4) / 2, z - rng.between(5, 9)), rng.between(-25, 25))
    layout.route += map(centre, [aisle[-1]] * (aisle[-1] != foot) + chain)
    layout.allow(25 * len(chain))  # to line up with each ramp
    return layout.task(0, values["time_slack"])


def _neighbours(cell: Cell, taken: list[Cell]) -> list[Cell]:
    around = ((cell[0] + east, cell[1] + north) for east, north in STEPS)
    return [other for other in around if other in CELLS and other not in taken]


def _add_chain(
    layout: Layout, rng: StableRandom, points: list[Point], values: Mapping[str, Any]
) -> float:
    """Put a platform at each point but the first, and join them. Return the last one's height."""
    width = values["ramp_width"]
    side, height = max(values["platform_side"], width), 0.0
    for (x, z), end in pairwise(points):
        east, north = round((end[0] - x) / PITCH), round((end[1] - z) / PITCH)
        near, far = side / 2 if height else 0, PITCH - side / 2
        middle, length = (near + far) / 2, far - near
        extent = (length, width) if east else (width, length)
        link = Rect.around((x + east * middle, z + north * middle), *extent)
        rise = rng.choice((0, LATER_RISE)) * (length >= 3) if height else FIRST_RISE
        if height:
            layout.platform(link, height)
        if rise:
            layout.ramp(link, rise, STEPS[east, north], y=height)
        height = round(height + rise, 1)
        layout.platform(Rect.around(end, side, side), height)
        if values["lava_below"]:
            layout.lava(Rect.around(end, PITCH, PITCH))
    return height


RAMPS = Family(
    name="arena:ramps",
    skill="ramps",
    summary="Find the ramp that leads to a goal on a platform, and stay on the way up.",
    schedule={
        "platforms": (1, 2, 2, 3, 3, 4, 5, 6, 7, 7),
        "approach": ("ahead", *(["ahead", "sideways"],) * 2, *([*FIRST_STEPS],) * 7),
        # Even tenths, so that the edges of a platform and its links round alike.
        "ramp_width": (7.0, 5.0, 4.4, 3.8, 3.2, 2.2, 1.6, 1.2, 1.0, 0.8),
        "platform_side": (7.0, 6.0, 5.6, 5.2, 4.6, 3.0, 2.0, 1.4, 1.2, 1.0),
        "goal_size": (4.0, 2.0, 2.0, 2.0, 2.0, 1.5, 1.5, 1.5, 1.0, 1.0),
        "lava_below": (False, False, *(True,) * 8),
        "is_winding": (*(False,) * 5, *(True,) * 5),
        "has_decoy": (False, False, False, *(True,) * 7),
        "baffles": (0, 0, 0, 0, 0, 2, 2, 3, 4, 5),
        "gap": GAP,
        "lava_at_start": FROM_DIFFICULTY_2,
        "time_slack": TIME_SLACK,
    },
    build=build,
    needs=("ramps",),
)
