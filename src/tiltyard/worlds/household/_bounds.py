"""Reasons why no plan can reach a goal. Each holds for plans of any length."""

from itertools import combinations, product

from tiltyard.worlds.household._clauses import X, Y
from tiltyard.worlds.household._goal import Goal, Requirement
from tiltyard.worlds.household._remedies import VERB_FOR_STATE
from tiltyard.worlds.household._simulation import Simulation
from tiltyard.worlds.household._terms import HANDS, OPPOSITE
from tiltyard.worlds.household._verbs import VERBS

_EXCLUDES = OPPOSITE | {"SITTING": "LYING", "LYING": "SITTING"}


def refute(simulation: Simulation, goal: Goal) -> tuple[str, tuple[int, ...]] | None:
    """Return why the goal cannot be reached from the start, and the nodes that this is about."""
    bounds = _Bounds(simulation)
    for condition in goal.conditions:
        if not condition.is_met(simulation) and (cause := bounds.never(condition)):
            return f"{condition.text} cannot be met: {cause}", condition.subjects
    for pair in combinations(goal.conditions, 2):
        if _exclude_each_other(simulation, *pair) and not all(c.is_met(simulation) for c in pair):
            return f"{pair[0].text} and {pair[1].text} exclude each other", pair[0].subjects
    holds = [c for c in goal.conditions if c.predicates[0].startswith("HOLDS")]
    held = {
        c.targets[0] for c in holds if c.subjects == (simulation.agent,) and len(c.targets) == 1
    }
    if len(held) > 2 and len(simulation.held()) < 2:
        return f"{len(held)} things cannot be held in two hands", tuple(sorted(held))
    return None


def _exclude_each_other(simulation: Simulation, a: Requirement, b: Requirement) -> bool:
    if a.kind != b.kind or a.subjects != b.subjects or len(a.subjects) != 1:
        return False
    if a.kind == "state":
        return _EXCLUDES[a.predicates[0]] == b.predicates[0]
    if {*a.predicates, *b.predicates} == set(HANDS):  # only v1 can grab what is held
        return simulation.dialect != "v1" and a.targets == b.targets and len(a.targets) == 1
    if a.predicates != b.predicates or a.subjects[0] != simulation.agent:
        return False
    # The character is in one room, and each of its hands holds one thing.
    are_rooms = all(simulation.start.nodes[node].is_room for node in (*a.targets, *b.targets))
    is_single = a.predicates[0] in (*HANDS, *["INSIDE"] * are_rooms)
    return is_single and set(a.targets).isdisjoint(b.targets)


class _Bounds:
    """Each method returns why something that is not so at the start will never be, or None."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation

    def never(self, condition: Requirement) -> str | None:
        subjects, predicate = condition.subjects, condition.predicates[0]
        if condition.kind == "state":
            causes = [self._state(node, predicate) for node in subjects]
        elif condition.kind == "relation":
            pairs = product(subjects, condition.targets)
            causes = [self._relation(node, predicate, target) for node, target in pairs]
        else:
            causes = [self._action(verb, subjects) for verb in condition.predicates]
        return causes[0] if all(causes) else None

    def _state(self, node: int, state: str) -> str | None:
        simulation = self._simulation
        if state in ("SITTING", "LYING"):
            if node != simulation.agent:
                return "only the character can sit or lie"
            return self._action("SIT" if state == "SITTING" else "LIE", ())
        if state not in VERB_FOR_STATE:
            return f"no verb makes anything {state}"
        if cause := self._unsuited(VERB_FOR_STATE[state], node):
            return cause
        if state != "CLEAN" and not simulation.is_in_state(node, OPPOSITE[state]):
            return f"{self._the(node)} is neither {state} nor {OPPOSITE[state]}"
        if state == "ON" and simulation.is_in_state(node, "PLUGGED_OUT"):
            return self._unsuited("PLUGIN", node)
        return None

    def _relation(self, node: int, relation: str, target: int) -> str | None:
        agent, is_room = self._simulation.agent, self._simulation.start.nodes[target].is_room
        match relation:
            case "BETWEEN":
                return "no verb changes the doors"
            case "FACING" | "HOLDS" | "HOLDS_RH" | "HOLDS_LH" if node != agent:
                return "only the character turns and grabs"
            case "HOLDS" | "HOLDS_RH" | "HOLDS_LH":
                return self._unsuited("GRAB", target)
            case "ON" if node == agent:
                seat = self._unsuited("LIE", target) and self._unsuited("SIT", target)
                return self._fixed(node) and seat
            case "ON" if target != agent:
                return self._fixed(node) or self._unsuited("PUTBACK", target, Y)
            case "INSIDE" if not is_room:
                takes = self._unsuited("POUR", target, Y) and self._unsuited("PUTIN", target, Y)
                return self._fixed(node) or takes
            case "ON" | "INSIDE" if node != agent:
                return self._fixed(node)
            case "CLOSE" if agent not in (node, target):
                return self._fixed(target) and self._fixed(node)
        return None

    def _action(self, verb: str, subjects: tuple[int, ...]) -> str | None:
        everything = tuple(self._simulation.start.nodes)
        for subject, nodes in list(enumerate((subjects, ())))[: VERBS[verb].arity]:
            if all(self._unsuited(verb, node, subject) for node in nodes or everything):
                nothing = f"nothing in the scene suits {VERBS[verb].spelling}"
                return self._unsuited(verb, nodes[0]) if nodes else nothing
        return None

    def _unsuited(self, verb: str, node: int, subject: int = X) -> str | None:
        simulation = self._simulation
        if VERBS[verb].suits(simulation.start.nodes[node], subject, simulation.dialect):
            return None
        return f"{VERBS[verb].spelling} does not work with {self._the(node)}"

    def _fixed(self, node: int) -> str | None:
        simulation = self._simulation
        is_body = "BODY_PART" in simulation.start.nodes[node].properties
        is_worn = simulation.is_related(node, "ON", simulation.agent)
        if is_body or is_worn or node in simulation.held() or not self._unsuited("GRAB", node):
            return None
        return f"{self._the(node)} cannot be picked up"

    def _the(self, node: int) -> str:
        return f"the {self._simulation.start.nodes[node].class_name.replace('_', ' ')}"
