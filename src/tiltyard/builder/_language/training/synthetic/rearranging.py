"""Synthetic clauses that resize, copy, move, swap and reflect what stands already."""

from tiltyard.builder._language import scene
from tiltyard.builder._language.scene import DOWN, UP, Scene, beyond, step
from tiltyard.builder._language.training.synthetic.speaker import Mention, Speaker, refer, require
from tiltyard.worlds.voxel._grid import GROUND, Cell

_MAX_BLOCKS = 8


def resize(speaker: Speaker) -> str:
    them = _tower(speaker)
    height, growth = len(them.cells), speaker.one_of(-3, -2, -2, -1, -1, -1, 1, 1, 2, 3)
    _set_height(speaker, them, height + growth)
    by = f"{abs(growth)} [blocks|block||]"
    if speaker.flip(0.25):
        tall = f"{height + growth} [blocks|] [tall|high]"
        verb = "[raise|grow|extend|build]" if growth > 0 else "[cut|trim|shorten|reduce|lower]"
        return f"[make {them.phrase} {tall}|{verb} {them.phrase} to {tall}]"
    if growth > 0:
        return f"[make|make|] {them.phrase} [{by} [taller|higher]|[taller|higher] by {by}]"
    return speaker.one_of(
        f"[make|make|] {them.phrase} [{by} [shorter|lower]|shorter by {by}]",
        f"[shorten|lower|trim|reduce|shrink] {them.phrase} by {by}",
        f"[take|knock|chop|remove|cut] {by} [off|from|off the top of] {them.phrase}",
    )


def match_height(speaker: Speaker) -> str:
    them, other = _tower(speaker), _tower(speaker)
    _set_height(speaker, them, len(other.cells))
    return f"make {them.phrase} [as [tall|high] as|the same height as|match] {other.phrase}"


def shorten_row(speaker: Speaker) -> str:
    them, count = refer(speaker), speaker.one_of(1, 1, 2)
    require(scene.is_line(them.cells) and len(them.cells) > count)
    way = speaker.pick([way for way in scene.SIDES if way[scene.varying_axes(them.cells)[0]]])
    speaker.remove(sorted(them.cells, key=lambda cell: -scene.projection(cell, way))[:count])
    end = f"the {speaker.point(way)} [end|end|side] of {them.phrase}"
    return f"[take|knock|chop|remove|trim] {count} [blocks|] [off|from] {end}"


def copy(speaker: Speaker) -> str:
    them, way, count = _small(speaker), speaker.pick(scene.SIDES), speaker.one_of(1, 2, 2, 3, 3, 4)
    _put(speaker, {step(cell, way, count): speaker.world[cell] for cell in them.cells})
    verb = "[copy|copy|duplicate|clone|repeat|[make|put|build] a copy of]"
    return f"{verb} {them.phrase} {_offset(speaker, way, count)}"


def shift(speaker: Speaker) -> str:
    them, way, count = _small(speaker), speaker.pick(scene.FACES), speaker.one_of(1, 1, 2, 2, 3)
    _relocate(speaker, them, {cell: step(cell, way, count) for cell in them.cells})
    return f"[move|move|shift|slide|push|nudge|scoot] {them.phrase} {_offset(speaker, way, count)}"


def move_onto(speaker: Speaker) -> str:
    them, other = _small(speaker), refer(speaker)
    tops = scene.furthest(other.cells, UP)
    require(len(tops) == 1 and set(them.cells).isdisjoint(other.cells))
    require(len(them.cells) == 1 or scene.is_column(them.cells))
    way = step(step(tops[0], UP), min(them.cells), -1)
    _relocate(speaker, them, {cell: step(cell, way) for cell in them.cells})
    onto = f"[on|on top of|on top of|to the top of] {other.phrase}"
    return f"[[move|move|put] {them.phrase}|[take|pick up|grab] {them.phrase} and put it] {onto}"


def swap(speaker: Speaker) -> str:
    one, other = _small(speaker), _small(speaker)
    colours = [{speaker.world[cell] for cell in them.cells} for them in (one, other)]
    require(len(colours[0]) == len(colours[1]) == 1 and colours[0] != colours[1])
    speaker.remove(one.cells + other.cells)
    _put(speaker, dict.fromkeys(one.cells, *colours[1]) | dict.fromkeys(other.cells, *colours[0]))
    aspect = "[||the colours of]" if len(one.cells) == len(other.cells) else "the colours of"
    return f"switch {aspect} {one.phrase} [and|and|with] {other.phrase}"


def mirror(speaker: Speaker) -> str:
    them = _small(speaker)
    require(all(x for x, _, _ in them.cells))
    _put(speaker, {(-x, y, z): speaker.world[x, y, z] for x, y, z in them.cells})
    side = speaker.point(scene.WEST if them.cells[0][0] > 0 else scene.EAST)
    return f"[mirror|mirror|reflect] {them.phrase} [to|on] the [other|opposite|{side}] side"


def halfway(speaker: Speaker) -> str:
    one, (colour, name) = refer(speaker), speaker.colour()
    parts, both = scene.components(one.cells), one.phrase
    if len(parts) == 1:
        other = refer(speaker)
        parts, both = [one.cells, other.cells], f"{one.phrase} and {other.phrase}"
    require(len(parts) == 2 and all(scene.varying_axes(part) in ([], [1]) for part in parts))
    (x, y, z), (u, v, w) = map(min, parts)
    require(y == v == GROUND and (x + u) % 2 == (z + w) % 2 == 0)
    speaker.place([((x + u) // 2, y, (z + w) // 2)], colour)
    where = f"[halfway|halfway|midway|in the middle] between {both}"
    return speaker.put(speaker.blocks(1, name), where)


def _small(speaker: Speaker) -> Mention:
    them = refer(speaker)
    require(len(them.cells) <= _MAX_BLOCKS)
    return them


def _tower(speaker: Speaker) -> Mention:
    them = refer(speaker)
    require(scene.is_column(them.cells) and scene.is_line(them.cells))
    require(step(max(them.cells), UP) not in speaker.world)
    require(step(min(them.cells), DOWN) not in speaker.world)
    return them


def _set_height(speaker: Speaker, tower: Mention, height: int) -> None:
    cells = sorted(tower.cells)
    require(height > 0 and height != len(cells))
    if height < len(cells):
        speaker.remove(cells[height:])
    else:
        speaker.place(beyond(cells[-1], UP, height - len(cells)), speaker.world[cells[-1]])


def _offset(speaker: Speaker, way: Cell, count: int) -> str:
    to = {UP: "up", DOWN: "down"}.get(way) or f"[to the|to the|over to the|] {speaker.point(way)}"
    by = f"{count} [spaces|spaces|blocks|squares|steps|cells|]"
    return f"[{by} {to}|{by} {to}|{to} [by|] {by}]"


def _relocate(speaker: Speaker, them: Mention, places: dict[Cell, Cell]) -> None:
    moved = {places[cell]: speaker.world[cell] for cell in them.cells}
    speaker.remove(them.cells)
    _put(speaker, moved)


def _put(speaker: Speaker, blocks: Scene) -> None:
    speaker.place(blocks, 1)
    speaker.world.update(blocks)
