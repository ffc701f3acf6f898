"""Opening files. One is written under a fitting name, never over an input, and never by half."""

import errno
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tiltyard.core._errors import InputError, Problem

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
FOLDER = ()  # the suffixes of an output that is no file
HTML = (".html", ".htm")

_FILE_SUFFIXES = frozenset(
    ".bin .csv .gif .gz .htm .html .jpg .json .jsonl .npz .onnx .pdf .png .pt .pth .py "  # noqa: SIM905
    ".safetensors .svg .tar .txt .xml .yaml .yml .zip".split()
)


def check_output(path: Path, suffixes: Sequence[str], inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work, an output that is an input or is named as another format.

    `suffixes` are those of the format that is written, or FOLDER. A name may have no suffix.
    """
    if path.exists():
        for source in filter(Path.exists, inputs):
            if path.samefile(source) or path.samefile(source.resolve().parent):
                cause = f"this {'is' if path.samefile(source) else 'holds'} an input ({source})."
                raise InputError(Problem(f"{cause} Choose another output.", path))
    suffix = path.suffix.lower()
    if not suffixes:
        if suffix in _FILE_SUFFIXES and not path.is_dir():
            cause = f"the output is a folder, not a {suffix} file."
            raise InputError(Problem(f"{cause} Leave out the {suffix}.", path))
    elif path.is_dir():
        raise InputError(Problem("this is a folder. Name a file to write with -o.", path))
    elif suffix and suffix not in suffixes:
        cause = f"the output is {suffixes[0]}, not {suffix}."
        raise InputError(Problem(f"{cause} Name it {path.stem}{suffixes[0]}.", path))


def check_ours(
    path: Path, is_ours: Callable[[Path], bool], fix: str = "", *, keep_link: bool = False
) -> None:
    """Refuse to replace all but an empty file or one of ours, and with `keep_link` any link."""
    is_foreign = path.exists() and not (
        path.is_file() and (not path.stat().st_size or is_ours(path))
    )
    if is_foreign or (keep_link and path.is_symlink()):
        cause = "Tiltyard did not write this file, or it was edited since."
        cause = "this is a folder." if path.is_dir() else cause
        raise InputError(Problem(f"{cause} {fix or 'Move it, or choose another output.'}", path))


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path, with the same suffix, that becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".tiltyard-{os.urandom(6).hex()}{path.suffix}")
    try:
        with writing(path):
            yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a failure to read a user's file into an InputError."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(Problem("there is no such file. Check the path.", path)) from None
    except IsADirectoryError:
        raise InputError(Problem("this is a folder. Name a file.", path)) from None
    except OSError as error:
        raise InputError(Problem(f"the file cannot be read: {error.strerror}.", path)) from None


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Give the error of a full disk the file's name, which it lacks."""
    try:
        yield
    except OSError as error:
        if error.errno in NO_ROOM and error.filename is None:
            error.filename = str(path)
        raise


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 atomically, with line ends as given."""
    with atomic_path(path) as scratch:
        scratch.write_bytes(text.encode())
