"""A tournament's report: who beats whom, and the page in a browser."""

import re
from importlib.resources import files
from itertools import combinations, permutations

import pytest
from browsing import chromium, expect, watched_page
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.cli._main import main
from tiltyard.contest._games.game import TEAM_COLOURS
from tiltyard.contest._tournaments.head_to_head import find_cycles, tally
from tiltyard.evaluation._store.records import EpisodeRecord, PlayedMatch


def match(*teams):
    """Each team maps its members to their fitness."""
    blank = dict.fromkeys(("number", "seed", "instance", "options", "passed", "steps", "actions"))
    seats = tuple(
        tuple(
            EpisodeRecord(entry="", agent=name, reward=-value, **blank)
            for name, value in team.items()
        )
        for team in teams
    )
    return PlayedMatch(name="", entry="", round=0, number=0, seed=0, steps=0, teams=seats)


def records_of(wins):
    return tally([match({winner: -1}, {loser: 0}) for winner, loser in wins], 0.001)


def test_teams_are_compared_by_their_sums_within_the_tolerance():
    records = tally([match({"a": -5, "b": 1}, {"c": -3}, {"d": -3.95})], 0.1)
    tallies = {pair: (r.wins, r.draws, r.losses) for pair, r in records.items()}
    assert tallies["b", "c"] == (1, 0, 0) and tallies["c", "a"] == (0, 0, 1)
    assert tallies["a", "d"] == (0, 1, 0) and ("a", "b") not in tallies


def test_the_firmest_cycle_comes_first_and_ends_in_its_weakest_link():
    wins = ["ab", "bc", "ca"] + ["wx", "xy", "zw"] * 4 + ["yz"] * 3
    (firm, weak), contradictions = find_cycles(records_of(wins), 5)
    assert ["".join(pair) for pair in firm] == ["zw", "wx", "xy", "yz"]
    assert len(weak) == 3 and contradictions == 2


@given(st.lists(st.sampled_from(list(permutations("abcde", 2))), max_size=16))
def test_there_are_cycles_exactly_when_no_order_fits(wins):
    won = {(a, b) for a, b in wins if wins.count((a, b)) > wins.count((b, a))}
    cycles, _ = find_cycles(records_of(wins), 5)
    has_order = any(won <= set(combinations(order, 2)) for order in permutations("abcde"))
    assert bool(cycles) != has_order
    for cycle in cycles:
        assert set(cycle) <= won
        assert [loser for _, loser in cycle] == [winner for winner, _ in cycle[1:] + cycle[:1]]


def test_seats_have_the_colours_of_the_games():
    sheets = "report/assets/report.css", "contest/_tournaments/assets/contest.css"
    style = "".join((files("tiltyard") / sheet).read_text("utf-8") for sheet in sheets)
    colours = dict(re.findall(r"--colour-([0-3]): (#\w+)", style))
    assert tuple(colours.values()) == TEAM_COLOURS


@pytest.fixture
def browser():
    yield from chromium()


def test_the_page_looks_up_opponents_and_replays(tmp_path, browser):
    odd = "<img src>&'{{ 1 }}"
    words = ["contest", "tournament", f"{odd}=hunter", "sniper", "raider", "--type", "round-robin"]
    words += ["--config", "robostrike", "--env", "SimulationSteps=200", "-o", str(tmp_path)]
    assert main(words) == 0
    with watched_page(browser) as visit:
        page = visit(tmp_path / "report.html")
        expect(page.locator(".card:enabled")).to_have_count(6)
        page.locator("#standings").get_by_text("sniper").click()
        opponents = page.locator("#rivals tbody th").all_inner_texts()
        assert sorted(opponents) == [odd, "raider"]
        page.locator(".card", has_text=odd).first.click()
        expect(page.locator("#detail thead")).to_contain_text(odd)
        page.locator(".scrub").fill("100")
        expect(page.locator(".clock")).to_have_text("decision 100 of 100")
        assert page.locator("img").count() == 0
