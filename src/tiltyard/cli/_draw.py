"""`tiltyard draw`."""

import argparse
from pathlib import Path

from tiltyard.cli._options import Commands, add_budget_flag, add_size_flag, add_task_flags, at_least


def add_commands(commands: Commands) -> None:
    draw = commands.add_parser(
        "draw",
        help="draw a task, or a contact sheet of many",
        description="Draw a task as a picture (.png, .jpg) or an animation (.gif) of what happens "
        "when the agent does nothing. Several tasks make a contact sheet.",
    )
    draw.add_argument(
        "sources", type=Path, nargs="+", metavar="PATH", help="a task file, template or folder"
    )
    draw.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE", help="the picture"
    )
    shown = draw.add_mutually_exclusive_group()
    shown.add_argument(
        "--solution", action="store_true", help="prove it, and show the solution or why none exists"
    )
    shown.add_argument(
        "--idle", action="store_true", help="show what moves when the agent does nothing"
    )
    draw.add_argument("--first-person", action="store_true", help="add what the agent sees")
    draw.add_argument(
        "--sample", type=at_least(1), metavar="N", help="variations of each template (all)"
    )
    add_size_flag(draw, "of each task (640; less on a sheet)")
    add_task_flags(draw)
    add_budget_flag(draw)
    draw.set_defaults(handler=_draw)


def _draw(arguments: argparse.Namespace) -> int:
    from tiltyard.core._errors import InputError
    from tiltyard.report._pictures import Picture, write_pictures
    from tiltyard.suites._sources import expand

    tasks, unread = [], None
    found = expand(
        arguments.sources, world=arguments.world, sample=arguments.sample, seed=arguments.seed
    )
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
