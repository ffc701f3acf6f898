import json
import math
import subprocess
import sys
from dataclasses import astuple

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import optimize, special, stats

import tiltyard
from tiltyard.cli._main import main
from tiltyard.contest._ratings.online import (
    NEW_PLAYER,
    SYSTEMS,
    Rating,
    rate_match,
    rating_from_wire,
    rating_to_wire,
    update_glicko,
)
from tiltyard.core._errors import InputError

GAMES = "first,second,score\nAda,Zoë,1\nZoë,Cy,0.5\nCy,Ada,0\n"


@pytest.fixture(scope="module")
def reference(shared):
    return json.loads((shared / "contest/reference/ratings.json").read_text())


def test_trueskill_matches_the_reference(reference):
    for case in reference["trueskill"]["cases"]:
        teams = [[Rating(*player) for player in team] for team in case["teams"]]
        after = rate_match("trueskill", teams, case["ranks"], case.get("weights"))
        found = [n for team in after for own in team for n in (own.mean, own.deviation)]
        expected = [n for team in case["expected"] for player in team for n in player]
        assert found == approx(expected, abs=1e-4), case["name"]


@pytest.mark.parametrize("gap", [-150, -20, 0, 5, 60])
@pytest.mark.parametrize("ranks", [(1, 2), (1, 1)])
def test_trueskill_moves_as_scipys_truncated_normal_says(gap, ranks):
    variance = 3**2 + (25 / 300) ** 2
    scale = math.sqrt(2 * variance + 2 * (25 / 6) ** 2)
    margin = stats.norm.ppf(0.55) * math.sqrt(2) * 25 / 6
    bounds = (-margin, margin) if ranks == (1, 1) else (margin, math.inf)
    mean, kept = stats.truncnorm.stats(*((bound - gap) / scale for bound in bounds))
    (after,), _ = rate_match("trueskill", [[Rating(gap, 3)], [Rating(0, 3)]], ranks)
    assert after.mean == approx(gap + variance / scale * mean)
    assert after.deviation**2 == approx(variance * (1 - variance / scale**2 * (1 - kept)))


@pytest.mark.parametrize(("rival", "score"), [(1400, 1), (2600, 1), (1500, 0.5), (300, 0)])
def test_glickos_volatility_is_the_root_that_scipy_finds(rival, score):
    phi, start = 80 / 173.7178, math.log(0.06**2)
    g = 1 / math.sqrt(1 + 3 * (phi / math.pi) ** 2)
    expected = special.expit(g * (1500 - rival) / 173.7178)
    v = 1 / (g**2 * expected * (1 - expected))
    delta = v * g * (score - expected)

    def f(x):
        total = phi**2 + v + math.exp(x)
        return math.exp(x) * (delta**2 - total) / (2 * total**2) - (x - start) / 0.5**2

    after = update_glicko(Rating(1500, 80, 0.06), [(Rating(rival, 80), score)])
    root = optimize.brentq(f, start - 1, start + 1)
    assert after.volatility - 0.06 == approx(math.exp(root / 2) - 0.06, rel=1e-3)


def test_glicko_and_elo_match_the_reference(reference):
    for case in reference["glicko2"]["cases"]:
        games = [(Rating(mean, spread), score) for mean, spread, score in case["games"]]
        after = update_glicko(Rating(*case["player"]), games)
        assert astuple(after) == approx(case["expected"], rel=1e-7), case["name"]
    for case in reference["elo"]["cases"]:
        teams = [[Rating(mean)] for mean in case["ratings"]]
        after = rate_match("elo", teams, [1 - case["score_first"], case["score_first"]])
        assert [team[0].mean for team in after] == approx(case["expected"], abs=1e-9)


@pytest.mark.parametrize(
    ("system", "winner"),
    [("trueskill", 29.3958), ("glicko2", 1662.3109), ("elo", 1020), ("weng-lin", 27.6354)],
)
@pytest.mark.parametrize("quirks", [False, True])
def test_a_first_win_is_worth_the_same_in_either_seat(system, winner, quirks):
    teams = [[NEW_PLAYER[system]]] * 2
    after = rate_match(system, teams, [1, 2], quirks=quirks)
    assert after[0][0].mean == approx(winner, abs=1e-4)
    assert after == rate_match(system, teams, [2, 1], quirks=quirks)[::-1]


@pytest.mark.parametrize(("quirks", "leader"), [(False, 29.315), (True, 29.2187)])
def test_the_draw_margin_of_teams(quirks, leader):
    teams = [[NEW_PLAYER["trueskill"]] * 2] * 2
    after = rate_match("trueskill", teams, [1, 2], [[0.75, 0.25], [0.25, 0.75]], quirks=quirks)
    assert after[0][0].mean == approx(leader, abs=5e-4)


