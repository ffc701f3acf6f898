"""Nondeterministic choice. A rule calls `choose`, and `explore` runs it once for each option.

Costs are negative log odds: a reading that costs 1 more than another is e times less likely.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from tiltyard.builder._language.grammar import MismatchError, NoParseError, require

Option = TypeVar("Option")

SLIGHT, LESS_LIKELY, UNLIKELY, REMOTE = 0.4, 1.0, 2.5, 4.0
_MAX_OPTIONS, _MAX_RUNS = 8, 64


class Notes(NamedTuple):
    """What a reading took for granted."""

    cost: float = 0.0
    choices: tuple[tuple[str, int], ...] = ()  # a question, and which answer was taken
    doubt: str | None = None  # a question to ask even if there is no other reading

    def plus(self, other: "Notes") -> "Notes":
        if other is NO_NOTES:
            return self
        return Notes(
            self.cost + other.cost, self.choices + other.choices, self.doubt or other.doubt
        )


NO_NOTES = Notes()


def open_choice(readings: Sequence[Notes]) -> str | None:
    """The question of the first choice on which the best reading and a close rival differ."""
    best, *rivals = readings
    close = [dict(one.choices) for one in rivals if one.cost <= rivals[0].cost + LESS_LIKELY]
    differing = (asked for asked, n in best.choices if any(c.get(asked, n) != n for c in close))
    return next(differing, None)


class Mismatch(NamedTuple):
    """The meaning of a phrase that raised MismatchError, and of every phrase around it."""

    question: str
    is_absent: bool


@dataclass
class _Run:
    script: tuple[int, ...]  # the options to take at the first choices
    taken: tuple[int, ...] = ()
    untried: list[tuple[int, ...]] = field(default_factory=list)
    notes: Notes = NO_NOTES


_run: ContextVar[_Run] = ContextVar("run")


def choose(options: Mapping[Option, float] | Iterable[Option], question: str = "") -> Option:
    """Return one option. A mapping gives their costs, and `question` tells them apart."""
    costs = options if isinstance(options, Mapping) else dict.fromkeys(options, 0.0)
    require(costs)
    run, listed = _run.get(), list(islice(costs, _MAX_OPTIONS))
    if len(run.taken) < len(run.script):
        index = run.script[len(run.taken)]
    else:
        index = 0
        run.untried += [(*run.taken, other) for other in range(1, len(listed))]
    run.taken += (index,)
    asked = ((question, index),) if question and len(listed) > 1 else ()
    run.notes = run.notes.plus(Notes(costs[listed[index]], asked))
    option: Option = listed[index]
    return option


def perhaps(cost: float, question: str) -> bool:
    """Choose between True and False. `cost` is how much more True costs, and may be negative."""
    return choose({False: max(-cost, 0), True: max(cost, 0)}, question)


def assume(cost: float) -> None:
    """Make this reading less likely."""
    run = _run.get()
    run.notes = run.notes.plus(Notes(cost))


def doubt(question: str) -> None:
    """Go on with a guess, but ask. A second doubt adds its question, and no cost."""
    run = _run.get()
    if not run.notes.doubt:
        run.notes = run.notes.plus(Notes(UNLIKELY, doubt=question))
    elif run.notes.doubt.count("?") == 1 and run.notes.doubt != question:
        run.notes = run.notes._replace(doubt=f"{run.notes.doubt} {question}")


def explore(function: Callable[[], Any]) -> Iterator[tuple[Any, Notes]]:
    """Yield the function's result for each sequence of choices that makes sense."""
    scripts: list[tuple[int, ...]] = [()]
    for script in islice(scripts, _MAX_RUNS):
        token = _run.set(run := _Run(script))
        try:
            value = function()
        except MismatchError as error:
            value = Mismatch(str(error), type(error) is not MismatchError)
        except NoParseError:
            continue
        finally:
            _run.reset(token)
            scripts += run.untried
        yield value, run.notes
