import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

import tiltyard
from tiltyard.cli._main import main
from tiltyard.levels._generator import SHIPPED
from tiltyard.levels._genomes import to_bytes
from tiltyard.levels._store import ArchiveStore

SMALL = ["--segments", "3", "--initial", "30", "--batch", "20"]


def evolve(capsys, folder, *flags, game="mario", status=0):
    assert main(["levels", "evolve", game, "-o", str(folder), "--json", *flags]) == status
    out, errors = capsys.readouterr()
    return errors if status else list(map(json.loads, out.splitlines()))


def content(folder):
    with ArchiveStore.open(folder) as store:
        elites = [(e.number, e.parent, to_bytes(e.genome), e.cell) for e in store.history()]
        return elites, [store.text(elite[0]) for elite in elites], store.curve()


@pytest.mark.parametrize(
    ("game", "flags"),
    [
        ("mario", "--encoding direct --scheme sum-dsl --segments 4 --bins 20 --corrected"),
        ("mario", "--encoding cppn --scheme distinct-asad --segments 2"),
        ("zelda", "--encoding hybrid --scheme wwr --rooms 3x2 --bins 4,4,3"),
        ("zelda", "--encoding direct --scheme distinct-btr --rooms 3 --fitness path-length"),
    ],
)
def test_stored_levels_are_tasks_with_the_verdicts_that_were_counted(tmp_path, capsys, game, flags):
    rows = evolve(capsys, tmp_path, "--evals", "230", *flags.split(), game=game)
    assert [row["evaluations"] for row in rows] == [100, 200, 230]
    with ArchiveStore.open(tmp_path) as store:
        elites, known = store.archive().elites, {elite.number for elite in store.history()}
        assert {elite.parent for elite in elites} <= {None, *known}
        for elite in elites:
            (tmp_path / "tasks").mkdir(exist_ok=True)
            suffix = ".txt" if game == "mario" else ".json"
            (tmp_path / "tasks" / f"{elite.number}{suffix}").write_text(store.text(elite.number))
    env = {"physics": "tiles"} if game == "mario" else {}
    checked = {int(row["task"]): row for row in tiltyard.check(tmp_path / "tasks", env=env)}
    for elite in elites:
        assert checked[elite.number]["verdict"] == elite.verdict
        if elite.verdict == "solvable":
            assert checked[elite.number]["steps"] == elite.measures["path_length"]
    assert rows[-1]["filled"] == len(elites) >= rows[0]["filled"] > 1
    assert rows[-1]["beatable"] == sum(row["verdict"] == "solvable" for row in checked.values())
    assert rows[-1]["qd_score"] == pytest.approx(sum(elite.fitness for elite in elites))


def test_the_result_depends_on_neither_workers_nor_pauses_nor_a_kill(tmp_path, capsys):
    rows = evolve(capsys, tmp_path / "plain", "--evals", "1500", *SMALL)
    for evaluations in "17", "95", "95":
        evolve(capsys, tmp_path / "other", "--evals", evaluations, *SMALL)
    evolve(capsys, tmp_path / "other", "--evals", "260", "--workers", "2", *SMALL)
    command = [sys.executable, "-m", "tiltyard", "levels", "evolve", "mario", "--json", *SMALL]
    command += ["--evals", "1000000", "-o", tmp_path / "other"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        next(line for line in process.stdout if json.loads(line)["evaluations"] == 300)
        process.send_signal(signal.SIGKILL)
    assert evolve(capsys, tmp_path / "other", "--evals", "1500", *SMALL) == rows
    assert content(tmp_path / "other") == content(tmp_path / "plain")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--seed 1", "seed=0, not 1"),
        ("--evals 10", "holds 40 evaluations"),
        ("--scheme wwr", "Use one of: sum-dsl, distinct-asad"),
        ("--rooms 3x3", "Use --segments"),
        ("--segments 1000", "from 1 to 100"),
        ("--bins 3,3", "2 numbers for 3 axes"),
        (f"--generator {SHIPPED / 'zelda.npz'}", "holds a zelda generator"),
    ],
)
def test_what_does_not_fit_is_refused_and_nothing_is_lost(tmp_path, capsys, flags, message):
    evolve(capsys, tmp_path, "--evals", "40", *SMALL)
    before = content(tmp_path)
    flag, value = flags.split(" ", 1)
    assert message in evolve(capsys, tmp_path, "--evals", "40", *SMALL, flag, value, status=1)
    assert content(tmp_path) == before


