"""Instructions as people type them are followed exactly, or get a question."""

import json
import random
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest

import tiltyard
from tiltyard.builder._language.confidence import ASK_BELOW, Evidence, confidence, fit
from tiltyard.builder._language.grammar.reading import GRAMMAR, analyse
from tiltyard.builder._language.network import KIND
from tiltyard.builder._language.predictors import SHIPPED_MODEL
from tiltyard.builder._language.training.synthetic.instructions import random_world
from tiltyard.core._weights import load_arrays, save_arrays
from tiltyard.worlds.voxel._grid import in_zone

BLUE, GREEN, RED, ORANGE, PURPLE, YELLOW = range(1, 7)
TYPED = Path(__file__).parents[2] / "benchmarks/data/voxel_typed_dev.jsonl"


def tower(x, *colours, z=0):
    return {(x, y, z): colour for y, colour in enumerate(colours, -1)}


def row(xs, colour, y=-1, z=0):
    return {(x, y, z): colour for x in xs}


REDS, BLUES = tower(-2, RED, RED, RED), tower(2, BLUE, BLUE, BLUE)
TOWERS, ROW = REDS | BLUES, row(range(-2, 3), GREEN)
STRIPES = tower(-3, RED, GREEN, BLUE)
ELL = tower(-4, RED, RED) | tower(-3, RED)
THREE = tower(-3, RED, RED) | tower(0, *[GREEN] * 4) | tower(3, BLUE, BLUE, BLUE)
WALL = ROW | row(range(-2, 3), GREEN, y=0) | row(range(-2, 3), GREEN, y=1)
MIXED = row([-4, -3, -2], GREEN) | BLUES

CASES = [
    (
        TOWERS,
        tower(-2, RED, RED) | tower(2, *[BLUE] * 4),
        "make the red tower one shorter and the blue one one taller | red -1, blue +1"
        " | take one off the left tower, then add one to the other",
    ),
    (
        TOWERS,
        TOWERS | tower(0, GREEN),
        "put a green block halfway between the towers | pls put a gren blcok midway betwen them",
    ),
    (
        TOWERS,
        tower(-2, BLUE, BLUE, BLUE) | tower(2, RED, RED, RED),
        "swap the towers | make the red ones blue and the blue ones red",
    ),
    (
        TOWERS,
        tower(-2, RED, RED) | tower(2, BLUE, BLUE, BLUE, RED),
        "move the top red block onto the blue tower"
        " | take one from the red tower and put it on the blue one",
    ),
    (
        TOWERS,
        TOWERS | row([-2, 2], YELLOW, y=2),
        "a yellow on the red tower, same for the blue | cap both towers with a yellow block"
        " | put 1 yellow on the left one and 1 on the right one",
    ),
    (
        TOWERS,
        tower(-2, RED, RED, GREEN) | tower(2, BLUE, BLUE, GREEN),
        "for each tower, turn the top block green",
    ),
    (TOWERS, REDS, "I don't like the blue one, get rid of it | remove red, no wait, the blue one"),
    (TOWERS, TOWERS | row([-1, 0, 1], GREEN, y=1), "connect the tops of the towers with green"),
    (ROW, ROW | row([-2, 2], RED, y=0), "put a red block on each end"),
    (
        ROW,
        ROW | row([0], RED, y=0) | row([-2, 2], YELLOW),
        "Put a red block on the middle of the row, then turn the ones at the ends yellow"
        " | add a red one on top of the middle block and paint the blocks at both ends yellow"
        " | put a red block on the middle of the row, then make the ends yellow",
    ),
    (
        WALL,
        WALL | tower(-2, RED, RED, RED) | tower(2, RED, RED, RED),
        "paint the blocks at the ends red",
    ),
    (THREE, tower(0, *[GREEN] * 4), "remove the towers at the ends"),
    (
        THREE,
        tower(-3, RED, RED) | tower(3, BLUE, BLUE, BLUE),
        "remove the tower between the red and blue ones | remove the tall green tower",
    ),
    (MIXED, BLUES, "remove the flat one | remove the horizontal blocks"),
    (MIXED, row([-4, -3, -2], GREEN), "remove the vertical one | remove the upright blocks"),
    (ROW, ROW | row([-3, 3], GREEN), "add one to each end so its 7 long"),
    (ROW, row([-2, 0, 2], GREEN), "delete every other block | remove the 2nd and 4th"),
    (ROW, {(0, -1, z): GREEN for z in range(-2, 3)}, "rotate it 90 degrees"),
    (
        STRIPES,
        STRIPES | tower(-1, RED, GREEN, BLUE),
        "copy that tower 2 spaces to the right | another one just like it, two east",
    ),
    (STRIPES, tower(-3, BLUE, GREEN, RED), "flip it upside down | swap the top and bottom blocks"),
    (ELL, ELL | tower(4, RED, RED) | tower(3, RED), "mirror the L onto the east side"),
    (
        {},
        tower(-5, RED, RED, z=-5) | tower(5, BLUE, BLUE, z=5),
        "a red tower of 2 in the NW corner and a blue one in the SE corner",
    ),
]


