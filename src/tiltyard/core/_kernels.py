"""The decorator for Numba kernels, with a cache that cannot serve stale code.

Numba's own cache watches only a kernel's file, not the constants and callees that it imports.
So each module gets a cache folder named by a hash of its source and of all that it imports.
"""

import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# Patterns, since parsing every module would slow each start.
_IMPORT = re.compile(r"^import ([\w.]+)", re.MULTILINE)
_IMPORT_FROM = re.compile(r"^from ([\w.]+) import (\([^)]*|.*)", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compile on first use. Division by zero follows NumPy, and other threads keep running.

    Kernels cannot allocate: callers pass every buffer in. That spares each call the counting
    of references, which costs more than most of our kernels do.
    """
    return _compile(function, forceinline=False)


def small_kernel(function: Function) -> Function:
    """Compile a helper of hot loops, to be inlined into other kernels. Python cannot call it."""
    return _compile(function, forceinline=True, no_cpython_wrapper=True)


def inner_kernel(function: Function) -> Function:
    """Compile a kernel that only other kernels call, which takes half the time."""
    return _compile(function, forceinline=False, no_cpython_wrapper=True)


def record(**fields_by_type: str) -> np.dtype[np.void]:
    """Return the type of a table's row, from the names of its fields of each kind."""
    types = {"real": "f8", "triple": "3f8", "whole": "i8", "bits": "u8", "flag": "?"}
    return np.dtype(
        [(name, types[kind]) for kind, names in fields_by_type.items() for name in names.split()],
        align=True,
    )


def _compile(function: Function, **flags: bool) -> Function:
    folder = _cache_folder(function.__module__)
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = folder or users_folder  # read once, while decorating
    try:
        decorate = numba.njit(
            cache=folder is not None,
            nogil=True,
            error_model="numpy",
            no_cfunc_wrapper=True,
            _nrt=False,
            **flags,
        )
        return cast(Function, _compile_once(decorate(function)))
    finally:
        numba.config.CACHE_DIR = users_folder


def _compile_once(dispatcher: Any) -> Any:
    """Keep Numba from compiling a kernel again for each constant that other kernels pass it."""
    if specialise := getattr(dispatcher, "get_call_template", None):
        plain = numba.types.unliteral
        dispatcher.get_call_template = lambda args, kws: specialise(tuple(map(plain, args)), kws)
    return dispatcher


@cache
def _cache_folder(module: str) -> str | None:
    """Return a writable folder for this version of the module, or None if there is none."""
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for source in _sources(module):
        digest.update(source.encode())
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    root = os.environ.get("TILTYARD_CACHE_DIR") or Path(user_cache, "tiltyard")
    folder = Path(root, "kernels", digest.hexdigest()[:16])
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return str(folder)


def _sources(module: str) -> list[str]:
    """Return the text of a module and of those in its package that it imports, however deep."""
    package = module.partition(".")[0]
    sources: dict[str, str] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        file = getattr(sys.modules.get(name), "__file__", None)
        if file and name not in sources and name.partition(".")[0] == package:
            sources[name] = Path(file).read_text(encoding="utf-8")
            waiting += _imported_names(sources[name], sys.modules[name].__package__)
    return list(sources.values())


def _imported_names(source: str, package: str | None) -> Iterator[str]:
    """Yield all that may be a module among the imports: `from a import b` gives a and a.b."""
    yield from _IMPORT.findall(source)
    for origin, names in _IMPORT_FROM.findall(source):
        module = resolve_name(origin, package)
        yield module
        yield from (f"{module}.{name}" for name in re.findall(r"\w+", names))
