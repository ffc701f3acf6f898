"""The record of what a build wrote. It lets a build resume, and tells our files from others."""

import filecmp
import json
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._files import atomic_path, write_text, writing
from tiltyard.core._json import read_json_lines
from tiltyard.runtime._output import lock_output
from tiltyard.virtualhome._dataset.layout import FOLDERS

FILE_NAME = "tiltyard-dataset.jsonl"
FORMAT = 1
NO_SCENE = ""

_SCRATCH_PATTERN = f".tiltyard-{'[0-9a-f]' * 12}.*"
_MOVE_IT = "Move it, or name another folder with -o."


@dataclass(frozen=True)
class Entry:
    """The work on one program in one scene, or, under NO_SCENE, on the program alone."""

    program: str
    scene: str
    program_hash: str
    scene_hash: str | None
    outcome: dict[str, Any]
    files: dict[str, int]  # checksums, by path under the root


class Journal:
    """A line of settings, then a line for each entry. Entries are added as they are finished."""

    def __init__(self, root: Path, settings: Mapping[str, Any]) -> None:
        self.root = root
        self.entries: dict[tuple[str, str], Entry] = {}  # by program and scene
        self._settings = settings
        self._path = root / FILE_NAME

    def load(self) -> None:
        """Take up an earlier build with the same settings, and remove its half-written files."""
        earlier = read_settings(self.root) or {}
        if changed := [
            f"\n  {name}: {earlier.get(name)} there, {value} now"
            for name, value in self._settings.items()
            if earlier.get(name) != value
        ]:
            cause = f"this folder holds a dataset with other settings.{''.join(changed)}"
            fix = "Repeat its command to resume it, or name another folder with -o."
            raise InputError(Problem(f"{cause}\n{fix}", self.root))
        for _, row in read_json_lines(self._path):
            if entry := _entry(row):
                self.entries[entry.program, entry.scene] = entry
        for folder in FOLDERS:
            for scratch in (self.root / folder).rglob(_SCRATCH_PATTERN):
                scratch.unlink()

    def add(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            self.entries[entry.program, entry.scene] = entry
            with writing(self._path), self._path.open("a", encoding="utf-8", newline="") as file:
                file.write(f"{json.dumps(vars(entry))}\n")

    def is_done(self, program: str, scene: str) -> bool:
        entry = self.entries.get((program, scene))
        return entry is not None and all((self.root / name).exists() for name in entry.files)

    def retract(self, entries: Iterable[Entry], *, spared: Collection[Path]) -> None:
        """Delete what these entries wrote, provided that all of it is as it was written.

        `spared` are the resolved paths of files that have since become the build's input.
        """
        entries = list(entries)
        files = {self.root / name: crc for entry in entries for name, crc in entry.files.items()}
        files = {path: crc for path, crc in files.items() if path.resolve() not in spared}
        for path, checksum in files.items():
            if path.exists() and zlib.crc32(path.read_bytes()) != checksum:
                cause = "this file is out of date, but has been edited since it was written."
                raise InputError(Problem(f"{cause} {_MOVE_IT}", path))
        for path in files:
            path.unlink(missing_ok=True)
        for entry in entries:
            del self.entries[entry.program, entry.scene]

    def save(self) -> None:
        """Write it all again, in an order that does not depend on the workers."""
        header = {"format": FORMAT, "settings": self._settings}
        rows = [header, *(vars(self.entries[key]) for key in sorted(self.entries))]
        write_text(self._path, "".join(f"{json.dumps(row)}\n" for row in rows))


@contextmanager
def open_journal(
    root: Path, settings: Mapping[str, Any], planned: Iterable[str]
) -> Iterator[Journal]:
    """Hold a folder for this process alone. A new build needs its `planned` files to be absent."""
    if read_settings(root) is None:
        for path in (root / name for name in planned):
            if path.exists() or path.is_symlink():
                raise _not_ours(path)
    with lock_output(root):
        journal = Journal(root, settings)
        if (root / FILE_NAME).exists():
            journal.load()
        yield journal


def read_settings(root: Path) -> dict[str, Any] | None:
    """Return the settings that a folder was built with, or None if we did not build it."""
    path = root / FILE_NAME
    if not path.exists():
        return None
    match next(read_json_lines(path), None):
        case _, {"format": version, "settings": dict(settings)}:
            if version == FORMAT:
                return settings
            cause = f"this record has format {version}, and this Tiltyard reads {FORMAT}."
            raise InputError(Problem(f"{cause} Upgrade Tiltyard, or use another folder.", path))
    raise _not_ours(path)


def create_file(path: Path, chunks: Iterable[bytes]) -> int:
    """Write a file and return its checksum. One that is already there must hold the same."""
    checksum = 0
    with atomic_path(path) as scratch:
        with scratch.open("wb") as file:
            for chunk in chunks:
                file.write(chunk)
                checksum = zlib.crc32(chunk, checksum)
        if path.is_symlink() or (path.exists() and not filecmp.cmp(scratch, path, shallow=False)):
            raise _not_ours(path)
    return checksum


def _entry(row: Any) -> Entry | None:
    """Return None for the header, and for a line that a kill cut short."""
    with suppress(TypeError):
        entry = Entry(**row)
        if all(map(_is_in_a_dataset, entry.files)):
            return entry
    return None


def _is_in_a_dataset(name: str) -> bool:
    return name.partition("/")[0] in FOLDERS and ".." not in PurePath(name).parts


def _not_ours(path: Path) -> InputError:
    return InputError(
        Problem(f"a build would write here, and did not write this. {_MOVE_IT}", path)
    )
