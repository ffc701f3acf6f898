"""Drawing many possible results from the network, and settling on one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np

from tiltyard.builder._language.features import FAR, MOVES, NEAR, REMOVE, Draft, open_moves
from tiltyard.builder._language.network import FAR_AXES, Floats, Memory, Network, softmax
from tiltyard.builder._language.scene import Edit, World
from tiltyard.worlds.voxel._grid import AIR, Cell

# The cells that end differently, each with its new colour or AIR.
Change: TypeAlias = frozenset[Edit]

DRAWS = 48
MAX_EDITS = 60
TEMPERATURE = 1.0


def draw_changes(
    network: Network, memory: Memory, words: Sequence[str], world: World
) -> Counter[Change]:
    """Sample results. Draws that begin alike share their work, and the seed is fixed."""
    rng = np.random.default_rng(0)
    changes = Counter[Change]()
    waiting = [(memory, Draft(words, world), DRAWS)]
    while waiting:
        memory, draft, draws = waiting.pop()
        is_full = len(draft.edits) == MAX_EDITS
        edits = [None] * draws if is_full else _draw_edits(network, memory, draft, draws, rng)
        for edit, times in Counter(edits).items():
            if edit is None:
                changes[_change(draft)] += times
                continue
            (cell, colour), branch = edit, draft.branch()
            shown = colour or draft.world[cell]
            facts = branch.apply(cell, colour)
            waiting.append((network.extend(memory, cell, shown, facts), branch, times))
    return changes


def best_change(changes: Counter[Change]) -> tuple[Change, float]:
    """Choose the change with the best expected F1, and return the expected strict F1 too.

    The candidates are the draws themselves, and the sets of their most common edits.
    """
    drawn = [change for change in changes if change]
    if not drawn:
        return frozenset(), 0.0
    votes = Counter[Edit]()
    for change in drawn:
        votes.update(dict.fromkeys(sorted(change), changes[change]))
    by_cell: dict[Cell, int] = {}
    candidates = list(drawn)
    for (cell, colour), _ in votes.most_common(max(map(len, drawn))):
        by_cell.setdefault(cell, colour)
        candidates.append(frozenset(by_cell.items()))
    total = sum(changes[change] for change in drawn)

    def expected(one: Change) -> float:
        f1s = (changes[other] * 2 * len(one & other) / (len(one) + len(other)) for other in drawn)
        return sum(f1s) / total

    best = max(candidates, key=expected)
    return best, expected(best)


def _draw_edits(
    network: Network, memory: Memory, draft: Draft, draws: int, rng: np.random.Generator
) -> Iterator[Edit | None]:
    """Yield next edits, with None to stop. A far move onto a block is dropped."""
    choices = network.choices(memory)
    moves = np.where(open_moves(memory.cells, draft.start, draft.edits)[-1], choices.moves, -np.inf)
    for pick in _draw(np.append(moves, choices.stop), draws, rng):
        if pick == moves.size:
            yield None
            continue
        anchor, move = divmod(pick, MOVES)
        at = memory.cells[anchor]
        if move == FAR:
            x, y, z = _draw_far(choices.far, at.tolist(), rng)
        else:
            x, y, z = (at if move == REMOVE else at + NEAR[move]).tolist()
        if move == REMOVE:
            yield (x, y, z), AIR
        elif (x, y, z) not in draft.world:
            yield (x, y, z), 1 + _draw(choices.colours[anchor], 1, rng)[0]


def _draw_far(scores: Floats, anchor: Sequence[int], rng: np.random.Generator) -> Iterator[int]:
    for (lowest, size, outputs), at in zip(FAR_AXES, anchor, strict=True):
        places = np.append(np.arange(size) + lowest, np.arange(1 - size, size) + at)
        is_inside = (places >= lowest) & (places < lowest + size)
        yield int(places[is_inside][_draw(scores[outputs][is_inside], 1, rng)[0]])


def _draw(scores: Floats, draws: int, rng: np.random.Generator) -> list[int]:
    """Sample at evenly spaced quantiles, which varies less than independent draws do."""
    bounds = softmax(scores / TEMPERATURE).cumsum(dtype=np.float64)
    quantiles = (np.arange(draws) + rng.random()) / draws * bounds[-1]
    picks: list[int] = np.searchsorted(bounds, quantiles, side="right").tolist()
    return picks


def _change(draft: Draft) -> Change:
    ends = ((cell, draft.world.get(cell, AIR)) for cell, _ in draft.edits)
    return frozenset(
        (cell, colour) for cell, colour in ends if draft.start.get(cell, AIR) != colour
    )
