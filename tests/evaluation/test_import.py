import json
from pathlib import Path

import pytest
import toy_world

import tiltyard
from tiltyard.evaluation._store.store import Store
from tiltyard.runtime._output import lock_output

pytestmark = pytest.mark.usefixtures("unsupervised_walker")

HEADER = "episode,finalReward\n"
IMPORT = "import r.csv --tasks suite --agent unity -o out"


class MarkedWorld(toy_world.CorridorWorld):
    def pass_mark(self, task):
        return task.content.values.get("mark", 0)


@pytest.fixture
def suite(lab, monkeypatch):
    """The tasks a, b (with a pass mark of 2) and c (impossible)."""
    monkeypatch.setattr(toy_world, "CorridorWorld", MarkedWorld)
    lab.task("suite/a.yaml")
    lab.task("suite/b.yaml", mark=2)
    lab.task("suite/c.yaml", wall=1)
    lab.write("r.csv", HEADER + "a.yaml,[0.5]\nb,1.5\nb,2\nc,1\n")


def outcomes(lab, *fields):
    return [tuple(row[field] for field in fields) for row in lab.rows("export out")]


def contents():
    return {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}


def test_rows_become_episodes_with_proofs_and_a_report(lab, suite):
    status, out, err = lab.command(IMPORT)
    assert status == 0 and "Imported 4 of 4 rows." in err
    assert "3 tasks (2 solvable, 1 impossible), 4 episodes." in out and "75.0%" in out
    assert outcomes(lab, "task", "episode", "reward", "passed", "verdict", "steps") == [
        ("a", 0, 0.5, True, "solvable", None),
        ("b", 0, 1.5, False, "solvable", None),
        ("b", 1, 2.0, True, "solvable", None),
        ("c", 0, 1.0, True, "impossible", None),
    ]
    page = Path("out/report.html").read_text()
    assert "imported from r.csv" in page
    assert "FAULT" not in err and "fault in the prover" not in page and "unfinished" not in page


def test_a_pass_is_no_proof_and_skipped_proofs_can_be_made_later(lab, suite):
    assert {row["verdict"] for row in lab.rows(f"{IMPORT} --no-prove --json")} == {"unknown"}
    assert "2 solvable, 1 impossible" in lab.command(f"{IMPORT} --workers 2")[1]


@pytest.mark.parametrize(
    ("flag", "verdict"), [("--budget 1", "unknown"), ("--env max_steps=1", "impossible")]
)
def test_options_and_budget_reach_the_prover(lab, suite, flag, verdict):
    assert {row["verdict"] for row in lab.rows(f"{IMPORT} {flag} --json")} == {verdict}


def test_columns_win_over_the_flag_and_the_task(lab, suite):
    lab.write("r.csv", "Agent,passMark,arena_name,episode_reward\nppo,[1],b,1\n,,b,1\nppo,0,a,NA\n")
    status, _, err = lab.command(IMPORT)
    assert status == 0 and "counts as failed: line 4" in err
    assert outcomes(lab, "task", "agent", "passed", "error") == [
        ("a", "ppo", False, "No reward was recorded."),
        ("b", "ppo", True, None),
        ("b", "unity", False, None),
    ]


def test_errors_and_missing_rewards_are_failures(lab, suite):
    rows = ["1,", "1,None", "1,KeyError in /home/me/lab/agent.py", ",", "NaN,False"]
    lab.write("r.csv", "task,reward,error\n" + "".join(f"a,{row}\n" for row in rows))
    assert "40.0%" in lab.command(IMPORT)[1]
    assert outcomes(lab, "passed") == [(True,)] * 2 + [(False,)] * 3
    assert outcomes(lab, "error")[2] == ("KeyError in …/agent.py",)


@pytest.mark.parametrize(("errors", "passes"), [("0 1", [True, False]), ("1 0.25", [True, True])])
def test_numbers_are_errors_only_if_they_are_flags(lab, suite, errors, passes):
    lab.write("r.csv", "task,reward,error\n" + "".join(f"a,1,{x}\n" for x in errors.split()))
    assert [row["passed"] for row in lab.rows(f"{IMPORT} --json")] == passes


