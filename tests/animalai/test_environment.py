"""`AnimalAIEnvironment`, as a script written for the `animalai` package uses it."""

import csv
import json
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from arenas import AGENT, FORWARD, GOAL, IDLE, Play, arena, config, item, read
from pytest import approx

import tiltyard
from tiltyard import animalai
from tiltyard.animalai import (
    AAIActions,
    ActionTuple,
    AnimalAIEnvironment,
    Braitenberg,
    RandomActionAgent,
    RayCastObjects,
    RayCastParser,
    UnityActionException,
    UnityEnvironmentException,
    stack_actions,
)

NAME = "AnimalAI?team=0"
RAYS = {"useCamera": False, "useRayCasts": True}
NEAR = item("GoodGoal", (20, 8), 1)


@pytest.fixture
def make(tmp_path):
    def make(*arenas, text=None, **options):
        path = tmp_path / "arenas.yml"
        path.write_text(text or config(*arenas), encoding="utf-8")
        return AnimalAIEnvironment(arenas_configurations=str(path), **options)

    return make


def act(env, index):
    env.set_actions(NAME, ActionTuple(discrete=np.array([divmod(index, 3)])))
    env.step()
    return env.get_steps(NAME)


def episode(env, actions):
    total = 0.0
    for index in actions:
        decision, terminal = act(env, index)
        total += decision.reward.sum() + terminal.reward.sum()
        if terminal:
            return total
    raise AssertionError("the episode has not ended")


def seen(env):
    return env.get_obs_dicts(env.get_steps(NAME)[0].obs)[0]


def at(x, **more):
    return arena(item("Agent", (x, 5)), item("GoodGoal", (x, 8), 1), **more)


@pytest.mark.parametrize(
    ("module", "names"),
    [
        ("environment", "AnimalAIEnvironment"),
        ("envs.environment", "AnimalAIEnvironment"),
        ("actions", "AAIActions AAIAction stack_actions"),
        ("raycastparser", "RayCastParser RayCastObjects"),
        ("agents", "Braitenberg RandomActionAgent"),
        ("play", "play"),
        ("executable", "find_executable"),
        ("base_env", "ActionTuple DecisionSteps TerminalSteps"),
        ("wrappers", "UnityToGymnasiumWrapper AnimalAIGymnasiumWrapper make_animalai_vec_env"),
    ],
)
def test_each_name_is_in_its_module_and_in_the_package(module, names):
    home = import_module(f"tiltyard.animalai.{module}")
    assert all(getattr(home, name) is getattr(animalai, name) for name in names.split())


def test_importing_the_package_loads_nothing_heavy():
    script = "import sys, tiltyard.animalai; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_observations_have_unitys_layout(make):
    env = make(arena(AGENT, NEAR), useRayCasts=True, file_name="AAI.exe", base_port=1, timescale=9)
    ((name, spec),) = env.behavior_specs.items()
    decision, terminal = env.get_steps(name)
    shapes = [(3, 150, 150), (70,), (7,)]
    assert [sensor.shape for sensor in spec.observation_specs] == shapes
    assert [part.shape for part in decision.obs] == [(1, *shape) for shape in shapes]
    assert [part.shape for part in terminal.obs] == [(0, *shape) for shape in shapes]
    assert {part.dtype for part in (*decision.obs, decision.reward)} == {np.dtype(np.float32)}
    assert (len(decision), list(decision), len(terminal), 0 in terminal) == (1, [0], 0, False)
    assert decision[0].obs[2] == approx([100, 0, 0, 0, 20, 0.51, 5])
    assert [mask.tolist() for mask in decision[0].action_mask] == [[False] * 3] * 2
    assert spec.action_spec == (0, (3, 3))
    by_name = env.get_obs_dict(decision.obs)
    assert by_name["health"] == 100 and by_name["position"] == approx([20, 0.51, 5])
    assert by_name is env.get_obs_dict(decision[0].obs)


@pytest.mark.parametrize("grayscale", [False, True])
def test_the_camera_is_the_arenas_with_channels_first(make, grayscale):
    side = arena(AGENT, item("GoodGoal", (22, 9), 2))
    camera = {"useCamera": True, "resolution": 20, "grayscale": grayscale}
    ours = seen(make(side, **camera))
    image = Play(read(config(side))[0], **camera).seen["camera"]
    assert ours["camera"] == approx(image.transpose(2, 0, 1) / 255) and ours["rays"] == []


TAGGED = {
    1: "Wall WallTransparent Ramp",
    2: "LightBlock HeavyBlock",
    3: "GoodGoal GoodGoalBounce",
    4: "GoodGoalMulti DecayGoal RipenGoal DecayGoalEpEnding RipenGoalEpEnding",
    5: "BadGoal BadGoalBounce",
    6: "SpawnerDispenserTall",
    7: "DeathZone",
    8: "HotZone",
    10: "SpawnerButton",
    11: "SignBoard",
    None: "DecoyGoal DecoyGoalMulti DecoyGoalBounce BadGoalMulti GrowGoal ShrinkGoal HollowBox "
    "DataZone",
}


