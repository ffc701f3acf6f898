import json

import numpy as np
import pytest

from tiltyard.core._errors import InputError
from tiltyard.levels._gan.samples import read_samples
from tiltyard.worlds.mario import _tiles as mario

ROOM = ["#" * 16] * 2 + ["##..~~e.k..^..D#"] * 7 + ["#" * 16] * 2


def level(height, width):
    return "\n".join(
        ["-" * width] * (height - 3) + [r.ljust(width, r[-1]) for r in ("<>-", "[]-", "X")]
    )


@pytest.mark.parametrize("height", [12, 14, 16])
def test_windows_keep_the_ground_and_hold_markers(tmp_path, height):
    (tmp_path / "a.txt").write_text(level(height, 33))
    windows = read_samples("mario", [tmp_path]).classes
    expected = np.full((4, 14, 28), mario.EMPTY)
    expected[:, 13], expected[0, 11, 0] = mario.SOLID, mario.PIPE
    np.testing.assert_array_equal(windows, expected)


def test_other_files_in_a_folder_are_left_out_with_a_warning(tmp_path):
    files = {"a.TXT": level(14, 28), "b.txt": level(14, 27), "c.txt": "Notes.", "d.json": "{}"}
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-16")
    samples = read_samples("mario", [tmp_path, tmp_path / "a.TXT"])
    assert (len(samples.classes), samples.file_count) == (1, 1)
    assert [warning.path.name for warning in samples.warnings] == ["b.txt", "c.txt", "d.json"]
    with pytest.raises(InputError, match="does not look like a Mario level"):
        read_samples("mario", [tmp_path / "a.TXT", tmp_path / "c.txt"])
    with pytest.raises(InputError, match="no Zelda level"):
        read_samples("zelda", [tmp_path])


def test_the_faults_of_all_files_are_reported(tmp_path):
    (tmp_path / "a.txt").write_text(level(14, 30)[1:])
    (tmp_path / "b.json").write_text("[[[0]]]")
    with pytest.raises(InputError, match=r"(?s)a.txt:1: this row.*b.json.*2 to 64 rows"):
        read_samples("mario", [tmp_path])


def test_zeldas_rooms_count_once_each(tmp_path):
    (tmp_path / "dungeon.json").write_text(json.dumps({"rooms": [[ROOM, None, ROOM]]}))
    [room] = read_samples("zelda", [tmp_path]).classes.tolist()
    assert room[2] == [1, 1, 0, 0, 2, 2, 0, 0, 0, 0, 0, 1, 0, 0, 1, 1]
    (tmp_path / "rooms.json").write_text(json.dumps([room, [[1] * 16] * 11]))
    assert len(read_samples("zelda", [tmp_path]).classes) == 2


def test_windows_are_the_originals(shared):
    folder = shared / "levels/mario13"
    assert len(read_samples("mario", [folder / "overworld"]).classes) == 1965
    ours, theirs = (
        sorted(map(bytes, read_samples("mario", [folder / name]).classes))
        for name in ("underground", "underground_windows.json.gz")
    )
    assert ours == theirs
