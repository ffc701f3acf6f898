"""Playing episodes: one agent, and an environment or a simulator, all kept from task to task."""

import inspect
import math
import sys
from collections.abc import Callable, Mapping, MutableSequence, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from time import monotonic
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from tiltyard.agents import _adapters as adapters
from tiltyard.agents import _faults as faults
from tiltyard.agents._adapters import BatchAgent, read_action
from tiltyard.agents._faults import AgentError, SetupError, blaming_the_world
from tiltyard.agents._fingerprint import bundle_modules, hash_modules, hash_object
from tiltyard.agents._link import ALLOWANCE, DEADLINE, IDLE_CLOCK, STEPS
from tiltyard.agents._llm.replies import ServerError
from tiltyard.agents._naming import AgentCode, load
from tiltyard.agents._program import ProgramAgent
from tiltyard.agents._watch import DataWatch
from tiltyard.core._agent import Agent
from tiltyard.core._endings import AGENT_ERROR, default_ending, read_ending
from tiltyard.core._errors import InputError
from tiltyard.core._identity import derive_seed
from tiltyard.core._registry import load_world
from tiltyard.core._sim import Sim
from tiltyard.core._task import PASSED, Action, Ending, Task
from tiltyard.core._world import Options
from tiltyard.runtime._user_files import Bundle
from tiltyard.worlds._env import SimEnv
from tiltyard.worlds._looping_sim import LoopingSim, make_sim

MIN_START_S = 60.0  # importing a large library or reading weights may take longer than an episode
NOT_PLAYED = "Not played: "


class EpisodeStart(NamedTuple):
    task: Task
    seed: int
    agent_seed: int


class Transcript(NamedTuple):
    """An episode of a text view."""

    messages: list[dict[str, Any]]  # in the format of OpenAI's chat API, as are the tools
    steps: list[int]  # for each message, the ordinary actions that had been taken by then
    tools: list[dict[str, Any]]


@dataclass(frozen=True, slots=True, kw_only=True)
class EpisodeResult:
    """How an episode went. The fields are those of `EpisodeRecord`."""

    passed: bool | None = None
    reward: float | None = None
    steps: int = 0
    actions: tuple[Action, ...] = ()  # lost if the agent's process was
    ending: Ending | None = None
    error: str | None = None
    timeout_s: float | None = None
    tokens_in: int | None = None
    tokens_out: int | None = None
    transcript: Transcript | None = None
    data_files: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class LoadedAgent:
    """What loading an agent shows about it."""

    env_options: Options
    code: dict[str, str]  # hashes, by module
    sources: Bundle = field(default_factory=Bundle)  # of the user's modules that it imported


