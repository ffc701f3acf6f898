import json
import subprocess
import sys
import threading
from functools import partial

import numpy as np
import psutil
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st

import tiltyard
from tiltyard.agents._adapters import build_agent, read_action
from tiltyard.agents._faults import AgentError
from tiltyard.agents._naming import name_agents
from tiltyard.agents._random_agent import RandomAgent
from tiltyard.evaluation._store.store import Store

ACTIONS = spaces.Discrete(3)
SEEN = spaces.Dict({"cell": spaces.Box(0, 1), "view": spaces.Box(0, 1)})


class WithSpaces:
    def __init__(self, observations, actions, offset=1):
        self.action = actions.n - offset

    def reset(self, seed):
        assert seed == 7

    def act(self, observation):
        return self.action


class Bare:
    def __init__(self, action=2):
        self.action = action

    def reset(self):
        pass

    def act(self, observation):
        return self.action


class ActionsOnly(WithSpaces):
    def __init__(self, action_space):
        self.action = action_space.n - 1


@pytest.mark.parametrize(
    "found",
    [
        WithSpaces,
        Bare,
        ActionsOnly,
        Bare(),
        Bare().act,
        partial(WithSpaces, offset=1),
        lambda observations, actions: WithSpaces(observations, actions),
        lambda observation: 2,
    ],
)
def test_every_shape_of_agent_plays(found):
    agent = build_agent(found, SEEN, ACTIONS)
    agent.reset(7)
    assert agent.act(SEEN.sample()) == 2


class Model:
    def __init__(self, *keys):
        self.observation_space = spaces.Dict({key: spaces.Box(0, 1) for key in keys})
        self.calls = []

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        self.calls.append((list(observation), state, bool(episode_start[0]), deterministic))
        return np.array(1), "memory"


def test_predict_gets_its_own_keys_and_state():
    model = Model("cell")
    agent = build_agent(model, SEEN, ACTIONS)
    for steps in (2, 1):
        agent.reset(0)
        assert [agent.act(SEEN.sample()) for _ in range(steps)] == [1] * steps
    first = (["cell"], None, True, True)
    assert model.calls == [first, (["cell"], "memory", False, True), first]
    with pytest.raises(AgentError, match="needs the observation 'rays'"):
        build_agent(Model("rays"), SEEN, ACTIONS)


@given(st.integers(-5, 5), st.sampled_from([int, np.int8, np.array, lambda n: np.array([[n]])]))
def test_an_integer_is_an_action_however_it_is_wrapped(number, wrap):
    if 0 <= number < 3:
        action = read_action(wrap(number), ACTIONS)
        assert (type(action), action) == (int, number)
    else:
        with pytest.raises(AgentError):
            read_action(wrap(number), ACTIONS)


@pytest.mark.parametrize("bad", [None, "1", 1.5, np.nan, True, [1, 1], np.ones(2, int), 10**30, {}])
def test_other_things_are_not_actions(bad):
    with pytest.raises(AgentError, match="not an action of Discrete"):
        read_action(bad, ACTIONS)


@pytest.mark.parametrize(
    "space",
    [
        spaces.Discrete(3, start=-1),
        spaces.MultiDiscrete([3, 3]),
        spaces.MultiBinary(4),
        spaces.Box(-1, 1, (2,)),
        spaces.Text(5),
        spaces.Dict({"a": ACTIONS, "b": spaces.Tuple([ACTIONS, spaces.Box(0, 1)])}),
    ],
)
def test_the_random_agent_gives_storable_actions_in_any_space(space):
    agent = RandomAgent(SEEN, space)

    def play(seed):
        agent.reset(seed)
        return json.dumps([read_action(agent.act(None), space) for _ in range(20)])

    assert play(0) == play(0) != play(1)


def test_agents_are_named(lab):
    lab.write("runs/lr=4/a.py", "")
    agents = ["random", "best=runs/lr=3/a.py:A", "runs/lr=4/a.py:A", Bare, Bare(), lambda o: 0]
    names = ["random", "best", "runs/lr=4/a.py:A", "Bare", "Bare-2", "lambda"]
    assert list(name_agents(agents)) == names


