"""Zelda in words: the hero's room as a map and a list, and a tool that walks within it."""

from collections.abc import Iterator
from math import ceil, inf

import numpy as np

from tiltyard.core._errors import plural
from tiltyard.core._sim import Sim
from tiltyard.core._task import Task
from tiltyard.core._text import Actions, BadCallError, Expert, TextView, Tool, ToolCall
from tiltyard.core._world import Options
from tiltyard.worlds._tile_art import places
from tiltyard.worlds.zelda import _tiles as tile
from tiltyard.worlds.zelda._expert import ZeldaExpert
from tiltyard.worlds.zelda._interiors import Place
from tiltyard.worlds.zelda._rules import ROOM_HEIGHT, ROOM_WIDTH, board_at
from tiltyard.worlds.zelda._task import ends_of
from tiltyard.worlds.zelda._tiles import SIDES, STEPS
from tiltyard.worlds.zelda._walks import Walks

TURNS_PER_ROOM, TURNS_STEP = 8, 50  # the limit is rounded up, so that it tells little of the map
MAX_LISTED = 3  # of each kind of item

_SYMBOLS = ".#~.krT####DLDDD"  # by tile. Those that the rules treat alike look alike
_ITEMS = {tile.GOAL: "goal", tile.RAFT: "raft", tile.KEY: "key"}
_RULES = """\
You are in a dungeon of rooms, and see only the one that you are in. Find the goal, which is in \
room {},{}, and walk onto it before your steps run out. A step is one tile.
Rooms, and the tiles of a room, are numbered x,y from 0,0 at the top left: x grows to the right, \
and y downwards. The map shows:
@ you, . floor, # wall, T the goal
D a door. Walk onto it to enter the next room.
L a locked door. Passing it uses up a key, and leaves it open. There may be fewer keys than locks, \
so spend none on a door that leads nowhere new.
k a key, r the raft. Walk onto one to take it.
~ water. Only with the raft can you cross it, and only where it is one tile wide."""
_WALK = Tool(
    "walk",
    "Walk by the shortest way to a tile of this room. A door's tile takes you through that door.",
    {
        axis: {"type": "integer", "minimum": 0, "maximum": size - 1, "description": meaning}
        for axis, size, meaning in (
            ("x", ROOM_WIDTH, "The tile's column, from 0 at the left."),
            ("y", ROOM_HEIGHT, "The tile's row, from 0 at the top."),
        )
    },
)


class _Room:
    """What the hero sees and holds, and the walks that this allows."""

    def __init__(self, sim: Sim, slot: int) -> None:
        seen = sim.observe_slot(slot)
        self.tiles, self.keys, self.has_raft = (
            seen["tiles"],
            seen["key_count"].item(),
            seen["has_raft"].item(),
        )
        self.slot: Place = tuple(seen["room"].tolist())
        self.place: Place = tuple(seen["position"].tolist())
        self._walks = self.walks(self.has_raft)

    def walks(self, has_raft: bool) -> Walks:
        hero = {"x": self.place[0], "y": self.place[1], "keys": 0, "has_raft": has_raft}
        return Walks(board_at(hero, self.tiles))

    def route(self, to: Place, walks: Walks | None = None) -> list[int] | None:
        """Return the actions that lead to a tile or through a door, if any do."""
        walks, (x, y), through = walks or self._walks, to, []
        if self.tiles[y, x] >= tile.PLAIN_DOOR:
            through = [_side_of(to)]
            x, y = x - STEPS[through[0]][0], y - STEPS[through[0]][1]
        if (cell := y * ROOM_WIDTH + x) not in walks.steps:
            return None
        return [*(move.action for move in walks.to(cell)), *through]

    def nearest_first(self, chosen: list[Place]) -> list[Place]:
        return sorted(chosen, key=lambda to: inf if (way := self.route(to)) is None else len(way))

    def map(self) -> str:
        rows = [[_SYMBOLS[kind] for kind in row] for row in self.tiles.tolist()]
        rows[self.place[1]][self.place[0]] = "@"
        return "\n".join(map("".join, rows))

    def doors(self) -> Iterator[str]:
        """Name one tile of each door, the nearest."""
        doors = places(self.tiles >= tile.PLAIN_DOOR)
        for side, (right, down) in enumerate(STEPS):
            for x, y in self.nearest_first([door for door in doors if _side_of(door) == side])[:1]:
                lock = "locked, " * (self.tiles.item(y, x) == tile.LOCKED_DOOR)
                beyond = self.slot[0] + right, self.slot[1] + down
                to = "to room {},{}".format(*beyond) if min(beyond) >= 0 else "walled up"
                yield f"{SIDES[side]} at {x},{y} ({lock}{to})"

    def items(self) -> Iterator[str]:
        for kind, name in _ITEMS.items():
            if found := self.nearest_first(places(self.tiles == kind)):
                listed = " and ".join(f"{x},{y}" for x, y in found[:MAX_LISTED])
                more = len(found) - MAX_LISTED
                yield f"{name} at {listed}" + f" and {more} more" * (more > 0)


