"""A window that shows pictures and reads the keyboard, and playing tasks in it."""

import gc
import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, wait
from itertools import cycle
from typing import Any, NamedTuple, Self

import numpy as np
from PIL import Image

from tiltyard.core._errors import InputError
from tiltyard.core._picture import INK, PAPER, Animator, side_by_side
from tiltyard.core._registry import load_world
from tiltyard.core._task import Action, Task
from tiltyard.core._world import Options
from tiltyard.worlds._env import TaskEnv, interactive_env

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # or importing it prints to stdout

import pygame

SIZE = 480
MAX_SHOWN_VALUES = 3  # of one observation, in the status line
_MAP_WAIT = 0.4  # the fraction of a frame for which the view from above is waited for
_COMMANDS = "R restarts, N goes to the next task, Esc quits."
_RESULT_COLOURS = {"passed": "#1a7f37", "failed": "#c1121f"}
MIN_WIDTH = 640  # room for the text
MAX_LAG_S = 0.15  # late frames are made up for, but not a long stall
_MARGIN, _LINE_HEIGHT = 8, 22
_UNSEEN_DRIVERS = ("dummy", "offscreen", "evdev")
_KEYS = {
    "up": (pygame.K_UP, pygame.K_w),
    "down": (pygame.K_DOWN, pygame.K_s),
    "left": (pygame.K_LEFT, pygame.K_a),
    "right": (pygame.K_RIGHT, pygame.K_d),
    "space": (pygame.K_SPACE,),
    "shift": (pygame.K_LSHIFT, pygame.K_RSHIFT),
    "restart": (pygame.K_r,),
    "next": (pygame.K_n,),
    "quit": (pygame.K_ESCAPE,),
}
_KEYS |= {key: (ord(key),) for key in "0123456789bcefghijklmopqtuvxyz"}


class Keys(NamedTuple):
    """Keys by meaning: up, down, left, right, space, shift, restart, next, quit or a character."""

    pressed: set[str]  # since the last look
    held: set[str]  # with those pressed, so that a tap between two frames counts


