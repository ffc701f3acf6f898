"""The built-in model: the grammar and the network together, with a confidence and a question."""

import math
from collections import Counter
from typing import NamedTuple

from tiltyard.builder._language import questions, scene
from tiltyard.builder._language.confidence import ASK_BELOW, WEIGHTS, Evidence, confidence
from tiltyard.builder._language.grammar.choices import UNLIKELY, open_choice
from tiltyard.builder._language.grammar.reading import Analysis, analyse, referent_question
from tiltyard.builder._language.grammar.tokens import tokenise
from tiltyard.builder._language.network import EditNetwork, minimum_risk_change, sample_changes
from tiltyard.builder._language.prohibitions import read_constraints
from tiltyard.builder._language.questions import WHAT_TO_DO
from tiltyard.builder._language.scene import Change, Scene
from tiltyard.builder._language.text import MAX_WORDS, open_turns, split_words, turn_words, word_set

_NEEDS_NO_CHECK = 0.9  # a confidence above which the network is not asked for its opinion
_MAX_UNKNOWN_WORDS = 3
_MOVING = word_set("move shift slide push nudge")
_QUALIFIERS = word_set("not t no without but except only or unless if when")


class Interpretation(NamedTuple):
    world: Scene
    question: str  # what to ask, if anything is asked
    evidence: Evidence | None = None  # None where there is no guess
    must_ask: bool = False  # whatever the confidence


class _Samples(NamedTuple):
    changes: Counter[Change]
    unclear: float

    def fraction(self, change: Change) -> float:
        return self.changes[change] / self.changes.total()


