"""`tiltyard contest`."""

from tiltyard.terminal._flags import Commands, add_group


def add_commands(commands: Commands) -> None:
    summary = "play, rate and evolve the controllers of games"
    add_group(commands, "contest", summary, __name__, ("play", "tournament", "trees", "serve"))
