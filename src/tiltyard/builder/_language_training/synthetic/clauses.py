"""Clauses about blocks that stand already. Each changes the world and returns its text."""

from tiltyard.builder._language.scene import DOWN, FACES, SIDES, UP, furthest, pieces, reach, step
from tiltyard.builder._language_training.synthetic.referents import axes, refer
from tiltyard.builder._language_training.synthetic.speaker import POINTS, Speaker, need
from tiltyard.worlds.voxel._grid import COLOURS, GROUND, Cell, in_zone

_REMOVE = (
    "[remove|remove|remove|remove|remove|remove|[take|clear] [away|out|off|]|get rid of|knock down]"
)


def remove(speaker: Speaker) -> str:
    need(not speaker.placed or speaker.chance(0.5))
    speaker.placed = []
    them = refer(speaker)
    speaker.remove(them.cells)
    if not speaker.world and speaker.chance(0.3):
        return "[clear|clear|empty|wipe] the [|whole|entire] [grid|grid|world|area]"
    phrase = them.each if them.each and speaker.chance(0.2) else them.phrase
    if speaker.chance(0.06):
        return f"[take {phrase} [away|off|out]|{phrase} [should|must|have to] [go|be remove]]"
    return f"{_REMOVE} {phrase} [|||||||[on|in|from] the grid]"


def recolour(speaker: Speaker) -> str:
    need(not speaker.placed)
    them, (colour, name) = refer(speaker), speaker.colour()
    need(all(speaker.world[cell] != colour for cell in them.cells))
    speaker.remove(them.cells)
    speaker.place(them.cells, colour)
    new = _same_number(len(them.cells), name)
    old = them.each if them.each and speaker.chance(0.15) else them.phrase
    return speaker.pick(
        (
            f"replace {old} [with|with|with|by|for] {new}",
            f"replace {old} with {new}",
            f"[paint|paint|colour|make|turn] {old} {name}",
            f"[change|turn|convert|switch|change the colour of] {old} [to|into] {new}",
        )
    )


def refill(speaker: Speaker) -> str:
    cells, (colour, name) = speaker.removed, speaker.colour()
    speaker.place(cells, colour)
    new = _same_number(len(cells), name)
    them, their = ("it", "its") if len(cells) == 1 else ("them", "their")
    if speaker.chance(0.6):
        return f"replace [{them}|{them}|] with {new}"
    return speaker.put(new, f"[in {their} place|in the same [place|spot|position]|instead|there]")


def on_top(speaker: Speaker) -> str:
    """A block or a stack on one thing, or under it."""
    them, way = refer(speaker), speaker.pick((UP, UP, UP, DOWN))
    ends = furthest(them.cells, way)
    need(len(ends) == 1 and (axes(them.cells) in ([], [1]) or speaker.chance(0.3)))
    count = 1 if speaker.chance(0.4) else speaker.count()
    colour, name = _colour_or_same(speaker, ends)
    is_recent = them.cells == speaker.placed
    speaker.place(_line(ends[0], way, count), colour)
    where = speaker.beside(way, them.phrase)
    if way == UP and is_recent and speaker.chance(0.3):
        where = "on top"
    if way == UP and speaker.chance(0.15):
        by = f"{count} [blocks|blocks|]"
        if not name:
            taller = f"make {them.phrase} {by} [taller|higher]"
            return f"[{taller}|[raise|extend|grow] {them.phrase} by {by}]"
        blocks = speaker.blocks(count, name)
        return f"[[top|cap] {them.phrase} with {blocks}|add {blocks} to the top of {them.phrase}]"
    if count == 1:
        return speaker.put(speaker.blocks(1, name), where)
    if speaker.chance(0.65):
        return speaker.put(speaker.blocks(count, name), where, "stack" * speaker.chance(0.3))
    return speaker.put(speaker.tower(count, name), where)


def on_each(speaker: Speaker) -> str:
    them, way = refer(speaker), speaker.pick((UP,) * 8 + (DOWN, DOWN, *SIDES))
    need(len(them.cells) > 1)
    ends = [cell for cell in them.cells if step(cell, way) not in speaker.world]
    ends = [cell for cell in ends if in_zone(*step(cell, way))]
    count = speaker.pick((1, 1, 1, 1, 1, 2, 2, 3))
    colour, name = _colour_or_same(speaker, ends)
    need(len(ends) * count <= 10)
    speaker.place({cell: 0 for end in ends for cell in _line(end, way, count)}, colour)
    if them.each and (count > 1 or speaker.chance(0.7)):
        is_tower = count > 1 and way == UP and speaker.chance(0.3)
        what = speaker.tower(count, name) if is_tower else speaker.blocks(count, name)
        verb = "stack" * (way == UP and speaker.chance(0.15))
        return speaker.put(what, speaker.beside(way, them.each), verb)
    need(count == 1 and len(ends) > 1)
    if way == UP and name and speaker.chance(0.2):
        return f"[cover|top] {them.phrase} with [a layer of|] {name} [blocks|]"
    forms = [f"{name} blocks", speaker.blocks(len(ends), name)]
    if len(pieces(ends)) == 1 and len(axes(ends)) == 1:
        forms.append((speaker.tower if axes(ends) == [1] else speaker.row)(len(ends), name))
    return speaker.put(speaker.pick(forms), speaker.beside(way, them.phrase))


