"""Optional dependencies."""

from importlib.util import find_spec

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
