"""Where things are: rooms, supports, reach and the way through the doors."""

from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.worlds.household._rules.house import (
    BODY_PART,
    CLOSE,
    CLOSED,
    HOLDS,
    INSIDE,
    NOBODY,
    ON,
    PORTABLE,
    ROOM,
    SEATED,
    STRICT,
    V1,
    House,
    has,
    is_a,
    is_in_state,
)

MAX_PILE = 16  # supports that are followed upwards; a graph may hold a cycle of them
UNREACHED = -2


@small_kernel
def _count_targets(house: House, node: int, relation: int) -> int:
    count = 0
    for other in range(len(house.ids)):
        count += has(house, node, other, relation)
    return count


@inner_kernel
def first_target(house: House, node: int, relation: int, is_room: bool) -> int:
    """Return the first room, or the first thing, among a node's targets.

    VirtualHome takes the first member of a Python set, so this is the order of such a hash table.
    """
    count = _count_targets(house, node, relation)
    slots = 8 if count <= 4 else 32 if count <= 18 else 128
    first, least = NOBODY, (slots, 0)
    for other in range(len(house.ids) if count else 0):
        if has(house, node, other, relation) and is_a(house, other, ROOM) == is_room:
            rank = (house.ids[other] % slots, house.ids[other])
            if rank < least:
                first, least = other, rank
    return first


@kernel
def room_of(house: House, node: int) -> int:
    for _ in range(MAX_PILE):
        if is_a(house, node, ROOM):
            return node
        room = first_target(house, node, INSIDE, True)
        if room != NOBODY or house.dialect == V1 or _count_targets(house, node, INSIDE) != 1:
            return room
        node = first_target(house, node, INSIDE, False)
    return NOBODY


@kernel
def support_of(house: House, node: int) -> int:
    """Return what the node lies ON, or else INSIDE."""
    support = first_target(house, node, ON, False)
    return support if support != NOBODY else first_target(house, node, INSIDE, False)


@kernel
def enclosure_of(house: House, node: int) -> int:
    """Return a closed thing around the node. Only `strict` looks past what is directly so."""
    for _ in range(MAX_PILE if house.dialect == STRICT else 1):
        for other in range(len(house.ids)):
            is_around = has(house, node, other, INSIDE) and not is_a(house, other, ROOM)
            if is_around and is_in_state(house, other, CLOSED):
                return other
        node = support_of(house, node)
        if node == NOBODY or not is_a(house, node, PORTABLE):  # a sink is in its counter
            break
    return NOBODY


@inner_kernel
def is_borne_by(house: House, node: int, bearer: int) -> bool:
    for _ in range(MAX_PILE):
        if node in (bearer, NOBODY):
            break
        node = support_of(house, node)
    return node == bearer


@kernel
def is_near(house: House, node: int) -> bool:
    if house.dialect == STRICT:
        return _is_within_reach(house, node)
    if has(house, house.agent, node, CLOSE):
        return True
    for other in range(len(house.ids)):
        if has(house, house.agent, other, CLOSE) and (
            has(house, other, node, CLOSE) or has(house, node, other, ON)
        ):
            return True
    return False


@small_kernel
def is_on_person(house: House, node: int) -> bool:
    is_worn = has(house, node, house.agent, ON)
    return is_worn or has(house, house.agent, node, HOLDS) or is_a(house, node, BODY_PART)


@small_kernel
def _is_within_reach(house: House, node: int) -> bool:
    """Near, under `strict`: in this room, and at, on or in what is CLOSE, or beside the seat."""
    agent = house.agent
    if node == agent or is_on_person(house, node):
        return True
    is_close = has(house, agent, node, CLOSE)
    is_seated, support = is_in_state(house, agent, SEATED), support_of(house, node)
    for other in range(len(house.ids)):
        if has(house, agent, other, CLOSE) and not is_a(house, other, ROOM):
            is_close |= has(house, node, other, ON | INSIDE)
            is_close |= support != NOBODY and has(house, support, other, ON | INSIDE)
            is_seat = is_seated and has(house, agent, other, ON)
            is_close |= is_seat and has(house, other, node, CLOSE)
    if not is_close:
        return False
    room = room_of(house, agent)
    return room_of(house, node) == room or is_passage_of(house, node, room)


@inner_kernel
def is_passage_of(house: House, node: int, room: int) -> bool:
    for passage in house.passages:
        if passage[0] == node and room in (passage[1], passage[2]):
            return True
    return False


@inner_kernel
def explore(house: House, start: int, through_closed: bool) -> None:
    """Search the rooms breadth first. `scratch[0]` gets the passage by which each is entered."""
    entered_by, queue = house.scratch[0], house.scratch[1]
    for node in range(len(entered_by)):
        entered_by[node] = UNREACHED
    entered_by[start], queue[0] = NOBODY, start
    head, length = 0, 1
    while head < length:
        room = queue[head]
        head += 1
        for number, passage in enumerate(house.passages):
            is_passable = through_closed or not is_in_state(house, passage[0], CLOSED)
            if is_passable and room in (passage[1], passage[2]):
                beyond = passage[1] + passage[2] - room
                if entered_by[beyond] == UNREACHED:
                    entered_by[beyond], queue[length] = number, beyond
                    length += 1


@kernel
def barrier_to(house: House, node: int) -> int:
    """Return the first closed door on the way to a node, NOBODY if none, or UNREACHED."""
    start, room = room_of(house, house.agent), room_of(house, node)
    if start == NOBODY or room == NOBODY:
        return UNREACHED
    if start == room or is_passage_of(house, node, start):
        return NOBODY
    entered_by = house.scratch[0]
    explore(house, start, False)
    if entered_by[room] != UNREACHED:
        return NOBODY
    explore(house, start, True)
    door = UNREACHED
    while entered_by[room] >= 0:  # from the far end, so that the nearest door is kept
        passage = house.passages[entered_by[room]]
        if is_in_state(house, passage[0], CLOSED):
            door = passage[0]
        room = passage[1] + passage[2] - room
    return door


@inner_kernel
def near_side_of(house: House, node: int) -> int:
    """Return the room from which a node is approached: for a door, the nearer of its two."""
    for number, passage in enumerate(house.passages):
        if passage[0] == node:
            explore(house, room_of(house, house.agent), False)
            is_beyond = house.scratch[0, passage[1]] in (UNREACHED, number)
            is_here = house.scratch[0, passage[2]] == NOBODY
            return int(passage[2 if is_beyond or is_here else 1])
    return room_of(house, node)
