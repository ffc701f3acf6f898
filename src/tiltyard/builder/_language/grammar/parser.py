"""Rules, their patterns, and a memoising top-down parser that keeps every reading.

In a pattern, `a|b` are alternatives, `( )` groups and `[ ]` is optional. A capitalised name is a
symbol, whose meaning is passed to the rule's function by keyword: `Colour` as `colour`, and
`other:Ref` as `other`. A meaning of None is not passed. A rule may begin with its own symbol, but
there may be no other left recursion. Any word may follow a comma, at a small cost.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias, TypeVar

from tiltyard.builder._language.grammar.choices import NO_NOTES, SLIGHT, Mismatch, Notes, explore

Function = TypeVar("Function", bound=Callable[..., Any])

_TOKEN = re.compile(r"[][()|]|[^][()|\s]+")
_AFTER_A_COMMA = Notes(SLIGHT)
_MAX_DIGITS = 3
_MAX_READINGS = 400  # of one symbol at one position


class _Symbol(NamedTuple):
    name: str
    keyword: str


class _Group(NamedTuple):
    alternatives: tuple[tuple["_Item", ...], ...]


_Item: TypeAlias = str | _Symbol | _Group
_Bindings: TypeAlias = tuple[tuple[str, Any], ...]
_Match: TypeAlias = tuple[int, _Bindings, Notes]


class _Rule(NamedTuple):
    items: tuple[_Item, ...]
    function: Callable[..., Hashable]  # takes the state, then keywords


class Phrase(NamedTuple):
    end: int
    meaning: Any
    notes: Notes


class Grammar:
    def __init__(self, *parts: "Grammar") -> None:
        self.rules: dict[str, list[_Rule]] = defaultdict(list)
        self.vocabulary: set[str] = set().union(*(part.vocabulary for part in parts))
        for part in parts:
            for symbol, rules in part.rules.items():
                self.rules[symbol] += rules

    def rule(self, symbol: str, pattern: str, **constants: Any) -> Callable[[Function], Function]:
        """Register a function of the state and the pattern's meanings."""

        def register(function: Function) -> Function:
            for items in self._compile(iter(_TOKEN.findall(pattern))).alternatives:
                self.rules[symbol].append(_Rule(items, partial(function, **constants)))
            return function

        return register

    def define(self, symbol: str, pattern: str, make: Callable[..., Any], **constants: Any) -> None:
        """Register a function that needs no state, such as a record's constructor."""
        self.rule(symbol, pattern, **constants)(lambda _, **keywords: make(**keywords))

    def words(self, symbol: str, meanings: Mapping[str, Any]) -> None:
        """Register patterns with fixed meanings."""
        for pattern, meaning in meanings.items():
            self.rule(symbol, pattern, fixed=meaning)(lambda _, fixed, **ignored: fixed)

    def alias(self, symbol: str, pattern: str) -> None:
        """Register a pattern that means what its one symbol does."""
        self.rule(symbol, pattern)(lambda _, **only: next(iter(only.values())))

    def _compile(self, tokens: Iterator[str]) -> _Group:
        alternatives: list[list[_Item]] = [[]]
        for token in tokens:
            if token in (")", "]"):
                alternatives += [[]] * (token == "]")
                break
            if token == "|":
                alternatives.append([])
            elif token in ("(", "["):
                alternatives[-1].append(self._compile(tokens))
            elif token.islower() or not token[-1].isalpha():
                alternatives[-1].append(token)
                self.vocabulary.add(token)
            else:
                keyword, _, name = token.rpartition(":")
                alternatives[-1].append(_Symbol(name, keyword or name.lower()))
        return _Group(tuple(map(tuple, alternatives)))


class BudgetError(Exception):
    """The words have too many readings to try."""


class Parser:
    """Reads phrases in one state of the world."""

    def __init__(
        self, grammar: Grammar, words: Sequence[str], state: object, budget: Iterator[object]
    ) -> None:
        """Each use of a rule takes an item from `budget`."""
        self._grammar, self._state, self._budget = grammar, state, budget
        self._words = [*words, "", ""]
        self._memo: dict[tuple[str, int], list[Phrase]] = {}

    def parse(self, symbol: str, start: int) -> list[Phrase]:
        """Return the cheapest reading of each meaning and length that begins at `start`."""
        if (symbol, start) not in self._memo:
            read = self._number(start) if symbol == "Number" else self._parse(symbol, start)
            self._memo[symbol, start] = read
        return self._memo[symbol, start]

    def _number(self, start: int) -> list[Phrase]:
        at, notes = self._skip_comma(start)
        word = self._words[at]
        is_number = word.isdecimal() and len(word) <= _MAX_DIGITS
        return [Phrase(at + 1, int(word), notes)] if is_number else []

    def _skip_comma(self, at: int) -> tuple[int, Notes]:
        return (at + 1, _AFTER_A_COMMA) if self._words[at] == "," else (at, NO_NOTES)

    def _parse(self, symbol: str, start: int) -> list[Phrase]:
        best: dict[tuple[int, type, Hashable], Phrase] = {}
        agenda: list[Phrase] = []
        recursive: list[tuple[str, _Rule]] = []

        def add(rule: _Rule, matches: list[_Match]) -> None:
            for phrase in self._apply(rule, matches):
                key = phrase.end, type(phrase.meaning), phrase.meaning
                if key not in best or phrase.notes.cost < best[key].notes.cost:
                    best[key] = phrase
                    agenda.append(phrase)

        for rule in self._grammar.rules[symbol]:
            first = rule.items[0] if rule.items else None
            if isinstance(first, _Symbol) and first.name == symbol:
                recursive.append((first.keyword, rule._replace(items=rule.items[1:])))
            elif matches := self._match(rule.items, [(start, (), NO_NOTES)]):
                add(rule, matches)
        for end, meaning, notes in agenda:
            if len(best) > _MAX_READINGS:
                raise BudgetError
            for keyword, rule in recursive:
                add(rule, self._match(rule.items, [(end, ((keyword, meaning),), notes)]))
        return list(best.values())

    def _match(self, items: Sequence[_Item], matches: list[_Match]) -> list[_Match]:
        """Extend each partial match over the items."""
        for item in items:
            longer: list[_Match] = []
            if isinstance(item, str):
                for at, bindings, notes in matches:
                    if self._words[at] == item:
                        longer.append((at + 1, bindings, notes))
                    elif self._words[at] == "," and self._words[at + 1] == item:
                        longer.append((at + 2, bindings, notes.plus(_AFTER_A_COMMA)))
            elif isinstance(item, _Group):
                for alternative in item.alternatives:
                    longer += self._match(alternative, matches)
            else:
                for at, bindings, notes in matches:
                    for end, meaning, more in self.parse(item.name, at):
                        bound = () if meaning is None else ((item.keyword, meaning),)
                        longer.append((end, bindings + bound, notes.plus(more)))
            if not (matches := longer):
                break
        return matches

    def _apply(self, rule: _Rule, matches: list[_Match]) -> Iterator[Phrase]:
        for end, bindings, notes in matches:
            if next(self._budget, None) is None:
                raise BudgetError
            if mismatch := next((one for _, one in bindings if isinstance(one, Mismatch)), None):
                yield Phrase(end, mismatch, notes)
                continue
            keywords = dict(bindings)
            if len(keywords) < len(bindings):  # said twice, so one would be lost
                continue
            for meaning, more in explore(partial(rule.function, self._state, **keywords)):
                yield Phrase(end, meaning, notes.plus(more))
