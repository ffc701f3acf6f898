"""The default rating of `contest rate`."""

import json
import math

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from tiltyard.cli._main import main

POINTS_PER_LOGIT = 400 / math.log(10)


@pytest.fixture
def rate(tmp_path, capsys):
    def run(games, *flags):
        lines = ["first,second,score", *(",".join(map(str, game)) for game in games)]
        (tmp_path / "games.csv").write_text("\n".join(lines))
        assert main(["contest", "rate", str(tmp_path / "games.csv"), "--json", *flags]) == 0
        return {row["player"]: row for row in map(json.loads, capsys.readouterr().out.splitlines())}

    return run


def simulate(logits, count, rng):
    pairs = (rng.permutation(len(logits))[:2] for _ in range(count))
    return [(a, b, float(rng.random() < expit(logits[a] - logits[b]))) for a, b in pairs]


def test_thirty_wins_and_then_fifteen_losses_rank_first_in_any_order(rate):
    games = [("Ada", rival, score) for score in [1] * 10 + [0] * 5 for rival in ("Bo", "Cy", "Di")]
    rated = rate(games)
    assert next(iter(rated)) == "Ada"
    assert rated == rate(games[::-1]) == rate([(b, a, 1 - score) for a, b, score in games])
    assert list(rate(games, "--system", "trueskill"))[-1] == "Ada"


def test_ratings_and_deviations_are_those_of_scipys_fit(rate):
    games = simulate(np.linspace(-1, 1, 6), 120, np.random.default_rng(0))
    games += [(0, 5, 0.5), (2, 3, 0.5)]
    first, second, score = map(np.array, zip(*games, strict=True))

    def loss(logits):
        lead = logits[first] - logits[second]
        prior = np.sum((logits * POINTS_PER_LOGIT / 350) ** 2) / 2
        return prior - np.sum(score * log_expit(lead) + (1 - score) * log_expit(-lead))

    best, steps = minimize(loss, np.zeros(6), tol=1e-8).x, np.eye(6) * 1e-3

    def curvature(u, v):
        return (
            loss(best + u + v) - loss(best + u - v) - loss(best - u + v) + loss(best - u - v)
        ) / 4e-6

    centring = np.eye(6) - 1 / 6
    covariance = np.linalg.inv([[curvature(u, v) for u in steps] for v in steps])
    deviations = np.sqrt(np.diag(centring @ covariance @ centring)) * POINTS_PER_LOGIT
    rated = [row for _, row in sorted(rate(games).items())]
    assert [row["rating"] for row in rated] == pytest.approx(
        1000 + best * POINTS_PER_LOGIT, abs=0.01
    )
    assert [row["uncertainty"] for row in rated] == pytest.approx(deviations, abs=0.01)


def test_the_intervals_hold_the_truth_about_95_times_in_100(rate):
    rng, held = np.random.default_rng(0), []
    for _ in range(8):
        logits = rng.normal(0, 1.2, 50)
        truth = 1000 + (logits - logits.mean()) * POINTS_PER_LOGIT
        rated = rate(simulate(logits, 600, rng))
        held += [row["low"] <= truth[int(name)] <= row["high"] for name, row in rated.items()]
    assert 0.92 < np.mean(held) < 0.98


def test_the_undefeated_stay_finite_and_unconnected_players_are_told_apart(rate):
    rated = rate([("Ada", "Bo", 1)] * 20 + [("Bo", "Cy", 0.5), ("Di", "Ed", 0.5)])
    groups = {name: row["group"] for name, row in rated.items()}
    assert groups == {"Ada": 1, "Bo": 1, "Cy": 1, "Di": 2, "Ed": 2}
    low, rating, high = (rated["Ada"][key] for key in ("low", "rating", "high"))
    assert 0 < rating - low < high - rating < 1000


def test_a_large_fields_sampled_deviations_are_near_the_exact_ones(rate, monkeypatch):
    games = simulate(np.linspace(-1, 1, 20), 200, np.random.default_rng(0))
    exact = [row["uncertainty"] for row in rate(games).values()]
    monkeypatch.setattr("tiltyard.contest._ratings.bradley_terry.MAX_INVERTED", 10)
    sampled = [row["uncertainty"] for row in rate(games).values()]
    assert sampled != exact and sampled == pytest.approx(exact, rel=0.2)
