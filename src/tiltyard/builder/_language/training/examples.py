"""Examples for the network: augmented copies of real rows, and the order in which to make edits."""

import random
from collections.abc import Sequence
from typing import NamedTuple

from tiltyard.builder._language import scene
from tiltyard.builder._language.scene import Edit, Scene, neighbours, step
from tiltyard.builder._language.text import COMPASS, mirror_words, turn_words, word_set
from tiltyard.worlds.voxel._grid import AIR, GROUND, Cell, in_zone

_TIED_TO_THE_VIEWER = word_set("left right front behind back closest furthest far you")
_TIED_TO_THE_GRID = word_set(
    "corner corners edge edges grid border wall walls centre middle end side across"
)
_AFTER_LAST, _ON_A_BLOCK, _ON_THE_GROUND, _IN_THE_AIR = range(4)


class Example(NamedTuple):
    words: list[str]
    start: Scene
    stages: tuple[Scene, ...]  # the world after each clause where that is known, else the target
    is_clear: bool | None = None


class EditOrder(NamedTuple):
    """Edits in a natural order, and for each step the edits that would be as natural."""

    edits: list[Edit]
    ties: list[list[Edit]]


def canonicalise(example: Example) -> Example:
    view = scene.CanonicalView.of(example.words, example.start)
    stages = tuple(map(view.world, example.stages))
    return Example(view.words(example.words), view.world(example.start), stages, example.is_clear)


def augment(example: Example, rng: random.Random) -> Example:
    """Mirror, turn and shift a canonical example, as far as its words stay true."""
    words, worlds = example.words, [example.start, *example.stages]
    said = set(words)
    if rng.random() < 0.5:
        words = mirror_words(words)
        worlds = [{(-x, y, z): colour for (x, y, z), colour in world.items()} for world in worlds]
    # Without a compass point, people keep to habits such as rows from west to east.
    can_turn = not said.isdisjoint(COMPASS) or rng.random() < 0.3
    if can_turn and said.isdisjoint(_TIED_TO_THE_VIEWER) and not scene.facings(words):
        turns = rng.randrange(4)
        words = turn_words(words, turns)
        worlds = [scene.turn_world(world, turns) for world in worlds]
    if said.isdisjoint(_TIED_TO_THE_GRID) and _touches(worlds[0], worlds[-1]):
        way = (rng.randint(-3, 3), 0, rng.randint(-3, 3))
        shifted = [{step(cell, way): colour for cell, colour in world.items()} for world in worlds]
        if all(in_zone(*cell) for world in shifted for cell in world):
            worlds = shifted
    return Example(words, worlds[0], tuple(worlds[1:]), example.is_clear)


def order_edits(example: Example, rng: random.Random) -> EditOrder:
    """Remove first, then build outwards from what stands, a colour at a time.

    The data holds only the result, so the order is a guess.
    """
    start, target = example.start, example.stages[-1]
    order = EditOrder([], [])
    gone = [cell for cell, colour in start.items() if target.get(cell) != colour]
    rng.shuffle(gone)
    gone.sort(key=start.__getitem__)
    for n, cell in enumerate(gone):
        order.edits.append((cell, AIR))
        order.ties.append([(other, AIR) for other in gone[n:] if start[other] == start[cell]])
    new = {cell: colour for cell, colour in target.items() if start.get(cell) != colour}
    touched = {other for cell in start for other in (cell, *neighbours(cell))}
    for stage in example.stages:
        waiting = {cell: new.pop(cell) for cell in list(new) if stage.get(cell) == new[cell]}
        while waiting:
            ties = _most_natural(waiting, touched, order.edits)
            cell, colour = rng.choice(ties)
            order.edits.append((cell, colour))
            order.ties.append(ties)
            touched.update(neighbours(cell))
            del waiting[cell]
    return order


def _most_natural(waiting: Scene, touched: set[Cell], done: Sequence[Edit]) -> list[Edit]:
    last_colour = done[-1][1] if done else AIR
    beside_last = neighbours(done[-1][0]) if last_colour else ()

    def rank(cell: Cell, colour: int) -> tuple[int, ...]:
        if cell in touched:
            contact, crowd = _AFTER_LAST if cell in beside_last else _ON_A_BLOCK, 0
        else:
            contact = _ON_THE_GROUND if cell[1] == GROUND else _IN_THE_AIR
            crowd = sum(other in waiting for other in neighbours(cell))  # start a row at its end
        return contact == _IN_THE_AIR, colour != last_colour, colour, contact, cell[1], crowd

    ranks = {edit: rank(*edit) for edit in waiting.items()}
    best = min(ranks.values())
    return [edit for edit, value in ranks.items() if value == best]


def _touches(start: Scene, target: Scene) -> bool:
    """Whether the new blocks are placed by the old ones, and so would move with them."""
    new = target.keys() - start.keys()
    return not new or any(other in start for cell in new for other in neighbours(cell))
