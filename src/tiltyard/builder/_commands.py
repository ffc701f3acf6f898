"""`tiltyard voxel`."""

import argparse
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tiltyard.builder._training import STEPS, T5_STEPS, train_language, train_policy
from tiltyard.core._errors import InputError, plural
from tiltyard.runtime._progress import console
from tiltyard.terminal import _flags as flags
from tiltyard.terminal._console import print_row, print_rows, print_table

if TYPE_CHECKING:
    from tiltyard.builder._language.predictors import Prediction
    from tiltyard.worlds.voxel._rows import TaskRow

HOLD_OUT_PERCENT = 12
SAVE_EVERY, TRIAL_FIGURES = 500_000, 20
PRESETS = ("cpu", "unaided", "original")  # named here, so that --help imports no YAML reader


def add_commands(commands: flags.Commands) -> None:
    verbs = flags.add_group(commands, "voxel", "build with blocks from instructions")
    _add_build(verbs)
    _add_score(verbs)
    _add_predict(verbs)
    _add_train_language(verbs)
    _add_convert(verbs)
    _add_train_policy(verbs)


def _add_build(commands: flags.Commands) -> None:
    build = flags.add_command(
        commands,
        "build",
        _build,
        "build what an instruction asks for, and animate it",
        "Turn an instruction into blocks, plan the edits and make them. If the "
        "instruction is unclear, print a question instead, and exit with 1.",
        epilog="For `tiltyard run`, these three stages are the agent `builder`, which never sees "
        "the target. The agents `scripted` (or `heuristic`), `appo` and `unaided` are shown it.",
    )
    build.add_argument("instruction", metavar="INSTRUCTION", help="what to build, in English")
    flags.add_path(
        build,
        "--start",
        "FILE",
        "the blocks that stand already: a list, a task, or what --json printed (none)",
    )
    picture = "an animation, or a .png or .jpg of the result (build.gif)"
    flags.add_output(build, "FILE", picture, default=Path("build.gif"))
    flags.add_switch(build, "--guess", "build the best guess even when there is a question")
    flags.add_size(build, "of the picture (720)")
    _add_stage_flags(build)
    flags.add_json(
        build, "question, confidence, blocks (the whole world), complete, steps and path"
    )


def _build(arguments: argparse.Namespace) -> int:
    from tiltyard.builder._pipeline import build_structure

    row = build_structure(**flags.keywords_for(build_structure, arguments))
    if arguments.json:
        print_row(row)
    else:
        print(*filter(None, (row["question"], row["path"])), sep="\n")
    return 0 if row["complete"] else 1


def _add_score(commands: flags.Commands) -> None:
    score = flags.add_command(
        commands,
        "score",
        _score,
        "measure F1 by skill: language alone, the full pipeline and a random agent",
        "Score the changes that are predicted or built against those of each target. "
        "F1 allows a shift and a quarter turn, and strict F1 does not.",
    )
    flags.add_path(
        score,
        "rows",
        "TASKS.jsonl",
        "rows of instruction or dialog, start, target and skills",
        nargs="+",
    )
    flags.add_output(score, "DIR", "a folder that keeps the scores, so that a repeat resumes")
    _add_stage_flags(score)
    flags.add_workers(score)
    flags.add_json(score, "system, skill, tasks, f1 and f1_strict")


def _score(arguments: argparse.Namespace) -> int:
    from tiltyard.builder._scoring import score_builder

    means = score_builder(**flags.keywords_for(score_builder, arguments))
    if arguments.json:
        print_rows(means)
        return 0
    counts = {mean["skill"]: mean["tasks"] for mean in means}
    lines = [["tasks", "", *(f"{count:,}" for count in counts.values())]]
    for title, measure in (("F1", "f1"), ("strict F1", "f1_strict")):
        for system in dict.fromkeys(mean["system"] for mean in means):
            figures = [f"{mean[measure]:.3f}" for mean in means if mean["system"] == system]
            lines.append([title if system == "language" else "", system, *figures])
    print_table(["", "", *counts], lines, text_columns=2)
    return 0


