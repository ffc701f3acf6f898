"""Graphs as JSON files, quickly: a state list repeats nearly every node and edge at every step."""

import json
import zlib
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._files import atomic_path
from tiltyard.core._identity import hash_text
from tiltyard.worlds.household._graph import Change, Edge, Graph, Node

_ENCODER = json.JSONEncoder(separators=(",", ":"))
# Our files end in their checksum, written in blanks: a key of ours would trouble readers that
# expect VirtualHome's only.
_BLANKS = bytes.maketrans(b"01", b" \t")
_SIGNATURE_BYTES = 33


class EncodedGraph:
    """The JSON of `Graph.to_json()`, kept in pieces, so that a like graph costs little more."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._node_texts = {node.id: _encode_node(node) for node in graph.nodes.values()}
        self._edges = sorted(graph.edges)
        self._edge_texts = list(map(_encode_edge, self._edges))

    def encode(self, graph: Graph) -> "EncodedGraph":
        """Return another graph's pieces, taking over those that it shares with this one."""
        other, known = self._copy(), self._graph
        other._graph = graph
        other._node_texts = {
            key: self._node_texts[key] if node is known.nodes.get(key) else _encode_node(node)
            for key, node in graph.nodes.items()
        }
        other._edit_edges(known.edges - graph.edges, graph.edges - known.edges)
        return other

    def chunks(self) -> Iterator[bytes]:
        yield b'{"nodes":[%b],"edges":[' % b",".join(self._node_texts.values())
        yield b",".join(self._edge_texts)
        yield b"]}"

    def state_list_chunks(self, changes: Iterable[Change]) -> Iterator[bytes]:
        """Yield the graph before each change and after the last, one at a time."""
        current = self._copy()
        yield b'{"graph_state_list":['
        yield from current.chunks()
        for change in changes:
            current._apply(change)
            yield b","
            yield from current.chunks()
        yield b"]}"

    def pair_chunks(self, changes: Iterable[Change]) -> Iterator[bytes]:
        """Yield the graph before the first change and after the last."""
        final = self._copy()
        for change in changes:
            final._apply(change)
        yield b'{"init_graph":'
        yield from self.chunks()
        yield b',"final_graph":'
        yield from final.chunks()
        yield b"}"

    def _copy(self) -> "EncodedGraph":
        other = copy(self)
        other._node_texts = dict(self._node_texts)
        other._edges, other._edge_texts = self._edges[:], self._edge_texts[:]
        return other

    def _apply(self, change: Change) -> None:
        for node, states in change.states.items():
            self._node_texts[node] = _encode_node(replace(self._graph.nodes[node], states=states))
        self._edit_edges(change.removed, change.added)

    def _edit_edges(self, removed: Iterable[Edge], added: Iterable[Edge]) -> None:
        for edge in removed:
            place = self._place(edge)
            del self._edges[place], self._edge_texts[place]
        for edge in added:
            place = self._place(edge)
            self._edges[place], self._edge_texts[place] = [edge], [_encode_edge(edge)]

    def _place(self, edge: Edge) -> slice:
        """Return where an edge is or, as an empty slice, where it belongs."""
        index = bisect_left(self._edges, edge)
        return slice(index, index + (self._edges[index : index + 1] == [edge]))


def write_state_list(path: Path, graph: Graph, changes: Iterable[Change]) -> None:
    _write(path, EncodedGraph(graph).state_list_chunks(changes))


def write_graph(path: Path, graph: Graph) -> None:
    _write(path, EncodedGraph(graph).chunks())


def graph_hash(graph: Graph) -> str:
    return hash_text(b"".join(EncodedGraph(graph).chunks()).decode())


def check_graph_output(path: Path, in_use: Iterable[Path | str] = ()) -> None:
    """Refuse a file that is in use, one that is not as we wrote it, and another format's name."""
    if path.resolve() in (Path(other).resolve() for other in in_use):
        raise InputError(Problem("the command already uses this file. Name another.", path))
    if path.is_dir():
        raise InputError(Problem("this is a folder. Name another file.", path))
    if path.exists() and not (path.is_file() and _is_ours(path.read_bytes())):
        message = "Tiltyard did not write this, or it was edited since. Name another file."
        raise InputError(Problem(message, path))
    if path.suffix.lower() not in ("", ".json"):
        raise InputError(Problem("a graph is written as JSON. End the name in .json.", path))


def _is_ours(data: bytes) -> bool:
    return not data or data.endswith(_signature(zlib.crc32(data[:-_SIGNATURE_BYTES])))


def _signature(checksum: int) -> bytes:
    return f"{checksum:032b}\n".encode().translate(_BLANKS)


def _write(path: Path, chunks: Iterable[bytes]) -> None:
    check_graph_output(path)
    checksum = 0
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        for chunk in chunks:
            file.write(chunk)
            checksum = zlib.crc32(chunk, checksum)
        file.write(_signature(checksum))


@lru_cache(maxsize=2**14)
def _encode_node(node: Node) -> bytes:
    return _ENCODER.encode(node.to_json()).encode()


def _encode_edge(edge: Edge) -> bytes:
    start, relation, end = edge
    return f'{{"from_id":{start},"relation_type":"{relation}","to_id":{end}}}'.encode()
