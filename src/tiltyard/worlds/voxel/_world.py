"""Voxel building behind the World protocol."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

from tiltyard.core import _yaml as yaml
from tiltyard.core._drawing import Drawing
from tiltyard.core._errors import Problem
from tiltyard.core._identity import hash_text
from tiltyard.core._registry import STRUCTURED_SUFFIXES
from tiltyard.core._source import Source
from tiltyard.core._task import Action, Task, Verdict
from tiltyard.core._world import Options
from tiltyard.worlds._base import BaseWorld
from tiltyard.worlds._lines import record_keys
from tiltyard.worlds.voxel._options import OPTIONS, RULE_OPTIONS

if TYPE_CHECKING:
    from tiltyard.core._sim import Sim


class VoxelWorld(BaseWorld):
    name = "voxel"
    version = 1
    options = OPTIONS
    telling_keys = ("target", "blocks", "instruction", "dialog", "dialogue")
    suffixes = (".json", ".yaml", ".yml")

    def recognises(self, source: Source) -> bool:
        if source.path.suffix.lower() in STRUCTURED_SUFFIXES:
            root = source.yaml
            first = root.items[0] if isinstance(root, yaml.Sequence) and root.items else root
            pairs = first.pairs if isinstance(first, yaml.Mapping) else []
            keys = {key.text.strip().lower() for key, _ in pairs}
        else:
            keys = record_keys(source)
            if "question" in keys and "target" not in keys:
                return False  # what `voxel predict` or `voxel build` printed
        return not keys.isdisjoint(self.telling_keys) and "rooms" not in keys

    def read(self, source: Source) -> list[Task]:
        from tiltyard.worlds.voxel._reader import read_tasks

        return read_tasks(source)

    def write(self, task: Task) -> str:
        return str(task.content.text)

    def instance_key(self, task: Task, seed: int, options: Options) -> str:
        return f"{task.id}-{hash_text(json.dumps([options[name] for name in RULE_OPTIONS]))}"

    def lint(self, task: Task, seed: int, options: Options) -> list[Problem]:
        from tiltyard.worlds.voxel._prover import lint

        return lint(task, options)

    def make_sim(self, size: int, options: Options) -> "Sim":
        from tiltyard.worlds.voxel._sim import VoxelSim

        return VoxelSim(size, options)

    def solve(self, task: Task, seed: int, options: Options, budget: int | None = None) -> Verdict:
        from tiltyard.worlds.voxel._prover import prove

        return prove(task, options, budget)

    def draw(
        self,
        task: Task,
        seed: int,
        options: Options,
        actions: Sequence[Action] = (),
        verdict: Verdict | None = None,
    ) -> Drawing:
        from tiltyard.worlds.voxel._drawing import draw

        return draw(task, options, actions, verdict)

    def features(self, task: Task, seed: int) -> dict[str, float]:
        from tiltyard.worlds.voxel._task import measure

        return measure(task)
