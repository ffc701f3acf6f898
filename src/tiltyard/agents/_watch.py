"""Watching the files that an agent opens, so that retrained weights never resume an old run.

Only Python's own reading can be logged. For other languages, and libraries that load weights in
compiled code, the files are those that the agent's code or command names.
"""

import ast
import hashlib
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from tiltyard.agents._faults import is_installed
from tiltyard.core._identity import ID_LENGTH, hash_text
from tiltyard.core._redaction import SCRIPT_SUFFIXES, SECRET_NAME
from tiltyard.runtime._output import ABSENT, WRITTEN
from tiltyard.runtime._process import Child
from tiltyard.runtime._user_files import COPY_NAME, syntax_nodes

MAX_KEY_BYTES = 2**14

# Unless the user sets them. The order of a set and the rounding of a sum then do not vary with
# the process, and several workers do not fight over the cores.
_VARIABLES = {"PYTHONHASHSEED": "0", "OMP_NUM_THREADS": "1"}
_STARTUP = Path(__file__).with_name("_startup")
_SYSTEM = (
    *("/dev/", "/proc/", "/sys/", "/run/", "/etc/", "/bin/", "/lib", "/usr/bin/", "/usr/lib"),
    *("/usr/share/", "/usr/local/lib/", "/usr/local/bin/"),
)
_CACHE_SUFFIXES = (".nbi", ".nbc", ".pyc", ".lock")
# Python's libraries open these in compiled code.
NATIVE_WEIGHTS = frozenset(
    ".cbm .engine .gguf .h5 .hdf5 .onnx .ort .pb .safetensors .tflite .ubj".split()  # noqa: SIM905
)
WEIGHTS = NATIVE_WEIGHTS | {".bin", ".ckpt", ".model", ".npy", ".npz", ".pt", ".pth", ".weights"}
MAX_SCANNED_BYTES = 2**24  # of a program
MAX_FOLDER_FILES = 1000  # of a folder that a command names

_PATH = re.compile(r"[\w~./+-]{2,}")


