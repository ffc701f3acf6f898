"""The options of `Voxel-v0`."""

import re
from collections.abc import Iterable
from typing import Any

from tiltyard.core._errors import InputError
from tiltyard.core._options import Choice, Number, Option, Switch

MAX_STEPS = Number(None, 1, 10_000_000)

_POSE_PARTS = {
    "x": Number(0, -7.0, 7),
    "y": Number(0, -0.25, 9.99),  # of the eye, which rests at -0.25
    "z": Number(0, -7.0, 7),
    "pitch": Number(0, -90.0, 90),
    "yaw": Number(0, -360.0, 360),
}


class _Pose:
    @property
    def default(self) -> list[float]:
        return [0.0] * len(_POSE_PARTS)

    def read(self, name: str, value: Any) -> list[float]:
        parts = re.findall(r"[^\s,;()\[\]]+", value) if isinstance(value, str) else value
        parts = list(parts) if isinstance(parts, Iterable) else []
        if len(parts) != len(_POSE_PARTS):
            raise InputError(f"{name} is {value!r}. Give five numbers: x, y, z, pitch and yaw.")
        *pose, yaw = (
            option.read(f"the {part} of {name}", given)
            for (part, option), given in zip(_POSE_PARTS.items(), parts, strict=True)
        )
        return [*pose, yaw + 360 if yaw < 0 else yaw]


OPTIONS: dict[str, Option] = {
    "mode": Choice("walking", ("walking", "walking_dict", "flying")),
    "select_and_place": Switch(True),
    "max_steps": MAX_STEPS,
    "start_pose": _Pose(),
    "ending": Choice("exact", ("exact", "iglu")),
    "jumping": Switch(True),
    "breaking": Switch(True),
    # What is observed.
    "vector": Switch(True),
    "dialog": Switch(True),
    "target_grid": Switch(False),
    "pov": Switch(False),
    "pov_size": Number(64, 1, 1024),
}
RULE_OPTIONS = ("mode", "select_and_place", "max_steps", "start_pose", "ending")
ABILITIES = ("jumping", "breaking")  # which an audit takes away
