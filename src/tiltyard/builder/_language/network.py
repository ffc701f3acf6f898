"""Inference and decoding in NumPy. `training/model.py` is the same network in PyTorch."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tiltyard.builder._language import features
from tiltyard.builder._language.features import MOVES, WINDOW, EditState, FeatureIds, Ints
from tiltyard.builder._language.scene import Change, Edit, Scene
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._weights import load_arrays
from tiltyard.worlds.voxel._grid import AIR, GROUND, LEVELS, RADIUS, WIDTH, Cell

Floats: TypeAlias = NDArray[np.float32]

KIND = "voxel language model"
VERSION = 1  # of the words, the features and the layers
BIAS_GAIN = 5.0  # lets the attention biases learn faster than the other weights
# Along each axis a far move names a place, or else a distance from its anchor.
_ACROSS, _UPWARDS = 3 * WIDTH - 1, 3 * LEVELS - 1
FAR_OUTPUTS = 2 * _ACROSS + _UPWARDS
FAR_AXES = (  # the lowest place, the number of places, and the outputs
    (-RADIUS, WIDTH, slice(_ACROSS)),
    (GROUND, LEVELS, slice(_ACROSS, -_ACROSS)),
    (-RADIUS, WIDTH, slice(-_ACROSS, None)),
)

SAMPLES = 48
MAX_EDITS = 60


class Architecture(NamedTuple):
    width: int = 96
    layers: int = 4
    heads: int = 4
    word_width: int = 48
    pair_width: int = 64


class KVCache(NamedTuple):
    """What the network keeps of a sequence. Each array has a row for each token or anchor."""

    word_colours: Ints
    cells: Ints
    colours: Ints
    keys: tuple[Floats, ...]  # for each layer: (heads, tokens, width / heads)
    values: tuple[Floats, ...]
    anchors: Floats
    last: Floats  # the newest token's output


class EditLogits(NamedTuple):
    """Scores for the next edit."""

    moves: Floats  # (anchors, MOVES)
    colours: Floats  # (anchors, colours)
    far: Floats
    stop: float


class EditNetwork:
    def __init__(self, weights: Mapping[str, NDArray[Any]], about: Mapping[str, Any]) -> None:
        self.about = about
        self.vocabulary = {word: n for n, word in enumerate(about["vocabulary"])}
        self._shape = Architecture(**about["shape"])
        self.weights = {name: array.astype(np.float32) for name, array in weights.items()}

    @classmethod
    def load(cls, path: Path) -> "EditNetwork":
        weights, about = load_arrays(path, KIND)
        try:
            if about["version"] == VERSION:
                network = cls(weights, about)
                network.logits(network.read([about["vocabulary"][-1]], {}))
                return network
        except (LookupError, TypeError, ValueError):
            pass
        cause = "the weights do not fit this version's network."
        fix = "Train again with `tiltyard voxel train-language`."
        raise InputError(Problem(f"{cause} {fix}", path))

    def read(self, words: Sequence[str], world: Scene) -> KVCache:
        numbers = np.pad(features.word_numbers(words, self.vocabulary), WINDOW // 2)
        windows = self.weights["words.weight"][sliding_window_view(numbers, WINDOW)]
        x = self._embed(features.word_features(words, world) + features.block_features(world))
        x[: len(words)] += self._linear("window", windows.reshape(len(words), -1))
        word_colours = np.array(features.word_colours(words))
        cells, colours = np.array([*world, features.ORIGIN]), np.array([*world.values(), AIR])
        hidden, keys, values = self._layers(x, features.relations(word_colours, cells, colours))
        anchors = self._linear("anchor", hidden[len(words) :])
        return KVCache(word_colours, cells, colours, keys, values, anchors, hidden[-1])

    def extend(self, cache: KVCache, cell: Sequence[int], colour: int, ids: FeatureIds) -> KVCache:
        """Read one edit. `colour` is that of the block that was placed or removed."""
        cells, colours = np.vstack([cache.cells, cell]), np.append(cache.colours, colour)
        relations = features.relations(cache.word_colours, cells, colours, last=1)
        hidden, keys, values = self._layers(self._embed([ids]), relations, cache)
        anchors = np.vstack([cache.anchors, self._linear("anchor", hidden)])
        return KVCache(cache.word_colours, cells, colours, keys, values, anchors, hidden[0])

    def logits(self, cache: KVCache) -> EditLogits:
        half = self._shape.pair_width
        step = self._linear("step", cache.last)
        offsets = self.weights["offsets.weight"][features.offsets(cache.cells[-1:], cache.cells)]
        pairs = np.maximum(step[:half] + cache.anchors[:, :half] + offsets[0], 0)
        moves, colours = np.split(self._linear("choice", pairs), [MOVES], axis=1)
        moves = moves + (cache.anchors[:, half:] @ step[half:] * half**-0.5)[:, None]
        far, stop = self._linear("far", cache.last), self._linear("stop", cache.last)
        return EditLogits(moves, colours, far, float(stop[0]))

    def unclear(self, cache: KVCache) -> float:
        """The log odds that people would call the instruction unclear. Ask before any edit."""
        return float(self._linear("unclear", cache.last)[0])

    def _embed(self, tokens: Sequence[FeatureIds]) -> Floats:
        return features.multi_hot(tokens).astype(np.float32) @ self.weights["facts"]

    def _layers(
        self, x: Floats, relations: Ints, before: KVCache | None = None
    ) -> tuple[Floats, tuple[Floats, ...], tuple[Floats, ...]]:
        bias = BIAS_GAIN * self.weights["relations"][:, relations]
        keys, values = [], []
        for n in range(self._shape.layers):
            layer = f"layers.{n}."
            qkv = self._linear(layer + "qkv", self._norm(layer + "attention_norm", x))
            query, key, value = qkv.reshape(len(x), 3, self._shape.heads, -1).transpose(1, 2, 0, 3)
            keys.append(np.hstack([before.keys[n], key]) if before else key)
            values.append(np.hstack([before.values[n], value]) if before else value)
            attention = softmax(query @ keys[n].mT * query.shape[-1] ** -0.5 + bias)
            attended = (attention @ values[n]).transpose(1, 0, 2).reshape(x.shape)
            x = x + self._linear(layer + "mix", attended)
            inner = np.maximum(self._linear(layer + "up", self._norm(layer + "mlp_norm", x)), 0)
            x = x + self._linear(layer + "down", inner)
        return self._norm("norm", x), tuple(keys), tuple(values)

    def _linear(self, name: str, x: Floats) -> Floats:
        return x @ self.weights[f"{name}.weight"].T + self.weights.get(f"{name}.bias", 0)

    def _norm(self, name: str, x: Floats) -> Floats:
        centred = x - x.sum(-1, keepdims=True) / x.shape[-1]
        deviation = np.sqrt((centred * centred).sum(-1, keepdims=True) / x.shape[-1] + 1e-5)
        scaled: Floats = centred / deviation * self.weights[f"{name}.weight"]
        return scaled + self.weights[f"{name}.bias"]


def softmax(scores: Floats) -> Floats:
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    probs: Floats = weights / weights.sum(-1, keepdims=True)
    return probs


def sample_changes(
    network: EditNetwork, cache: KVCache, words: Sequence[str], world: Scene
) -> Counter[Change]:
    """Sample results with a fixed seed. Samples with a common prefix share its cache."""
    rng = np.random.default_rng(0)
    changes = Counter[Change]()
    waiting = [(cache, EditState(words, world), SAMPLES)]
    while waiting:
        cache, state, samples = waiting.pop()
        is_full = len(state.edits) == MAX_EDITS
        edits = [None] * samples if is_full else _sample_edits(network, cache, state, samples, rng)
        for edit, times in Counter(edits).items():
            if edit is None:
                changes[_change(state)] += times
                continue
            (cell, colour), branch = edit, state.branch()
            shown = colour or state.world[cell]
            ids = branch.apply(cell, colour)
            waiting.append((network.extend(cache, cell, shown, ids), branch, times))
    return changes


def minimum_risk_change(changes: Counter[Change]) -> tuple[Change, float]:
    """Minimum Bayes risk decoding: return the change with the best expected F1, and that F1.

    The candidates are the samples themselves, and the sets of their most common edits.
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


