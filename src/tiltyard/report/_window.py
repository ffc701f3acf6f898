"""A window that shows pictures above lines of text, and reads the keyboard."""

import os
import time
from collections.abc import Sequence
from typing import NamedTuple, Self

from PIL import Image

from tiltyard.core._errors import InputError
from tiltyard.core._picture import PAPER

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # or importing it prints to stdout

import pygame

MIN_WIDTH = 640  # room for the text
MAX_ARREARS_S = 0.15  # late frames are made up for, but not a long stall
_MARGIN, _LINE_HEIGHT = 8, 22
_UNSEEN_DRIVERS = ("dummy", "offscreen", "evdev")
_KEYS = {
    "up": (pygame.K_UP, pygame.K_w),
    "down": (pygame.K_DOWN, pygame.K_s),
    "left": (pygame.K_LEFT, pygame.K_a),
    "right": (pygame.K_RIGHT, pygame.K_d),
    "space": (pygame.K_SPACE,),
    "restart": (pygame.K_r,),
    "next": (pygame.K_n,),
    "quit": (pygame.K_ESCAPE,),
}
_KEYS |= {key: (ord(key),) for key in "0123456789bcefghijklmopqtuvxyz"}


class Keys(NamedTuple):
    """Keys by meaning: up, down, left, right, space, restart, next, quit, or their character."""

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
        self._due = max(self._due + 1 / fps, now - MAX_ARREARS_S)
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
