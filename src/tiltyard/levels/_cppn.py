"""Compositional pattern-producing networks (CPPNs): genes, mutation and crossover."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from tiltyard.levels._activations import fire

INPUT, HIDDEN, OUTPUT = range(3)
ACTIVATION_RATE, SPLICE_RATE, NEW_LINK_RATE, WEIGHT_RATE = 0.3, 0.2, 0.4, 0.05
INNOVATIONS_PER_MUTATION = 4  # a spliced node, its two links, and a new link


class Node(NamedTuple):
    innovation: int
    role: int
    activation: int


class Link(NamedTuple):
    innovation: int
    source: int  # the nodes' innovation numbers
    target: int
    weight: float
    is_active: bool = True


Gene = TypeVar("Gene", Node, Link)


@dataclass(frozen=True, slots=True)
class Cppn:
    """Nodes are in firing order, inputs first, and every link leads to a later node."""

    nodes: tuple[Node, ...]
    links: tuple[Link, ...]

    def query(self, inputs: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return the outputs (queries, outputs) for the inputs (queries, inputs)."""
        place = {node.innovation: number for number, node in enumerate(self.nodes)}
        active = [link for link in self.links if link.is_active]
        active.sort(key=lambda link: place[link.source])
        ends = [place[end] for link in active for end in (link.source, link.target)]
        values = np.zeros((len(inputs), len(self.nodes)))
        values[:, : inputs.shape[1]] = inputs
        fire(
            np.array([node.activation for node in self.nodes], np.int64),
            np.array(ends, np.int64).reshape(-1, 2),
            np.array([link.weight for link in active], np.float64),
            values,
        )
        return values[:, [node.role == OUTPUT for node in self.nodes]]


def random_cppn(rng: np.random.Generator, inputs: int, outputs: int, activation: int) -> Cppn:
    """Link every input to every output. These genes have negative numbers, alike in all."""
    roles = [INPUT] * inputs + [OUTPUT] * outputs
    nodes = [Node(-1 - number, role, activation) for number, role in enumerate(roles)]
    pairs = [(a.innovation, b.innovation) for b in nodes[inputs:] for a in nodes[:inputs]]
    weights = rng.uniform(-1, 1, len(pairs)).tolist()
    links = (Link(-1 - number, *pair, weights[number]) for number, pair in enumerate(pairs))
    return Cppn(tuple(nodes), tuple(links))


def mutate_cppn(
    rng: np.random.Generator, cppn: Cppn, activations: Sequence[int], number: int
) -> Cppn:
    """Return a mutant. `number` must differ between mutations, as new genes are named by it."""
    nodes, links = list(cppn.nodes), list(cppn.links)
    innovation = number * INNOVATIONS_PER_MUTATION
    if rng.random() < ACTIVATION_RATE:
        place = rng.integers(len(nodes))
        nodes[place] = nodes[place]._replace(activation=_pick(rng, activations))
    if rng.random() < SPLICE_RATE:
        _splice(rng, nodes, links, Node(innovation, HIDDEN, _pick(rng, activations)))
    if rng.random() < NEW_LINK_RATE:
        _add_link(rng, nodes, links, innovation + 3)
    for index in np.flatnonzero(rng.random(len(links)) < WEIGHT_RATE).tolist():
        links[index] = links[index]._replace(weight=links[index].weight + rng.normal())
    return Cppn(tuple(nodes), tuple(links))


def _pick(rng: np.random.Generator, choices: Sequence[int]) -> int:
    return int(choices[int(rng.integers(len(choices)))])


def _splice(rng: np.random.Generator, nodes: list[Node], links: list[Link], new: Node) -> None:
    active = [index for index, link in enumerate(links) if link.is_active]
    if not active:  # crossover can switch them all off
        return
    index = _pick(rng, active)
    old = links[index]
    order, roles = [node.innovation for node in nodes], [node.role for node in nodes]
    earliest = max(order.index(old.source) + 1, roles.count(INPUT))
    # Before the outputs, unless the link starts at one: that would lead backwards.
    latest = max(earliest, min(order.index(old.target), roles.index(OUTPUT)))
    nodes.insert(rng.integers(earliest, latest + 1), new)
    links[index] = old._replace(is_active=False)
    links.append(Link(new.innovation + 1, old.source, new.innovation, rng.uniform(-1, 1)))
    links.append(Link(new.innovation + 2, new.innovation, old.target, rng.uniform(-1, 1)))


def _add_link(
    rng: np.random.Generator, nodes: list[Node], links: list[Link], innovation: int
) -> None:
    place = int(rng.integers(len(nodes)))
    if later := [node.innovation for node in nodes[place + 1 :] if node.role != INPUT]:
        source, target = nodes[place].innovation, _pick(rng, later)
        if not any(link.source == source and link.target == target for link in links):
            links.append(Link(innovation, source, target, rng.uniform(-1, 1)))


def cross_cppns(rng: np.random.Generator, first: Cppn, second: Cppn) -> tuple[Cppn, Cppn]:
    """Swap each shared gene with probability one half. Each child keeps its parent's shape."""
    nodes, other_nodes = _swap_shared(rng, first.nodes, second.nodes)
    links, other_links = _swap_shared(rng, first.links, second.links)
    return Cppn(nodes, links), Cppn(other_nodes, other_links)


def _swap_shared(
    rng: np.random.Generator, first: tuple[Gene, ...], second: tuple[Gene, ...]
) -> tuple[tuple[Gene, ...], tuple[Gene, ...]]:
    ours, theirs = list(first), list(second)
    place = {gene.innovation: index for index, gene in enumerate(second)}
    for index in np.flatnonzero(rng.random(len(first)) < 0.5).tolist():
        if (other := place.get(first[index].innovation)) is not None:
            ours[index], theirs[other] = second[other], first[index]
    return tuple(ours), tuple(theirs)
