"""Zelda behind the World protocol."""

from pathlib import Path
from typing import TYPE_CHECKING

from tiltyard.core._registry import STRUCTURED_SUFFIXES, top_keys
from tiltyard.core._source import Source
from tiltyard.core._task import Task
from tiltyard.core._world import Options
from tiltyard.worlds._base import DeterministicWorld
from tiltyard.worlds._lines import record_keys
from tiltyard.worlds.zelda._options import OPTIONS

if TYPE_CHECKING:
    from tiltyard.core._encoder import Encoder
    from tiltyard.core._text import TextView


class ZeldaWorld(DeterministicWorld):
    name = "zelda"
    version = 1
    package, sim_class = __package__, "ZeldaSim"
    options = OPTIONS
    learned_agent = Path(__file__).with_name("learned") / "agent.npz"
    telling_keys = ("rooms", "start_room", "goal_room")
    suffixes = (".json", ".yaml", ".yml", ".txt")

    def recognises(self, source: Source) -> bool:
        if source.path.suffix.lower() in STRUCTURED_SUFFIXES:
            return not top_keys(source).isdisjoint(self.telling_keys)
        if source.text.lstrip().startswith("{"):
            return "rooms" in record_keys(source)
        from tiltyard.worlds.zelda._text import looks_like_vglc

        return looks_like_vglc(source.text)

    def read(self, source: Source) -> list[Task]:
        from tiltyard.worlds.zelda._reader import read_tasks

        return read_tasks(source)

    def write(self, task: Task) -> str:
        from tiltyard.worlds.zelda._task import write_task

        return write_task(task.content)

    def encoders(self) -> "list[type[Encoder]]":
        from tiltyard.worlds.zelda._encoder import RoomEncoder

        return [RoomEncoder]

    def text_view(self) -> "type[TextView]":
        from tiltyard.worlds.zelda._text_view import ZeldaView

        return ZeldaView

    def is_exact(self, options: Options) -> bool:
        return True

    def instance_key(self, task: Task, seed: int, options: Options) -> str:
        from tiltyard.worlds.zelda._task import ends_of, step_limit

        ends = ("{}.{}".format(*end) if end else "none" for end in ends_of(task, options))
        return "-".join([task.id, *ends, str(step_limit(task, options))])
