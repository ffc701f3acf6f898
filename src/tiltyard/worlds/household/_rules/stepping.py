"""Steps: a verb's conditions in order, then its effects."""

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.worlds.household._clauses import AGENT, FILLED, Update, X, Y
from tiltyard.worlds.household._knowledge import Mask
from tiltyard.worlds.household._rules import arrays, conditions, places, tables
from tiltyard.worlds.household._rules.arrays import CLOSE, INSIDE, ON, SceneArrays, is_a
from tiltyard.worlds.household._rules.bitsets import NOBODY, is_member, members

POSITION = INSIDE | CLOSE | arrays.FACING


@inner_kernel
def perform(scene: SceneArrays, update: int, node: int, value: int, y: int) -> None:
    """Act on the clause's subject `node`, in a step whose second argument is `y`."""
    agent = scene.agent
    match update:
        case Update.SEE:
            arrays.write(scene, node, arrays.SEEN, 1)
        case Update.WALK:
            _walk(scene, node)
        case Update.APPROACH:
            arrays.strip(scene, agent, arrays.FACING, 0)
            arrays.link(scene, agent, node)
        case Update.TURN:
            arrays.strip(scene, agent, arrays.FACING, 0)
            arrays.add(scene, agent, node, arrays.FACING)
        case Update.ADD_STATE:
            arrays.add(scene, node, arrays.STATE, value)
        case Update.REMOVE_STATE:
            arrays.remove(scene, node, arrays.STATE, value)
        case Update.MOUNT:
            arrays.add(scene, agent, node, ON)
        case Update.DISMOUNT:
            arrays.strip(scene, agent, ON, 0)
        case Update.SHARE_VIEW:
            for other in members(scene.targets[node], arrays.FACING):
                arrays.add(scene, agent, other, arrays.FACING)
        case Update.GRAB:
            _grab(scene, node)
        case Update.PUT_ON:
            _put(scene, node, ON, y)
        case Update.PUT_IN:
            _put(scene, node, INSIDE, y)
        case Update.PUT_BACK:
            origin = scene.cells[node, arrays.ORIGIN_NODE]
            _put(scene, node, scene.cells[node, arrays.ORIGIN_RELATION], origin)
        case Update.DROP:
            _let_go(scene, node)
            _enter(scene, node, places.room_of(scene, agent))
        case Update.WEAR:
            arrays.remove(scene, agent, node, arrays.HOLDS)
            arrays.add(scene, node, agent, ON)
        case Update.TAKE_OFF:
            arrays.remove(scene, node, agent, ON)
        case Update.POUR:
            arrays.add(scene, node, y, INSIDE)
            if is_a(scene, node, arrays.WATER):
                arrays.remove(scene, agent, node, arrays.HOLDS)
        case Update.SET_FLAG:
            arrays.add(scene, node, arrays.FLAGS, value)
        case Update.CLEAR_FLAG:
            arrays.remove(scene, node, arrays.FLAGS, value)
        case Update.DECANT:
            _decant(scene, node, y)
        case Update.EMPTY:
            arrays.strip(scene, node, 0, arrays.POURED)
        case Update.FILL:
            _fill_from(scene, node)
        case Update.WASH_LOAD:
            for other in members(scene.sources[node], INSIDE * is_a(scene, node, arrays.WASHER)):
                _replace_state(scene, other, arrays.DIRTY, arrays.CLEAN)
        case Update.LOSE_POWER:
            is_on = arrays.is_in_state(scene, node, arrays.IS_ON)
            if is_on and is_a(scene, node, arrays.NEEDS_MAINS):
                _replace_state(scene, node, arrays.IS_ON, arrays.IS_OFF)


@small_kernel
def _replace_state(scene: SceneArrays, node: int, old: int, new: int) -> None:
    arrays.write(scene, node, arrays.STATE, scene.cells[node, arrays.STATE] & ~old | new)


@inner_kernel
def _decant(scene: SceneArrays, x: int, y: int) -> None:
    """Pour some of a substance, or what a vessel holds. One that is larger than y keeps some."""
    if is_a(scene, x, arrays.WATER):  # which has no carton to stay in the hand
        _put(scene, x, INSIDE, y)
        return
    if is_a(scene, x, arrays.SUBSTANCE):
        arrays.add(scene, x, y, arrays.POURED)
        return
    if arrays.has_flag(scene, x, FILLED) or conditions.is_at_running_tap(scene):
        arrays.add(scene, y, arrays.FLAGS, FILLED)
    for node in members(scene.sources[x], arrays.POURED):
        arrays.add(scene, node, y, arrays.POURED * (node != y))
    for node in members(scene.sources[x], ON | INSIDE):
        fits = arrays.accepts(scene, y, Mask.FITS_IN.value, node)
        fits &= arrays.accepts(scene, y, Mask.GOES_IN.value, node)
        if is_a(scene, node, arrays.PORTABLE) and (fits or is_a(scene, node, arrays.SUBSTANCE)):
            arrays.remove(scene, node, x, ON | INSIDE | CLOSE)
            arrays.add(scene, node, y, INSIDE)
    x_size, y_size = scene.capacities[x, arrays.MASKS], scene.capacities[y, arrays.MASKS]
    if x_size & -x_size <= y_size & -y_size:  # the lowest bit is the size
        arrays.strip(scene, x, 0, arrays.POURED)
        arrays.remove(scene, x, arrays.FLAGS, FILLED)


