"""Where things are: rooms, supports, reach, and the way through the doors."""

from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.worlds.household._rules import arrays
from tiltyard.worlds.household._rules.arrays import CLOSE, HOLDS, ON, SceneArrays, has, is_a
from tiltyard.worlds.household._rules.bitsets import NOBODY, first_member, is_member, members

MAX_NESTING = 16  # supports that are followed upwards; a graph may hold a cycle of them
UNREACHED = -2
ROOM_OF, SUPPORT_OF, ENCLOSURE_OF, BARRIER_TO, IF_NEAR = range(5)


@small_kernel
def cached_target(scene: SceneArrays, node: int, column: int) -> int:
    return int(scene.cells[node, column] - 1)


@small_kernel
def room_of(scene: SceneArrays, node: int) -> int:
    for _ in range(MAX_NESTING):
        if is_a(scene, node, arrays.ROOM):
            return node
        room = cached_target(scene, node, arrays.IN_ROOM)
        if room != NOBODY or scene.dialect == arrays.V1:
            return room
        if scene.dialect == arrays.STRICT:
            node = support_of(scene, node)
        elif arrays.count_members(scene.targets[node], arrays.INSIDE) == 1:
            node = cached_target(scene, node, arrays.IN_THING)
        else:
            node = NOBODY
        if node == NOBODY:
            break
    return NOBODY


@small_kernel
def support_of(scene: SceneArrays, node: int) -> int:
    """Return what the node lies ON, or else INSIDE."""
    support = cached_target(scene, node, arrays.ON_THING)
    return support if support != NOBODY else cached_target(scene, node, arrays.IN_THING)


@inner_kernel
def enclosure_of(scene: SceneArrays, node: int) -> int:
    """Return a closed thing around the node. Only `strict` looks past what is directly so."""
    for _ in range(MAX_NESTING if scene.dialect == arrays.STRICT else 1):
        for other in members(scene.targets[node], arrays.INSIDE):
            if not is_a(scene, other, arrays.ROOM) and _is_closed(scene, other):
                return other
        node = support_of(scene, node)
        if node == NOBODY or not is_a(scene, node, arrays.PORTABLE):  # a sink is in its counter
            break
    return NOBODY


@inner_kernel
def is_borne_by(scene: SceneArrays, node: int, bearer: int) -> bool:
    for _ in range(MAX_NESTING):
        if node in (bearer, NOBODY):
            break
        node = support_of(scene, node)
    return node == bearer


@inner_kernel
def is_near(scene: SceneArrays, node: int) -> bool:
    if scene.dialect == arrays.STRICT:
        return _is_within_reach(scene, node)
    for other in members(scene.targets[scene.agent], CLOSE):
        if other == node or has(scene, other, node, CLOSE) or has(scene, node, other, ON):
            return True
    return False


@small_kernel
def _is_within_reach(scene: SceneArrays, node: int) -> bool:
    """Near, under `strict`: in this room, and at, on, in or beside what is CLOSE.

    From a seat, only what is beside that seat counts as beside, with whatever it bears.
    """
    agent = scene.agent
    if _is_own(scene, node):
        return True
    if not _is_here(scene, node):
        return False
    if has(scene, agent, node, CLOSE | ON):
        return True
    is_seated = arrays.is_in_state(scene, agent, arrays.SEATED)
    support = support_of(scene, node)
    if support == NOBODY or is_a(scene, support, arrays.STRUCTURE):
        support = node
    for other in members(scene.targets[agent], CLOSE | ON):
        if is_a(scene, other, arrays.ROOM):
            continue
        # The other's bitsets, unlike the node's cells, are shared by all nodes' tests.
        borne, beside = scene.sources[other], scene.targets[other]
        if is_member(borne, ON | arrays.INSIDE, node):
            return True
        if is_a(scene, other, arrays.STRUCTURE):
            continue
        is_seat = is_seated and has(scene, agent, other, ON)
        if is_member(borne, ON | arrays.INSIDE, support):
            return True
        if (is_seat or not is_seated) and is_member(beside, CLOSE, node):
            return True
        if is_seat and is_member(beside, CLOSE, support):
            return True
    return False


@small_kernel
def is_in_room(scene: SceneArrays, node: int) -> bool:
    return _is_here(scene, node) or _is_own(scene, node)


