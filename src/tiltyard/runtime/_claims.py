"""Output folders that one process writes at a time, and that only the same work resumes."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._files import FOLDER, check_output

_LOCK_NAME = ".tiltyard.lock"


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Make the folder if need be, and hold it for this process alone."""
    if folder.exists() and not folder.is_dir():
        raise InputError(Problem("this is a file. Name a folder with -o.", folder))
    check_output(folder, FOLDER)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(folder / _LOCK_NAME).acquire(blocking=False)
    except filelock.Timeout:
        raise in_use(folder) from None
    with held:
        yield


def in_use(folder: Path) -> InputError:
    fix = "Wait for it to end, or name another folder with -o."
    return InputError(Problem(f"another run is writing to this folder. {fix}", folder))


def check_vacant(folder: Path, names: Iterable[str], work: str) -> None:
    """Refuse to begin `work`, such as "a run", where it would replace what is not its own."""
    for path in (folder / name for name in names):
        if path.exists() or path.is_symlink():
            raise in_the_way(path, work)


def in_the_way(path: Path, work: str) -> InputError:
    cause = f"{work} would write here, and this does not belong to one."
    return InputError(Problem(f"{cause} Move it, or name another folder with -o.", path))


def refuse(
    differences: list[str], folder: Path, fix: str = "Repeat its command to resume it"
) -> None:
    if differences:
        listed = "".join(f"\n  {difference}" for difference in differences)
        cause = f"this folder holds a run with other settings.{listed}"
        raise InputError(Problem(f"{cause}\n{fix}, or name another folder with -o.", folder))


def compare(was: Any, now: Any, name: str = "") -> Iterator[str]:
    """Name each difference between two values, or two mappings of them."""
    if isinstance(was, Mapping) and isinstance(now, Mapping):
        for key in {**was, **now}:
            yield from compare(was.get(key), now.get(key), f"{name} {key}".strip())
    elif was != now:
        yield f"{name}: {_spell(was)} there, {_spell(now)} now"


def _spell(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(str, value))}]"
    return "not given" if value is None else str(value)
