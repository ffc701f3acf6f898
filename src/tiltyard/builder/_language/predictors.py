"""The language models: the built-in one, a fine-tuned T5, a chat model and a user's function.

Each is a `Predictor`, and `load_predictor` makes one from a user's name for it.
"""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import redirect_stdout
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tiltyard.agents._llm.replies import FatalServerError, ModelError
from tiltyard.agents._model_settings import is_model
from tiltyard.builder._language import chat, scene, t5
from tiltyard.builder._language.interpreter import Interpreter
from tiltyard.builder._language.network import EditNetwork
from tiltyard.builder._language.questions import WHAT_TO_DO
from tiltyard.core._agent import DEFAULT_TIMEOUT_S
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._json import read_json
from tiltyard.core._options import seconds
from tiltyard.runtime._user_files import describe_fault, load_named
from tiltyard.worlds.voxel._grid import SHAPE, Grid, to_blocks, to_grid
from tiltyard.worlds.voxel._rows import RowError, TaskRow, scan_rows

SHIPPED_MODEL = Path(__file__).with_name("language.npz")


class Prediction(NamedTuple):
    grid: Grid  # the best guess at the whole world that is asked for
    question: str | None = None  # what to ask before building it, if the model is unsure
    confidence: float | None = None  # that the grid is exactly right, if the model can tell


# It takes an instruction or a dialogue, and the start grid.
Predictor: TypeAlias = Callable[[str, Grid], Prediction]
LanguageModel: TypeAlias = str | Path | Callable[..., Any] | None  # as a user names one


class BuiltInPredictor:
    def __init__(self, network: EditNetwork, *, uses_grammar: bool = True) -> None:
        self._interpreter = Interpreter(network, uses_grammar=uses_grammar)

    def __call__(self, text: str, start: Grid) -> Prediction:
        world, question, confidence = self._interpreter.answer(text, scene.to_world(start))
        return Prediction(scene.from_world(world), question, round(confidence, 3))


def predict_blocks(
    tasks: str | Path,
    *,
    language: LanguageModel = None,
    model: LanguageModel = None,
    timeout: float | None = None,
) -> list[dict[str, Any]]:
    """Turn instructions into blocks, as `tiltyard voxel predict` does.

    Args:
        tasks: A file of rows with `instruction` or `dialog`, and optionally `id` and `start`.
        language: What `--language` takes, or a function of the text and the start's blocks.
        model: Another name for `language`.
        timeout: Seconds to wait for a chat model's reply (120).

    Returns:
        For each row its `id`, `blocks` (the whole world), `question` and `confidence`, or its
        `id` and `error`.

    Raises:
        InputError: The file or the model cannot be read, or its server can answer no request.
    """
    results = predict_rows(Path(tasks), choose_language(language, model), timeout)
    return [prediction_row(row.id, result) for row, result in results]


def choose_language(language: LanguageModel, model: LanguageModel) -> LanguageModel:
    if language is not None and model is not None:
        raise InputError("language and model are two names for one setting. Give one of them.")
    return model if language is None else language


def is_chat_model(model: LanguageModel) -> bool:
    return isinstance(model, str) and is_model(model.strip())


def predict_rows(
    path: Path, model: LanguageModel, timeout_s: float | None = None
) -> Iterator[tuple[TaskRow | RowError, Prediction | InputError]]:
    rows, predict = list(scan_rows(path)), load_predictor(model, timeout_s)
    for row in rows:
        try:
            yield row, row if isinstance(row, RowError) else predict(row.text, row.start)
        except FatalServerError:
            raise  # every other row would fail alike
        except InputError as error:
            yield row, error


def prediction_row(row_id: object, result: Prediction | InputError) -> dict[str, Any]:
    if isinstance(result, InputError):
        return {"id": row_id, "error": str(result)}
    grid, question, confidence = result
    return {
        "id": row_id,
        "blocks": block_lists(grid),
        "question": question,
        "confidence": confidence,
    }