class DataWatch:
    """Starts an agent's processes, and hashes the files that they read.

    Paths are spelt from the agent's `home` or from a word of its command, so that a project may
    move and no store holds an absolute path. `code` is hashed elsewhere, and the packages of
    `modules` count as the agent's own even if they are installed.
    """

    def __init__(
        self,
        *,
        home: Path,
        folder: Path,
        code: Sequence[Path],
        words: Sequence[str] = (),
        modules: Sequence[str] = (),
    ) -> None:
        self._code = set(code)
        self._packages = {name.partition(".")[0] for name in modules} - {"tiltyard"}
        self._named = sorted(_named_files(code, words, folder))
        self._anchors = {".": home, "$folder": folder}
        for number, word in enumerate(_command_paths(words)):
            if os.path.isabs(word):  # noqa: PTH117
                self._anchors[f"$argument{number}"] = Path(os.path.normpath(word))
        self._log: BinaryIO | None = None  # of the last process
        self._new: dict[str, str] = {}
        self.close()

    def start(
        self, target: Callable[..., None] | list[str], *arguments: str, folder: Path | None = None
    ) -> Child:
        """Start a process whose Python interpreters, if it has any, log what they open."""
        if self._log:
            self._read_log()
            self._log.close()
        else:
            for path in filter(self._counts, self._named):
                self._note_use(path)
        descriptor, name = tempfile.mkstemp(prefix="tiltyard-")
        self._log = os.fdopen(descriptor, "rb")
        paths = filter(None, (str(_STARTUP), os.environ.get("PYTHONPATH")))
        own = {"PYTHONPATH": os.pathsep.join(paths), "TILTYARD_FILE_LOG": name}
        own |= {key: os.environ.get(key, usual) for key, usual in _VARIABLES.items()}
        return Child(target, *arguments, environment=own, folder=folder, scratch=name)

    def take_new(self) -> dict[str, str]:
        """Return the hashes that have not been handed out yet, by path."""
        self._read_log()
        for path, changed_at in list(self._unseen.items()):
            if _changed_at(path) != changed_at:  # nothing says who wrote it, but logs do change
                is_weights = path.suffix in WEIGHTS and path not in self._used
                self._note(path, hash_file(path) if is_weights else WRITTEN)
                del self._unseen[path]
        new, self._new = self._new, {}
        return new

    def changes(self, stored: Mapping[str, str], *, with_new: bool = False) -> Iterator[str]:
        """Yield the paths that are not as they were when the `stored` hashes were taken.

        `with_new` adds the files that it has read by now, and had not read then.
        """
        self._read_log()
        for key, digest in stored.items():
            anchor, _, rest = key.partition("/") if key[0] == "$" else (".", "", key)
            if digest != WRITTEN and anchor in self._anchors:
                path = Path(os.path.normpath(self._anchors[anchor] / rest))
                is_listing = path.name.startswith("*")
                if digest != (_hash_listing(path) if is_listing else hash_file(path)):
                    yield path.name if key[0] == "$" else key
        for path in (*self._read, *self._used) if with_new else ():
            key = self._key(path)
            is_known = key in stored or hash_text(key) in stored
            if not is_known and self._digests[key] not in (ABSENT, WRITTEN):
                yield path.name if key.startswith(("$", "../")) else key

    def reads_written(self, stored: Mapping[str, str]) -> bool:
        """Tell whether the agent has read a file that has no hash, because it once wrote it."""
        self._read_log()
        return any(stored.get(self._key(path)) == WRITTEN for path in (*self._read, *self._used))

    def close(self) -> None:
        if self._log:
            self._log.close()
        self._log, self._rest = None, b""
        self._digests: dict[str, str] = {}
        self._new = {}
        self._unseen: dict[Path, int] = {}  # named files that no log mentions, and their times
        self._read: dict[Path, int] = {}
        self._listed: set[Path] = set()
        self._used: set[Path] = set()  # opened so that they could be read or written

    def _read_log(self) -> None:
        *lines, self._rest = (self._rest + (self._log.read() if self._log else b"")).split(b"\0")
        events = [os.fsdecode(line).split(" ", 2) for line in lines]
        # Writes first, which spares hashing what the agent made itself.
        for access, changed_at, name in sorted(events, key=lambda event: event[0] != "write"):
            path = _source_of(Path(name)) if access == "read" else Path(name)
            if access == "list":
                self._listed.add(path)
            elif access == "use" and self._counts(path):
                self._used.add(path)
                if int(changed_at) == _changed_at(path):
                    self._note_use(path)
                else:
                    self._note(path, WRITTEN)
            elif self._counts(path):
                self._unseen.pop(path, None)
                if access == "write":
                    self._note(path, WRITTEN)
                elif self._digests.get(self._key(path)) != WRITTEN and not path.is_dir():
                    self._note_read(path, int(changed_at) if str(path) == name else None)

    def _note_use(self, path: Path) -> None:
        if path not in self._unseen:
            self._unseen[path] = _changed_at(path)
            self._note(path, hash_file(path))

    def _note_read(self, path: Path, changed_at: int | None) -> None:
        now = _changed_at(path)
        if path.suffix == ".py" and path in self._read:
            return  # a traceback reads source again, but the process runs what it first read
        if changed_at not in (None, now):
            self._note(path, "replaced since it was read")
        elif self._read.get(path) != now:
            self._note(path, hash_file(path))
        if path not in self._read and path.suffix != ".py":
            if path.parent in self._listed and path.suffix:  # as to find the latest checkpoint
                listing = path.with_name(f"*{path.suffix}")
                self._note(listing, _hash_listing(listing))
            if path.name == "config.json":  # how models are saved for transformers and the like
                for weights in _weights_in(path.parent):
                    self._note(weights, hash_file(weights))
        self._read[path] = now

    def _note(self, path: Path, digest: str) -> None:
        key = self._key(path)
        earlier = self._digests.get(key)
        if earlier in (digest, WRITTEN):
            return
        self._digests[key] = digest
        # Libraries keep caches all over the disk. The store need not say where.
        is_elsewhere = key.startswith("../")
        if digest == WRITTEN and earlier in (None, ABSENT) and is_elsewhere:
            if path.exists():
                self._new[hash_text(key)] = digest
        elif digest != ABSENT or earlier or not is_elsewhere:
            self._new[key] = digest

    def _key(self, path: Path) -> str:
        for anchor, folder in self._anchors.items():
            if path.is_relative_to(folder):
                key = Path(anchor, path.relative_to(folder)).as_posix()
                break
        else:
            key = Path(os.path.relpath(path, self._anchors["."])).as_posix()
        key = key.encode(errors="replace").decode()
        return f"./{key}" if anchor == "." and key[0] == "$" else key

    def _counts(self, path: Path) -> bool:
        """Leave out libraries, the system's files, caches, and keys, which may be renewed."""
        name = str(path)
        if is_installed(name) or name.startswith(_SYSTEM):
            is_own = not self._packages.isdisjoint(path.with_suffix("").parts)
            return is_own and "__pycache__" not in path.parts
        is_cache = "__pycache__" in path.parts or any(
            mark in path.suffixes for mark in _CACHE_SUFFIXES
        )
        is_metadata = path.parent.suffix in (".dist-info", ".egg-info")
        return not (
            _is_key(path) or is_cache or is_metadata or path in self._code or COPY_NAME in name
        )


