"""How like a human's program a plan is, as Zero-Shot Planners measures it."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from tiltyard.worlds.household._program import Program


def likeness(plan: Program, references: Iterable[Program]) -> float:
    """Return the best share of steps in common, in order, of the longer program. Numbers aside."""
    steps = _without_numbers(plan)
    return max(
        common_length(steps, other) / max(len(steps), len(other))
        for other in map(_without_numbers, references)
    )


def common_length(first: Sequence[Hashable], second: Sequence[Hashable]) -> int:
    """Return the length of the longest common subsequence."""
    # The usual table, with each row in one integer: a zero bit is where the length goes up.
    places: defaultdict[Hashable, int] = defaultdict(int)
    for place, item in enumerate(first):
        places[item] |= 1 << place
    row = full = (1 << len(first)) - 1
    for item in second:
        matches = row & places[item]
        row = ((row + matches) | (row - matches)) & full
    return len(first) - row.bit_count()


def _without_numbers(program: Program) -> list[tuple[str, ...]]:
    return [(step.verb, *(ref.name for ref in step.refs)) for step in program.steps]
