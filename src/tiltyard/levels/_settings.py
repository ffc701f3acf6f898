"""What decides the result of an evolution. `--help` reads this, so it imports nothing heavy."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from tiltyard.core._errors import InputError
from tiltyard.core._options import Switch, whole

SCHEMES = {"mario": ("sum-dsl", "distinct-asad"), "zelda": ("wwr", "distinct-btr")}
FITNESSES = {"mario": ("path-length",), "zelda": ("room-ratio", "path-length")}
SIZES = {"mario": (10,), "zelda": (5, 5)}
GAME_OF = {scheme: game for game, schemes in SCHEMES.items() for scheme in schemes}
ALL_SCHEMES = tuple(GAME_OF)
ALL_FITNESSES = FITNESSES["zelda"]
ENCODINGS = ("direct", "cppn", "hybrid")
MUTATIONS = ("gaussian", "polynomial")
EXPORT_FORMATS = ("suite", "framework")
IN_TILE_MODEL = " in the tile model"
ARCHIVE_BUDGET = 10_000  # nodes for each game verdict on a page or against an agent
EVALUATIONS, INITIAL, BATCH = 10_000, 100, 50
EPISODES = 10  # that an agent must all lose, for a level to count as lost
SEEDS = 5  # of a comparison
MAX_SEGMENTS, MAX_ROOMS_ACROSS, MAX_BINS = 100, 10, 200


@dataclass(kw_only=True)
class EvolutionSettings:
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
        game = self.game = read_word("the game", self.game, tuple(SCHEMES))
        self.encoding = read_word("encoding", self.encoding, ENCODINGS)
        self.scheme = read_word(f"the scheme for {game}", self.scheme, SCHEMES[game])
        self.fitness = read_word(f"the fitness for {game}", self.fitness, FITNESSES[game])
        self.mutation = read_word("mutation", self.mutation, MUTATIONS)
        self.corrected = Switch(True).read("corrected", self.corrected)
        self.initial = whole("initial", self.initial, 1, 100_000)
        self.batch = whole("batch", self.batch, 1, 100_000)
        self.seed = whole("seed", self.seed, 0, 2**53)
        self.size = _size(game, self.size)
        if self.bins is not None:
            self.bins = [whole("bins", count, 1, MAX_BINS) for count in _parts(self.bins)]


def read_word(name: str, value: Any, words: tuple[str, ...]) -> str:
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
