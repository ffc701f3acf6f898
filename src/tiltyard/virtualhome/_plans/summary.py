"""What many scores come to."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from tiltyard.virtualhome._plans.kinds import BAD_INPUT
from tiltyard.virtualhome._plans.scoring import Score

GOAL_KINDS = ("state", "relation", "action")


@dataclass(slots=True)
class Mean:
    total: float = 0
    count: int = 0
    unscored: int = 0

    def add(self, value: float | None) -> None:
        """A value is from 0 to 1, or None if it could be any."""
        if value is None:
            self.unscored += 1
        else:
            self.total += value
            self.count += 1

    def describe(self, form: str, basis: str) -> tuple[str, str]:
        """Return the mean, or the range that the unscored allow, and what it rests on."""
        count = self.count + self.unscored
        low, high = (format(t / count, form) for t in (self.total, self.total + self.unscored))
        if not self.unscored:
            return low, basis
        return f"{low} to {high}", f"{basis}, {self.unscored:,} unscored"


@dataclass(slots=True)
class Summary:
    plans: int = 0
    has_valid_step: bool = False
    executable: Mean = field(default_factory=Mean)
    goals: Mean = field(default_factory=Mean)
    conditions: dict[str, Mean] = field(default_factory=lambda: {k: Mean() for k in GOAL_KINDS})
    likeness: Mean = field(default_factory=Mean)
    failures: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    bindings: Counter[str] = field(default_factory=Counter)

    def add(self, score: Score) -> None:
        self.plans += 1
        is_bad = score.kind == BAD_INPUT  # which is not the planner's fault
        fails_later = bool(score.fault and (score.fault.step or 0) > 1)
        self.has_valid_step |= not is_bad and (not score.is_invalid or fails_later)
        self.executable.add(None if is_bad else score.is_executable)
        if score.plan.goal is not None or score.plan.error or score.plan.task:
            self.goals.add(score.is_goal_met)
        if score.likeness is not None or (is_bad and score.plan.references):
            self.likeness.add(score.likeness)
        for kind, is_met in score.conditions:
            self.conditions[kind].add(None if score.is_executable is None else is_met)
        if score.fault and score.kind:
            self.failures[score.kind][score.fault.reason] += 1
        if score.bind:
            self.bindings[score.bind] += 1

    def count(self, kind: str) -> int:
        return self.failures.get(kind, Counter()).total()

    def measures(self) -> Iterator[tuple[str, str, str]]:
        """Yield each measure that has anything to count: its name, value and basis."""
        shares = {
            "Executable": self.executable,
            "Whole goal met": self.goals,
            **{f"{kind.title()} goals met": mean for kind, mean in self.conditions.items()},
        }
        for name, share in shares.items():
            if share.count:
                basis = f"{share.total:,.0f} of {share.count:,}"
                yield name, *share.describe(".1%", basis)
        if self.likeness.count:
            basis = f"mean of {self.likeness.count:,}"
            yield "Likeness to references", *self.likeness.describe(".3f", basis)

    def failure_rows(self) -> Iterator[tuple[str, str, str]]:
        """Yield each kind of failure, commonest first, with its reason codes and its count."""
        for kind in sorted(self.failures, key=self.count, reverse=True):
            reasons = ", ".join(f"{code} {n:,}" for code, n in self.failures[kind].most_common())
            yield kind, reasons, f"{self.count(kind):,}"
