"""What decides the result of an evolution, checked alike for the shell and Python."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

from tiltyard.core._errors import InputError
from tiltyard.core._options import Switch, whole
from tiltyard.levels._choices import (
    BATCH,
    ENCODINGS,
    FITNESSES,
    INITIAL,
    MUTATIONS,
    SCHEMES,
    SIZES,
)

MAX_SEGMENTS, MAX_ROOMS_ACROSS, MAX_BINS = 100, 10, 200


@dataclass(kw_only=True)
class Settings:
    """A setting that is None takes the game's default."""

    game: str
    encoding: str = "hybrid"
    scheme: str | None = None
    fitness: str | None = None
    mutation: str = "gaussian"
    size: Any = None  # segments, or rooms across and down
    bins: Any = None  # for all axes, or for each
    corrected: bool = True
    initial: int = INITIAL
    batch: int = BATCH
    seed: int = 0

    def __post_init__(self) -> None:
        game = self.game = _word("the game", self.game, tuple(SCHEMES))
        self.encoding = _word("encoding", self.encoding, ENCODINGS)
        self.scheme = _word(f"the scheme for {game}", self.scheme, SCHEMES[game])
        self.fitness = _word(f"the fitness for {game}", self.fitness, FITNESSES[game])
        self.mutation = _word("mutation", self.mutation, MUTATIONS)
        self.corrected = Switch(True).read("corrected", self.corrected)
        self.initial = whole("initial", self.initial, 1, 100_000)
        self.batch = whole("batch", self.batch, 1, 100_000)
        self.seed = whole("seed", self.seed, 0, 2**53)
        self.size = _size(game, self.size)
        if self.bins is not None:
            self.bins = [whole("bins", count, 1, MAX_BINS) for count in _parts(self.bins)]

    def to_json(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def _word(name: str, value: Any, words: tuple[str, ...]) -> str:
    if value is None:
        return words[0]
    word = re.sub(r"[\s_]+", "-", str(value).strip().lower())
    if word not in words:
        raise InputError(f"{name} is {value!r}. Use one of: {', '.join(words)}.")
    return word


def _parts(value: Any) -> list[Any]:
    if isinstance(value, Iterable) and not isinstance(value, str):
        return list(value)
    return re.split(r"\s*[x,X\N{MULTIPLICATION SIGN}]\s*", str(value).strip())


def _size(game: str, value: Any) -> list[int]:
    parts = _parts(SIZES[game] if value is None else value)
    if game == "mario" and len(parts) == 1:
        return [whole("the number of segments", parts[0], 1, MAX_SEGMENTS)]
    if game == "zelda" and len(parts) in (1, 2):
        sides = parts[0], parts[-1]
        return [whole("a side of the dungeon", side, 1, MAX_ROOMS_ACROSS) for side in sides]
    example = "x".join(map(str, SIZES[game]))
    raise InputError(f"the size is {value!r}. For {game}, write it like {example}.")
