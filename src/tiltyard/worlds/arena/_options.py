"""The environment's options, under the names that the `animalai` package gave them."""

from tiltyard.core import _registry
from tiltyard.core._options import Number, Option, Switch
from tiltyard.core._world import Options

OPTIONS: dict[str, Option] = {
    "decisionPeriod": Number(3, 1, 100),
    "hardTimeLimit": Switch(False),
    "useRayCasts": Switch(False),
    "raysPerSide": Number(2, 0, 180),
    "rayMaxDegrees": Number(60.0, 0.0, 180.0),
    "useCamera": Switch(False),
    "resolution": Number(84, 4, 512),
    "grayscale": Switch(False),
}


def read_options(given: Options) -> Options:
    return _registry.read_options("arena", OPTIONS, given)
