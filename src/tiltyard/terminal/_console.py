"""What all commands print alike: rows, warnings and tables."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tiltyard.runtime._progress import console


def print_row(row: Mapping[str, Any]) -> None:
    """Print one line of `--json`."""
    print(json.dumps(row), flush=True)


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
