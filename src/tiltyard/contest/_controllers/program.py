"""Trees and state machines, compiled to the flat arrays that the `decide` kernel runs."""

import math
import zlib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiltyard.contest._controllers import senses as _senses
from tiltyard.contest._controllers.individual import Controller, Machine, Tree
from tiltyard.contest._controllers.tree import Node, breadth_first
from tiltyard.contest._dotnet_random import STREAM_SIZE, new_stream

FRESH, RUNNING, SUCCESS, FAILURE = range(4)

# Operations, with their arguments. Leaves come first.
CONSTANT = 0  # a status
WRITE = 1  # slot, value
WRITE_RANDOM = 2  # slot
GAUGE_WITHIN = 3  # gauge, low, high
RAY = 4  # tag, relation, first ray, stride
CELL = 5  # tag, relation, x, y
SEQUENCE = 6  # the status that moves on to the next child; a selector's is FAILURE
INTERRUPT = 7
RANDOM = 8  # number of children
PARALLEL = 9
TRANSLATE = 10  # what the child's SUCCESS becomes, and its FAILURE
TIMEOUT = 11  # milliseconds
MACHINE = 12
STATE = 13
TRANSITION = 14  # milliseconds, the state that it leads to

# Columns of `code`. Nodes lie in reading order, so a first child follows its parent, and a
# sibling lies SIZE further on. UP is the distance back to the parent.
OPERATION, SIZE, UP, A, B, C, D = range(7)
# Columns of `memory`. CURSOR is the child to go on with, and SINCE_MS when the node started.
STATUS, CURSOR, SINCE_MS, TICKS = range(4)
DIRECTIONS, CHOICES = range(2)

_ONE_RAY = 2**30  # a stride that no second ray fits
_SIDES = {0: (0, _ONE_RAY), 1: (2, 2), 2: (1, 2)}  # centre, left, right
LEVELS = {
    "HealthLevelBellow": (_senses.HEALTH, {0: 2, 1: 5, 2: 8}),
    "ShieldLevelBellow": (_senses.SHIELD, {0: 4, 1: 6, 2: 8}),
    "AmmoLevelBellow": (_senses.AMMO, {0: 4, 1: 10, 2: 16}),
}
_NEVER = (CONSTANT, FAILURE)
_FIXED: dict[str, tuple[int, ...]] = {
    "RootNode": (TRANSLATE, SUCCESS, FAILURE),
    "Encapsulator": (TRANSLATE, SUCCESS, FAILURE),
    "Inverter": (TRANSLATE, FAILURE, SUCCESS),
    "Succeed": (TRANSLATE, SUCCESS, SUCCESS),
    "Failure": (TRANSLATE, FAILURE, FAILURE),
    "Sequencer": (SEQUENCE, SUCCESS),
    "Selector": (SEQUENCE, FAILURE),
    "InterruptSelector": (INTERRUPT,),
    "Parallel": (PARALLEL,),
    "BallInHand": (GAUGE_WITHIN, _senses.BALL_IN_HAND, 1, 1),
    "BallInRange": (GAUGE_WITHIN, _senses.BALL_IN_RANGE, 1, 1),
}


class Minds(NamedTuple):
    """The programs of a match's agents, end to end, and all that they remember."""

    starts: NDArray[np.int64]  # (agents + 1,) an agent without a program has no nodes
    code: NDArray[np.int32]  # (nodes, 7)
    memory: NDArray[np.int64]  # (nodes, 4)
    streams: NDArray[np.int64]  # (agents, 2, STREAM_SIZE) for DIRECTIONS and CHOICES


class _Setting(NamedTuple):
    targets: tuple[int, ...]
    by_side: bool
    decision_s: float


def compile_minds(
    controllers: Sequence[Tree | Machine | None],
    *,
    targets: Sequence[int],
    by_side: bool,
    seed: int,
    decision_s: float,
) -> Minds:
    """Give each agent a fresh copy of its controller. None is an agent driven from outside.

    `targets` holds the tag that each `targetGameObject` stands for. With `by_side`, rays are
    chosen by `side` and not by `rayIndex`. `decision_s` is the time between two decisions.
    """
    setting = _Setting(tuple(map(int, targets)), by_side, decision_s)
    programs = [_flatten(controller, setting) for controller in controllers]
    streams = np.empty((len(programs), 2, STREAM_SIZE), np.int64)
    streams[:, DIRECTIONS] = new_stream(seed)
    for agent in range(len(programs)):
        streams[agent, CHOICES] = new_stream(zlib.crc32(f"{seed} {agent}".encode()))
    starts = np.cumsum([0, *map(len, programs)], dtype=np.int64)
    return Minds(starts, np.concatenate(programs), np.zeros((starts[-1], 4), np.int64), streams)


def node_counts(minds: Minds, agent: int) -> NDArray[np.int64]:
    """Return how often each of the agent's nodes was ticked, in reading order."""
    return minds.memory[minds.starts[agent] : minds.starts[agent + 1], TICKS].copy()


