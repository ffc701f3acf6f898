import re
import shlex
import shutil
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest
from gymnasium.spaces import Discrete
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import tiltyard
from tiltyard.cli._demo import TEMPLATES
from tiltyard.cli._main import main
from tiltyard.evaluation._runs.request import Request
from tiltyard.evaluation._runs.study import plan
from tiltyard.evaluation._store.store import Store

pytestmark = pytest.mark.usefixtures("unsupervised_walker")

STUDY = """
seeds: [3, 4]
env: {max_steps: 10}
suites:
  - walls.yaml
  - {name: hurried, path: walls.yaml, env: {max_steps: 3}, labels: {pace: fast}, agents: walker}
  - {path: more, episodes: 2}
agents: [walker, random]
"""


@pytest.fixture
def study(lab):
    lab.template()
    lab.task("more/a.yaml", goal="random")
    return lab.write("study.yaml", STUDY)


def test_suites_keep_their_own_agents_options_and_episodes(lab, study):
    status, out, err = lab.command(f"run {study}")
    assert status == 0 and "Playing 32 episodes" in err and "study-run/report.html" in out
    rows = lab.rows("export study-run")
    assert Counter((row["labels"]["suite"], row["agent"]) for row in rows) == {
        **{("walls", "walker"): 8, ("walls", "random"): 8, ("hurried", "walker"): 8},
        **{("more", "walker"): 4, ("more", "random"): 4},
    }
    passes = Counter(r["labels"]["suite"] for r in rows if r["agent"] == "walker" and r["passed"])
    assert (passes["walls"], passes["hurried"]) == (6, 4)
    assert {row["labels"].get("pace") for row in rows if "hurried/" in row["task"]} == {"fast"}
    assert tiltyard.run(study) == rows
    with Store.open("study-run") as store:
        assert store.count_planned() == 32


def test_each_seed_plays_what_a_plain_run_with_it_would(lab, study):
    def results(rows):
        return [(r["task"], r["agent"], r["seed"], r["reward"]) for r in rows]

    rows = [row for row in tiltyard.run(study) if row["labels"]["suite"] == "walls"]
    for turn, seed in enumerate([3, 4]):
        agents, env = ["walker", "random"], {"max_steps": 10}
        plain = tiltyard.run("walls.yaml", agents, f"plain{seed}", seed=seed, env=env)
        assert results(row for row in rows if row["episode"] == turn) == results(plain)


def test_flags_override_and_add(lab, study):
    flags = "--seed 1 --episodes 1 --sample 2 --env max_steps=1 -a random=walker -a extra=walker"
    rows = lab.rows(f"run {study} {flags} -o out --json")
    assert Counter(row["agent"] for row in rows) == {"walker": 5, "random": 3, "extra": 5}
    assert {row["steps"] for row in rows} == {1}
    with Store.open("out") as store:
        assert store.about()["players"]["random"]["corridor"]["target"] == "walker"


def test_paths_start_at_the_study_and_the_trial_leaves_no_trace(lab):
    lab.task("deep/a/tasks/t.yaml", goal=1)
    lab.task("deep/b/tasks/t.yaml", goal=2)
    lab.write("deep/skills.csv", "task,skill\nt,walking\n")
    lab.write("deep/mine.py", "moves = [1, 0, 1, 1]\ndef act(seen):\n    return moves.pop()\n")
    text = "suites: [a/tasks, b\\tasks]\nagents: {mine: mine.py:act}\nlabels: skills.csv\noutput: o"
    rows = tiltyard.run(lab.write("deep/s.yml", text))
    assert [(r["task"], r["steps"]) for r in rows] == [("a/tasks/t", 1), ("b/tasks/t", 3)]
    assert rows[0]["labels"]["skill"] == "walking" and Path("deep/o/report.html").exists()


@pytest.mark.parametrize(
    "text",
    [
        "suites: {s: a.yaml}\nagents: {me: {agent: walker, env: {max_steps: 2}}}",
        "Suites:\n- s: a.yaml\nAGENTS:\n- me: walker\nenv: [max_steps=2]\nformat: 1\nseed: '0'",
        "suites: [{name: s, path: [a.yaml], agents: [me=walker], env: {max_steps: 2}}]",
        '{"suites": {"s": {"path": "a.yaml"}}, "agents": "me=walker", "env": {"max_steps": 2}}',
    ],
)
def test_spellings_of_one_study(lab, text):
    lab.task("a.yaml")
    Path("s.yaml").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    [row] = tiltyard.run("s.yaml")
    assert (row["task"], row["agent"], row["steps"]) == ("s/a", "me", 2)


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("[3, 4]", "[3, 5]", "seeds=[3, 4], not [3, 5]"),
        ("episodes: 2", "episodes: 3", "suite more episodes=2, not 3"),
        ("episodes: 2", "episodes: 2, env: {max_steps: 3}", "max_steps=10, not 3"),
        ("agents: walker", "agents: random", "agents=[walker], not [random]"),
        ("  - walls.yaml\n", "", "suites=[walls, hurried, more], not [hurried, more]"),
    ],
)
def test_a_changed_study_is_refused_by_name(lab, study, old, new, named):
    tiltyard.run(study)
    status, _, err = lab.command(f"run {lab.write(study, STUDY.replace(old, new))}")
    assert status == 1 and named in err


