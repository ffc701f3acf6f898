"""Reading tables of results, and matching their rows to tasks."""

from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tiltyard.animalai._matching import match_rows, pair_with_run
from tiltyard.animalai._pack import read_order
from tiltyard.animalai._results import read_results
from tiltyard.core._errors import InputError
from tiltyard.evaluation._store.records import Entry

ORDER = "arena,episode,task,task_id\n0,0,a,a\n1,1,b,b\n2,1,b,b\n3,2,c,c\n"

reusing_the_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(text):
    Path("r.csv").write_text(text, encoding="utf-8")
    return read_results(Path("r.csv"), "me")


def rewards(*cells):
    table = "episode;finalReward\n" + "".join(f"a;{cell}\n" for cell in cells)
    return [row.reward for row in read(table).rows]


def entry(name, task_id=None):
    origin = f"suite/{name.partition('#')[0]}.yaml"
    return Entry(name=name, world="w", task_id=task_id or name, path="", origin=origin, labels={})


def match(cells, names="a b c", *, column="episode", order=None, is_one_cycle=False):
    """Return the task of each row, or else the message about it."""
    results = read(f"{column},reward\n" + "".join(f"{cell},1\n" for cell in cells.split()))
    if order:
        Path("order.csv").write_text(order)
    matches = match_rows(
        results,
        [entry(name) for name in names.split()],
        {name: name for name in names.split()},
        places=order and read_order(Path("order.csv")),
        is_one_cycle=is_one_cycle,
    )
    found = {row.line: name for name, rows in matches.rows.items() for row in rows}
    found |= {problem.line: problem.message for problem in matches.unmatched}
    return [found[line] for line in sorted(found)]


@pytest.mark.parametrize(
    "table",
    [
        "episode,finalReward\na,[0.5]",
        "EPISODE_REWARD,Arena Name\n0.5,a",
        ",arena_name,episode,steps,episode_reward\n0,a,7,20,0.5",
        "task,episode,reward,finalReward\nfood,a,9,0.5",
        "episode,task,reward\n3,a,0.5",
        'episode,finalReward\na,"0,5"',
    ],
)
def test_the_headers_of_labs_are_read(table):
    [row] = read(table).rows
    assert (row.line, row.task, row.agent, row.reward) == (2, "a", "me", 0.5)


def test_numbers_are_read_as_python_r_and_spreadsheets_print_them():
    cells = ["[ -1.]", "[[2e-1]]", "array([0.5], dtype=float32)", "np.float32(3)", "\u22121.234"]
    assert rewards(*cells, "NA", "[nan]", "") == [-1, 0.2, 0.5, 3, -1.234, None, None, None]
    assert rewards("1,234", "[-0,5]") == [1.234, -0.5]
    assert rewards("1,234.5", "1.234,5", "1 234,5") == [1234.5] * 3


@given(st.floats(allow_nan=False, allow_infinity=False), st.sampled_from(["{!r}", "[{!r}]"]))
@reusing_the_folder
def test_any_printed_float_is_read_back(value, form):
    assert rewards(form.format(value)) == [value]


@pytest.mark.parametrize(
    "cells",
    [["1,234"], ["1,234", "0.5"], ["1.234", "0,5"], ["[1, 2]"], ["[1 2]"], ["(1)"], ["1e999"]],
)
def test_a_doubtful_number_is_refused_by_line(cells):
    with pytest.raises(InputError, match=r"r\.csv:2: "):
        rewards(*cells)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("a.yaml,0.5\nb.yaml,1", "holds the reward. Start the table with"),
        ("episode,step,reward\n0,1,0\n0,2,0\n0,3,1\n1,1,0\n1,2,0", "a log of steps"),
        ("timestep,reward\n1,0\n2,0\n3,1", "a log of steps"),
        ("episode,finalReward,episode_reward\na,1,2", "mean the same"),
        ("episode,finalReward", "no rows"),
        ("episode,reward\n" + "a,x\n" * 25, "5 more cells"),
    ],
)
def test_an_unusable_table_is_explained(table, message):
    with pytest.raises(InputError, match=message):
        read(table)


def test_names_match_with_or_without_suffix_folders_or_case():
    assert match(r"a.yaml B.YML C:\lab\configs\c.yaml ./suite/a") == ["a", "b", "c", "a"]
    assert match("lab/easy/1.yaml hard/1 2", "easy/1 hard/1 hard/2") == [
        "easy/1",
        "hard/1",
        "hard/2",
    ]
    assert match("f.yaml#2 '=x A a", "f#1 f#2 =x a A") == ["f#2", "=x", "A", "a"]


@pytest.mark.parametrize(
    ("cells", "names", "message"),
    [
        ("x", "easy/x hard/x", "Write one of easy/x, hard/x"),
        ("f.yaml", "f#1 f#2", "Write one of f#1, f#2"),
        ("hard/x", "easy/x hard/y", "in another folder"),
        ("hard/x suite/x", "x", "in another folder"),
        ("detuor", "detour", "Did you mean 'detour'?"),
    ],
)
def test_a_doubtful_name_is_left_out_with_the_cause(cells, names, message):
    assert message in match(cells, names)[0]


def test_numbers_are_names_only_where_they_cannot_be_counts():
    assert match("2 1", "1 2") == ["2", "1"]
    assert match("00001 00007", "00000 00001")[0] == "00001"
    assert match("1", "00000 00001", column="arena_name") == ["00001"]
    for cells, names in [("0 1 2", "1 2"), ("0 1 Total", "00000 00001"), ("0 1", "00000 00001")]:
        with pytest.raises(InputError, match=r"only numbers.*--order"):
            match(cells, names)


def test_numbers_follow_an_order():
    assert match("0 1 2 3 4.0", order=ORDER) == list("abcab")
    assert match("1 2 3", order=ORDER) == match("0 1 2", is_one_cycle=True) == list("abc")
    assert match("3 2 0 9", column="arena", order=ORDER) == [
        *"cba",
        "'9' is no arena of the config.",
    ]
    assert "as it was packed" in match("0 1", order=ORDER.replace("a,a", "a,edited"))[0]


@pytest.mark.parametrize(
    ("cells", "column", "order", "message"),
    [
        ("1 2", "episode", ORDER, "from 0 or from 1"),
        ("1 2 3 4", "arena", ORDER, "seem to start at 1"),
        ("0", "episode", ORDER.replace("0,0,a,a\n", ""), "missing or repeated"),
        ("0", "episode", "task,skill\na,b", "`tiltyard pack` wrote"),
    ],
)
def test_a_doubtful_count_is_refused(cells, column, order, message):
    with pytest.raises(InputError, match=message):
        match(cells, column=column, order=order)


def test_copies_of_a_task_are_paired_by_name_first():
    tasks = [entry(name, "same") for name in ("x", "b", "a", "y")] + [entry("c", "edited")]
    in_run = [entry(name, "same") for name in ("a", "t/b", "z")] + [entry("c")]
    assert pair_with_run(tasks, in_run) == {"a": "a", "b": "t/b", "x": "z"}
