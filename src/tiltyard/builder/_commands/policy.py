"""`tiltyard voxel train-policy`."""

import argparse
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tiltyard.core._errors import plural
from tiltyard.core._files import FOLDER, check_output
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
    from tiltyard.builder._policy.appo.curves import CurvePoint

SAVE_EVERY, TRIAL_FIGURES = 500_000, 20


def add_commands(commands: Commands) -> None:
    train = commands.add_parser(
        "train-policy",
        help="train the builder's policy by asynchronous PPO",
        description="Train a policy that walks, jumps and aims to make one edit after another. "
        "The same command resumes a training that was stopped.",
    )
    add_output_flag(
        train, "DIR", "the training's folder (voxel-policy)", default=Path("voxel-policy")
    )
    train.add_argument(
        "--config", type=Path, metavar="YAML", help="settings, such as network, rewards and actors"
    )
    train.add_argument(
        "--figures",
        default="random",
        metavar="random|FILE",
        help="what to practise on: random figures, or the tasks of a JSON or JSON Lines file",
    )
    add_training_steps_flag(train, "steps in all, whatever the settings say")
    add_save_every_flag(
        train, SAVE_EVERY, "steps between checkpoints, which also come every two minutes"
    )
    train.add_argument(
        "--trial",
        type=at_least(0),
        default=TRIAL_FIGURES,
        metavar="N",
        help=f"unseen random figures to try the finished policy on ({TRIAL_FIGURES})",
    )
    add_device_flag(train)
    add_seed_flag(train)
    add_json_flag(train, "a row for each checkpoint, and last the policy with its trial")
    train.set_defaults(handler=_train)


def _train(arguments: argparse.Namespace) -> int:
    from tiltyard.builder._policy.appo.config import AppoConfig, read_config
    from tiltyard.builder._policy.appo.envs import read_figures
    from tiltyard.core._imports import require_extra
    from tiltyard.runtime._output import lock_output

    check_output(arguments.output, FOLDER)
    require_extra("train")
    folder, say = arguments.output, console(stderr=True).print
    config = read_config(arguments.config) if arguments.config else AppoConfig()
    config = replace(config, steps=arguments.steps or config.steps)
    is_random = arguments.figures.strip().casefold() == "random"
    tasks, left_out = ([], 0) if is_random else read_figures(Path(arguments.figures))
    if left_out:
        say(f"Left out {plural(left_out, 'task')} with nothing to build, or beyond the inventory.")

    from tiltyard.builder._policy.appo.trainer import CURVES_FILE, POLICY_FILE, Training
    from tiltyard.training._device import choose_device

    device = choose_device(arguments.device)
    with lock_output(folder):
        training = Training(folder, config, tasks, arguments.seed, device)
        if training.steps >= config.steps:
            say(f"This training has had its {config.steps:,} steps. Raise --steps to go on.")
        else:
            data = "random figures" if is_random else plural(len(tasks), "figure")
            resumed = f", resuming after step {training.steps:,}" if training.steps else ""
            say(f"Training on {data} with {plural(config.actors, 'actor')} ({device}){resumed}.")
        with progress_bar("Training", config.steps, training.steps) as update:
            for point in training.run(arguments.save_every, lambda n: update(completed=n)):
                _report(point, as_json=arguments.json)
    policy, curves = folder / POLICY_FILE, folder / CURVES_FILE
    trial = _try(policy, arguments.trial, arguments.seed) if arguments.trial else None
    if arguments.json:
        print_row({"policy": str(policy), "curves": str(curves), "trial": trial})
    else:
        if trial:
            _print_trial(trial)
        print(policy, curves, sep="\n")
    return 0


def _report(point: "CurvePoint", *, as_json: bool) -> None:
    if as_json:
        print_row(point._asdict())
        return
    floor, raised = (
        "no" if fraction is None else f"{fraction:.1%} of"
        for fraction in (point.floor_done, point.raised_done)
    )
    place = f"Step {point.steps:,} ({point.stage}, {point.cpu_s / 60:.1f} CPU min)"
    console(stderr=True).print(f"{place}: {floor} floor and {raised} raised subtasks done.")


def _try(path: Path, count: int, seed: int) -> dict[str, float]:
    import numpy as np

    from tiltyard.builder._figures import random_figure
    from tiltyard.builder._policy.appo.networks import load_policy
    from tiltyard.builder._policy.policy import play_build, summarise
    from tiltyard.core._identity import derive_seed
    from tiltyard.worlds.voxel._grid import empty_grid

    policy, random, builds = (
        load_policy(path),
        np.random.default_rng(derive_seed("trial", seed)),
        [],
    )
    with progress_bar("Trying the policy", count) as update:
        for n in range(count):
            builds.append(play_build(policy, empty_grid(), random_figure(random), n))
            update(1)
    return summarise(builds)


def _print_trial(trial: Mapping[str, float]) -> None:
    rows = (
        ("Floor subtasks", trial["floor_done"], trial["floor"]),
        ("Raised subtasks", trial["raised_done"], trial["raised"]),
        ("Figures, with no failed subtask", trial["flawless"], trial["builds"]),
        ("Figures, exact in the end", trial["exact"], trial["builds"]),
    )
    cells = [(name, f"{done:,}", f"{tried:,}") for name, done, tried in rows]
    print_table(("On unseen figures", "Done", "Tried"), cells)
