"""Progress bars and notes on stderr, for commands and for `progress=True`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress


def console(*, stderr: bool = False, quiet: bool = False) -> "Console":
    """Return a console that prints users' text as it is, and never breaks a path."""
    from rich.console import Console

    return Console(
        stderr=stderr, quiet=quiet, markup=False, emoji=False, highlight=False, soft_wrap=True
    )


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
