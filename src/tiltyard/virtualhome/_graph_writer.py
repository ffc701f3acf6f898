"""Graphs as JSON files, quickly: a state list repeats nearly every node and edge at every step."""

import json
import zlib
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace
from functools import lru_cache, reduce
from itertools import accumulate
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._files import atomic_path
from tiltyard.core._identity import hash_text
from tiltyard.worlds.household._graph import Change, Edge, Graph, Node
from tiltyard.worlds.household._terms import RELATIONS

_ENCODER = json.JSONEncoder(separators=(",", ":"))
_START, _END = b'{"from_id":%d', b"%d}"  # of an edge
_MIDDLES = {word: b',"relation_type":"%b","to_id":' % word.encode() for word in RELATIONS}
# Our files end in their checksum, written in blanks: a key of ours would trouble readers that
# expect VirtualHome's only.
_BLANKS = bytes.maketrans(b"01", b" \t")
_SIGNATURE_BYTES = 33


class EncodedGraph:
    """The JSON of `Graph.to_json()`, kept in pieces, so that a similar graph costs little more."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._node_texts = {node.id: _encode_node(node) for node in graph.nodes.values()}
        self._edges = list(graph.edges)
        for column in 2, 1, 0:  # twice as fast as comparing tuples
            self._edges.sort(key=itemgetter(column))
        starts, ends = ({node: form % node for node in graph.nodes} for form in (_START, _END))
        self._edge_texts = [starts[a] + _MIDDLES[word] + ends[b] for a, word, b in self._edges]

    def __bytes__(self) -> bytes:
        nodes, edges = b",".join(self._node_texts.values()), b",".join(self._edge_texts)
        return b'{"nodes":[%b],"edges":[%b]}' % (nodes, edges)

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
            place, (start, word, end) = _place(edge, edges), edge
            edges[place], texts[place] = [edge], [_START % start + _MIDDLES[word] + _END % end]
        return other


def _place(edge: Edge, edges: list[Edge]) -> slice:
    """Return where an edge is or, as an empty slice, where it belongs."""
    index = bisect_left(edges, edge)
    return slice(index, index + (edges[index : index + 1] == [edge]))


def write_state_list(path: Path, graph: Graph, changes: Iterable[Change]) -> None:
    _write(path, EncodedGraph(graph).state_list_chunks(changes))


def write_graph(path: Path, graph: Graph) -> None:
    _write(path, [bytes(EncodedGraph(graph))])


def graph_hash(graph: Graph) -> str:
    return hash_text(bytes(EncodedGraph(graph)).decode())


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
