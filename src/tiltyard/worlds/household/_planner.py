"""Finding a plan: a best-first search whose moves each meet one condition of the goal."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import count, islice, permutations, product

from tiltyard.worlds.household._clauses import Y
from tiltyard.worlds.household._goal import Goal, GoalCondition
from tiltyard.worlds.household._habits import (
    is_never_left,
    is_picked_up_first,
    pouring_use,
    timely,
    undoing,
    verb_to_fill,
)
from tiltyard.worlds.household._knowledge import knowledge_of
from tiltyard.worlds.household._landmarks import Landmarks
from tiltyard.worlds.household._resolver import VERB_FOR_STATE, PreconditionResolver
from tiltyard.worlds.household._scene import SceneState
from tiltyard.worlds.household._verbs import VERBS, Act

DEFAULT_BUDGET = 100_000  # steps tried
MAX_TRIED = 24  # ways to meet one condition from one state
MAX_KEPT = 4  # of those that work
MAX_SIDE_NODES = 8
UNMET_COST = 8  # the steps that an unmet condition is thought to take
# When that fails, a wide search also tries these on the goal's nodes, though they meet nothing.
_SIDE_MOVES = ("WALK", "GRAB", "DROP", "OPEN", "CLOSE", "STANDUP", "PUTBACK", "PUTIN")
_REVERSES = {"CLOSE": "OPEN", "SWITCHOFF": "SWITCHON"}
_OF_FEW_THINGS = ("DRINK", "EAT", "READ", "TYPE", "WATCH", "POUR", "CUT")


def find_plan(
    scene: SceneState, goal: Goal, budget: int | None = None, landmarks: Landmarks | None = None
) -> list[Act] | None:
    """Return steps that reach the goal from the start, none of which can be left out.

    Under `strict`, it keeps the picking up of a thing before its use. The plan need not be the
    shortest, and None does not mean that there is no plan.
    """
    editor = _PlanEditor(scene, goal, landmarks or Landmarks(scene, goal))
    tries = budget or DEFAULT_BUDGET
    resolver = PreconditionResolver(scene, tries // 2)
    resolver.needed = goal.nodes()
    wishes = {condition.predicates[0] for condition in goal.conditions}
    resolver.is_restful = resolver.is_strict and bool(wishes & {"SLEEP", "LYING"})
    plan = _search(resolver, goal, is_wide=False)
    if plan is None:
        resolver.tries_left += tries - tries // 2
        plan = _search(resolver, goal, is_wide=True)
    plan = plan and editor.shortened(plan)
    scene.undo()
    return plan


def tidied(
    scene: SceneState, goal: Goal, plan: list[Act], landmarks: Landmarks | None = None
) -> list[Act]:
    """Under `strict`, add what a person does unasked: uncap cartons, shut things, stop taps.

    An episode ends at its goal, so whatever the last step needs stays open or on.
    """
    if scene.dialect == "strict":
        plan = _PlanEditor(scene, goal, landmarks or Landmarks(scene, goal)).tidied(plan)
        scene.undo()
    return plan


def _search(resolver: PreconditionResolver, goal: Goal, *, is_wide: bool) -> list[Act] | None:
    scene, order = resolver.scene, count()
    queue: list[tuple[int, int, list[Act]]] = [(0, 0, [])]
    known = set()
    while queue and resolver.tries_left > 0:
        plan = heapq.heappop(queue)[2]
        scene.go_to(plan)
        unmet = [condition for condition in goal.conditions if not condition.is_met(scene)]
        if not unmet:
            return plan
        for _ in _moves(resolver, unmet, is_wide=is_wide):
            met = goal.met(scene)
            key = _abstract_state(resolver) if is_wide else scene.state_hash, *met
            if key not in known:
                known.add(key)
                cost = scene.mark() + UNMET_COST * met.count(False)
                heapq.heappush(queue, (cost, -next(order), list(scene.history)))
            scene.undo(len(plan))
    return None


def _moves(
    resolver: PreconditionResolver, unmet: list[GoalCondition], *, is_wide: bool
) -> Iterator[None]:
    """Make each move in turn, and yield for the caller to look at it and undo it."""
    is_habitual = resolver.is_strict and not is_wide
    books = [c.subjects[:1] for c in unmet if c.predicates[0] == "READ" and c.subjects]
    if is_habitual:
        unmet = timely(unmet, resolver.scene)
    actions = [condition for condition in unmet if condition.kind == "action"]
    for condition in unmet:
        if condition in actions[1:] and not is_wide:
            continue  # required actions are done in their given order where possible
        ways = islice(_with_picking_up(resolver, condition, books), None if is_wide else MAX_TRIED)
        # The ways come in a person's order of preference, which counts for more than a step saved.
        has_many_pairs = len(condition.subjects) * len(condition.targets) > 1
        kept = 1 if is_habitual and not has_many_pairs else MAX_KEPT
        yield from islice((None for way in ways if resolver.do_all(way)), kept)
    if is_wide:
        for verb in _SIDE_MOVES:
            for ids in permutations(list(resolver.needed)[:MAX_SIDE_NODES], VERBS[verb].arity):
                if resolver.do(Act(verb, ids)):
                    yield


def _abstract_state(resolver: PreconditionResolver) -> tuple[object, ...]:
    """Describe the goal's nodes only, so that the wide search can tell its detours apart."""
    scene = resolver.scene
    facts = ((scene.support(n), scene.states(n), scene.is_near(n)) for n in resolver.needed)
    return (*facts, *scene.held())


