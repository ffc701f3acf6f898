"""Which evolutions a comparison is made of, and where each lies."""

from pathlib import Path
from typing import NamedTuple, Self

from tiltyard.levels._settings import Settings
from tiltyard.runtime._database import Database


class Trial(NamedTuple):
    """One evolution of a comparison."""

    scheme: str
    encoding: str
    seed: int

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(str(settings.scheme), settings.encoding, settings.seed)

    @property
    def name(self) -> str:
        return f"{self.scheme}-{self.encoding}-{self.seed}"

    def folder_in(self, comparison: Path) -> Path:
        return comparison / self.name


class PlanStore(Database):
    """`about` has the latest command's `trials`, `evaluations` of each, `command` and `version`."""

    file_name, format = "comparison.sqlite", 1
    application_id = b"TILC"
    written_by = "tiltyard levels compare"
    schema = ""

    def trials(self) -> list[Trial]:
        return [Trial(*trial) for trial in self.about()["trials"]]
