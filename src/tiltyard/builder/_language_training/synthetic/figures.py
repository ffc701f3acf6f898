"""Clauses that build something at a place on the grid."""

from itertools import product

from tiltyard.builder._language.scene import EAST, NORTH, SIDES, SOUTH, UP, WEST, step
from tiltyard.builder._language_training.synthetic.speaker import POINTS, Speaker, need
from tiltyard.worlds.voxel._grid import GROUND, RADIUS, WIDTH, Cell

_CENTRE: Cell = (0, GROUND, 0)
_OF_THE_GRID = "[||of the [grid|grid|grid|ground|world|area]]"


def tower(speaker: Speaker) -> str:
    where, at = _place(speaker)
    count, (colour, name) = 1 if speaker.chance(0.3) else speaker.count(), speaker.colour()
    speaker.place([step(at, UP, n) for n in range(count)], colour)
    if speaker.chance(0.06) and where:
        spot = where.partition(" ")[2]
        return f"[go|move|walk] to {spot} [and|.] build {_stack(speaker, count, name)}"
    if count > 1 and speaker.chance(0.25):
        return speaker.put(speaker.blocks(count, name), where, "[stack|stack|stacked|tower up]")
    return speaker.put(_stack(speaker, count, name), where)


def striped_tower(speaker: Speaker) -> str:
    where, at = _place(speaker)
    parts = []
    for _ in range(speaker.pick((2, 2, 3, 3, 4))):
        count, (colour, name) = speaker.pick((1, 1, 2, 3)), speaker.colour()
        speaker.place([step(at, UP, n) for n in range(count)], colour)
        at = step(at, UP, count)
        parts.append(speaker.blocks(count, name))
    layers = " [then|then|and then|followed by|and] ".join(parts)
    return f"[stack {layers} {where}|build a [tower|column] {where} [with|of|.] {layers}]"


def in_each_corner(speaker: Speaker) -> str:
    count, (colour, name) = speaker.pick((1, 1, 1, 2, 3, 4)), speaker.colour()
    corners = [(x, GROUND, z) for x, z in product((-RADIUS, RADIUS), repeat=2)]
    free = [corner for corner in corners if corner not in speaker.world]
    speaker.place([step(corner, UP, n) for corner in free for n in range(count)], colour)
    each = "[[each|every] corner|[each of the|all|all the] [4|] corners]"
    if len(free) < len(corners):
        each = "[each|every] [empty|remaining|free|other] corner"
    return speaker.put(_stack(speaker, count, name), f"[in|in|at|on] {each} {_OF_THE_GRID}")


