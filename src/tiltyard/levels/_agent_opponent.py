"""Any agent that a run takes, as the opponent of an evolution."""

from collections.abc import Mapping
from contextlib import closing, suppress
from typing import Any

from tiltyard.agents._faults import AgentError
from tiltyard.agents._naming import name_agents
from tiltyard.agents._player import Player
from tiltyard.agents._supervisor import SupervisedPlayer, compare_data, set_up
from tiltyard.core._errors import InputError
from tiltyard.core._options import seconds, whole
from tiltyard.core._redaction import redact
from tiltyard.core._task import Task
from tiltyard.core._world import Options
from tiltyard.levels._opponent import Attempt

MAX_EPISODES = 10_000


class AgentOpponent:
    name: str
    options: Options
    _player: Player | SupervisedPlayer
    _facts: dict[str, Any]

    def __init__(
        self, agent: Any, sample: Task, *, env: Options, episodes: int, timeout_s: float
    ) -> None:
        """Try the agent out on a sample, so that one that cannot start is refused at once."""
        self.episodes = whole("episodes", episodes, 1, MAX_EPISODES)
        self.timeout_s = timeout_s = seconds("timeout", timeout_s)
        (name, agent), *others = name_agents(agent).items()
        if others:
            raise InputError("levels are evolved against one agent at a time. Name one.")
        self.name, self._sample = redact(name), sample
        setup = set_up(name, agent, sample.world, [sample], env=env, timeout_s=timeout_s)
        self._player, self.options, self._facts = setup
        self.close()  # so that it can be sent to workers

    def attempt(self, task: Task, seed: int) -> Attempt:
        outcome = self._player.play(task, seed, self.options)
        if outcome.passed is None:
            cause = f"an episode could not be played, so its batch is not stored. {outcome.error}"
            raise InputError(f"{cause}\nRepeat the command to play it.")
        reward = outcome.reward or 0.0
        return Attempt(outcome.passed, reward, outcome.steps, outcome.error, outcome.data_files)

    def compare_data(self, stored: Mapping[str, str]) -> list[str]:
        if not stored:
            return []
        with closing(self._player) as player:
            with suppress(AgentError, InputError):  # starting shows which files it picks now
                player.prepare(self._sample, self.options)
            return compare_data(self.name, player, stored)

    def identity(self) -> dict[str, Any]:
        return self._facts | {"episodes": self.episodes}

    def close(self) -> None:
        self._player.close()
