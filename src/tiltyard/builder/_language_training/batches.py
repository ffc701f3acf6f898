"""Examples as padded arrays."""

import random
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiltyard.builder._language import features
from tiltyard.builder._language.features import FACTS, ORIGIN, UNKNOWN, Draft, Ints
from tiltyard.builder._language.words import MAX_WORDS
from tiltyard.builder._language_training.examples import Example, order_edits
from tiltyard.worlds.voxel._grid import AIR

MAX_EDITS, MAX_BLOCKS = 28, 80
# Any edit that is still to come is right, but the natural next one counts for more.
_OUT_OF_ORDER = 0.1


class Encoded(NamedTuple):
    """One example, or a batch with one more axis in front. Anchors are the tokens after words."""

    words: Any  # (tokens,) PADDING where the token is not a word
    facts: Any  # (tokens, FACTS)
    relations: Any  # (tokens, tokens)
    sees: Any  # (tokens,) the last token that each may attend to
    anchor_tokens: Any  # (anchors,)
    anchor_cells: Any  # (anchors, 3)
    step_tokens: Any  # (steps,) the origin, then each edit
    step_offsets: Any  # (steps, anchors)
    is_open: Any  # (steps, anchors, MOVES)
    edit_cells: Any  # (edits, 3)
    edit_colours: Any  # (edits,)
    credit: Any  # (steps, edits)
    stops: Any  # (steps,)
    unclear: Any  # (2,) whether the example is marked unclear, and whether it is marked at all


def encode(
    example: Example, vocabulary: Mapping[str, int], rng: random.Random, word_dropout: float = 0.0
) -> Encoded:
    words, start = example.words[:MAX_WORDS], example.start
    lesson = order_edits(example, rng)
    edits = lesson.edits[:MAX_EDITS]
    cells = np.array([*start, ORIGIN, *(cell for cell, _ in edits)])
    colours = [*start.values(), AIR, *(colour or start[cell] for cell, colour in edits)]
    n_words, n_known, n_steps = len(words), len(start) + 1, len(edits) + 1
    n_tokens = n_words + len(cells)

    facts = features.word_facts(words, start) + features.block_facts(start)
    draft = Draft(words, start)
    facts += [draft.apply(*edit) for edit in edits]
    credit = np.zeros((n_steps, max(len(edits), 1)), np.float32)
    for n, equals in enumerate(lesson.equals[:MAX_EDITS]):
        credit[n, n:] = [1 if edit in equals else _OUT_OF_ORDER for edit in edits[n:]]

    numbers = np.zeros(n_tokens, np.int64)
    numbers[:n_words] = [
        UNKNOWN if rng.random() < word_dropout else number
        for number in features.word_numbers(words, vocabulary)
    ]
    has_fact = np.zeros((n_tokens, FACTS), bool)
    has_fact.reshape(-1)[[n * FACTS + fact for n, token in enumerate(facts) for fact in token]] = 1
    word_colours = np.array(features.word_colours(words), np.int64)
    return Encoded(
        words=numbers,
        facts=has_fact,
        relations=features.relations(word_colours, cells, np.array(colours)).astype(np.int16),
        sees=np.maximum(np.arange(n_tokens), n_words + n_known - 1),
        anchor_tokens=np.arange(n_words, n_tokens),
        anchor_cells=cells,
        step_tokens=np.arange(n_tokens - n_steps, n_tokens),
        step_offsets=features.offsets(cells[-n_steps:], cells),
        is_open=features.open_moves(cells, start, edits),
        edit_cells=cells[n_known:] if edits else cells[-1:],
        edit_colours=np.array([colour for _, colour in edits] or [AIR]),
        credit=credit,
        stops=(np.arange(n_steps) == len(lesson.edits)).astype(np.float32),
        unclear=np.array([example.is_clear is False, example.is_clear is not None], np.float32),
    )


def group(examples: Sequence[Encoded], size: int) -> list[Encoded]:
    """Make batches of examples with like lengths, so that little of each is padding."""
    by_length = sorted(examples, key=lambda example: len(example.words))
    return [stack(by_length[n : n + size]) for n in range(0, len(by_length), size)]


def stack(examples: Sequence[Encoded]) -> Encoded:
    return Encoded(*map(_pad, zip(*examples, strict=True)))


def _pad(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
    shape: Ints = np.max([array.shape for array in arrays], axis=0)
    padded = np.zeros((len(arrays), *shape), arrays[0].dtype)
    for row, array in zip(padded, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    return padded
