import pytest
import toy_world
from browsing import chromium, expect, watched_page

import tiltyard
from tiltyard.report import _audit

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    yield from chromium()


@pytest.fixture
def tasks(worlds):
    """Thirty tasks that a held key passes, and one that is impossible."""
    fields = [{"length": 20 + number, "goal": 12} for number in range(30)]
    fields.append({"length": 8, "goal": 5, "wall": 2})
    names = [*(f"open-{number}" for number in range(30)), "walled"]
    return [tiltyard.task(f, world="corridor", name=n) for f, n in zip(fields, names, strict=True)]


def test_findings_filter_the_table_and_a_shortcut_plays_beside_the_proof(browser, tasks, tmp_path):
    (tmp_path / "labels.csv").write_text(f"task,category\nopen-0,{MARKUP}\n")
    tiltyard.audit(tasks, tmp_path / "out", labels=tmp_path / "labels.csv")
    with watched_page(browser) as visit:
        page = visit(tmp_path / "out" / "report.html")
        expect(page.locator("#matches")).to_have_text("1 to 25 of 31")
        expect(page.locator("#by-label tbody th")).to_have_text([MARKUP, "(none)"])
        page.get_by_role("link", name="Impossible").click()
        expect(page.locator("#task-table .name")).to_have_text(["walled"])
        page.get_by_role("link", name="Passed by one action held").click()
        page.locator("#next").click()
        expect(page.locator("#matches")).to_have_text("26 to 30 of 30")
        page.fill("[name=search]", "onerror")
        page.locator("#task-table .name").click()
        expect(page.locator("#detail figcaption strong")).to_have_text(["Proof", "hold 1"])
        expect(page.locator("#detail .facts")).to_contain_text(MARKUP)
        page.locator(".play").click()
        expect(page.locator(".clock")).to_have_text("step 12 of 12")


def test_the_page_says_why_a_shortcut_is_not_replayed(tasks, tmp_path, monkeypatch):
    monkeypatch.setattr(_audit, "MAX_WORK", 1)
    tiltyard.audit(tasks, tmp_path)
    text = " ".join((tmp_path / "report.html").read_text("utf-8").split())
    assert "29 shortcuts could not be replayed here: the page is full." in text
    monkeypatch.setattr(toy_world.CorridorWorld, "version", 2)
    text = _audit.write_audit_page(tmp_path).read_text("utf-8")
    assert "30 shortcuts could not" in text and "rules of the corridor world have changed" in text
