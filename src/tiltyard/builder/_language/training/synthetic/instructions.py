"""Whole synthetic instructions: one to three clauses about a real or random world."""

import random
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from itertools import product
from typing import TypeAlias

from tiltyard.builder._language.scene import FACES, SIDES, UP, Scene, line, step
from tiltyard.builder._language.text import split_words
from tiltyard.builder._language.training.examples import Example
from tiltyard.builder._language.training.synthetic import clauses, rearranging
from tiltyard.builder._language.training.synthetic.speaker import RejectionError, Speaker
from tiltyard.worlds.voxel._grid import COLOURS, GROUND, RADIUS, Cell, in_zone

Clause: TypeAlias = Callable[[Speaker], str]

_WEIGHTS: dict[Clause, float] = {
    clauses.remove: 16,
    clauses.recolour: 6,
    clauses.on_top: 18,
    clauses.on_each: 12,
    clauses.to_the_side: 16,
    clauses.row_on_top: 2.5,
    clauses.around: 4.5,
    clauses.ring: 0.5,
    clauses.diagonally: 0.7,
    clauses.between: 7,
    clauses.down_to_the_ground: 1.5,
    rearranging.resize: 8,
    rearranging.match_height: 3,
    rearranging.shorten_row: 2,
    rearranging.copy: 5,
    rearranging.shift: 5,
    rearranging.move_onto: 3,
    rearranging.swap: 3,
    rearranging.mirror: 1.5,
    rearranging.halfway: 4,
    clauses.tower: 7,
    clauses.striped_tower: 1,
    clauses.in_each_corner: 1,
    clauses.row: 2.5,
    clauses.whole_edge: 0.7,
    clauses.box: 2,
    clauses.plus_sign: 0.3,
}
_TRIES = 8
_OPENING = (
    "[please|now|first|i|can you|could you|i want you to|next|ok|let s|you should|just|hey|hmm"
    "|actually|alright|go ahead and|pls|can u|would you mind|nice . now|cool|so|i think we should]"
)
_JOINT = "[.|.|.|. then|. then|then|and|and|and then|. now|. next|. after that|. finally|. also]"
_ASIDE = "[please|thanks|. it should look like a [t|l|u] shape|. that is all|. leave the rest]"


def synthesise(real_worlds: Sequence[Scene], rng: random.Random) -> Example:
    draw = rng.random()
    start = {} if draw < 0.05 else rng.choice(real_worlds) if draw < 0.45 else random_world(rng)
    speaker = Speaker(start, rng)
    parts: list[str] = []
    stages = []
    for _ in range(rng.choice((1,) * 8 + (2, 2, 2, 2, 3))):
        text, speaker = _add_clause(speaker)
        parts += [_JOINT, text] if parts else [text]
        stages.append(speaker.world)
    if speaker.flip(0.15):
        parts.insert(0, _OPENING)
    if speaker.flip(0.7 if speaker.is_relative else 0.05):
        parts.insert(0, "[facing north|facing north|facing north|face north [.|and]|looking north]")
    if speaker.flip(0.04):
        parts.append(_ASIDE)
    return Example(split_words(speaker.say(" ".join(parts))), start, tuple(stages))


def append_clause(example: Example, rng: random.Random) -> Example:
    """Follow a real instruction with a synthetic clause."""
    text, speaker = _add_clause(Speaker(example.stages[-1], rng))
    words = [*example.words, ".", *split_words(speaker.say(f"[then|then|now|finally|] {text}"))]
    return Example(words, example.start, (*example.stages, speaker.world))


def _add_clause(before: Speaker) -> tuple[str, Speaker]:
    while True:
        (clause,) = before.rng.choices(list(_WEIGHTS), list(_WEIGHTS.values()))
        if before.removed and before.flip(0.2):
            clause = clauses.refill
        for _ in range(_TRIES if before.world else 1):
            speaker = copy(before)
            speaker.world = dict(before.world)
            with suppress(RejectionError):
                return clause(speaker), speaker


def random_world(rng: random.Random) -> Scene:
    world: Scene = {}
    palette = rng.choices(range(1, len(COLOURS) + 1), k=rng.randint(1, 6))
    has_only_towers = rng.random() < 0.3
    for _ in range(rng.choice((1, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5, 6))):
        colour, base = rng.choice(palette), _base(world, rng)
        for cell in _line(base, UP, rng) if has_only_towers else _part(base, rng):
            if in_zone(*cell):
                world.setdefault(cell, colour if rng.random() < 0.95 else rng.choice(palette))
    return world


def _base(world: Scene, rng: random.Random) -> Cell:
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
    return line(base, way, rng.choice((1, 2, 2, 3, 3, 3, 4, 4, 5, 6)))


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
            sides = product(range(rng.randint(2, 4)), range(rng.randint(2, 3)))
            return [step(step(base, side, n), other, m) for n, m in sides]
        case "lump":
            cells = [base]
            for _ in range(rng.randint(2, 6)):
                cells.append(step(rng.choice(cells), rng.choice(FACES)))
            return cells
    return [base]
