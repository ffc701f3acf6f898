"""Pictures as plain data, so that one description serves PNG, GIF and the report's player.

Coordinates are the drawing's own units, x to the right and y down. Colours are `#rrggbb` or
`#rrggbbaa`. Later shapes cover earlier ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

Point: TypeAlias = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Polygon:
    points: Sequence[Point]
    fill: str | None = None
    stroke: str | None = None
    width: float = 0.0


@dataclass(frozen=True, slots=True)
class Circle:
    centre: Point
    radius: float
    fill: str | None = None
    stroke: str | None = None
    width: float = 0.0


@dataclass(frozen=True, slots=True)
class Line:
    points: Sequence[Point]
    stroke: str
    width: float


@dataclass(frozen=True, slots=True)
class Text:
    centre: Point
    text: str
    size: float
    fill: str


Shape: TypeAlias = Polygon | Circle | Line | Text


class Pose(NamedTuple):
    """Where a figure stands in one frame: scaled, turned clockwise, then moved."""

    x: float
    y: float
    degrees: float = 0.0
    scale: float = 1.0  # zero hides the figure


@dataclass(frozen=True, slots=True)
class Figure:
    """Shapes around their own origin that move from frame to frame."""

    shapes: Sequence[Shape]
    poses: Sequence[Pose]  # one per frame; the last one holds if they run out
    trail: str | None = None  # the colour of the line it leaves behind
    is_player: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Drawing:
    """A background and the figures above it. Frame 0 is the start, frame n follows step n."""

    width: float
    height: float
    background: Sequence[Shape]
    figures: Sequence[Figure] = ()
    trail_width: float = 0.0
    frame_count: int = 1
    frame_s: float = 0.1
    still_frame: int = 0  # the one that stands for them all in a single picture
