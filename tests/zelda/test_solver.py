import gzip
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tiltyard.core._registry import load_world
from tiltyard.worlds.zelda import _tiles as tile
from tiltyard.worlds.zelda._rules import NONE, count_visits, make_board
from tiltyard.worlds.zelda._solver import EVOLUTION_BUDGET, refute, solve
from tiltyard.worlds.zelda._task import dungeon_task
from tiltyard.worlds.zelda._text import read_rooms
from tiltyard.worlds.zelda._tiles import Dungeon, cut_doors

UP, DOWN, LEFT, RIGHT = range(4)


def row_of_rooms(doors, items):
    """Plain rooms side by side with the start in the first. Items are by room, x and y."""
    rooms = read_rooms([["plain"] * (len(doors) + 1)], Path())
    for x, door in enumerate(doors):
        kind = np.array(tile.CHARACTERS.index(door))
        cut_doors(rooms.tiles[0, x], "right", kind)
        cut_doors(rooms.tiles[0, x + 1], "left", kind)
    for (room, x, y), item in items.items():
        rooms.tiles[0, room, y, x] = tile.CHARACTERS.index(item)
    [goal] = [room for (room, _, _), item in items.items() if item == "T"]
    return Dungeon(rooms, (0, 0), (goal, 0))


class Hero(NamedTuple):
    cell: int
    taken: frozenset = frozenset()
    opened: frozenset = frozenset()
    keys: int = 0
    has_raft: bool = False
    has_won: bool = False


def move(board, hero, action):
    """The rules as the solver sees them: on its tables, with numbered locks."""
    cell = board.successors.item(int(hero.has_raft), hero.cell, action)
    lock = board.locks.item(hero.cell, action)
    _, taken, opened, keys, has_raft, _ = hero
    if cell == NONE:
        return hero
    if lock != NONE and lock not in opened:
        if not keys:
            return hero
        opened, keys = opened | {lock}, keys - 1
    kind = board.tiles.item(cell)
    if kind in (tile.KEY, tile.RAFT) and cell not in taken:
        taken, keys = taken | {cell}, keys + (kind == tile.KEY)
    return Hero(cell, taken, opened, keys, has_raft or kind == tile.RAFT, kind == tile.GOAL)


def replay(board, actions):
    heroes = [Hero(board.start)]
    for action in actions:
        heroes.append(move(board, heroes[-1], action))
    return heroes


def breadth_first(board):
    """Return the fewest steps that win, or None, and the cells that were entered."""
    layer, seen, steps = {Hero(board.start)}, set(), 0
    while layer and not any(hero.has_won for hero in layer):
        seen |= layer
        layer = {move(board, hero, action) for hero in layer for action in range(4)} - seen
        steps += 1
    return steps if layer else None, {hero.cell for hero in seen} - {board.start}


def rough_dungeon(seed):
    """What no assembly makes: blocked and one-sided doors, several rafts, items anywhere."""
    rng = np.random.default_rng(seed)
    down, across = [(1, 3), (2, 2), (2, 2), (3, 1), (2, 3)][rng.integers(5)]
    rooms = read_rooms([["plain"] * across] * down, Path())
    tiles, inside = rooms.tiles, rooms.tiles[tile.INTERIOR]
    walls, water = rng.uniform(0, 0.3, 2)
    inside[:] = rng.choice(3, inside.shape, p=[1 - walls - water, walls, water])
    kinds = [tile.WALL, tile.PLAIN_DOOR, tile.LOCKED_DOOR]
    for side in tile.SIDES:
        doors = rng.choice(kinds, (down, across), p=[0.05, 0.55, 0.4])
        tiles[tile.DOORWAYS[side]] = doors[..., None, None]
    items = [*[tile.KEY] * rng.integers(5), *[tile.RAFT] * rng.integers(3), tile.GOAL]
    for item in items:
        y, x = rng.integers((down, across)).tolist()
        row, column = [rng.integers((2, 2), (9, 14)), (5, 5), (5, 2), (2, 7)][rng.integers(6) % 4]
        tiles[y, x, row, column] = item
    return Dungeon(rooms, tuple(rng.integers((across, down)).tolist()), (x, y))


@settings(max_examples=150)
@given(st.integers(0, 2**32))
def test_the_solver_agrees_with_breadth_first_search_over_the_step_rule(seed):
    dungeon = rough_dungeon(seed)
    board, route = make_board(dungeon), solve(dungeon)
    steps, entered = breadth_first(board)
    within_reach = refute(board, 10**6)
    if steps is None:
        assert route.kind == "impossible" and not route.actions
        assert within_reach is None or within_reach[list(entered)].all()
        # From a start that cannot be entered again, a first step into a dead end is not searched.
        is_one_way = board.tiles[board.start] in (tile.WALL, tile.WATER)
        assert is_one_way or route.searched[list(entered)].all()
    else:
        assert route.kind == "solvable" and len(route.actions) == steps
        assert replay(board, route.actions)[-1].has_won and within_reach is None


