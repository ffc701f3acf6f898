"""Capability profiles: each agent's pass rate against each feature of a world's tasks."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from tiltyard.evaluation._analysis import profiles as analysis
from tiltyard.evaluation._analysis.outcomes import Outcomes
from tiltyard.evaluation._analysis.profiles import HalfPoint, Numbers, Shape, Trend
from tiltyard.evaluation._analysis.statistics import ALPHA, Codes, Flags, Rate, holm, pass_rate
from tiltyard.evaluation._store.store import Store
from tiltyard.report._charts import AxisTick, round_ticks

PLAN_LENGTH = "plan length (steps)"
MIN_TASKS = 8  # for any reading
MIN_CORRELATION = 0.05  # a weaker trend cannot be seen, however many tasks confirm it
MAX_CURVES = 1200  # on the page; the most telling profiles are kept

_MARGIN = 0.07  # of a plot's width, on each side of the values
_DODGE = 0.009  # between agents, so that their intervals do not hide each other

Reading = Literal["few", "uneven", "crosses", "above", "below", "rises", "unclear"]


class Dot(NamedTuple):
    place: float  # across the plot, from 0 to 1
    span: str  # the values in its bin
    rate: Rate


@dataclass(frozen=True, slots=True, kw_only=True)
class ProfileCurve:
    agent: int
    dots: list[Dot]
    trend: Trend
    half: HalfPoint | None  # None for too little data
    shape: Shape | None
    is_significant: bool = False  # after Holm's correction for the features tried

    @property
    def reading(self) -> Reading:
        if self.half is None or self.shape is None:
            return "few"
        may_fall = self.shape.may_fall and not (self.is_significant and self.trend.correlation > 0)
        may_rise = self.shape.may_rise and not (self.is_significant and self.trend.correlation < 0)
        if not (may_fall or may_rise):
            return "uneven"
        if self.is_significant and may_rise:
            return "rises"
        if self.is_significant and math.isfinite(self.half.value):
            return "crosses"
        if self.shape.may_stay_below and all(dot.rate.value <= 0.5 for dot in self.dots):
            return "below"
        if self.shape.may_stay_above and all(dot.rate.value > 0.5 for dot in self.dots):
            return "above"
        return "unclear"


@dataclass(frozen=True, slots=True, kw_only=True)
class Profile:
    world: str
    feature: str
    unit: str
    tasks: int
    least: float
    most: float
    is_whole: bool  # the feature is a count
    curves: list[ProfileCurve]

    def place(self, value: float) -> float:
        return _place(value, self.least, self.most)

    def ticks(self) -> list[AxisTick]:
        ticks = round_ticks(self.least, self.most, is_whole=self.is_whole)
        return [AxisTick(self.place(value), text) for value, text in ticks]

    def spell(self, value: float) -> str:
        return _spell(value, self.most - self.least)

    def interest(self) -> tuple[bool, bool, float]:
        """Significant trends come first, crossings first among them, and then the strongest."""
        return max(
            (curve.is_significant, curve.reading == "crosses", abs(curve.trend.correlation))
            for curve in self.curves
        )


def find_profiles(store: Store, outcomes: Outcomes, counted: Flags) -> tuple[list[Profile], int]:
    """Return profiles of the features that vary, most telling first, and how many lack room."""
    by_world: dict[str, list[Profile]] = defaultdict(list)
    for name, values in _features(store, outcomes):
        for code, world in enumerate(outcomes.worlds):
            rows = np.flatnonzero(counted & (outcomes.world == code) & np.isfinite(values))
            if len(rows) and np.ptp(values[rows]) > 0:
                by_world[world].append(_profile(world, name, outcomes, rows, values[rows]))
    profiles = [profile for own in by_world.values() for profile in _holm_corrected(own)]
    profiles.sort(key=Profile.interest, reverse=True)
    room = int(np.sum(np.cumsum([len(profile.curves) for profile in profiles]) <= MAX_CURVES))
    return profiles[:room], len(profiles) - room


def _features(store: Store, outcomes: Outcomes) -> Iterator[tuple[str, Numbers]]:
    """Yield each feature's value for every episode, NaN where it has none."""
    codes = {instance: code for code, instance in enumerate(outcomes.instances)}
    columns: dict[str, tuple[array[int], array[float]]]
    columns = defaultdict(lambda: (array("i"), array("d")))
    for instance, features, plan_length in store.features():
        if (code := codes.get(instance)) is not None:
            for name, value in (features | {PLAN_LENGTH: plan_length}).items():
                if isinstance(value, int | float):
                    columns[name][0].append(code)
                    columns[name][1].append(value)
    del codes
    for name in sorted(columns):
        instances, known = columns.pop(name)
        values = np.full(len(outcomes.instances), np.nan)
        values[np.array(instances)] = known
        yield name, values[outcomes.instance]


def _profile(world: str, name: str, outcomes: Outcomes, rows: Codes, values: Numbers) -> Profile:
    passed, task, agent = outcomes.passed[rows], outcomes.unit[rows], outcomes.agent[rows]
    least, most = float(values.min()), float(values.max())
    bins, agents = analysis.bin_values(values, task), np.unique(agent).tolist()
    curves = []
    for order, code in enumerate(agents):
        own = agent == code
        shift = (order - (len(agents) - 1) / 2) * min(_DODGE, _MARGIN / len(agents))
        dots = []
        for part in (own & (bins == each) for each in range(bins.max() + 1)):
            if rate := pass_rate(passed[part], task[part]):
                ends = (_spell(end(values[part]), most - least) for end in (np.min, np.max))
                place = _place(float(values[part].mean()), least, most) + shift
                dots.append(Dot(place, " to ".join(dict.fromkeys(ends)), rate))
        sample = passed[own], values[own], task[own]
        if len(np.unique(task[own])) >= MIN_TASKS and np.ptp(values[own]) > 0:
            found, half = analysis.trend(*sample), analysis.half_point(*sample)
            form = analysis.shape(*sample)
        else:
            found, half, form = Trend(correlation=0.0, p_value=1.0), None, None
        curves.append(ProfileCurve(agent=code, dots=dots, trend=found, half=half, shape=form))
    feature, _, unit = name.replace("_", " ").partition(" (")
    return Profile(
        world=world,
        feature=feature,
        unit=unit.removesuffix(")"),
        tasks=len(np.unique(task)),
        least=least,
        most=most,
        is_whole=bool(np.all(values == values.round())),
        curves=curves,
    )


def _holm_corrected(profiles: list[Profile]) -> Iterator[Profile]:
    """Mark the significant trends of one world, correcting for the features tried on each agent."""
    p_values: dict[int, list[float]] = defaultdict(list)
    for profile in profiles:
        for curve in profile.curves:
            is_negligible = abs(curve.trend.correlation) < MIN_CORRELATION
            p_values[curve.agent].append(1.0 if is_negligible else curve.trend.p_value)
    adjusted = {agent: iter(holm(own)) for agent, own in p_values.items()}
    for profile in profiles:
        own = [replace(c, is_significant=next(adjusted[c.agent]) < ALPHA) for c in profile.curves]
        yield replace(profile, curves=own)


def _place(value: float, least: float, most: float) -> float:
    """Return a fraction of the plot's width. What lies beyond the values goes to their end."""
    return _MARGIN + (1 - 2 * _MARGIN) * min(max((value - least) / (most - least), 0), 1)


def _spell(value: float, span: float) -> str:
    """Round to a hundredth of the feature's span, or finer."""
    return f"{round(value, max(2 - math.floor(math.log10(span) + 0.5), 0)) + 0.0:,.10g}"