def test_all_problems_are_told_at_once_with_their_lines(lab):
    lab.task()
    text = """
        suits:
          - task.yaml
          - nowhere.yaml
          - {path: task.yaml, name: b, smaple: 2, agents: [walkr]}
          - task.yaml
        episodes: 0
        seeds: 3
        env:
          compas: 1
        agents:
          - walker
          - lost.py:act
          - {name: c, agent: random, worlds: [coridor]}
          - nobody
        """
    status, _, err = lab.command(f"run {lab.write('s.yaml', text)} -o out")
    expected = [
        *("1: .*mean 'suites'", "3: nowhere.yaml: there is no", "4: .*mean 'sample'"),
        *("4: .*mean 'walker'", "5: .*another `name`", "6: episodes is 0", "7: .*`seed: 3`"),
        *("9: .*mean 'compass'", "12: lost.py: there is no", "13: .*mean 'corridor'"),
        "14: .*no agent named 'nobody'",
    ]
    assert status == 1 and not Path("out").exists()
    for line, pattern in zip(err.splitlines(), expected, strict=True):
        assert re.match(f"s.yaml:{pattern}", line), line


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("agents: [walker]", "has no suites"),
        ("suites: [task.yaml]", "has no agents"),
        ("world: corridor\ntasks: [task.yaml]\nagents: [walker]", "a study has no key 'tasks'"),
        ("suites: [{path: task.yaml, agents: {a: walker}}]", "only names its agents"),
        ("siutes: [task.yaml]\nagnets: [walker]", "Did you mean 'agents'?"),
        ("suites: [task.yaml]\nagents: [walker]\nformat: 2", "format 1 only"),
        ("suites: [gone]\nagents: [lost.py:act]", "lost.py: there is no such"),
        ("suites: [task.yaml]\nagents: {random: {world: mario}}", "no agent plays the corridor"),
        ("suites: [task.yaml]\nagents: {walker: , random: {world: mario}}", "random plays no task"),
        ("suites: [s.yaml]\nagents: [walker]", "this is a study, not a task"),
        ("suites: [task.yaml\nagents: [walker]", "not valid YAML"),
    ],
)
def test_bad_studies(lab, text, message):
    lab.task()
    status, _, err = lab.command(f"run {lab.write('s.yaml', text)}")
    assert status == 1 and message in err and not Path("s-run").exists()


def test_an_agent_that_does_not_fit_is_told_how_to_keep_to_its_world(lab):
    lab.task()
    shutil.copy(TEMPLATES / "gaps.yaml", ".")
    lab.write("mine.py", "def act(observation):\n    return int(observation['cell'][0] >= 0)\n")
    agents = "agents:\n  random:\n  mine: {agent: mine.py:act}"
    text = f"sample: 1\nsuites: [task.yaml, gaps.yaml]\n{agents}"
    status, _, err = lab.command(f"run {lab.write('s.yaml', text)} -o out")
    assert status == 1 and not Path("out").exists()
    assert re.search(r"s.yaml:5: .*does not fit the mario world.*`worlds: \[corridor\]`", err)
    lab.write("s.yaml", text.replace("act}", "act, worlds: [corridor]}"))
    rows = tiltyard.run("s.yaml", prove=False)
    played = [(row["world"], row["agent"]) for row in rows]
    assert played == [("corridor", "random"), ("corridor", "mine"), ("mario", "random")]


def test_a_model_for_other_actions_is_refused_though_its_move_is_valid(lab):
    model = SimpleNamespace(action_space=Discrete(2), predict=lambda seen: (1, None))
    study = lab.write("s.yaml", f"suites: [{lab.task()}]")
    with pytest.raises(tiltyard.InputError, match=r"built for the actions Discrete\(2\)"):
        tiltyard.run(study, {"model": model})


def test_a_study_among_its_tasks_is_not_one_of_them(lab):
    lab.task("all/a.yaml", agents=2)
    lab.write("all/study.yaml", "suites: [.]\nagents: [walker]")
    for _ in range(2):
        assert [row["task"] for row in tiltyard.run("all/study.yaml")] == ["all/a"]
    assert [row["task"] for row in tiltyard.check("all")] == ["a"]
    assert tiltyard.run("all/a.yaml", "walker", "out")[0]["passed"]


def test_only_a_study_goes_without_agent_and_output(lab):
    with pytest.raises(SystemExit, match="2"):
        lab.command(f"run {lab.task()} -a walker")
    with pytest.raises(tiltyard.InputError, match="no output"):
        tiltyard.run("task.yaml", "walker")


KEYS = "suites agents agent path name env seeds labels worlds sample timeout workers prove output x"
WORDS = st.sampled_from([*KEYS.split(), "''", "~", "-1", ".inf", ".nan", "a=b", "/", "..", "true"])
VALUES = st.recursive(
    WORDS,
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]")
        | st.dictionaries(WORDS, inner, max_size=3).map(
            lambda pairs: f"{{{', '.join(f'{key}: {value}' for key, value in pairs.items())}}}"
        )
    ),
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(VALUES, VALUES, WORDS.filter(lambda word: word not in ("suites", "agents")), VALUES)
def test_any_shape_gives_a_study_or_problems_with_lines(tmp_path, suites, agents, key, value):
    path = tmp_path / "s.yaml"
    path.write_text(f"suites: {suites}\nagents: {agents}\n{key}: {value}")
    study = plan(Request.read({"sources": path}))
    assert study.problems or (study.suites and study.agents)
    assert all(problem.path == path and problem.line for problem in study.problems)


def test_the_manuals_examples_run(lab, capfd):
    page = (Path(__file__).parents[2] / "docs/studies.md").read_text("utf-8")
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL))
    for name in ("gaps.yaml", "locks.yaml"):
        shutil.copy(TEMPLATES / name, ".")
    lab.write("study.yaml", blocks["yaml"])
    for line in blocks["sh"].splitlines():
        assert main(shlex.split(line, comments=True)[1:]) == 0, line
    assert "Regressions of mine" in capfd.readouterr().out
    exec(blocks["python"], {})
    assert capfd.readouterr().out.startswith("mine -")
