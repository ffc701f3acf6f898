"""Whether the keys can suffice at all, decided without counting steps.

Every move can be walked back, so only the order in which locks are opened matters. A region is
what can be walked with every lock shut, written as an int with a bit for each landmark in it.
"""

import numpy as np
from numpy.typing import NDArray

from tiltyard.worlds.zelda._legs import FAR, flood
from tiltyard.worlds.zelda._rules import NONE, Board
from tiltyard.worlds.zelda._tiles import GOAL, KEY, RAFT


def refute(board: Board, budget: int) -> NDArray[np.bool_] | None:
    """Return the cells within reach if no order of opening locks wins, or else None.

    It errs only in the hero's favour, and also gives None once it has done about as much work
    as a search of `budget` states.
    """
    regions = _Regions(board)
    first = regions.spread(regions.first_steps)
    fewest_spent = {first: 0}
    waiting = [first]
    cost = 1 + board.lock_count // 4  # of one choice, in states
    while waiting:
        reached = waiting.pop()
        if reached & regions.goal or budget < 0:
            return None
        spent = fewest_spent[reached] + 1
        found = (reached & regions.keys).bit_count()
        if spent > found:
            continue
        choices = []
        for lock in regions.locks:
            if lock & reached and lock & ~reached:
                budget -= cost
                choices.append(regions.spread(reached | lock))
                if (choices[-1] & regions.keys).bit_count() > found:
                    choices = choices[-1:]  # a lock that pays its key back is never a mistake
                    break
        for choice in choices:
            if spent < fewest_spent.get(choice, FAR):
                fewest_spent[choice] = spent
                waiting.append(choice)
    ever = 0
    for reached in fewest_spent:
        ever |= reached
    return regions.cells(ever)


class _Regions:
    def __init__(self, board: Board) -> None:
        doorsteps, actions = np.nonzero(board.locks != NONE)
        firsts = [cell for cell in board.leads[0, board.start].tolist() if cell != NONE]
        items = np.flatnonzero((board.tiles >= KEY) & (board.tiles <= GOAL)).tolist()
        # A wall has moves too, for a hero who starts on it, but none leads there.
        landings = board.leads[1, doorsteps, actions].tolist()
        bits = {cell: 1 << n for n, cell in enumerate(dict.fromkeys(firsts + items + landings))}
        self.first_steps = sum(bits[cell] for cell in firsts)
        self.keys, self.rafts, self.goal = (
            sum(bits[cell] for cell in items if board.tiles[cell] == kind)
            for kind in (KEY, RAFT, GOAL)
        )
        self.locks = [0] * board.lock_count
        for lock, cell in zip(board.locks[doorsteps, actions].tolist(), landings, strict=True):
            self.locks[lock] |= bits[cell]
        self._labels = np.full((2, len(board.tiles)), NONE, np.int32)
        self._regions = [self._label(board, raft, bits) for raft in (0, 1)]

    def spread(self, reached: int) -> int:
        """Add all that can be walked to from these landmarks."""
        for regions in self._regions:
            for region in regions:
                if region & reached:
                    reached |= region
            if not reached & self.rafts:
                break
        return reached

    def cells(self, reached: int) -> NDArray[np.bool_]:
        raft = int(bool(reached & self.rafts))
        labels = [label for label, region in enumerate(self._regions[raft]) if region & reached]
        return np.isin(self._labels[raft], labels)

    def _label(self, board: Board, raft: int, bits: dict[int, int]) -> list[int]:
        labels = self._labels[raft]
        distance, queue = np.full((2, len(labels)), FAR, np.int32)
        regions: list[int] = []
        for cell, bit in bits.items():
            if labels[cell] == NONE:
                labels[queue[: flood(board, raft, cell, False, distance, queue)]] = len(regions)
                regions.append(0)
            regions[labels[cell]] |= bit
        return regions
