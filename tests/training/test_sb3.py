import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from support import unavailable

import tiltyard
from tiltyard.envs import make_sb3_vec
from tiltyard.evaluation._store.store import Store

ARENA = "tiltyard/Arena-v0"
FORWARD = 3
# Driving forward wins, dies, or runs out of time, as the heading has it.
THREE_ENDINGS = """
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 15
    items:
    - !Item
      name: Agent
      positions: [!Vector3 {x: 20, y: 0, z: 20}]
      rotations: [!ProcList [0, 90, 180]]
    - !Item {name: GoodGoal, positions: [!Vector3 {x: 20, z: 25}], sizes: [!Vector3 {x: 2}]}
    - !Item {name: BadGoal, positions: [!Vector3 {x: 25, z: 20}], sizes: [!Vector3 {x: 2}]}
"""


@pytest.fixture
def task(tmp_path):
    path = tmp_path / "endings.yaml"
    path.write_text(THREE_ENDINGS)
    return path


@pytest.fixture
def vec_env(sb3):
    return sb3.common.vec_env


@pytest.fixture(params=["batched", "one by one"])
def env_id(request, monkeypatch):
    """The arena, and a world that has no vector environment of its own."""
    if request.param == "batched":
        return ARENA
    spec = replace(gymnasium.spec(ARENA), id="Plain-v0", vector_entry_point=None)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    return spec.id


def test_steps_as_a_dummy_vec_env_of_single_arenas_does(vec_env, env_id, task):
    options = {"task": task, "useRayCasts": True, "hardTimeLimit": True}
    ours = make_sb3_vec(env_id, 4, **options, **({"endings": True} if env_id == ARENA else {}))
    theirs = vec_env.DummyVecEnv([lambda: gymnasium.make(ARENA, **options)] * 4)
    assert ours.seed(7) == theirs.seed(7)
    np.testing.assert_equal(ours.reset(), dict(theirs.reset()))
    endings = set()
    for _ in range(120):
        assert ours.reset_infos == theirs.reset_infos
        seen, rewards, dones, infos = ours.step(np.full(4, FORWARD))
        wanted_seen, *wanted = theirs.step(np.full(4, FORWARD))
        for info, done in zip(infos, dones, strict=True):
            if done:
                assert info["is_success"] is info["passed"]
                endings.add((info.pop("is_success"), info["TimeLimit.truncated"]))
        np.testing.assert_equal([seen, rewards, dones, infos], [dict(wanted_seen), *wanted])
        assert rewards.dtype == np.float32
    assert endings == {(True, False), (False, False), (False, True)}


def test_a_seed_and_options_serve_one_reset(sb3, task, tmp_path):
    other = tmp_path / "other.yaml"
    other.write_text("!ArenaConfig {arenas: {0: !Arena {timeLimit: 10}}}")
    envs = make_sb3_vec(ARENA, 2, task=other)
    envs.seed(1)
    first, second = envs.reset()["position"], envs.reset()["position"]
    envs.seed(1)
    assert (envs.reset()["position"] == first).all()
    assert (second != first).any()
    for options, name in [({"task": task}, "endings"), (None, "other")]:
        if options:
            envs.set_options(options)
        envs.reset()
        assert [info["task"].split("/")[0] for info in envs.reset_infos] == [name] * 2
    envs.set_options([{"task": task}, {}])
    with pytest.raises(ValueError, match="same options"):
        envs.reset()


def test_attributes_and_methods_are_shared(sb3, task):
    envs = make_sb3_vec(ARENA, 3, task=task)
    assert envs.get_attr("action_space", [0, 2]) == [gymnasium.spaces.Discrete(9)] * 2
    assert not envs.has_attr("level")
    envs.set_attr("level", [1, 2])
    assert envs.get_attr("level", 1) == [[1, 2]]
    calls = []
    envs.set_attr("promote", lambda by: calls.append(by) or "done")
    assert envs.env_method("promote", by=2) == ["done"] * 3
    for partly in (envs.set_attr, envs.env_method):
        with pytest.raises(ValueError, match="Leave out indices"):
            partly("promote", 5, indices=0)
    assert calls == [2]


