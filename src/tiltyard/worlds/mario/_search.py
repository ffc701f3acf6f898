"""Breadth-first search for a shortest path. Ties go to right, then jump, then left."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._kernels import kernel
from tiltyard.worlds.mario._rules import JUMP, LEFT, MAX_RISE, RIGHT, Course, State, advance

_PREFERENCE = (RIGHT, JUMP, LEFT)
_EXHAUSTED, _OUT_OF_BUDGET = -1, -2

# A node is a state that the search has met, as a row of numbers.
_X, _Y, _RISE, _PARENT, _ACTION, _DEPTH = _FIELDS = range(6)


@dataclass(frozen=True, slots=True)
class Search:
    nodes: NDArray[np.int32]
    seen: NDArray[np.bool_]  # (rows, columns, rises)
    end: int  # the node that wins, or why none does

    @property
    def length(self) -> int:
        """The steps of a shortest path, or -1 if none was found."""
        return int(self.nodes[self.end, _DEPTH]) if self.end >= 0 else -1

    @property
    def is_exhausted(self) -> bool:
        return self.end == _EXHAUSTED

    @property
    def state_count(self) -> int:
        return int(np.count_nonzero(self.seen))

    def actions(self) -> tuple[int, ...]:
        """Return the path that was found, or else the shortest to the farthest column reached."""
        met = self.nodes[: self.state_count]
        node = self.end if self.end >= 0 else int(met[:, _X].argmax())
        backwards = []
        while node:
            node, action = met[node, _PARENT : _ACTION + 1].tolist()
            backwards.append(action)
        return tuple(reversed(backwards))

    def reached(self) -> NDArray[np.bool_]:
        """Return the tiles that the search found Mario can be in, alive."""
        return np.asarray(self.seen.any(axis=2))


def search(course: Course, budget: int | None = None) -> Search:
    """Expand at most `budget` states. A tile has only four, so there is no limit by default."""
    seen = np.zeros((*course.free.shape, MAX_RISE + 1), np.bool_)
    nodes = np.empty((seen.size, len(_FIELDS)), np.int32)
    limit = seen.size if budget is None else min(budget, seen.size)
    end = _explore(course.free, course.start, course.goal_x, limit, nodes, seen)
    return Search(nodes, seen, end)


@kernel
def _explore(
    free: NDArray[np.bool_],
    start: State,
    goal_x: int,
    budget: int,
    nodes: NDArray[np.int32],
    seen: NDArray[np.bool_],
) -> int:
    nodes[0, _X], nodes[0, _Y], nodes[0, _RISE] = start
    nodes[0, _DEPTH] = 0
    seen[start[1], start[0], start[2]] = True
    count = 1
    for node in range(budget):
        state = (nodes[node, _X] + 0, nodes[node, _Y] + 0, nodes[node, _RISE] + 0)  # as int64
        for action in _PREFERENCE:
            x, y, rise = advance(free, state, action)
            if y == len(free) - 1 or seen[y, x, rise]:
                continue
            seen[y, x, rise] = True
            nodes[count, _X], nodes[count, _Y], nodes[count, _RISE] = x, y, rise
            nodes[count, _PARENT], nodes[count, _ACTION] = node, action
            nodes[count, _DEPTH] = nodes[node, _DEPTH] + 1
            if x == goal_x:
                return count
            count += 1
        if node + 1 == count:
            return _EXHAUSTED
    return _OUT_OF_BUDGET
