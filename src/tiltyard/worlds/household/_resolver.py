"""Backward chaining: the steps that meet a failing step's preconditions, such as opening a door.

Both the repair of programs and the planner rest on these.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice

from tiltyard.worlds.household._goal import GoalCondition
from tiltyard.worlds.household._graph import Node
from tiltyard.worlds.household._scene import SceneState, Violation
from tiltyard.worlds.household._verbs import VERBS, Act, Test, X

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
MAX_DEPTH = 8  # of preconditions of preconditions
MAX_VIOLATIONS = 40  # that one step may meet, one after another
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


class PreconditionResolver:
    """Takes steps, and first whatever they need."""

    def __init__(self, scene: SceneState, tries: int) -> None:
        self.scene = scene
        self.tries_left = tries
        self.needed: Collection[int] = ()  # chosen first, and put down last
        self._pending: list[Act] = []
        self._suitable: dict[tuple[str, int], list[int]] = {}

    def do_all(self, acts: Iterable[Act]) -> bool:
        """Take all the steps, or none."""
        mark = self.scene.mark()
        if all(map(self.do, acts)):
            return True
        self.scene.undo(mark)
        return False

    def do(self, act: Act) -> bool:
        """Take a step, or return False with nothing changed."""
        if act in self._pending or len(self._pending) > MAX_DEPTH:
            return False
        mark = self.scene.mark()
        self._pending.append(act)
        is_done = self._resolve(act)
        self._pending.pop()
        if not is_done:
            self.scene.undo(mark)
        return is_done

    def _resolve(self, act: Act) -> bool:
        met: set[int] = set()
        while self.tries_left > 0 and len(met) < MAX_VIOLATIONS:
            self.tries_left -= 1
            violation = self.scene.attempt(act)
            if violation is None:
                return True
            if self.scene.state_hash in met:
                break  # the achievers undo each other
            met.add(self.scene.state_hash)
            if not any(map(self.do_all, self.achievers(act, violation))):
                break
        return False

    def suitable(self, verb: str, subject: int = X) -> list[int]:
        """Return the things whose kind suits an argument of a verb, the nearest first."""
        scene = self.scene
        if (verb, subject) not in self._suitable:
            self._suitable[verb, subject] = [
                node.id
                for node in scene.start.nodes.values()
                if node.id != scene.agent and VERBS[verb].suits(node, subject, scene.dialect)
            ]
        return self.nearest_first(self._suitable[verb, subject])

    def nearest_first(self, nodes: Iterable[int]) -> list[int]:
        scene = self.scene
        room = scene.room(scene.agent)
        here = () if room is None else scene.sources("INSIDE", room)
        ranks = scene.held(), self.needed, scene.targets(scene.agent, "CLOSE"), here
        rank = {node: place for place in (3, 2, 1, 0) for node in ranks[place]}
        return sorted(nodes, key=lambda node: rank.get(node, len(ranks)))

    def achievers(self, act: Act, violation: Violation) -> Iterator[Sequence[Act]]:
        """Yield steps that would meet a violated precondition, the best first."""
        scene, (condition, node) = self.scene, violation
        match condition.test:
            case Test.SEEN:
                if act.verb in _NEEDS_IT_HELD and act.ids[0] not in scene.held():
                    yield [Act("GRAB", act.ids[:1])]  # before walking to where it goes
                yield [Act("FIND" if scene.is_near(node) else "WALK", (node,))]
            case Test.EXPOSED | Test.NOT_SHUT_IN | Test.DOORS_OPEN:
                find = scene.barrier if condition.test == Test.DOORS_OPEN else scene.enclosure
                if (closed := find(node)) is not None:
                    yield [Act("OPEN", (closed,))]
            case Test.FREE_HAND:
                yield from self._plans_to_free_a_hand()
            case Test.HOLDS_ANYTHING:
                yield from self._grabs(lambda thing: thing.class_name in _CLOTHS)
                yield from self._grabs(lambda thing: True)
            case Test.HOLDS_KNIFE:
                yield from self._grabs(lambda thing: "knife" in thing.class_name)
            case Test.SEAT_FREE | Test.BED_FREE:
                for load in scene.sources("ON", node):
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
            case Test.NO_ORIGIN if node in scene.held():
                yield [Act("DROP", (node,))]
            case Test.NOT_ON_X if node != act.ids[0]:
                yield [Act("GRAB", (node,)), Act("DROP", (node,))]
            case test if test in _ONE_STEP:
                yield [Act(_ONE_STEP[test], (node,))]

    def _plans_to_free_a_hand(self) -> Iterator[list[Act]]:
        in_use = {node for act in self._pending for node in act.ids}
        nodes, is_cutting = self.scene.start.nodes, self._pending[-1].verb == "CUT"

        def worth(node: int) -> tuple[bool, ...]:
            is_tool = is_cutting and "knife" in nodes[node].class_name
            return is_tool, node in in_use, node in self.needed

        for node in sorted(self.scene.held(), key=worth):
            yield [Act("DROP", (node,))]

    def _grabs(self, is_wanted: Callable[[Node], bool]) -> Iterator[list[Act]]:
        nodes = self.scene.start.nodes
        wanted = (node for node in self.suitable("GRAB") if is_wanted(nodes[node]))
        for node in islice(wanted, MAX_CHOICES):
            yield [Act("GRAB", (node,))]


def tools_for(scene: SceneState, condition: GoalCondition) -> list[int]:
    """Return things that a goal's condition needs but does not name, such as a knife or a bed."""
    resolver, verb = PreconditionResolver(scene, 0), condition.predicates[0]
    if verb in ("SITTING", "LYING", "SLEEP"):
        return resolver.suitable("SIT" if verb == "SITTING" else "LIE")[:MAX_CHOICES]
    if condition.kind != "action":
        return []
    nodes = [] if condition.subjects or not VERBS[verb].arity else resolver.suitable(verb)[:2]
    for precondition in VERBS[verb].conditions:
        if precondition.test in (Test.HOLDS_KNIFE, Test.HOLDS_ANYTHING):
            ways = resolver.achievers(Act(verb), Violation(precondition, scene.agent))
            nodes += [way[0].ids[0] for way in islice(ways, 1)]
    return nodes


def repair(scene: SceneState, acts: Sequence[Act]) -> list[tuple[Act, bool]]:
    """Return a program's steps with the missing ones inserted, and flagged True.

    From a step that nothing helps, the rest is returned as it was. So is the scene.
    """
    start, resolver = scene.mark(), PreconditionResolver(scene, 0)
    last_use = {node: number for number, act in enumerate(acts) for node in act.ids}
    steps: list[tuple[Act, bool]] = []
    for number, act in enumerate(acts):
        mark = scene.mark()
        if scene.attempt(act):
            resolver.tries_left = MAX_REPAIR_TRIES
            resolver.needed = [node for node, last in last_use.items() if last >= number]
            if not resolver.do(act):
                steps += [(rest, False) for rest in acts[number:]]
                break
        steps += [(added, True) for added in scene.history[mark:-1]] + [(act, False)]
    scene.undo(start)
    return steps
