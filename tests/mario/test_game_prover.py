"""Verdicts under the game's physics, and the bound behind `impossible`."""

import gzip
import json

import numpy as np
import pytest
from mario_levels import WORLD, play, read, solve

import tiltyard
from tiltyard.worlds.mario._game.bound import SKY, reachable_cells
from tiltyard.worlds.mario._game.level import MARIO
from tiltyard.worlds.mario._game.ticks import GameState, start_game
from tiltyard.worlds.mario._options import MODES
from tiltyard.worlds.mario._strips import SEARCHED


def level(*middle):
    """Stand these rows between a run-up and a landing. The last is the bottom row."""
    rows = [*["-" * len(middle[0])] * (14 - len(middle)), *middle]
    sides = [*"-" * 13, "X"]
    lines = (side * 20 + row + side * 6 for side, row in zip(sides, rows, strict=True))
    return read("\n".join(["# alphabet: framework", *lines]))


def assert_proved(task, **options):
    verdict = solve(task, **options)
    assert verdict.kind == "solvable"
    actions = iter(verdict.solution)
    assert play(task, lambda *_: next(actions), **options) == (True, pytest.approx(1))


@pytest.mark.parametrize("mode", MODES)
def test_bare_gaps_and_walls(mode):
    assert_proved(level("-" * 11), mode=mode)
    assert_proved(level(*"X" * 5), mode=mode)
    for task in [level("-" * gap) for gap in (13, 14, 40)] + [level(*"X" * n) for n in (7, 8, 13)]:
        assert solve(task, mode=mode).kind == "impossible"


@pytest.mark.parametrize(
    ("rows", "mode"),
    [
        (["----X"] * 3 + ["-2--X"] + ["----X"] * 3 + ["XXXXX"], "small"),
        (["X-------X"] + ["--------X"] * 3 + ["-------KX", "XXXXXXXXX"], "small"),
        (["B" + "-" * 19, "b" + "-" * 19, "X" * 6 + "-" * 14], "small"),
        (["----X"] * 2 + ["XSSXX"] + ["----X"] * 2 + ["XXXXX"], "large"),
    ],
    ids=["hidden block", "winged koopa", "bullets", "bricks"],
)
def test_the_prover_uses_what_a_level_offers(rows, mode):
    assert_proved(level(*rows), mode=mode)


def test_a_short_clock_is_met_or_ruled_out():
    task = level("X" * 40)
    assert_proved(task, seconds=4)
    assert "the clock allows 65" in solve(task, seconds=2).reason
    assert solve(task, max_steps=90).kind == "impossible"
    assert solve(task, budget=5).kind == "unknown"


def test_the_bound_is_tinted_up_to_the_wall():
    task = level(*"X" * 9)
    verdict = solve(task)
    shapes = WORLD.draw(task, 0, WORLD.read_options({}), (), verdict).background
    assert "no farther than column 20" in verdict.reason
    assert max(x for s in shapes if getattr(s, "fill", "") == SEARCHED for x, _ in s.points) == 20


def random_level(rng):
    """Sparse enough for the bound to leave something out, with a few kinds of tile in each."""
    rows, columns = rng.integers(5, 30), rng.integers(12, 60)
    grid = np.full((rows, columns), "-")
    grid[-1], pit = "X", rng.integers(4, columns)
    grid[-1, pit : pit + rng.integers(30)] = "-"
    for letter in rng.choice([*"XXXSS--%12@!TB*gGkKrRy"], rng.integers(2, 6)):
        for _ in range(rng.integers(1, 8)):
            y, x = rng.integers(rows), rng.integers(columns)
            size = rng.integers(1, 9, 2) if letter in "XS-" else (1, rng.integers(1, 3))
            grid[y : y + size[0], x : x + size[1]] = letter
    grid[rng.integers(rows - 1) if rng.random() < 0.3 else -2, rng.integers(4)] = "M"
    return read("\n".join(["# alphabet: framework", *map("".join, grid)]))


def wild_actions(rng, count):
    return np.repeat(rng.integers(32, size=count), rng.integers(1, 12, count))


@pytest.mark.parametrize("without", [None, "running", "jumping", "power_ups"])
def test_wild_play_stays_inside_the_bound_from_any_state(without):
    rng, excluded = np.random.default_rng(15), []
    for _ in range(60 if without else 150):
        game_level = (task := random_level(rng)).content.game_level
        options = {"mode": str(rng.choice(MODES))} | ({without: False} if without else {})
        for prefix in 0, *rng.integers(1, 40, 3):
            state = start_game(game_level, WORLD.read_options(options))
            state.advance(wild_actions(rng, prefix))
            if not state.bodies[0]["alive"]:
                continue
            reached = reachable_cells(state)
            excluded.append((~reached[SKY:-4] & (game_level.cells == 0)).mean())
            for _ in range(4):
                played = GameState(*(part.copy() for part in state)).play(wild_actions(rng, 100))
                mario = played.bodies[played.bodies["kind"] == MARIO]
                rows, columns = (mario["y"] // 16).astype(int) + SKY, (mario["x"] // 16).astype(int)
                assert reached[np.minimum(rows, len(reached) - 1), columns].all(), WORLD.write(task)
    assert np.mean(excluded) > 0.05  # or the bound would hold by including everything


def test_the_levels_that_were_won_are_proved(shared):
    with gzip.open(shared / "levels/physics/wins.jsonl.gz") as lines:
        files = [row["file"] for row in map(json.loads, lines) if row["actions"]]
    kinds = [solve(*tiltyard.load_tasks(shared / "levels" / file)).kind for file in files]
    assert kinds.count("solvable") >= 32 and "impossible" not in kinds