def _with_picking_up(
    resolver: PreconditionResolver, condition: GoalCondition, books: list[tuple[int, ...]]
) -> Iterator[Sequence[Act]]:
    """Yield each way to meet a condition, first with picking up what a person would hold for it."""
    for way in _subplans(resolver, condition):
        if resolver.is_strict and books and way[-1].verb in ("SIT", "LIE"):
            yield [Act("GRAB", books[0]), *way]
        if is_picked_up_first(resolver.scene, way[-1]):
            yield [Act("GRAB", way[-1].ids[-1:]), *way]
        yield way


def _subplans(resolver: PreconditionResolver, condition: GoalCondition) -> Iterator[Sequence[Act]]:
    predicate = condition.predicates[0]
    if condition.kind == "action":
        for verb in condition.predicates:
            yield from _groundings(resolver, verb, condition.subjects)
    elif condition.kind == "relation":
        subjects, targets = map(resolver.nearest_first, (condition.subjects, condition.targets))
        for node, target in product(subjects, targets):
            yield from _plans_to_relate(resolver, node, predicate, target)
            if resolver.scene.is_origin(node, predicate, target):
                yield [Act("PUTOBJBACK", (node,))]
    elif predicate in ("SITTING", "LYING"):
        yield from _groundings(resolver, "SIT" if predicate == "SITTING" else "LIE", ())
    elif predicate == "CLEAN":
        for verb in resolver.cleaning_verbs(condition.subjects[0]):
            yield from _groundings(resolver, verb, condition.subjects)
    elif predicate in VERB_FOR_STATE:
        yield from _groundings(resolver, VERB_FOR_STATE[predicate], condition.subjects)


def _groundings(
    resolver: PreconditionResolver, verb: str, subjects: Sequence[int]
) -> Iterator[Sequence[Act]]:
    arity, nodes = VERBS[verb].arity, resolver.scene.start.nodes
    if arity == 0:
        yield [Act(verb)]
        return
    firsts = resolver.nearest_first(subjects) or _likely_objects(resolver, verb)
    if not resolver.is_strict and verb in ("DRINK", "EAT"):  # these rules allow a sink or a table
        firsts.sort(key=lambda node: not nodes[node].properties & {"EATABLE", "GRABBABLE"})
    for node in firsts:
        if arity == 1:
            yield [Act(verb, (node,))]
        else:
            use = "TABLE" if verb == "PUTBACK" else "STORAGE"
            use = pouring_use(resolver.known(node)) if verb == "POUR" else use
            others = [other for other in resolver.suitable(verb, Y) if other != node]
            seconds = resolver.usual_first(use, others)
            yield from ([Act(verb, (node, other))] for other in islice(seconds, MAX_KEPT))
        if verb == "EAT" and subjects and not resolver.is_strict:
            foods = (f for f in resolver.suitable("GRAB") if "EATABLE" in nodes[f].properties)
            for food in islice(foods, MAX_KEPT):
                yield [Act("PUTBACK", (food, node)), Act(verb, (node,))]


def _likely_objects(resolver: PreconditionResolver, verb: str) -> list[int]:
    """Return the things that a goal may mean by a bare verb, the likeliest first."""
    scene, suitable = resolver.scene, resolver.suitable(verb)
    if not resolver.is_strict:
        return suitable
    results = [state for state, cause in VERB_FOR_STATE.items() if cause == verb]

    def rank(node: int) -> tuple[bool, ...]:
        is_needless = any(scene.is_in_state(node, state) for state in results)
        is_named = node in resolver.needed and verb in _OF_FEW_THINGS
        return scene.start.nodes[node].is_room, is_needless, not is_named

    return sorted(resolver.usual_first("CARRY", suitable) if verb == "GRAB" else suitable, key=rank)