@inner_kernel
def _fill_from(scene: SceneArrays, source: int) -> None:
    """Fill what stands in a tap's basin or a coffee maker. A tap also wets what is held."""
    is_tap = is_a(scene, source, arrays.TAP)
    if is_a(scene, source, arrays.DISPENSER):
        _fill(scene, scene.sources[source], ON | INSIDE)
    if is_tap:
        _fill(scene, scene.targets[scene.agent], arrays.HOLDS)
        for basin in scene.fixtures:
            if is_a(scene, basin, arrays.TAP) and places.is_near(scene, basin):
                _fill(scene, scene.sources[basin], ON | INSIDE)


@small_kernel
def _fill(scene: SceneArrays, bitsets: NDArray[np.int64], relations: int) -> None:
    for node in members(bitsets, relations):
        arrays.add(scene, node, arrays.FLAGS, FILLED)


@small_kernel
def _enter(scene: SceneArrays, node: int, room: int) -> None:
    if room != NOBODY:
        arrays.add(scene, node, room, INSIDE)


@inner_kernel
def _walk(scene: SceneArrays, x: int) -> None:
    agent, is_strict = scene.agent, scene.dialect == arrays.STRICT
    old_room = places.room_of(scene, agent)
    room = places.near_side_of(scene, x) if is_strict else places.room_of(scene, x)

    arrays.strip(scene, agent, POSITION, POSITION)
    _enter(scene, agent, room)

    if not (scene.dialect == arrays.V2 and is_a(scene, x, arrays.ROOM)):
        arrays.link(scene, agent, x)
        for other in members(scene.targets[x], INSIDE):
            if not is_a(scene, other, arrays.ROOM):
                arrays.link(scene, agent, other)
        for part in scene.body_parts:
            arrays.link(scene, agent, part)

    if is_strict:
        _carry_everything(scene, room)
        for other in members(scene.targets[x], ON):
            if not is_a(scene, other, arrays.STRUCTURE) and other != agent:
                arrays.link(scene, agent, other)  # so all on the same counter is within reach
    else:
        for other in members(scene.targets[agent], arrays.HOLDS):
            arrays.strip(scene, other, POSITION, POSITION)
            arrays.link(scene, agent, other)
            _enter(scene, other, old_room)  # one walk behind, as in VirtualHome

    contents = ON if is_a(scene, x, arrays.SURFACES) else 0
    if scene.dialect == arrays.V2:
        contents = INSIDE if is_a(scene, x, arrays.CAN_OPEN) else 0
        for other in members(scene.targets[x], ON):
            arrays.link(scene, agent, other)
    for other in members(scene.sources[x], contents):
        arrays.link(scene, agent, other)


@inner_kernel
def _carry_everything(scene: SceneArrays, room: int) -> None:
    """Bring along what is held or worn, and whatever lies on or in that."""
    agent, is_carried, queue = scene.agent, scene.scratch[0], scene.scratch[1]
    head = length = 0
    for node in range(len(is_carried)):
        is_carried[node] = node == agent
    for node in members(scene.targets[agent], arrays.HOLDS):
        length = _enqueue(queue, is_carried, length, node)
    for node in members(scene.sources[agent], ON):
        length = _enqueue(queue, is_carried, length, node)
    for node in scene.body_parts:
        length = _enqueue(queue, is_carried, length, node)
    while head < length:
        for node in members(scene.sources[queue[head]], ON | INSIDE):
            if is_a(scene, node, arrays.PORTABLE):
                length = _enqueue(queue, is_carried, length, node)
        head += 1
    for node in queue[:length]:
        arrays.strip(scene, node, CLOSE | arrays.FACING, CLOSE | arrays.FACING)
        for other in members(scene.targets[node], ON | INSIDE):
            if not is_carried[other]:
                arrays.remove(scene, node, other, ON | INSIDE)
        arrays.link(scene, agent, node)
        _enter(scene, node, room)


