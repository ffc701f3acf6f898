"""What many scores come to."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from tiltyard.worlds.household._plans.kinds import BAD_INPUT
from tiltyard.worlds.household._plans.scoring import Score

GOAL_KINDS = ("state", "relation", "action")


@dataclass(slots=True)
class Mean:
    total: float = 0
    count: int = 0

    def add(self, value: float | None) -> None:
        """None is neither a yes nor a no, and does not count."""
        if value is not None:
            self.total += value
            self.count += 1


@dataclass(slots=True)
class Summary:
    plans: int = 0
    executable: Mean = field(default_factory=Mean)
    goals: Mean = field(default_factory=Mean)
    conditions: dict[str, Mean] = field(default_factory=lambda: {k: Mean() for k in GOAL_KINDS})
    likeness: Mean = field(default_factory=Mean)
    failures: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    bindings: Counter[str] = field(default_factory=Counter)

    def add(self, score: Score) -> None:
        self.plans += 1
        if score.kind != BAD_INPUT:  # which is not the planner's fault
            self.executable.add(score.is_executable)
            self.goals.add(score.is_goal_met)
        self.likeness.add(score.likeness)
        if score.is_executable is not None:
            for kind, is_met in score.conditions:
                self.conditions[kind].add(is_met)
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
                yield name, f"{share.total / share.count:.1%}", basis
        if self.likeness.count:
            mean = self.likeness.total / self.likeness.count
            yield "Likeness to references", f"{mean:.3f}", f"mean of {self.likeness.count:,}"

    def failure_rows(self) -> Iterator[tuple[str, str, str]]:
        """Yield each kind of failure, commonest first, with its reason codes and its count."""
        for kind in sorted(self.failures, key=self.count, reverse=True):
            reasons = ", ".join(f"{code} {n:,}" for code, n in self.failures[kind].most_common())
            yield kind, reasons, f"{self.count(kind):,}"
