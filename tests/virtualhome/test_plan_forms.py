"""Plans as language models write them, and the rules and names of the scene that they meet."""

import json
import random
import re
from pathlib import Path

import pytest

import tiltyard
from tiltyard.cli._main import main
from tiltyard.virtualhome._plans.parsing import parse_plan
from tiltyard.worlds.household._program import ProgramError

# As Unity 2.x saves a scene: its own class names, and a door without BETWEEN edges.
UNITY = {
    1: ("character", 11, "", ""),
    11: ("kitchen", None, "", ""),
    12: ("livingroom", None, "", ""),
    13: ("door", 11, "CAN_OPEN", "OPEN"),
    14: ("tv", 12, "HAS_SWITCH LOOKABLE", "OFF"),
    15: ("coffeetable", 11, "SURFACES", ""),
    16: ("kitchentable", 11, "SURFACES", ""),
    17: ("lime", 11, "GRABBABLE", ""),
    18: ("garbagecan", 11, "CAN_OPEN CONTAINERS", "CLOSED"),
    19: ("wallshelf", 12, "SURFACES", ""),
}
PROGPROMPT = '''\
Here is the plan:
```python
from actions import walk <obj>, grab <obj>, putin <obj> <obj>
objects = ['lime',
    'garbagecan']
def throw_away_lime():
\t"""Find it
\tand open(it)."""
\t# 0: find the lime
\twalk('kitchen')
\tassert('close' to 'lime')
\t\telse: find('lime')
\tgrab('lime')  # first
\tassert('lime' in 'hands')
\t\telse: find('lime')
\t\telse: grab('lime')
\tfind("garbagecan")
\tassert('garbagecan' is 'opened')
\telse:
\t\topen('garbagecan')
\tassert('garbagecan' is 'opened') else: open('garbagecan')
\tputin('lime', 'garbagecan')
\t# 5: Done
throw_away_lime()
```'''


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nodes = [
        {"id": node, "class_name": name, "category": None if room else "Rooms"}
        | {"properties": properties.split(), "states": states.split()}
        for node, (name, room, properties, states) in UNITY.items()
    ]
    edges = [
        {"from_id": node, "relation_type": "INSIDE", "to_id": room}
        for node, (_, room, _, _) in UNITY.items()
        if room
    ]
    Path("unity.json").write_text(json.dumps({"nodes": nodes, "edges": edges}))


