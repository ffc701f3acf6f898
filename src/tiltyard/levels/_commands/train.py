"""`tiltyard levels train`."""

import argparse
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from tiltyard.core._errors import plural
from tiltyard.core._files import FOLDER, check_output
from tiltyard.levels._gan.recipes import RECIPES
from tiltyard.runtime._progress import console, progress_bar
from tiltyard.terminal._console import print_row, print_table
from tiltyard.terminal._flags import (
    Commands,
    add_device_flag,
    add_json_flag,
    add_output_flag,
    add_save_every_flag,
    add_seed_flag,
    add_training_steps_flag,
    at_least,
)

if TYPE_CHECKING:
    from tiltyard.levels._gan.training import Snapshot

Number = TypeVar("Number", int, float)


def _between(kind: type[Number], lowest: Number, highest: Number) -> Callable[[str], Number]:
    def number(text: str) -> Number:
        if not lowest <= (value := kind(text)) <= highest:
            raise argparse.ArgumentTypeError(f"must be from {lowest} to {highest}, not {text}")
        return value

    return number


_SETTINGS = {
    "latent_size": (_between(int, 1, 1024), "numbers that describe a segment or room"),
    "channels": (_between(int, 1, 256), "of the generator's last hidden layer"),
    "critic_channels": (_between(int, 1, 256), "of the critic's first layer"),
    "critic_steps": (at_least(1), "for each step of the generator"),
    "batch_size": (_between(int, 2, 4096), "samples in a step"),
    "learning_rate": (_between(float, 1e-9, 1.0), "of RMSprop, for both networks"),
    "emphasis": (_between(float, 0.0, 1.0), "on rare tiles, from 0 to 1"),
}


def add_commands(commands: Commands) -> None:
    train = commands.add_parser(
        "train",
        help="train a generator on your own levels",
        description="Train a Wasserstein GAN to make Mario segments or Zelda rooms. "
        "The same command resumes a training that was stopped.",
    )
    train.add_argument(
        "game", type=str.lower, choices=list(RECIPES["quick"]), help="whose levels to learn"
    )
    train.add_argument(
        "sources", type=Path, nargs="+", metavar="PATH", help="a level, or a folder of them"
    )
    add_output_flag(train, "DIR", "the training's folder", required=True)
    train.add_argument(
        "--recipe",
        type=str.lower,
        choices=list(RECIPES),
        default="quick",
        help="quick made the shipped generators; original has GameGAN's size and settings (quick)",
    )
    add_save_every_flag(train, 500, "steps between checkpoints and sample sheets")
    add_device_flag(train)
    add_seed_flag(train)
    add_json_flag(train, "a row for each checkpoint")
    changes = train.add_argument_group("changes to the recipe")
    add_training_steps_flag(changes, f"steps of the generator in all ({_quick('steps')})")
    for name, (kind, meaning) in _SETTINGS.items():
        flag = f"--{name.replace('_', '-')}"
        changes.add_argument(flag, type=kind, metavar="N", help=f"{meaning} ({_quick(name)})")
    train.set_defaults(handler=_train)


def _quick(setting: str) -> str:
    mario, zelda = (getattr(recipe, setting) for recipe in RECIPES["quick"].values())
    return f"quick: {mario}" if mario == zelda else f"quick: Mario {mario}, Zelda {zelda}"


def _train(arguments: argparse.Namespace) -> int:
    from tiltyard.core._imports import require_extra
    from tiltyard.levels._gan.samples import read_samples
    from tiltyard.levels._gan.sheets import tile_shares
    from tiltyard.levels._generator import GENERATOR_FILE

    check_output(arguments.output, FOLDER)
    require_extra("train")
    game, folder, say = arguments.game, arguments.output, console(stderr=True).print
    names = ("steps", *_SETTINGS)
    changes = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    recipe = replace(RECIPES[arguments.recipe][game], **changes)
    samples = read_samples(game, arguments.sources)
    for warning in samples.warnings:
        say(str(warning))

    from tiltyard.levels._gan.training import SHEET_FILE, open_training

    with open_training(
        folder, game, samples.classes, recipe, seed=arguments.seed, device=arguments.device
    ) as training:
        data = f"{plural(len(samples.classes), 'sample')} from {plural(samples.file_count, 'file')}"
        resumed = f", resuming after step {training.step:,}" if training.step else ""
        say(f"Training on {data} ({training.device}){resumed}.")
        while True:
            next_save = (training.step // arguments.save_every + 1) * arguments.save_every
            with progress_bar("Training", recipe.steps, training.step) as update:
                while training.step < min(next_save, recipe.steps):
                    training.advance()
                    update(1)
            snapshot = training.save()
            _report(snapshot, recipe.steps, as_json=arguments.json)
            if training.step == recipe.steps:
                break
    if not arguments.json:
        real = tile_shares(game, samples.classes)
        rows = [(name, f"{real[name]:.2%}", f"{snapshot.shares[name]:.2%}") for name in real]
        print_table(("Tile", "Training data", "Generated"), rows)
        print(folder / GENERATOR_FILE, folder / SHEET_FILE, sep="\n")
    return 0


def _report(snapshot: "Snapshot", steps: int, *, as_json: bool) -> None:
    from tiltyard.levels._gan.sheets import SURVEY_SIZE

    if as_json:
        paths = {"generator": str(snapshot.generator), "sheet": str(snapshot.sheet)}
        print_row(asdict(snapshot) | paths)
    else:
        distinct = f"{snapshot.distinct} of {SURVEY_SIZE} samples are distinct"
        console(stderr=True).print(f"Step {snapshot.step:,} of {steps:,}: {distinct}.")
