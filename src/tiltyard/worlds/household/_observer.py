"""What an agent sees, as arrays. Nodes are in the graph's order, and -1 stands for none."""

from functools import cache
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from tiltyard.core._errors import InputError
from tiltyard.core._world import Options
from tiltyard.worlds.household._actions import SLOTS, possible_actions
from tiltyard.worlds.household._catalogue import load_catalogue
from tiltyard.worlds.household._episode import Episode
from tiltyard.worlds.household._goal_reader import MAX_CONDITIONS
from tiltyard.worlds.household._graph_reader import MAX_ID
from tiltyard.worlds.household._rules import house
from tiltyard.worlds.household._rules.places import MAX_PILE
from tiltyard.worlds.household._sentences import GOAL_RELATIONS
from tiltyard.worlds.household._terms import PROPERTIES, RELATIONS, STATES
from tiltyard.worlds.household._text_view import describe, text_space
from tiltyard.worlds.household._verbs import VERBS

# A row of `goal` is an index into this, the subject, the target, and whether it is met.
PREDICATES = (
    *(("state", state) for state in STATES),
    *(("relation", relation) for relation in GOAL_RELATIONS),
    *(("action", verb) for verb in VERBS),
)

Array = NDArray[Any]


@cache
def _class_numbers() -> dict[str, int]:
    """Number the catalogue's classes from 1. Any other class is 0."""
    return {name: number for number, name in enumerate(sorted(load_catalogue().properties), 1)}


def observation_space(options: Options) -> spaces.Dict:
    count = options["max_nodes"]

    def places(*shape: int, highest: int = count) -> spaces.Box:
        return spaces.Box(-1, highest, shape, np.int64)

    parts: dict[str, spaces.Space[Any]] = {
        "action_mask": spaces.MultiBinary(count * len(SLOTS)),
        "agent": places(1),
        "id": places(count, highest=MAX_ID),
        "class": places(count, highest=len(_class_numbers())),
        "properties": spaces.MultiBinary((count, len(PROPERTIES))),
        "states": spaces.MultiBinary((count, len(STATES))),
        "relations": spaces.MultiBinary((count, len(RELATIONS))),
        "room": places(count),
        "on": places(count),
        "inside": places(count),
        "goal": places(MAX_CONDITIONS, 4, highest=max(count, len(PREDICATES))),
    }
    return spaces.Dict(parts | ({"text": text_space()} if options["text"] else {}))


class Observer:
    def __init__(self, episode: Episode, options: Options) -> None:
        self._episode, self._options = episode, options
        nodes, index = episode.chore.graph.nodes.values(), episode.simulation.index
        if len(nodes) > options["max_nodes"]:
            cause = f"the scene has {len(nodes)} nodes, and max_nodes is {options['max_nodes']}."
            raise InputError(f"{cause} Raise that option.")
        self._is_room = np.array([node.is_room for node in nodes])
        self._classes = np.array([_class_numbers().get(node.class_name, 0) for node in nodes])
        self._properties = np.array(
            [[name in node.properties for name in PROPERTIES] for node in nodes], np.int8
        )
        self._goal = np.full((MAX_CONDITIONS, 4), -1, np.int64)
        for row, condition in zip(self._goal, episode.chore.goal.conditions, strict=False):
            ends = (index[ids[0]] if ids else -1 for ids in (condition.subjects, condition.targets))
            row[:3] = PREDICATES.index((condition.kind, condition.predicates[0])), *ends

    def observe(self) -> dict[str, Any]:
        episode, state = self._episode, self._episode.simulation.house
        edges = state.cells[:, : len(state.ids)]
        is_inside = edges & house.INSIDE > 0
        on = _first((edges & house.ON > 0) & ~self._is_room)
        inside = _first(is_inside & ~self._is_room)
        room = _inherit(_first(is_inside & self._is_room), inside)
        is_seen = ~self._hidden(edges, room, on, inside)
        by_node: dict[str, Array] = {
            "action_mask": possible_actions(episode.simulation),
            "id": state.ids,
            "class": self._classes,
            "properties": self._properties,
            "states": _bits(state.cells[:, house.STATE], len(STATES)),
            "relations": _bits(edges[state.agent], len(RELATIONS)),
            "room": room,
            "on": np.where(is_seen[on], on, -1),
            "inside": np.where(is_seen[inside], inside, -1),
        }
        seen = {name: self._padded(values, is_seen) for name, values in by_node.items()}
        seen["action_mask"] = seen["action_mask"].reshape(-1)
        seen["agent"] = np.array([state.agent], np.int64)
        seen["goal"] = self._goal.copy()
        seen["goal"][: len(episode.met), 3] = episode.met
        return seen | ({"text": describe(episode, seen)} if self._options["text"] else {})

    def _hidden(self, edges: Array, room: Array, on: Array, inside: Array) -> Array:
        state = self._episode.simulation.house
        is_hidden: Any = np.zeros(len(edges), bool)
        if self._options["hide_enclosed"]:
            is_shut = (state.cells[:, house.STATE] & house.CLOSED > 0) & ~self._is_room
            is_hidden = (edges[:, is_shut] & house.INSIDE).any(axis=1)
            for _ in range(MAX_PILE):
                is_hidden |= (is_hidden[on] & (on >= 0)) | (is_hidden[inside] & (inside >= 0))
        if self._options["hide_other_rooms"]:
            here = room[state.agent]
            is_here = (room == here) | (edges[:, here] & (house.INSIDE | house.BETWEEN) > 0)
            is_hidden |= ~is_here & ~self._is_room
        is_hidden &= (edges[state.agent] & house.HOLDS == 0) & (on != state.agent)
        is_hidden[state.agent] = False
        return np.asarray(is_hidden)

    def _padded(self, values: Array, is_seen: Array) -> Array:
        shape = (self._options["max_nodes"], *values.shape[1:])
        padded = np.zeros(shape, np.int8) if values.ndim == 2 else np.full(shape, -1, np.int64)
        padded[: len(values)][is_seen] = values[is_seen]
        return padded


def _first(is_target: Array) -> Array:
    return np.where(is_target.any(axis=1), is_target.argmax(axis=1), -1)


def _inherit(room: Array, inside: Array) -> Array:
    """Give what has no room of its own that of its container."""
    for _ in range(MAX_PILE):
        if not (is_open := (room < 0) & (inside >= 0)).any():
            break
        room[is_open] = room[inside[is_open]]
    return room


def _bits(values: Array, count: int) -> Array:
    return (values[:, None] >> np.arange(count) & 1).astype(np.int8)
