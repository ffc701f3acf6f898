import sqlite3
from contextlib import closing, contextmanager
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.core._errors import InputError
from tiltyard.core._task import Verdict
from tiltyard.evaluation._store.records import Entry, EpisodeRecord, Proof
from tiltyard.evaluation._store.store import Store

ENTRY = Entry(name="z'; --", world="w", task_id="t", path="p", origin="o", labels={"é": "<b>"})
PROOF = Proof(
    instance="i",
    task_id="t",
    seed=0,
    options={"rays": True},
    verdict=Verdict(kind="unknown", reason="Gave up."),
    warnings=("odd",),
    features={"distance": 1.5},
)


def episode(agent="second", number=0, actions=(1, 2), **changes):
    fields = {"entry": ENTRY.name, "seed": 0, "instance": "i", "options": {}, "passed": True}
    fields |= {"reward": 0.1, "steps": len(actions) if actions else None} | changes
    return EpisodeRecord(agent=agent, number=number, actions=actions, **fields)


@contextmanager
def draft():
    with Store.draft() as store:
        store.add_agent("second")
        store.add_agent("first")
        store.add_entry(ENTRY, "text")
        store.add_proof(PROOF)
        yield store


EPISODES = [
    episode("second", 0, (1, 1, 1)),
    episode("second", 1, (2, 2)),
    episode("second", 2, (), passed=None, reward=None, error="raised"),
    episode("first", 0, (3, 3)),
    episode("first", 1, (4,), passed=False),
]


@given(st.permutations(EPISODES))
def test_nothing_depends_on_the_order_of_arrival(arrivals):
    with draft() as store:
        for arrival in arrivals:
            store.add_episode(arrival)
        assert list(store.episodes()) == EPISODES
        assert list(store.episodes(agent="first", entry=ENTRY.name)) == EPISODES[3:]
        assert store.proof("i").verdict.solution == (2, 2)


def test_matches_and_imported_results_are_kept_but_prove_nothing():
    records = [
        episode(actions=None),
        episode(match="a", seat=0),
        episode(match="a", seat=1),
        episode("first", match="a", seat=2, passed=False),
    ]
    with draft() as store:
        for record in records:
            store.add_episode(record)
        assert list(store.episodes()) == records
        assert list(store.proofs()) == [PROOF]


def test_a_pass_refutes_an_impossible_verdict():
    with draft() as store:
        store.add_proof(replace(PROOF, verdict=Verdict(kind="impossible", reason="Walled in.")))
        store.add_episode(episode())
        proof = store.proof("i")
    assert proof.is_refuted and proof.verdict.kind == "solvable"
    assert "Walled in." in proof.warnings[0]


def test_entries_come_back_in_order_however_many():
    entries = [ENTRY, *(replace(ENTRY, name=str(-number)) for number in range(1200))]
    with draft() as store:
        for entry in entries[1:]:
            store.add_entry(entry, "text")
        assert list(store.entries()) == entries


def test_a_reader_sees_one_moment_of_a_running_store(tmp_path):
    folder = tmp_path / "odd ?#% name"
    with draft() as store:
        store.save(folder)
    with Store.open(folder, writable=True) as writer:
        writer.add_episode(EPISODES[0])
        with Store.open(folder) as reader:
            writer.add_episode(EPISODES[1])
            assert list(reader.episodes()) == EPISODES[:1]
    assert [path.name for path in folder.iterdir()] == ["results.sqlite"]


def test_another_format_is_refused(tmp_path):
    with draft() as store:
        store.save(tmp_path)
    with closing(sqlite3.connect(tmp_path / "results.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="format 99"):
        Store.open(tmp_path)
