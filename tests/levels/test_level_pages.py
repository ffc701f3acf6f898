"""The pages of archives and comparisons, in Chromium."""

import json
import math
import shutil

import pytest
from browsing import chromium, expect, watched_page

import tiltyard
from tiltyard.cli._main import main
from tiltyard.levels import _pages as _pages
from tiltyard.levels._settings import ARCHIVE_BUDGET
from tiltyard.levels._store import ArchiveStore

MARKUP = "</script><img src=x onerror=\"document.title='broken'\">"
WORDS = {"solvable": "beatable", "impossible": "unbeatable", "unknown": "unknown"}


@pytest.fixture(scope="module")
def browser():
    yield from chromium()


@pytest.fixture
def visit(browser):
    with watched_page(browser) as visit:
        yield visit


@pytest.fixture(scope="module")
def mario(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mario")
    tiltyard.evolve_levels("mario", folder, evals=200, segments=2, initial=20, batch=10)
    return folder


def read(folder):
    with ArchiveStore.open(folder) as store:
        return store.archive().elites, {elite.number: elite for elite in store.history()}


def open_archive(visit, folder):
    page = visit(folder / "archive.html")
    expect(page.locator("#level-title")).not_to_be_empty()
    return page


def title(elite):
    return f"ell {'-'.join(map(str, elite.cell))}: {WORDS[elite.verdict]}"


def click_cell(page, elites, cell):
    """Click where a cell of a Mario archive must be, whatever the page has drawn there."""
    for role, axis in (("across", "0"), ("up", "1")):
        page.select_option(f"[name={role}]", axis)
    plot = page.locator(".slice svg").nth(sorted({e.cell[2] for e in elites}).index(cell[2]))
    side = plot.bounding_box()["width"] / 10
    plot.click(position={"x": (cell[0] + 0.5) * side, "y": (9.5 - cell[1]) * side})


def picture(page):
    return page.locator("#level canvas").evaluate("canvas => canvas.toDataURL()")


def test_a_click_shows_the_cells_level_and_plays_its_solution(mario, visit):
    elites, _ = read(mario)
    page = open_archive(visit, mario)
    expect(page.locator(".slice path")).to_have_count(len(elites))
    best = picture(page)
    elite = min((e for e in elites if e.verdict == "solvable"), key=lambda e: e.fitness)
    with ArchiveStore.open(mario) as store:
        [row] = tiltyard.check(store.task(elite.number), budget=ARCHIVE_BUDGET)
    click_cell(page, elites, elite.cell)
    expect(page.locator("#level-title")).to_contain_text(title(elite))
    expect(page.locator("#solution .clock")).to_have_text(f"step 0 of {row['steps']}")
    at_start = picture(page)
    page.locator("#solution .scrub").fill(str(row["steps"] - 2))
    page.click("#solution .play")
    expect(page.locator("#solution .clock")).to_contain_text(f"step {row['steps']} of")
    assert len({best, at_start, picture(page)}) == 3


def test_a_level_that_only_the_game_can_win_is_off_the_colour_ramp(mario, tmp_path, visit):
    folder = shutil.copytree(mario, tmp_path / "copy")
    with ArchiveStore.open(folder, writable=True) as store:
        elite = max(store.archive().elites, key=lambda elite: elite.fitness)
        query = "UPDATE elites SET verdict = 'impossible', fitness = -1 WHERE number = ?"
        store._db.execute(query, (elite.number,))
    page = open_archive(visit, _pages.write_archive_page(folder).parent)
    elites, _ = read(folder)
    scored = [int(e.fitness) for e in elites if e.verdict == "solvable"]
    expect(page.locator("li:has(.ramp)")).to_have_text(f"{min(scored)}{max(scored)}")
    click_cell(page, elites, elite.cell)
    words = ": beatable (unbeatable in the tile model), fitness -1"
    expect(page.locator("#level-title")).to_contain_text(words)


def test_the_lineage_marks_where_a_cppn_became_direct(mario, visit):
    elites, history = read(mario)
    elite = next(e for e in elites if e.form == "direct" and history[e.parent].form == "direct")
    line = [elite]
    while line[0].parent:
        line.insert(0, history[line[0].parent])
    turn = [level.form for level in line].index("direct")
    page = open_archive(visit, mario)
    click_cell(page, elites, elite.cell)
    expect(page.locator("#origin")).to_contain_text(f"Direct from generation {turn + 1}.")
    expect(page.locator("#forms span").nth(turn)).to_have_class("direct turn")
    page.locator("#lineage .scrub").fill(str(turn - 1))
    expect(page.locator("#origin")).to_contain_text(f"CPPN · evaluation {line[turn - 1].number},")
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)
    page.click("#lineage .play")
    page.clock.run_for(1000)
    expect(page.locator("#origin")).to_contain_text("The CPPN became direct here.")
    expect(page.locator("#level-title")).to_contain_text(title(line[turn]))


