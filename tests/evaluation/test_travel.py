"""Agents on a worker that lacks the user's files, which here are deleted once they are packed."""

import importlib
import pickle
import shutil
import sys
from contextlib import closing
from pathlib import Path

import pytest
import toy_world

import tiltyard
from tiltyard.controllers._individual import Script
from tiltyard.controllers._reading import read_individuals
from tiltyard.controllers._storing import _from_data, _to_data
from tiltyard.core._bundle import Bundle, bundle_script
from tiltyard.evaluation._agents.naming import locate
from tiltyard.evaluation._agents.supervisor import SupervisedPlayer

AGENT = """
import importlib, pathlib, sys
sys.path.insert(0, str(pathlib.Path(__file__).parents[1] / "lib"))
zero = importlib.import_module("far").ZERO

def act(observation):
    from parts.moves import RIGHT
    return RIGHT + zero
"""


def write_project(lab):
    lab.write("home/app/mine.py", AGENT)
    lab.write("home/app/parts/__init__.py", "")
    lab.write("home/app/parts/moves.py", "from . import one\nRIGHT = one.ONE\n")
    lab.write("home/app/parts/one.py", "ONE = 1\n")
    lab.write("home/app/unused.py", "")
    lab.write("home/lib/far.py", "ZERO = 0\n")


def send(agent, base):
    with closing(SupervisedPlayer(locate(agent, "corridor", Path(base)), 20)) as player:
        player.load()
    return pickle.loads(pickle.dumps(player))


def play(lab, player):
    with closing(player):
        return player.play(tiltyard.load_tasks(lab.task())[0], 0, toy_world.DEFAULT_OPTIONS)


@pytest.mark.parametrize("agent", ["mine.py:act", "mine:act"])
def test_an_agent_takes_along_what_it_imports(lab, agent):
    write_project(lab)
    player = send(agent, "home/app")
    shutil.rmtree("home")
    assert play(lab, player).passed


def test_an_object_takes_along_the_module_that_it_is_from(lab, monkeypatch):
    lab.write("home/travelling_agent.py", "def act(observation):\n    return 1\n")
    monkeypatch.syspath_prepend(Path("home").resolve())
    player = send(importlib.import_module("travelling_agent").act, ".")
    del sys.modules["travelling_agent"]
    shutil.rmtree("home")
    assert play(lab, player).passed


def test_only_imported_files_are_packed_and_watched(lab):
    write_project(lab)
    before = locate("home/app/mine.py:act", "corridor").hashes
    assert before.keys() == {"mine", "parts", "parts.moves", "parts.one"}
    lab.write("home/app/parts/one.py", "ONE = 2\n")
    after = locate("home/app/mine.py:act", "corridor").hashes
    assert [name for name in before if before[name] != after[name]] == ["parts.one"]


def test_data_is_found_at_home_and_missed_loudly_elsewhere(lab):
    lab.write("home/move.txt", "1")
    source = "import pathlib\nact = lambda _: int(pathlib.Path(__file__, '../move.txt')"
    lab.write("home/mine.py", source + ".resolve().read_text())")
    player = send("mine.py:act", "home")
    assert play(lab, player).passed
    shutil.rmtree("home")
    with pytest.raises(tiltyard.InputError, match="Data files and libraries do not travel"):
        play(lab, player)


@pytest.mark.parametrize("agent", ["cmd:sh go.sh", "cmd:./go.sh"])
def test_a_commands_script_travels(lab, agent):
    Path(lab.write("home/go.sh", "#!/bin/sh\nwhile read -r _; do echo 1; done\n")).chmod(0o755)
    player = send(agent, "home")
    shutil.rmtree("home")
    assert play(lab, player).passed


def test_a_contests_script_is_stored_with_its_neighbours(lab):
    write_project(lab)
    [script] = read_individuals(["home/app/mine.py:act"])[0].controllers
    assert isinstance(script, Script) and len(script.bundle.files) == 4
    assert _from_data(_to_data(script)) == script


def test_a_copy_stays_in_its_folder_and_broken_code_is_still_packed(lab):
    stray = Path("/../../tiltyard-stray.py")
    copy = Bundle(files=((stray, b"x"),)).place(stray)
    assert copy.parent.name.startswith("tiltyard-code-") and copy.read_text() == "x"
    broken = Path(lab.write("broken.py", "def (")).resolve()
    assert bundle_script(broken).files == ((broken, b"def ("),)