def score(*rows, scene="unity.json", **options):
    rows = [row if isinstance(row, dict) else {"program": row} for row in rows]
    Path("plans.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return tiltyard.score_plans("plans.jsonl", scene=scene, **options)


def run(capsys, text, *flags):
    Path("plan.txt").write_text(text)
    status = main(["household", "run", "plan.txt", "--scene", "unity.json", *flags])
    return status, "".join(capsys.readouterr())


def spelt(plan):
    return [re.sub(r"[][<>]| \(1\)", "", str(step)) for step in parse_plan(plan).steps]


def test_every_command_takes_the_rules_from_the_scene(capsys):
    assert main(["household", "apartment", "apartment2", "-o", "copy.json"]) == 0
    assert main(["household", "apartment", "--seed", "77", "-o", "new.json"]) == 0
    older = json.loads(Path("unity.json").read_text())
    older["edges"] += [{"from_id": 13, "relation_type": "BETWEEN", "to_id": n} for n in (11, 12)]
    Path("older.json").write_text(json.dumps(older))
    wanted = dict.fromkeys(("apartment1", "copy.json", "new.json"), "strict")
    wanted |= {"unity.json": "v2", "older.json": "v1"}
    Path("walk.txt").write_text("[Walk] <kitchen> (1)")
    for scene, dialect in wanted.items():
        Path("task.json").write_text(json.dumps({"scene": scene, "goal": ["tv ON"]}))
        rows = score(["Walk to tv"], {"program": [], "setup": ["tv ON"]}, scene=scene)
        capsys.readouterr()
        main(
            ["household", "run", "walk.txt", "--scene", scene, "--json", "--final-graph", "e.json"]
        )
        rows += [json.loads(capsys.readouterr().out), *score(["Sleep"], scene="e.json")]
        assert {row["dialect"] for row in rows} == {dialect}, scene
        assert tiltyard.load_tasks("task.json")[0].content.dialect == dialect
    rows = tiltyard.build_dataset("walk.txt", "mixed", scene=wanted, state_lists=False)
    assert {row["scene"]: row["dialect"] for row in rows} == {
        scene.removesuffix(".json"): dialect for scene, dialect in wanted.items()
    }
    assert all(row["agrees"] for row in tiltyard.build_dataset("mixed", verify=True))


def test_a_unity_graph_is_told_by_any_of_its_marks():
    def dialect(nodes, edges):
        Path("saved.json").write_text(json.dumps({"nodes": nodes, "edges": edges}))
        return score(["Walk to lime"], scene="saved.json")[0]["dialect"]

    nodes, edges = json.loads(Path("unity.json").read_text()).values()
    box = {"center": [0, 0, 0], "size": [2, 0, 2]}
    tile = {"class_name": "floor", "category": "Floors", "bounding_box": box}
    assert dialect([*nodes, *(tile | {"id": n} for n in range(20, 26))], edges) == "v2"
    nodes = [node | {"prefab_name": "P"} for node in nodes]
    edges += [{"from_id": 13, "relation_type": "BETWEEN", "to_id": n} for n in (11, 12)]
    assert dialect(nodes, edges) == "v1"
    assert dialect(nodes, [e | {"to_id": 18} if e["from_id"] == 17 else e for e in edges]) == "v2"


def test_a_unity_graph_has_ways_between_its_rooms_except_under_v1():
    (usual,), (older,) = (score(["Walk to tv"], dialect=dialect) for dialect in (None, "v1"))
    assert usual["executable"] and usual["sensible"]
    assert older["reason"] == "no_path" and "use the dialect v2" in older["message"]


def test_a_dataset_that_is_added_to_keeps_its_rules():
    Path("walk.txt").write_text("[Walk] <kitchen> (1)")
    tiltyard.build_dataset("walk.txt", "out", scene="apartment1", dialect="v1")
    assert tiltyard.build_dataset("walk.txt", "out", scene="apartment2")[0]["dialect"] == "v1"


def test_rows_the_summary_and_the_page_say_what_is_sensible(capsys):
    twice = ["Walk to lime", "Grab lime", "Walk to tv", "Put lime in tv"]
    rows = score(["Walk to coffee table"], twice, ["Fly"], {"program": twice, "goal": []})
    found = [(row["executable"], row["sensible"]) for row in rows]
    assert found == [(True, True), (True, False), (False, False), (False, None)]
    score(["Walk to coffee table"], twice)
    flags = ["--scene", "unity.json", "-o", "out", "--no-prove"]
    assert main(["household", "score", "plans.jsonl", *flags]) == 0
    page = re.sub("<.*?>", "", Path("out/report.html").read_text("utf-8"))
    for text in (" ".join(each.split()) for each in (capsys.readouterr().out, page)):
        assert "Executable 100.0% 2 of 2 Sensible 50.0% 1 of 2" in text and "Rules: v2" in text


@pytest.mark.parametrize("bind", ["search", "prepare"])
@pytest.mark.parametrize("name", ["kitchen table", "kitchen_table", "KitchenTable"])
def test_a_scenes_own_class_beats_a_synonym(name, bind):
    plan = [
        "Walk to kitchen",
        "Walk to lime",
        "Grab lime",
        f"Walk to {name}",
        f"Put lime on {name}",
    ]
    goals = ("lime ON kitchentable", "lime ON coffee table", "lime ON table")
    rows = score(*({"program": plan, "goal": [goal]} for goal in goals), bind=bind)
    assert [row["goal_met"] for row in rows] == [True, False, True]
    shelf = {"program": ["Walk to wall shelf"], "goal": ["character CLOSE wall shelf"]}
    assert score(shelf, bind=bind)[0]["executable"]


@pytest.mark.parametrize("bind", [None, "ids"])
def test_names_without_ids_are_bound_and_ids_beside_them_kept(bind):
    carry = '{"WALK": "lime", "GRAB": ["lime"], "WALK": ["table"], "PUTBACK": ["lime", %s]}'
    places = ('"table"', '"table", "16"', '"table.15"', '"table", 14')
    plans = ({"program": carry % place, "goal": ["lime ON 16"]} for place in places)
    found = [(row["reason"], row["goal_met"]) for row in score(*plans, bind=bind)]
    assert found == [(None, True), (None, True), (None, False), ("class_mismatch", False)]


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        (["Task: A\nStep 1: Walk to tv", "[Walk] <tv> (14)\n[SwitchOn] <tv> (14)"], [1, 2]),
        (['{"WALK": ["tv"]}', '{"WALK": ["lime", "17"]}'], [1, 2]),
        ([["Walk to tv"], ["walk('tv')", "switchon('tv')"]], [1, 2]),
        ([{"id": "a", "program": ["Walk to tv"]}, "1. Walk to tv"], ["a", 2]),
        ({"lime": PROGPROMPT, "tv": ["go to the tv"]}, ["lime", "tv"]),
        (["[Walk] <tv> (14)\n", "[SwitchOn] <tv> (14)\n"], ["plans"]),
        (["go to the tv", "turn on the tv"], ["plans"]),
        ({"WALK": ["tv"], "SWITCHON": ["tv"]}, ["plans"]),
        ("def a():\n  walk('tv')\n\ndef b():\n  find('lime')", ["a", "b"]),
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_a_file_is_as_many_plans_as_it_holds(content, ids, indent, capsys):
    text = content if isinstance(content, str) else json.dumps(content, indent=indent)
    Path("plans.json").write_text(text)
    rows = tiltyard.score_plans("plans.json", scene="unity.json")
    assert [(row["id"], row["message"]) for row in rows] == [(each, None) for each in ids]
    assert run(capsys, text)[0] == (len(ids) > 1)


def test_a_damaged_list_of_plans_is_not_taken_for_one_plan():
    Path("plans.json").write_text('// two\n["1. Find tv\\n2. Find lime",\n"1. Find tv",\n]')
    with pytest.raises(tiltyard.InputError, match=r"plans\.json:[34]"):
        tiltyard.score_plans("plans.json", scene="unity.json")


@pytest.mark.parametrize("flags", ["", "--dialect v1", "--dialect strict", "--bind prepare"])
def test_recovery_steps_are_taken_only_where_an_assertion_fails(capsys, flags):
    row = json.loads(run(capsys, PROGPROMPT, "--json", *flags.split())[1])
    verbs = [step["action"].split()[0] for step in row["steps"]]
    assert verbs == ["[Walk]", "[Find]", "[Grab]", "[Find]", "[Open]", "[PutIn]"]
    assert row["executable"]


def test_a_failing_call_is_named_by_its_line(capsys):
    assert (
        "plan.txt:23: step 7 fails" in run(capsys, PROGPROMPT.replace("# 5: Done", "eat('tv')"))[1]
    )
    plan = "find('tv')\nassert({})\n  else: switchon('tv')\n  else: switchoff('tv')"
    for assertion, steps in ("'tv' is 'switchon'", 3), ("'tv' is not 'on'", 1), ("tv is warm", 3):
        assert len(json.loads(run(capsys, plan.format(assertion), "--json")[1])["steps"]) == steps


def test_the_manuals_progprompt_plan_meets_its_goal():
    page = (Path(__file__).parents[2] / "docs/household-plans.md").read_text("utf-8")
    plan = re.search(r"```python\n(def .*?)```", page, re.DOTALL)[1].replace("apple", "lime")
    assert score({"program": plan, "goal": ["lime INSIDE garbagecan"]})[0]["goal_met"]


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("walk(__import__('os').remove('unity.json'))", "syntax"),
        ("__import__('os').remove('unity.json')", "unknown_action"),
        ("grab('lime'", "syntax"),
        ("held = grab('lime')", "syntax"),
        ("for x in things:\n    grab(x)", "syntax"),
        ("if near('tv'): switchon('tv')", "syntax"),
        ("else: grab('lime')", "syntax"),
        ("fly('tv')", "unknown_action"),
        ("putin('lime')", "arity"),
        ("def a():\n  pass\ndef b():\n  pass", "syntax"),
    ],
)
def test_a_broken_call_is_neither_skipped_nor_run(line, kind):
    assert score(f"walk('tv')\n{line}")[0]["reason"] == kind and Path("unity.json").exists()


