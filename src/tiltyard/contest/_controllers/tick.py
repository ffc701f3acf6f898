"""The kernel that runs compiled trees and state machines."""

import numpy as np
from numpy.typing import NDArray

from tiltyard.contest._controllers.program import (
    CELL,
    CHOICES,
    CONSTANT,
    CURSOR,
    DIRECTIONS,
    FAILURE,
    FRESH,
    GAUGE_WITHIN,
    INTERRUPT,
    MACHINE,
    OPERATION,
    PARALLEL,
    RANDOM,
    RAY,
    RUNNING,
    SEQUENCE,
    SINCE_MS,
    SIZE,
    STATUS,
    SUCCESS,
    TICKS,
    TIMEOUT,
    TRANSITION,
    TRANSLATE,
    UP,
    WRITE,
    WRITE_RANDOM,
    A,
    B,
    C,
    D,
    Minds,
)
from tiltyard.contest._controllers.senses import AGENT, NO_TEAM, NOTHING, OPPONENT, TEAMMATE, Senses
from tiltyard.contest._dotnet_random import draw
from tiltyard.core._kernels import inner_kernel, kernel, small_kernel

_DONE = -1  # in place of a child to tick next


@kernel
def decide(
    minds: Minds, agent: int, senses: Senses, clock_s: float, actions: NDArray[np.int64]
) -> bool:
    """Fill the agent's action slots. Return whether a ray condition found an agent.

    The slots of an agent without a program are left alone.
    """
    root = minds.starts[agent]
    if root == minds.starts[agent + 1]:
        return False
    for slot in range(len(actions)):
        actions[slot] = 0
    clock_ms = int(clock_s * 1000 + 0.5)
    if minds.code[root, OPERATION] == MACHINE:
        return _run_machine(minds, root, agent, senses, clock_ms, actions)
    if minds.memory[root, STATUS] > RUNNING:
        return False
    return _tick(minds, root, agent, senses, clock_ms, actions)


@small_kernel
def _run_machine(
    minds: Minds, root: int, agent: int, senses: Senses, clock_ms: int, actions: NDArray[np.int64]
) -> bool:
    """Take the first open transition, if there is one, and do the state's actions."""
    code, memory = minds.code, minds.memory
    if memory[root, TICKS] == 0:
        memory[root, CURSOR], memory[root, SINCE_MS] = root + 1, clock_ms
    memory[root, TICKS] += 1
    saw_agent, state = False, memory[root, CURSOR]
    way = state + 1
    while way < _after(minds, state) and code[way, OPERATION] == TRANSITION:
        is_open = clock_ms - memory[root, SINCE_MS] > code[way, A]
        condition = way + 1
        while is_open and condition < _after(minds, way):
            saw_agent |= _tick(minds, condition, agent, senses, clock_ms, actions)
            is_open = memory[condition, STATUS] == SUCCESS
            condition = _after(minds, condition)
        if is_open:
            memory[way, TICKS] += 1
            state = root + code[way, B]
            memory[root, CURSOR], memory[root, SINCE_MS] = state, clock_ms
            break
        way = _after(minds, way)
    memory[state, TICKS] += 1
    action = state + 1
    while action < _after(minds, state):
        if code[action, OPERATION] != TRANSITION:
            saw_agent |= _tick(minds, action, agent, senses, clock_ms, actions)
        action = _after(minds, action)
    return saw_agent


@inner_kernel
def _tick(
    minds: Minds, top: int, agent: int, senses: Senses, clock_ms: int, actions: NDArray[np.int64]
) -> bool:
    """Tick a subtree, leaving each node's status in memory. Return whether it saw an agent."""
    code, memory = minds.code, minds.memory
    node, saw_agent = top, False
    while True:
        memory[node, TICKS] += 1
        if code[node, OPERATION] < SEQUENCE:
            child, status = _DONE, _run_leaf(minds, node, agent, senses, actions)
            if status == SUCCESS and code[node, OPERATION] == RAY and code[node, A] == AGENT:
                saw_agent = True
        else:
            child, status = _enter(minds, node, agent, clock_ms), FAILURE
        while child == _DONE:
            memory[node, STATUS] = status
            if node == top:
                return saw_agent
            parent = node - code[node, UP]
            child, status = _resume(minds, parent, node, status)
            node = parent
        node = child


