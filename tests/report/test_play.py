import gc
import os
import subprocess
import sys
import threading

import numpy as np
import pytest
from support import unavailable

from tiltyard import load_tasks
from tiltyard.cli._main import main
from tiltyard.core._picture import render
from tiltyard.core._registry import load_world
from tiltyard.worlds._env import interactive_env

try:
    import pygame
except ImportError:
    unavailable("pygame is not installed")

from tiltyard.report import _play
from tiltyard.report._play import Window

SIZE, FORWARD = 96, 3
ARENA = """
  {number}: !Arena
    timeLimit: 20
    items:
    - !Item {{name: Agent, positions: [!Vector3 {{x: 20, z: 20}}], rotations: [0]}}
    - !Item {{name: {goal}, positions: [!Vector3 {{x: 20, z: 23}}], sizes: [!Vector3 {{x: 2}}]}}
"""


def write_task(path, *goals):
    arenas = (ARENA.format(number=number, goal=goal) for number, goal in enumerate(goals))
    path.write_text("!ArenaConfig\narenas:" + "".join(arenas))
    return path


@pytest.fixture
def task(tmp_path):
    return write_task(tmp_path / "ahead.yaml", "GoodGoal")


def down(key):
    return [pygame.event.Event(pygame.KEYDOWN, key=pygame.key.key_code(key))]


def up(key):
    return [pygame.event.Event(pygame.KEYUP, key=pygame.key.key_code(key))]


def tap(key):
    return down(key) + up(key)


def frames(count):
    return [[]] * count


class Player:
    """Runs the command on a clock of its own. After each frame it posts the next events."""

    def __init__(self, monkeypatch):
        self.images, self.lines = [], []
        self.now, self.times, self.delays = 100.0, [], {}
        show = Window.show

        def watch(window, image, lines):
            show(window, image, lines)
            self.now += self.delays.get(len(self.times), 0)
            self.times.append(self.now)
            self.images.append(np.array(image))
            self.lines.append([text for text, _ in lines])
            for event in next(self._script, [pygame.event.Event(pygame.QUIT)]):
                pygame.event.post(event)

        monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
        monkeypatch.setattr(Window, "show", watch)
        monkeypatch.setattr(_play, "time", self)
        pygame.display.init()  # for the names of keys

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds

    def play(self, script, *words):
        self._script = iter(script)
        return main(["play", *map(str, words), "--size", str(SIZE)])

    def steps(self):
        return [int(facts.split()[1]) for _, facts, *_ in self.lines]

    def tasks(self):
        return [name for name, *_ in self.lines]


@pytest.fixture
def player(monkeypatch):
    yield Player(monkeypatch)
    gc.unfreeze()


@pytest.mark.parametrize("key", ["up", "w"])
def test_a_held_key_plays_the_episode_that_the_environment_does(player, task, capsys, key):
    assert player.play([*frames(3), down(key), *frames(20)], task) == 0

    (played,) = load_tasks(task)
    env = interactive_env(played, {})
    env.reset(seed=0)
    rewards, has_ended = [], False
    while not has_ended:
        _, reward, has_ended, _, _ = env.step(FORWARD)
        rewards.append(reward)
    count = len(rewards)
    assert capsys.readouterr().out == f"ahead: passed, reward {sum(rewards):.3f}, steps {count}\n"
    assert player.steps() == [0] * 4 + [*range(1, count)] + [count] * (22 - count)
    assert "health 100.0" in player.lines[0][1]
    assert player.lines[-1][2].startswith("You passed.")
    assert (player.images[-1][:, :SIZE] == env.view(SIZE)).all()


def test_both_views_start_as_the_seed_has_them(player, tmp_path):
    path = tmp_path / "anywhere.yaml"
    path.write_text("!ArenaConfig {arenas: {0: !Arena {items: [!Item {name: GoodGoal}]}}}")
    player.play([], path, "--seed", 5, "--world", "arena")
    env = interactive_env(load_tasks(path)[0], {})
    env.reset(seed=5)
    above = render(env.world.draw(env.task, 5, env.options), size=SIZE)
    assert (player.images[0] == np.hstack([env.view(SIZE), above])).all()


def test_the_pace_is_the_worlds_and_a_late_frame_is_made_up_for(player, task):
    player.delays = {5: 0.15, 10: 60}
    player.play(frames(15), task, "--env", "decisionPeriod=5")
    gaps = np.diff(player.times).round(6).tolist()
    assert gaps[3:8] == [0.1, 0.25, 0, 0.05, 0.1]
    assert gaps[10:] == [0, 0, 0.05, 0.1, 0.1]  # a stall is not raced through


