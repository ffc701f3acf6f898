"""Voxel building behind the World protocol.

Methods import what they need themselves, so that files of other worlds never wait for it.
"""

import json
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tiltyard.core import _yaml as yaml
from tiltyard.core._drawing import Drawing
from tiltyard.core._errors import Problem
from tiltyard.core._identity import hash_text
from tiltyard.core._options import read_options
from tiltyard.core._registry import STRUCTURED_SUFFIXES
from tiltyard.core._source import Source
from tiltyard.core._task import Action, Task, Verdict
from tiltyard.core._world import Options
from tiltyard.worlds.voxel._options import OPTIONS, RULE_OPTIONS

if TYPE_CHECKING:
    import gymnasium

_TELLING_KEYS = {"target", "blocks", "instruction", "dialog", "dialogue"}
_JSON_KEY = re.compile(r'"\s*(\w+)\s*"\s*:')


class VoxelWorld:
    name = "voxel"
    version = 1
    suffixes: tuple[str, ...] = (".json", ".yaml", ".yml")

    def recognises(self, source: Source) -> bool:
        if source.path.suffix.lower() in STRUCTURED_SUFFIXES:
            root = source.yaml
            first = root.items[0] if isinstance(root, yaml.Sequence) and root.items else root
            pairs = first.pairs if isinstance(first, yaml.Mapping) else []
            keys = {key.text.strip().lower() for key, _ in pairs}
        else:
            keys = set(_JSON_KEY.findall(source.text[:200_000].lower()))
        return bool(keys & _TELLING_KEYS) and "rooms" not in keys

    def read(self, source: Source) -> list[Task]:
        from tiltyard.worlds.voxel._reader import read_tasks

        return read_tasks(source)

    def write(self, task: Task) -> str:
        return str(task.content.text)

    def read_options(self, given: Options) -> Options:
        return read_options(self.name, OPTIONS, given)

    def instance_key(self, task: Task, seed: int, options: Options) -> str:
        return f"{task.id}-{hash_text(json.dumps([options[name] for name in RULE_OPTIONS]))}"

    def lint(self, task: Task, seed: int, options: Options) -> list[Problem]:
        from tiltyard.worlds.voxel._task import lint

        return lint(task)

    def make_env(self, task: Task, options: Options) -> "gymnasium.Env[Any, Any]":
        from tiltyard.worlds.voxel._env import VoxelEnv

        return VoxelEnv(task, **options)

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
