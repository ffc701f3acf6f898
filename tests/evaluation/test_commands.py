"""`cmd:` agents."""

import json
import shlex
import sys
import threading
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import pytest
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st

import tiltyard
from tiltyard.agents._command import read_command
from tiltyard.agents._faults import AgentError
from tiltyard.agents._naming import locate, name_agents
from tiltyard.agents._program import ProgramAgent, describe_space, read_reply, write_line
from tiltyard.agents._supervisor import SupervisedPlayer
from tiltyard.agents._watch import DataWatch
from tiltyard.cli._demo import TEMPLATES
from tiltyard.cli._main import main
from tiltyard.core._registry import load_world

PYTHON = shlex.quote(sys.executable)
RIGHT = "while read -r line; do echo 1; done\n"


def test_a_program_gets_one_line_for_each_step(lab):
    lab.write(
        "my agent.sh", 'while read -r line; do echo "$line" >>"$1"; echo 1; done; echo bye >&2'
    )
    agent = "mine=cmd:--env compass=1 sh 'my agent.sh' '$HOME;.log'"
    command = ["run", lab.task(goal=2), "-a", agent, "--episodes", "2", "-o", "out", "--json"]
    assert main(command) == 0
    out, err = lab.capfd.readouterr()
    rows = list(map(json.loads, out.splitlines()))
    assert [(row["agent"], row["passed"]) for row in rows] == [("mine", True)] * 2
    assert "bye" in err
    lines = list(map(json.loads, Path("$HOME;.log").read_text().splitlines()))
    assert [line["step"] for line in lines] == [0, 1, 0, 1]
    first, second = lines[2:]
    assert (first["protocol"], first["world"], first["seed"]) == (1, "corridor", rows[1]["seed"])
    assert first["action_space"] == {"type": "Discrete", "n": 3, "start": 0}
    assert first["observation_space"]["spaces"]["view"]["shape"] == [8, 8]
    assert second.keys() == {"step", "observation"} and second["observation"]["compass"] == [2, 1]
    assert main(command) == 0  # its log has changed, but that is not its code


MISCHIEF = """
sleep 600 &
echo $! >>sleepers
while read -r line; do
  case $line in *'"compass":[2.0,1.0]'*) {} ;; *) printf '\\r\\n{{"action": 1.0}}\\r\\n' ;; esac
done
"""


@pytest.mark.parametrize(
    ("mischief", "error"),
    [
        ("exit 3", "exited with status 3 instead of replying"),
        ("kill -9 $$", "was ended by signal 9"),
        ("printf 1", "timed out after 1 s. It must end each reply with a newline and flush"),
        ("echo thinking; echo 1", "printed 'thinking', which is not JSON"),
        ("printf '1\\n1\\n'", "several lines"),
        ("echo 7", "returned 7, which is not an action of Discrete(3)"),
        ("head -c 3000000 /dev/zero", "more than 1 MiB"),
    ],
)
def test_mischief_costs_one_episode_and_leaves_no_process(lab, mischief, error):
    lab.write("bad.sh", MISCHIEF.format(mischief))
    tasks = [lab.task(f"{goal}.yaml", goal=goal) for goal in (1, 2, 3)]
    rows = tiltyard.run(tasks, "cmd:--env=compass=1 sh bad.sh", "out", timeout=1)
    assert [row["passed"] for row in rows] == [True, False, True]
    assert error in rows[1]["error"]
    assert psutil.Process().children() == []
    lab.wait_for(lambda: not any(map(is_running, Path("sleepers").read_text().split())))


