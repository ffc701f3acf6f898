"""Opening the output of a resumable command: lock it, refuse what is not ours, and resume.

Every such command goes through `open_output`, with one of two kinds of state. Results go in a
`Database`, which starts as a draft that holds the settings:

    with (
        ArchiveStore.draft(settings=settings) as draft,
        open_output(folder, draft, "archive", writes=["suite"]) as store,
    ):
        ...  # the folder's store: a copy of the draft, or the same work resumed

`JobStore` is a ready-made database of one result per job. A trainer has a `Checkpoint` of arrays:

    new = Checkpoint("checkpoint.npz", "voxel policy checkpoint", settings)
    with open_output(folder, new, "checkpoint", may_change=["steps"]) as checkpoint:
        if checkpoint.is_resumed:
            with checkpoint.restoring():
                learner.restore(checkpoint.arrays, checkpoint.about()["updates"])
        ...
        checkpoint.save(learner.state(), updates=learner.updates)
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import filelock

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._files import FOLDER, check_output

if TYPE_CHECKING:
    from tiltyard.core._weights import Checkpoint
    from tiltyard.runtime._database import Database

State = TypeVar("State", bound="Database | Checkpoint")

_LOCK_NAME = ".tiltyard.lock"


@contextmanager
def open_output(
    output: Path,
    new: State,
    noun: str,
    *,
    writes: Iterable[str] = (),
    may_change: Collection[str] = (),
    differences: Callable[[State, State], Iterable[str]] | None = None,
    migrate: Callable[[Path], None] | None = None,
    beside: bool = False,
) -> Iterator[State]:
    """Lock an output, and yield its state: `new`, or what the same command stored before.

    Args:
        output: The folder, which is created if need be.
        new: A draft `Database` or a `Checkpoint`, with this command's `settings`.
        noun: What the output holds, for messages, such as "run".
        writes: Other paths in the folder that the command writes. They must not exist before the
            state does, as they would be someone else's.
        may_change: The settings that may differ when resuming.
        differences: Replaces the comparison of settings. It gets the stored state and `new`, and
            describes each difference, usually with `compare`.
        migrate: Converts an older release's files to today's state, if there are any. It gets the
            folder, locked, and is called only while that has no state.
        beside: `output` is a single file, or a folder that appears only when finished. The lock,
            the state and `writes` are then in its parent folder.

    Raises:
        InputError: The output is locked, holds something else, or was made with other settings.
    """
    folder = output.parent if beside else output
    with lock_output(output, folder / f".{output.name}{_LOCK_NAME}" if beside else None):
        if migrate and not (folder / new.file_name).exists():
            migrate(folder)
        is_resumed = (folder / new.file_name).exists()
        if not is_resumed:
            for path in (folder / name for name in (*writes, f"{new.file_name}-wal")):
                if path.exists() or path.is_symlink():
                    raise in_the_way(path, f"the {noun}")
        with new.open_in(folder) as opened:
            state = cast(State, opened)
            if is_resumed and differences:
                refuse(differences(state, new), output, noun=noun)
            elif is_resumed:
                stored, given = (each.about().get("settings", {}) for each in (state, new))
                free = dict.fromkeys(may_change)
                refuse(compare(stored | free, given | free), output, noun=noun)
            yield state


@contextmanager
def lock_output(output: Path, lock_file: Path | None = None) -> Iterator[None]:
    """Hold an output for this process alone. Without a `lock_file`, it is a folder with its own."""
    if lock_file is None:
        if output.exists() and not output.is_dir():
            raise InputError(Problem("this is a file. Name a folder with -o.", output))
        check_output(output, FOLDER)
        lock_file = output / _LOCK_NAME
    lock_file.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(lock_file).acquire(blocking=False)
    except filelock.Timeout:
        raise in_use(output) from None
    with lock:
        try:
            yield
        finally:
            with suppress(OSError):  # while held: filelock does not accept a deleted file
                lock_file.unlink()


def in_use(output: Path) -> InputError:
    fix = "Wait for it to end, or name another output with -o."
    return InputError(Problem(f"another run is writing here. {fix}", output))


def in_the_way(path: Path, work: str) -> InputError:
    cause = f"{work} would write here, and did not write this."
    return InputError(Problem(f"{cause} Move it, or name another folder with -o.", path))


def refuse(
    differences: Iterable[str],
    output: Path,
    fix: str = "Go back to those to resume it",
    *,
    noun: str = "run",
) -> None:
    """Raise an InputError that lists the differences, if there are any."""
    if found := list(differences):
        listed = "".join(f"\n  {each}" for each in found) + "\n" if found[1:] else f" {found[0]}. "
        cause = f"this {noun} was made with other settings:{listed}"
        raise InputError(Problem(f"{cause}{fix}, or name another output with -o.", output))


def compare(stored: Any, given: Any, name: str = "") -> Iterator[str]:
    """Describe each difference between two values or nested mappings, as "steps=200, not 400"."""
    if isinstance(stored, Mapping) and isinstance(given, Mapping):
        for key in {**stored, **given}:
            yield from compare(stored.get(key), given.get(key), f"{name} {key}".strip())
    elif stored != given:
        yield f"{name}={_spell(stored)}, not {_spell(given)}"


def _spell(value: Any) -> str:
    return f"[{', '.join(map(str, value))}]" if isinstance(value, list) else str(value)


# In place of the hash of a file that an agent opens:
ABSENT = "absent"  # it looked for the file in vain
WRITTEN = "written"  # by the agent itself, as a log or a cache is, so changes mean nothing


def merge_data_files(
    known: Mapping[str, str], new: Mapping[str, str], agent: str
) -> dict[str, str]:
    """Join hashes by path. Raise an InputError if a file has changed while the agent played."""
    merged = dict(known)
    for path, digest in new.items():
        earlier = merged.setdefault(path, digest)
        if WRITTEN in (earlier, digest):
            merged[path] = WRITTEN
        elif earlier != digest:
            cause = f"agent {agent}: its data has changed while it played ({path})."
            raise InputError(f"{cause} Restore the file to resume, or name another folder with -o.")
    return merged
