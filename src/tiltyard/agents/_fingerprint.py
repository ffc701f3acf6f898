"""Hashes of an agent's code, so that a changed agent is never mixed into an earlier run."""

import hashlib
import os
import random
from collections.abc import Iterable
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import cloudpickle
import numpy as np

from tiltyard.agents._command import Command
from tiltyard.agents._faults import is_installed
from tiltyard.agents._watch import hash_file
from tiltyard.core._identity import ID_LENGTH, hash_text
from tiltyard.runtime._user_files import Bundle

_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)


def hash_sources(bundle: Bundle) -> dict[str, str]:
    """Hash a Python agent's files, by the names of their modules."""
    hashes = {}
    for path, source in bundle.files:
        name = ".".join(path.relative_to(bundle.folders[0]).with_suffix("").parts)
        hashes[name.removesuffix(".__init__")] = _hash_source(source)
    return hashes


def hash_command(command: Command) -> dict[str, str]:
    """Hash a command's scripts and compiled code, by their paths from its folder."""
    hashes = {path: _hash_source(source) for path, source in command.bundle.files}
    hashes |= {path: hash_file(path) for path in command.files.values() if path not in hashes}
    return {_spell_path(path, command.folder): digest for path, digest in sorted(hashes.items())}


def _spell_path(path: Path, folder: Path) -> str:
    if folder in path.parents:
        return str(path.relative_to(folder))
    return f"{path.name} #{hash_text(ascii(str(path.parent)))[:8]}"  # its folder stays private


def hash_modules(home: ModuleType | None, imported: Iterable[ModuleType]) -> dict[str, str]:
    """Hash the agent's own module, and those that it imported which are not libraries."""
    return {
        module.__name__: _hash_source(file.read_bytes())
        for module in (home, *imported)
        if module and (file := _source_file(module))
        if module is home or not is_installed(str(file))
    }


def bundle_modules(imported: Iterable[ModuleType]) -> Bundle:
    """Bundle the modules that are not libraries, however they came to be imported."""
    folders: dict[Path, None] = {}
    files = {}
    for module in imported:
        if (file := _source_file(module)) and not is_installed(str(file)):
            depth = module.__name__.count(".") + (file.stem == "__init__")
            folders[file.parents[min(depth, len(file.parents) - 1)]] = None
            files[file] = file.read_bytes()
    return Bundle(tuple(folders), tuple(files.items()))


def _source_file(module: ModuleType) -> Path | None:
    file = getattr(module, "__dict__", {}).get("__file__") or ""
    is_source = file.endswith(".py") and Path(file).is_file()
    return Path(os.path.normpath(Path(file).absolute())) if is_source else None


def _hash_source(source: bytes) -> str:
    return hashlib.sha256(source.replace(b"\r\n", b"\n")).hexdigest()[:ID_LENGTH]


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
        if isinstance(reduced, tuple) and len(reduced) > 2 and isinstance(value, type):
            return list, ((value.__qualname__, value.__bases__),), reduced[2]
        if isinstance(reduced, tuple) and isinstance(value, FunctionType):
            return list, ((value.__code__,),), reduced[2]
        return reduced
