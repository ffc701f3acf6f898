"""Goals: states and relations that hold at the end, and actions that occur on the way.

They are read from sentences such as `milk INSIDE fridge`, `lamp ON` and `DRINK|EAT milk`, in any
letter case, or from the records of the Embodied Agent Interface (EAI).
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from tiltyard.core._errors import InputError, suggest
from tiltyard.core._fields import FieldReader, check_fields, match_name
from tiltyard.worlds.household._catalogue import Catalogue, squeezed
from tiltyard.worlds.household._graph import Graph, known_word
from tiltyard.worlds.household._terms import AGENT_CLASS, RELATIONS, STATES, class_spelling
from tiltyard.worlds.household._verbs import VERBS, Act

if TYPE_CHECKING:
    from tiltyard.worlds.household._scene import SceneState


MAX_SENTENCE_LENGTH, MAX_CONDITIONS = 500, 200
NO_CONDITIONS = ()  # a goal that is empty on purpose, unlike an empty list
GOAL_RELATIONS = (*(relation for relation in RELATIONS if relation != "SITTING"), "HOLDS")

_SYNONYMS = {"IN": "INSIDE", "UNPLUGGED": "PLUGGED_OUT"}
_NAME = re.compile(r"<?(.*?)>?(?:[ .(]*(?<!\w)(\d{1,18})\)?)?", re.DOTALL)
_THEN = re.compile(r"\s*+then\s++", re.IGNORECASE)
_FORMS = "Write it like `lamp ON`, `milk INSIDE fridge` or `DRINK milk`."
_LISTS = ("goal", "states", "relations", "nodes", "edges", "actions")
_RECORD_KEYS = ("id", "class_name", "state", "from_id", "relation_type", "to_id")


@dataclass(frozen=True, slots=True, kw_only=True)
class GoalCondition:
    """One part of a goal. Any of its subjects, predicates and targets will do."""

    kind: Literal["state", "relation", "action"]
    text: str
    predicates: tuple[str, ...]  # one state, one relation, or verbs
    subjects: tuple[int, ...] = ()  # for an action, its first argument; none means anything
    targets: tuple[int, ...] = ()
    follows: tuple["GoalCondition", ...] = ()  # actions that must come first, in this order

    def is_met(self, scene: "SceneState") -> bool:
        predicate = self.predicates[0]
        if len(self.subjects) == len(self.targets) == 1:  # the usual case, and a planner's hot spot
            return scene.is_related(self.subjects[0], predicate, self.targets[0])
        if self.kind == "state":
            return any(scene.is_in_state(node, predicate) for node in self.subjects)
        if self.kind == "relation":
            pairs = ((node, target) for node in self.subjects for target in self.targets)
            return any(scene.is_related(node, predicate, target) for node, target in pairs)
        steps = chain(scene.past, scene.history)  # each action is sought after the one before
        return all(any(map(action._is_done_by, steps)) for action in (*self.follows, self))

    def _is_done_by(self, act: Act) -> bool:
        return act.verb in self.predicates and (
            not self.subjects or (bool(act.ids) and act.ids[0] in self.subjects)
        )


@dataclass(frozen=True, slots=True)
class Goal:
    conditions: tuple[GoalCondition, ...]

    def met(self, scene: "SceneState") -> list[bool]:
        return [condition.is_met(scene) for condition in self.conditions]

    def is_met(self, scene: "SceneState") -> bool:
        return all(condition.is_met(scene) for condition in self.conditions)

    def nodes(self) -> list[int]:
        """Return all that the goal names, each once."""
        return [*dict.fromkeys(n for c in self.conditions for n in (*c.subjects, *c.targets))]


class Sentence(NamedTuple):
    subject: str  # empty for an action on anything
    predicates: tuple[str, ...]
    target: str = ""
    is_action: bool = False

    def __str__(self) -> str:
        predicate = "|".join(self.predicates)
        words = (predicate, self.subject) if self.is_action else (self.subject, predicate)
        return " ".join(word for word in (*words, self.target) if word)


def read_sentence(written: Any) -> Sentence:
    """Read text, or a list of words."""
    text = " ".join(map(str, written)) if isinstance(written, list) else str(written)
    if len(text) > MAX_SENTENCE_LENGTH:
        raise InputError(f"a sentence is over the limit of {MAX_SENTENCE_LENGTH} characters.")
    text = re.sub(r"\s*\|\s*", "|", re.sub(r"(?i)\bplugged\s+(in|out)\b", r"plugged_\1", text))
    words = text.replace(",", " ").split()
    for place, word in enumerate(words[1:], 1):
        predicate = _SYNONYMS.get(word.upper(), word.upper())
        subject, target = (" ".join(part).lower() for part in (words[:place], words[place + 1 :]))
        if predicate in (GOAL_RELATIONS if target else STATES):
            return Sentence(subject, (predicate,), target)
    verbs = re.sub(r"[_\[\]]", "", words[0]).upper().split("|") if words else [""]
    if verbs[0] in VERBS:
        for verb in verbs:
            if verb not in VERBS:
                raise InputError(f"there is no verb {verb!r:.60}. {suggest(verb, VERBS)}")
        return Sentence(" ".join(words[1:]).lower(), tuple(dict.fromkeys(verbs)), is_action=True)
    fix = ""
    if len(words) in (2, 3):
        fix = suggest(words[1], STATES if len(words) == 2 else GOAL_RELATIONS) + " "
    raise InputError(f"{text!r} has no state, relation or verb. {fix}{_FORMS}")


def split_name(name: str) -> tuple[str, int | None]:
    """Return the class and the id in `cup`, `cup.12`, `<cup> (12)` or `12`."""
    parts = _NAME.fullmatch(name.strip())
    assert parts
    return class_spelling(parts[1]), None if parts[2] is None else int(parts[2])


def nodes_named(name: str, graph: Graph, catalogue: Catalogue) -> tuple[int, ...]:
    """Return the nodes that a name stands for: one if it has an id, else all of its class."""
    class_name, node_id = split_name(name)
    if node_id is None:
        if class_name == AGENT_CLASS:
            return (graph.characters()[0],)
        if found := nodes_of_class(class_name, graph, catalogue):
            return found
        raise InputError(f"the scene {no_such_class(class_name, graph)}")
    node = graph.nodes.get(node_id)
    if node and (not class_name or catalogue.is_same(class_name, node.class_name)):
        return (node_id,)
    cause = f"is a {node.class_name}, not a {class_name}" if node else "is not in the scene"
    ids = ", ".join(map(str, candidates(class_name, graph, catalogue)[:8]))
    fix = f"The ids of that class are {ids}." if ids else "Check the id."
    raise InputError(f"node {node_id} {cause}. {fix}")


def candidates(name: str, graph: Graph, catalogue: Catalogue) -> list[int]:
    """Return the nodes of a class, then those of each class that will do for it.

    Its synonyms count only if the scene lacks the class itself.
    """
    own, others = scene_class(name, graph), catalogue.equivalents.get(name, ())
    if own:
        others = tuple(o for o in others if catalogue.canonical(o) != catalogue.canonical(name))
    classes, nodes = dict.fromkeys((own, *others)), graph.nodes.values()
    if found := [node.id for each in classes if each for node in nodes if node.class_name == each]:
        return found
    same = {each for each in {node.class_name for node in nodes} if catalogue.is_same(name, each)}
    return [node.id for node in nodes if node.class_name in same]


def scene_class(name: str, graph: Graph) -> str | None:
    """Return a class as the scene spells it, if it has it: Unity's `kitchentable` has no blank."""
    classes = {node.class_name for node in graph.nodes.values()}
    if name in classes:
        return name
    plain = squeezed(name)
    return min((each for each in classes if squeezed(each) == plain), default=None)


