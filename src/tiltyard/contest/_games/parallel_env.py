"""Any game as a PettingZoo parallel environment."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium import Space
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from tiltyard.contest._games.game import GameConfig
from tiltyard.contest._games.observer import AgentObserver, Observation
from tiltyard.contest._games.picture import FrameRecorder
from tiltyard.contest._games.sensors import sense
from tiltyard.core._errors import InputError
from tiltyard.core._picture import render

Step = tuple[
    dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], dict[str, Any]
]


class GameEnv(ParallelEnv):  # type: ignore[misc]
    """A step is one decision. An agent's rewards add up to minus its fitness."""

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array"], "is_parallelizable": True}

    def __init__(
        self, config: GameConfig, options: Mapping[str, Any], render_mode: str | None
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise InputError(f"render_mode is {render_mode!r}. Give 'rgb_array' or None.")
        self.render_mode = render_mode
        self._config, self._options = config, options
        self._seeds = np.random.default_rng()
        self._start(0)
        name, fps = f"{config.game}_v{self._game.version}", 1 / config.decision_s
        self.metadata = self.metadata | {"name": name, "render_fps": fps}  # type: ignore[misc]
        self.possible_agents = list(self._observers)
        self.agents: list[str] = []
        self._spaces = {name: observer.spaces() for name, observer in self._observers.items()}

    def observation_space(self, agent: str) -> Space[Any]:
        return self._spaces[agent][0]

    def action_space(self, agent: str) -> Space[Any]:
        return self._spaces[agent][1]

    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[dict[str, Observation], dict[str, Any]]:
        """Start the match that `contest play --seed` does, or without a seed a further one."""
        if seed is not None:
            self._seeds = np.random.default_rng(abs(seed))
        self._start(int(self._seeds.integers(2**31 - 1) if seed is None else seed))
        self.agents = list(self.possible_agents)
        self._fitness = dict.fromkeys(self.agents, 0.0)
        return self._observe(), {name: {} for name in self.agents}

    def step(self, actions: Mapping[str, Any]) -> Step:
        if not self.agents:
            return {}, {}, {}, {}, {}
        game = self._game
        for name in self.agents:
            self._observers[name].act(actions.get(name, {}))
        game.advance()
        observations = self._observe()
        is_late = game.steps >= self._config.steps
        rewards, ended, infos = {}, {}, {}
        for name in self.agents:
            agent = self.possible_agents.index(name)
            terms = game.terms(agent)
            fitness = sum(terms.values())
            rewards[name], self._fitness[name] = self._fitness[name] - fitness, fitness
            ended[name] = (game.is_over and not is_late) or not game.bodies[agent].is_present
            infos[name] = {"terms": terms}
        truncated = {name: is_late and not ended[name] for name in self.agents}
        self.agents = [name for name in self.agents if not (ended[name] or truncated[name])]
        return observations, rewards, ended, truncated, infos

    def render(self) -> NDArray[np.uint8] | None:
        return np.array(render(FrameRecorder(self._game).drawing())) if self.render_mode else None

    def _start(self, seed: int) -> None:
        self._game = self._config.start(self._config.environments[0], seed)
        lineup = self._game.lineup
        per_team = lineup.team_size * lineup.roles
        self._observers: dict[str, AgentObserver] = {}
        for agent in range(lineup.agents):
            name = f"team{agent // per_team}_{agent % per_team}"
            self._observers[name] = AgentObserver(self._game, agent, self._options)

    def _observe(self) -> dict[str, Observation]:
        sense(self._game.scene)
        return {name: self._observers[name].observe() for name in self.agents}
