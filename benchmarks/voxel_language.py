"""How well a language model predicts blocks, when it asks, and how well it is calibrated.

    python benchmarks/voxel_language.py [ROWS.jsonl ...] [--model MODEL | --no-grammar]
    python benchmarks/voxel_language.py --fit ROWS.jsonl ... [--model MODEL.npz]

The default rows are the dev split of IGLU's single-turn data, from the reference data, and the
typed instructions in `benchmarks/data/voxel_typed_*.jsonl`. A row without a `target` cannot be
followed, so the model should ask. A row's `also` lists other worlds that are as right.
"""

import argparse
import time
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from statistics import fmean, stdev

from tiltyard.builder._language.confidence import Evidence, fit
from tiltyard.builder._language.interpreter import Interpreter
from tiltyard.builder._language.network import EditNetwork
from tiltyard.builder._language.predictors import (
    SHIPPED_MODEL,
    BuiltInPredictor,
    Prediction,
    load_predictor,
)
from tiltyard.builder._language.scene import from_world, to_world
from tiltyard.worlds.voxel._grid import Grid, to_grid
from tiltyard.worlds.voxel._rows import TaskRow, read_rows
from tiltyard.worlds.voxel._score import score

IGLU_DEV = Path(__file__).parents[2] / "shared/voxel/singleturn_dev.jsonl.gz"
TYPED = sorted(Path(__file__).with_name("data").glob("voxel_typed_*.jsonl"))
BINS = [n / 10 for n in range(10)] + [1.001]
OUTCOMES = ("right", "asked, with the right guess", "asked", "silently wrong")

Results = Sequence[tuple[TaskRow, Prediction]]


def is_right(row: TaskRow, grid: Grid) -> bool:
    targets = [] if row.target is None else [row.target, *map(to_grid, row.extras.get("also", ()))]
    return any((grid == target).all() for target in targets)


def outcome(row: TaskRow, prediction: Prediction) -> str:
    if prediction.question:
        return "asked, with the right guess" if is_right(row, prediction.grid) else "asked"
    return "right" if is_right(row, prediction.grid) else "silently wrong"


def print_outcomes(results: Results) -> None:
    counts = Counter(outcome(*result) for result in results)
    for name in OUTCOMES:
        print(f"{name:<28}{counts[name]:>6}  {counts[name] / len(results):>6.1%}")
    if unclear := [prediction for row, prediction in results if row.target is None]:
        n_asked = sum(bool(prediction.question) for prediction in unclear)
        print(f"It asked about {n_asked} of the {len(unclear)} rows that cannot be followed.")


def print_calibration(results: Results) -> None:
    """Print the reliability table, the expected calibration error and the Brier score."""
    pairs = [
        (one.confidence, is_right(row, one.grid))
        for row, one in results
        if one.confidence is not None
    ]
    if not pairs:
        return
    print(f"\n{'confidence':<28}{'rows':>6}  {'mean':>6}  exact")
    error = 0.0
    for low, high in pairwise(BINS):
        if inside := [pair for pair in pairs if low <= pair[0] < high]:
            mean, exact = map(fmean, zip(*inside, strict=True))
            error += abs(mean - exact) * len(inside) / len(pairs)
            print(f"{f'{low:.1f} to {high:.1f}':<28}{len(inside):>6}  {mean:>6.2f}  {exact:>5.2f}")
    brier = fmean((confidence - right) ** 2 for confidence, right in pairs)
    rate = fmean(right for _, right in pairs)
    print(f"Expected calibration error {error:.3f}.")
    print(f"Brier score {brier:.3f}, and {rate * (1 - rate):.3f} for the best constant.")


def print_scores(name: str, results: Sequence[tuple[TaskRow, Grid]]) -> None:
    scores = [score(row.start, row.target, grid) for row, grid in results if row.target is not None]
    if len(scores) > 1:
        f1, strict = (
            f"{fmean(values):.3f} ± {stdev(values) / len(values) ** 0.5:.3f}"
            for values in ([one.f1 for one in scores], [one.f1_strict for one in scores])
        )
        print(f"{name:<28}{len(scores):>6}  {f1}  {strict}")


def print_f1(results: Results) -> None:
    """The baseline is the second person who rebuilt each of IGLU's instructions."""
    ours = [(row, prediction.grid) for row, prediction in results]
    print(f"\n{'± standard error':<28}{'rows':>6}  {'F1':<13}  strict F1")
    print_scores("model", ours)
    print_scores("  where two people agree", [one for one in ours if one[0].extras.get("agreed")])
    rebuilt = [
        (row, to_grid(row.extras["rebuilt"]), grid)
        for row, grid in ours
        if row.extras.get("rebuilt") is not None
    ]
    print_scores("second person", [(row, theirs) for row, theirs, _ in rebuilt])
    # Many rebuilds leave the world as it was, which says little about how people read.
    tried = [one for one in rebuilt if (one[1] != one[0].start).any()]
    print_scores("  where they changed a block", [(row, theirs) for row, theirs, _ in tried])
    print_scores("  model on those rows", [(row, grid) for row, _, grid in tried])


def print_questions(results: Results) -> None:
    """Compare the questions with the rows that people marked unclear, if there are any."""
    if marked := [one for row, one in results if row.extras.get("clear") is False]:
        n_asked = sum(bool(prediction.question) for prediction in marked)
        print(f"\nIt asked about {n_asked} of the {len(marked)} rows that people marked unclear.")


def print_weights(rows: Sequence[TaskRow], network: EditNetwork) -> None:
    """Fit `confidence.WEIGHTS`, on rows that the network was not trained on."""
    interpreter = Interpreter(network)
    readings = [(row, interpreter.read(row.text, to_world(row.start))[-1]) for row in rows]
    guesses = [
        (one.evidence, is_right(row, from_world(one.world)))
        for row, one in readings
        if one.evidence
    ]
    print(fit(*zip(*guesses, strict=True), prior=Evidence()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rows", type=Path, nargs="*", default=[IGLU_DEV, *TYPED])
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--model")
    choice.add_argument("--no-grammar", action="store_true", help="the shipped network alone")
    parser.add_argument("--fit", action="store_true", help="print the confidence's weights")
    parser.add_argument("--wrong", action="store_true", help="list the silently wrong rows")
    arguments = parser.parse_args()
    if arguments.fit:
        rows = [row for path in arguments.rows for row in read_rows(path)]
        return print_weights(rows, EditNetwork.load(Path(arguments.model or SHIPPED_MODEL)))
    predictor = load_predictor(arguments.model)
    if arguments.no_grammar:
        predictor = BuiltInPredictor(EditNetwork.load(SHIPPED_MODEL), uses_grammar=False)
    for path in arguments.rows:
        rows, began = read_rows(path), time.process_time()
        results = [(row, predictor(row.text, row.start)) for row in rows]
        cpu_ms = 1000 * (time.process_time() - began) / len(rows)
        print(f"{path.name}: {len(rows)} rows, {cpu_ms:.0f} CPU ms each\n")
        for print_part in (print_outcomes, print_calibration, print_f1, print_questions):
            print_part(results)
        for row, prediction in results if arguments.wrong else ():
            if outcome(row, prediction) == "silently wrong":
                print(f"{row.id} ({prediction.confidence}): {row.text}")
        print()
    return None


if __name__ == "__main__":
    main()