@pytest.mark.parametrize(
    "table", ["EpisodeNumber,FinalReward\n0,[1]\n1,[2]", "reward\n1\n2", "who,reward\nx,1\ny,2"]
)
def test_a_table_about_one_task_need_not_name_it(lab, suite, table):
    lab.write("r.csv", table)
    assert lab.command(IMPORT)[0] == 1
    rows = lab.rows("import r.csv --tasks suite/b.yaml --agent me -o out --json")
    assert [(row["task"], row["passed"]) for row in rows] == [("b", False), ("b", True)]


def test_rows_that_name_other_files_are_not_given_to_the_only_task(lab, suite):
    lab.write("r.csv", "level,reward\na.yaml,1\nb.yaml,2")
    rows = lab.rows("import r.csv --tasks suite/b.yaml --agent me -o out --json")
    assert [row["reward"] for row in rows] == [2]


@pytest.mark.parametrize("name", ["meta-llama/Llama-3", "llama3:8b"])
def test_a_models_name_is_an_agents(lab, suite, name):
    lab.write("r.csv", f"agent,task,reward\n{name}-it,a,1\n,a,1\n")
    assert lab.command(f"import r.csv --tasks suite --agent {name} -o out")[0] == 0
    assert sorted(outcomes(lab, "agent")) == [(name,), (f"{name}-it",)]
    assert lab.command(f"replay out --agent {name} --proof")[0] == 0


def test_an_import_takes_the_seed_that_a_suite_recorded(lab, suite):
    lab.write("suite/manifest.jsonl", '{"file": "a.yaml", "seed": 77}\n')
    assert lab.rows(f"{IMPORT} --json")[0]["seed"] == 77


def test_a_world_without_pass_marks_needs_the_column(lab):
    lab.task("suite/a.yaml")
    lab.write("r.csv", HEADER + "a,1\n")
    assert "Give line 2 one in a passMark column" in lab.command(IMPORT)[2]
    lab.write("r.csv", "episode,finalReward,passMark\na,-1.0500001,-1.05\n")
    assert lab.rows(f"{IMPORT} --json")[0]["passed"]


def test_every_unmatched_row_is_listed(lab, suite):
    lab.write("r.csv", HEADER + "a,1\n" + "".join(f"lost{n},1\n" for n in [*range(40), 0]))
    status, _, err = lab.command(IMPORT)
    assert status == 0 and "Imported 1 of 42 rows; 41 left out" in err
    assert "r.csv:3: 'lost0' (and line 43) matches no task" in err
    assert all(f"r.csv:{n + 3}: 'lost{n}'" in err for n in range(40))
    with pytest.warns(UserWarning, match="'lost39' matches no task"):
        rows = tiltyard.import_results("r.csv", "out", tasks="suite", agent="unity")
    assert rows == lab.rows("export out")


@pytest.mark.parametrize(
    ("table", "line", "message"),
    [
        (HEADER + "lost,1\n", IMPORT, "no row matches a task"),
        (HEADER + "a,1\nb,much\n", IMPORT, "r.csv:3: 'much' is not one finite number"),
        (HEADER + "0,1\n1,1\n", IMPORT, "holds only numbers"),
        (HEADER + "a,1\n", "import r.csv --tasks suite -o out", "with --agent"),
        (HEADER + "a,1\n", "import r.csv --agent unity -o out", "with --tasks"),
        (HEADER + "a,1\n", f"{IMPORT} --env max_step=1", "Did you mean 'max_steps'?"),
    ],
)
def test_bad_input_writes_nothing(lab, suite, table, line, message):
    lab.write("r.csv", table)
    status, _, err = lab.command(line)
    assert status == 1 and message in err
    assert not Path("out").exists()


