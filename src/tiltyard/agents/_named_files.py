"""The files that an agent's code or command names: those that it may open unobserved.

Only Python's own reading can be logged. Other languages, and libraries that load weights in
compiled code, are covered by what is found here.
"""

import ast
import os
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from tiltyard.core._redaction import SCRIPT_SUFFIXES

# Python's libraries open these in compiled code.
NATIVE_WEIGHTS = frozenset(
    ".cbm .engine .gguf .h5 .hdf5 .onnx .ort .pb .safetensors .tflite .ubj".split()  # noqa: SIM905
)
WEIGHTS = NATIVE_WEIGHTS | {".bin", ".ckpt", ".model", ".npy", ".npz", ".pt", ".pth", ".weights"}
MAX_SCANNED_BYTES = 2**24  # of a program
MAX_FOLDER_FILES = 1000  # of a folder that a command names

_PATH = re.compile(r"[\w~./+-]{2,}")


def named_files(code: Iterable[Path], words: Sequence[str], folder: Path) -> set[Path]:
    """Return what the command's `words` or the `code` name, from `folder` or the code's own."""
    waiting, found = list(code), set()
    for path in _existing(command_paths(words), [folder]):
        if path.is_file():
            found.add(path)
            waiting += [path] * (path.suffix in SCRIPT_SUFFIXES)
        elif not folder.is_relative_to(path):
            found.update(_files_in(path))
    scanned = set()
    while waiting:
        if (script := waiting.pop()) not in scanned:
            scanned.add(script)
            own = set(_named_by(script, folder))
            waiting += [path for path in own if path.suffix in SCRIPT_SUFFIXES]
            found |= own
    return {path for path in found if path.stat().st_size}  # an empty file is a signal, not data


def command_paths(words: Sequence[str]) -> list[str]:
    """Return the parts of a command that could be paths, also in `--flag=x` or `sh -c '...'`."""
    return list(dict.fromkeys(part for word in words[1:] for part in (word, *_PATH.findall(word))))


def weights_in(folder: Path, suffixes: frozenset[str] = NATIVE_WEIGHTS) -> list[Path]:
    with suppress(OSError):
        return [path for path in folder.iterdir() if path.suffix in suffixes and path.is_file()]
    return []


def _named_by(script: Path, folder: Path) -> Iterator[Path]:
    try:
        with script.open("rb") as file:
            source = file.read(MAX_SCANNED_BYTES)
    except OSError:
        return
    is_python = script.suffix == ".py"
    if is_python:
        names = set(_strings(source))
    else:
        text = re.sub(r"(?m)^\s*(#|//).*", "", source.decode(errors="replace"))
        words = set(_PATH.findall(text))
        # As in "$DIR/weights.txt" and require("./helper").
        names = {name for word in words for name in (word, word.lstrip("/"), word + script.suffix)}
        names |= {word.partition("/")[2] for word in words}
    paths = list(_existing(names, [script.parent, folder]))
    files = [path for path in paths if path.is_file() and (not is_python or path.suffix in WEIGHTS)]
    yield from files
    if not any(path.suffix in WEIGHTS for path in files):  # its name may be computed
        suffixes = WEIGHTS if b"\0" in source else NATIVE_WEIGHTS
        for place in {script.parent, *(path for path in paths if path.is_dir())}:
            for path in weights_in(place, suffixes):
                if b"\0" in source or path.suffix[1:].encode() in source:
                    yield path


def _strings(source: bytes) -> Iterator[str]:
    with (
        suppress(SyntaxError, ValueError, RecursionError),
        warnings.catch_warnings(action="ignore"),
    ):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value


def _existing(names: Iterable[str], folders: Sequence[Path]) -> Iterator[Path]:
    for name in filter(None, names):
        for folder in folders:
            with suppress(OSError, ValueError, RuntimeError):  # most words are no paths at all
                if (path := folder / Path(name).expanduser()).exists():
                    yield Path(os.path.normpath(path))


def _files_in(folder: Path) -> Iterator[Path]:
    for count, path in enumerate(folder.rglob("*")):
        if count == MAX_FOLDER_FILES:
            return
        if path.is_file():
            yield path
