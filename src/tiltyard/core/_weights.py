"""Weights and checkpoints: named arrays and a JSON description in one pickle-free `.npz` file."""

import copy
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._files import atomic_path, reading

FORMAT = 1
MAX_UNPACKED_BYTES = 4 * 2**30
MAX_HEADER_BYTES = 64 * 2**20
MAX_ARRAYS = 10_000
_HEADER = "tiltyard.json"
_ZIP_START = b"PK\x03\x04"


class Checkpoint:
    """A trainer's state: arrays, and JSON data that includes its `settings`.

    `runtime._output.open_output` loads it, if there is one, and shows how it is used.
    """

    def __init__(self, file_name: str, kind: str, settings: Mapping[str, Any]) -> None:
        self.file_name, self.kind, self.path = file_name, kind, Path(file_name)
        self.settings: dict[str, Any] = json.loads(json.dumps(settings))  # as they are read back
        self.arrays: dict[str, NDArray[Any]] = {}
        self.is_resumed = False
        self._about: dict[str, Any] = {"settings": self.settings}

    def about(self) -> dict[str, Any]:
        """Return the JSON data that was loaded with the `arrays`."""
        return self._about

    @contextmanager
    def open_in(self, folder: Path) -> Iterator[Self]:
        opened = copy.copy(self)
        opened.path = folder / self.file_name
        if opened.path.exists():
            about = opened._load()
            with opened.restoring():
                opened._about = about | {"settings": dict(about["settings"])}
            opened.is_resumed = True
        yield opened

    def _load(self) -> dict[str, Any]:
        """Read the file's arrays, and return its JSON data."""
        self.arrays, about = load_arrays(self.path, self.kind)
        # A language model has its settings at the top level.
        return {"settings": {key: about.get(key) for key in self.settings}} | about

    @contextmanager
    def restoring(self) -> Iterator[None]:
        """Report what is missing or misshapen in the block as damage to the file."""
        try:
            yield
        except InputError:
            raise
        except (LookupError, TypeError, ValueError, RuntimeError):
            message = "this checkpoint is damaged. Name another output with -o."
            raise InputError(Problem(message, self.path)) from None

    def save(self, arrays: Mapping[str, NDArray[Any]], **about: Any) -> None:
        save_arrays(self.path, self.kind, arrays, about | {"settings": self.settings})


def save_arrays(
    path: Path, kind: str, arrays: Mapping[str, NDArray[Any]], about: Mapping[str, Any]
) -> None:
    """Write atomically. The same content always gives the same bytes.

    `kind` is a noun that fits "this holds a ...", such as "mario generator". `about` is JSON data.
    """
    check_replaceable(path, kind)
    header = json.dumps({"format": FORMAT, "kind": kind, "about": dict(about)}, indent=1)
    with atomic_path(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), header)  # a bare ZipInfo has a fixed date
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def load_arrays(path: Path, kind: str) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
    """Return the arrays and `about`. The caller checks that names and shapes fit its model."""
    with _opened(path, kind) as (archive, about):
        arrays = {}
        for name in archive.namelist():
            if name.endswith(".npy"):
                with archive.open(name) as member:
                    array = np.lib.format.read_array(member, allow_pickle=False)
                arrays[name.removesuffix(".npy")] = array
        return arrays, about


def check_replaceable(path: Path, kind: str) -> None:
    """Refuse a name that is taken by something else. A trainer asks before its work, not after."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    with suppress(InputError), _opened(path, kind):
        return
    cause = f"this is there already, and is not a {kind} that Tiltyard can read."
    raise InputError(Problem(f"{cause} Move it, or choose another name.", path))


@contextmanager
def _opened(path: Path, kind: str) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    """Yield the archive and its `about`, and turn every failure to read it into a message."""
    with reading(path), path.open("rb") as file:
        if not _ZIP_START.startswith(file.read(len(_ZIP_START))):
            raise _not_ours(path, kind)
        try:
            with zipfile.ZipFile(file) as archive:
                yield archive, _read_about(archive, path, kind)
        except InputError:
            raise
        except Exception as error:  # zipfile, zlib and NumPy have a dozen kinds between them
            fix = "Copy it again, or train afresh in another folder."
            raise InputError(Problem(f"the file is cut off or damaged. {fix}", path)) from error


def _read_about(archive: zipfile.ZipFile, path: Path, kind: str) -> dict[str, Any]:
    if _HEADER not in archive.namelist():
        raise _not_ours(path, kind)
    members, size = archive.infolist(), path.stat().st_size
    if (
        len(members) > MAX_ARRAYS + 1
        # What we write is not compressed, so that a checkpoint of any size opens.
        or sum(member.file_size for member in members) > max(MAX_UNPACKED_BYTES, size)
        or archive.getinfo(_HEADER).file_size > MAX_HEADER_BYTES
    ):
        limits = f"{MAX_ARRAYS:,} arrays, {MAX_UNPACKED_BYTES / 2**30:g} GiB unpacked"
        limits += f" and {MAX_HEADER_BYTES / 2**20:g} MiB of description"
        raise InputError(Problem(f"the file is over the limits of {limits}.", path))
    with archive.open(_HEADER) as member:
        header = json.loads(member.read(MAX_HEADER_BYTES))
    if header["format"] != FORMAT:
        cause = f"the file has format {header['format']}, and this Tiltyard reads format {FORMAT}."
        raise InputError(Problem(f"{cause} Update Tiltyard.", path))
    if header["kind"] != kind:
        cause = f"this holds a {header['kind']}, not a {kind}."
        raise InputError(Problem(f"{cause} Name another file.", path))
    return dict(header["about"])


def _not_ours(path: Path, kind: str) -> InputError:
    fix = "Name an .npz file that Tiltyard wrote."
    return InputError(Problem(f"this is not a {kind}. {fix}", path))
