"""Backward chaining: the steps that meet a failing step's preconditions, such as opening a door.

Both the repair of programs and the planner rest on these.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice

from tiltyard.worlds.household._clauses import Test, X
from tiltyard.worlds.household._goal import GoalCondition
from tiltyard.worlds.household._graph import Node
from tiltyard.worlds.household._habits import is_never_left, storage_of, unusualness
from tiltyard.worlds.household._knowledge import Knowledge, Mask, knowledge_of
from tiltyard.worlds.household._scene import SceneState, Violation
from tiltyard.worlds.household._terms import OPPOSITE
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
MAX_DEPTH = 8  # of preconditions of preconditions
MAX_VIOLATIONS = 40  # that one step may meet, one after another
MAX_CHOICES = 3  # of seats, knives and the like
MAX_REPAIR_TRIES = 2000  # for each step of a program

_CLOTHS = ("rag", "sponge", "towel", "napkin")
_NEEDS_A_TOOL = ("CUT", "WIPE", "SCRUB", "WASH", "RINSE")
_ONE_STEP = {
    Test.NEAR: "WALK",
    Test.SAME_ROOM: "WALK",
    Test.FACES: "TURNTO",
    Test.FACES_FROM_SEAT: "TURNTO",
    Test.HELD: "GRAB",
    Test.HAS_ORIGIN: "GRAB",
    Test.WORN: "PUTON",
    Test.ADMITS: "OPEN",
    Test.UNSEALED: "OPEN",
    Test.BEARS_NOW: "OPEN",
    Test.ORIGIN_ADMITS: "OPEN",
    Test.IN_ROOM: "WALK",
    Test.IN_VIEW: "TURNTO",
    Test.OPERABLE: "WALK",
}
NEEDS_IT_HELD = {
    name for name, verb in VERBS.items() if any(c.test == Test.HELD for c in verb.conditions)
}


class PreconditionResolver:
    """Takes steps, and first whatever they need."""

    def __init__(self, scene: SceneState, tries: int) -> None:
        self.scene = scene
        self.tries_left = tries
        self.needed: Collection[int] = ()  # chosen first, and put down last
        self.is_strict = scene.dialect == "strict"
        self.is_restful = False  # whether to lie rather than sit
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
        """Return the things whose kind suits an argument of a verb, the nearest first.

        Under `strict`, what a person would choose comes before what is merely near.
        """
        nodes = self.nearest_first(self._suiting(verb, subject))
        return self.usual_first(verb, nodes) if subject == X else nodes

    def _suiting(self, verb: str, subject: int) -> list[int]:
        scene = self.scene
        if (verb, subject) not in self._suitable:
            self._suitable[verb, subject] = [
                node.id
                for node in scene.start.nodes.values()
                if node.id != scene.agent
                and _suits(verb, node.class_name, node.properties, subject, scene.dialect)
            ]
        return self._suitable[verb, subject]

    def usual_first(self, use: str, nodes: list[int]) -> list[int]:
        if not self.is_strict:
            return nodes
        return sorted(nodes, key=lambda node: unusualness(use, self.known(node)))

    def known(self, node: int) -> Knowledge:
        return knowledge_of(self.scene.start.nodes[node])

    def having(self, trait: str) -> list[int]:
        """Return the taps or the computers, the likeliest first."""
        scene = self.scene
        nodes = (scene.ids[number] for number in scene.arrays.fixtures.tolist())
        found = self.nearest_first(n for n in nodes if trait in self.known(n).properties)
        return self.usual_first(trait, found)

    def tools(self, node: int, mask: int) -> list[int]:
        """Return a few things with which to cut, wipe or scrub a node."""
        thing = self.known(node)
        things = self._suiting("GRAB", X)
        tools = self.nearest_first(
            n for n in things if n != node and thing.accepts(mask, self.known(n))
        )
        use = "KNIFE" if mask == Mask.CUT_BY else "MOP" if thing.class_name == "floor" else "CLOTH"
        use = "TOWEL" if use == "CLOTH" and "BODY_PART" in thing.properties else use
        return self.usual_first(use, tools)[:MAX_CHOICES]

    def cleaning_verbs(self, node: int) -> tuple[str, ...]:
        """Return the verbs that would make a node CLEAN, the usual one first."""
        if not self.is_strict:
            return ("WASH",)
        has = self.known(node).properties
        is_washed = "WASHABLE" in has and has & {"GRABBABLE", "BODY_PART"}
        return ("WASH", "WIPE") if is_washed else ("WIPE", "WASH")

    def ways_to_put_down(self, node: int) -> Iterator[list[Act]]:
        """A person uses a table of this room, where VirtualHome's programs let things fall."""
        scene = self.scene
        if self.is_strict:
            room = scene.room(scene.agent)
            for table in self.tables_in(room)[:1]:
                yield [Act("PUTBACK", (node, table))]
        yield [Act("DROP", (node,))]

    def tables_in(self, room: int | None) -> list[int]:
        here = [] if room is None else self.scene.sources("INSIDE", room)
        tables = [node for node in here if not unusualness("TABLE", self.known(node))]
        return sorted(tables, key=lambda node: not self.scene.is_near(node))

    def nearest_first(self, nodes: Iterable[int]) -> list[int]:
        scene, nodes = self.scene, list(nodes)
        if len(nodes) < 2:
            return nodes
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
                if act.verb in NEEDS_IT_HELD and act.ids[0] not in scene.held():
                    yield [Act("GRAB", act.ids[:1])]  # before walking to where it goes
                yield [Act("FIND" if scene.is_near(node) else "WALK", (node,))]
            case Test.EXPOSED | Test.NOT_SHUT_IN | Test.DOORS_OPEN:
                find = scene.barrier if condition.test == Test.DOORS_OPEN else scene.enclosure
                if (closed := find(node)) is not None:
                    yield [Act("OPEN", (closed,))]
            case Test.FREE_HAND | Test.HAND_FOR:
                yield from self._plans_to_free_a_hand()
            case Test.HOLDS_ANYTHING:
                yield from self._grabs(lambda thing: thing.class_name in _CLOTHS)
                yield from self._grabs(lambda thing: True)
            case Test.HOLDS_KNIFE:
                yield from self._grabs(lambda thing: "knife" in thing.class_name)
            case Test.SEAT_FREE | Test.BED_FREE:
                for load in scene.sources("ON", node):
                    if not (self.is_strict and "SOFT" in self.known(load).properties):
                        yield from self._plans_to_move(load)
            case Test.LACKS_STATE if condition.reason == "seated":
                yield [Act("STANDUP")]
            case Test.LACKS_STATE | Test.LACKS_STATE_IF:
                yield [Act(VERB_FOR_STATE[OPPOSITE[condition.states[0]]], (node,))]
            case Test.HAS_STATE | Test.NOT_SEATED_ON if condition.reason == "not_seated":
                for verb in ("SIT", "LIE") if act.verb == "STANDUP" else ("LIE", "SIT"):
                    for seat in self.suitable(verb)[:MAX_CHOICES]:
                        yield [Act(verb, (seat,))]
            case Test.HAS_STATE:
                yield [Act(VERB_FOR_STATE[condition.states[0]], (node,))]
            case Test.NO_ORIGIN if node in scene.held():
                yield [Act("DROP", (node,))]
            case Test.NOT_ON_X if node != act.ids[0]:
                yield from self._plans_to_move(node)
            case Test.NOT_HELD:
                yield from self.ways_to_put_down(node)
            case test if test in _ONE_STEP:
                if _ONE_STEP[test] == "WALK":
                    yield from self._walks_to_storage(node)
                yield [Act(_ONE_STEP[test], (node,))]
            case _:
                yield from self._strict_achievers(violation)

    def _strict_achievers(self, violation: Violation) -> Iterator[Sequence[Act]]:
        condition, node = violation
        match condition.test:
            case Test.LACKS_FLAG:
                yield [Act("WAKEUP")]
            case Test.HAS_FLAG:
                yield [Act("SLEEP")]
            case Test.NOT_SEAT:
                yield [Act("STANDUP")]
            case Test.HOLDS_TOOL:
                yield from ([Act("GRAB", (tool,))] for tool in self.tools(node, condition.value))
            case Test.RUNNING_IF:
                is_peripheral = "PERIPHERAL" in self.known(node).properties
                for device in [*self.having("COMPUTER")[: MAX_CHOICES * is_peripheral], node]:
                    is_on = self.scene.is_in_state(device, "ON")
                    yield [Act("PLUGIN" if is_on else "SWITCHON", (device,))]
            case Test.WATERED | Test.SCRUBBED:
                yield from self._plans_to_wet(node, is_water_needed=condition.test == Test.WATERED)
            case Test.HAS_DRINK | Test.HAS_CONTENTS:
                if poured := self.scene.sources("INSIDE", node):
                    yield [Act("WASH", (node,))]
                yield from self._plans_to_run_water()
                drinks = (n for n in self.suitable("POUR") if "drink" in self.known(n).kinds)
                for drink in islice(drinks, 0 if poured else MAX_CHOICES):
                    yield [Act("POUR", (drink, node))]
            case Test.HAS_FOOD:
                foods = (n for n in self.suitable("POUR") if "EATABLE" in self.known(n).properties)
                for food in islice(self.usual_first("EAT", list(foods)), MAX_CHOICES):
                    yield [Act("POUR", (food, node))]

    def _walks_to_storage(self, node: int) -> Iterator[list[Act]]:
        """A person walks to the fridge, not to the milk that is shut in it."""
        scene = self.scene
        if self.is_strict and "GRABBABLE" in self.known(node).properties:
            place = storage_of(scene, node)
            if place is None or not is_never_left(scene, place):  # which a proof will have shut
                place = scene.enclosure(node)
            if place is not None and not scene.is_related(scene.agent, "CLOSE", place):
                yield [Act("WALK", (place,))]

    def _plans_to_wet(self, node: int, *, is_water_needed: bool) -> Iterator[list[Act]]:
        """Take a thing to the water, or else the water to it."""
        held, has = self.scene.held(), self.known(node).properties
        if "GRABBABLE" in has and node not in held:
            yield [Act("GRAB", (node,))]
        if not has & {"GRABBABLE", "BODY_PART", "TAP"}:
            for tool in self.tools(node, Mask.SCRUBBED_BY):
                grab = [Act("GRAB", (tool,))] * (tool not in held)
                ways = self._plans_to_run_water(must_switch=True) if is_water_needed else [[]]
                yield from ([*grab, *way] for way in ways)
        yield from self._plans_to_run_water(at=node if "TAP" in has else None)

    def _plans_to_run_water(
        self, *, must_switch: bool = False, at: int | None = None
    ) -> Iterator[list[Act]]:
        scene, taps = self.scene, self.having("TAP")
        if at is not None:
            taps.sort(key=lambda tap: tap != at and not scene.is_related(tap, "CLOSE", at))
        switched = (tap for tap in taps if "HAS_SWITCH" in self.known(tap).properties)
        for tap in islice(switched, MAX_CHOICES):
            if not scene.is_in_state(tap, "ON"):
                yield [Act("SWITCHON", (tap,))]
            else:
                yield [Act("SWITCHOFF" if must_switch else "WALK", (tap,))]

    def _plans_to_move(self, node: int) -> Iterator[list[Act]]:
        yield from ([Act("GRAB", (node,)), *way] for way in self.ways_to_put_down(node))

    def _plans_to_free_a_hand(self) -> Iterator[list[Act]]:
        in_use = {node for act in self._pending for node in act.ids}
        nodes, is_cutting = self.scene.start.nodes, self._pending[-1].verb == "CUT"

        def worth(node: int) -> tuple[bool, ...]:
            is_tool = is_cutting and "knife" in nodes[node].class_name
            if self.is_strict and any(act.verb in _NEEDS_A_TOOL for act in self._pending):
                is_tool = bool(
                    self.known(node).kinds & {"knife", "scissors", "cloth", "brush", "mop"}
                )
            return is_tool, node in in_use, node in self.needed

        for node in sorted(self.scene.held(), key=worth):
            yield from self.ways_to_put_down(node)

    def _grabs(self, is_wanted: Callable[[Node], bool]) -> Iterator[list[Act]]:
        nodes = self.scene.start.nodes
        wanted = (node for node in self.suitable("GRAB") if is_wanted(nodes[node]))
        for node in islice(wanted, MAX_CHOICES):
            yield [Act("GRAB", (node,))]


