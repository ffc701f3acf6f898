"""Drawings as images: single pictures, contact sheets and animations."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont
from PIL.PngImagePlugin import PngInfo

from tiltyard.core._drawing import Circle, Drawing, Figure, Line, Point, Polygon, Pose, Shape, Text
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._files import atomic_path, check_ours

PAPER, INK = "#ffffff", "#22272e"
OTHER_TRAILS = ("#d55e00", "#cc79a7", "#009e73", "#e69f00")
MAX_GIF_FRAMES = 400
STILL_SUFFIXES = (".png", ".jpg", ".jpeg")
_MARK = "Drawn by Tiltyard"
_OVERSAMPLING = 2  # Pillow does not smooth edges, so draw large and shrink
_MARGIN = 8
_LAST_FRAME_MS = 1500


class Tile(NamedTuple):
    """One picture of a contact sheet."""

    image: Image.Image
    title: str
    note: str = ""
    note_colour: str = INK


def render(
    drawing: Drawing, *, frame: int = 0, size: int = 480, others: Sequence[Drawing] = ()
) -> Image.Image:
    """Picture one frame, `size` pixels wide, with whole trails and those of `others`' players."""
    canvas = _Canvas.with_background(drawing, size)
    for other, colour in zip(others, cycle(OTHER_TRAILS)):
        for figure in other.figures:
            if figure.is_player:
                canvas.trail(figure.poses, colour, drawing.trail_width)
    for figure in drawing.figures:
        canvas.trail(figure.poses, figure.trail, drawing.trail_width)
    canvas.figures(drawing.figures, frame)
    return canvas.finish()


class Animator:
    """Pictures rising frames of one episode. The background and each bit of trail are drawn once.

    The episode may grow meanwhile, so each frame is asked for with the latest drawing.
    """

    def __init__(self, drawing: Drawing, size: int) -> None:
        self._scene = _Canvas.with_background(drawing, size)
        self._drawn = 0

    def picture(self, drawing: Drawing, frame: int) -> Image.Image:
        for figure in drawing.figures:
            fresh = figure.poses[self._drawn : frame + 1]
            self._scene.trail(fresh, figure.trail, drawing.trail_width)
        self._drawn = frame
        canvas = _Canvas(self._scene.image.copy(), self._scene.pixels_per_unit)
        canvas.figures(drawing.figures, frame)
        return canvas.finish()


def save_gif(
    drawing: Drawing,
    path: Path,
    *,
    size: int = 480,
    caption: str = "",
    unit: str = "step",
    beside: Callable[[int], Image.Image] | None = None,
) -> None:
    """Animate a drawing in real time. Long ones skip frames to stay near MAX_GIF_FRAMES.

    The caption counts frames as `unit`. `beside` is asked, with rising frame numbers, for a
    picture to put on the left.
    """
    check_target(path, (".gif",))
    last = drawing.frame_count - 1
    stride = math.ceil(drawing.frame_count / MAX_GIF_FRAMES)
    shown = [*range(0, last, stride), last]
    frames, animator = [], Animator(drawing, size)
    for frame in shown:
        image = animator.picture(drawing, frame)
        whole = side_by_side(beside(frame), image) if beside else image
        frames.append(with_caption(whole, f"{caption}\n{unit} {frame} of {last}".strip()))
    # One palette for all frames: no flicker, and only what moves is stored.
    samples = frames[:: math.ceil(len(frames) / 6)]
    palette = side_by_side(*samples).quantize(255, method=Image.Quantize.MAXCOVERAGE)
    first, *rest = (f.quantize(palette=palette, dither=Image.Dither.NONE) for f in frames)
    durations = [round(1000 * drawing.frame_s * stride)] * len(rest) + [_LAST_FRAME_MS]
    with atomic_path(path) as scratch:
        first.save(
            scratch, save_all=True, append_images=rest, duration=durations, loop=0, comment=_MARK
        )


def save_picture(image: Image.Image, path: Path) -> None:
    check_target(path, STILL_SUFFIXES)
    text = PngInfo()
    text.add_text("comment", _MARK)
    with atomic_path(path) as scratch:
        image.save(scratch, pnginfo=text, comment=_MARK, quality=92)


def check_target(path: Path, suffixes: Sequence[str]) -> None:
    """Refuse a name of the wrong kind, and a file that is there and is not one of our pictures."""
    if path.suffix.lower() not in suffixes:
        raise InputError(Problem(f"this name must end in {' or '.join(suffixes)}.", path))
    check_ours(path, _is_ours)


def _is_ours(path: Path) -> bool:
    with suppress(OSError, Image.DecompressionBombError), Image.open(path) as old:
        return old.info.get("comment") in (_MARK, _MARK.encode())
    return False


def side_by_side(*images: Image.Image) -> Image.Image:
    width, height = sum(image.width for image in images), max(image.height for image in images)
    row, left = Image.new("RGB", (width, height), PAPER), 0
    for image in images:
        row.paste(image, (left, 0))
        left += image.width
    return row


