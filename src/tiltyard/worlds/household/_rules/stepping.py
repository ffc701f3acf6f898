"""Steps: a verb's conditions in order, then its effects."""

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.worlds.household._clauses import AGENT, X, Y
from tiltyard.worlds.household._rules.conditions import passes
from tiltyard.worlds.household._rules.effects import perform
from tiltyard.worlds.household._rules.house import (
    BODY_PART,
    HAS_OVERFLOWED,
    NOBODY,
    ON,
    ORIGIN_NODE,
    SEATED,
    STEP_MARK,
    House,
    has,
    is_a,
    is_in_state,
    note,
    undo,
)
from tiltyard.worlds.household._rules.places import is_near
from tiltyard.worlds.household._rules.tables import (
    CONDITIONS,
    EFFECTS,
    MAX_CLAUSES,
    VERB_NUMBERS,
)

WALK, FIND = VERB_NUMBERS["WALK"], VERB_NUMBERS["FIND"]

# A step's outcome is one of these, or else `verb * MAX_CLAUSES + clause` of the failed condition.
DONE, JOURNAL_FULL = -1, -2


@small_kernel
def _subject(house: House, subject: int, x: int, y: int) -> int:
    if subject == X:
        return x
    if subject == Y:
        return y
    return house.agent if subject == AGENT else int(house.cells[x, ORIGIN_NODE])


@inner_kernel
def _rule_for(house: House, verb: int, x: int) -> int:
    """Return the verb whose rule applies: a Find of what is not at hand is a Walk."""
    if verb != FIND:
        return verb
    is_on_body = has(house, x, house.agent, ON) or is_a(house, x, BODY_PART)
    is_at_hand = is_on_body or is_in_state(house, house.agent, SEATED) or is_near(house, x)
    return FIND if is_at_hand else WALK


@inner_kernel
def _first_failure(house: House, verb: int, x: int, y: int) -> int:
    for number, clause in enumerate(house.rules[verb, CONDITIONS]):
        if clause[0] == 0:
            break
        if not passes(house, clause[0], _subject(house, clause[1], x, y), clause[2], x):
            return verb * MAX_CLAUSES + number
    return DONE


@small_kernel
def _step(house: House, verb: int, x: int, y: int) -> int:
    """Take one step. Unless the outcome is DONE, nothing has changed."""
    verb = _rule_for(house, verb, x)
    outcome = _first_failure(house, verb, x, y)
    if outcome != DONE:
        return outcome
    house.counters[HAS_OVERFLOWED] = 0
    if not note(house, STEP_MARK, 0, 0):
        return JOURNAL_FULL
    for clause in house.rules[verb, EFFECTS]:
        if clause[0] == 0:
            break
        perform(house, clause[0], _subject(house, clause[1], x, y), clause[2], y)
    if house.counters[HAS_OVERFLOWED]:
        undo(house, 1)
        return JOURNAL_FULL
    return DONE


@kernel
def run(house: House, steps: NDArray[np.int64]) -> tuple[int, int]:
    """Take steps, given flat as verb, x, y. Return how many were done, and the last outcome."""
    for number in range(len(steps) // 3):
        outcome = _step(house, steps[3 * number], steps[3 * number + 1], steps[3 * number + 2])
        if outcome != DONE:
            return number, outcome
    return len(steps) // 3, DONE


@kernel
def judge_all(house: House, steps: NDArray[np.int64], is_possible: NDArray[np.int8]) -> None:
    """Tell for each row of verb, x and y whether it would succeed. An x of NOBODY would not."""
    for number, row in enumerate(steps):
        verb, x, y = row[0], row[1], row[2]
        is_possible[number] = (
            x != NOBODY and _first_failure(house, _rule_for(house, verb, x), x, y) == DONE
        )
