import gzip
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.levels._archive import Archive, Elite
from tiltyard.levels._evaluator import LevelEvaluator
from tiltyard.levels._generator import load_generator
from tiltyard.levels._genomes import (
    HIDDEN,
    INPUT,
    OUTPUT,
    Activation,
    Cppn,
    LinkGene,
    NodeGene,
    cross,
    form_of,
    from_bytes,
    to_bytes,
)
from tiltyard.levels._level import Descriptor, Level
from tiltyard.levels._settings import EvolutionSettings
from tiltyard.worlds.zelda._assembly import assemble

GAMES = st.sampled_from(["mario", "zelda"])
MARIO_CLASSES = "Xx-qQotpbgkrs"
SEEDS = st.integers(0, 2**32)
GENERATORS = {game: load_generator(game) for game in ("mario", "zelda")}


def evaluator_of(game, **settings):
    return LevelEvaluator(EvolutionSettings(game=game, **settings), GENERATORS[game])


def rows(shared, name):
    with gzip.open(shared / "levels" / "reference" / f"{name}.jsonl.gz", "rt") as lines:
        return list(map(json.loads, lines))


def descendants(encoding, rng, generations):
    """Return two genomes that have been crossed and mutated for a while."""
    pair = encoding.random(rng), encoding.random(rng)
    for number in range(1, generations + 1):
        pair = [encoding.mutate(rng, g, 2 * number + n) for n, g in enumerate(cross(rng, *pair))]
    return pair


def test_recorded_networks_give_their_genes(shared):
    roles, networks = {"input": INPUT, "hidden": HIDDEN, "output": OUTPUT}, rows(shared, "cppn")
    assert len(networks) == 68
    for row in networks:
        nodes = [
            NodeGene(n, roles[r], Activation[f.upper()]) for n, (r, f) in enumerate(row["nodes"])
        ]
        links = [LinkGene(number, *link) for number, link in enumerate(row["links"])]
        genes = evaluator_of(row["game"]).encoding.express(Cppn(tuple(nodes), tuple(links)))
        np.testing.assert_allclose(genes, row["genes"], rtol=0, atol=1e-9)


def test_recorded_levels_fall_in_their_bins(shared):
    schemes = "sum_dsl", "distinct_asad"
    evaluators = {
        scheme: evaluator_of("mario", scheme=scheme, corrected=False) for scheme in schemes
    }
    for row in rows(shared, "mario_generated"):
        tiles = np.array([[*map(MARIO_CLASSES.index, line)] for line in row["rows"]], np.uint8)
        for scheme, evaluator in evaluators.items():
            level = evaluator.domain.evaluate(tiles)
            assert [axis.bin_of(level) for axis in evaluator.axes] == row[f"bin_{scheme}"]


def test_recorded_dungeons_fall_in_their_bins(shared):
    wwr, btr = evaluator_of("zelda", scheme="wwr"), evaluator_of("zelda", scheme="distinct-btr")
    for row in rows(shared, "zelda_generated"):
        rooms = [[[[*map(".#~".index, line)] for line in r] for r in rs] for rs in row["gan_rooms"]]
        level = wwr.domain.evaluate(assemble(np.reshape(row["aux"], (5, 5, 7)), np.uint8(rooms)))
        assert [axis.bin_of(level) for axis in wwr.axes] == row["bin_wwr"]
        # Backtracking depends on the path that was found.
        assert [axis.bin_of(level) for axis in btr.axes][::2] == row["bin_distinct_btr"][::2]


@given(GAMES, SEEDS)
def test_networks_stay_acyclic_and_survive_storage(game, seed):
    encoding = evaluator_of(game, encoding="cppn").encoding
    for cppn in descendants(encoding, np.random.default_rng(seed), 40):
        place = {node.innovation: number for number, node in enumerate(cppn.nodes)}
        ends = [(place[link.source], place[link.target]) for link in cppn.links]
        assert all(a < b and cppn.nodes[b].role != INPUT for a, b in ends)
        assert len(place) == len(cppn.nodes) and len(set(ends)) == len(ends)
        assert from_bytes("cppn", to_bytes(cppn)) == cppn


