"""The tile model's verdicts, environment, agent and pictures."""

from functools import partial
from itertools import pairwise, zip_longest

import mario_levels
import numpy as np
import pytest
from mario_levels import WORLD, read

from tiltyard.worlds.mario import _tiles as tile
from tiltyard.worlds.mario._agents import HeuristicAgent
from tiltyard.worlds.mario._strips import SEARCHED
from tiltyard.worlds.mario._task import framework_text, level_task
from tiltyard.worlds.mario._tile_model.rules import JUMP, LEFT, RIGHT

OPTIONS = WORLD.read_options({"physics": "tiles"})
HOP = "--------\n" * 4 + "M-E----F\nXXXX--XX\n"
WALL = "---X\n" * 5 + "XXXX\n"

solve = partial(mario_levels.solve, physics="tiles")
make_env = partial(mario_levels.make_env, physics="tiles")
play = partial(mario_levels.play, physics="tiles")


def test_verdicts():
    hop = read(HOP)
    assert solve(hop).solution == (RIGHT, JUMP, *[RIGHT] * 6)
    assert solve(hop, budget=3).kind == "unknown"
    assert solve(hop, max_steps=8).spare == {"steps": 0}
    assert solve(hop, max_steps=7).kind == "impossible"
    assert "no farther than column 3 in the tile model" in solve(read(WALL)).reason
    assert solve(read(WALL), budget=3).kind == "unknown"
    assert WORLD.instance_key(hop, 0, OPTIONS) != WORLD.instance_key(
        hop, 0, OPTIONS | {"max_steps": 7}
    )


def test_the_default_step_limit_allows_for_a_maze():
    turns = ["-" * 20 + "X", "X" * 19 + "-X", "-" * 20 + "X", "-" + "X" * 20] * 3
    task = read("\n".join(["M" + turns[0][1:], *turns[1:], "-" * 20 + "F", "X" * 21]))
    solution = iter(solve(task).solution)
    assert len(WORLD.solve(task, 0, OPTIONS).solution) > 3 * 21
    assert play(task, lambda *_: next(solution)) == (True, pytest.approx(1))


def test_the_frameworks_text_is_the_level_as_solved():
    tiles = np.full((14, 8), tile.EMPTY, np.uint8)
    tiles[13], tiles[11, 0], tiles[11, 3], tiles[12, 5] = tile.SOLID, 7, tile.CANNON, tile.SPINY
    task = level_task(tiles, "made")
    assert read(WORLD.write(task)).id == task.id
    lines, pad = framework_text(task).splitlines(), "-" * 14
    assert lines[:13] == ["-" * 38] * 13
    assert lines[13:] == [f"-{pad}TT-*----{pad}-", f"M{pad}TT-*-y--{pad}F", "X" * 38]
    exported = read(framework_text(task))
    assert solve(exported).solution == solve(task).solution
    assert framework_text(exported) == framework_text(task)


def test_the_view_rewards_and_endings():
    env = make_env(read(HOP), view_radius=1, max_steps=4)
    observation, info = env.reset()
    assert observation["tiles"].tolist() == [[17, 2, 2], [17, 2, 2], [17, 0, 0]]
    assert info["column"] == 1
    results = [env.step(action) for action in (RIGHT, RIGHT, LEFT, RIGHT)]  # into the enemy
    assert [result[1] for result in results] == [1 / 7, 0, 0, 0]
    assert [result[4]["column"] for result in results] == [2, 2, 1, 2]
    assert results[-1][2:4] == (False, True) and not results[-1][4]["passed"]
    env.reset(options={"task": read("M--F\nX---")})
    assert env.step(RIGHT)[2:4] == (False, False)
    assert env.step(RIGHT)[1:4] == (0, True, False)
    env.reset()
    with pytest.raises(ValueError, match="from 0 to 2"):
        env.step(3)


def test_keys():
    env = make_env(read(HOP))
    env.reset()
    assert [env.action_for(keys) for keys in ((), {"down"}, {"left"})] == [None, None, LEFT]
    assert env.view(50).shape == (50, 50, 3)
    assert play(read(HOP), lambda env, _: env.action_for({"space", "right"}))[0]
    for action in (JUMP, LEFT, LEFT, LEFT):
        env.step(action)
    assert env.action_for({"down"}) == JUMP


def test_the_heuristic_lands_on_a_stepping_stone():
    task = read(("-" * 13 + "\n") * 6 + "X----X------X")
    assert play(task, lambda _, observation: HeuristicAgent(None, None).act(observation))[0]


def test_a_long_level_wraps_and_no_trail_crosses_the_picture():
    task = read(("-" * 280 + "\n") * 13 + "X" * 280)
    solution = solve(task).solution
    drawing = WORLD.draw(task, 0, OPTIONS, solution)
    assert drawing.width <= 64 and drawing.height <= 80
    for poses in zip_longest(*(figure.poses for figure in drawing.figures)):
        [pose] = [pose for pose in poses if pose and pose.scale]
        assert 0 < pose.x < drawing.width and 0 < pose.y < drawing.height
    for figure in drawing.figures:
        assert all(b.x - a.x == 1 for a, b in pairwise(figure.poses) if a.scale and b.scale)


def test_searched_tiles_are_tinted_up_to_the_wall():
    task = read(WALL)

    def tinted(verdict):
        shapes = WORLD.draw(task, 0, OPTIONS, (), verdict).background
        return [x for s in shapes if getattr(s, "fill", "") == SEARCHED for x, _ in s.points]

    assert max(tinted(solve(task))) == 15 + 3
    assert not tinted(None) and not tinted(solve(task, budget=1))
