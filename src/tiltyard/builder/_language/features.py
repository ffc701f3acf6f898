"""What the network is told about each word, block and edit. Training and inference share it.

The network reads one sequence: the words, the blocks, an origin, and the edits made so far.
Each token is a set of binary features, given by their ids.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from copy import copy
from itertools import accumulate, product
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.builder._language import scene
from tiltyard.builder._language.scene import CENTRE, DOWN, FACES, UP, Edit, Scene
from tiltyard.worlds.voxel import _grid as zone
from tiltyard.worlds.voxel._grid import AIR, GROUND, LEVELS, RADIUS, WIDTH, Cell

FeatureIds: TypeAlias = list[int]
Ints: TypeAlias = NDArray[np.int64]

PADDING, UNKNOWN = 0, 1  # the first two words of a vocabulary
WINDOW = 5  # a word is read with two neighbours on each side
ORIGIN = CENTRE
# An edit is chosen as an anchor (an earlier token's cell) and a move from it.
NEAR = np.array(list(product((-1, 0, 1), repeat=3)))
FAR, REMOVE = len(NEAR), len(NEAR) + 1
MOVES = len(NEAR) + 2

_IN_ZONE = np.pad(np.ones((WIDTH, LEVELS, WIDTH), bool), 1)  # by x, y and z, with a margin
_STRIDES = np.array(_IN_ZONE.strides)

_WORD_REACH, _CELL_REACH = 8, 2
OFFSETS = (2 * _CELL_REACH + 1) ** 3
RELATIONS = OFFSETS + 2 * _WORD_REACH + 1 + 4

_SIZES = {
    **{"kind": 4, "colour": 7, "x": 11, "y": 9, "z": 11, "sentence": 5, "from_end": 3},
    **{"in_world": 3, "is_count": 2, "face": 6 * 2, "rank": 6 * 4, "colour_rank": 6 * 4},
    **{"piece_end": 6, "piece_side": 6, "run": 3 * 6, "run_middle": 3, "middle": 3},
    **{"colour_size": 10, "piece_size": 10, "tower": 4, "floating": 2, "drop": 9, "rim": 3},
    **{"moved": 3 * 5, "count": 4 * 13, "count_is_said": 4 * 4, "colour_left": 4, "refills": 1},
}
_FIRST = dict(zip(_SIZES, accumulate(_SIZES.values(), initial=0), strict=False))
FEATURE_COUNT = sum(_SIZES.values())
_WORD, _BLOCK, _ORIGIN, _EDIT = (_FIRST["kind"] + kind for kind in range(4))
_NUMBER_WORDS = {"a": 1, "an": 1, "another": 1, "single": 1}


def word_numbers(words: Sequence[str], vocabulary: Mapping[str, int]) -> list[int]:
    return [vocabulary.get(word, UNKNOWN) for word in words]


def word_colours(words: Sequence[str]) -> list[int]:
    return [zone.colour_number(word) if word in zone.COLOURS else AIR for word in words]


def word_features(words: Sequence[str], world: Scene) -> list[FeatureIds]:
    sizes, colours = Counter(world.values()), word_colours(words)
    sentence, last = 0, words.count(".")
    tokens = []
    for n, word in enumerate(words):
        ids = [_WORD, _feature("sentence", sentence), _feature("from_end", last - sentence)]
        if colours[n]:
            ids += [_feature("colour", colours[n]), _feature("in_world", sizes[colours[n]])]
        elif n + 1 < len(words) and colours[n + 1] and (number := _number(word)):
            ids.append(_feature("is_count", number == sizes[colours[n + 1]]))
        sentence += word == "."
        tokens.append(ids)
    return tokens


def block_features(world: Scene) -> list[FeatureIds]:
    """Describe each block, in the world's order, and then the origin."""
    ids = {cell: [_BLOCK, *_place_features(cell, colour, world)] for cell, colour in world.items()}
    by_colour = defaultdict(list)
    for cell, colour in world.items():
        by_colour[colour].append(cell)
    _add_ranks(ids, list(world), "rank")
    _add_towers(ids, list(world), _FIRST["tower"])
    for cell in scene.floating(world):
        ids[cell].append(_FIRST["floating"])
    for cells in by_colour.values():
        _add_ranks(ids, cells, "colour_rank")
        _add_towers(ids, cells, _FIRST["tower"] + 2)
        _add_pieces(ids, cells)
    return [*ids.values(), [_ORIGIN, _feature("colour_size", len(world))]]


