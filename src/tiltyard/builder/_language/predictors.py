"""The language models: the built-in one, a fine-tuned T5, and a user's function.

The built-in one uses the strict grammar where that understands, and the network elsewhere.
"""

import math
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tiltyard.builder._language import questions, scene, t5
from tiltyard.builder._language.grammar import AmbiguityError, NoParseError, NoReferentError
from tiltyard.builder._language.grammar.commands import execute
from tiltyard.builder._language.network import EditNetwork, minimum_risk_change, sample_changes
from tiltyard.builder._language.prohibitions import read_constraints
from tiltyard.builder._language.scene import Scene
from tiltyard.builder._language.text import MAX_WORDS, open_turns, split_words, turn_words
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._json import read_json
from tiltyard.runtime._user_files import describe_fault, load_named
from tiltyard.worlds.voxel._grid import AIR, SHAPE, Grid, to_blocks, to_grid
from tiltyard.worlds.voxel._rows import RowError, TaskRow, scan_rows

SHIPPED_MODEL = Path(__file__).with_name("language.npz")
DEFAULT_THRESHOLD = -1.5
_WEIGHT_OF_AGREEMENT = 2.0
WHAT_TO_DO = "What should I build or remove, and where?"


class Prediction(NamedTuple):
    grid: Grid  # the whole world that is asked for
    question: str | None = None  # what to ask, if the instruction is unclear


# It takes an instruction or a dialogue, and the start grid.
Predictor: TypeAlias = Callable[[str, Grid], Prediction]
LanguageModel: TypeAlias = str | Path | Callable[..., Any] | None  # as a user names one


class Interpretation(NamedTuple):
    world: Scene
    question: str | None = None
    uncertainty: float = math.inf  # of the network's guess

    def asks(self, threshold: float) -> bool:
        return self.question is not None and self.uncertainty > threshold


class BuiltInPredictor:
    def __init__(self, network: EditNetwork, *, uses_grammar: bool = True) -> None:
        self._network, self._uses_grammar = network, uses_grammar
        self._threshold = network.about.get("held_out", {}).get("doubt_limit", DEFAULT_THRESHOLD)

    def __call__(self, text: str, start: Grid) -> Prediction:
        reading = self.read(text, scene.to_world(start))
        question = reading.question if reading.asks(self._threshold) else None
        return Prediction(scene.from_world(reading.world), question)

    def read(self, text: str, world: Scene) -> Interpretation:
        reading = Interpretation(world, WHAT_TO_DO)
        for turn in open_turns(text, is_world_empty=not world):
            reading = self._read_turn(turn, reading.world)
        return reading

    def _read_turn(self, text: str, world: Scene) -> Interpretation:
        constraints = read_constraints(text, world)
        if constraints.question:
            return Interpretation(world, constraints.question)
        reading = self._read_request(constraints.request, world)
        allowed = constraints.enforce(world, reading.world)
        if allowed == reading.world:
            return reading
        # Putting back a block that was moved would leave two of it.
        if allowed == world or {"move", "shift", "slide"} & set(split_words(constraints.request)):
            question = "That would change blocks that I should leave. Which may change?"
            return Interpretation(world, question)
        return reading._replace(world=allowed)

    def _read_request(self, text: str, world: Scene) -> Interpretation:
        written, words = split_words(text), split_words(text, self._network.vocabulary)
        if question := questions.colour_question(written):
            return Interpretation(world, question)
        seen = scene.as_seen(words, world)
        reading = self._parse_or_guess(written, words, seen)
        if seen == world:
            return reading
        question = "By yellow, do you mean the orange blocks?"
        return Interpretation(scene.carry_over(seen, reading.world, world), question)

    def _parse_or_guess(self, written: list[str], words: list[str], world: Scene) -> Interpretation:
        """`words` are spell-checked, which may spoil one that only the grammar knows."""
        question, turns = None, scene.turns_to_north(words)
        if "cell" in words:
            turns = 0  # coordinates do not turn with the speaker
        for spelling in dict.fromkeys(map(tuple, (written, words))) if self._uses_grammar else ():
            try:
                state = execute(turn_words(spelling, turns), scene.turn_world(world, turns))
                return Interpretation(scene.turn_world(state.world, -turns), state.question)
            except NoReferentError as absent:
                return Interpretation(world, str(absent))
            except AmbiguityError as ambiguity:
                question = str(ambiguity)
            except NoParseError:
                pass
        vocabulary = self._network.vocabulary
        if not any(questions.is_request(said[:MAX_WORDS], vocabulary) for said in (words, written)):
            return Interpretation(world, question or WHAT_TO_DO)
        if len(words) > MAX_WORDS:
            question = "I read only the beginning of that. Can you give it in shorter steps?"
        elif any(word.isdecimal() and (word == "0" or len(word) > 2) for word in words):
            question = question or "How many blocks do you mean?"
        question = question or questions.vagueness_question(words, world)
        guess = self._guess(words[:MAX_WORDS], world)
        return Interpretation(guess.world, question) if question else guess

    def _guess(self, words: list[str], world: Scene) -> Interpretation:
        view = scene.CanonicalView.of(words, world)
        words, start = view.words(words), view.world(world)
        cache = self._network.read(words, start)
        changes = sample_changes(self._network, cache, words, start)
        change, agreement = minimum_risk_change(changes)
        if not change:
            return Interpretation(world, WHAT_TO_DO)
        result = {cell: colour for cell, colour in (start | dict(change)).items() if colour != AIR}
        uncertainty = self._network.unclear(cache) - _WEIGHT_OF_AGREEMENT * agreement
        question = questions.question_about(changes, words)
        return Interpretation(view.undo(result), question, uncertainty)


def predict_blocks(tasks: str | Path, *, model: LanguageModel = None) -> list[dict[str, Any]]:
    """Turn instructions into blocks, as `tiltyard voxel predict` does.

    Args:
        tasks: A file of rows with `instruction` or `dialog`, and optionally `id` and `start`.
        model: What `--model` takes, or a function of the text and the start's blocks.

    Returns:
        For each row its `id`, `blocks` (the whole world) and `question`, or its `id` and `error`.

    Raises:
        InputError: The file or the model cannot be read.
    """
    return [prediction_row(row.id, result) for row, result in predict_rows(Path(tasks), model)]


def predict_rows(
    path: Path, model: LanguageModel
) -> Iterator[tuple[TaskRow | RowError, Prediction | InputError]]:
    rows, predict = list(scan_rows(path)), load_predictor(model)
    for row in rows:
        try:
            yield row, row if isinstance(row, RowError) else predict(row.text, row.start)
        except InputError as error:
            yield row, error


def prediction_row(row_id: object, result: Prediction | InputError) -> dict[str, Any]:
    if isinstance(result, InputError):
        return {"id": row_id, "error": str(result)}
    return {"id": row_id, "blocks": block_lists(result.grid), "question": result.question}


def block_lists(grid: Grid) -> list[list[int]]:
    return [list(block) for block in to_blocks(grid)]


def load_predictor(model: LanguageModel = None) -> Predictor:
    """Return the shipped model, or else the one named.

    That is a file from `train-language`, a folder with a fine-tuned T5, or a user's function:
    itself, or as `file.py:attribute` or `module:attribute`.
    """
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