def test_each_operator_fires_at_its_rate():
    encoding, rng = evaluator_of("zelda", encoding="hybrid").encoding, np.random.default_rng(0)
    parent = encoding.random(rng)
    mutants = [encoding.mutate(rng, parent, number) for number in range(1, 4001)]
    direct = np.array([mutant for mutant in mutants if form_of(mutant) == "direct"])
    networks = [mutant for mutant in mutants if form_of(mutant) == "cppn"]
    assert len(direct) / len(mutants) == pytest.approx(0.1, abs=0.015)
    assert (direct != encoding.express(parent)).mean() == pytest.approx(0.3, abs=0.01)
    assert all(form_of(encoding.mutate(rng, genes, 1)) == "direct" for genes in direct)
    spliced = [len(network.nodes) > len(parent.nodes) for network in networks]
    assert np.mean(spliced) == pytest.approx(0.2, abs=0.02)
    moved = [
        a.weight != b.weight for n in networks for a, b in zip(n.links, parent.links, strict=False)
    ]
    assert np.mean(moved) == pytest.approx(0.05, abs=0.005)
    assert cross(rng, parent, direct[0])[0] is parent


@pytest.mark.parametrize(("mutation", "is_bounded"), [("gaussian", False), ("polynomial", True)])
def test_only_polynomial_mutation_keeps_genes_in_bounds(mutation, is_bounded):
    encoding = evaluator_of("mario", encoding="direct", mutation=mutation).encoding
    genes = np.concatenate(descendants(encoding, np.random.default_rng(0), 50))
    assert (np.abs(genes).max() <= 1) == is_bounded


def test_direct_crossover_swaps_tails():
    first, second = cross(np.random.default_rng(3), np.zeros(50), np.ones(50))
    assert (first + second == 1).all() and (np.diff(first) >= 0).all() and 0 < first.sum() < 50


def test_corrected_activations_are_centred():
    def wave(activation):
        cppn = Cppn(
            (NodeGene(0, INPUT, activation), NodeGene(1, OUTPUT, 0)), (LinkGene(0, 0, 1, 1.0),)
        )
        return cppn.query(np.array([[0.25], [0.75]])).ravel().tolist()

    assert wave(Activation.FULL_SAW) == wave(Activation.TRIANGLE) == [0.5, 1.5]
    assert (wave(Activation.CENTRED_SAW), wave(Activation.TRUE_TRIANGLE)) == (
        [0.5, -0.5],
        [0.5] * 2,
    )
    assert Activation.TRIANGLE not in evaluator_of("mario", corrected=True).encoding.activations


@given(GAMES, SEEDS, st.lists(st.floats(), min_size=1, max_size=4))
def test_any_genes_are_evaluated_and_the_same_each_time(game, seed, odd):
    rng, size = np.random.default_rng(seed), 3 if game == "mario" else "3x2"
    evaluator = evaluator_of(game, encoding="direct", size=size)
    genes = evaluator.encoding.random(rng)
    genes = np.where(rng.random(len(genes)) < rng.random(), rng.choice(odd, len(genes)), genes)
    first, again = evaluator.evaluate(genes), evaluator_of(game, size=size).evaluate(genes)
    assert all(
        0 <= index < axis.bins for index, axis in zip(first.cell, evaluator.axes, strict=True)
    )
    assert first[:4] == again[:4] and first.make_task().id == again.make_task().id


def test_the_archive_agrees_with_pyribs():
    from ribs.archives import GridArchive

    rng = np.random.default_rng(0)
    axes = [Descriptor("a", "a", 0, 1, 10), Descriptor("b", "b", -2, 2, 7)]
    ours, theirs = Archive(), GridArchive(solution_dim=1, dims=[10, 7], ranges=[(0, 1), (-2, 2)])
    for number in range(1, 2001):
        fitness, measures = (
            float(rng.integers(-1, 20)),
            {"a": rng.random(), "b": 1.5 * rng.normal()},
        )
        level = Level(
            tiles=None, verdict="solvable", measures=measures, make_task=None, make_text=None
        )
        cell = tuple(axis.bin_of(level) for axis in axes)
        facts = {
            "parent": None,
            "mate": None,
            "genome": None,
            "verdict": "solvable",
            "measures": {},
        }
        is_added = ours.add(Elite(number=number, cell=cell, fitness=fitness, **facts))
        assert is_added == bool(
            theirs.add_single([number], fitness, [*measures.values()])["status"]
        )
    assert {elite.number for elite in ours.elites} == set(theirs.data("solution").ravel())
    assert ours.stats(2000).qd_score == theirs.stats.qd_score
