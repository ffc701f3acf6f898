"""Mario behind the World protocol."""

from tiltyard.core._options import Number
from tiltyard.core._registry import STRUCTURED_SUFFIXES, top_keys
from tiltyard.core._source import Source
from tiltyard.core._task import Task
from tiltyard.core._world import Options
from tiltyard.worlds._base import DeterministicWorld
from tiltyard.worlds._lines import record_keys

OPTIONS = {"max_steps": Number(None, 1, 10_000_000), "view_radius": Number(12, 1, 64)}


class MarioWorld(DeterministicWorld):
    name = "mario"
    version = 1
    package, sim_class = __package__, "MarioSim"
    options = OPTIONS
    telling_keys = ("rows", "segments")
    suffixes = (".txt", *STRUCTURED_SUFFIXES)

    def recognises(self, source: Source) -> bool:
        if source.path.suffix.lower() in STRUCTURED_SUFFIXES:
            return _is_level(top_keys(source))
        if source.text.lstrip().startswith("{"):
            return _is_level(record_keys(source))
        from tiltyard.worlds.mario._text import looks_like_level

        return looks_like_level(source.text)

    def read(self, source: Source) -> list[Task]:
        from tiltyard.worlds.mario._task import read_tasks

        return read_tasks(source)

    def write(self, task: Task) -> str:
        return str(task.content.text)

    def instance_key(self, task: Task, seed: int, options: Options) -> str:
        return f"{task.id}-{options['max_steps'] or 'default'}"


def _is_level(keys: set[str]) -> bool:
    return bool(keys & {"rows", "segments"}) and "rooms" not in keys
