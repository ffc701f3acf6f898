import gzip
import json
import re
import shlex
from pathlib import Path

import filelock
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tiltyard
from tiltyard.cli._main import main
from tiltyard.virtualhome._dataset.worker import DatasetWorker
from tiltyard.virtualhome._graph_writer import EncodedGraph, encode_graph
from tiltyard.worlds.household._graph import Change, Graph, Node
from tiltyard.worlds.household._shipped import load_scene

PROGRAMS = {
    "milk": "Walk kitchen, Walk fridge, Open fridge, Find milk, Grab milk, Close fridge",
    "thirsty": "Walk kitchen, Walk cup, Drink cup",
    "hasty": "Walk kitchen, Find fridge, Open fridge",
    "folding": "Walk bedroom, Walk towel, Fold towel",
    "invented": "Walk hoverboard",
}
SCENES = ["--scene", "apartment1", "apartment2"]


def write_program(name, steps, encoding="utf-8"):
    lines = ["[{}] <{}> (1)".format(*step.split()) for step in steps.split(",")]
    path = Path("in/withoutconds/home", f"{name}.txt")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([name.title(), "At the café", "", "", *lines, ""]), encoding)


@pytest.fixture(autouse=True)
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, steps in PROGRAMS.items():
        write_program(name, steps)


@pytest.fixture
def dataset(capsys):
    """Run the command. Return its rows by program and scene, or its messages if it fails."""

    def run(*words, status=0):
        assert main(["household", "dataset", *map(str, words), "--json"]) == status
        out, err = capsys.readouterr()
        rows = {(Path(r["program"]).name, r["scene"]): r for r in map(json.loads, out.splitlines())}
        return rows or err

    return run


def contents(root):
    files = (path for path in Path(root).rglob("*") if path.is_file() and path.suffix != ".sqlite")
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


def edit_json(path, change):
    data = json.loads(Path(path).read_text())
    change(data)
    Path(path).write_text(json.dumps(data))


def test_the_five_folders(dataset):
    rows = dataset("in", "--scene", "apartment1", "-o", "out")
    outcomes = {name: (row["reason"], row["step"], row["line"]) for (name, _), row in rows.items()}
    assert outcomes == {
        "folding": ("unknown_action", 3, 7),
        "hasty": (None, None, None),
        "invented": ("unknown_class", 1, 5),
        "milk": (None, None, None),
        "thirsty": ("not_held", 3, 7),
    }
    assert "step 2" in rows["hasty", "apartment1"]["rejected"]
    files = contents("out")
    assert files.keys() == {
        *(f"withoutconds/home/{name}.txt" for name in PROGRAMS),
        *(f"initstate/home/{name}.json" for name in PROGRAMS if name != "hasty"),
        *(f"executable_programs/apartment1/home/{name}.txt" for name in ("milk", "hasty")),
        *(f"init_and_final_graphs/apartment1/home/{name}.json" for name in ("milk", "hasty")),
        *(f"state_list/apartment1/home/{name}.json" for name in ("milk", "hasty")),
    }
    assert {"closed": ["fridge", "1"]} in json.loads(files["initstate/home/milk.json"])
    text = files["executable_programs/apartment1/home/milk.txt"].decode()
    assert re.match(r"Milk\nAt the café\n\n\n\[WALK\] <dining_room> \(1\.\d+\)\n", text)
    pair = json.loads(files["init_and_final_graphs/apartment1/home/milk.json"])
    states = json.loads(files["state_list/apartment1/home/milk.json"])["graph_state_list"]
    assert [states[0], states[-1]] == [pair["init_graph"], pair["final_graph"]]
    is_holding = [any(e["relation_type"] == "HOLDS_RH" for e in g["edges"]) for g in states]
    assert is_holding == [False] * 5 + [True] * 2


def test_the_table_counts_reasons_by_scene(capsys):
    assert (
        main(["household", "dataset", "in", "-o", "out", "--no-state-lists", "--no-clutter"]) == 0
    )
    out, err = capsys.readouterr()
    assert re.search(r"apartment\* +1 +2 +3 +4 +5 +6 +7", out)
    assert re.search(r"not_held( +1){7}", out) and "Inference rejected 1 program," in out
    assert err.count("folding.txt:7: ") == err.count("invented.txt:5: ") == 1
    assert not Path("out/state_list").exists()
    assert (
        b'"id":2000' not in Path("out/init_and_final_graphs/apartment1/home/milk.json").read_bytes()
    )


def test_bytes_depend_on_seed_and_names_alone(dataset):
    dataset("in", *SCENES, "-o", "one")
    write_program("milk", PROGRAMS["milk"], "utf-16")
    dataset("in/withoutconds", "--scenes", "apartment2", *SCENES, "--workers", 2, "-o", "two")
    assert contents("one") == contents("two")
    graphs = "init_and_final_graphs/apartment2/home/milk.json"
    for seed in (0, 1):
        milk = "in/withoutconds/home/milk.txt"
        dataset(milk, "--scene", "apartment2", "--seed", seed, "-o", seed)
        assert (contents(str(seed))[graphs] == contents("one")[graphs]) == (seed == 0)


