import json
import shutil
from statistics import fmean, stdev

import pytest

import tiltyard
from tiltyard.cli._main import main
from tiltyard.levels._store import ArchiveStore

SMALL = ["--segments", "2", "--initial", "10", "--batch", "10", "--scheme", "sum-dsl"]


def compare(capsys, folder, *flags, status=0):
    arguments = ["levels", "compare", "-o", str(folder), "--json", *SMALL, *flags]
    assert main(arguments) == status
    out, errors = capsys.readouterr()
    return errors if status else list(map(json.loads, out.splitlines()))


def cells(folder):
    with ArchiveStore.open(folder) as store:
        return {elite.cell: elite.fitness for elite in store.archive().elites}


def figures(rows):
    return [{key: row[key] for key in row if key != "evolutions"} for row in rows]


def test_python_gives_the_commands_rows_and_prints_nothing(tmp_path, capsys):
    rows = compare(capsys, tmp_path / "a", "--evals", "20", "--seeds", "2", "--encoding", "cppn")
    small = {"segments": 2, "initial": 10, "batch": 10, "evals": 20, "seeds": 2}
    ours = tiltyard.compare_encodings(tmp_path / "b", scheme="sum-dsl", encoding=["CPPN"], **small)
    assert figures(json.loads(json.dumps(ours))) == figures(rows)
    assert capsys.readouterr() == ("", "") and (tmp_path / "b/comparison.html").exists()
    with pytest.raises(tiltyard.InputError, match="Use one of: direct, cppn, hybrid"):
        tiltyard.compare_encodings(tmp_path / "c", encoding="neat")


def test_the_rows_follow_from_the_evolutions(tmp_path, capsys):
    rows = compare(capsys, tmp_path / "all", "--evals", "40", "--seeds", "3", "--seed", "7")
    assert [row["encoding"] for row in rows] == ["direct", "cppn", "hybrid"]
    archives = [[cells(each["path"]) for each in row["evolutions"]] for row in rows]
    reached = [set().union(*seeds) for seeds in archives]
    for row, seeds, own in zip(rows, archives, reached, strict=True):
        filled = list(map(len, seeds))
        mean, reach = fmean(filled), 4.303 * stdev(filled) / 3**0.5
        assert row["filled_interval"] == pytest.approx([mean - reach, mean + reach], abs=0.01)
        assert row["qd_score"] == pytest.approx(fmean(sum(seed.values()) for seed in seeds))
        alone = own.difference(*(other for other in reached if other is not own))
        assert set(map(tuple, row["cells_alone"])) == alone and row["reached_alone"] == len(alone)
    assert any(row["reached_alone"] for row in rows)
    assert [path.name for path in tmp_path.rglob("*.html")] == ["comparison.html"]

    one = ["levels", "evolve", "mario", *SMALL, "--evals", "40", "--seed", "9"]
    assert main([*one, "-o", str(tmp_path / "one")]) == 0
    assert cells(tmp_path / "one") == archives[2][2]


def test_going_on_with_other_workers_gives_the_same_result(tmp_path, capsys):
    flags = ["--encoding", "cppn", "direct", "--seeds", "2", "--evals", "30"]
    whole = compare(capsys, tmp_path / "whole", *flags)
    [first] = compare(capsys, tmp_path, "--encoding", "cppn", "--seeds", "1", "--evals", "25")
    assert first["filled_interval"] is None
    assert figures(compare(capsys, tmp_path, *flags, "--workers", "2")) == figures(whole)

    shutil.rmtree(tmp_path / "sum-dsl-cppn-1")
    assert main(["report", str(tmp_path)]) == 0
    assert "shows 3 of 4 evolutions" in (tmp_path / "comparison.html").read_text("utf-8")
    assert main(["levels", "compare", "-o", str(tmp_path), *SMALL, *flags]) == 0
    out, errors = capsys.readouterr()
    assert "3 of 4 evolutions done already" in errors and errors.count("filled") == 1
    assert f"{whole[0]['filled']:.1f} ±" in out and "comparison.html" in out


def test_both_games_share_flags_that_suit_only_one(tmp_path, capsys):
    flags = "--scheme wwr --rooms 2 --fitness room-ratio --encoding direct --seeds 1 --evals 5"
    assert [row["game"] for row in compare(capsys, tmp_path, *flags.split())] == ["mario", "zelda"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--mutation polynomial", "mutation=gaussian, not polynomial"),
        ("--evals 10", "holds 20 evaluations, more than 10"),
        ("--rooms 3", "--rooms is for zelda"),
        ("--bins 3,4", "2 numbers for 3 axes"),
        ("--fitness room-ratio", "Use one of: path-length"),
    ],
)
def test_what_does_not_fit_is_refused_before_any_work(tmp_path, capsys, flags, message):
    first = ["--encoding", "hybrid", "--seeds", "1", "--evals", "20"]
    compare(capsys, tmp_path, *first)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.sqlite")}
    more = [*first, "--encoding", "direct", *flags.split()]
    assert message in compare(capsys, tmp_path, *more, status=1)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.sqlite")} == before
