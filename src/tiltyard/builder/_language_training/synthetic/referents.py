"""Phrases that pick out some of a world's blocks."""

from collections.abc import Callable
from typing import NamedTuple

from tiltyard.builder._language.scene import DOWN, FACES, SIDES, UP, furthest, pieces, reach
from tiltyard.builder._language.words import ORDINALS
from tiltyard.builder._language_training.synthetic.speaker import POINTS, Speaker, need
from tiltyard.worlds.voxel._grid import COLOURS, GROUND, RADIUS, Cell

_BLOCK = "[block|block|block|block|block|cube|1]"
_BLOCKS = "[blocks|blocks|blocks|blocks|blocks|cubes|ones]"


class Referent(NamedTuple):
    phrase: str
    cells: list[Cell]
    each: str = ""  # the same blocks taken one by one, if that can be said


def refer(speaker: Speaker) -> Referent:
    if speaker.placed and speaker.chance(0.55):
        return _just_placed(speaker)
    need(speaker.world)
    return speaker.pick(_KINDS)(speaker)


def axes(cells: list[Cell]) -> list[int]:
    """The axes along which the cells spread."""
    return [axis for axis in range(3) if len({cell[axis] for cell in cells}) > 1]


def _some(speaker: Speaker, coloured: float = 0.7) -> tuple[str, list[Cell]]:
    """The blocks of one colour, or all blocks with no colour named."""
    if not speaker.chance(coloured):
        return "", list(speaker.world)
    colour = speaker.pick(sorted(set(speaker.world.values())))
    return COLOURS[colour - 1], [cell for cell, its in speaker.world.items() if its == colour]


def _noun(cells: list[Cell]) -> str:
    if len(cells) == 1:
        return "block"
    if axes(cells) == [1]:
        return "[tower|tower|column|column|stack]"
    return "[row|line]" if len(axes(cells)) == 1 else "[structure|shape|figure]"


def _named(before: str, cells: list[Cell], after: str = "") -> Referent:
    if len(cells) == 1:
        return Referent(f"the {before} {_BLOCK} {after}", cells)
    phrase = f"[the|the|the|all the|all of the|the {len(cells)}] {before} {_BLOCKS} {after}"
    each = f"[[each|each|every] {before} {_BLOCK}|[each|each 1|every 1] of the {before} {_BLOCKS}]"
    return Referent(phrase, cells, f"{each} {after}")


def _by_colour(speaker: Speaker) -> Referent:
    colour, cells = _some(speaker, 1)
    referent = _named(f"[|||||||existing] {colour}", cells)
    if len(cells) == 1:
        return referent
    if len(pieces(cells)) == 1 and speaker.chance(0.45):
        noun, count = _noun(cells), f"[{len(cells)}|]"
        return Referent(
            f"the [{colour} {noun}|{colour} {noun}|{noun} of {count} {colour} blocks]", cells
        )
    others = (
        f"[all|all|any|] {colour} {_BLOCKS}",
        f"[everything|anything|all|whatever is|all the|the] {colour}",
        f"[all the blocks that are|the blocks which are|every block that is] {colour}",
    )
    return referent._replace(phrase=speaker.pick([referent.phrase] * 4 + [*others]))


def _two_colours(speaker: Speaker) -> Referent:
    (one, cells), (other, more) = _some(speaker, 1), _some(speaker, 1)
    need(one != other)
    return _named(f"{one} [and|and|and the|blocks and the] {other}", cells + more)


def _everything(speaker: Speaker) -> Referent:
    cells = list(speaker.world)
    if speaker.chance(0.4):
        return _named("[|existing]", cells)
    if len(pieces(cells)) == 1 and speaker.chance(0.6):
        return Referent(f"the [|existing|whole|entire] {_noun(cells)}", cells)
    return Referent("[everything|everything|all blocks|it all|the whole [structure|thing]]", cells)


def _all_but(speaker: Speaker) -> Referent:
    kept = speaker.pick((_by_colour, _by_colour, _outermost))(speaker)
    cells = [cell for cell in speaker.world if cell not in kept.cells]
    need(cells)
    but = "[except|except for|but|apart from|other than]"
    return Referent(
        f"[everything|all the blocks|all blocks|every block] {but} {kept.phrase}", cells
    )


def _most(speaker: Speaker, way: Cell) -> tuple[str, str]:
    """Words for "furthest that way", to go before or after a noun."""
    if way in (UP, DOWN):
        end = "top" if way == UP else "bottom"
        before = f"[{end} most|{end} most|{end}|{end}|{'upper' if way == UP else 'lower'}]"
        return (before, "") if speaker.chance(0.9) else ("", f"[at the|on the|on] {end}")
    point = speaker.point(way)
    if speaker.chance(0.65):
        return f"[{point} most|{point} most|{point}|furthest {point}]", ""
    return "", f"[|that is] [furthest [|to the]|closest to [the|]|on the|to the] {point}"


def _outermost(speaker: Speaker) -> Referent:
    colour, cells = _some(speaker)
    way = speaker.pick((*FACES, UP, UP, UP, DOWN))
    chosen = furthest(cells, way)
    need(len(chosen) < len(cells))
    before, after = _most(speaker, way)
    if len(chosen) > 2 and way in (UP, DOWN) and speaker.chance(0.4):
        noun = "[layer|level|row]" if len(axes(chosen)) == 1 else "[layer|level]"
        return Referent(f"the {before} {noun} [of {colour} blocks] {after}", chosen)
    return _named(f"{before} {colour}", chosen, after)


