"""`tiltyard voxel`."""

from tiltyard.cli._options import Commands, add_group


def add_commands(commands: Commands) -> None:
    add_group(
        commands, "voxel", "build with blocks from instructions", ("building", "language", "policy")
    )
