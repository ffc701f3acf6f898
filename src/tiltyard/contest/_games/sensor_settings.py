"""The parameters that all games have: those of the four sensors, and the pace of decisions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tiltyard.contest._controllers.senses import TAGS
from tiltyard.core._errors import InputError, suggest
from tiltyard.core._options import Number, Option, Switch

_TAGS_BY_FOLDED = {tag.casefold(): tag for tag in TAGS}


def words(value: Any) -> list[str]:
    """Return the items of a list, or of text with commas or semicolons."""
    items = value if isinstance(value, list | tuple) else str(value).replace(";", ",").split(",")
    return [word for item in items if (word := str(item).strip())]


@dataclass(frozen=True, slots=True)
class Tags:
    """A list of tags. A default of None leaves it to the game."""

    default: tuple[str, ...] | None

    def read(self, name: str, value: Any) -> list[str]:
        for word in words(value):
            if word.casefold() not in _TAGS_BY_FOLDED:
                raise InputError(f"{name} holds {word!r}, which is no tag. {suggest(word, TAGS)}")
        return [_TAGS_BY_FOLDED[word.casefold()] for word in words(value)]


def tag_bits(tags: Sequence[str]) -> int:
    return sum(1 << TAGS.index(tag) for tag in set(tags))


SENSOR_NUMBERS: dict[str, Option] = {
    "RaysPerDirection": Number(8, 0, 180),
    "MaxRayDegrees": Number(80.0, 0.0, 180.0),
    "SphereCastRadius": Number(0.3, 0.0, 10.0),
    "RayLength": Number(20.0, 0.01, 1000.0),
    "RayStartOffset": Number(0.0, -10.0, 10.0),
    "GridSizeX": Number(5, 1, 100),
    "GridSizeY": Number(5, 1, 100),
    "CellSize": Number(1.0, 0.01, 100.0),
    "CellSpacing": Number(1.0, 0.01, 100.0),
    "CenterOffsetX": Number(-2.0, -1000.0, 1000.0),
    "CenterOffsetY": Number(-2.0, -1000.0, 1000.0),
    "GridFixedX": Number(None, -1000.0, 1000.0),
    "GridFixedY": Number(None, -1000.0, 1000.0),
    "GridRounding": Switch(False),
    "CameraWidth": Number(64, 10, 1000),
    "CameraHeight": Number(64, 10, 1000),
    "CameraSpan": Number(20.0, 0.1, 1000.0),
    "CameraGrayscale": Switch(False),
    "VisionDistance": Number(10.0, 0.01, 1000.0),
    "VisionAngle": Number(30.0, 0.0, 180.0),
    "VisionScanFrequency": Number(0.0, 0.0, 1000.0),
    "VisionSize": Number(16, 1, 1000),
}
COMMON_PARAMETERS: dict[str, Option] = SENSOR_NUMBERS | {
    "DecisionRequestInterval": Number(2, 1, 1000),
    "RayHitObjectDetectionType": Number(1, 0, 1),
    "TargetGameObjects": Tags(TAGS),
    "DetectableTags": Tags(None),
    "IgnoredTags": Tags(()),
}
