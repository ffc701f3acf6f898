"""Sentences such as `milk INSIDE fridge`, `lamp ON` and `DRINK|EAT milk`, in any letter case."""

import re
from typing import Any, NamedTuple

from tiltyard.core._errors import InputError, suggest
from tiltyard.worlds.household._binding import candidates, no_such_class
from tiltyard.worlds.household._catalogue import Catalogue
from tiltyard.worlds.household._graph import Graph
from tiltyard.worlds.household._terms import AGENT_CLASS, RELATIONS, STATES, class_spelling
from tiltyard.worlds.household._verbs import VERBS

MAX_SENTENCE_LENGTH = 500
GOAL_RELATIONS = (*(relation for relation in RELATIONS if relation != "SITTING"), "HOLDS")

_SYNONYMS = {"IN": "INSIDE", "UNPLUGGED": "PLUGGED_OUT"}
_NAME = re.compile(r"<?(.*?)>?(?:[ .(]*(?<!\w)(\d{1,18})\)?)?", re.DOTALL)
_FORMS = "Write it like `lamp ON`, `milk INSIDE fridge` or `DRINK milk`."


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
    if words and _verb(words[0].partition("|")[0]) in VERBS:
        return Sentence(" ".join(words[1:]).lower(), read_verbs(words[0]), is_action=True)
    fix = ""
    if len(words) in (2, 3):
        fix = suggest(words[1], STATES if len(words) == 2 else GOAL_RELATIONS) + " "
    raise InputError(f"{text!r} has no state, relation or verb. {fix}{_FORMS}")


def read_verbs(text: str) -> tuple[str, ...]:
    verbs = tuple(dict.fromkeys(map(_verb, text.split("|"))))
    for verb in verbs:
        if verb not in VERBS:
            raise InputError(f"there is no verb {verb!r:.60}. {suggest(verb, VERBS)}")
    return verbs


def _verb(word: str) -> str:
    return re.sub(r"[\s_\[\]]", "", word).upper()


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


def nodes_of_class(class_name: str, graph: Graph, catalogue: Catalogue) -> tuple[int, ...]:
    """Return the nodes of a class, or else of the same class under another name."""
    nodes, canonical = graph.nodes.values(), catalogue.canonical(class_name)
    exact = tuple(node.id for node in nodes if node.class_name == class_name)
    return exact or tuple(n.id for n in nodes if catalogue.canonical(n.class_name) == canonical)
