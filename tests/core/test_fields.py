from pathlib import Path

import pytest

from tiltyard.core._fields import FieldReader, check_fields
from tiltyard.core._options import Number, String
from tiltyard.core._yaml import PlainData
from tiltyard.worlds import InputError, Source, Switch, read_fields

KINDS = {"max_steps": Number(7, 1), "title": String(""), "is_dark": Switch(False)}


def source(text, **keywords):
    return Source(text, Path("a.yaml"), **keywords)


def test_keys_match_in_any_spelling_and_nulls_are_defaults():
    values = read_fields(source("Max-Steps: '9007199254740993'\nTITLE: 007\nisDark:"), KINDS)
    assert values == {"max_steps": 2**53 + 1, "title": "007", "is_dark": False}


@pytest.mark.parametrize("is_plain", [False, True])
def test_all_problems_come_at_once_with_their_lines(is_plain):
    root = source("title: a\nTitle: b\nmax_steps: 0\nis_drak: 1\nowner: me").yaml
    plain = PlainData(root)
    reader = FieldReader("a.yaml", plain.line_of)
    fields = reader.fields(plain.value if is_plain else root, KINDS, "a maze", unknown="warn")
    assert fields.read_all(KINDS)["max_steps"] == 7
    with pytest.raises(InputError) as caught:
        reader.finish()
    assert str(caught.value).splitlines() == [
        "a.yaml:2: 'title' and 'Title' are the same key. Keep one.",
        "a.yaml:4: a maze has no key 'is_drak'. Did you mean 'is_dark'?",
        "a.yaml:3: max_steps is 0. Give a whole number, 1 or more.",
    ]
    assert [warning.line for warning in reader.warnings] == [5]


def test_unknown_keys_are_errors_unless_allowed_or_stored():
    with pytest.raises(InputError, match="no key 'owner'"):
        check_fields({"owner": "me"}, KINDS)
    assert check_fields({"owner": "me"}, KINDS, unknown="allow").others == {"owner": "me"}
    assert read_fields(source("max_step: 3", is_stored=True), KINDS)["max_steps"] == 7


def test_reading_stops_at_the_limit_of_problems():
    reader = FieldReader("a.jsonl", lambda line: line, max_problems=3)
    with pytest.raises(InputError) as caught:
        for line in range(1, 10):
            with reader.at(line):
                check_fields([], KINDS)
    assert [problem.line for problem in caught.value.problems] == [1, 2, 3]
