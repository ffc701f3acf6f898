"""`tiltyard household`."""

from tiltyard.cli._options import Commands, add_group


def add_commands(commands: Commands) -> None:
    summary = "run, score and build VirtualHome programs"
    add_group(commands, "household", summary, ("plans", "dataset", "content"))