@small_kernel
def _enter(minds: Minds, node: int, agent: int, clock_ms: int) -> int:
    """Return the child that an inner node ticks first, or _DONE if it fails at once."""
    code, memory = minds.code, minds.memory
    operation = code[node, OPERATION]
    if memory[node, STATUS] != RUNNING:
        memory[node, CURSOR], memory[node, SINCE_MS] = node + 1, clock_ms
        if operation == RANDOM:
            for _ in range(int(draw(minds.streams[agent, CHOICES]) * code[node, A])):
                memory[node, CURSOR] = _after(minds, memory[node, CURSOR])
        elif operation == PARALLEL:
            child = node + 1
            while child < _after(minds, node):
                if memory[child, STATUS] != RUNNING:
                    memory[child, STATUS] = FRESH
                child = _after(minds, child)
    if operation == TIMEOUT and clock_ms - memory[node, SINCE_MS] > code[node, A]:
        return _DONE
    if operation == PARALLEL:
        return _next_unfinished(minds, node, node + 1)
    return node + 1 if operation == INTERRUPT else int(memory[node, CURSOR])


@small_kernel
def _resume(minds: Minds, node: int, child: int, status: int) -> tuple[int, int]:
    """Given a child's status, return the next child to tick, or _DONE and the node's status."""
    code, memory = minds.code, minds.memory
    operation, sibling = code[node, OPERATION], _after(minds, child)
    if operation == SEQUENCE:
        if status == code[node, A] and sibling < _after(minds, node):
            return sibling, status
        memory[node, CURSOR] = child
    elif operation == TRANSLATE:
        if status != RUNNING:
            status = int(code[node, A] if status == SUCCESS else code[node, B])
    elif operation == INTERRUPT:
        if status == FAILURE and sibling < _after(minds, node):
            return sibling, status
        earlier, memory[node, CURSOR] = memory[node, CURSOR], child
        if earlier != child and memory[earlier, STATUS] == RUNNING:
            _abort(minds, earlier)
    elif operation == PARALLEL:
        return _resume_parallel(minds, node, child, status)
    return _DONE, status


@small_kernel
def _resume_parallel(minds: Minds, node: int, child: int, status: int) -> tuple[int, int]:
    if status == FAILURE:
        unfinished = _next_unfinished(minds, node, node + 1)
        while unfinished != _DONE:
            _abort(minds, unfinished)
            unfinished = _next_unfinished(minds, node, _after(minds, unfinished))
        return _DONE, FAILURE
    following = _next_unfinished(minds, node, _after(minds, child))
    if following != _DONE:
        return following, status
    return _DONE, SUCCESS if _next_unfinished(minds, node, node + 1) == _DONE else RUNNING


@inner_kernel
def _next_unfinished(minds: Minds, node: int, child: int) -> int:
    while child < _after(minds, node):
        if minds.memory[child, STATUS] != SUCCESS:
            return child
        child = _after(minds, child)
    return _DONE


@small_kernel
def _abort(minds: Minds, node: int) -> None:
    for inside in range(node, _after(minds, node)):
        minds.memory[inside, STATUS] = FRESH


@small_kernel
def _after(minds: Minds, node: int) -> int:
    """Return the first node past a subtree: its next sibling, if it has one."""
    return int(node + minds.code[node, SIZE])


@small_kernel
def _run_leaf(
    minds: Minds, node: int, agent: int, senses: Senses, actions: NDArray[np.int64]
) -> int:
    code = minds.code
    operation, a, b = code[node, OPERATION], code[node, A], code[node, B]
    holds = True
    if operation == WRITE:
        actions[a] = b
    elif operation == RAY:
        holds = _ray_hits(senses, agent, a, b, code[node, C], code[node, D])
    elif operation == GAUGE_WITHIN:
        holds = b <= senses.gauges[agent, a] <= code[node, C]
    elif operation == WRITE_RANDOM:
        actions[a] = int(draw(minds.streams[agent, DIRECTIONS]) * 3)
    elif operation == CELL:
        holds = _cell_holds(senses, agent, a, b, code[node, C], code[node, D])
    elif operation == CONSTANT:
        return int(a)
    return SUCCESS if holds else FAILURE


@small_kernel
def _ray_hits(senses: Senses, agent: int, tag: int, relation: int, ray: int, stride: int) -> bool:
    while ray < senses.ray_tags.shape[1]:
        if senses.ray_tags[agent, ray] == tag:
            found = senses.ray_relations[agent, ray]
            if relation == NO_TEAM or found == NO_TEAM or found == relation:  # noqa: SIM109
                return True
        ray += stride
    return False


@small_kernel
def _cell_holds(senses: Senses, agent: int, tag: int, relation: int, x: int, y: int) -> bool:
    grid = senses.grid
    if x >= grid.shape[1] or y >= grid.shape[2]:
        return False
    tags = grid[agent, x, y, NO_TEAM]
    if relation == NO_TEAM or tag == NOTHING:
        tags |= grid[agent, x, y, TEAMMATE] | grid[agent, x, y, OPPONENT]
    else:
        tags |= grid[agent, x, y, relation]
    return bool(tags == 0 if tag == NOTHING else tags >> tag & 1)
