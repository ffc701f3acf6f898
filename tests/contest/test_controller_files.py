"""Reading, writing and drawing individuals."""

import gzip
import json
import pickle
import re
import shlex
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tiltyard.cli._main import main
from tiltyard.contest._controllers.individual import (
    BehaviourTree,
    Individual,
    Keyboard,
    Machine,
    Script,
)
from tiltyard.contest._controllers.reading import read_individuals
from tiltyard.contest._controllers.tree import KINDS, MAX_DEPTH, TreeNode, looped
from tiltyard.contest._controllers.tree_reader import individuals_from_json
from tiltyard.contest._controllers.tree_writer import individual_to_json, trees_to_json
from tiltyard.contest._games.config import load_config
from tiltyard.contest._matches.match import MatchSpec
from tiltyard.contest._matches.pool import play_match
from tiltyard.core._errors import InputError

PAGE = (Path(__file__).parents[2] / "docs/controllers.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture
def examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("spin.json").write_text(blocks("json")[0])
    Path("hunter.yaml").write_text(blocks("yaml")[0])
    Path("pair.yaml").write_text(blocks("yaml")[1])
    exec(blocks("python")[0], {})
    Path("mine.py").write_text(blocks("python")[1])


def nodes(role, children):
    def of_kind(name):
        values = {k: st.integers(p.low, p.high) for k, p in KINDS[name].properties.items()}
        return st.builds(TreeNode, st.just(name), st.fixed_dictionaries(values), children)

    return st.one_of([of_kind(name) for name, kind in KINDS.items() if kind.role == role])


TREES = st.recursive(
    nodes("action", st.just(())) | nodes("condition", st.just(())),
    lambda inner: (
        nodes("decorator", st.tuples(inner)) | nodes("composite", st.lists(inner, max_size=3))
    ),
    max_leaves=8,
)


def assert_round_trips(root):
    individual = Individual("tree", (BehaviourTree(root),))
    stored = individual_to_json(individual, 3)
    for data in trees_to_json([individual]), stored:
        assert individuals_from_json(json.loads(json.dumps(data)), None) == [individual]
    assert json.dumps(stored).count("$ref") == root.size
    assert pickle.loads(pickle.dumps(individual)) == individual


@given(TREES)
def test_any_tree_survives_every_form(body):
    assert_round_trips(looped(body))


def test_trees_work_up_to_the_limit_of_depth_and_are_refused_past_it(tmp_path):
    root = TreeNode("Shoot")
    while root.depth < MAX_DEPTH:
        root = TreeNode("Sequencer", {}, (root,))
    deep = Individual("deep", (BehaviourTree(root),))
    assert pickle.loads(pickle.dumps(deep)) == deep and "Sequencer" in repr(deep)
    (tmp_path / "deep.json").write_text(json.dumps(trees_to_json([deep])))
    assert main(["contest", "convert", f"{tmp_path}/deep.json", "-o", f"{tmp_path}/out"]) == 0
    assert read_individuals([tmp_path / "out"])[0].controllers == deep.controllers
    with pytest.raises(InputError, match="limit of 250 levels"):
        individuals_from_json(trees_to_json([Individual("", (BehaviourTree(looped(root)),))]), None)


@pytest.mark.parametrize("game", ["robostrike", "soccer2D", "collector"])
def test_giants_two_forms_hold_the_same_trees(shared, game):
    stored = read_individuals([shared / "contest/individuals" / game])
    listed = read_individuals([shared / f"contest/trees/{game}.json"])
    assert [one.name for one in stored] == [f"Individual_{number}" for number in range(20)]
    assert [one.controllers for one in stored] == [one.controllers for one in listed]


def test_other_games_individuals_and_a_real_ears_file_load(shared):
    paths = shared / "contest/individuals/other", shared / "contest/trees/jsonBody.json"
    assert len(read_individuals(paths)) == 5


def test_an_individual_is_stored_as_giant_stores_it(shared):
    def text(data):
        return re.sub(r'"guid": "[^"]*"', "", json.dumps(data))

    exchanges = json.loads((shared / "contest/reference/webapi_exchanges.json").read_text())
    case = exchanges["cases"][0]
    individual = individuals_from_json(case["source_file"], None)[1]
    assert text(individual_to_json(individual, 1)) == text(case["stored_individual_1"])


def test_references_may_repeat_but_not_loop_or_blow_up():
    def doubled(times):
        item = {"$id": "0", "Name": "Shoot"}
        for label in range(times):
            children = [{"$ref": str(label)}, item]
            item = {"$id": str(label + 1), "Name": "Selector", "Children": children}
        return {"RootNode": item}

    assert individuals_from_json(doubled(3), None)[0].controllers[0].root.size == 15
    with pytest.raises(InputError, match="limit of 50,000 nodes"):
        individuals_from_json(doubled(100), None)
    with pytest.raises(InputError, match="2,000,000 nodes in all"):
        individuals_from_json([doubled(14), *[{"RootNode": {"$ref": "14"}}] * 99], None)
    wide = {"$id": "w", "$values": [{"Name": "Shoot"}] * 40_000}
    parents = [{"Name": "Selector", "Children": {"$ref": "w"}} for _ in range(40_000)]
    with pytest.raises(InputError, match="limit of 50,000 nodes"):
        individuals_from_json(
            {"x": wide, "RootNode": {"Name": "Selector", "Children": parents}}, ""
        )
    cycle = {"RootNode": {"$id": "1", "Name": "Inverter", "child": {"$ref": "1"}}}
    with pytest.raises(InputError, match="Remove the cycle"):
        individuals_from_json(cycle, None)
    with pytest.raises(InputError, match=r"no object has that \$id"):
        individuals_from_json({"RootNode": {"$ref": "8"}}, None)


KEYS = "RootNode AgentControllers Name Value Children child Properties $ref $id $type $values"
JUNK = st.recursive(
    st.sampled_from([None, True, 1, 1e99, "1", "Shoot", "Selector", "Repeat", "mine.py:Chaser"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner)
    ),
    max_leaves=10,
)


@given(JUNK)
def test_any_json_gives_trees_or_a_message(junk):
    for data in junk, {"RootNode": junk}, {"RootNode": {"Name": "Shoot", "Properties": junk}}:
        try:
            found = individuals_from_json(data, None)
        except InputError:
            continue
        assert {type(c) for individual in found for c in individual.controllers} == {BehaviourTree}


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("spin.json", "Shoot", "Shot", r"json:6: at .*1:Sequencer: no node .* mean 'Shoot'"),
        ("spin.json", "Shoot", "Inverter", r"json:6: .* 2:Inverter: Inverter has no child"),
        ("spin.json", "Sequencer", "Failer", "json:4: .*Failure takes one child, not 2"),
        ("spin.json", "Sequencer", "Shoot", "json:4: .*cannot have children"),
        ("spin.json", ": 2}", ": 7}", "json:7: .*rotateDirection of Rotate is 7.* 0 to 3"),
        ("spin.json", ": 2}", ": 1.5}", "json:7: .*whole number"),
        ("spin.json", "rotateDirection", "rotateDirecton", "Write 'rotateDirection'"),
        ("spin.json", '"RootNode":', '"Root":', "json:1: this is not a behaviour tree"),
        ("hunter.yaml", "version: 1", "version: 2", "has version 2"),
        ("hunter.yaml", "to: fetch", "to: fech", "yaml:13: no state .* mean 'fetch'"),
        ("hunter.yaml", "unless", "unles", "yaml:11: a transition has no key .* mean 'unless'"),
        ("hunter.yaml", "Rotate: right", "Rotate: up", "yaml:6: .*one of: none, left"),
        ("hunter.yaml", "Rotate: right", "Rotate", "yaml:6: Rotate has no direction"),
        ("hunter.yaml", "[Shoot]", "[GoalAhead]", "yaml:22: GoalAhead is not one of the actions"),
        ("hunter.yaml", "1.5", "-1", "yaml:20: after is -1"),
        ("pair.yaml", "#0", "#1", "yaml:3: spin.json: there is no #1"),
        ("pair.yaml", "hunter", "pair", "cannot be part of another"),
    ],
)
def test_mistakes_are_placed_and_explained(examples, file, old, new, message):
    Path(file).write_text(Path(file).read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        read_individuals([file])


def test_files_are_read_however_they_were_saved(examples):
    for name in "spin.json", "hunter.yaml":
        clean, text = read_individuals([name]), Path(name).read_text()
        for data in text.upper().encode("utf-16"), gzip.compress(text.lower().encode("utf-8-sig")):
            Path(name).write_bytes(data)
            [found] = read_individuals([name])
            assert repr(found.to_data()).lower() == repr(clean[0].to_data()).lower()


def test_every_kind_is_named_apart_and_stored_without_running(examples):
    Path("mine.py").write_text("raise SystemExit")
    Path("old").mkdir()
    for name in "spin.json", "gen2_10.json", "gen3_9.json":
        Path("old", name).write_text(Path("spin.json").read_text())
    names = ["old", "spin.json", "me=Keyboard", "pair.yaml", "pair.yaml", "policy.npz"]
    found = read_individuals([*names, "mine.py:Chaser", "some.module:play"])
    assert [one.name for one in found] == [
        *("gen3_9", "gen2_10", "old/spin", f"{Path.cwd().name}/spin", "me", "pair", "pair-2"),
        *("policy", "mine.py:Chaser", "some.module:play"),
    ]
    assert [type(c) for one in found[4:6] for c in one.controllers] == [
        Keyboard,
        BehaviourTree,
        Machine,
    ]
    assert found[-1].controllers == (Script("some.module", "play"),)
    for one in found:
        assert json.loads(json.dumps(one.to_data()))["name"] == one.name
        assert pickle.loads(pickle.dumps(one)) == one


def test_the_pages_examples_run_as_written(examples, capsys):
    for line in "".join(blocks("sh")).splitlines():
        assert main(shlex.split(line, comments=True)[1:]) == 0, line
    assert "\n        Shoot\n" in capsys.readouterr().out
    again, spin = read_individuals(["again.json", "spin.json"])
    assert again.controllers == spin.controllers
    with Image.open("spin.png") as picture:
        assert len(picture.getcolors(10**6)) > 10
    config = load_config("collector", {"SimulationSteps": 400})
    for one in read_individuals(["policy.npz", "mine.py:Chaser"]):
        [[score]] = play_match(config, MatchSpec("Base", ((one,),), 1)).scores
        assert score.error is None and score.terms["SectorExploration"] < 0


def test_drawing_counts_each_roles_nodes(examples, capsys):
    flags = ["--config", "robostrike", "--env", "SimulationSteps=100", "--seeds", "2", "--json"]
    assert main(["contest", "draw", "hunter.yaml", "spin.json", *flags]) == 0
    rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert rows[0]["ticks"] == sum(row["ticks"] for row in rows if row["role"] == "state") == 100
    assert rows[3]["label"] == "RayHitObject: Agent, centre, opponent"
    assert main(["contest", "draw", "pair.yaml", "--json"]) == 0
    assert capsys.readouterr().out.count('"level": 0') == 2
    assert main(["contest", "draw", "policy.npz"]) == 1


def test_converting_replaces_only_what_is_as_we_wrote_it(examples, capsys):
    def convert(*words):
        return main(["contest", "convert", *words[:-1], "-o", words[-1]])

    assert convert("spin.json", "spin.json", "out") == convert("spin.json", "out") == 0
    [stored] = Path("out").iterdir()
    stored.write_text(edited := stored.read_text().replace('"shoot":1', '"shoot":0'))
    assert convert("spin.json", "out") == convert("out", "spin.json") == 1
    assert stored.read_text() == edited and Path("spin.json").read_text() == blocks("json")[0]
    assert convert("hunter.yaml", "new") == 1 and not Path("new").exists()
    assert "not a behaviour tree" in capsys.readouterr().err


@pytest.mark.parametrize("output", ["stored", "trees.json.gz"])
def test_convert_spares_its_source(tmp_path, monkeypatch, output):
    monkeypatch.chdir(tmp_path)
    tree = '{"Name": "BtTree", "RootNode": {"Name": "RootNode", "Children": [{"Name": "Shoot"}]}}'
    (tmp_path / "two.json").write_text(f"[{tree}, {tree}]")
    assert main(["contest", "convert", "two.json", "-o", "stored"]) == 0
    assert main(["contest", "convert", "stored/Individual_1.json", "-o", output]) == 1
    assert len(list(tmp_path.glob("**/Individual_*"))) == 2


@pytest.mark.parametrize("source", ["pop.json#1", "mine=./pop.json#1", "roles.yaml", "."])
def test_convert_never_writes_over_what_it_reads(tmp_path, monkeypatch, capsys, source):
    monkeypatch.chdir(tmp_path)
    assert main(["contest", "convert", "hunter", "sniper", "-o", "pop.json"]) == 0
    Path("roles.yaml").write_text("version: 1\ncontrollers: ['pop.json#1']\n")
    before = Path("pop.json").read_bytes()
    assert main(["contest", "convert", source, "-o", "pop.json"]) == 1
    assert "is an input" in capsys.readouterr().err and Path("pop.json").read_bytes() == before


def test_evolved_trees_and_edits_to_them_are_kept(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    evolve = "contest evolve --config collector --env SimulationSteps=20 --population 4 -o run"
    assert main([*evolve.split(), "--generations", "1"]) == 0
    best = Path("run/best.json")
    assert main(["contest", "convert", "hunter", "-o", str(best)]) == 1
    best.write_text(blocks("json")[0])
    assert main([*evolve.split(), "--generations", "2"]) == 1
    assert best.read_text() == blocks("json")[0]
