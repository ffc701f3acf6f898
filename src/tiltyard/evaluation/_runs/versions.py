"""The versions that a run records, and which of them must stay the same for it to go on."""

import platform
from collections.abc import Iterable, Iterator, Mapping
from importlib.metadata import version
from typing import Any

from tiltyard.core._registry import load_world
from tiltyard.core._version import __version__
from tiltyard.runtime._output import compare

_LIBRARIES = ("numpy", "numba", "gymnasium")


def versions(worlds: Iterable[str]) -> dict[str, str | int]:
    return {
        "tiltyard": __version__,
        **{name: load_world(name).version for name in worlds},
        "python": platform.python_version(),
        **{name: version(name) for name in _LIBRARIES},
    }


def compare_versions(was: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[str]:
    """Name changes in Tiltyard and in the worlds or game. Python and libraries may change."""
    for name in was:
        if name in now and name not in ("python", *_LIBRARIES):
            yield from compare(was[name], now[name], f"the version of {name}")
