"""Steps: a verb's conditions in order, then its effects."""

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.worlds.household._rules.arrays import (
    BODY_PART,
    CAN_OPEN,
    CLOSE,
    FACING,
    HAS_OVERFLOWED,
    HOLDS,
    HOLDS_LH,
    HOLDS_RH,
    INSIDE,
    ON,
    ORIGIN_NODE,
    ORIGIN_RELATION,
    PORTABLE,
    ROOM,
    SEATED,
    SEEN,
    STATE,
    STEP_MARK,
    STRICT,
    STRUCTURE,
    SURFACES,
    V2,
    WATER,
    SceneArrays,
    add,
    first_target,
    is_a,
    is_in_state,
    link,
    note,
    remove,
    strip,
    undo,
    write,
)
from tiltyard.worlds.household._rules.bitsets import NOBODY, is_member, members
from tiltyard.worlds.household._rules.conditions import (
    held_in,
    holds,
    is_near,
    near_side_of,
    room_of,
)
from tiltyard.worlds.household._rules.tables import (
    CONDITIONS,
    EFFECTS,
    MAX_CLAUSES,
    RULES,
    VERB_NUMBERS,
)
from tiltyard.worlds.household._verbs import AGENT, Update, X, Y

POSITION = INSIDE | CLOSE | FACING


@inner_kernel
def perform(scene: SceneArrays, update: int, node: int, value: int, y: int) -> None:
    """Act on the clause's subject `node`, in a step whose second argument is `y`."""
    agent = scene.agent
    match update:
        case Update.SEE:
            write(scene, node, SEEN, 1)
        case Update.WALK:
            _walk(scene, node)
        case Update.APPROACH:
            strip(scene, agent, FACING, 0)
            link(scene, agent, node)
        case Update.TURN:
            strip(scene, agent, FACING, 0)
            add(scene, agent, node, FACING)
        case Update.ADD_STATE:
            add(scene, node, STATE, value)
        case Update.REMOVE_STATE:
            remove(scene, node, STATE, value)
        case Update.MOUNT:
            add(scene, agent, node, ON)
        case Update.DISMOUNT:
            strip(scene, agent, ON, 0)
        case Update.SHARE_VIEW:
            for other in members(scene.targets[node], FACING):
                add(scene, agent, other, FACING)
        case Update.GRAB:
            _grab(scene, node)
        case Update.PUT_ON:
            _put(scene, node, ON, y)
        case Update.PUT_IN:
            _put(scene, node, INSIDE, y)
        case Update.PUT_BACK:
            _put(scene, node, scene.cells[node, ORIGIN_RELATION], scene.cells[node, ORIGIN_NODE])
        case Update.DROP:
            _let_go(scene, node)
            _enter(scene, node, room_of(scene, agent))
        case Update.WEAR:
            remove(scene, agent, node, HOLDS)
            add(scene, node, agent, ON)
        case Update.TAKE_OFF:
            remove(scene, node, agent, ON)
        case Update.POUR:
            add(scene, node, y, INSIDE)
            if is_a(scene, node, WATER):
                remove(scene, agent, node, HOLDS)


@small_kernel
def _enter(scene: SceneArrays, node: int, room: int) -> None:
    if room != NOBODY:
        add(scene, node, room, INSIDE)


@inner_kernel
def _walk(scene: SceneArrays, x: int) -> None:
    agent = scene.agent
    old_room = room_of(scene, agent)
    room = near_side_of(scene, x) if scene.dialect == STRICT else room_of(scene, x)

    strip(scene, agent, POSITION, POSITION)
    _enter(scene, agent, room)

    if not (scene.dialect == V2 and is_a(scene, x, ROOM)):
        link(scene, agent, x)
        for other in members(scene.targets[x], INSIDE):
            if not is_a(scene, other, ROOM):
                link(scene, agent, other)
        for part in scene.body_parts:
            link(scene, agent, part)

    if scene.dialect == STRICT:
        _carry_everything(scene, room)
        for other in members(scene.targets[x], ON):
            if not is_a(scene, other, STRUCTURE) and other != agent:
                link(scene, agent, other)  # so what is on the same counter comes within reach
    else:
        for other in members(scene.targets[agent], HOLDS):
            strip(scene, other, POSITION, POSITION)
            link(scene, agent, other)
            _enter(scene, other, old_room)  # one walk behind, as in VirtualHome

    contents = ON if is_a(scene, x, SURFACES) else 0
    if scene.dialect == V2:
        contents = INSIDE if is_a(scene, x, CAN_OPEN) else 0
        for other in members(scene.targets[x], ON):
            link(scene, agent, other)
    for other in members(scene.sources[x], contents):
        link(scene, agent, other)


@inner_kernel
def _carry_everything(scene: SceneArrays, room: int) -> None:
    """Bring along what is held or worn, and whatever lies on or in that."""
    agent, is_carried, queue = scene.agent, scene.scratch[0], scene.scratch[1]
    head = length = 0
    for node in range(len(is_carried)):
        is_carried[node] = node == agent
    for node in members(scene.targets[agent], HOLDS):
        length = _enqueue(queue, is_carried, length, node)
    for node in members(scene.sources[agent], ON):
        length = _enqueue(queue, is_carried, length, node)
    for node in scene.body_parts:
        length = _enqueue(queue, is_carried, length, node)
    while head < length:
        for node in members(scene.sources[queue[head]], ON | INSIDE):
            if is_a(scene, node, PORTABLE):
                length = _enqueue(queue, is_carried, length, node)
        head += 1
    for node in queue[:length]:
        strip(scene, node, CLOSE | FACING, CLOSE | FACING)
        for other in members(scene.targets[node], ON | INSIDE):
            if not is_carried[other]:
                remove(scene, node, other, ON | INSIDE)
        link(scene, agent, node)
        _enter(scene, node, room)


