"""A run's episodes as columns, and their summary by agent and verdict."""

import math
from array import array
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._store import Store
from tiltyard.evaluation._analysis.statistics import Codes, Flags, Rate, pass_rate

VERDICTS = ("solvable", "impossible", "unknown")
# An entry is `mixed` if its seeds got different verdicts, and `unplayed` if it has no episode.
STANDINGS = (*VERDICTS, "mixed", "unplayed")


@dataclass(frozen=True, slots=True, kw_only=True)
class AgentSummary:
    """A rate is None if no episode counts towards it. Errors count towards neither."""

    name: str
    on_solvable: Rate | None
    on_all: Rate | None
    errors: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Summary:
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
    distinct_tasks: int
    refuted: int  # instances that the prover called impossible, and an agent passed
    agent: Codes
    entry: Codes
    world: Codes
    instance: Codes
    task: Codes  # equal for entries that share a task id
    number: Codes
    seed: Codes
    verdict: Codes  # an index into VERDICTS
    passed: Flags
    finished: Flags  # false after an error
    reward: NDArray[np.float64]  # NaN where none was measured
    steps: NDArray[np.float64]  # likewise
    errors: dict[int, str]  # by row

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
        codes, measures, errors = array("q"), array("d"), {}
        for row, episode in enumerate(store.episodes(with_actions=False)):
            codes.extend((
                agents.setdefault(episode.agent, len(agents)),
                entries[episode.entry],
                instances.setdefault(episode.instance, len(instances)),
                episode.number,
                episode.seed,
                -1 if episode.passed is None else episode.passed,
            ))  # fmt: skip
            measures.extend(math.nan if x is None else x for x in (episode.reward, episode.steps))
            if episode.error is not None:
                errors[row] = episode.error
        verdicts, refuted = np.full(len(instances), VERDICTS.index("unknown")), 0
        for proof in store.proofs():
            refuted += proof.is_refuted
            if proof.instance in instances:
                verdicts[instances[proof.instance]] = VERDICTS.index(proof.verdict.kind)
        agent, entry, instance, number, seed, result = np.asarray(codes).reshape(-1, 6).T
        reward, steps = np.asarray(measures).reshape(-1, 2).T
        return cls(
            agents=list(agents),
            entries=list(entries),
            instances=list(instances),
            worlds=list(worlds),
            distinct_tasks=len(task_ids),
            refuted=refuted,
            agent=agent,
            entry=entry,
            world=np.array(homes)[entry],
            instance=instance,
            task=np.array(tasks)[entry],
            number=number,
            seed=seed,
            verdict=verdicts[instance],
            passed=result == 1,
            finished=result >= 0,
            reward=reward,
            steps=steps,
            errors=errors,
        )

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


def summarise(store: Store) -> Summary:
    """Return each agent's pass rates, and how many entries got each verdict."""
    return summarise_outcomes(Outcomes.read(store))


def summarise_outcomes(outcomes: Outcomes) -> Summary:
    agents = []
    solvable = outcomes.has_verdict("solvable")
    for index, name in enumerate(outcomes.agents):
        own = outcomes.agent == index
        finished = own & outcomes.finished
        on_solvable, on_all = (
            pass_rate(outcomes.passed[counted], outcomes.task[counted])
            for counted in (finished & solvable, finished)
        )
        errors = int(np.sum(own & ~finished))
        agents.append(
            AgentSummary(name=name, on_solvable=on_solvable, on_all=on_all, errors=errors)
        )
    counts = np.bincount(outcomes.standings(), minlength=len(STANDINGS)).tolist()
    verdicts = dict(zip(STANDINGS, counts, strict=True))
    return Summary(agents=tuple(agents), verdicts=verdicts, episodes=len(outcomes.agent))
