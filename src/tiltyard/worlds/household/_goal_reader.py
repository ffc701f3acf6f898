"""Reading goals: sentences, or the records of the Embodied Agent Interface (EAI)."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError, Problem, check_keys, suggest
from tiltyard.worlds.household._catalogue import Catalogue
from tiltyard.worlds.household._goal import Goal, Requirement
from tiltyard.worlds.household._graph import Graph
from tiltyard.worlds.household._graph_reader import lower_keys
from tiltyard.worlds.household._sentences import (
    GOAL_RELATIONS,
    Sentence,
    nodes_named,
    read_sentence,
    split_name,
)
from tiltyard.worlds.household._terms import STATES, class_spelling
from tiltyard.worlds.household._verbs import VERBS

MAX_CONDITIONS = 200

_LISTS = ("goal", "states", "relations", "nodes", "edges", "actions")
_RECORD_KEYS = ("id", "class_name", "state", "from_id", "relation_type", "to_id")


def read_goal(
    data: Any,
    graph: Graph,
    catalogue: Catalogue,
    path: Path | str | None = None,
    line_of: Callable[[Any], int | None] = lambda item: None,
) -> Goal:
    """Read a list of conditions, or a mapping of such lists. `line_of` locates parts of `data`."""
    conditions, problems = [], []
    try:
        items = list(_items(data, line_of))
        if len(items) > MAX_CONDITIONS:
            raise InputError(f"the goal is over the limit of {MAX_CONDITIONS} conditions.")
    except InputError as error:
        found = (Problem(p.message, path, p.line or line_of(data)) for p in error.problems)
        raise InputError(*found) from None
    for item in items:
        try:
            conditions.append(_requirement(_sentence(item), graph, catalogue))
        except InputError as error:
            problems.append(Problem(f"in the goal, {error}", path, line_of(item)))
    if problems:
        raise InputError(*problems)
    return Goal(tuple(conditions))


def _items(data: Any, line_of: Callable[[Any], int | None]) -> Iterator[Any]:
    if isinstance(data, dict):
        data = lower_keys(data).get("vh_goal", data)
    if not isinstance(data, dict) or lower_keys(data).keys() & _RECORD_KEYS:
        data = {"goal": data}
    check_keys(data, (*_LISTS, "vh_goal"), line_of=line_of, allows_others=False)
    for listed in data.values():
        yield from listed if isinstance(listed, list) else [] if listed is None else [listed]


def _sentence(item: Any) -> Sentence:
    if not isinstance(item, dict):
        return read_sentence(item)
    check_keys(item, _RECORD_KEYS)
    item = {key: value for key, value in lower_keys(item).items() if value is not None}
    if item.keys() >= {"state", "relation_type"}:
        raise InputError("a condition has a state and a relation_type. Write them as two.")
    if "state" in item and item.keys() & {"id", "class_name"}:
        name = f"{item.get('class_name', '')} {item.get('id', '')}".strip().lower()
        return Sentence(name, (_known(item["state"], "state", STATES),))
    if item.keys() >= {"from_id", "relation_type", "to_id"}:
        relation = _known(item["relation_type"], "relation", GOAL_RELATIONS)
        return Sentence(str(item["from_id"]), (relation,), str(item["to_id"]))
    raise InputError("a condition needs id and state, or from_id, relation_type and to_id.")


def _known(value: Any, kind: str, known: tuple[str, ...]) -> str:
    word = class_spelling(str(value)).upper()
    if word not in known:
        raise InputError(f"there is no {kind} {word!r:.60}. {suggest(word, known)}")
    return word


def _requirement(sentence: Sentence, graph: Graph, catalogue: Catalogue) -> Requirement:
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
    return Requirement(
        kind="action" if sentence.is_action else "relation" if targets else "state",
        text=str(sentence._replace(subject=subject, target=target)),
        predicates=sentence.predicates,
        subjects=subjects,
        targets=targets,
    )
