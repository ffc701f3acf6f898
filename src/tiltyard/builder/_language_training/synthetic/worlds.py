"""Random start worlds: a few towers, rows, plates and lumps, apart or joined."""

import random

from tiltyard.builder._language.scene import FACES, SIDES, UP, World, step
from tiltyard.worlds.voxel._grid import COLOURS, GROUND, RADIUS, Cell, in_zone


def random_world(rng: random.Random) -> World:
    world: World = {}
    palette = rng.choices(range(1, len(COLOURS) + 1), k=rng.randint(1, 6))
    has_only_towers = rng.random() < 0.3
    for _ in range(rng.choice((1, 2, 2, 3, 3, 4, 4, 5, 6))):
        colour, base = rng.choice(palette), _base(world, rng)
        for cell in _line(base, UP, rng) if has_only_towers else _part(base, rng):
            if in_zone(*cell):
                world.setdefault(cell, colour if rng.random() < 0.95 else rng.choice(palette))
    return world


def _base(world: World, rng: random.Random) -> Cell:
    draw = rng.random()
    if world and draw < 0.3:
        return step(rng.choice(list(world)), rng.choice((*SIDES, UP, UP, UP)))
    if world and draw < 0.5:
        return step(rng.choice(list(world)), rng.choice(SIDES), rng.randint(2, 5))
    if draw > 0.9:
        return rng.choice((-RADIUS, RADIUS)), GROUND, rng.choice((-RADIUS, RADIUS))
    y = GROUND if rng.random() < 0.88 else rng.randint(0, 4)
    return rng.randint(-RADIUS, RADIUS), y, rng.randint(-RADIUS, RADIUS)


def _line(base: Cell, way: Cell, rng: random.Random) -> list[Cell]:
    return [step(base, way, n) for n in range(rng.choice((1, 2, 2, 3, 3, 3, 4, 4, 5, 6)))]


def _part(base: Cell, rng: random.Random) -> list[Cell]:
    side = rng.choice(SIDES)
    match rng.choice(("block", "block", "tower", "tower", "row", "row", "plate", "lump", "stairs")):
        case "tower":
            return _line(base, UP, rng)
        case "row":
            return _line(base, side, rng)
        case "stairs":
            return _line(base, step(side, UP), rng)
        case "plate":
            other = rng.choice((UP, (side[2], 0, side[0])))
            length = rng.randint(2, 3)
            return [step(step(base, side, n), other, m) for n in range(length) for m in range(2)]
        case "lump":
            cells = [base]
            for _ in range(rng.randint(2, 6)):
                cells.append(step(rng.choice(cells), rng.choice(FACES)))
            return cells
    return [base]