@pytest.mark.parametrize(
    ("text", "start", "result"),
    [(text.strip(), start, end) for start, end, texts in CASES for text in texts.split("|")],
)
def test_a_typed_instruction_comes_out_exactly(predict, text, start, result):
    assert predict(text, start) == (result, None)


@pytest.mark.parametrize(
    ("text", "start", "asks"),
    [
        ("remove the tower", TOWERS, "There are 2 such towers. Which one"),
        ("Make the tower taller", TOWERS, "2 such towers. Which one do you mean? By how many"),
        ("make the tower a bit shorter", THREE, "There are 3 such towers. Which one"),
        ("move the tower", TOWERS, "There are 2 such towers. Which one"),
        ("put something on the tower", TOWERS, "There are 2 such towers. Which one"),
        ("make the red tower taller", TOWERS, "By how many blocks?"),
        # Words that narrow nothing, or contradict each other.
        ("remove the outer blocks", TOWERS, "all of them alike"),
        ("remove the taller ones", TOWERS, "all of them alike"),
        ("remove the blocks over there", TOWERS, "all of them alike"),
        ("put a red block on the middle, then paint the outer ones blue", ROW, "all of them alike"),
        ("paint the top blocks yellow", THREE, "Only one fits"),
        ("remove the middle blocks", MIXED, "Of which structure?"),
        ("remove the red tower on the right", TOWERS, "The colour fits other blocks"),
        ("remove the red block at the top", STRIPES, "The colour fits other blocks"),
        ("remove the blue blocks in the row", MIXED, "no block of that colour there"),
        # Blocks that an earlier clause changed.
        ("remove the first block of the row, then remove the third block", ROW, "Should I count"),
        ("paint the red tower blue, then remove the blue tower", TOWERS, "2 such towers"),
        ("remove the red tower, then paint it green", TOWERS, "Which blocks"),
        ("put a green block between the towers, then paint them yellow", TOWERS, "Which blocks"),
        ("put a red block on the second block, then remove the last block", ROW, "as it is, or"),
        # Each, or all together.
        ("remove either tower", TOWERS, "both, or only one?"),
        ("remove 2 blocks from the towers", TOWERS, "from each, or in all?"),
        ("put a green and a yellow block on the towers", TOWERS, "One colour on each"),
        ("remove the red tower and the top of the others", THREE, "Of each structure"),
        ("put a green block right of the red tower without touching it", TOWERS, "?"),
        ("put a green block left of the red one but don't touch the red one", TOWERS, "touch"),
        ("make the row 2 longer", ROW, "At which end?"),
        ("put a block next to the red tower", TOWERS, "On which side"),
        ("move the red tower 4 east", TOWERS, "in the way"),
        ("move the red tower 4 west", TOWERS, "leave the build zone"),
        ("mirror the L to the west side", ELL, "Where should the mirror be?"),
        ("make the tower 2 taller", STRIPES, "Which colour"),
        (
            "remove the wobbly red block",
            STRIPES,
            'I do not know the word "wobbly". Should I remove',
        ),
        ("copy it 2 east, upside down", STRIPES, "?"),
        ("put a red block on top. it should be 3 higher though", STRIPES, "?"),
    ],
)
def test_a_doubt_gets_a_question_that_names_it(predict, text, start, asks):
    assert asks in predict(text, start)[1]


