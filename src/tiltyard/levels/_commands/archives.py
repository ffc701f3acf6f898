"""`tiltyard levels page` and `tiltyard levels export`."""

import argparse
from pathlib import Path

from tiltyard.core._errors import plural
from tiltyard.core._files import FOLDER, HTML, check_output
from tiltyard.runtime._progress import console
from tiltyard.terminal._flags import Commands, add_output_flag


def add_commands(commands: Commands) -> None:
    page = commands.add_parser(
        "page",
        help="rebuild the page of an archive or a comparison",
        description="Rebuild the page of an archive or a comparison, even while it is evolving.",
    )
    page.add_argument(
        "folder", type=Path, metavar="DIR", help="the folder of `evolve` or `compare`"
    )
    add_output_flag(page, "FILE.html", "where to write (in DIR)")
    page.set_defaults(handler=_page)

    export = commands.add_parser(
        "export",
        help="write an archive's levels as a suite",
        description="Write each cell's level to a file, with a manifest that labels it by cell. "
        "After `evolve --against`, only the levels that the agent loses are written.",
    )
    export.add_argument("folder", type=Path, metavar="DIR", help="the folder of `evolve`")
    add_output_flag(export, "SUITE", "the folder to write", required=True)
    export.add_argument(
        "--format",
        type=str.lower,
        choices=("suite", "framework"),
        default="suite",
        help="the world's own files, or Mario levels for the Mario AI Framework (suite)",
    )
    export.add_argument("--beatable", action="store_true", help="only levels with a solution")
    export.set_defaults(handler=_export)


def _page(arguments: argparse.Namespace) -> int:
    from tiltyard.evaluation._store.kinds import WITH_LEVELS, Kind, find_folder
    from tiltyard.levels._archive_page import write_archive_page
    from tiltyard.levels._comparison_page import write_comparison_page

    if arguments.output:
        check_output(arguments.output, HTML)
    folder, kind = find_folder(arguments.folder, *WITH_LEVELS)
    write = write_archive_page if kind is Kind.ARCHIVE else write_comparison_page
    print(write(folder, arguments.output))
    return 0


def _export(arguments: argparse.Namespace) -> int:
    from tiltyard.evaluation._store.kinds import Kind, find_folder
    from tiltyard.levels._export import export_archive

    folder, _ = find_folder(arguments.folder, Kind.ARCHIVE)
    check_output(arguments.output, FOLDER)
    count = export_archive(
        folder,
        arguments.output,
        for_framework=arguments.format == "framework",
        beatable=arguments.beatable,
    )
    console().print(f"Wrote {plural(count, 'level')} to {arguments.output}.")
    return 0
