"""Which rules a scene gets when nobody chooses."""

from tiltyard.worlds.household._graph import Graph
from tiltyard.worlds.household._terms import PASSAGE_CLASSES


def default_dialect(graph: Graph) -> str:
    """Return `strict` for our apartments, and else the rules of the graph's VirtualHome release."""
    if _is_ours(graph):
        return "strict"
    return "v2" if _is_from_unity_2(graph) else "v1"


def _is_ours(graph: Graph) -> bool:
    """Go by what survives a setup, a run and a dataset build, shipped or generated.

    Each of our rooms has one floor, with a box and no Unity prefab. VirtualHome's have many tiles,
    which may have lost their prefabs' names, or got boxes from the client.
    """
    nodes = graph.nodes.values()
    floors = [node for node in nodes if node.class_name == "floor" and node.bounding_box]
    is_one_each = 0 < len(floors) <= sum(node.is_room for node in nodes)
    is_laid = is_one_each and all(floor.category == "Floors" for floor in floors)
    return is_laid and not any(node.prefab_name for node in nodes)


def _is_from_unity_2(graph: Graph) -> bool:
    """Go by what v1 cannot run: SITTING edges, no BETWEEN edges, or contents in no room."""
    relations, nodes = {relation for _, relation, _ in graph.edges}, graph.nodes.values()
    is_built = any(node.class_name in PASSAGE_CLASSES or node.prefab_name for node in nodes)
    had_between = is_built or sum(node.is_room for node in nodes) > 1  # in earlier releases
    lacks_between = had_between and "BETWEEN" not in relations
    return "SITTING" in relations or lacks_between or _has_roomless_contents(graph)


def _has_roomless_contents(graph: Graph) -> bool:
    nodes, inside = graph.nodes, [(a, b) for a, how, b in graph.edges if how == "INSIDE"]
    in_a_room = {node for node, place in inside if nodes[place].is_room}
    return any(nodes[node].prefab_name and node not in in_a_room for node, _ in inside)