def no_such_class(name: str, graph: Graph) -> str:
    classes = sorted({node.class_name for node in graph.nodes.values()})
    return f"has no {name}. {suggest(name, classes)}"


def nodes_of_class(class_name: str, graph: Graph, catalogue: Catalogue) -> tuple[int, ...]:
    """Return the nodes of a class, or else of the same class under another name."""
    nodes, canonical = graph.nodes.values(), catalogue.canonical(class_name)
    own = scene_class(class_name, graph)
    exact = tuple(node.id for node in nodes if node.class_name == own)
    return exact or tuple(n.id for n in nodes if catalogue.canonical(n.class_name) == canonical)


def read_goal(
    data: Any, graph: Graph, catalogue: Catalogue, reader: FieldReader | None = None
) -> Goal:
    """Read a list of conditions, or a mapping of such lists. `reader` locates the problems."""
    if data == NO_CONDITIONS:
        return Goal(())
    reader = reader or FieldReader()
    conditions: list[GoalCondition] = []
    items = list(_items(data, reader))
    if len(items) > MAX_CONDITIONS:
        reader.fail(data, f"the goal is over the limit of {MAX_CONDITIONS} conditions.")
    elif not items and not reader.errors:  # 0.1.0 stored a plan without a goal like this
        reader.refuse(data, "the goal is empty. Give a condition, such as `milk INSIDE fridge`.")
    reader.finish()
    for item in items:
        try:
            text = " ".join(map(str, item)) if isinstance(item, list) else item
            then = _THEN.match(text) if isinstance(text, str) else None
            condition = _condition(
                _sentence(text[then.end() :] if then else item), graph, catalogue
            )
            conditions.append(_following(condition, conditions) if then else condition)
        except InputError as error:
            reader.fail(item, f"in the goal, {error}")
    reader.finish()
    return Goal(tuple(conditions))


