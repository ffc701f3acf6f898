"""`tiltyard household`."""

from tiltyard.terminal._flags import Commands, add_group


def add_commands(commands: Commands) -> None:
    summary = "run, score and build VirtualHome programs"
    add_group(commands, "household", summary, __name__, ("plans", "dataset", "content"))
