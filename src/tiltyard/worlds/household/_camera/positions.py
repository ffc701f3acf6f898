"""Where characters and things are as steps are taken. The rules never read any of it."""

import math
from collections.abc import Collection
from copy import copy
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from tiltyard.worlds.household._camera.furnishing import PASSAGES, Furnishing
from tiltyard.worlds.household._camera.placement import floor_grid, overlaps, turned
from tiltyard.worlds.household._camera.render import NOTHING, Array
from tiltyard.worlds.household._camera.rooms import DIRECTIONS, room_at
from tiltyard.worlds.household._graph import Graph
from tiltyard.worlds.household._layout import X, Y, Z
from tiltyard.worlds.household._rules import arrays
from tiltyard.worlds.household._scene import SceneState
from tiltyard.worlds.household._terms import HANDS
from tiltyard.worlds.household._verbs import SEEING_VERBS, Act

EYE_M, SEATED_EYE_M, LYING_EYE_M = 1.6, 0.75, 0.35  # above the floor, and above the seat
LEVEL_PITCH, MAX_PITCH = 15.0, 55.0
REACH_M = 1.5

_BODY = np.array([0.44, 1.5, 0.44])  # the space that a character needs
_STEP_OVER_M, _BESIDE_M = 0.15, 0.8
_HELD_WITHIN_M = 0.55  # or a wide, thin thing would vanish into the wall that one stands at
_FROM_AFAR = ("TURNTO", "LOOKAT", "POINTAT", "WATCH", "GREET")


class Pose(NamedTuple):
    """An eye, in metres and degrees."""

    x: float
    y: float
    z: float
    yaw: float = 0.0
    pitch: float = LEVEL_PITCH

    @classmethod
    def at(cls, eye: Array, yaw: float = 0.0, pitch: float = LEVEL_PITCH) -> Self:
        x, y, z = eye.tolist()
        return cls(x, y, z, yaw, pitch)

    @property
    def eye(self) -> Array:
        return np.array(self[:3])

    def axes(self) -> Array:
        """Return the unit vectors right, up and ahead."""
        yaw, pitch = math.radians(self.yaw), math.radians(self.pitch)
        sin, cos, down, level = math.sin(yaw), math.cos(yaw), math.sin(pitch), math.cos(pitch)
        up, ahead = (sin * down, level, cos * down), (sin * level, -down, cos * level)
        return np.array([(cos, 0, -sin), up, ahead])

    def towards(self, point: Array) -> Self:
        dx, dy, dz = (point - self.eye).tolist()
        pitch = math.degrees(math.atan2(-dy, math.hypot(dx, dz)))
        yaw = math.degrees(math.atan2(dx, dz)) if dx or dz else self.yaw
        return self._replace(yaw=yaw, pitch=min(max(pitch, -MAX_PITCH), MAX_PITCH))


