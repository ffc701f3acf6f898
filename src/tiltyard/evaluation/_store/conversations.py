"""The part of a run's store for language models: replies, transcripts, tokens and prices.

A reply is kept from its arrival until its episode has been played, and then only in the transcript.
"""

import json
import zlib
from typing import Any, NamedTuple, TypeAlias

from tiltyard.agents._player import Transcript
from tiltyard.core._errors import plural
from tiltyard.evaluation._store.records import EpisodeRecord
from tiltyard.runtime._database import Database, to_json

Turn: TypeAlias = tuple[str, str, int, int]  # an episode's entry, agent and number, and a turn
Prices: TypeAlias = tuple[float, float]  # for a million tokens in, and out

_THE_EPISODE = "entry = ? AND agent = ? AND number = ?"


class Usage(NamedTuple):
    """What an agent's stored episodes took, of those whose tokens its server counted."""

    agent: str
    episodes: int
    tokens_in: int
    tokens_out: int
    cost: float | None

    @property
    def cost_text(self) -> str:
        return "" if self.cost is None else f"{self.cost:,.{2 if self.cost >= 1 else 4}f}"

    def __str__(self) -> str:
        tokens = f"{self.tokens_in:,} in and {self.tokens_out:,} out"
        price = "" if self.cost is None else f", costing {self.cost_text}"
        return f"{tokens} over {plural(self.episodes, 'episode')}{price}"


class ConversationTables(Database):
    def reply(self, turn: Turn, request: str) -> Any:
        """Return the reply that is stored for a turn, if its request had this hash."""
        query = f"SELECT reply FROM replies WHERE {_THE_EPISODE} AND turn = ? AND request = ?"
        row = self._db.execute(query, (*turn, request)).fetchone()
        return row and json.loads(row["reply"])

    def add_reply(self, turn: Turn, request: str, reply: Any, tokens: int) -> None:
        with self.transaction():
            values = *turn, request, to_json(reply)
            self._db.execute("INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?, ?, ?)", values)
            query = "UPDATE agents SET tokens_spent = tokens_spent + ? WHERE name = ?"
            self._db.execute(query, (tokens, turn[1]))

    def discard_replies(self, episode: EpisodeRecord) -> None:
        key = episode.entry, episode.agent, episode.number
        self._db.execute(f"DELETE FROM replies WHERE {_THE_EPISODE}", key)

    def tokens_spent(self) -> int:
        """Count those of every reply so far, also in episodes that were then played again."""
        return int(self._value("SELECT total(tokens_spent) FROM agents"))

    def transcript(self, episode: EpisodeRecord) -> Transcript | None:
        packed = self._value(
            """SELECT transcript FROM episodes
            WHERE entry = (SELECT position FROM entries WHERE name = ?)
                AND agent = (SELECT position FROM agents WHERE name = ?) AND number = ?""",
            (episode.entry, episode.agent, episode.number),
        )
        return Transcript(**json.loads(zlib.decompress(packed))) if packed else None

    def set_prices(self, agent: str, prices: Prices) -> None:
        query = "UPDATE agents SET price_in = ?, price_out = ? WHERE name = ?"
        self._db.execute(query, (*prices, agent))

    def prices(self) -> dict[str, Prices]:
        query = "SELECT name, price_in, price_out FROM agents WHERE price_in IS NOT NULL"
        return {name: (one, other) for name, one, other in self._db.execute(query)}

    def usage(self) -> list[Usage]:
        rows = self._db.execute(
            """SELECT name, count(*), sum(tokens_in), sum(tokens_out)
            FROM agents CROSS JOIN episodes ON agent = position
            WHERE tokens_spent AND tokens_in + tokens_out GROUP BY position ORDER BY position"""
        )
        prices = self.prices()
        return [Usage(name, n, a, b, cost(a, b, prices.get(name))) for name, n, a, b in rows]


def pack_transcript(transcript: Transcript) -> bytes:
    return zlib.compress(json.dumps(transcript._asdict(), separators=(",", ":")).encode())


def cost(tokens_in: int | None, tokens_out: int | None, prices: Prices | None) -> float | None:
    if tokens_in is None or tokens_out is None or prices is None:
        return None
    return round((tokens_in * prices[0] + tokens_out * prices[1]) / 1e6, 9)
