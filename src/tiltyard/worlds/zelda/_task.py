"""Dungeons as tasks, whose start and goal the options may give or move."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._identity import hash_text
from tiltyard.core._task import Task
from tiltyard.core._world import Options
from tiltyard.worlds._tile_art import places
from tiltyard.worlds.zelda._text import write_rooms
from tiltyard.worlds.zelda._tiles import FLOOR, GOAL, Dungeon, Rooms, Slot, place_goal

WORLD = "zelda"
ENDS = ("start_room", "goal_room")
STEPS_PER_ROOM = 150
_LISTED_ROOMS = 12


@dataclass(frozen=True, slots=True, eq=False)
class ZeldaTask:
    """The content of a Zelda task. If it has a goal room, that room holds the goal tile."""

    rooms: Rooms
    start_room: Slot | None = None
    goal_room: Slot | None = None
    max_steps: int | None = None


def dungeon_task(dungeon: Dungeon, name: str) -> Task:
    return make_task(ZeldaTask(dungeon.rooms, dungeon.start_room, dungeon.goal_room), name)


def dungeon_text(dungeon: Dungeon) -> str:
    return write_task(ZeldaTask(dungeon.rooms, dungeon.start_room, dungeon.goal_room))


def make_task(content: ZeldaTask, name: str, path: Path | None = None) -> Task:
    is_default = content.max_steps == _default_steps(content)
    text = write_task(replace(content, max_steps=None) if is_default else content)
    return Task(world=WORLD, id=hash_text(text), content=content, name=name, path=path)


def write_task(content: ZeldaTask) -> str:
    """Return JSON that stands alone, with a line for each room."""
    head = {"world": WORLD, "start_room": content.start_room, "goal_room": content.goal_room}
    limit = {"max_steps": content.max_steps} if content.max_steps else {}
    rows = (",\n  ".join(map(json.dumps, row)) for row in write_rooms(content.rooms))
    rooms = ",\n".join(f" [{row}]" for row in rows)
    return f'{json.dumps(head | limit)[:-1]}, "rooms": [\n{rooms}\n]}}\n'


def ends_of(task: Task, options: Options) -> list[Slot | None]:
    """Return the start room and the goal room, as far as they are given."""
    given = (options.get(name) or getattr(task.content, name) for name in ENDS)
    return [place and (place[0], place[1]) for place in given]


def dungeon_of(task: Task, options: Options) -> Dungeon:
    """Return the dungeon that is played, or ask for the start and the goal."""
    rooms = task.content.rooms
    start, goal = ends = ends_of(task, options)
    try:
        if start is None or goal is None:
            missing = [name for name, end in zip(ENDS, ends, strict=True) if end is None]
            flags = " ".join(f"--env {name}=X,Y" for name in missing)
            raise InputError(
                f"this dungeon has no {' and no '.join(missing)}. Add {flags}, or give them in a "
                "YAML task whose `rooms` names this file. `tiltyard draw` shows each room's X,Y."
            )
        check_room("start_room", start, rooms)
        if goal != task.content.goal_room:
            rooms = with_goal(rooms, goal)
    except InputError as error:
        raise InputError(Problem(str(error), task.path)) from None
    return Dungeon(rooms, start, goal)


def step_limit(task: Task, options: Options) -> int:
    return int(options.get("max_steps") or task.content.max_steps or _default_steps(task.content))


def _default_steps(content: ZeldaTask) -> int:
    return STEPS_PER_ROOM * int(content.rooms.is_present.sum())


def check_room(name: str, slot: Slot, rooms: Rooms) -> None:
    x, y = slot
    down, across = rooms.is_present.shape
    if not (x < across and y < down and rooms.is_present[y, x]):
        present = places(rooms.is_present)
        listed = " ".join(f"{x},{y}" for x, y in present[:_LISTED_ROOMS])
        more = " ..." if len(present) > _LISTED_ROOMS else ""
        raise InputError(f"{name} is {x},{y}, where there is no room. Use one of: {listed}{more}")


def with_goal(rooms: Rooms, goal_room: Slot) -> Rooms:
    """Return a copy whose only goal tile is in this room."""
    check_room("goal_room", goal_room, rooms)
    x, y = goal_room
    tiles = np.where(rooms.tiles == GOAL, np.uint8(FLOOR), rooms.tiles)
    if not place_goal(tiles[y, x]):
        raise InputError(f"goal_room {x},{y} has no floor for the goal. Choose another room.")
    return Rooms(tiles, rooms.is_present)
