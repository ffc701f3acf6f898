"""Output folders that change all at once, and only in the files that we wrote.

Each holds a ledger with the name and checksum of every file that we put there. New files are
written to a hidden staging folder first. While they are moved in, the ledger lists both the old
and the new, so a kill at any moment leaves a folder that the next run can replace.
"""

import os
import shutil
import stat
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO, TextIO
from urllib.parse import quote, unquote

from tiltyard.core._errors import InputError, Problem, first_few
from tiltyard.runtime._output import lock_output

LEDGER = ".tiltyard-files"

_HEADER = b"tiltyard-files 1\n"
_SUBFOLDER = "folder"
_BATCH_BYTES = 2**18
_CHUNK_BYTES = 2**16
_NAMES_SHOWN = 3
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


class Ledger:
    """What we wrote in a folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.entries: set[str] = set()  # a checksum, a space and a name
        try:
            with (folder / LEDGER).open("rb") as file:
                if file.readline() != _HEADER:
                    cause = "this list of written files is damaged, or from a newer Tiltyard."
                    raise InputError(Problem(f"{cause} Use another folder.", folder / LEDGER, 1))
                self.entries = {line.decode(errors="replace").rstrip("\n") for line in file}
        except (FileNotFoundError, NotADirectoryError):
            pass

    def names(self) -> set[str]:
        """Return the files that we wrote, whatever has become of them."""
        return {name for kind, name in self._pairs() if kind != _SUBFOLDER}

    def intact(self) -> set[str]:
        """Return the files that are still as we wrote them."""
        present = self.names().intersection(os.listdir(self.folder))  # noqa: PTH208
        return set(filter(self.is_intact, present))

    def is_intact(self, name: str) -> bool:
        path = f"{self.folder}{os.sep}{name}"
        is_file = stat.S_ISREG(os.lstat(path).st_mode)
        return is_file and _entry(_checksum(path), name) in self.entries

    def subfolders(self) -> list[Path]:
        """Return the folders below this one that were written as part of the same output."""
        listed = (self.folder / unquote(name) for kind, name in self._pairs() if kind == _SUBFOLDER)
        return sorted(path for path in listed if self.folder.resolve() in path.resolve().parents)

    def _pairs(self) -> Iterator[tuple[str, str]]:
        return (entry.partition(" ")[::2] for entry in self.entries)


class Staging:
    """The new content of an output folder."""

    def __init__(self, path: Path, ledger: BinaryIO) -> None:
        self.subfolders: set[Path] = set()
        self._prefix = f"{path}{os.sep}"
        self._ledger = ledger
        self._waiting: list[tuple[str, bytes]] = []
        self._waiting_bytes = 0

    def write(self, name: str, data: bytes) -> None:
        """Add a file. It is written in a batch, which costs a fifth less than one by one."""
        self._waiting.append((name, data))
        self._waiting_bytes += len(data)
        if self._waiting_bytes > _BATCH_BYTES:
            self.flush()

    def flush(self) -> None:
        for name, data in self._waiting:
            _create(self._prefix + name, data)
        self._record(*(_entry(zlib.crc32(data), name) for name, data in self._waiting))
        self._waiting, self._waiting_bytes = [], 0

    @contextmanager
    def stream(self, name: str) -> Iterator[TextIO]:
        """Open a text file that is written bit by bit."""
        path = Path(self._prefix + name)
        with path.open("x", encoding="utf-8", errors="backslashreplace", newline="") as file:
            yield file
        self.flush()
        self._record(_entry(_checksum(path), name))

    def add_subfolder(self, relative: Path) -> None:
        """Count an output folder below this one as part of it, to be replaced along with it."""
        self.subfolders.add(relative)
        self._record(f"{_SUBFOLDER} {quote(os.fsencode(relative.as_posix()))}")

    def _record(self, *entries: str) -> None:
        self._ledger.write("\n".join([*entries, ""]).encode())


@contextmanager
def replacing(
    folder: Path, *, is_output: Callable[[str], object], spare: Collection[str] = ()
) -> Iterator[Staging]:
    """Yield a staging area that, if the block succeeds, replaces what we wrote in the folder.

    Files of others are left alone. If `is_output` says that one would be overwritten by the new
    files or taken for one of them, the folder is refused. Files named in `spare` always stay.
    """
    if folder.is_dir():
        _refuse_others(folder, Ledger(folder).names().union(spare), is_output)  # before any work
    elif folder.exists():
        raise InputError(Problem("this is a file. Name a folder for the output.", folder))
    staged = _staging_path(folder)
    with _exclusive(staged, folder):
        with (staged / LEDGER).open("wb") as ledger:
            ledger.write(_HEADER)
            staging = Staging(staged, ledger)
            yield staging
            staging.flush()
        if folder.exists():
            earlier = Ledger(folder).intact().difference(spare)
            _refuse_others(folder, earlier.union(spare), is_output)
            _move_in(staged, folder, earlier, {folder / sub for sub in staging.subfolders})
        else:
            folder.parent.mkdir(parents=True, exist_ok=True)
            staged.rename(folder)


def refuse_to_replace(source: Path, folder: Path, what: str) -> None:
    """Refuse an output folder in which an input would be replaced as part of our earlier output."""
    real = source.resolve()
    for place in (folder, *Ledger(folder).subfolders()):
        is_listed = real.parent == place.resolve() and real.name in Ledger(place).names()
        if is_listed or real == place.resolve():
            message = f"the output would replace {what}, {source}. Name another folder with -o."
            raise InputError(Problem(message, folder))


def _refuse_others(folder: Path, ours: set[str], is_output: Callable[[str], object]) -> None:
    others = sorted(p.name for p in folder.iterdir() if p.name not in ours and is_output(p.name))
    if not others:
        return
    shown = first_few(others, _NAMES_SHOWN)
    whose = "was edited" if others[0] in Ledger(folder).names() else "Tiltyard did not write"
    cause = f"the new files would overwrite or mix with what {whose} here ({shown})."
    raise InputError(Problem(f"{cause} Move that away, or name another folder with -o.", folder))


def _move_in(staged: Path, folder: Path, earlier: set[str], subfolders: set[Path]) -> None:
    old = Ledger(folder)
    both = staged / f"{LEDGER}-both"
    shutil.copyfile(staged / LEDGER, both)
    with both.open("ab") as file:
        file.writelines(f"{entry}\n".encode() for entry in old.entries)
    both.replace(folder / LEDGER)
    for subfolder in old.subfolders():
        if subfolder not in subfolders:
            _withdraw(subfolder, folder)
    # Backwards, so that a manifest is gone before the numbered files that it lists.
    for name in sorted(earlier, reverse=True):
        (folder / name).unlink()
    # In the order written, so that it also arrives after them.
    with (staged / LEDGER).open("rb") as entries:
        for entry in islice(entries, 1, None):
            kind, _, name = entry.decode().rstrip("\n").partition(" ")
            if kind != _SUBFOLDER:
                os.rename(f"{staged}{os.sep}{name}", f"{folder}{os.sep}{name}")  # noqa: PTH104
    (staged / LEDGER).replace(folder / LEDGER)


def _withdraw(folder: Path, top: Path) -> None:
    """Remove what we wrote in a folder, and the folders below `top` that this leaves empty."""
    if not (folder / LEDGER).exists():
        return
    for name in sorted(Ledger(folder).intact(), reverse=True):
        (folder / name).unlink()
    (folder / LEDGER).unlink()
    with suppress(OSError):
        while folder != top:
            folder.rmdir()
            folder = folder.parent


def _staging_path(folder: Path) -> Path:
    """Return a place in the folder or, if it is new, in its nearest ancestor: on the same disk."""
    folder = folder.resolve()
    host = next(path for path in (folder, *folder.parents) if path.exists())
    return host / f".tiltyard-staging-{zlib.crc32(bytes(folder.relative_to(host))):08x}"


@contextmanager
def _exclusive(staged: Path, folder: Path) -> Iterator[None]:
    """Provide the staging folder, empty and to this process alone, and remove it afterwards."""
    with ExitStack() as stack:
        try:
            stack.enter_context(lock_output(folder, staged.with_suffix(".lock")))
            shutil.rmtree(staged, ignore_errors=True)  # what a killed command left
            staged.mkdir()
        except OSError as error:
            cause = f"the output cannot be written here: {error.strerror}."
            raise InputError(Problem(f"{cause} Name another folder with -o.", folder)) from None
        stack.callback(shutil.rmtree, staged, ignore_errors=True)
        yield


def _entry(checksum: int, name: str) -> str:
    return f"{checksum:08x} {name}"


def _create(path: str, data: bytes) -> None:
    # A path object and a file object would take as long as the write itself.
    descriptor = os.open(path, _CREATE, 0o666)
    try:
        while data:
            data = data[os.write(descriptor, data) :]
    finally:
        os.close(descriptor)


def _checksum(path: Path | str) -> int:
    checksum = 0
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        while chunk := file.read(_CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
