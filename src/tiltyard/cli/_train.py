"""`tiltyard train`."""

import argparse
import shlex
from typing import TYPE_CHECKING

from tiltyard.core._options import Seconds
from tiltyard.runtime._progress import console
from tiltyard.terminal import _flags as flags
from tiltyard.terminal._console import print_row
from tiltyard.training import METHODS, SPLITS

if TYPE_CHECKING:
    from tiltyard.training._history import CurvePoint


def add_commands(commands: flags.Commands) -> None:
    train = flags.add_command(
        commands,
        "train",
        _train,
        "train an agent on what it can learn next",
        "Train a policy by PPO, and write a folder that plays as --agent DIR without PyTorch. "
        "Repeat the command to resume it.",
    )
    meaning = "a family, template, task file or folder, or a probe's folder"
    flags.add_path(train, "sources", "SOURCE", meaning, nargs="+")
    flags.add_output(train, "DIR", "the training's folder", required=True)
    flags.add_training_steps(train, "decisions to train on, such as 2000000")
    meaning = "CPU seconds to train for, after start-up; the first limit reached ends it"
    train.add_argument("--seconds", type=flags.flag_type(Seconds(None)), metavar="S", help=meaning)
    flags.add_choice(train, "--method", METHODS, "how tasks are drawn", METHODS[0])
    train.add_argument("--init", metavar="AGENT", help="a trained agent to start from")
    flags.add_switch(train, "--memory", "add a GRU, for partly observed tasks")
    flags.add_path(train, "--config", "YAML", "settings of PPO and the curriculum")
    meaning = "tasks on which the curves are measured (20 to 1,000, by the budget)"
    flags.add_count(train, "--held-out", meaning, lowest=0)
    meaning = "the tasks to train on (train, or all if every source is a task file)"
    flags.add_split(train, meaning, SPLITS)
    flags.add_difficulty(train)
    flags.add_task_flags(train)
    flags.add_local_workers(train)
    flags.add_device(train)
    flags.add_json(train, "a row for each point of the learning curves")


def _train(arguments: argparse.Namespace) -> int:
    from tiltyard.api._train import execute_training
    from tiltyard.training._plan import TrainRequest

    out, request = console(stderr=arguments.json), TrainRequest.read(flags.keywords(arguments))

    def show(point: "CurvePoint") -> None:
        if arguments.json:
            print_row(point.row())
        else:
            out.print(_spell(point))

    history, page = execute_training(request, show)
    out.print(f"Trained for {history[-1].steps:,} steps. Report: {page}")
    out.print(f"Play it with --agent {shlex.quote(str(request.output))}")
    return 0


def _spell(point: "CurvePoint") -> str:
    rates = {
        "in training": point.train_rate,
        f"of {point.held_out:,} held out": point.held_out_rate,
    }
    passed = ", ".join(f"{rate:4.0%} {what}" for what, rate in rates.items() if rate is not None)
    spent = f"{point.steps:>13,} steps {point.cpu_s:>7,.0f} CPU s"
    return f"{spent}   passes {passed}" if passed else spent
