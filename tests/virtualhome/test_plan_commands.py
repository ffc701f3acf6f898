"""`tiltyard household run` and `score`, as a user types them."""

import json
import re
import shutil
from pathlib import Path

import pytest
from household_data import change_of, with_delta

import tiltyard
from tiltyard.cli._main import main
from tiltyard.evaluation._store.store import Store
from tiltyard.virtualhome._plans.parsing import parse_plan
from tiltyard.virtualhome._plans.scoring import PlanScorer
from tiltyard.worlds.household._eai import GOAL_FILE
from tiltyard.worlds.household._graph import graph_from_json, read_graph
from tiltyard.worlds.household._program import ProgramError

NODES = {
    1: ("dining_room", "", ""),
    10: ("character", "", ""),
    20: ("freezer", "CAN_OPEN CONTAINERS", "CLOSED"),
    30: ("milk", "GRABBABLE DRINKABLE", ""),
    40: ("bedroom", "", ""),
    50: ("light", "HAS_SWITCH", "ON"),
    51: ("light", "HAS_SWITCH", "OFF"),
    60: ("doorjamb", "", "OPEN"),
}
EDGES = [
    *((node, "INSIDE", 1) for node in (10, 20, 30, 60)),
    *((node, "INSIDE", 40) for node in (50, 51)),
    *((30, "INSIDE", 20), (60, "BETWEEN", 1), (60, "BETWEEN", 40)),
]
SCENE = {
    "nodes": [
        {
            "id": node,
            "class_name": name,
            "category": "Rooms" if name.endswith("room") else None,
            "properties": properties.split(),
            "states": states.split(),
        }
        for node, (name, properties, states) in NODES.items()
    ],
    "edges": [{"from_id": a, "relation_type": relation, "to_id": b} for a, relation, b in EDGES],
}
WALK, OPEN, CLOSE = (f"[{verb}] <freezer> (20)" for verb in ("Walk", "Open", "Close"))
FIND, GRAB, DRINK = (f"[{verb}] <milk> (30)" for verb in ("Find", "Grab", "Drink"))
FETCH = [WALK, OPEN, FIND, GRAB]
GOAL = {
    "goal": [
        {"id": 20, "class_name": "freezer", "state": "OPEN"},
        {"from_id": 10, "relation_type": "HOLDS_RH", "to_id": 30},
    ],
    "actions": ["DRINK|EAT"],
}


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")


