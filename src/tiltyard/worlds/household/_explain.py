"""Failures, changes and rules in words."""

from tiltyard.worlds.household._clauses import Precondition, Test
from tiltyard.worlds.household._graph import Change, Graph, Node
from tiltyard.worlds.household._knowledge import Mask, knowledge_of
from tiltyard.worlds.household._scene import SceneState, Violation
from tiltyard.worlds.household._terms import OPPOSITE
from tiltyard.worlds.household._verbs import VERBS, Act

_BY_REASON = {
    "unbound": "{it} has not been found yet: walk to it or find it first",
    "not_near": "{it} is out of reach: walk to it first",
    "not_facing": "the character is not facing {it}: turn to it first",
    "other_room": "{it} is in another room: walk to it first",
    "not_held": "the character is not holding {it}: grab it first",
    "already_grabbed": "{it} was already grabbed: leave this step out, or put it down first",
    "not_worn": "the character is not wearing {it}: put it on first",
    "hands_empty": "there is nothing to wipe with: grab something first",
    "no_knife": "cutting needs a knife: grab one first",
    "container_closed": "{it} is closed: open it first",
    "no_origin": "{it} has nowhere to go back to: grab it first, or say where to put it",
    "not_seated": "the character is standing: sit or lie down first",
    "still_on": "{it} is on: switch it off first",
    "unplugged": "{it} is unplugged: plug it in first",
    "still_open": "{it} is open, and runs only when closed: close it first",
    "asleep": "the character is asleep: wake up first",
    "awake": "the character is not asleep: leave this step out",
}


def name_of(node: Node) -> str:
    return node.class_name.replace("_", " ")


def explain(scene: SceneState, act: Act, reason: str) -> str:
    """Say why a step fails now, and what to do about it."""
    mark = scene.mark()
    violation = scene.attempt(act)
    scene.undo(mark)
    return reason if violation is None else explain_violation(scene, act, violation)


def explain_by_class(condition: Precondition, verb: str, class_name: str) -> str | None:
    """Explain a failure, unless that needs more than the class of the node that it is about."""
    it = f"the {class_name.replace('_', ' ')}"
    if condition.test == Test.ACCEPTS:
        return None
    if condition.advice:
        return condition.advice.format(it=it, verb=VERBS[verb].spelling)
    if condition.reason == "affordance" and condition.test != Test.NOT_ON_X:
        needs = condition.affordance or "has EATABLE, or bears something that does"
        return f"{VERBS[verb].spelling} does not work with {it}: choose something that {needs}"
    template = _BY_REASON.get(condition.reason)
    return template and template.format(it=it)


def explain_violation(scene: SceneState, act: Act, violation: Violation) -> str:
    (condition, node), nodes = violation, scene.start.nodes

    def the(*ids: int | None) -> str:
        return " and ".join(f"the {name_of(nodes[each])}" for each in ids if each is not None)

    it = the(node)
    match condition.reason:
        case "wrong_state" if condition.test == Test.LACKS_STATE:
            return f"{it} is already {_spoken(condition.states[0])}: leave this step out"
        case "wrong_state":
            needed = condition.states[0]
            was, other = _spoken(needed), _spoken(OPPOSITE[needed])
            if scene.is_in_state(node, OPPOSITE[needed]):
                return f"{it} is already {other}: leave this step out"
            return f"{it} is neither {was} nor {other}: give it the state {needed} in the scene"
        case "affordance" if condition.test == Test.NOT_ON_X:
            return f"{the(act.ids[0])} cannot go on itself or on its own load: choose another place"
        case "affordance" if condition.test == Test.ACCEPTS:
            thing, place = (knowledge_of(nodes[each]) for each in act.ids)
            is_pourable = act.verb != "POUR" and "SUBSTANCE" in thing.properties
            if is_pourable and "VESSEL" in place.properties and place.accepts(Mask.POURS_IN, thing):
                return f"{the(act.ids[0])} does not go in {it} with its packaging: pour it instead"
            return condition.advice.format(it=it, x=the(act.ids[0]))
        case "switched_off":
            if "PERIPHERAL" in knowledge_of(nodes[node]).properties:
                return f"{it} needs a running computer: switch one on in this room first"
            is_on = scene.is_in_state(node, "ON")
            return f"{it} is unplugged: plug it in" if is_on else f"{it} is off: switch it on first"
        case "no_path":
            for roomless in (node, scene.agent):
                if scene.room(roomless) is None:
                    return f"{the(roomless)} is in no room: put it INSIDE one in the scene"
            fix = "add one to the scene, with a BETWEEN edge to each of its rooms"
            if len(scene.arrays.passages) == 0:
                fix = (
                    "the scene has no BETWEEN edges, like those of Unity 2.x, so use the dialect v2"
                )
            return f"no door leads to {the(scene.room(node))}: {fix}"
        case "hands_full":
            return f"both hands are full, with {the(*scene.held())}: put something down first"
        case "enclosed":
            enclosure = the(scene.enclosure(node))
            return f"{it} is inside {enclosure}, which is closed: open that first"
        case "occupied":
            load = the(*scene.sources("ON", node)[:4])
            return f"{it} is taken, by {load}: clear it first, or choose another seat"
        case "door_closed":
            door = scene.barrier(node)
            fix = "walk to it and open it first"
            return f"{the(door)} ({door}) on the way to {it} is closed: {fix}"
        case "seated":
            is_lying = scene.is_in_state(scene.agent, "LYING")
            return f"the character is {'lying' if is_lying else 'sitting'}: stand up first"
    return explain_by_class(condition, act.verb, nodes[node].class_name) or condition.reason


def _spoken(state: str) -> str:
    return state.lower().replace("_", " ")


def describe_change(graph: Graph, change: Change) -> list[str]:
    """Describe a step's effect. The many CLOSE edges are only counted."""

    def name(node: int) -> str:
        return f"{graph.nodes[node].class_name} ({node})"

    lines = [
        f"{name(node)} is now {', '.join(sorted(states)) or 'in no state'}"
        for node, states in change.states.items()
    ]
    close = []
    for sign, edges in ("+", change.added), ("-", change.removed):
        lines += [f"{sign} {name(a)} {how} {name(b)}" for a, how, b in edges if how != "CLOSE"]
        if count := sum(how == "CLOSE" for _, how, _ in edges):
            close.append(f"{sign}{count}")
    return lines + [f"{' '.join(close)} CLOSE edges"] * bool(close)
