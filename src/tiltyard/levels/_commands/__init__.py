"""`tiltyard levels`."""

from tiltyard.terminal._flags import Commands, add_group


def add_commands(commands: Commands) -> None:
    summary = "generate Mario levels and Zelda dungeons"
    add_group(commands, "levels", summary, __name__, ("train", "archives"))