def to_the_side(speaker: Speaker) -> str:
    them, way = refer(speaker), speaker.pick(SIDES)
    ends = furthest(them.cells, way)
    need(axes(ends) in ([], [1]))
    end, (colour, name) = min(ends), _colour_or_same(speaker, ends)
    where, count = speaker.beside(way, them.phrase), speaker.count()
    if speaker.chance(0.12):
        gap = speaker.pick((1, 1, 2, 3))
        end = step(end, way, gap)
        space = f"[{gap} [empty|] [space|spaces]|a gap of {gap}]"
        where = speaker.pick(
            (
                f"{where} [leaving|with] {space} [in between|]",
                f"{gap + 1} [spaces|squares|cells] [to the|] {speaker.point(way)} of {them.phrase}",
            )
        )
    if speaker.chance(0.3):
        speaker.place(_line(step(step(end, way), DOWN), UP, count), colour)
        if speaker.chance(0.3):
            return speaker.put(speaker.blocks(count, name), where, "stack")
        return speaker.put(speaker.tower(count, name), where)
    need(len(ends) == 1 or speaker.chance(0.3))
    count = 1 if speaker.chance(0.45) else count
    speaker.place(_line(end, way, count), colour)
    blocks = speaker.blocks(count, name)
    if end in ends and len(them.cells) > 1 and len(ends) == 1 and speaker.chance(0.4):
        return f"[extend|continue] {them.phrase} [{speaker.heading(way)}] [by|with] {blocks}"
    what = speaker.row(count, name) if count > 1 and speaker.chance(0.55) else blocks
    if count > 1 and end in ends and speaker.chance(0.25):
        where = f"{speaker.heading(way)} [from|from|off|starting from] {them.phrase}"
    return speaker.put(what, where)


