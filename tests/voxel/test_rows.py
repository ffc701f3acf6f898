import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.core._errors import InputError
from tiltyard.worlds.voxel._grid import to_blocks
from tiltyard.worlds.voxel._rows import parse_row, read_rows

ROWS = [
    {"id": "a", "instruction": "Add one.", "start": [[0, -1, 0, 1]], "skills": ["flat"]},
    {"id": 2, "instruction": "Déjà vu", "start": [], "target": [[1, 0, 1, 6]], "clear": False},
]
LINES = "".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in ROWS)


def as_json(rows):
    return json.loads(json.dumps([row.to_json() for row in rows]))


@pytest.mark.parametrize(
    "saved",
    [
        LINES.encode(),
        LINES.replace("\n", "\r\n\r\n").encode("utf-16"),
        LINES.replace('"instruction"', '"Instruction "').encode("cp1252"),
        json.dumps(ROWS, indent=2).encode("utf-8-sig"),
    ],
)
def test_rows_are_read_however_they_were_saved(tmp_path, saved):
    (tmp_path / "rows").write_bytes(saved)
    assert as_json(read_rows(tmp_path / "rows")) == ROWS


def test_every_bad_row_is_reported_with_its_line(tmp_path):
    path = tmp_path / "rows.jsonl"
    bad = ['{"id": 1,', '{"target": [[9, 0, 0, 1]]}', '{"instruction": "x", "strat": []}', "7"]
    path.write_text("\n".join([*bad, '{"instruction": 5}', '{"id": 1}']))
    with pytest.raises(InputError) as raised:
        read_rows(path)
    causes = ["not valid JSON", "outside", "'start'?", "an object", "Write text", "no instruction"]
    for line, (problem, cause) in enumerate(zip(raised.value.problems, causes, strict=True), 1):
        assert (problem.path, problem.line) == (path, line) and cause in problem.message


@pytest.mark.parametrize("value", [1, "good", [], [1, 2], {"turns": 3}, [{"turns": 3}]])
def test_a_field_that_only_resembles_start_is_kept(value):
    assert parse_row({"instruction": "x", "stats": value}).extras == {"stats": value}
    with pytest.raises(InputError, match="'start'"):
        parse_row({"instruction": "x", "starts": [[0, -1, 0, 1]]})


def test_a_dialogue_may_be_a_list():
    said = ["Add one.", {"speaker": "Builder", "text": "Where?"}, ["architect", "On top."]]
    text = "<Architect> Add one.\n<Builder> Where?\n<Architect> On top."
    assert parse_row({"dialogue": said}).text == text


values = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.just("text"), inner),
    max_leaves=8,
)


@given(st.dictionaries(st.sampled_from(["id", "dialog", "start", "target", "skills"]), values))
def test_a_row_is_refused_with_a_message_or_survives_being_written(record):
    try:
        row = parse_row(record)
    except InputError as error:
        assert str(error).endswith((".", "?"))
    else:
        assert parse_row(row.to_json()).to_json() == row.to_json()


def test_goals_are_rows_with_a_target(shared):
    goals = read_rows(shared / "voxel/goals.json", needs_target=True)
    assert len(goals) == 156 and sum(len(to_blocks(goal.target)) for goal in goals) == 3633
    assert sum("flat" in goal.skills for goal in goals) == 32
