"""The numbered cameras: those of the rooms, those that follow a character, and the user's."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tiltyard.worlds.household._camera.camera import FIELD_OF_VIEW, own_body
from tiltyard.worlds.household._camera.positions import EYE_M, Pose, Positions
from tiltyard.worlds.household._camera.render import FAR_M, NEAR_M

_CORNER_LIFT_M, _OVERHEAD_DEGREES = 0.5, 40.0
_HEAD_M, _CHEST_BELOW_EYE_M = 0.3, 0.35


class Mount(NamedTuple):
    """A camera. On a character, its pose is relative to the feet, and None is the eye's own."""

    pose: Pose | None
    field_of_view: float = FIELD_OF_VIEW
    character: int | None = None
    name: str = ""
    is_tracking: bool = False  # then it keeps clear of furniture, and turns to the character


class Shot(NamedTuple):
    pose: Pose
    field_of_view: float
    hidden: list[int]

    def to_json(self, aspect: float) -> dict[str, Any]:
        """Return OpenGL's matrices, column by column."""
        view, scale = np.eye(4), 1 / math.tan(math.radians(self.field_of_view / 2))
        view[:3, :3] = self.pose.axes() * [[1], [1], [-1]]
        view[:3, 3] = -view[:3, :3] @ self.pose.eye
        projection = np.diag([scale / aspect, scale, (NEAR_M + FAR_M) / (NEAR_M - FAR_M), 0])
        projection[2, 3], projection[3, 2] = 2 * NEAR_M * FAR_M / (NEAR_M - FAR_M), -1
        return {
            "position": list(self.pose[:3]),
            "field_of_view": self.field_of_view,
            "aspect": aspect,
            "projection_matrix": projection.T.ravel().tolist(),
            "world_to_camera_matrix": view.T.ravel().tolist(),
        }


CHARACTER_MOUNTS = (
    Mount(None, name="FIRST_PERSON"),
    Mount(Pose(0.4, 2.1, -1.6), name="PERSON_FROM_BACK", is_tracking=True),
    Mount(Pose(0, 5, 0, 0, 90), name="PERSON_TOP"),
    Mount(Pose(0, 1.8, 1.6), name="PERSON_FRONT", is_tracking=True),
    Mount(Pose(-1.6, 1.8, 0), name="PERSON_FROM_LEFT", is_tracking=True),
    Mount(Pose(1.6, 1.8, 0), name="PERSON_FROM_RIGHT", is_tracking=True),
)


def scene_mounts(positions: Positions) -> Iterator[Mount]:
    """Yield cameras in two corners of each room, and last one above the whole apartment."""
    rooms = positions.place.rooms
    for row, room in rooms.items():
        for corner in room.low, room.high:
            eye = positions.standing_spot(row, corner) + np.array([0, EYE_M + _CORNER_LIFT_M, 0])
            yield Mount(Pose.at(eye).towards(room.centre)._replace(pitch=22.0))
    corners = np.array([corner for room in rooms.values() for corner in (room.low, room.high)])
    low, high = corners.min(axis=0), corners.max(axis=0)
    x, _, z = ((low + high) / 2).tolist()
    height = high[1] + (high - low).max() / 2 / math.tan(math.radians(_OVERHEAD_DEGREES / 2))
    yield Mount(Pose(x, float(height), z, 0, 90), _OVERHEAD_DEGREES)


def shot(mount: Mount, positions: Positions, agent: int | None) -> Shot:
    """Return what a camera shows now. `agent` is the row of its character."""
    if agent is None:
        assert mount.pose is not None
        return Shot(mount.pose, mount.field_of_view, [])
    pose = own = positions.poses[agent]
    if mount.pose is not None:
        eye = own.eye + (mount.pose.eye - (0, EYE_M, 0)) @ own._replace(pitch=0).axes()
        pose = Pose.at(eye, yaw=own.yaw + mount.pose.yaw, pitch=mount.pose.pitch)
        if mount.is_tracking:
            spot = positions.standing_spot(positions.place.room_of(agent), eye, [own], gap_m=1.2)
            pose = Pose.at(spot + np.array([0, mount.pose.y, 0]))
            pose = pose.towards(own.eye - (0, _CHEST_BELOW_EYE_M, 0))
    is_in_head = math.dist(pose[:3], own[:3]) < _HEAD_M
    return Shot(pose, mount.field_of_view, own_body(positions, agent) if is_in_head else [])
