"""Any agent that a run takes, as the opponent of an evolution."""

from contextlib import closing
from numbers import Real
from typing import Any

from tiltyard.core._errors import InputError
from tiltyard.core._registry import load_world
from tiltyard.core._store import Store
from tiltyard.core._task import Task
from tiltyard.core._world import Options
from tiltyard.evaluation._agents.naming import locate, name_agents
from tiltyard.evaluation._agents.player import Player
from tiltyard.evaluation._agents.supervisor import SupervisedPlayer
from tiltyard.evaluation._runs.lineup import try_out
from tiltyard.evaluation._runs.runner import add_entry
from tiltyard.evolution._opponent import Attempt
from tiltyard.evolution._settings import whole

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
        if not isinstance(timeout_s, Real) or not timeout_s > 0:
            raise InputError(f"timeout is {timeout_s!r}. Give a number of seconds above 0.")
        (self.name, agent), *others = name_agents(agent).items()
        if others:
            raise InputError("levels are evolved against one agent at a time. Name one.")
        load_world(sample.world).read_options(env)  # so that the agent is not blamed for them
        code = locate(agent, sample.world)
        self._player = (Player if code.is_built_in else SupervisedPlayer)(code, timeout_s)
        with Store.draft() as draft, closing(self._player):
            add_entry(draft, sample, "")
            self.options, hashes = try_out(self.name, self._player, sample.world, env, draft)
        self._facts = {"target": code.target, "code": hashes}

    def attempt(self, task: Task, seed: int) -> Attempt:
        outcome = self._player.play(task, seed, self.options)
        steps = len(outcome.actions)
        return Attempt(bool(outcome.passed), outcome.reward or 0.0, steps, outcome.error)

    def identity(self) -> dict[str, Any]:
        return self._facts | {"options": self.options, "episodes": self.episodes}

    def close(self) -> None:
        self._player.close()
