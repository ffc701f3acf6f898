"""Mario's files, verdicts, environment, agent and pictures."""

import json
import re
import subprocess
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tiltyard
from tiltyard.cli._demo import TEMPLATES
from tiltyard.cli._main import main
from tiltyard.core._errors import InputError
from tiltyard.core._registry import load_world
from tiltyard.core._source import Source
from tiltyard.worlds.mario import _tiles as tile
from tiltyard.worlds.mario._agents import HeuristicAgent
from tiltyard.worlds.mario._drawing import SEARCHED
from tiltyard.worlds.mario._rules import JUMP, LEFT, RIGHT
from tiltyard.worlds.mario._task import framework_text, level_task, tile_map_of

WORLD = load_world("mario")
OPTIONS = WORLD.read_options({})
SKY = "--------\n" * 4
HOP = SKY + "M-E----F\nXXXX--XX\n"
WALL = "---X\n" * 5 + "XXXX\n"


def read(text, name="level.txt"):
    [task] = WORLD.read(Source(text, Path(name)))
    return task


def solve(task, budget=None, **options):
    return WORLD.solve(task, 0, WORLD.read_options(options), budget)


def make_env(task, **options):
    return WORLD.make_env(task, WORLD.read_options(options))


def play(task, choose):
    env = make_env(task)
    observation, info = env.reset(seed=0)
    total = 0
    while "passed" not in info:
        observation, reward, _, _, info = env.step(choose(env, observation))
        total += reward
    return info["passed"], total


@pytest.mark.parametrize(
    "text",
    [
        "rows: [---Q, --g-, XX-X]",
        "Rows: |\n  - - - Q\n  - - g -\n\n  X X - X\nAlphabet: 13-CLASS",
        '{"rows": [[2, 2, 2, 4], [2, 2, 9, 2], [0, 0, 2, 0]]}',
        '{"rows": [["-", "-", "-", "Q"], "--g-", "X,X,-,X"], "alphabet": null}',
        "segments: [{rows: [X], repeat: 2}, null, [g, '-'], [Q, '-', X]]",
        "segments: {a: [XX], b: {rows: [S], repeat: 0}, c: [-Q, g-, -X]}",
    ],
)
def test_mappings_give_the_level_of_the_text(text):
    assert WORLD.recognises(Source(text, Path("level.yaml")))
    assert read(text, "level.yaml").id == read("---Q\n--g-\nXX-X").id


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("world: mario", ":1: .*either `rows` or `segments`"),
        ("[--, XX]", ":1: .*either `rows` or `segments`"),
        ("rows:\n- '--'\n- '---'\n- XX", ":3: this row is 3 tiles long"),
        ("rows: |\n  --\n  -Z\n  XX", ":3: 'Z' in column 2"),
        ("rows:\n- '--'\n- ##", ":3: .*Quote it"),
        ("rows:\n- !--\n- XXX", ":2: .*Quote it"),
        ("rows: [[2, 13], [0, 0]]", "'13' is not a tile"),
        ("rows: {a: b}", "List the rows"),
        ("rows: []", "no tiles"),
        ("rows: [--, XX]\nalphabet: vgl", ":2: .*Did you mean 'vglc'"),
        ("segments: XX", "List the segments"),
        ("segments:\n- [--, XX]\n- [--, --, X]", ":3: this row is 1 tiles long"),
        ("segments:\n- {rows: [X], repaet: 2}", ":2: .*Did you mean 'repeat'"),
        ("segments:\n- {repeat: 2}", ":2: .*no `rows`"),
        ("segments:\n- {rows: [X], repeat: -1}", ":2: repeat is -1"),
        ("segments: [{rows: [--, XX], repeat: 2000000}]", "over the limit"),
        ("rows:\n- '--'\n- MX", ":3: .*bottom row"),
        ("rows:\n- F-M\n- XXX", ":2: .*right of the start"),
    ],
)
def test_faults_are_placed(text, message):
    with pytest.raises(InputError, match=message):
        read(text, "level.yaml")


@given(
    st.dictionaries(
        st.sampled_from(["rows", "segments", "alphabet"]),
        st.recursive(
            st.none() | st.integers(-1, 13) | st.text("-X tM\n", max_size=6),
            lambda inner: (
                st.lists(inner, max_size=3)
                | st.dictionaries(st.sampled_from(["rows", "repeat"]), inner)
            ),
            max_leaves=8,
        ),
    )
)
def test_any_mapping_gives_a_verdict_or_a_message(data):
    try:
        assert solve(read(json.dumps(data), "level.json")).kind != "unknown"
    except InputError as error:
        assert all(problem.path for problem in error.problems)


