"""IGLU's raw data, and `tiltyard voxel convert`."""

import json
import shutil

import pytest

from tiltyard.builder._iglu import read_iglu
from tiltyard.cli._main import main
from tiltyard.core._errors import InputError
from tiltyard.worlds.voxel._grid import to_blocks
from tiltyard.worlds.voxel._rows import read_rows


def as_json(rows):
    return json.loads(json.dumps([row.to_json() for row in rows]))


def test_the_single_turn_sample_gives_the_rows_of_the_train_split(shared):
    rows, skipped = read_iglu(shared / "voxel/raw_singleturn")
    assert [row.id for row in rows] == [f"CQ-game-{n}" for n in (7449, 4800, 5805, 5847, 6423)]
    assert skipped.total() == 5
    train = {row.id: row for row in read_rows(shared / "voxel/singleturn_train.jsonl.gz")}
    for ours, theirs in zip(as_json(rows), as_json(train[row.id] for row in rows), strict=True):
        assert ours == {key: theirs[key] for key in ours}


def test_the_multi_turn_sample_gives_the_turns_of_the_original_parser(shared):
    folder = shared / "voxel/raw_multiturn"
    expected = [json.loads(line) for line in (folder / "expected.jsonl").read_text().splitlines()]
    for ours, theirs in zip(as_json(read_iglu(folder)[0]), expected, strict=True):
        assert {key: ours[key] for key in theirs} == theirs


def write_world(path, *blocks, tape=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"worldEndingState": {"blocks": blocks}, "tape": tape}))


@pytest.fixture
def single_turn(tmp_path):
    folder = tmp_path / "raw"
    write_world(folder / "worlds/1-c2/step-2", [0, 63, 0, 57])
    result = folder / "target_world_states/builder-data/actionHit/game-7/game-7-step-action"
    trap = f"1 block_change (open({str(tmp_path / 'evaluated')!r}, 'w'),)"
    write_world(result, [0, 63, 0, 86], [0, 64, 0, 91], tape=trap)
    (folder / "clarifying_questions_train.csv").write_text(
        "GameId;InitializedWorldPath;InputInstruction;IsInstructionClear\n"
        "CQ-game-7;worlds\\1-c2\\step-2;Add a red one.;no\nCQ-game-8;worlds/1-c2/step-2;Hm;Yes\n"
    )
    return folder


def test_convert_writes_rows_and_never_evaluates_a_tape(single_turn, tmp_path, capsys):
    output = tmp_path / "rows.jsonl"
    assert main(["voxel", "convert", str(single_turn), "-o", str(output)]) == 0
    (row,) = read_rows(output)
    assert to_blocks(row.target) == [(0, -1, 0, 1), (0, 0, 0, 3)] and row.extras["clear"] is False
    assert "no target (1)" in capsys.readouterr().err and not (tmp_path / "evaluated").exists()
    output.write_text("mine")
    assert main(["voxel", "convert", str(single_turn), "-o", str(output)]) == 1
    assert output.read_text() == "mine"


def test_bad_raw_data_is_explained(single_turn):
    write_world(single_turn / "worlds/1-c2/step-2", [0, 63, 0, 1])
    with pytest.raises(InputError, match="step-2: this is not an IGLU world"):
        read_iglu(single_turn)
    table = single_turn / "clarifying_questions_train.csv"
    table.write_text(table.read_text().replace("worlds\\", "../"))
    with pytest.raises(InputError, match=r"csv:2: .* inside the data's folder"):
        read_iglu(table)
    shutil.move(table, single_turn / "other.csv")
    with pytest.raises(InputError, match="has neither"):
        read_iglu(single_turn)


def test_a_question_extends_a_turn_and_a_missing_world_ends_the_game(tmp_path):
    write_world(tmp_path / "builder-data/1-c1/step-4", [0, 63, 0, 57])
    (tmp_path / "dialogs.csv").write_text(
        "PartitionKey,StepId,IsHITQualified,instruction,Answer4ClarifyingQuestion,ClarifyingQuestion\n"
        "1-c1,3,True,,Blue.,\n1-c1,1,True,One$$block,,\n1-c1,2,True,,,Colour?\n1-c1,4,True,,,\n"
        "1-c1,5,True,More.,,\n1-c1,6,True,,,\n"
    )
    (row,), _ = read_iglu(tmp_path)
    assert row.text == "<Architect> One\nblock\n<Builder> Colour?\n<Architect> Blue."
