"""Make tasks for agents, prove them solvable, play agents on them and see why they fail."""

from typing import TYPE_CHECKING

from tiltyard.core._lazy import lazy_names
from tiltyard.core._version import __version__

if TYPE_CHECKING:
    from tiltyard._evolve import evolve_levels
    from tiltyard._probe import probe
    from tiltyard._run import check, diff, import_results, load_tasks, run
    from tiltyard.core._agent import Agent
    from tiltyard.core._errors import InputError
    from tiltyard.core._task import Task, Verdict
    from tiltyard.core._world import World
    from tiltyard.evolution._level import Descriptor, Level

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
    "Descriptor": "evolution._level",
    "InputError": "core._errors",
    "Level": "evolution._level",
    "Task": "core._task",
    "Verdict": "core._task",
    "World": "core._world",
    "check": "_run",
    "diff": "_run",
    "evolve_levels": "_evolve",
    "import_results": "_run",
    "load_tasks": "_run",
    "probe": "_probe",
    "run": "_run",
}
__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
