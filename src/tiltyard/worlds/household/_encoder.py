"""The household for a network: a row for each node of the compact view, with its part in the goal.

The network scores each node's verbs with the same weights, so what it learns of one holds for all.
"""

from typing import Any, TypeAlias

import numpy as np
from gymnasium import Space, spaces
from numpy.typing import NDArray

from tiltyard.core._encoder import Choices, Encoder, Floats
from tiltyard.core._kernels import kernel, small_kernel
from tiltyard.core._sim import Flags
from tiltyard.worlds.household._observations import PREDICATES
from tiltyard.worlds.household._rules.batch import COMPACT_ROWS, NEXT_PAGE
from tiltyard.worlds.household._terms import PROPERTIES, RELATIONS, STATES
from tiltyard.worlds.household._verbs import SLOTS, VERBS

Bits: TypeAlias = NDArray[np.int8]

_VERB_SLOTS, _WALK, _CLOSED = len(SLOTS), SLOTS.index(("WALK", "")), STATES.index("CLOSED")
_RIGHT, _LEFT = RELATIONS.index("HOLDS_RH"), RELATIONS.index("HOLDS_LH")
_OUTPUTS = _VERB_SLOTS + 1  # the character's row can also turn the page
_FACTS = len(STATES) + len(RELATIONS) + 2  # of any node
_KINDS = len(PREDICATES) - len(VERBS) + 1  # of conditions, with all verbs as one
# A node's part in the goal: as subject, target or the container of one, in the first unmet
# condition, in another, or in one that is met.
_SUBJECT, _TARGET, _CONTAINER = _ROLES = range(3)
_FIRST, _LATER, _MET = (rank * len(_ROLES) for rank in range(3))

_PLACE = _MET + len(_ROLES)  # where each further part of a row begins
_OWN_FACTS = _PLACE + COMPACT_ROWS
_PROPERTIES = _OWN_FACTS + _FACTS
_WANTED = _PROPERTIES + len(PROPERTIES)
_SHARED = _WANTED + len(PREDICATES)
_SHARED_INPUTS = _KINDS + 2 * _FACTS + 2


class NodeEncoder(Encoder):
    name = "nodes"
    env_options = {"view": "compact", "actions": "numbers"}  # noqa: RUF012
    config = {  # noqa: RUF012
        "environments": 256,
        "batch": 512,
        "discount": 0.9,
        "entropy_weight": 0.01,
        "proof_starts": 0.5,
        "steps_per_task": 3000,
    }
    rows, inputs, outputs = COMPACT_ROWS, _SHARED + _SHARED_INPUTS, _OUTPUTS

    @staticmethod
    def fits(observation_space: Space[Any], action_space: Space[Any]) -> bool:
        return action_space == spaces.Discrete(NEXT_PAGE + 1)

    def encode(self, observations: Any, out: Floats) -> None:
        keys = "goal", "states", "relations", "properties", "inside", "action_mask"
        goals, states, relations, properties, inside, masks = (observations[key] for key in keys)
        rows = out.reshape(len(out), self.rows, -1)
        _encode(goals, states, relations, properties, inside, masks, rows)

    def masks(self, action_masks: Flags) -> Flags:
        masks = np.zeros((len(action_masks), self.rows, _OUTPUTS), bool)
        masks[..., :-1] = action_masks[:, :-1].reshape(-1, self.rows, _VERB_SLOTS)
        masks[:, 0, -1] = True
        return masks.reshape(len(masks), -1)

    def actions(self, choices: Choices) -> Choices:
        rows, slots = np.divmod(choices, _OUTPUTS)
        return np.where(slots == _VERB_SLOTS, NEXT_PAGE, rows * _VERB_SLOTS + slots)


@kernel
def _encode(
    goals: Choices,
    states: Bits,
    relations: Bits,
    properties: Bits,
    containers: Choices,
    masks: Bits,
    out: Floats,
) -> None:
    for slot in range(len(out)):
        rows, inside = out[slot], containers[slot]
        shared = rows[0, _SHARED:]
        for node, row in enumerate(rows):
            row[_PLACE + node] = 1
            facts = row[_OWN_FACTS:]
            _copy(states[slot, node], facts)
            _copy(relations[slot, node], facts[len(STATES) :])
            facts[_FACTS - 2] = inside[node] >= 0 and states[slot, inside[node], _CLOSED] > 0
            facts[_FACTS - 1] = masks[slot, node * _VERB_SLOTS + _WALK]
            _copy(properties[slot, node], row[_PROPERTIES:])
            shared[-2] += relations[slot, node, _RIGHT]
            shared[-1] += relations[slot, node, _LEFT]
        _encode_goal(goals[slot], inside, rows, shared)
        for row in rows[1:]:
            _copy(shared, row[_SHARED:])


@small_kernel
def _encode_goal(goal: Choices, inside: Choices, rows: Floats, shared: Floats) -> None:
    """Mark each node's roles, and give all rows the first condition with its nodes' facts."""
    for number, condition in enumerate(goal):
        predicate, is_met = condition[0], condition[3]
        if predicate < 0:
            break
        rank = _MET if is_met else _LATER if number else _FIRST
        if rank == _FIRST:
            shared[min(predicate, _KINDS - 1)] = 1
        for role in _SUBJECT, _TARGET:
            node = condition[1 + role]
            if node < 0:
                continue
            rows[node, rank + role] = 1
            if inside[node] >= 0:
                rows[inside[node], rank + _CONTAINER] = 1
            if rank != _MET and role == _SUBJECT:
                rows[node, _WANTED + predicate] = 1
            if rank == _FIRST:
                _copy(rows[node, _OWN_FACTS:_PROPERTIES], shared[_KINDS + role * _FACTS :])


@small_kernel
def _copy(values: NDArray[Any], out: Floats) -> None:
    for index in range(len(values)):
        out[index] = values[index]
