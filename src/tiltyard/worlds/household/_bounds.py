"""Arguments, sound from any state, that no number of steps reaches a goal."""

from collections.abc import Sequence
from itertools import combinations, product

from tiltyard.core._task import OUT_OF_TIME, Ending
from tiltyard.worlds.household._clauses import Affordance, Test, X, Y
from tiltyard.worlds.household._explain import name_of
from tiltyard.worlds.household._goal import Goal, GoalCondition
from tiltyard.worlds.household._knowledge import knowledge_of
from tiltyard.worlds.household._resolver import VERB_FOR_STATE
from tiltyard.worlds.household._scene import SceneState
from tiltyard.worlds.household._terms import HANDS, OPPOSITE
from tiltyard.worlds.household._verbs import VERBS

MAX_NAMED = 3  # of the unmet conditions, in an ending
_EXCLUDES = OPPOSITE | {"SITTING": "LYING", "LYING": "SITTING"}


def refute(scene: SceneState, goal: Goal) -> tuple[str, tuple[int, ...]] | None:
    """Return why the goal cannot be reached from here, and the nodes that this is about."""
    for condition in goal.conditions:
        if not condition.is_met(scene) and (cause := _why_never(scene, condition)):
            return f"{condition.text} cannot be met: {cause}", condition.subjects
    for pair in combinations(goal.conditions, 2):
        if _exclude_each_other(scene, *pair) and not all(c.is_met(scene) for c in pair):
            return f"{pair[0].text} and {pair[1].text} exclude each other", pair[0].subjects
    holds = [c for c in goal.conditions if c.predicates[0].startswith("HOLDS")]
    held = {c.targets[0] for c in holds if c.subjects == (scene.agent,) and len(c.targets) == 1}
    if len(held) > 2 and len(scene.held()) < 2:
        return f"{len(held)} things cannot be held in two hands", tuple(sorted(held))
    return None


def ending(
    start: SceneState, end: SceneState, unmet: Sequence[GoalCondition], total: int
) -> Ending:
    """Name the conditions that an episode left unmet, or one that it put out of reach."""
    for condition in unmet:
        cause = _why_never(end, condition) if condition.kind != "action" else None
        if cause and (condition.is_met(start) or not _why_never(start, condition)):
            return Ending(
                "undid a goal for good", True, f"undid {condition.text} for good: {cause}"
            )
    named = ", ".join(condition.text for condition in unmet[:MAX_NAMED])
    more = f" and {len(unmet) - MAX_NAMED} more" * (len(unmet) > MAX_NAMED)
    count = f"{len(unmet)} of {total} goals" if total > 1 else "the goal"
    return Ending(OUT_OF_TIME.cause, False, f"{OUT_OF_TIME} with {count} unmet: {named}{more}")


def _exclude_each_other(scene: SceneState, a: GoalCondition, b: GoalCondition) -> bool:
    if a.kind != b.kind or a.subjects != b.subjects or len(a.subjects) != 1:
        return False
    if a.kind == "state":
        states = {*a.predicates, *b.predicates}
        if scene.dialect == "strict" and "ON" in states:
            has = knowledge_of(scene.start.nodes[a.subjects[0]]).properties
            is_open = "OPEN" in states and has >= {"STARTS_CLOSED", "STAYS_CLOSED"}
            if is_open or ("PLUGGED_OUT" in states and "NEEDS_MAINS" in has):
                return True
        return _EXCLUDES[a.predicates[0]] == b.predicates[0]
    if {*a.predicates, *b.predicates} == set(HANDS):  # only v1 can grab what is held
        return scene.dialect != "v1" and a.targets == b.targets and len(a.targets) == 1
    if a.predicates != b.predicates or a.subjects[0] != scene.agent:
        return False
    # The character is in one room, and each of its hands holds one thing.
    are_rooms = all(scene.start.nodes[node].is_room for node in (*a.targets, *b.targets))
    is_single = a.predicates[0] in (*HANDS, *["INSIDE"] * are_rooms)
    return is_single and set(a.targets).isdisjoint(b.targets)


def _why_never(scene: SceneState, condition: GoalCondition) -> str | None:
    """Say, like the functions below, why what is not so now will never be."""
    subjects, predicate = condition.subjects, condition.predicates[0]
    if condition.kind == "state":
        causes = [_why_no_state(scene, node, predicate) for node in subjects]
    elif condition.kind == "relation":
        pairs = product(subjects, condition.targets)
        causes = [_why_no_relation(scene, node, predicate, target) for node, target in pairs]
    else:
        causes = [_why_no_action(scene, verb, subjects) for verb in condition.predicates]
    return causes[0] if all(causes) else None


