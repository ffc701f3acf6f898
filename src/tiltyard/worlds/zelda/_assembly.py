"""Putting generated rooms together into a dungeon, as seven genes for each slot say."""

from collections.abc import Callable
from itertools import accumulate
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.worlds.zelda import _tiles as tile
from tiltyard.worlds.zelda._tiles import ROOM_SHAPE, SIDES, STEPS, Dungeon, Rooms, Slot, Tiles

Genes: TypeAlias = NDArray[np.float64]  # (height, width, AUX_GENES)
Mask: TypeAlias = NDArray[np.bool_]
Hashes: TypeAlias = NDArray[np.uint64]  # as priorities they are positive, and the highest wins

AUX_GENES = 7
PRESENCE, START_GOAL, DOWN_DOOR, RIGHT_DOOR, DOWN_KIND, RIGHT_KIND, RAFT = range(AUX_GENES)
MAX_ENEMIES = 3

_THRESHOLDS = (*(-hundredths / 100 for hundredths in accumulate(range(9))), -np.inf)
_KIND_LIMITS = (0.0, 0.25, 0.5, 0.75)
_KINDS = np.array(
    [tile.PLAIN_DOOR, tile.PUZZLE_DOOR, tile.SOFT_LOCKED_DOOR, tile.BOMBABLE_DOOR, tile.LOCKED_DOOR]
)
_TILE_COUNT = ROOM_SHAPE[0] * ROOM_SHAPE[1]


class Assembly(NamedTuple):
    """A dungeon, with counts of its rooms as they were generated: before doors and items."""

    dungeon: Dungeon
    reachable: int  # rooms that doors of any kind join to the start
    distinct: int  # different interiors among all rooms
    wall_tiles: int  # in the interiors of the reachable rooms
    water_tiles: int


def assemble(aux: Genes, rooms: Tiles | Callable[[Mask], Tiles]) -> Assembly:
    """Build the dungeon of these genes and rooms, and of nothing else. NaN counts as 0.

    `rooms` is (height, width, 11, 16) floor, wall and water. To spare decoding absent slots, pass
    a callable instead: it gets a (height, width) mask and returns those slots' rooms, (n, 11, 16)
    in row-major order. It is called once, unless the goal or the raft finds no free tile: then
    the threshold for rooms and doors falls, and it is asked again.
    """
    aux = np.nan_to_num(np.asarray(aux, np.float64)) + 0.0  # and -0.0 becomes 0.0
    for threshold in _THRESHOLDS:
        is_present = aux[..., PRESENCE] > threshold
        if not is_present.any():
            continue
        tiles = np.full((*is_present.shape, *ROOM_SHAPE), tile.WALL, np.uint8)
        generated = rooms(is_present) if callable(rooms) else rooms[is_present]
        interiors = tiles[tile.INTERIOR]
        interiors[is_present] = generated[tile.INTERIOR]
        assembly, is_complete = _add_doors_and_items(Rooms(tiles, is_present), aux, threshold)
        if is_complete:
            break
    return assembly


def _add_doors_and_items(rooms: Rooms, aux: Genes, threshold: float) -> tuple[Assembly, bool]:
    """Add doors and items in place. Also tell whether the goal and the raft found free tiles."""
    tiles, is_present = rooms.tiles, rooms.is_present
    interiors = tiles[tile.INTERIOR].copy()
    start_room = _highest(-aux[..., START_GOAL], is_present)
    goal_room = _highest(aux[..., START_GOAL], is_present)
    seeds, priority = _hash_genes(aux)

    _place_enemies(tiles, seeds, priority)
    doors = _door_kinds(aux, is_present, threshold)
    for side, kinds in zip(SIDES, doors, strict=True):
        tile.cut_doors(tiles, side, kinds)
    is_puzzle = doors == tile.PUZZLE_DOOR
    for y, x in np.argwhere(is_puzzle.any(axis=0)).tolist():
        _place_block(tiles[y, x], int(is_puzzle[:, y, x].argmax()), priority[y, x])

    # The goal goes first and all else on tiles that are still free, so no item replaces another.
    has_goal = tile.place_goal(tiles[goal_room[::-1]])
    if not has_goal:
        tiles[goal_room[::-1]][tile.GOAL_TILE[::-1]] = tile.GOAL
    x, y = _highest(aux[..., RAFT], is_present)
    has_raft = _place(tile.RAFT, tiles[y, x], tile.is_free(tiles[y, x]), priority[y, x])
    is_reached = tile.reachable_rooms(rooms, start_room)
    own_locks = (doors[1::2] == tile.LOCKED_DOOR).sum(axis=0)  # down and right
    _place_keys(tiles, is_reached, own_locks, seeds, priority)

    assembly = Assembly(
        Dungeon(rooms, start_room, goal_room),
        reachable=int(is_reached.sum()),
        distinct=len({interior.tobytes() for interior in interiors[is_present]}),
        wall_tiles=int(np.count_nonzero(interiors[is_reached] == tile.WALL)),
        water_tiles=int(np.count_nonzero(interiors[is_reached] == tile.WATER)),
    )
    return assembly, has_goal and has_raft


def _highest(genes: NDArray[np.float64], is_present: Mask) -> Slot:
    y, x = divmod(int(np.where(is_present, genes, -np.inf).argmax()), genes.shape[1])
    return x, y


