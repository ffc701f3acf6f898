"""Each `Test` of a precondition."""

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._kernels import inner_kernel, small_kernel
from tiltyard.worlds.household._clauses import CAP_IGNORED, FILLED, Test
from tiltyard.worlds.household._knowledge import Mask
from tiltyard.worlds.household._rules import arrays, places
from tiltyard.worlds.household._rules.arrays import HOLDS, ON, SceneArrays, has, is_a
from tiltyard.worlds.household._rules.bitsets import NOBODY, first_member, members

CONTAINED = arrays.INSIDE | arrays.POURED


@small_kernel
def holds(scene: SceneArrays, test: int, node: int, value: int, x: int) -> bool:
    """Test the clause's subject `node`, in a step whose first argument is `x`."""
    agent = scene.agent
    match test:
        case Test.SEEN:
            return bool(scene.cells[node, arrays.SEEN])
        case Test.AFFORDS:
            return is_a(scene, node, value)
        case Test.HAS_STATE:
            return arrays.is_in_state(scene, node, value)
        case Test.LACKS_STATE:
            return not arrays.is_in_state(scene, node, value)
        case Test.NEAR:
            return places.is_near(scene, node)
        case Test.FACES:
            return _faces(scene, node)
        case Test.FACES_FROM_SEAT:
            is_seated = arrays.is_in_state(scene, agent, arrays.SEATED)
            is_exempt = not is_seated or is_a(scene, node, arrays.COMPUTER)
            return is_exempt or has(scene, agent, node, arrays.FACING)
        case Test.SAME_ROOM:
            return places.room_of(scene, node) == places.room_of(scene, agent)
        case Test.HELD:
            return has(scene, agent, node, HOLDS)
        case Test.NOT_HELD:
            return not has(scene, agent, node, HOLDS)
        case Test.WORN:
            return has(scene, node, agent, ON)
        case Test.FREE_HAND:
            return _has_free_hand(scene)
        case Test.HOLDS_ANYTHING:
            return places.held_in(scene, HOLDS) != NOBODY
        case Test.HOLDS_KNIFE:
            return _has_any(scene, scene.targets[agent], HOLDS, arrays.KNIFE)
        case Test.EXPOSED:
            return places.enclosure_of(scene, node) == NOBODY
        case Test.NOT_SHUT_IN:
            is_loose = is_a(scene, node, arrays.PORTABLE) and not has(scene, agent, node, HOLDS)
            return not is_loose or places.enclosure_of(scene, node) == NOBODY
        case Test.BEARS_NOW:
            return is_a(scene, node, arrays.HAS_TOP) or _admits(scene, node)
        case Test.ADMITS:
            return _admits(scene, node)
        case Test.ORIGIN_ADMITS:
            return scene.cells[x, arrays.ORIGIN_RELATION] != arrays.INSIDE or _admits(scene, node)
        case Test.HAS_ORIGIN:
            return bool(scene.cells[node, arrays.ORIGIN_RELATION])
        case Test.NO_ORIGIN:
            return not scene.cells[node, arrays.ORIGIN_RELATION]
        case Test.SEAT_FREE:
            return _has_room(scene, node, scene.capacities[node, arrays.TO_SIT])
        case Test.BED_FREE:
            return _has_room(scene, node, scene.capacities[node, arrays.TO_LIE])
        case Test.EDIBLE:
            bears_food = _has_any(scene, scene.sources[node], ON, arrays.EATABLE)
            return bears_food or is_a(scene, node, arrays.EATABLE)
        case Test.NOT_ON_X:
            return not places.is_borne_by(scene, node, x)
        case Test.HAS_ROUTE:
            if scene.dialect == arrays.V2:  # which knows no doors
                return places.room_of(scene, node) != NOBODY
            return places.barrier_to(scene, node) != places.UNREACHED
        case Test.DOORS_OPEN:
            return places.barrier_to(scene, node) in (NOBODY, node)
        case Test.LACKS_FLAG:
            return not arrays.has_flag(scene, node, value)
        case Test.IN_ROOM:
            return places.is_in_room(scene, node)
        case Test.OPERABLE:
            return _is_operable(scene, node)
    return _holds_in_strict(scene, test, node, value, x)


@small_kernel
def _faces(scene: SceneArrays, node: int) -> bool:
    for other in members(scene.targets[scene.agent], arrays.FACING):
        if other == node or has(scene, other, node, arrays.FACING):
            return True
    return False


@small_kernel
def _admits(scene: SceneArrays, node: int) -> bool:
    if scene.dialect == arrays.STRICT and not arrays.is_in_state(scene, node, arrays.CLOSED):
        return True
    return not is_a(scene, node, arrays.CAN_OPEN) or arrays.is_in_state(scene, node, arrays.OPEN)


@small_kernel
def _has_room(scene: SceneArrays, seat: int, capacity: int) -> bool:
    """Under `strict` bedding takes nobody's place, nor does a small thing on a wide seat."""
    load = 0
    for other in members(scene.sources[seat], ON):
        is_in_the_way = capacity == 1 or is_a(scene, other, arrays.BULKY)
        is_in_the_way &= other != scene.agent and not is_a(scene, other, arrays.SOFT)
        load += is_in_the_way or scene.dialect != arrays.STRICT
    return load < capacity


@small_kernel
def _has_any(scene: SceneArrays, bitsets: NDArray[np.int64], relation: int, trait: int) -> bool:
    found = 0
    for other in members(bitsets, relation):
        found += is_a(scene, other, trait)
    return found > 0


