"""What plays a task."""

from typing import Any, Protocol

from tiltyard.core._task import Action

DEFAULT_TIMEOUT_S = 120.0  # of an agent's own time in one episode


class Agent(Protocol):
    """A player, built as `Agent(observation_space, action_space)`. It sees observations only.

    The class may declare `env_options`, a mapping of the sensors it needs.
    """

    def reset(self, seed: int) -> None:
        """Forget the last episode. All randomness should come from `seed`."""

    def act(self, observation: Any) -> Action:
        """Return a member of the action space, for this `observation`."""
