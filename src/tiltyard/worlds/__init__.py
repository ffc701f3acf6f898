"""The worlds, of which none imports another, and what a new one is made of."""

from typing import TYPE_CHECKING

from tiltyard.core._imports import lazy_names

if TYPE_CHECKING:
    from tiltyard.core._drawing import Circle, Drawing, Figure, Line, Polygon, Pose, Text
    from tiltyard.core._errors import InputError, Problem
    from tiltyard.core._fields import read_fields
    from tiltyard.core._identity import hash_text
    from tiltyard.core._options import Choice, Number, Switch
    from tiltyard.core._source import Source
    from tiltyard.core._task import Task, Verdict
    from tiltyard.worlds._base import BaseWorld
    from tiltyard.worlds._env import TaskEnv

__all__ = [
    "BaseWorld",
    "Choice",
    "Circle",
    "Drawing",
    "Figure",
    "InputError",
    "Line",
    "Number",
    "Polygon",
    "Pose",
    "Problem",
    "Source",
    "Switch",
    "Task",
    "TaskEnv",
    "Text",
    "Verdict",
    "hash_text",
    "read_fields",
]

_NAMES = {
    "core._drawing": ("Circle", "Drawing", "Figure", "Line", "Polygon", "Pose", "Text"),
    "core._errors": ("InputError", "Problem"),
    "core._identity": ("hash_text",),
    "core._options": ("Choice", "Number", "Switch"),
    "core._source": ("Source",),
    "core._task": ("Task", "Verdict"),
    "worlds._base": ("BaseWorld",),
    "worlds._env": ("TaskEnv",),
    "core._fields": ("read_fields",),
}
__getattr__ = lazy_names("tiltyard", {name: home for home in _NAMES for name in _NAMES[home]})
