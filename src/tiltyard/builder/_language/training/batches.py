"""Training batches: augmented real rows and synthetic examples, as padded arrays."""

import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiltyard.builder._language import features
from tiltyard.builder._language.features import ORIGIN, UNKNOWN, EditState, Ints
from tiltyard.builder._language.scene import Scene, as_seen, carry_over, to_world
from tiltyard.builder._language.text import COMPASS, MAX_WORDS, split_words
from tiltyard.builder._language.training.examples import Example, augment, canonicalise, order_edits
from tiltyard.builder._language.training.synthetic.instructions import append_clause, synthesise
from tiltyard.worlds.voxel._grid import AIR, COLOURS
from tiltyard.worlds.voxel._rows import TaskRow

MAX_EDITS, MAX_BLOCKS = 28, 80
# Any edit that is still to come is right, but the natural next one counts for more.
_OUT_OF_ORDER = 0.1

BATCH_SIZE = 48

_REAL_FRACTION, _APPEND_PROBABILITY = 0.33, 0.1
_REAL_WORD_DROPOUT, _SYNTHETIC_WORD_DROPOUT = 0.06, 0.015
_MIN_USES = 3
_SYNTHETIC_FOR_VOCABULARY = 3000


class EncodedExample(NamedTuple):
    """One example, or a batch with one more axis in front. Anchors are the tokens after words."""

    words: Any  # (tokens,) PADDING where the token is not a word
    multi_hot: Any  # (tokens, FEATURE_COUNT)
    relations: Any  # (tokens, tokens)
    attends_to: Any  # (tokens,) the last token that each may attend to
    anchor_tokens: Any  # (anchors,)
    anchor_cells: Any  # (anchors, 3)
    step_tokens: Any  # (steps,) the origin, then each edit
    step_offsets: Any  # (steps, anchors)
    is_legal: Any  # (steps, anchors, MOVES)
    edit_cells: Any  # (edits, 3)
    edit_colours: Any  # (edits,)
    credit: Any  # (steps, edits)
    stops: Any  # (steps,)
    unclear: Any  # (2,) whether the example is marked unclear, and whether it is marked at all


def encode(
    example: Example, vocabulary: Mapping[str, int], rng: random.Random, word_dropout: float = 0.0
) -> EncodedExample:
    words, start = example.words[:MAX_WORDS], example.start
    order = order_edits(example, rng)
    edits = order.edits[:MAX_EDITS]
    cells = np.array([*start, ORIGIN, *(cell for cell, _ in edits)])
    colours = [*start.values(), AIR, *(colour or start[cell] for cell, colour in edits)]
    n_words, n_known, n_steps = len(words), len(start) + 1, len(edits) + 1
    n_tokens = n_words + len(cells)

    ids = features.word_features(words, start) + features.block_features(start)
    state = EditState(words, start)
    ids += [state.apply(*edit) for edit in edits]
    credit = np.zeros((n_steps, max(len(edits), 1)), np.float32)
    for n, ties in enumerate(order.ties[:MAX_EDITS]):
        credit[n, n:] = [1 if edit in ties else _OUT_OF_ORDER for edit in edits[n:]]

    numbers = np.zeros(n_tokens, np.int64)
    numbers[:n_words] = [
        UNKNOWN if rng.random() < word_dropout else number
        for number in features.word_numbers(words, vocabulary)
    ]
    word_colours = np.array(features.word_colours(words), np.int64)
    return EncodedExample(
        words=numbers,
        multi_hot=features.multi_hot(ids),
        relations=features.relations(word_colours, cells, np.array(colours)).astype(np.int16),
        attends_to=np.maximum(np.arange(n_tokens), n_words + n_known - 1),
        anchor_tokens=np.arange(n_words, n_tokens),
        anchor_cells=cells,
        step_tokens=np.arange(n_tokens - n_steps, n_tokens),
        step_offsets=features.offsets(cells[-n_steps:], cells),
        is_legal=features.legal_moves(cells, start, edits),
        edit_cells=cells[n_known:] if edits else cells[-1:],
        edit_colours=np.array([colour for _, colour in edits] or [AIR]),
        credit=credit,
        stops=(np.arange(n_steps) == len(order.edits)).astype(np.float32),
        unclear=np.array([example.is_clear is False, example.is_clear is not None], np.float32),
    )


def stack(examples: Sequence[EncodedExample]) -> EncodedExample:
    return EncodedExample(*map(_pad, zip(*examples, strict=True)))


def _pad(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
    shape: Ints = np.max([array.shape for array in arrays], axis=0)
    padded = np.zeros((len(arrays), *shape), arrays[0].dtype)
    for row, array in zip(padded, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    return padded


def choose_vocabulary(rows: Sequence[TaskRow], known: Iterable[str] = ()) -> list[str]:
    """Return the common words, after the `known` ones of a model that is fine-tuned."""
    rng = random.Random(0)
    uses = Counter(word for row in rows for word in split_words(row.text))
    for _ in range(_SYNTHETIC_FOR_VOCABULARY):
        uses.update(synthesise([{}], rng).words)
    common = {word for word, times in uses.items() if times >= _MIN_USES}
    words = ["<padding>", "<unknown>", *known, *sorted(common.union(COLOURS, COMPASS))]
    return list(dict.fromkeys(words))


class BatchSampler:
    def __init__(self, rows: Sequence[TaskRow], vocabulary: Sequence[str]) -> None:
        self._numbers = {word: n for n, word in enumerate(vocabulary)}
        self._real: list[Example] = []
        for row in rows:
            words, start = split_words(row.text, self._numbers), to_world(row.start)
            if words and row.target is not None and len(start) <= MAX_BLOCKS:
                seen = as_seen(words, start)
                target = carry_over(start, to_world(row.target), seen)
                self._real.append(canonicalise(Example(words, seen, (target,), _is_clear(row))))
        self._worlds: list[Scene] = [{}]
        for example in self._real:
            self._worlds += [w for w in (example.start, *example.stages) if len(w) <= MAX_BLOCKS]

    def sample(self, seed: int, size: int) -> list[EncodedExample]:
        """Return `size` batches. They depend on the seed alone, so training resumes exactly."""
        rng = random.Random(seed)
        examples = [self._sample(rng) for _ in range(size * BATCH_SIZE)]
        examples.sort(key=lambda example: len(example.words))  # so that little is padding
        batches = [stack(examples[n : n + BATCH_SIZE]) for n in range(0, len(examples), BATCH_SIZE)]
        rng.shuffle(batches)
        return batches

    def _sample(self, rng: random.Random) -> EncodedExample:
        if self._real and rng.random() < _REAL_FRACTION:
            example, dropout = augment(rng.choice(self._real), rng), _REAL_WORD_DROPOUT
            if rng.random() < _APPEND_PROBABILITY:
                example = append_clause(example, rng)
        else:
            example, dropout = synthesise(self._worlds, rng), _SYNTHETIC_WORD_DROPOUT
        return encode(canonicalise(example), self._numbers, rng, dropout)


def _is_clear(row: TaskRow) -> bool | None:
    clear = row.extras.get("clear")
    return clear if isinstance(clear, bool) else None