def block_lists(grid: Grid) -> list[list[int]]:
    return [list(block) for block in to_blocks(grid)]


def load_predictor(model: LanguageModel = None, timeout_s: float | None = None) -> Predictor:
    """Return the shipped model, or else the one named.

    That is `llm:MODEL`, a file from `train-language`, a folder with a fine-tuned T5, or a user's
    function: itself, or as `file.py:attribute` or `module:attribute`.
    """
    if is_chat_model(model):
        timeout_s = DEFAULT_TIMEOUT_S if timeout_s is None else seconds("timeout", timeout_s)
        return ChatPredictor(chat.ChatModel(chat.read_settings(str(model)), timeout_s))
    if callable(model):
        return UserPredictor(model, getattr(model, "__name__", type(model).__name__))
    path = SHIPPED_MODEL if model is None else Path(model).expanduser()
    if path.is_dir():
        return T5Predictor(path)
    if path.suffix == ".py":
        raise InputError(Problem(f"say which function predicts, as in {model}:predict.", model))
    if ":" in path.name and not path.exists():
        with redirect_stdout(sys.stderr):
            return UserPredictor(load_named(str(model)), str(model))
    return BuiltInPredictor(EditNetwork.load(path))


class ChatPredictor:
    def __init__(self, model: chat.ChatModel) -> None:
        self._model = model

    def __call__(self, text: str, start: Grid) -> Prediction:
        try:
            return Prediction(*self._model.ask(text, start))
        except ModelError as error:
            raise InputError(f"the model {error}") from None


class T5Predictor:
    def __init__(self, folder: Path) -> None:
        marker = folder / t5.MARKER_FILE
        about = read_json(marker) if marker.is_file() else None
        if not isinstance(about, dict) or about.get("format") != t5.FORMAT:
            cause = "this folder holds no T5 that this Tiltyard fine-tuned."
            fix = "Make one with `tiltyard voxel train-language --t5`."
            raise InputError(Problem(f"{cause} {fix}", folder))
        self._tokenizer, self._model = t5.load_pretrained(folder)

    def __call__(self, text: str, start: Grid) -> Prediction:
        if not text.strip():
            return Prediction(start.copy(), WHAT_TO_DO)
        prompt = t5.tokenize(self._tokenizer, [t5.write_prompt(text, start)], t5.MAX_INPUT)
        tokens = self._model.generate(**prompt, max_new_tokens=t5.MAX_OUTPUT, do_sample=False)
        grid = t5.apply_commands(self._tokenizer.decode(tokens[0], skip_special_tokens=True), start)
        return Prediction(grid, WHAT_TO_DO if (grid == start).all() else None)


class UserPredictor:
    """Calls `function(text, blocks)`, and checks what comes back."""

    def __init__(self, function: object, name: str) -> None:
        if not callable(function):
            fix = "Name a function of the instruction and the start's blocks."
            raise InputError(f"the model {name} cannot be called. {fix}")
        self._function, self._name = function, name

    def __call__(self, text: str, start: Grid) -> Prediction:
        try:
            with redirect_stdout(sys.stderr):  # it may print, and stdout holds the rows
                result = self._function(text, block_lists(start))
        except Exception as error:
            raise InputError(f"the model {self._name} {describe_fault(error)}") from error
        question = confidence = None
        if isinstance(result, Mapping):
            question, confidence = result.get("question"), result.get("confidence")
            result = result.get("blocks")
        elif isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], str | None):
            result, question = result
        if not isinstance(question, str | None):
            raise InputError(f"the model {self._name} gave a question that is not text.")
        if confidence is not None:
            if not (isinstance(confidence, Real) and 0 <= float(confidence) <= 1):
                raise InputError(f"the model {self._name} gave a confidence outside 0 to 1.")
            confidence = float(confidence)
        if isinstance(result, np.ndarray) and result.shape == SHAPE:
            result = to_blocks(result)
        return Prediction(
            to_grid(result, f"the result of {self._name}"), question or None, confidence
        )
