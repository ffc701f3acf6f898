"""Training a level GAN into a folder, from which it resumes."""

import hashlib
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._picture import check_target, save_picture
from tiltyard.core._weights import check_replaceable, load_arrays, save_arrays
from tiltyard.levels._gan.learner import Learner
from tiltyard.levels._gan.recipes import Recipe
from tiltyard.levels._gan.sheets import SURVEY_SIZE, sample_sheet, survey
from tiltyard.levels._generator import GENERATOR_FILE, Generator
from tiltyard.runtime._output import lock_output
from tiltyard.training._device import choose_device

CHECKPOINT_FILE, SHEET_FILE, DATA_SHEET_FILE = "checkpoint.npz", "samples.png", "data.png"
STEPS_FOLDER = "steps"


@dataclass(frozen=True, slots=True)
class Snapshot:
    """The generator at one step, and how it does on the same random latents as at the others."""

    step: int
    distance: float | None  # from the real samples, as the critic last estimated it
    distinct: int
    shares: dict[str, float]
    generator: Path
    sheet: Path


class Training:
    """A new or resumed training. Use `open_training`, which holds the folder meanwhile."""

    def __init__(
        self,
        folder: Path,
        game: str,
        samples: NDArray[np.uint8],
        recipe: Recipe,
        seed: int,
        device: str,
    ) -> None:
        self.device = choose_device(device)
        self._folder, self._game, self._seed, self._steps = folder, game, seed, recipe.steps
        self._kind = f"{game} GAN checkpoint"
        self._distance: float | None = None
        self._learner = Learner(game, samples, recipe, seed, self.device)
        data = f"{len(samples)} with hash {hashlib.sha256(samples.tobytes()).hexdigest()[:16]}"
        self._settings = {"samples": data, "seed": seed, **asdict(recipe)}
        if (folder / CHECKPOINT_FILE).exists():
            self._resume(*load_arrays(folder / CHECKPOINT_FILE, self._kind))
        elif taken := [p for p in (folder / GENERATOR_FILE, folder / STEPS_FOLDER) if p.exists()]:
            cause = "this is there already, with no checkpoint to go on from."
            raise InputError(Problem(f"{cause} Name another folder.", taken[0]))
        check_replaceable(folder / GENERATOR_FILE, f"{game} generator")
        check_target(folder / SHEET_FILE, (".png",))
        shuffled = np.random.default_rng(seed).permutation(samples)
        caption = f"Some of the {len(samples):,} training samples"
        save_picture(sample_sheet(game, shuffled, caption), folder / DATA_SHEET_FILE)

    @property
    def step(self) -> int:
        return self._learner.step

    def advance(self) -> None:
        self._distance = self._learner.advance()
        if not math.isfinite(self._distance):
            fix = "Lower --learning-rate, and name another folder."
            raise InputError(f"the training has diverged at step {self.step:,}. {fix}")

    def save(self) -> Snapshot:
        """Write the checkpoint, then the generator and its sheet, also under the step's number."""
        about = {"step": self.step, "distance": self._distance, "settings": self._settings}
        save_arrays(self._folder / CHECKPOINT_FILE, self._kind, self._learner.state(), about)
        generator = Generator(self._game, self._learner.layers(), about)
        found = survey(generator, self._seed)
        caption = f"Step {self.step:,}: {found.distinct} of {SURVEY_SIZE} samples are distinct"
        sheet = sample_sheet(self._game, found.classes, caption)
        kept = self._folder / STEPS_FOLDER / f"{self.step:06}.npz"
        for path in (kept, self._folder / GENERATOR_FILE):
            generator.save(path)
        for path in (kept.with_suffix(".png"), self._folder / SHEET_FILE):
            save_picture(sheet, path)
        return Snapshot(
            self.step, self._distance, found.distinct, found.shares, kept, kept.with_suffix(".png")
        )

    def _resume(self, state: Mapping[str, NDArray[Any]], about: Mapping[str, Any]) -> None:
        path = self._folder / CHECKPOINT_FILE
        damaged = InputError(Problem("this checkpoint is damaged. Name another folder.", path))
        before, step = about.get("settings"), about.get("step")
        if not isinstance(before, dict) or not isinstance(step, int):
            raise damaged
        if changes := [
            f"{name.replace('_', ' ')} was {before.get(name)}, and is now {value}"
            for name, value in self._settings.items()
            if name != "steps" and before.get(name) != value
        ]:
            cause = f"this holds another training: {'; '.join(changes)}."
            fix = "Repeat its command to resume it, or name another folder."
            raise InputError(Problem(f"{cause} {fix}", self._folder))
        if step > self._steps:
            cause = f"this training is at step {step:,} already, past {self._steps:,}."
            raise InputError(Problem(f"{cause} Raise --steps.", self._folder))
        if not self._learner.restore(state, step):
            raise damaged
        self._distance = about.get("distance")


@contextmanager
def open_training(
    folder: Path, game: str, samples: NDArray[np.uint8], recipe: Recipe, *, seed: int, device: str
) -> Iterator[Training]:
    with lock_output(folder):
        yield Training(folder, game, samples, recipe, seed, device)
