import pytest
from browsing import chromium, expect, watched_page
from chat_server import call

import tiltyard
from tiltyard.report import _replays
from tiltyard.report._report import write_report

MARKUP = "</script><img src=x onerror=\"document.title='broken'\"><b>&amp; {{ 7 * 7 }}"


@pytest.fixture(scope="module")
def browser():
    yield from chromium()


@pytest.fixture
def open_report(browser):
    with watched_page(browser) as visit:

        def open_(folder):
            page = visit(write_report(folder))
            expect(page.locator("#matches")).not_to_be_empty()
            return page

        yield open_


def names(page):
    return page.locator("#task-table .name").all_inner_texts()


def expect_matches(page, count):
    expect(page.locator("#matches")).to_contain_text(f" of {count} task")


def walker_cell(canvas, height=0.7):
    """Return the cell of a ten-cell corridor in which the canvas shows the blue walker."""
    return canvas.evaluate(
        """(canvas, height) => [...Array(10).keys()].find((cell) => {
            const [x, y] = [(cell + 0.5) * canvas.width / 10, height * canvas.height];
            const copy = new OffscreenCanvas(1, 1).getContext("2d");
            copy.drawImage(canvas, -Math.round(x), -Math.round(y));
            return copy.getImageData(0, 0, 1, 1).data.join() === "34,85,204,255";
        })""",
        height,
    )


def test_a_failure_is_marked_and_plays_beside_its_rescue(make_run, open_report):
    folder = make_run()
    assert {row["winnable_until"] for row in tiltyard.explain(folder)} == {1}
    page = open_report(folder)
    page.click("#endings a:text('Out of time')")
    expect_matches(page, 24)
    page.click("#explained a")
    expect_matches(page, 12)
    page.locator("#task-table .name").first.click()
    expect(page.locator(".rescued .lost")).to_have_text("Winnable until step 1.")
    page.click(".marks .mark")
    expect(page.locator(".clock")).to_have_text("step 1 of 12")
    page.locator(".scrub").fill("12")
    canvases = page.locator(".rescued canvas").all()
    assert [walker_cell(canvas, 0.55) for canvas in canvases] == [1, 9]  # inside the ring


def test_the_table_filters_sorts_and_pages(make_run, open_report):
    page = open_report(make_run())
    expect_matches(page, 36)
    page.click("#next")
    assert names(page) == [f"corridor/{n:05}" for n in range(20, 36)]

    page.select_option("[name=verdict]", label="solvable")
    expect_matches(page, 24)
    page.select_option("[name=result]", label="failed")
    expect_matches(page, 12)
    page.fill("[name=search]", "PAINT=red")
    assert names(page) == [f"corridor/{n:05}" for n in (1, 5, 19, 23)]
    page.select_option("[name=agent]", label="walker")
    expect(page.locator("#matches")).to_have_text("No task matches.")

    page.click("#clear")
    page.fill("[name=search]", "out of reach")
    expect_matches(page, 12)
    page.click("#labels a[data-value=near]")
    expect_matches(page, 18)
    for _ in range(2):
        page.click("[data-sort=name]")
    assert names(page)[0] == "corridor/00034"

    page.click("#clear")
    page.select_option("[name=result]", label="agents differ")
    expect_matches(page, 12)
    expect(page.locator("#task-table .alike")).to_have_count(0)
    page.click("#alike [data-result=alike]")
    expect_matches(page, 24)
    page.select_option("[name=result]", label="all fail")
    expect(page.locator("#task-table .alike")).to_have_text(["all fail"] * 12)


def test_a_replay_plays_beside_its_proof(make_run, open_report):
    page = open_report(make_run(episodes=2))
    page.click("text=corridor/00001")
    expect(page.locator("dialog .title strong")).to_have_text(["Proof", "walker", "timid"])
    canvases, clock = page.locator("dialog canvas").all(), page.locator(".clock")

    page.locator(".scrub").fill("4")
    assert [walker_cell(canvas) for canvas in canvases] == [4, 4, 1]
    page.select_option(".speed", "4")
    page.click(".play")
    expect(clock).to_have_text("step 12 of 12")
    expect(page.locator(".play")).to_have_text("Play")
    assert [walker_cell(canvas) for canvas in canvases] == [9, 9, 1]

    page.select_option(".speed", "0.25")
    page.click(".play")
    page.click("button:text('Pause')")
    paused_at = clock.inner_text()
    page.wait_for_timeout(500)
    assert clock.inner_text() == paused_at != "step 12 of 12"

    page.select_option(".episode", "1")
    expect(page.locator("dialog dd").last).to_have_text("1")  # its seed


