"""For scripts that look for Unity's executable before they start."""

import sys
from os import PathLike
from pathlib import Path


def find_executable(base: str | PathLike[str] | None = None) -> Path:
    """Return the program that runs the arena, which is this Python. Nothing is searched.

    Args:
        base: Ignored, as is the `file_name` that the result is meant for.
    """
    return Path(sys.executable)
