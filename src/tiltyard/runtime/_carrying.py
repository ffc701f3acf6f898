"""Files that go with the work to workers that cannot open our paths."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError
from tiltyard.core._json import parse_json
from tiltyard.core._source import MAX_FILE_BYTES, read_text


@dataclass(frozen=True, slots=True)
class TextFile:
    """A file that is read when it is needed or, once carried, was read when it was sent."""

    path: Path
    max_bytes: int = MAX_FILE_BYTES
    _content: bytes | InputError | None = None

    def carried(self) -> "TextFile":
        try:
            return replace(self, _content=pack([self.text().encode()]))
        except InputError as error:
            return replace(self, _content=error)  # for its reader to report, as on this machine

    def text(self) -> str:
        if self._content is None:
            return read_text(self.path, max_bytes=self.max_bytes)
        if isinstance(self._content, InputError):
            raise self._content
        return zlib.decompress(self._content).decode()

    def json(self) -> Any:
        return parse_json(self.text(), self.path)


def pack(chunks: Iterable[bytes]) -> bytes:
    """Compress quickly, for `zlib.decompress`."""
    packer = zlib.compressobj(1)
    return b"".join([*map(packer.compress, chunks), packer.flush()])
