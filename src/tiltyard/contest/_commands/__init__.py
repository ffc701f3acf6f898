"""`tiltyard contest`."""

from tiltyard.terminal._flags import Commands, add_group

_MODULES: tuple[str, ...] = ("play", "tournament", "rate", "evolve", "convert", "draw", "serve")


def add_commands(commands: Commands) -> None:
    add_group(
        commands, "contest", "play, rate and evolve the controllers of games", __name__, _MODULES
    )
