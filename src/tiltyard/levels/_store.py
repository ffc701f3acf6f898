"""An evolution's results: every level that ever held a cell, and the curves."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._redaction import hide_arguments, is_command, redact, redact_agent
from tiltyard.core._registry import load_world
from tiltyard.core._source import Source
from tiltyard.core._task import Task
from tiltyard.levels._archive import Archive, ArchiveStats, Elite
from tiltyard.levels._genomes import from_bytes, to_bytes
from tiltyard.runtime._database import Database, to_json
from tiltyard.runtime._output import compare

_COLUMNS = "number, parent, mate, form, genome, cell, fitness, verdict, measures"


class ArchiveStore(Database):
    """`about` has `settings`, `axes`, `version`, `command` and the `evaluations` done so far.
    An evolution against an agent has `agent` too and, unless version 0.1.0 wrote it, `timeout_s`,
    the hashes of its `data_files`, and whether it `has_acted` (None before its first episode).

    Levels are kept as their world's text, so they outlive the generator that made them.
    """

    file_name, format = "archive.sqlite", 1
    application_id = b"TILE"
    written_by = "tiltyard levels evolve"
    schema = """
        CREATE TABLE elites (
            number INTEGER PRIMARY KEY, parent INTEGER, mate INTEGER, form TEXT NOT NULL,
            genome BLOB NOT NULL, cell TEXT NOT NULL, fitness REAL NOT NULL,
            verdict TEXT NOT NULL, measures TEXT NOT NULL, level BLOB NOT NULL
        );
        CREATE TABLE curve (
            evaluations INTEGER PRIMARY KEY, filled INTEGER NOT NULL, beatable INTEGER NOT NULL,
            qd_score REAL NOT NULL, best REAL, unknown INTEGER NOT NULL, direct INTEGER NOT NULL,
            lost INTEGER NOT NULL
        );
        CREATE TABLE errors (number INTEGER PRIMARY KEY, message TEXT NOT NULL);
    """

    def about(self) -> dict[str, Any]:
        """Version 0.1.0 stored built-in agents' paths, programs' whole commands and no physics."""
        about = super().about()
        if agent := about.get("agent"):
            from tiltyard.agents._naming import migrate_target
            from tiltyard.evaluation._store.migrations import MARIO_OPTIONS

            about["settings"]["against"] = redact(redact_agent(about["settings"]["against"]))
            if about["settings"]["game"] == "mario":
                agent["options"] = MARIO_OPTIONS | agent["options"]
            agent["target"] = redact_agent(migrate_target(agent["target"]))
            agent["code"] = {
                part.rpartition("/")[2] if part.startswith("/") else part: digest
                for part, digest in (agent["code"] or {}).items()
            }
        return about

    def differences(self, identity: Mapping[str, Any]) -> list[str]:
        """Describe what keeps an evaluator with this identity from resuming the archive."""
        was, now = self.about(), json.loads(json.dumps(identity))
        if agent := was.get("agent"):  # an option that is newer than the archive had its default
            defaults = load_world(was["settings"]["game"]).read_options({})
            agent["options"] = {**defaults, **agent["options"]}
        return [*compare(was["settings"], now["settings"])] or [
            *compare(was["axes"], now["axes"], "axes"),
            *compare(was["world_version"], now["world_version"], "world version"),
            *compare(was.get("agent"), now.get("agent"), "the agent's"),
        ]

    def evaluations(self, *, at_most: int) -> int:
        """Return how many are done, and refuse an archive that has gone further than asked."""
        done: int = self.about()["evaluations"]
        if done > at_most:
            cause = f"this archive holds {done:,} evaluations, more than {at_most:,}."
            fix = "Ask for as many, or name another with -o."
            raise InputError(Problem(f"{cause} {fix}", self._path))
        return done

    def add_elite(self, elite: Elite, text: str) -> None:
        self._db.execute(
            "INSERT INTO elites VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(elite.number, elite.parent, elite.mate, elite.form),
                zlib.compress(to_bytes(elite.genome), 1),
                *(to_json(elite.cell), elite.fitness, elite.verdict, to_json(elite.measures)),
                zlib.compress(text.encode(), 1),
            ),
        )

    def add_stats(self, stats: ArchiveStats) -> None:
        self._db.execute("INSERT OR REPLACE INTO curve VALUES (?, ?, ?, ?, ?, ?, ?, ?)", stats)

    def add_error(self, number: int, message: str) -> None:
        self._db.execute("INSERT INTO errors VALUES (?, ?)", (number, redact(message)))

    def errors(self) -> tuple[int, str | None, int | None]:
        """Return on how many levels the agent had an error, and the first's message and number."""
        query = "SELECT count(*), message, min(number) FROM errors"
        count, message, number = self._db.execute(query).fetchone()
        if count and is_command(target := super().about()["agent"]["target"]):
            message = hide_arguments(message, target.split())
        return count, message and redact(message), number

    def forget_after(self, evaluations: int, *, curve_step: int) -> None:
        """Go back to an earlier moment, as if the evolution had never paused."""
        self._db.execute("DELETE FROM elites WHERE number > ?", (evaluations,))
        self._db.execute("DELETE FROM errors WHERE number > ?", (evaluations,))
        query = "DELETE FROM curve WHERE evaluations > ? OR evaluations % ?"
        self._db.execute(query, (evaluations, curve_step))
        self.describe(evaluations=evaluations)

    def curve(self) -> list[ArchiveStats]:
        return [ArchiveStats(*row) for row in self._db.execute("SELECT * FROM curve ORDER BY 1")]

    def history(self) -> Iterator[Elite]:
        """Yield all that ever held a cell, oldest first. Each one's parents are among them."""
        return map(_elite, self._db.execute(f"SELECT {_COLUMNS} FROM elites ORDER BY number"))

    def archive(self) -> Archive:
        archive = Archive()
        query = f"""SELECT {_COLUMNS} FROM elites JOIN (
            SELECT max(number) AS last, min(number) AS first FROM elites GROUP BY cell
        ) ON number = last ORDER BY first"""
        for row in self._db.execute(query):
            archive.add(_elite(row))
        return archive

    def text(self, number: int) -> str:
        level = self._value("SELECT level FROM elites WHERE number = ?", (number,))
        return zlib.decompress(level).decode()

    def task(self, number: int) -> Task:
        world = load_world(self.about()["settings"]["game"])
        path = Path(f"level-{number}{world.suffixes[0]}")
        return replace(world.read(Source(self.text(number), path, is_stored=True))[0], path=None)


def choose_corrected(given: bool | None, folders: Iterable[Path]) -> bool:
    """Return the setting that was given, or else that of an archive in these folders, or True."""
    if given is not None:
        return given
    for folder in folders:
        if (folder / ArchiveStore.file_name).is_file():
            with ArchiveStore.open(folder) as store:
                return bool(store.about()["settings"]["corrected"])
    return True


def _elite(row: sqlite3.Row) -> Elite:
    return Elite(
        number=row["number"],
        parent=row["parent"],
        mate=row["mate"],
        genome=from_bytes(row["form"], zlib.decompress(row["genome"])),
        cell=tuple(json.loads(row["cell"])),
        fitness=row["fitness"],
        verdict=row["verdict"],
        measures=json.loads(row["measures"]),
    )
