"""Synthetic clauses. Each changes the speaker's world and returns its text."""

from itertools import product

from tiltyard.builder._language import scene
from tiltyard.builder._language.scene import DOWN, EAST, NORTH, SOUTH, UP, WEST, beyond, line, step
from tiltyard.builder._language.training.synthetic.speaker import POINTS, Speaker, refer, require
from tiltyard.worlds.voxel._grid import COLOURS, GROUND, RADIUS, WIDTH, Cell

_REMOVE = (
    "[remove|remove|remove|remove|remove|remove|[take|clear] [away|out|off|]|get rid of|knock down]"
)
_OF_THE_GRID = "[||of the [grid|grid|grid|ground|world|area]]"


def remove(speaker: Speaker) -> str:
    require(not speaker.placed or speaker.flip(0.5))
    speaker.placed = []
    them = refer(speaker)
    speaker.remove(them.cells)
    if not speaker.world and speaker.flip(0.3):
        return "[clear|clear|empty|wipe] the [|whole|entire] [grid|grid|world|area]"
    phrase = them.each if them.each and speaker.flip(0.2) else them.phrase
    if speaker.flip(0.06):
        return f"[take {phrase} [away|off|out]|{phrase} [should|must|have to] [go|be remove]]"
    return f"{_REMOVE} {phrase} [|||||||[on|in|from] the grid]"


def recolour(speaker: Speaker) -> str:
    require(not speaker.placed)
    them, (colour, name) = refer(speaker), speaker.colour()
    require(all(speaker.world[cell] != colour for cell in them.cells))
    speaker.remove(them.cells)
    speaker.place(them.cells, colour)
    new = _same_number(len(them.cells), name)
    old = them.each if them.each and speaker.flip(0.15) else them.phrase
    return speaker.one_of(
        f"replace {old} [with|with|with|by|for] {new}",
        f"replace {old} with {new}",
        f"[paint|paint|colour|make|turn] {old} {name}",
        f"[change|turn|convert|switch|change the colour of] {old} [to|into] {new}",
    )


def refill(speaker: Speaker) -> str:
    cells, (colour, name) = speaker.removed, speaker.colour()
    speaker.place(cells, colour)
    new = _same_number(len(cells), name)
    them, their = ("it", "its") if len(cells) == 1 else ("them", "their")
    if speaker.flip(0.6):
        return f"replace [{them}|{them}|] with {new}"
    return speaker.put(new, f"[in {their} place|in the same [place|spot|position]|instead|there]")


def on_top(speaker: Speaker) -> str:
    """A block or a stack on one thing, or under it."""
    them, way = refer(speaker), speaker.one_of(UP, UP, UP, DOWN)
    ends = scene.furthest(them.cells, way)
    require(len(ends) == 1 and (scene.varying_axes(them.cells) in ([], [1]) or speaker.flip(0.3)))
    count = 1 if speaker.flip(0.4) else speaker.count()
    colour, name = _colour_or_same(speaker, ends)
    is_recent = them.cells == speaker.placed
    speaker.place(beyond(ends[0], way, count), colour)
    where = speaker.beside(way, them.phrase)
    if way == UP and is_recent and speaker.flip(0.3):
        where = "on top"
    if way == UP and speaker.flip(0.15):
        by = f"{count} [blocks|blocks|]"
        if not name:
            taller = f"make {them.phrase} {by} [taller|higher]"
            return f"[{taller}|[raise|extend|grow] {them.phrase} by {by}]"
        blocks = speaker.blocks(count, name)
        return f"[[top|cap] {them.phrase} with {blocks}|add {blocks} to the top of {them.phrase}]"
    if count == 1:
        return speaker.put(speaker.blocks(1, name), where)
    if speaker.flip(0.65):
        return speaker.put(speaker.blocks(count, name), where, "stack" * speaker.flip(0.3))
    return speaker.put(speaker.tower(count, name), where)


def on_each(speaker: Speaker) -> str:
    them, way = refer(speaker), speaker.pick((UP,) * 8 + (DOWN, DOWN, *scene.SIDES))
    require(len(them.cells) > 1)
    ends = [cell for cell in them.cells if scene.is_free(step(cell, way), speaker.world)]
    count = speaker.one_of(1, 1, 1, 1, 1, 2, 2, 3)
    colour, name = _colour_or_same(speaker, ends)
    require(len(ends) * count <= 10)
    speaker.place({cell: 0 for end in ends for cell in beyond(end, way, count)}, colour)
    if them.each and (count > 1 or speaker.flip(0.7)):
        is_tower = count > 1 and way == UP and speaker.flip(0.3)
        what = speaker.tower(count, name) if is_tower else speaker.blocks(count, name)
        verb = "stack" * (way == UP and speaker.flip(0.15))
        return speaker.put(what, speaker.beside(way, them.each), verb)
    require(count == 1 and len(ends) > 1)
    if way == UP and name and speaker.flip(0.2):
        return f"[cover|top] {them.phrase} with [a layer of|] {name} [blocks|]"
    forms = [f"{name} blocks", speaker.blocks(len(ends), name)]
    if scene.is_line(ends):
        forms.append((speaker.tower if scene.is_column(ends) else speaker.row)(len(ends), name))
    return speaker.put(speaker.pick(forms), speaker.beside(way, them.phrase))