def _outermost_few(speaker: Speaker) -> Referent:
    colour, cells = _some(speaker)
    way, count = speaker.pick((*FACES, UP, UP, UP, DOWN)), speaker.pick((2, 2, 3, 3, 4))
    cells.sort(key=lambda cell: -reach(cell, way))
    need(len(cells) > count and reach(cells[count - 1], way) > reach(cells[count], way))
    before, after = _most(speaker, way)
    words = f"[{before} {count}|{count} {before}] {colour} blocks {after}"
    return Referent(f"the {words}", cells[:count], f"each of the {words}")


def _piece(speaker: Speaker) -> Referent:
    colour, cells = _some(speaker, 0.6)
    groups = pieces(cells)
    need(len(groups) > 1)
    way = speaker.pick(SIDES)
    ends = set(furthest(cells, way))
    chosen = [group for group in groups if ends.intersection(group)]
    need(len(chosen) == 1 and len(chosen[0]) > 1)
    before, after = _most(speaker, way)
    return Referent(f"the {before} {colour} {_noun(chosen[0])} {after}", chosen[0])


def _by_height(speaker: Speaker) -> Referent:
    colour, cells = _some(speaker, 0.3)
    towers = sorted(pieces(cells, (UP, DOWN)), key=len, reverse=(is_tall := speaker.chance(0.7)))
    need(len(towers) > 1 and len(towers[0]) != len(towers[1]) and len(towers[0]) > 1)
    size = "[tallest|tallest|tallest|top most|taller|biggest]"
    size = size if is_tall else "[shortest|shortest|smallest|shorter]"
    return Referent(f"the {size} {colour} [tower|tower|column|stack]", towers[0])


def _towers(speaker: Speaker) -> Referent:
    colour, cells = _some(speaker, 0.5)
    towers = pieces(cells)
    need(len(towers) > 1 and all(axes(tower) == [1] for tower in towers))
    every = f"[the|all the|the {len(towers)}|{'both' if len(towers) == 2 else 'all'}]"
    each = f"[each|every] {colour} [tower|column|stack]"
    return Referent(f"{every} {colour} [towers|columns|stacks]", cells, each)


def _part_of_a_line(speaker: Speaker) -> Referent:
    line = speaker.pick((_by_colour, _by_colour, _by_height, _piece, _everything))(speaker)
    cells = sorted(line.cells)
    need(len(axes(cells)) == 1 and len(pieces(cells)) == 1)
    way = speaker.pick([way for way in FACES if way[axes(cells)[0]]])
    cells.sort(key=lambda cell: -reach(cell, way))
    end = {UP: "top", DOWN: "bottom"}.get(way) or speaker.point(way)
    colours = {speaker.world[cell] for cell in cells}
    is_all = list(speaker.world.values()).count(speaker.world[cells[0]]) == len(cells)
    name = f"block [of|in] {line.phrase}"
    if len(colours) == 1 and is_all and speaker.chance(0.6):
        name = f"{COLOURS[colours.pop() - 1]} block"
    n = speaker.rng.randrange(1, len(cells))
    return speaker.pick(
        (
            Referent(f"the {end} [most|] {name}", cells[:1]),
            Referent(f"the {ORDINALS[min(n, 9)]} {name} from the {end}", [cells[min(n, 9)]]),
            Referent(f"the {end} {n} blocks [of|from] {line.phrase}", cells[:n]),
            Referent(f"the [middle|centre] {name}", [cells[len(cells) // 2]])
            if len(cells) % 2
            else Referent(f"[both|the 2|the] ends of {line.phrase}", [cells[0], cells[-1]]),
        )
    )


def _by_place(speaker: Speaker) -> Referent:
    colour, cells = _some(speaker, 0.5)
    x, _, z = speaker.pick(cells)
    if abs(x) == abs(z) == RADIUS:
        corner = f"{POINTS[0, 0, z // RADIUS]} {POINTS[x // RADIUS, 0, 0]}"
        piece = next(p for p in pieces(cells) if any((x, z) == (c[0], c[2]) for c in p))
        return _named(colour, piece, f"in the {corner} corner")
    if speaker.chance(0.3):
        chosen = [cell for cell in cells if cell[1] == GROUND]
        need(0 < len(chosen) < len(cells))
        return _named(colour, chosen, "[|that are] [on|touching] the ground")
    afloat = [c for p in pieces(speaker.world) if min(y for _, y, _ in p) > GROUND for c in p]
    chosen = [cell for cell in cells if cell in afloat]
    need(chosen)
    return _named(f"floating {colour}", chosen)


def _just_placed(speaker: Speaker) -> Referent:
    cells = speaker.placed
    colour = COLOURS[speaker.world[cells[0]] - 1]
    if len(cells) == 1:
        recent = f"the [|{colour}] block you just [placed|added|built]"
        return Referent(f"[it|it|that|[that|this|the new] [|{colour}] [block|1]|{recent}]", cells)
    if len(pieces(cells)) == 1 and speaker.chance(0.6):
        if len(axes(cells)) == 1 and speaker.chance(0.4):
            if len(cells) % 2 and speaker.chance(0.6):
                return Referent(f"the middle [|{colour}] [block|1]", [cells[len(cells) // 2]])
            return Referent(f"the last [|{colour}] [block|1] [|placed]", cells[-1:])
        return Referent(f"[it|that|[that|this|the new] [|{colour}] {_noun(cells)}]", cells)
    them = f"[them|[those|these|the new] [|{colour}] blocks|those]"
    return Referent(them, cells, f"each [|1] of {them}")


_KINDS: tuple[Callable[[Speaker], Referent], ...] = (
    *[_by_colour] * 7,
    *[_outermost] * 4,
    *[_part_of_a_line, _by_height] * 3,
    *[_piece, _by_place, _outermost_few] * 2,
    *(_two_colours, _everything, _all_but, _towers),
)