def row_on_top(speaker: Speaker) -> str:
    them, way = refer(speaker), speaker.pick(SIDES)
    tops, count, (colour, name) = furthest(them.cells, UP), speaker.count(), speaker.colour()
    need(len(tops) == 1)
    if count in (3, 5) and speaker.chance(0.3):
        speaker.place(
            _line(step(step(tops[0], UP), (1, 0, 0), -count // 2), (1, 0, 0), count), colour
        )
        where = f"[centred|centered|] on top of {them.phrase} [to make|forming|like] a t [shape|]"
        return speaker.put(speaker.row(count, name), where)
    speaker.place(_line(step(step(tops[0], UP), way, -1), way, count), colour)
    on, heading = f"[|starting] {speaker.beside(UP, them.phrase)}", speaker.heading(way)
    return speaker.put(speaker.row(count, name), f"[{on} {heading}|{heading} {on}]")


def around(speaker: Speaker) -> str:
    them, (colour, name) = refer(speaker), speaker.colour()
    need(len(them.cells) == 1)
    at, count = them.cells[0], 1
    ways: tuple[Cell, ...] = SIDES
    where = f"[on|to] [each side|every side|all [4|] sides|each of the 4 sides] of {them.phrase}"
    if speaker.chance(0.55):
        ways, count = tuple(speaker.rng.sample(FACES, 2)), speaker.pick((1, 1, 1, 2, 3))
        if speaker.chance(0.7):
            ways = (ways[0], step((0, 0, 0), ways[0], -1))
        need(set(ways) == {UP, DOWN} or not set(ways) & {UP, DOWN})
        if UP in ways:
            where = f"[above and under|under and above|on top of and under] {them.phrase}"
        elif ways[0][0] == -ways[1][0] != 0 and speaker.chance(0.3):
            where = f"on [either side|both sides] of {them.phrase}"
        else:
            one, other = map(speaker.point, ways)
            where = f"[to|on] [|both] the {one} and [|the] {other} [|side|sides] of {them.phrase}"
    cells = [cell for way in ways for cell in _line(at, way, count)]
    speaker.place([c for c in cells if in_zone(*c) and c not in speaker.world], colour)
    if ways == SIDES and speaker.chance(0.25):
        return f"surround {them.phrase} with {len(speaker.placed)} {name} blocks"
    return speaker.put(speaker.blocks(count, name), where)


def ring(speaker: Speaker) -> str:
    them, (colour, name) = refer(speaker), speaker.colour()
    need(len(them.cells) == 1)
    way_round = [(x, 0, z) for x in (-1, 0, 1) for z in (-1, 0, 1) if x or z]
    speaker.place([step(them.cells[0], way) for way in way_round], colour)
    new = f"[a ring of|8|a ring of 8] {name} blocks"
    return f"[surround {them.phrase} with {new}|{speaker.put(new, 'around ' + them.phrase)}]"


def diagonally(speaker: Speaker) -> str:
    them, (colour, name) = refer(speaker), speaker.colour()
    need(len(them.cells) == 1)
    one, other = speaker.pick(SIDES[::2]), speaker.pick(SIDES[1::2])
    speaker.place([step(step(them.cells[0], one), other)], colour)
    where = f"[|diagonally] [to the|] {POINTS[one]} {POINTS[other]} of {them.phrase}"
    return speaker.put(speaker.blocks(1, name), where)


def between(speaker: Speaker) -> str:
    one, (colour, name) = refer(speaker), speaker.colour()
    parts, both = pieces(one.cells), one.phrase
    if len(parts) == 1:
        other = refer(speaker)
        parts, both = [one.cells, other.cells], f"{one.phrase} and {other.phrase}"
    need(len(parts) == 2 and len(parts[0]) * len(parts[1]) <= 30)
    gaps = [_gap(a, b) for a in parts[0] for b in parts[1]]
    gaps = [gap for gap in gaps if gap and speaker.world.keys().isdisjoint(gap)]
    need(len(gaps) == 1 or (gaps and all(len(gap) == 1 for gap in gaps)))
    cells = [cell for gap in gaps for cell in gap]
    speaker.place(cells, colour)
    new = _same_number(len(cells), name)
    return speaker.pick(
        (
            speaker.put(new, f"[|in|in the gap] between {both}"),
            f"fill [|in] the [gap|gap|space|hole] between {both} with {new}",
            f"[connect|connect|join|link] {both} [with|using] {new}",
        )
    )


def down_to_the_ground(speaker: Speaker) -> str:
    them, (colour, name) = refer(speaker), speaker.colour()
    ends = [cell for cell in them.cells if step(cell, DOWN) not in them.cells]
    speaker.place([c for end in ends for c in _line(end, DOWN, end[1] - GROUND)], colour)
    until = "[down to|until [they|you] [reach|touch|hit]|all the way to] the ground"
    joined = f"connect {them.phrase} to the ground with {name} blocks"
    return f"[{speaker.put(f'{name} blocks', f'under {them.phrase} {until}')}|{joined}]"


def move(speaker: Speaker) -> str:
    need(not speaker.placed)
    them, way, count = refer(speaker), speaker.pick(FACES), speaker.pick((1, 1, 2, 3))
    colours = {speaker.world[cell] for cell in them.cells}
    need(len(colours) == 1)
    speaker.remove(them.cells)
    speaker.place([step(cell, way, count) for cell in them.cells], colours.pop())
    to = {UP: "up", DOWN: "down"}.get(way) or f"[to the|] {speaker.point(way)}"
    by = f"{count} [spaces|blocks|squares|steps|]"
    return f"[move|move|shift] {them.phrase} [{by} {to}|{to} [by|] {by}]"


def _line(cell: Cell, way: Cell, count: int) -> list[Cell]:
    return [step(cell, way, n) for n in range(1, count + 1)]


def _gap(one: Cell, other: Cell) -> list[Cell]:
    way = step(other, one, -1)
    length = max(map(abs, way))
    towards = max(FACES, key=lambda face: reach(way, face))
    return _line(one, towards, length - 1) if step(one, towards, length) == other else []


def _same_number(count: int, colour: str) -> str:
    if count == 1:
        return f"[[a|a|1] {colour} [block|block|1]|{colour}]"
    return f"[{colour} [blocks|blocks|ones|]|{count} {colour} [blocks|blocks|ones]]"


def _colour_or_same(speaker: Speaker, touched: list[Cell]) -> tuple[int, str]:
    """A colour that is not named is that of the blocks being built on."""
    colours = {speaker.world[cell] for cell in touched}
    if len(colours) == 1 and speaker.chance(0.25):
        return (colour := colours.pop()), COLOURS[colour - 1] * speaker.chance(0.4)
    return speaker.colour()
