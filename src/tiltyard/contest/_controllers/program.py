"""Trees and state machines compiled to flat arrays, and the `decide` kernel that runs them."""

import math
import zlib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiltyard.contest._controllers import interface
from tiltyard.contest._controllers.dotnet_random import STREAM_SIZE, draw, new_stream
from tiltyard.contest._controllers.individual import BehaviourTree, Compiled, Machine
from tiltyard.contest._controllers.interface import NO_TEAM, NOTHING, SensorReadings
from tiltyard.contest._controllers.tree import TreeNode
from tiltyard.core._kernels import inner_kernel, kernel, small_kernel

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
    "HealthLevelBellow": (interface.HEALTH, {0: 2, 1: 5, 2: 8}),
    "ShieldLevelBellow": (interface.SHIELD, {0: 4, 1: 6, 2: 8}),
    "AmmoLevelBellow": (interface.AMMO, {0: 4, 1: 10, 2: 16}),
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
    "BallInHand": (GAUGE_WITHIN, interface.BALL_IN_HAND, 1, 1),
    "BallInRange": (GAUGE_WITHIN, interface.BALL_IN_RANGE, 1, 1),
}
# An operation with its arguments, and the number of its children.
_Step = tuple[tuple[int, ...], int]
_DONE = -1  # in place of a child to tick next


class ControllerBatch(NamedTuple):
    """The programs of a match's agents, end to end, and all that they remember."""

    starts: NDArray[np.int64]  # (agents + 1,) an agent without a program has no nodes
    code: NDArray[np.int32]  # (nodes, 7)
    memory: NDArray[np.int64]  # (nodes, 4)
    streams: NDArray[np.int64]  # (agents, 2, STREAM_SIZE) for DIRECTIONS and CHOICES


class CompileOptions(NamedTuple):
    targets: tuple[int, ...]  # the tag that each `targetGameObject` stands for
    by_side: bool  # whether rays are chosen by `side`, and not by `rayIndex`
    decision_s: float  # the time between two decisions


class _Decision(NamedTuple):
    agent: int
    readings: SensorReadings
    clock_ms: int
    actions: NDArray[np.int64]


def compile_controllers(
    controllers: Sequence[Compiled | None], options: CompileOptions, seed: int
) -> ControllerBatch:
    """Give each agent a fresh copy of its controller. None is an agent driven from outside."""
    programs = [_flatten(controller, options) for controller in controllers]
    streams = np.empty((len(programs), 2, STREAM_SIZE), np.int64)
    streams[:, DIRECTIONS] = new_stream(seed)
    for agent in range(len(programs)):
        streams[agent, CHOICES] = new_stream(zlib.crc32(f"{seed} {agent}".encode()))
    starts = np.cumsum([0, *map(len, programs)], dtype=np.int64)
    memory = np.zeros((starts[-1], 4), np.int64)
    return ControllerBatch(starts, np.concatenate(programs), memory, streams)


def node_counts(batch: ControllerBatch, agent: int) -> NDArray[np.int64]:
    """Return how often each of the agent's nodes was ticked, in reading order."""
    return batch.memory[batch.starts[agent] : batch.starts[agent + 1], TICKS].copy()


@lru_cache(maxsize=1024)
def uses_grid(controller: Compiled | None) -> bool:
    roots: list[TreeNode] = [controller.root] if isinstance(controller, BehaviourTree) else []
    for state in controller.states if isinstance(controller, Machine) else ():
        roots += state.actions
        roots += (node for way in state.transitions for node in way.conditions)
    return any(node.name == "GridCellContainsObject" for root in roots for node in root.walk())


@lru_cache(maxsize=1024)
def _flatten(controller: Compiled | None, options: CompileOptions) -> NDArray[np.int32]:
    steps: list[_Step] = []
    if isinstance(controller, BehaviourTree):
        steps += _node_steps([controller.root], options)
    elif isinstance(controller, Machine):
        steps += _machine_steps(controller, options)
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


def _machine_steps(machine: Machine, options: CompileOptions) -> Iterator[_Step]:
    yield (MACHINE,), len(machine.states)
    for state in machine.states:
        yield (STATE,), len(state.transitions) + len(state.actions)
        for way in state.transitions:
            decisions = math.ceil(way.after_s / options.decision_s - 1e-6)
            yield (TRANSITION, _just_before(decisions, options), way.to), len(way.conditions)
            yield from _node_steps(way.conditions, options)
        yield from _node_steps(state.actions, options)


def _node_steps(roots: Sequence[TreeNode], options: CompileOptions) -> Iterator[_Step]:
    for root in roots:
        for node in root.walk():
            yield _operation(node, options), len(node.children)


def _just_before(decisions: int, options: CompileOptions) -> int:
    """Return the milliseconds half way to a decision, where the clock's rounding cannot matter."""
    return round((decisions - 0.5) * options.decision_s * 1000)


