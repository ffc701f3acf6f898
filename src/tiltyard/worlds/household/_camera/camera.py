"""Pictures of a scene, in each of the modes."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from gymnasium import spaces

from tiltyard.core._world import Options
from tiltyard.worlds.household._camera.positions import Pose, Positions
from tiltyard.worlds.household._camera.render import FAR_M, Array, Frame, render
from tiltyard.worlds.household._observations import class_numbers
from tiltyard.worlds.household._scene import SceneState
from tiltyard.worlds.household._verbs import Act

FIELD_OF_VIEW = 70.0  # degrees from top to bottom


class Camera:
    """Draws pictures of one size. Each thread needs its own."""

    def __init__(self, width: int, height: int) -> None:
        self._frame = Frame(
            colours=np.empty((height, width, 3), np.uint8),
            depths=np.empty((height, width), np.float32),
            owners=np.empty((height, width), np.int32),
            inverses=np.empty((3, height, width), np.float32),
            boxes=np.empty((0, 2, 3), np.float32),
            corners=np.empty((8, 3)),
        )

    def picture(
        self,
        positions: Positions,
        pose: Pose,
        mode: str,
        *,
        hidden: list[int],
        field_of_view: float = FIELD_OF_VIEW,
    ) -> Array:
        """Return a fresh (height, width, 3) of RGB bytes, or for `depth` (height, width, 1) metres.

        The mode `rows` gives each pixel's node, or -1. The rows `hidden` are left out.
        """
        place, frame = positions.place, self._frame
        if len(frame.boxes) < len(place.parts):
            boxes = np.empty((len(place.parts), 2, 3), np.float32)
            frame = self._frame = frame._replace(boxes=boxes)
        axes = pose.axes()
        axes[:2] *= 2 * math.tan(math.radians(field_of_view / 2)) / len(frame.depths)
        place.things["is_hidden"] = False
        place.things["is_hidden"][hidden] = True
        render(place.things, place.parts, pose.eye, axes, mode == "normal", frame)
        if mode in ("seg_inst", "seg_class"):
            colours = instance_colours(len(place.nodes))
            if mode == "seg_class":
                colours = _class_colours(tuple(node.class_name for node in place.nodes))
            return colours.take(frame.owners, axis=0)
        kinds = {"normal": frame.colours, "depth": frame.depths[..., None], "rows": frame.owners}
        return kinds[mode].copy()


class EpisodeCameras:
    """The first-person pictures of a simulator's slots, drawn again only after a change."""

    def __init__(self, options: Options) -> None:
        self.positions: dict[int, Positions] = {}
        side, self._mode = options["resolution"], options["camera_mode"]
        self._camera = Camera(side, side)
        self.space: spaces.Box[Any] = spaces.Box(0, 255, (side, side, 3), np.uint8)
        if self._mode == "depth":
            self.space = spaces.Box(0, FAR_M, (side, side, 1), np.float32)
        self._pictures: dict[int, Array] = {}

    def place(self, slot: int, positions: Positions) -> None:
        self.positions[slot] = positions.copy()
        self._pictures.pop(slot, None)

    def follow(self, slot: int, scene: SceneState, act: Act) -> None:
        self.positions[slot].follow(scene, act)
        self._pictures.pop(slot, None)

    def picture(self, slot: int, agent: int, hidden: list[int], pixels: int | None) -> Array:
        """Return the observation, only to be read, or given `pixels` a picture for a person."""
        positions = self.positions[slot]
        pose, hidden = positions.poses[agent], hidden + own_body(positions, agent)
        if pixels:
            return Camera(pixels, pixels).picture(positions, pose, "normal", hidden=hidden)
        if slot not in self._pictures:
            self._pictures[slot] = self._camera.picture(positions, pose, self._mode, hidden=hidden)
        return self._pictures[slot]


def own_body(positions: Positions, agent: int) -> list[int]:
    """Return what a character does not see of itself."""
    return [agent, *positions.worn(agent)]


@lru_cache(maxsize=64)
def instance_colours(count: int) -> Array:
    """Return a colour for each row, and then black."""
    return _colours([*range(1, count + 1), 0])


@lru_cache(maxsize=64)
def _class_colours(names: tuple[str, ...]) -> Array:
    known = class_numbers()
    others = dict.fromkeys(name for name in names if name not in known)
    numbers = known | {name: number for number, name in enumerate(others, len(known) + 1)}
    return _colours([*map(numbers.__getitem__, names), 0])


def _colours(numbers: list[int]) -> Array:
    """Spread numbers over distinct colours, which read the same as RGB and as BGR."""
    high, low = np.divmod(np.array(numbers) * 40503 % 2**16, 256)
    return np.stack([high, low, high], axis=1).astype(np.uint8)
