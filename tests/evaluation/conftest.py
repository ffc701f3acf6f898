import json
import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import psutil
import pytest
import toy_world

from tiltyard.agents import _naming as naming
from tiltyard.cli._main import main
from tiltyard.core import _registry

TEMPLATE = """
world: corridor
length: 8
goal: !ProcListLabelled [{label: near, value: 2}, {label: far, value: 6}]
wall: !ProcList [4, 7]
"""


class Lab:
    """A user's folder, with the toy world installed beside Tiltyard."""

    def __init__(self, capfd):
        self.capfd = capfd
        self.started = []

    def write(self, name, text):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(textwrap.dedent(text).lstrip("\n"))
        return name

    def task(self, name="task.yaml", **values):
        values = {"world": "corridor", "length": 8, "goal": 3} | values
        return self.write(name, "".join(f"{key}: {value}\n" for key, value in values.items()))

    def template(self):
        """Four variations, of which one (far, behind the wall) is impossible."""
        return self.write("walls.yaml", TEMPLATE)

    def command(self, line):
        """Return the status, stdout and stderr of `tiltyard LINE`."""
        self.capfd.readouterr()
        status = main(line.split())
        return (status, *self.capfd.readouterr())

    def rows(self, line, expected=0):
        status, out, err = self.command(line)
        assert status == expected, err
        return [json.loads(row) for row in out.splitlines()]

    def start(self, line):
        command = [sys.executable, "-m", "tiltyard", *line.split()]
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        self.started.append(process)
        return process

    def wait_for(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def wait_until_gone(self, processes):
        def is_gone(process):
            try:
                return process.status() == psutil.STATUS_ZOMBIE
            except psutil.NoSuchProcess:
                return True

        self.wait_for(lambda: all(map(is_gone, processes)))


@pytest.fixture
def lab(tmp_path, monkeypatch, capfd):
    toy_world.install(tmp_path / "site")
    monkeypatch.syspath_prepend(tmp_path / "site")
    folders = [str(tmp_path / "site"), str(Path(toy_world.__file__).parent)]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(folders))
    (tmp_path / "lab").mkdir()
    monkeypatch.chdir(tmp_path / "lab")
    forget_entry_points()
    lab = Lab(capfd)
    yield lab
    for process in lab.started:
        process.kill()
        process.wait()
        process.stderr.close()
    forget_entry_points()


@pytest.fixture
def unsupervised_walker(monkeypatch):
    """Play the toy world's agent as a built-in one, which spares a process for each run."""
    is_ours = naming.AgentCode.is_built_in.fget
    also = property(lambda code: is_ours(code) or code.module == "toy_world")
    monkeypatch.setattr(naming.AgentCode, "is_built_in", also)


def forget_entry_points():
    _registry._world_entry_points.cache_clear()
    _registry.load_world.cache_clear()
    naming._agent_entry_points.cache_clear()