def with_caption(image: Image.Image, caption: str) -> Image.Image:
    """Add wrapped text below a picture."""
    font = _font(14)
    lines = list(_wrap(caption, font, image.width - 2 * _MARGIN))
    framed = Image.new("RGB", (image.width, image.height + 18 * len(lines) + _MARGIN), PAPER)
    framed.paste(image)
    ImageDraw.Draw(framed).text((_MARGIN, image.height + 4), "\n".join(lines), INK, font)
    return framed


def contact_sheet(tiles: Sequence[Tile]) -> Image.Image:
    """Lay pictures out in a grid, each above its title and note."""
    columns = min(len(tiles), math.ceil(math.sqrt(len(tiles) * 1.5)))
    width = max(tile.image.width for tile in tiles) + _MARGIN
    height = max(tile.image.height for tile in tiles) + 34 + _MARGIN
    rows = math.ceil(len(tiles) / columns)
    sheet = Image.new("RGB", (columns * width + _MARGIN, rows * height + _MARGIN), PAPER)
    pen, font = ImageDraw.Draw(sheet), _font(12)
    for index, tile in enumerate(tiles):
        left, top = _MARGIN + index % columns * width, _MARGIN + index // columns * height
        sheet.paste(tile.image, (left, top))
        below = top + tile.image.height + 2
        pen.text((left, below), _shorten(tile.title, font, tile.image.width), INK, font)
        note = _shorten(tile.note, font, tile.image.width)
        pen.text((left, below + 15), note, tile.note_colour, font)
    return sheet


class _Canvas:
    def __init__(self, image: Image.Image, pixels_per_unit: float) -> None:
        self.image = image
        self.pixels_per_unit = pixels_per_unit
        self._pen = ImageDraw.Draw(image, "RGBA")

    @classmethod
    def with_background(cls, drawing: Drawing, size: int) -> "_Canvas":
        height = max(1, round(size * drawing.height / drawing.width))
        image = Image.new("RGB", (size * _OVERSAMPLING, height * _OVERSAMPLING), PAPER)
        canvas = cls(image, image.width / drawing.width)
        for shape in drawing.background:
            canvas.shape(shape, Pose(0, 0))
        return canvas

    def figures(self, figures: Sequence[Figure], frame: int) -> None:
        for figure in figures:
            pose = figure.poses[min(frame, len(figure.poses) - 1)]
            for shape in figure.shapes if pose.scale else ():
                self.shape(shape, pose)

    def trail(self, poses: Sequence[Pose], colour: str | None, width: float) -> None:
        if colour is None:
            return
        stretch: list[Point] = []
        for pose in [*poses, Pose(0, 0, scale=0)]:
            if pose.scale:
                stretch.append((pose.x, pose.y))
            elif stretch:
                self.shape(Line(stretch, colour, width), Pose(0, 0))
                stretch = []

    def shape(self, shape: Shape, pose: Pose) -> None:
        zoom = self.pixels_per_unit * pose.scale
        cos, sin = math.cos(math.radians(pose.degrees)), math.sin(math.radians(pose.degrees))
        left, top = pose.x * self.pixels_per_unit, pose.y * self.pixels_per_unit

        def place(point: Point) -> Point:
            x, y = point
            return left + (x * cos - y * sin) * zoom, top + (x * sin + y * cos) * zoom

        def pixels(length: float) -> int:
            return max(1, round(length * zoom))

        match shape:
            case Polygon():
                corners = [place(point) for point in shape.points]
                if shape.fill:
                    self._pen.polygon(corners, shape.fill)
                if shape.stroke:
                    self._pen.line([*corners, corners[0]], shape.stroke, pixels(shape.width))
            case Circle():
                centre, radius = place(shape.centre), shape.radius * zoom
                if shape.fill:
                    self._pen.circle(centre, radius, shape.fill)
                if shape.stroke:
                    self._pen.circle(centre, radius, None, shape.stroke, pixels(shape.width))
            case Line() if len(shape.points) > 1:
                points = [place(point) for point in shape.points]
                self._pen.line(points, shape.stroke, pixels(shape.width), joint="curve")
            case Text():
                font = _font(pixels(shape.size))
                self._pen.text(place(shape.centre), shape.text, shape.fill, font, anchor="mm")

    def finish(self) -> Image.Image:
        return self.image.reduce(_OVERSAMPLING)


Font = ImageFont.FreeTypeFont | ImageFont.ImageFont


@cache
def _font(size: int) -> Font:
    return ImageFont.load_default(size)


def _wrap(text: str, font: Font, width: int) -> Iterator[str]:
    for paragraph in text.splitlines():
        line = ""
        for word in paragraph.split(" "):
            if line and font.getlength(f"{line} {word}") > width:
                yield _shorten(line, font, width)
                line = word
            else:
                line = f"{line} {word}" if line else word
        yield _shorten(line, font, width)


def _shorten(text: str, font: Font, width: int) -> str:
    """Cut from the middle, since names that differ tend to do so at their ends."""
    short, keep = text, min(len(text) // 2, width // 6)
    while keep > 1 and font.getlength(short) > width:
        keep -= 1
        short = f"{text[:keep]}...{text[-keep:]}"
    return short
