"""Rules for matches between teams: as PettingZoo environments, and as a base for new games."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tiltyard.core._imports import export_lazily

if TYPE_CHECKING:
    from pettingzoo import ParallelEnv

    from tiltyard.contest._games.game import Game as Game
    from tiltyard.contest._games.game import Lineup as Lineup
    from tiltyard.contest._games.scene import Thing as Thing

export_lazily(globals(), "parallel_env")


def parallel_env(
    config: str | Path,
    *,
    env: Mapping[str, Any] | None = None,
    sensors: str | Sequence[str] = ("rays",),
    continuous: bool = False,
    giant_quirks: bool = False,
    render_mode: str | None = None,
) -> "ParallelEnv":
    """Return a game as a PettingZoo parallel environment.

    Args:
        config: A game's name, or a configuration file. Its first included environment is played.
        env: Changes to the configuration's keys, as `--env` makes them.
        sensors: Any of `rays`, `grid`, `camera` and `vision`.
        continuous: Whether actions are numbers from -1 to 1, and not choices.
        giant_quirks: Whether to keep the faults of GIANT that change results.
        render_mode: `rgb_array`, or None.

    Returns:
        An environment whose step is one decision. An agent's rewards sum to minus its fitness.

    Raises:
        InputError: If the configuration or an option cannot be used.
    """
    from tiltyard.contest._games.config import load_config
    from tiltyard.contest._games.parallel_env import GameEnv

    loaded = load_config(config, env or {}, quirks=giant_quirks)
    return GameEnv(loaded, {"sensors": sensors, "continuous": continuous}, render_mode)
