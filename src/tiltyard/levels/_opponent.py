"""Evolving against an agent: its episodes on a level, and the fitness that they give."""

import math
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from statistics import fmean
from typing import Any

from tiltyard.agents._faults import AgentError
from tiltyard.agents._model_settings import is_model
from tiltyard.agents._naming import name_agents
from tiltyard.agents._player import EpisodeResult
from tiltyard.agents._supervisor import set_up
from tiltyard.core._errors import InputError
from tiltyard.core._options import seconds, whole
from tiltyard.core._redaction import redact
from tiltyard.core._registry import load_world
from tiltyard.core._source import Source
from tiltyard.core._task import Task
from tiltyard.core._world import Options
from tiltyard.levels._archive import LOST, UNBEATABLE, LevelEvaluation, episode_seed
from tiltyard.levels._settings import ARCHIVE_BUDGET
from tiltyard.worlds.mario._options import GAME

MAX_EPISODES = 10_000
MEASURES = ("agent_losses", "agent_reward", "agent_steps")


class Opponent:
    """Any agent that a run takes. Once closed it can be pickled, and used again."""

    def __init__(
        self, agent: Any, sample: Task, *, env: Options, episodes: int, timeout_s: float
    ) -> None:
        """Try the agent out on a sample, so that one that cannot start is refused at once."""
        self.episodes = whole("episodes", episodes, 1, MAX_EPISODES)
        self.timeout_s = timeout_s = seconds("timeout", timeout_s)
        (name, agent), *others = name_agents(agent).items()
        if others:
            raise InputError("levels are evolved against one agent at a time. Name one.")
        if isinstance(agent, str) and is_model(agent.strip()):
            fix = "Use `tiltyard probe`, which stores each reply, or run it on an archive's levels."
            raise InputError(f"levels are not evolved against a language model. {fix}")
        self.name, self._sample = redact(name), _as_exported(sample)
        setup = set_up(name, agent, sample.world, [self._sample], env=env, timeout_s=timeout_s)
        self._player, self.options, self._facts = setup
        self.close()  # so that it can be sent to workers

    def score(self, level: LevelEvaluation, seed: int, to_beat: float) -> LevelEvaluation:
        """Prove a level, and play it until the agent wins, or it cannot be fitter than `to_beat`.

        A level that is won is the fitter the more losses and wasted steps that took. One that is
        always lost is the fitter the less far the agent got at best.
        """
        level = level._replace(measures=level.measures | dict.fromkeys(MEASURES, math.nan))
        # Evolution's own verdict on a Mario level is the tile model's, which the game may overturn.
        is_game = self.options.get("physics") == GAME
        if level.verdict != "solvable" and not is_game:
            return level._replace(fitness=UNBEATABLE)
        if to_beat >= _lost_fitness(0.0):
            return level._replace(fitness=math.nan)
        task = _as_exported(level.make_task())
        seeds = [episode_seed(seed, task, number) for number in range(self.episodes)]
        budget = ARCHIVE_BUDGET if is_game else None
        verdict = load_world(task.world).solve(task, seeds[0], self.options, budget)
        level = level._replace(verdict=verdict.kind)
        if verdict.solution is None:
            return level._replace(fitness=UNBEATABLE)
        played, rewards = list[EpisodeResult](), list[float]()
        for own_seed in seeds:
            played.append(last := self.play(task, own_seed))
            rewards.append(last.reward or 0.0)
            if last.passed:
                waste = 1 - len(verdict.solution) / last.steps
                fitness = LOST * (len(played) - 1 + waste) / len(seeds)
                break
            if (fitness := _lost_fitness(max(rewards))) <= to_beat:
                return level._replace(fitness=math.nan, episodes=played)
        figures = sum(not e.passed for e in played), fmean(rewards), fmean(e.steps for e in played)
        measures = level.measures | dict(zip(MEASURES, figures, strict=True))
        return level._replace(fitness=fitness, measures=measures, episodes=played)

    def play(self, task: Task, seed: int) -> EpisodeResult:
        """Play an episode. Raise an InputError if something other than the agent fails."""
        result = self._player.play(task, seed, self.options)
        if result.passed is None:
            cause = f"an episode could not be played, so its batch is not stored. {result.error}"
            raise InputError(f"{cause}\nRepeat the command to play it.")
        return result

    def compare_data(self, stored: Mapping[str, str]) -> list[str]:
        """Name the agent's files that no longer have these hashes."""
        if not stored:
            return []
        with closing(self._player) as player:
            with suppress(AgentError, InputError):  # starting shows which files it picks now
                player.prepare(self._sample, self.options)
            return player.data_changes(self.name, stored)

    def identity(self) -> dict[str, Any]:
        """Return what must be the same for an evolution to be resumed."""
        return self._facts | {"episodes": self.episodes}

    def close(self) -> None:
        self._player.close()


def _as_exported(task: Task) -> Task:
    """Return the very task that a user will read from the level's file."""
    world = load_world(task.world)
    return world.read(Source(world.write(task), Path(f"level{world.suffixes[0]}")))[0]


def _lost_fitness(reward: float) -> float:
    """In both games the reward is the fraction of the way to the goal that was paid for."""
    return LOST + 1 - min(max(reward, 0.0), 1.0)