carried = st.fixed_dictionaries(
    {"Rating": st.floats(-1e6, 1e6)},
    optional={key: st.floats(0, 1e6) for key in ("StdDeviation", "RatingDeviation", "Volatility")},
)


@pytest.mark.parametrize("system", SYSTEMS)
@given(st.lists(st.tuples(carried, st.integers(1, 3)), min_size=2, max_size=4))
def test_any_upset_leaves_finite_ratings(system, entries):
    entries = entries[:2] if system in ("elo", "glicko2") else entries
    teams = [[rating_from_wire(values, system)] for values, _ in entries]
    ranks = [rank for _, rank in entries]
    after = rate_match(system, teams, ranks)
    for (own,) in after:
        assert all(map(math.isfinite, rating_to_wire(own, system).values()))
        assert own.deviation is None or own.deviation > 0
    if ranks[0] < min(ranks[1:]):
        assert after[0][0].mean >= teams[0][0].mean - 1e-6


def test_ratings_are_negated_on_the_wire_and_may_be_partial():
    assert rating_to_wire(Rating(2200), "elo") == {"Rating": -2200, "KFactor": 20}
    assert rating_from_wire({"rating": 3.5}, "trueskill") == Rating(-3.5, 25 / 3)
    for system in SYSTEMS:
        assert rating_from_wire(None, system) == NEW_PLAYER[system]
        (own,), _ = rate_match(system, [[NEW_PLAYER[system]]] * 2, [1, 2])
        assert rating_from_wire(rating_to_wire(own, system), system) == own


@pytest.mark.parametrize("values", [{"Rating": "x"}, {"Rating": math.nan}, {"StdDeviation": -1}])
def test_a_bad_carried_rating_is_refused(values):
    with pytest.raises(InputError, match="carried-over"):
        rating_from_wire(values, "trueskill")


@pytest.fixture
def rate(tmp_path, capsys):
    def run(data, *flags):
        path = tmp_path / "games.csv"
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return main(["contest", "rate", str(path), *flags]), *capsys.readouterr()

    return run


@pytest.mark.parametrize("system", SYSTEMS)
def test_rate_lists_players_best_first(rate, system):
    status, out, _ = rate(GAMES, "--system", system, "--json")
    rows = [json.loads(line) for line in out.splitlines()]
    assert status == 0
    assert (rows[0]["player"], rows[0]["games"]) == ("Ada", 2)
    assert rows[0]["rating"] > NEW_PLAYER[system].mean > rows[1]["rating"] >= rows[2]["rating"]
    assert (rows[0]["uncertainty"] is None) == (system == "elo")
    assert f"{rows[0]['rating']:.2f}" in rate(GAMES, "--system", system)[1]


@pytest.mark.parametrize(
    "data",
    [
        GAMES.encode("utf-16"),
        GAMES.replace(",", ";").replace(".", ",").encode("cp1252"),
        GAMES.partition("\n")[2],
        "Club\n\nScore,Day,Second,FIRST\n1-0,1,Zoë,Ada\n½,2,Cy,Zoë\n0.0,3, ada ,Cy\n",
    ],
)
def test_rate_reads_tables_as_people_save_them(rate, data):
    assert rate(data, "--json")[:2] == rate(GAMES, "--json")[:2]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (GAMES + "Ada,Cy,2\n", "games.csv:5: the score is '2'"),
        (GAMES + "Ada,Ada,1\n", "games.csv:5: 'Ada' is both players"),
        (GAMES + "Ada,,1\n", "games.csv:5: a player's name is missing"),
        ("white,black,score\na,b,1\n", "games.csv:1: no column is named 'first'"),
        ("first,second,score\n", "has no games"),
    ],
)
def test_rate_names_the_line_of_a_bad_row(rate, data, message):
    status, out, err = rate(data)
    assert (status, out) == (1, "")
    assert message in err


def test_the_function_returns_the_commands_rows_and_its_notes_as_warnings(rate, tmp_path):
    _, out, err = rate(GAMES + "ada,Cy,1\nDi,Ed,1\n", "--json")
    with pytest.warns(UserWarning) as caught:
        assert tiltyard.rate(tmp_path / "games.csv") == list(map(json.loads, out.splitlines()))
    assert err.splitlines() == [f"warning: {each.message}" for each in caught]
    assert "'ada' is taken for 'Ada'" in err and "2 groups" in err
    assert "95% interval" in rate(GAMES)[1]
    with pytest.raises(InputError, match="Did you mean 'glicko2'"):
        tiltyard.rate(tmp_path / "games.csv", system="glicko")


def test_rate_imports_nothing_heavy(tmp_path):
    (tmp_path / "games.csv").write_text(GAMES, encoding="utf-8")
    code = (
        "import sys; from tiltyard.cli._main import main;"
        "sys.exit(main(['contest', 'rate', 'games.csv']) or 'numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True, capture_output=True)
