"""Shortest walks on a board, for the text view and its expert."""

from collections.abc import Container
from typing import NamedTuple

from tiltyard.worlds.zelda._rules import NONE, Board


class Move(NamedTuple):
    cell: int  # from which it is made
    action: int


class Walks:
    """A breadth-first search from the board's start, which opens no lock and takes no item.

    Attributes:
        steps: The distance of each cell that was reached, nearest first.
        locked: The moves that a lock prevented, with the cells that they lead to.
    """

    def __init__(self, board: Board, barred: Container[tuple[int, int]] = ()) -> None:
        self.steps = {board.start: 0}
        self.locked: dict[Move, int] = {}
        self._last_moves: dict[int, Move] = {}
        successors, queue = board.successors[board.raft], [board.start]
        for cell in queue:
            for action, to in enumerate(successors[cell].tolist()):
                if to == NONE or to in self.steps or (cell, action) in barred:
                    continue
                if board.locks.item(cell, action) != NONE:
                    self.locked[Move(cell, action)] = to
                else:
                    self.steps[to], self._last_moves[to] = self.steps[cell] + 1, Move(cell, action)
                    queue.append(to)

    def to(self, cell: int) -> list[Move]:
        """Return the moves to a cell that was reached."""
        moves = []
        while move := self._last_moves.get(cell):
            moves.append(move)
            cell = move.cell
        return moves[::-1]