class EditState:
    """A world under change, which describes each edit as it is made."""

    def __init__(self, words: Sequence[str], world: Scene) -> None:
        self.start, self.world = world, dict(world)
        self.edits: list[Edit] = []
        self._said = [n for word in words if word.isdecimal() and (n := _number(word))]
        self._counts = [0, 0, 0, 0]  # of this kind, this colour, this chain and this straight line
        self._moved: Cell = (0, 0, 0)

    def branch(self) -> "EditState":
        other = copy(self)
        other.world, other.edits = dict(self.world), list(self.edits)
        return other

    def apply(self, cell: Cell, colour: int) -> FeatureIds:
        shown = colour or self.world.pop(cell)
        if colour:
            self.world[cell] = colour
        ids = [_EDIT, *_place_features(cell, shown, self.world)]
        self._count(cell, colour)
        if self.edits:
            for axis, by in enumerate(self._moved):
                ids.append(_FIRST["moved"] + 5 * axis + max(-2, min(2, by)) + 2)
        for n, count in enumerate(self._counts):
            ids.append(_FIRST["count"] + 13 * n + min(count, 12))
            said = (count == number for number in self._said[:4])
            ids += [_FIRST["count_is_said"] + 4 * n + m for m, same in enumerate(said) if same]
        if colour == AIR:
            ids.append(_feature("colour", AIR))
            ids.append(_feature("colour_left", list(self.world.values()).count(shown)))
        elif cell in self.start:
            ids.append(_FIRST["refills"])
        self.edits.append((cell, colour))
        return ids

    def _count(self, cell: Cell, colour: int) -> None:
        last_cell, last_colour = self.edits[-1] if self.edits else (ORIGIN, -1)
        moved = scene.step(cell, last_cell, -1)
        kind, run, chain, line = self._counts
        is_chained = colour == last_colour and moved in FACES
        self._counts = [
            kind + 1 if bool(colour) == bool(last_colour) else 1,
            run + 1 if colour == last_colour else 1,
            chain + 1 if is_chained else 1,
            (line + 1 if moved == self._moved else 2) if is_chained else 1,
        ]
        self._moved = moved


def multi_hot(tokens: Sequence[FeatureIds]) -> NDArray[np.bool_]:
    flags = np.zeros(len(tokens) * FEATURE_COUNT, bool)
    flags[[n * FEATURE_COUNT + index for n, ids in enumerate(tokens) for index in ids]] = True
    return flags.reshape(len(tokens), FEATURE_COUNT)


def offsets(cells: Ints, others: Ints) -> Ints:
    """Number the way from each of (n, 3) cells to each of (m, 3) others."""
    way = others[None] - cells[:, None]
    side = 2 * _CELL_REACH + 1
    near = np.minimum(np.maximum(way, -_CELL_REACH), _CELL_REACH)
    numbers: Ints = near @ (side * side, side, 1) + OFFSETS // 2
    return numbers


def relations(word_colour: Ints, cells: Ints, cell_colour: Ints, last: int | None = None) -> Ints:
    """Number how each token stands to each other one, or only the `last` so many do."""
    n_words = len(word_colour)
    rows = slice(-last if last else None, None)
    is_named = (cell_colour[:, None] == word_colour) & (word_colour != AIR)
    below = np.hstack([RELATIONS - 2 + is_named[rows], offsets(cells[rows], cells)])
    if last:
        return below
    apart = np.arange(n_words) - np.arange(n_words)[:, None]
    among_words = OFFSETS + _WORD_REACH + apart.clip(-_WORD_REACH, _WORD_REACH)
    return np.vstack([np.hstack([among_words, RELATIONS - 4 + is_named.T]), below])


