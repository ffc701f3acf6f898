"""The games as PettingZoo environments, and a game that a package adds."""

import json
import tomllib
from importlib.metadata import EntryPoint
from pathlib import Path

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

from tiltyard import InputError
from tiltyard.cli._main import main
from tiltyard.contest._games.game import _entry_points
from tiltyard.games import parallel_env

PONG = Path(__file__).parents[2] / "examples" / "pong"
ALL_SENSORS = {"sensors": "rays, grid, camera, vision", "continuous": True}
SHORT = {"SimulationSteps": 60, "CameraWidth": 10, "CameraHeight": 10}


@pytest.fixture
def pong(monkeypatch):
    """Make the example's entry point known, as installing its package would."""
    project = tomllib.loads((PONG / "pyproject.toml").read_text())["project"]
    ((name, target),) = project["entry-points"]["tiltyard.games"].items()
    monkeypatch.syspath_prepend(PONG)
    monkeypatch.setitem(_entry_points(), name, EntryPoint(name, target, "tiltyard.games"))


@pytest.mark.parametrize("options", [{}, ALL_SENSORS])
@pytest.mark.parametrize(
    ("game", "environment"),
    [("robostrike", "1v1"), ("robostrike", "4_FFA"), ("soccer", "1v1"), ("soccer", "2v2"),
     ("collector", "Base"), ("pong", "1v1")],
)  # fmt: skip
def test_pettingzoos_own_tests_pass(pong, game, environment, options):
    def make():
        return parallel_env(game, env=SHORT | {"IncludedEnvironments": environment}, **options)

    parallel_api_test(make(), num_cycles=40)
    parallel_seed_test(make)


def test_rewards_add_up_to_minus_the_fitness_and_a_destroyed_tank_leaves():
    changes = {"IncludedEnvironments": "4_FFA", "GameScenarioType": 0, "AgentStartAmmo": 5}
    changes |= {"AgentStartHealth": 1, "MissleLaunchSpeed": 30, "SimulationSteps": 100}
    env = parallel_env("robostrike", env=changes, render_mode="rgb_array")
    env.reset(seed=0)
    total, ends = 0, {}
    while env.agents:
        _, rewards, ended, truncated, infos = env.step({"team0_0": [0, 0, 0, 1]})
        total += rewards["team0_0"]
        ends |= {name: (ended[name], truncated[name]) for name in ended}
    assert total == pytest.approx(-sum(infos["team0_0"]["terms"].values()))
    assert (ends["team1_0"], ends["team0_0"]) == ((True, False), (False, True))
    assert len(np.unique(env.render().reshape(-1, 3), axis=0)) > 5


def test_a_misspelt_sensor_is_refused():
    with pytest.raises(InputError, match="Did you mean 'camera'"):
        parallel_env("soccer", sensors=["camra"])


def test_trees_play_an_added_game(pong, tmp_path, capsys):
    def node(name, *children, **values):
        properties = [{"Name": key, "Value": value} for key, value in values.items()]
        return {"Name": name, "Children": children, "Properties": properties}

    def follow(*indexes, direction):
        sees = [node("RayHitObject", rayIndex=index) for index in indexes]
        move = node("MoveForward", moveForwardDirection=direction)
        return node("Sequencer", node("Selector", *sees), move)

    keeper = node("Selector", follow(*range(15), direction=1), follow(*range(19, 33), direction=2))
    for name, tree in (("keeper", keeper), ("idle", node("Selector"))):
        root = node("RootNode", node("Repeat", tree))
        (tmp_path / f"{name}.json").write_text(json.dumps([{"Name": "BtTree", "RootNode": root}]))
    command = ["contest", "tournament", str(tmp_path), "--game", "pong", "--json"]
    command += ["--env", "RayHitObjectDetectionType=0", "-o", str(tmp_path / "run")]
    assert main(command) == 0
    first, second = capsys.readouterr().out.splitlines()
    assert ("keeper" in first, "idle" in second) == (True, True)
