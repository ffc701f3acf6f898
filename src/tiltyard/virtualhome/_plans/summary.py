"""Rates and failure counts over many plans' scores."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tiltyard.core._errors import plural
from tiltyard.evaluation._runs.recorded import MeasureTable
from tiltyard.virtualhome._execution import BAD_INPUT, INVALID_KINDS
from tiltyard.virtualhome._plans.eai import EaiSummary, EaiVerdict
from tiltyard.virtualhome._plans.files import PlanRow
from tiltyard.virtualhome._plans.scoring import PlanScore


@dataclass(slots=True)
class BoundedMean:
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


class ScoreSummary:
    def __init__(self) -> None:
        self.plans = self.undecided = self.without_goal = 0
        self.has_valid_step = False
        self.executable, self.goals, self.likeness = BoundedMean(), BoundedMean(), BoundedMean()
        self.sensible = BoundedMean()
        self.conditions = {kind: BoundedMean() for kind in ("state", "relation", "action")}
        self.failures: dict[str, Counter[str]] = defaultdict(Counter)
        self.bindings, self.dialects = Counter[str](), Counter[str]()
        self.failed_plans: list[str] = []
        self.bad_rows: list[str] = []
        self.eai: dict[Path, EaiSummary] = defaultdict(EaiSummary)  # EAI takes a file as a model

    def add(self, plan: PlanRow, score: PlanScore) -> None:
        self.plans += 1
        if score.eai:
            self.eai[plan.path].add(EaiVerdict(**score.eai))
        is_bad = score.kind == BAD_INPUT  # which is not the planner's fault
        fails_later = (score.step or 0) > 1
        self.has_valid_step |= not is_bad and (score.kind not in INVALID_KINDS or fails_later)
        self.executable.add(None if is_bad else score.executable)
        self.sensible.add(score.sensible)
        if plan.goal is not None or plan.error or plan.task:
            self.goals.add(score.goal_met)
        elif not is_bad:
            self.without_goal += 1
        if score.likeness is not None or (is_bad and plan.references):
            self.likeness.add(score.likeness)
        for kind, is_met in score.conditions:
            self.conditions[kind].add(None if score.executable is None else is_met)
        if score.reason and score.kind:
            self.failures[score.kind][score.reason] += 1
        if score.bind:
            self.bindings[score.bind] += 1
        if score.dialect:
            self.dialects[score.dialect] += 1
        if is_bad:
            self.bad_rows.append(str(score.message))
        elif score.reason or score.goal_met is False:
            self.failed_plans.append(score.describe())
        self.undecided += not is_bad and None in (score.executable, score.sensible)

    def measures(self) -> Iterator[tuple[str, str, str]]:
        """Yield each measure that has anything to count: its name, value and basis."""
        rates = {
            "Executable": self.executable,
            "Sensible": self.sensible,
            "Whole goal met": self.goals,
            **{f"{kind.title()} goals met": mean for kind, mean in self.conditions.items()},
        }
        for name, rate in rates.items():
            if rate.count:
                basis = f"{rate.total:,.0f} of {rate.count:,}"
                yield name, *rate.describe(".1%", basis)
        if self.likeness.count:
            basis = f"mean of {self.likeness.count:,}"
            yield "Likeness to references", *self.likeness.describe(".3f", basis)

    def rules(self) -> str:
        """Say which dialects judged the plans, and what sensible means."""
        counts = [f"{name} ({plural(n, 'plan')})" for name, n in self.dialects.most_common()]
        return f"Rules: {', '.join(counts)}. A plan is sensible if it runs under strict."

    def eai_tables(self) -> Iterator[MeasureTable]:
        for path, figures in self.eai.items():
            title = f"EAI on {path if len(self.eai) > 1 else path.name}"
            yield MeasureTable(title, list(figures.measures()), " ".join(figures.notes()))

    def failure_rows(self) -> Iterator[tuple[str, str, str]]:
        """Yield each kind of failure, commonest first, with its reason codes and its count."""
        for kind, codes in sorted(self.failures.items(), key=lambda pair: -pair[1].total()):
            reasons = ", ".join(f"{code} {n:,}" for code, n in codes.most_common())
            yield kind, reasons, f"{codes.total():,}"
