"""An actor: a batch of episodes that a curriculum chooses and the latest weights play."""

import gc
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tiltyard.agents._policy import Policy, Weights
from tiltyard.agents._trained import TrainedNetwork
from tiltyard.core._encoder import Choices, Floats
from tiltyard.core._identity import derive_seed
from tiltyard.core._sim import Flags, Steps
from tiltyard.core._task import Episode, Task
from tiltyard.core._world import Options
from tiltyard.training._config import PPOConfig
from tiltyard.training._curriculum import SIZE, Curriculum
from tiltyard.training._held_out import HeldOut
from tiltyard.training._supply import TaskSupply
from tiltyard.worlds._encoders import encoders_of
from tiltyard.worlds._looping_sim import EpisodeLoader, make_sim

_LEAST_TASKS = 256  # of one actor's curriculum
_NO_LIMIT = 2**62


class Rollout(NamedTuple):
    """Arrays are (time, n, ...)."""

    inputs: Floats
    masks: Flags | None
    hidden: Floats  # of the first step alone
    choices: Choices
    log_probs: Floats
    values: Floats  # with one more step
    rewards: Floats
    has_ended: Flags
    cpu_s: float  # of its actor, since the last rollout


class ActorReport(NamedTuple):
    """What an actor did since its last report."""

    played: Counter[tuple[tuple[str, str], ...]]  # episodes, by their task's labels
    whole_episodes: int  # that did not start along a proof
    passes: int  # among those
    curriculum: dict[str, Any]
    variations: set[str]  # the ids of those that were drawn from templates


class Actor:
    def __init__(
        self,
        supply: TaskSupply,
        options: Options,
        config: PPOConfig,
        slots: int,
        actors: int,
        seed: int,
        saved: Mapping[str, Any] | None,
        held_out: Sequence[Task],
    ) -> None:
        self._curriculum = Curriculum(
            supply,
            uniform=config.uniform,
            proof_starts=config.proof_starts,
            steps_per_task=config.steps_per_task,
            size=max(_LEAST_TASKS, SIZE // actors),
            seed=seed,
        )
        if saved is not None:
            self._curriculum.restore(saved)
        self._curriculum.attach(supply.world, options)
        self._config, self._rng = config, np.random.default_rng(derive_seed(seed, "actor"))
        self._sim = sim = make_sim(supply.world, slots, options, supply.task_of(0))
        sim.may_reuse_arrays = config.action_repeat == 1  # they are updated by each observation
        self._loader = EpisodeLoader(sim, supply.world, options)
        encoder = encoders_of(supply.world)[config.encoder]
        self._encoder = encoder(sim.observation_space, sim.action_space, slots)
        self._policy: Policy | None = None
        self._tasks: dict[int, Task] = {}
        self._steps, self._rewarded_at, self._limits = np.zeros((3, slots), np.int64)
        self._returns = np.zeros(slots)
        self._played: Counter[tuple[tuple[str, str], ...]] = Counter()
        self._results: Counter[bool] = Counter()
        self._held_out, self._clock_s = HeldOut(supply.world, options, held_out), 0.0
        self._start(range(slots))
        gc.freeze()  # the process is its own, and passes over the tasks took a tenth of its time
        gc.set_threshold(100_000)
        self._inputs = self._observe(np.zeros((slots, self._input_size), np.float32))

    def play(self, weights: Weights, length: int) -> Rollout:
        """Make so many decisions in each slot."""
        policy = self._policy = self._policy or Policy(self._encoder, weights)
        policy.weights, hidden = weights, policy.hidden[None].copy()
        inputs = np.zeros((length + 1, *self._inputs.shape), np.float32)
        inputs[0], steps = self._inputs, []
        for t in range(length):
            draws = self._rng.random(self._sim.size)
            decided = policy.decide(inputs[t], self._sim.action_masks(), draws)
            rewards, has_ended = self._act(self._encoder.actions(decided.choices))
            policy.restart(has_ended)
            self._observe(inputs[t + 1])
            steps.append((*decided, rewards, has_ended))
        self._inputs = inputs[-1]
        masks, choices, log_probs, values, gains, endings = zip(*steps, strict=True)
        before, self._clock_s = self._clock_s, time.process_time()
        return Rollout(
            inputs=inputs[:-1],
            masks=None if masks[0] is None else np.stack(masks),
            hidden=hidden,
            choices=np.stack(choices),
            log_probs=np.stack(log_probs),
            values=np.stack([*values, policy.forward(inputs[-1])[1]]),
            rewards=np.stack(gains),
            has_ended=np.stack(endings),
            cpu_s=self._clock_s - before,
        )

    def evaluate(self, network: TrainedNetwork) -> list[tuple[dict[str, str], bool]]:
        return self._held_out.play(network, self._config.patience)

    def report(self) -> ActorReport:
        played, results, state = self._played, self._results, self._curriculum.state()
        self._played, self._results = Counter(), Counter()
        variations = set(state["buffer"].pop("variations"))
        return ActorReport(played, results.total(), results[True], state, variations)

    @property
    def _input_size(self) -> int:
        return self._encoder.rows * self._encoder.inputs

    def _observe(self, out: Floats) -> Floats:
        self._encoder.encode(self._sim.observe(), out)
        return out

    def _act(self, actions: Choices) -> tuple[Floats, Flags]:
        """Repeat each slot's action, and return its reward and whether its episode has ended."""
        config, total = self._config, Steps.zeros(self._sim.size)
        is_running, batch = np.ones(self._sim.size, bool), self._sim.read_actions(actions)
        for _ in range(config.action_repeat):
            steps = self._sim.step(batch)
            has_ended = is_running & (steps.terminated | steps.truncated)
            total.reward[:] += steps.reward * is_running
            total.passed[:] |= steps.passed & has_ended
            total.terminated[:] |= steps.terminated & has_ended
            self._steps += is_running
            is_running &= ~has_ended
        self._returns += total.reward
        is_running &= self._steps < self._limits
        if config.patience:
            np.copyto(self._rewarded_at, self._steps, where=total.reward > 0)
            is_running &= self._steps - self._rewarded_at < config.patience
        if slots := np.flatnonzero(~is_running).tolist():
            self._finish(slots, total.passed)
            self._start(slots)
        rewards = config.reward_weight * total.reward + total.passed
        rewards -= config.death_penalty * (total.terminated & ~total.passed)
        return rewards.astype(np.float32), ~is_running

    def _finish(self, slots: list[int], has_passed: Flags) -> None:
        tasks = [self._tasks[slot] for slot in slots]
        results = (each[slots].tolist() for each in (has_passed, self._returns, self._steps))
        episodes = [
            Episode(task=task, seed=task.seed_or(0), passed=passed, reward=reward, steps=steps)
            for task, passed, reward, steps in zip(tasks, *results, strict=True)
        ]
        self._curriculum.update(episodes)
        self._played.update(tuple(task.labels.items()) for task in tasks)
        self._results.update(episode.passed for episode in episodes if not episode.task.prefix)

    def _start(self, slots: Sequence[int]) -> None:
        for slot in slots:
            task = self._tasks[slot] = self._curriculum.sample(self._rng)
            self._loader.load(slot, task, task.seed_or(0))
            self._limits[slot] = self._limit_along_proof(task) if task.prefix else _NO_LIMIT
        self._steps[slots] = self._rewarded_at[slots] = self._returns[slots] = 0

    def _limit_along_proof(self, task: Task) -> int:
        """Once an agent has lost the way, the rest of its episode would teach it little."""
        return 3 * self._curriculum.proof_steps_left(task) + 5 * self._config.action_repeat
