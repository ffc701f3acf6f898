"""Whole instructions: clause after clause, with small talk between them."""

import math
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import NamedTuple

from tiltyard.builder._language.grammar import (
    MismatchError,
    NoReferentError,
    asides,
    require,
    tokens,
)
from tiltyard.builder._language.grammar.choices import (
    NO_NOTES,
    SLIGHT,
    UNLIKELY,
    Mismatch,
    Notes,
    open_choice,
)
from tiltyard.builder._language.grammar.clauses import (
    building,
    copying,
    covering,
    discourse,
    moving,
    painting,
    removing,
    resizing,
    verbs,
)
from tiltyard.builder._language.grammar.parser import BudgetError, Grammar, Parser, Phrase
from tiltyard.builder._language.grammar.phrases import (
    adjectives,
    details,
    gaps,
    lexicon,
    locations,
    places,
    referents,
    sizes,
    things,
)
from tiltyard.builder._language.grammar.phrases.resolution import SEVERAL_FIT
from tiltyard.builder._language.grammar.state import State
from tiltyard.builder._language.scene import Scene
from tiltyard.worlds.voxel._grid import Cell

MAX_WORDS, MAX_CLAUSE_WORDS = 600, 40
_MAX_RULE_USES, _MAX_PHRASE_RULE_USES = 60_000, 10_000
_PUNCTUATION = (".", ",")
_BEAM, _BEAM_COST = 6, 5.0

_PHRASES = (lexicon, adjectives, locations, referents, places, gaps, sizes, things, details)
_CLAUSES = (verbs, building, covering, removing, painting, resizing, moving, copying, discourse)
GRAMMAR = Grammar(*(module.RULES for module in (*_PHRASES, *_CLAUSES)))

_SPELLER = tokens.Speller(GRAMMAR.vocabulary | asides.WORDS)


class Reading(NamedTuple):
    world: Scene
    notes: Notes


class Analysis(NamedTuple):
    """What the grammar makes of an instruction."""

    readings: list[Reading]  # one for each resulting world, the likeliest first
    mismatch: Mismatch | None = None  # why there are none, if the words were understood
    unknown: str | None = None  # a word that was not understood, and that any readings leave out

    @property
    def probability(self) -> float:
        """That of the first reading among all."""
        least = self.readings[0].notes.cost
        return 1 / sum(math.exp(least - reading.notes.cost) for reading in self.readings)


def analyse(words: Sequence[str], world: Scene) -> Analysis:
    """Read the words of `tokens.tokenise`, for a speaker who faces north."""
    if len(words) > MAX_WORDS:
        return Analysis([])
    budget = repeat(True, _MAX_RULE_USES)
    unknown = [word for word in tokens.without_fillers(words) if _SPELLER.is_unknown(word)]
    try:
        analysis = _analyse_spellings(words, world, budget)
        if not (analysis.readings or analysis.mismatch) and unknown:
            for word in unknown[:3]:
                rest = _analyse_spellings([each for each in words if each != word], world, budget)
                if rest.readings:
                    return rest._replace(unknown=word)
            return analysis._replace(unknown=unknown[0])
    except BudgetError:
        return Analysis([])
    return analysis


def _analyse_spellings(words: Sequence[str], world: Scene, budget: Iterator[object]) -> Analysis:
    plain = tokens.without_fillers(words)
    spellings = dict.fromkeys(
        map(tuple, (plain, *map(tokens.without_fillers, _SPELLER.spellings(plain))))
    )
    best: dict[frozenset[tuple[Cell, int]], Reading] = {}
    mismatch = None
    for spelling in spellings:
        reader = _Reader(spelling, budget)
        typos = Notes(SLIGHT * len(set(plain) - set(spelling)))
        for state, notes in reader.read(State(world, world, frozenset((*spelling, *words)))):
            key, notes = frozenset(state.world.items()), notes.plus(typos)
            if key not in best or notes.cost < best[key].notes.cost:
                best[key] = Reading(state.world, notes)
        mismatch = mismatch or reader.mismatch
    readings = sorted(best.values(), key=lambda reading: reading.notes.cost)
    return Analysis(readings, None if readings else mismatch)


