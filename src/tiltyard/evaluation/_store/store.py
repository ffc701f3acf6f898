"""A run's results in one SQLite file, which can be read while the run goes on."""

import gzip
import json
import sqlite3
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._identity import hash_text
from tiltyard.core._registry import load_world
from tiltyard.core._source import Source
from tiltyard.core._task import Ending, Task, Verdict
from tiltyard.evaluation._store.conversations import ConversationTables, pack_transcript
from tiltyard.evaluation._store.migrations import ADDED_IN_FORMAT_3, from_format_1, from_format_2
from tiltyard.evaluation._store.records import Entry, EpisodeRecord, Explanation, Proof
from tiltyard.runtime._database import to_json
from tiltyard.runtime._output import merge_data_files

FILE_NAME = "results.sqlite"
FORMAT = 3

# What a store holds, by the key that its `about` alone has.
_CONTENTS = {None: "a run of agents on tasks", "game": "a contest's tournament", "probe": "a probe"}
_PAGE_ROWS = 500
_SCHEMA = """
CREATE TABLE agents (position INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
CREATE TABLE scenes (path TEXT PRIMARY KEY, gzipped BLOB NOT NULL);
CREATE TABLE tasks (id TEXT PRIMARY KEY, text TEXT NOT NULL, scene TEXT REFERENCES scenes);
CREATE TABLE entries (
    position INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, world TEXT NOT NULL,
    task_id TEXT NOT NULL REFERENCES tasks, path TEXT NOT NULL, origin TEXT NOT NULL,
    labels TEXT NOT NULL, seed INTEGER
);
CREATE INDEX entries_by_task ON entries (task_id);
CREATE TABLE proofs (
    instance TEXT PRIMARY KEY, task_id TEXT NOT NULL REFERENCES tasks, seed INTEGER NOT NULL,
    options TEXT NOT NULL, kind TEXT NOT NULL, reason TEXT NOT NULL, solution TEXT,
    spare TEXT NOT NULL, warnings TEXT NOT NULL, features TEXT NOT NULL, is_final INTEGER NOT NULL
);
CREATE TABLE episodes (
    entry INTEGER NOT NULL REFERENCES entries, agent INTEGER NOT NULL REFERENCES agents,
    number INTEGER NOT NULL, match TEXT NOT NULL, seat INTEGER NOT NULL, seed INTEGER NOT NULL,
    instance TEXT NOT NULL REFERENCES proofs, options TEXT NOT NULL,
    passed INTEGER, reward REAL, steps INTEGER, error TEXT, actions TEXT, terms TEXT,
    timeout_s REAL, PRIMARY KEY (entry, agent, number, match, seat)
);
CREATE TABLE data_files (
    agent INTEGER NOT NULL REFERENCES agents, path TEXT NOT NULL, digest TEXT NOT NULL,
    PRIMARY KEY (agent, path)
);
CREATE INDEX passes ON episodes (instance, steps, entry, agent, number) WHERE passed;
""" + "".join(f"{statement};" for statement in ADDED_IN_FORMAT_3)
_ENTRY_NAMED = "(SELECT position FROM entries WHERE name = :entry)"
_AGENT_NAMED = "(SELECT position FROM agents WHERE name = :agent)"
_THE_EPISODE = f"entry = {_ENTRY_NAMED} AND agent = {_AGENT_NAMED} AND number = :number"
_OWN_COLUMNS = [n for n in EpisodeRecord.__slots__ if n not in ("entry", "agent", "data_files")]
_ADD_EPISODE = f"""INSERT INTO episodes (entry, agent, {", ".join(_OWN_COLUMNS)})
    VALUES ({_ENTRY_NAMED}, {_AGENT_NAMED}, :{", :".join(_OWN_COLUMNS)})"""