class Interpreter:
    def __init__(self, network: EditNetwork, *, uses_grammar: bool = True) -> None:
        self._network, self._uses_grammar = network, uses_grammar
        self._weights = WEIGHTS._replace(**network.about.get("held_out", {}).get("calibration", {}))

    def answer(self, text: str, world: Scene) -> tuple[Scene, str | None, float]:
        """Return the best guess, a question if unsure, and the probability that it is right."""
        turns, probability = [], 1.0
        for turn in self.read(text, world):
            probability *= self.confidence(turn)
            turns.append(turn)
        weakest = min(turns, key=lambda turn: (not turn.must_ask, self.confidence(turn)))
        is_sure = probability >= ASK_BELOW and not weakest.must_ask
        return turns[-1].world, None if is_sure else weakest.question, probability

    def confidence(self, reading: Interpretation) -> float:
        return confidence(reading.evidence, self._weights) if reading.evidence else 0.0

    def read(self, text: str, world: Scene) -> list[Interpretation]:
        """Interpret the last instruction, after the earlier ones that must be carried out first."""
        readings = [Interpretation(world, WHAT_TO_DO)]
        for turn in open_turns(text, is_world_empty=not world):
            readings.append(self._read_turn(turn, readings[-1].world))
        return [*(reading for reading in readings[:-1] if reading.evidence), readings[-1]]

    def _read_turn(self, text: str, world: Scene) -> Interpretation:
        constraints = read_constraints(text, world)
        if constraints.question:
            return Interpretation(world, constraints.question)
        reading = self._read_request(constraints.request, world)
        allowed = constraints.enforce(world, reading.world)
        if constraints.is_touched(world, allowed) and not reading.must_ask:
            question = "May the new blocks stand against those that I should not touch?"
            reading = reading._replace(question=question, must_ask=True)
        if allowed == reading.world:
            return reading
        # Putting back a block that was moved would leave two of it.
        if allowed == world or _MOVING.intersection(split_words(constraints.request)):
            question = "That would change blocks that I should leave. Which may change?"
            return Interpretation(world, question)
        return reading._replace(world=allowed)

    def _read_request(self, text: str, world: Scene) -> Interpretation:
        if question := questions.colour_question(split_words(text)):
            return Interpretation(world, question)
        words = split_words(text, self._network.vocabulary)
        seen = scene.as_seen(words, world)
        reading = self._parse_or_guess(text, words, seen)
        if seen == world:
            return reading
        result = scene.carry_over(seen, reading.world, world)
        question = "By yellow, do you mean the orange blocks?"
        return Interpretation(result, question, reading.evidence, must_ask=True)

    def _parse_or_guess(self, text: str, words: list[str], world: Scene) -> Interpretation:
        """`words` are the network's, which are spell-checked against its own vocabulary."""
        analysis = _analyse(text, world) if self._uses_grammar else Analysis([])
        if analysis.mismatch and analysis.mismatch.is_absent:
            return Interpretation(world, analysis.mismatch.question)
        parsed = _parsed(analysis, world) if analysis.readings else None
        is_plain = parsed and not parsed.must_ask and analysis.readings[0].notes.cost < UNLIKELY
        if parsed and is_plain and self.confidence(parsed) >= _NEEDS_NO_CHECK:
            return parsed
        spellings = words[:MAX_WORDS], split_words(text)[:MAX_WORDS]
        is_request = any(questions.is_request(said, self._network.vocabulary) for said in spellings)
        if not (parsed or is_request):
            question = questions.about_word(analysis.unknown) + WHAT_TO_DO
            question = analysis.mismatch.question if analysis.mismatch else question
            return Interpretation(world, question)
        samples = self._sample(words[:MAX_WORDS], world)
        guessed = self._guessed(samples, analysis, words, world)
        # The network overlooks negations and conditions, which its spell check may even drop.
        if guessed.evidence and not _QUALIFIERS.isdisjoint(split_words(text)):
            guessed = guessed._replace(must_ask=True)
        if not (parsed and parsed.evidence):
            which = referent_question(*_facing_north(text, world)[:2]) if self._uses_grammar else ""
            if which and which not in guessed.question:
                return guessed._replace(question=f"{which} {guessed.question}", must_ask=True)
            return guessed
        agreed = samples.fraction(scene.change_between(world, parsed.world))
        parsed = parsed._replace(
            evidence=parsed.evidence._replace(agreed=agreed, disagreed=1 - agreed)
        )
        if guessed.world == parsed.world or self.confidence(parsed) >= self.confidence(guessed):
            return parsed
        return guessed._replace(question=parsed.question, must_ask=True)

    def _sample(self, words: list[str], world: Scene) -> _Samples:
        view = scene.CanonicalView.of(words, world)
        words, start = view.words(words), view.world(world)
        cache = self._network.read(words, start)
        changes = sample_changes(self._network, cache, words, start)
        real = Counter({frozenset(view.undo(dict(one)).items()): n for one, n in changes.items()})
        return _Samples(real, self._network.unclear(cache))

    def _guessed(
        self, samples: _Samples, analysis: Analysis, words: list[str], world: Scene
    ) -> Interpretation:
        flag = questions.vagueness_question(words, world)
        flag = flag or (analysis.mismatch.question if analysis.mismatch else None)
        change, expected_f1 = minimum_risk_change(samples.changes)
        if not change:
            return Interpretation(world, flag or WHAT_TO_DO)
        votes = samples.changes[change]
        unknown = sum(word not in self._network.vocabulary for word in words)
        evidence = Evidence(
            guessed=1,
            log_odds=math.log((votes + 0.5) / (samples.changes.total() - votes + 0.5)),
            expected_f1=expected_f1,
            unclear=samples.unclear,
            unknown_words=min(unknown, _MAX_UNKNOWN_WORDS),
            log_edits=math.log(len(change)),
            log_words=math.log(len(words)),
            flagged=bool(flag),
            contested=bool(analysis.readings),
        )
        result = scene.after_change(world, change)
        lead = questions.about_word(analysis.unknown) or "I could not follow all of that. "
        detail = questions.question_about(samples.changes, words)
        question = flag or lead + (detail or questions.confirmation(world, result))
        is_misread = unknown or analysis.unknown  # its samples agree even if it overlooks a word
        return Interpretation(result, question, evidence, must_ask=bool(flag or is_misread))


def _facing_north(text: str, world: Scene) -> tuple[list[str], Scene, int]:
    """The grammar's words and world, and the quarter turns that it took."""
    words = tokenise(text)
    turns = 0 if "cell" in words else scene.turns_to_north(words)  # coordinates do not turn
    return turn_words(words, turns), scene.turn_world(world, turns), turns


def _analyse(text: str, world: Scene) -> Analysis:
    words, turned, turns = _facing_north(text, world)
    analysis = analyse(words, turned)
    back = [one._replace(world=scene.turn_world(one.world, -turns)) for one in analysis.readings]
    return analysis._replace(readings=back)


def _parsed(analysis: Analysis, world: Scene) -> Interpretation:
    best, *rivals = analysis.readings
    evidence = Evidence(
        parsed=1,
        rivals=-math.log(analysis.probability),
        cost=max(best.notes.cost, 0),
        doubted=bool(best.notes.doubt),
        skipped=bool(analysis.unknown),
    )
    question = best.notes.doubt or ""
    if analysis.probability < ASK_BELOW and question.count("?") < 2:
        choice = open_choice([reading.notes for reading in analysis.readings])
        either = "" if question else questions.either_or(world, best.world, rivals[0].world)
        question = " ".join(dict.fromkeys((choice or either, question))).strip()
    must_ask = bool(question or analysis.unknown)
    question = question or questions.about_word(analysis.unknown) + questions.confirmation(
        world, best.world
    )
    return Interpretation(best.world, question, evidence, must_ask)
