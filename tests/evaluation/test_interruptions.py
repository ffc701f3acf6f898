"""Runs in processes of their own, which are stopped, killed and resumed."""

import os
import signal
from pathlib import Path

import psutil
import pytest

# Random through the global generators. While the file `hold` exists, it hangs at the third goal.
AGENT = """
import os, random, subprocess, sys, time
import numpy as np

def act(observation):
    if observation["compass"][0] == 3 and os.path.exists("hold"):
        subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        open("held", "w").close()
        time.sleep(600)
    return random.choice([1, np.random.randint(3)])

act.env_options = {"compass": 1}
"""
RUN = "run 1.yaml 2.yaml 3.yaml 4.yaml -a mine.py:act -a random --episodes 5 --no-prove"


@pytest.fixture
def held(lab):
    """Start a run, and return it with its descendants once its agent hangs."""

    def start(flags=""):
        for goal in range(1, 5):
            lab.task(f"{goal}.yaml", goal=goal)
        lab.write("mine.py", AGENT)
        lab.write("hold", "")
        process = lab.start(f"{RUN} -o out {flags}")
        lab.wait_for(lambda: Path("held").exists() or process.poll() is not None)
        Path("hold").unlink()
        return process, psutil.Process(process.pid).children(recursive=True)

    return start


def assert_same_as_an_undisturbed_run(lab):
    disturbed = lab.command("export out --steps"), lab.command("export out")
    Path("out").rename("disturbed")
    assert len(lab.rows(f"{RUN} -o out --json")) == 40
    assert (lab.command("export out --steps"), lab.command("export out")) == disturbed


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_keeps_its_episodes_and_resumes(lab, held, stop):
    process, descendants = held()
    assert len(lab.rows("export out")) == 20
    status, _, err = lab.command(f"{RUN} -o out")
    assert status == 1 and "another run is writing" in err

    process.send_signal(stop)
    _, err = process.communicate()
    assert process.returncode == (130 if stop == signal.SIGINT else -stop)
    assert "Traceback" not in err
    lab.wait_until_gone(descendants)
    assert "Resuming: 20 of 40 episodes" in lab.command(f"{RUN} -o out")[2]
    assert_same_as_an_undisturbed_run(lab)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_local_workers_open_no_port_and_end_with_the_run(lab, held, stop):
    process, descendants = held("--workers 2")
    everyone = [psutil.Process(process.pid), *descendants]
    assert not any(member.net_connections() for member in everyone)
    process.send_signal(stop)
    assert "Traceback" not in process.communicate()[1]
    lab.wait_until_gone(descendants)
    assert lab.command(f"{RUN} -o out")[0] == 0
    assert_same_as_an_undisturbed_run(lab)


def test_killed_workers_are_replaced(lab, held):
    process, descendants = held("--workers 2")
    children = (each for each in descendants if each.ppid() == process.pid)
    workers = [each for each in children if "_serve" in each.cmdline()[-1]]
    assert len(workers) == 2
    for worker in workers:
        os.kill(worker.pid, signal.SIGKILL)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 0
    assert_same_as_an_undisturbed_run(lab)
