"""`tiltyard levels train`."""

import argparse

from tiltyard.levels._gan.recipes import ADJUSTABLE, RECIPES, SAVE_EVERY
from tiltyard.terminal import _flags as flags
from tiltyard.terminal._console import print_row, print_table


def add_commands(commands: flags.Commands) -> None:
    train = flags.add_command(
        commands,
        "train",
        _train,
        "train a generator on your own levels",
        "Train a Wasserstein GAN to make Mario segments or Zelda rooms. "
        "The same command resumes a training that was stopped.",
    )
    flags.add_choice(train, "game", list(RECIPES["quick"]), "whose levels to learn")
    flags.add_path(train, "sources", "PATH", "a level, or a folder of them", nargs="+")
    flags.add_output(train, "DIR", "the training's folder", required=True)
    flags.add_choice(
        train,
        "--recipe",
        list(RECIPES),
        "quick made the shipped generators; original has GameGAN's size and settings",
        "quick",
    )
    flags.add_save_every(train, SAVE_EVERY, "steps between checkpoints and sample sheets")
    flags.add_device(train)
    flags.add_seed(train)
    flags.add_json(train, "a row for each checkpoint")
    changes = train.add_argument_group("changes to the recipe")
    flags.add_training_steps(changes, f"steps of the generator in all ({_quick('steps')})")
    for name, (_, meaning) in ADJUSTABLE.items():
        flag = f"--{name.replace('_', '-')}"
        changes.add_argument(flag, type=float, metavar="N", help=f"{meaning} ({_quick(name)})")


def _quick(setting: str) -> str:
    mario, zelda = (getattr(recipe, setting) for recipe in RECIPES["quick"].values())
    return f"quick: {mario}" if mario == zelda else f"quick: Mario {mario}, Zelda {zelda}"


def _train(arguments: argparse.Namespace) -> int:
    from tiltyard.levels._gan.training import SHEET_FILE, train_generator
    from tiltyard.levels._generator import GENERATOR_FILE

    given = flags.keywords_for(train_generator, arguments, *ADJUSTABLE)
    on_row = print_row if arguments.json else lambda row: None
    *_, last = train_generator(**given, on_row=on_row)
    if not arguments.json:
        real, generated = last["data_shares"], last["shares"]
        rows = [(name, f"{real[name]:.2%}", f"{generated[name]:.2%}") for name in real]
        print_table(("Tile", "Training data", "Generated"), rows)
        print(arguments.output / GENERATOR_FILE, arguments.output / SHEET_FILE, sep="\n")
    return 0
