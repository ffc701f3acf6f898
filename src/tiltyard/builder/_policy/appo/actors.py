"""Actors: processes that play with the latest weights they were sent, while the learner learns."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.utils import vector_to_parameters

from tiltyard.builder._policy.appo.config import AppoConfig
from tiltyard.builder._policy.appo.envs import Pair, SubtaskEnvs
from tiltyard.builder._policy.appo.networks import ActorCritic
from tiltyard.builder._policy.observations import Floats, Observation
from tiltyard.runtime._process import WorkerSpec
from tiltyard.training._actor_pool import ActorPool


class PolicyUpdate(NamedTuple):
    weights: Floats  # all parameters, flattened
    version: int  # the learner's updates so far
    stage: int


class RolloutBatch(NamedTuple):
    """Arrays are (time, n, ...). The first two have one more step, to take a value from."""

    obs: Observation
    is_first: NDArray[np.bool_]
    moves: NDArray[np.int64]
    log_probs: Floats  # of those moves
    values: Floats
    rewards: Floats
    good_moves: NDArray[np.bool_]  # (time, n, MOVES), all false without a teacher
    hidden_state: Floats  # (n, size), before the first step


class ActorReport(NamedTuple):
    rollout: RolloutBatch
    version: int
    stage: int
    counts: Counter[str]
    cpu_s: float  # since the last report, or since the process began


class Actor:
    def __init__(self, config: AppoConfig, tasks: Sequence[Pair], seed: int, stage: int) -> None:
        self._length = config.rollout
        self._envs = SubtaskEnvs(config, tasks, seed, stage)
        self._network = ActorCritic(config.network, config.width, config.channels)
        self._random = np.random.default_rng([seed, 1])
        self._hidden = torch.zeros(config.environments, self._network.hidden_size)
        self._obs, self._is_first = self._envs.observation(), np.ones(config.environments, bool)
        self._cpu_s = 0.0

    @torch.no_grad()
    def play(self, update: PolicyUpdate) -> ActorReport:
        envs, hidden = self._envs, self._hidden.numpy()
        vector_to_parameters(torch.tensor(update.weights), self._network.parameters())
        envs.stage, envs.counts = update.stage, Counter()
        obs, firsts, steps = [self._obs], [self._is_first], []
        for _ in range(self._length):
            moves, log_probs, values = self._sample()
            good_moves = envs.good_moves
            rewards, self._is_first = envs.step(moves)
            self._obs = envs.observation()
            obs.append(self._obs)
            firsts.append(self._is_first)
            steps.append((moves, log_probs, values, rewards, good_moves))
        stacked = {name: np.stack([each[name] for each in obs]) for name in self._obs}
        played = map(np.stack, zip(*steps, strict=True))
        rollout = RolloutBatch._make([stacked, np.stack(firsts), *played, hidden])
        before, self._cpu_s = self._cpu_s, time.process_time()
        return ActorReport(rollout, update.version, update.stage, envs.counts, self._cpu_s - before)

    def _sample(self) -> tuple[NDArray[np.int64], Floats, Floats]:
        obs = {name: torch.from_numpy(each)[None] for name, each in self._obs.items()}
        is_first = torch.from_numpy(self._is_first)[None]
        logits, values, self._hidden = self._network(obs, self._hidden, is_first)
        log_probs = logits[0].T.log_softmax(0).numpy()
        totals = np.exp(log_probs).cumsum(axis=0)
        moves = (totals < self._random.random(len(is_first[0])) * totals[-1]).sum(axis=0)
        return moves, log_probs[moves, np.arange(len(moves))], values[0].numpy()


def start_actors(
    config: AppoConfig, tasks: Sequence[Pair], seeds: Sequence[int], update: PolicyUpdate
) -> ActorPool:
    """Return the actors' processes, each at work on its first rollout."""
    pool = ActorPool(WorkerSpec.of(_start_actor, config, tasks, s, update.stage) for s in seeds)
    pool.send("play", update)
    return pool


def _start_actor(*arguments: Any) -> Actor:
    torch.set_num_threads(1)
    return Actor(*arguments)
