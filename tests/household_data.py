"""VirtualHome's scenes and recorded results, read in place."""

import gzip
import json
import re
from functools import cached_property

from tiltyard.worlds.household._graph import Change, Node, read_graph
from tiltyard.worlds.household._verbs import Act


class Reference:
    def __init__(self, folder):
        self.folder = folder
        self._scenes = {}

    def rows(self, name):
        with gzip.open(self.folder / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
            return list(map(json.loads, lines))

    @cached_property
    def _starts(self):
        return {row["id"]: row for row in self.rows("vectors/starts")}

    def graph(self, name):
        """Return a scene or a start, to keep."""
        if start := self._starts.get(name):
            return with_delta(self.graph(start["parent"]), start["delta"])
        if name not in self._scenes:
            self._scenes[name] = read_graph(self.folder / "scenes" / f"{name}.json.gz")
        return self._scenes[name].copy()

    def released(self):
        """Yield each released program's row with its first graph."""
        for row in self.rows("released"):
            yield row, with_delta(self.graph("TrimmedTestScene1_graph"), row["init"])


def with_delta(graph, delta):
    for node in delta.get("nodes", ()):
        words = (frozenset(node[key]) for key in ("properties", "states"))
        graph.nodes[node["id"]] = Node(node["id"], node["class_name"], node["category"], *words)
    graph.apply(change_of(delta))
    return graph


def change_of(delta):
    return Change(
        {int(node): frozenset(states) for node, states in delta.get("states", {}).items()},
        *(tuple(sorted(map(tuple, delta.get(key, ())))) for key in ("del", "add")),
    )


def acts_of(lines):
    return [
        Act(verb[1].upper(), tuple(map(int, re.findall(r"(\d+)\)", line))))
        for line in lines
        if (verb := re.match(r"\[(\w+)\]", line))
    ]
