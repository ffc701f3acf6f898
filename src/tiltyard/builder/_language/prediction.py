"""What every language model of the builder takes and gives."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from tiltyard.worlds.voxel._grid import Grid

WHAT_TO_DO = "What should I build or remove, and where?"


class Prediction(NamedTuple):
    grid: Grid  # the whole world that is asked for
    question: str | None = None  # what to ask, if the instruction is unclear


# It takes an instruction or a dialogue (as text, or as a list of utterances) and the start grid.
Predictor: TypeAlias = Callable[[str | Sequence[Any], Grid], Prediction]