@pytest.mark.parametrize(("tag", "name"), [(t, n) for t in TAGGED for n in TAGGED[t].split()])
def test_a_ray_has_twelve_tags_and_some_items_set_none(make, tag, name):
    rays = seen(make(arena(AGENT, item(name, (20, 15), 2)), **RAYS))["rays"].reshape(5, 14)
    assert np.flatnonzero(rays[0, :13]).tolist() == [tag] * (tag is not None)
    assert 7 < 200 * rays[0, 13] < 10
    assert rays[1:, :13].tolist() == [[1] + [0] * 12] * 4


def test_tags_follow_a_merged_arena(make):
    second = arena(AGENT, item("BadGoal", (20, 30), 1))
    env = make(arena(AGENT, NEAR, mergeNextArena="true"), second, **RAYS)
    while (decision := act(env, FORWARD)[0]).reward[0] < 0:
        assert decision.obs[0][0, 3] == 1
    assert decision.obs[0][0, 5] == 1 and not env.get_steps(NAME)[1]


def test_an_ending_starts_the_next_arena_and_a_reset_skips_it(make):
    env = make(at(10), at(20), at(30), **RAYS)
    assert 0.9 < episode(env, [FORWARD] * 20) < 1 and env.passed
    decision, terminal = env.get_steps(NAME)
    assert terminal[0].reward > 0.9 and not terminal[0].interrupted and decision.reward == [0]
    assert terminal.obs[-1][0, 4] == 10 and seen(env)["position"][0] == 20
    assert env.reset() is None
    assert seen(env)["position"][0] == 30 and not env.get_steps(NAME)[1]
    env.reset()
    assert seen(env)["position"][0] == 10


def test_running_out_of_time_is_no_interruption(make):
    env = make(at(10, t=6), **RAYS)
    assert episode(env, [IDLE] * 10) == approx(-1) and not env.passed
    assert env.get_steps(NAME)[1].interrupted.tolist() == [False]


def test_an_action_lasts_one_step_and_observations_are_not_overwritten(make):
    env, play = make(arena(AGENT, GOAL), **RAYS), Play(read(config(arena(AGENT, GOAL)))[0])
    first, *_ = [act(env, FORWARD)[0] for _ in range(3)]
    env.step()
    assert first.obs[1][0, 4:] == approx(play.do(FORWARD).position)
    assert seen(env)["position"] == approx(play.do(FORWARD, FORWARD, IDLE).position)


def test_a_seed_repeats_the_episodes_and_the_first_is_the_one_that_is_proved():
    path = animalai.arenas.GoodGoal_Random

    def starts(seed):
        env = AnimalAIEnvironment(seed=seed, arenas_configurations=path, **RAYS)
        return [(tuple(seen(env)["position"]), env.reset())[0] for _ in range(3)]

    assert starts(4) == starts(4) and len({*starts(4), *starts(5), *starts(-1)}) == 9
    assert starts(4)[0] == approx(Play(tiltyard.load_tasks(path)[0], seed=4).position)


def test_a_reset_reads_its_config_anew_and_a_bad_one_changes_nothing(tmp_path):
    env, path = AnimalAIEnvironment(useCamera=False), tmp_path / "a.yaml"
    with pytest.raises(FileNotFoundError, match=r"a\.yaml"):
        env.reset(str(path))
    for x in (10, 30):
        path.write_text(config(at(x), at(20)))
        env.reset(arenas_configurations=path)
        assert seen(env)["position"][0] == x
    path.write_text(config(arena(item("GodGoal"))))
    with pytest.raises(tiltyard.InputError, match=r"a\.yaml:7"):
        env.reset(path)
    env.reset()
    assert seen(env)["position"][0] == 20


def test_the_real_packages_actions_are_accepted(make):
    env = make(arena(AGENT, GOAL), **RAYS)
    theirs = SimpleNamespace(continuous=np.zeros((1, 0)), discrete=np.array([[1, 0]], np.int32))
    for action in (theirs, SimpleNamespace(action_tuple=theirs), AAIActions().FORWARDS):
        env.set_actions(NAME, action)
        env.step()
    play = Play(read(config(arena(AGENT, GOAL)))[0]).hold(FORWARD, 3)
    assert seen(env)["position"] == approx(play.position)


@pytest.mark.parametrize("rows", [[1, 0], [[1, 0]] * 2, [[3, 0]], [[0, -1]], [[1]], [], None, 4])
def test_an_action_that_does_not_fit_is_refused(rows):
    with AnimalAIEnvironment(useCamera=False) as env, pytest.raises(UnityActionException):
        env.set_actions(NAME, ActionTuple(discrete=rows))


