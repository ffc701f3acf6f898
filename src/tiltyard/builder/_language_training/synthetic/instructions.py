"""Whole instructions: one to three clauses about a world."""

import random
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from typing import TypeAlias

from tiltyard.builder._language.scene import World
from tiltyard.builder._language.words import split_words
from tiltyard.builder._language_training.examples import Example
from tiltyard.builder._language_training.synthetic import clauses, figures
from tiltyard.builder._language_training.synthetic.speaker import Speaker, UnfitError
from tiltyard.builder._language_training.synthetic.worlds import random_world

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
    clauses.move: 1,
    figures.tower: 7,
    figures.striped_tower: 1,
    figures.in_each_corner: 1,
    figures.row: 2.5,
    figures.whole_edge: 0.7,
    figures.box: 2,
    figures.plus_sign: 0.3,
}
_TRIES = 8
_OPENING = "[please|now|first|i|can you|could you|i want you to|next|ok|let s|you should|just]"
_JOINT = "[.|.|.|. then|. then|then|and|and|and then|. now|. next|. after that|. finally|. also]"
_ASIDE = "[please|thanks|. it should look like a [t|l|u] shape|. that is all|. leave the rest]"


def invent(real_worlds: Sequence[World], rng: random.Random) -> Example:
    draw = rng.random()
    start = {} if draw < 0.05 else rng.choice(real_worlds) if draw < 0.45 else random_world(rng)
    speaker = Speaker(start, rng)
    parts: list[str] = []
    stages = []
    for _ in range(rng.choice((1,) * 8 + (2, 2, 2, 2, 3))):
        text, speaker = _add_clause(speaker)
        parts += [_JOINT, text] if parts else [text]
        stages.append(speaker.world)
    if speaker.chance(0.1):
        parts.insert(0, _OPENING)
    if speaker.chance(0.7 if speaker.is_relative else 0.05):
        parts.insert(0, "[facing north|facing north|facing north|face north [.|and]|looking north]")
    if speaker.chance(0.04):
        parts.append(_ASIDE)
    return Example(split_words(speaker.say(" ".join(parts))), start, tuple(stages))


def lengthen(example: Example, rng: random.Random) -> Example:
    """Follow a real instruction with a made-up clause."""
    text, speaker = _add_clause(Speaker(example.stages[-1], rng))
    words = [*example.words, ".", *split_words(speaker.say(f"[then|then|now|finally|] {text}"))]
    return Example(words, example.start, (*example.stages, speaker.world))


def _add_clause(before: Speaker) -> tuple[str, Speaker]:
    while True:
        (clause,) = before.rng.choices(list(_WEIGHTS), list(_WEIGHTS.values()))
        if before.removed and before.chance(0.2):
            clause = clauses.refill
        for _ in range(_TRIES if before.world else 1):
            speaker = copy(before)
            speaker.world = dict(before.world)
            with suppress(UnfitError):
                return clause(speaker), speaker
