"""What changed between two runs: rows for tasks and agents, and notes on what is not alike."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import NormalDist
from typing import Any

import numpy as np

from tiltyard.core._errors import InputError, Problem
from tiltyard.evaluation._analysis.pairing import Pairs, TaskPairs, pair_agents, pair_episodes
from tiltyard.evaluation._analysis.statistics import ALPHA, Codes, holm, paired_difference
from tiltyard.evaluation._analysis.units import Units
from tiltyard.evaluation._store.store import Store

MAX_EXACT_TASKS = 1000  # that changed; past this the normal curve is as good

Row = dict[str, Any]


def diff_rows(before: Path, after: Path, agents: Sequence[str] = ()) -> list[Row]:
    """Return rows of each `kind`: regression, gain, error, then agent, then note."""
    with _open_run(before) as old, _open_run(after) as new:
        names = pair_agents(old.about()["agents"], new.about()["agents"], agents)
        found, notes = pair_episodes(old, new, names)
        if not any(pairs.tasks for pairs in found):
            cause = f"{before} and {after} have no episode in common."
            fix = "Play the agents on the same tasks, with the same --sample and --seed."
            raise InputError(f"{cause} Tasks are paired by their meaning. {fix}")
        notes += _other_versions(old, new)
        lacking = [max(store.count_planned() - store.count_episodes(), 0) for store in (old, new)]
        units = Units(old)
        for proof in old.proofs():
            units.add(proof)
        gaps = [*_uncompared(old, found), *([] if agents else _unpaired_agents(old, new, names))]
    for folder, count in zip((before, after), lacking, strict=True):
        if count:
            gaps.append((f"{folder} is unfinished. Episodes still to be played: {count:,}.", count))
    summaries = [_summary(pairs, units) | {"unplayed": lacking[1]} for pairs in found]
    _judge([row for row in summaries if row["episodes"]])
    for row, pairs in zip(summaries, found, strict=True):
        notes += _caveats(row, pairs)
    changes = [row for pairs in found for row in _changes(pairs)]
    remarks = [*((note, 0) for note in notes), *gaps]
    return [
        *changes,
        *summaries,
        *({"kind": "note", "note": note, "uncompared": count} for note, count in remarks),
    ]


def _uncompared(old: Store, found: Sequence[Pairs]) -> Iterator[tuple[str, int]]:
    for pairs in found:
        if count := pairs.uncompared:
            whole = f"{old.count_episodes(pairs.before):,} episodes of {pairs.before}"
            cause = f"{count:,} of the {whole} in the first run could not be compared"
            yield f"{cause}: the second run lacks them, or one of the two did not play them.", count


def _unpaired_agents(
    old: Store, new: Store, names: Sequence[tuple[str, str]]
) -> Iterator[tuple[str, int]]:
    fix = "Say which agents to compare with --agent A or --agent A=B."
    for side, (which, store) in enumerate((("first", old), ("second", new))):
        paired = {pair[side] for pair in names}
        if alone := [name for name in store.about()["agents"] if name not in paired]:
            count = sum(map(old.count_episodes, alone)) if store is old else 0
            yield f"In the {which} run only, and not compared: {', '.join(alone)}. {fix}", count


@contextmanager
def _open_run(folder: Path) -> Iterator[Store]:
    with Store.open(folder) as store:
        if store.holds_contest():
            cause = "this is a tournament, whose matches have no passes to compare."
            raise InputError(Problem(f"{cause} Name a folder that `tiltyard run` wrote.", folder))
        yield store


def _other_versions(old: Store, new: Store) -> Iterator[str]:
    was, now = (store.about().get("versions", {}) for store in (old, new))
    changed = [f"{n} {was[n]} and {now[n]}" for n in was if now.get(n, was[n]) != was[n]]
    if changed:
        yield f"The runs were made with other versions: {'; '.join(changed)}."


def _caveats(row: Row, pairs: Pairs) -> Iterator[str]:
    """Explain the figures that seem to disagree."""
    if (listed := sum(bool(task.before) for task in pairs.tasks)) > row["tasks"]:
        yield (
            f"The {listed:,} tasks of {row['agent']} include copies, so the test counts "
            f"{row['tasks']:,}."
        )
    if row["episodes"] and not row["significant"] and row["low"] * row["high"] > 0:
        yield (
            f"The interval of {row['agent']} leaves out zero, but it is approximate and not "
            "corrected for the number of agents. Go by p, and play more tasks."
        )


def _changes(pairs: Pairs) -> Iterator[Row]:
    """Yield the tasks that got worse, the worst first, then the better, then new errors."""
    moved = sorted((t for t in pairs.tasks if t.gain), key=lambda t: (t.gain > 0, -abs(t.gain)))
    for task in moved:
        yield _task_row("gain" if task.gain > 0 else "regression", pairs, task)
    for task in pairs.tasks:
        if task.new_errors:
            yield _task_row("error", pairs, task)


def _task_row(kind: str, pairs: Pairs, task: TaskPairs) -> Row:
    return {
        "kind": kind,
        "agent_before": pairs.before,
        "agent": pairs.after,
        "task_before": task.name_before,
        "task": task.name,
        "task_id": task.task_id,
        "world": task.world,
        "episodes": len(task.before),
        "passes_before": sum(task.before),
        "passes_after": sum(task.after),
        "new_errors": task.new_errors,
        "error": task.error,
    }


def _summary(pairs: Pairs, units: Units) -> Row:
    unit = np.array([units[key] for task in pairs.tasks for key in task.instances], np.int64)
    before = np.array([passed for task in pairs.tasks for passed in task.before], bool)
    after = np.array([passed for task in pairs.tasks for passed in task.after], bool)
    difference = paired_difference(after, before, unit)
    gains = np.bincount(unit, after.astype(np.int64) - before).astype(np.int64)
    return {
        "kind": "agent",
        "agent_before": pairs.before,
        "agent": pairs.after,
        "tasks": len({task.task_id for task in pairs.tasks if task.before}),
        "episodes": len(unit),
        "rate_before": float(before.mean()) if difference else None,
        "rate_after": float(after.mean()) if difference else None,
        "difference": difference.value if difference else None,
        "low": difference.low if difference else None,
        "high": difference.high if difference else None,
        "p_value": sign_flip_test(gains) if difference else None,
        "p_adjusted": None,
        "significant": False,
        "regressions": sum(task.gain < 0 for task in pairs.tasks),
        "gains": sum(task.gain > 0 for task in pairs.tasks),
        "new_errors": sum(task.new_errors for task in pairs.tasks),
        "fixed_errors": sum(task.fixed_errors for task in pairs.tasks),
        "uncompared": pairs.uncompared,
    }


def _judge(summaries: list[Row]) -> None:
    for row, adjusted in zip(summaries, holm([row["p_value"] for row in summaries]), strict=True):
        row |= {"p_adjusted": adjusted, "significant": adjusted < ALPHA}


def sign_flip_test(gains: Codes) -> float:
    """Return the chance of so large a total, up or down, if each unit's gain had either sign.

    `gains` are whole passes. With one episode for each unit this is McNemar's exact test.
    """
    sizes, total = np.abs(gains[gains != 0]), abs(int(gains.sum()))
    if len(sizes) > MAX_EXACT_TASKS:
        step = int(np.gcd.reduce(sizes))  # totals lie two of these apart
        return min(2 * NormalDist().cdf((step - total) / math.sqrt(np.sum(sizes**2))), 1.0)
    chances = np.zeros(int(sizes.sum()) + 1)  # of each sum of the sizes that count against
    chances[0] = 1
    for size in sizes:
        chances[size:] += chances[:-size].copy()
        chances /= 2
    return min(2 * float(chances[: (int(sizes.sum()) - total) // 2 + 1].sum()), 1.0)
