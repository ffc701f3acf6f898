"""`tiltyard voxel predict`, `train-language` and `convert`."""

import argparse
import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tiltyard.core._errors import InputError, Problem, plural
from tiltyard.core._files import FOLDER, check_output, write_text
from tiltyard.runtime._progress import console, progress_bar
from tiltyard.terminal._console import print_row
from tiltyard.terminal._flags import (
    Commands,
    add_device_flag,
    add_json_flag,
    add_output_flag,
    add_seed_flag,
    add_training_steps_flag,
)

if TYPE_CHECKING:
    from tiltyard.builder._language.predictors import Prediction
    from tiltyard.worlds.voxel._rows import Row

STEPS, T5_STEPS = 5500, 20_000
HOLD_OUT_PERCENT = 12
_REPORTS = 20


def add_commands(commands: Commands) -> None:
    predict = commands.add_parser(
        "predict",
        help="turn instructions into blocks",
        description="Say which world each instruction asks for, and what to ask if it is unclear.",
    )
    predict.add_argument(
        "tasks", type=Path, metavar="TASKS.jsonl", help="rows of id, instruction or dialog, start"
    )
    add_model_flag(predict)
    add_json_flag(predict, "id, blocks (the whole world) and question")
    predict.set_defaults(handler=_predict)

    train = commands.add_parser(
        "train-language",
        help="train the model that turns instructions into blocks",
        description="Train the built-in network, or fine-tune a T5. "
        "The same command resumes a training that was stopped.",
    )
    train.add_argument(
        "rows",
        type=Path,
        nargs="+",
        metavar="ROWS.jsonl",
        help="rows of instruction, start, target",
    )
    add_output_flag(train, "PATH", "an .npz file, or a T5's folder", required=True)
    add_training_steps_flag(train, f"batches to learn from ({STEPS}; T5 {T5_STEPS})")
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
    add_device_flag(train)
    add_seed_flag(train)
    add_json_flag(train, "the loss now and then, and last the model with its figures")
    train.set_defaults(handler=_train)

    convert = commands.add_parser(
        "convert",
        help="turn IGLU's raw instruction data into rows",
        description="Read IGLU's single-turn or multi-turn data, and write a row for each task.",
    )
    convert.add_argument(
        "source", type=Path, metavar="PATH", help="the data's folder, or its CSV file"
    )
    add_output_flag(convert, "FILE.jsonl", "a new file to write, in place of printing the rows")
    convert.set_defaults(handler=_convert)


def add_model_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        metavar="MODEL",
        help="the language model: a file or folder from train-language, or your function as "
        "file.py:attribute or module:attribute (the shipped one)",
    )


def _predict(arguments: argparse.Namespace) -> int:
    from tiltyard.builder._language.predictors import load_predictor
    from tiltyard.worlds.voxel._grid import to_blocks
    from tiltyard.worlds.voxel._rows import RowError, scan_rows

    rows, status = list(scan_rows(arguments.tasks)), 0
    with redirect_stdout(sys.stderr):  # a user's model may print
        predictor = load_predictor(arguments.model)
    for row in rows:
        try:
            if isinstance(row, RowError):
                raise row
            with redirect_stdout(sys.stderr):
                prediction = predictor(row.text, row.start)
        except InputError as error:
            status = 1
            print(error if error is row else f"{row.id}: {error}", file=sys.stderr)
            if arguments.json:
                print_row({"id": row.id, "error": str(error)})
            continue
        if arguments.json:
            blocks = to_blocks(prediction.grid)
            print_row({"id": row.id, "blocks": blocks, "question": prediction.question})
        else:
            print(_describe(row, prediction))
    return status