def row(speaker: Speaker) -> str:
    (where, at), way = _place(speaker), speaker.pick(SIDES)
    count, (colour, name) = speaker.count(), speaker.colour()
    is_corner = at[0] and at[2]
    if is_corner or (where and speaker.chance(0.4)):
        course = speaker.heading(way)
        if is_corner and speaker.chance(0.3):
            edge = (0, 0, at[2] // RADIUS) if way[0] else (at[0] // RADIUS, 0, 0)
            course = f"along the {POINTS[edge]} [edge|side|border]"
        where = f"[starting|starting|] {where}"
    else:
        need(not (at[0] and way[0]) and not (at[2] and way[2]))
        course = f"[running|going|] [from|] {POINTS[way]} to {POINTS[step((0, 0, 0), way, -1)]}"
        way = EAST if way[0] else SOUTH
        course = "" if (at != _CENTRE or way == EAST) and speaker.chance(0.7) else course
        at = step(at, way, -(count // 2))
    speaker.place([step(at, way, n) for n in range(count)], colour)
    return speaker.put(speaker.row(count, name), f"[{where} {course}|{course} {where}]")


def whole_edge(speaker: Speaker) -> str:
    side, (colour, name) = speaker.pick(SIDES), speaker.colour()
    middle, along = step(_CENTRE, side, RADIUS), SOUTH if side[0] else EAST
    speaker.place([step(middle, along, n) for n in range(-RADIUS, RADIUS + 1)], colour)
    edge = f"the [|entire|whole] {POINTS[side]} [edge|edge|side|border] {_OF_THE_GRID}"
    what = f"[a [row|line] of [||{WIDTH}] {name} blocks|a {name} [row|line]|{name} blocks]"
    filled = f"[fill|line|cover] {edge} with {name} [blocks|]"
    return speaker.put(what, f"[along|along|across|on] {edge}") if speaker.chance(0.7) else filled


def box(speaker: Speaker) -> str:
    (where, at), (colour, name) = _place(speaker), speaker.colour()
    side, other = speaker.pick((2, 2, 3, 3, 3, 4)), speaker.pick((2, 3, 4))
    by = speaker.say("[x|x|by]")
    size, noun, measures = speaker.pick(
        (
            (
                (side, 1, side),
                "[|flat] [square|square|square|grid|platform]",
                f"{side} {by} {side}",
            ),
            ((side, 1, side), "square", f"{side} {by} {side}"),
            ((side, 1, other), "[rectangle|platform]", f"{side} {by} {other}"),
            ((2, 2, 2), "cube", f"[2 {by} 2 {by} 2|2 {by} 2|]"),
            (
                (other, side, 1),
                "wall",
                f"[{other} {by} {side}|{other} [wide|long] {side} [high|tall]]",
            ),
        )
    )
    if noun == "wall" and at[0] and not at[2]:
        size = (1, side, other)
    low = [max(-RADIUS, min(at[n] - size[n] // 2, RADIUS + 1 - size[n])) for n in range(3)]
    cells = [(low[0] + x, GROUND + y, low[2] + z) for x, y, z in product(*map(range, size))]
    speaker.place(cells, colour)
    made_of = f"[of|of|with|made of|out of] [||{len(cells)}] {name} blocks"
    what = f"a [{measures} {name} {noun}|{name} {measures} {noun}|{measures} {noun} {made_of}]"
    return speaker.put(what, where)


def plus_sign(speaker: Speaker) -> str:
    colour, name = speaker.colour()
    speaker.place([_CENTRE, *(step(_CENTRE, way) for way in SIDES)], colour)
    sign = "[plus sign|plus|cross|plus shape]"
    what = f"a [|flat] [{name} {sign}|{sign} [of|with] [5|] {name} blocks]"
    return speaker.put(what, f"[in|at] the [centre|middle] {_OF_THE_GRID}")


def _stack(speaker: Speaker, count: int, colour: str) -> str:
    return speaker.blocks(1, colour) if count == 1 else speaker.tower(count, colour)


def _place(speaker: Speaker) -> tuple[str, Cell]:
    draw = speaker.rng.random()
    if draw < 0.07:
        return "", _CENTRE
    if draw < 0.37:
        return f"[in|in|at|on] the [||very|exact] [centre|middle] {_OF_THE_GRID}", _CENTRE
    if draw < 0.5:
        side = speaker.pick(SIDES)
        where = f"[in|at] the [middle|centre] of the {POINTS[side]} [edge|edge|side|border]"
        return f"{where} {_OF_THE_GRID}", step(_CENTRE, side, RADIUS)
    one, other = speaker.pick((NORTH, SOUTH)), speaker.pick((EAST, WEST))
    name = f"{POINTS[one]} {POINTS[other]}"
    if speaker.is_relative and speaker.chance(0.5):
        depth = "[top|upper|far|back]" if one == NORTH else "[bottom|lower|near|front]"
        name = f"{depth} {speaker.point(other)}"
    where = f"[in|in|in|at|on] the {name} [corner|corner|corner|corner|corner|most corner|]"
    return f"{where} {_OF_THE_GRID}", step(step(_CENTRE, one, RADIUS), other, RADIUS)
