"""Pairing the agents, tasks and episodes of two runs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from tiltyard.core._errors import InputError, suggest
from tiltyard.core._version import __version__
from tiltyard.evaluation._store.records import EpisodeRecord
from tiltyard.evaluation._store.store import Store

_T = TypeVar("_T")


class _Listed(NamedTuple):
    name: str
    world: str
    task_id: str


class _RuledOut(NamedTuple):
    """The instances that each run's prover found impossible."""

    before: Container[str]
    after: Container[str]

    def covers(self, was: EpisodeRecord, now: EpisodeRecord) -> bool:
        """A change of options that makes a task impossible, or possible, is a change to count."""
        verdicts = was.instance in self.before, now.instance in self.after
        return any(verdicts) if was.instance == now.instance else all(verdicts)


@dataclass(slots=True, kw_only=True)
class TaskPairs:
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
class Pairs:
    """An agent of each run, with their episodes, and a count of all that is odd about those."""

    before: str
    after: str
    tasks: list[TaskPairs] = field(default_factory=list)
    oddities: Counter[str] = field(default_factory=Counter)
    uncompared: int = 0  # episodes of the first run

    def add(
        self,
        task: TaskPairs,
        old: list[EpisodeRecord],
        new: list[EpisodeRecord],
        ruled_out: _RuledOut,
    ) -> None:
        matched = _match(old, new, lambda episode: episode.seed, lambda episode: None)
        matched = [(was, now) for was, now in matched if None not in (was.passed, now.passed)]
        for was, now in matched:
            self._note(was, now)
            if not ruled_out.covers(was, now):
                task.before.append(bool(was.passed))
                task.after.append(bool(now.passed))
                task.instances.append(was.instance)
            if now.error and not was.error:
                task.new_errors += 1
                task.error = task.error or now.error
            task.fixed_errors += bool(was.error and not now.error)
        self.uncompared -= len(matched)
        self.oddities["are only in the second run, and are left out"] += max(len(new) - len(old), 0)
        if matched:
            self.tasks.append(task)

    def notes(self) -> Iterator[str]:
        name = self.after if self.before == self.after else f"{self.before}={self.after}"
        if not self.tasks:
            yield f"{name}: no episode was played in both runs."
        for oddity, count in self.oddities.items():
            if count:
                yield f"{name}: episodes that {oddity}: {count:,}."

    def _note(self, was: EpisodeRecord, now: EpisodeRecord) -> None:
        if was.seed != now.seed:
            self.oddities["have other seeds, and are paired by number"] += 1
        if was.options != now.options:
            changes = (
                f"{key} {was.options.get(key)} to {now.options.get(key)}"
                for key in {**was.options, **now.options}
                if was.options.get(key) != now.options.get(key)
            )
            self.oddities[f"were played under other options ({', '.join(changes)})"] += 1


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
) -> tuple[list[Pairs], list[str]]:
    """Pair tasks by meaning, preferring the same name, and episodes by seed, or else in order."""
    listed = [_list_tasks(store) for store in (old, new)]
    tasks = _match(listed[0], listed[1], lambda task: task, lambda task: task[1:])
    found = [Pairs(was, now, uncompared=old.count_episodes(was)) for was, now in agents]
    ruled_out = _RuledOut(*map(_impossible_instances, (old, new)))
    for was, now in tasks:
        before, after = _by_agent(old, was.name), _by_agent(new, now.name)
        for pairs in found:
            task = TaskPairs(name_before=was.name, **now._asdict())
            pairs.add(task, before[pairs.before], after[pairs.after], ruled_out)
    notes = [*_unpaired(listed[0], listed[1], tasks, new), *_imported(old, new, agents)]
    return found, notes + [note for pairs in found for note in pairs.notes()]


def _list_tasks(store: Store) -> list[_Listed]:
    """List the entries under today's ids, which another version may have computed otherwise."""
    entries = list(store.entries())
    ids = {entry.task_id: entry.task_id for entry in entries}
    if store.about().get("versions", {}).get("tiltyard") != __version__:
        for stored in ids:
            with suppress(InputError):  # its world may not be installed
                ids[stored] = store.task(stored).id
    return [_Listed(entry.name, entry.world, ids[entry.task_id]) for entry in entries]


def _impossible_instances(store: Store) -> set[str]:
    return {proof.instance for proof in store.proofs() if proof.prover_kind == "impossible"}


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
    old: list[_Listed], new: list[_Listed], paired: list[tuple[_Listed, _Listed]], store: Store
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
