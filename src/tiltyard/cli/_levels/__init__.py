"""`tiltyard levels`."""

from tiltyard.cli._options import Commands, add_group


def add_commands(commands: Commands) -> None:
    add_group(
        commands,
        "levels",
        "generate Mario levels and Zelda dungeons",
        ("train", "evolve", "archives", "compare"),
    )
