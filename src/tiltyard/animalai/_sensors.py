"""Observations as Unity 4.3.1 sends them."""

import numpy as np

from tiltyard.animalai.base_env import Floats, ObservationSpec
from tiltyard.core._world import Options
from tiltyard.worlds.arena._batch import ChainLink
from tiltyard.worlds.arena._items import ItemKind
from tiltyard.worlds.arena._rules.constants import CHANGES_SIZE, CHANGES_VALUE, Tag
from tiltyard.worlds.arena._rules.rays import cast_retagged_rays
from tiltyard.worlds.arena._rules.records import NONE
from tiltyard.worlds.arena._rules.stepping import read_vectors
from tiltyard.worlds.arena._sim import ArenaSim, ray_fan

TAG_COUNT = 12
READING_SIZE = TAG_COUNT + 2  # one-hot tag, miss flag, distance
VECTOR_SIZE = 7
HEALTH, VELOCITY, POSITION = slice(0, 1), slice(1, 4), slice(4, 7)


class Sensors:
    """Of slot 0: the camera, the rays and the vector, without those that are off."""

    def __init__(self, sim: ArenaSim, options: Options) -> None:
        self._sim = sim
        self._fan = ray_fan(options["raysPerSide"], options["rayMaxDegrees"])
        self._has_rays, self._has_camera = options["useRayCasts"], options["useCamera"]
        pixels, channels = options["resolution"], 1 if options["grayscale"] else 3
        self._image = np.empty((1, pixels, pixels, channels), np.uint8)
        self._vector = np.empty((1, VECTOR_SIZE), np.float32)
        self._parts = [self._vector[:, part] for part in (HEALTH, VELOCITY, POSITION)]
        self._tagged_link: ChainLink | None = None
        self._tags = np.empty(0, np.int64)  # of that arena's things
        self.specs = [ObservationSpec((VECTOR_SIZE,), f"VectorSensor_size{VECTOR_SIZE}")]
        if self._has_rays:
            shape = (len(self._fan) * READING_SIZE,)
            self.specs.insert(0, ObservationSpec(shape, "RayPerceptionSensor"))
        if self._has_camera:
            self.specs.insert(0, ObservationSpec((channels, pixels, pixels), "CameraSensor"))

    def read(self) -> list[Floats]:
        """Return fresh arrays, each with a leading axis of 1."""
        tables, seen = self._sim.batch.tables, []
        if self._has_camera:
            self._sim.render(0, self._image)
            channels_first = self._image.transpose(0, 3, 1, 2)
            seen.append(np.divide(channels_first, 255, dtype=np.float32, order="C"))
        if self._has_rays:
            seen.append(self._read_rays())
        read_vectors(tables.status, tables.bodies, *self._parts)
        return [*seen, self._vector.copy()]

    def _read_rays(self) -> Floats:
        batch = self._sim.batch
        if batch.links[0] is not self._tagged_link:
            self._tagged_link = batch.links[0]
            self._tags = np.array([_unity_tag(item.kind) for item, _ in batch.plan().origins])
        readings = np.zeros((len(self._fan), READING_SIZE), np.float32)
        cast_retagged_rays(batch.tables, self._fan, self._tags, readings)
        return readings.reshape(1, -1)


def _unity_tag(kind: ItemKind) -> int:
    """Return NONE for what stops a ray but sets no tag, as goals that grow or shrink do."""
    if kind.change == CHANGES_VALUE:
        return int(Tag.GOOD_GOAL_MULTI)
    return int(kind.tag) if kind.tag < TAG_COUNT and kind.change != CHANGES_SIZE else NONE
