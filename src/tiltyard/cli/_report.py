"""`tiltyard report` and `tiltyard replay`."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from tiltyard.core._errors import InputError
from tiltyard.core._files import HTML, check_output
from tiltyard.terminal._flags import (
    Commands,
    add_agent_name_flag,
    add_first_person_flag,
    add_output_flag,
    add_size_flag,
    at_least,
)

# By kind of folder, the module and function that write its page. They are slow to import.
_WRITERS = {
    "RUN": ("report._report", "write_report"),
    "PROBE": ("report._probe_page", "write_probe_page"),
    "TOURNAMENT": ("contest._tournaments.report", "write_contest_page"),
    "ARCHIVE": ("levels._archive_page", "write_archive_page"),
    "COMPARISON": ("levels._comparison_page", "write_comparison_page"),
}


def rebuild_page(given: Path, output: Path | None = None) -> Path:
    from tiltyard.evaluation._store.kinds import Kind, find_folder

    folder, kind = find_folder(given, *(Kind[name] for name in _WRITERS))
    module, function = _WRITERS[kind.name]
    return Path(getattr(import_module(f"tiltyard.{module}"), function)(folder, output))


def add_commands(commands: Commands) -> None:
    report = commands.add_parser(
        "report",
        help="rebuild a run's report",
        description="Rebuild a run's report from its stored results, even while it is running. "
        "A probe, a tournament, an archive and a comparison each get their own page.",
    )
    report.add_argument("folder", type=Path, metavar="DIR", help="the run's folder")
    add_output_flag(report, "FILE.html", "where to write (in DIR)")
    report.set_defaults(handler=_report)

    replay = commands.add_parser(
        "replay",
        help="write an episode, a proof or a match as a GIF",
        description="Write an episode as a GIF. Of those that fit the arguments, the first "
        "failure on a solvable task is taken, or else the first one. In a tournament it is "
        "the match with the best fitness.",
    )
    replay.add_argument("folder", type=Path, metavar="DIR", help="a run, probe or tournament")
    replay.add_argument(
        "--task", metavar="NAME", help="a task's name or file, or a unique part of it"
    )
    add_agent_name_flag(replay, "whose episode")
    replay.add_argument(
        "--episode", type=at_least(0), metavar="N", help="the episode's number, from 0"
    )
    replay.add_argument("--match", metavar="NAME", help="a tournament's match, such as r2m7")
    replay.add_argument("--proof", action="store_true", help="replay the task's solution instead")
    add_first_person_flag(replay)
    add_size_flag(replay, "of each view (480)")
    add_output_flag(replay, "FILE", "where to write (in DIR/replays/)")
    replay.set_defaults(handler=_replay)


def _report(arguments: argparse.Namespace) -> int:
    if arguments.output:
        check_output(arguments.output, HTML)
    print(rebuild_page(arguments.folder, arguments.output))
    return 0


def _replay(arguments: argparse.Namespace) -> int:
    from tiltyard.evaluation._store.kinds import WITH_EPISODES, Kind, find_folder

    folder, kind = find_folder(arguments.folder, *WITH_EPISODES)
    path, caption = (_match_gif if kind is Kind.TOURNAMENT else _episode_gif)(folder, arguments)
    print(caption, file=sys.stderr)
    print(path)
    return 0


def _episode_gif(folder: Path, arguments: argparse.Namespace) -> tuple[Path, str]:
    from tiltyard.report._gif import write_replay

    if arguments.match is not None:
        raise InputError("only a tournament has matches. Choose with --task, --agent or --episode.")
    return write_replay(
        folder,
        arguments.task,
        agent=arguments.agent,
        number=arguments.episode,
        proof=arguments.proof,
        output=arguments.output,
        size=arguments.size,
        first_person=arguments.first_person,
    )


def _match_gif(folder: Path, arguments: argparse.Namespace) -> tuple[Path, str]:
    from tiltyard.contest._tournaments.report import write_match_replay

    if arguments.proof or arguments.first_person:
        raise InputError("a match has no proof and no first-person view. Leave out that flag.")
    return write_match_replay(
        folder,
        arguments.match,
        entry=arguments.task,
        agent=arguments.agent,
        number=arguments.episode,
        output=arguments.output,
        size=arguments.size,
    )
