"""Endings, and the step at which an episode was lost."""

import csv
import io
import json
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import gymnasium
import pytest
import toy_world
from toy_world import LEFT, RIGHT, STAY

import tiltyard
import tiltyard.envs
from tiltyard.core._registry import load_world
from tiltyard.evaluation._explain import work
from tiltyard.evaluation._explain.bisection import next_search
from tiltyard.runtime._output import lock_output
from tiltyard.worlds import Ending, Verdict

pytestmark = pytest.mark.usefixtures("unsupervised_walker")


class Idler:
    def __init__(self, observation_space, action_space):
        pass

    def reset(self, seed):
        self.steps = 0

    def act(self, observation):
        return STAY


class Quitter(Idler):
    def act(self, observation):
        self.steps += 1
        return RIGHT if self.steps < 3 else "nonsense"


def solve_from(world, task, seed, options, actions, budget=None):
    cell, goal = 0, task.content.goal(seed)
    for action in actions:
        cell = task.content.move(cell, action)
    if len(actions) + goal - cell > options["max_steps"]:
        return Verdict(kind="impossible", reason="The goal is too far.")
    if budget and budget < goal - cell:
        return Verdict(kind="unknown", reason="The budget ran out.")
    return Verdict(kind="solvable", reason="Walk right.", solution=(RIGHT,) * (goal - cell))


@pytest.fixture
def agents(lab, monkeypatch):
    """Give the toy world two more agents, which play in this process."""
    for agent in Idler, Quitter:
        monkeypatch.setattr(toy_world, agent.__name__, agent, raising=False)
    return {"idler": "toy_world:Idler", "quitter": "toy_world:Quitter", "walker": "walker"}


@pytest.fixture
def searches(monkeypatch):
    """Let the toy world solve from states, and list the length of each prefix that it is given."""
    lengths = []

    def counted(*arguments):
        lengths.append(len(arguments[4]))
        return solve_from(*arguments)

    monkeypatch.setattr(toy_world.CorridorWorld, "solve_from", counted, raising=False)
    return lengths


def bounds(rows):
    return [(row["winnable_until"], row["lost_at"]) for row in rows]


def execute(folder, statement):
    with closing(sqlite3.connect(Path(folder, "results.sqlite"))) as store, store:
        return store.execute(statement).fetchall()


def test_bisection_claims_only_what_was_proved_and_is_exact_when_it_can_be():
    rng = random.Random(0)
    for _ in range(2000):
        length = rng.randint(1, 300)
        last, doubt = rng.randrange(length), rng.choice([0, 0.3, 0.9])
        verdicts = {0: Verdict(kind="solvable", reason="")}
        verdicts[length] = Verdict(kind="impossible", reason="")
        while (taken := next_search(verdicts, length)) is not None:
            assert taken not in verdicts and 0 < taken < length
            kind = "solvable" if taken <= last else "impossible"
            verdicts[taken] = Verdict(kind="unknown" if rng.random() < doubt else kind, reason="")
        won = max(k for k in verdicts if verdicts[k].kind == "solvable")
        lost = min(k for k in verdicts if verdicts[k].kind == "impossible")
        assert {won + 1, lost - 1} <= verdicts.keys()
        assert doubt or ((won, lost) == (last, last + 1) and len(verdicts) <= 11)


def test_every_episode_has_an_ending_and_failures_are_counted(lab, agents):
    lab.task()
    named = " ".join(f"-a {name}={agent}" for name, agent in agents.items())
    _, out, _ = lab.command(f"run task.yaml {named} -o run")
    assert "Failures of idler: 1 out of time." in out and "Failures of quitter: 1 error." in out
    rows = tiltyard.export("run")
    assert [row["ending"] for row in rows] == ["out of time", "agent's error", "passed"]
    assert rows[0]["features"] == tiltyard.check("task.yaml")[0]["features"] == {"distance": 3}
    first = next(csv.DictReader(io.StringIO(lab.command("export run --format csv")[1])))
    assert (first["is_fatal"], first["feature.distance"]) == ("false", "3.0")


@pytest.mark.parametrize(
    ("said", "terminated", "expected"),
    [
        ("fell asleep", True, ("fell asleep", "fell asleep", True)),
        ("fell asleep", False, ("fell asleep", "fell asleep", False)),
        (Ending("stuck", True, "stuck in cell 0"), False, ("stuck in cell 0", "stuck", True)),
        (None, True, ("ended without a pass", "ended without a pass", True)),
    ],
)
def test_a_users_world_gives_its_ending_in_info(
    lab, agents, monkeypatch, said, terminated, expected
):
    def step(env, action):
        return env.observe(), 0.0, terminated, not terminated, {"passed": False, "ending": said}

    monkeypatch.setattr(toy_world.CorridorEnv, "step", step)
    (row,) = tiltyard.run(lab.task(), agents["idler"], "run")
    assert (row["ending"], row["ending_cause"], row["is_fatal"]) == expected
    assert f">{expected[1]}</a>" in Path("run/report.html").read_text("utf-8")


def test_the_step_is_found_under_each_episodes_own_seed(lab, agents, searches):
    lab.task(goal="random")
    lab.task("walled.yaml", wall=1)
    played = tiltyard.run(["task.yaml", "walled.yaml"], agents, "run", episodes=6)
    goals = [row["features"]["distance"] for row in played[:6]]
    rows = tiltyard.explain("run", agents="idler")
    assert len(set(goals)) > 1 and bounds(rows) == [(12 - goal, 13 - goal) for goal in goals]
    assert [row["rescue"] for row in rows] == [[RIGHT] * int(goal) for goal in goals]
    assert rows[0]["actions"] == [STAY] * 12 and rows[0]["seed"] == played[0]["seed"]
    assert set(bounds(tiltyard.explain("run", agents=["quitter"]))) == {(2, None)}
    with pytest.raises(tiltyard.InputError, match="Did you mean 'idler'"):
        tiltyard.explain("run", agents="idle")


