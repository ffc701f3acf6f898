"""`AnimalAIEnvironment` as a Gymnasium environment."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from os import PathLike
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import SyncVectorEnv
from numpy.typing import NDArray

from tiltyard.animalai._configs import ConfigPath
from tiltyard.animalai._sensors import HEALTH, POSITION, VELOCITY
from tiltyard.animalai.base_env import ActionTuple, Floats
from tiltyard.animalai.environment import BEHAVIOR_NAME, BRANCHES, AnimalAIEnvironment
from tiltyard.animalai.exception import UnityEnvironmentException
from tiltyard.core._errors import InputError
from tiltyard.core._options import whole
from tiltyard.worlds.arena._rules.constants import ACTION_COUNT, TICK_S

Info = dict[str, Any]

_VECTOR_PARTS = {"health": HEALTH, "velocity": VELOCITY, "position": POSITION}


class UnityToGymnasiumWrapper(gymnasium.Env[Any, Any]):
    """Observes the camera alone or, without one, the rays and the vector joined.

    The arenas take turns, and none is skipped. `reset(seed=N)` goes back to the first, and
    `reset(options={"arena_config": path})` changes the config. The last `info` has `passed`.

    Args:
        env: An `AnimalAIEnvironment`, which is closed with the wrapper.
        uint8_visual: Whether the camera gives bytes, in place of floats from 0 to 1.
        flatten_branched: Whether an action is 3 x move + turn, in place of `[move, turn]`.
        allow_multiple_obs: Whether to observe a tuple: any camera, then the rest joined.
    """

    def __init__(
        self,
        env: AnimalAIEnvironment,
        uint8_visual: bool = False,
        flatten_branched: bool = False,
        allow_multiple_obs: bool = False,
    ) -> None:
        self._env, self._has_bytes, self._is_flat = env, uint8_visual, flatten_branched
        self._is_tuple = allow_multiple_obs
        self._seen = env.get_steps(BEHAVIOR_NAME)[0].obs
        self._is_episode_unseen = env.steps_taken == 0
        self.render_mode = "rgb_array" if env.useCamera else None
        fps = max(1, round(1 / (TICK_S * env.decisionPeriod)))
        self.metadata = {"render_modes": ["rgb_array"] * env.useCamera, "render_fps": fps}
        self.action_space = (
            spaces.Discrete(ACTION_COUNT) if flatten_branched else spaces.MultiDiscrete([*BRANCHES])
        )
        self.observation_space = _space_of(self._observe())

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        super().reset(seed=seed)
        config = (options or {}).get("arena_config") or ""
        if seed is not None:
            self._env.seed(seed)
        if config or seed is not None or not self._is_episode_unseen:
            self._env.reset(config)
        self._seen, self._is_episode_unseen = self._env.get_steps(BEHAVIOR_NAME)[0].obs, False
        return self._observe(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        numbers = np.ravel(action).tolist()
        is_index = self._is_flat and len(numbers) == 1
        row = divmod(numbers[0], BRANCHES[1]) if is_index else numbers
        self._env.set_actions(BEHAVIOR_NAME, ActionTuple(discrete=[row]))
        self._env.step()
        decision, terminal = self._env.get_steps(BEHAVIOR_NAME)
        self._is_episode_unseen = has_ended = len(terminal) > 0
        if not has_ended:
            self._seen = decision.obs
            return self._observe(), decision.reward.item(), False, False, {}
        self._seen, is_cut_off = terminal.obs, bool(terminal.interrupted[0])
        info = {"passed": self._env.passed}
        return self._observe(), terminal.reward.item(), not is_cut_off, is_cut_off, info

    def render(self) -> NDArray[np.uint8] | None:
        """Return what the camera sees, if there is one, as (height, width, 3)."""
        if not self._env.useCamera:
            return None
        image = _as_bytes(self._seen[0][0]).transpose(1, 2, 0)
        return np.repeat(image, 3 // image.shape[2], axis=2)

    def close(self) -> None:
        with suppress(UnityEnvironmentException):  # Gymnasium allows a second call
            self._env.close()

    def _observe(self) -> Any:
        if self._env.useCamera and not self._is_tuple:
            return self._camera()
        joined = np.concatenate(self._seen[self._env.useCamera :], axis=1)[0]
        if not self._is_tuple:
            return joined
        return (self._camera(), joined) if self._env.useCamera else (joined,)

    def _camera(self) -> NDArray[Any]:
        image: Floats = self._seen[0][0]
        return _as_bytes(image) if self._has_bytes else image


class AnimalAIGymnasiumWrapper(UnityToGymnasiumWrapper):
    """Observes a dict of the chosen parts, or a bare array if there is just one.

    The keys are those of `get_obs_dict`, but `health` has the shape (1,), as networks need.

    Args:
        env, uint8_visual, flatten_branched: As for `UnityToGymnasiumWrapper`.
        allow_multiple_obs: Ignored, since the parts are chosen one by one.
        include_camera, include_rays, include_health, include_velocity, include_position: Whether
            to observe each. By default, all that the environment has.

    Raises:
        InputError: If a chosen sensor is off, or nothing is chosen.
    """

    def __init__(
        self,
        env: AnimalAIEnvironment,
        uint8_visual: bool = False,
        flatten_branched: bool = False,
        allow_multiple_obs: bool = False,
        include_camera: bool | None = None,
        include_rays: bool | None = None,
        include_health: bool | None = None,
        include_velocity: bool | None = None,
        include_position: bool | None = None,
    ) -> None:
        if include_camera and not env.useCamera:
            raise InputError("include_camera needs an environment with useCamera=True.")
        if include_rays and not env.useRayCasts:
            raise InputError("include_rays needs an environment with useRayCasts=True.")
        choices = {
            "camera": env.useCamera and include_camera,
            "rays": env.useRayCasts and include_rays,
            "health": include_health,
            "velocity": include_velocity,
            "position": include_position,
        }
        self._keys = [key for key, is_chosen in choices.items() if is_chosen or is_chosen is None]
        if not self._keys:
            raise InputError("nothing is left to observe. Include at least one part.")
        super().__init__(env, uint8_visual, flatten_branched)

    def _observe(self) -> Any:
        parts = {key: self._part(key) for key in self._keys}
        return parts if len(parts) > 1 else parts[self._keys[0]]

    def _part(self, key: str) -> Any:
        if key == "camera":
            return self._camera()
        if key == "rays":
            return self._seen[-2][0]
        return self._seen[-1][0, _VECTOR_PARTS[key]]


def make_animalai_vec_env(
    num_envs: int,
    arenas_configurations: ConfigPath | Sequence[ConfigPath] = "",
    env_kwargs: Mapping[str, Any] | None = None,
    wrapper_kwargs: Mapping[str, Any] | None = None,
) -> SyncVectorEnv:
    """Return a Gymnasium vector environment of `AnimalAIGymnasiumWrapper`s.

    Args:
        num_envs: Their number.
        arenas_configurations: One config for all, or a list with one for each.
        env_kwargs: Arguments of `AnimalAIEnvironment`. Its `seed` rises by one for each.
        wrapper_kwargs: Arguments of the wrapper.
    """
    count, keywords = whole("num_envs", num_envs, 1), dict(env_kwargs or {})
    first_seed, shared = keywords.pop("seed", 0), keywords.pop("arenas_configurations", "")
    given = arenas_configurations or shared
    configs = [given] * count if isinstance(given, str | PathLike) else list(given)
    if len(configs) != count:
        fix = "Give one path, or one for each."
        raise InputError(f"there are {len(configs):,} configs for {count:,} environments. {fix}")

    def make(config: ConfigPath, seed: int) -> AnimalAIGymnasiumWrapper:
        env = AnimalAIEnvironment(arenas_configurations=config, seed=seed, **keywords)
        return AnimalAIGymnasiumWrapper(env, **(wrapper_kwargs or {}))

    return SyncVectorEnv([partial(make, one, seed) for seed, one in enumerate(configs, first_seed)])


def _as_bytes(image: Floats) -> NDArray[np.uint8]:
    return (image * 255 + 0.5).astype(np.uint8)


def _space_of(observation: Any) -> spaces.Space[Any]:
    if isinstance(observation, dict):
        return spaces.Dict([(key, _space_of(part)) for key, part in observation.items()])
    if isinstance(observation, tuple):
        return spaces.Tuple(map(_space_of, observation))
    if observation.ndim == 1:
        return spaces.Box(-np.inf, np.inf, observation.shape, np.float32)
    brightest = 255 if observation.dtype == np.uint8 else 1
    return spaces.Box(0, brightest, observation.shape, observation.dtype)
