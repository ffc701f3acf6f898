"""A run's episodes as columns, and their summary by agent and verdict."""

import json
import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._task import Ending
from tiltyard.core._world import default_instance_key
from tiltyard.evaluation._analysis.statistics import Codes, Flags, Rate, pass_rate
from tiltyard.evaluation._runs.study import SUITE_LABEL
from tiltyard.evaluation._store.records import Entry, EpisodeRecord, Proof
from tiltyard.evaluation._store.store import Store

VERDICTS = ("solvable", "impossible", "unknown")
# An entry is `mixed` if its seeds got different verdicts, and `unplayed` if it has no episode.
STANDINGS = (*VERDICTS, "mixed", "unplayed")


class Units:
    """Numbers the units of a run by instance key. Each distinct instance is one, except that:

    - Tasks drawn with `--sample` stand for their template, so each is a cluster of its instances.
    - Where a world gives every seed a key of its own, instances count as distinct only if their
      proofs or features differ.
    """

    def __init__(self, store: Store) -> None:
        self._sampled = _sampled_tasks(store)
        self._numbers: dict[Hashable, int] = {}
        self._by_instance: dict[str, int] = {}

    def add(self, proof: Proof) -> None:
        unit: Hashable = proof.instance
        if proof.task_id in self._sampled:
            unit = proof.task_id
        elif proof.instance == default_instance_key(proof.task_id, proof.seed, proof.options):
            solution = None if proof.found_kind else proof.verdict.solution
            unit = proof.task_id, json.dumps([proof.prover_kind, solution, proof.features])
        self._by_instance[proof.instance] = self._numbers.setdefault(unit, len(self._numbers))

    def __getitem__(self, instance: str) -> int:
        if instance not in self._by_instance:  # it has no proof
            self._by_instance[instance] = self._numbers.setdefault(instance, len(self._numbers))
        return self._by_instance[instance]


def _sampled_tasks(store: Store) -> set[str]:
    settings = store.about().get("settings", {})
    if not any(part.get("sample") for part in (settings, *settings.get("suites", {}).values())):
        return set()
    by_template = defaultdict(set)
    for entry in store.entries():
        suite = settings.get("suites", {}).get(entry.labels.get(SUITE_LABEL), settings)
        if suite.get("sample") and "template" in entry.labels:
            by_template[entry.origin].add(entry.task_id)
    return {task for tasks in by_template.values() if len(tasks) > 1 for task in tasks}


@dataclass(frozen=True, slots=True, kw_only=True)
class BoundedRate:
    """A pass rate on the played episodes, and the range that the unplayed ones leave open."""

    rate: Rate | None  # None if no episode counts towards it
    unplayed: int

    @property
    def bounds(self) -> tuple[float, float]:
        """The rate if all unplayed episodes fail, and if all pass."""
        passes, played = (self.rate.passes, self.rate.episodes) if self.rate else (0, 0)
        total = played + self.unplayed
        return passes / total, (passes + self.unplayed) / total


@dataclass(frozen=True, slots=True, kw_only=True)
class AgentSummary:
    name: str
    headline: BoundedRate  # without the instances that are proved impossible
    on_all: BoundedRate
    errors: int  # failed episodes that ended in the agent's error
    never_acted: bool  # it gave no valid action in any episode


