import json
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from tiltyard.contest._ratings.online import Rating
from tiltyard.contest._tournaments.evaluation import evaluate, most_matches
from tiltyard.contest._tournaments.pairing import unstable_order
from tiltyard.contest._tournaments.rules import TOURNAMENT_TYPES, Rules
from tiltyard.core._errors import InputError

GIANT = Rules(quirks=True, same_starts=True, draw_tolerance=0)
POINTS = Rules(evaluator="tournament")
GIANT_NAMES = {
    "RoundRobin": "round-robin",
    "SwissSystem": "swiss",
    "LastVsAll": "last-vs-all",
    "SingleElimination": "single-elimination",
    "DoubleElimination": "double-elimination",
    "SimilarStrengthOpponentSelection": "similar-strength",
}


def playing(fitness, broken=()):
    """Return a `play` that scores an individual with `fitness(index, pairing)`."""

    def score(index, pairing):
        value = fitness(index, pairing)
        error = "it raised" if index in broken else None
        return SimpleNamespace(value=value, terms={"All": value}, error=error)

    return lambda pairings: [
        tuple(tuple(score(index, pairing) for index in team) for team in pairing.teams)
        for pairing in pairings
    ]


by_index = playing(lambda index, _: index)
all_draw = playing(lambda *_: -5.0)


def values(standings):
    return [own.value for own in standings.individuals]


def pairings_of(standings):
    return [leg.pairing for meeting in standings.meetings for leg in meeting.legs]


def test_the_reference_tournaments(shared):
    for case in json.loads((shared / "contest/reference/tournaments.json").read_text()):

        def fitness(index, pairing, case=case):
            if "fitness" in case:
                return case["fitness"][index]
            return case["table"][index][sum(pairing.team_ids) - index]

        rules = replace(
            GIANT,
            evaluator="rating" if "rating" in case else "tournament",
            system=case.get("rating", "elo").lower(),
            organisation=GIANT_NAMES[case["organization"]],
            rounds=case["rounds"],
            teams_per_match=case.get("teams_per_match", 2),
        )
        standings = evaluate(case["n"], rules, playing(fitness))
        rounds = [
            sorted(sorted(own.team_ids) for own in pairings_of(standings) if own.round == number)
            for number in range(len(standings.byes))
        ]
        assert rounds == case["expected_pairings"], case["name"]
        assert [[team[0] for team in byes] for byes in standings.byes] == case["expected_byes"]
        assert values(standings) == approx(case["expected_values"], rel=1e-6), case["name"]


@pytest.mark.parametrize("game", ["robostrike", "soccer2D"])
def test_recorded_matches_give_the_recorded_seats_and_ratings(shared, game):
    folder = shared / "contest/recorded"
    reply = json.loads((folder / f"expected_result_{game}.json").read_bytes())
    entries = reply["IndividualFitnesses"]
    play = playing(lambda n, pairing: entries[n]["IndividualMatchResults"][pairing.round]["Value"])
    standings = evaluate(20, GIANT, play)
    seats = json.loads((folder / "seats.json").read_bytes())[game]
    found = [list(pairing.team_ids) for pairing in pairings_of(standings)]
    assert found == [pair for pairs in seats for pair in pairs]
    for own, entry in zip(standings.individuals, entries, strict=True):
        expected = entry["AdditionalValues"]
        assert own.value == approx(expected["Rating"], abs=1e-4)
        assert own.rating.deviation == approx(expected["StdDeviation"], abs=1e-4)


@given(st.lists(st.integers(0, 5), max_size=80))
def test_the_unstable_sort_sorts(keys):
    order = unstable_order(keys)
    assert sorted(order) == list(range(len(keys)))
    assert [keys[index] for index in order] == sorted(keys)


@pytest.mark.parametrize("organisation", TOURNAMENT_TYPES)
@pytest.mark.parametrize("evaluator", ["tournament", "rating"])
@pytest.mark.parametrize("base", [Rules(), GIANT], ids=["fixed", "quirks"])
def test_every_type_takes_any_field(organisation, evaluator, base):
    for teams in (1, 2, 3, 4, 7):
        for changes in ({}, {"rounds": 3, "team_size": 2, "new_teams": True, "swap_seats": True}):
            rules = replace(base, organisation=organisation, evaluator=evaluator, **changes)
            count = teams * rules.team_size
            for play in (by_index, all_draw):
                standings = evaluate(count, rules, play)
                pairings = pairings_of(standings)
                assert len(standings.individuals) == count
                assert len({(own.round, own.id) for own in pairings}) == len(pairings)
                assert bool(pairings) == (teams > 1)
                if organisation != "k-random":
                    assert len(pairings) == most_matches(count, rules)


@pytest.mark.parametrize("organisation", TOURNAMENT_TYPES)
def test_the_strongest_comes_first(organisation):
    for count in (2, 3, 8):
        standings = evaluate(count, replace(POINTS, organisation=organisation), by_index)
        assert standings.individuals[0].value == min(values(standings)) < 0


