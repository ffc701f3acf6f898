"""A run whose episodes are parts of matches.

Its task is a game's configuration, its entries are the game's environments, and its agents are
individuals. An episode's number is its round.
"""

import json
import zlib
from collections.abc import Iterator
from typing import Any

from tiltyard.evaluation._store.records import PlayedMatch
from tiltyard.evaluation._store.store import Store
from tiltyard.runtime._database import to_json

_SCHEMA = """
CREATE TABLE individuals (name TEXT PRIMARY KEY REFERENCES agents (name), data BLOB NOT NULL);
CREATE TABLE matches (
    name TEXT PRIMARY KEY, entry TEXT NOT NULL REFERENCES entries (name), round INTEGER NOT NULL,
    number INTEGER NOT NULL, seed INTEGER NOT NULL, steps INTEGER NOT NULL, teams TEXT NOT NULL,
    actions BLOB NOT NULL
);
"""


class ContestStore(Store):
    """Adds what the individuals are made of, and what the episodes of one match share."""

    schema = Store.schema + _SCHEMA
    written_by = "tiltyard contest tournament"
    own_key = "game"

    def individual(self, name: str) -> Any:
        row = self._row("SELECT data FROM individuals WHERE name = ?", name)
        return json.loads(zlib.decompress(row["data"]))

    def matches(self) -> Iterator[PlayedMatch]:
        """Yield matches by round, then number, in whatever order they were added."""
        episodes = {(one.match, one.seat, one.agent): one for one in self.episodes()}
        query = """SELECT name, entry, round, number, seed, steps, teams FROM matches
            ORDER BY round, number, entry"""
        for row in self._db.execute(query).fetchall():
            teams = tuple(
                tuple(episodes[row["name"], seat, name] for name in names)
                for seat, names in enumerate(json.loads(row["teams"]))
            )
            fields: dict[str, Any] = {**row, "teams": teams}
            yield PlayedMatch(**fields)

    def count_matches(self) -> int:
        return int(self._value("SELECT count(*) FROM matches"))

    def actions(self, match: str) -> bytes:
        row = self._row("SELECT actions FROM matches WHERE name = ?", match)
        return bytes(row["actions"])

    def add_individual(self, name: str, data: Any) -> None:
        self.add_agent(name)
        packed = zlib.compress(json.dumps(data).encode())
        self._db.execute("INSERT INTO individuals VALUES (?, ?)", (name, packed))

    def add_match(self, match: PlayedMatch, actions: bytes) -> None:
        """Commit a match with its episodes, whole or not at all."""
        teams = [[episode.agent for episode in team] for team in match.teams]
        facts = match.name, match.entry, match.round, match.number, match.seed, match.steps
        with self.transaction():
            self._db.execute(
                "INSERT INTO matches VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (*facts, to_json(teams), actions),
            )
            for episode in match.episodes():
                self.add_episode(episode)