@dataclass(frozen=True, slots=True, kw_only=True)
class RunSummary:
    agents: tuple[AgentSummary, ...]  # in the run's order
    verdicts: dict[str, int]  # entries, by each of STANDINGS
    episodes: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Outcomes:
    """A run's episodes as columns, a row for each. Codes index the lists of names."""

    agents: list[str]
    entries: list[str]
    instances: list[str]
    worlds: list[str]
    endings: list[Ending | None]
    refuted: int  # instances that the prover called impossible, and an agent passed
    agent: Codes
    entry: Codes
    world: Codes
    instance: Codes
    task: Codes  # equal for entries that share a task id
    unit: Codes  # of the statistics: see `Units`
    number: Codes
    seed: Codes
    ending: Codes
    verdict: Codes  # an index into VERDICTS
    passed: Flags
    played: Flags  # false if something other than the agent failed
    ruled_out: Flags  # the prover itself found the instance impossible
    reward: NDArray[np.float64]  # NaN where none was measured
    steps: NDArray[np.float64]  # likewise
    errors: dict[int, str]  # by row
    missing: dict[str, int]  # planned episodes that the store lacks, by agent

    @classmethod
    def read(cls, store: Store) -> Self:
        agents = {name: code for code, name in enumerate(store.about()["agents"])}
        entries: dict[str, int] = {}
        task_ids: dict[str, int] = {}
        worlds: dict[str, int] = {}
        tasks, homes = array("q"), array("q")
        for listed in store.entries():
            entries[listed.name] = len(entries)
            homes.append(worlds.setdefault(listed.world, len(worlds)))
            tasks.append(task_ids.setdefault(listed.task_id, len(task_ids)))
        instances: dict[str, int] = {}
        endings: dict[Ending | None, int] = {}
        codes, measures, errors = array("q"), array("d"), {}
        for row, episode in enumerate(store.episodes(with_actions=False)):
            codes.extend((
                agents.setdefault(episode.agent, len(agents)),
                entries[episode.entry],
                instances.setdefault(episode.instance, len(instances)),
                episode.number,
                episode.seed,
                endings.setdefault(episode.ending, len(endings)),
                -1 if episode.passed is None else episode.passed,
            ))  # fmt: skip
            measures.extend(math.nan if x is None else x for x in (episode.reward, episode.steps))
            if episode.error is not None:
                errors[row] = episode.error
        verdicts, refuted = np.full(len(instances), VERDICTS.index("unknown")), 0
        ruled_out, units = np.zeros(len(instances), dtype=bool), Units(store)
        for proof in store.proofs():
            units.add(proof)
            refuted += proof.is_refuted
            if proof.instance in instances:
                verdicts[instances[proof.instance]] = VERDICTS.index(proof.verdict.kind)
                ruled_out[instances[proof.instance]] = proof.prover_kind == "impossible"
        agent, entry, instance, number, seed, ending, result = np.asarray(codes).reshape(-1, 7).T
        reward, steps = np.asarray(measures).reshape(-1, 2).T
        return cls(
            agents=list(agents),
            entries=list(entries),
            instances=list(instances),
            worlds=list(worlds),
            endings=list(endings),
            refuted=refuted,
            agent=agent,
            entry=entry,
            world=np.array(homes)[entry],
            instance=instance,
            task=np.array(tasks)[entry],
            unit=np.array([units[key] for key in instances], dtype=np.int64)[instance],
            number=number,
            seed=seed,
            ending=ending,
            verdict=verdicts[instance],
            passed=result == 1,
            played=result >= 0,
            ruled_out=ruled_out[instance],
            reward=reward,
            steps=steps,
            errors=errors,
            missing=count_missing(store),
        )

    def counted(self) -> Flags:
        """Return the episodes of the headline rates. No agent has a say in another's."""
        return self.played & ~self.ruled_out

    def solvable_failures(self) -> Flags:
        return self.has_verdict("solvable") & self.played & ~self.passed

    def records(self, store: Store, row: int) -> tuple[Entry, EpisodeRecord]:
        """Return a row's entry and episode, with its actions."""
        name, agent = self.entries[self.entry[row]], self.agents[self.agent[row]]
        [episode] = store.episodes(entry=name, agent=agent, number=int(self.number[row]))
        entry = store.entry(name)
        assert entry is not None
        return entry, episode

    def has_verdict(self, kind: str) -> Flags:
        return np.asarray(self.verdict == VERDICTS.index(kind))

    def trials(self) -> Codes:
        """Return a code that episodes share if they have the same entry and seed."""
        return self.entry * (int(self.number.max(initial=0)) + 1) + self.number

    def standings(self) -> Codes:
        """Return each entry's index into STANDINGS."""
        seen = np.zeros((len(self.entries), len(VERDICTS)), dtype=bool)
        seen[self.entry, self.verdict] = True
        kinds = seen.sum(axis=1)
        exceptions = [STANDINGS.index("unplayed"), STANDINGS.index("mixed")]
        return np.select([kinds == 0, kinds > 1], exceptions, seen.argmax(axis=1))


def count_missing(store: Store) -> dict[str, int]:
    """Return how many of each agent's episodes an unfinished run has yet to store."""
    about = store.about()
    if store.count_episodes() >= store.count_planned():
        return {}
    settings, planned = about["settings"], Counter[str]()
    own = [name for name in about["agents"] if name not in about.get("imports", ())]
    for entry in store.entries():
        suite = settings["suites"][entry.labels[SUITE_LABEL]] if "suites" in settings else settings
        for agent in suite[entry.world]["agents"] if "suites" in settings else own:
            planned[agent] += (suite.get("episodes") or 0) * len(settings.get("seeds", [0]))
    return {agent: max(count - store.count_episodes(agent), 0) for agent, count in planned.items()}


def summarise(outcomes: Outcomes) -> RunSummary:
    """Return each agent's pass rates, and how many entries got each verdict."""

    def score(agent: str, part: Flags) -> BoundedRate:
        played = part & outcomes.played
        unplayed = int(np.sum(part & ~played)) + outcomes.missing.get(agent, 0)
        return BoundedRate(
            rate=pass_rate(outcomes.passed[played], outcomes.unit[played]), unplayed=unplayed
        )

    has_error = np.zeros_like(outcomes.played)
    has_error[list(outcomes.errors)] = True
    agents = []
    for index, name in enumerate(outcomes.agents):
        own = outcomes.agent == index
        played = own & outcomes.played
        without_action = (has_error & (outcomes.steps == 0))[played]
        agents.append(
            AgentSummary(
                name=name,
                headline=score(name, own & ~outcomes.ruled_out),
                on_all=score(name, own),
                errors=int(np.sum(played & has_error)),
                never_acted=bool(played.any() and without_action.all()),
            )
        )
    counts = np.bincount(outcomes.standings(), minlength=len(STANDINGS)).tolist()
    verdicts = dict(zip(STANDINGS, counts, strict=True))
    return RunSummary(agents=tuple(agents), verdicts=verdicts, episodes=len(outcomes.agent))
