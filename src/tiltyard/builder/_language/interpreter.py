"""The built-in model: the strict grammar where it understands, and the network elsewhere."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from tiltyard.builder._language.dialog import as_text, open_turns
from tiltyard.builder._language.grammar.commands import follow
from tiltyard.builder._language.grammar.state import AbsentError, DoubtError, NotPlainError
from tiltyard.builder._language.lookalikes import as_seen, carry_over
from tiltyard.builder._language.network import Network
from tiltyard.builder._language.prediction import WHAT_TO_DO, Prediction
from tiltyard.builder._language.prohibitions import read_limits
from tiltyard.builder._language.questions import (
    colour_question,
    question_about,
    vagueness_question,
)
from tiltyard.builder._language.requests import is_request
from tiltyard.builder._language.sampling import best_change, draw_changes
from tiltyard.builder._language.scene import View, World, facings, from_world, to_world, turn_world
from tiltyard.builder._language.words import MAX_WORDS, split_words, turn_words
from tiltyard.worlds.voxel._grid import AIR, Grid

DEFAULT_DOUBT_LIMIT = -1.5
_WEIGHT_OF_AGREEMENT = 2.0


class Reading(NamedTuple):
    world: World
    question: str | None = None
    doubt: float = math.inf  # of the network's guess

    def asks(self, doubt_limit: float) -> bool:
        return self.question is not None and self.doubt > doubt_limit


class Interpreter:
    def __init__(self, network: Network, *, uses_grammar: bool = True) -> None:
        self._network, self._uses_grammar = network, uses_grammar
        self._doubt_limit = network.about.get("held_out", {}).get(
            "doubt_limit", DEFAULT_DOUBT_LIMIT
        )

    def __call__(self, said: str | Sequence[Any], start: Grid) -> Prediction:
        reading = self.read(as_text(said), to_world(start))
        question = reading.question if reading.asks(self._doubt_limit) else None
        return Prediction(from_world(reading.world), question)

    def read(self, text: str, world: World) -> Reading:
        reading = Reading(world, WHAT_TO_DO)
        for turn in open_turns(text, is_world_empty=not world):
            reading = self._read_turn(turn, reading.world)
        return reading

    def _read_turn(self, text: str, world: World) -> Reading:
        limits = read_limits(text, world)
        if limits.question:
            return Reading(world, limits.question)
        reading = self._read_request(limits.request, world)
        allowed = limits.enforce(world, reading.world)
        if allowed == reading.world:
            return reading
        # Putting back a block that was moved would leave two of it.
        if allowed == world or {"move", "shift", "slide"} & set(split_words(limits.request)):
            return Reading(world, "That would change blocks that I should leave. Which may change?")
        return reading._replace(world=allowed)

    def _read_request(self, text: str, world: World) -> Reading:
        written, words = split_words(text), split_words(text, self._network.vocabulary)
        if question := colour_question(written):
            return Reading(world, question)
        seen = as_seen(words, world)
        reading = self._follow(written, words, seen)
        if seen == world:
            return reading
        question = "By yellow, do you mean the orange blocks?"
        return Reading(carry_over(seen, reading.world, world), question)

    def _follow(self, written: list[str], words: list[str], world: World) -> Reading:
        """`words` have their spelling mended, which may spoil one that only the grammar knows."""
        question, turns = None, -next(iter(facings(words)), 0)
        if "cell" in words:
            turns = 0  # coordinates do not turn with the speaker
        for spelling in dict.fromkeys(map(tuple, (written, words))) if self._uses_grammar else ():
            try:
                state = follow(turn_words(spelling, turns), turn_world(world, turns))
                return Reading(turn_world(state.world, -turns), state.question)
            except AbsentError as absent:
                return Reading(world, str(absent))
            except DoubtError as doubt:
                question = str(doubt)
            except NotPlainError:
                pass
        vocabulary = self._network.vocabulary
        if not any(is_request(said[:MAX_WORDS], vocabulary) for said in (words, written)):
            return Reading(world, question or WHAT_TO_DO)
        if len(words) > MAX_WORDS:
            question = "I read only the beginning of that. Can you give it in shorter steps?"
        elif any(word.isdecimal() and (word == "0" or len(word) > 2) for word in words):
            question = question or "How many blocks do you mean?"
        question = question or vagueness_question(words, world)
        guess = self._guess(words[:MAX_WORDS], world)
        return Reading(guess.world, question) if question else guess

    def _guess(self, words: list[str], world: World) -> Reading:
        view = View.of(words, world)
        words, start = view.words(words), view.world(world)
        memory = self._network.read(words, start)
        changes = draw_changes(self._network, memory, words, start)
        change, agreement = best_change(changes)
        if not change:
            return Reading(world, WHAT_TO_DO)
        result = {cell: colour for cell, colour in (start | dict(change)).items() if colour != AIR}
        doubt = self._network.unclear(memory) - _WEIGHT_OF_AGREEMENT * agreement
        return Reading(view.undo(result), question_about(changes, words), doubt)
