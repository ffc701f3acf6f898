"""Hashes of an agent's code, so that a changed agent is never mixed into an earlier run."""

import hashlib
import random
from collections.abc import Iterable
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import cloudpickle
import numpy as np

from tiltyard.core._identity import ID_LENGTH
from tiltyard.evaluation._faults import is_installed

_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)


def hash_modules(home: ModuleType | None, imported: Iterable[ModuleType]) -> dict[str, str]:
    """Hash the agent's own module, and those that it imported which are not libraries."""
    hashes = {}
    for module in (home, *imported):
        file = getattr(module, "__dict__", {}).get("__file__") or ""
        is_source = file.endswith(".py") and Path(file).is_file()
        if module and is_source and (module is home or not is_installed(file)):
            source = Path(file).read_bytes().replace(b"\r\n", b"\n")
            hashes[module.__name__] = hashlib.sha256(source).hexdigest()[:ID_LENGTH]
    return hashes


def hash_object(agent: Any) -> str:
    """Hash an object's code and data alike in every process, which its pickle is not."""
    digest = hashlib.sha256()
    _SteadyPickler(SimpleNamespace(write=digest.update), protocol=4).dump(agent)
    return digest.hexdigest()[:ID_LENGTH]


class _SteadyPickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Leaves out file names, line numbers, random ids and generators. Its output is never read."""

    def persistent_id(self, value: Any) -> Any:
        """A set's order differs between processes."""
        return sorted(map(hash_object, value)) if type(value) in (set, frozenset) else None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            return list, ((value.co_code, value.co_consts, value.co_names),)
        if isinstance(value, _GENERATORS):
            return list, ()
        if hasattr(type(value), "__array__") and hasattr(value, "detach"):
            return list, ((value.detach().cpu().double().numpy(),),)  # tensors pickle addresses
        reduced = super().reducer_override(value)
        if isinstance(reduced, tuple) and isinstance(value, type):
            return list, ((value.__qualname__, value.__bases__),), reduced[2]
        if isinstance(reduced, tuple) and isinstance(value, FunctionType):
            return list, ((value.__code__,),), reduced[2]
        return reduced
