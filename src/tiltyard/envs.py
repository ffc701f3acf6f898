"""Importing this module registers Tiltyard's environments with Gymnasium."""

import gymnasium

__all__: list[str] = []

gymnasium.register(
    "tiltyard/Arena-v0",
    entry_point="tiltyard.worlds.arena._env:ArenaEnv",
    vector_entry_point="tiltyard.worlds.arena._vector_env:ArenaVectorEnv",
)