def test_keys_combine_and_a_tap_counts_for_one_step(player, task, monkeypatch):
    actions = []
    env_class = type(interactive_env(load_tasks(task)[0], {}))
    step = env_class.step
    monkeypatch.setattr(env_class, "step", lambda env, a: actions.append(a) or step(env, a))
    script = [tap("tab"), tap("space"), tap("left"), [], down("s") + down("d"), down("right")]
    player.play([*script, up("d"), up("right"), up("s") + tap("a"), tap("escape"), []], task)
    assert actions[1:] == [0, 2, 0, 7, 7, 7, 6, 2]  # after the trial step


def test_mario_runs_and_jumps_in_real_time(player, tmp_path, capsys):
    level = tmp_path / "pit.txt"
    level.write_text(("-" * 20 + "\n") * 6 + "X" * 8 + "-" * 7 + "X" * 5)
    run = down("right") + down("left shift")
    player.play([run, *frames(16), down("space"), *frames(30)], level)
    assert capsys.readouterr().out.startswith("pit: passed")
    assert np.diff(player.times)[10:30] == pytest.approx(0.03, abs=0.001)


def test_r_restarts_and_waits_again(player, task, capsys):
    player.play([tap("up"), [], tap("r"), [], tap("down")], task)
    assert player.steps() == [0, 1, 2, 0, 0, 1]
    assert (player.images[3] == player.images[0]).all()
    assert capsys.readouterr().out == ""


def test_n_goes_round_the_tasks_of_a_file(player, tmp_path, capsys):
    path = write_task(tmp_path / "two.yaml", "GoodGoal", "BadGoal")
    player.play([tap("n"), down("up"), *frames(15), tap("n")], path)
    assert [player.tasks()[n] for n in (0, 1, -1)] == ["two#1", "two#2", "two#1"]
    assert capsys.readouterr().out.startswith("two#2: failed, reward -2.")


def test_a_template_too_big_to_list_is_played(player, tmp_path):
    path = write_task(tmp_path / "many.yaml", "GoodGoal")
    path.write_text(path.read_text().replace(": 20", f": !ProcList {list(range(1, 40))}"))
    assert player.play([tap("n")] * 2, path) == 0
    assert len(set(player.tasks())) == 3


def test_a_bad_file_is_named_and_the_rest_of_its_folder_is_played(player, task, capsys):
    (task.parent / "broken.yaml").write_text("!ArenaConfig\narenas: [")
    write_task(task.parent / "last.yaml", "BadGoal")
    assert player.play([tap("n")] * 3, task.parent) == 1
    assert player.tasks() == ["ahead", "last", "ahead", "last"]
    assert capsys.readouterr().err.count("broken.yaml:") == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [(["absent.yaml"], "absent.yaml"), (["ahead.yaml", "--env", "resolutoin=9"], "resolution")],
)
def test_bad_input_opens_no_window(player, task, capsys, monkeypatch, words, message):
    monkeypatch.chdir(task.parent)
    assert player.play([], *words) == 1
    assert message in capsys.readouterr().err
    assert not player.images


def test_the_game_goes_on_while_the_map_is_slow(player, task, monkeypatch):
    world_class, may_draw = type(load_world("arena")), threading.Event()
    draw = world_class.draw

    def held_up(world, task, seed, options, actions=()):
        assert not actions or may_draw.wait(30)
        return draw(world, task, seed, options, actions)

    def script():
        yield from [down("up"), *frames(15)]
        stale = player.images[-1][:, SIZE:]
        assert player.lines[-1][2].startswith("You passed.")
        assert (stale == player.images[0][:, SIZE:]).all()
        may_draw.set()
        (played,) = load_tasks(task)
        world, count = load_world("arena"), player.steps()[-1]
        last = render(
            world.draw(played, 0, world.read_options({}), [FORWARD] * count), frame=count, size=SIZE
        )
        for _ in range(5000):
            yield []
            if np.abs(player.images[-1][:, SIZE:] - np.array(last, int)).max() < 30:
                return
        pytest.fail("the map never caught up")

    monkeypatch.setattr(world_class, "draw", held_up)
    assert player.play(script(), task) == 0


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize("driver", [{}, {"SDL_VIDEODRIVER": "x11"}])
def test_without_a_display_it_says_so(task, driver):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "SDL_VIDEODRIVER")
    env = {key: value for key, value in os.environ.items() if key not in hidden} | driver
    command = [sys.executable, "-m", "tiltyard", "play", task]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout) == (1, "")
    assert "tiltyard draw" in done.stderr
    assert "Traceback" not in done.stderr


def test_without_the_extra_it_says_how_to_install_it(task, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "pygame", None)
    assert main(["play", str(task)]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert line.endswith('pip install ".[play]"')