def test_scenes_come_from_files_and_folders_and_can_be_drawn(dataset):
    Path("scenes").mkdir()
    text = json.dumps(load_scene("apartment1").to_json())
    Path("scenes/a.json.gz").write_bytes(gzip.compress(text.encode()))
    for name in ("scenes/b.json", "c.JSON"):
        Path(name).write_text(text)
    words = ["in", "--scene", "scenes", "--scene", "c.JSON", "--no-state-lists", "-o", "out"]
    one, two = (dataset(*words, "--scenes-per-program", count).keys() for count in (1, 2))
    assert (len(one), len(two)) == (5, 10) and one < two
    assert {scene for _, scene in two} == {"a", "b", "c"}
    Path("b.json").write_text(json.dumps(load_scene("apartment2").to_json()))
    assert "another scene is named 'b'" in dataset(*words, "--scene", "b.json", status=1)


def test_a_killed_build_resumes_and_redoes_only_what_is_missing(dataset, monkeypatch):
    rows = dataset("in", *SCENES, "-o", "whole")
    done, limit, do = [], 11, DatasetWorker.do

    def do_some(self, job):
        result = do(self, job)
        if len(done) == limit:  # its files are written, and not recorded
            raise KeyboardInterrupt
        done.append((job.program.name, job.scene))
        return result

    monkeypatch.setattr(DatasetWorker, "do", do_some)
    dataset("in", *SCENES, "-o", "out", status=130)
    Path("out/state_list/apartment1/home/hasty.json").unlink()
    Path("out/state_list/apartment2/home/.tiltyard-0123456789ab.json").write_text("{")
    done.clear()
    assert dataset("in", *SCENES, "-o", "out") == rows
    assert contents("out") == contents("whole")
    assert done[:2] == [("home/hasty", "apartment1"), ("home/milk", "apartment2")]
    assert [program for program, _ in done[2:]] == ["home/thirsty"] * 3


def test_the_function_returns_the_commands_rows(dataset):
    rows = tiltyard.build_dataset("in", "a", scene="apartment1", repair=True, state_lists=False)
    words = ["--scene", "apartment1", "--repair", "--no-state-lists"]
    assert rows == list(dataset("in", *words, "-o", "b").values())
    assert contents("a") == contents("b")
    assert [row["agrees"] for row in tiltyard.build_dataset(Path("a"), verify=True)] == [True] * 3
    for wrong in {}, {"output": "c", "verify": True}, {"output": "c", "dialect": "v3"}:
        with pytest.raises(tiltyard.InputError):
            tiltyard.build_dataset("in", **wrong)


def test_edited_programs_are_built_again(dataset):
    dataset("in", *SCENES, "-o", "out")
    write_program("milk", "Grab milk")
    write_program("thirsty", "Walk cup, Grab cup, Drink cup")
    for folder in ("out", "fresh"):
        dataset("in", *SCENES, "-o", folder)
    assert contents("out") == contents("fresh")


def test_nothing_that_others_wrote_is_lost(dataset):
    theirs = Path("out/state_list/apartment2/home/milk.json")
    theirs.parent.mkdir(parents=True)
    theirs.write_text("mine")
    assert "did not write this" in dataset("in", *SCENES, "-o", "out", status=1)
    assert len(contents("out")) == 1
    dataset("in", "--scene", "apartment1", "-o", "out")
    assert "did not write this" in dataset("in", *SCENES, "-o", "out", status=1)
    edited = Path("out/initstate/home/milk.json")
    edited.write_text("[]")
    write_program("milk", "Walk milk")
    assert "has been edited" in dataset("in", *SCENES, "-o", "out", status=1)
    assert (theirs.read_text(), edited.read_text()) == ("mine", "[]")
    assert "seed=0, not 1" in dataset("in", *SCENES, "--seed", 1, "-o", "out", status=1)
    with filelock.FileLock("out/.tiltyard.lock"):
        assert "another run" in dataset("in", *SCENES, "-o", "out", status=1)


def test_a_dataset_is_rebuilt_in_place_from_its_edited_files(dataset):
    dataset("in", *SCENES, "-o", "out")
    edit_json("out/initstate/home/milk.json", lambda facts: facts.append({"open": ["fridge", 1]}))
    Path("out/initstate/home/thirsty.json").write_text("[\n{")
    Path("out/withoutconds/home/invented.txt").write_text("[Walk] <cup> (1)")
    sources = contents("out/initstate"), contents("out/withoutconds")
    rows = dataset("out", *SCENES, "--given-facts", "-o", "out")
    reasons = [rows[name, "apartment1"]["reason"] for name in ("milk", "thirsty", "invented")]
    assert reasons == ["wrong_state", "unreadable", None]
    assert rows["thirsty", "apartment1"]["message"].startswith("thirsty.json:2: ")
    assert sources == (contents("out/initstate"), contents("out/withoutconds"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("nowhere -o out", "no such folder"),
        ("empty -o out", "no .txt programs"),
        ("in --scene empty -o out", "no .json scenes"),
        ("in --scene apartmnt1 -o out", "Did you mean 'apartment1'"),
        ("in --given-facts -o out", "no preconditions here"),
        ("in -o in/withoutconds/home/milk.txt", "this is a file"),
        ("in --verify", "nothing to verify"),
    ],
)
def test_bad_input_writes_nothing(dataset, words, message):
    Path("empty").mkdir()
    assert message in dataset(*words.split(), status=1) and not Path("out").exists()


