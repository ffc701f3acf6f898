"""Data for the page's scripts: JSON, deflated and in base64. `assets/player.js` reads it back."""

import base64
import json
import math
import zlib
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, Generic, TypeVar

import numpy as np

from tiltyard.core._drawing import Circle, Drawing, Figure, Line, Point, Polygon, Shape, Text

GRID = 4000  # lengths are stored as whole numbers, with this many along a drawing's longer side

_PIECE = 5000  # items of a column
_to_json = json.JSONEncoder(
    separators=(",", ":"), allow_nan=False, default=np.ndarray.tolist
).encode

_Item = TypeVar("_Item", bound=Hashable)


class Interner(Generic[_Item]):
    """Numbers distinct items in order of arrival, so that each is stored once."""

    def __init__(self) -> None:
        self.codes: dict[_Item, int] = {}

    def add(self, item: _Item) -> int:
        return self.codes.setdefault(item, len(self.codes))

    def items(self) -> list[_Item]:
        return list(self.codes)


def pack(data: Any) -> str:
    """Return text that is safe anywhere in a page, whatever the data holds."""
    return base64.b64encode(zlib.compress(_to_json(data).encode())).decode()


def pack_columns(data: Mapping[str, Any]) -> str:
    """Pack long columns a piece at a time, to spare memory. In arrays, NaN becomes null."""
    deflater = zlib.compressobj()
    deflated = b"".join(deflater.compress(piece.encode()) for piece in _pieces(data))
    return base64.b64encode(deflated + deflater.flush()).decode()


def _pieces(data: Any) -> Iterator[str]:
    if isinstance(data, Mapping) and data:
        for index, (key, value) in enumerate(data.items()):
            yield f"{',' if index else '{'}{_to_json(str(key))}:"
            yield from _pieces(value)
        yield "}"
    elif isinstance(data, list | np.ndarray) and len(data):
        for start in range(0, len(data), _PIECE):
            part = data[start : start + _PIECE]
            if isinstance(part, np.ndarray) and part.dtype.kind == "f":
                part = [x if math.isfinite(x) else None for x in part.tolist()]
            yield ("," if start else "[") + _to_json(part)[1:-1]
        yield "]"
    else:
        yield _to_json(data)


def pack_drawing(drawing: Drawing) -> tuple[str, str]:
    """Return the scenery, which an instance's episodes share, and the motion."""
    zoom = GRID / max(drawing.width, drawing.height)
    scenery = {
        "width": round(drawing.width * zoom),
        "height": round(drawing.height * zoom),
        "shapes": plain_shapes(drawing.background, zoom),
    }
    motion = {
        "frames": drawing.frame_count,
        "still": drawing.still_frame,
        "frameSeconds": drawing.frame_s,
        "trailWidth": round(drawing.trail_width * zoom),
        "figures": [_figure(figure, zoom) for figure in drawing.figures if figure.poses],
    }
    return pack(scenery), pack(motion)


def plain_shapes(shapes: Sequence[Shape], zoom: float) -> list[list[Any]]:
    """Return shapes as `paintShapes` takes them, in whole numbers after zooming."""
    return [_shape(shape, zoom) for shape in shapes]


def _figure(figure: Figure, zoom: float) -> dict[str, Any]:
    poses = np.fromiter(chain.from_iterable(figure.poses), dtype=np.float64).reshape(-1, 4)
    whole = np.round(poses * (zoom, zoom, 1, 100)).astype(np.int64)
    changes = np.diff(whole, axis=0, prepend=0)
    # The last pose holds, so a figure that has come to rest needs no more.
    last_move = np.flatnonzero(changes.any(axis=1)).max(initial=0)
    return {
        "shapes": plain_shapes(figure.shapes, zoom),
        "changes": changes[: last_move + 1].T,  # of x, y, degrees and scale in percent
        "trail": figure.trail,
        "isPlayer": figure.is_player,
    }


def _shape(shape: Shape, zoom: float) -> list[Any]:
    """Return the kind, the points, fill, stroke and stroke width, then what the kind adds."""

    def flat(points: Sequence[Point]) -> list[int]:
        return [round(value * zoom) for point in points for value in point]

    match shape:
        case Polygon(points, fill, stroke, width):
            return ["polygon", flat(points), fill, stroke, round(width * zoom)]
        case Line(points, stroke, width):
            return ["line", flat(points), None, stroke, round(width * zoom)]
        case Circle(centre, radius, fill, stroke, width):
            sizes = round(width * zoom), round(radius * zoom)
            return ["circle", flat([centre]), fill, stroke, *sizes]
        case Text(centre, text, size, fill):
            return ["text", flat([centre]), fill, None, 0, round(size * zoom), text]