def test_the_simulator_agrees_with_the_solvers_tables_in_dungeons_of_mixed_sizes():
    dungeons, world = [rough_dungeon(seed) for seed in range(60)], load_world("zelda")
    sim = world.make_sim(len(dungeons), world.read_options({"max_steps": 10**6}))
    for slot, dungeon in enumerate(dungeons):
        sim.load(slot, dungeon_task(dungeon, "rough"), 0)
    boards = [make_board(dungeon) for dungeon in dungeons]
    heroes = [Hero(board.start) for board in boards]
    for actions in np.random.default_rng(0).integers(4, size=(1500, len(heroes))):
        passed, seen = sim.step(actions).passed, sim.observe()
        places = (seen["room"] * (16, 11) + seen["position"]).tolist()
        for slot, (board, (x, y)) in enumerate(zip(boards, places, strict=True)):
            if not heroes[slot].has_won:
                heroes[slot] = move(board, heroes[slot], actions[slot])
                assert passed[slot] == heroes[slot].has_won
            assert y * board.width + x == heroes[slot].cell
            assert seen["key_count"][slot, 0] == heroes[slot].keys
    assert all(sum(map(bool, column)) > 3 for column in zip(*heroes, strict=True))


@pytest.mark.parametrize(
    ("doors", "items", "steps"),
    [
        ("", {(0, 7, 5): "T"}, 2),
        ("", {(0, 5, 5): "T"}, 2),  # it counts only when entered
        ("", {(0, 5, 5): "#", (0, 7, 5): "T"}, 2),
        ("", {(0, 6, 5): ">", (0, 7, 5): "T"}, 4),
        ("", {(0, 6, 5): "e", (0, 7, 5): "T"}, 2),
        ("DBSZ", {(4, 2, 5): "T"}, 45),
        ("L", {(1, 2, 5): "T"}, None),
        ("L", {(0, 5, 5): "k", (1, 2, 5): "T"}, 11),
        ("L", {(1, 2, 4): "k", (1, 2, 5): "T"}, None),
        ("LL", {(0, 6, 5): "k", (2, 2, 5): "T"}, None),
        ("LL", {(0, 6, 5): "k", (1, 2, 5): "k", (2, 2, 5): "T"}, 21),
    ],
)
def test_rules(doors, items, steps):
    route = solve(row_of_rooms(doors, items))
    assert (route.kind, len(route.actions)) == (("solvable", steps) if steps else ("impossible", 0))


@pytest.mark.parametrize(("raft", "width", "kind"), [(0, 1, 0), (1, 1, 1), (1, 2, 0)])
def test_the_raft_crosses_one_tile_of_water(raft, width, kind):
    river = {(0, 8 + x, y): "~" for x in range(width) for y in range(2, 9)}
    dungeon = row_of_rooms("", {**river, (0, 2, 2): ".r"[raft], (0, 12, 5): "T"})
    assert solve(dungeon).kind == ("impossible", "solvable")[kind]


def test_a_key_is_spent_only_by_passing_its_lock_and_only_once():
    board = make_board(row_of_rooms("L", {(0, 6, 5): "k", (0, 7, 5): "k", (1, 9, 2): "T"}))
    heroes = replay(board, [*[RIGHT] * 8, UP, DOWN, RIGHT, LEFT, RIGHT])
    assert [hero.keys for hero in heroes[8:]] == [2, 2, 2, 1, 1, 1]
    visits = count_visits(board, np.array([hero.cell for hero in heroes]))
    assert visits == (2, 2)


def test_ties_prefer_up_then_down_left_and_right():
    assert solve(row_of_rooms("", {(0, 3, 3): "T"})).actions == (UP, UP, LEFT, LEFT)
    assert solve(row_of_rooms("", {(0, 6, 6): "T"})).actions == (DOWN, RIGHT)


def scattered_keys(keys, locks):
    items = {(0, 2 + n % 6 * 2, 2 + n // 6 * 2): "k" for n in range(keys)}
    return row_of_rooms("L" * locks, {**items, (locks, 7, 5): "T"})


def test_a_spent_budget_is_unknown():
    dungeon = scattered_keys(10, 10)
    assert {solve(dungeon, budget).kind for budget in (1, 5, 200, 1000)} == {"unknown"}
    assert solve(dungeon).actions == solve(dungeon, EVOLUTION_BUDGET).actions != ()


def test_too_few_keys_are_refuted_without_trying_every_order_of_them():
    route = solve(scattered_keys(22, 23), EVOLUTION_BUDGET)
    assert route.kind == "impossible" and not route.is_cut_off


def test_more_keys_and_locks_than_a_word_has_bits():
    tiles = np.repeat(read_rooms([["plain"]], Path()).tiles, 71, axis=1)
    for side, slots in ("right", tiles[0, :-1]), ("left", tiles[0, 1:]):
        cut_doors(slots, side, np.full(70, tile.LOCKED_DOOR))
    tiles[0, :70, 5, 7], tiles[0, 70, 5, 5] = tile.KEY, tile.GOAL
    dungeon = Dungeon(tile.Rooms(tiles, np.ones((1, 71), bool)), (0, 0), (70, 0))
    assert solve(dungeon).actions == (RIGHT,) * 12 * 70


def test_reference_lengths_and_the_originals_paths(shared):
    with gzip.open(shared / "levels/reference/zelda_generated.jsonl.gz") as lines:
        rows = [json.loads(line) for line in lines]
    assert len(rows) == 141
    for row in rows:
        ends = tuple(row["start_room"]), tuple(row["goal_room"])
        dungeon = Dungeon(read_rooms(row["rooms"], Path()), *ends)
        board, route = make_board(dungeon), solve(dungeon, EVOLUTION_BUDGET)
        assert route.kind != "unknown"
        assert row["exact_path_length"] in (None, len(route.actions) or -1), row["id"]
        assert replay(board, route.actions)[-1].has_won == (route.kind == "solvable")
        if "actions" in row:
            heroes = replay(board, map("UDLR".index, row["actions"]))
            visits = count_visits(board, np.array([hero.cell for hero in heroes]))
            assert heroes[-1].has_won
            assert visits == (row["rooms_traversed"], row["backtracked"])
