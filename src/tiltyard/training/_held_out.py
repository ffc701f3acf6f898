"""The tasks of the other split, on which a training's learning curves are measured."""

from collections.abc import Sequence

import numpy as np

from tiltyard.agents._faults import blaming_the_world
from tiltyard.agents._trained import TrainedAgent, TrainedNetwork
from tiltyard.core._identity import derive_seed
from tiltyard.core._task import Task
from tiltyard.core._world import Options, World
from tiltyard.training._buffer import is_solvable_by_construction
from tiltyard.worlds._looping_sim import make_sim


class HeldOut:
    """Each task is played as `tiltyard run` would, always with the same seed."""

    def __init__(self, world: World, options: Options, tasks: Sequence[Task]) -> None:
        self._world, self._options = world, options
        self._tasks = [task for task in tasks if not self._is_impossible(task)]
        self._sim = make_sim(world, len(self._tasks), options, tasks[0]) if self._tasks else None

    def play(self, network: TrainedNetwork, patience: int) -> list[tuple[dict[str, str], bool]]:
        """Return each task's labels, and whether it was passed."""
        if (sim := self._sim) is None:
            return []
        seeds = [_seed_of(task) for task in self._tasks]
        for slot, task in enumerate(self._tasks):
            sim.load(slot, task, seeds[slot])
        agent = TrainedAgent(network, sim.observation_space, sim.action_space)
        agent.reset_batch(seeds)
        is_running, has_passed = np.ones(sim.size, bool), np.zeros(sim.size, bool)
        unrewarded = np.zeros(sim.size, np.int64)
        while is_running.any():
            actions = sim.read_actions(agent.act_batch(sim.observe(), sim.action_masks()))
            steps = sim.step(actions)
            has_ended = is_running & (steps.terminated | steps.truncated)
            has_passed |= has_ended & steps.passed
            unrewarded = (unrewarded + 1) * (steps.reward <= 0)
            is_running &= ~has_ended & (unrewarded < (patience or np.inf))
        return [(dict(t.labels), p) for t, p in zip(self._tasks, has_passed.tolist(), strict=True)]

    def _is_impossible(self, task: Task) -> bool:
        world, seed = self._world, _seed_of(task)
        with blaming_the_world(task):
            if is_solvable_by_construction(task, world, seed, self._options):
                return False
            return world.solve(task, seed, self._options).kind == "impossible"


def _seed_of(task: Task) -> int:
    return task.seed_or(derive_seed("held out", task.id))
