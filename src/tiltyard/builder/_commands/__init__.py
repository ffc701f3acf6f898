"""`tiltyard voxel`."""

from tiltyard.terminal._flags import Commands, add_group


def add_commands(commands: Commands) -> None:
    add_group(
        commands,
        "voxel",
        "build with blocks from instructions",
        __name__,
        ("building", "language", "policy"),
    )
