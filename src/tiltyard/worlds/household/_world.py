"""The household behind the World protocol."""

from tiltyard.core._registry import top_keys
from tiltyard.core._source import Source
from tiltyard.core._task import Task
from tiltyard.core._world import Options
from tiltyard.worlds._seedless import SeedlessWorld
from tiltyard.worlds.household._options import OPTIONS


class HouseholdWorld(SeedlessWorld):
    name = "household"
    version = 1
    options = OPTIONS
    telling_keys = ("scene",)

    def recognises(self, source: Source) -> bool:
        keys = top_keys(source)
        return "scene" in keys or keys >= {"nodes", "edges"}

    def read(self, source: Source) -> list[Task]:
        from tiltyard.worlds.household._task import read_task

        return [read_task(source)]

    def write(self, task: Task) -> str:
        return str(task.content.text)

    def scene_text(self, task: Task) -> str | None:
        text = self.write(task)  # JSON that ends with its graph, or YAML that names an apartment
        return text.partition(',"scene":')[2].removesuffix("}\n") if text[0] == "{" else None

    def instance_key(self, task: Task, seed: int, options: Options) -> str:
        dialect = options["dialect"] or task.content.dialect
        return f"{task.id}-{dialect}-{options['max_steps'] or task.content.max_steps}"

    def features(self, task: Task, seed: int) -> dict[str, float]:
        from tiltyard.worlds.household._prover import measure

        return measure(task)