def _why_no_state(scene: SceneState, node: int, state: str) -> str | None:
    if state in ("SITTING", "LYING"):
        if node != scene.agent:
            return "only the character can sit or lie"
        return _why_no_action(scene, "SIT" if state == "SITTING" else "LIE", ())
    if state not in VERB_FOR_STATE:
        return f"no verb makes anything {state}"
    cause = _unsuited(scene, VERB_FOR_STATE[state], node)
    if scene.dialect == "strict" and state == "CLEAN":
        around = (knowledge_of(scene.start.nodes[n]) for n in scene.targets(node, "INSIDE"))
        is_in_washer = any("WASHER" in each.properties for each in around)
        return None if is_in_washer else _unsuited(scene, "WIPE", node) and cause
    if scene.dialect == "strict":  # where unplugging switches off
        is_unpluggable = scene.is_in_state(node, "ON") and not _unsuited(scene, "PLUGOUT", node)
        return None if state == "OFF" and is_unpluggable else cause
    if cause:
        return cause
    if state != "CLEAN" and not scene.is_in_state(node, OPPOSITE[state]):
        return f"the {name_of(scene.start.nodes[node])} is neither {state} nor {OPPOSITE[state]}"
    if state == "ON" and scene.is_in_state(node, "PLUGGED_OUT"):
        return _unsuited(scene, "PLUGIN", node)
    return None


def _why_no_relation(scene: SceneState, node: int, relation: str, target: int) -> str | None:
    agent, is_room = scene.agent, scene.start.nodes[target].is_room
    if scene.is_origin(node, relation, target):
        return None
    match relation:
        case "BETWEEN":
            return "no verb changes the doors"
        case "FACING" | "HOLDS" | "HOLDS_RH" | "HOLDS_LH" if node != agent:
            return "only the character turns and grabs"
        case "HOLDS" | "HOLDS_RH" | "HOLDS_LH":
            return _unsuited(scene, "GRAB", target)
        case "ON" if node == agent:
            seat = _unsuited(scene, "LIE", target) and _unsuited(scene, "SIT", target)
            return _fixed(scene, node) and seat
        case "ON" if target != agent:
            cause = _fixed(scene, node) or _unsuited(scene, "PUTBACK", target, Y)
            return cause or _misfit(scene, "PUTBACK", node, target)
        case "INSIDE" if not is_room and scene.dialect == "strict":
            is_substance = "SUBSTANCE" in knowledge_of(scene.start.nodes[node]).properties
            spills = _unsuited(scene, "POUR", target, Y) or _misfit(scene, "POUR", node, target)
            if is_substance and not spills:
                return _fixed(scene, node)
            cause = _fixed(scene, node) or _unsuited(scene, "PUTIN", target, Y)
            return cause or _misfit(scene, "PUTIN", node, target)
        case "INSIDE" if not is_room:
            takes = _unsuited(scene, "POUR", target, Y) and _unsuited(scene, "PUTIN", target, Y)
            return _fixed(scene, node) or takes
        case "ON" | "INSIDE" if node != agent:
            return _fixed(scene, node)
        case "CLOSE" if agent not in (node, target):
            return _fixed(scene, target) and _fixed(scene, node)
    return None


def _why_no_action(scene: SceneState, verb: str, subjects: tuple[int, ...]) -> str | None:
    everything = tuple(scene.start.nodes)
    for subject, nodes in list(enumerate((subjects, ())))[: VERBS[verb].arity]:
        if all(_unsuited(scene, verb, node, subject) for node in nodes or everything):
            nothing = f"nothing in the scene suits {VERBS[verb].spelling}"
            return _unsuited(scene, verb, nodes[0]) if nodes else nothing
    return None


def _unsuited(scene: SceneState, verb: str, node: int, subject: int = X) -> str | None:
    if VERBS[verb].suits(scene.start.nodes[node], subject, scene.dialect):
        return None
    return f"{VERBS[verb].spelling} does not work with the {name_of(scene.start.nodes[node])}"


def _misfit(scene: SceneState, verb: str, node: int, target: int) -> str | None:
    """Say why `strict` never lets a thing be put somewhere."""
    thing, place = scene.start.nodes[node], scene.start.nodes[target]
    for condition in VERBS[verb].conditions_in(scene.dialect):
        if condition.test == Test.NOT_ON_X and node == target:
            return "nothing goes on or in itself"
        is_mask = condition.test == Test.ACCEPTS
        if is_mask and not knowledge_of(place).accepts(condition.value, knowledge_of(thing)):
            names = {"x": f"the {name_of(thing)}", "it": f"the {name_of(place)}"}
            return condition.advice.format(**names).partition(":")[0]
    return None


def _fixed(scene: SceneState, node: int) -> str | None:
    is_body = Affordance(("BODY_PART",)).fits(scene.start.nodes[node], scene.dialect)
    is_worn = scene.is_related(node, "ON", scene.agent)
    if is_body or is_worn or node in scene.held() or not _unsuited(scene, "GRAB", node):
        return None
    return f"the {name_of(scene.start.nodes[node])} cannot be picked up"