@pytest.fixture
def household(tmp_path, monkeypatch, capsys):
    """Return a function from a command line to its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "120")
    write("scene.json", SCENE)
    return lambda line: (main(["household", *line.split()]), *capsys.readouterr())


@pytest.fixture
def run(household):
    def run(steps, flags=""):
        write("p.txt", "\n".join(steps))
        return household(f"run p.txt --scene scene.json {flags}")

    return run


@pytest.fixture
def score(household):
    """Return a function from plans to their rows. Its `summary` is the last one, unspaced."""

    def score(plans, flags="--scene scene.json", name="plans.jsonl"):
        rows = [{"program": plan} if isinstance(plan, list) else plan for plan in plans]
        write(name, "\n".join(row if isinstance(row, str) else json.dumps(row) for row in rows))
        status, out, err = household(f"score {name} --json {flags}")
        rows = [json.loads(line) for line in out.splitlines()]
        is_unscored = any(row["kind"] in ("bad input", "undecided") for row in rows)
        assert rows and status == is_unscored, err
        score.summary = " ".join(err.split())
        return rows

    return score


def verdicts(rows):
    return [(row["executable"], row["step"], row["reason"]) for row in rows]


def test_run_tells_each_effect_and_writes_the_graphs(run):
    for _ in range(2):  # its own files may be replaced
        status, out, err = run(FETCH, "--final-graph out/final.json --state-list states.json")
        assert status == 0 and "node ids" in err
    assert f"2. {OPEN}" in out and "open" in out.split(OPEN)[1].split(FIND)[0].lower()
    graphs = list(
        map(graph_from_json, json.loads(Path("states.json").read_text())["graph_state_list"])
    )
    assert [graph.nodes[20].states for graph in graphs] == [{"CLOSED"}] * 2 + [{"OPEN"}] * 3
    assert graphs[0] == graph_from_json(SCENE) and graphs[-1] == read_graph(Path("out/final.json"))
    assert (10, "HOLDS_RH", 30) in graphs[-1].edges


def test_run_says_where_and_why_a_program_fails(run):
    status, out, _ = run(["Title", "Description", "", "", WALK, FIND, GRAB])
    assert status == 1 and "p.txt:7: step 3 fails (enclosed)" in out and "open" in out
    status, out, _ = run([WALK, FIND, GRAB], "--json")
    row = json.loads(out)
    assert verdicts([row]) == [(False, 3, "enclosed")]
    assert [step["action"] for step in row["steps"]] == [WALK, FIND]
    status, out, err = run([WALK, "[Opne] <freezer> (20)", "[Grab]"])
    assert (status, out) == (1, "") and "p.txt:2:" in err and "p.txt:3:" in err


@pytest.mark.parametrize("target", ["scene.json", "p.txt", "notes.json", "."])
def test_run_replaces_no_file_of_the_users(run, target):
    write("notes.json", '{"nodes": []}')
    status, _, err = run(FETCH, f"--final-graph {target}")
    assert status == 1 and "another" in err
    assert (
        Path("notes.json").read_text() == '{"nodes": []}'
        and json.loads(Path("scene.json").read_text()) == SCENE
    )


@pytest.mark.parametrize(
    ("steps", "flags", "bind", "reason"),
    [
        (["[Walk] <dining_room> (1)", "[Walk] <fridge> (1)"], "", "search", None),
        (["[Walk] <light> (1)", "[SwitchOn] <light> (1)"], "", "search", None),
        (["[Walk] <light> (1.50)", "[SwitchOn] <light> (1.50)"], "", "ids", "wrong_state"),
        ([WALK, "[Find] <milk> (31)"], "", "ids", "unknown_node"),
        ([WALK, "[Find] <milk> (1)"], "", "ids", "class_mismatch"),
        (["[Walk] <freezer> (999)"], "", "ids", "unknown_node"),
        (["[Walk] <freezer> (999)"], "--bind search", "search", None),
        (["[Walk] <freezer> (1)"], "--bind ids", "ids", "class_mismatch"),
        (["[Walk] <shoes> (1)", "[PutOff] <shoes> (1)"], "--bind prepare", "prepare", None),
        (["Task: Cool off", "Step 1: Walk to fridge", "Step 2: Open fridge"], "", "search", None),
        ([WALK, OPEN, GRAB], "", "ids", "unbound"),
        ([WALK, OPEN, GRAB], "--dialect v2", "ids", None),
        ([f"<char1> {WALK}"], "", "ids", "unknown_node"),
    ],
)
def test_the_way_of_binding_is_what_the_numbers_suggest(run, steps, flags, bind, reason):
    status, out, err = run(steps, f"--json {flags}")
    row = json.loads(out)
    assert (row["bind"], row["reason"], status) == (bind, reason, int(reason is not None))
    assert ("Reading the numbers" in err) == ("--bind" not in flags and "<" in steps[0])


def test_a_prefix_picks_the_agent(run):
    twin = {"id": 11, "class_name": "character"}
    inside = {"from_id": 11, "relation_type": "INSIDE", "to_id": 1}
    write("scene.json", {"nodes": [*SCENE["nodes"], twin], "edges": [*SCENE["edges"], inside]})
    _, out, _ = run([f"<char1> {step}" for step in FETCH], "--json")
    assert [11, "HOLDS_RH", 30] in json.loads(out)["change"]["add"]
    _, out, _ = run([f"<char1> {step}" for step in FETCH], "--json --bind prepare")
    assert [11, "HOLDS_RH", 30] in json.loads(out)["change"]["add"]


def test_rows_have_verdicts_goals_and_net_changes(score):
    plans = [[*FETCH, DRINK], FETCH, [WALK, OPEN, OPEN], ["[Fly]"]]
    rows = score(
        [{"id": f"p{n}", "program": plan, "goal": GOAL} for n, plan in enumerate(plans)]
        + [{"id": 7, "program": f"{WALK}\n{OPEN}\n{CLOSE}"}],
        "--scene scene.json --changes",
    )
    assert rows[-1] == {
        **{"id": 7, "executable": True, "step": None, "reason": None, "goal_met": None},
        **{
            "change": {"add": [[10, "CLOSE", 20], [20, "CLOSE", 10]]},
            "message": None,
            "kind": None,
        },
        **{"dialect": "v1", "sensible": True},
    }
    assert [row["goal_met"] for row in rows[:4]] == [True, False, False, False]
    assert verdicts(rows[2:4]) == [(False, 3, "wrong_state"), (False, 1, "unknown_action")]
    assert rows[2]["change"]["states"] == {"20": ["OPEN"]} and rows[3]["change"] == {}
    for line in (
        "Executable 60.0% 3 of 5",
        "Whole goal met 25.0% 1 of 4",
        "State goals met 75.0% 3 of 4",
        "Relation goals met 50.0% 2 of 4",
        "Action goals met 25.0% 1 of 4",
        "additional step wrong_state 1",
    ):
        assert line in score.summary


def test_failures_are_sorted_into_kinds(score):
    kinds = {
        "parsing": ["[Walk] <freezer>"],
        "unknown name or action": ["[Walk] <hoverboard> (1)"],
        "argument count": ["[Walk]"],
        "affordance": [WALK, "[Grab] <freezer> (20)"],
        "additional step": [WALK, CLOSE],
        "missing step": [WALK, FIND, GRAB],
        "wrong order": [WALK, OPEN, FIND, CLOSE, GRAB],
    }
    rows = score([{"program": plan, "goal": ["freezer OPEN"]} for plan in kinds.values()])
    assert [row["kind"] for row in rows] == list(kinds)
    assert "State goals met 0.0% 0 of 7" in score.summary  # sorting left each scene as it ended


def test_one_malformed_plan_is_one_failed_row(score):
    write("broken.json", "{")
    bad = {
        '{"id": "cut", "program": [': "bad_row",
        "[1, 2]": "bad_row",
        '{"id": NaN}': "bad_row",
        '{"program": 3}': "syntax",
        '{"program": "[Sleep]", "scene": "absent.json"}': "bad_scene",
        '{"program": "[Sleep]", "scene": "broken.json"}': "bad_scene",
        '{"program": "[Sleep]", "scene": "a\\u0000b"}': "bad_scene",
        '{"program": "[Sleep]", "scene": 3}': "bad_scene",
        f'{{"program": "[Sleep]", "scene": "{"x" * 5000}.json"}}': "bad_scene",
    }
    rows = score([row for line in bad for row in (line, FETCH)])
    assert [row["reason"] for row in rows[::2]] == list(bad.values())
    assert all(row["executable"] is False and row["message"] for row in rows[::2])
    assert verdicts(rows[1::2]) == [(True, None, None)] * len(bad)
    assert [row["id"] for row in rows] == list(range(1, 2 * len(bad) + 1))
    assert "plans.jsonl:1:" in rows[0]["message"]


def test_fences_comments_and_commas_are_not_rows(score):
    rows = score(["```json", "# two plans", json.dumps({"program": FETCH}) + ",", "", FETCH, "```"])
    assert [(row["id"], row["executable"]) for row in rows] == [(3, True), (5, True)]


def test_a_prepared_plan_that_forgets_an_object_misses_its_goal(score):
    fetch = ["Walk to cup", "Grab cup"]
    plans = [{"program": steps, "goal": ["character HOLDS cup"]} for steps in (fetch, [WALK], [])]
    rows = score(plans, "--scene scene.json --bind prepare")
    found = [(row["reason"], row["goal_met"]) for row in rows]
    assert found == [(None, True), (None, False), ("no_steps", False)]


def test_the_examples_in_the_manual_run(household):
    page = (Path(__file__).parents[2] / "docs/household-plans.md").read_text("utf-8")
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL))
    write("tv.txt", blocks["text"])
    write("plans.jsonl", blocks["json"])
    results = [household(line.split(" ", 2)[2]) for line in blocks["sh"].splitlines()]
    assert [status for status, _, _ in results] == [0, 0] and "hasty: step 2" in results[1][1]


def test_nothing_to_score_is_an_error(household):
    write("empty.jsonl", "\n")
    write("plans.jsonl", {"program": FETCH})
    assert household("score empty.jsonl")[0] == 1
    status, out, _ = household("score plans.jsonl")
    assert status == 1 and "--scene" in out
    assert household("score plans.jsonl --scene absent.json")[:2] == (1, "")


def test_a_scene_is_looked_for_beside_the_plans_first(score):
    opened = json.dumps(SCENE).replace('["CLOSED"]', '["OPEN"]')
    write("sub/scene.json", opened)
    write("here.json", SCENE)
    plans = [{"program": FETCH, "scene": name} for name in ("scene.json", "here.json", "here.json")]
    rows = score(plans, "", "sub/plans.jsonl")
    assert [row["reason"] for row in rows] == ["wrong_state", None, None]


def test_a_search_out_of_budget_is_not_a_no(score, run):
    steps = ["[Walk] <light> (1)", "[SwitchOn] <light> (1)"]
    plans = [{"program": steps, "goal": ["light ON"]}, FETCH]
    rows = score(plans, "--scene scene.json --budget 1")
    assert verdicts(rows)[0] == (None, None, "budget") and rows[0]["goal_met"] is None
    assert "50.0% to 100.0% 1 of 1" in score.summary and "Raise --budget" in score.summary
    assert "Undecided" in run(steps, "--budget 1")[1]


def test_likeness_is_to_the_nearest_reference(score, caplog):
    english = "Task: T\nStep 1: Walk to freezer\nStep 2: Open freezer\nStep 3: Fold towel"
    rows = score(
        [
            {"program": FETCH, "references": [[GRAB], english]},
            {"program": english, "references": [english, "no steps"]},
            {"program": "no steps", "references": [FETCH]},
            {"program": [WALK, GRAB], "references": FETCH},
            FETCH,
        ]
    )
    assert [row.get("likeness") for row in rows] == [0.5, 1, 0, 0.5, None]
    assert "Likeness to references 0.500 mean of 4" in score.summary
    assert "reference 2 of 2 is left out" in caplog.text


def test_text_files_and_json_lists_are_plans_too(household):
    write("zsp.txt", "Task: Cool\nStep 1: Walk to fridge\n\nTask: Fail\nStep 1: Stand up\n")
    write("one.txt", "\n".join(FETCH))
    write("list.json", json.dumps([{"id": "x", "program": FETCH}, 5], indent=1))
    status, out, _ = household("score zsp.txt one.txt list.json --scene scene.json --json")
    found = [(row["id"], row["reason"]) for row in map(json.loads, out.splitlines())]
    assert found == [
        ("Cool", None),
        ("Fail", "not_seated"),
        ("one", None),
        ("x", None),
        (2, "bad_row"),
    ]
    status, out, _ = household("score zsp.txt --scene scene.json")
    assert status == 0 and "Fail: step 1, not_seated" in out and "50.0%" in out


def test_eai_outputs_get_their_goals_and_scenes(household):
    graphs = (
        "eai/data/init_and_final_graphs/TrimmedTestScene{}_graph/results_intentions_march-13-18"
    )
    write(f"{graphs.format(1)}/file1_1.json", {"init_graph": SCENE, "final_graph": None})
    write(f"{graphs.format(2)}/file2_1.json", {"init_graph": SCENE})
    output = """```json
    {"FIND": ["freezer", "20"], "OPEN": ["freezer", "20"], "FIND": ["milk", "30"],
     "GRAB": ["milk", "30"], "DRINK": ["milk", "30"]}```"""
    write("m_outputs.json", [{"identifier": name, "llm_output": output} for name in ("1_1", "2_1")])
    status, _, err = household("score m_outputs.json --eai eai")
    assert status == 1 and GOAL_FILE in err
    write(f"eai/resources/{GOAL_FILE}", {"scene_1": {"Drink": {"1_1": {"vh_goal": GOAL}}}})
    status, out, _ = household("score m_outputs.json --eai eai --json")
    rows = [
        (row["id"], row["reason"], row["goal_met"]) for row in map(json.loads, out.splitlines())
    ]
    assert status == 1 and rows == [("1_1", None, True), ("2_1", "bad_scene", None)]


def test_an_empty_goal_is_kept_only_if_it_is_eais(household):
    empty = {"actions": [], "goal": []}
    write("eai/file1_1.json", {"init_graph": SCENE})
    write(f"eai/{GOAL_FILE}", {"scene_1": {"Idle": {"1_1": {"vh_goal": empty}}}})
    plan = {"id": "1_1", "program": '{"FIND": ["freezer", "20"]}'}
    write("plans.json", [plan, plan | {"goal": empty}])
    out = household("score plans.json --eai eai --json")[1]
    eais, own = map(json.loads, out.splitlines())
    assert (eais["reason"], eais["goal_met"]) == (None, True)
    assert "the goal is empty" in own["message"]


def test_scores_make_a_run_that_can_be_replayed(score, household):
    plans = [
        {"id": "../good", "program": [*FETCH, DRINK], "goal": GOAL},
        {"id": "short", "program": FETCH, "goal": GOAL},
        {"id": "short", "program": [WALK, FIND, GRAB], "goal": GOAL},
        {"id": "prose", "program": "no", "goal": GOAL},
        {"id": "free", "program": FETCH},
        "not JSON",
    ]
    for _ in range(2):
        assert len(score(plans, "--scene scene.json -o out")) == len(plans)
    with Store.open("out") as store:
        episodes = list(store.episodes())
        assert [entry.labels["outcome.failure"] for entry in store.entries()] == [
            *("none", "goal missed", "missing step", "parsing", "none")
        ]
        assert {proof.verdict.kind for proof in store.proofs()} == {"solvable"}
    assert [episode.passed for episode in episodes] == [True, False, False, False, True]
    assert episodes[2].actions == (WALK, FIND, GRAB) and episodes[2].agent == "plans"
    assert [(row["ending_cause"], row["is_fatal"]) for row in tiltyard.export("out")] == [
        ("passed", False),
        ("the plan misses the goal", True),
        ("the plan cannot be executed (missing step)", True),
        ("agent's error", False),
        ("passed", False),
    ]
    assert len(list(Path("out/tasks").rglob("*.yaml"))) == 5 and Path("out/report.html").exists()
    assert main(["replay", "out", "--task", "short~2", "-o", "short.gif"]) == 0
    write("plans.jsonl", plans[0])
    status, _, err = household("score plans.jsonl --scene scene.json -o out")
    assert status == 1 and "another output" in err


def write_many_plans():
    write("t.json", {"scene": "scene.json", "goal": ["freezer OPEN"]})
    write("own.json", SCENE)
    starts = [{"goal": GOAL}, {"scene": "own.json"}, {"task": "t.json"}, {"setup": "freezer OPEN"}]
    rows = [{"program": FETCH[: n % 5], **starts[n % 4]} for n in range(39)]
    write("plans.jsonl", "\n".join([*map(json.dumps, rows), "not JSON"]))


def test_the_function_gives_the_commands_rows_on_any_number_of_workers(household):
    write_many_plans()
    _, out, _ = household("score plans.jsonl --scene scene.json --changes --json")
    rows = tiltyard.score_plans("plans.jsonl", scene=Path("scene.json"), changes=True, workers=2)
    assert rows == list(map(json.loads, out.splitlines())) and len(rows) == 40
    with pytest.raises(tiltyard.InputError, match="Did you mean 'search'"):
        tiltyard.score_plans(["plans.jsonl"], bind="serch")


def test_scoring_resumes_and_notices_an_edited_scene(household, monkeypatch):
    write_many_plans()
    line = "score plans.jsonl --scene scene.json --no-prove --json -o"
    whole = household(f"{line} whole")[1]
    done, limit, do = [], 16, PlanScorer.do

    def do_some(self, job):
        if len(done) == limit:
            raise KeyboardInterrupt
        done.extend(job)
        return do(self, job)

    monkeypatch.setattr(PlanScorer, "do", do_some)
    assert household(f"{line} out")[0] == 130
    assert "seed=0, not 1" in household(f"{line} out --seed 1")[2]
    shutil.copytree("out", "edited")
    limit = None
    assert household(f"{line} out")[:2] == (1, whole) and len(done) == 40
    with Store.open("out") as resumed, Store.open("whole") as other:
        assert list(resumed.episodes()) == list(other.episodes())
    write("own.json", json.dumps(SCENE).replace('["CLOSED"]', '["OPEN"]'))
    assert household(f"{line} edited")[1] == household(f"{line} fresh")[1] != whole


def test_a_run_stores_each_scene_once_and_its_tasks_can_be_moved(score):
    plans = [
        {"id": "a", "program": FETCH, "goal": GOAL},
        {"id": "deep/er/b", "program": [WALK], "goal": ["freezer OPEN"]},
        {"id": "c", "program": [WALK], "setup": ["freezer OPEN"], "goal": GOAL},
    ]
    score(plans, "--scene scene.json -o out --no-prove")
    assert len(list(Path("out/tasks/scenes").iterdir())) == 2
    files = [Path("out/results.sqlite"), *Path("out/tasks").rglob("*.yaml")]
    assert not any(b"doorjamb" in file.read_bytes() for file in files)
    write("a.json", {"scene": SCENE, "goal": GOAL})
    with Store.open("out") as store:
        ids = {entry.name: store.task(entry.task_id).id for entry in store.entries()}
    assert ids["a"] == tiltyard.load_tasks("a.json")[0].id
    tiltyard.run(Path("out/tasks").rename("moved"), "random", "again", prove=False)
    assert {task.id for task in tiltyard.load_tasks("again/tasks")} == set(ids.values())
    assert len(list(Path("again/tasks/scenes").iterdir())) == 2


@pytest.mark.parametrize("seed", [0, 1])
def test_prepared_programs_end_as_they_do_upstream(shared, score, seed):
    folder = shared / "household"
    lines = (folder / "vectors/user_cases.jsonl").read_text("utf-8").splitlines()
    cases = [json.loads(line) for line in lines]
    plans = [
        {
            "program": case["program"],
            "scene": str(folder / "scenes/TrimmedTestScene1_graph.json.gz"),
        }
        for case in cases
    ]
    Path("resources").symlink_to(folder / "resources")
    for resources in ("--resources resources", ""):
        rows = score(plans, f"--bind prepare --seed {seed} {resources}")
        found = [f"{row['reason']} at {row['step']}" if row["reason"] else "ok" for row in rows]
        assert found == [
            case["v1"][0].replace("raises KeyError", "unknown_class at 1") for case in cases
        ]


def test_released_programs_meet_their_goals(reference, score):
    scene, plans, finals = reference.graph("TrimmedTestScene1_graph"), [], []
    for row in reference.rows("released")[::40]:
        write(f"{len(plans)}.json", with_delta(scene.copy(), row["init"]).to_json())
        plans.append(
            {"program": row["text"], "scene": f"{len(plans)}.json", "goal": row.get("goal")}
        )
        finals.append((True, row.get("goal") and True, change_of(row["final"])))
    rows = score(plans, "--changes")
    assert [
        (row["executable"], row["goal_met"], change_of(row["change"])) for row in rows
    ] == finals


def test_no_numbered_step_is_lost():
    assert len(parse_plan(" Walk to fridge\nStep 2: Open fridge").steps) == 2
    assert len(parse_plan("Here you are\nStep 1: Open fridge").steps) == 1
    with pytest.raises(ProgramError, match="line 2"):
        parse_plan("Step 1: [Walk] <fridge> (1)\nStep 2: Grab fridge")


@pytest.mark.parametrize(
    ("fields", "reason", "words"),
    [
        ({"goal": ["freezer OPENED"]}, "bad_goal", "Did you mean 'OPEN'"),
        ({"goal": ["milk INSDE freezer"]}, "bad_goal", "Did you mean 'INSIDE'"),
        ({"goal": ["frezer OPEN"]}, "bad_goal", "freezer"),
        ({"goal": {"goal": [], "action": ["EAT"]}}, "bad_goal", "Did you mean 'actions'"),
        ({"goals": ["freezer OPEN"]}, "bad_row", "Did you mean 'goal'"),
        ({"goal": [], "Goal": ["freezer OPEN"]}, "bad_row", "the same key"),
        ({"goal": []}, "bad_goal", "empty"),
        ({"goal": {}}, "bad_goal", "empty"),
        ({"goal": ""}, "bad_goal", "goal"),
        ({"setups": ["freezer OPEN"]}, "bad_row", "Did you mean 'setup'"),
        ({"setup": ["freezer OPENED"]}, "bad_setup", "Did you mean 'OPEN'"),
        ({"task": "Fetch the milk"}, "bad_task", "neither a file"),
        ({"task": "t.yaml", "goal": ["freezer OPEN"]}, "bad_task", "already gives the goal"),
    ],
)
def test_a_row_that_cannot_be_read_as_meant_is_never_a_pass(score, fields, reason, words):
    good = {"id": "good", "program": [WALK], "model": "m", "scene_id": 3, "num_steps": 1}
    rows = score([good, good | fields], "--scene scene.json -o out --no-prove")
    assert [(row["reason"], row["kind"]) for row in rows] == [(None, None), (reason, "bad input")]
    assert rows[1]["message"].startswith("plans.jsonl:2: ") and words in rows[1]["message"]
    assert "plans.jsonl:2: " in score.summary and "Executable 50.0% to 100.0%" in score.summary
    with Store.open("out") as store:
        assert [entry.name for entry in store.entries()] == ["good"]
    assert "leave out 1 input that could not be read: plans.jsonl:2" in page_text("out")


def page_text(folder):
    return " ".join(re.sub("<.*?>", "", Path(folder, "report.html").read_text("utf-8")).split())


def test_a_resumed_report_forgets_a_bad_row_that_was_deleted(score):
    for plans in [FETCH, "not JSON"], [FETCH]:
        score(plans, "--scene scene.json -o out --no-prove")
        assert ("could not be read" in page_text("out")) == (len(plans) == 2)
    with Store.open("out") as store:
        assert store.about()["command"][:3] == ["tiltyard", "household", "score"]


@pytest.mark.parametrize(
    "fields",
    [
        '"goal": ["freezer OPEN"], "goal": ["freezer CLOSED"]',
        '"goal": ["freezer OPEN"], "goal": null',
        '"goal": {"goal": ["freezer OPEN"], "goal": ["freezer CLOSED"]}',
    ],
)
@pytest.mark.parametrize("form", ["{}\n{}", "[{},\n{}]"])
def test_a_repeated_key_is_bad_input(score, fields, form):
    rows = score([form.format(json.dumps({"program": WALK}), f'{{"program": "{WALK}", {fields}}}')])
    assert [row["reason"] for row in rows] == [None, "bad_row"]
    assert rows[1]["message"] == "plans.jsonl:2: the key 'goal' is given twice. Keep one."


def test_a_row_without_a_goal_is_noticed_among_rows_with_goals(score):
    extras = [{"goal": GOAL, "task_id": 1}, {"goal_conditions": GOAL}, {"task_id": 2, "idx": 2}]
    plans = [{"program": FETCH, **extra} for extra in extras]
    rows = score(plans)
    assert [row["reason"] for row in rows] == [None, "bad_row", None]
    assert "'goal_conditions'" in rows[1]["message"] and "No goal in 1 row" in score.summary
    assert not any(row["reason"] for row in score(plans[1:])) and "No goal" not in score.summary


def test_a_bad_row_of_a_json_list_is_named_by_its_line(household):
    write("list.json", json.dumps([{"program": WALK}, {"program": WALK, "goals": []}], indent=1))
    assert "list.json:5: there is no key 'goals'" in household("score list.json")[1]


def test_a_rows_setup_and_task_are_honoured(score):
    task = {"scene": "scene.json", "setup": ["freezer OPEN"], "goal": ["freezer CLOSED"]}
    write("t.json", {**task, "max_steps": 2})
    plans = [
        {"program": [WALK, OPEN], "setup": ["freezer OPEN"]},
        [WALK, OPEN],
        *({"program": steps, "task": "t.json"} for steps in ([WALK, CLOSE], [WALK], [WALK] * 3)),
        {"program": [WALK, OPEN, GRAB], "dialect": "v2"},
    ]
    rows = score(plans, "--scene scene.json -o out --no-prove")
    assert [row["reason"] for row in rows] == ["wrong_state", None, None, None, "max_steps", None]
    assert [row["goal_met"] for row in rows[2:5]] == [True, False, False]
    with Store.open("out") as store:
        assert list(store.entries())[2].task_id == tiltyard.load_tasks("t.json")[0].id
    assert score(plans[:2], "--scene scene.json --bind prepare")[0]["reason"] == "bad_setup"


def test_a_models_errors_are_failed_episodes(score, household):
    failures = [{"program": None}, {"program": ""}, {"program": "Sorry."}, {"error": "429"}, {}]
    plans = [{"goal": ["freezer OPEN"], **row} for row in ({"program": FETCH}, *failures)]
    score(plans, "--scene scene.json -o out --no-prove")
    for measure in "Executable", "Whole goal met", "State goals met":
        assert f"{measure} 16.7% 1 of 6" in score.summary
    with Store.open("out") as store:
        found = [(episode.passed, bool(episode.error)) for episode in store.episodes()]
    assert found == [(True, False)] + [(False, True)] * 5
    write("none.jsonl", "\n".join(map(json.dumps, plans[1:])))
    status, out, err = household("score none.jsonl --scene scene.json")
    assert status == 1 and "0 of 5" in out and "No plan has a valid step" in err


def test_a_graph_is_written_only_as_json_and_never_over_an_edit(run, household):
    assert run(FETCH, "--final-graph end.png")[0] == household("apartment -o a.json.gz")[0] == 1
    assert not Path("end.png").exists() and not Path("a.json.gz").exists()
    assert run(FETCH, "--final-graph end.json")[0] == 0
    assert household("apartment end.json -o end.json")[0] == 1
    write("end.json", edited := Path("end.json").read_text().replace("milk", "juice"))
    assert run(FETCH, "--final-graph end.json")[0] == 1 and Path("end.json").read_text() == edited
