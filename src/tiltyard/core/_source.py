"""A user's text file, read however it was saved."""

import gzip
import math
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._files import reading
from tiltyard.core._yaml import Node, parse_yaml

MAX_FILE_BYTES = 64 * 2**20

_GZIP_MARK = b"\x1f\x8b"
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


@dataclass(frozen=True)
class Source:
    """A file's text, however it was encoded.

    Attributes:
        text: The text, with `\\n` as the only line end.
        path: What messages about it should name.
        is_stored: Whether an earlier run stored it. It should then open even if a reader is
            stricter now.
    """

    text: str
    path: Path
    is_stored: bool = False

    @classmethod
    def read(cls, path: Path) -> "Source":
        return cls(read_text(path), path)

    @cached_property
    def yaml(self) -> Node:
        """The text parsed as YAML or JSON, once for all who look at it."""
        return parse_yaml(self.text, self.path, is_stored=self.is_stored)


def read_text(path: Path, *, max_bytes: int = MAX_FILE_BYTES) -> str:
    """Read a text file, which may be gzipped."""
    return decode_text(read_bytes(path, max_bytes=max_bytes), path)


def read_bytes(path: Path, *, max_bytes: int = MAX_FILE_BYTES) -> bytes:
    """Read a file, and unpack it if it is gzipped."""
    with reading(path), path.open("rb") as file:
        is_packed = file.peek(2).startswith(_GZIP_MARK)
        size = path.stat().st_size if path.is_file() and not is_packed else 0
        wanted = min(size or max_bytes, max_bytes) + 1  # a read allocates all that it may need
        try:
            data = (gzip.GzipFile(fileobj=file) if is_packed else file).read(wanted)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise InputError(Problem("this gzip file is cut off or damaged.", path)) from None
    if len(data) > max_bytes:
        limit = f"{max_bytes / 2**20:g} MiB"
        raise InputError(Problem(f"the file is over the limit of {limit}. Split it.", path))
    return data


def decode_text(data: bytes, path: Path) -> str:
    """Decode UTF-8, UTF-16, UTF-32 or Windows-1252, with `\\n` as the only line end."""
    from charset_normalizer import from_bytes

    # No threshold, since a level's tiles look like noise. A wrong encoding gives longer text.
    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
    text = min(map(str, readings), key=lambda text: len(text.encode()), default=None)
    if text is None or "\0" in text:
        raise InputError(Problem("this is not a text file. Save it as UTF-8.", path))
    text = text.lstrip("\ufeff").rstrip("\x1a")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
