"""Imports that are put off: optional dependencies, and public names that load on first use."""

import ast
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError

_MODULES = {
    "inspect": ("inspect_ai",),
    "llm": ("openai",),
    "mcp": ("mcp",),
    "onnx": ("onnxruntime",),
    "play": ("pygame",),
    "t5": ("torch", "transformers"),
    "train": ("torch",),
}


class MissingExtraError(InputError, ImportError):
    """One line on the command line, and an ImportError to Python code."""


def require_extra(extra: str, *more: str) -> None:
    """Say how to install an extra, unless it is there. Some uses need `more` of its modules."""
    for module in (*_MODULES[extra], *more):
        if find_spec(module) is None:
            fix = f'In the Tiltyard checkout, run: pip install ".[{extra}]"'
            raise MissingExtraError(f"this needs {module}, which is not installed. {fix}")


def export_lazily(namespace: dict[str, Any], *defined: str) -> None:
    """Export what a module imports as `from tiltyard... import name as name` for type checkers.

    `namespace` is the module's `globals()`, and `defined` are the public names that it has already.
    """
    tree = ast.parse(Path(namespace["__file__"]).read_bytes())
    homes = {
        alias.name: node.module
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.module
        for alias in node.names
        if alias.asname == alias.name
    }
    names = sorted([*homes, *defined])

    def load(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {namespace['__name__']!r} has no attribute {name!r}")
        return getattr(import_module(homes[name]), name)

    namespace.update(__all__=names, __dir__=lambda: names, __getattr__=load)
