"""Tournaments, the files of controllers, and an evolution's checkpoint."""

import json
import sys
from collections import Counter
from pathlib import Path

import pytest

from tiltyard.contest._games.game import GameConfig

COLLECTOR = "inputs/tree.json inputs/machine.yaml inputs/network.npz --config collector"
TOURNAMENTS = {
    "collector": COLLECTOR,  # a tree, a state machine and a network
    "scripted": "script:forward --config collector",
    "soccer": "inputs/roles.yaml inputs/tree.json --config soccer --rounds 1",
}


def tournament(name, folder):
    return f"contest tournament {TOURNAMENTS[name]} --env SimulationSteps=400 -o {folder} --json"


def unsensed(terms):
    """Sum the terms that follow from actions alone, since a replay casts no rays."""
    return sum(value for term, value in terms.items() if term != "OpponentTrackingBonus")


@pytest.mark.parametrize("name", ["collector", "soccer", "robostrike"])
def test_the_actions_of_every_game_replay_to_their_fitness(
    name, stored, command, printed, monkeypatch
):
    stored(name)
    rows = command(f"export {name}")
    terms = {row["individual"]: row["terms"] for row in printed(name)}  # of one match each
    assert {row["agent"]: row["terms"] for row in rows} == terms

    games, start = [], GameConfig.start

    def watch(*arguments):
        games.append(start(*arguments))
        return games[-1]

    monkeypatch.setattr(GameConfig, "start", watch)
    command(f"report {name}")  # which replays each match
    replayed = Counter()
    for number, game in enumerate(games):
        assert game.is_over
        for agent in range(game.lineup.agents):
            replayed[number, agent // game.lineup.roles] += unsensed(game.terms(agent))
    earned = sorted(unsensed(row["terms"]) for row in rows)
    assert sorted(replayed.values()) == pytest.approx(earned)


@pytest.mark.parametrize("name", TOURNAMENTS)
def test_stored_individuals_are_still_those_of_their_files(
    name, stored, command, printed, assert_kept, make_resumable, monkeypatch
):
    stored(name)
    monkeypatch.syspath_prepend("inputs")
    make_resumable(name)
    assert_kept(command(tournament(name, name)), printed(name))
    sys.modules.pop("script", None)


@pytest.mark.parametrize("name", ["collector", "soccer"])
def test_controllers_play_as_they_did_on_the_same_seeds(
    name, stored, command, printed, assert_kept
):
    stored(name)
    system = ["--system", "trueskill"] * (name == "soccer")
    assert_kept(command(tournament(name, "new"), *system), printed(name))
    old, new = ([row["seed"] for row in command(f"export {folder}")] for folder in (name, "new"))
    assert old == new


def test_an_evolution_gives_back_its_population(stored, command):
    stored("evolution")
    files = [Path("evolution", name) for name in ("population.json", "first_best.json")]
    trees = [json.loads(file.read_text("utf-8")) for file in files]
    for file in files:
        file.unlink()
    words = "contest evolve --config collector --env SimulationSteps=100 --population 4"
    rows = command(f"{words} --generations 2 -o evolution --json")
    assert not any("generation" in row for row in rows)  # none was bred again
    assert [json.loads(file.read_text("utf-8")) for file in files] == trees