class _Reader:
    """A beam search over the clauses' ends and the states after them."""

    def __init__(self, words: Sequence[str], budget: Iterator[object]) -> None:
        self._words, self._budget = list(words), budget
        self._reached: list[dict[State, Notes]] = [{} for _ in range(len(words) + 1)]
        self.mismatch: Mismatch | None = None

    def read(self, start: State) -> Iterator[tuple[State, Notes]]:
        self._reached[0][start] = NO_NOTES
        for at, states in enumerate(self._reached[:-1]):
            ranked = sorted(states.items(), key=lambda item: item[1].cost)[:_BEAM]
            for state, notes in ranked:
                if notes.cost <= ranked[0][1].cost + _BEAM_COST:
                    self._advance(at, state, notes)
        for state, notes in self._reached[-1].items():
            if state.last and not state.is_pending:
                yield state, notes

    def _reach(self, at: int, state: State, notes: Notes) -> None:
        known = self._reached[at].get(state)
        if known is None or notes.cost < known.cost:
            self._reached[at].pop(state, None)
            self._reached[at][state] = notes

    def _advance(self, at: int, state: State, notes: Notes) -> None:
        words, is_first = self._words[at : at + MAX_CLAUSE_WORDS], not state.last
        if opening := asides.OPENING.match(" ".join(words)):
            self._reach(at + len(opening[0].split()), state, notes)
        elif is_first and words[0] in asides.RETRACTING:
            self._reach(at + 1, state, notes)
        if words[0] in _PUNCTUATION:
            return
        aside = self._words[at : self._segment_end(at)]
        if (cost := asides.aside_cost(aside, GRAMMAR.vocabulary, is_first=is_first)) is not None:
            self._reach(at + len(aside), state, notes.plus(Notes(cost)))
        parser = Parser(GRAMMAR, words, state, self._budget)
        clauses = parser.parse("Clause", 0)
        self._note_mismatch(at, clauses, is_first)
        for length, after, more in clauses:
            if isinstance(after, State):
                self._end_clause(at + length, after, notes.plus(more))
        for length, after, more in parser.parse("Remark", 0):
            start = at + length
            for end in range(start + 1, self._segment_end(start) + 1):
                said = self._words[start:end]
                if isinstance(after, State) and asides.is_description(
                    said, GRAMMAR.vocabulary, is_first=is_first
                ):
                    self._end_clause(end, after, notes.plus(more).plus(Notes(SLIGHT)))

    def _end_clause(self, end: int, state: State, notes: Notes) -> None:
        if (cost := asides.break_cost(self._words, end)) is not None:
            self._reach(end, state, notes.plus(Notes(cost)))

    def _note_mismatch(self, at: int, clauses: list[Phrase], is_first: bool) -> None:
        """Keep the reason why the longest clause here fails, if no shorter one gets further."""
        words = [*self._words[at:], "."]
        whole = [one for one in clauses if words[one.end] in (".", "and", "then")]
        if whole:
            length, meaning, _ = min(
                whole, key=lambda one: (-one.end, isinstance(one.meaning, Mismatch), one.notes.cost)
            )
            self.mismatch = None
            if isinstance(meaning, Mismatch):
                is_all = is_first and at + length == len(self._words)
                self.mismatch = meaning._replace(is_absent=meaning.is_absent and is_all)

    def _segment_end(self, at: int) -> int:
        marks = (n for n in range(at, len(self._words)) if self._words[n] in _PUNCTUATION)
        return next(marks, len(self._words))


def read_referent(phrase: str, world: Scene) -> list[Cell]:
    """Return the blocks that a noun phrase clearly names, or raise as a rule does."""
    words = tokens.without_fillers(phrase.split())
    whole = [one for one in _noun_phrases(words, 0, world) if one.end == len(words)]
    refs = _likely(whole)
    if whole and not refs:
        mismatch = whole[0].meaning
        raise (NoReferentError if mismatch.is_absent else MismatchError)(mismatch.question)
    require(refs and not refs[0].notes.doubt)
    cells: list[Cell] = refs[0].meaning.cells
    require(all(one.meaning.cells == cells for one in refs))
    return cells


def referent_question(words: Sequence[str], world: Scene) -> str | None:
    """Ask which is meant, if "the tower" or the like in the first clause fits several.

    This needs no reading of the words around the phrase.
    """
    words, at = tokens.without_fillers(words)[:MAX_CLAUSE_WORDS], 0
    while at < len(words) and words[at] not in (".", "and", "then"):
        phrases = _noun_phrases(words, at, world) if words[at] == "the" else []
        at = max((one.end for one in phrases), default=at + 1)
        refs = _likely([one for one in phrases if one.end == at])
        question = refs and (refs[0].notes.doubt or open_choice([one.notes for one in refs]))
        if question and question.startswith(SEVERAL_FIT):
            return question
    return None


def _noun_phrases(words: Sequence[str], start: int, world: Scene) -> list[Phrase]:
    state, budget = State(world, world, frozenset(words)), repeat(True, _MAX_PHRASE_RULE_USES)
    try:
        return Parser(GRAMMAR, words, state, budget).parse("Ref", start)
    except BudgetError:
        return []


def _likely(phrases: Sequence[Phrase]) -> list[Phrase]:
    """Those that fit the world and are about as likely as the best, which comes first."""
    fitting = [one for one in phrases if not isinstance(one.meaning, Mismatch)]
    fitting.sort(key=lambda one: one.notes.cost)
    return [one for one in fitting if one.notes.cost < fitting[0].notes.cost + UNLIKELY]