def _door_kinds(aux: Genes, is_present: Mask, threshold: float) -> NDArray[np.int64]:
    """Return the door tile, or 0, by side and slot."""
    kinds = _KINDS[np.searchsorted(_KIND_LIMITS, aux[..., [DOWN_KIND, RIGHT_KIND]])]
    kinds *= (aux[..., [DOWN_DOOR, RIGHT_DOOR]] > threshold) & is_present[..., None]
    doors = np.zeros((len(SIDES), *is_present.shape), np.int64)
    up, down, left, right = doors
    up[1:] = down[:-1] = kinds[:-1, :, 0] * is_present[1:]
    left[:, 1:] = right[:, :-1] = kinds[:, :-1, 1] * is_present[:, 1:]
    return doors


def _hash_genes(aux: Genes) -> tuple[Hashes, Hashes]:
    """Return a seed for each slot and a priority for each tile, from the slot's genes alone."""
    height, width, _ = aux.shape
    salts = np.arange(aux.size, dtype=np.uint64).reshape(aux.shape)
    seeds = _splitmix64(np.ascontiguousarray(aux).view(np.uint64) ^ _splitmix64(salts)).sum(axis=-1)
    offsets = np.arange(_TILE_COUNT, dtype=np.uint64)
    priority = _splitmix64(seeds[..., None] + offsets) | np.uint64(1)
    return seeds, priority.reshape(height, width, *ROOM_SHAPE)


def _splitmix64(bits: Hashes) -> Hashes:
    """SplitMix64's finaliser."""
    bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
    return np.asarray(bits ^ (bits >> 31), np.uint64)


def _place(item: int, room: Tiles, allowed: Mask, priority: Hashes) -> bool:
    chosen = (priority * allowed).argmax()
    if not allowed.flat[chosen]:
        return False
    room.flat[chosen] = item
    return True


def _place_enemies(tiles: Tiles, seeds: Hashes, priority: Hashes) -> None:
    flat = tiles.reshape(-1, _TILE_COUNT)
    candidates = priority.reshape(flat.shape) * (flat == tile.FLOOR)
    slots = np.arange(len(flat))
    for number in range(MAX_ENEMIES):
        chosen = candidates.argmax(axis=1)
        is_placed = (candidates[slots, chosen] > 0) & (seeds.ravel() % MAX_ENEMIES >= number)
        flat[slots[is_placed], chosen[is_placed]] = tile.ENEMY
        candidates[slots, chosen] = 0


def _block_sites(side: int) -> Mask:
    """Return the tiles from which a block can be pushed away from this side's door."""
    may_hold_block = tile.IS_INTERIOR.copy()
    for doorstep in tile.DOORSTEPS.values():
        may_hold_block[doorstep] = False
    right, down = STEPS[side]
    ahead = np.roll(may_hold_block, (down, right), (0, 1))
    beyond = np.roll(tile.IS_INTERIOR, (2 * down, 2 * right), (0, 1))
    return np.asarray(tile.IS_INTERIOR & ahead & beyond)


_BLOCK_SITES = [_block_sites(side) for side in range(len(SIDES))]
_DOORSTEP_TILES = [
    int(np.arange(_TILE_COUNT).reshape(ROOM_SHAPE)[tile.DOORSTEPS[side]][0, 0]) for side in SIDES
]


def _place_block(room: Tiles, side: int, priority: Hashes) -> None:
    allowed = _connected(tile.is_free(room), _DOORSTEP_TILES[side]) & _BLOCK_SITES[side]
    # The doorstep is always allowed.
    y, x = divmod(int((priority * allowed).argmax()), ROOM_SHAPE[1])
    away = side ^ 1
    right, down = STEPS[away]
    room[y, x] = room[y + 2 * down, x + 2 * right] = tile.FLOOR
    room[y + down, x + right] = tile.BLOCK_UP + away


def _connected(free: Mask, first: int) -> Mask:
    """Flood a room, with a bit for each tile. Its border keeps the rows apart."""
    allowed = int.from_bytes(np.packbits(free, bitorder="little").tobytes(), "little")
    row, reached, before = ROOM_SHAPE[1], 1 << first, 0
    while reached != before:
        before = reached
        reached |= (reached << 1 | reached >> 1 | reached << row | reached >> row) & allowed
    packed = np.frombuffer(reached.to_bytes(_TILE_COUNT // 8, "little"), np.uint8)
    return np.unpackbits(packed, bitorder="little").view(bool).reshape(ROOM_SHAPE)


def _place_keys(
    tiles: Tiles, is_reached: Mask, own_locks: NDArray[np.int64], seeds: Hashes, priority: Hashes
) -> None:
    """Place a key for each lock, less the locks of unreachable rooms met in the first round."""
    missing = int(own_locks.sum())
    order = [divmod(slot, seeds.shape[1]) for slot in seeds.argsort(None, "stable").tolist()]
    while order:
        with_space = []
        for slot in order:
            if missing <= 0:
                return
            if not is_reached[slot]:
                missing -= int(own_locks[slot])
            elif _place(tile.KEY, tiles[slot], tiles[slot] == tile.FLOOR, priority[slot]):
                missing -= 1
                with_space.append(slot)
        order = with_space
