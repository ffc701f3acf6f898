"""The steps that make a failing step possible: walk over, open it, free a hand.

Both the repair of programs and the planner rest on these.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice

from tiltyard.worlds.household._clauses import Test, X
from tiltyard.worlds.household._goal import Requirement
from tiltyard.worlds.household._graph import Node
from tiltyard.worlds.household._simulation import Obstacle, Simulation
from tiltyard.worlds.household._verbs import VERBS, Act

# The verb that brings a thing into each state.
VERB_FOR_STATE = {
    "OPEN": "OPEN",
    "CLOSED": "CLOSE",
    "ON": "SWITCHON",
    "OFF": "SWITCHOFF",
    "PLUGGED_IN": "PLUGIN",
    "PLUGGED_OUT": "PLUGOUT",
    "CLEAN": "WASH",
}
MAX_DEPTH = 8  # of remedies for remedies
MAX_OBSTACLES = 40  # that one step may meet, one after another
MAX_CHOICES = 3  # of seats, knives and the like
MAX_REPAIR_TRIES = 2000  # for each step of a program

_CLOTHS = ("rag", "sponge", "towel", "napkin")
_ONE_STEP = {
    Test.NEAR: "WALK",
    Test.SAME_ROOM: "WALK",
    Test.FACES: "TURNTO",
    Test.FACES_FROM_SEAT: "TURNTO",
    Test.HELD: "GRAB",
    Test.HAS_ORIGIN: "GRAB",
    Test.WORN: "PUTON",
    Test.NOT_HELD: "DROP",
    Test.ADMITS: "OPEN",
    Test.BEARS_NOW: "OPEN",
    Test.ORIGIN_ADMITS: "OPEN",
}
_NEEDS_IT_HELD = {
    name for name, verb in VERBS.items() if any(c.test == Test.HELD for c in verb.conditions)
}


class Doer:
    """Takes steps, and first whatever they need."""

    def __init__(self, simulation: Simulation, tries: int) -> None:
        self.simulation = simulation
        self.tries_left = tries
        self.valued: Collection[int] = ()  # chosen first, and put down last
        self._pending: list[Act] = []
        self._suitable: dict[tuple[str, int], list[int]] = {}

    def do_all(self, acts: Iterable[Act]) -> bool:
        """Take all the steps, or none."""
        mark = self.simulation.mark()
        if all(map(self.do, acts)):
            return True
        self.simulation.undo(mark)
        return False

    def do(self, act: Act) -> bool:
        """Take a step, or return False with nothing changed."""
        if act in self._pending or len(self._pending) > MAX_DEPTH:
            return False
        mark = self.simulation.mark()
        self._pending.append(act)
        is_done = self._overcome(act)
        self._pending.pop()
        if not is_done:
            self.simulation.undo(mark)
        return is_done

    def _overcome(self, act: Act) -> bool:
        met: set[int] = set()
        while self.tries_left > 0 and len(met) < MAX_OBSTACLES:
            self.tries_left -= 1
            obstacle = self.simulation.attempt(act)
            if obstacle is None:
                return True
            if self.simulation.fingerprint in met:
                break  # the remedies undo each other
            met.add(self.simulation.fingerprint)
            if not any(map(self.do_all, self.remedies(act, obstacle))):
                break
        return False

    def suitable(self, verb: str, subject: int = X) -> list[int]:
        """Return the things whose kind suits an argument of a verb, the handiest first."""
        simulation = self.simulation
        if (verb, subject) not in self._suitable:
            self._suitable[verb, subject] = [
                node.id
                for node in simulation.start.nodes.values()
                if node.id != simulation.agent
                and VERBS[verb].suits(node, subject, simulation.dialect)
            ]
        return self.handiest(self._suitable[verb, subject])

    def handiest(self, nodes: Iterable[int]) -> list[int]:
        simulation = self.simulation
        room = simulation.room(simulation.agent)
        here = () if room is None else simulation.sources("INSIDE", room)
        ranks = (
            simulation.held(),
            self.valued,
            simulation.targets(simulation.agent, "CLOSE"),
            here,
        )
        rank = {node: place for place in (3, 2, 1, 0) for node in ranks[place]}
        return sorted(nodes, key=lambda node: rank.get(node, len(ranks)))

    def remedies(self, act: Act, obstacle: Obstacle) -> Iterator[Sequence[Act]]:
        """Yield ways around an obstacle, the best first."""
        simulation, (condition, node) = self.simulation, obstacle
        match condition.test:
            case Test.SEEN:
                if act.verb in _NEEDS_IT_HELD and act.ids[0] not in simulation.held():
                    yield [Act("GRAB", act.ids[:1])]  # before walking to where it goes
                yield [Act("FIND" if simulation.is_near(node) else "WALK", (node,))]
            case Test.EXPOSED | Test.NOT_SHUT_IN | Test.DOORS_OPEN:
                is_door = condition.test == Test.DOORS_OPEN
                find = simulation.barrier if is_door else simulation.enclosure
                if (closed := find(node)) is not None:
                    yield [Act("OPEN", (closed,))]
            case Test.FREE_HAND:
                yield from self._ways_to_free_a_hand()
            case Test.HOLDS_ANYTHING:
                yield from self._grabs(lambda thing: thing.class_name in _CLOTHS)
                yield from self._grabs(lambda thing: True)
            case Test.HOLDS_KNIFE:
                yield from self._grabs(lambda thing: "knife" in thing.class_name)
            case Test.SEAT_FREE | Test.BED_FREE:
                for load in simulation.sources("ON", node):
                    yield [Act("GRAB", (load,)), Act("DROP", (load,))]
            case Test.LACKS_STATE if condition.reason == "seated":
                yield [Act("STANDUP")]
            case Test.LACKS_STATE:
                yield [Act("SWITCHOFF" if condition.reason == "still_on" else "PLUGIN", (node,))]
            case Test.HAS_STATE if condition.reason == "not_seated":
                for verb in ("SIT", "LIE") if act.verb == "STANDUP" else ("LIE", "SIT"):
                    for seat in self.suitable(verb)[:MAX_CHOICES]:
                        yield [Act(verb, (seat,))]
            case Test.HAS_STATE:
                yield [Act(VERB_FOR_STATE[condition.states[0]], (node,))]
            case Test.NO_ORIGIN if node in simulation.held():
                yield [Act("DROP", (node,))]
            case Test.NOT_ON_X if node != act.ids[0]:
                yield [Act("GRAB", (node,)), Act("DROP", (node,))]
            case test if test in _ONE_STEP:
                yield [Act(_ONE_STEP[test], (node,))]

    def _ways_to_free_a_hand(self) -> Iterator[list[Act]]:
        in_use = {node for act in self._pending for node in act.ids}
        nodes, is_cutting = self.simulation.start.nodes, self._pending[-1].verb == "CUT"

        def worth(node: int) -> tuple[bool, ...]:
            is_tool = is_cutting and "knife" in nodes[node].class_name
            return is_tool, node in in_use, node in self.valued

        for node in sorted(self.simulation.held(), key=worth):
            yield [Act("DROP", (node,))]

    def _grabs(self, is_wanted: Callable[[Node], bool]) -> Iterator[list[Act]]:
        nodes = self.simulation.start.nodes
        wanted = (node for node in self.suitable("GRAB") if is_wanted(nodes[node]))
        for node in islice(wanted, MAX_CHOICES):
            yield [Act("GRAB", (node,))]


def tools_for(simulation: Simulation, condition: Requirement) -> list[int]:
    """Return things that a goal's condition needs but does not name, such as a knife or a bed."""
    doer, verb = Doer(simulation, 0), condition.predicates[0]
    if verb in ("SITTING", "LYING", "SLEEP"):
        return doer.suitable("SIT" if verb == "SITTING" else "LIE")[:MAX_CHOICES]
    if condition.kind != "action":
        return []
    nodes = [] if condition.subjects or not VERBS[verb].arity else doer.suitable(verb)[:MAX_CHOICES]
    for precondition in VERBS[verb].conditions:
        if precondition.test in (Test.HOLDS_KNIFE, Test.HOLDS_ANYTHING):
            ways = doer.remedies(Act(verb), Obstacle(precondition, simulation.agent))
            nodes += [way[0].ids[0] for way in islice(ways, 1)]
    return nodes


def repair(simulation: Simulation, acts: Sequence[Act]) -> list[tuple[Act, bool]]:
    """Return a program's steps with the missing ones inserted, and flagged True.

    From a step that nothing helps, the rest is returned as it was. So is the simulation.
    """
    start, doer = simulation.mark(), Doer(simulation, 0)
    last_use = {node: number for number, act in enumerate(acts) for node in act.ids}
    steps: list[tuple[Act, bool]] = []
    for number, act in enumerate(acts):
        mark = simulation.mark()
        if simulation.attempt(act):
            doer.tries_left = MAX_REPAIR_TRIES
            doer.valued = [node for node, last in last_use.items() if last >= number]
            if not doer.do(act):
                steps += [(rest, False) for rest in acts[number:]]
                break
        steps += [(added, True) for added in simulation.history[mark:-1]] + [(act, False)]
    simulation.undo(start)
    return steps