@lru_cache(maxsize=8192)
def _suits(verb: str, class_name: str, has: frozenset[str], subject: int, dialect: str) -> bool:
    return VERBS[verb].suits(Node(0, class_name, properties=has), subject, dialect)


def tools_for(scene: SceneState, condition: GoalCondition) -> list[int]:
    """Return things that a goal's condition needs but does not name, such as a knife or a bed."""
    resolver, verb = PreconditionResolver(scene, 0), condition.predicates[0]
    if verb in ("SITTING", "LYING", "SLEEP"):
        return resolver.suitable("SIT" if verb == "SITTING" else "LIE")[:MAX_CHOICES]
    if resolver.is_strict and verb == "CLEAN":
        verb = resolver.cleaning_verbs(condition.subjects[0])[0]
    elif condition.kind != "action":
        return []
    nodes = [] if condition.subjects or not VERBS[verb].arity else resolver.suitable(verb)[:2]
    subject = (*condition.subjects, *nodes, scene.agent)[0]
    for precondition in VERBS[verb].conditions_in(scene.dialect):
        test, has = precondition.test, resolver.known(subject).properties
        if test in (Test.HOLDS_KNIFE, Test.HOLDS_ANYTHING, Test.HOLDS_TOOL, Test.RUNNING_IF):
            ways = resolver.achievers(Act(verb), Violation(precondition, subject))
            nodes += [way[0].ids[0] for way in islice(ways, 1)]
        elif test in (Test.WATERED, Test.SCRUBBED) or (test == Test.HAS_DRINK and "VESSEL" in has):
            nodes += resolver.having("TAP")[:2]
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
