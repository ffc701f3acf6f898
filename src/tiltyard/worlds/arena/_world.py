"""The arena behind the World protocol.

Methods import what needs Numba themselves, so that reading a file stays quick.
"""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tiltyard.core._agent import Agent
from tiltyard.core._drawing import Drawing
from tiltyard.core._errors import Problem
from tiltyard.core._family import Family
from tiltyard.core._options import Number, Option, Switch
from tiltyard.core._registry import top_keys
from tiltyard.core._source import Source
from tiltyard.core._task import Action, Task, Verdict
from tiltyard.core._world import Ablation, Options, Pack
from tiltyard.core._yaml_writer import write_yaml
from tiltyard.worlds._base import BaseWorld
from tiltyard.worlds.arena._reader import read_config
from tiltyard.worlds.arena._writer import config_node, pack

if TYPE_CHECKING:
    from tiltyard.core._encoder import Encoder
    from tiltyard.core._sim import Sim
    from tiltyard.core._text import TextView

# Under the names that the `animalai` package gave them.
OPTIONS: dict[str, Option] = {
    "decisionPeriod": Number(3, 1, 100),
    "hardTimeLimit": Switch(False),
    "useRayCasts": Switch(False),
    "raysPerSide": Number(2, 0, 180),
    "rayMaxDegrees": Number(60.0, 0.0, 180.0),
    "useCamera": Switch(False),
    "resolution": Number(84, 4, 512),
    "grayscale": Switch(False),
    # Tiltyard's own. An audit switches them off.
    **dict.fromkeys(("ramps", "blocks", "buttons", "pushing", "leaping"), Switch(True)),
}


class ArenaWorld(BaseWorld):
    name = "arena"
    version = 2
    search_cost = 1_200  # steps that take as long as one of `explain`'s searches
    options = OPTIONS
    learned_agent = Path(__file__).with_name("learned") / "agent.npz"
    telling_keys = ("arenas",)

    def recognises(self, source: Source) -> bool:
        if source.path.suffix.lower() not in self.suffixes:
            return "!ArenaConfig" in source.text
        return "arenas" in top_keys(source) or (source.yaml.tag or "").lower() == "!arenaconfig"

    def read(self, source: Source) -> list[Task]:
        return read_config(source)

    def write(self, task: Task) -> str:
        return write_yaml(task.content.document or config_node(task.content.arenas, {}))

    def pack(self, tasks: Sequence[Task]) -> Pack:
        return pack(tasks)

    def pass_mark(self, task: Task) -> float:
        return float(task.content.arenas[-1].pass_mark)

    def instance_key(self, task: Task, seed: int, options: Options) -> str:
        from tiltyard.worlds.arena._batch import Batch
        from tiltyard.worlds.arena._restrictions import switched_off

        digest = hashlib.sha256(f"{options['decisionPeriod']} {options['hardTimeLimit']}".encode())
        digest.update(" ".join(switched_off(options)).encode())
        for number in range(len(task.content.arenas)):
            digest.update(Batch.playing(task, seed, options, number).layout())
        return f"{task.id}-{digest.hexdigest()[:12]}"

    def lint(self, task: Task, seed: int, options: Options) -> list[Problem]:
        from tiltyard.worlds.arena._lint import lint

        return lint(task, seed, options)

    def make_sim(self, size: int, options: Options) -> "Sim":
        from tiltyard.worlds.arena._sim import ArenaSim

        return ArenaSim(size, options)

    def solve(self, task: Task, seed: int, options: Options, budget: int | None = None) -> Verdict:
        from tiltyard.worlds.arena._prover.prove import prove

        return prove(task, seed, options, budget)

    def solve_from(
        self,
        task: Task,
        seed: int,
        options: Options,
        actions: Sequence[Action],
        budget: int | None = None,
    ) -> Verdict:
        from tiltyard.worlds.arena._prover.prove import prove

        return prove(task, seed, options, budget, actions)

    def ablations(self, task: Task, seed: int, options: Options) -> list[Ablation]:
        from tiltyard.worlds.arena._audit import ablations

        return ablations(task, seed, options)

    def touched(
        self, task: Task, seed: int, options: Options, actions: Sequence[Action]
    ) -> list[str]:
        from tiltyard.worlds.arena._audit import touched

        return touched(task, seed, options, actions)

    def trivial_agents(self, task: Task, options: Options) -> Mapping[str, Callable[..., Agent]]:
        from tiltyard.worlds.arena._audit import trivial_agents

        return trivial_agents(task, options)

    def draw(
        self,
        task: Task,
        seed: int,
        options: Options,
        actions: Sequence[Action] = (),
        verdict: Verdict | None = None,
    ) -> Drawing:
        from tiltyard.worlds.arena._drawing import draw

        return draw(task, seed, options, actions, verdict)

    def encoders(self) -> "list[type[Encoder]]":
        from tiltyard.worlds.arena._encoder import RayEncoder

        return [RayEncoder]

    def text_view(self) -> type["TextView"]:
        from tiltyard.worlds.arena._text.view import ArenaText

        return ArenaText

    def families(self) -> Sequence[Family]:
        from tiltyard.worlds.arena._families import FAMILIES

        return FAMILIES

    def features(self, task: Task, seed: int) -> dict[str, float]:
        from tiltyard.worlds.arena._features import measure

        return measure(task, seed, self.read_options({}))
