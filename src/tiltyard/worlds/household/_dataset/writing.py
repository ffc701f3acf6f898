"""Graphs as JSON files, quickly: a state list repeats nearly every node and edge at every step."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from tiltyard.core._files import atomic_path
from tiltyard.worlds.household._graph import Change, Edge, Graph, Node, edge_to_json


class EncodedGraph:
    """The JSON of `Graph.to_json()`, kept in pieces so that a change encodes only what changed."""

    def __init__(self, graph: Graph) -> None:
        self._nodes = dict(graph.nodes)
        self._node_texts = {node.id: _encode_node(node) for node in graph.nodes.values()}
        self._edges = sorted(graph.edges)
        self._edge_texts = list(map(_encode_edge, self._edges))

    def apply(self, change: Change) -> None:
        for node, states in change.states.items():
            self._node_texts[node] = _encode_node(replace(self._nodes[node], states=states))
        for edge in change.removed:
            place = self._place(edge)
            del self._edges[place], self._edge_texts[place]
        for edge in change.added:
            place = self._place(edge)
            self._edges[place], self._edge_texts[place] = [edge], [_encode_edge(edge)]

    def _place(self, edge: Edge) -> slice:
        """Return where an edge is or, as an empty slice, where it belongs."""
        return slice(bisect_left(self._edges, edge), bisect_right(self._edges, edge))

    def chunks(self) -> Iterator[bytes]:
        yield b'{"nodes": [%b], "edges": [' % b", ".join(self._node_texts.values())
        yield b", ".join(self._edge_texts)
        yield b"]}"


def state_list_chunks(graph: Graph, changes: Iterable[Change]) -> Iterator[bytes]:
    """Yield a state list: the graph before each change and after the last, one at a time."""
    encoded = EncodedGraph(graph)
    yield b'{"graph_state_list": ['
    yield from encoded.chunks()
    for change in changes:
        encoded.apply(change)
        yield b", "
        yield from encoded.chunks()
    yield b"]}"


def graph_pair_chunks(graph: Graph, changes: Iterable[Change]) -> Iterator[bytes]:
    """Yield the graph before the first change and after the last."""
    encoded = EncodedGraph(graph)
    yield b'{"init_graph": '
    yield from encoded.chunks()
    for change in changes:
        encoded.apply(change)
    yield b', "final_graph": '
    yield from encoded.chunks()
    yield b"}"


def write_state_list(path: Path, graph: Graph, changes: Iterable[Change]) -> None:
    _write(path, state_list_chunks(graph, changes))


def write_graph(path: Path, graph: Graph) -> None:
    _write(path, EncodedGraph(graph).chunks())


def _write(path: Path, chunks: Iterable[bytes]) -> None:
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        file.writelines(chunks)


@lru_cache(maxsize=2**14)
def _encode_node(node: Node) -> bytes:
    return json.dumps(node.to_json()).encode()


@lru_cache(maxsize=2**16)
def _encode_edge(edge: Edge) -> bytes:
    return json.dumps(edge_to_json(edge)).encode()