def _is_key(path: Path) -> bool:
    """Tell a key, which is a little text, from weights with a name such as door_key.npy."""
    if path.name != ".env" and (not SECRET_NAME.search(path.name) or path.suffix == ".py"):
        return False
    with suppress(OSError):
        if path.is_file():
            return path.stat().st_size <= MAX_KEY_BYTES and b"\0" not in path.read_bytes()
    return True


def _source_of(path: Path) -> Path:
    """Python opens a module's bytecode in place of its source."""
    if path.suffix == ".pyc" and path.parent.name == "__pycache__":
        return path.parents[1] / f"{path.name.partition('.')[0]}.py"
    return path


def _changed_at(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return 0


def hash_file(path: Path) -> str:
    with suppress(OSError):
        if path.is_file():  # reading a pipe would hang
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:ID_LENGTH]
    return ABSENT


def _hash_listing(pattern: Path) -> str:
    names = os.listdir(pattern.parent) if pattern.parent.is_dir() else []  # noqa: PTH208
    return hash_text(ascii(sorted(name for name in names if fnmatch(name, pattern.name))))


def _named_files(code: Iterable[Path], words: Sequence[str], folder: Path) -> set[Path]:
    """Return what the command's `words` or the `code` name, from `folder` or the code's own."""
    waiting, found = list(code), set()
    for path in _existing(_command_paths(words), [folder]):
        if path.is_file():
            found.add(path)
            waiting += [path] * (path.suffix in SCRIPT_SUFFIXES)
        elif not folder.is_relative_to(path):
            found.update(filter(Path.is_file, islice(path.rglob("*"), MAX_FOLDER_FILES)))
    scanned = set()
    while waiting:
        if (script := waiting.pop()) not in scanned:
            scanned.add(script)
            own = set(_named_by(script, folder))
            waiting += [path for path in own if path.suffix in SCRIPT_SUFFIXES]
            found |= own
    return {path for path in found if path.stat().st_size}  # an empty file is a signal, not data


def _command_paths(words: Sequence[str]) -> list[str]:
    """Return the parts of a command that could be paths, also in `--flag=x` or `sh -c '...'`."""
    return list(dict.fromkeys(part for word in words[1:] for part in (word, *_PATH.findall(word))))


def _weights_in(folder: Path, suffixes: frozenset[str] = NATIVE_WEIGHTS) -> list[Path]:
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
        constants = (node.value for node in syntax_nodes(source) if isinstance(node, ast.Constant))
        names = {value for value in constants if isinstance(value, str)}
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
            for path in _weights_in(place, suffixes):
                if b"\0" in source or path.suffix[1:].encode() in source:
                    yield path


def _existing(names: Iterable[str], folders: Sequence[Path]) -> Iterator[Path]:
    for name in filter(None, names):
        for folder in folders:
            with suppress(OSError, ValueError, RuntimeError):  # most words are no paths at all
                if (path := folder / Path(name).expanduser()).exists():
                    yield Path(os.path.normpath(path))
