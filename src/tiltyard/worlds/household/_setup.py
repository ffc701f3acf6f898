"""The edits that a task makes to its scene before the first step."""

from contextlib import suppress

from msgspec.structs import replace

from tiltyard.core._errors import InputError
from tiltyard.worlds.household._catalogue import Catalogue
from tiltyard.worlds.household._goal import (
    Sentence,
    nodes_named,
    nodes_of_class,
    read_sentence,
    split_name,
)
from tiltyard.worlds.household._graph import Graph
from tiltyard.worlds.household._terms import AGENT_CLASS, HANDS, MAX_NODES, OPPOSITE, ROOM_CATEGORY

FIRST_NEW_ID = 1000


def apply_setup(graph: Graph, sentence: Sentence, catalogue: Catalogue) -> None:
    """Make a sentence true. A state is set on every node of a class, a relation on the first."""
    predicate = sentence.predicates[0]
    if sentence.is_action or predicate == "BETWEEN":
        raise InputError(f"{sentence} cannot be set up. Give a state, or where something is.")
    subjects = _find_or_create(graph, sentence.subject, catalogue)
    if not sentence.target:
        for node in map(graph.nodes.__getitem__, subjects):
            states = node.states - {OPPOSITE.get(predicate)} | {predicate}
            graph.nodes[node.id] = replace(node, states=states)
        return
    node_id, target = subjects[0], _find_or_create(graph, sentence.target, catalogue)[0]
    if predicate == "FACING":
        graph.edges.add((node_id, predicate, target))
    elif predicate == "CLOSE":
        _link(graph, node_id, target)
    elif predicate.startswith("HOLDS"):
        _hand_over(graph, node_id, HANDS if predicate == "HOLDS" else (predicate,), target)
    else:
        _place(graph, node_id, predicate, target)


def plain_setup(scene: Graph, edits: list[str], result: Graph, catalogue: Catalogue) -> list[str]:
    """Spell the edits that turn `scene` into `result` in one way, as far as the result allows.

    Classes have the scene's names, edits that change nothing are left out, and the rest are
    sorted, with the character's last.
    """

    def plain_name(name: str) -> str:
        if not name:
            return name
        nodes = nodes_named(name, result, catalogue)
        class_name = result.nodes[nodes[0]].class_name
        is_all = nodes == nodes_of_class(class_name, result, catalogue)
        return class_name if is_all else f"{class_name}.{nodes[0]}"

    def gives_result(sentences: list[Sentence]) -> bool:
        graph = scene.copy()
        for sentence in sentences:
            apply_setup(graph, sentence, catalogue)
        return graph == result and list(graph.nodes) == list(result.nodes)

    with suppress(InputError):
        graph, plain = scene.copy(), []
        for sentence in map(read_sentence, edits):
            before = graph.copy()
            apply_setup(graph, sentence, catalogue)
            if graph != before:
                names = plain_name(sentence.subject), plain_name(sentence.target)
                plain.append(sentence._replace(subject=names[0], target=names[1]))
        ordered = sorted(plain, key=lambda sentence: (sentence.subject == AGENT_CLASS, sentence))
        for sentences in ordered, plain:
            with suppress(InputError):
                if (texts := list(map(str, sentences))) == edits or gives_result(sentences):
                    return texts
    return edits


def _find_or_create(graph: Graph, name: str, catalogue: Catalogue) -> tuple[int, ...]:
    class_name, node_id = split_name(name)
    if node_id is None:
        is_there = bool(nodes_of_class(class_name, graph, catalogue))
    else:
        is_there = node_id in graph.nodes
    canonical = catalogue.canonical(class_name)
    is_room = catalogue.categories.get(canonical) == ROOM_CATEGORY
    if is_there or is_room or class_name in ("", AGENT_CLASS):
        return nodes_named(name, graph, catalogue)
    if len(graph.nodes) == MAX_NODES:
        raise InputError(f"the scene is at the limit of {MAX_NODES:,} nodes. Trim it.")
    if node_id is None:
        node_id = max(FIRST_NEW_ID, max(graph.nodes) + 1)
    graph.nodes[node_id] = catalogue.new_node(node_id, canonical)
    for place in catalogue.places.get(canonical, ()):
        if destinations := nodes_of_class(place.destination, graph, catalogue):
            _place(graph, node_id, place.relation, destinations[0])
            break
    else:
        _bring(graph, {node_id}, graph.characters()[0])
    return (node_id,)


def _hand_over(graph: Graph, holder: int, hands: tuple[str, ...], node: int) -> None:
    busy = {how for start, how, end in graph.edges if start == holder and end != node}
    hand = next((hand for hand in hands if hand not in busy), None)
    if hand is None or graph.nodes[holder].class_name != AGENT_CLASS:
        raise InputError(f"no hand is free for {graph.nodes[node]}. A character holds two things.")
    _place(graph, node, "CLOSE", holder)
    graph.edges.add((holder, hand, node))


def _place(graph: Graph, node: int, relation: str, target: int) -> None:
    load = _with_load(graph, node)
    if target in load or graph.nodes[node].is_room:
        raise InputError(f"{graph.nodes[node]} cannot go to {graph.nodes[target]}. Swap the two.")
    graph.edges -= {e for e in graph.edges if (e[0] in load) != (e[2] in load)}
    _bring(graph, load, target)
    if not graph.nodes[target].is_room:
        graph.edges.add((node, relation, target))
        _link(graph, node, target)


def _with_load(graph: Graph, node: int) -> set[int]:
    """Return a node with all that lies on or in it, or that it holds."""
    borne = [(end, start) for start, how, end in graph.edges if how in ("ON", "INSIDE")]
    borne += [(start, end) for start, how, end in graph.edges if how in HANDS]
    load = {node}
    while more := {thing for bearer, thing in borne if bearer in load} - load:
        load |= more
    return load


def _bring(graph: Graph, nodes: set[int], target: int) -> None:
    """Put nodes in the target's room."""
    around = sorted(end for start, how, end in graph.edges if (start, how) == (target, "INSIDE"))
    for room in [each for each in (target, *around) if graph.nodes[each].is_room][:1]:
        graph.edges.update((node, "INSIDE", room) for node in nodes)


def _link(graph: Graph, a: int, b: int) -> None:
    graph.edges.update([(a, "CLOSE", b), (b, "CLOSE", a)])