class Store(ConversationTables):
    """Tasks, entries, proofs and episodes. Outside a transaction, each is committed at once."""

    file_name, format, schema = FILE_NAME, FORMAT, _SCHEMA
    migrations: ClassVar = {1: from_format_1, 2: from_format_2}
    application_id = b"TILT"
    written_by = "tiltyard run"
    own_key: ClassVar[str | None] = None  # of _CONTENTS; any class reads, but only its own writes

    def _begin(self, path: Path, writable: bool) -> None:
        super()._begin(path, writable)
        if writable and (key := self._found_key()) != self.own_key:
            cause = f"this folder holds {_CONTENTS[key]}, and the two do not mix."
            raise InputError(Problem(f"{cause} Name another folder with -o.", path.parent))

    def _found_key(self) -> str | None:
        keys = (key for (key,) in self._db.execute("SELECT key FROM about").fetchall())
        return next((key for key in keys if key in _CONTENTS), None)

    def holds_contest(self) -> bool:
        return self._found_key() == "game"

    def about(self) -> dict[str, Any]:
        """Return `format`, `versions`, `command`, `settings` and the names of the `agents`.

        `players` describes each agent, and `imports` those whose results came from elsewhere.
        """
        agents = [name for (name,) in self._db.execute("SELECT name FROM agents ORDER BY position")]
        return super().about() | {"agents": agents}

    def entries(self) -> Iterator[Entry]:
        # A page at a time: a query left open would keep a writer's log from being recycled.
        query = f"SELECT * FROM entries WHERE position > ? ORDER BY position LIMIT {_PAGE_ROWS}"
        position = 0
        while rows := self._db.execute(query, (position,)).fetchall():
            yield from map(_entry, rows)
            position = rows[-1]["position"]

    def entry(self, name: str) -> Entry | None:
        row = self._db.execute("SELECT * FROM entries WHERE name = ?", (name,)).fetchone()
        return None if row is None else _entry(row)

    def task_text(self, task_id: str) -> str:
        """Return a task file that stands alone."""
        query = "SELECT text, scene, gzipped FROM tasks LEFT JOIN scenes ON path = scene"
        text, scene, gzipped = self._row(f"{query} WHERE id = ?", task_id)
        return str(text.replace(f'"{scene}"', gzip.decompress(gzipped).decode()) if scene else text)

    def copy_text(self, entry: Entry) -> str:
        """Return the run's own copy of a task, which names its scene by a relative path."""
        text, scene = self._row("SELECT text, scene FROM tasks WHERE id = ?", entry.task_id)
        return str(text.replace(scene, "../" * entry.name.count("/") + scene) if scene else text)

    def scenes(self) -> Iterator[tuple[str, bytes]]:
        """Yield the files that the copies name, each after its path in the tasks' folder."""
        return map(tuple, self._db.execute("SELECT path, gzipped FROM scenes"))

    def task(self, task_id: str) -> Task:
        """Rebuild a task from its text, with the name and labels of its first entry."""
        query = "SELECT * FROM entries WHERE task_id = ? ORDER BY position LIMIT 1"
        entry = _entry(self._row(query, task_id))
        source = Source(self.task_text(task_id), Path(entry.path), is_stored=True)
        task = load_world(entry.world).read(source)[0]
        return replace(task, name=entry.name, labels=entry.labels)

    def proofs(self) -> Iterator[Proof]:
        return map(self._proof, self._db.execute("SELECT * FROM proofs ORDER BY instance"))

    def proof(self, instance: str) -> Proof:
        return self._proof(self._row("SELECT * FROM proofs WHERE instance = ?", instance))

    def features(self) -> Iterator[tuple[str, dict[str, float], int | None]]:
        """Yield each instance, its features, and the steps of the prover's own solution."""
        query = "SELECT instance, features, nullif(json_array_length(solution), 0) FROM proofs"
        return ((key, json.loads(text), steps) for key, text, steps in self._db.execute(query))

    def episodes(
        self,
        *,
        entry: str | None = None,
        agent: str | None = None,
        number: int | None = None,
        with_actions: bool = True,
    ) -> Iterator[EpisodeRecord]:
        """Yield episodes by entry, then agent, then number, in whatever order they were added."""
        rows = self._db.execute(
            f"""
            SELECT entries.name AS entry, agents.name AS agent, number, match, seat,
                episodes.seed, instance, options, passed, reward, steps, error, terms, timeout_s,
                ending, tokens_in, tokens_out, {"actions" if with_actions else "NULL"} AS actions
            FROM episodes
            CROSS JOIN entries ON entries.position = episodes.entry
            CROSS JOIN agents ON agents.position = episodes.agent
            WHERE {"1" if entry is None else f"episodes.entry = {_ENTRY_NAMED}"}
                AND {"1" if agent is None else f"episodes.agent = {_AGENT_NAMED}"}
                AND {"1" if number is None else "number = :number"}
            ORDER BY episodes.entry, episodes.agent, number, match, seat
            """,
            {"entry": entry, "agent": agent, "number": number},
        )
        return map(_episode, rows)

    def count_entries(self) -> int:
        return int(self._value("SELECT count(*) FROM entries"))

    def count_episodes(self, agent: str | None = None) -> int:
        condition = "" if agent is None else f"WHERE agent = {_AGENT_NAMED}"
        return int(self._value(f"SELECT count(*) FROM episodes {condition}", {"agent": agent}))

    def count_unplayed(self, agent: str) -> int:
        query = f"SELECT count(*) FROM episodes WHERE agent = {_AGENT_NAMED} AND passed IS NULL"
        return int(self._value(query, {"agent": agent}))

    def count_planned(self) -> int:
        """Return how many episodes the run will hold when it is finished."""
        about = self.about()
        imports = about.get("imports", {})
        each = self.count_entries() * (about.get("settings", {}).get("episodes") or 0)
        imported: int = sum(facts["episodes"] for facts in imports.values())
        # In a study, not every agent plays every suite.
        return imported + int(about.get("planned", each * (len(about["agents"]) - len(imports))))

    def has_episode(self, entry: str, agent: str, number: int) -> bool:
        query = f"SELECT count(*) FROM episodes WHERE {_THE_EPISODE}"
        return bool(self._value(query, {"entry": entry, "agent": agent, "number": number}))

    def has_played(self) -> bool:
        return bool(self._value("SELECT EXISTS (SELECT 1 FROM episodes WHERE passed IS NOT NULL)"))

    def has_proof(self, instance: str) -> bool:
        return bool(self._value("SELECT count(*) FROM proofs WHERE instance = ?", (instance,)))

    def has_final_proof(self, instance: str) -> bool:
        query = "SELECT count(*) FROM proofs WHERE instance = ? AND is_final"
        return bool(self._value(query, (instance,)))

    def add_agent(self, name: str) -> None:
        self._db.execute("INSERT INTO agents (name) VALUES (?)", (name,))

    def add_entry(self, entry: Entry, text: str, scene: str | None = None) -> None:
        """Add an entry with its task's text. Entries with one task id share the first text.

        `scene` is a part of the text, which is stored once for all tasks that have it.
        """
        path = None
        if scene:
            path = f"scenes/{hash_text(scene)}.json.gz"  # no source takes this suffix for a task's
            text = text.replace(scene, f'"{path}"')
            if not self._value("SELECT count(*) FROM scenes WHERE path = ?", (path,)):
                gzipped = gzip.compress(scene.encode(), 6, mtime=0)
                self._db.execute("INSERT INTO scenes VALUES (?, ?)", (path, gzipped))
        task = entry.task_id, text, path
        self._db.execute("INSERT OR IGNORE INTO tasks VALUES (?, ?, ?)", task)
        values = {name: getattr(entry, name) for name in Entry.__slots__}
        self._db.execute(
            """INSERT INTO entries
            VALUES (NULL, :name, :world, :task_id, :path, :origin, :labels, :seed)""",
            values | {"labels": to_json(entry.labels)},
        )

    def add_proof(self, proof: Proof, *, is_final: bool = True) -> None:
        """Add or replace a proof. One that is not final stands in while the prover works."""
        verdict = proof.verdict
        self._db.execute(
            "INSERT OR REPLACE INTO proofs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(proof.instance, proof.task_id, proof.seed, to_json(proof.options)),
                *(verdict.kind, verdict.reason, to_json(verdict.solution), to_json(verdict.spare)),
                *(to_json(proof.warnings), to_json(proof.features), is_final),
            ),
        )

    def add_episode(self, episode: EpisodeRecord) -> None:
        """Add an episode. Raise an InputError if its agent's data differs from earlier ones'."""
        if episode.data_files:
            known = self.data_files(episode.agent)
            merged = merge_data_files(known, episode.data_files, episode.agent)
            self._write_data_files(episode.agent, dict(merged.items() - known.items()))
        values = {name: getattr(episode, name) for name in EpisodeRecord.__slots__}
        values |= {name: to_json(values[name]) for name in ("options", "actions", "terms")}
        values["transcript"] = episode.transcript and pack_transcript(episode.transcript)
        self._db.execute(_ADD_EPISODE, values | {"ending": _ending_text(episode.ending)})
        if episode.transcript and episode.passed is not None:
            self.discard_replies(episode)

    def explanation(self, episode: EpisodeRecord) -> Explanation | None:
        text = self._value(f"SELECT explanation FROM episodes WHERE {_THE_EPISODE}", _key(episode))
        fields = text and json.loads(text)
        return Explanation(**fields | {"rescue": tuple(fields["rescue"])}) if fields else None

    def add_explanation(self, episode: EpisodeRecord, explanation: Explanation) -> None:
        """Add or replace an episode's explanation, with its ending if the store lacks that."""
        self._db.execute(
            f"""UPDATE episodes SET explanation = :found, ending = coalesce(ending, :ending)
            WHERE {_THE_EPISODE}""",
            _key(episode)
            | {"found": to_json(asdict(explanation)), "ending": _ending_text(episode.ending)},
        )

    def data_files(self, agent: str) -> dict[str, str]:
        """Return the hashes of the files that the agent had opened by its stored episodes."""
        query = f"SELECT path, digest FROM data_files WHERE agent = {_AGENT_NAMED} ORDER BY path"
        return dict(map(tuple, self._db.execute(query, {"agent": agent})))

    def set_data_files(self, agent: str, hashes: Mapping[str, str]) -> None:
        if hashes != self.data_files(agent):
            query = f"DELETE FROM data_files WHERE agent = {_AGENT_NAMED}"
            self._db.execute(query, {"agent": agent})
            self._write_data_files(agent, hashes)

    def _write_data_files(self, agent: str, hashes: Mapping[str, str]) -> None:
        self._db.executemany(
            f"INSERT OR REPLACE INTO data_files VALUES ({_AGENT_NAMED}, :path, :digest)",
            ({"agent": agent, "path": path, "digest": digest} for path, digest in hashes.items()),
        )

    def discard_for_retry(self, agent: str, *, errors: bool, timeout_s: float) -> None:
        """Remove the agent's episodes that are to be played again.

        Those are the unplayed ones, those that a shorter time-out cut off, and with `errors` all
        that ended in an error. With its last episode goes the record of its data files.
        """
        values = {"agent": agent, "errors": errors, "timeout_s": timeout_s}
        self._db.execute(
            f"""DELETE FROM episodes WHERE agent = {_AGENT_NAMED}
            AND (passed IS NULL OR timeout_s < :timeout_s OR (:errors AND error IS NOT NULL))""",
            values,
        )
        self._db.execute(
            f"""DELETE FROM data_files WHERE agent = {_AGENT_NAMED}
            AND NOT EXISTS (SELECT 1 FROM episodes WHERE agent = {_AGENT_NAMED})""",
            values,
        )

    def _proof(self, row: sqlite3.Row) -> Proof:
        """Return what the prover found, unless an agent's pass shows more."""
        verdict = Verdict(
            kind=row["kind"],
            reason=row["reason"],
            solution=_actions(row["solution"]),
            spare=json.loads(row["spare"]),
        )
        warnings = tuple(json.loads(row["warnings"]))
        shown = None if verdict.kind == "solvable" else self._shown_by_a_pass(row)
        if shown and verdict.kind == "impossible":
            fault = "An agent passed, but the prover said impossible, which is a fault in Tiltyard"
            warnings = (f"{fault}. Its argument was: {verdict.reason}", *warnings)
        return Proof(
            instance=row["instance"],
            task_id=row["task_id"],
            seed=row["seed"],
            options=json.loads(row["options"]),
            verdict=shown or verdict,
            warnings=warnings,
            features=json.loads(row["features"]),
            found_kind=verdict.kind if shown else None,
        )

    def _shown_by_a_pass(self, proof: sqlite3.Row) -> Verdict | None:
        """Take the shortest pass, so that the order of arrival does not matter."""
        row = self._db.execute(
            """SELECT agent, entry, actions FROM episodes
            WHERE instance = ? AND passed AND actions IS NOT NULL AND match = ''
            ORDER BY steps, entry, agent, number LIMIT 1""",
            (proof["instance"],),
        ).fetchone()
        if row is None:
            return None
        # The reason is also shown beside copies of the task, which the same agent may have failed.
        agent, entry, failed_a_copy = self._db.execute(
            """SELECT agents.name, entries.name, EXISTS (
                SELECT 1 FROM entries AS copy CROSS JOIN episodes ON entry = copy.position
                WHERE copy.task_id = :task AND entry != :entry AND agent = :agent
                    AND instance = :instance AND NOT passed
            ) FROM agents, entries WHERE agents.position = :agent AND entries.position = :entry""",
            {**row, "task": proof["task_id"], "instance": proof["instance"]},
        ).fetchone()
        reason = f"The agent {agent} passed it{f' as {entry}' if failed_a_copy else ''}."
        return Verdict(kind="solvable", reason=reason, solution=_actions(row["actions"]))

    def _row(self, query: str, key: str) -> sqlite3.Row:
        row: sqlite3.Row | None = self._db.execute(query, (key,)).fetchone()
        if row is None:
            raise KeyError(key)
        return row


def _entry(row: sqlite3.Row) -> Entry:
    fields = {name: row[name] for name in Entry.__slots__}
    return Entry(**fields | {"labels": json.loads(row["labels"])})


def _episode(row: sqlite3.Row) -> EpisodeRecord:
    fields = dict(row)
    fields["options"] = json.loads(row["options"])
    fields["passed"] = None if row["passed"] is None else bool(row["passed"])
    fields["actions"] = _actions(row["actions"])
    fields["terms"] = row["terms"] and json.loads(row["terms"])
    fields["ending"] = row["ending"] and _ending(row["ending"])
    return EpisodeRecord(**fields)


def _key(episode: EpisodeRecord) -> dict[str, Any]:
    return {"entry": episode.entry, "agent": episode.agent, "number": episode.number}


@lru_cache(1024)
def _ending(text: str) -> Ending:
    return Ending(*json.loads(text))


def _ending_text(ending: Ending | None) -> str | None:
    return to_json([ending.cause, ending.is_fatal, ending.detail]) if ending else None


def _actions(text: str | None) -> tuple[Any, ...] | None:
    return None if text is None else tuple(json.loads(text))