@pytest.mark.parametrize(
    ("step", "wordings"),
    [
        ("GRAB apple", "pick up the apple|Pick the apple up.|take an apple from the fridge"),
        ("GRAB apple", "get some apple|take the apple out of the bag|take the apple off the bed"),
        ("GRAB apple", "pick_up('apple')|pickup(apple)|agent.grab(“apple”);|1. `grab('apple')`"),
        ("SWITCHON light", "turn on the light|Turn the light on|turnOn('light')|turnon('light')"),
        ("SWITCHOFF tv", "turn off the TV|switch the tv off|shut off the tv|switch_off('tv')"),
        (
            "WALK living_room",
            "go to the living room|- head into the living room|goto('living room')",
        ),
        ("PUTBACK cup table", "place the cup on the table|put the cup down on top of the table"),
        ("PUTBACK cup table", "putback('cup', 'table')|puton('cup','table')|put(cup, table)"),
        ("PUTIN lime bin", "throw the lime in the bin|put the lime back into the bin"),
        ("PUTOBJBACK cup", "put the cup back|putback('cup')"),
        ("DROP cup", "put down the cup|put the cup down"),
        ("PUTON hat", "put your hat on|wear the hat|puton('hat')"),
        ("PUTOFF hat", "take the hat off|take off the hat"),
        ("PLUGOUT iron", "unplug the iron"),
        ("PLUGIN iron", "plug the iron in"),
        ("LIE bed", "lie down in the bed"),
        ("CUT bread", "slice the bread with a knife"),
        ("SLEEP", "go to sleep|sleep()"),
    ],
)
def test_everyday_verbs(step, wordings):
    for wording in wordings.split("|"):
        assert spelt(wording) == spelt([wording]) == [step], wording


