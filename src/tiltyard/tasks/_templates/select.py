"""Which variations of a template to take: the first in order, or a random sample."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from tiltyard.tasks._templates.parts import TemplateChoice, shuffled
from tiltyard.tasks._templates.syntax import TemplateError, template_error
from tiltyard.tasks._templates.template import Template, Variation

MAX_SAMPLE = 10_000_000
MAX_REPEATS_IN_A_ROW = 100_000  # beyond the number of variations known to be taken or excluded
MAX_REFUSALS_IN_A_ROW = 5_000  # by `narrow` or `keep`, which may be slow

_DRAWS_BEFORE_SEARCHING = 300
_DRAWS_BEFORE_LOOSENING = 20
_LOOSENING_PER_DRAW = 0.01


@dataclass(frozen=True, slots=True, kw_only=True)
class Filters:
    """What a variation must be to be taken."""

    unique: bool = False  # unlike every one taken before it
    narrow: Callable[[Variation], Variation | None] | None = None  # gives the part to take, if any
    narrow_reason: str = "excluded"  # what those are of which it leaves nothing
    excluded_count: int = 0  # as many refusals in a row are to be expected
    # Approved by this, asked once for each id, or at each draw if it gives the variation a seed.
    keep: Callable[[Variation], bool] | None = None


NO_FILTERS = Filters()


def first(template: Template, amount: int, filters: Filters = NO_FILTERS) -> Iterator[Variation]:
    """Yield up to `amount` variations in order. It is an error if the filters leave none."""
    acceptor = _Acceptor(template, filters, patience=amount)
    taken = filter(None, map(acceptor.take, range(template.count)))
    for _, variation in zip(range(amount), taken, strict=False):
        yield variation
    if amount and not acceptor.accepted:
        raise acceptor.too_few(amount)


def sample(
    template: Template, amount: int, filters: Filters = NO_FILTERS, *, balanced: bool = False
) -> Iterator[Variation]:
    """Yield exactly `amount` random variations. It is an error if the filters leave fewer.

    If `balanced`, the options of each choice are taken about equally often.
    """
    acceptor = _Acceptor(template, filters)
    if filters.unique and amount > template.count:
        cause = f"{amount:,} different variations were asked for, of {template.count:,}."
        raise template_error("TooFewVariations", f"{cause} Ask for fewer.", template.path)
    yield from _draws(template, amount, acceptor, balanced=balanced)
    if acceptor.accepted < amount:
        raise acceptor.too_few(amount)


def distinct_sample(
    template: Template, amount: int, keep: Callable[[Variation], bool] | None = None
) -> Iterator[Variation]:
    """Yield `amount` different random variations that `keep` approves, or all that there are."""
    if amount >= template.count:
        return filter(keep, first(template, template.count, Filters(unique=True)))
    acceptor = _Acceptor(template, Filters(unique=True, keep=keep))
    return _draws(template, amount, acceptor, balanced=False)


class _Acceptor:
    """Applies the filters, and gives up where they refuse nearly everything."""

    def __init__(self, template: Template, filters: Filters, *, patience: int = 0) -> None:
        """`patience` is a number of misses in a row that is always put up with."""
        self.accepted = 0
        self._patience = patience
        self.is_unique = filters.unique
        self._template = template
        self._filters = filters
        self._taken: set[str] = set()
        self._refused: set[str] = set()  # by `narrow`
        self._approved: dict[str, bool] = {}
        self._misses = self._refusals = 0

    def take(self, index: int) -> Variation | None:
        """Return the variation as it is to be written, or None if it is refused."""
        variation = self._narrowed(self._template.variation(index))
        if variation and variation.id not in self._taken and self._is_approved(variation):
            if self.is_unique:
                self._taken.add(variation.id)
            self.accepted += 1
            self._misses = self._refusals = 0
            return variation
        self._misses += 1
        excluded = self._filters.excluded_count
        repeats = MAX_REPEATS_IN_A_ROW + len(self._taken) + excluded
        is_hopeless = self._misses > repeats or self._refusals > MAX_REFUSALS_IN_A_ROW + excluded
        if is_hopeless and self._misses > self._patience:
            cause = f"after {self.accepted:,} variations, the next {self._misses:,} were all"
            raise self._error(f"{cause} {self._reasons()}. Ask for fewer, or vary more.")
        return None

    def too_few(self, amount: int) -> TemplateError:
        if not self.accepted:
            return self._error(f"every variation is {self._reasons()}. Vary more.")
        cause = f"{amount:,} variations were asked for, but all except {self.accepted:,} are"
        return self._error(f"{cause} {self._reasons()}. Ask for {self.accepted:,} or fewer.")

    def _narrowed(self, drawn: Variation) -> Variation | None:
        if self._filters.narrow is None:
            return drawn
        if drawn.id in self._refused or drawn.id in self._taken:
            return None
        variation = self._filters.narrow(drawn)
        if variation is None:
            self._refused.add(drawn.id)
            self._refusals += 1
        return variation

    def _is_approved(self, variation: Variation) -> bool:
        if self._filters.keep is None:
            return True
        if variation.id in self._approved:
            return self._approved[variation.id]
        is_approved = self._filters.keep(variation)
        self._refusals += 1
        if variation.seed is None:
            self._approved[variation.id] = is_approved
        return is_approved

    def _reasons(self) -> str:
        reasons = {
            "repeats": self._taken,
            self._filters.narrow_reason: self._refused,
            "filtered out": self._filters.keep,
        }
        return " or ".join(reason for reason, applies in reasons.items() if applies)

    def _error(self, message: str) -> TemplateError:
        return template_error("TooFewVariations", message, self._template.path)


def _draws(
    template: Template, amount: int, acceptor: _Acceptor, *, balanced: bool
) -> Iterator[Variation]:
    """Rejection sampling: draw one option for each choice, until the filters accept."""
    if amount > MAX_SAMPLE:
        message = f"a sample of {amount:,} is over the limit of {MAX_SAMPLE:,}. Ask for fewer."
        raise template_error("TooLarge", message, template.path)
    rng, misses = random.Random(template.seed), 0
    by_choice = {choice.name: _UseCounts(choice.size) for choice in template.choices if balanced}
    picked: list[tuple[_UseCounts, int]] = []

    def pick(choice: TemplateChoice) -> int:
        if not balanced:
            return rng.randrange(choice.size)
        counts = by_choice[choice.name]
        # If the filters keep refusing the least used options, let others in, little by little.
        is_loose = rng.random() < (misses - _DRAWS_BEFORE_LOOSENING) * _LOOSENING_PER_DRAW
        option = counts.little_used(rng) if is_loose else counts.least_used(rng)
        picked.append((counts, option))
        return option

    while acceptor.accepted < amount and misses < _DRAWS_BEFORE_SEARCHING:
        picked.clear()
        variation = acceptor.take(template.index_of(pick))
        misses = 0 if variation else misses + 1
        if variation:
            for counts, option in picked:
                counts.uses[option] += 1
            yield variation
    yield from islice(_search(template, acceptor, rng), amount - acceptor.accepted)


def _search(template: Template, acceptor: _Acceptor, rng: random.Random) -> Iterator[Variation]:
    """Go through the whole space in random order, to find the few that draws keep missing."""
    found = []
    for index in shuffled(template.count, rng):
        if variation := acceptor.take(index):
            found.append(index)
            yield variation
    while found and not acceptor.is_unique:
        if variation := acceptor.take(rng.choice(found)):
            yield variation


class _UseCounts:
    """How often each option of a choice has been taken."""

    def __init__(self, size: int) -> None:
        self.uses = [0] * size
        self._fewest = 0
        self._candidates: list[int] = []  # had the fewest uses when they were listed

    def least_used(self, rng: random.Random) -> int:
        while True:
            if not self._candidates:
                self._fewest = min(self.uses)
                self._candidates = [n for n, uses in enumerate(self.uses) if uses == self._fewest]
            position = rng.randrange(len(self._candidates))
            if self.uses[self._candidates[position]] == self._fewest:
                return self._candidates[position]
            self._candidates[position] = self._candidates[-1]
            self._candidates.pop()

    def little_used(self, rng: random.Random) -> int:
        return min(rng.choices(range(len(self.uses)), k=3), key=self.uses.__getitem__)