def test_an_unsure_guess_is_given_but_not_built(tmp_path):
    said, start = "make the row 2 longer", [[*cell, colour] for cell, colour in ROW.items()]
    (tmp_path / "row.json").write_text(json.dumps({"instruction": said, "start": start}))
    (guess,) = tiltyard.predict_blocks(tmp_path / "row.json")
    assert len(guess["blocks"]) == 7 and 0.2 < guess["confidence"] < ASK_BELOW
    built = tiltyard.build_structure(said, start=start)
    assert built["blocks"] == start and not built["complete"]
    assert (built["question"], built["confidence"]) == (guess["question"], guess["confidence"])


def test_the_development_set_is_seldom_silently_wrong(tmp_path):
    lines = TYPED.read_text().splitlines()[::8]
    (tmp_path / "rows.jsonl").write_text("\n".join(lines))
    rows = zip(
        map(json.loads, lines), tiltyard.predict_blocks(tmp_path / "rows.jsonl"), strict=True
    )
    silent = [
        guess["blocks"] in [row.get("target"), *row.get("also", ())]
        for row, guess in rows
        if not guess["question"]
    ]
    assert sum(silent) > 0.7 * len(lines) and silent.count(False) < 0.03 * len(lines)


def test_a_model_from_before_the_calibration_has_a_confidence(tmp_path):
    weights, about = load_arrays(SHIPPED_MODEL, KIND)
    about["held_out"] = {"rows": 9, "doubt_limit": -1.5, "question_f1": 0.3}
    save_arrays(tmp_path / "old.npz", KIND, weights, about)
    (tmp_path / "row.json").write_text('{"instruction": "put a red block in the middle"}')
    (guess,) = tiltyard.predict_blocks(tmp_path / "row.json", model=tmp_path / "old.npz")
    assert guess["blocks"] == [[0, -1, 0, RED]] and guess["confidence"] > ASK_BELOW


def test_a_fitted_confidence_is_the_rate_of_being_right():
    rng, odds = np.random.default_rng(0), (-2, 0, 3)
    evidence = [Evidence(guessed=1, log_odds=odds[n % 3]) for n in range(3000)]
    is_right = [rng.random() < 1 / (1 + np.exp(1 - one.log_odds / 2)) for one in evidence]
    weights = fit(evidence, is_right)
    for n in range(3):
        assert confidence(evidence[n], weights) == pytest.approx(fmean(is_right[n::3]), abs=0.03)


def derive(items, rng, depth=0):
    """Yield the words of a random derivation, which is cut short where it gets deep."""
    for item in items:
        if isinstance(item, str):
            yield item
        elif hasattr(item, "alternatives"):
            is_skipped = () in item.alternatives and rng.random() < 0.7
            yield from derive(() if is_skipped else rng.choice(item.alternatives), rng, depth)
        elif item.name == "Number":
            yield str(rng.choice((0, 1, 1, 2, 2, 3, 5, 999)))
        elif item.name == "Ref" and rng.random() < 0.7:
            yield from rng.choice(("it", "them", "the tower", "each end", "the top block")).split()
        elif depth < 6:
            yield from derive(rng.choice(GRAMMAR.rules[item.name]).items, rng, depth + 1)


def test_any_sentence_of_the_grammar_is_refused_or_stays_in_the_zone():
    rng, n_read = random.Random(0), 0
    for _ in range(300):
        words = list(derive(rng.choice(GRAMMAR.rules["Clause"]).items, rng))
        start = rng.choice((TOWERS, ROW, STRIPES, ELL, {}, random_world(rng)))
        before = dict(start)
        for reading in analyse(words, start).readings:
            assert all(in_zone(*cell) and 1 <= n <= 6 for cell, n in reading.world.items())
            n_read += 1
        assert start == before
    assert n_read > 30


def test_every_symbol_in_a_pattern_has_rules():
    def symbols(items):
        for item in items:
            for alternative in getattr(item, "alternatives", ()):
                yield from symbols(alternative)
            if hasattr(item, "name"):
                yield item.name

    used = {
        name for rules in GRAMMAR.rules.values() for one in rules for name in symbols(one.items)
    }
    defined = {name for name, rules in GRAMMAR.rules.items() if rules}
    assert used | {"Clause", "Remark"} == defined | {"Number"}
