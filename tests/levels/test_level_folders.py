"""Folders of levels, with the other files that come with them."""

import gzip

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


def test_json_lines_are_found_in_folders_but_our_own_outputs_are_not(tmp_path, caplog):
    level = '{"rows": ["----", "XXXX"]}\n'
    files = {
        "levels.jsonl": level * 2,
        "towers.JSONL": '{"target": [[0, 0, 0, 1]]}\n',
        "manifest.jsonl": '{"file": "levels.jsonl", "id": "", "labels": {"rows": "2"}}\n',
        "export.jsonl": '{"task": "a", "labels": {"rows": "2", "rooms": "3", "target": "x"}}\n',
        "predicted.jsonl": '{"id": 1, "blocks": [[0, 0, 0, 1]], "question": null}\n',
        "empty.jsonl": "",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "zipped.jsonl.gz").write_bytes(gzip.compress(level.encode("utf-16")))
    found = [(task.world, task.path.name[:6]) for task in tiltyard.load_tasks(tmp_path)]
    assert found == [*[("mario", "levels")] * 2, ("voxel", "towers"), ("mario", "zipped")]
    assert "export.jsonl: skipped" in caplog.text and "manifest" not in caplog.text
