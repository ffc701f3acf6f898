"""A match's state as a few tables, which every game's kernels and all sensors share.

The view is from above: x to the right, y up, and angles in degrees anticlockwise from +x.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.contest._controllers.senses import GAUGES, SLOTS, TAGS, Senses
from tiltyard.contest._dotnet_random import new_stream
from tiltyard.contest._games.sensor_settings import SENSOR_NUMBERS, tag_bits

Record: TypeAlias = Any  # one row of a table; its fields are attributes
Table: TypeAlias = NDArray[Any]

NOBODY = -1
# Box2D gives each box a skin, and a cast meets a body only this deep inside it: three of its
# slops of 0.005, less a quarter of one.
BOX_SKIN, CAST_DEPTH = 0.01, 0.01375


def table(rows: int, *, real: str = "", whole: str = "", flag: str = "") -> Table:
    """Return zeroed records with the fields named, which kernels and Python both can change."""
    kinds = ((real, np.float64), (whole, np.int64), (flag, np.bool_))
    fields = [(name, kind) for names, kind in kinds for name in names.split()]
    return np.zeros(rows, np.dtype((np.record, np.dtype(fields, align=True))))


def numbers(values: Mapping[str, Any]) -> Table:
    """Return one record with these values as real fields. None becomes NaN."""
    row = table(1, real=" ".join(values))
    row[0] = tuple(math.nan if value is None else value for value in values.values())
    return row


@dataclass(frozen=True, slots=True)
class Thing:
    """A body as a game lays it out: a box if it has a `size`, and else a disc."""

    tag: str  # Agent, Wall, Obstacle, or Object1 to Object40
    x: float = 0.0
    y: float = 0.0
    heading: float = 0.0
    radius: float = 0.5
    size: tuple[float, float] | None = None  # along the heading, and across it
    team: int = NOBODY
    is_solid: bool = True  # rays meet it either way
    is_present: bool = True
    colour: str = "#57606a"


class Scene(NamedTuple):
    bodies: Table  # the agents first, in seat order
    clock: Table  # one row
    sensors: Table  # one row, of the sensors' settings
    fan: NDArray[np.float64]  # (rays, 2) the cosine and sine of each ray's angle from ahead
    stream: NDArray[np.int64]  # the match's random numbers
    buttons: NDArray[np.int64]  # (agents, slots) the discrete action buffers
    efforts: NDArray[np.float32]  # (agents, slots) the continuous ones, from -1 to 1
    senses: Senses


def build_scene(
    things: Sequence[Thing], parameters: Mapping[str, Any], *, seed: int, steps: int, step_s: float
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
    return Scene(
        bodies=_bodies(things),
        clock=clock,
        sensors=numbers(sensors | {"ignored_tags": tag_bits(parameters["IgnoredTags"])}),
        fan=_fan(parameters["RaysPerDirection"], parameters["MaxRayDegrees"]),
        stream=new_stream(seed),
        buttons=np.zeros((agents, len(SLOTS)), np.int64),
        efforts=np.zeros((agents, len(SLOTS)), np.float32),
        senses=Senses(
            ray_tags=np.zeros(rays, np.int64),
            ray_relations=np.zeros(rays, np.int64),
            ray_fractions=np.ones(rays),
            grid=np.zeros((agents, parameters["GridSizeX"], parameters["GridSizeY"], 3), np.int64),
            gauges=np.full((agents, len(GAUGES)), np.nan),
        ),
    )


def add_box2d_margins(bodies: Table) -> None:
    """Measure as Unity's 2D physics does, on which the trees evolved there depend."""
    bodies["skin"] = np.where(bodies["radius"] > 0, 0, BOX_SKIN)
    bodies["ray_radius"] += bodies["skin"] - CAST_DEPTH


def _fan(per_side: int, degrees: float) -> NDArray[np.float64]:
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
