"""`AnimalAIEnvironment`: the arena behind ML-Agents' low-level interface."""

import reprlib
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from tiltyard.animalai import arenas
from tiltyard.animalai._configs import ConfigPath, read_pool
from tiltyard.animalai._sensors import POSITION, VELOCITY, Sensors
from tiltyard.animalai._window import PlayProcess
from tiltyard.animalai.base_env import (
    ActionSpec,
    BehaviorSpec,
    DecisionSteps,
    Floats,
    TerminalSteps,
)
from tiltyard.animalai.exception import UnityActionException, UnityEnvironmentException
from tiltyard.core._options import whole
from tiltyard.core._registry import load_world
from tiltyard.tasks._pool import draw_episode
from tiltyard.worlds.arena._sim import ArenaSim

BEHAVIOR_NAME = "AnimalAI?team=0"
AGENT_ID = 0
BRANCHES = (3, 3)  # move, turn

_INDICES = {(move, turn): 3 * move + turn for move, turn in np.ndindex(BRANCHES)}


class AnimalAIEnvironment:
    """Animal-AI's environment, simulated in this process. It starts its first episode at once.

    Args:
        seed: For all that is random. The first episode is the one that `tiltyard check` judges
            with this seed.
        play: Whether to open the window of `tiltyard play` on the config, beside the script.
        arenas_configurations: The path of a config, a template or a folder. Without one the
            arena is empty.
        useCamera, resolution, grayscale: The camera, and its side in pixels.
        useRayCasts, raysPerSide, rayMaxDegrees: A fan of 2n + 1 rays, and the outermost's angle.
        decisionPeriod: Ticks in a step.
        additional_args, log_folder, file_name, worker_id, base_port, inference: Ignored.
        side_channels, no_graphics, use_YAML, timescale, targetFrameRate: Ignored.
        captureFrameRate, timeout: Ignored.

    Attributes:
        behavior_specs: The shapes of observations and actions, under "AnimalAI?team=0".
        steps_taken: In the present episode.
        passed: Whether the last episode that ended reached its pass mark.

    Raises:
        FileNotFoundError: If there is no such config.
        InputError: If it cannot be read, an argument is out of range, or no window can be opened.
    """

    def __init__(
        self,
        additional_args: Sequence[str] | None = None,
        log_folder: str = "",
        file_name: ConfigPath | None = None,
        worker_id: int = 0,
        base_port: int = 5005,
        seed: int = 0,
        play: bool = False,
        arenas_configurations: ConfigPath = "",
        inference: bool = False,
        useCamera: bool = True,
        resolution: int = 150,
        grayscale: bool = False,
        useRayCasts: bool = False,
        raysPerSide: int = 2,
        rayMaxDegrees: float = 60,
        decisionPeriod: int = 3,
        side_channels: Sequence[object] | None = None,
        no_graphics: bool = False,
        use_YAML: bool = True,
        timescale: float = 1,
        targetFrameRate: int = 60,
        captureFrameRate: int = 0,
        timeout: float | None = None,
    ) -> None:
        given: dict[str, Any] = {"decisionPeriod": decisionPeriod}
        if useCamera:
            given |= {"useCamera": useCamera, "resolution": resolution, "grayscale": grayscale}
        if useRayCasts:
            given |= {"useRayCasts": useRayCasts, "raysPerSide": raysPerSide}
            given["rayMaxDegrees"] = rayMaxDegrees
        self._world = load_world("arena")
        options = self._world.read_options(given)
        self.useCamera, self.useRayCasts = options["useCamera"], options["useRayCasts"]
        self.decisionPeriod = options["decisionPeriod"]
        self._sim = ArenaSim(1, options)
        self._sensors = Sensors(self._sim, options)
        spec = BehaviorSpec(self._sensors.specs, ActionSpec(0, BRANCHES))
        self.behavior_specs = {BEHAVIOR_NAME: spec}
        self._no_ending = TerminalSteps.empty(spec)
        self._ids = np.array([AGENT_ID], np.int32)
        self._masks = [np.zeros((1, size), np.bool_) for size in BRANCHES]
        self._group = np.zeros(1, np.int32), np.zeros(1, np.float32)  # its id and reward
        self._action = np.zeros(1, np.int64)
        self._obs_dict: dict[str, Any] = {}
        self._has_window, self._is_closed, self.passed = play, False, False
        self._process: PlayProcess | None = None  # scripts wait on this name for a window to close
        self.seed(seed)
        self.reset(arenas_configurations or arenas.Empty)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if not self._is_closed:
            self.close()

    def seed(self, seed: int) -> None:
        """Make the next episode the config's first, and draw all from there on from `seed`."""
        self._first_seed = whole("seed", seed, -(2**63)) % 2**63
        self._next_seed: int | None = self._first_seed
        self._rng = np.random.default_rng(self._first_seed)

    def reset(self, arenas_configurations: ConfigPath = "") -> None:
        """Start an episode in the next arena or, given a config, in its first.

        The next episode starts by itself when one ends, so a reset then skips an arena.
        """
        self._check_open()
        if arenas_configurations:
            self._pool = read_pool(arenas_configurations)
            if self._has_window:
                self._close_window()
                options = {"decisionPeriod": self.decisionPeriod}
                self._process = PlayProcess(arenas_configurations, self._first_seed, options)
        self._start_episode()
        self._terminal = self._no_ending

    def get_steps(self, behavior_name: str) -> tuple[DecisionSteps, TerminalSteps]:
        """Return the agent's state, and its last one if the last step ended an episode.

        In that case the decision steps belong to the next episode already.
        """
        _check_name(behavior_name)
        return self._decision, self._terminal

    def set_actions(self, behavior_name: str, action: Any) -> None:
        """Choose the next step's action.

        Args:
            behavior_name: The key of `behavior_specs`.
            action: An `ActionTuple` whose `discrete` is `[[move, turn]]`, or an `AAIAction`.
                Those of ML-Agents and `animalai` work too.
        """
        _check_name(behavior_name)
        rows = getattr(getattr(action, "action_tuple", action), "discrete", None)
        try:
            (row,) = np.asarray(rows).tolist()
            self._action[0] = _INDICES[tuple(row)]
        except (KeyError, TypeError, ValueError):
            given = action if rows is None else rows
            shown = reprlib.repr(given.tolist() if isinstance(given, np.ndarray) else given)
            fix = "Give ActionTuple(discrete=[[move, turn]]): one row, and each number 0, 1 or 2."
            raise UnityActionException(f"the action is {shown}. {fix}") from None

    def set_action_for_agent(self, behavior_name: str, agent_id: int, action: Any) -> None:
        """Do as `set_actions`, for the only agent."""
        if agent_id != AGENT_ID:
            raise IndexError(f"there is no agent {agent_id!r}. The only id is {AGENT_ID}.")
        self.set_actions(behavior_name, action)

    def step(self) -> None:
        """Play the action that was set, or else none, up to the next decision or the ending."""
        self._check_open()
        steps = self._sim.step(self._action)
        seen, reward = self._sensors.read(), steps.reward.astype(np.float32)
        if steps.terminated[0] or steps.truncated[0]:
            self.passed = bool(steps.passed[0])
            self._terminal = TerminalSteps(seen, reward, steps.truncated, self._ids, *self._group)
            self._start_episode()
        else:
            self.steps_taken += 1
            self._terminal = self._no_ending
            self._await_decision(seen, reward)

    def get_obs_dict(self, obs: Sequence[Floats], agent_index: int = 0) -> dict[str, Any]:
        """Return a step's `obs` by name, in a dict that the next call reuses.

        The keys are `camera` and `rays`, each `[]` if it is off, `health`, `velocity` and
        `position`.
        """
        self._obs_dict.update(self._by_name(obs, agent_index))
        return self._obs_dict

    def get_obs_dicts(self, obs: Sequence[Floats]) -> list[dict[str, Any]]:
        """Return a new dict like `get_obs_dict`'s for each agent."""
        return [self._by_name(obs, index) for index in range(len(obs[-1]))]

    def close(self) -> None:
        """Close any window. As in ML-Agents, a second call raises an exception."""
        self._check_open()
        self._is_closed = True
        self._close_window()

    def _by_name(self, obs: Sequence[Floats], agent_index: int) -> dict[str, Any]:
        own = obs if obs[-1].ndim == 1 else [sensor[agent_index] for sensor in obs]
        return {
            "camera": own[0] if self.useCamera else [],
            "rays": own[-2] if self.useRayCasts else [],
            "health": own[-1][0],
            "velocity": own[-1][VELOCITY],
            "position": own[-1][POSITION],
        }

    def _start_episode(self) -> None:
        task, seed = draw_episode(self._pool, self._world, self._rng, self._next_seed)
        self._sim.load(0, task, seed)
        self._next_seed, self.steps_taken = None, 0
        self._await_decision(self._sensors.read(), np.zeros(1, np.float32))

    def _await_decision(self, seen: list[Floats], reward: Floats) -> None:
        self._action[0] = 0
        self._decision = DecisionSteps(seen, reward, self._ids, self._masks, *self._group)

    def _check_open(self) -> None:
        if self._is_closed:
            raise UnityEnvironmentException("the environment has been closed. Make a new one.")

    def _close_window(self) -> None:
        if self._process is not None:
            self._process.close()
        self._process = None


def _check_name(behavior_name: str) -> None:
    if behavior_name != BEHAVIOR_NAME:
        fix = f"The only one is {BEHAVIOR_NAME!r}."
        raise UnityActionException(f"there is no behaviour named {behavior_name!r}. {fix}")
