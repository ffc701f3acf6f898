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

    VirtualHome's nodes have a bounding box only together with the name of a Unity prefab.
    """
    nodes = graph.nodes.values()
    has_laid_floor = any(node.category == "Floors" and node.bounding_box for node in nodes)
    return has_laid_floor and not any(node.prefab_name for node in nodes)


def _is_from_unity_2(graph: Graph) -> bool:
    """Unity 2.x has SITTING edges, and does not say which rooms a door lies BETWEEN."""
    relations, nodes = {relation for _, relation, _ in graph.edges}, graph.nodes.values()
    is_built = any(node.class_name in PASSAGE_CLASSES or node.prefab_name for node in nodes)
    had_between = is_built or sum(node.is_room for node in nodes) > 1  # in earlier releases
    return "SITTING" in relations or (had_between and "BETWEEN" not in relations)
