"""Rows that training keeps aside, to measure the model and to set when it asks a question."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from tiltyard.builder._language.interpreter import Interpreter
from tiltyard.builder._language.network import Network
from tiltyard.builder._language.scene import from_world, to_world
from tiltyard.core._identity import derive_seed
from tiltyard.worlds.voxel._rows import Row
from tiltyard.worlds.voxel._score import score

_MIN_UNCLEAR_ROWS = 10
_DOUBT_LIMITS = [n / 2 for n in range(-12, 5)]


def hold_out(rows: Sequence[Row], share: float, seed: int) -> tuple[list[Row], list[Row]]:
    """Return the rows to learn from, and up to `share` of them whose structures those lack.

    Rows without a `structure` are grouped by their start.
    """
    groups = defaultdict(list)
    for n, row in enumerate(rows):
        by_start = row.start.tobytes().hex() if row.start.any() else n
        groups[str(row.extras.get("structure") or by_start)].append(row)
    kept: list[Row] = []
    held: list[Row] = []
    for name in sorted(groups, key=lambda name: derive_seed(seed, name)):
        fits = len(held) + len(groups[name]) <= share * len(rows)
        (held if fits else kept).extend(groups[name])
    return kept, held


def measure(network: Network, rows: Sequence[Row]) -> dict[str, Any]:
    """Score the rows. Where they are marked `clear`, find the doubt that best tells them apart."""
    interpreter = Interpreter(network)
    readings = [interpreter.read(row.text, to_world(row.start)) for row in rows]
    scores = [
        score(row.start, row.target, from_world(reading.world))
        for row, reading in zip(rows, readings, strict=True)
        if row.target is not None
    ]
    figures = {
        "rows": len(rows),
        "f1": fmean(one.f1 for one in scores),
        "f1_strict": fmean(one.f1_strict for one in scores),
    }
    unclear = {n for n, row in enumerate(rows) if row.extras.get("clear") is False}

    def question_f1(limit: float) -> float:
        asked = {n for n, reading in enumerate(readings) if reading.asks(limit)}
        return 2 * len(asked & unclear) / (len(asked) + len(unclear))

    if len(unclear) >= _MIN_UNCLEAR_ROWS:
        limit = max(_DOUBT_LIMITS, key=question_f1)
        figures |= {"doubt_limit": limit, "question_f1": question_f1(limit)}
    return figures
