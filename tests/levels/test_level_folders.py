"""Folders of levels, with the other files that come with them."""

import pytest

import tiltyard
from tiltyard.core._errors import InputError


def test_notes_and_legends_beside_levels_are_skipped(tmp_path, caplog):
    (tmp_path / "level.txt").write_text("----\nXXXX\n")
    (tmp_path / "README.txt").write_text("Levels\n------\n\nSee the licence.\n")
    (tmp_path / "legend.json").write_text('{"tiles": {"X": ["solid"], "X": []}}')
    assert [task.name for task in tiltyard.load_tasks(tmp_path)] == ["level"]
    assert "README.txt: skipped" in caplog.text and "legend.json: skipped" in caplog.text
    with pytest.raises(InputError, match="not a task"):
        tiltyard.load_tasks(tmp_path / "README.txt")


def test_a_faulty_level_is_still_reported(tmp_path):
    (tmp_path / "level.txt").write_text("----\n---\nXXXX\n")
    with pytest.raises(InputError, match=r"level\.txt:2"):
        tiltyard.load_tasks(tmp_path)


def test_mario_levels_come_one_to_a_line_too(tmp_path):
    level = '{"id": 1, "rows": ["----", "XXXX"]}\n'
    (tmp_path / "levels.jsonl").write_text(f"{level}\n{level}")
    assert [task.name for task in tiltyard.load_tasks(tmp_path / "levels.jsonl")] == [
        "levels#1",
        "levels#2",
    ]
    (tmp_path / "levels.jsonl").write_text(f"{level}\n{level.replace('XXXX', 'XX')}")
    with pytest.raises(InputError, match=r"levels\.jsonl:3"):
        tiltyard.load_tasks(tmp_path / "levels.jsonl")