def test_a_users_score_and_descriptors_plug_in(tmp_path):
    def pits(level):
        return int((level.tiles[-1] == 2).sum())

    def fewest_steps(level):
        return -level.measures["path_length"] if level.verdict == "solvable" else float("nan")

    axes = [tiltyard.Descriptor("pits", pits, 0, 8, 4), tiltyard.Descriptor("cover", "coverage")]
    own = {
        "evals": 200,
        "encoding": "direct",
        "segments": 2,
        "score": fewest_steps,
        "descriptors": axes,
    }
    rows = tiltyard.evolve_levels("mario", tmp_path, **own)
    assert rows[-1]["beatable"] == rows[-1]["filled"] > 1 and -95 < rows[-1]["best"] <= -85
    with ArchiveStore.open(tmp_path) as store:
        for elite in store.archive().elites:
            holes = store.text(elite.number).splitlines()[-1].count("-")
            assert elite.cell[0] == min(holes // 2, 3)


def test_a_score_cannot_change_the_level_and_must_be_a_number(tmp_path):
    def scribble(level):
        level.tiles[:] = 0
        return np.float32(1)

    own = {
        "evals": 5,
        "segments": 1,
        "descriptors": tiltyard.Descriptor("n", "distinct", np.int8(0), 4),
    }
    tiltyard.evolve_levels("mario", tmp_path / "a", score=scribble, **own)
    assert "-" in content(tmp_path / "a")[1][0]
    assert tiltyard.evolve_levels("mario", tmp_path / "b", score="distinct", **own)[-1]["best"] == 1
    with pytest.raises(tiltyard.InputError, match="returned None"):
        tiltyard.evolve_levels("mario", tmp_path / "c", score=lambda level: None, **own)


def test_a_damaged_row_gets_a_message(tmp_path, capsys):
    evolve(capsys, tmp_path, "--evals", "5", *SMALL)
    with closing(sqlite3.connect(tmp_path / "archive.sqlite")) as database, database:
        database.execute("UPDATE elites SET genome = x'00'")
    assert "damaged" in evolve(capsys, tmp_path, "--evals", "5", *SMALL, status=1)


def test_evolution_is_corrected_unless_asked_or_stored_otherwise(tmp_path, capsys):
    def archive(name, *flags):
        evolve(capsys, tmp_path / name, *SMALL, *flags)
        return content(tmp_path / name)

    usual, papers = archive("a", "--evals", "50"), archive("b", "--evals", "50", "--no-corrected")
    assert usual == archive("c", "--evals", "50", "--corrected") != papers
    archive("d", "--evals", "30", "--no-corrected")
    assert archive("d", "--evals", "50") == papers
    assert "corrected" in evolve(capsys, tmp_path / "d", *SMALL, "--corrected", status=1)
    tiltyard.evolve_levels("mario", tmp_path / "e", evals=50, segments=3, initial=30, batch=20)
    assert content(tmp_path / "e") == usual


def test_a_score_that_has_changed_does_not_resume(tmp_path):
    weights = [1]

    def score(level):
        return weights[0] * level.tiles.sum()

    for evals in 10, 20:
        tiltyard.evolve_levels("mario", tmp_path, evals=evals, segments=1, score=score)
    weights[0] = 2
    with pytest.raises(tiltyard.InputError, match="the score or a descriptor has changed"):
        tiltyard.evolve_levels("mario", tmp_path, evals=20, segments=1, score=score)
