"""Evolving against an agent: what is asked of it, and the fitness that its episodes give."""

import math
from collections.abc import Mapping
from statistics import fmean
from typing import Any, NamedTuple, Protocol

from tiltyard.core._identity import derive_seed
from tiltyard.core._registry import load_world
from tiltyard.core._task import Task, VerdictKind
from tiltyard.core._world import Options

# A level's fitness is UNBEATABLE, then from 0 up to LOST if the agent ever wins it, then above.
UNBEATABLE, LOST = -1.0, 1.0
MEASURES = ("agent_losses", "agent_reward", "agent_steps")


class Attempt(NamedTuple):
    passed: bool
    reward: float  # in both games, the share of the way to the goal that was paid for
    steps: int  # valid actions
    error: str | None  # of the agent, which makes the episode a loss
    data_files: Mapping[str, str] = {}  # hashes of those that the agent has newly opened


class Opponent(Protocol):
    """An agent to evolve against. Once closed it can be pickled, and used again."""

    name: str
    options: Options  # of the environment
    episodes: int  # that it must all lose
    timeout_s: float

    def attempt(self, task: Task, seed: int) -> Attempt:
        """Play an episode. Raise an InputError if something other than the agent fails."""

    def compare_data(self, stored: Mapping[str, str]) -> list[str]:
        """Name the agent's files that no longer have these hashes."""

    def identity(self) -> dict[str, Any]:
        """Return what must be the same for an evolution to be resumed."""

    def close(self) -> None: ...


class Bout(NamedTuple):
    """What became of a level. One whose fitness is NaN cannot enter the archive."""

    verdict: VerdictKind
    fitness: float
    measures: dict[str, float] = dict.fromkeys(MEASURES, math.nan)
    attempts: tuple[Attempt, ...] = ()


def episode_seed(seed: int, task: Task, number: int) -> int:
    return derive_seed(seed, task.id, number)


def challenge(opponent: Opponent, task: Task, seed: int, to_beat: float) -> Bout:
    """Prove a level, and play it until the agent wins, or it cannot be fitter than `to_beat`.

    A level that is won is the fitter the more losses and wasted steps that took. One that is
    always lost is the fitter the less far the agent got at best.
    """
    if to_beat >= _lost_fitness(0.0):
        return Bout("unknown", math.nan)
    seeds = [episode_seed(seed, task, number) for number in range(opponent.episodes)]
    verdict = load_world(task.world).solve(task, seeds[0], opponent.options)
    if verdict.solution is None:
        return Bout(verdict.kind, UNBEATABLE)
    attempts: list[Attempt] = []
    for own_seed in seeds:
        last = opponent.attempt(task, own_seed)
        attempts.append(last)
        if last.passed:
            waste = 1 - len(verdict.solution) / last.steps
            fitness = LOST * (len(attempts) - 1 + waste) / len(seeds)
            break
        fitness = _lost_fitness(max(attempt.reward for attempt in attempts))
        if fitness <= to_beat:
            return Bout("solvable", math.nan, attempts=tuple(attempts))
    losses = sum(not attempt.passed for attempt in attempts)
    figures = losses, fmean(a.reward for a in attempts), fmean(a.steps for a in attempts)
    return Bout("solvable", fitness, dict(zip(MEASURES, figures, strict=True)), tuple(attempts))


def _lost_fitness(reward: float) -> float:
    return LOST + 1 - min(max(reward, 0.0), 1.0)
