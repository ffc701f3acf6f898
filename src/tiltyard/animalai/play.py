"""Playing a config with the keyboard."""

from os import PathLike

from tiltyard.core._imports import require_extra


def play(
    configuration_file: str | PathLike[str] | None = None,
    env_path: str | PathLike[str] | None = None,
) -> None:
    """Open the window of `tiltyard play`, and wait until it is closed.

    Args:
        configuration_file: A config, template or folder. By default, a goal at a random place.
        env_path: Ignored.

    Raises:
        FileNotFoundError: If there is no such config.
        InputError: If it cannot be read, or there is no display or no extra `play`.
    """
    require_extra("play")
    from tiltyard.animalai._window import Player
    from tiltyard.animalai.arenas import GoodGoal_Random

    Player(configuration_file or GoodGoal_Random, 0, {}).play()