def _side_of(door: Place) -> int:
    x, y = door
    return 0 if y < 2 else 1 if y >= ROOM_HEIGHT - 2 else 2 if x < 2 else 3


class ZeldaView(TextView):
    """The tool finds the way within a room. Which door, key or lock comes next is the model's."""

    def __init__(self, task: Task, options: Options) -> None:
        super().__init__(task, options)
        rooms = task.content.rooms
        turns = TURNS_PER_ROOM * rooms.is_present.sum() + np.count_nonzero(rooms.tiles == tile.KEY)
        self.max_turns = TURNS_STEP * ceil(turns / TURNS_STEP)

    def rules(self) -> str:
        return _RULES.format(*ends_of(self.task, self.options)[1] or ())

    def tools(self) -> list[Tool]:
        return [_WALK]

    def describe(self, sim: Sim, slot: int) -> str:
        room = _Room(sim, slot)
        (x, y), hero = room.place, sim.get_state(slot)[0]
        afloat = ", on water" * (room.tiles.item(y, x) == tile.WATER)
        held = f"{plural(room.keys, 'key')} and {'the' if room.has_raft else 'no'} raft"
        return (
            f"Room {room.slot[0]},{room.slot[1]}. You are at {x},{y}{afloat}, with {held}. "
            f"Steps left: {hero['steps_left']}.\n{room.map()}\n"
            f"Doors: {'; '.join(room.doors()) or 'none'}.\n"
            f"Items: {'; '.join(room.items()) or 'none'}."
        )

    def actions(self, sim: Sim, slot: int, call: ToolCall) -> Actions:
        before, (x, y) = _Room(sim, slot), (call.arguments["x"], call.arguments["y"])
        route = _checked_route(before, x, y)
        yield from route[:-1]
        keys_at_door = sim.observe_slot(slot)["key_count"].item()
        yield route[-1]
        after = _Room(sim, slot)
        spent = after.keys < keys_at_door
        found = after.keys + spent - before.keys
        events = [f"You walked {plural(len(route), 'step')}."]
        events += [f"You took {plural(found, 'key')}."] * (found > 0)
        events += ["You took the raft."] * (after.has_raft > before.has_raft)
        events += ["You used up a key."] * spent
        if before.tiles[y, x] >= tile.PLAIN_DOOR and after.slot == before.slot:
            events.append(f"The door's tile {x},{y} is blocked or locked from the other side.")
        return " ".join(events)

    def expert(self) -> Expert:
        return ZeldaExpert()


def _checked_route(room: _Room, x: int, y: int) -> list[int]:
    kind, route = room.tiles[y, x], room.route((x, y))
    if (x, y) == room.place:
        raise BadCallError(f"You are at {x},{y} already. Walk to another tile.")
    if _SYMBOLS[kind] == "#":
        raise BadCallError(f"{x},{y} is a wall. Walk to floor, an item or a door.")
    if route is None:
        if room.route((x, y), room.walks(has_raft=True)) is not None:
            raise BadCallError(f"Water cuts you off from {x},{y}. You need the raft.")
        cause = f"Walls or wide water cut you off from {x},{y}"
        raise BadCallError(f"{cause}. Another door of this room may lead there.")
    if kind == tile.LOCKED_DOOR and not room.keys and not _passes_key(room, route):
        raise BadCallError(f"The door at {x},{y} is locked. You need a key.")
    return route


def _passes_key(room: _Room, route: list[int]) -> bool:
    xs, ys = (np.cumsum([STEPS[action] for action in route], axis=0) + room.place).T
    return bool((room.tiles[ys, xs] == tile.KEY).any())