def _describe(row: "Row", prediction: "Prediction") -> str:
    from tiltyard.worlds.voxel._grid import COLOURS, to_blocks

    before, after = set(to_blocks(row.start)), set(to_blocks(prediction.grid))
    lines = [f"{row.id}: {' '.join(row.text.split())}"]
    for verb, blocks in (("remove", before - after), ("add", after - before)):
        for number, colour in enumerate(COLOURS, 1):
            if cells := [str(block[:3]) for block in sorted(blocks) if block[3] == number]:
                lines.append(f"  {verb} {len(cells)} {colour}: {' '.join(cells)}")
    if before == after:
        lines.append("  no change")
    if prediction.question:
        lines.append(f"  question: {prediction.question}")
    return "\n".join("".join(c if c.isprintable() else "?" for c in line) for line in lines)


def _train(arguments: argparse.Namespace) -> int:
    from tiltyard.core._imports import require_extra
    from tiltyard.worlds.voxel._rows import read_rows

    inputs = [*arguments.rows, Path(arguments.t5)] if arguments.t5 else arguments.rows
    check_output(arguments.output, FOLDER if arguments.t5 else (".npz",), inputs)
    require_extra("t5" if arguments.t5 else "train")
    rows = [row for path in arguments.rows for row in read_rows(path, needs_target=True)]
    if not (rows := [row for row in rows if row.text.strip()]):
        raise InputError(Problem("no row has an instruction to learn from.", arguments.rows[0]))
    steps = arguments.steps or (T5_STEPS if arguments.t5 else STEPS)
    training, say = _open_training(arguments, rows, steps), console(stderr=True).print
    resumed = f", resuming after step {training.done:,}" if training.done else ""
    if training.is_finished:
        say(f"This model has had its {steps:,} steps.")
    else:
        say(f"Training on {plural(len(rows), 'row')} ({training.device}){resumed}.")
    losses: list[float] = []
    with progress_bar("Training", steps, training.done) as update:

        def report(done: int, loss: float) -> None:
            update(completed=done)
            losses.append(loss)
            if done % max(1, steps // _REPORTS) == 0:
                mean = sum(losses) / len(losses)
                losses.clear()
                if arguments.json:
                    print_row({"step": done, "loss": round(mean, 4)})
                else:
                    say(f"Step {done:,} of {steps:,}: loss {mean:.3f}.")

        measured = training.run(report)
    if arguments.json:
        print_row({"model": str(arguments.output), "held_out": measured or None})
        return 0
    if measured:
        figures = f"F1 {measured['f1']:.3f}, strict F1 {measured['f1_strict']:.3f}"
        say(f"On {plural(measured['rows'], 'held-out row')}: {figures}.")
    print(arguments.output)
    return 0


def _open_training(arguments: argparse.Namespace, rows: "list[Row]", steps: int) -> Any:
    from tiltyard.training._device import choose_device

    device, output, seed = choose_device(arguments.device), arguments.output, arguments.seed
    if arguments.t5:
        from tiltyard.builder._language.training.t5 import FineTuning

        return FineTuning(rows, arguments.t5, output, device, steps=steps, seed=seed)
    from tiltyard.builder._language.training.trainer import Plan, Training

    return Training(rows, Plan(steps, seed, arguments.hold_out / 100), output, device)


def _convert(arguments: argparse.Namespace) -> int:
    from tiltyard.builder._iglu import read_iglu

    if arguments.output:
        check_output(arguments.output, (".jsonl", ".ndjson"), [arguments.source])
    rows, skipped = read_iglu(arguments.source)
    left_out = ", ".join(f"{reason} ({count:,})" for reason, count in skipped.most_common())
    summary = plural(len(rows), "task") + (f". Left out: {left_out}." if skipped else ".")
    if not rows:
        fix = "Keep the table beside its folders of worlds."
        raise InputError(Problem(f"{summary} {fix}", arguments.source))
    text, output = "".join(f"{json.dumps(row.to_json())}\n" for row in rows), arguments.output
    if output is None:
        sys.stdout.write(text)
    elif output.exists() and output.read_bytes() not in (b"", text.encode()):
        raise InputError(Problem("this is there already. Move it, or choose another name.", output))
    else:
        write_text(output, text)
    print(summary, file=sys.stderr)
    return 0
