"""Training a level GAN into a folder, with sheets of its samples."""

import logging
import math
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tiltyard.core._drawing import Drawing
from tiltyard.core._errors import InputError, Problem, plural
from tiltyard.core._fields import check_fields
from tiltyard.core._files import FOLDER, check_output
from tiltyard.core._identity import hash_bytes
from tiltyard.core._imports import require_extra
from tiltyard.core._options import whole
from tiltyard.core._picture import PAPER, check_target, render, save_picture, with_caption
from tiltyard.core._weights import Checkpoint, check_replaceable
from tiltyard.levels._gan.recipes import ADJUSTABLE, RECIPES, SAVE_EVERY, Recipe
from tiltyard.levels._gan.samples import read_samples
from tiltyard.levels._generator import GAMES, GENERATOR_FILE, LevelGenerator
from tiltyard.levels._settings import read_word
from tiltyard.runtime._output import open_output
from tiltyard.runtime._progress import console, progress_bar
from tiltyard.worlds.mario import _art as mario_art
from tiltyard.worlds.mario import _tiles as mario
from tiltyard.worlds.zelda import _drawing as zelda_art
from tiltyard.worlds.zelda import _tiles as zelda

CHECKPOINT_FILE, SHEET_FILE, DATA_SHEET_FILE = "checkpoint.npz", "samples.png", "data.png"
STEPS_FOLDER = "steps"
SAMPLE_COUNT = 500
_SHEET_SHAPES = {"mario": (8, 5), "zelda": (6, 8)}
_TILE_PIXELS, _GAP_PIXELS = 10, 4


