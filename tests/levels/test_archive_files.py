"""An archive's sprites, page file and exports. `test_level_pages.py` opens the pages."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import tiltyard
from tiltyard.cli._main import main
from tiltyard.core._drawing import Drawing, Figure, Pose, box
from tiltyard.core._picture import render
from tiltyard.core._registry import load_world
from tiltyard.core._source import Source
from tiltyard.levels._archive import bin_names
from tiltyard.levels._sprites import SPRITE_SETS
from tiltyard.levels._store import ArchiveStore
from tiltyard.report._charts import HEIGHT, WIDTH, Point, Series, lay_out_chart
from tiltyard.worlds.mario._art import tile_shapes

SIZES = {"mario": 2, "zelda": (3, 2)}


@pytest.fixture(scope="module")
def archives(tmp_path_factory):
    top = tmp_path_factory.mktemp("archives")
    for game, size in SIZES.items():
        sized = {"segments" if game == "mario" else "rooms": size}
        tiltyard.evolve_levels(game, top / game, evals=60, encoding="direct", **sized)
    return top


def elites_of(folder):
    with ArchiveStore.open(folder) as store:
        return [(e, store.text(e.number), store.task(e.number)) for e in store.archive().elites]


def painted(sprite_set, sprites):
    """Do in Python what the page does."""
    rows, columns = sprites.shape
    stamps = sorted((sprite, x, y) for (y, x), sprite in np.ndenumerate(sprites))
    figures = [Figure(sprite_set.sprites[sprite], [Pose(x, y)]) for sprite, x, y in stamps]
    background = [box(0, 0, columns, rows, sprite_set.backdrop)]
    return Drawing(width=columns, height=rows, background=background, figures=figures)


@pytest.mark.parametrize("game", SIZES)
def test_sprites_look_like_the_worlds_own_drawing(archives, game):
    sprite_set, world = SPRITE_SETS[game](), load_world(game)
    for _, text, task in elites_of(archives / game)[:3]:
        ours = painted(sprite_set, sprite_set.sprite_grid(text, is_beatable=False).sprites)
        if game == "mario":
            shapes = [*ours.background, *tile_shapes(task.content.tile_map.tiles)]
            theirs = replace(ours, background=shapes, figures=[])
        else:
            theirs = world.draw(task, 0, world.read_options({}))
        first, second = (np.asarray(render(d, size=8 * ours.width), int) for d in (ours, theirs))
        # The flag, the hero and some edges differ.
        assert (np.abs(first - second).max(axis=2) > 40).mean() < 0.01


@pytest.mark.parametrize("game", SIZES)
def test_a_sketchs_path_is_the_solution_that_was_measured(archives, game):
    sprite_set, world = SPRITE_SETS[game](), load_world(game)
    beatable = [found for found in elites_of(archives / game) if found[0].verdict == "solvable"]
    assert beatable
    for elite, text, task in beatable:
        sprites, path = sprite_set.sprite_grid(text, is_beatable=True)
        assert len(path) - 1 == elite.measures["path_length"]
        if game == "mario":
            assert path[0].tolist() == [0, 12] and path[-1, 0] == sprites.shape[1] - 1
        else:
            options = world.read_options({})
            drawing = world.draw(task, 0, options, world.solve(task, 0, options).solution)
            assert (path + 0.5).tolist() == [[p.x, p.y] for p in drawing.figures[-1].poses]


def test_both_commands_rebuild_the_page_and_spare_a_strangers_file(archives, tmp_path, capsys):
    folder = shutil.copytree(archives / "mario", tmp_path / "copy")
    page = folder / "archive.html"
    written = page.read_bytes()
    for command in (["report", folder], ["levels", "page", folder / "archive.sqlite"]):
        page.unlink()
        assert main(list(map(str, command))) == 0
        assert capsys.readouterr().out == f"{page}\n" and page.read_bytes() == written
    page.write_text("mine")
    assert main(["levels", "page", str(folder)]) == 1
    assert "did not write this file" in capsys.readouterr().err and page.read_text() == "mine"
    assert main(["report", str(folder), "-o", str(tmp_path / "other.html")]) == 0
    assert (tmp_path / "other.html").read_bytes() == written
    assert main(["levels", "page", str(tmp_path)]) == 1
    assert "no archive.sqlite here" in capsys.readouterr().err


def export(folder, output, *flags):
    return main(["levels", "export", str(folder), "-o", str(output), *flags])


def manifest(folder):
    return list(map(json.loads, (folder / "manifest.jsonl").read_text().splitlines()))


@pytest.mark.parametrize(
    ("game", "form"), [("mario", "suite"), ("mario", "framework"), ("zelda", "suite")]
)
def test_check_agrees_with_the_archive_on_every_exported_cell(
    archives, tmp_path, capsys, game, form
):
    assert export(archives / game, tmp_path, "--format", form) == 0
    capsys.readouterr()
    env = ["--env", "physics=tiles"] if game == "mario" else []
    assert main(["check", str(tmp_path), "--json", *env]) == 0
    checked = {row["path"]: row for row in map(json.loads, capsys.readouterr().out.splitlines())}
    elites = {"-".join(map(str, e.cell)): e for e, _, _ in elites_of(archives / game)}
    assert len(checked) == len(manifest(tmp_path)) == len(elites)
    for listing in manifest(tmp_path):
        file, elite = tmp_path / listing["file"], elites[listing["labels"]["cell"]]
        row = checked[str(file)]
        assert row["verdict"] == elite.verdict
        assert listing["id"] == load_world(game).read(Source.read(file))[0].id
        assert row["steps"] in (None, elite.measures["path_length"])
        if form == "framework":
            text = file.read_text()
            assert [len(line) for line in text.splitlines()] == [2 * 28 + 30] * 16
            assert text.count("M") == text.count("F") == 1


@pytest.mark.parametrize("form", ["suite", "framework"])
def test_beatable_mario_levels_are_those_that_the_game_can_win(archives, tmp_path, form):
    assert export(archives / "mario", tmp_path / "all", "--format", form) == 0
    assert export(archives / "mario", tmp_path / "some", "--format", form, "--beatable") == 0
    in_game, in_tile_model = (
        {row["task"] for row in tiltyard.check(tmp_path / "all", env=env) if row["solution"]}
        for env in ({}, {"physics": "tiles"})
    )
    assert {task.name for task in tiltyard.load_tasks(tmp_path / "some")} == in_game
    assert in_game != in_tile_model


def test_a_run_on_the_beatable_levels_has_their_cells_as_labels(archives, tmp_path, capsys):
    suite, run = tmp_path / "suite", str(tmp_path / "run")
    suite.mkdir()
    (suite / "notes.md").write_text("mine")
    assert export(archives / "zelda", suite) == export(archives / "zelda", suite, "--beatable") == 0
    assert (suite / "notes.md").read_text() == "mine"
    assert main(["run", str(suite), "--agent", "heuristic", "-o", run]) == 0
    capsys.readouterr()
    assert main(["export", run, "--format", "jsonl"]) == 0
    rows = list(map(json.loads, capsys.readouterr().out.splitlines()))
    elites = [elite for elite, _, _ in elites_of(archives / "zelda")]
    assert len(rows) == sum(elite.verdict == "solvable" for elite in elites) < len(elites)
    for row in rows:
        labels = row["labels"]
        walls, _, rooms = map(int, labels["cell"].split("-"))
        assert labels["wall_share"] == f"{walls / 10:g} to {(walls + 1) / 10:g}"
        assert (labels["reachable"], labels["form"]) == (str(rooms), "direct")


def test_python_exports_the_commands_files(archives, tmp_path):
    files = tiltyard.export_levels(
        archives / "mario", tmp_path / "a", format="framework", beatable=True
    )
    assert export(archives / "mario", tmp_path / "b", "--format", "framework", "--beatable") == 0
    theirs = sorted((tmp_path / "b").glob("cell-*"))
    assert files and [(f.name, f.read_text()) for f in files] == [
        (f.name, f.read_text()) for f in theirs
    ]
    with pytest.raises(tiltyard.InputError, match="Use one of: suite, framework"):
        tiltyard.export_levels(archives / "mario", tmp_path / "c", format="vglc")


def test_exports_that_make_no_sense_are_refused(archives, tmp_path, capsys):
    assert export(archives / "zelda", tmp_path / "out", "--format", "framework") == 1
    assert "Use --format suite" in capsys.readouterr().err and not (tmp_path / "out").exists()
    (tmp_path / "manifest.jsonl").write_text("mine")
    assert export(archives / "mario", tmp_path) == 1
    assert "did not write" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@given(st.floats(-1e4, 1e4), st.floats(1e-4, 1e6), st.integers(1, 200))
def test_each_bin_has_a_name_of_its_own(low, span, bins):
    assert len(set(bin_names({"low": low, "high": low + span, "bins": bins}))) == bins


@example([5e-324], 0.0)
@example([-1.7e308, 1.7e308], 0.0)
@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=300), st.floats(0, 1e6))
def test_any_curve_stays_inside_its_chart(values, reach):
    points = [Point(100 * number, value, reach) for number, value in enumerate(values, 1)]
    chart = lay_out_chart("", [Series("", "", points)])
    [curve] = chart.curves
    places = np.array([pair.split(",") for pair in f"{curve.line} {curve.band}".split()], float)
    assert (places >= 0).all() and (places <= (WIDTH, HEIGHT)).all() and 2 <= len(chart.up) <= 8