def to_the_side(speaker: Speaker) -> str:
    them, way = refer(speaker), speaker.pick(scene.SIDES)
    ends = scene.furthest(them.cells, way)
    require(scene.varying_axes(ends) in ([], [1]))
    end, (colour, name) = min(ends), _colour_or_same(speaker, ends)
    where, count = speaker.beside(way, them.phrase), speaker.count()
    if speaker.flip(0.12):
        gap = speaker.one_of(1, 1, 2, 3)
        end = step(end, way, gap)
        space = f"[{gap} [empty|] [space|spaces]|a gap of {gap}]"
        where = speaker.one_of(
            f"{where} [leaving|with] {space} [in between|]",
            f"{gap + 1} [spaces|squares|cells] [to the|] {speaker.point(way)} of {them.phrase}",
        )
    if speaker.flip(0.3):
        speaker.place(line(step(end, way), UP, count), colour)
        if speaker.flip(0.3):
            return speaker.put(speaker.blocks(count, name), where, "stack")
        return speaker.put(speaker.tower(count, name), where)
    require(len(ends) == 1 or speaker.flip(0.3))
    count = 1 if speaker.flip(0.45) else count
    speaker.place(beyond(end, way, count), colour)
    blocks = speaker.blocks(count, name)
    if end in ends and len(them.cells) > 1 and len(ends) == 1 and speaker.flip(0.4):
        return f"[extend|continue] {them.phrase} [{speaker.heading(way)}] [by|with] {blocks}"
    what = speaker.row(count, name) if count > 1 and speaker.flip(0.55) else blocks
    if count > 1 and end in ends and speaker.flip(0.25):
        where = f"{speaker.heading(way)} [from|from|off|starting from] {them.phrase}"
    return speaker.put(what, where)


