"""The environment's camera."""

import pickle

import gymnasium
import numpy as np
import pytest

import tiltyard.envs  # noqa: F401
from tiltyard.worlds.household._camera.camera import instance_colours

ID = "tiltyard/Household-v0"


@pytest.fixture
def task(tmp_path):
    path = tmp_path / "task.yaml"
    setup = "[milk ON kitchen_counter, door OPEN, character INSIDE bedroom]"
    path.write_text(f"scene: apartment2\nsetup: {setup}\ngoal: [bed INSIDE cup]\nmax_steps: 999")
    return path


def shown_rows(observation):
    colours = instance_colours(512)[:-1].astype(int) @ (1, 256, 0)
    return np.flatnonzero(np.isin(colours, observation["camera"].astype(int) @ (1, 256, 0)))


def random_step(observation, rng):
    """Choose among the verbs first, or nearly every step would be a walk."""
    legal = np.flatnonzero(observation["action_mask"])
    return rng.choice(legal[legal % 45 == rng.choice(np.unique(legal % 45))])


def test_it_is_off_by_default(task):
    env = gymnasium.make(ID, task=task)
    assert "camera" not in env.reset(seed=0)[0] and env.unwrapped.view(32) is None
    with pytest.raises(ValueError, match="camera=True"):
        gymnasium.make(ID, task=task, camera=True).unwrapped.set_state(env.unwrapped.get_state())


@pytest.mark.parametrize(("mode", "view"), [("normal", "full"), ("depth", "compact")])
def test_single_and_vector_environments_and_copied_states_show_the_same(task, mode, view):
    options = {"task": task, "camera": True, "camera_mode": mode, "resolution": 32, "view": view}
    env, envs = gymnasium.make(ID, **options).unwrapped, gymnasium.make_vec(ID, 2, **options)
    rng, (seen, _), _ = np.random.default_rng(0), env.reset(seed=0), envs.reset(seed=0)
    first, history = seen["camera"], []
    for _ in range(30):
        state, action = pickle.dumps(env.get_state()), random_step(seen, rng)
        seen = env.step(action)[0]
        assert env.observation_space["camera"].contains(seen["camera"])
        assert (envs.step(np.array([action] * 2))[0]["camera"] == seen["camera"]).all()
        history.append((state, action, seen["camera"]))
    assert len({picture.tobytes() for *_, picture in history}) > 5
    for state, action, picture in history[::-3]:
        env.set_state(pickle.loads(state))
        assert (env.step(action)[0]["camera"] == picture).all()
    assert (env.reset(seed=0)[0]["camera"] == first).all()


def test_a_setup_moves_what_it_places(task):
    env = gymnasium.make(ID, task=task, camera=True, camera_mode="seg_inst").unwrapped
    env.reset(seed=0)
    walk = next(step for step in env.possible_steps() if step.startswith("[Walk] <milk>"))
    seen = env.step(walk)[0]
    [milk] = np.flatnonzero(seen["id"] == int(walk.split("(")[1][:-1]))
    assert {milk, seen["on"][milk]} <= {*shown_rows(seen)}


@pytest.mark.parametrize("dialect", ["v1", "v2", "strict"])
def test_hidden_nodes_never_show_and_held_ones_do(task, dialect):
    options = {"camera": True, "camera_mode": "seg_inst", "resolution": 96, "dialect": dialect}
    plain = gymnasium.make(ID, task=task, **options)
    hiding = gymnasium.make(ID, task=task, hide_enclosed=True, **options)
    rng, (seen, _), _ = np.random.default_rng(1), plain.reset(seed=0), hiding.reset(seed=0)
    held = []
    for _ in range(150):
        action = random_step(seen, rng)
        seen = plain.step(action)[0]  # which may act on what the other hides
        masked = hiding.unwrapped.set_state(plain.unwrapped.get_state())
        rows = shown_rows(seen)
        assert (masked["id"][rows] >= 0).all()
        held += [row in rows for row in np.flatnonzero(seen["relations"][:, 5:7].any(axis=1))]
    assert np.mean(held) > 0.9
