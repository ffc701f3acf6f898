import pickle

import gymnasium
import numpy as np
import pytest
from arenas import AGENT, FORWARD, GOAL, Play, arena, config, item, task
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode

from tiltyard import InputError
from tiltyard.cli._demo import TEMPLATES
from tiltyard.core import _sim
from tiltyard.worlds.arena._agents import HeuristicAgent, RandomAgent

ID = "tiltyard/Arena-v0"
SENSORS = {"useRayCasts": True, "useCamera": True, "resolution": 8}
BUSY = task(
    item("LightBlock", size=2),
    item("GoodGoalMultiBounce", size=1, turn=None),
    item("SpawnerTree"),
    item("Wall", (20, 6, 20), 2),
    item("DataZone", (20, 20), (30, 1, 30), operations=f"[!toggleObject {{spawnable: {GOAL}}}]"),
    t=20,
)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "source",
    [BUSY, [TEMPLATES / "detour.yaml", TEMPLATES / "ramp.yaml"]],
    ids=["task", "templates"],
)
def test_gymnasium_finds_no_fault(source):
    check_env(gymnasium.make(ID, task=source, render_mode="rgb_array", **SENSORS).unwrapped)


def test_a_copied_state_continues_alike_in_another_env():
    actions = np.random.default_rng(0).integers(9, size=30).tolist()
    play, other = Play(BUSY, 3, **SENSORS).do(*actions[:8]), Play(task(AGENT), **SENSORS)
    state, seen = pickle.dumps(play.env.get_state()), play.seen
    assert data_equivalence(other.env.set_state(pickle.loads(state)), seen)
    for action in actions[8:]:
        assert data_equivalence(play.env.step(action), other.env.step(action), exact=True)


def test_arenas_cycle_and_an_option_picks_a_task(tmp_path):
    path = tmp_path / "three.yaml"
    path.write_text(config(*(arena(item("Agent", (x, 5))) for x in (1, 2, 3))))
    env = gymnasium.make(ID, task=path)
    starts = [env.reset(seed=0), *(env.reset() for _ in range(3)), env.reset(seed=0)]
    assert [seen["position"][0] for seen, _ in starts] == [1, 2, 3, 1, 1]
    assert env.reset(options={"task": task(AGENT)})[0]["position"][0] == 20


def test_info_has_the_labels_and_at_the_end_the_result():
    play = Play(TEMPLATES / "preference.yaml").do(FORWARD)
    assert play.info["labels"]["timeLimit"] in ("hurried", "relaxed") and "passed" not in play.info
    assert isinstance(play.hold(FORWARD).info["passed"], bool)
    with pytest.raises(gymnasium.error.ResetNeeded):
        play.env.step(0)


@pytest.mark.parametrize("action", [9, -1, 1.5, "3", [1, 2], None])
def test_a_bad_action_is_refused(action):
    with pytest.raises(ValueError, match="Give a whole number from 0 to 8"):
        Play(BUSY).do(action)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"useRaycast": True}, "Did you mean 'useRayCasts'"),
        ({"resolution": 600}, "from 4 to 512"),
        ({"decisionPeriod": "1.5"}, "a whole number"),
        ({"grayscale": "maybe"}, "true or false"),
    ],
)
def test_a_bad_option_is_refused(options, words):
    with pytest.raises(InputError, match=words):
        Play(BUSY, **options)


@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_the_vector_env_plays_as_single_ones_do_on_any_threads(mode, tmp_path, monkeypatch):
    monkeypatch.setattr(_sim, "MIN_THREAD_WORK_S", 1e-9)
    near = item("GoodGoal", (20, 6.3), 1)
    path = tmp_path / "chain.yaml"
    path.write_text(config(arena(AGENT, near, t=9, mergeNextArena="true"), arena(near, t=3)))
    settings = {"task": [BUSY, path, task(AGENT, t=4)], "hardTimeLimit": True, **SENSORS}
    ours = gymnasium.make_vec(ID, 7, threads=3, autoreset_mode=mode, **settings)
    plain = gymnasium.make_vec(ID, 7, "sync", {"autoreset_mode": mode}, **settings)
    assert data_equivalence(ours.reset(seed=5)[0], plain.reset(seed=5)[0], exact=True)
    passes = 0
    for actions in np.random.default_rng(0).integers(2, 6, size=(120, 7)):
        (*got, info), (*wanted, their_info) = ours.step(actions), plain.step(actions)
        assert data_equivalence(got, wanted, exact=True)
        assert info["task"].tolist() == their_info["task"].tolist()
        if (ended := got[2] | got[3]).any():
            if mode == AutoresetMode.SAME_STEP:
                finals = (list(each["final_obs"][ended]) for each in (info, their_info))
                assert data_equivalence(*finals, exact=True)
                info, their_info = info["final_info"], their_info["final_info"]
            assert info["passed"].tolist() == their_info["passed"].tolist()
            passes += 1
            if mode == AutoresetMode.DISABLED:
                for envs in (ours, plain):
                    envs.reset(options={"reset_mask": ended})
    assert passes > 10
    with pytest.raises(ValueError, match="7 whole numbers from 0 to 8"):
        ours.step([-1] * 7)
    ours.close()


def test_the_heuristic_finds_a_goal_behind_it_and_backs_off_a_bad_one():
    def played(*items):
        play = Play(task(item("Agent", (20, 20)), *items), **HeuristicAgent.env_options)
        agent = HeuristicAgent(play.env.observation_space, play.env.action_space)
        while not play.is_over:
            play.do(agent.act(play.seen))
        return play

    assert played(item("GoodGoal", (32, 4), 4)).info["passed"]
    assert played(item("BadGoal", (20, 25), 1)).position[2] < 10


def test_the_random_agent_holds_its_actions_and_follows_its_seed():
    agent, runs = RandomAgent(None, gymnasium.spaces.Discrete(9)), []
    for seed in (1, 1, 2):
        agent.reset(seed)
        runs.append([agent.act(None) for _ in range(3000)])
    assert runs[0] == runs[1] != runs[2] and set(runs[0]) == set(range(9))
    assert 5 < 3000 / np.count_nonzero(np.diff(runs[0])) < 6.3  # a draw may repeat
