"""Users' code and data files: importing them, and sending them to workers that lack them."""

import ast
import atexit
import importlib
import importlib.util
import os
import shutil
import sys
import tempfile
import traceback
import warnings
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, reduce
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from tiltyard.core._errors import InputError, Problem, suggest
from tiltyard.core._files import reading
from tiltyard.core._json import parse_json
from tiltyard.core._source import MAX_FILE_BYTES, read_text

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


def syntax_nodes(source: bytes) -> Iterator[ast.AST]:
    """Yield none for source that does not parse: importing it will say what is wrong."""
    unparsed = suppress(SyntaxError, ValueError, RecursionError, MemoryError)
    with unparsed, warnings.catch_warnings(action="ignore"):
        return ast.walk(ast.parse(source))
    return iter(())


def _imported_names(source: bytes, package: tuple[str, ...]) -> Iterator[list[str]]:
    """Yield the parts of each name that may be a module, also of those inside functions."""
    for node in syntax_nodes(source):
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
    with reading(file):
        return file.read_bytes()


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


def load_named(name: str) -> Any:
    place, _, attribute = (part.strip() for part in name.rpartition(":"))
    file = Path(place).expanduser()
    if file.suffix == ".py" and not file.is_file():
        raise InputError(Problem("there is no such Python file. Check the path.", place))
    try:
        if file.suffix == ".py":
            module = import_file(file.resolve())
        else:
            sys.path.insert(0, str(Path.cwd()))
            module = importlib.import_module(place)
    except Exception as error:
        raise InputError(f"importing {place} {describe_fault(error)}") from error
    try:
        return reduce(getattr, attribute.split("."), module)
    except AttributeError:
        known = [key for key, value in vars(module).items() if callable(value)]
        raise InputError(f"{place} has no {attribute!r}. {suggest(attribute, known)}") from None


def import_file(file: Path) -> ModuleType:
    sys.path.insert(0, str(file.parent))  # as for a script, so that it can import its neighbours
    name = file.stem if file.stem not in sys.modules else f"_user_{file.stem}"
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def describe_fault(error: Exception) -> str:
    """Finish a sentence about the code that raised this error."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    is_frozen = frame.filename.startswith("<frozen")
    place = "" if is_frozen else f" ({Path(frame.filename).name}:{frame.lineno})"
    return f"failed with {type(error).__name__}: {error}{place}."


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


@dataclass(frozen=True, slots=True)
class TextFile:
    """A file that is read when it is needed or, once carried, was read when it was sent."""

    path: Path
    max_bytes: int = MAX_FILE_BYTES
    _content: bytes | InputError | None = None

    def carried(self) -> "TextFile":
        try:
            return replace(self, _content=pack([self.text().encode()]))
        except InputError as error:
            return replace(self, _content=error)  # for its reader to report, as on this machine

    def text(self) -> str:
        if self._content is None:
            return read_text(self.path, max_bytes=self.max_bytes)
        if isinstance(self._content, InputError):
            raise self._content
        return zlib.decompress(self._content).decode()

    def json(self) -> Any:
        return parse_json(self.text(), self.path)


def pack(chunks: Iterable[bytes]) -> bytes:
    """Compress quickly, for `zlib.decompress`."""
    packer = zlib.compressobj(1)
    return b"".join([*map(packer.compress, chunks), packer.flush()])
