"""Mario's families: courses of gaps, of enemies, of climbs, and of all three."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from tiltyard.core._family import Family, StableRandom
from tiltyard.core._task import Task
from tiltyard.worlds.mario import _tiles as tile
from tiltyard.worlds.mario._agents import HOP_IN_GAME
from tiltyard.worlds.mario._audit import JUMPING
from tiltyard.worlds.mario._course import (
    BRICKS,
    FIRST_ROAMER,
    GROUND,
    HIGHEST,
    ISLAND,
    LOWEST,
    MAX_RISE,
    MAX_SPAN,
    TOWER_STOREY,
    Course,
)
from tiltyard.worlds.mario._game.state import TICK_MS, WIN
from tiltyard.worlds.mario._game.ticks import start_game
from tiltyard.worlds.mario._options import OPTIONS
from tiltyard.worlds.mario._task import marked_task

Values: TypeAlias = Mapping[str, Any]

FIRST_LESSON = 2  # a course of no more obstacles may be passed by luck
HILLS = 8  # the ground's greatest height, except in a climb
MAX_DROP = 3  # so that a landing is in sight before the jump

# In the order in which `enemy_kinds` lets them in.
_ENEMIES = (tile.GOOMBA, tile.GREEN_KOOPA, tile.PLANT_PIPE, tile.SPINY, tile.RED_KOOPA, tile.CANNON)
_BLOCKS = (tile.BREAKABLE, tile.BREAKABLE, tile.COIN_BLOCK)
_STYLES = (GROUND, ISLAND, BRICKS)

_DEFAULTS = {name: option.default for name, option in OPTIONS.items()}
_HOPPING = np.resize(HOP_IN_GAME, 1000 * _DEFAULTS["seconds"] // TICK_MS + 1)


def _near(rng: StableRandom, most: int) -> int:
    """Return `most` or one less, but not 0."""
    return max(most - rng.below(2), 1)


def _rise(course: Course, change: int) -> int:
    """Return a change of height that stays among the hills, or leads back to them."""
    rise = course.rng.between(max(-change, LOWEST - course.height), change)
    return max(min(rise, HILLS - course.height), -MAX_DROP)


def _gap(course: Course, width: int, rise: int, footing: int, *, is_first: bool) -> None:
    """The first obstacle cannot be passed by walking off its edge."""
    course.gap(width, max(rise, 0) if is_first else rise)
    course.platform(footing, GROUND if is_first else course.rng.choice(_STYLES))


def _lay_ditch(values: Values, rng: StableRandom) -> Course:
    """Lay a gap with a floor. Random play seldom clears a pit, but can climb out of this."""
    course = Course(rng, rng.between(LOWEST + 2, HILLS))
    course.step(-rng.between(1, 2))
    course.platform(values["gap_width"] + rng.below(2))
    course.step(rng.between(1, 2))
    course.platform(values["platform_width"] + rng.below(3))
    return course


def _lay_gaps(values: Values, rng: StableRandom) -> Course:
    if values["obstacles"] == 1 and rng.below(2):
        return _lay_ditch(values, rng)
    course = Course(rng, rng.between(LOWEST, 5))
    for number in range(values["obstacles"]):
        width, rise = _near(rng, values["gap_width"]), _rise(course, values["height_change"])
        _gap(course, width, rise, values["platform_width"] + rng.below(3), is_first=not number)
    return course


def _wall(course: Course, values: Values, rise: int = 0) -> None:
    """Build a wall on ground that is `rise` higher, with its top at most 3 above the last."""
    rng = course.rng
    course.step(rise)
    kind = rng.choice((tile.SOLID, tile.PIPE, *_ENEMIES[2 : values["enemy_kinds"]]))
    if (kind == tile.PLANT_PIPE and not rise) or (kind == tile.CANNON and course.x > FIRST_ROAMER):
        course.wall(2, kind)
    elif kind == tile.SOLID:
        course.wall(rng.between(1, 2))
    else:
        course.wall(rng.between(2, 3 - rise), tile.PIPE)


def _pen(course: Course, values: Values, *, has_power_ups: bool = False) -> None:
    """Build ground with a group of walkers on it. A wall has to stand at each end."""
    rng, x = course.rng, course.x
    walkers = [kind for kind in _ENEMIES[: values["enemy_kinds"]] if kind >= tile.GOOMBA]
    enemies = [rng.choice(walkers) for _ in range(_near(rng, values["group_size"]))]
    width = 6 + len(enemies) + rng.below(4) + max(len(enemies) - 3, 0)
    course.patrol(width, enemies)
    if not rng.below(3):
        blocks = [rng.choice(_BLOCKS) for _ in range(min(width - 6, 3))]
        if has_power_ups and x > FIRST_ROAMER:
            blocks[0] = tile.POWER_BLOCK
        course.blocks(x + (width - len(blocks)) // 2, blocks)
    elif rng.below(2):
        course.blocks(x + 3, [tile.COIN] * (width - 6))


def _lay_enemies(values: Values, rng: StableRandom) -> Course:
    """After the first lesson there is one pit too, since random play can outlast a few walkers."""
    course, count = Course(rng, rng.between(LOWEST, 5)), values["obstacles"]
    pit = rng.between(1, count - 1) if count > FIRST_LESSON else None
    _wall(course, values)
    for number in range(count):
        if number == pit:
            course.platform(3)
            course.gap(3, 0)
            course.platform(3)
            _wall(course, values)
        rise = _rise(course, 1)
        course.step(min(rise, 0))
        _pen(course, values)
        _wall(course, values, max(rise, 0))
    return course


def _climb(course: Course, values: Values, kind: str) -> None:
    """Go up by a cliff, by a jump over a pit, or by a tower. Near the top, first come down."""
    rng, storeys = course.rng, values["storeys"]
    is_tower = kind == "tower" and storeys > 1
    rise = storeys * TOWER_STOREY if is_tower else _near(rng, values["step_height"])
    if course.height + rise > HIGHEST:
        for _ in range(rng.between(3, 5)):
            course.step(-MAX_DROP)
            course.platform(2)
    footing = values["platform_width"] + rng.below(3)
    if kind == "pit":
        rise = min(rise, MAX_RISE - 1)
        width = min(_near(rng, values["gap_width"]), MAX_SPAN - rise)
        _gap(course, width, rise, footing, is_first=False)
        return
    if is_tower:
        course.tower(storeys)
    else:
        course.step(rise)
    coins = rng.below(footing)
    course.blocks(course.x + rng.below(footing - coins + 1), [tile.COIN] * coins)
    course.platform(footing)


def _lay_climbs(values: Values, rng: StableRandom) -> Course:
    course, count = Course(rng, rng.between(LOWEST, 4)), values["obstacles"]
    pits, towers = 2 * (count - 1) // 3, (count + 1) // 6
    others = [*["pit"] * pits, *["tower"] * towers, *["cliff"] * (count - 1 - pits - towers)]
    for kind in "cliff", *rng.shuffled(others):
        _climb(course, values, kind)
    return course


def _lay_mixed(values: Values, rng: StableRandom) -> Course:
    course, count = Course(rng, rng.between(LOWEST, 4)), values["obstacles"]
    cycle = ("gap", "pen", "cliff", "gap", "tower", "pen")
    kinds = rng.shuffled(cycle[n % 6] for n in range(count)) if count > 1 else [rng.choice(cycle)]
    for number, kind in enumerate(kinds):
        if kind == "pen":
            _wall(course, values)
            _pen(course, values, has_power_ups=True)
            _wall(course, values)
            course.platform(rng.between(2, 3))
        elif kind == "gap":
            width, rise = _near(rng, values["gap_width"]), _rise(course, 2)
            may_guard = tile.RED_KOOPA in _ENEMIES[: values["enemy_kinds"]]
            if may_guard and course.x > FIRST_ROAMER and rng.below(2):
                course.gap(width, min(rise, 0))
                course.patrol(rng.between(7, 9), [tile.RED_KOOPA], ISLAND)
                course.wall(1)  # a place to stop, out of its reach
            else:
                footing = values["platform_width"] + rng.below(3)
                _gap(course, width, rise, footing, is_first=not number)
        else:
            _climb(course, values, kind)
    return course


def _build(
    lay_out: Callable[[Values, StableRandom], Course], values: Values, rng: StableRandom
) -> Task | None:
    """Discard a course whose obstacles happen to suit the blind agent's rhythm."""
    task = marked_task(lay_out(values, rng).finish(), "course")
    if values["obstacles"] <= FIRST_LESSON:
        return task
    game = start_game(task.content.game_level, _DEFAULTS)
    game.advance(_HOPPING)
    return None if game.headers[0]["status"] == WIN else task


