"""One attempt at a task, for the environment and the pictures alike."""

from tiltyard.core._errors import InputError
from tiltyard.core._task import Action, Task
from tiltyard.core._world import Options
from tiltyard.worlds.household._actions import decode
from tiltyard.worlds.household._binding import bind_ids
from tiltyard.worlds.household._catalogue import load_catalogue
from tiltyard.worlds.household._explain import explain_obstacle
from tiltyard.worlds.household._program import Program, ProgramError, parse_step
from tiltyard.worlds.household._simulation import Simulation
from tiltyard.worlds.household._task import HouseholdTask
from tiltyard.worlds.household._verbs import Act

MAX_ECHOED = 120  # characters of a step that could not be read


class Episode:
    """A step that fails changes nothing, but it counts."""

    def __init__(self, task: Task, options: Options) -> None:
        self.chore: HouseholdTask = task.content
        self.simulation = Simulation(self.chore.graph, options["dialect"] or self.chore.dialect)
        self.max_steps: int = options["max_steps"] or self.chore.max_steps
        self.met = self.chore.goal.met(self.simulation)
        self.steps = 0
        self.last_step = ""
        self.reason: str | None = None  # why the last step failed, as a code
        self.message: str | None = None  # and in words

    def take(self, action: Action) -> Act | None:
        """Try an action, which is a number or a step's text. Return the step if it succeeded."""
        self.steps += 1
        self.last_step = " ".join(str(action)[:MAX_ECHOED].split())
        try:
            act = self._read(action)
        except InputError as error:
            self.reason = error.kind if isinstance(error, ProgramError) else "syntax"
            self.message = error.problems[0].message
            return None
        self.last_step = self.simulation.spell(act)
        if obstacle := self.simulation.attempt(act):
            self.reason = obstacle.condition.reason
            self.message = explain_obstacle(self.simulation, act, obstacle)
            return None
        self.reason = self.message = None
        self.met = self.chore.goal.met(self.simulation)
        return act

    def _read(self, action: Action) -> Act:
        if isinstance(action, str):
            return bind_ids(Program((parse_step(action),)), self.chore.graph, load_catalogue())[0]
        if act := decode(self.simulation, action):
            return act
        raise ProgramError("this number stands for no step now: follow the mask", kind="no_step")
