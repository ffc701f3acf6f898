"""Voxel building behind the World protocol."""

import json
from typing import TYPE_CHECKING

from tiltyard.core import _yaml as yaml
from tiltyard.core._identity import hash_text
from tiltyard.core._registry import STRUCTURED_SUFFIXES
from tiltyard.core._source import Source
from tiltyard.core._task import Task
from tiltyard.core._text import TextView
from tiltyard.core._world import Options
from tiltyard.worlds._base import DeterministicWorld
from tiltyard.worlds._lines import record_keys
from tiltyard.worlds.voxel._options import ABILITIES, OPTIONS, RULE_OPTIONS

if TYPE_CHECKING:
    from tiltyard.core._encoder import Encoder


class VoxelWorld(DeterministicWorld):
    name = "voxel"
    version = 1
    package, sim_class = __package__, "VoxelSim"
    options = OPTIONS
    search_cost = 800  # steps that take as long as one of `explain`'s searches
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

    def encoders(self) -> "list[type[Encoder]]":
        from tiltyard.worlds.voxel._encoder import BuilderEncoder

        return [BuilderEncoder]

    def text_view(self) -> type[TextView]:
        from tiltyard.worlds.voxel._text_view import VoxelTextView

        return VoxelTextView

    def instance_key(self, task: Task, seed: int, options: Options) -> str:
        rules = [options[name] for name in RULE_OPTIONS]
        rules += [f"no {name}" for name in ABILITIES if not options[name]]
        return f"{task.id}-{hash_text(json.dumps(rules))}"