@pytest.mark.parametrize(
    ("alphabet", "letters"),
    [
        ("13-class", "-Xxtpbgq"),
        ("vglc", "-X<>[]BbE"),
        ("framework", "-X#tT*<>[]b%G"),
        ("framework", "tT>]"),
    ],
)
@given(st.data())
def test_a_written_level_is_the_same_task(alphabet, letters, data):
    rows = data.draw(st.lists(st.text(letters, min_size=4, max_size=4), min_size=2, max_size=5))
    task = read("\n".join([f"# alphabet: {alphabet}", *rows]))
    copy = read(WORLD.write(task))
    assert copy.id == task.id
    assert np.array_equal(tile_map_of(copy).tiles, tile_map_of(task).tiles)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Levels\n------\n\nSee the licence.\n", "README.txt"),
        ("WWWWWWWWWWW-----------\n" * 16, "dungeon.txt"),
        ('{"tiles": {"X": ["solid"], "-": ["empty"]}}', "legend.json"),
        ('{"rooms": [], "rows": 5}', "dungeon.json"),
    ],
)
def test_other_files_are_not_recognised(text, name):
    assert not WORLD.recognises(Source(text, Path(name)))


def test_looking_at_another_worlds_file_imports_nothing_heavy():
    code = """import sys, pathlib
from tiltyard.core._source import Source
from tiltyard.worlds.mario._world import MarioWorld
MarioWorld().recognises(Source("scene: apartment1", pathlib.Path("task.yaml")))
print(sorted({"numpy", "numba", "gymnasium"} & sys.modules.keys()))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_verdicts():
    hop = read(HOP)
    assert solve(hop).solution == (RIGHT, JUMP, *[RIGHT] * 6)
    assert solve(hop, budget=3).kind == "unknown"
    assert solve(hop, max_steps=8).spare == {"steps": 0}
    assert solve(hop, max_steps=7).kind == "impossible"
    assert "no farther than column 3" in solve(read(WALL)).reason
    assert solve(read(WALL), budget=3).kind == "unknown"
    assert WORLD.instance_key(hop, 0, OPTIONS) != WORLD.instance_key(hop, 0, {"max_steps": 7})


def test_the_default_step_limit_allows_for_a_maze():
    turns = ["-" * 20 + "X", "X" * 19 + "-X", "-" * 20 + "X", "-" + "X" * 20] * 3
    task = read("\n".join(["M" + turns[0][1:], *turns[1:], "-" * 20 + "F", "X" * 21]))
    solution = iter(solve(task).solution)
    assert len(WORLD.solve(task, 0, OPTIONS).solution) > 3 * 21
    assert play(task, lambda *_: next(solution)) == (True, pytest.approx(1))


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("rows: [XX, --]", "no ground"),
        ("rows: [M-F, -XX]", "above a pit"),
        ("rows: [xE, XX]", "read as a goomba"),
        ("rows: [--, XX]\nalfabet: vglc", "Did you mean 'alphabet'"),
    ],
)
def test_lint(text, warning):
    [problem] = WORLD.lint(read(text, "level.yaml"), 0, OPTIONS)
    assert warning in problem.message


def test_features():
    expected = {"width (tiles)": 8, "gaps": 1, "widest gap (tiles)": 2, "enemies": 1}
    assert WORLD.features(read(HOP), 0) == expected | {
        "jumps on the way": 1,
        "steps back on the way": 0,
    }
    assert "jumps on the way" not in WORLD.features(read(WALL), 0)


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


def test_the_heuristic_passes_all_of_the_demo_that_needs_no_ledge():
    agent = HeuristicAgent(None, None)
    outcomes = Counter()
    for task in tiltyard.load_tasks(TEMPLATES / "gaps.yaml"):
        assert not WORLD.lint(task, 0, OPTIONS)
        passed, _ = play(task, lambda _, observation: agent.act(observation))
        assert passed == ("too_" not in task.name)
        outcomes[solve(task).kind, passed] += 1
    assert outcomes == {("solvable", True): 8, ("solvable", False): 2, ("impossible", False): 8}


def test_the_heuristic_lands_on_a_stepping_stone():
    task = read(("-" * 13 + "\n") * 6 + "X----X------X")
    assert play(task, lambda _, observation: HeuristicAgent(None, None).act(observation))[0]


def test_a_long_level_wraps_and_no_trail_crosses_the_picture():
    task = read(("-" * 280 + "\n") * 13 + "X" * 280)
    solution = solve(task).solution
    drawing = WORLD.draw(task, 0, OPTIONS, solution)
    assert drawing.width <= 64 and drawing.height <= 80
    for poses in zip(*(figure.poses for figure in drawing.figures), strict=True):
        [pose] = [pose for pose in poses if pose.scale]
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


def test_the_manuals_examples(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs" / "mario.md").read_text("utf-8")
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL))
    monkeypatch.chdir(tmp_path)
    Path("hop.txt").write_text(blocks["text"])
    Path("pits.yaml").write_text(blocks["yaml"])
    for line in blocks["sh"].splitlines():
        assert main(line.split()[1:]) == 0, line
    assert Path("hop.gif").exists() and Path("hops/report.html").exists()
    exec(blocks["python"], {})
    capsys.readouterr()
    assert main(["check", "pits.yaml", "--json"]) == 0
    verdicts = [json.loads(line)["verdict"] for line in capsys.readouterr().out.splitlines()]
    assert verdicts == ["solvable"] * 4 + ["impossible"] * 2