FAMILIES = (
    Family(
        name="mario:gaps",
        skill="jumping gaps",
        summary="Cross ever wider pits between ever narrower platforms.",
        schedule={
            "obstacles": (1, 4, 4, 5, 6, 7, 8, 9, 10, 12),
            "gap_width": (2, 3, 4, 4, 4, 5, 5, 5, 6, 6),
            "platform_width": (6, 6, 5, 5, 4, 4, 3, 3, 2, 2),
            "height_change": (2, 2, 2, 2, 2, 2, 3, 3, 3, 3),
        },
        build=partial(_build, _lay_gaps),
        needs=(JUMPING,),
    ),
    Family(
        name="mario:enemies",
        skill="avoiding enemies",
        summary="Get past groups of walkers, and then plants, spinies and cannons too.",
        schedule={
            "obstacles": (1, 3, 4, 5, 5, 7, 9, 11, 13, 16),
            "group_size": (1, 2, 2, 3, 3, 4, 4, 5, 5, 5),
            "enemy_kinds": (1, 1, 2, 3, 4, 4, 5, 6, 6, 6),
        },
        build=partial(_build, _lay_enemies),
        needs=(JUMPING,),
    ),
    Family(
        name="mario:climbs",
        skill="climbing",
        summary="Climb cliffs, platforms over pits, and towers on which the way turns back.",
        schedule={
            "obstacles": (2, 5, 5, 6, 7, 8, 9, 11, 13, 15),
            "step_height": (2, 2, 3, 3, 3, 4, 4, 4, 4, 4),
            "gap_width": (2, 3, 3, 3, 3, 4, 4, 4, 4, 4),
            "platform_width": (5, 5, 5, 4, 4, 3, 3, 2, 2, 2),
            "storeys": (1, 1, 1, [1, 2], 2, 2, [2, 3], 3, 3, 3),
        },
        build=partial(_build, _lay_climbs),
        needs=(JUMPING,),
    ),
    Family(
        name="mario:mixed",
        skill="platforming",
        summary="Cross a whole level of gaps, enemies and climbs, in any order.",
        schedule={
            "obstacles": (1, 4, 5, 6, 7, 10, 13, 16, 20, 24),
            "gap_width": (2, 3, 3, 4, 4, 5, 5, 5, 6, 6),
            "platform_width": (6, 6, 5, 5, 4, 4, 3, 3, 2, 2),
            "step_height": (2, 2, 3, 3, 3, 4, 4, 4, 4, 4),
            "storeys": (1, 1, 1, 1, [1, 2], 2, 2, [2, 3], 3, 3),
            "group_size": (1, 2, 2, 2, 3, 3, 3, 4, 4, 5),
            "enemy_kinds": (1, 1, 2, 3, 4, 5, 5, 6, 6, 6),
        },
        build=partial(_build, _lay_mixed),
        needs=(JUMPING,),
    ),
)