def _operation(node: TreeNode, options: CompileOptions) -> tuple[int, ...]:
    if node.kind.role in ("composite", "decorator") and not node.children:
        return (CONSTANT, SUCCESS) if node.name in ("Sequencer", "Parallel") else _NEVER
    if node.name in _FIXED:
        return _FIXED[node.name]
    values = [int(value) for value in node.properties.values()]
    if node.kind.slot:
        slot = interface.SLOTS.index(node.kind.slot)
        return (WRITE_RANDOM, slot) if values[0] == 3 else (WRITE, slot, values[0])
    if node.kind.role == "condition":
        return _condition(node.name, values, options)
    if node.name == "Repeat":
        return TRANSLATE, RUNNING if values[0] else SUCCESS, RUNNING if values[1] else FAILURE
    if node.name == "Timeout":
        decisions = math.floor(node.properties["duration"] / options.decision_s + 1e-6) + 1
        return TIMEOUT, _just_before(decisions, options)
    return RANDOM, len(node.children)


def _condition(name: str, values: list[int], options: CompileOptions) -> tuple[int, ...]:
    if name in LEVELS:
        gauge, limits = LEVELS[name]
        return (GAUGE_WITHIN, gauge, -(2**31), limits[values[0]]) if values[0] in limits else _NEVER
    if name == "GoalAhead":
        gauge = interface.OPPONENT_GOAL_AHEAD if values[0] else interface.OWN_GOAL_AHEAD
        return GAUGE_WITHIN, gauge, 1, 1
    target, first, second, relation = values
    tag = options.targets[target] if 0 <= target < len(options.targets) else NOTHING
    if name == "GridCellContainsObject":
        is_known = (tag != NOTHING or target == -1) and min(first, second) >= 0
        return (CELL, tag, relation, first, second) if is_known else _NEVER
    rays = _SIDES.get(first) if options.by_side else (second, _ONE_RAY)
    is_known = tag != NOTHING and rays is not None and rays[0] >= 0
    return (RAY, tag, relation, *rays) if rays and is_known else _NEVER


@kernel
def decide(
    batch: ControllerBatch,
    agent: int,
    readings: SensorReadings,
    clock_s: float,
    actions: NDArray[np.int64],
) -> bool:
    """Fill the agent's action slots. Return whether a ray condition found an agent.

    The slots of an agent without a program are left alone.
    """
    root = batch.starts[agent]
    if root == batch.starts[agent + 1]:
        return False
    for slot in range(len(actions)):
        actions[slot] = 0
    decision = _Decision(agent, readings, int(clock_s * 1000 + 0.5), actions)
    if batch.code[root, OPERATION] == MACHINE:
        return _run_machine(batch, root, decision)
    if batch.memory[root, STATUS] > RUNNING:
        return False
    return _tick(batch, root, decision)


@small_kernel
def _run_machine(batch: ControllerBatch, root: int, decision: _Decision) -> bool:
    """Take the first open transition, if there is one, and do the state's actions."""
    code, memory, clock_ms = batch.code, batch.memory, decision.clock_ms
    if memory[root, TICKS] == 0:
        memory[root, CURSOR], memory[root, SINCE_MS] = root + 1, clock_ms
    memory[root, TICKS] += 1
    saw_agent, state = False, memory[root, CURSOR]
    way = state + 1
    while way < _after(batch, state) and code[way, OPERATION] == TRANSITION:
        is_open = clock_ms - memory[root, SINCE_MS] > code[way, A]
        condition = way + 1
        while is_open and condition < _after(batch, way):
            saw_agent |= _tick(batch, condition, decision)
            is_open = memory[condition, STATUS] == SUCCESS
            condition = _after(batch, condition)
        if is_open:
            memory[way, TICKS] += 1
            state = root + code[way, B]
            memory[root, CURSOR], memory[root, SINCE_MS] = state, clock_ms
            break
        way = _after(batch, way)
    memory[state, TICKS] += 1
    action = state + 1
    while action < _after(batch, state):
        if code[action, OPERATION] != TRANSITION:
            saw_agent |= _tick(batch, action, decision)
        action = _after(batch, action)
    return saw_agent


@inner_kernel
def _tick(batch: ControllerBatch, top: int, decision: _Decision) -> bool:
    """Tick a subtree, leaving each node's status in memory. Return whether it saw an agent."""
    code, memory = batch.code, batch.memory
    node, saw_agent = top, False
    while True:
        memory[node, TICKS] += 1
        if code[node, OPERATION] < SEQUENCE:
            child, status = _DONE, _run_leaf(batch, node, decision)
            if status == SUCCESS and code[node, OPERATION] == RAY:
                saw_agent |= code[node, A] == interface.AGENT
        else:
            child, status = _enter(batch, node, decision.agent, decision.clock_ms), FAILURE
        while child == _DONE:
            memory[node, STATUS] = status
            if node == top:
                return saw_agent
            parent = node - code[node, UP]
            child, status = _resume(batch, parent, node, status)
            node = parent
        node = child