def _add_predict(commands: flags.Commands) -> None:
    predict = flags.add_command(
        commands,
        "predict",
        _predict,
        "turn instructions into blocks",
        "Say which world each instruction asks for, and what to ask if it is unclear.",
    )
    flags.add_path(predict, "tasks", "TASKS.jsonl", "rows of id, instruction or dialog, start")
    _add_language_flags(predict)
    flags.add_json(predict, "id, blocks (the whole world), question and confidence")


def _predict(arguments: argparse.Namespace) -> int:
    from tiltyard.builder._language.predictors import predict_rows, prediction_row

    status = 0
    for row, result in predict_rows(arguments.tasks, arguments.language, arguments.timeout):
        if isinstance(result, InputError):
            status = 1
            print(result if result is row else f"{row.id}: {result}", file=sys.stderr)
        elif not (arguments.json or isinstance(row, InputError)):
            print(_describe(row, result))
        if arguments.json:
            print_row(prediction_row(row.id, result))
    return status


def _describe(row: "TaskRow", prediction: "Prediction") -> str:
    from tiltyard.worlds.voxel._grid import COLOURS, to_blocks

    before, after = set(to_blocks(row.start)), set(to_blocks(prediction.grid))
    lines = [f"{row.id}: {' '.join(row.text.split())}"]
    for verb, blocks in (("remove", before - after), ("add", after - before)):
        for number, colour in enumerate(COLOURS, 1):
            if cells := [str(block[:3]) for block in sorted(blocks) if block[3] == number]:
                lines.append(f"  {verb} {len(cells)} {colour}: {' '.join(cells)}")
    if before == after:
        lines.append("  no change")
    elif prediction.confidence is not None:
        lines.append(f"  confidence: {prediction.confidence:.2f}")
    if prediction.question:
        lines.append(f"  question: {prediction.question}")
    return "\n".join("".join(c if c.isprintable() else "?" for c in line) for line in lines)


def _add_train_language(commands: flags.Commands) -> None:
    train = flags.add_command(
        commands,
        "train-language",
        _train_language,
        "train the model that turns instructions into blocks",
        "Train the built-in network, or fine-tune a T5. "
        "The same command resumes a training that was stopped.",
    )
    flags.add_path(train, "rows", "ROWS.jsonl", "rows of instruction, start, target", nargs="+")
    flags.add_output(train, "PATH", "an .npz file, or a T5's folder", required=True)
    flags.add_training_steps(train, f"batches to learn from ({STEPS}; T5 {T5_STEPS})")
    kind = train.add_mutually_exclusive_group()
    kind.add_argument(
        "--t5",
        metavar="MODEL",
        help="fine-tune this T5: a folder, or a name such as google/flan-t5-small",
    )
    kind.add_argument(
        "--hold-out",
        type=int,
        choices=range(51),
        default=HOLD_OUT_PERCENT,
        metavar="PERCENT",
        help=f"rows, in whole structures, on which the network is measured ({HOLD_OUT_PERCENT})",
    )
    train.add_argument(
        "--start-from",
        metavar="MODEL",
        help="fine-tune this network: `shipped`, or an .npz file (random weights)",
    )
    flags.add_device(train)
    flags.add_seed(train)
    flags.add_json(train, "the loss now and then, and last the model with its figures")


def _train_language(arguments: argparse.Namespace) -> int:
    report = print_row if arguments.json else _print_loss
    given = flags.keywords_for(train_language, arguments)
    last = train_language(arguments.rows, **given, report=report)
    if arguments.json:
        print_row(last)
        return 0
    if measured := last["held_out"]:
        figures = f"F1 {measured['f1']:.3f}, strict F1 {measured['f1_strict']:.3f}"
        print(f"On {plural(measured['rows'], 'held-out row')}: {figures}.", file=sys.stderr)
    print(last["model"])
    return 0


def _print_loss(row: Mapping[str, Any]) -> None:
    console(stderr=True).print(f"Step {row['step']:,}: loss {row['loss']:.3f}.")


