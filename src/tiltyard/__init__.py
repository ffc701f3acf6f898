"""Make tasks for agents, prove them solvable, play agents on them and see why they fail."""

from typing import TYPE_CHECKING

from tiltyard.core._imports import lazy_names
from tiltyard.core._version import __version__

if TYPE_CHECKING:
    from tiltyard.animalai._import import import_results
    from tiltyard.api._probe import probe
    from tiltyard.api._run import check, diff, load_tasks, run
    from tiltyard.core._agent import Agent
    from tiltyard.core._errors import InputError
    from tiltyard.core._task import Task, Verdict
    from tiltyard.core._world import World
    from tiltyard.levels._evolve import evolve_levels
    from tiltyard.levels._level import Descriptor, Level

__all__ = [
    "Agent",
    "Descriptor",
    "InputError",
    "Level",
    "Task",
    "Verdict",
    "World",
    "__version__",
    "check",
    "diff",
    "evolve_levels",
    "import_results",
    "load_tasks",
    "probe",
    "run",
]

_HOMES = {
    "Agent": "core._agent",
    "Descriptor": "levels._level",
    "InputError": "core._errors",
    "Level": "levels._level",
    "Task": "core._task",
    "Verdict": "core._task",
    "World": "core._world",
    "check": "api._run",
    "diff": "api._run",
    "evolve_levels": "levels._evolve",
    "import_results": "animalai._import",
    "load_tasks": "api._run",
    "probe": "api._probe",
    "run": "api._run",
}
__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