def test_a_refused_action_is_shown_whole():
    env = AnimalAIEnvironment(useCamera=False)
    with pytest.raises(UnityActionException, match=r"the action is \[\[0, 2\], \[1, 0\]\]\."):
        env.set_actions(NAME, ActionTuple(discrete=[[0, 2], [1, 0]]))


def test_a_wrong_name_and_a_closed_environment_raise():
    env = AnimalAIEnvironment(useCamera=False, resolution=None)
    with pytest.raises(UnityActionException, match="team=0"):
        env.get_steps("AnimalAI")
    env.close()
    for method in (env.close, env.step, env.reset):
        with pytest.raises(UnityEnvironmentException):
            method()


def test_named_actions_have_left_before_right():
    actions = AAIActions()
    rows = stack_actions(actions.allActions).discrete
    assert (rows @ (3, 1)).tolist() == [0, 2, 1, 3, 5, 4, 6, 8, 7] and rows.dtype == np.int32
    assert actions.allActions[4] is actions.FORWARDSLEFT and actions.random() in actions.allActions
    assert actions.FORWARDSLEFT.name == "forwards&left"
    assert AAIActions(3).LEFT.action_tuple.continuous.shape == (3, 0)


def test_the_action_spec_makes_all_nine_actions():
    spec = AnimalAIEnvironment(useCamera=False).behavior_specs[NAME].action_spec
    np.random.seed(0)
    assert set((spec.random_action(200).discrete @ (3, 1)).tolist()) == set(range(9))
    assert spec.empty_action(1).discrete.tolist() == [[0, 0]]


@pytest.mark.parametrize("tags", [12, 18])
def test_the_parser_orders_its_columns_as_the_package_does(tags, capsys):
    rays = np.zeros((5, tags + 2), np.float32)
    rays[:, 3], rays[:, -1] = 1, np.arange(1, 6) / 8
    parser = RayCastParser([RayCastObjects.BADGOAL, RayCastObjects.GOODGOAL], 5)
    table = parser.parse({"rays": rays.ravel()})
    assert (8 * table).tolist() == [[0] * 5, [3, 5, 1, 4, 2]] and table.dtype == np.float64
    parser.prettyPrint(rays.ravel().tolist())
    assert capsys.readouterr().out.splitlines()[1].startswith("GOODGOAL")


@pytest.mark.parametrize(("kind", "size"), [("DECOYGOAL", 70), ("ARENA", 71), ("ARENA", 0)])
def test_the_parser_refuses_what_the_vector_cannot_hold(kind, size):
    with pytest.raises(ValueError, match="rays"):
        RayCastParser([RayCastObjects[kind]], 5).parse(np.zeros(size))


def test_the_baselines_act(make):
    env = make(arena(AGENT, item("GoodGoal", (10, 20), 3)), raysPerSide=7, rayMaxDegrees=30, **RAYS)
    agent = Braitenberg(15)
    while not env.get_steps(NAME)[1]:
        env.set_actions(NAME, agent.get_action(seen(env)).action_tuple)
        env.step()
    assert env.passed
    twins = RandomActionAgent(seed=1), RandomActionAgent(seed=1)
    first, second = ([twin.get_action().name for _ in range(60)] for twin in twins)
    assert first == second and len(set(first)) > 3


@pytest.mark.parametrize("name", ["testDatazone", "testUnmergedArenas"])
def test_unitys_traces_are_matched(shared, real_configs, make, name):
    with (shared / "arena" / "unity_traces" / f"{name}.csv").open() as file:
        rows = list(csv.DictReader(file))
    text, tags = real_configs[f"e2e/{name}"]["yaml"], {"arena": [0], "goodGoal": [3]}
    env = make(text=text, decisionPeriod=1, raysPerSide=4, rayMaxDegrees=30, **RAYS)
    for number, row in enumerate(rows):
        if number:  # a row holds the action that led to it
            act(env, 3 * int(row["move"]) + int(row["turn"]))
        now = seen(env)
        numbers = [float(row[key]) for key in ("health", "vx", "vz", "x", "y", "z")]
        assert [now["health"], *now["velocity"][::2], *now["position"]] == approx(numbers, abs=1e-3)
        for reading, logged in zip(now["rays"].reshape(9, 14), row["rays"].split(";"), strict=True):
            fraction, tag = logged.split(":")
            assert reading[13] == approx(float(fraction), abs=1e-5)
            assert np.flatnonzero(reading[:13]).tolist() == ([] if tag == "DataZone" else tags[tag])
    assert act(env, FORWARD)[1]


def test_animal_ais_own_tests_get_their_rewards(shared, make):
    lines = Path(shared, "arena", "unity_episodes.jsonl").read_text("utf-8").splitlines()
    missed = {}
    for case in map(json.loads, lines):
        env = make(text=case["yaml"], **case["options"])
        if case["earlier_actions"]:
            episode(env, case["earlier_actions"])
        total = episode(env, case["actions"])
        if not abs(total - case["reward"]) < case["tolerance"]:
            missed[case["id"]] = total
    assert lines and not missed