@small_kernel
def _enqueue(queue: NDArray[np.int64], is_queued: NDArray[np.int64], length: int, node: int) -> int:
    if is_queued[node]:
        return length
    is_queued[node], queue[length] = True, node
    return length + 1


@inner_kernel
def _grab(scene: SceneArrays, x: int) -> None:
    agent, is_strict = scene.agent, scene.dialect == arrays.STRICT
    for relation in (ON, INSIDE, CLOSE):
        origin = arrays.first_target(scene, x, relation, False)
        if origin != NOBODY:
            break
    if is_strict and relation == CLOSE:
        origin = agent  # a mere neighbour would come within reach

    gone = ON | INSIDE | CLOSE | (arrays.HOLDS if scene.dialect == arrays.V2 else 0)
    arrays.strip(scene, x, gone, CLOSE if is_strict else gone)
    for other in members(scene.sources[x], ON | INSIDE):
        if is_strict and not is_a(scene, other, arrays.PORTABLE):
            arrays.remove(scene, other, x, ON | INSIDE)
    arrays.link(scene, agent, x)
    is_right_free = places.held_in(scene, arrays.HOLDS_RH) == NOBODY
    arrays.add(scene, agent, x, arrays.HOLDS_RH if is_right_free else arrays.HOLDS_LH)
    _enter(scene, x, places.room_of(scene, agent))
    if origin != NOBODY:
        arrays.write(scene, x, arrays.ORIGIN_NODE, origin)
        arrays.write(scene, x, arrays.ORIGIN_RELATION, relation)
        if not (is_strict and origin == agent):
            arrays.link(scene, agent, origin)


@inner_kernel
def _put(scene: SceneArrays, x: int, relation: int, y: int) -> None:
    _let_go(scene, x)
    if not (scene.dialect == arrays.STRICT and y == scene.agent):
        arrays.link(scene, scene.agent, y)
    arrays.link(scene, x, y)
    arrays.add(scene, x, y, relation)


@inner_kernel
def _let_go(scene: SceneArrays, x: int) -> None:
    arrays.remove(scene, scene.agent, x, arrays.HOLDS)
    arrays.write(scene, x, arrays.ORIGIN_NODE, 0)
    arrays.write(scene, x, arrays.ORIGIN_RELATION, 0)
    if scene.dialect == arrays.STRICT:  # a thing lies in one place
        arrays.strip(scene, x, INSIDE, 0)
        _enter(scene, x, places.room_of(scene, scene.agent))


WALK, FIND = tables.VERB_NUMBERS["WALK"], tables.VERB_NUMBERS["FIND"]

# A step's outcome is one of these, or else `verb * MAX_CLAUSES + clause` of the failed condition.
DONE, JOURNAL_FULL = -1, -2


@small_kernel
def subject_of(scene: SceneArrays, subject: int, x: int, y: int) -> int:
    if subject == X:
        return x
    if subject == Y:
        return y
    return scene.agent if subject == AGENT else int(scene.cells[x, arrays.ORIGIN_NODE])


@small_kernel
def rule_for(scene: SceneArrays, verb: int, x: int) -> int:
    """Return the verb whose rule applies: a Find of what is not at hand is a Walk."""
    if verb != FIND:
        return verb
    is_on_body = is_member(scene.sources[scene.agent], ON, x) or is_a(scene, x, arrays.BODY_PART)
    is_seated = arrays.is_in_state(scene, scene.agent, arrays.SEATED)
    return FIND if is_on_body or is_seated or places.is_near(scene, x) else WALK


@inner_kernel
def _first_failure(scene: SceneArrays, verb: int, x: int, y: int) -> int:
    for number, clause in enumerate(tables.RULES[scene.dialect, verb, tables.CONDITIONS]):
        if clause[0] == 0:
            break
        if not conditions.holds(scene, clause[0], subject_of(scene, clause[1], x, y), clause[2], x):
            return verb * tables.MAX_CLAUSES + number
    return DONE


@inner_kernel
def take_step(scene: SceneArrays, verb: int, x: int, y: int) -> int:
    """Take one step. Unless the outcome is DONE, nothing has changed."""
    verb = rule_for(scene, verb, x)
    outcome = _first_failure(scene, verb, x, y)
    if outcome != DONE:
        return outcome
    scene.counters[arrays.HAS_OVERFLOWED] = 0
    if not arrays.note(scene, arrays.STEP_MARK, 0, 0):
        return JOURNAL_FULL
    for clause in tables.RULES[scene.dialect, verb, tables.EFFECTS]:
        if clause[0] == 0:
            break
        perform(scene, clause[0], subject_of(scene, clause[1], x, y), clause[2], y)
    if scene.counters[arrays.HAS_OVERFLOWED]:
        arrays.undo(scene, 1)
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
