"""The folder outside which the servers read and write nothing."""

import os
import re
from pathlib import Path, PureWindowsPath

from tiltyard.core._errors import InputError, Problem

_UNWRITABLE = re.compile(r"[\x00-\x1f\ud800-\udc7f\udd00-\udfff]")


class Root:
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
        is_elsewhere = joined.drive.startswith("\\\\") and joined.drive != self.folder.drive
        if is_elsewhere:
            raise self._outside(text, "outside")
        path = Path(os.path.realpath(joined))
        # A loop of links stops the resolving, and may leave later links in the path.
        if not path.is_relative_to(self.folder) or os.path.realpath(path) != str(path):
            raise self._outside(text, "outside")
        return path

    def find_file(self, given: str | Path) -> Path:
        """Like `find`, but refuse a pipe or a device, whose reading might never end."""
        path = self.find(given)
        if path.exists() and not (path.is_file() or path.is_dir()):
            raise InputError(Problem("this is not an ordinary file.", path))
        return path

    def _outside(self, text: str, where: str) -> InputError:
        fix = "Use a path under it, or start the server with another --root."
        return InputError(Problem(f"this is {where} the root, {self.folder}. {fix}", text))