def _add_convert(commands: flags.Commands) -> None:
    convert = flags.add_command(
        commands,
        "convert",
        _convert,
        "turn IGLU's raw instruction data into rows",
        "Read IGLU's single-turn or multi-turn data, and write a row for each task.",
    )
    flags.add_path(convert, "source", "PATH", "the data's folder, or its CSV file")
    flags.add_output(convert, "FILE.jsonl", "a new file for the rows, else they are printed")


def _convert(arguments: argparse.Namespace) -> int:
    from tiltyard.builder._iglu import convert_iglu

    text, summary = convert_iglu(arguments.source, arguments.output)
    if arguments.output is None:
        sys.stdout.write(text)
    print(summary, file=sys.stderr)
    return 0


def _add_train_policy(commands: flags.Commands) -> None:
    train = flags.add_command(
        commands,
        "train-policy",
        _train_policy,
        "train the builder's policy by asynchronous PPO or by imitation",
        "Train a policy that walks, jumps and aims to make one edit after another. "
        "The same command resumes a training that was stopped.",
    )
    flags.add_output(
        train, "DIR", "the training's folder (voxel-policy)", default=Path("voxel-policy")
    )
    flags.add_choice(train, "--preset", PRESETS, "the settings to start from (cpu)")
    flags.add_path(train, "--config", "YAML", "settings, such as network, rewards and actors")
    train.add_argument(
        "--figures",
        default="random",
        metavar="random|FILE",
        help="what to practise on: random figures, or the tasks of a JSON or JSON Lines file",
    )
    flags.add_training_steps(train, "steps in all, whatever the settings say")
    flags.add_save_every(
        train, SAVE_EVERY, "steps between checkpoints, which also come every two minutes"
    )
    flags.add_count(
        train,
        "--trial",
        "unseen random figures to try the finished policy on",
        TRIAL_FIGURES,
        lowest=0,
    )
    flags.add_device(train)
    flags.add_seed(train)
    flags.add_json(train, "a row for each checkpoint, and last the policy with its trial")


def _train_policy(arguments: argparse.Namespace) -> int:
    report = print_row if arguments.json else _print_rates
    last = train_policy(
        arguments.output, **flags.keywords_for(train_policy, arguments), report=report
    )
    if arguments.json:
        print_row(last)
        return 0
    if trial := last["trial"]:
        rows = (
            ("Floor subtasks", trial["floor_done"], trial["floor"]),
            ("Raised subtasks", trial["raised_done"], trial["raised"]),
            ("Figures, with no failed subtask", trial["flawless"], trial["builds"]),
            ("Figures, exact in the end", trial["exact"], trial["builds"]),
        )
        cells = [(name, f"{done:,}", f"{tried:,}") for name, done, tried in rows]
        print_table(("On unseen figures", "Done", "Tried"), cells)
    print(last["policy"], last["curves"], sep="\n")
    return 0


def _print_rates(row: Mapping[str, Any]) -> None:
    rates = row["floor_done"], row["raised_done"]
    floor, raised = ("no" if rate is None else f"{rate:.1%} of" for rate in rates)
    place = f"Step {row['steps']:,} ({row['stage']}, {row['cpu_s'] / 60:.1f} CPU min)"
    console(stderr=True).print(f"{place}: {floor} floor and {raised} raised subtasks done.")


def _add_stage_flags(parser: argparse.ArgumentParser) -> None:
    _add_language_flags(parser)
    parser.add_argument(
        "--builder",
        default="appo",
        metavar="BUILDER",
        help="what makes the edits: appo, unaided, scripted, or a policy from train-policy (appo)",
    )
    flags.add_seed(parser)


def _add_language_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--language",
        "--model",
        metavar="MODEL",
        help="the language model: llm:MODEL for a chat model, a file or folder from "
        "train-language, or a function as file.py:attribute or module:attribute (the shipped one)",
    )
    flags.add_timeout(parser, "the wait for a chat model's reply")
