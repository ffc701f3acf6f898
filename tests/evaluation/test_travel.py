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
from tiltyard.agents._naming import locate
from tiltyard.agents._supervisor import SupervisedPlayer
from tiltyard.contest._controllers.individual import Script
from tiltyard.contest._controllers.policies import script_options
from tiltyard.contest._controllers.reading import read_individuals
from tiltyard.evaluation._runs.jobs import ProofJob, RunWorker
from tiltyard.runtime._pool import JobRunner, local_pool
from tiltyard.runtime._process import WorkerSpec, plugin_versions
from tiltyard.runtime._user_files import Bundle, bundle_script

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


def test_a_contests_script_is_bundled_with_its_neighbours(lab):
    write_project(lab)
    [script] = read_individuals(["home/app/mine.py:act"])[0].controllers
    assert isinstance(script, Script) and len(script.bundle.files) == 4


def test_a_copy_stays_in_its_folder_and_broken_code_is_still_packed(lab):
    stray = Path("/../../tiltyard-stray.py")
    copy = Bundle(files=((stray, b"x"),)).place(stray)
    assert copy.parent.name.startswith("tiltyard-code-") and copy.read_text() == "x"
    broken = Path(lab.write("broken.py", "def (")).resolve()
    assert bundle_script(broken).files == ((broken, b"def ("),)


def test_a_program_that_misses_its_data_stops_the_work_but_one_that_crashes_does_not(lab):
    lab.write("home/move.txt", "1")
    lab.write("home/needy.sh", "m=$(cat move.txt) || exit 1\nwhile read -r _; do echo $m; done\n")
    lab.write("home/frail.sh", "read -r _; exit 1\n")
    needy, frail = (send(f"cmd:sh {name}.sh", "home") for name in ("needy", "frail"))
    assert play(lab, needy).passed
    shutil.rmtree("home")
    with pytest.raises(tiltyard.InputError, match="Data files and libraries do not travel"):
        play(lab, needy)
    assert "exited with status 1" in play(lab, frail).error


def test_a_contests_script_does_not_forfeit_for_data_that_stayed_behind(lab):
    lab.write("home/move.txt", "1")
    lab.write("home/mine.py", "import os\nact = os.stat(__file__.replace('mine.py', 'move.txt'))")
    [script] = read_individuals(["home/mine.py:act"])[0].controllers
    shutil.rmtree("home")
    with pytest.raises(tiltyard.InputError, match="Data files and libraries do not travel"):
        script_options(script)


@pytest.mark.parametrize("version", ["1 of far 1.0", "2 of far 1.0", "1 of far 0.9"])
def test_a_worker_refuses_another_version_of_a_packages_world(lab, monkeypatch, version):
    lab.write("site/far_world.py", "class Far:\n    version = 1\n")
    lab.write("site/far-1.0.dist-info/METADATA", "Name: far\nVersion: 1.0\n")
    lab.write("site/far-1.0.dist-info/entry_points.txt", "[tiltyard.worlds]\nfar = far_world:Far\n")
    task = tiltyard.load_tasks(lab.task())[0]
    monkeypatch.syspath_prepend(Path("site").resolve())
    worker = RunWorker(players={}, prove=False, budget=None)
    plugins = (("the world far", version), ("the game absent", "1 of absent 1.0"))
    job = ProofJob(task=task, instance="", seed=0, options=toy_world.DEFAULT_OPTIONS)
    with local_pool(WorkerSpec.of(JobRunner, worker)._replace(plugins=plugins), 1) as pool:
        if version == plugin_versions()["the world far"]:
            assert len([*pool.run(iter([job]))]) == 1
        else:
            with pytest.raises(tiltyard.InputError, match=r"world far in version 1 of far 1\.0"):
                [*pool.run(iter([job]))]