def is_running(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(
    ("agent", "content", "mode", "message"),
    [
        ("cmd:", "", 0o644, "names no program"),
        ("cmd:tiltyard-absent", "", 0o644, "there is no program 'tiltyard-absent'"),
        ("cmd:sh absent.sh", "", 0o644, "there is no file 'absent.sh'"),
        ("cmd:sh 'a.sh", "", 0o644, "no closing quotation"),
        ("cmd:KEY=1 sh a.sh", "", 0o644, "start with env KEY=1"),
        ("cmd:--env sh a.sh", "", 0o644, "--env KEY=VALUE"),
        ("cmd:--env compas=1 sh a.sh", "", 0o644, "Did you mean 'compass'"),
        ("cmd:./a.sh", "", 0o644, "not executable"),
        ("cmd:a.sh", "", 0o755, "Write ./a.sh"),
        ("cmd:./a.sh", RIGHT, 0o755, "no #! line"),
        ("cmd:./a.sh", "#!/bin/sh\r\n", 0o755, "CRLF"),
        ("cmd:./a.sh", "#!/usr/bin/env tiltyard-absent\n", 0o755, "there is no tiltyard-absent"),
    ],
)
def test_a_command_that_cannot_run_is_refused_before_any_work(lab, agent, content, mode, message):
    Path("a.sh").write_bytes(content.encode())
    Path("a.sh").chmod(mode)
    with pytest.raises(tiltyard.InputError, match=message):
        tiltyard.run(lab.task(), agent, "out")
    assert not Path("out").exists()


def test_resuming_notices_another_command_or_script(lab):
    lab.write("go.sh", RIGHT)
    rows = tiltyard.run(lab.task(), "a=cmd:sh go.sh", "out")
    assert tiltyard.run("task.yaml", "a=cmd: sh  'go.sh'", "out") == rows
    with pytest.raises(tiltyard.InputError, match=r"go\.sh, not "):
        tiltyard.run("task.yaml", "a=cmd:sh go.sh fast", "out")
    lab.write("go.sh", RIGHT.replace("1", "2"))
    with pytest.raises(tiltyard.InputError, match=r"its code has changed \(go.sh\)"):
        tiltyard.run("task.yaml", "a=cmd:sh go.sh", "out")


def test_commands_are_named():
    agents = ["cmd:./a --rate=3", "b=cmd:./a --rate=3", "cmd:sh -c 'a\nb'"]
    names = [name.partition(" #")[0] for name in name_agents(agents)]
    assert names == ["cmd:./a --rate=…", "b", "cmd:sh -c …"]


REPLAYER = """
import json, sys
actions = json.load(open("solution.json"))
for line in sys.stdin:
    message = json.loads(line, parse_constant=sys.exit)
    if message["step"] == 0:
        assert message["observation_space"]["spaces"].keys() == message["observation"].keys()
    print(json.dumps(actions[message["step"]]), flush=True)
"""


@pytest.mark.parametrize(
    ("template", "env"),
    [("detour", {}), ("toast", {"actions": "text"}), ("gaps", {}), ("locks", {}), ("towers", {})],
)
def test_a_program_can_pass_in_every_world(tmp_path, template, env):
    tasks = tiltyard.load_tasks(TEMPLATES / f"{template}.yaml")
    world = load_world(tasks[0].world)
    options = world.read_options(env)
    task, solution = next((t, s) for t in tasks if (s := world.solve(t, 0, options, None).solution))
    (tmp_path / "solution.json").write_text(json.dumps(solution))
    (tmp_path / "replay.py").write_text(REPLAYER)
    code = locate(f"cmd:{PYTHON} -S replay.py", world.name, tmp_path)
    with closing(SupervisedPlayer(code, 60)) as player:
        outcome = player.play(task, 0, options)
    assert (outcome.error, outcome.passed) == (None, True)


def test_the_shell_example_clears_some_gaps(tmp_path):
    script = shlex.quote(str(Path(__file__).parents[2] / "examples/mario_agent.sh"))
    rows = tiltyard.run(TEMPLATES / "gaps.yaml", f"cmd:sh {script}", tmp_path, env={"seconds": 6})
    assert {row["passed"] for row in rows} == {True, False}


SPACES = [
    spaces.Discrete(3, start=-1),
    spaces.MultiDiscrete([3, 3]),
    spaces.MultiBinary(4),
    spaces.Box(-np.inf, np.inf, (2, 2)),
    spaces.Text(5, charset='é"\n\\'),
    spaces.Dict(action=spaces.Discrete(2), b=spaces.Tuple([spaces.Box(0, 1)])),
]


@settings(derandomize=True, max_examples=60)
@given(st.sampled_from(SPACES), st.integers(0, 99))
def test_any_action_survives_the_pipe(space, seed):
    space.seed(seed)
    line = write_line({"action": space.sample()})
    action = json.loads(line)["action"]
    assert read_reply(line, space) == read_reply(json.dumps(action).encode(), space) == action
    assert json.loads(write_line(describe_space(space)))["type"] == type(space).__name__


@settings(derandomize=True, max_examples=100)
@given(st.binary(max_size=12) | st.sampled_from([b"[" * 10**5, b"9" * 10**5, b"NaN", b"1e999"]))
def test_any_bytes_are_an_action_or_the_agents_error(printed):
    try:
        assert read_reply(printed, spaces.Discrete(3)) in range(3)
    except AgentError as error:
        assert str(error).isprintable()


def test_numbers_that_json_lacks_are_null():
    assert write_line({"a": np.array([1.5, np.inf]), "b": np.nan}) == b'{"a":[1.5,null],"b":null}\n'


def test_a_program_needs_nothing_that_windows_lacks_for_pipes(lab, monkeypatch):
    monkeypatch.delattr("selectors.DefaultSelector")
    monkeypatch.delattr("select.select")
    monkeypatch.delattr("os.set_blocking")
    lab.write("right.sh", RIGHT)
    with closing(program("sh right.sh", timeout_s=30)) as agent:
        agent.reset(0)
        assert [agent.act("x" * size) for size in (1, 200_000, 1)] == [1, 1, 1]


@pytest.mark.parametrize("script", ["sleep 600", "echo 1; sleep 600", "yes ''"])
def test_a_program_that_does_not_read_times_out_and_leaves_no_thread(lab, script):
    lab.write("deaf.sh", script)
    before = set(threading.enumerate())
    with closing(program("sh deaf.sh", timeout_s=0.2)) as agent:
        agent.reset(0)
        with pytest.raises(AgentError, match="timed out"):
            agent.act("x" * 2**21)  # more than a pipe holds
    for thread in set(threading.enumerate()) - before:
        thread.join(30)
        assert not thread.is_alive()


def program(command, timeout_s):
    here, space = Path.cwd(), spaces.Discrete(3)
    watch = DataWatch(home=here, folder=here, code=[])
    return ProgramAgent(read_command(f"cmd:{command}", here), watch, "any", space, space, timeout_s)
