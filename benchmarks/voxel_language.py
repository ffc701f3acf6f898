"""How well a language model predicts blocks, and how well its questions find unclear rows.

    python benchmarks/voxel_language.py [ROWS.jsonl] [--model MODEL | --no-grammar]

The default rows are the dev split of IGLU's single-turn data, from the reference data. The
baselines are the second person who rebuilt each instruction, and asking about every row.
"""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, stdev

from tiltyard.builder._language.network import EditNetwork
from tiltyard.builder._language.predictors import SHIPPED_MODEL, BuiltInPredictor, load_predictor
from tiltyard.worlds.voxel._grid import Grid, to_grid
from tiltyard.worlds.voxel._rows import TaskRow, read_rows
from tiltyard.worlds.voxel._score import score

DEV_ROWS = Path(__file__).parents[2] / "shared/voxel/singleturn_dev.jsonl.gz"


def print_scores(name: str, results: Sequence[tuple[TaskRow, Grid]]) -> None:
    scores = [score(row.start, row.target, grid) for row, grid in results]
    if len(scores) > 1:
        f1, strict = (
            f"{fmean(values):.3f} ± {stdev(values) / len(values) ** 0.5:.3f}"
            for values in ([one.f1 for one in scores], [one.f1_strict for one in scores])
        )
        print(f"{name:<28}{len(scores):>6}  {f1}  {strict}")


def print_questions(name: str, asked: set[int], unclear: set[int]) -> None:
    right = len(asked & unclear)
    precision, recall = right / max(len(asked), 1), right / len(unclear)
    f1 = 2 * right / (len(asked) + len(unclear))
    print(f"{name:<28}{len(asked):>6}  {precision:>9.3f}  {recall:>6.3f}  {f1:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rows", type=Path, nargs="?", default=DEV_ROWS)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--model")
    choice.add_argument("--no-grammar", action="store_true", help="the shipped network alone")
    arguments = parser.parse_args()
    rows, predictor = read_rows(arguments.rows, needs_target=True), load_predictor(arguments.model)
    if arguments.no_grammar:
        predictor = BuiltInPredictor(EditNetwork.load(SHIPPED_MODEL), uses_grammar=False)
    began = time.process_time()
    predictions = [predictor(row.text, row.start) for row in rows]
    cpu_ms = 1000 * (time.process_time() - began) / len(rows)
    results = [(row, one.grid) for row, one in zip(rows, predictions, strict=True)]

    print(f"{'± standard error':<28}{'rows':>6}  {'F1':<13}  strict F1")
    print_scores("model", results)
    print_scores(
        "  where two people agree", [one for one in results if one[0].extras.get("agreed")]
    )
    rebuilt = [
        (row, to_grid(row.extras["rebuilt"]), grid)
        for row, grid in results
        if row.extras.get("rebuilt") is not None
    ]
    print_scores("second person", [(row, theirs) for row, theirs, _ in rebuilt])
    # Many rebuilds leave the world as it was, which says little about how people read.
    tried = [one for one in rebuilt if (one[1] != one[0].start).any()]
    print_scores("  where they changed a block", [(row, theirs) for row, theirs, _ in tried])
    print_scores("  model on those rows", [(row, ours) for row, _, ours in tried])

    if unclear := {n for n, row in enumerate(rows) if row.extras.get("clear") is False}:
        print(f"\n{f'{len(unclear)} rows marked unclear':<28}{'asked':>6}  precision  recall  F1")
        print_questions("model", {n for n, one in enumerate(predictions) if one.question}, unclear)
        print_questions("always ask", set(range(len(rows))), unclear)
    print(f"\n{cpu_ms:.0f} CPU ms a row")


if __name__ == "__main__":
    main()
