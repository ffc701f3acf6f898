"""What a training records at each point of its learning curves."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import msgspec

from tiltyard.core._csv import csv_text, safe_cell

ANY_DIFFICULTY = "mixed"  # of a task whose parameters were chosen one by one
_MAX_GROUPINGS, _MAX_VALUES = 60, 24


class Group(msgspec.Struct, array_like=True):
    """The tasks of a family at one difficulty, or else those with one value of a label."""

    name: str
    value: str
    episodes: int = 0  # trained on, since the point before
    held_out: int = 0
    held_out_passes: int = 0


class CurvePoint(msgspec.Struct, kw_only=True):
    """Training figures cover the time since the point before. Rates are None without episodes."""

    steps: int
    cpu_s: float  # of all processes, in all
    episodes: int
    train_rate: float | None  # of the episodes that did not start along a proof
    held_out: int  # tasks
    held_out_rate: float | None
    entropy: float | None
    value_loss: float | None
    clipped: float | None
    groups: list[Group]

    def row(self) -> dict[str, Any]:
        return {k: v for k, v in msgspec.structs.asdict(self).items() if k != "groups"}


def count_groups(
    played: Mapping[tuple[tuple[str, str], ...], int],
    held_out: Iterable[tuple[Mapping[str, str], bool]],
) -> list[Group]:
    """`played` counts episodes by their labels. A label with very many values is left out."""
    counts: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for pairs, episodes in played.items():
        for name, value in _groups_of(dict(pairs)):
            counts[name][value]["episodes"] += episodes
    for labels, has_passed in held_out:
        for name, value in _groups_of(labels):
            counts[name][value].update(held_out=1, held_out_passes=int(has_passed))
    names = [name for name in counts if len(counts[name]) <= _MAX_VALUES][:_MAX_GROUPINGS]
    return [Group(name, value, **own) for name in names for value, own in counts[name].items()]


def _groups_of(labels: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    if ":" in labels.get("family", ""):  # a user's own label may have that name too
        yield labels["family"], labels.get("difficulty", ANY_DIFFICULTY)
    else:
        yield from labels.items()


def curves_table(history: Sequence[CurvePoint]) -> str:
    """Return CSV with a row for each point and group, after one for all its tasks."""
    rows: list[Sequence[Any]] = [("steps", "cpu_s", "group", *Group.__struct_fields__[1:])]
    for point in history:
        passes = round((point.held_out_rate or 0) * point.held_out)
        whole = Group("all", "", point.episodes, point.held_out, passes)
        for name, value, *counts in map(msgspec.structs.astuple, (whole, *point.groups)):
            rows.append((point.steps, point.cpu_s, safe_cell(name), safe_cell(value), *counts))
    return csv_text(rows)
