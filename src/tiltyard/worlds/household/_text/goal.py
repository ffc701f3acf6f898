"""A goal's conditions by the names of their things, as an instruction states them."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from tiltyard.worlds.household._goal import Goal, GoalCondition, read_sentence, split_name
from tiltyard.worlds.household._text.listing import STATE_WORDS
from tiltyard.worlds.household._text.names import YOU, Names, the
from tiltyard.worlds.household._text.tools import phrase
from tiltyard.worlds.household._verbs import VERBS
from tiltyard.worlds.household._words import word_for

MAX_VERBS = 3  # that are named, of those that would all do

_STATES = STATE_WORDS | {"ON": "switched on", "OFF": "switched off"}
_RELATIONS = {
    "INSIDE": "in {}",
    "CLOSE": "next to {}",
    "HOLDS": "holding {}",
    "HOLDS_RH": "holding {} in the right hand",
    "HOLDS_LH": "holding {} in the left hand",
}


class NamedCondition(NamedTuple):
    """A name without a number stands for any thing of its kind. An empty one is none."""

    kind: Literal["state", "relation", "action"]
    predicates: tuple[str, ...]
    subject: str
    target: str
    follows: bool  # the action before it

    def __str__(self) -> str:
        first = self.predicates[0]
        if self.kind == "action":
            names = [self.subject or "thing", "thing"]
            verbs = (phrase(v, names[: VERBS[v].arity]) for v in self.predicates[:MAX_VERBS])
            return "then " * self.follows + " or ".join(verbs).replace("the thing", "something")
        if self.kind == "state":
            return f"{self.subject} {_STATES.get(first, first.lower().replace('_', ' '))}"
        if (first, self.target) == ("ON", YOU):
            return f"you wearing {the(self.subject)}"
        relation = _RELATIONS.get(first, first.lower() + " {}")
        return f"{self.subject} {relation.format(the(self.target))}"


def pinned_nodes(goal: Goal) -> list[int]:
    """Return the nodes that the goal names by their ids."""
    roles = (role for condition in goal.conditions for role in _roles(condition))
    return [nodes[0] for name, nodes in roles if split_name(name)[1] is not None]


def named_conditions(goal: Goal, names: Names) -> Iterator[NamedCondition]:
    def called(name: str, nodes: tuple[int, ...]) -> str:
        class_name, node_id = split_name(name)
        if node_id is not None:
            return names[node_id]
        words = {names.word(node) for node in nodes}
        return "" if not words else words.pop() if len(words) == 1 else word_for(class_name)

    for each in goal.conditions:
        subject, target = (called(*role) for role in _roles(each))
        yield NamedCondition(each.kind, each.predicates, subject, target, bool(each.follows))


def _roles(condition: GoalCondition) -> list[tuple[str, tuple[int, ...]]]:
    sentence = read_sentence(condition.text.removeprefix("then "))
    return [(sentence.subject, condition.subjects), (sentence.target, condition.targets)]