class Player:
    """Plays in this process. Built-in agents use it directly, users' through a supervisor."""

    batch_size = 1  # episodes; `set_up` finds it out

    def __init__(
        self,
        code: AgentCode,
        timeout_s: float,
        clock: MutableSequence[float] | None = None,
        watch: DataWatch | None = None,
    ) -> None:
        self._watch = watch  # starts a `cmd:` agent
        self._code, self.network = code, code.network
        self._timeout_s = timeout_s
        self._is_users_python = not code.is_built_in and code.command is None
        self._clock = list(IDLE_CLOCK) if clock is None else clock
        self._left_s = math.inf
        self._found: Any = None
        self._env: gymnasium.Env[Any, Any] | None = None
        self._sim: Sim | None = None  # of the last batch
        self._agent: Any = None
        self._masks: Callable[[], Any] | None = None  # the environment's, if the agent takes them

    def load(self) -> LoadedAgent:
        """Import the agent, or raise an AgentError."""
        self._begin(max(self._timeout_s, MIN_START_S), seed=0)
        loaded: LoadedAgent = self._call(self._load)
        return loaded

    def prepare(self, task: Task, options: Options) -> int:
        """Build the environment and the agent, once. Raise an InputError for a refused task.

        Return how many episodes the agent takes in a batch.
        """
        if self._found is None:
            self.load()
        if self._env is None:
            with blaming_the_world(task):
                self._env = load_world(task.world).make_env(task, options)
        if self._agent is None:
            # Copies, since the agent may draw from them.
            seen, self._actions = deepcopy((self._env.observation_space, self._env.action_space))
            self._actions.seed(0)
            self._begin(max(self._timeout_s, MIN_START_S), seed=0)
            self._agent = self._call(self._build, task.world, seen)
        return self._agent.batch_size if isinstance(self._agent, BatchAgent) else 1

    def play(
        self, task: Task, seed: int, options: Options, agent_seed: int | None = None
    ) -> EpisodeResult:
        """Play an episode. The agent gets its `seed` too, unless `agent_seed` is given."""
        self._clock[STEPS] = 0
        actions: list[Action] = []
        try:
            with blaming_the_world(task):
                self.prepare(task, options)
                return self._play(task, seed, seed if agent_seed is None else agent_seed, actions)
        except SetupError:
            raise
        except InputError as error:
            return not_played(error)
        except AgentError as error:
            return replace(failure(error, len(actions), self._timeout_s), actions=tuple(actions))

    def play_batch(self, starts: Sequence[EpisodeStart], options: Options) -> list[EpisodeResult]:
        """Play episodes side by side, all within the time that one may take.

        Any fault is raised, since it cannot be pinned on one episode.
        """
        task = starts[0].task
        with blaming_the_world(task):
            self.prepare(task, options)
            if self._sim is None or self._sim.size != len(starts):
                self._close_sim()
                # A world that wraps its simulator's environment must be played in that.
                build = make_sim if type(self._env) is SimEnv else LoopingSim
                self._sim = build(load_world(task.world), len(starts), options, task)
            return self._play_batch(self._sim, starts)

    def try_a_step(self, task: Task, seed: int, options: Options) -> None:
        """Raise an AgentError unless the agent can make an episode's first move."""
        if self._code.language:
            return  # any reply fits, and each is paid for
        with blaming_the_world(task):
            self.prepare(task, options)
            assert self._env is not None
            known, offered = getattr(self._found, "action_space", None), self._env.action_space
            is_model = hasattr(self._found, "predict") and not hasattr(self._found, "act")
            if is_model and isinstance(known, gymnasium.Space) and known != offered:
                raise AgentError(f"was built for the actions {known}, not {offered}")
            observation, _ = self._env.reset(seed=seed, options={"task": task})
            self._begin(self._timeout_s, seed)
            self._call(self._agent.reset, seed)
            self._act(observation, offered)

    def data_changes(self, name: str, stored: Mapping[str, str]) -> list[str]:
        """A built-in agent's data changes only with Tiltyard's version."""
        return []

    def close(self) -> None:
        if isinstance(self._agent, ProgramAgent):
            self._agent.close()
        if self._env is not None:
            self._env.close()
        self._close_sim()
        self._found = self._env = self._agent = None

    def _close_sim(self) -> None:
        sim, self._sim = self._sim, None
        if sim is not None:
            sim.close()

    def _load(self) -> LoadedAgent:
        if command := self._code.command:
            self._found = command
            return LoadedAgent(env_options=command.env_options, code=self._code.hashes)
        before = set(sys.modules)
        self._found, home = load(self._code)
        options = adapters.declared_options(self._found)
        if language := self._code.language:
            if "language" not in inspect.signature(self._found).parameters:
                raise AgentError("has no language stage. Leave out --language.")
            self._found = partial(self._found, language=language, timeout_s=self._timeout_s)
        if self._code.is_built_in:
            return LoadedAgent(env_options=options, code=self._code.hashes)
        imported = [module for name, module in list(sys.modules.items()) if name not in before]
        code = self._code.hashes | hash_modules(home, imported)
        if self._code.pickled is not None:
            code["the object or its data"] = hash_object(self._found)
        return LoadedAgent(env_options=options, code=code, sources=bundle_modules(imported))

    def _build(self, world: str, seen: gymnasium.Space[Any]) -> Agent:
        if command := self._code.command:
            assert self._watch is not None
            return ProgramAgent(command, self._watch, world, seen, self._actions, self._timeout_s)
        assert self._env is not None
        masks = getattr(self._env.unwrapped, "action_masks", None)
        agent = adapters.build_agent(self._found, seen, self._actions, has_masks=bool(masks))
        self._masks = masks if isinstance(agent, BatchAgent) and agent.takes_masks else None
        return agent

    def _act(self, observation: Any, space: gymnasium.Space[Any]) -> Action:
        masks = [np.asarray(self._masks())] if self._masks else []  # not on the agent's time
        return read_action(self._call(self._agent.act, observation, *masks), space)

    def _play(self, task: Task, seed: int, agent_seed: int, actions: list[Action]) -> EpisodeResult:
        assert self._env is not None
        env, space = self._env, self._env.action_space
        observation, info = env.reset(seed=seed, options={"task": task})
        self._begin_episodes([agent_seed])
        self._call(self._agent.reset, agent_seed)
        total, is_over = 0.0, False
        while not is_over:
            actions.append(self._act(observation, space))
            self._clock[STEPS] = len(actions)
            observation, reward, terminated, truncated, info = env.step(actions[-1])
            total += float(reward)
            is_over = terminated or truncated
        return finished(read_ending(info, terminated=terminated), total, actions)

    def _play_batch(self, sim: Sim, starts: Sequence[EpisodeStart]) -> list[EpisodeResult]:
        agent, space = self._agent, sim.action_space
        for slot, start in enumerate(starts):
            sim.load(slot, start.task, start.seed)
        seeds = [start.agent_seed for start in starts]
        self._begin_episodes(seeds)
        self._call(agent.reset_batch, seeds)
        actions: list[list[Action]] = [[] for _ in starts]
        first, totals = sim.observe_slot(0), np.zeros(sim.size)
        running, endings = np.ones(sim.size, bool), [PASSED] * sim.size
        while running.any():
            seen = adapters.in_key_order(sim.observe(), first)
            # No row is left without a legal action.
            masks = sim.action_masks() | ~running[:, None] if self._masks else None
            answer = self._call(agent.act_batch, seen, running, masks)
            rows = adapters.split_actions(answer, sim.size, space)
            for slot in np.flatnonzero(running).tolist():
                actions[slot].append(read_action(rows[slot], space))
            steps = sim.step(sim.stack_actions([own[-1] for own in actions]))
            totals[running] += steps.reward[running]
            has_ended = running & (steps.terminated | steps.truncated)
            for slot in np.flatnonzero(has_ended & ~steps.passed).tolist():
                endings[slot] = sim.ending(slot) or default_ending(steps.terminated[slot])
            running &= ~has_ended
        return list(map(finished, endings, totals.tolist(), actions))

    def _begin_episodes(self, seeds: Sequence[int]) -> None:
        own_seed = derive_seed(*seeds, "agent")  # not the stream that laid out the task
        self._actions.seed(own_seed)
        self._begin(self._timeout_s, own_seed)

    def _begin(self, allowance_s: float, seed: int) -> None:
        """Give a user's Python agent its time, and seed the generators that it may use unasked."""
        if not self._is_users_python:
            return  # the process is the caller's, and so are its generators
        self._left_s = self._clock[ALLOWANCE] = allowance_s
        adapters.seed_generators(seed)

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call the agent's code, on the agent's time."""
        deadline = self._clock[DEADLINE] = monotonic() + self._left_s
        try:
            result = function(*arguments)
        except (AgentError, ServerError, SetupError):
            raise
        except BaseException as error:
            raise self._blame(error) from error
        finally:
            self._clock[DEADLINE] = math.inf
        self._left_s = deadline - monotonic()
        if self._left_s < 0:
            raise faults.out_of_time(self._clock[ALLOWANCE])
        return result

    def _blame(self, error: BaseException) -> AgentError:
        """Return the agent's fault for what its code raised, or raise what is not its fault."""
        if not self._is_users_python:
            faults.pass_on_interrupt(error)
        faults.check_setup(error, self._code.target, self._code.bundle)
        return AgentError(f"raised {faults.describe(error)}")


def finished(ending: Ending, total: float, own: list[Action]) -> EpisodeResult:
    passed, reward = ending is PASSED, round(total, 9)
    return EpisodeResult(
        passed=passed, reward=reward, steps=len(own), actions=tuple(own), ending=ending
    )


def not_played(error: InputError) -> EpisodeResult:
    return EpisodeResult(error=NOT_PLAYED + " ".join(p.message for p in error.problems))


def failure(error: AgentError, steps: int, timeout_s: float) -> EpisodeResult:
    limit_s = timeout_s if isinstance(error, faults.AgentTimeoutError) else None
    cause = f"The agent {error}"
    return EpisodeResult(
        passed=False, steps=steps, ending=AGENT_ERROR, error=cause, timeout_s=limit_s
    )
