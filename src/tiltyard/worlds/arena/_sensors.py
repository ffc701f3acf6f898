"""What agents observe, for every slot of a batch at once."""

from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from tiltyard.core._world import Options
from tiltyard.worlds.arena._sim.camera import photograph
from tiltyard.worlds.arena._sim.constants import FULL_HEALTH, SIDE
from tiltyard.worlds.arena._sim.rays import RAY, READING_SIZE, cast_rays
from tiltyard.worlds.arena._sim.records import Sim
from tiltyard.worlds.arena._sim.stepping import read_vectors
from tiltyard.worlds.arena._things import HIGHEST_START

Observations: TypeAlias = dict[str, NDArray[Any]]

SPEED_BOUND = 64.0  # about twice what thrust and gravity can give
_RAY_S, _PIXEL_S = 100e-9, 10e-9  # rough costs, for sharing out work


class Sensors:
    def __init__(self, options: Options) -> None:
        highest = np.array([SIDE, 2 * HIGHEST_START, SIDE], np.float32)
        self._boxes: dict[str, spaces.Box[Any]] = {
            "health": spaces.Box(0, FULL_HEALTH, (1,), np.float32),
            "velocity": spaces.Box(-SPEED_BOUND, SPEED_BOUND, (3,), np.float32),
            "position": spaces.Box(np.zeros(3, np.float32), highest, dtype=np.float32),
        }
        per_side = options["raysPerSide"]
        spacing = options["rayMaxDegrees"] / max(1, per_side)
        # The centre, then pairs from the inside out, right before left.
        degrees = [0, *(side * n * spacing for n in range(1, per_side + 1) for side in (1, -1))]
        self._fan = np.zeros(len(degrees), RAY)
        self._fan["cos"], self._fan["sin"] = (
            np.cos(np.radians(degrees)),
            np.sin(np.radians(degrees)),
        )
        if options["useRayCasts"]:
            self._boxes["rays"] = spaces.Box(0, 1, (len(degrees) * READING_SIZE,), np.float32)
        if options["useCamera"]:
            shape = (options["resolution"], options["resolution"], 1 if options["grayscale"] else 3)
            self._boxes["camera"] = spaces.Box(0, 255, shape, np.uint8)
        self.space = spaces.Dict(dict(self._boxes))
        rays, pixels = len(degrees) * options["useRayCasts"], options["resolution"] ** 2
        self.look_s = _RAY_S * rays + _PIXEL_S * pixels * options["useCamera"]

    def read_body(self, sims: Sim) -> Observations:
        """Return each agent's health, velocity and position, in fresh arrays."""
        health, velocity, position = (
            np.empty((len(sims.status), n), np.float32) for n in (1, 3, 3)
        )
        read_vectors(sims.status, sims.bodies, health, velocity, position)
        return {"health": health, "position": position, "velocity": velocity}

    def blank_views(self, size: int) -> Observations:
        boxes = {key: self._boxes[key] for key in ("camera", "rays") if key in self._boxes}
        return {key: np.empty((size, *box.shape), box.dtype) for key, box in boxes.items()}

    def look(self, sims: Sim, seen: Observations, start: int, stop: int) -> None:
        """Fill in rays and camera for a range of slots. Threads may share out the ranges."""
        if "rays" in seen:
            fan = self._fan.copy() if start else self._fan  # no two threads share one
            cast_rays(sims, start, stop, fan, seen["rays"])
        if "camera" in seen:
            _photograph(sims, start, seen["camera"][start:stop])

    def read_one(self, sims: Sim) -> Observations:
        seen = self.read_body(sims) | self.blank_views(1)
        self.look(sims, seen, 0, 1)
        return {key: values[0] for key, values in seen.items()}


def first_person_view(sims: Sim, size: int, slot: int = 0) -> NDArray[np.uint8]:
    """Return what an agent sees, as (size, size, 3)."""
    image = np.empty((size, size, 3), np.uint8)
    _photograph(sims, slot, image[None])
    return image


def _photograph(sims: Sim, start: int, images: NDArray[np.uint8]) -> None:
    photograph(sims, start, np.empty((images.shape[1], 4)), images)
