"""Finding the language model that a user names."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tiltyard.builder._language.dialog import as_text
from tiltyard.builder._language.interpreter import Interpreter
from tiltyard.builder._language.network import Network
from tiltyard.builder._language.prediction import Prediction, Predictor
from tiltyard.builder._language.t5 import T5Predictor
from tiltyard.core._errors import InputError, Problem
from tiltyard.runtime._user_files import describe_fault, load_named
from tiltyard.worlds.voxel._grid import SHAPE, Grid, to_blocks, to_grid

SHIPPED_MODEL = Path(__file__).with_name("language.npz")


def load_predictor(model: str | Path | Callable[..., Any] | None = None) -> Predictor:
    """Return the shipped model, or else the one named.

    That is a file from `train-language`, a folder with a fine-tuned T5, or a user's function:
    itself, or as `file.py:attribute` or `module:attribute`.
    """
    if callable(model):
        return _UsersModel(model, getattr(model, "__name__", type(model).__name__))
    path = SHIPPED_MODEL if model is None else Path(model).expanduser()
    if path.is_dir():
        return T5Predictor(path)
    if path.suffix == ".py":
        raise InputError(Problem(f"say which function predicts, as in {model}:predict.", model))
    if ":" in path.name and not path.exists():
        return _UsersModel(load_named(str(model)), str(model))
    return Interpreter(Network.load(path))


class _UsersModel:
    """Calls `function(text, blocks)`, and checks what comes back."""

    def __init__(self, function: object, name: str) -> None:
        if not callable(function):
            fix = "Name a function of the instruction and the start's blocks."
            raise InputError(f"the model {name} cannot be called. {fix}")
        self._function, self._name = function, name

    def __call__(self, said: str | Sequence[Any], start: Grid) -> Prediction:
        text, blocks = as_text(said), [list(block) for block in to_blocks(start)]
        try:
            result = self._function(text, blocks)
        except Exception as error:
            raise InputError(f"the model {self._name} {describe_fault(error)}") from error
        question = None
        if isinstance(result, Mapping):
            question = result.get("question")
            result = result.get("blocks")
        elif isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], str | None):
            result, question = result
        if not isinstance(question, str | None):
            raise InputError(f"the model {self._name} gave a question that is not text.")
        if isinstance(result, np.ndarray) and result.shape == SHAPE:
            result = to_blocks(result)
        return Prediction(to_grid(result, f"the result of {self._name}"), question or None)