@inner_kernel
def _holds_in_strict(scene: SceneArrays, test: int, node: int, value: int, x: int) -> bool:
    agent, contents = scene.agent, scene.sources[node]
    match test:
        case Test.HAS_FLAG:
            return arrays.has_flag(scene, node, value)
        case Test.LACKS_STATE_IF:
            is_concerned = is_a(scene, node, value & ~arrays.ALL_STATES)
            return not (is_concerned and arrays.is_in_state(scene, node, value & arrays.ALL_STATES))
        case Test.UNSEALED:
            is_sealed = is_a(scene, node, value) and arrays.is_in_state(scene, node, arrays.CLOSED)
            return not is_sealed or arrays.has_flag(scene, node, CAP_IGNORED)
        case Test.RUNNING_IF:
            return not is_a(scene, node, value) or _is_live(scene, node)
        case Test.NOT_SEATED_ON:
            return not _has_any(scene, scene.targets[agent], ON, value)
        case Test.NOT_SEAT:
            return not has(scene, agent, node, ON)
        case Test.IN_VIEW:
            return _is_in_view(scene, node)
        case Test.HAND_FOR:
            return has(scene, agent, node, HOLDS) or _has_free_hand(scene)
        case Test.HOLDS_TOOL:
            return _holds_tool(scene, node, value, False)
        case Test.ACCEPTS:
            for other in members(scene.sources[x], (CONTAINED | ON) * (value == Mask.POURS_IN)):
                is_poured = is_a(scene, other, arrays.SUBSTANCE)
                if is_poured and not arrays.accepts(scene, node, value, other):
                    return False
            return arrays.accepts(scene, node, value, x)
        case Test.HAS_CONTENTS:
            is_full = is_a(scene, node, arrays.SUBSTANCE) or _has_water(scene, node)
            return is_full or first_member(contents, CONTAINED | ON) != NOBODY
        case Test.HAS_DRINK:
            return is_a(scene, node, arrays.DRINKABLE) or _has_drink(scene, node)
        case Test.HAS_FOOD:
            is_served = _has_any(scene, contents, arrays.POURED, arrays.EATABLE)
            return is_served or is_a(scene, node, arrays.EATABLE)
        case Test.WATERED | Test.SCRUBBED:
            has_tool = _holds_tool(scene, node, Mask.SCRUBBED_BY.value, test == Test.WATERED)
            return (has_tool and not is_a(scene, node, arrays.PORTABLE)) or is_at_running_tap(scene)
    return False


@small_kernel
def _has_free_hand(scene: SceneArrays) -> bool:
    is_right_free = places.held_in(scene, arrays.HOLDS_RH) == NOBODY
    return is_right_free or places.held_in(scene, arrays.HOLDS_LH) == NOBODY


@small_kernel
def _holds_tool(scene: SceneArrays, node: int, mask: int, needs_wet: bool) -> bool:
    for tool in members(scene.targets[scene.agent], HOLDS):
        is_ready = not needs_wet or arrays.has_flag(scene, tool, FILLED)
        if tool != node and is_ready and arrays.accepts(scene, node, mask, tool):
            return True
    return False


@inner_kernel
def is_at_running_tap(scene: SceneArrays) -> bool:
    for node in scene.fixtures:
        if is_a(scene, node, arrays.TAP) and _is_on(scene, node) and places.is_near(scene, node):
            return True
    return False


@small_kernel
def _has_water(scene: SceneArrays, vessel: int) -> bool:
    return arrays.has_flag(scene, vessel, FILLED) or is_at_running_tap(scene)


@small_kernel
def _has_drink(scene: SceneArrays, vessel: int) -> bool:
    for node in members(scene.sources[vessel], CONTAINED):
        if is_a(scene, node, arrays.SUBSTANCE) and not is_a(scene, node, arrays.INGESTIBLE):
            return False
    is_poured = _has_any(scene, scene.sources[vessel], CONTAINED, arrays.DRINKABLE)
    return is_poured or _has_water(scene, vessel)


@small_kernel
def _is_on(scene: SceneArrays, node: int) -> bool:
    is_unplugged = arrays.is_in_state(scene, node, arrays.UNPLUGGED)
    is_dead = is_unplugged and is_a(scene, node, arrays.NEEDS_MAINS)
    return arrays.is_in_state(scene, node, arrays.IS_ON) and not is_dead


@small_kernel
def _is_live(scene: SceneArrays, node: int) -> bool:
    """Tell whether a device is on, or is the keyboard or monitor of a computer that is."""
    if is_a(scene, node, arrays.PERIPHERAL):
        for other in scene.fixtures:
            is_host = is_a(scene, other, arrays.COMPUTER) and _is_on(scene, other)
            if is_host and places.room_of(scene, other) == places.room_of(scene, node):
                return True
    return _is_on(scene, node)


@small_kernel
def _is_in_view(scene: SceneArrays, node: int) -> bool:
    agent = scene.agent
    is_standing = not arrays.is_in_state(scene, agent, arrays.SEATED)
    if is_standing and first_member(scene.targets[agent], arrays.FACING) == NOBODY:
        return True
    for seat in members(scene.targets[agent], ON):
        # Graphs seldom say all that a couch or a bed faces.
        if scene.capacities[seat, arrays.TO_SIT] > 1 or has(scene, seat, node, arrays.FACING):
            return True
    return has(scene, agent, node, arrays.FACING) or places.is_near(scene, node)


@small_kernel
def _is_operable(scene: SceneArrays, node: int) -> bool:
    is_remote = is_a(scene, node, arrays.REMOTE_CONTROLLED) and places.is_in_room(scene, node)
    if is_remote and _has_any(scene, scene.targets[scene.agent], HOLDS, arrays.REMOTE):
        return True
    return places.is_near(scene, node)