@small_kernel
def _enter(batch: ControllerBatch, node: int, agent: int, clock_ms: int) -> int:
    """Return the child that an inner node ticks first, or _DONE if it fails at once."""
    code, memory = batch.code, batch.memory
    operation = code[node, OPERATION]
    if memory[node, STATUS] != RUNNING:
        memory[node, CURSOR], memory[node, SINCE_MS] = node + 1, clock_ms
        if operation == RANDOM:
            for _ in range(int(draw(batch.streams[agent, CHOICES]) * code[node, A])):
                memory[node, CURSOR] = _after(batch, memory[node, CURSOR])
        elif operation == PARALLEL:
            child = node + 1
            while child < _after(batch, node):
                if memory[child, STATUS] != RUNNING:
                    memory[child, STATUS] = FRESH
                child = _after(batch, child)
    if operation == TIMEOUT and clock_ms - memory[node, SINCE_MS] > code[node, A]:
        return _DONE
    if operation == PARALLEL:
        return _next_unfinished(batch, node, node + 1)
    return node + 1 if operation == INTERRUPT else int(memory[node, CURSOR])


@small_kernel
def _resume(batch: ControllerBatch, node: int, child: int, status: int) -> tuple[int, int]:
    """Given a child's status, return the next child to tick, or _DONE and the node's status."""
    code, memory = batch.code, batch.memory
    operation, sibling = code[node, OPERATION], _after(batch, child)
    if operation == SEQUENCE:
        if status == code[node, A] and sibling < _after(batch, node):
            return sibling, status
        memory[node, CURSOR] = child
    elif operation == TRANSLATE:
        if status != RUNNING:
            status = int(code[node, A] if status == SUCCESS else code[node, B])
    elif operation == INTERRUPT:
        if status == FAILURE and sibling < _after(batch, node):
            return sibling, status
        earlier, memory[node, CURSOR] = memory[node, CURSOR], child
        if earlier != child and memory[earlier, STATUS] == RUNNING:
            _abort(batch, earlier)
    elif operation == PARALLEL:
        return _resume_parallel(batch, node, child, status)
    return _DONE, status


@small_kernel
def _resume_parallel(batch: ControllerBatch, node: int, child: int, status: int) -> tuple[int, int]:
    if status == FAILURE:
        unfinished = _next_unfinished(batch, node, node + 1)
        while unfinished != _DONE:
            _abort(batch, unfinished)
            unfinished = _next_unfinished(batch, node, _after(batch, unfinished))
        return _DONE, FAILURE
    following = _next_unfinished(batch, node, _after(batch, child))
    if following != _DONE:
        return following, status
    return _DONE, SUCCESS if _next_unfinished(batch, node, node + 1) == _DONE else RUNNING


@inner_kernel
def _next_unfinished(batch: ControllerBatch, node: int, child: int) -> int:
    while child < _after(batch, node):
        if batch.memory[child, STATUS] != SUCCESS:
            return child
        child = _after(batch, child)
    return _DONE


@small_kernel
def _abort(batch: ControllerBatch, node: int) -> None:
    for inside in range(node, _after(batch, node)):
        batch.memory[inside, STATUS] = FRESH


@small_kernel
def _after(batch: ControllerBatch, node: int) -> int:
    """Return the first node past a subtree: its next sibling, if it has one."""
    return int(node + batch.code[node, SIZE])


@small_kernel
def _run_leaf(batch: ControllerBatch, node: int, decision: _Decision) -> int:
    code, (agent, readings, _, actions) = batch.code, decision
    operation, a, b = code[node, OPERATION], code[node, A], code[node, B]
    holds = True
    if operation == WRITE:
        actions[a] = b
    elif operation == RAY:
        holds = _ray_hits(readings, agent, a, b, code[node, C], code[node, D])
    elif operation == GAUGE_WITHIN:
        holds = b <= readings.gauges[agent, a] <= code[node, C]
    elif operation == WRITE_RANDOM:
        actions[a] = int(draw(batch.streams[agent, DIRECTIONS]) * 3)
    elif operation == CELL:
        holds = _cell_holds(readings, agent, a, b, code[node, C], code[node, D])
    elif operation == CONSTANT:
        return int(a)
    return SUCCESS if holds else FAILURE


@small_kernel
def _ray_hits(
    readings: SensorReadings, agent: int, tag: int, relation: int, ray: int, stride: int
) -> bool:
    while ray < readings.ray_tags.shape[1]:
        if readings.ray_tags[agent, ray] == tag:
            found = readings.ray_relations[agent, ray]
            if relation == NO_TEAM or found == NO_TEAM or found == relation:  # noqa: SIM109
                return True
        ray += stride
    return False


@small_kernel
def _cell_holds(
    readings: SensorReadings, agent: int, tag: int, relation: int, x: int, y: int
) -> bool:
    grid = readings.grid
    if x >= grid.shape[1] or y >= grid.shape[2]:
        return False
    tags = grid[agent, x, y, NO_TEAM]
    if relation == NO_TEAM or tag == NOTHING:
        tags |= grid[agent, x, y, interface.TEAMMATE] | grid[agent, x, y, interface.OPPONENT]
    else:
        tags |= grid[agent, x, y, relation]
    return bool(tags == 0 if tag == NOTHING else tags >> tag & 1)
