"""Where to stand and what to look at, in order to make an edit."""

from tiltyard.core._kernels import inner_kernel, kernel, small_kernel
from tiltyard.worlds.voxel._grid import GROUND, LEVELS, Cell
from tiltyard.worlds.voxel._rules.commands import TURN_DEGREES
from tiltyard.worlds.voxel._rules.motion import BORDER
from tiltyard.worlds.voxel._rules.routes import (
    DROP_STEPS,
    EYE_HEIGHT,
    UNREACHABLE,
    WALK_STEPS,
    spot_below,
)
from tiltyard.worlds.voxel._rules.space import Point, aimed_cell, angles_to, is_solid, turn_between
from tiltyard.worlds.voxel._rules.state import World

RANGE = 4  # columns from the builder to its edit, at most
JUMP_STEPS = 9  # from a jump to standing on the block placed underfoot
_FACES = ((0, -1, 0), (0, 1, 0), (1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1))
# Discrete actions leave a builder about this far off. Each such error that would spoil the edit
# counts as extra steps, so that a narrow line of sight is a last resort.
_POSITION_ERROR, _ANGLE_ERROR, _MISS_STEPS = 0.15, 3.0, 20
_DETOUR_SURCHARGE, _BEHIND_STEPS, _BESIDE_STEPS = 2, 60, 15


@kernel
def best_stance(
    world: World,
    routes: World,
    cell: Cell,
    is_placing: bool,
    wants_height: bool,
    open_side: tuple[int, int],
) -> tuple[float, Cell, Point, float, float]:
    """Find the quickest way to edit a cell, given the routes from the builder's spot.

    Returns its steps (UNREACHABLE if there is none), the spot, the point to look at, and the pitch
    and yaw that do so. If the spot is the cell itself, the builder jumps and places underfoot:
    with `wants_height`, that is chosen whenever it can be done. The steps include surcharges for
    what may go wrong, and for standing on any side of the cell but `open_side`.
    """
    x, y, z = cell
    best = float(UNREACHABLE), cell, (float(x), y - 0.5, float(z)), -90.0, world.yaw
    here = spot_below(world)
    walk = _walk(routes, here, cell)
    has_headroom = not (is_solid(world, x, y + 1, z) or is_solid(world, x, y + 2, z))
    if is_placing and walk < UNREACHABLE and has_headroom:
        steps = walk + (world.pitch + 90) / TURN_DEGREES + JUMP_STEPS
        best = steps, cell, best[2], -90.0, world.yaw
        if wants_height:
            return best
    for u in range(max(x - RANGE, -BORDER), min(x + RANGE, BORDER) + 1):
        for v in range(max(z - RANGE, -BORDER), min(z + RANGE, BORDER) + 1):
            ahead = (u - x) * open_side[0] + (v - z) * open_side[1]
            is_beside = ahead == 0 and open_side != (0, 0) and (u, v) != (x, z)
            surcharge = _BEHIND_STEPS if ahead < 0 else _BESIDE_STEPS * is_beside
            for level in range(LEVELS + 1):
                walk = _walk(routes, here, (u, level + GROUND, v)) + surcharge
                if walk >= best[0]:
                    continue
                eye = float(u), level + GROUND + EYE_HEIGHT, float(v)
                is_inside = not is_placing and (u, level + GROUND + 1, v) == cell
                for dx, dy, dz in _FACES:
                    # A block is placed against a neighbour, and broken through an open face.
                    if is_solid(world, x + dx, y + dy, z + dz) != is_placing and not is_inside:
                        continue
                    aim = x + dx / 2, y + dy / 2, z + dz / 2
                    pitch, yaw = angles_to(eye, aim)
                    if abs(pitch) == 90:
                        yaw = world.yaw
                    turns = abs(pitch - world.pitch) + abs(turn_between(world.yaw, yaw))
                    steps = walk + turns / TURN_DEGREES + 1
                    if steps < best[0] and aimed_cell(world, eye, pitch, yaw, is_placing) == cell:
                        steps += _MISS_STEPS * _misses(world, eye, aim, cell, is_placing)
                        if steps < best[0]:
                            best = steps, (u, level + GROUND, v), aim, pitch, yaw
    return best


@small_kernel
def _walk(routes: World, here: Cell, spot: Cell) -> int:
    """Return the steps to a spot, with a surcharge on those that a straight way would not need."""
    steps = int(routes.steps[spot[1] - GROUND, spot[0] + BORDER, spot[2] + BORDER])
    straight = WALK_STEPS * (abs(spot[0] - here[0]) + abs(spot[2] - here[2]))
    straight += DROP_STEPS * max(here[1] - spot[1], 0)
    return steps + _DETOUR_SURCHARGE * (steps - straight)


@inner_kernel
def _misses(world: World, eye: Point, aim: Point, cell: Cell, is_placing: bool) -> int:
    """Count how many of eight slightly wrong poses fail to edit the cell."""
    misses = 0
    for n in range(8):
        east, south, up = _sign(n & 1), _sign(n & 2), _sign(n & 4)
        moved = eye[0] + east * _POSITION_ERROR, eye[1], eye[2] + south * _POSITION_ERROR
        pitch, yaw = angles_to(moved, aim)
        pitch, yaw = pitch + up * _ANGLE_ERROR, yaw + east * south * up * _ANGLE_ERROR
        misses += aimed_cell(world, moved, pitch, yaw, is_placing) != cell
    return misses


@small_kernel
def _sign(bit: int) -> int:
    return 1 if bit else -1
