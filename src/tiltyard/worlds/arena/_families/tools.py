"""Tool use: the goal lies in lava, and a block that is pushed into it sends it rolling out."""

from collections.abc import Mapping
from typing import Any

from tiltyard.core._family import Family, StableRandom
from tiltyard.core._task import Task
from tiltyard.worlds.arena._families.layout import (
    EAST,
    FROM_DIFFICULTY_2,
    GAP,
    TIME_SLACK,
    WEST,
    Layout,
    Rect,
)
from tiltyard.worlds.arena._rules.constants import SIDE

BLOCK_HEIGHT = 1.5


def build(values: Mapping[str, Any], rng: StableRandom) -> Task:
    layout, size, moat = Layout(rng), values["goal_size"], values["moat"]
    x, block_z = rng.between(24, 56) / 2, rng.between(24, 30) / 2
    # Longer than the moat is wide, so the block meets the goal before the agent meets the lava.
    length = moat + rng.between(3, 5) / 2
    block = Rect.around((x, block_z + length / 2), values["block_width"], length)
    layout.box(rng.choice(("LightBlock", "LightBlock", "HeavyBlock")), block, BLOCK_HEIGHT)
    shore = block.north + values["push_distance"]
    goal = x + rng.between(-2, 2) / 4, shore + moat + size / 2
    layout.ball("GoodGoal", goal, size)
    west, east = (size / 2 + moat + 0.5 + rng.between(0, 4) / 2 for _ in "we")
    pool = Rect(x - west, shore, x + east, shore + 2 * moat + size)
    layout.lava(pool)
    layout.reserve(Rect(block.west, block.south - 3, block.east, shore))
    start_x = min(max(x + rng.choice((-1, 1)) * values["start_offset"], 6), SIDE - 6)
    if values["baffles"]:
        layout.start_in_slalom(values["baffles"], values["gap"])
    elif values["lava_at_start"]:
        layout.start_between_lava((start_x, 4), rng.choice((EAST, WEST)), values["gap"])
    else:
        layout.start((start_x, block_z - rng.between(3, 6)), rng.between(-15, 15))
    beside = rng.choice((pool.west - 2, pool.east + 2))
    layout.route += [(x, block_z - 3), (x, shore - 1), (beside, shore - 1), (beside, SIDE - 2)]
    layout.route.append((x, SIDE - 2))
    layout.allow(170)  # pushing is slow, and the goal may roll along the fence
    layout.scatter(("DeathZone",), values["hazards"], values["gap"])
    return layout.task(0, values["time_slack"])


TOOLS = Family(
    name="arena:tools",
    skill="tool use",
    summary="Push a block into a goal that lies in lava, and fetch the goal when it rolls out.",
    schedule={
        "push_distance": (0.5, 1.0, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0, 4.5),
        "block_width": (6.0, 5.0, 5.0, 4.5, 4.5, 4.0, 3.6, 3.2, 3.0, 2.6),
        "moat": (1.0, 1.5, 1.5, 1.5, 1.5, 2.0, 2.0, 2.0, 2.5, 2.5),
        "goal_size": (3.0, 2.0, 2.0, 2.0, 2.0, 2.0, 1.5, 1.5, 1.5, 1.5),
        "start_offset": (0, [5, 6], [5, 7], [5, 8], [6, 8], *([6, 9],) * 5),
        "hazards": (0, 1, 2, 3, 4, 6, 9, 12, 15, 18),
        "baffles": (0, 0, 0, 0, 0, 2, 2, 3, 4, 5),
        "gap": GAP,
        "lava_at_start": FROM_DIFFICULTY_2,
        "time_slack": TIME_SLACK,
    },
    build=build,
    needs=("pushable blocks", "pushing"),
)
