"""Reading what a script names as its arenas."""

import errno
import os
from pathlib import Path
from typing import TypeAlias

from tiltyard.tasks._pool import TaskPool

ConfigPath: TypeAlias = str | os.PathLike[str]


def read_pool(path: ConfigPath) -> TaskPool:
    """Read a config, a template or a folder. A missing one raises what `animalai` raises."""
    if not Path(path).exists():
        raise FileNotFoundError(errno.ENOENT, "There is no such arena config", os.fspath(path))
    return TaskPool(path, world="arena")
