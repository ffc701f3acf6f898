"""What the full view lists, and what it hides."""

from typing import Any

from numpy.typing import NDArray

from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.worlds.household._rules import arrays, places
from tiltyard.worlds.household._rules.arrays import SceneArrays, has, is_a
from tiltyard.worlds.household._rules.bitsets import NOBODY, members

Array = NDArray[Any]


@small_kernel
def listed_target(scene: SceneArrays, node: int, relation: int, is_room: bool) -> int:
    """Return a node's first target in the graph's order that is a room, or that is none."""
    for other in members(scene.targets[node], relation):
        if is_a(scene, other, arrays.ROOM) == is_room:
            return other
    return NOBODY


@small_kernel
def listed_room(scene: SceneArrays, node: int) -> int:
    """Return a node's own room, or else that of its container."""
    for _ in range(places.MAX_NESTING):
        room = listed_target(scene, node, arrays.INSIDE, True)
        node = listed_target(scene, node, arrays.INSIDE, False) if room == NOBODY else NOBODY
        if node == NOBODY:
            break
    return room


@inner_kernel
def hide(scene: SceneArrays, enclosed: bool, elsewhere: bool, order: Array, ranks: Array) -> None:
    """Leave each node in its own place, or NOBODY there if it is hidden."""
    agent, nodes, is_hidden = scene.agent, range(len(order)), ranks
    for node in nodes:
        is_hidden[node] = False
        for other in members(scene.targets[node], arrays.INSIDE * enclosed):
            is_shut = arrays.is_in_state(scene, other, arrays.CLOSED)
            is_hidden[node] |= is_shut and not is_a(scene, other, arrays.ROOM)
    is_spreading = enclosed
    while is_spreading:  # to whatever lies on or in a hidden thing
        is_spreading = False
        for node in nodes:
            for relation in arrays.ON, arrays.INSIDE:
                support = listed_target(scene, node, relation, False)
                if support != NOBODY and is_hidden[support] and not is_hidden[node]:
                    is_hidden[node] = is_spreading = True
    here = listed_room(scene, agent)
    for node in nodes:
        if elsewhere and not is_a(scene, node, arrays.ROOM) and listed_room(scene, node) != here:
            is_here = here != NOBODY and has(scene, node, here, arrays.INSIDE | arrays.BETWEEN)
            is_hidden[node] |= not is_here
        is_own = node == agent or has(scene, agent, node, arrays.HOLDS)
        is_seen = (
            not is_hidden[node] or is_own or listed_target(scene, node, arrays.ON, False) == agent
        )
        order[node] = ranks[node] = node if is_seen else NOBODY


@kernel
def is_hidden_from_agent(scene: SceneArrays, enclosed: bool, elsewhere: bool, node: int) -> bool:
    """Answer Python, which cannot call the kernel above."""
    hide(scene, enclosed, elsewhere, scene.scratch[4], scene.scratch[5])
    return bool(scene.scratch[4, node] == NOBODY)


@small_kernel
def first_shown(bitsets: Array, chosen: int, ranks: Array) -> int:
    for node in members(bitsets, chosen):
        if ranks[node] != NOBODY:
            return node
    return NOBODY
