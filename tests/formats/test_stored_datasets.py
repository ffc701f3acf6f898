"""A household dataset and its journal."""

from pathlib import Path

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
