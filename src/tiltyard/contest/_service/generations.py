"""Generations under the root: the file that EARS writes, and folders of `Individual_<i>.json`."""

import hashlib
import json
import os
import re
import threading
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path, PureWindowsPath
from typing import Any

from tiltyard.contest._controllers.individual import Individual
from tiltyard.contest._controllers.reading import numbered_files
from tiltyard.contest._controllers.tree import fold_keys
from tiltyard.contest._controllers.tree_reader import individuals_from_json
from tiltyard.contest._controllers.tree_writer import individual_to_json, roots_of
from tiltyard.contest._service.wire import MAX_INDIVIDUALS, MAX_TOTAL_NODES
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._files import atomic_path
from tiltyard.core._json import parse_json
from tiltyard.core._source import MAX_FILE_BYTES, read_text

_UNWRITABLE = re.compile(r"[\x00-\x1f\ud800-\udc7f\udd00-\udfff]")
_OWN_NAME = re.compile(r"Individual_[0-9]+\.json")
_GUID_KEY = b'"guid":"'
_GUID_LENGTH = 36


class RootFolder:
    """The folder outside which the servers read and write nothing."""

    def __init__(self, folder: Path) -> None:
        self.folder = Path(os.path.realpath(folder))
        if not self.folder.is_dir():
            raise InputError(Problem("there is no such folder. Make it, or check --root.", folder))

    def find(self, given: str | Path) -> Path:
        """Return the real path, with every link followed. A relative one starts at the root."""
        text = str(given)
        if _UNWRITABLE.search(text):
            raise InputError(f"{text!r} is not a path. In JSON, write each backslash twice.")
        if isinstance(given, str) and os.name != "nt":
            if PureWindowsPath(text).drive and not text.startswith("/"):
                raise self._outside(text, "a Windows path, so it lies outside")
            text = text.replace("\\", "/")
        joined = self.folder / text
        # Merely resolving a network share's path would call its host.
        if joined.drive.startswith("\\\\") and joined.drive != self.folder.drive:
            raise self._outside(text, "outside")
        path = Path(os.path.realpath(joined))
        # A loop of links stops the resolving, and may leave later links in the path.
        if not path.is_relative_to(self.folder) or os.path.realpath(path) != str(path):
            raise self._outside(text, "outside")
        return path

    def _outside(self, text: str, where: str) -> InputError:
        fix = "Use a path under it, or start the server with another --root."
        return InputError(Problem(f"this is {where} the root, {self.folder}. {fix}", text))


class GenerationFiles:
    """Reads and writes under the root. No reader sees a generation that is half written."""

    def __init__(self, root: RootFolder) -> None:
        self.root = root
        self.last_written: Path | None = None
        self._lock = threading.Lock()

    def read_file(self, given: str) -> list[Individual]:
        with _plain_errors():
            _, individuals = self._read(given)
        return within_limits(individuals, given)

    def read_folder(self, folder: Path) -> dict[int, Individual]:
        """Return the individuals in the files' order, by their stored ids if those are distinct."""
        ids: list[int | None] = []

        def read_all(files: Iterable[Path]) -> Iterator[Individual]:
            for file in files:
                data, individuals = self._read(file)
                ids.extend([stored_id(data)] * len(individuals))
                yield from individuals

        with self._lock, _plain_errors():
            files = numbered_files(self.root.find(folder), (".json", ".json.gz"))
            found = within_limits(read_all(list(filter(_is_ours, files)) or files), folder)
        pairs = zip(ids, found, strict=True)
        by_id = {number: one for number, one in pairs if number is not None and number >= 0}
        return by_id if len(by_id) == len(found) else dict(enumerate(found))

    def write(self, folder: Path, individuals: Sequence[Individual]) -> None:
        """Replace the generation that we stored in the folder, and touch nothing else."""
        files = [folder / f"Individual_{number}.json" for number in range(len(individuals))]
        with self._lock, _plain_errors():
            ours = _our_files(folder)
            for file in files:
                if file not in ours and (file.exists() or file.is_symlink()):
                    cause = "this file is in the way: it was edited, or not written by this server."
                    fix = "Move it, or give another DestinationFilePath."
                    raise InputError(Problem(f"{cause} {fix}", file))
            with ExitStack() as renames:  # none happens unless all the files could be written
                for number, file in enumerate(files):
                    stored = individual_to_json(individuals[number], number)
                    content = json.dumps(stored, separators=(",", ":")).encode()
                    scratch = renames.enter_context(atomic_path(file))
                    scratch.write_bytes(_with_checksum(content, file.name))
            for stale in ours.difference(files):
                stale.unlink()
            self.last_written = folder

    def checksum(self, folder: Path) -> str:
        """Identify the generation that we stored in the folder."""
        digest = hashlib.sha256()
        with self._lock, _plain_errors():
            for file in sorted(_our_files(self.root.find(folder))):
                digest.update(file.read_bytes())
        return digest.hexdigest()

    def _read(self, given: str | Path) -> tuple[Any, list[Individual]]:
        path = self.root.find(given)
        if path.exists() and not (path.is_file() or path.is_dir()):  # a pipe might never end
            raise InputError(Problem("this is not an ordinary file.", path))
        text = read_text(path)
        data = parse_json(text, path)
        return data, individuals_from_json(data, path, text=text)


def stored_id(item: Any) -> int | None:
    """Return the `IndividualId` of an individual in Unity's form."""
    number = fold_keys(item).get("individualid") if isinstance(item, dict) else None
    return number if type(number) is int and abs(number) < 2**31 else None


def count_nodes(individual: Individual) -> int:
    return sum(root.size for root in roots_of(individual))


def within_limits(individuals: Iterable[Individual], path: Path | str | None) -> list[Individual]:
    taken, nodes = [], 0
    for individual in individuals:
        taken.append(individual)
        nodes += count_nodes(individual)
        if len(taken) > MAX_INDIVIDUALS or nodes > MAX_TOTAL_NODES:
            limit = f"{MAX_INDIVIDUALS:,} individuals or {MAX_TOTAL_NODES:,} nodes"
            raise InputError(Problem(f"this is over the limit of {limit}. Send fewer.", path))
    return taken


def _with_checksum(content: bytes, name: str) -> bytes:
    """Make the last guid, which is the root node's, a checksum of the file and its name.

    That marks the file as ours and unchanged, without adding anything to Unity's form.
    """
    before, key, after = content.rpartition(_GUID_KEY)
    after = after[_GUID_LENGTH:]
    checksum = uuid.uuid5(uuid.NAMESPACE_OID, name + (before + after).decode("latin-1"))
    return before + key + str(checksum).encode() + after


def _our_files(folder: Path) -> set[Path]:
    return set(filter(_is_ours, folder.iterdir() if folder.exists() else ()))


def _is_ours(file: Path) -> bool:
    if not _OWN_NAME.fullmatch(file.name) or file.is_symlink() or not file.is_file():
        return False
    try:
        with file.open("rb") as opened:
            content = opened.read(MAX_FILE_BYTES)
    except PermissionError:
        return False
    return content == _with_checksum(content, file.name)


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(Problem(f"{error.strerror}. Check the path.", error.filename)) from None