def test_renders_a_tile_for_each_arena(sb3, env_id, task):
    envs = make_sb3_vec(env_id, 4, task=task, render_mode="rgb_array")
    envs.reset()
    (last,) = envs.env_method("render", indices=3)
    height, width, _ = last.shape
    assert last.std() > 0
    assert (envs.render()[height:, width:] == last).all()
    assert envs.metadata["render_fps"] == 17


@pytest.mark.parametrize(
    "sensors", [{"useRayCasts": True}, {"useCamera": True, "resolution": 36}], ids=str
)
def test_ppo_learns_and_is_evaluated_through_the_usual_wrappers(sb3, vec_env, task, sensors):
    from stable_baselines3.common.evaluation import evaluate_policy

    arenas = make_sb3_vec(ARENA, 4, task=task, hardTimeLimit=True, **sensors)
    envs = vec_env.VecNormalize(vec_env.VecMonitor(arenas), norm_obs_keys=["health", "position"])
    model = sb3.PPO("MultiInputPolicy", envs, n_steps=32, n_epochs=1, seed=0).learn(128)
    assert len(model.ep_success_buffer) == len(model.ep_info_buffer) >= 4
    _, lengths = evaluate_policy(model, envs, 4, return_episode_rewards=True)
    assert len(lengths) == 4
    assert max(lengths) <= 25


def test_importing_envs_leaves_torch_alone():
    script = "import sys, tiltyard.envs; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_without_the_extra_it_says_how_to_install_it(monkeypatch, task):
    monkeypatch.setitem(sys.modules, "stable_baselines3", None)
    with pytest.raises(ImportError, match=r'pip install "\.\[train\]"$'):
        make_sb3_vec(ARENA, task=task)


def test_maskable_ppo_trains_and_plays_only_legal_actions(sb3, tmp_path):
    try:
        from sb3_contrib import MaskablePPO
    except ImportError:
        unavailable("sb3-contrib is not installed")
    task = tmp_path / "fridge.yaml"
    task.write_text("{world: household, scene: apartment1, goal: [fridge OPEN], max_steps: 6}")
    envs = make_sb3_vec("tiltyard/Household-v0", 2, task=task)
    model = MaskablePPO("MultiInputPolicy", envs, n_steps=8, batch_size=16, n_epochs=1, seed=0)
    model.learn(16).save(tmp_path / "model")
    agent = tmp_path / "agent.py"
    agent.write_text(f"import sb3_contrib as s\nmodel = s.MaskablePPO.load('{tmp_path}/model')\n")
    tiltyard.run(task, f"{agent}:model", tmp_path / "out", prove=False)
    with Store.open(tmp_path / "out") as store:
        (episode,) = store.episodes()
    env = gymnasium.make("tiltyard/Household-v0", task=task, text=False).unwrapped
    env.reset(seed=episode.seed)
    assert episode.actions and not episode.error
    for action in episode.actions:
        assert env.action_masks()[action]
        env.step(action)


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("Arena", "danger"),
        ("Household", "toast"),
        ("Mario", "gaps"),
        ("Voxel", "towers"),
        ("Zelda", "locks"),
    ],
)
def test_ppo_trains_with_default_options_and_then_plays(sb3, name, template):
    (task,) = tiltyard.load_tasks(
        Path(tiltyard.__file__).with_name("demo") / f"{template}.yaml", sample=1
    )
    envs = make_sb3_vec(f"tiltyard/{name}-v0", 2, task=task, max_episode_steps=5)
    model = sb3.PPO("MultiInputPolicy", envs, n_steps=8, batch_size=16, n_epochs=1, seed=0)
    before = [weights.detach().clone() for weights in model.policy.parameters()]
    model.learn(16)
    assert any(
        (old != new).any() for old, new in zip(before, model.policy.parameters(), strict=True)
    )
    assert envs.step(model.predict(envs.reset())[0])[1].shape == (2,)
