"""A household dataset and its journal."""

from pathlib import Path

import tiltyard
from tiltyard.runtime._database import JobStore

BUILD = "household dataset inputs/programs --scene inputs/kitchen.json --no-clutter -o dataset"
GRAPHS = Path("dataset/init_and_final_graphs/kitchen/drink.json")


def test_a_dataset_verifies(stored, command):
    stored("dataset")
    (row,) = command("household dataset dataset --verify --json")
    assert (row["program"], row["scene"], row["agrees"]) == ("drink", "kitchen", True)


def test_a_journal_spares_finished_work(stored, command, printed, assert_kept):
    stored("dataset")
    written = GRAPHS.stat().st_mtime_ns
    for _ in range(2):  # from the journal, then from the store that replaces it
        assert_kept(command(f"{BUILD} --json"), printed("dataset"))
    assert GRAPHS.stat().st_mtime_ns == written


def test_a_journal_knows_its_files_when_they_are_outdated(stored, command):
    stored("dataset")
    Path("inputs/programs/drink.txt").write_text("[Drink] <milk> (1)\n")
    command(BUILD)
    assert not GRAPHS.exists()


def test_stored_scores_are_taken_up(stored, command, printed, assert_kept):
    stored("scores", release="0.2.0")
    with JobStore.open("scores", writable=True) as store:
        store.describe(settings=store.about()["settings"] | {"version": tiltyard.__version__})
        keys = store.keys()
    rows = command("voxel score inputs/rows.jsonl --builder scripted -o scores --json")
    assert_kept(rows, printed("scores"))
    with JobStore.open("scores") as store:
        assert keys and store.keys() == keys
