"""Reading the flat vector of rays."""

from collections.abc import Mapping, Sequence
from enum import Enum
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tiltyard.core._errors import InputError

Rays: TypeAlias = ArrayLike | Mapping[str, Any]


class RayCastObjects(Enum):
    """The tags that `animalai` names. Unity 4.3.1, and so Tiltyard, sends the first 12."""

    ARENA = 0
    IMMOVABLE = 1
    MOVABLE = 2
    GOODGOAL = 3
    GOODGOALMULTI = 4
    BADGOAL = 5
    GOALSPAWNER = 6
    DEATHZONE = 7
    HOTZONE = 8
    RAMP = 9
    SPAWNERBUTTON = 10
    SIGNBOARD = 11
    DECOYGOAL = 12
    DECOYGOALBOUNCE = 13
    HOLLOWBOX = 14
    BADGOALMULTI = 15
    DATAZONE = 16
    AGENT = 17


class RayCastParser:
    """Turns rays into a table of distances to some kinds of objects.

    Args:
        listOfObjects: The `RayCastObjects` to report, a row for each.
        numberOfRays: Twice `raysPerSide`, plus one.
    """

    def __init__(self, listOfObjects: Sequence[RayCastObjects], numberOfRays: int) -> None:
        self.listOfObjects, self.numberOfRays = listOfObjects, numberOfRays

    def parse(self, raycast: Rays) -> NDArray[np.float64]:
        """Return (objects, rays): the distance over 200 where a ray hit that kind, and else 0.

        `raycast` is the flat vector or the observation's dict. As in `animalai`, the columns are
        not in angular order: left rays outward, the centre, then right rays inward.
        """
        readings = split_rays(raycast, self.numberOfRays)
        tags, distances = _places(tuple(self.listOfObjects), *readings.shape)
        return readings.take(tags) * readings.take(distances)

    def prettyPrint(self, raycast: Rays) -> None:
        """Print the rows of `parse`, each after its name."""
        for kind, row in zip(self.listOfObjects, self.parse(raycast), strict=True):
            print(f"{kind.name}: {row}")


def split_rays(raycast: Rays, count: int) -> NDArray[np.float64]:
    """Return a row for each ray: one-hot tags, the miss flag and the distance."""
    values = np.asarray(raycast["rays"] if isinstance(raycast, Mapping) else raycast, np.float64)
    if not values.size:
        raise InputError("there are no rays. Give the environment useRayCasts=True.")
    if count < 1 or values.size % count:
        fix = "The number of rays is twice raysPerSide, plus one."
        raise InputError(f"{values.size} numbers do not make {count} rays. {fix}")
    return values.reshape(count, -1)


@lru_cache(maxsize=64)
def _places(
    kinds: tuple[RayCastObjects, ...], count: int, width: int
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return where the flat vector has the tag and the distance for each entry of the table."""
    for kind in kinds:
        if kind.value >= width - 2:
            raise InputError(f"the rays have {width - 2} tags, so none is {kind.name}.")
    starts = width * np.array([*range(2, count, 2), 0, *reversed(range(1, count, 2))])
    tags = np.array([kind.value for kind in kinds], np.intp)
    return starts + tags[:, None], starts + width - 1