def test_markup_stays_text(make_run, open_report):
    tasks = [
        {
            "name": f"{MARKUP}{n}",
            "origin": f"{MARKUP[9:]}.yaml",
            "labels": {MARKUP: MARKUP * (n % 2)},
        }
        for n in range(4)
    ]
    page = open_report(make_run(tasks, {MARKUP: lambda entry, _: entry.name[-1] == "0" or MARKUP}))
    expect(page.locator("#labels tbody th")).to_have_text(MARKUP)
    page.locator("#labels a.value").last.click()
    assert names(page) == [f"{MARKUP}1", f"{MARKUP}3"]
    page.locator("#task-table .name").first.click()
    expect(page.locator("dialog pre")).to_have_text(MARKUP)
    expect(page.locator("dialog .tag")).to_have_text(f"{MARKUP}={MARKUP}")
    assert page.locator("img, b").count() == 0
    assert page.title() == f"Tiltyard report: {MARKUP} on 4 tasks"


def test_failures_keep_their_replays_and_the_rest_get_a_command(make_run, open_report, monkeypatch):
    monkeypatch.setattr(_replays, "MAX_WORK", 2880)
    page = open_report(make_run())
    assert page.locator("tr:has(canvas) .name").all_inner_texts() == [
        f"corridor/0000{n}" for n in (1, 5, 7)
    ]
    page.click("text=corridor/00002")
    expect(page.locator("dialog code").first).to_have_text(
        "tiltyard replay DIR --task=corridor/00002 --agent=walker --episode=0"
    )


def test_warnings_imported_results_and_unplayed_tasks_are_shown(make_run, open_report):
    tasks = [{"name": "overshoot", "goal": 11}, {"name": "later"}]
    agents = {"person": lambda entry, _: None if entry.name == "later" else False}
    page = open_report(make_run(tasks, agents, with_actions=False))
    expect(page.locator(".warning")).to_contain_text("the goal is past the end")
    page.click("text=overshoot")
    expect(page.locator("dialog canvas")).to_have_count(1)
    expect(page.locator(".controls")).to_be_hidden()
    page.click(".close")
    page.click("text=later")
    expect(page.locator("dialog h3")).to_have_text("later")


def test_a_conversation_follows_its_replay_as_text(open_report, corridor, chat_server, tmp_path):
    (task := tmp_path / "task.yaml").write_text("world: corridor\ngoal: 4\n")
    chat_server.script(MARKUP, call("walk", cells=2))
    tiltyard.run(task, "llm:m price_in=1000 price_out=0", tmp_path / "out")
    page = open_report(tmp_path / "out")
    expect(page.locator("#tokens tbody")).to_contain_text("1 300 30 330 0.3000")
    page.locator("#task-table .name").click()
    lines = page.locator(".conversation li")
    expect(lines.nth(2).locator(".words")).to_have_text(MARKUP)
    expect(page.locator(".conversation .later")).to_have_count(3)
    lines.last.get_by_role("button").click()
    expect(page.locator("#detail .clock")).to_have_text("step 4 of 4")
    expect(page.locator(".conversation .now")).to_contain_text("You passed.")


def test_a_probes_pair_shows_its_conversations(browser, corridor, chat_server, tmp_path):
    template = tmp_path / "pits.yaml"
    template.write_text("world: corridor\ngoal: !ProcList [4, 6, 8]\npit: !ProcList [1, 2, 3]\n")
    chat_server.script(call("jump"))
    tiltyard.probe(template, "llm:m", tmp_path / "out", budget=150)
    with watched_page(browser) as visit:
        page = visit(tmp_path / "out/report.html")
        said = page.locator("#weakness-1 .conversation")
        expect(said.first.locator(".now").last).to_contain_text("You failed")
        expect(said.last.locator(".now").last).to_contain_text("You passed.")
