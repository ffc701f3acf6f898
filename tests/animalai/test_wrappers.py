"""The Gymnasium wrappers of `tiltyard.animalai`, and its play window."""

import time

import numpy as np
import psutil
import pytest
from arenas import FORWARD, arena, config, item
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env
from support import unavailable

from tiltyard import InputError
from tiltyard.animalai import (
    AnimalAIEnvironment,
    AnimalAIGymnasiumWrapper,
    UnityToGymnasiumWrapper,
    arenas,
    make_animalai_vec_env,
    play,
)

BLIND = {"useCamera": False, "useRayCasts": True}
BOTH = {"resolution": 36, "useRayCasts": True}
ONLY_POSITION = {f"include_{part}": False for part in ("camera", "rays", "health", "velocity")}


def make(path=arenas.GoodGoal_Random, **options):
    return AnimalAIEnvironment(arenas_configurations=path, **options)


@pytest.fixture
def three(tmp_path):
    each = (arena(item("Agent", (x, 5)), item("GoodGoal", (x, 8), 1)) for x in (10, 20, 30))
    path = tmp_path / "three.yaml"
    path.write_text(config(*each))
    return path


def shapes(space):
    if isinstance(space, spaces.Dict):
        return {key: part.shape for key, part in space.items()}
    return [part.shape for part in space] if isinstance(space, spaces.Tuple) else space.shape


@pytest.mark.filterwarnings("ignore:.*(infinity|not having a spec|Box observation space)")
@pytest.mark.parametrize(
    ("wrapper", "options", "choices", "expected"),
    [
        (UnityToGymnasiumWrapper, BOTH, {}, (3, 36, 36)),
        (UnityToGymnasiumWrapper, BOTH | {"grayscale": True}, {"uint8_visual": True}, (1, 36, 36)),
        (UnityToGymnasiumWrapper, BLIND, {"flatten_branched": True}, (77,)),
        (UnityToGymnasiumWrapper, BOTH, {"allow_multiple_obs": True}, [(3, 36, 36), (77,)]),
        (AnimalAIGymnasiumWrapper, BOTH, ONLY_POSITION, (3,)),
        (
            AnimalAIGymnasiumWrapper,
            BLIND,
            {},
            {"rays": (70,), "health": (1,), "velocity": (3,), "position": (3,)},
        ),
    ],
)
def test_gymnasiums_checker_accepts_each_form(wrapper, options, choices, expected):
    env = wrapper(make(**options), **choices)
    assert shapes(env.observation_space) == expected
    is_flat = choices.get("flatten_branched")
    assert env.action_space == (spaces.Discrete(9) if is_flat else spaces.MultiDiscrete([3, 3]))
    check_env(env)
    env.close()
    env.close()


def test_bytes_are_the_floats_times_255():
    floats, raw = (UnityToGymnasiumWrapper(make(**BOTH), flag).reset()[0] for flag in (False, True))
    assert raw.dtype == np.uint8 and raw == pytest.approx(floats * 255, abs=1e-4)


def test_a_flat_action_is_three_times_the_move_plus_the_turn():
    flat, branched = (UnityToGymnasiumWrapper(make(**BLIND), False, flag) for flag in (True, False))
    for index in [*range(9)] * 2:
        assert flat.step(index)[0].tolist() == branched.step(divmod(index, 3))[0].tolist()


def test_no_arena_is_skipped(three):
    env = AnimalAIGymnasiumWrapper(make(three, **BLIND), flatten_branched=True, **ONLY_POSITION)
    for x in (10, 20, 30, 10):
        assert env.reset()[0][0] == x
        while not (result := env.step(FORWARD))[2]:
            assert result[1] < 0
        assert (result[0][0], *result[3:]) == (x, False, {"passed": True}) and result[1] > 0.9
    assert [env.reset()[0][0], env.reset()[0][0], env.reset(seed=0)[0][0]] == [20, 30, 10]
    assert env.reset(options={"arena_config": arenas.Empty})[0][2] != 5


@pytest.mark.parametrize(
    "choices", [{"include_camera": True}, ONLY_POSITION | {"include_position": False}]
)
def test_a_choice_that_leaves_nothing_to_see_is_refused(choices):
    with pytest.raises(InputError, match=r"useCamera|nothing"):
        AnimalAIGymnasiumWrapper(make(**BLIND), **choices)


def test_the_vector_environment_has_a_seed_or_a_config_for_each(three):
    envs = make_animalai_vec_env(3, arenas.GoodGoal_Random, BLIND, ONLY_POSITION)
    assert len({tuple(row) for row in envs.reset()[0]}) == 3
    envs = make_animalai_vec_env(2, [three, arenas.Empty], env_kwargs=BLIND)
    envs.reset()
    endings = sum(envs.step(np.array([[1, 0]] * 2))[2] for _ in range(12))
    assert endings.tolist() == [1, 0]
    with pytest.raises(InputError, match="1 configs for 2"):
        make_animalai_vec_env(2, [three])


@pytest.mark.parametrize(
    ("wrapper", "policy"),
    [(UnityToGymnasiumWrapper, "CnnPolicy"), (AnimalAIGymnasiumWrapper, "MultiInputPolicy")],
)
def test_stable_baselines3_trains_through_the_wrappers(wrapper, policy):
    try:
        from stable_baselines3 import PPO
    except ImportError:
        unavailable("stable-baselines3 is not installed")
    env = wrapper(make(**BOTH), uint8_visual=True, flatten_branched=policy == "CnnPolicy")
    model = PPO(policy, env, n_steps=16, batch_size=16, n_epochs=1, seed=0).learn(16)
    assert model.num_timesteps == 16
    assert env.step(model.predict(env.reset()[0])[0])[1] != 0


@pytest.fixture
def pygame(monkeypatch):
    try:
        import pygame
    except ImportError:
        unavailable("pygame is not installed")
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    return pygame


def test_play_shows_the_config_until_the_window_is_closed(pygame, three, monkeypatch, capsys):
    forward = pygame.event.Event(pygame.KEYDOWN, key=pygame.K_UP)
    frames = iter([[forward], *[[]] * 12, [pygame.event.Event(pygame.QUIT)]])
    monkeypatch.setattr(pygame.event, "get", lambda: next(frames))
    play(three)
    assert capsys.readouterr().out.startswith("three#1: passed")


def test_with_play_the_script_goes_on_and_close_ends_the_window(pygame, three):
    before = set(psutil.Process().children())
    env = make(three, play=True, **BLIND)
    started = set(psutil.Process().children()) - before
    time.sleep(0.2)
    assert started and env._process
    env.close()
    assert not env._process and not any(process.is_running() for process in started)


def test_with_play_and_no_display_the_script_is_told(pygame, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "absent")
    with pytest.raises(InputError, match="no window can be opened"):
        make(play=True, **BLIND)