class Positions:
    """A scene in space. Nodes are rows in the graph's order; `poses` has each character's eye."""

    def __init__(
        self, graph: Graph, earlier: "Positions | None" = None, kept: Collection[int] = ()
    ) -> None:
        place = Furnishing(graph, earlier.place if earlier else None, kept)
        self.place: Furnishing = place
        self.first = place.things.copy()
        self.poses: dict[int, Pose] = {}
        self._standing_room: dict[int, Array] = {}  # by room. Copies share it
        self._hands = {place.index[b]: how for _, how, b in graph.edges if how in HANDS}
        for node in graph.characters():
            row = place.index[node]
            place.sizes[row] = place.looks[row].size
            room = place.room_of(row)
            if earlier and node in kept and place.has_own_box[row]:
                self.poses[row] = earlier.poses[earlier.place.index[node]]
            elif place.has_own_box[row]:
                self._stand(row, room, place.centre(row))
                self.poses[row] = self._level(row, place.rooms[room].centre)
            else:
                self.enter(row, room)
            if graph.nodes[node].states & {"SITTING", "LYING"}:
                seats = (b for a, how, b in graph.edges if a == node and how in ("ON", "SITTING"))
                if (seat := min(seats, default=None)) is not None:
                    self._sit(row, place.index[seat], "LYING" in graph.nodes[node].states)
            self.set_pose(row, self.poses[row])

    def copy(self) -> Self:
        other = copy(self)
        other.place, other.poses, other._hands = self.place.copy(), {**self.poses}, {**self._hands}
        return other

    def follow(self, scene: SceneState, act: Act, near: Array | None = None) -> None:
        """Catch up with a step that has just succeeded. What it puts down goes `near` a point."""
        place, agent = self.place, scene.arrays.agent
        was_seated = self.is_seated(agent)
        place.things["states"] = scene.arrays.cells[:, arrays.STATE]
        rows = [place.index[node] for node in act.ids]
        named = scene.room(scene.agent)
        room = place.room_of(agent) if named is None else place.index[named]
        if act.verb in ("SIT", "LIE"):
            self._sit(agent, rows[0], act.verb == "LIE")
        elif was_seated and not self.is_seated(agent):
            pose = self.poses[agent]
            self._stand(agent, room, pose.eye + 0.7 * pose.axes()[2])
        elif rows and agent not in place.chain(rows[-1]):
            self._attend(agent, rows[-1], room, act.verb)
        # What lies on the first argument comes before it, since some dialects leave that behind.
        for row in (*place.load(agent)[1:], *(n for x in rows[:1] for n in place.load(x)[::-1])):
            self._rehost(scene, row, room, near, is_pouring=act.verb == "POUR")
        if act.verb in ("PUTBACK", "PUTIN", "PUTOBJBACK", "DROP", "RELEASE"):
            self.poses[agent] = self.poses[agent].towards(place.centre(rows[0]))
        self.set_pose(agent, self.poses[agent])

    def is_seated(self, agent: int) -> bool:
        return bool(self.place.things["states"][agent] & arrays.SEATED)

    def enter(self, agent: int, room: int, start: Array | None = None) -> None:
        """Stand a character in a room, on the side of `start`, with a view across it."""
        area = self.place.rooms[room]
        edge = np.clip(area.low if start is None else start, area.low, area.high)
        self._stand(agent, room, area.centre + 0.7 * (edge - area.centre))
        self.set_pose(agent, self._level(agent, area.centre))

    def set_pose(self, agent: int, pose: Pose) -> None:
        """Move a character with all that it holds and wears."""
        place, heading = self.place, round(pose.yaw / 90) % 4
        self.poses[agent] = pose
        size = place.sizes[agent].copy()
        if self.is_seated(agent):
            size[Y] = SEATED_EYE_M + 0.3
        top = pose.eye + np.array([0, place.sizes[agent, Y] - EYE_M, 0])
        size = turned(size, heading)
        place.move(agent, top - size * (0.5, 1, 0.5), size, heading)
        for row in np.flatnonzero(place.things["host"] == agent).tolist():
            size, centre = turned(place.sizes[row], heading), place.centre(agent)
            if row in self._hands:  # in the lower corners of the view
                side, span = 1 if self._hands[row] == HANDS[0] else -1, min(size.max(), 0.6)
                offset = (0.4 + span) * np.array([0.42 * side, -0.45, 1])
                offset[Z] = min(offset[Z], _HELD_WITHIN_M + place.sizes[row, Z] / 2)
                centre = pose.eye + offset @ pose.axes()
            place.move(row, centre - size / 2, size, heading)

    def worn(self, agent: int) -> list[int]:
        rows = np.flatnonzero(self.place.things["host"] == agent).tolist()
        return [row for row in rows if row not in self._hands]

    def ahead(self, agent: int, length_m: float) -> Pose | None:
        """Return the end of a straight walk up to any obstacle, or None if it cannot start."""
        place, pose = self.place, self.poses[agent]._replace(pitch=0.0)
        walls = place.parts[place.parts["is_shell"]]
        boxes = np.concatenate([self._obstacles(), np.stack([walls["low"], walls["high"]], axis=1)])
        eyes = pose.eye + np.linspace(0, length_m, 11)[:, None] * pose.axes()[2]
        body = _BODY * (0.6, 1, 0.6)
        counts = overlaps(eyes - body * (0.5, 0, 0.5) + (0, _STEP_OVER_M - EYE_M, 0), body, boxes)
        end = None
        for eye, count in zip(eyes[1:], counts[1:], strict=True):
            if count > counts[0] or room_at(place.rooms, eye) is None:
                break
            end = Pose.at(eye, yaw=pose.yaw)
        return end

    def on_the_way(self, agent: int, goal: Array, length_m: float) -> Pose | None:
        """Return the pose some way along the route to a goal, or None if that is nearer.

        The route goes from doorway to doorway in straight lines, even through furniture.
        """
        rooms, pose = self.place.rooms, self.poses[agent]
        routes = {room_at(rooms, pose.eye): [goal]}
        doorways = (self.place.sides_of(self.place.index[n]) for n in sorted(self.place.passages))
        crossings = [way for pair in doorways for way in (pair, pair[::-1])]
        for _ in rooms:  # breadth first
            for way, route in product(crossings, list(routes.items())):
                if room_at(rooms, way[0]) == route[0]:
                    routes.setdefault(room_at(rooms, way[1]), [*route[1][:-1], way[1], goal])
        for point in routes.get(room_at(rooms, goal), [goal]):
            offset = (point - pose.eye) * (1, 0, 1)
            if (distance := float(np.linalg.norm(offset))) > length_m:
                eye = pose.eye + offset * length_m / distance
                return Pose.at(eye).towards(point)._replace(pitch=LEVEL_PITCH)
            pose, length_m = Pose.at(pose.eye + offset), length_m - distance
        return None

    def landmark(self, pose: Pose) -> int:
        """Return the piece of furniture that a character there would stand at, or else the room."""
        place, distances = self.place, self._distances(pose.eye)
        room = room_at(place.rooms, pose.eye)
        rows = np.flatnonzero(place.is_solid & (distances < _BESIDE_M)).tolist()
        options = [
            row
            for row in rows
            if place.looks[row].where and place.looks[row].lift < EYE_M
            if place.looks[row].form not in PASSAGES and place.room_of(row) == room
            if place.things["host"][row] == NOTHING
        ]
        return min(
            options, key=distances.__getitem__, default=min(place.rooms) if room is None else room
        )

    def _distances(self, eye: Array) -> Array:
        """Return how far each node's box is from a point, seen from above."""
        gaps = np.clip(eye, self.place.things["low"], self.place.things["high"]) - eye
        return np.asarray(np.hypot(gaps[:, X], gaps[:, Z]))

    def _obstacles(self) -> Array:
        place = self.place
        is_open = place.things["states"] & arrays.OPEN > 0
        forms = np.array([look.form for look in place.looks])
        is_passable = (forms == "doorjamb") | ((forms == "door") & is_open)
        things = place.things[place.is_solid & ~is_passable & (place.things["host"] == NOTHING)]
        return np.stack([things["low"], things["high"]], axis=1)

    def standing_spot(
        self, room: int, near: Array, others: Collection[Pose] = (), gap_m: float = 0.6
    ) -> Array:
        """Return the point of a room's floor nearest to `near` that has space for a character."""
        area = self.place.rooms[room]
        if room not in self._standing_room:  # as things stood at first, so every episode is alike
            points, first = floor_grid(area), self.first[self.place.is_solid]
            corners = points - _BODY * (0.5, 0, 0.5) + (0, _STEP_OVER_M, 0)
            counts = overlaps(corners, _BODY, np.stack([first["low"], first["high"]], axis=1))
            counts += area.wall_distances(points, points).min(axis=1) < _BODY[X]
            self._standing_room[room] = points[counts == counts.min()]
        points = self._standing_room[room]
        costs = np.linalg.norm((points - near)[:, ::2], axis=1)
        for other in others:
            costs += 10 * (np.linalg.norm((points - other.eye)[:, ::2], axis=1) < gap_m)
        return np.array(points[costs.argmin()])

    def _stand(self, agent: int, room: int, near: Array) -> None:
        others = [pose for row, pose in self.poses.items() if row != agent]
        x, y, z = self.standing_spot(room, near, others).tolist()
        self.poses[agent] = Pose(x, y + EYE_M, z, self.poses.get(agent, Pose(0, 0, 0)).yaw)

    def _level(self, agent: int, point: Array) -> Pose:
        return self.poses[agent].towards(point)._replace(pitch=LEVEL_PITCH)

    def _sit(self, agent: int, seat: int, is_lying: bool) -> None:
        (low, high), heading = self.place.box(seat), int(self.place.things["heading"][seat])
        eye = (low + high) / 2
        eye[Y] = low[Y] + (high - low)[Y] * self.place.looks[seat].tops[0]
        eye[Y] += LYING_EYE_M if is_lying else SEATED_EYE_M
        self.poses[agent] = Pose.at(eye, yaw=90.0 * heading, pitch=-10 if is_lying else 10)

    def _attend(self, agent: int, row: int, room: int, verb: str) -> None:
        """Turn to a node, after walking up to it if the verb calls for that."""
        place, eye = self.place, self.poses[agent].eye
        is_far = self._distances(eye)[row] > REACH_M and verb not in _FROM_AFAR
        may_walk = (verb in SEEING_VERBS or is_far) and not self.is_seated(agent)
        if place.looks[row].form == "none":
            if may_walk and verb in SEEING_VERBS:
                self.enter(agent, room, eye)
            return
        centre = place.centre(row)
        if may_walk:
            base = place.chain(row)[-1]
            (low, high), front = place.box(base), DIRECTIONS[place.things["heading"][base]]
            if place.looks[base].form in PASSAGES:
                front = front * np.sign(front @ (place.rooms[room].centre - centre))
            elif place.looks[base].where == "middle":  # from its nearest free side
                sides = (low + high) / 2 + DIRECTIONS * ((high - low) / 2 + 0.7)
                gaps = [math.dist(self.standing_spot(room, at)[::2], at[::2]) for at in sides]
                front = DIRECTIONS[(gaps + 0.1 * np.linalg.norm(sides - centre, axis=1)).argmin()]
            distance = np.clip(0.6 * (place.box(row)[1] - place.box(row)[0]).max(), 0.7, 1.1)
            if row != base and place.looks[base].shelves:  # to see under the shelf above
                distance = max(distance, eye[Y] - centre[Y])
            to_edge = max(front @ (low - centre), front @ (high - centre))
            self._stand(agent, room, centre + front * (to_edge + distance))
        self.poses[agent] = self.poses[agent].towards(centre)

    def _rehost(
        self, scene: SceneState, row: int, room: int, near: Array | None, *, is_pouring: bool
    ) -> None:
        """Move a node if its edges now name another host."""
        place, agent, node = self.place, scene.arrays.agent, scene.ids[row]
        if row in self.poses:
            return
        old = int(place.things["host"][row]), bool(place.things["is_inside"][row])
        edges = scene.arrays.cells[row, : len(scene.ids)]
        on, inside = (np.flatnonzero(edges & bit).tolist() for bit in (arrays.ON, arrays.INSIDE))
        host, is_inside = place.choose_host(row, on, inside)
        if host == NOTHING:  # water goes where it is poured, and a carton does not
            filled = [scene.index[n] for n in scene.targets(node, "INSIDE")]
            host, is_inside = place.choose_host(
                row, (), (n for n in filled if is_pouring or n == old[0])
            )
        hand = next((hand for hand in HANDS if scene.is_related(scene.agent, hand, node)), None)
        if hand:
            host, is_inside, self._hands[row] = agent, False, hand
        elif old[0] == agent:
            self._hands.pop(row, None)
        elif row in self._hands:
            return  # another character holds it
        if (host, is_inside) == old:
            return
        place.things["host"][row], place.things["is_inside"][row] = host, is_inside
        pose = self.poses[agent]
        ahead = pose.eye + 0.7 * pose.axes()[2] if near is None else near
        if host == NOTHING and agent in place.chain(old[0]):
            place.put_on_floor(row, place.rooms[room], ahead)
        elif host not in (NOTHING, agent):
            place.put_at(row, host, ahead, is_inside=is_inside)
