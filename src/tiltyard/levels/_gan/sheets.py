"""Looking at a generator: a sheet of its samples, and figures to set beside the training data's."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tiltyard.core._drawing import Drawing
from tiltyard.core._picture import PAPER, render, with_caption
from tiltyard.levels._generator import GAMES, Generator
from tiltyard.worlds.mario import _drawing as mario_art
from tiltyard.worlds.mario import _tiles as mario
from tiltyard.worlds.zelda import _drawing as zelda_art
from tiltyard.worlds.zelda import _tiles as zelda

SURVEY_SIZE = 500
_SHEET_SHAPES = {"mario": (8, 5), "zelda": (6, 8)}
_TILE_PIXELS, _GAP_PIXELS = 10, 4


@dataclass(frozen=True, slots=True)
class Survey:
    """What a generator makes of latents that are uniform in [-1, 1], as first genes are."""

    classes: NDArray[np.uint8]
    distinct: int  # segments, or rooms' interiors
    shares: dict[str, float]


def survey(generator: Generator, seed: int) -> Survey:
    latents = np.random.default_rng(seed).uniform(-1, 1, (SURVEY_SIZE, generator.latent_size))
    classes = generator.decode(latents)
    compared = classes[zelda.INTERIOR] if generator.game == "zelda" else classes
    distinct = len({sample.tobytes() for sample in compared})
    return Survey(classes, distinct, tile_shares(generator.game, classes))


def tile_shares(game: str, classes: NDArray[np.uint8]) -> dict[str, float]:
    names = GAMES[game].class_names
    return {name: float(np.mean(classes == number)) for number, name in enumerate(names)}


def sample_sheet(game: str, classes: NDArray[np.uint8], caption: str) -> Image.Image:
    """Picture the first samples in a grid."""
    rows, columns = _SHEET_SHAPES[game]
    height, width = (side * _TILE_PIXELS for side in GAMES[game].shape)
    down, across = height + _GAP_PIXELS, width + _GAP_PIXELS
    sheet = Image.new("RGB", (columns * across + _GAP_PIXELS, rows * down + _GAP_PIXELS), PAPER)
    for index, sample in enumerate(classes[: rows * columns]):
        corner = index % columns * across + _GAP_PIXELS, index // columns * down + _GAP_PIXELS
        sheet.paste(render(_draw(game, sample), size=width), corner)
    return with_caption(sheet, caption)


def _draw(game: str, sample: NDArray[np.uint8]) -> Drawing:
    if game == "mario":
        return mario_art.draw_level(mario.MarioLevel(sample))
    return zelda_art.draw_rooms(zelda.Rooms(sample[None, None], np.ones((1, 1), bool)))
