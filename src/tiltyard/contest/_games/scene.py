"""A match's state as a few tables, which every game's kernels and all sensors share.

The view is from above: x to the right, y up, and angles in degrees anticlockwise from +x.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.contest._controllers.dotnet_random import new_stream
from tiltyard.contest._controllers.interface import GAUGES, SLOTS, TAGS, SensorReadings
from tiltyard.core._kernels import record
from tiltyard.core._options import Number, Option, Switch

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

Record: TypeAlias = Any  # one row of a table; its fields are attributes
Table: TypeAlias = NDArray[Any]

NOBODY = -1
# Box2D gives each box a skin, and a cast meets a body only this deep inside it: three of its
# slops of 0.005, less a quarter of one.
BOX_SKIN, CAST_DEPTH = 0.01, 0.01375


def table(rows: int, *, real: str = "", whole: str = "", flag: str = "") -> Table:
    """Return zeroed records with the fields named, which kernels and Python both can change."""
    return np.zeros(rows, np.dtype((np.record, record(real=real, whole=whole, flag=flag))))


def numbers(values: Mapping[str, Any]) -> Table:
    """Return one record with these values as real fields. None becomes NaN."""
    row = table(1, real=" ".join(values))
    row[0] = tuple(math.nan if value is None else value for value in values.values())
    return row


@dataclass(frozen=True, slots=True)
class Thing:
    """A body as a game lays it out: a box if it has a `size`, and else a disc.

    Attributes:
        tag: `Agent`, `Wall`, `Obstacle`, or `Object1` to `Object40`.
        x, y, radius, colour: Its centre, a disc's radius, and its colour in pictures.
        heading: Degrees anticlockwise from +x.
        size: A box's length along its heading, and its width.
        team: An agent's team, from 0.
        is_solid: Whether it blocks moves. Rays meet it either way.
        is_present: Whether it is there at the start.
    """

    tag: str
    x: float = 0.0
    y: float = 0.0
    heading: float = 0.0
    radius: float = 0.5
    size: tuple[float, float] | None = None
    team: int = NOBODY
    is_solid: bool = True
    is_present: bool = True
    colour: str = "#57606a"


class Scene(NamedTuple):
    bodies: Table  # the agents first, in seat order
    clock: Table  # one row
    sensors: Table  # one row, of the sensors' settings
    ray_directions: NDArray[np.float64]  # (rays, 2) cosine and sine of the angle from ahead
    stream: NDArray[np.int64]  # the match's random numbers
    discrete_actions: NDArray[np.int64]  # (agents, slots) the discrete action buffers
    efforts: NDArray[np.float32]  # (agents, slots) the continuous ones, from -1 to 1
    readings: SensorReadings


def build_scene(
    things: Sequence[Thing], parameters: Mapping[str, Any], seed: int, steps: int, step_s: float
) -> Scene:
    agents = sum(thing.tag == "Agent" for thing in things)
    if any(thing.tag != "Agent" for thing in things[:agents]):
        raise ValueError("a game must lay out its agents before all other things")
    clock = table(
        1,
        real="time_s step_s",
        whole="step limit interval until_decision decisions",
        flag="is_over uses_grid",
    )
    clock["step_s"], clock["limit"] = step_s, steps
    clock["interval"] = parameters["DecisionRequestInterval"]
    rays = (agents, 2 * parameters["RaysPerDirection"] + 1)
    sensors = {key: parameters[key] for key in SENSOR_NUMBERS}
    sensors["ignored_tags"] = sum(1 << TAGS.index(tag) for tag in set(parameters["IgnoredTags"]))
    return Scene(
        bodies=_bodies(things),
        clock=clock,
        sensors=numbers(sensors),
        ray_directions=_ray_directions(parameters["RaysPerDirection"], parameters["MaxRayDegrees"]),
        stream=new_stream(seed),
        discrete_actions=np.zeros((agents, len(SLOTS)), np.int64),
        efforts=np.zeros((agents, len(SLOTS)), np.float32),
        readings=SensorReadings(
            ray_tags=np.zeros(rays, np.int64),
            ray_relations=np.zeros(rays, np.int64),
            ray_fractions=np.ones(rays),
            grid=np.zeros((agents, parameters["GridSizeX"], parameters["GridSizeY"], 3), np.int64),
            gauges=np.full((agents, len(GAUGES)), np.nan),
        ),
    )


def add_margins(bodies: Table) -> None:
    """Measure as Unity's Box2D does, on which the trees evolved there depend."""
    bodies["skin"] = np.where(bodies["radius"] > 0, 0, BOX_SKIN)
    bodies["ray_radius"] += bodies["skin"] - CAST_DEPTH


def _ray_directions(per_side: int, degrees: float) -> NDArray[np.float64]:
    rays = np.arange(2 * per_side + 1)
    angles = np.radians((rays + 1) // 2 * (-1) ** rays * degrees / max(per_side, 1))
    return np.column_stack((np.cos(angles), np.sin(angles)))


def _bodies(things: Sequence[Thing]) -> Table:
    bodies = table(
        len(things),
        # Queries see a body where the step's snapshot left it. A box has no radius, a disc no
        # halves. `aim` is the direction of an agent's sensors, relative to its heading.
        real="x y heading aim vx vy seen_x seen_y cos sin radius half_x half_y skin "
        "ray_radius home_x home_y home_heading",
        whole="tag team colour sectors sightings",
        flag="is_solid is_present is_compiled",
    )
    for field in ("x", "y", "heading"):
        bodies[field] = bodies[f"home_{field}"] = [getattr(thing, field) for thing in things]
    for field in ("team", "is_solid", "is_present"):
        bodies[field] = [getattr(thing, field) for thing in things]
    bodies["seen_x"], bodies["seen_y"] = bodies["x"], bodies["y"]
    turn = np.radians(bodies["heading"])
    bodies["cos"], bodies["sin"] = np.cos(turn), np.sin(turn)
    bodies["radius"] = bodies["ray_radius"] = [0 if t.size else t.radius for t in things]
    bodies["half_x"], bodies["half_y"] = np.array([t.size or (0, 0) for t in things]).T / 2
    bodies["tag"] = [TAGS.index(thing.tag) for thing in things]
    bodies["colour"] = [int(thing.colour[1:7], 16) for thing in things]
    return bodies
