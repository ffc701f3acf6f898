"""The page of a training: learning curves on held-out tasks, and where the episodes went."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tiltyard.agents._trained import AgentCard
from tiltyard.report._charts import Chart, Point, Series, lay_out_chart
from tiltyard.report._page import write_page
from tiltyard.training._history import CurvePoint, Group
from tiltyard.training._predictor import as_number

MAX_LABELS, MAX_CURVES = 6, 6
_BANDS = {"1 to 3": range(1, 4), "4 to 7": range(4, 8), "8 to 10": range(8, 11)}

ByValue = Mapping[str, Sequence[Group]]  # a group for each point of the curves


class Breakdown(NamedTuple):
    """The tasks of one family by difficulty, or all tasks by one label."""

    name: str
    heading: str  # of its values
    chart: Chart | None
    shares: dict[str, list[float]]  # of its episodes, by value, between each two points
    last: dict[str, Group]


def write_training_page(path: Path, card: AgentCard, history: Sequence[CurvePoint]) -> Path:
    groups = _groups(history)
    by_family = {name: groups[name] for name in sorted(groups) if name.startswith(f"{card.world}:")}
    labels = [name for name in groups if name not in by_family and len(groups[name]) > 1]
    labels.sort(key=lambda name: -_unevenness(groups[name]))
    parts = [_breakdown(name, "Difficulty", own, history) for name, own in by_family.items()]
    if len(by_family) > 1:
        totals = {name: _total(own, own) for name, own in by_family.items()}
        parts.insert(0, _breakdown("All families", "Family", totals, history))
    parts += [_breakdown(name, "Value", groups[name], history) for name in labels[:MAX_LABELS]]
    content = {
        "card": card,
        "history": history,
        "charts": _overall_charts(history),
        "breakdowns": parts,
        "labels_left_out": max(len(labels) - MAX_LABELS, 0),
    }
    return write_page(path, "training.html.jinja", content, scripts=())


def _overall_charts(history: Sequence[CurvePoint]) -> list[Chart]:
    def line(name: str, colour: int, field: str, scale: int = 1) -> Series:
        values = ((point.steps, getattr(point, field)) for point in history)
        points = [Point(steps, scale * value) for steps, value in values if value is not None]
        return Series(name, f"colour-{colour}", points)

    rates = [line("held out", 0, "held_out_rate", 100), line("in training", 1, "train_rate", 100)]
    return [
        lay_out_chart("Pass rate (%)", rates, top=100),
        lay_out_chart("Entropy (nats)", [line("", 2, "entropy")]),
        lay_out_chart("Value loss, over the returns' variance", [line("", 2, "value_loss")]),
    ]


def _groups(history: Sequence[CurvePoint]) -> dict[str, ByValue]:
    found: dict[str, dict[str, list[Group]]] = defaultdict(dict)
    for number, point in enumerate(history):
        for group in point.groups:
            blanks = [Group(group.name, group.value)] * len(history)
            found[group.name].setdefault(group.value, blanks)[number] = group
    return {
        name: {value: own[value] for value in sorted(own, key=_order)}
        for name, own in found.items()
    }


def _order(value: str) -> tuple[bool, float, str]:
    number = as_number(value)
    return number is None, number or 0, value


def _total(groups: ByValue, values: Collection[str]) -> list[Group]:
    counts = "episodes", "held_out", "held_out_passes"
    return [
        Group("", "", *(sum(getattr(group, count) for group in point) for count in counts))
        for point in zip(*(groups[value] for value in values), strict=True)
    ]


def _unevenness(groups: ByValue) -> float:
    """Return the total variation distance of the episodes from an even spread over the values."""
    totals = Counter({value: sum(group.episodes for group in own) for value, own in groups.items()})
    return sum(abs(n / (totals.total() or 1) - 1 / len(totals)) for n in totals.values()) / 2


def _breakdown(
    name: str, heading: str, groups: ByValue, history: Sequence[CurvePoint]
) -> Breakdown:
    series = []
    for colour, (band, values) in enumerate(_bands(list(groups), heading).items()):
        pairs = zip(history, _total(groups, values), strict=True)
        points = [
            Point(p.steps, 100 * g.held_out_passes / g.held_out) for p, g in pairs if g.held_out
        ]
        series += [Series(band, f"colour-{colour}", points)] * bool(points)
    totals = [point.episodes or 1 for point in _total(groups, groups)]
    shares = {
        value: [group.episodes / total for group, total in zip(own, totals, strict=True)][1:]
        for value, own in groups.items()
    }
    chart = lay_out_chart("Held-out pass rate (%)", series, top=100) if series else None
    return Breakdown(
        name, heading, chart, shares, {value: own[-1] for value, own in groups.items()}
    )


def _bands(values: list[str], heading: str) -> dict[str, list[str]]:
    """Return the values of each curve. Many numbers make three, and many words none."""
    if heading == "Difficulty" and len(values) > 3:
        bands = {name: [v for v in values if as_number(v) in own] for name, own in _BANDS.items()}
        thirds = [own for own in bands.values() if own]
    elif len(values) <= MAX_CURVES:
        thirds = [[value] for value in values]
    elif None in map(as_number, values):
        return {}
    else:
        thirds = [values[len(values) * n // 3 : len(values) * (n + 1) // 3] for n in range(3)]
    return {" to ".join(dict.fromkeys((own[0], own[-1]))): own for own in thirds}
