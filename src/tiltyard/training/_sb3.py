"""A Gymnasium vector environment as a Stable-Baselines3 `VecEnv`."""

from collections.abc import Sequence
from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium.spaces import Dict, Text
from gymnasium.vector import AutoresetMode, VectorEnv
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import (
    VecEnv,
    VecEnvIndices,
    VecEnvObs,
    VecEnvStepReturn,
)

Info = dict[str, Any]


class SB3VecEnv(VecEnv):
    """Steps as a `DummyVecEnv` of single environments would, and adds `is_success`.

    There is one object behind all the environments, so they share their attributes and methods.
    """

    def __init__(self, env_id: str, num_envs: int, **keywords: Any) -> None:
        same_step = {"autoreset_mode": AutoresetMode.SAME_STEP}
        is_batched = gymnasium.spec(env_id).vector_entry_point is not None
        keywords |= same_step if is_batched else {"vector_kwargs": same_step}
        self.vector_env: VectorEnv[Any, Any, Any] = gymnasium.make_vec(env_id, num_envs, **keywords)
        seen = self.vector_env.single_observation_space
        parts = seen.spaces if isinstance(seen, Dict) else {}
        self._text_keys = {key for key, part in parts.items() if isinstance(part, Text)}
        seen = Dict(self._without_text(parts)) if parts else seen
        super().__init__(num_envs, seen, self.vector_env.single_action_space)
        if "render_fps" in self.vector_env.metadata:  # for VecVideoRecorder
            self.metadata["render_fps"] = self.vector_env.metadata["render_fps"]

    def reset(self) -> VecEnvObs:
        options = self._options[0]
        if any(other != options for other in self._options):
            raise ValueError("The environments reset together. Give them all the same options.")
        seeds: Any = self._seeds
        observations, info = self.vector_env.reset(seed=seeds, options=options or None)
        self.reset_infos = _split(info, self.num_envs)
        self._reset_seeds()
        self._reset_options()
        return cast(VecEnvObs, self._without_text(observations))

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, info = self.vector_env.step(self._actions)
        infos = _split(info, self.num_envs)
        has_ended = terminated | truncated
        for slot in np.flatnonzero(has_ended).tolist():
            # Gymnasium now describes the new episode, and Stable-Baselines3 expects the old one.
            start = self.reset_infos[slot] = infos[slot]
            infos[slot] = start.pop("final_info", {})
            infos[slot]["terminal_observation"] = self._without_text(start.pop("final_obs"))
            if "passed" in infos[slot]:
                infos[slot]["is_success"] = infos[slot]["passed"]
        for own, is_cut_off in zip(infos, (truncated & ~terminated).tolist(), strict=True):
            own["TimeLimit.truncated"] = is_cut_off
        return self._without_text(observations), rewards.astype(np.float32), has_ended, infos

    def close(self) -> None:
        self.vector_env.close()

    def get_images(self) -> Sequence[NDArray[Any] | None]:
        images: Sequence[Any] | None = self.vector_env.render()
        return images or [None] * self.num_envs

    def action_masks(self) -> Sequence[NDArray[np.bool_]]:
        """Return each environment's legal actions: all of them, in a world with no illegal ones."""
        if hasattr(self.vector_env, "action_masks"):
            return list(self.vector_env.action_masks())
        envs = getattr(self.vector_env, "envs", ())
        if envs and hasattr(envs[0].unwrapped, "action_masks"):
            return [env.unwrapped.action_masks() for env in envs]
        return [np.ones(gymnasium.spaces.flatdim(self.action_space), dtype=bool)] * self.num_envs

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        # Callers mean the spaces of one environment, not the batched ones.
        is_ours = attr_name in ("observation_space", "action_space", "action_masks")
        owner = self if is_ours else self.vector_env
        return [getattr(owner, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._require_all(indices)
        setattr(self.vector_env, attr_name, value)

    def env_method(
        self,
        method_name: str,
        *method_args: Any,
        indices: VecEnvIndices = None,
        **method_kwargs: Any,
    ) -> list[Any]:
        """Call a method once for all environments. Each gets its own picture and mask."""
        if method_name in ("render", "action_masks"):
            results = self.get_images() if method_name == "render" else self.action_masks()
            return [results[slot] for slot in self._get_indices(indices)]
        self._require_all(indices)
        result = getattr(self.vector_env, method_name)(*method_args, **method_kwargs)
        return [result] * self.num_envs

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _without_text(self, seen: Any) -> Any:
        if not self._text_keys:
            return seen
        return {key: part for key, part in seen.items() if key not in self._text_keys}

    def _require_all(self, indices: VecEnvIndices) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise ValueError("The environments are one object. Leave out indices.")


def _split(info: Info, count: int) -> list[Info]:
    """Turn Gymnasium's columns, each with a mask under `_key`, into a dict per environment."""
    rows: list[Info] = [{} for _ in range(count)]
    for key, column in info.items():
        if f"_{key}" in info:
            values = _split(column, count) if isinstance(column, dict) else _entries(column)
            for slot in np.flatnonzero(info[f"_{key}"]).tolist():
                rows[slot][key] = values[slot]
    return rows


def _entries(column: NDArray[Any]) -> Sequence[Any]:
    """Return plain Python values where there is one per environment, and else arrays."""
    return list(column.tolist() if column.ndim == 1 else column)
