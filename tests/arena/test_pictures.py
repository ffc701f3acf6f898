from pathlib import Path

import numpy as np
import pytest
from arenas import AGENT, GOAL, WORLD, arena, config, item, read, ring, solve, task
from PIL import Image

from tiltyard.cli._main import main
from tiltyard.core._drawing import Line, Text
from tiltyard.core._picture import render
from tiltyard.report import _pictures

OPTIONS = WORLD.read_options({})
PLAYER = (0, 114, 178)


def colour_at(drawing, x, z):
    """At ten pixels to the unit."""
    return render(drawing, size=412).getpixel((round(6 + 10 * x), round(406 - 10 * z)))


@pytest.fixture
def draw(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("suite").mkdir()
    Path("suite/open.yaml").write_text(config(arena(AGENT, GOAL, t=30)))
    Path("suite/shut.yaml").write_text(config(arena(AGENT, GOAL, *ring("Wall", 4))))
    return lambda line: (main(line.split()), capsys.readouterr().err)


def test_a_picture_shows_heights_slopes_and_the_heading():
    wall, ramp = item("Wall", (9, 30), (4, 2.5, 4)), item("Ramp", (30, 20), (4, 1, 8), 180)
    drawing = WORLD.draw(task(item("Agent", (20, 5), turn=90), GOAL, wall, ramp), 0, OPTIONS)
    assert {shape.text for shape in drawing.background if isinstance(shape, Text)} == {"2.5", "1"}
    left, tip, _ = next(
        s.points for s in drawing.background if isinstance(s, Line) and s.points[2:]
    )
    assert tip[1] < left[1]  # uphill is +z, which is up the page
    assert colour_at(drawing, 20.9, 5) == PLAYER != colour_at(drawing, 20, 5.9)
    red, green, _ = colour_at(drawing, 20, 30)
    assert green > 2 * red


def test_a_solution_is_a_trail_and_an_argument_hatches_what_is_in_reach():
    plain, shut = task(AGENT, GOAL), task(AGENT, GOAL, *ring("Wall", 4))
    assert colour_at(WORLD.draw(plain, 0, OPTIONS, [3] * 30), 20, 15) == PLAYER
    bare, argued = (WORLD.draw(shut, 0, OPTIONS, (), verdict) for verdict in (None, solve(shut)))
    assert colour_at(bare, 5.3, 5) != colour_at(argued, 5.3, 5)
    assert colour_at(bare, 22.1, 32) == colour_at(argued, 22.1, 32)


def test_merged_arenas_are_panels_played_in_turn():
    (chain,) = read(config(arena(AGENT, GOAL, mergeNextArena="true"), arena(AGENT, GOAL)))
    solution = solve(chain).solution
    drawing = WORLD.draw(chain, 0, OPTIONS, solution)
    first, second = (figure.poses for figure in drawing.figures if figure.is_player)
    assert (drawing.width, drawing.frame_count) == (2 * drawing.height, len(solution) + 1)
    assert second[0] == second[len(first) - 1] != second[-1]


def test_the_command_writes_pictures_animations_and_sheets(draw):
    for line in ("-o a.png", "-o b.png --solution", "-o c.jpg --first-person", "-o d.gif"):
        assert draw(f"draw suite/open.yaml --size 100 {line}") == (0, "")
    assert draw("draw suite -o e.png --size 100 --solution") == (0, "")
    a, b, c, d, e = (Image.open(next(Path().glob(f"{name}.*"))) for name in "abcde")
    assert (a.width, c.width, d.n_frames) == (100, 200, 51) and e.width > 200
    assert (np.array(a)[:100] != np.array(b)[:100]).any()


def test_many_tasks_go_on_further_sheets(draw, monkeypatch):
    monkeypatch.setattr(_pictures, "SHEET_PIXELS", 1)
    assert draw("draw suite -o e.png") == (0, "") and Path("e-2.png").exists()


def test_only_our_own_pictures_are_replaced(draw):
    Image.new("RGB", (1, 1)).save("mine.png")
    assert "did not write" in draw("draw suite -o mine.png")[1]
    assert Image.open("mine.png").size == (1, 1)
    for name in ("ours.png", "ours.jpg", "ours.gif"):
        assert [draw(f"draw suite/open.yaml --size 64 -o {name}")[0] for _ in "ab"] == [0, 0]


def test_a_bad_file_is_reported_and_the_rest_are_drawn(draw):
    Path("suite/bad.yaml").write_text("arenas: [")
    status, message = draw("draw suite -o sheet.png")
    assert status == 1 and "bad.yaml:1" in message and Path("sheet.png").exists()
    assert "must end in" in draw("draw suite/open.yaml -o a.svg")[1]


def test_a_run_repeats_lint_warnings(draw):
    Path("typo.yaml").write_text(config(arena(AGENT, GOAL, item("Trampoline"), t=30)))
    assert "Warning in typo, line" in draw("run typo.yaml -a random -o out")[1]


def test_a_replay_can_show_the_first_person_view(draw):
    assert draw("run suite/open.yaml -a heuristic -o out")[0] == 0
    assert draw("replay out --first-person --size 100 -o r.gif")[0] == 0
    with Image.open("r.gif") as gif:
        first = np.array(gif.convert("RGB"))[:100, :100]
        gif.seek(gif.n_frames - 1)
        assert gif.width == 200 and (np.array(gif.convert("RGB"))[:100, :100] != first).any()
