"""The stream of batches: real rows, varied, among made-up ones."""

import random
from collections import Counter
from collections.abc import Sequence

from tiltyard.builder._language.lookalikes import as_seen, carry_over
from tiltyard.builder._language.scene import World, to_world
from tiltyard.builder._language.words import COMPASS, split_words
from tiltyard.builder._language_training.batches import MAX_BLOCKS, Encoded, encode, group
from tiltyard.builder._language_training.examples import Example, in_view, vary
from tiltyard.builder._language_training.synthetic.instructions import invent, lengthen
from tiltyard.worlds.voxel._grid import COLOURS
from tiltyard.worlds.voxel._rows import Row

BATCH_SIZE = 48
BATCHES_PER_ROUND = 50

_REAL_SHARE, _LENGTHENED_SHARE = 0.33, 0.1
_REAL_WORD_DROPOUT, _INVENTED_WORD_DROPOUT = 0.06, 0.015
_MIN_USES = 3
_INVENTED_FOR_VOCABULARY = 3000


def choose_vocabulary(rows: Sequence[Row]) -> list[str]:
    rng = random.Random(0)
    uses = Counter(word for row in rows for word in split_words(row.text))
    for _ in range(_INVENTED_FOR_VOCABULARY):
        uses.update(invent([{}], rng).words)
    common = {word for word, times in uses.items() if times >= _MIN_USES}
    return ["<padding>", "<unknown>", *sorted(common.union(COLOURS, COMPASS))]


class Curriculum:
    def __init__(self, rows: Sequence[Row], vocabulary: Sequence[str]) -> None:
        self._numbers = {word: n for n, word in enumerate(vocabulary)}
        self._real: list[Example] = []
        for row in rows:
            words, start = split_words(row.text, self._numbers), to_world(row.start)
            if words and row.target is not None and len(start) <= MAX_BLOCKS:
                seen = as_seen(words, start)
                target = carry_over(start, to_world(row.target), seen)
                self._real.append(in_view(Example(words, seen, (target,), _is_clear(row))))
        self._worlds: list[World] = [{}]
        for example in self._real:
            self._worlds += [w for w in (example.start, *example.stages) if len(w) <= MAX_BLOCKS]

    def round(self, seed: int, size: int = BATCHES_PER_ROUND) -> list[Encoded]:
        """Return `size` batches. They depend on the seed alone, so training resumes exactly."""
        rng = random.Random(seed)
        batches = group([self._draw(rng) for _ in range(size * BATCH_SIZE)], BATCH_SIZE)
        rng.shuffle(batches)
        return batches

    def _draw(self, rng: random.Random) -> Encoded:
        if self._real and rng.random() < _REAL_SHARE:
            example, dropout = vary(rng.choice(self._real), rng), _REAL_WORD_DROPOUT
            if rng.random() < _LENGTHENED_SHARE:
                example = lengthen(example, rng)
        else:
            example, dropout = invent(self._worlds, rng), _INVENTED_WORD_DROPOUT
        return encode(in_view(example), self._numbers, rng, dropout)


def _is_clear(row: Row) -> bool | None:
    clear = row.extras.get("clear")
    return clear if isinstance(clear, bool) else None