@pytest.mark.parametrize("dialect", ["v1", "v2", "strict"])
def test_repairs_are_marked_and_replay(dataset, dialect):
    words = ["--scene", "apartment1", "--dialect", dialect, "--no-state-lists"]
    row = dataset("in", *words, "--repair", "-o", "out")["thirsty", "apartment1"]
    lines = Path("out/executable_programs/apartment1/home/thirsty.txt").read_text().splitlines()[4:]
    marked = [number for number, line in enumerate(lines, 1) if line.endswith("  # inserted")]
    assert row["executable"] and row["inserted"] == marked and len(lines) == 3 + len(marked)
    last = r"\[SWITCHON\] <faucet>" if dialect == "strict" else r"\[GRAB\] <cup>"  # to fill the cup
    assert re.fullmatch(rf"{last} \(1\.\d+\)  # inserted", lines[-2])
    assert contents("out/withoutconds") == contents("in/withoutconds")
    assert all(row["agrees"] for row in dataset("out", "--verify").values())


def test_verify_names_what_disagrees(dataset):
    dataset("in/withoutconds/home/milk.txt", "--no-clutter", "-o", "out")
    place = "out/{}/apartment{}/home/milk.{}".format
    edit_json(place("init_and_final_graphs", 1, "json"), lambda d: d["final_graph"]["edges"].pop())
    edit_json(place("state_list", 2, "json"), lambda d: d["graph_state_list"][3]["edges"].pop())
    edit_json(place("state_list", 3, "json"), lambda d: d["graph_state_list"].pop())
    Path(place("state_list", 4, "json")).unlink()
    Path(place("init_and_final_graphs", 5, "json")).write_text("{")
    program = Path(place("executable_programs", 6, "txt"))
    program.write_bytes(program.read_bytes().replace(b"[OPEN]", b"[TOUCH]"))
    wanted = [
        r"the final graph differs from the replay: it lacks <\w+> \(\d+\) [A-Z]+ <",
        "the graph after step 3 differs",
        "it has 6 graphs, and the replay 7",
        "milk.json: this file is missing",
        "milk.json:1: this is not valid JSON",
        r"milk.txt:9: step 5 fails under strict \(enclosed\).*milk.txt:7: this step is \[OPEN\]",
        "^$",
    ]
    rows = dataset("out", "--verify", status=1).values()
    for row, pattern in zip(rows, wanted, strict=True):
        assert re.search(pattern, " ".join(row["problems"])), row
    assert [row["agrees"] for row in rows] == [False] * 6 + [True]


def test_virtualhomes_own_dataset_verifies(dataset, shared):
    (row,) = dataset(shared / "household/sample", "--verify").values()
    assert row["agrees"] and not row["warnings"]
    (row,) = dataset(shared / "household/sample", "--verify", "--dialect", "v2", status=1).values()
    assert "final graph differs" in row["problems"][0]


def test_the_manuals_examples_run():
    page = (Path(__file__).parents[2] / "docs/household-dataset.md").read_text("utf-8")
    Path("programs").mkdir()
    Path("programs/drink.txt").write_text(re.findall(r"```text\n(.*?)```", page, re.DOTALL)[0])
    commands = re.findall(r"^tiltyard (.*)", page, re.MULTILINE)
    assert commands and all(main(shlex.split(line, comments=True)) == 0 for line in commands)


_IDS = st.integers(0, 3)
_EDGES = st.lists(st.tuples(_IDS, st.sampled_from(["ON", "CLOSE"]), _IDS), max_size=8).map(tuple)
_STATES = st.dictionaries(_IDS, st.frozensets(st.sampled_from(["ON", "OPEN"])), max_size=2)


@given(_EDGES, st.lists(st.builds(Change, _STATES, _EDGES, _EDGES), min_size=1, max_size=4))
def test_encoded_graphs_are_the_graphs(edges, changes):
    scene = Graph({node: Node(node, 'a "cup"') for node in range(4)}, set(edges))
    graph = scene.copy()
    graph.apply(changes[0])
    graph.nodes[9] = Node(9, "café")
    encoded = EncodedGraph(scene).encode(graph.copy())
    assert encode_graph(graph) == bytes(encoded)
    wanted = [graph.to_json()]
    for change in changes[1:]:
        graph.apply(change)
        wanted.append(graph.to_json())
    assert (
        json.loads(b"".join(encoded.state_list_chunks(changes[1:])))["graph_state_list"] == wanted
    )
    pair = json.loads(b"".join(encoded.pair_chunks(changes[1:])))
    assert pair == {"init_graph": wanted[0], "final_graph": wanted[-1]}
