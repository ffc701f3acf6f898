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
    """A closed shape.

    Attributes:
        points: Its corners, each as x and y.
        fill, stroke, width: The colours of the inside and the outline, and the outline's width.
    """

    points: Sequence[Point]
    fill: str | None = None
    stroke: str | None = None
    width: float = 0.0


@dataclass(frozen=True, slots=True)
class Circle:
    """A disc or a ring.

    Attributes:
        centre, radius: Its place and size.
        fill, stroke, width: The colours of the inside and the outline, and the outline's width.
    """

    centre: Point
    radius: float
    fill: str | None = None
    stroke: str | None = None
    width: float = 0.0


@dataclass(frozen=True, slots=True)
class Line:
    """An open path.

    Attributes:
        points: Its ends and bends, each as x and y.
        stroke, width: Its colour and width.
    """

    points: Sequence[Point]
    stroke: str
    width: float


@dataclass(frozen=True, slots=True)
class Text:
    """One line of text.

    Attributes:
        centre, size: Its place and height.
        text, fill: The words and their colour.
    """

    centre: Point
    text: str
    size: float
    fill: str


Shape: TypeAlias = Polygon | Circle | Line | Text


class Pose(NamedTuple):
    """Where a figure stands in one frame: scaled, turned, then moved.

    Attributes:
        x, y: Where its origin goes.
        degrees: Clockwise.
        scale: Zero hides the figure.
    """

    x: float
    y: float
    degrees: float = 0.0
    scale: float = 1.0


@dataclass(frozen=True, slots=True)
class Figure:
    """Shapes that move from frame to frame.

    Attributes:
        shapes: Drawn around their own origin.
        poses: One per frame. The last one holds if they run out.
        trail: The colour of the line that it leaves behind.
        is_player: Whether it is the agent.
    """

    shapes: Sequence[Shape]
    poses: Sequence[Pose]
    trail: str | None = None
    is_player: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Drawing:
    """A background and the figures above it. Frame 0 is the start, frame n follows step n.

    Attributes:
        width, height: Its size, in its own units. x is to the right and y down.
        background, figures: What stays and what moves.
        trail_width: Of the lines that figures leave behind.
        frame_count, frame_s: How many frames there are, and the seconds for each.
        still_frame: The one that stands for them all in a single picture.
    """

    width: float
    height: float
    background: Sequence[Shape]
    figures: Sequence[Figure] = ()
    trail_width: float = 0.0
    frame_count: int = 1
    frame_s: float = 0.1
    still_frame: int = 0


def box(left: float, top: float, width: float, height: float, fill: str) -> Polygon:
    right, bottom = left + width, top + height
    return Polygon([(left, top), (right, top), (right, bottom), (left, bottom)], fill)


def without_still_end(poses: list[Pose]) -> list[Pose]:
    """Drop the repeats of the last pose, which holds anyway."""
    while len(poses) > 1 and poses[-1] == poses[-2]:
        poses.pop()
    return poses
