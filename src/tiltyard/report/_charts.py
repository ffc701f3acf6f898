"""Curves, laid out for the `chart` macro of `assets/parts.html.jinja`."""

import math
import sys
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

WIDTH, HEIGHT = 300, 160  # of the area inside the axes
MAX_POINTS = 200

_TINY, _HUGE = 1e-300, 1e300  # beyond these, an axis would underflow or overflow


class Point(NamedTuple):
    x: float
    y: float
    half_width: float = 0.0  # of its interval


class Series(NamedTuple):
    name: str
    colour: str  # a class of the style sheet
    points: Sequence[Point]


class AxisTick(NamedTuple):
    place: float
    text: str


class SvgCurve(NamedTuple):
    name: str
    colour: str
    line: str  # as SVG's `points`
    band: str
    end: tuple[float, float]


class Chart(NamedTuple):
    title: str
    across: list[AxisTick]
    up: list[AxisTick]
    curves: list[SvgCurve]
    size: tuple[int, int] = (WIDTH, HEIGHT)


def lay_out_chart(title: str, series: Sequence[Series], top: float | None = None) -> Chart:
    """Scale the axes to the lines, or up to `top`. Bands are cut off at the chart's edge."""
    series = [each._replace(points=_drawable(each.points)) for each in series if each.points]
    points = [point for each in series for point in each.points]
    last = max((point.x for point in points), default=0) or 1
    least, most = (pick([0, *(point.y for point in points)]) for pick in (min, max))
    most = top or min(max([most, *(point.y + point.half_width for point in points)]), 1.5 * most)
    step = _step(most - least)
    low = step * math.floor(least / step)
    high = max(step * math.ceil(most / step), low + step)

    def place(x: float, y: float) -> tuple[float, float]:
        fraction = min(max((high - y) / (high - low), 0), 1)
        return round(WIDTH * x / last, 1), round(HEIGHT * fraction, 1)

    def trace(points: Sequence[Point], side: int) -> str:
        places = (place(x, y + side * half_width) for x, y, half_width in points)
        return " ".join(f"{x:g},{y:g}" for x, y in places)

    curves = []
    for name, colour, own in series:
        has_band = any(point.half_width for point in own)
        band = f"{trace(own, 1)} {trace(own[::-1], -1)}" if has_band else ""
        curves.append(SvgCurve(name, colour, trace(own, 0), band, end=place(*own[-1][:2])))
    x_step = max(_step(last), 1)
    xs = (n * x_step for n in range(int(last / x_step) + 1))
    ys = (n * step for n in range(round(low / step), round(high / step) + 1))
    across = [AxisTick(place(x, 0)[0], _short(x)) for x in xs]
    return Chart(title, across, [AxisTick(place(0, y)[1], _short(y)) for y in ys], curves)


def round_ticks(least: float, most: float, *, is_whole: bool) -> list[tuple[float, str]]:
    """Return a few round values between these two, each with its text."""
    step = max(_step(min(most - least, sys.float_info.max)), 1 if is_whole else 0)
    steps = range(math.ceil(least / step - 1e-9), math.floor(most / step + 1e-9) + 1)
    values = [n * step for n in steps] if len(steps) > 1 else [least, most]
    return [(value, _short(value)) for value in values]


def _drawable(points: Sequence[Point]) -> list[Point]:
    """Thin the points out, and clip them to what an axis can hold."""
    indexes = np.linspace(0, len(points) - 1, min(len(points), MAX_POINTS)).round()
    kept = (points[int(index)] for index in indexes)
    return [Point(x, min(max(y, -_HUGE), _HUGE), min(width, _HUGE)) for x, y, width in kept]


def _step(span: float) -> float:
    """Return a round step that cuts the span into five parts or fewer."""
    if span < _TINY:
        return 1
    power = 10.0 ** math.floor(math.log10(span / 5))
    return next(power * factor for factor in (1, 2, 5, 10, 20) if 5 * power * factor >= span)


def _short(value: float) -> str:
    for size, letter in ((1e6, "M"), (1e3, "k")):
        if size <= abs(value) < 1e9:
            return f"{value / size:.4g}{letter}"
    return f"{value:.4g}"
