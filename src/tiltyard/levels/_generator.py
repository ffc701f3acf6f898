"""Trained generators, which turn latents into Mario segments or Zelda rooms without torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tiltyard.core._errors import InputError, Problem, suggest
from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.core._weights import load_arrays, save_arrays
from tiltyard.worlds.mario import _tiles as mario
from tiltyard.worlds.zelda import _tiles as zelda

Floats = NDArray[np.float32]

GENERATOR_FILE = "generator.npz"  # in a training folder
SHIPPED = Path(__file__).with_name("weights")
DOUBLINGS = 3
_KERNEL = 4


class SampleFormat(NamedTuple):
    """What a game's generator makes."""

    shape: tuple[int, int]
    class_names: tuple[str, ...]


GAMES = {
    "mario": SampleFormat(mario.SEGMENT_SHAPE, mario.CLASS_NAMES),
    "zelda": SampleFormat(zelda.ROOM_SHAPE, zelda.CLASS_NAMES),
}


class Layer(NamedTuple):
    """A transposed convolution with its batch norm folded in, followed by ReLU."""

    weight: Floats  # (channels in, kernel rows, kernel columns, channels out)
    bias: Floats  # (channels out,)


@dataclass(frozen=True, eq=False)
class LevelGenerator:
    """The first layer makes a small feature map, and each of the others doubles its sides."""

    game: str
    layers: Sequence[Layer]
    about: Mapping[str, Any]  # how it was trained

    @property
    def latent_size(self) -> int:
        return len(self.layers[0].weight)

    def decode(self, latents: ArrayLike) -> NDArray[np.uint8]:
        """Turn latents `(..., latent_size)` into classes `(..., rows, columns)`.

        Only a latent's direction counts, so genes need no bounds. NaN counts as zero. Each result
        depends on its own latent alone, bit for bit, and threads may share a generator.
        """
        vectors = np.asarray(latents, dtype=np.float64)
        if vectors.shape[-1:] != (self.latent_size,):
            raise ValueError(f"latents must be of shape (..., {self.latent_size}): {vectors.shape}")
        flat = np.array(vectors.reshape(-1, self.latent_size), order="C")
        rows, columns = GAMES[self.game].shape
        tiles = np.empty((len(flat), rows, columns), np.uint8)
        weights, biases = zip(*self.layers, strict=True)
        patch = np.empty(max(weight[0].size for weight in weights), np.float32)
        _decode(flat, weights, biases, self._feature_maps(), patch, tiles)
        return tiles.reshape(*vectors.shape[:-1], rows, columns)

    def save(self, path: Path) -> None:
        arrays = {}
        for index, layer in enumerate(self.layers):
            arrays[f"weight{index}"], arrays[f"bias{index}"] = layer
        save_arrays(path, f"{self.game} generator", arrays, self.about)

    def _feature_maps(self) -> tuple[Floats, ...]:
        """Return room for the latent and for as much of each layer's output as the crop needs."""
        rows, columns = GAMES[self.game].shape
        _, first_rows, first_columns, _ = self.layers[0].weight.shape
        shapes = []
        for depth in range(DOUBLINGS, -1, -1):
            rows, columns = min(rows, first_rows << depth), min(columns, first_columns << depth)
            shapes.append((rows, columns, len(self.layers[depth].bias)))
            rows, columns = rows // 2 + 1, columns // 2 + 1
        shapes.append((1, 1, self.latent_size))
        return tuple(np.empty(shape, np.float32) for shape in reversed(shapes))


def load_generator(game: str, path: str | PathLike[str] | None = None) -> LevelGenerator:
    """Load the shipped generator, or else the one in a file or training folder."""
    if game not in GAMES:
        raise InputError(f"there is no game {game!r}. {suggest(game, GAMES)}")
    file = SHIPPED / f"{game}.npz" if path is None else Path(path)
    if file.is_dir():
        file /= GENERATOR_FILE
    arrays, about = load_arrays(file, f"{game} generator")
    names = [(f"weight{index}", f"bias{index}") for index in range(DOUBLINGS + 1)]
    layers = [Layer(arrays[w], arrays[b]) for w, b in names if w in arrays and b in arrays]
    if not _are_valid(layers, GAMES[game]):
        cause = f"the weights are not those of a {game} generator, or are not finite."
        raise InputError(Problem(f"{cause} Train it again.", file))
    contiguous = [Layer(*map(np.ascontiguousarray, layer)) for layer in layers]
    return LevelGenerator(game, contiguous, about)


def _are_valid(layers: Sequence[Layer], sample: SampleFormat) -> bool:
    """Check all that the kernel relies on, since it does not check its indexes."""
    if len(layers) != DOUBLINGS + 1 or any(
        array.dtype != np.float32 or array.ndim != ndim or not array.size
        for layer in layers
        for array, ndim in zip(layer, (4, 1), strict=True)
    ):
        return False
    shapes = [layer.weight.shape for layer in layers]
    outputs = [*(shape[0] for shape in shapes[1:]), len(sample.class_names)]
    return (
        [shape[3] for shape in shapes] == [len(layer.bias) for layer in layers] == outputs
        and all(shape[1:3] == (_KERNEL, _KERNEL) for shape in shapes[1:])
        and all(shapes[0][1 + axis] << DOUBLINGS >= sample.shape[axis] for axis in range(2))
        and all(np.isfinite(array).all() for layer in layers for array in layer)
    )


