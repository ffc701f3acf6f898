"""What changed between two runs: rows for tasks and agents, and notes on what is not alike."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from tiltyard.core._errors import InputError, suggest
from tiltyard.core._version import __version__
from tiltyard.evaluation._analysis.outcomes import Units
from tiltyard.evaluation._analysis.statistics import ALPHA, holm, paired_difference, sign_flip_test
from tiltyard.evaluation._store.records import EpisodeRecord
from tiltyard.evaluation._store.store import Store

_T = TypeVar("_T")


class _EntryKey(NamedTuple):
    name: str
    world: str
    task_id: str


@dataclass(slots=True, kw_only=True)
class PairedTask:
    """One agent's episodes on one task, as played in both runs."""

    name_before: str
    name: str
    world: str
    task_id: str
    before: list[bool] = field(default_factory=list)  # without pairs on impossible instances
    after: list[bool] = field(default_factory=list)
    instances: list[str] = field(default_factory=list)  # of the first run
    new_errors: int = 0
    fixed_errors: int = 0
    error: str | None = None  # the first new one

    @property
    def gain(self) -> int:
        return sum(self.after) - sum(self.before)


@dataclass(slots=True)
class AgentPair:
    """An agent of each run, with their episodes, and a count of how those differ otherwise."""

    before: str
    after: str
    impossible: Sequence[Container[str]]  # the instances that each run's prover found so
    tasks: list[PairedTask] = field(default_factory=list)
    mismatches: Counter[str] = field(default_factory=Counter)
    uncompared: int = 0  # episodes of the first run

    def add(self, task: PairedTask, old: list[EpisodeRecord], new: list[EpisodeRecord]) -> None:
        matched = _match(old, new, lambda episode: episode.seed, lambda episode: None)
        matched = [(was, now) for was, now in matched if None not in (was.passed, now.passed)]
        for was, now in matched:
            self._note(was, now)
            if not self._is_ruled_out(was, now):
                task.before.append(bool(was.passed))
                task.after.append(bool(now.passed))
                task.instances.append(was.instance)
            if now.error and not was.error:
                task.new_errors += 1
                task.error = task.error or now.error
            task.fixed_errors += bool(was.error and not now.error)
        self.uncompared -= len(matched)
        surplus = max(len(new) - len(old), 0)
        self.mismatches["are only in the second run, and are left out"] += surplus
        if matched:
            self.tasks.append(task)

    def notes(self) -> Iterator[str]:
        name = self.after if self.before == self.after else f"{self.before}={self.after}"
        if not self.tasks:
            yield f"{name}: no episode was played in both runs."
        for mismatch, count in self.mismatches.items():
            if count:
                yield f"{name}: episodes that {mismatch}: {count:,}."

    def _is_ruled_out(self, was: EpisodeRecord, now: EpisodeRecord) -> bool:
        """A change of options that makes a task impossible, or possible, is a change to count."""
        verdicts = was.instance in self.impossible[0], now.instance in self.impossible[1]
        return any(verdicts) if was.instance == now.instance else all(verdicts)

    def _note(self, was: EpisodeRecord, now: EpisodeRecord) -> None:
        if was.seed != now.seed:
            self.mismatches["have other seeds, and are paired by number"] += 1
        if was.options != now.options:
            changes = (
                f"{key} {was.options.get(key)} to {now.options.get(key)}"
                for key in {**was.options, **now.options}
                if was.options.get(key) != now.options.get(key)
            )
            self.mismatches[f"were played under other options ({', '.join(changes)})"] += 1


def diff_rows(before: Path, after: Path, agents: Sequence[str] = ()) -> list[dict[str, Any]]:
    """Return rows of each `kind`: regression, gain, error, then agent, then note."""
    with Store.open(before) as old, Store.open(after) as new:
        names = pair_agents(old.about()["agents"], new.about()["agents"], agents)
        found, notes = pair_episodes(old, new, names)
        if not any(pairs.tasks for pairs in found):
            cause = f"{before} and {after} have no episode in common."
            fix = "Play the agents on the same tasks, with the same --sample and --seed."
            if any({"difficulty", "split"} & s.about()["settings"].keys() for s in (old, new)):
                fix += " Any --difficulty or --split must agree too."
            said = [cause, "Tasks are paired by their meaning.", *_other_versions(old, new), fix]
            raise InputError(" ".join(said))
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
    tested = [row for row in summaries if row["episodes"]]
    for row, adjusted in zip(tested, holm([row["p_value"] for row in tested]), strict=True):
        row |= {"p_adjusted": adjusted, "significant": adjusted < ALPHA}
    for row, pairs in zip(summaries, found, strict=True):
        notes += _caveats(row, pairs)
    changes = [row for pairs in found for row in _changes(pairs)]
    counted = [*((note, 0) for note in notes), *gaps]
    remarks = [{"kind": "note", "note": note, "uncompared": count} for note, count in counted]
    return [*changes, *summaries, *remarks]


def _uncompared(old: Store, found: Sequence[AgentPair]) -> Iterator[tuple[str, int]]:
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


def _other_versions(old: Store, new: Store) -> Iterator[str]:
    was, now = (store.about().get("versions", {}) for store in (old, new))
    changed = [f"{n} {was[n]} and {now[n]}" for n in was if now.get(n, was[n]) != was[n]]
    if changed:
        yield f"The runs were made with other versions: {'; '.join(changed)}."


def _caveats(row: dict[str, Any], pairs: AgentPair) -> Iterator[str]:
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


