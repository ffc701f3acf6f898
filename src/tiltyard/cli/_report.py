"""`tiltyard report` and `tiltyard replay`."""

import argparse
import sys
from pathlib import Path

from tiltyard.cli._options import Commands, add_size_flag, at_least
from tiltyard.core._errors import InputError


def add_commands(commands: Commands) -> None:
    report = commands.add_parser(
        "report",
        help="rebuild a run's report",
        description="Rebuild a run's report from its stored results, even while it is running. "
        "The folder of `levels evolve` or `levels compare` gets its own page.",
    )
    report.add_argument("folder", type=Path, metavar="DIR", help="the run's folder")
    report.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="where to write (DIR/report.html)"
    )
    report.set_defaults(handler=_report)

    replay = commands.add_parser(
        "replay",
        help="write an episode, a proof or a match as a GIF",
        description="Write an episode as a GIF. Of those that fit the arguments, the first "
        "failure on a solvable task is taken, or else the first one. In a tournament it is "
        "the match with the best fitness.",
    )
    replay.add_argument("folder", type=Path, metavar="DIR", help="the run's folder")
    replay.add_argument(
        "--task", metavar="NAME", help="a task's name or file, or a unique part of it"
    )
    replay.add_argument("--agent", metavar="NAME", help="whose episode")
    replay.add_argument("--episode", type=at_least(0), metavar="N", help="which one, from 0")
    replay.add_argument("--match", metavar="NAME", help="a tournament's match, such as r2m7")
    replay.add_argument("--proof", action="store_true", help="replay the task's solution instead")
    replay.add_argument("--first-person", action="store_true", help="add what the agent sees")
    add_size_flag(replay, "of each view (480)")
    replay.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="where to write (in DIR/replays/)"
    )
    replay.set_defaults(handler=_replay)


def _report(arguments: argparse.Namespace) -> int:
    from tiltyard.report._rebuild import rebuild_page

    print(rebuild_page(arguments.folder, arguments.output))
    return 0


def _replay(arguments: argparse.Namespace) -> int:
    from tiltyard.core._contest_store import is_contest

    path, caption = (_match_gif if is_contest(arguments.folder) else _episode_gif)(arguments)
    print(caption, file=sys.stderr)
    print(path)
    return 0


def _episode_gif(arguments: argparse.Namespace) -> tuple[Path, str]:
    from tiltyard.report._gif import write_replay

    if arguments.match is not None:
        raise InputError("only a tournament has matches. Choose with --task, --agent or --episode.")
    return write_replay(
        arguments.folder,
        arguments.task,
        agent=arguments.agent,
        number=arguments.episode,
        proof=arguments.proof,
        output=arguments.output,
        size=arguments.size,
        first_person=arguments.first_person,
    )


def _match_gif(arguments: argparse.Namespace) -> tuple[Path, str]:
    from tiltyard.report._contest_replays import write_match_replay

    if arguments.proof or arguments.first_person:
        raise InputError("a match has no proof and no first-person view. Leave out that flag.")
    return write_match_replay(
        arguments.folder,
        arguments.match,
        entry=arguments.task,
        agent=arguments.agent,
        number=arguments.episode,
        output=arguments.output,
        size=arguments.size,
    )
