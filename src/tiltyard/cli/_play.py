"""`tiltyard play`."""

import argparse
import sys
from collections.abc import Iterator

from tiltyard.core._errors import InputError
from tiltyard.core._imports import require_extra
from tiltyard.core._task import Task
from tiltyard.terminal._flags import Commands, add_size_flag, add_sources, add_split, add_task_flags


def add_commands(commands: Commands) -> None:
    play = commands.add_parser(
        "play",
        help="play a task with the keyboard",
        description="Play in a window. The arrow keys or WASD move, R restarts, N goes to the next "
        "task and Esc quits. Each finished episode's result is printed.",
    )
    add_sources(play, sampled=False)
    add_split(play)
    add_size_flag(play, "of each view (480)")
    add_task_flags(play)
    play.set_defaults(handler=_play)


def _play(arguments: argparse.Namespace) -> int:
    require_extra("play")
    from tiltyard.report._play import SIZE, play
    from tiltyard.tasks._sources import MAX_UNSAMPLED, scan

    status, seed = 0, arguments.seed
    found = scan(
        arguments.sources,
        world=arguments.world,
        sample=MAX_UNSAMPLED,
        seed=seed,
        split=arguments.split,
    )

    def readable_tasks() -> Iterator[Task]:
        """Read tasks as they are asked for. A bad file does not end a game of the others."""
        nonlocal status
        for _, task in found:
            if isinstance(task, InputError):
                print(task, file=sys.stderr)
                status = 1
            else:
                yield task

    size = arguments.size or SIZE
    for result in play(readable_tasks(), seed=seed, env=dict(arguments.env), size=size):
        print(result, flush=True)
    return status