def test_numbered_steps_may_share_a_line():
    assert spelt("1. find an apple, 2. pick up the apple, 3. done.") == ["FIND apple", "GRAB apple"]


def test_steps_may_be_joined_and_refer_to_each_other():
    plan = "Find the lime and pick it up. Go to the bin, open it, and then put it in it."
    assert spelt(plan) == ["FIND lime", "GRAB lime", "WALK bin", "OPEN bin", "PUTIN lime bin"]
    assert spelt(["grab the phone and watch"]) == ["GRAB phone_and_watch"]


def test_damaged_plans_are_read_or_refused():
    rng, pieces = (
        random.Random(0),
        re.findall(r"\w+|\W", PROGPROMPT + '{"GRAB": ["a", "7"]} put on'),
    )
    outcomes = set()
    for _ in range(600):
        start = rng.randrange(len(pieces))
        text = "".join(p if rng.random() < 0.9 else rng.choice(pieces) for p in pieces[start:])
        try:
            outcomes.add(bool(parse_plan(text).steps))
        except ProgramError as error:
            outcomes.add(error.kind)
    assert outcomes >= {True, "syntax", "unknown_action"}


def test_a_task_without_a_goal_is_scored_and_its_copy_is_a_source():
    Path("free.yaml").write_text("scene: apartment1\ngoal: Anything")
    plans = ["Walk to kitchen"], ["Fly to kitchen"]
    rows = score(*({"program": plan, "task": "free.yaml"} for plan in plans), output="out")
    assert [row["goal_met"] for row in rows] == [True, False]
    own, *copies = tiltyard.load_tasks(["free.yaml", "out/tasks"])
    assert [copy.id for copy in copies] == [own.id] * 2
