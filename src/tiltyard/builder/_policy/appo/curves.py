"""A training's history, and its picture."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tiltyard.core._drawing import Circle, Drawing, Line, Shape, Text, box
from tiltyard.core._picture import render, save_picture

_PANELS = {
    "floor_done": "Floor subtasks done",
    "raised_done": "Raised subtasks done",
    "figures_done": "Figures done",
    "reward": "Reward per step",
    "entropy": "Entropy",
    "value_loss": "Value loss",
}
_TAUGHT_PANELS = {
    **dict(list(_PANELS.items())[:3]),
    "reward": "Moves that the teacher marked",
    "entropy": "Entropy",
    "wrong": "Wrong edits",
}
_COLUMNS, _WIDTH, _HEIGHT = 3, 320, 220
_LEFT, _RIGHT, _TOP, _BOTTOM = 58, 20, 36, 34
_INK, _GRID, _CURVE = "#333333", "#dddddd", "#1f6fb2"


class CurvePoint(NamedTuple):
    """How the actors and the learner did since the point before. Rates are None without cases."""

    steps: int
    cpu_s: float  # of all processes, in all
    stage: str
    floor_done: float | None
    raised_done: float | None
    wrong: float | None
    figures_done: float | None
    reward: float
    entropy: float
    value_loss: float
    clipped: float
    lag: float  # updates that the learner made between an actor's weights and its rollout's use


def draw_curves(path: Path, history: Sequence[CurvePoint], *, is_taught: bool) -> None:
    panels = _TAUGHT_PANELS if is_taught else _PANELS
    width, height = _COLUMNS * _WIDTH, len(panels) // _COLUMNS * _HEIGHT
    shapes: list[Shape] = [box(0, 0, width, height, "#ffffff")]
    for n, (name, title) in enumerate(panels.items()):
        shapes += _panel(history, name, title, n % _COLUMNS * _WIDTH, n // _COLUMNS * _HEIGHT)
    save_picture(render(Drawing(width=width, height=height, background=shapes), size=width), path)


def _panel(history: Sequence[CurvePoint], name: str, title: str, x: float, y: float) -> list[Shape]:
    left, right, top, bottom = x + _LEFT, x + _WIDTH - _RIGHT, y + _TOP, y + _HEIGHT - _BOTTOM
    known = [(p.steps, value) for p in history if (value := getattr(p, name)) is not None]
    values, last = [value for _, value in known] or [0], history[-1].steps
    low, high = min(values), max(values)
    span = high - low or 1
    shapes: list[Shape] = [Text(((left + right) / 2, y + _TOP / 2), title, 14, _INK)]
    for fraction in (0, 0.5, 1):
        level = bottom + fraction * (top - bottom)
        shapes.append(Line([(left, level), (right, level)], _GRID, 1))
        shapes.append(Text((x + _LEFT / 2, level), f"{low + fraction * span:.3g}", 11, _INK))
    shapes.append(Text(((left + right) / 2, bottom + 16), f"0 to {last:,} steps", 11, _INK))
    points = [
        (left + steps / last * (right - left), bottom + (value - low) / span * (top - bottom))
        for steps, value in known
    ]
    if len(points) > 1:
        shapes.append(Line(points, _CURVE, 2))
    return shapes + [Circle(point, 3, _CURVE) for point in points[-1:]]
