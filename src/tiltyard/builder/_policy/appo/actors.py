"""Actors: processes that play with the latest weights they were sent, while the learner learns."""

import os
import pickle
import queue
import threading
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from tiltyard.builder._policy.appo.config import AppoConfig
from tiltyard.builder._policy.appo.envs import Pair, SubtaskEnvs
from tiltyard.builder._policy.appo.networks import ActorCritic
from tiltyard.builder._policy.observations import Floats, Observation
from tiltyard.core._errors import InputError
from tiltyard.runtime._process import Child, take_standard_streams


class PolicyUpdate(NamedTuple):
    weights: Floats  # all parameters in a row
    version: int  # the learner's updates so far
    stage: int


class Rollout(NamedTuple):
    """Arrays are (time, n, ...). The first two have one more step, to take a value from."""

    obs: Observation
    is_first: NDArray[np.bool_]
    moves: NDArray[np.int64]
    log_probs: Floats  # of those moves
    values: Floats
    rewards: Floats
    hidden_state: Floats  # (n, size), before the first step


class ActorReport(NamedTuple):
    rollout: Rollout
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
        self._hidden_state = torch.zeros(config.environments, self._network.hidden_size)
        self._obs, self._is_first = (
            self._envs.observation(),
            np.ones(config.environments, bool),
        )
        self._cpu_s = 0.0

    @torch.no_grad()
    def play(self, update: PolicyUpdate) -> ActorReport:
        envs = self._envs
        torch.nn.utils.vector_to_parameters(
            torch.tensor(update.weights), self._network.parameters()
        )
        envs.stage, envs.counts = update.stage, Counter()
        hidden_state, obs, firsts, steps = (
            self._hidden_state.numpy(),
            [self._obs],
            [self._is_first],
            [],
        )
        for _ in range(self._length):
            moves, log_probs, values = self._choose()
            rewards, self._is_first = envs.step(moves)
            self._obs = envs.observation()
            obs.append(self._obs)
            firsts.append(self._is_first)
            steps.append((moves, log_probs, values, rewards))
        stacked = {name: np.stack([each[name] for each in obs]) for name in self._obs}
        moves, log_probs, values, rewards = map(np.stack, zip(*steps, strict=True))
        rollout = Rollout(
            stacked, np.stack(firsts), moves, log_probs, values, rewards, hidden_state
        )
        before, self._cpu_s = self._cpu_s, time.process_time()
        return ActorReport(rollout, update.version, update.stage, envs.counts, self._cpu_s - before)

    def _choose(self) -> tuple[NDArray[np.int64], Floats, Floats]:
        obs = {name: torch.from_numpy(each)[None] for name, each in self._obs.items()}
        is_first = torch.from_numpy(self._is_first)[None]
        logits, values, self._hidden_state = self._network(obs, self._hidden_state, is_first)
        log_probs = logits[0].T.log_softmax(0).numpy()
        totals = np.exp(log_probs).cumsum(axis=0)
        moves = (totals < self._random.random(len(is_first[0])) * totals[-1]).sum(axis=0)
        return moves, log_probs[moves, np.arange(len(moves))], values[0].numpy()


class ActorPool:
    """The actors' processes. Each has new orders as soon as its rollout is taken."""

    def __init__(self, size: int) -> None:
        self._arrivals: queue.SimpleQueue[tuple[Child, ActorReport | None]] = queue.SimpleQueue()
        self._children = [Child(_serve, environment={"OMP_NUM_THREADS": "1"}) for _ in range(size)]

    def start(
        self, config: AppoConfig, tasks: Sequence[Pair], seeds: Sequence[int], update: PolicyUpdate
    ) -> None:
        for child, seed in zip(self._children, seeds, strict=True):
            threading.Thread(target=self._listen, args=(child,), daemon=True).start()
            _send(child.input, (config, tasks, seed, update.stage))
        for child in self._children:  # apart, since each reads these only once it has compiled
            _send(child.input, update)

    def exchange(self, update: PolicyUpdate) -> ActorReport:
        """Take the oldest rollout, and send its actor off to make the next."""
        child, report = self._arrivals.get()
        if report is None:
            fix = "If memory ran out, lower actors or environments. The same command resumes."
            raise InputError(f"an actor {child.stop(patience_s=5)}. {fix}")
        _send(child.input, update)
        return report

    def close(self) -> None:
        for child in self._children:
            child.stop()

    def _listen(self, child: Child) -> None:
        with child.output, suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                self._arrivals.put((child, pickle.load(child.output)))
        self._arrivals.put((child, None))


def _serve() -> None:
    reading, writing = take_standard_streams()
    torch.set_num_threads(1)
    with suppress(EOFError, OSError), os.fdopen(reading, "rb") as inbox:
        outbox = os.fdopen(writing, "wb")
        actor = Actor(*pickle.load(inbox))
        while True:
            _send(outbox, actor.play(pickle.load(inbox)))


def _send(pipe: IO[bytes], message: Any) -> None:
    with suppress(OSError):  # the other end has gone, which its reader notices
        pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
        pipe.flush()