def legal_moves(anchors: Ints, start: Scene, edits: Sequence[Edit]) -> NDArray[np.bool_]:
    """Say which moves are possible at first and after each edit: (edits + 1, anchors, MOVES)."""
    at = (anchors - ORIGIN + (RADIUS + 1, 1, RADIUS + 1)) @ _STRIDES
    n_known = len(start) + 1
    is_free = np.tile(_IN_ZONE.reshape(-1), (len(edits) + 1, 1))
    is_free[:, at[: len(start)]] = False
    for n, (_, colour) in enumerate(edits):
        is_free[n + 1 :, at[n_known + n]] = colour == AIR
    moves = np.ones((len(is_free), len(anchors), MOVES), bool)
    moves[..., :FAR] = is_free[:, at[:, None] + NEAR @ _STRIDES]
    moves[..., REMOVE] = ~is_free[:, at]
    moves[np.arange(len(anchors)) >= np.arange(n_known, len(anchors) + 1)[:, None]] = False
    return moves


def _feature(name: str, value: int) -> int:
    return _FIRST[name] + min(value, _SIZES[name] - 1)


def _number(word: str) -> int:
    return int(word) if word.isdecimal() and len(word) < 4 else _NUMBER_WORDS.get(word, 0)


def _place_features(cell: Cell, colour: int, world: Scene) -> FeatureIds:
    x, y, z = cell
    drop = 0
    while y - drop > GROUND and (x, y - drop - 1, z) not in world:
        drop += 1
    ids = [
        _FIRST["colour"] + colour,
        _FIRST["x"] + x + RADIUS,
        _FIRST["y"] + y - GROUND,
        _FIRST["z"] + z + RADIUS,
        _FIRST["rim"] + (abs(x) == RADIUS) + (abs(z) == RADIUS),
        _FIRST["drop"] + drop,
    ]
    for n, other in enumerate(scene.neighbours(cell)):
        if other in world:
            ids.append(_FIRST["face"] + 2 * n + (world[other] == colour))
    return ids


def _add_ranks(ids: dict[Cell, FeatureIds], cells: list[Cell], name: str) -> None:
    """Mark the four outermost layers in each direction, and the middle one of a colour."""
    for axis in range(3):
        layers = sorted({cell[axis] for cell in cells})
        for cell in cells if len(layers) > 1 else ():
            low = layers.index(cell[axis])
            for side, rank in enumerate((low, len(layers) - 1 - low)):
                if rank < 4:
                    ids[cell].append(_FIRST[name] + 4 * (2 * axis + side) + rank)
            if name == "colour_rank" and 2 * low == len(layers) - 1:
                ids[cell].append(_FIRST["middle"] + axis)


def _add_towers(ids: dict[Cell, FeatureIds], cells: list[Cell], first: int) -> None:
    """Mark the tallest towers, and the shortest."""
    towers = scene.components(cells, (UP, DOWN))
    heights = sorted({len(tower) for tower in towers})
    for tower in towers:
        for n, height in enumerate((heights[-1], heights[0])):
            for cell in tower if len(tower) == height else ():
                ids[cell].append(first + n)


def _add_pieces(ids: dict[Cell, FeatureIds], cells: list[Cell]) -> None:
    """Describe the connected components of one colour, and the straight runs in them."""
    ends = [(min(values), max(values)) for values in zip(*cells, strict=True)]
    for piece in scene.components(cells):
        shared = [_feature("colour_size", len(cells)), _feature("piece_size", len(piece))]
        own_ends = [(min(values), max(values)) for values in zip(*piece, strict=True)]
        for axis, side in product(range(3), range(2)):
            if len(piece) < len(cells) and own_ends[axis][side] == ends[axis][side]:
                shared.append(_FIRST["piece_side"] + 2 * axis + side)
            for cell in piece if own_ends[axis][0] < own_ends[axis][1] else ():
                if cell[axis] == own_ends[axis][side]:
                    ids[cell].append(_FIRST["piece_end"] + 2 * axis + side)
        for cell in piece:
            ids[cell] += shared
    for axis, ways in enumerate((FACES[1:4:2], FACES[4:], FACES[0:4:2])):
        for run in scene.components(cells, ways):
            for n, cell in enumerate(run if len(run) > 1 else ()):
                ids[cell].append(_FIRST["run"] + 6 * axis + min(len(run) - 2, 5))
                if abs(2 * n + 1 - len(run)) <= 1 < len(run) - 1:
                    ids[cell].append(_FIRST["run_middle"] + axis)