class Window:
    """Opens when it is first shown something."""

    def __enter__(self) -> Self:
        _find_display()
        pygame.font.init()
        self._font = pygame.font.Font(None, _LINE_HEIGHT)
        self._due = 0.0
        self._size = (0, 0)  # as asked for; a window manager may give another
        self._held: set[int] = set()
        pygame.display.set_caption("Tiltyard")
        return self

    def __exit__(self, *error: object) -> None:
        pygame.quit()

    def show(self, image: Image.Image, lines: Sequence[tuple[str, str]]) -> None:
        """Show an RGB picture above lines, each a text and its colour."""
        width = max(image.width, MIN_WIDTH)
        size = width, image.height + _LINE_HEIGHT * len(lines) + _MARGIN
        screen = pygame.display.get_surface()
        if screen is None or size != self._size:
            screen, self._size = pygame.display.set_mode(size), size
        screen.fill(PAPER)
        picture = pygame.image.frombytes(image.tobytes(), image.size, "RGB")
        screen.blit(picture, ((width - image.width) // 2, 0))
        for number, (text, colour) in enumerate(lines):
            top = image.height + _MARGIN + number * _LINE_HEIGHT
            screen.blit(self._font.render(text, True, colour), (_MARGIN, top))
        pygame.display.flip()

    def next_frame(self, fps: float) -> Keys:
        """Wait out the present frame, then read the keyboard. Closing the window is `quit`."""
        now = time.monotonic()
        self._due = max(self._due + 1 / fps, now - MAX_LAG_S)
        time.sleep(max(0, self._due - now))
        pressed = set()
        for event in pygame.event.get():
            if event.type == pygame.KEYDOWN:
                pressed.add(event.key)
                self._held.add(event.key)
            elif event.type == pygame.KEYUP:
                self._held.discard(event.key)
            elif event.type == pygame.QUIT:
                pressed.add(pygame.K_ESCAPE)
        return Keys(_meanings(pressed), _meanings(pressed | self._held))


def _meanings(codes: set[int]) -> set[str]:
    return {meaning for meaning, keys in _KEYS.items() if codes.intersection(keys)}


def _find_display() -> None:
    fix = "Play on a desktop or over `ssh -X`, or see the task with `tiltyard draw`."
    try:
        pygame.display.init()
    except pygame.error as error:
        raise InputError(f"no window can be opened ({error}). {fix}") from None
    # Without a display, SDL falls back on a window that nobody can see or close.
    if pygame.display.get_driver() in _UNSEEN_DRIVERS and not os.environ.get("SDL_VIDEODRIVER"):
        pygame.display.quit()
        raise InputError(f"there is no display to open a window on. {fix}")


def play(tasks: Iterable[Task], *, seed: int, env: Options, size: int) -> Iterator[str]:
    """Play until the player quits, going round the tasks. Yield each episode's result."""
    upcoming = cycle(tasks)
    task = next(upcoming, None)
    if task is None:
        return
    with Window() as window, ThreadPoolExecutor(1) as painter:
        game = _LiveEpisode(task, seed, env, size, painter)
        gc.freeze()  # or each full collection walks all of Numba, and costs several frames
        while True:
            window.show(game.picture(), game.status())
            keys = window.next_frame(game.fps)
            if "quit" in keys.pressed:
                return
            if keys.pressed & {"next", "restart"}:
                task = next(upcoming) if "next" in keys.pressed else task
                game = _LiveEpisode(task, seed, env, size, painter)
            elif not game.result and (game.is_started or keys.pressed):
                game.step(keys)
                if game.result:
                    score = f"reward {game.reward:.3f}, steps {len(game.actions)}"
                    yield f"{task.name}: {game.result}, {score}"


class _LiveEpisode:
    """One episode, and how it looks."""

    def __init__(self, task: Task, seed: int, env: Options, size: int, painter: Executor) -> None:
        seed = task.seed_or(seed)
        self._env = interactive_env(task, load_world(task.world).read_options(env))
        # A trial step, so that compiling does not freeze the game at its first key.
        self._env.reset(seed=seed)
        if (trial := self._env.action_for({"space", "right"})) is not None:
            self._env.step(trial)
        self._observation, _ = self._env.reset(seed=seed)
        self._size = size
        self._map = _Map(self._env, seed, size, painter)
        self.fps: float = self._env.metadata["render_fps"]
        self.actions: list[Action] = []
        self.reward = 0.0
        self.result = ""
        self.is_started = False

    def step(self, keys: Keys) -> None:
        self.is_started = True
        action = self._env.action_for(keys.pressed if self._env.is_turn_based else keys.held)
        if action is None:
            return
        self.actions.append(action)
        self._observation, reward, terminated, truncated, info = self._env.step(action)
        self.reward += reward
        if terminated or truncated:
            self.result = "passed" if info["passed"] else "failed"

    def picture(self) -> Image.Image:
        view = self._env.view(self._size)
        above = self._map.picture(self.actions, _MAP_WAIT / self.fps)
        return above if view is None else side_by_side(Image.fromarray(view), above)

    def status(self) -> list[tuple[str, str]]:
        facts = [f"step {len(self.actions)}", f"reward {self.reward:.3f}"]
        facts += _small_values(self._observation)
        advice = f"You {self.result}." if self.result else self._env.controls()
        return [
            (self._env.task.name, INK),
            ("     ".join(facts), INK),
            (advice, _RESULT_COLOURS.get(self.result, INK)),
            (_COMMANDS, INK),
        ]


class _Map:
    """The view from above.

    A world draws by replaying every action, which late in a crowded episode takes longer than a
    frame. So it draws on another thread: the map may then fall behind, but the game does not.
    """

    def __init__(self, env: TaskEnv, seed: int, size: int, painter: Executor) -> None:
        self._world, self._episode = env.world, (env.task, seed, env.options)
        self._animator = Animator(self._world.draw(*self._episode), size)
        self._painter = painter
        self._steps, self._painting = 0, painter.submit(self._paint, ())
        self._image = self._painting.result()

    def picture(self, actions: Sequence[Action], patience_s: float) -> Image.Image:
        """Return the map after these actions, or an older one if that takes too long."""
        if self._painting.done():
            self._image = self._painting.result()
            if len(actions) > self._steps:
                self._steps = len(actions)
                self._painting = self._painter.submit(self._paint, tuple(actions))
                if wait([self._painting], patience_s).done:
                    self._image = self._painting.result()
        return self._image

    def _paint(self, actions: Sequence[Action]) -> Image.Image:
        return self._animator.picture(self._world.draw(*self._episode, actions), len(actions))


def _small_values(observation: Any) -> Iterator[str]:
    for name, value in observation.items() if isinstance(observation, Mapping) else ():
        values = np.ravel(value)
        if values.size <= MAX_SHOWN_VALUES and values.dtype.kind in "biuf":
            style = "z.1f" if values.dtype.kind == "f" else "d"
            yield f"{name} " + ", ".join(format(number, style) for number in values.tolist())