def test_keys_walk_along_one_axis_and_verdicts_have_their_own_marks(tmp_path, visit):
    axis = tiltyard.Descriptor("walls", "wall_share", bins=50)
    tiltyard.evolve_levels("zelda", tmp_path, evals=20, encoding="direct", descriptors=[axis])
    elites = sorted(read(tmp_path)[0], key=lambda elite: elite.cell)
    with ArchiveStore.open(tmp_path, writable=True) as store:
        for elite, verdict in zip(elites, ("unknown", "impossible"), strict=False):
            query = "UPDATE elites SET verdict = ?, fitness = 0 WHERE number = ?"
            store._db.execute(query, (verdict, elite.number))
    _pages.write_archive_page(tmp_path)
    elites = sorted(read(tmp_path)[0], key=lambda elite: elite.cell)
    page = open_archive(visit, tmp_path)
    marks = page.locator(".slice path").evaluate_all("all => all.map(p => p.getAttribute('d'))")
    assert len({mark.split("m", 1)[1] for mark in marks}) == len({e.verdict for e in elites}) == 3
    page.focus(".slices")
    for _ in elites:
        page.keyboard.press("ArrowLeft")
    for elite in elites:
        expect(page.locator("#level-title")).to_contain_text(title(elite))
        page.keyboard.press("ArrowRight")


def test_six_axes_with_users_names_fit_a_narrow_window(tmp_path, visit, monkeypatch):
    monkeypatch.setattr(_pages, "MAX_DATA_BYTES", 1000)
    axes = [
        tiltyard.Descriptor(
            f"{MARKUP}{n}", lambda level, n=n: level.tiles[:, n::6].sum() % 3, 0, 3, 3
        )
        for n in range(6)
    ]
    tiltyard.evolve_levels(
        "mario", tmp_path, evals=40, encoding="direct", segments=1, descriptors=axes
    )
    cells = [elite.cell for elite in read(tmp_path)[0]]
    page = open_archive(visit, tmp_path)
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("#level-cell")).to_contain_text(f"{MARKUP}5")
    expect(page.locator(".slice path")).to_have_count(len({cell[:3] for cell in cells}))
    page.select_option("[name=slice]", "-1")
    page.select_option("[name=across]", "4")
    page.select_option("[name=axis-5]", "1")
    shown = {(cell[4], cell[1]) for cell in cells if cell[5] == 1}
    expect(page.locator(".slice path")).to_have_count(len(shown))
    page.press(".slices", "ArrowUp")
    page.press(".slices", "ArrowRight")
    expect(page.locator("#undrawn")).to_be_visible()


def test_an_archive_without_levels_says_so(tmp_path, visit):
    tiltyard.evolve_levels("mario", tmp_path, evals=3, segments=1, score=lambda level: math.nan)
    expect(visit(tmp_path / "archive.html").locator(".notice")).to_contain_text("No cell")


def test_a_comparisons_map_shows_the_cells_that_one_encoding_reached(tmp_path, visit, capsys):
    flags = "--scheme sum-dsl --segments 2 --seeds 2 --evals 30 --initial 10 --batch 10 --json"
    assert main(["levels", "compare", *flags.split(), "-o", str(tmp_path)]) == 0
    direct = json.loads(capsys.readouterr().out.splitlines()[0])
    page = visit(tmp_path / "comparison.html")
    expect(page.locator(".means tbody tr").first).to_contain_text(f"{direct['filled']:.1f} ±")
    expect(page.locator(".chart polyline")).to_have_count(9)
    for counted, field in enumerate(("reached_alone", "beatable_alone")):
        page.select_option(".counted", str(counted))
        expect(page.locator(".slice path[fill='#d55e00']")).to_have_count(direct[field])
        expect(page.locator(".legend")).to_contain_text(f"direct alone: {direct[field]}")
    page.press(".slices", "PageDown")
    expect(page.locator(".readout")).to_contain_text("beatable)")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_page_opens_on_a_sizeable_dungeon(tmp_path, visit):
    tiltyard.evolve_levels("zelda", tmp_path, evals=100, encoding="direct")
    elites = read(tmp_path)[0]
    shown = open_archive(visit, tmp_path).locator("#level-title").text_content()
    (first,) = (elite for elite in elites if title(elite) in shown)
    fittest = max(elites, key=lambda elite: (elite.fitness, sum(elite.cell)))
    assert first.verdict == "solvable"
    assert first.measures["reachable"] > fittest.measures["reachable"]
