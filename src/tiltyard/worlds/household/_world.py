"""The household behind the World protocol."""

from pathlib import Path
from typing import TYPE_CHECKING

from tiltyard.core._registry import top_keys
from tiltyard.core._source import Source
from tiltyard.core._task import Task
from tiltyard.core._world import Benchmark, Options
from tiltyard.worlds._base import DeterministicWorld
from tiltyard.worlds.household._eai import find_checkouts
from tiltyard.worlds.household._terms import OPTIONS

if TYPE_CHECKING:
    from tiltyard.core._encoder import Encoder
    from tiltyard.core._text import TextView


class HouseholdWorld(DeterministicWorld):
    name = "household"
    version = 2
    package, sim_class = __package__, "HouseholdSim"
    options = OPTIONS
    telling_keys = ("scene",)

    def recognises(self, source: Source) -> bool:
        keys = top_keys(source)
        return "scene" in keys or keys >= {"nodes", "edges"}

    def read(self, source: Source) -> list[Task]:
        from tiltyard.worlds.household._task import read_task

        return [read_task(source)]

    def find_benchmarks(self, path: Path) -> list[Benchmark]:
        return find_checkouts(path)

    def write(self, task: Task) -> str:
        return str(task.content.text)

    def scene_text(self, task: Task) -> str | None:
        from tiltyard.worlds.household._task import scene_text

        return scene_text(task.content.text)

    def encoders(self) -> "list[type[Encoder]]":
        from tiltyard.worlds.household._encoder import NodeEncoder

        return [NodeEncoder]

    def text_view(self) -> "type[TextView]":
        from tiltyard.worlds.household._text.view import HouseholdView

        return HouseholdView

    def read_options(self, given: Options) -> Options:
        options = dict(super().read_options(given))
        if options["forbid"] is None:  # so that runs stored without this option resume
            del options["forbid"]
        return options

    def instance_key(self, task: Task, seed: int, options: Options) -> str:
        dialect = options["dialect"] or task.content.dialect
        key = f"{task.id}-{dialect}-{options['max_steps'] or task.content.max_steps}"
        key += "".join(f"-{n}" for n in ("hide_other_rooms", "hide_enclosed") if options.get(n))
        key += f"-no-{options['forbid']}" if options.get("forbid") else ""
        return key + "-compact" * (options.get("view") == "compact")  # it numbers steps differently
