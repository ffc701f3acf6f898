"""The four sensors: rays, a grid, a camera above the agent, and a wedge of vision."""

import math

import numpy as np
from numpy.typing import NDArray

from tiltyard.contest._controllers.interface import NO_TEAM, NOTHING, OPPONENT, TEAMMATE
from tiltyard.contest._games.geometry import away_from, direction, gap, length, meets_square, sweep
from tiltyard.contest._games.scene import NOBODY, Record, Scene
from tiltyard.core._kernels import inner_kernel, kernel, small_kernel

FLOOR_COLOUR = 0xF3F1EA
_CELL_SHRINK = 1.15  # so that a wall along a cell's edge is not in both cells


@small_kernel
def _relation(agent: Record, body: Record) -> int:
    if body.team == NOBODY:
        return NO_TEAM
    return TEAMMATE if body.team == agent.team else OPPONENT


@kernel
def sense(scene: Scene) -> None:
    """Fill in what each agent's rays meet, and its grid if any controller reads one."""
    for agent in range(len(scene.efforts)):
        if scene.bodies[agent].is_present:
            _cast_rays(scene, agent)
            if scene.clock[0].uses_grid:
                _fill_grid(scene, agent)


@inner_kernel
def _cast_rays(scene: Scene, agent: int) -> None:
    settings, bodies, readings = scene.sensors[0], scene.bodies, scene.readings
    me, ignored = bodies[agent], int(settings.ignored_tags)
    tags, relations = readings.ray_tags[agent], readings.ray_relations[agent]
    nearest, ray_directions = readings.ray_fractions[agent], scene.ray_directions
    dx, dy = direction(me.heading + me.aim)
    x, y = me.x + dx * settings.RayStartOffset, me.y + dy * settings.RayStartOffset
    for ray in range(len(ray_directions)):
        tags[ray], relations[ray], nearest[ray] = NOTHING, NO_TEAM, settings.RayLength
    for index in range(len(bodies)):
        body = bodies[index]
        if not body.is_present or index == agent or ignored >> body.tag & 1:
            continue
        reach = max(body.ray_radius + settings.SphereCastRadius, 0.0)
        off_x, off_y = away_from(body, x, y)
        least = length(off_x, off_y) - reach
        for ray in range(len(ray_directions)):
            cos, sin = ray_directions[ray, 0], ray_directions[ray, 1]
            ray_x, ray_y = dx * cos - dy * sin, dx * sin + dy * cos
            is_leaving = least > 0 and ray_x * off_x + ray_y * off_y >= 0
            if is_leaving or least > nearest[ray]:
                continue
            distance = sweep(body, x, y, ray_x, ray_y, reach)
            if distance <= nearest[ray]:  # of several that it starts inside, the last counts
                tags[ray], relations[ray], nearest[ray] = body.tag, _relation(me, body), distance
    for ray in range(len(ray_directions)):
        nearest[ray] /= settings.RayLength


@inner_kernel
def _fill_grid(scene: Scene, agent: int) -> None:
    settings, me, grid = scene.sensors[0], scene.bodies[agent], scene.readings.grid[agent]
    x, y = (np.rint(me.x), np.rint(me.y)) if settings.GridRounding else (me.x, me.y)
    x = (x if math.isnan(settings.GridFixedX) else settings.GridFixedX) + settings.CenterOffsetX
    y = (y if math.isnan(settings.GridFixedY) else settings.GridFixedY) + settings.CenterOffsetY
    side = settings.CellSize / _CELL_SHRINK
    for column in range(grid.shape[0]):
        for row in range(grid.shape[1]):
            cell = grid[column, row]
            cell[NO_TEAM] = cell[TEAMMATE] = cell[OPPONENT] = 0
            cell_x, cell_y = x + column * settings.CellSpacing, y + row * settings.CellSpacing
            for index in range(len(scene.bodies)):
                body = scene.bodies[index]
                is_other = body.is_present and index != agent
                if is_other and meets_square(body, cell_x, cell_y, side, 0.0):
                    cell[_relation(me, body)] |= 1 << body.tag


@kernel
def render_camera(scene: Scene, agent: int, image: NDArray[np.uint8]) -> None:
    """Fill (height, width, 3) with the view from above, the agent in the middle and facing up."""
    me, (height, width, _) = scene.bodies[agent], image.shape
    dx, dy = direction(me.heading + me.aim)
    pixel = scene.sensors[0].CameraSpan / width
    for row in range(height):
        for column in range(width):
            ahead, right = (height / 2 - row - 0.5) * pixel, (column + 0.5 - width / 2) * pixel
            x, y = me.x + ahead * dx + right * dy, me.y + ahead * dy - right * dx
            colour = FLOOR_COLOUR
            for body in scene.bodies:  # earlier bodies lie on top; thin ones still get a pixel
                if body.is_present and gap(body, x, y) <= pixel / 2:
                    colour = body.colour
                    break
            for channel in range(3):
                image[row, column, channel] = colour >> 16 - 8 * channel & 255


@kernel
def scan_wedge(scene: Scene, agent: int, found: NDArray[np.float32]) -> int:
    """List the bodies that touch the wedge, hidden or not, and return their number.

    A row of `found` is a tag, a relation, and the distance and bearing of the nearest point.
    """
    settings, me, count = scene.sensors[0], scene.bodies[agent], 0
    ahead = me.heading + me.aim
    for index in range(len(scene.bodies)):
        body = scene.bodies[index]
        if not body.is_present or index == agent:
            continue
        off_x, off_y = away_from(body, me.x, me.y)
        distance = max(length(off_x, off_y) - body.radius, 0.0)
        bearing = (math.degrees(math.atan2(-off_y, -off_x)) - ahead + 180) % 360 - 180
        if distance > 0 and abs(bearing) > settings.VisionAngle:
            distance = math.inf  # a convex body is then nearest on one of the wedge's edges
            for edge in (settings.VisionAngle, -settings.VisionAngle):
                dx, dy = direction(ahead + edge)
                along_edge = sweep(body, me.x, me.y, dx, dy, body.radius)
                if along_edge < distance:
                    distance, bearing = along_edge, edge
        if distance <= settings.VisionDistance:
            found[count, 0], found[count, 1] = body.tag, _relation(me, body)
            found[count, 2], found[count, 3] = distance, bearing
            count += 1
    return count
