import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tiltyard
from tiltyard.cli._main import main
from tiltyard.contest._controllers.reading import read_individuals
from tiltyard.contest._controllers.tree import TreeNode
from tiltyard.contest._evolution.breeding import MAX_DEPTH, MAX_NODES, Breeder, terminals_for
from tiltyard.contest._evolution.evolution import TreeEvolution
from tiltyard.contest._games.config import load_config
from tiltyard.contest._matches.match import MatchScore, add_scores
from tiltyard.contest._matches.pool import match_pool
from tiltyard.contest._tournaments.rules import Rules, rules_from
from tiltyard.core._errors import InputError

TERMINALS = terminals_for(["rotateDirection", "shootMissile"], ["ammo"], targets=2, rays=3)
FILES = ("best.json", "first_best.json", "population.json", "checkpoint.json")


@pytest.fixture(autouse=True)
def _short_playoff_and_trial(monkeypatch):
    monkeypatch.setattr("tiltyard.contest._evolution.evolution.PLAYOFF_SEEDS", 1)
    monkeypatch.setattr("tiltyard.contest._evolution.evolution.TRIAL_SEEDS", 5)


@pytest.fixture
def evolve(tmp_path, capsys):
    def run(name, *flags, game="robostrike"):
        command = ["contest", "evolve", "--config", game, "-o", str(tmp_path / name)]
        small = ["--population", "6", "--generations", "2", "--env", "SimulationSteps=100"]
        return main([*command, *small, *flags]), *capsys.readouterr()

    return run


def shots(tree):
    return sum(node.name == "Shoot" for node in tree.walk())


@settings(max_examples=10)
@given(st.integers(0, 2**31))
def test_breeding_follows_selection_within_the_limits(seed):
    breeder = Breeder(TERMINALS, seed)
    first = trees = breeder.first_generation(20)
    for _ in range(8):
        ranked = sorted(trees, key=shots, reverse=True)
        trees = breeder.next_generation(ranked)
        assert len(trees) == 20
        assert ranked[0] in trees
        assert all(tree.size <= MAX_NODES and tree.depth <= MAX_DEPTH for tree in trees)
    assert sum(map(shots, trees)) > sum(map(shots, first))
    leaves = {node.name for tree in trees for node in tree.walk() if not node.children}
    assert leaves <= {"Rotate", "Shoot", "RayHitObject", "AmmoLevelBellow"}


@pytest.mark.parametrize(
    ("game", "environment", "matches"),
    [
        ("robostrike", "1v1", 10),
        ("robostrike", "4_FFA", 10),
        ("soccer", "2v2", 10),
        ("collector", "Base", 5),
    ],
)
def test_evolve_writes_trees_that_load(evolve, tmp_path, game, environment, matches):
    flags = ["--env", f"IncludedEnvironments={environment}", "--json"]
    status, out, _ = evolve("run", *flags, game=game)
    *generations, trial = map(json.loads, out.splitlines())
    assert status == 0
    assert [row["generation"] for row in generations] == [1, 2]
    assert trial["matches"] == matches
    assert trial["low"] <= trial["win_rate"] == trial["wins"] / matches <= trial["high"]
    (best,) = read_individuals([trial["best"]])
    population = read_individuals([tmp_path / "run/population.json"])
    assert len(population) == 6
    assert best.controllers in [own.controllers for own in population]


def test_resuming_and_workers_change_nothing_and_the_seed_does(evolve, tmp_path):
    assert "Win rate" in evolve("whole")[1]
    evolve("parts", "--generations", "1")
    assert "Resuming after generation 1" in evolve("parts", "--workers", "2")[2]
    evolve("other", "--seed", "1")
    whole, parts, other = (
        [(tmp_path / folder / name).read_text() for name in FILES]
        for folder in ("whole", "parts", "other")
    )
    assert whole == parts
    assert whole[2] != other[2]


def test_the_function_returns_the_commands_rows(evolve, tmp_path):
    printed = evolve("run", "--seed", "3", "--json")[1].replace("/run/", "/call/")
    small = {"population": 6, "generations": 2, "env": {"SimulationSteps": 100}}
    rows = tiltyard.evolve_trees(tmp_path / "call", config="robostrike", seed=3, **small)
    assert rows == list(map(json.loads, printed.splitlines()))
    for bad in {"population": 1}, {"generations": 0}, {"system": "bradley-terry"}:
        with pytest.raises(InputError, match=next(iter(bad))):
            tiltyard.evolve_trees(tmp_path / "bad", config="robostrike", **bad)
    assert not (tmp_path / "bad").exists()


def test_a_folder_of_other_work_is_left_alone(evolve, tmp_path):
    evolve("run")
    assert "population=6, not 8" in evolve("run", "--population", "8")[2]
    assert "more than 1" in evolve("run", "--generations", "1")[2]
    checkpoint = tmp_path / "run/checkpoint.json"
    stored = json.loads(checkpoint.read_text())
    for change, message in (({"version": 0}, "another version"), ({"generation": {}}, "damaged")):
        checkpoint.write_text(json.dumps(stored | change))
        assert message in evolve("run")[2]
    checkpoint.unlink()
    (tmp_path / "run/best.json").write_text("mine")
    status, _, err = evolve("run")
    assert (status, (tmp_path / "run/best.json").read_text()) == (1, "mine")
    assert "the evolution would write here" in err


@pytest.mark.parametrize("game", ["robostrike", "collector"])
def test_the_trial_has_fresh_seeds_and_tells_the_better_tree(game):
    config = load_config(game, {"SimulationSteps": 200})
    idle, mover = (TreeNode("MoveForward", {"moveForwardDirection": way}) for way in (0, 1))
    seeds = []
    with match_pool(config) as play:

        def watched(individuals, pairings):
            seeds.extend(pairing.seed for pairing in pairings)
            return play(individuals, pairings)

        evolution = TreeEvolution(config, rules_from(config), 4, watched)
        evolution.best_of(evolution.after(evolution.after(None)).ranked)
        selecting = set(seeds)
        seeds.clear()
        assert evolution.compare(mover, idle)["win_rate"] > 0.5
        assert evolution.compare(idle, mover)["win_rate"] == 0
        assert evolution.best_of([idle, mover, idle]) == mover
    assert selecting.isdisjoint(seeds[:10])


def test_rules_follow_the_configuration():
    changes = {"RerunTimes": 3, "CompetitionOrganizationType": 1, "RatingSystemType": 2}
    fixed = Rules(organisation="swiss", system="elo", seeds_per_match=3, seed=963852)
    assert rules_from(load_config("robostrike", changes), seed=None) == fixed
    giant = replace(fixed, seeds_per_match=1, draw_tolerance=0, same_starts=True, quirks=True)
    assert rules_from(load_config("robostrike", changes, quirks=True)) == giant
    four_way = load_config("robostrike", {"IncludedEnvironments": "4_FFA"})
    with pytest.raises(InputError, match="Use the type similar-strength"):
        rules_from(four_way, type="swiss")
    with pytest.raises(InputError, match="simple evaluator"):
        rules_from(load_config("collector"), evaluator="rating")


def test_scores_add_up_over_environments():
    first = MatchScore({"A": -1}, -1, None, ((1, 2),))
    second = MatchScore({"A": -2, "B": 5}, 3, "it raised", ((3, 4),))
    total = MatchScore({"A": -3, "B": 5}, 2, "it raised", ((4, 6),))
    assert add_scores([((first,),), ((second,),)]) == ((total,),)
