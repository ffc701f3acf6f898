"""The environment's options."""

import re
from typing import Any

from tiltyard.core._errors import InputError
from tiltyard.core._options import Number, Option

MAX_SLOTS = 32  # along each side of a dungeon
MAX_KEYS, MAX_RAFTS = 2048, 64

_PAIR = re.compile(r"""[\s"'\[(]*(\d{1,9})(?:\s*[,;]\s*|\s+)(\d{1,9})[\s"'\])]*""", re.ASCII)


class Coordinates:
    """An x and a y, counted from 0. The default leaves it to the task."""

    default = None

    def read(self, name: str, value: Any) -> list[int]:
        parts = value
        if isinstance(value, dict) and len(value) == 2:
            parts = [{str(key).lower(): n for key, n in value.items()}.get(axis) for axis in "xy"]
        if isinstance(parts, list | tuple):
            parts = ",".join(str(part).removesuffix(".0") for part in parts[:3])
        if pair := _PAIR.fullmatch(str(parts)[:100]):
            return [int(pair[1]), int(pair[2])]
        raise InputError(f"{name} is {value!r:.60}. Give x and y, counted from 0, such as [2, 0].")


COORDINATES, MAX_STEPS = Coordinates(), Number(None, 1, 10_000_000)

OPTIONS: dict[str, Option] = {
    "start_room": COORDINATES,
    "goal_room": COORDINATES,
    "max_steps": MAX_STEPS,
}
