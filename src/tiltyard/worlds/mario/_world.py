"""Mario behind the World protocol."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tiltyard.core._agent import Agent
from tiltyard.core._drawing import Drawing
from tiltyard.core._errors import Problem
from tiltyard.core._family import Family
from tiltyard.core._registry import STRUCTURED_SUFFIXES, top_keys
from tiltyard.core._source import Source
from tiltyard.core._task import Action, Task, Verdict
from tiltyard.core._world import Ablation, Options
from tiltyard.worlds._base import BaseWorld
from tiltyard.worlds._lines import record_keys
from tiltyard.worlds.mario._options import ABILITIES, GAME, OPTIONS, allows, check_physics

if TYPE_CHECKING:
    from tiltyard.core._encoder import Encoder
    from tiltyard.core._sim import Sim
    from tiltyard.core._text import TextView

# A grid of numbers that is wider than any other world's, alone or in a list.
_GRID = re.compile(r"\s*(\[\s*){2,3}(\d\d?(\.0)?\s*,\s*){19}")


class MarioWorld(BaseWorld):
    """Its kernels are imported on first use, and only those of the chosen physics."""

    name = "mario"
    version = 1
    options = OPTIONS
    learned_agent = Path(__file__).with_name("learned") / "agent.npz"
    telling_keys = ("rows", "segments")
    suffixes = (".txt", *STRUCTURED_SUFFIXES)

    def recognises(self, source: Source) -> bool:
        if source.path.suffix.lower() in STRUCTURED_SUFFIXES:
            return bool(_GRID.match(source.text)) or _is_level(top_keys(source))
        if source.text.lstrip().startswith("{"):
            return _is_level(record_keys(source))
        from tiltyard.worlds.mario._text import looks_like_level

        return looks_like_level(source.text)

    def read(self, source: Source) -> list[Task]:
        from tiltyard.worlds.mario._task import read_tasks

        return read_tasks(source)

    def write(self, task: Task) -> str:
        return str(task.content.text)

    def read_options(self, given: Options) -> Options:
        return check_physics(super().read_options(given))

    def instance_key(self, task: Task, seed: int, options: Options) -> str:
        key = f"{task.id}-{options['max_steps'] or 'default'}"
        key += "".join(f"-no-{name}" for name in ABILITIES if not allows(options, name))
        return f"{key}-{options['mode']}-{options['seconds']}" if _is_game(options) else key

    def lint(self, task: Task, seed: int, options: Options) -> list[Problem]:
        from tiltyard.worlds.mario._features import lint

        return lint(task, options)

    def features(self, task: Task, seed: int) -> dict[str, float]:
        from tiltyard.worlds.mario._features import features

        return features(task)

    def make_sim(self, size: int, options: Options) -> "Sim":
        if _is_game(options):
            from tiltyard.worlds.mario._game.sim import GameSim

            return GameSim(size, options)
        from tiltyard.worlds.mario._tile_model.sim import TileModelSim

        return TileModelSim(size, options)

    def solve(self, task: Task, seed: int, options: Options, budget: int | None = None) -> Verdict:
        return self.solve_from(task, seed, options, (), budget)

    def solve_from(
        self,
        task: Task,
        seed: int,
        options: Options,
        actions: Sequence[Action],
        budget: int | None = None,
    ) -> Verdict:
        if _is_game(options):
            from tiltyard.worlds.mario._game.prover import prove

            return prove(task.content.game_level, options, budget, actions)
        from tiltyard.worlds.mario._tile_model import prover

        return prover.prove(task.content.tile_map_under(options), options, budget, actions)

    def families(self) -> Sequence[Family]:
        from tiltyard.worlds.mario._families import FAMILIES

        return FAMILIES

    def ablations(self, task: Task, seed: int, options: Options) -> list[Ablation]:
        from tiltyard.worlds.mario._audit import ablations

        return ablations(task, options)

    def touched(
        self, task: Task, seed: int, options: Options, actions: Sequence[Action]
    ) -> list[str]:
        from tiltyard.worlds.mario._audit import touched

        return touched(task, options, actions)

    def trivial_agents(self, task: Task, options: Options) -> Mapping[str, Callable[..., Agent]]:
        """An observation holds nearly the whole state, so a memoryless agent is not trivial."""
        from tiltyard.worlds.mario._agents import BlindAgent

        return {"blind": BlindAgent}

    def encoders(self) -> "list[type[Encoder]]":
        from tiltyard.worlds.mario._encoders import GameEncoder, TileModelEncoder

        return [GameEncoder, TileModelEncoder]

    def text_view(self) -> "type[TextView]":
        from tiltyard.worlds.mario._text_view import MarioView

        return MarioView

    def is_exact(self, options: Options) -> bool:
        return not _is_game(options)

    def draw(
        self,
        task: Task,
        seed: int,
        options: Options,
        actions: Sequence[Action] = (),
        verdict: Verdict | None = None,
    ) -> Drawing:
        if _is_game(options):
            from tiltyard.worlds.mario._game.drawing import draw

            return draw(task.content.game_level, options, actions, verdict)
        from tiltyard.worlds.mario._tile_model import drawing

        return drawing.draw(task.content.tile_map_under(options), actions, verdict)


def _is_game(options: Options) -> bool:
    return bool(options["physics"] == GAME)


def _is_level(keys: set[str]) -> bool:
    is_list = keys >= {"alphabet", "levels"}
    return is_list or (bool(keys & {"rows", "segments"}) and "rooms" not in keys)
