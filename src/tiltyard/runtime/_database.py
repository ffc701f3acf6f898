"""One versioned SQLite file in an output folder, which can be read while it is written."""

import json
import os
import sqlite3
import tempfile
import zlib
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._files import atomic_path
from tiltyard.core._redaction import redact_command
from tiltyard.runtime._executor import Worker, Workers, execute

# What a full disk raises, and a damaged file or row.
_DAMAGE = (sqlite3.DatabaseError, sqlite3.OperationalError, json.JSONDecodeError, zlib.error)


class Database:
    """What all stores share. Each has a table `about` of plain facts, beside its own."""

    file_name: ClassVar[str]
    format: ClassVar[int]
    schema: ClassVar[str]
    application_id: ClassVar[bytes]  # four letters
    written_by: ClassVar[str]  # the command
    migrations: ClassVar[Mapping[int, Callable[[sqlite3.Connection], None]]] = {}  # by old format

    def __init__(self, connection: sqlite3.Connection, path: Path | None = None) -> None:
        connection.row_factory = sqlite3.Row
        self._db = connection
        self._path = path

    @classmethod
    def draft(cls, **about: Any) -> Self:
        """Start a store that leaves nothing behind, even after a kill, unless it is saved."""
        connection = sqlite3.connect("", isolation_level=None)
        connection.executescript(f"""
            PRAGMA application_id = {int.from_bytes(cls.application_id)};
            PRAGMA user_version = {cls.format};
            CREATE TABLE about (key TEXT PRIMARY KEY, value TEXT NOT NULL);
            {cls.schema}""")
        store = cls(connection)
        store.describe(**about)
        return store

    @classmethod
    def open(cls, folder: Path | str, *, writable: bool = False) -> Self:
        """Open the store in a folder. A reader sees it as it was at this moment."""
        path = Path(folder) if Path(folder).name == cls.file_name else Path(folder, cls.file_name)
        if not path.is_file():
            fix = f"Name a folder that `{cls.written_by}` wrote."
            raise InputError(Problem(f"there is no {cls.file_name} here. {fix}", path.parent))
        # Reading in WAL mode makes side files, for which an archived folder has no room.
        is_archived = not (writable or os.access(path.parent, os.W_OK) or _has_log(path))
        address = f"{path.resolve().as_uri()}?{'immutable=1' if is_archived else 'mode=rw'}"
        try:
            try:
                return cls._connect(address, path, writable)
            except sqlite3.OperationalError as error:
                if writable or not _lacks_room(error):
                    raise
            # On a full disk, a reader that has the file to itself keeps the log's index in memory.
            return cls._connect(address, path, writable, "PRAGMA locking_mode = EXCLUSIVE")
        except _DAMAGE as error:
            raise _unusable(path, error) from None

    @classmethod
    def _connect(cls, address: str, path: Path, writable: bool, prelude: str = "") -> Self:
        connection = sqlite3.connect(address, uri=True, isolation_level=None, timeout=30)
        try:
            connection.execute(prelude)
            store = cls(connection, path)
            store._begin(path, writable)
        except BaseException:
            connection.close()
            raise
        return store

    def _begin(self, path: Path, writable: bool) -> None:
        if self._value("PRAGMA application_id") != int.from_bytes(self.application_id):
            raise InputError(Problem("Tiltyard did not write this file. Use another folder.", path))
        found = self._value("PRAGMA user_version")
        if found != self.format and found not in self.migrations:
            cause = f"this store has format {found}, and this Tiltyard reads format {self.format}."
            raise InputError(Problem(f"{cause} Install the version that wrote it.", path))
        if found != self.format:
            self._migrate(found, in_place=writable)
        if writable:
            self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
        else:
            self._db.executescript("PRAGMA query_only = ON; BEGIN; SELECT count(*) FROM about")

    def _migrate(self, found: int, *, in_place: bool) -> None:
        """Bring an older store up to date. A reader gets a temporary copy, and changes no file."""
        if not in_place:
            with closing(self._db) as original:
                self._db = sqlite3.connect("", isolation_level=None)
                self._db.row_factory = sqlite3.Row
                original.backup(self._db)
        self._db.execute("PRAGMA secure_delete = ON")  # a migration may be removing keys
        with self.transaction():
            for number in range(found, self.format):
                self.migrations[number](self._db)
            self._db.execute(f"PRAGMA user_version = {self.format}")

    def save(self, folder: Path) -> None:
        """Write a copy into a folder, whole or not at all."""
        target = folder / self.file_name
        # A store that is there may have a log and readers, so SQLite has to do the replacing.
        place = nullcontext(target) if target.exists() else atomic_path(target)
        try:
            with place as path, closing(sqlite3.connect(path)) as copy:
                self._db.backup(copy)
        except sqlite3.Error as error:
            raise _unusable(target, error) from None

    def open_in(self, folder: Path) -> Self:
        """Open a folder's store for writing. Where there is none yet, this draft becomes it."""
        if not (folder / self.file_name).exists():
            self.save(folder)
        return self.open(folder, writable=True)

    @classmethod
    def pack(cls, folder: Path) -> bytes:
        """Return a folder's store as bytes that can be sent to another machine."""
        with cls.open(folder) as store, tempfile.TemporaryDirectory() as scratch:
            store.save(Path(scratch))
            return Path(scratch, cls.file_name).read_bytes()

    @classmethod
    def unpack(cls, packed: bytes, folder: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, cls.file_name).write_bytes(packed)
            with cls.open(scratch) as store:
                store.save(folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._db.close()
        if kind in _DAMAGE:
            raise _unusable(self._path, error) from None

    def about(self) -> dict[str, Any]:
        rows = self._db.execute("SELECT key, value FROM about")
        return {"format": self.format} | {key: json.loads(value) for key, value in rows}

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commit all that the block adds at once, or none of it."""
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    def describe(self, **facts: Any) -> None:
        """Record plain data for `about`."""
        if facts.get("command"):
            facts["command"] = redact_command(facts["command"])
        rows = [(key, to_json(value)) for key, value in facts.items()]
        self._db.executemany("INSERT OR REPLACE INTO about VALUES (?, ?)", rows)

    def _value(self, query: str, parameters: Any = ()) -> Any:
        return self._db.execute(query, parameters).fetchone()[0]


class JobStore(Database):
    """A JSON result for each job, by key, so that a repeated command runs only what is missing.

        with JobStore.draft(settings=settings) as draft, open_output(folder, draft, noun) as store:
            for key, result in store.run(worker, keyed_jobs, workers=workers): ...

    A key should hash all that the result depends on besides the settings, which should name the
    command. A command without an output folder calls `run` on the draft.
    """

    file_name, format = "jobs.sqlite", 1
    application_id = b"TILJ"
    written_by = "tiltyard"
    schema = "CREATE TABLE results (key TEXT PRIMARY KEY, result BLOB NOT NULL);"

    def run(
        self,
        worker: Worker[Any, Any],
        jobs: Iterable[tuple[str, Any]],
        *,
        workers: Workers = 1,
        receive: Callable[[Any], Any] = lambda result: result,
    ) -> Generator[tuple[str, Any], None, None]:
        """Yield the key and stored result of each (key, job), in order, running those not stored.

        `receive` turns what the worker returned into what is stored, in this process.
        """
        waiting: deque[str] = deque()

        def missing() -> Iterator[tuple[str, Any]]:
            for key, job in jobs:
                waiting.append(key)
                if key not in self:
                    yield key, job

        with closing(execute(_KeyedWorker(worker), missing(), workers=workers)) as results:
            for key, result in results:
                self[key] = receive(result)
                while waiting and waiting[0] in self:
                    yield waiting[0], self[waiting.popleft()]
        yield from ((key, self[key]) for key in waiting)

    def keys(self) -> list[str]:
        return [key for (key,) in self._db.execute("SELECT key FROM results ORDER BY key")]

    def __contains__(self, key: str) -> bool:
        return bool(self._value("SELECT count(*) FROM results WHERE key = ?", (key,)))

    def __getitem__(self, key: str) -> Any:
        packed = self._value("SELECT result FROM results WHERE key = ?", (key,))
        return json.loads(zlib.decompress(packed))

    def __setitem__(self, key: str, result: Any) -> None:
        packed = zlib.compress((to_json(result) or "null").encode(), 1)
        self._db.execute("INSERT OR REPLACE INTO results VALUES (?, ?)", (key, packed))

    def __delitem__(self, key: str) -> None:
        self._db.execute("DELETE FROM results WHERE key = ?", (key,))


@dataclass(frozen=True)
class _KeyedWorker:
    worker: Worker[Any, Any]

    def do(self, job: tuple[str, Any]) -> tuple[str, Any]:
        return job[0], self.worker.do(job[1])

    def close(self) -> None:
        self.worker.close()


def to_json(value: Any) -> str | None:
    return None if value is None else json.dumps(value, separators=(",", ":"), default=_plain)


def _plain(value: Any) -> Any:
    """Convert what worlds may hand over besides JSON data: other mappings, and NumPy's values."""
    return dict(value) if isinstance(value, Mapping) else value.tolist()


def _has_log(path: Path) -> bool:
    return path.with_name(f"{path.name}-wal").exists()


def _lacks_room(error: BaseException | None) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR"))


def _unusable(path: Path | None, error: BaseException | None) -> InputError:
    fix = "Check the free space and the permissions; a damaged file has to be restored."
    if _lacks_room(error):
        disk = "disk" if path else "temporary folder's disk"
        fix = f"What was stored is kept. If the {disk} is full, make room, then repeat the command."
    return InputError(Problem(f"the results cannot be read or written: {error}. {fix}", path))
