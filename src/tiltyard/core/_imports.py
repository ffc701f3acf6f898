"""Imports that are put off: optional dependencies, and public names that load on first use."""

from collections.abc import Callable, Mapping
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from tiltyard.core._errors import InputError

_MODULES = {
    "onnx": ("onnxruntime",),
    "play": ("pygame",),
    "t5": ("torch", "transformers"),
    "train": ("torch", "stable_baselines3"),
}


class MissingExtraError(InputError, ImportError):
    """One line on the command line, and an ImportError to Python code."""


def require_extra(extra: str) -> None:
    """Say how to install an extra, unless it is there."""
    for module in _MODULES[extra]:
        if find_spec(module) is None:
            fix = f'In the Tiltyard checkout, run: pip install ".[{extra}]"'
            raise MissingExtraError(f"this needs {module}, which is not installed. {fix}")


def lazy_names(package: str, homes: Mapping[str, str]) -> Callable[[str], Any]:
    """Return a package's `__getattr__`. `homes` gives each name's module within the package."""

    def load(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{homes[name]}"), name)

    return load
