"""Archives and comparisons."""

from pathlib import Path

import tiltyard


def test_an_archive_exports_its_levels(stored, command, printed):
    stored("archive")
    command("levels export archive -o all")
    command("levels export archive --beatable -o beatable")
    last = printed("archive")[-1]
    assert len(tiltyard.load_tasks("all")) == last["filled"] == 4
    assert [row["verdict"] for row in tiltyard.check("beatable")] == ["solvable"] * last["beatable"]
    command("levels page archive")
    page = Path("archive/archive.html").read_text("utf-8")
    assert "4 Zelda dungeons" in page and "wwr" in page


def test_an_archive_against_an_agent_exports_the_suite_that_it_wrote(stored, command):
    stored("against")
    command("levels export against -o again/suite")
    old, new = (
        [(task.name, task.id, task.labels) for task in tiltyard.load_tasks(folder)]
        for folder in ("against/suite", "again/suite")
    )
    assert len(old) == 7 and new == old


def test_an_archive_against_a_built_in_agent_goes_on(stored, command, printed, assert_kept):
    stored("against")
    words = "levels evolve mario --segments 2 --initial 4 --batch 4 --against random --episodes 1"
    words += " --env physics=tiles"
    assert_kept(command(f"{words} --evals 8 -o against --json"), printed("against"))
    assert "RandomAgent" not in Path("against/archive.html").read_text("utf-8")
    rows = command(f"{words} --evals 12 -o against --json")
    assert rows == command(f"{words} --evals 12 --no-corrected -o new --json")


def test_an_archive_goes_on_with_its_own_generator(stored, command, printed, assert_kept):
    stored("own", "gan")
    words = "levels evolve zelda --generator gan --rooms 2x2 --initial 4 --batch 4 -o own --json"
    assert_kept(command(f"{words} --evals 12"), printed("own"))
    assert command(f"{words} --evals 16")[-1]["evaluations"] == 16


def test_a_comparison_keeps_its_evolutions(stored, command, printed):
    stored("comparison")
    command("levels page comparison")
    page = Path("comparison/comparison.html").read_text("utf-8")
    for row in printed("comparison"):
        assert f">{row['qd_score']:.0f}" in page
        command(f"levels export {row['evolutions'][0]['path']} -o {row['encoding']}")
        cells = [task.labels["cell"] for task in tiltyard.load_tasks(row["encoding"])]
        assert sorted(cells) == ["-".join(map(str, cell)) for cell in row["cells_alone"]]