@pytest.mark.parametrize("is_run_first", [True, False])
def test_imports_and_played_agents_share_a_run_in_either_order(lab, suite, is_run_first):
    run = "run suite -a walker --episodes 2 -o out"
    for line in [run, IMPORT][:: 1 if is_run_first else -1]:
        assert lab.command(line)[0] == 0
    rows = lab.rows("export out")
    seeds = {(row["task"], row["episode"], row["seed"]) for row in rows}
    assert (len(rows), len(seeds)) == (10, 6)
    assert lab.rows(f"{run} --json") == lab.rows(f"{IMPORT} --json") == rows
    assert "seed=0, not 1" in lab.command(f"{run} --seed 1")[2]
    with Store.open("out") as store:
        assert (store.count_planned(), len(list(store.proofs()))) == (10, 3)
    assert {step["agent"] for step in lab.rows("export out --steps")} == {"walker"}
    assert "no steps: unity" in lab.command("export out --steps --format csv")[2]
    assert "measured elsewhere" in lab.command("replay out --agent unity")[2]
    assert lab.command("replay out --agent unity --proof")[0] == lab.command("report out")[0] == 0
    assert "unfinished" not in Path("out/report.html").read_text()


def test_an_import_takes_the_runs_settings(lab, suite):
    lab.command("run suite -a walker --seed 7 --env max_steps=2 -o out")
    rows = lab.rows("import r.csv --agent unity -o out --json")
    assert {row["verdict"] for row in rows} == {"impossible"}
    assert len({row["seed"] for row in rows if row["task"] == "a"}) == 1


def test_a_suite_is_paired_with_the_template_that_was_run(lab, suite):
    lab.command(f"run {lab.template()} -a walker -o out")
    lab.command("gen walls.yaml -o walls")
    lab.write("r.csv", HEADER + "00002_far.yaml,1\na,1\n")
    status, _, err = lab.command(f"{IMPORT} --tasks walls")
    assert status == 0 and "'a' is a task that the run does not hold" in err
    assert ("walls/00002_far", "unity") in outcomes(lab, "task", "agent")


def test_labels_and_a_table_that_gains_rows(lab, suite):
    lab.write("labels.csv", "task,skill\na,walking\n")
    line = f"{IMPORT} --labels labels.csv"
    assert lab.rows(f"{line} --json")[0]["labels"]["skill"] == "walking"
    assert "Imported 0 of 4 rows; 4 there already." in lab.command(line)[2]
    lab.write("r.csv", Path("r.csv").read_text() + "a,-1\n")
    assert "Imported 1 of 5 rows" in lab.command(line)[2]


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        ("new,a,1\nunity,a,0.5\nunity,b,1.5\nunity,b,2\nunity,c,9", "", "episode 0 of c"),
        ("unity,a,0.5", "", "unity has other results here"),
        ("new,a,1\nwalker,a,1", "", "walker is an agent that the run plays"),
        ("unity,a,0.5", "--env max_steps=5", "max_steps=12, not 5"),
        ("new,a,1", "--seed 3", "seed=0, not 3"),
        ("new,a,1", "--labels labels.csv", "skill=None, not walking"),
    ],
)
def test_other_data_is_refused_and_nothing_is_added(lab, suite, rows, flags, message):
    lab.command("run suite -a walker -o out")
    lab.command(IMPORT)
    lab.write("labels.csv", "task,skill\na,walking\n")
    lab.write("r.csv", f"agent,task,reward\n{rows}\n")
    before = contents()
    status, _, err = lab.command(f"{IMPORT} {flags}")
    assert status == 1 and message in err
    assert contents() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("suite -a unity=walker", "unity: imported there"), ("suite/a.yaml -a walker", "b (from")],
)
def test_a_run_that_does_not_fit_the_import_is_refused(lab, suite, arguments, message):
    lab.command(IMPORT)
    status, _, err = lab.command(f"run {arguments} -o out")
    assert status == 1 and message in err


def test_a_folder_in_use_or_with_anothers_report_is_refused(lab, suite):
    with lock_output(Path("out")):
        assert "another run is writing" in lab.command(IMPORT)[2]
    lab.write("out/report.html", "mine")
    assert lab.command(IMPORT)[0] == 1
    assert Path("out/report.html").read_text() == "mine"


def test_interrupted_proofs_are_finished_by_repeating(lab, suite, monkeypatch):
    def interrupted(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(MarkedWorld, "solve", interrupted)
        assert lab.command(IMPORT)[0] == 130
    assert outcomes(lab, "verdict") == [("unknown",)] * 4
    assert json.loads(lab.command(f"{IMPORT} --json")[1].splitlines()[0])["verdict"] == "solvable"
