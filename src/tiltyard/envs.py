"""Importing this module registers Tiltyard's environments with Gymnasium."""

import warnings
from typing import TYPE_CHECKING, Any

import gymnasium

from tiltyard.core._imports import require_extra

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv

__all__ = ["make_sb3_vec", "register"]


def register(env_id: str, world: str, **options: Any) -> None:
    """Give an installed world a Gymnasium id, for `make`, `make_vec` and `make_sb3_vec`.

    Args:
        env_id: The id, such as "Corridor-v0".
        world: The world's name.
        **options: Those of the world that this id stands for.
    """
    gymnasium.register(
        env_id,
        entry_point="tiltyard.worlds._env:SimEnv",
        vector_entry_point="tiltyard.worlds._vector_env:SimVectorEnv",
        kwargs={"world": world, **options},
    )


for _world in "arena", "household", "voxel", "zelda":
    register(f"tiltyard/{_world.title()}-v0", _world)
register("tiltyard/Mario-v0", "mario", physics="tiles")
register("tiltyard/Mario-v1", "mario", physics="game")
# Gymnasium takes a lower version for an older one, but these two are different models.
warnings.filterwarnings("ignore", ".*tiltyard/Mario-v0 is out of date")


def make_sb3_vec(env_id: str, num_envs: int = 1, **keywords: Any) -> "VecEnv":
    """Return what `gymnasium.make_vec` would, as a Stable-Baselines3 `VecEnv`.

    Text is left out of the observations, since its networks cannot read it.

    Args:
        env_id: A registered id, such as "tiltyard/Arena-v0".
        num_envs: The number of environments.
        **keywords: Those of `make_vec`, except `autoreset_mode`.

    Returns:
        A `VecEnv` that steps as a `DummyVecEnv` of single environments would.

    Raises:
        InputError: If the extra `train` is not installed.
    """
    require_extra("train", "stable_baselines3")
    from tiltyard.training._sb3 import SB3VecEnv

    return SB3VecEnv(env_id, num_envs, **keywords)