def call_frequencies(tree: Tree, counts: Sequence[int] | NDArray[np.int64]) -> list[int]:
    """Put `node_counts` in the order of GIANT's `NodeCallFrequencyCount`."""
    return [int(counts[place]) for place in breadth_first(tree.root, closed="Encapsulator")[2:]]


@lru_cache(maxsize=1024)
def uses_grid(controller: Controller | None) -> bool:
    roots: list[Node] = [controller.root] if isinstance(controller, Tree) else []
    for state in controller.states if isinstance(controller, Machine) else ():
        roots += state.actions
        roots += (node for way in state.transitions for node in way.conditions)
    return any(node.name == "GridCellContainsObject" for root in roots for node in root.walk())


# An operation with its arguments, and the number of its children.
_Step = tuple[tuple[int, ...], int]


@lru_cache(maxsize=1024)
def _flatten(controller: Tree | Machine | None, setting: _Setting) -> NDArray[np.int32]:
    steps: list[_Step] = []
    if isinstance(controller, Tree):
        steps += _node_steps([controller.root], setting)
    elif isinstance(controller, Machine):
        steps += _machine_steps(controller, setting)
    rows = [[operation, 1, 0, *rest, 0, 0, 0, 0][:7] for (operation, *rest), _ in steps]
    for place in reversed(range(len(rows))):
        for _ in range(steps[place][1]):
            child = rows[place + rows[place][SIZE]]
            child[UP] = rows[place][SIZE]
            rows[place][SIZE] += child[SIZE]
    states = [place for place, row in enumerate(rows) if row[OPERATION] == STATE]
    for row in rows:
        if row[OPERATION] == TRANSITION:
            row[B] = states[row[B]]
    return np.array(rows, np.int32).reshape(-1, 7)


def _machine_steps(machine: Machine, setting: _Setting) -> Iterator[_Step]:
    yield (MACHINE,), len(machine.states)
    for state in machine.states:
        yield (STATE,), len(state.transitions) + len(state.actions)
        for way in state.transitions:
            decisions = math.ceil(way.after_s / setting.decision_s - 1e-6)
            yield (TRANSITION, _just_before(decisions, setting), way.to), len(way.conditions)
            yield from _node_steps(way.conditions, setting)
        yield from _node_steps(state.actions, setting)


def _node_steps(roots: Sequence[Node], setting: _Setting) -> Iterator[_Step]:
    for root in roots:
        for node in root.walk():
            yield _operation(node, setting), len(node.children)


def _just_before(decisions: int, setting: _Setting) -> int:
    """Return the milliseconds half way to a decision, where the clock's rounding cannot matter."""
    return round((decisions - 0.5) * setting.decision_s * 1000)


def _operation(node: Node, setting: _Setting) -> tuple[int, ...]:
    if node.kind.role in ("composite", "decorator") and not node.children:
        return (CONSTANT, SUCCESS) if node.name in ("Sequencer", "Parallel") else _NEVER
    if node.name in _FIXED:
        return _FIXED[node.name]
    values = [int(value) for value in node.properties.values()]
    if node.kind.slot:
        slot = _senses.SLOTS.index(node.kind.slot)
        return (WRITE_RANDOM, slot) if values[0] == 3 else (WRITE, slot, values[0])
    if node.kind.role == "condition":
        return _condition(node.name, values, setting)
    if node.name == "Repeat":
        return TRANSLATE, RUNNING if values[0] else SUCCESS, RUNNING if values[1] else FAILURE
    if node.name == "Timeout":
        decisions = math.floor(node.properties["duration"] / setting.decision_s + 1e-6) + 1
        return TIMEOUT, _just_before(decisions, setting)
    return RANDOM, len(node.children)


def _condition(name: str, values: list[int], setting: _Setting) -> tuple[int, ...]:
    if name in LEVELS:
        gauge, limits = LEVELS[name]
        return (GAUGE_WITHIN, gauge, -(2**31), limits[values[0]]) if values[0] in limits else _NEVER
    if name == "GoalAhead":
        gauge = _senses.OPPONENT_GOAL_AHEAD if values[0] else _senses.OWN_GOAL_AHEAD
        return GAUGE_WITHIN, gauge, 1, 1
    target, first, second, relation = values
    tag = setting.targets[target] if 0 <= target < len(setting.targets) else _senses.NOTHING
    if name == "GridCellContainsObject":
        is_known = (tag != _senses.NOTHING or target == -1) and min(first, second) >= 0
        return (CELL, tag, relation, first, second) if is_known else _NEVER
    rays = _SIDES.get(first) if setting.by_side else (second, _ONE_RAY)
    is_known = tag != _senses.NOTHING and rays is not None and rays[0] >= 0
    return (RAY, tag, relation, *rays) if rays and is_known else _NEVER