def _plans_to_relate(
    resolver: PreconditionResolver, node: int, relation: str, target: int
) -> Iterator[Sequence[Act]]:
    scene = resolver.scene
    agent, both = scene.agent, (node, target)
    match relation:
        case "HOLDS" | "HOLDS_RH" | "HOLDS_LH":
            yield from _plans_to_hold(resolver, relation, target)
        case "FACING":
            yield [Act("TURNTO", (target,))]
            yield from ([Act("SIT", (seat,))] for seat in scene.sources("FACING", target))
        case "ON" if node == agent:
            verbs = ("LIE", "SIT") if resolver.is_restful else ("SIT", "LIE")
            yield from ([Act(verb, (target,))] for verb in verbs)
        case "ON":
            if target == agent:
                yield [Act("PUTON", (node,))]
            yield [Act("PUTBACK", both)]
        case "INSIDE" if scene.start.nodes[target].is_room:
            walk = Act("WALK", (target,))
            if resolver.is_strict and node != agent and (tables := resolver.tables_in(target)):
                yield [Act("PUTBACK", (node, tables[0]))]
                if "GRABBABLE" in resolver.known(node).properties:
                    return
            yield [walk] if node == agent else [Act("GRAB", (node,)), walk, Act("DROP", (node,))]
            yield [walk, Act("DROP", (node,))]
        case "INSIDE" if resolver.is_strict:
            yield [Act(verb_to_fill(resolver.known(node), resolver.known(target)), both)]
        case "INSIDE":
            is_liquid = "DRINKABLE" in scene.start.nodes[node].properties
            yield from ([Act(verb, both)] for verb in ["POUR", "PUTIN"][:: 1 if is_liquid else -1])
        case "CLOSE" if agent in both:
            other = target if node == agent else node
            yield from ([Act(verb, (other,))] for verb in ("WALK", "FIND", "GRAB"))
        case "CLOSE":
            for verb, pair in product(("PUTBACK", "PUTIN"), (both, both[::-1])):
                yield [Act(verb, pair)]


def _plans_to_hold(resolver: PreconditionResolver, hand: str, node: int) -> Iterator[Sequence[Act]]:
    """Grab fills the right hand first, so the left one needs the right to be busy."""
    scene, grab = resolver.scene, Act("GRAB", (node,))
    in_the_way = scene.targets(scene.agent, hand) if hand != "HOLDS" else []
    unwanted = (held for held in scene.held() if held in (*in_the_way, node))
    drops = [act for held in unwanted for act in next(resolver.ways_to_put_down(held))]
    yield [*drops, grab]
    if hand == "HOLDS_LH":
        others = (other for other in resolver.suitable("GRAB") if other != node)
        for other in islice(others, MAX_KEPT):
            yield [*drops, Act("GRAB", (other,)), grab]


class _PlanEditor:
    """Leaves steps out of a plan or adds some, wherever the goal is then still reached."""

    def __init__(self, scene: SceneState, goal: Goal, landmarks: Landmarks) -> None:
        self._scene, self._goal, self._landmarks = scene, goal, landmarks

    def shortened(self, plan: list[Act]) -> list[Act]:
        """Leave out each step that can go, with those that then fail."""
        plan = self._as_far_as_goal([], plan) or plan
        for _ in range(2):  # one removal can free an earlier step
            place, length = 0, len(plan)
            while place < len(plan):
                kept, rest = plan[:place], plan[place + 1 :]
                is_needed = self._landmarks.needs(plan[place], kept + rest)
                if not is_needed and (shorter := self._as_far_as_goal(kept, rest)):
                    plan = shorter
                else:
                    place += 1
            if len(plan) == length:
                break
        return plan

    def tidied(self, plan: list[Act]) -> list[Act]:
        scene, place = self._scene, 0
        while place < len(plan):
            kept, rest = plan[:place], plan[place:]
            for step, redo in self._tidying_steps(kept, rest[0]):
                scene.go_to(kept)
                if scene.attempt(step):
                    continue
                if tidy := self._as_far_as_goal([*kept, step], rest, redo):
                    plan = tidy
                    break
            place += 1
        for place in reversed(range(len(plan) - 1)):  # a walk back to shut something is now idle
            if plan[place].verb == plan[place + 1].verb == "WALK":
                plan = self._as_far_as_goal(plan[:place], plan[place + 1 :]) or plan
        return plan

    def _tidying_steps(self, done: list[Act], coming: Act) -> Iterator[tuple[Act, Act | None]]:
        """Yield steps that may go before the coming one, each with the step that may reverse it."""
        scene, pending = self._scene, {}
        for act in done:
            if act.verb in ("OPEN", "SWITCHON"):
                pending[act] = True
            elif (
                act.verb in _REVERSES and (earlier := Act(_REVERSES[act.verb], act.ids)) in pending
            ):
                pending[earlier] = False
        for act, is_pending in pending.items():
            if is_pending and (step := undoing(scene, act)):
                is_left = coming.verb == "WALK" and is_never_left(scene, act.ids[0])
                yield step, act if is_left else None
        if coming.verb in ("POUR", "DRINK", "EAT"):
            carton = coming.ids[:1]
            if "CARTON" in knowledge_of(scene.start.nodes[carton[0]]).properties:
                yield Act("OPEN", carton), None

    def _as_far_as_goal(
        self, kept: list[Act], rest: list[Act], redo: Act | None = None
    ) -> list[Act] | None:
        """Take the kept steps, then those of the rest that work, if need be after `redo`."""
        scene = self._scene
        scene.go_to(kept)
        if kept and self._goal.is_met(scene):
            return kept
        for place, act in enumerate(rest, 1):
            mark = scene.mark()
            if not is_picked_up_first(scene, act):
                may_redo = scene.attempt(act) and redo and act != undoing(scene, redo)
                if redo and may_redo and any(map(scene.attempt, (redo, act))):
                    scene.undo(mark)
            if scene.mark() == mark:
                if self._landmarks.needs(act, scene.history + rest[place:]):
                    break
            elif self._goal.is_met(scene):
                return list(scene.history)
        return None
