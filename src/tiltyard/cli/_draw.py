"""`tiltyard draw`."""

import argparse

from tiltyard.terminal._flags import (
    Commands,
    add_budget_flag,
    add_first_person_flag,
    add_output_flag,
    add_size_flag,
    add_sources,
    add_split,
    add_task_flags,
)


def add_commands(commands: Commands) -> None:
    draw = commands.add_parser(
        "draw",
        help="draw a task, or a contact sheet of many",
        description="Draw a task as a picture (.png, .jpg) or an animation (.gif) of what happens "
        "when the agent does nothing. Several tasks make a contact sheet.",
    )
    add_sources(draw)
    add_split(draw)
    add_output_flag(draw, "FILE", "the picture", required=True)
    shown = draw.add_mutually_exclusive_group()
    shown.add_argument(
        "--solution", action="store_true", help="prove it, and show the solution or why none exists"
    )
    shown.add_argument(
        "--idle", action="store_true", help="show what moves when the agent does nothing"
    )
    add_first_person_flag(draw)
    add_size_flag(draw, "of each task (640; less on a sheet)")
    add_task_flags(draw)
    add_budget_flag(draw)
    draw.set_defaults(handler=_draw)


def _draw(arguments: argparse.Namespace) -> int:
    from tiltyard.core._errors import InputError
    from tiltyard.report._pictures import Picture, write_pictures
    from tiltyard.tasks._sources import expand

    tasks, unread = [], None
    settings = {name: getattr(arguments, name) for name in ("world", "sample", "seed", "split")}
    found = expand(arguments.sources, **settings)
    try:
        for _, task in found:
            tasks.append(task)
    except InputError as error:
        unread = error
    if tasks:
        names = ("seed", "budget", "size", "solution", "idle", "first_person")
        picture = Picture(env=dict(arguments.env), **{n: getattr(arguments, n) for n in names})
        written = write_pictures(tasks, picture, arguments.output)
        print(*written, sep="\n")
    if unread:
        raise unread
    return 0
