"""Goals: states and relations that hold at the end, and actions that occur on the way."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from tiltyard.worlds.household._simulation import Simulation


@dataclass(frozen=True, slots=True, kw_only=True)
class Requirement:
    """One part of a goal. Any of its subjects, predicates and targets will do."""

    kind: Literal["state", "relation", "action"]
    text: str
    predicates: tuple[str, ...]  # one state, one relation, or verbs
    subjects: tuple[int, ...] = ()  # for an action, its first argument; none means anything
    targets: tuple[int, ...] = ()

    def is_met(self, simulation: "Simulation") -> bool:
        predicate = self.predicates[0]
        if self.kind == "state":
            return any(simulation.is_in_state(node, predicate) for node in self.subjects)
        if self.kind == "relation":
            pairs = ((node, target) for node in self.subjects for target in self.targets)
            return any(simulation.is_related(node, predicate, target) for node, target in pairs)
        return any(
            act.verb in self.predicates
            and (not self.subjects or (bool(act.ids) and act.ids[0] in self.subjects))
            for act in simulation.history
        )


@dataclass(frozen=True, slots=True)
class Goal:
    conditions: tuple[Requirement, ...]

    def met(self, simulation: "Simulation") -> list[bool]:
        return [condition.is_met(simulation) for condition in self.conditions]

    def is_met(self, simulation: "Simulation") -> bool:
        return all(condition.is_met(simulation) for condition in self.conditions)

    def nodes(self) -> list[int]:
        """Return all that the goal names, each once."""
        return [*dict.fromkeys(n for c in self.conditions for n in (*c.subjects, *c.targets))]