@small_kernel
def _is_here(scene: SceneArrays, node: int) -> bool:
    room = room_of(scene, scene.agent)
    return room_of(scene, node) == room or is_passage_of(scene, node, room)


@small_kernel
def _is_own(scene: SceneArrays, node: int) -> bool:
    agent = scene.agent
    is_worn = node == agent or is_member(scene.sources[agent], ON, node)
    return is_worn or has(scene, agent, node, HOLDS) or is_a(scene, node, arrays.BODY_PART)


@small_kernel
def is_passage_of(scene: SceneArrays, node: int, room: int) -> bool:
    for passage in scene.passages:
        if passage[0] == node and room in (passage[1], passage[2]):
            return True
    return False


@inner_kernel
def explore(scene: SceneArrays, start: int, through_closed: bool) -> None:
    """Search the rooms breadth first. `scratch[0]` gets the passage by which each is entered."""
    entered_by, queue = scene.scratch[0], scene.scratch[1]
    for node in range(len(entered_by)):
        entered_by[node] = UNREACHED
    entered_by[start], queue[0] = NOBODY, start
    head, length = 0, 1
    while head < length:
        room = queue[head]
        head += 1
        for number, passage in enumerate(scene.passages):
            is_passable = through_closed or not _is_closed(scene, passage[0])
            if is_passable and room in (passage[1], passage[2]):
                beyond = passage[1] + passage[2] - room
                if entered_by[beyond] == UNREACHED:
                    entered_by[beyond], queue[length] = number, beyond
                    length += 1


@small_kernel
def barrier_to(scene: SceneArrays, node: int) -> int:
    """Return the first closed door on the way to a node, NOBODY if none, or UNREACHED."""
    start, room = room_of(scene, scene.agent), room_of(scene, node)
    if start == NOBODY or room == NOBODY:
        return UNREACHED
    if start == room or is_passage_of(scene, node, start):
        return NOBODY
    if scene.dialect == arrays.STRICT and len(scene.passages) == 0:
        return NOBODY  # Unity 2.x does not say where its doors lead
    # Every node of a room asks the same, so the answer is kept until the state changes.
    doors, stamps, stamp = scene.scratch[2], scene.scratch[3], ~scene.counters[arrays.HASH]
    if stamps[room] != stamp:
        doors[room], stamps[room] = _barrier_between(scene, start, room), stamp
    return int(doors[room])


@small_kernel
def forget_barriers(scene: SceneArrays) -> None:
    stamps = scene.scratch[3]
    for room in range(len(stamps)):
        stamps[room] = 0


@inner_kernel
def _barrier_between(scene: SceneArrays, start: int, room: int) -> int:
    entered_by = scene.scratch[0]
    explore(scene, start, False)
    if entered_by[room] != UNREACHED:
        return NOBODY
    explore(scene, start, True)
    door = UNREACHED
    while entered_by[room] >= 0:  # from the far end, so that the nearest door is kept
        passage = scene.passages[entered_by[room]]
        if _is_closed(scene, passage[0]):
            door = passage[0]
        room = passage[1] + passage[2] - room
    return door


@inner_kernel
def near_side_of(scene: SceneArrays, node: int) -> int:
    """Return the room from which a node is approached: for a door, the nearer of its two."""
    for number, passage in enumerate(scene.passages):
        if passage[0] == node:
            explore(scene, room_of(scene, scene.agent), False)
            is_beyond = scene.scratch[0, passage[1]] in (UNREACHED, number)
            is_here = scene.scratch[0, passage[2]] == NOBODY
            return int(passage[2 if is_beyond or is_here else 1])
    return room_of(scene, node)


@kernel
def locate(scene: SceneArrays, query: int, node: int) -> int:
    """Answer Python, which cannot call the kernels above."""
    if query == ROOM_OF:
        return room_of(scene, node)
    if query == SUPPORT_OF:
        return support_of(scene, node)
    if query == IF_NEAR:
        return node if is_near(scene, node) else NOBODY
    return enclosure_of(scene, node) if query == ENCLOSURE_OF else barrier_to(scene, node)


@small_kernel
def held_in(scene: SceneArrays, hands: int) -> int:
    return first_member(scene.targets[scene.agent], hands)


@small_kernel
def _is_closed(scene: SceneArrays, node: int) -> bool:
    return arrays.is_in_state(scene, node, arrays.CLOSED)