def train_generator(
    game: str,
    sources: str | PathLike[str] | Iterable[str | PathLike[str]],
    output: str | PathLike[str],
    *,
    recipe: str = "quick",
    steps: int | None = None,
    save_every: int = SAVE_EVERY,
    device: str = "auto",
    seed: int = 0,
    progress: bool = False,
    on_row: Callable[[dict[str, Any]], object] = lambda row: None,
    **changes: float | None,
) -> list[dict[str, Any]]:
    """Train a Wasserstein GAN on levels, as `tiltyard levels train` does. Repeat a call to resume.

    Args:
        game: "mario" or "zelda".
        sources: Levels, or folders of them.
        output: The folder for the generator, its checkpoint and sheets of samples.
        recipe: "quick", or "original" for GameGAN's size and settings.
        steps: Of the generator in all. By default the recipe's.
        save_every: Steps between checkpoints.
        device: "auto", "cpu", "cuda" or "mps".
        seed: For all that is random.
        progress: Show a progress bar and notes on stderr.
        on_row: Called with each row as it comes.
        **changes: To the recipe: `latent_size`, `channels`, `critic_channels`, `critic_steps`,
            `batch_size`, `learning_rate` or `emphasis`.

    Returns:
        A row for each checkpoint that this call wrote.

    Raises:
        InputError: A level or setting is wrong, the folder holds other work, the training
            diverges, or the extra `train` is not installed.
    """
    folder, game = Path(output), read_word("the game", game, tuple(GAMES))
    check_output(folder, FOLDER)
    require_extra("train")
    config = _recipe(game, recipe, steps, changes)
    seed, save_every = whole("seed", seed, 0), whole("save_every", save_every, 1)
    paths = [sources] if isinstance(sources, str | PathLike) else sources
    samples = read_samples(game, [Path(path) for path in paths])
    for warning in samples.warnings:
        logging.getLogger("tiltyard").warning("%s", warning)

    from tiltyard.levels._gan.learner import WassersteinGan
    from tiltyard.training._device import choose_device

    data, chosen_device = samples.classes, choose_device(device)
    digest = f"{len(data)} with hash {hash_bytes(data.tobytes())}"
    settings = {"samples": digest, "seed": seed, **asdict(config)}
    new = Checkpoint(CHECKPOINT_FILE, f"{game} GAN checkpoint", settings)
    writes, say = [GENERATOR_FILE, STEPS_FOLDER], console(stderr=True, quiet=not progress).print
    with open_output(folder, new, "training", writes=writes, may_change=["steps"]) as checkpoint:
        gan, distance = WassersteinGan(game, data, config, seed, chosen_device), None
        if checkpoint.is_resumed:
            with checkpoint.restoring():
                gan.restore(checkpoint.arrays, checkpoint.about()["step"])
            distance = checkpoint.about().get("distance")
        if gan.step > config.steps:
            cause = f"this training is at step {gan.step:,} already, past {config.steps:,}."
            raise InputError(Problem(f"{cause} Raise --steps.", folder))
        check_replaceable(folder / GENERATOR_FILE, f"{game} generator")
        check_target(folder / SHEET_FILE, (".png",))
        shuffled = np.random.default_rng(seed).permutation(data)
        caption = f"Some of the {len(data):,} training samples"
        save_picture(sample_sheet(game, shuffled, caption), folder / DATA_SHEET_FILE)
        origin = f"{plural(len(data), 'sample')} from {plural(samples.file_count, 'file')}"
        resumed = f", resuming after step {gan.step:,}" if gan.step else ""
        say(f"Training on {origin} ({chosen_device}){resumed}.")
        rows: list[dict[str, Any]] = []
        while not rows or gan.step < config.steps:
            next_save = min((gan.step // save_every + 1) * save_every, config.steps)
            with progress_bar("Training", config.steps, gan.step, quiet=not progress) as update:
                while gan.step < next_save:
                    if not math.isfinite(distance := gan.train_step()):
                        fix = "Lower --learning-rate, and name another folder."
                        raise InputError(f"the training has diverged at step {gan.step:,}. {fix}")
                    update(1)
            state: dict[str, Any] = {"step": gan.step, "distance": distance}
            checkpoint.save(gan.state(), **state)
            generator = LevelGenerator(game, gan.layers(), state | {"settings": settings})
            rows.append(row := state | _save(generator, gan.step, folder, seed))
            row["data_shares"] = tile_shares(game, data)
            say(f"Step {gan.step:,} of {config.steps:,}: {_caption(row['distinct'])}.")
            on_row(row)
    return rows


def _recipe(game: str, name: str, steps: int | None, changes: dict[str, Any]) -> Recipe:
    given = check_fields(changes, ADJUSTABLE)
    checked = {key: ADJUSTABLE[key][0].read(key, value) for key, value in given.items()}
    base = RECIPES[read_word("recipe", name, tuple(RECIPES))][game]
    return replace(base, steps=whole("steps", base.steps if steps is None else steps, 1), **checked)


def _save(generator: LevelGenerator, step: int, folder: Path, seed: int) -> dict[str, Any]:
    """Write a generator and its sheet, also under the step's number, and describe them."""
    classes, distinct = sample_generator(generator, seed)
    sheet = sample_sheet(generator.game, classes, f"Step {step:,}: {_caption(distinct)}")
    kept = folder / STEPS_FOLDER / f"{step:06}.npz"
    for path in (kept, folder / GENERATOR_FILE):
        generator.save(path)
    for path in (kept.with_suffix(".png"), folder / SHEET_FILE):
        save_picture(sheet, path)
    files = {"generator": str(kept), "sheet": str(kept.with_suffix(".png"))}
    return {"distinct": distinct, "shares": tile_shares(generator.game, classes), **files}


def _caption(distinct: int) -> str:
    return f"{distinct} of {SAMPLE_COUNT} samples are distinct"


def sample_generator(generator: LevelGenerator, seed: int) -> tuple[NDArray[np.uint8], int]:
    """Decode latents that are uniform in [-1, 1], as first genes are, and count the distinct."""
    latents = np.random.default_rng(seed).uniform(-1, 1, (SAMPLE_COUNT, generator.latent_size))
    classes = generator.decode(latents)
    compared = classes[zelda.INTERIOR] if generator.game == "zelda" else classes
    return classes, len({sample.tobytes() for sample in compared})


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
