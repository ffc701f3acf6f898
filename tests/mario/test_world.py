"""Mario's files, warnings and features."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mario_levels import WORLD, read, solve

from tiltyard.cli._main import main
from tiltyard.core._errors import InputError
from tiltyard.core._source import Source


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
        assert solve(read(json.dumps(data), "level.json"), physics="tiles").kind != "unknown"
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
    assert np.array_equal(copy.content.tile_map.tiles, task.content.tile_map.tiles)
    assert copy.content.game_level.key() == task.content.game_level.key()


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


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("rows: [XX, --]", "no ground"),
        ("rows: [M-F, -XX]", "above a pit"),
        ("rows: [-qE, XXX]", "read as a goomba"),
        ("rows: [MM-, XXX]", "the last counts"),
        ("rows: [---, -XX]", "drops in from the top"),
        ("rows: [--, XX]\nalfabet: vglc", "Did you mean 'alphabet'"),
    ],
)
def test_lint(text, warning):
    [problem] = WORLD.lint(read(text, "level.yaml"), 0, WORLD.read_options({}))
    assert warning in problem.message


def test_features():
    task = read("-@----------\n-------TT-B-\nM-E----TT-b-\nXXXX--XXX-XX")
    assert WORLD.features(task, 0) == {
        **{"width (tiles)": 12, "gaps": 2, "widest gap (tiles)": 2, "highest step (tiles)": 2},
        **{"widest jump (tiles)": 2, "narrowest platform (tiles)": 2, "climb (tiles)": 0},
        **{"enemies": 1, "spinies": 0, "plants": 1, "cannons": 1, "power-ups": 1},
    }


def test_only_the_tile_model_warns_of_tiles_that_it_lacks():
    task = read("M-%-G\nXXXXX")
    options = [WORLD.read_options({"physics": physics}) for physics in ("game", "tiles")]
    assert [len(WORLD.lint(task, 0, own)) for own in options] == [0, 2]


@pytest.mark.parametrize("rows", [["xxxx-x", "-<>xxx"], ["xxx?--", "-E-xxx"], ["--x---", "xxExxx"]])
def test_path_marks_are_air(rows):
    text = "\n".join([*rows, "XXX-XX"])
    assert read(text).id == read(text.replace("x", "-")).id


@pytest.mark.parametrize("trail", [["------", "xxx---"], ["----x-", "---x--"]])
def test_a_part_of_a_trail_is_never_walked_on(trail):
    text = "\n".join([*(row + "-" * 9 for row in trail), "XXXX--XXXXXXXXX"])
    with pytest.raises(InputError, match="a mark on the player's path"):
        read(text)
    for letter in "ES":
        marked = text.replace("-\nX", f"{letter}\nX")
        assert read(marked).id == read(marked.replace("x", "-")).id


def test_marks_that_could_be_bricks_need_the_alphabet_named():
    with pytest.raises(InputError, match="a mark on the player's path"):
        read("xxxx\nX--X")
    assert read("# alphabet: vglc\nxxxx\nX--X").id == read("----\nX--X").id
    assert read("# alphabet: 13-class\nxxxx\nX--X").id == read("SSSS\nX--X").id


def test_dagstuhls_numbers_are_told_by_a_whole_pipe_or_by_name():
    piped = [[2, 10, 6, 7, 3], [5, 2, 8, 9, 2], [0] * 5]
    assert read(json.dumps(piped), "a.json").id == read("-o<>?\nE-[]-\nXXXXX").id
    bare = [[2, 10, 2], [5, 2, 2], [0] * 3]
    with pytest.raises(InputError, match='"13-class" or "dagstuhl"'):
        read(json.dumps({"rows": bare}), "a.json")
    for alphabet, text in {"dagstuhl": "-o-\nE--\nXXX", "13-class": "-k-\no--\nXXX"}.items():
        assert read(json.dumps({"alphabet": alphabet, "rows": bare}), "a.json").id == read(text).id


def test_numbers_without_a_whole_pipe():
    def grid(*rows):
        return json.dumps([*rows, [0] * len(rows[0])])

    for doubtful in grid([2, 5], [2, 2]), grid([2, 10]), grid([7, 2], [9, 2]):
        with pytest.raises(InputError, match='"13-class" or "dagstuhl"'):
            read(doubtful, "a.json")
    assert read(grid([10, 10, 2], [2, 2, 9]), "a.json").id == read("kk-\n--g\nXXX").id
    assert read(f'{{"rows": {grid([2, 5], [2, 2])}}}', "a.json").id == read("-o\n--\nXX").id


def test_a_list_of_grids_is_a_task_for_each():
    grids = [[[2, 2], [0, 0]], [[2, 9], [0, 0]]]
    for value in (grids, {"alphabet": "13-class", "levels": grids}):
        tasks = WORLD.read(Source(json.dumps(value), Path("all.json")))
        assert [task.name for task in tasks] == ["all#1", "all#2"]
        assert tasks[1].id == read("-g\nXX").id
    with pytest.raises(InputError, match="level 2 must be equally long rows"):
        WORLD.read(Source("[[[2], [0]], [[2, 2], [0]]]", Path("all.json")))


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