def _sample_edits(
    network: EditNetwork, cache: KVCache, state: EditState, samples: int, rng: np.random.Generator
) -> Iterator[Edit | None]:
    """Yield next edits, with None to stop. A far move onto a block is dropped."""
    logits = network.logits(cache)
    is_legal = features.legal_moves(cache.cells, state.start, state.edits)[-1]
    moves = np.where(is_legal, logits.moves, -np.inf)
    for pick in _sample(np.append(moves, logits.stop), samples, rng):
        if pick == moves.size:
            yield None
            continue
        anchor, move = divmod(pick, MOVES)
        at = cache.cells[anchor]
        if move == features.FAR:
            x, y, z = _sample_far(logits.far, at.tolist(), rng)
        else:
            x, y, z = (at if move == features.REMOVE else at + features.NEAR[move]).tolist()
        if move == features.REMOVE:
            yield (x, y, z), AIR
        elif (x, y, z) not in state.world:
            yield (x, y, z), 1 + _sample(logits.colours[anchor], 1, rng)[0]


def _sample_far(scores: Floats, anchor: Sequence[int], rng: np.random.Generator) -> Iterator[int]:
    for (lowest, size, outputs), at in zip(FAR_AXES, anchor, strict=True):
        places = np.append(np.arange(size) + lowest, np.arange(1 - size, size) + at)
        is_inside = (places >= lowest) & (places < lowest + size)
        yield int(places[is_inside][_sample(scores[outputs][is_inside], 1, rng)[0]])


def _sample(scores: Floats, samples: int, rng: np.random.Generator) -> list[int]:
    """Systematic sampling, which has less variance than independent samples."""
    bounds = softmax(scores).cumsum(dtype=np.float64)
    quantiles = (np.arange(samples) + rng.random()) / samples * bounds[-1]
    picks: list[int] = np.searchsorted(bounds, quantiles, side="right").tolist()
    return picks


def _change(state: EditState) -> Change:
    ends = ((cell, state.world.get(cell, AIR)) for cell, _ in state.edits)
    return frozenset((cell, end) for cell, end in ends if state.start.get(cell, AIR) != end)
