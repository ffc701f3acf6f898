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

from tiltyard.builder._appo.config import Config
from tiltyard.builder._appo.lessons import Pair
from tiltyard.builder._appo.networks import Network
from tiltyard.builder._appo.school import School
from tiltyard.builder._policy.senses import Senses
from tiltyard.core._errors import InputError
from tiltyard.runtime._process import Child, take_standard_streams


class Orders(NamedTuple):
    weights: NDArray[np.float32]  # all parameters in a row
    version: int  # the learner's updates so far
    stage: int


class Rollout(NamedTuple):
    """Arrays are (time, n, ...). The first two have one more step, to take a value from."""

    senses: Senses
    is_first: NDArray[np.bool_]
    moves: NDArray[np.int64]
    log_chances: NDArray[np.float32]  # of those moves
    values: NDArray[np.float32]
    rewards: NDArray[np.float32]
    memory: NDArray[np.float32]  # (n, size), before the first step


class Delivery(NamedTuple):
    rollout: Rollout
    version: int
    stage: int
    counts: Counter[str]
    cpu_s: float  # since the last delivery, or since the process began


class Actor:
    def __init__(self, config: Config, tasks: Sequence[Pair], seed: int, stage: int) -> None:
        self._length = config.rollout
        self._school = School(config, tasks, seed, stage)
        self._network = Network(config.network, config.width, config.channels)
        self._random = np.random.default_rng([seed, 1])
        self._memory = torch.zeros(config.environments, self._network.memory_size)
        self._senses, self._is_first = self._school.senses(), np.ones(config.environments, bool)
        self._cpu_s = 0.0

    @torch.no_grad()
    def play(self, orders: Orders) -> Delivery:
        school = self._school
        torch.nn.utils.vector_to_parameters(
            torch.tensor(orders.weights), self._network.parameters()
        )
        school.stage, school.counts = orders.stage, Counter()
        memory, senses, firsts, steps = self._memory.numpy(), [self._senses], [self._is_first], []
        for _ in range(self._length):
            moves, log_chances, values = self._choose()
            rewards, self._is_first = school.step(moves)
            self._senses = school.senses()
            senses.append(self._senses)
            firsts.append(self._is_first)
            steps.append((moves, log_chances, values, rewards))
        stacked = {name: np.stack([each[name] for each in senses]) for name in self._senses}
        moves, log_chances, values, rewards = map(np.stack, zip(*steps, strict=True))
        rollout = Rollout(stacked, np.stack(firsts), moves, log_chances, values, rewards, memory)
        before, self._cpu_s = self._cpu_s, time.process_time()
        return Delivery(rollout, orders.version, orders.stage, school.counts, self._cpu_s - before)

    def _choose(self) -> tuple[NDArray[np.int64], NDArray[np.float32], NDArray[np.float32]]:
        senses = {name: torch.from_numpy(each)[None] for name, each in self._senses.items()}
        is_first = torch.from_numpy(self._is_first)[None]
        logits, values, self._memory = self._network(senses, self._memory, is_first)
        log_chances = logits[0].T.log_softmax(0).numpy()
        totals = np.exp(log_chances).cumsum(axis=0)
        moves = (totals < self._random.random(len(is_first[0])) * totals[-1]).sum(axis=0)
        return moves, log_chances[moves, np.arange(len(moves))], values[0].numpy()


class Troupe:
    """The actors' processes. Each has new orders as soon as its rollout is taken."""

    def __init__(self, size: int) -> None:
        self._arrivals: queue.SimpleQueue[tuple[Child, Delivery | None]] = queue.SimpleQueue()
        self._children = [Child(_serve, environment={"OMP_NUM_THREADS": "1"}) for _ in range(size)]

    def start(
        self, config: Config, tasks: Sequence[Pair], seeds: Sequence[int], orders: Orders
    ) -> None:
        for child, seed in zip(self._children, seeds, strict=True):
            threading.Thread(target=self._listen, args=(child,), daemon=True).start()
            _send(child.input, (config, tasks, seed, orders.stage))
        for child in self._children:  # apart, since each reads these only once it has compiled
            _send(child.input, orders)

    def exchange(self, orders: Orders) -> Delivery:
        """Take the oldest rollout, and send its actor off to make the next."""
        child, delivery = self._arrivals.get()
        if delivery is None:
            fix = "If memory ran out, lower actors or environments. The same command resumes."
            raise InputError(f"an actor {child.stop(patience_s=5)}. {fix}")
        _send(child.input, orders)
        return delivery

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
