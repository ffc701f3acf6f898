"""Graphs as JSON files, quickly: a state list repeats nearly every node and edge at every step."""

import json
import zlib
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from copy import copy
from functools import lru_cache, reduce
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO

import numpy as np
from msgspec.structs import replace

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._files import atomic_path, check_ours
from tiltyard.core._identity import hash_text
from tiltyard.worlds.household._graph import Change, Edge, Graph, Node
from tiltyard.worlds.household._terms import RELATIONS

_ENCODER = json.JSONEncoder(separators=(",", ":"))
_GRAPH = b'{"nodes":[%b],"edges":[%b]}'
_START, _END = '{"from_id":%d', "%d}"  # of an edge
_MIDDLES = {word: f',"relation_type":"{word}","to_id":' for word in sorted(RELATIONS)}
# Our files end in their checksum, written in blanks: a key of ours would trouble readers that
# expect VirtualHome's only.
_BLANKS = bytes.maketrans(b"01", b" \t")
_SIGNATURE_BYTES = 33


class EncodedGraph:
    """The JSON of `Graph.to_json()`, kept in pieces, so that a similar graph costs little more."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._node_texts = {node.id: _encode_node(node) for node in graph.nodes.values()}
        self._edges = sorted(graph.edges)
        self._edge_texts = list(map(_encode_edge, self._edges))

    def __bytes__(self) -> bytes:
        return _GRAPH % (b",".join(self._node_texts.values()), b",".join(self._edge_texts))

    def encode(self, graph: Graph) -> "EncodedGraph":
        """Return the pieces of an edited copy of this graph, which has lost none of its nodes."""
        known = self._graph
        nodes = (node for key, node in graph.nodes.items() if node is not known.nodes.get(key))
        other = self._edited(nodes, known.edges - graph.edges, graph.edges - known.edges)
        other._graph = graph
        return other

    def state_list_chunks(self, changes: Iterable[Change]) -> Iterator[bytes]:
        """Yield the graph before each change and after the last, one at a time."""
        for number, state in enumerate(accumulate(changes, EncodedGraph._after, initial=self)):
            yield from (b"," if number else b'{"graph_state_list":[', bytes(state))
        yield b"]}"

    def pair_chunks(self, changes: Iterable[Change]) -> Iterator[bytes]:
        """Yield the graph before the first change and after the last."""
        final = reduce(EncodedGraph._after, changes, self)
        yield from (b'{"init_graph":', bytes(self), b',"final_graph":', bytes(final), b"}")

    def _after(self, change: Change) -> "EncodedGraph":
        nodes = (replace(self._graph.nodes[n], states=new) for n, new in change.states.items())
        return self._edited(nodes, change.removed, change.added)

    def _edited(
        self, nodes: Iterable[Node], removed: Iterable[Edge], added: Iterable[Edge]
    ) -> "EncodedGraph":
        other = copy(self)
        other._node_texts = self._node_texts | {node.id: _encode_node(node) for node in nodes}
        edges, texts = other._edges, other._edge_texts = self._edges[:], self._edge_texts[:]
        for edge in removed:
            place = _place(edge, edges)
            del edges[place], texts[place]
        for edge in added:
            place = _place(edge, edges)
            edges[place], texts[place] = [edge], [_encode_edge(edge)]
        return other


def _place(edge: Edge, edges: list[Edge]) -> slice:
    """Return where an edge is or, as an empty slice, where it belongs."""
    index = bisect_left(edges, edge)
    return slice(index, index + (edges[index : index + 1] == [edge]))


def encode_graph(graph: Graph) -> bytes:
    """Return the bytes of `EncodedGraph(graph)` faster, by sorting edges as integers."""
    ids, words = sorted(graph.nodes), list(_MIDDLES)
    shape = len(ids), len(words), len(ids)
    by_end = {node: rank for rank, node in enumerate(ids)}
    by_word = {word: rank * len(ids) for rank, word in enumerate(words)}
    by_start = {node: rank * len(words) * len(ids) for node, rank in by_end.items()}
    keys = np.array([by_start[a] + by_word[word] + by_end[b] for a, word, b in graph.edges], int)
    pieces = [f",{_START % n}" for n in ids], [*_MIDDLES.values()], [_END % n for n in ids]
    ranks = np.unravel_index(np.sort(keys), shape)
    columns = [np.array(texts, object)[rank] for texts, rank in zip(pieces, ranks, strict=True)]
    edges = "".join(np.column_stack(columns).ravel().tolist())
    nodes = _ENCODER.encode([node.to_json() for node in graph.nodes.values()])
    return _GRAPH % (nodes[1:-1].encode(), edges[1:].encode())


def write_state_list(path: Path, graph: Graph, changes: Iterable[Change]) -> None:
    _write(path, EncodedGraph(graph).state_list_chunks(changes))


def write_graph(path: Path, graph: Graph) -> None:
    _write(path, [encode_graph(graph)])


def graph_hash(graph: Graph) -> str:
    return hash_text(encode_graph(graph).decode())


def check_graph_output(path: Path, in_use: Iterable[Path | str] = ()) -> None:
    """Refuse a file that is in use, one that is not as we wrote it, and another format's name."""
    if path.resolve() in (Path(other).resolve() for other in in_use):
        raise InputError(Problem("the command already uses this file. Name another.", path))
    check_ours(path, _is_ours)
    if path.suffix.lower() not in ("", ".json"):
        raise InputError(Problem("a graph is written as JSON. End the name in .json.", path))


def _is_ours(path: Path) -> bool:
    data = path.read_bytes()
    return data.endswith(_signature(zlib.crc32(data[:-_SIGNATURE_BYTES])))


def _signature(checksum: int) -> bytes:
    return f"{checksum:032b}\n".encode().translate(_BLANKS)


def _write(path: Path, chunks: Iterable[bytes]) -> None:
    check_graph_output(path)
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        file.write(_signature(write_chunks(file, chunks)))


def write_chunks(file: BinaryIO, chunks: Iterable[bytes]) -> int:
    """Return the CRC-32 of what was written."""
    checksum = 0
    for chunk in chunks:
        file.write(chunk)
        checksum = zlib.crc32(chunk, checksum)
    return checksum


@lru_cache(maxsize=2**14)
def _encode_node(node: Node) -> bytes:
    return _ENCODER.encode(node.to_json()).encode()


def _encode_edge(edge: Edge) -> bytes:
    return (_START % edge[0] + _MIDDLES[edge[1]] + _END % edge[2]).encode()
