"""An evolution's folder: a checkpoint after every generation, and the trees that come of it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tiltyard.contest._controllers.converting import refuse_foreign
from tiltyard.contest._controllers.tree import Node, from_rows
from tiltyard.contest._controllers.tree_writer import trees_to_json
from tiltyard.contest._evolution import Generation, as_individual
from tiltyard.contest._games.config import Config
from tiltyard.contest._games.registry import load_game
from tiltyard.contest._rules import Rules
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._files import write_text
from tiltyard.core._json import read_json
from tiltyard.runtime._output import check_vacant, compare, in_the_way, lock_output, refuse

FORMAT = "tiltyard contest evolution"
FORMAT_VERSION = 1
CHECKPOINT = "checkpoint.json"
BEST, FIRST_BEST, POPULATION = "best.json", "first_best.json", "population.json"

_MAX_CHECKPOINT_BYTES = 256 * 2**20


@dataclass(frozen=True, slots=True)
class EvolutionFolder:
    path: Path
    settings: Mapping[str, Any]

    def load(self) -> Generation | None:
        """Return the last finished generation, if its settings were these."""
        path = self.path / CHECKPOINT
        data = read_json(path, max_bytes=_MAX_CHECKPOINT_BYTES)
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise in_the_way(path, "an evolution")
        if data.get("version") != FORMAT_VERSION:
            fix = "Use that one, or name another folder with -o."
            raise InputError(Problem(f"another version of Tiltyard wrote this. {fix}", path))
        differences = [*compare(data.get("settings"), self.settings)]
        refuse(differences, self.path)
        try:
            stored = data["generation"]
            return None if stored is None else _generation(stored)
        except (LookupError, TypeError, ValueError):
            message = "this checkpoint is damaged. Name another folder with -o."
            raise InputError(Problem(message, path)) from None

    def save(self, generation: Generation | None) -> None:
        stored = generation and {
            "number": generation.number,
            "ranked": [tree.rows() for tree in generation.ranked],
            "first_best": generation.first_best.rows(),
            "best_fitness": generation.best_fitness,
            "mean_fitness": generation.mean_fitness,
        }
        data = {"format": FORMAT, "version": FORMAT_VERSION, "settings": self.settings}
        write_text(self.path / CHECKPOINT, json.dumps({**data, "generation": stored}))

    def write_trees(self, generation: Generation, best: Node) -> None:
        files: dict[str, Sequence[Node]] = {
            BEST: [best],
            FIRST_BEST: [generation.first_best],
            POPULATION: generation.ranked,
        }
        for name, trees in files.items():
            data = trees_to_json([as_individual(tree) for tree in trees])
            write_text(self.path / name, json.dumps(data) + "\n")


@contextmanager
def claim(path: Path, config: Config, rules: Rules, population: int) -> Iterator[EvolutionFolder]:
    """Hold a folder that is new to evolution, or holds a checkpoint."""
    settings = {
        **config.data,
        **{name.replace("_", " "): value for name, value in asdict(rules).items()},
        "population": population,
        "game version": load_game(config.game).version,
    }
    folder = EvolutionFolder(path, json.loads(json.dumps(settings)))
    with lock_output(path):
        if not (path / CHECKPOINT).exists():
            check_vacant(path, (BEST, FIRST_BEST, POPULATION), "an evolution")
            folder.save(None)
        for name in BEST, FIRST_BEST, POPULATION:
            refuse_foreign(path / name)
        yield folder


def _generation(stored: Mapping[str, Any]) -> Generation:
    return Generation(
        number=int(stored["number"]),
        ranked=tuple(map(from_rows, stored["ranked"])),
        first_best=from_rows(stored["first_best"]),
        best_fitness=float(stored["best_fitness"]),
        mean_fitness=float(stored["mean_fitness"]),
    )
