"""What all commands print alike: rows, warnings and tables."""

import io
import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tiltyard.runtime._progress import console


def print_row(row: Mapping[str, Any]) -> None:
    """Print one line of `--json`."""
    print(json.dumps(row), flush=True)


def print_rows(rows: Iterable[Mapping[str, Any]]) -> None:
    for row in rows:
        print_row(row)


def print_export(
    folder: Path, *, as_csv: bool = False, steps: bool = False, transcripts: bool = False
) -> None:
    from tiltyard.api._results import write_export

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
    write_export(folder, sys.stdout, as_csv=as_csv, steps=steps, transcripts=transcripts, warn=warn)


def warn(message: object) -> None:
    print(f"warning: {message}", file=sys.stderr)


def print_table(
    headings: Sequence[str],
    rows: Iterable[Sequence[str]],
    *,
    text_columns: int = 1,
    caption: str | None = None,
    stderr: bool = False,
) -> None:
    """Print a table whose first `text_columns` columns hold words, and the others figures."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, caption=caption)
    for heading in headings[:text_columns]:
        table.add_column(Text(heading), overflow="fold")
    for heading in headings[text_columns:]:
        table.add_column(Text(heading), justify="right", no_wrap=True)
    for row in rows:
        table.add_row(*map(Text, row))
    console(stderr=stderr).print(table, soft_wrap=False)
