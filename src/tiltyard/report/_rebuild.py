"""The page that belongs to an output folder, whichever command wrote it."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from tiltyard.report._folders import Kind, find_folder

# The module and function that write each page. They are slow to import.
_WRITERS = {
    Kind.RUN: ("_report", "write_report"),
    Kind.PROBE: ("_probe_page", "write_probe_page"),
    Kind.TOURNAMENT: ("_contest_page", "write_contest_page"),
    Kind.ARCHIVE: ("_archive_page", "write_archive_page"),
    Kind.COMPARISON: ("_comparison_page", "write_comparison_page"),
}


def rebuild_page(given: Path, output: Path | None = None, kinds: Iterable[Kind] = _WRITERS) -> Path:
    folder, kind = find_folder(given, *kinds)
    module, function = _WRITERS[kind]
    return Path(getattr(import_module(f"tiltyard.report.{module}"), function)(folder, output))