def _following(action: GoalCondition, earlier: list[GoalCondition]) -> GoalCondition:
    if not (earlier and earlier[-1].kind == action.kind == "action"):
        cause = f"`then {action.text}` is not an action that is listed right after another."
        raise InputError(f"{cause} Leave out `then`.")
    follows = (*earlier[-1].follows, replace(earlier[-1], follows=()))
    return replace(action, text=f"then {action.text}", follows=follows)


def _items(data: Any, reader: FieldReader) -> Iterator[Any]:
    if isinstance(data, dict):
        data = next((data[key] for key in data if match_name(str(key), ["vh_goal"])), data)
    if not isinstance(data, dict) or any(match_name(str(key), _RECORD_KEYS) for key in data):
        data = {"goal": data}
    for listed in reader.fields(data, (*_LISTS, "vh_goal")).values():
        yield from listed if isinstance(listed, list) else [listed]


def _sentence(item: Any) -> Sentence:
    if not isinstance(item, dict):
        return read_sentence(item)
    item = check_fields(item, _RECORD_KEYS, unknown="allow")
    if item.keys() >= {"state", "relation_type"}:
        raise InputError("a condition has a state and a relation_type. Write them as two.")
    if "state" in item and item.keys() & {"id", "class_name"}:
        name = f"{item.get('class_name', '')} {item.get('id', '')}".strip().lower()
        return Sentence(name, (known_word(item["state"], "state", STATES),))
    if item.keys() >= {"from_id", "relation_type", "to_id"}:
        relation = known_word(item["relation_type"], "relation", GOAL_RELATIONS)
        return Sentence(str(item["from_id"]), (relation,), str(item["to_id"]))
    raise InputError("a condition needs id and state, or from_id, relation_type and to_id.")


def _condition(sentence: Sentence, graph: Graph, catalogue: Catalogue) -> GoalCondition:
    def resolve(name: str) -> tuple[tuple[int, ...], str]:
        if not name:
            return (), ""
        nodes = nodes_named(name, graph, catalogue)
        class_name, node_id = graph.nodes[nodes[0]].class_name, split_name(name)[1]
        if node_id is not None:
            return nodes, f"{class_name}.{node_id}"
        # A name that covers several of the scene's classes has to stay, to be read alike again.
        is_one_class = all(graph.nodes[node].class_name == class_name for node in nodes)
        return nodes, class_name if is_one_class else split_name(name)[0]

    (subjects, subject), (targets, target) = resolve(sentence.subject), resolve(sentence.target)
    if sentence.is_action and subjects and not all(VERBS[v].arity for v in sentence.predicates):
        raise InputError(f"{sentence} names an object for a verb that takes none. Leave it out.")
    return GoalCondition(
        kind="action" if sentence.is_action else "relation" if targets else "state",
        text=str(sentence._replace(subject=subject, target=target)),
        predicates=sentence.predicates,
        subjects=subjects,
        targets=targets,
    )
