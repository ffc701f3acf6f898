"""Steps as the environment's numbers: `node's place in the graph * len(SLOTS) + slot`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiltyard.worlds.household._rules.house import NOBODY
from tiltyard.worlds.household._rules.stepping import judge_all
from tiltyard.worlds.household._rules.tables import VERB_NUMBERS
from tiltyard.worlds.household._simulation import Simulation
from tiltyard.worlds.household._terms import HANDS
from tiltyard.worlds.household._verbs import VERBS, Act


class Slot(NamedTuple):
    """A verb. One with two arguments has a slot per hand, whose content is the first."""

    verb: str
    hand: str | None = None


SLOTS = tuple(
    Slot(name, hand)
    for name, verb in VERBS.items()
    for hand in (HANDS if verb.arity == 2 else [None])
)
SLOT_NUMBERS = {slot: number for number, slot in enumerate(SLOTS)}


def action_number(place: int, verb: str, hand: str | None = None) -> int:
    return place * len(SLOTS) + SLOT_NUMBERS[Slot(verb, hand)]


def encode(simulation: Simulation, act: Act) -> int:
    """Return the number of a step that is possible now."""
    hand = None
    if len(act.ids) == 2:
        hand = next(h for h in HANDS if simulation.is_related(simulation.agent, h, act.ids[0]))
    return action_number(
        simulation.index[act.ids[-1] if act.ids else simulation.agent], act.verb, hand
    )


def decode(simulation: Simulation, action: int) -> Act | None:
    """Return the step that a number means now: none for a missing node, or an empty hand."""
    place, slot = divmod(action, len(SLOTS))
    verb, hand = SLOTS[slot]
    if place >= len(simulation.ids):
        return None
    node = simulation.ids[place]
    if hand:
        held = simulation.targets(simulation.agent, hand)
        return Act(verb, (held[0], node)) if held else None
    if VERBS[verb].arity:
        return Act(verb, (node,))
    return Act(verb) if node == simulation.agent else None


def possible_actions(simulation: Simulation) -> NDArray[np.int8]:
    """Return (nodes, slots), with 1 wherever the step would succeed."""
    count, agent = len(simulation.ids), simulation.house.agent
    steps = np.empty((count, len(SLOTS), 3), np.int64)
    steps[:, :, 0] = [VERB_NUMBERS[slot.verb] for slot in SLOTS]
    steps[:, :, 1:] = np.arange(count)[:, None, None]
    for number, (verb, hand) in enumerate(SLOTS):
        if hand:
            held = simulation.targets(simulation.agent, hand)
            steps[:, number, 1] = simulation.index[held[0]] if held else NOBODY
        elif not VERBS[verb].arity:
            steps[:, number, 1] = NOBODY
            steps[agent, number, 1] = agent
    is_possible = np.empty((count, len(SLOTS)), np.int8)
    judge_all(simulation.house, steps.reshape(-1, 3), is_possible.reshape(-1))
    return is_possible
