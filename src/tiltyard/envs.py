"""Importing this module registers Tiltyard's environments with Gymnasium."""

from typing import TYPE_CHECKING, Any

import gymnasium

from tiltyard.core._imports import require_extra

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv

__all__ = ["make_sb3_vec"]

gymnasium.register(
    "tiltyard/Arena-v0",
    entry_point="tiltyard.worlds.arena._env:ArenaEnv",
    vector_entry_point="tiltyard.worlds.arena._vector_env:ArenaVectorEnv",
)
gymnasium.register("tiltyard/Household-v0", "tiltyard.worlds.household._env:HouseholdEnv")
gymnasium.register("tiltyard/Mario-v0", "tiltyard.worlds.mario._env:MarioEnv")
gymnasium.register(
    "tiltyard/Voxel-v0",
    entry_point="tiltyard.worlds.voxel._env:VoxelEnv",
    vector_entry_point="tiltyard.worlds.voxel._vector_env:VoxelVectorEnv",
)
gymnasium.register("tiltyard/Zelda-v0", "tiltyard.worlds.zelda._env:ZeldaEnv")


def make_sb3_vec(env_id: str, num_envs: int = 1, **keywords: Any) -> "VecEnv":
    """Return what `gymnasium.make_vec` would, as a Stable-Baselines3 `VecEnv`.

    The keywords are the environment's: `task`, `split`, its options and `render_mode`. Needs the
    extra `train`.
    """
    require_extra("train")
    from tiltyard.training._sb3 import SB3VecEnv

    return SB3VecEnv(env_id, num_envs, **keywords)