def test_a_run_explains_within_its_share_and_explain_does_the_rest(
    lab, agents, searches, monkeypatch
):
    monkeypatch.setattr(work, "MIN_WORK", 0)
    tasks = [lab.task(f"{length}.yaml", length=length) for length in range(5, 65)]
    explained = "SELECT count(explanation) FROM episodes"
    tiltyard.run(tasks, agents["idler"], "run")
    page, before = Path("run/report.html").read_bytes(), len(searches)
    [(by_the_run,)] = execute("run", explained)
    assert 0 < by_the_run < 15 and f"{by_the_run} can be".encode() in page
    tiltyard.run(tasks, agents["idler"], "run")
    assert (Path("run/report.html").read_bytes(), len(searches)) == (page, before)
    status, out, _ = lab.command("explain run")
    assert status == 0 and "out of time. Lost at step 10 of 12 (The goal is too far)." in out
    assert "60 can be" in Path("run/report.html").read_text("utf-8")
    searches.clear()
    assert bounds(lab.rows("explain run --json")) == [(9, 10)] * 60 and not searches


def test_a_larger_budget_closes_the_gap(lab, agents, searches):
    tiltyard.run(lab.task(), agents, "run", prove=False)  # the walker's pass proves it
    assert not searches
    assert bounds(tiltyard.explain("run", agents="idler", budget=2)) == [(0, 10)]
    assert bounds(tiltyard.explain("run", agents="idler")) == [(9, 10)]
    assert bounds(tiltyard.explain("run", agents="idler", budget=2)) == [(9, 10)]


def test_a_world_that_solves_only_from_the_start_gives_its_proof(lab, agents):
    tiltyard.run(lab.task(), agents, "run")
    idler, quitter = lab.rows("explain run --json --workers 2")
    assert bounds([idler, quitter]) == [(0, None), (2, None)] and quitter["rescue"] == [RIGHT]
    assert "solve_from" in idler["note"]


def test_a_rescue_that_does_not_pass_is_never_given(lab, agents, monkeypatch):
    wrong = Verdict(kind="solvable", reason="Go back.", solution=(LEFT,))
    monkeypatch.setattr(toy_world.CorridorWorld, "solve_from", lambda *_: wrong, raising=False)
    assert len(tiltyard.run(lab.task(), agents["idler"], "run")) == 1
    (row,) = lab.rows("explain run --json", expected=1)
    assert row["rescue"] is None and "Please report this fault" in row["note"]


def test_explanations_lapse_with_the_rules(lab, agents, searches, monkeypatch):
    tiltyard.run(lab.task(), agents["idler"], "run")
    monkeypatch.setattr(toy_world.CorridorWorld, "version", 2)
    monkeypatch.setattr(toy_world.Corridor, "move", lambda self, cell, action: cell + 1)
    (row,) = tiltyard.explain("run")
    assert bounds([row]) == [(None, None)] and "rules of the corridor world" in row["note"]
    assert "0 can be" in Path("run/report.html").read_text("utf-8")


def test_a_run_in_use_and_episodes_without_actions_are_explained(lab, agents, searches, caplog):
    tiltyard.run(lab.task(), agents, "run", prove=False)
    execute("run", "UPDATE episodes SET actions = NULL WHERE error IS NOT NULL")
    with lock_output(Path("run")):
        assert bounds(tiltyard.explain("run")) == [(9, 10), (None, None)]
    assert "not kept" in caplog.text
    assert execute("run", "SELECT count(explanation) FROM episodes") == [(0,)]


@pytest.mark.parametrize(
    ("family", "env", "is_exact"),
    [
        ("zelda:locks", {}, True),
        ("mario:gaps", {"physics": "tiles"}, True),
        ("mario:gaps", {}, False),
        ("arena:forage", {}, False),
        ("household:fetch", {}, False),
        ("voxel:flat", {}, False),
    ],
)
def test_rescues_replay_in_every_world(family, env, is_exact, tmp_path):
    tiltyard.run(family, "random", tmp_path, sample=2, difficulty=2, env=env)
    rows = json.loads(json.dumps(tiltyard.explain(tmp_path)))
    assert rows
    for row in rows:
        world, (task,) = load_world(row["world"]), tiltyard.load_tasks(row["path"])
        game, won = world.make_env(task, world.read_options(env)), row["winnable_until"]
        for actions, ending in (
            (row["actions"], row["ending"]),
            (row["actions"][:won] + row["rescue"], "passed"),
        ):
            game.reset(seed=row["seed"])
            assert [game.step(action)[4] for action in actions][-1]["ending"] == ending
        game.reset(seed=row["seed"])
        for action in row["actions"][: row["lost_at"]]:
            game.step(action)
        assert game.unwrapped.solve(20_000).kind == "impossible"
        assert row["lost_at"] == won + 1 if is_exact else row["lost_at"] > won


def test_the_manuals_example_solves_from_a_state():
    page = Path(__file__).parents[2] / "docs" / "explain.md"
    namespace = {}
    exec(page.read_text("utf-8").partition("```python")[2].partition("```")[0], namespace)
    assert isinstance(namespace["env"], gymnasium.Env) and namespace["info"]["passed"]