def test_files_modules_and_options(lab):
    lab.write(
        "mine.py",
        """
        class Guided:
            env_options = {"compass": 1}
            def act(self, observation):
                return int(observation["compass"][0] > 0)
        """,
    )
    agents = "-a mine.py:Guided -a mine:Guided -a walker"
    rows = lab.rows(f"run {lab.task()} {agents} --env compass=0 --env max_steps=5 -o out --json")
    assert [row["passed"] for row in rows] == [True] * 3
    with Store.open("out") as store:
        options = [episode.options for episode in store.episodes()]
    assert options == [{"max_steps": 5, "compass": compass} for compass in (1, 1, 0)]


MISCHIEF = """
import ctypes, os, re, subprocess, sys, time
print("loading")

class Agent:
    env_options = {{"compass": 1}}

    def act(self, observation):
        os.write(1, b"noise\\n")
        if observation["compass"].tolist() == [2, 1]:
            {}
        return 1
"""


@pytest.mark.parametrize(
    ("mischief", "error"),
    [
        ("1 / 0", "raised ZeroDivisionError: division by zero (bad.py:10)"),
        ("sys.exit(4)", "raised SystemExit: 4"),
        ("raise KeyboardInterrupt", "raised KeyboardInterrupt"),
        ("input()", "raised EOFError"),
        ("os._exit(0)", "exited with status 0"),
        ("ctypes.string_at(0)", "signal 11"),
        ("re.match('(a+)+b', 'a' * 99)", "timed out after 1 s"),
        ("return 3", "returned 3, which is not an action of Discrete(3)"),
    ],
)
def test_mischief_costs_exactly_one_episode(lab, mischief, error):
    lab.write("bad.py", MISCHIEF.format(mischief))
    tasks = " ".join(lab.task(f"{goal}.yaml", goal=goal) for goal in (1, 2, 3))
    rows = lab.rows(f"run {tasks} -a bad.py:Agent --timeout 1 -o out --json")
    assert [row["passed"] for row in rows] == [True, False, True]
    assert error in rows[1]["error"]
    assert psutil.Process().children() == []


def test_the_timeout_counts_the_agents_time_alone(lab):
    lab.write("slow.py", "import time\ndef act(observation):\n    time.sleep(0.3)\n    return 1\n")
    tasks = [lab.task("a.yaml", goal=1, flaw="slow"), lab.task("b.yaml", goal=7)]
    slow_world, slow_agent = tiltyard.run(tasks, "slow.py:act", "out", timeout=0.9)
    assert slow_world["passed"]
    assert "timed out" in slow_agent["error"]


def test_code_that_changes_during_a_run_is_played_as_it_was(lab):
    lab.write("bad.py", MISCHIEF.format("open(__file__, 'w').close(); os._exit(1)"))
    tasks = [lab.task("a.yaml", goal=2), lab.task("b.yaml", goal=1)]
    crashed, after = tiltyard.run(tasks, "bad.py:Agent", "out")
    assert "status 1" in crashed["error"] and after["passed"]


def test_objects_resume_unless_their_data_changed(lab):
    def agent(action):
        model = Bare(np.array(action))
        model.rng = np.random.default_rng()
        return model

    rows = tiltyard.run(lab.task(), agent(1), "out")
    assert rows[0]["passed"] and tiltyard.run("task.yaml", agent(1), "out") == rows
    with pytest.raises(tiltyard.InputError, match="its code has changed"):
        tiltyard.run("task.yaml", agent(2), "out")
    with pytest.raises(tiltyard.InputError, match="cannot be sent"):
        tiltyard.run("task.yaml", Bare(threading.Lock()), "other")


SCRIPT = """
import sys, tiltyard

STEP = {}
WORKERS = int(sys.argv[1])

class Mine:
    def act(self, observation):
        return STEP

print("started")
agents = {{"class": Mine, "lambda": lambda seen: 0}}
rows = tiltyard.run("task.yaml", agents, "out", workers=WORKERS)
print([row["passed"] for row in rows])
"""


def test_a_script_needs_no_main_guard(lab):
    def run_script(step, padding="", workers="1"):
        script = lab.write("script.py", padding + SCRIPT.format(step))
        return subprocess.run([sys.executable, script, workers], capture_output=True, text=True)

    lab.task()
    first = run_script(1, workers="2")
    assert (first.stdout, first.stderr) == ("started\n[True, False]\n", "")
    assert run_script(1, padding="# lines move\n").stdout == first.stdout
    assert "agent class: its code has changed" in run_script(2).stderr
