"""A probe's store. An episode that is played again may send the search another way."""

from collections.abc import Container
from pathlib import Path

from tiltyard.core._task import VerdictKind
from tiltyard.evaluation._store.records import Entry
from tiltyard.evaluation._store.store import Store

_POSITION = "(SELECT position FROM entries WHERE name = ?)"


class ProbeStore(Store):
    written_by = "tiltyard probe"
    own_key = "probe"

    def prover_kind(self, instance: str) -> VerdictKind:
        """Leave passes aside: on resuming, the store holds some that have yet to happen."""
        kind: VerdictKind = self._value("SELECT kind FROM proofs WHERE instance = ?", (instance,))
        return kind

    def discard_findings(self) -> None:
        self._db.execute("DELETE FROM about WHERE key = 'findings'")

    def discard_episode(self, entry: str, number: int) -> None:
        query = f"DELETE FROM episodes WHERE entry = {_POSITION} AND number = ?"
        self._db.execute(query, (entry, number))

    def discard_entry(self, entry: Entry, folder: Path) -> None:
        """Remove an entry with its episodes, and its file unless someone has edited that."""
        file = folder / entry.path
        if file.is_file() and file.read_bytes() == self.copy_text(entry).encode():
            file.unlink()
        self._db.execute(f"DELETE FROM episodes WHERE entry = {_POSITION}", (entry.name,))
        self._db.execute("DELETE FROM entries WHERE name = ?", (entry.name,))

    def keep_only(
        self, entries: Container[str], episodes: Container[tuple[str, int]], folder: Path
    ) -> None:
        """Remove what only an earlier search played."""
        with self.transaction():
            for entry in list(self.entries()):
                if entry.name not in entries:
                    self.discard_entry(entry, folder)
            for episode in list(self.episodes(with_actions=False)):
                if (episode.entry, episode.number) not in episodes:
                    self.discard_episode(episode.entry, episode.number)
            self._db.execute(
                "DELETE FROM proofs WHERE task_id NOT IN (SELECT task_id FROM entries)"
            )
            self._db.execute("DELETE FROM tasks WHERE id NOT IN (SELECT task_id FROM entries)")
