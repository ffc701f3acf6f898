"""The trained network, run in NumPy. `training/_language/model.py` is its twin in PyTorch."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.builder._language import features
from tiltyard.builder._language.features import FACTS, MOVES, ORIGIN, WINDOW, Facts, Ints
from tiltyard.builder._language.scene import World
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._weights import load_arrays
from tiltyard.worlds.voxel._grid import AIR, GROUND, LEVELS, RADIUS, WIDTH

Floats: TypeAlias = NDArray[np.float32]

KIND = "voxel language model"
VERSION = 1  # of the words, the facts and the layers
BIAS_GAIN = 5.0  # lets the attention biases learn faster than the other weights
# Along each axis a far move names a place, or else a distance from its anchor.
_ACROSS, _UPWARDS = 3 * WIDTH - 1, 3 * LEVELS - 1
FAR_OUTPUTS = 2 * _ACROSS + _UPWARDS
FAR_AXES = (  # the lowest place, the number of places, and the outputs
    (-RADIUS, WIDTH, slice(_ACROSS)),
    (GROUND, LEVELS, slice(_ACROSS, -_ACROSS)),
    (-RADIUS, WIDTH, slice(-_ACROSS, None)),
)


class Shape(NamedTuple):
    width: int = 96
    layers: int = 4
    heads: int = 4
    word_width: int = 48
    pair_width: int = 64


class Memory(NamedTuple):
    """What the network keeps of a sequence. Each array has a row for each token or anchor."""

    word_colours: Ints
    cells: Ints
    colours: Ints
    keys: tuple[Floats, ...]  # for each layer: (heads, tokens, width / heads)
    values: tuple[Floats, ...]
    anchors: Floats
    last: Floats  # the newest token's output


class Choices(NamedTuple):
    """Scores for the next edit."""

    moves: Floats  # (anchors, MOVES)
    colours: Floats  # (anchors, colours)
    far: Floats
    stop: float


class Network:
    def __init__(self, weights: Mapping[str, NDArray[Any]], about: Mapping[str, Any]) -> None:
        self.about = about
        self.vocabulary = {word: n for n, word in enumerate(about["vocabulary"])}
        self._shape = Shape(**about["shape"])
        self._weights = {name: array.astype(np.float32) for name, array in weights.items()}

    @classmethod
    def load(cls, path: Path) -> "Network":
        weights, about = load_arrays(path, KIND)
        try:
            if about["version"] == VERSION:
                network = cls(weights, about)
                network.choices(network.read([about["vocabulary"][-1]], {}))
                return network
        except (LookupError, TypeError, ValueError):
            pass
        cause = "the weights do not fit this version's network."
        raise InputError(
            Problem(f"{cause} Train again with `tiltyard voxel train-language`.", path)
        )

    def read(self, words: Sequence[str], world: World) -> Memory:
        numbers = np.pad(features.word_numbers(words, self.vocabulary), WINDOW // 2)
        windows = self._weights["words.weight"][
            np.lib.stride_tricks.sliding_window_view(numbers, WINDOW)
        ]
        x = self._embed(features.word_facts(words, world) + features.block_facts(world))
        x[: len(words)] += self._linear("window", windows.reshape(len(words), -1))
        word_colours = np.array(features.word_colours(words))
        cells, colours = np.array([*world, ORIGIN]), np.array([*world.values(), AIR])
        hidden, keys, values = self._layers(x, features.relations(word_colours, cells, colours))
        anchors = self._linear("anchor", hidden[len(words) :])
        return Memory(word_colours, cells, colours, keys, values, anchors, hidden[-1])

    def extend(self, memory: Memory, cell: Sequence[int], colour: int, facts: Facts) -> Memory:
        """Read one edit. `colour` is that of the block that was placed or removed."""
        cells, colours = np.vstack([memory.cells, cell]), np.append(memory.colours, colour)
        relations = features.relations(memory.word_colours, cells, colours, last=1)
        hidden, keys, values = self._layers(self._embed([facts]), relations, memory)
        anchors = np.vstack([memory.anchors, self._linear("anchor", hidden)])
        return Memory(memory.word_colours, cells, colours, keys, values, anchors, hidden[0])

    def choices(self, memory: Memory) -> Choices:
        half = self._shape.pair_width
        step = self._linear("step", memory.last)
        offsets = self._weights["offsets.weight"][features.offsets(memory.cells[-1:], memory.cells)]
        pairs = np.maximum(step[:half] + memory.anchors[:, :half] + offsets[0], 0)
        moves, colours = np.split(self._linear("choice", pairs), [MOVES], axis=1)
        moves = moves + (memory.anchors[:, half:] @ step[half:] * half**-0.5)[:, None]
        far, stop = self._linear("far", memory.last), self._linear("stop", memory.last)
        return Choices(moves, colours, far, float(stop[0]))

    def unclear(self, memory: Memory) -> float:
        """The log odds that people would call the instruction unclear. Ask before any edit."""
        return float(self._linear("unclear", memory.last)[0])

    def _embed(self, tokens: Sequence[Facts]) -> Floats:
        has_fact = np.zeros((len(tokens), FACTS), np.float32)
        for row, facts in zip(has_fact, tokens, strict=True):
            row[facts] = 1
        return has_fact @ self._weights["facts"]

    def _layers(
        self, x: Floats, relations: Ints, before: Memory | None = None
    ) -> tuple[Floats, tuple[Floats, ...], tuple[Floats, ...]]:
        bias = BIAS_GAIN * self._weights["relations"][:, relations]
        keys, values = [], []
        for n in range(self._shape.layers):
            layer = f"layers.{n}."
            qkv = self._linear(layer + "qkv", self._norm(layer + "attention_norm", x))
            query, key, value = qkv.reshape(len(x), 3, self._shape.heads, -1).transpose(1, 2, 0, 3)
            keys.append(np.hstack([before.keys[n], key]) if before else key)
            values.append(np.hstack([before.values[n], value]) if before else value)
            attention = softmax(query @ keys[n].mT * query.shape[-1] ** -0.5 + bias)
            heard = (attention @ values[n]).transpose(1, 0, 2).reshape(x.shape)
            x = x + self._linear(layer + "mix", heard)
            inner = np.maximum(self._linear(layer + "up", self._norm(layer + "mlp_norm", x)), 0)
            x = x + self._linear(layer + "down", inner)
        return self._norm("norm", x), tuple(keys), tuple(values)

    def _linear(self, name: str, x: Floats) -> Floats:
        return x @ self._weights[f"{name}.weight"].T + self._weights.get(f"{name}.bias", 0)

    def _norm(self, name: str, x: Floats) -> Floats:
        centred = x - x.sum(-1, keepdims=True) / x.shape[-1]
        spread = np.sqrt((centred * centred).sum(-1, keepdims=True) / x.shape[-1] + 1e-5)
        scaled: Floats = centred / spread * self._weights[f"{name}.weight"]
        return scaled + self._weights[f"{name}.bias"]


def softmax(scores: Floats) -> Floats:
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    shares: Floats = weights / weights.sum(-1, keepdims=True)
    return shares