@kernel
def _decode(
    latents: NDArray[np.float64],
    weights: tuple[Floats, ...],
    biases: tuple[Floats, ...],
    feature_maps: tuple[Floats, ...],
    patch: Floats,
    tiles: NDArray[np.uint8],
) -> None:
    for index in range(len(latents)):
        _put_on_sphere(latents[index], feature_maps[0][0, 0])
        for depth in range(len(weights)):
            padding = min(depth, 1)
            below, above = feature_maps[depth], feature_maps[depth + 1]
            _convolve(below, weights[depth], biases[depth], padding, patch, above)
        _choose_classes(feature_maps[-1], tiles[index])


@inner_kernel
def _put_on_sphere(latent: NDArray[np.float64], scaled: Floats) -> None:
    """Scale to a mean square of 1, as the noise of training has. This overwrites `latent`."""
    largest = 0.0
    for gene in range(len(latent)):
        latent[gene] = 0.0 if np.isnan(latent[gene]) else min(max(latent[gene], -1e300), 1e300)
        largest = max(largest, abs(latent[gene]))
    squares = 0.0
    for gene in range(len(latent)):
        # Dividing first keeps the squares in range. Zero has no direction, so it is given one.
        latent[gene] = latent[gene] / largest if largest else 1.0
        squares += latent[gene] * latent[gene]
    for gene in range(len(latent)):
        scaled[gene] = latent[gene] * np.sqrt(len(latent) / squares)


@inner_kernel
def _convolve(
    below: Floats, weight: Floats, bias: Floats, padding: int, patch: Floats, above: Floats
) -> None:
    """Apply one layer, at stride 2. Each pixel below adds a patch to the map above."""
    rows, columns, channels = above.shape
    _, kernel_rows, kernel_columns, _ = weight.shape
    filters, values = weight.reshape(len(weight), -1), above.reshape(-1)
    for i in range(len(values)):
        values[i] = 0
    row_size = kernel_columns * channels
    for y in range(below.shape[0]):
        top = 2 * y - padding
        first_row, end_row = max(top, 0), min(top + kernel_rows, rows)
        kept = patch[: (end_row - first_row) * row_size]  # rows beyond the map are not computed
        for x in range(below.shape[1]):
            _mix(below[y, x], filters, (first_row - top) * row_size, kept)
            left = 2 * x - padding
            first, end = max(left, 0), min(left + kernel_columns, columns)
            for row in range(first_row, end_row):
                source = (row - first_row) * row_size + (first - left) * channels
                target = (row * columns + first) * channels
                _add(kept[source : source + (end - first) * channels], values[target:])
    for y in range(rows):
        for x in range(columns):
            _add(bias, above[y, x])
    for i in range(len(values)):
        values[i] = max(values[i], np.float32(0))


@inner_kernel
def _mix(amounts: Floats, filters: Floats, start: int, patch: Floats) -> None:
    """Sum the filters from `start` on in these amounts, skipping those that ReLU has set to zero.

    Four filters go in each pass over the patch, since storing it is what takes the time.
    """
    for i in range(len(patch)):
        patch[i] = 0
    a = b = c = waiting = 0
    for d in range(len(amounts)):
        if amounts[d] == 0:
            continue
        waiting += 1
        if waiting == 4:
            waiting = 0
            of_a, of_b, of_c, of_d = amounts[a], amounts[b], amounts[c], amounts[d]
            for i in range(len(patch)):
                at = np.uintp(start + i)  # unsigned, or the loop would not be vectorised
                first_pair = of_a * filters[a, at] + of_b * filters[b, at]
                patch[i] += first_pair + (of_c * filters[c, at] + of_d * filters[d, at])
        a, b, c = b, c, d
    for place in range(waiting):
        channel = (c, b, a)[place]
        amount = amounts[channel]
        for i in range(len(patch)):
            patch[i] += amount * filters[channel, np.uintp(start + i)]


@small_kernel
def _add(source: Floats, target: Floats) -> None:
    for i in range(len(source)):
        target[i] += source[i]


@inner_kernel
def _choose_classes(scores: Floats, tiles: NDArray[np.uint8]) -> None:
    """Take each tile's best class, and the lowest on a tie."""
    for y in range(tiles.shape[0]):
        for x in range(tiles.shape[1]):
            best, highest = 0, scores[y, x, 0]
            for choice in range(1, scores.shape[2]):
                if scores[y, x, choice] > highest:
                    best, highest = choice, scores[y, x, choice]
            tiles[y, x] = best