def _changes(pairs: AgentPair) -> Iterator[dict[str, Any]]:
    """Yield the tasks that got worse, the worst first, then the better, then new errors."""
    moved = sorted((t for t in pairs.tasks if t.gain), key=lambda t: (t.gain > 0, -abs(t.gain)))
    for task in moved:
        yield _task_row("gain" if task.gain > 0 else "regression", pairs, task)
    for task in pairs.tasks:
        if task.new_errors:
            yield _task_row("error", pairs, task)


def _task_row(kind: str, pairs: AgentPair, task: PairedTask) -> dict[str, Any]:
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


def _summary(pairs: AgentPair, units: Units) -> dict[str, Any]:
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


def pair_agents(
    old: Sequence[str], new: Sequence[str], wanted: Sequence[str]
) -> list[tuple[str, str]]:
    """Return the names to compare. By default those that both runs have."""
    if wanted:
        return list(dict.fromkeys(_named_pair(text.strip(), old, new) for text in wanted))
    if len(old) == len(new) == 1:
        return [(old[0], new[0])]
    shared = [(name, name) for name in new if name in old]
    if not shared:
        cause = f"the runs have no agent in common: {', '.join(old)} against {', '.join(new)}."
        raise InputError(f"{cause} Say which to compare, as in --agent {old[0]}={new[0]}.")
    return shared


def _named_pair(text: str, old: Sequence[str], new: Sequence[str]) -> tuple[str, str]:
    """Read `A` or `A=B`, where a name may hold `=` itself."""
    splits = [(text[:n].strip(), text[n + 1 :].strip()) for n, c in enumerate(text) if c == "="]
    readings = [(text, text), *splits]
    for first, second in readings:
        if first in old and second in new:
            return first, second
    first, second = next((pair for pair in readings if pair[0] in old), readings[-1])
    which, name, known = ("second", second, new) if first in old else ("first", first, old)
    raise InputError(f"the {which} run has no agent named {name!r}. {suggest(name, known)}")


def pair_episodes(
    old: Store, new: Store, agents: Sequence[tuple[str, str]]
) -> tuple[list[AgentPair], list[str]]:
    """Pair tasks by meaning, preferring the same name, and episodes by seed, or else in order."""
    listed = [_list_tasks(store) for store in (old, new)]
    tasks = _match(listed[0], listed[1], lambda task: task, lambda task: task[1:])
    impossible = [
        {proof.instance for proof in store.proofs() if proof.prover_kind == "impossible"}
        for store in (old, new)
    ]
    found = [AgentPair(a, b, impossible, uncompared=old.count_episodes(a)) for a, b in agents]
    for was, now in tasks:
        before, after = _by_agent(old, was.name), _by_agent(new, now.name)
        for pairs in found:
            task = PairedTask(name_before=was.name, **now._asdict())
            pairs.add(task, before[pairs.before], after[pairs.after])
    notes = [*_unpaired(listed[0], listed[1], tasks, new), *_imported(old, new, agents)]
    return found, notes + [note for pairs in found for note in pairs.notes()]


def _list_tasks(store: Store) -> list[_EntryKey]:
    """List the entries under today's ids, which another version may have computed otherwise."""
    entries = list(store.entries())
    ids = {entry.task_id: entry.task_id for entry in entries}
    if store.about().get("versions", {}).get("tiltyard") != __version__:
        for stored in ids:
            with suppress(InputError):  # its world may not be installed
                ids[stored] = store.task(stored).id
    return [_EntryKey(entry.name, entry.world, ids[entry.task_id]) for entry in entries]


def _by_agent(store: Store, entry: str) -> dict[str, list[EpisodeRecord]]:
    episodes = defaultdict(list)
    for episode in store.episodes(entry=entry, with_actions=False):
        episodes[episode.agent].append(episode)
    return episodes


def _match(
    old: Sequence[_T], new: Sequence[_T], *keys: Callable[[_T], Hashable]
) -> list[tuple[_T, _T]]:
    """Pair items that agree in the first key, then of the rest those that agree in the next."""
    partners: dict[int, int] = {}  # an index into `old`, by index into `new`
    for key in keys:
        taken, waiting = set(partners.values()), defaultdict(list)
        for index in reversed(range(len(old))):
            if index not in taken:
                waiting[key(old[index])].append(index)
        for index, item in enumerate(new):
            if index not in partners and (free := waiting.get(key(item))):
                partners[index] = free.pop()
    return [(old[partners[index]], item) for index, item in enumerate(new) if index in partners]


def _unpaired(
    old: list[_EntryKey],
    new: list[_EntryKey],
    paired: list[tuple[_EntryKey, _EntryKey]],
    store: Store,
) -> Iterator[str]:
    gone = {task.name for task in old} - {was.name for was, _ in paired}
    added = {task.name for task in new} - {now.name for _, now in paired}
    groups = {
        "with the same name but other content": gone & added,
        "only in the first run": gone - added,
        "only in the second run": added - gone,
    }
    for what, names in groups.items():
        if names:
            yield f"Tasks {what} are left out: {len(names):,}, such as {min(names)}."
    episodes = (e for name in added for e in store.episodes(entry=name, with_actions=False))
    if errors := sum(episode.error is not None for episode in episodes):
        yield f"Errors in the second run, on tasks that are left out: {errors:,}."


def _imported(old: Store, new: Store, agents: Sequence[tuple[str, str]]) -> Iterator[str]:
    for side, (which, store) in enumerate((("first", old), ("second", new))):
        imports = store.about().get("imports", ())
        for name in dict.fromkeys(pair[side] for pair in agents if pair[side] in imports):
            yield f"{name} was imported into the {which} run: its random parts may have differed."
