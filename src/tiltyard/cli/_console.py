"""What all commands print alike: rows, counts, tables and progress."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress


def print_row(row: Mapping[str, Any]) -> None:
    """Print one line of `--json`."""
    print(json.dumps(row), flush=True)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def warn(message: object) -> None:
    print(f"warning: {message}", file=sys.stderr)


def console(*, stderr: bool = False, quiet: bool = False) -> "Console":
    """Return a console that prints users' text as it is, and never breaks a path."""
    from rich.console import Console

    return Console(
        stderr=stderr, quiet=quiet, markup=False, emoji=False, highlight=False, soft_wrap=True
    )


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


def progress_display(on: "Console") -> "Progress":
    """Return a display for bars, which shows only in a terminal and leaves no trace."""
    from rich import progress

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn("{task.completed:,}/{task.total:,}"),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=on,
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
        disable=on.quiet or not (on.is_terminal or on.is_jupyter),
    )


@contextmanager
def resumable(
    notes: "Console", stored: Callable[[], int] | None = None, whole: str = ""
) -> Iterator[None]:
    """After Ctrl-C, say how to go on, and how many of the `whole` are `stored`."""
    try:
        yield
    except KeyboardInterrupt:
        kept = f"{stored():,} of {whole} are stored. " if stored else ""
        notes.print(f"{kept}Repeat the command to resume.")
        raise


@contextmanager
def progress_bar(
    description: str, total: int | None, done: int = 0, *, quiet: bool = False
) -> Iterator[Callable[..., None]]:
    """Show one bar on stderr. Yield a function that takes `advance`, `completed`, `description`."""
    with progress_display(console(stderr=True, quiet=quiet)) as display:
        bar = display.add_task(description, total=total, completed=done)
        yield lambda advance=None, **changes: display.update(bar, advance=advance, **changes)
