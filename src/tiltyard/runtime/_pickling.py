"""Sending users' functions and objects to other processes."""

import sys
from collections.abc import Iterable
from typing import Any

import cloudpickle


def pickle_with_code(value: Any, parts: Iterable[Any] = ()) -> bytes:
    """Pickle a value. Code of it or its `parts` that a new process could not import goes along."""
    modules = {sys.modules.get(getattr(part, "__module__", "")) for part in (value, *parts)}
    by_value = [module for module in modules if module and not _is_importable(module.__name__)]
    for module in by_value:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(value))
    finally:
        for module in by_value:
            cloudpickle.unregister_pickle_by_value(module)


def _is_importable(module: str) -> bool:
    package = module.partition(".")[0]
    return any(finder.find_spec(package, None) for finder in sys.meta_path)
