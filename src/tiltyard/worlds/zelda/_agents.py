"""Zelda's scripted agents. They see observations only."""

from collections import Counter, deque
from collections.abc import Iterator
from itertools import cycle
from typing import Any

from gymnasium import Space

from tiltyard.worlds.zelda import _tiles as tile
from tiltyard.worlds.zelda._tiles import STEPS


class HeuristicAgent:
    """Takes every item that it can get to, then its least used door, towards the goal on a tie.

    It spends a key on any lock that it comes to, and has no map but its count of doors.
    """

    def __init__(self, observation_space: Space[Any], action_space: Space[Any]) -> None:
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._uses = Counter[tuple[int, int, int]]()  # by room and side
        self._plan = deque[int]()

    def act(self, observation: dict[str, Any]) -> int:
        if not self._plan:
            self._plan.extend(self._choose(observation))
        return self._plan.popleft()

    def _choose(self, observation: dict[str, Any]) -> tuple[int, ...]:
        targets = list(_targets(observation))
        if items := [(kind, way) for kind, way in targets if kind < tile.PLAIN_DOOR]:
            return min(items, key=lambda item: item[0] != tile.GOAL)[1]
        has_key = observation["key_count"][0] > 0
        ways = [way for kind, way in targets if has_key or kind != tile.LOCKED_DOOR]
        if not ways:
            return (0,)
        x, y = observation["room"].tolist()
        goal_x, goal_y = observation["goal_room"].tolist()

        def cost(way: tuple[int, ...]) -> tuple[int, int]:
            right, down = STEPS[way[-1]]
            return self._uses[x, y, way[-1]], abs(x + right - goal_x) + abs(y + down - goal_y)

        way = min(ways, key=cost)
        right, down = STEPS[way[-1]]
        self._uses.update([(x, y, way[-1]), (x + right, y + down, way[-1] ^ 1)])
        return way


class MemorylessAgent:
    """Heads for an item in its room, or else for the closest door that leads towards the goal."""

    def __init__(self, observation_space: Space[Any], action_space: Space[Any]) -> None:
        pass

    def reset(self, seed: int) -> None:
        pass

    def act(self, observation: dict[str, Any]) -> int:
        to_goal = (observation["goal_room"] - observation["room"]).tolist()
        has_key = observation["key_count"][0] > 0

        def rank(target: tuple[int, tuple[int, ...]]) -> tuple[bool, ...]:
            kind, way = target
            right, down = STEPS[way[-1]]
            is_door, is_nearer = kind >= tile.PLAIN_DOOR, right * to_goal[0] + down * to_goal[1] > 0
            is_shut = kind == tile.LOCKED_DOOR and not has_key
            return kind != tile.GOAL, is_door, is_shut, is_door and not is_nearer

        return min(_targets(observation), key=rank, default=(tile.FLOOR, (0,)))[1][0]


class BlindAgent:
    """Crosses a room's width in each direction in turn, whatever it sees."""

    def __init__(self, observation_space: Space[Any], action_space: Space[Any]) -> None:
        self.reset(0)

    def reset(self, seed: int) -> None:
        sides = [tile.SIDES.index(side) for side in ("right", "down", "left", "up")]
        self._actions = cycle([side for side in sides for _ in range(tile.ROOM_SHAPE[1])])

    def act(self, observation: dict[str, Any]) -> int:
        return next(self._actions)


def _targets(observation: dict[str, Any]) -> Iterator[tuple[int, tuple[int, ...]]]:
    """Yield the tile of each item and door in reach, and the actions to it, nearest first."""
    tiles, has_raft = observation["tiles"].tolist(), observation["has_raft"][0]
    x, y = observation["position"].tolist()
    frontier = deque[tuple[int, int, tuple[int, ...]]]([(x, y, ())])
    seen = set()
    while frontier:
        x, y, actions = frontier.popleft()
        for action, (right, down) in enumerate(STEPS):
            place, kind = (x + right, y + down), tiles[y + down][x + right]
            is_afloat = kind == tile.WATER and has_raft and tiles[y][x] != tile.WATER
            if place in seen:
                continue
            if kind in (tile.FLOOR, tile.ENEMY) or is_afloat:
                seen.add(place)
                frontier.append((*place, (*actions, action)))
            elif tile.KEY <= kind <= tile.GOAL or kind >= tile.PLAIN_DOOR:
                yield kind, (*actions, action)
