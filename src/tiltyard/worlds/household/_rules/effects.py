"""What each `Deed` does."""

from tiltyard.core._kernels import inner_kernel, small_kernel
from tiltyard.worlds.household._clauses import Deed
from tiltyard.worlds.household._rules.conditions import busy_hands
from tiltyard.worlds.household._rules.house import (
    BODY_PART,
    CAN_OPEN,
    CLOSE,
    FACING,
    HOLDS,
    HOLDS_LH,
    HOLDS_RH,
    INSIDE,
    NOBODY,
    ON,
    ORIGIN_NODE,
    ORIGIN_RELATION,
    PORTABLE,
    ROOM,
    SEEN,
    STATE,
    STRICT,
    STRUCTURE,
    SURFACES,
    V2,
    WATER,
    House,
    add,
    has,
    is_a,
    link,
    remove,
    strip,
    write,
)
from tiltyard.worlds.household._rules.places import (
    first_target,
    is_on_person,
    near_side_of,
    room_of,
)

WHEREABOUTS = INSIDE | CLOSE | FACING


@inner_kernel
def perform(house: House, deed: int, node: int, value: int, y: int) -> None:
    """Act on the clause's subject `node`, in a step whose second argument is `y`."""
    agent = house.agent
    match deed:
        case Deed.SEE:
            write(house, node, SEEN, 1)
        case Deed.WALK:
            _walk(house, node)
        case Deed.APPROACH:
            strip(house, agent, FACING, 0)
            link(house, agent, node)
        case Deed.TURN:
            strip(house, agent, FACING, 0)
            add(house, agent, node, FACING)
        case Deed.ADD_STATE:
            add(house, node, STATE, value)
        case Deed.REMOVE_STATE:
            remove(house, node, STATE, value)
        case Deed.MOUNT:
            add(house, agent, node, ON)
        case Deed.DISMOUNT:
            strip(house, agent, ON, 0)
        case Deed.SHARE_VIEW:
            for other in range(len(house.ids)):
                if has(house, node, other, FACING):
                    add(house, agent, other, FACING)
        case Deed.GRAB:
            _grab(house, node)
        case Deed.PUT_ON:
            _put(house, node, ON, y)
        case Deed.PUT_IN:
            _put(house, node, INSIDE, y)
        case Deed.PUT_BACK:
            _put(house, node, house.cells[node, ORIGIN_RELATION], house.cells[node, ORIGIN_NODE])
        case Deed.DROP:
            _let_go(house, node)
            _enter(house, node, room_of(house, agent))
        case Deed.WEAR:
            remove(house, agent, node, HOLDS)
            add(house, node, agent, ON)
        case Deed.TAKE_OFF:
            remove(house, node, agent, ON)
        case Deed.POUR:
            add(house, node, y, INSIDE)
            if is_a(house, node, WATER):
                remove(house, agent, node, HOLDS)


@small_kernel
def _enter(house: House, node: int, room: int) -> None:
    if room != NOBODY:
        add(house, node, room, INSIDE)


@inner_kernel
def _walk(house: House, x: int) -> None:
    agent, nodes = house.agent, range(len(house.ids))
    old_room = room_of(house, agent)
    room = near_side_of(house, x) if house.dialect == STRICT else room_of(house, x)

    strip(house, agent, WHEREABOUTS, WHEREABOUTS)
    _enter(house, agent, room)

    if not (house.dialect == V2 and is_a(house, x, ROOM)):
        link(house, agent, x)
        for other in nodes:
            is_container = has(house, x, other, INSIDE) and not is_a(house, other, ROOM)
            if is_container or is_a(house, other, BODY_PART):
                link(house, agent, other)

    if house.dialect == STRICT:
        _carry_everything(house, room)
        for other in nodes:  # what is on the same counter comes within reach
            if has(house, x, other, ON) and not is_a(house, other, STRUCTURE) and other != agent:
                link(house, agent, other)
    else:
        _carry_held(house, old_room)  # one walk behind, as in VirtualHome

    if house.dialect == V2:
        for other in nodes:
            is_content = is_a(house, x, CAN_OPEN) and has(house, other, x, INSIDE)
            if is_content or has(house, x, other, ON):
                link(house, agent, other)
    elif is_a(house, x, SURFACES):
        for other in nodes:
            if has(house, other, x, ON):
                link(house, agent, other)


@small_kernel
def _carry_held(house: House, room: int) -> None:
    for node in range(len(house.ids)):
        if has(house, house.agent, node, HOLDS):
            strip(house, node, WHEREABOUTS, WHEREABOUTS)
            link(house, house.agent, node)
            _enter(house, node, room)


@inner_kernel
def _carry_everything(house: House, room: int) -> None:
    """Bring along what is held or worn, and whatever lies on or in that."""
    is_carried, queue, nodes = house.scratch[0], house.scratch[1], range(len(house.ids))
    head = length = 0
    for node in nodes:
        is_carried[node] = node != house.agent and is_on_person(house, node)
        if is_carried[node]:
            queue[length] = node
            length += 1
    while head < length:
        for node in nodes:
            is_load = has(house, node, queue[head], ON | INSIDE) and is_a(house, node, PORTABLE)
            if is_load and not is_carried[node]:
                is_carried[node], queue[length] = True, node
                length += 1
        head += 1
    for node in queue[:length]:
        strip(house, node, CLOSE | FACING, CLOSE | FACING)
        for other in nodes:
            if not is_carried[other] and other != house.agent:
                remove(house, node, other, ON | INSIDE)
        link(house, house.agent, node)
        _enter(house, node, room)


@inner_kernel
def _grab(house: House, x: int) -> None:
    agent, is_strict = house.agent, house.dialect == STRICT
    for relation in (ON, INSIDE, CLOSE):
        origin = first_target(house, x, relation, False)
        if origin != NOBODY:
            break
    if is_strict and relation == CLOSE:
        origin = agent  # a mere neighbour would come within reach

    gone = ON | INSIDE | CLOSE | (HOLDS if house.dialect == V2 else 0)
    strip(house, x, gone, CLOSE if is_strict else gone)
    if is_strict:
        for other in range(len(house.ids)):
            if not is_a(house, other, PORTABLE):
                remove(house, other, x, ON | INSIDE)
    link(house, agent, x)
    add(house, agent, x, HOLDS_LH if busy_hands(house) & HOLDS_RH else HOLDS_RH)
    _enter(house, x, room_of(house, agent))
    if origin != NOBODY:
        write(house, x, ORIGIN_NODE, origin)
        write(house, x, ORIGIN_RELATION, relation)
        if not (is_strict and origin == agent):
            link(house, agent, origin)


@inner_kernel
def _put(house: House, x: int, relation: int, y: int) -> None:
    _let_go(house, x)
    if not (house.dialect == STRICT and y == house.agent):
        link(house, house.agent, y)
    link(house, x, y)
    add(house, x, y, relation)


@inner_kernel
def _let_go(house: House, x: int) -> None:
    remove(house, house.agent, x, HOLDS)
    write(house, x, ORIGIN_NODE, 0)
    write(house, x, ORIGIN_RELATION, 0)
    if house.dialect == STRICT:  # a thing lies in one place
        strip(house, x, INSIDE, 0)
        _enter(house, x, room_of(house, house.agent))
