"""The play window. For `play=True` it has a process of its own, so that the script goes on."""

import pickle
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from tiltyard.animalai._configs import ConfigPath, read_pool
from tiltyard.core._imports import require_extra
from tiltyard.core._task import Task
from tiltyard.core._world import Options
from tiltyard.runtime._process import POLL_S, WorkerProcess, WorkerSpec


class Player:
    def __init__(self, path: ConfigPath, seed: int, options: Options) -> None:
        self._pool, self._seed, self._options = read_pool(path), seed, options

    def check_display(self) -> None:
        from tiltyard.report._play import Window

        with Window():
            pass

    def play(self) -> None:
        from tiltyard.report._play import SIZE, play

        for result in play(self._tasks(), seed=self._seed, env=self._options, size=SIZE):
            print(result, flush=True)

    def _tasks(self) -> Iterator[Task]:
        """Each has a seed of its own, so that a random arena is laid out anew each time."""
        rng = np.random.default_rng(self._seed)
        for seed in count(self._seed):
            task = self._pool.sample(rng)
            yield replace(task, seed=task.seed_or(seed))


class PlayProcess:
    """Raises an InputError here if no window can be opened there."""

    def __init__(self, path: ConfigPath, seed: int, options: Options) -> None:
        require_extra("play")
        self._worker = WorkerProcess(WorkerSpec.of(Player, path, seed, options))
        try:
            self._worker.send("check_display")
            self._worker.receive()
        except BaseException:
            self.close()
            raise
        self._worker.send("play")
        self._is_open = True

    def __bool__(self) -> bool:
        """Tell whether the window is still open. This waits a little, since scripts spin on it."""
        if self._is_open and (reply := self._worker.poll(POLL_S)).is_last:
            self.close()
            if reply.error:
                raise pickle.loads(reply.error)
        return self._is_open

    def poll(self) -> int | None:
        """Answer as `Popen.poll` does."""
        return None if self else 0

    def close(self) -> None:
        self._is_open = False
        self._worker.stop()