@pytest.mark.parametrize("count", range(1, 12))
def test_four_way_matches_share_out_the_byes(count):
    standings = evaluate(count, Rules(teams_per_match=4, rounds=7), by_index)
    assert all(len(meeting.teams) == 4 for meeting in standings.meetings)
    assert {len(own.appearances) + own.byes for own in standings.individuals} == {7}
    byes = [own.byes for own in standings.individuals]
    assert max(byes) - min(byes) <= 1


@pytest.mark.parametrize("opponents", [1, 3, 9, 50])
def test_k_random_gives_each_enough_different_opponents(opponents):
    standings = evaluate(12, Rules(organisation="k-random", rounds=opponents), by_index)
    for own in standings.individuals:
        met = Counter(appearance.opponents for appearance in own.appearances)
        assert len(met) >= min(opponents, 11)
        assert set(met.values()) == {1}


def test_draws_and_byes_earn_less_than_wins_and_byes_go_to_the_last():
    fixed = evaluate(3, replace(POINTS, rounds=1), all_draw)
    assert (values(fixed), fixed.byes) == ([-1, -1, -1], (((2,),),))
    giant = evaluate(5, replace(GIANT, evaluator="tournament", rounds=1), all_draw)
    assert (values(giant), giant.byes) == ([-2] * 5, (((0,),),))


def test_noise_within_the_tolerance_is_a_draw():
    play = playing(lambda index, _: -17.45 + index * 1e-4)
    assert evaluate(2, Rules(), play).individuals[0].draws == 1
    assert evaluate(2, Rules(draw_tolerance=0), play).individuals[0].wins == 1


def test_each_match_has_its_own_seeds_which_both_seatings_share():
    rules = replace(POINTS, organisation="round-robin", seeds_per_match=3, swap_seats=True)
    first_seat_wins = playing(lambda index, pairing: pairing.team_ids.index(index))
    standings = evaluate(4, rules, first_seat_wins)
    assert {meeting.ranks for meeting in standings.meetings} == {(1, 1)}
    seeds = Counter(pairing.seed for pairing in pairings_of(standings))
    assert list(seeds.values()) == [2] * (2 * 6 * 3)

    def seeds_of(count, rules):
        return {pairing.seed for pairing in pairings_of(evaluate(count, rules, all_draw))}

    assert seeds_of(3, rules) < set(seeds)
    assert seeds_of(4, replace(rules, seed=1)).isdisjoint(seeds)
    assert seeds_of(4, replace(GIANT, seed=7)) == {7}


@pytest.mark.parametrize(("system", "is_per_seating"), [("trueskill", True), ("elo", False)])
def test_only_trueskill_rates_each_seating(system, is_per_seating):
    once, twice = (
        evaluate(2, Rules(system=system, swap_seats=swap), by_index) for swap in (False, True)
    )
    assert (values(twice)[0] < values(once)[0]) == is_per_seating


def test_the_simple_evaluator_takes_the_mean_over_seeds():
    rules = Rules(evaluator="simple", seeds_per_match=2, swap_seats=True)
    standings = evaluate(2, rules, playing(lambda _, pairing: pairing.id))
    assert values(standings) == [1, 2]
    assert standings.individuals[1].mean_terms == {"All": 2}
    assert [seen.opponents for seen in standings.individuals[0].appearances] == [(), ()]


def test_carried_ratings_are_the_start_and_balance_new_teams():
    carried = [Rating(mean, 1) for mean in (40, 30, 20, 10)]
    standings = evaluate(4, Rules(team_size=2, new_teams=True, rounds=1), all_draw, carried)
    assert sorted(standings.meetings[0].teams) == [(0, 3), (1, 2)]
    assert values(standings) == approx([-40, -30, -20, -10])


def test_new_teams_lose_their_points_only_under_quirks():
    rules = replace(POINTS, new_teams=True, rounds=3)
    assert values(evaluate(2, rules, by_index)) == [-6, 0]
    assert values(evaluate(2, replace(rules, quirks=True), by_index)) == [-2, 0]


def test_a_team_shares_credit_by_fitness_and_blames_a_forfeit():
    rules = Rules(team_size=2)
    earned = values(evaluate(4, rules, playing(lambda n, _: (-30, -10, -1, -3)[n])))
    assert earned[0] < earned[1] < -25 < earned[3] < earned[2]
    blamed = values(evaluate(4, rules, playing(lambda n, _: (-30, -10, -1, 1e6)[n], broken={3})))
    assert blamed[2] == approx(-25, abs=0.01)
    assert blamed[3] > -24


@pytest.mark.parametrize(
    ("count", "changes", "carried", "message"),
    [
        (0, {}, None, "no individuals"),
        (3, {"team_size": 2}, None, "a multiple of 2"),
        (2, {}, [Rating(1, 1)], "1 carried-over ratings for 2"),
        (4, {"system": "elo", "team_size": 2}, None, "one against one"),
        (4, {"system": "glicko2", "teams_per_match": 4}, None, "one against one"),
        (9999, {"organisation": "round-robin"}, None, "over the limit"),
    ],
)
def test_what_cannot_be_evaluated_is_refused(count, changes, carried, message):
    with pytest.raises(InputError, match=message):
        evaluate(count, Rules(**changes), by_index, carried)