def row_on_top(speaker: Speaker) -> str:
    them, way = refer(speaker), speaker.pick(scene.SIDES)
    tops, count, (colour, name) = scene.furthest(them.cells, UP), speaker.count(), speaker.colour()
    require(len(tops) == 1)
    if count in (3, 5) and speaker.flip(0.3):
        speaker.place(line(step(step(tops[0], UP), WEST, count // 2), EAST, count), colour)
        where = f"[centred|centered|] on top of {them.phrase} [to make|forming|like] a t [shape|]"
        return speaker.put(speaker.row(count, name), where)
    speaker.place(line(step(tops[0], UP), way, count), colour)
    on, heading = f"[|starting] {speaker.beside(UP, them.phrase)}", speaker.heading(way)
    return speaker.put(speaker.row(count, name), f"[{on} {heading}|{heading} {on}]")


def around(speaker: Speaker) -> str:
    them, (colour, name) = refer(speaker), speaker.colour()
    require(len(them.cells) == 1)
    at, count = them.cells[0], 1
    ways: tuple[Cell, ...] = scene.SIDES
    where = f"[on|to] [each side|every side|all [4|] sides|each of the 4 sides] of {them.phrase}"
    if speaker.flip(0.55):
        ways, count = tuple(speaker.rng.sample(scene.FACES, 2)), speaker.one_of(1, 1, 1, 2, 3)
        if speaker.flip(0.7):
            ways = (ways[0], step((0, 0, 0), ways[0], -1))
        require(set(ways) == {UP, DOWN} or not set(ways) & {UP, DOWN})
        if UP in ways:
            where = f"[above and under|under and above|on top of and under] {them.phrase}"
        elif ways[0][0] == -ways[1][0] != 0 and speaker.flip(0.3):
            where = f"on [either side|both sides] of {them.phrase}"
        else:
            one, other = map(speaker.point, ways)
            where = f"[to|on] [|both] the {one} and [|the] {other} [|side|sides] of {them.phrase}"
    cells = [cell for way in ways for cell in beyond(at, way, count)]
    speaker.place([c for c in cells if scene.is_free(c, speaker.world)], colour)
    if ways == scene.SIDES and speaker.flip(0.25):
        return f"surround {them.phrase} with {len(speaker.placed)} {name} blocks"
    return speaker.put(speaker.blocks(count, name), where)


def ring(speaker: Speaker) -> str:
    them, (colour, name) = refer(speaker), speaker.colour()
    require(len(them.cells) == 1)
    speaker.place([step(them.cells[0], way) for way in scene.RING], colour)
    new = f"[a ring of|8|a ring of 8] {name} blocks"
    return f"[surround {them.phrase} with {new}|{speaker.put(new, 'around ' + them.phrase)}]"


def diagonally(speaker: Speaker) -> str:
    them, (colour, name) = refer(speaker), speaker.colour()
    require(len(them.cells) == 1)
    one, other = speaker.pick(scene.SIDES[::2]), speaker.pick(scene.SIDES[1::2])
    speaker.place([step(step(them.cells[0], one), other)], colour)
    where = f"[|diagonally] [to the|] {POINTS[one]} {POINTS[other]} of {them.phrase}"
    return speaker.put(speaker.blocks(1, name), where)


def between(speaker: Speaker) -> str:
    one, (colour, name) = refer(speaker), speaker.colour()
    parts, both = scene.components(one.cells), one.phrase
    if len(parts) == 1:
        other = refer(speaker)
        parts, both = [one.cells, other.cells], f"{one.phrase} and {other.phrase}"
    require(len(parts) == 2 and len(parts[0]) * len(parts[1]) <= 30)
    gaps = [_gap(a, b) for a in parts[0] for b in parts[1]]
    gaps = [gap for gap in gaps if gap and speaker.world.keys().isdisjoint(gap)]
    require(len(gaps) == 1 or (gaps and all(len(gap) == 1 for gap in gaps)))
    cells = [cell for gap in gaps for cell in gap]
    speaker.place(cells, colour)
    new = _same_number(len(cells), name)
    return speaker.one_of(
        speaker.put(new, f"[|in|in the gap] between {both}"),
        f"fill [|in] the [gap|gap|space|hole] between {both} with {new}",
        f"[connect|connect|join|link] {both} [with|using] {new}",
    )


def down_to_the_ground(speaker: Speaker) -> str:
    them, (colour, name) = refer(speaker), speaker.colour()
    ends = [cell for cell in them.cells if step(cell, DOWN) not in them.cells]
    speaker.place([c for end in ends for c in beyond(end, DOWN, end[1] - GROUND)], colour)
    until = "[down to|until [they|you] [reach|touch|hit]|all the way to] the ground"
    joined = f"connect {them.phrase} to the ground with {name} blocks"
    return f"[{speaker.put(f'{name} blocks', f'under {them.phrase} {until}')}|{joined}]"


def _gap(one: Cell, other: Cell) -> list[Cell]:
    way = step(other, one, -1)
    length = max(map(abs, way))
    towards = max(scene.FACES, key=lambda face: scene.projection(way, face))
    return beyond(one, towards, length - 1) if step(one, towards, length) == other else []


def _same_number(count: int, colour: str) -> str:
    if count == 1:
        return f"[[a|a|1] {colour} [block|block|1]|{colour}]"
    return f"[{colour} [blocks|blocks|ones|]|{count} {colour} [blocks|blocks|ones]]"


def _colour_or_same(speaker: Speaker, touched: list[Cell]) -> tuple[int, str]:
    """A colour that is not named is that of the blocks being built on."""
    colours = {speaker.world[cell] for cell in touched}
    if len(colours) == 1 and speaker.flip(0.25):
        return (colour := colours.pop()), COLOURS[colour - 1] * speaker.flip(0.4)
    return speaker.colour()


def tower(speaker: Speaker) -> str:
    where, at = _place(speaker)
    count, (colour, name) = 1 if speaker.flip(0.3) else speaker.count(), speaker.colour()
    speaker.place(line(at, UP, count), colour)
    if speaker.flip(0.06) and where:
        spot = where.partition(" ")[2]
        return f"[go|move|walk] to {spot} [and|.] build {_stack(speaker, count, name)}"
    if count > 1 and speaker.flip(0.25):
        return speaker.put(speaker.blocks(count, name), where, "[stack|stack|stacked|tower up]")
    return speaker.put(_stack(speaker, count, name), where)


def striped_tower(speaker: Speaker) -> str:
    where, at = _place(speaker)
    parts = []
    for _ in range(speaker.one_of(2, 2, 3, 3, 4)):
        count, (colour, name) = speaker.one_of(1, 1, 2, 3), speaker.colour()
        speaker.place(line(at, UP, count), colour)
        at = step(at, UP, count)
        parts.append(speaker.blocks(count, name))
    layers = " [then|then|and then|followed by|and] ".join(parts)
    return f"[stack {layers} {where}|build a [tower|column] {where} [with|of|.] {layers}]"


def in_each_corner(speaker: Speaker) -> str:
    count, (colour, name) = speaker.one_of(1, 1, 1, 2, 3, 4), speaker.colour()
    free = [corner for corner in scene.CORNERS if corner not in speaker.world]
    speaker.place([step(corner, UP, n) for corner in free for n in range(count)], colour)
    each = "[[each|every] corner|[each of the|all|all the] [4|] corners]"
    if len(free) < len(scene.CORNERS):
        each = "[each|every] [empty|remaining|free|other] corner"
    return speaker.put(_stack(speaker, count, name), f"[in|in|at|on] {each} {_OF_THE_GRID}")


def row(speaker: Speaker) -> str:
    (where, at), way = _place(speaker), speaker.pick(scene.SIDES)
    count, (colour, name) = speaker.count(), speaker.colour()
    is_corner = at[0] and at[2]
    if is_corner or (where and speaker.flip(0.4)):
        course = speaker.heading(way)
        if is_corner and speaker.flip(0.3):
            edge = (0, 0, at[2] // RADIUS) if way[0] else (at[0] // RADIUS, 0, 0)
            course = f"along the {POINTS[edge]} [edge|side|border]"
        where = f"[starting|starting|] {where}"
    else:
        require(not (at[0] and way[0]) and not (at[2] and way[2]))
        course = f"[running|going|] [from|] {POINTS[way]} to {POINTS[step((0, 0, 0), way, -1)]}"
        way = EAST if way[0] else SOUTH
        course = "" if (at != scene.CENTRE or way == EAST) and speaker.flip(0.7) else course
        at = step(at, way, -(count // 2))
    speaker.place(line(at, way, count), colour)
    return speaker.put(speaker.row(count, name), f"[{where} {course}|{course} {where}]")


def whole_edge(speaker: Speaker) -> str:
    side, (colour, name) = speaker.pick(scene.SIDES), speaker.colour()
    speaker.place(scene.along_edge(side), colour)
    edge = f"the [|entire|whole] {POINTS[side]} [edge|edge|side|border] {_OF_THE_GRID}"
    what = f"[a [row|line] of [||{WIDTH}] {name} blocks|a {name} [row|line]|{name} blocks]"
    filled = f"[fill|line|cover] {edge} with {name} [blocks|]"
    return speaker.put(what, f"[along|along|across|on] {edge}") if speaker.flip(0.7) else filled


def box(speaker: Speaker) -> str:
    (where, at), (colour, name) = _place(speaker), speaker.colour()
    side, other = speaker.one_of(2, 2, 3, 3, 3, 4), speaker.one_of(2, 3, 4)
    by = speaker.say("[x|x|by]")
    square, wall = f"{side} {by} {side}", f"{other} [wide|long] {side} [high|tall]"
    size, noun, measures = speaker.one_of(
        ((side, 1, side), "[|flat] [square|square|square|grid|platform]", square),
        ((side, 1, side), "square", square),
        ((side, 1, other), "[rectangle|platform]", f"{side} {by} {other}"),
        ((2, 2, 2), "cube", f"[2 {by} 2 {by} 2|2 {by} 2|]"),
        ((other, side, 1), "wall", f"[{other} {by} {side}|{wall}]"),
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
    speaker.place([scene.CENTRE, *(step(scene.CENTRE, way) for way in scene.SIDES)], colour)
    sign = "[plus sign|plus|cross|plus shape]"
    what = f"a [|flat] [{name} {sign}|{sign} [of|with] [5|] {name} blocks]"
    return speaker.put(what, f"[in|at] the [centre|middle] {_OF_THE_GRID}")


def _stack(speaker: Speaker, count: int, colour: str) -> str:
    return speaker.blocks(1, colour) if count == 1 else speaker.tower(count, colour)


def _place(speaker: Speaker) -> tuple[str, Cell]:
    draw = speaker.rng.random()
    if draw < 0.07:
        return "", scene.CENTRE
    if draw < 0.37:
        return f"[in|in|at|on] the [||very|exact] [centre|middle] {_OF_THE_GRID}", scene.CENTRE
    if draw < 0.5:
        side = speaker.pick(scene.SIDES)
        where = f"[in|at] the [middle|centre] of the {POINTS[side]} [edge|edge|side|border]"
        return f"{where} {_OF_THE_GRID}", step(scene.CENTRE, side, RADIUS)
    one, other = speaker.one_of(NORTH, SOUTH), speaker.one_of(EAST, WEST)
    name = f"{POINTS[one]} {POINTS[other]}"
    if speaker.is_relative and speaker.flip(0.5):
        depth = "[top|upper|far|back]" if one == NORTH else "[bottom|lower|near|front]"
        name = f"{depth} {speaker.point(other)}"
    where = f"[in|in|in|at|on] the {name} [corner|corner|corner|corner|corner|most corner|]"
    return f"{where} {_OF_THE_GRID}", step(step(scene.CENTRE, one, RADIUS), other, RADIUS)