@small_kernel
def _enqueue(queue: NDArray[np.int64], is_queued: NDArray[np.int64], length: int, node: int) -> int:
    if is_queued[node]:
        return length
    is_queued[node], queue[length] = True, node
    return length + 1


@inner_kernel
def _grab(scene: SceneArrays, x: int) -> None:
    agent, is_strict = scene.agent, scene.dialect == STRICT
    for relation in (ON, INSIDE, CLOSE):
        origin = first_target(scene, x, relation, False)
        if origin != NOBODY:
            break
    if is_strict and relation == CLOSE:
        origin = agent  # a mere neighbour would come within reach

    gone = ON | INSIDE | CLOSE | (HOLDS if scene.dialect == V2 else 0)
    strip(scene, x, gone, CLOSE if is_strict else gone)
    for other in members(scene.sources[x], ON | INSIDE):
        if is_strict and not is_a(scene, other, PORTABLE):
            remove(scene, other, x, ON | INSIDE)
    link(scene, agent, x)
    add(scene, agent, x, HOLDS_RH if held_in(scene, HOLDS_RH) == NOBODY else HOLDS_LH)
    _enter(scene, x, room_of(scene, agent))
    if origin != NOBODY:
        write(scene, x, ORIGIN_NODE, origin)
        write(scene, x, ORIGIN_RELATION, relation)
        if not (is_strict and origin == agent):
            link(scene, agent, origin)


@inner_kernel
def _put(scene: SceneArrays, x: int, relation: int, y: int) -> None:
    _let_go(scene, x)
    if not (scene.dialect == STRICT and y == scene.agent):
        link(scene, scene.agent, y)
    link(scene, x, y)
    add(scene, x, y, relation)


@inner_kernel
def _let_go(scene: SceneArrays, x: int) -> None:
    remove(scene, scene.agent, x, HOLDS)
    write(scene, x, ORIGIN_NODE, 0)
    write(scene, x, ORIGIN_RELATION, 0)
    if scene.dialect == STRICT:  # a thing lies in one place
        strip(scene, x, INSIDE, 0)
        _enter(scene, x, room_of(scene, scene.agent))


WALK, FIND = VERB_NUMBERS["WALK"], VERB_NUMBERS["FIND"]

# A step's outcome is one of these, or else `verb * MAX_CLAUSES + clause` of the failed condition.
DONE, JOURNAL_FULL = -1, -2


@small_kernel
def subject_of(scene: SceneArrays, subject: int, x: int, y: int) -> int:
    if subject == X:
        return x
    if subject == Y:
        return y
    return scene.agent if subject == AGENT else int(scene.cells[x, ORIGIN_NODE])


@small_kernel
def rule_for(scene: SceneArrays, verb: int, x: int) -> int:
    """Return the verb whose rule applies: a Find of what is not at hand is a Walk."""
    if verb != FIND:
        return verb
    is_on_body = is_member(scene.sources[scene.agent], ON, x) or is_a(scene, x, BODY_PART)
    is_at_hand = is_on_body or is_in_state(scene, scene.agent, SEATED) or is_near(scene, x)
    return FIND if is_at_hand else WALK


@inner_kernel
def _first_failure(scene: SceneArrays, verb: int, x: int, y: int) -> int:
    for number, clause in enumerate(RULES[scene.dialect, verb, CONDITIONS]):
        if clause[0] == 0:
            break
        if not holds(scene, clause[0], subject_of(scene, clause[1], x, y), clause[2], x):
            return verb * MAX_CLAUSES + number
    return DONE


@inner_kernel
def take_step(scene: SceneArrays, verb: int, x: int, y: int) -> int:
    """Take one step. Unless the outcome is DONE, nothing has changed."""
    verb = rule_for(scene, verb, x)
    outcome = _first_failure(scene, verb, x, y)
    if outcome != DONE:
        return outcome
    scene.counters[HAS_OVERFLOWED] = 0
    if not note(scene, STEP_MARK, 0, 0):
        return JOURNAL_FULL
    for clause in RULES[scene.dialect, verb, EFFECTS]:
        if clause[0] == 0:
            break
        perform(scene, clause[0], subject_of(scene, clause[1], x, y), clause[2], y)
    if scene.counters[HAS_OVERFLOWED]:
        undo(scene, 1)
        return JOURNAL_FULL
    return DONE


@kernel
def run(scene: SceneArrays, steps: NDArray[np.int64]) -> tuple[int, int]:
    """Take steps, given flat as verb, x, y. Return how many were done, and the last outcome."""
    for number in range(len(steps) // 3):
        outcome = take_step(scene, steps[3 * number], steps[3 * number + 1], steps[3 * number + 2])
        if outcome != DONE:
            return number, outcome
    return len(steps) // 3, DONE
