"""What each `Test` means."""

from tiltyard.core._kernels import inner_kernel, small_kernel
from tiltyard.worlds.household._clauses import Test
from tiltyard.worlds.household._rules.house import (
    CAN_OPEN,
    COMPUTER,
    EATABLE,
    FACING,
    HAS_TOP,
    HOLDS,
    HOLDS_LH,
    HOLDS_RH,
    INSIDE,
    KNIFE,
    NOBODY,
    ON,
    OPEN,
    ORIGIN_RELATION,
    PORTABLE,
    SEATED,
    SEEN,
    STRICT,
    V2,
    House,
    has,
    is_a,
    is_in_state,
)
from tiltyard.worlds.household._rules.places import (
    UNREACHED,
    barrier_to,
    enclosure_of,
    is_borne_by,
    is_near,
    room_of,
)


@inner_kernel
def passes(house: House, test: int, node: int, value: int, x: int) -> bool:
    """Test the clause's subject `node`, in a step whose first argument is `x`."""
    agent = house.agent
    match test:
        case Test.SEEN:
            return bool(house.cells[node, SEEN])
        case Test.AFFORDS:
            return is_a(house, node, value)
        case Test.HAS_STATE:
            return is_in_state(house, node, value)
        case Test.LACKS_STATE:
            return not is_in_state(house, node, value)
        case Test.NEAR:
            return is_near(house, node)
        case Test.FACES:
            return _faces(house, node)
        case Test.FACES_FROM_SEAT:
            is_exempt = not is_in_state(house, agent, SEATED) or is_a(house, node, COMPUTER)
            return is_exempt or has(house, agent, node, FACING)
        case Test.SAME_ROOM:
            return room_of(house, node) == room_of(house, agent)
        case Test.HELD:
            return has(house, agent, node, HOLDS)
        case Test.NOT_HELD:
            return not has(house, agent, node, HOLDS)
        case Test.WORN:
            return has(house, node, agent, ON)
        case Test.FREE_HAND:
            return busy_hands(house) != HOLDS_RH | HOLDS_LH
        case Test.HOLDS_ANYTHING:
            return busy_hands(house) != 0
        case Test.HOLDS_KNIFE:
            return _holds_knife(house)
        case Test.EXPOSED:
            return enclosure_of(house, node) == NOBODY
        case Test.NOT_SHUT_IN:
            is_loose = is_a(house, node, PORTABLE) and not has(house, agent, node, HOLDS)
            return not is_loose or enclosure_of(house, node) == NOBODY
        case Test.BEARS_NOW:
            return is_a(house, node, HAS_TOP) or _admits(house, node)
        case Test.ADMITS:
            return _admits(house, node)
        case Test.ORIGIN_ADMITS:
            return house.cells[x, ORIGIN_RELATION] != INSIDE or _admits(house, node)
        case Test.HAS_ORIGIN:
            return bool(house.cells[node, ORIGIN_RELATION])
        case Test.NO_ORIGIN:
            return not house.cells[node, ORIGIN_RELATION]
        case Test.SEAT_FREE:
            return bool(_load_on(house, node) < house.capacities[node, 0])
        case Test.BED_FREE:
            return bool(_load_on(house, node) < house.capacities[node, 1])
        case Test.EDIBLE:
            return _is_edible(house, node)
        case Test.NOT_ON_X:
            return not is_borne_by(house, node, x)
        case Test.HAS_ROUTE:
            if house.dialect == V2:  # which knows no doors
                return room_of(house, node) != NOBODY
            return barrier_to(house, node) != UNREACHED
        case Test.DOORS_OPEN:
            return barrier_to(house, node) in (NOBODY, node)
    return False


@small_kernel
def busy_hands(house: House) -> int:
    relations = 0
    for other in range(len(house.ids)):
        relations |= house.cells[house.agent, other]
    return relations & HOLDS


@small_kernel
def _faces(house: House, node: int) -> bool:
    for other in range(len(house.ids)):
        is_faced = has(house, house.agent, other, FACING)
        if is_faced and (other == node or has(house, other, node, FACING)):
            return True
    return False


@small_kernel
def _holds_knife(house: House) -> bool:
    for other in range(len(house.ids)):
        if has(house, house.agent, other, HOLDS) and is_a(house, other, KNIFE):
            return True
    return False


@small_kernel
def _admits(house: House, node: int) -> bool:
    return not is_a(house, node, CAN_OPEN) or is_in_state(house, node, OPEN)


@small_kernel
def _load_on(house: House, seat: int) -> int:
    count = 0
    for other in range(len(house.ids)):
        count += has(house, other, seat, ON)
    return count - (house.dialect == STRICT and has(house, house.agent, seat, ON))


@small_kernel
def _is_edible(house: House, node: int) -> bool:
    for other in range(len(house.ids)):
        if is_a(house, other, EATABLE) and (other == node or has(house, other, node, ON)):
            return True
    return False
