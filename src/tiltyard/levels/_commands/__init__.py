"""`tiltyard levels`."""

from tiltyard.terminal._flags import Commands, add_group


def add_commands(commands: Commands) -> None:
    add_group(
        commands,
        "levels",
        "generate Mario levels and Zelda dungeons",
        __name__,
        ("train", "evolve", "archives", "compare"),
    )
