"""Users' source files, carried along to machines that do not have them."""

import ast
import atexit
import os
import shutil
import sys
import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from tiltyard.core._errors import InputError, Problem

COPY_NAME = "tiltyard-code-"  # how the folder of a copy starts


@dataclass(frozen=True, slots=True)
class Bundle:
    """Files by their absolute paths, and the folders from which Python imports them."""

    folders: tuple[Path, ...] = ()
    files: tuple[tuple[Path, bytes], ...] = field(default=(), repr=False)

    def __or__(self, other: "Bundle") -> "Bundle":
        """Join two bundles. Where both have a file, the first one's text is kept."""
        folders = dict.fromkeys(self.folders + other.folders)
        files = dict(other.files) | dict(self.files)
        return Bundle(tuple(folders), tuple(sorted(files.items())))

    def is_here(self) -> bool:
        """Tell whether this machine has all the originals, unchanged."""
        try:
            return all(path.read_bytes() == source for path, source in self.files)
        except OSError:
            return False

    def place(self, path: Path) -> Path:
        """Return where one of its files or folders is on this machine: as it was, or in a copy."""
        return path if self.is_here() else _under(_copy(self), path)


def bundle_script(file: Path) -> Bundle:
    """Bundle a file and, if it is Python, the neighbours that it imports however deep."""
    if file.suffix != ".py":
        return Bundle(files=((file, _read(file)),))
    return _follow_imports([file], file.parent)


def bundle_module(name: str, folder: Path) -> Bundle | None:
    """Bundle a module with what it imports from the folder. Return None if it is not there."""
    files = list(_module_files(name.split("."), folder))
    return _follow_imports(files, folder) if files else None


def _follow_imports(waiting: list[Path], folder: Path) -> Bundle:
    files: dict[Path, bytes] = {}
    while waiting:
        file = waiting.pop()
        if file not in files:
            files[file] = _read(file)
            for name in _imported_names(files[file], file.relative_to(folder).parts[:-1]):
                waiting += _module_files(name, folder)
    return Bundle((folder,), tuple(sorted(files.items())))


def _imported_names(source: bytes, package: tuple[str, ...]) -> Iterator[list[str]]:
    """Yield the parts of each name that may be a module, also of those inside functions."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return  # importing it will say what is wrong
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = package[: len(package) + 1 - node.level] if node.level else ()
            middle = node.module.split(".") if node.module else []
            yield from ([*start, *middle, alias.name] for alias in node.names)


def _module_files(parts: list[str], folder: Path) -> Iterator[Path]:
    """Yield the files that importing a name runs: those of its packages, then its own."""
    if parts[0] == "tiltyard" or parts[0] in sys.builtin_module_names:
        return
    for part in parts:
        for file in (folder / part / "__init__.py", folder / f"{part}.py"):
            if file.is_file():
                yield file
                break
        folder /= part


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        message = f"this file cannot be read: {error.strerror}. Check the path."
        raise InputError(Problem(message, file)) from None


@cache
def _copy(bundle: Bundle) -> Path:
    """Write the files under a scratch folder with their whole paths, which keeps their layout."""
    root = Path(tempfile.mkdtemp(prefix=COPY_NAME))
    atexit.register(shutil.rmtree, root, ignore_errors=True)
    for path, source in bundle.files:
        copy = _under(root, path)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(source)
        copy.chmod(0o700)  # a script may be a program of its own
    return root


def _under(root: Path, path: Path) -> Path:
    """Return a path inside `root`, whatever `..` a stored path may hold."""
    return root.joinpath(*Path(os.path.normpath(os.sep / path)).parts[1:])
