"""The three encodings: direct genes, a CPPN that yields them, and a CPPN that may become them.

A CPPN is a compositional pattern-producing network, evolved with NEAT's operators.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from tiltyard.core._kernels import kernel, small_kernel

INPUT, HIDDEN, OUTPUT = range(3)
ACTIVATION_RATE, SPLICE_RATE, NEW_LINK_RATE, WEIGHT_RATE = 0.3, 0.2, 0.4, 0.05
INNOVATIONS_PER_MUTATION = 4  # a spliced node, its two links, and a new link
GENE_RATE = 0.3
CONVERSION_RATE = 0.1
DISTRIBUTION_INDEX = 20  # of polynomial mutation


class Activation(IntEnum):
    """Archives store these numbers."""

    IDENTITY = 0
    SINE = 1
    COSINE = 2
    ABS = 3
    RAMP = 4
    SAW = 5
    SQUARE = 6
    FULL_SAW = 7
    TRIANGLE = 8
    SIGMOID = 9
    GAUSS = 10
    FULL_SIGMOID = 11
    FULL_GAUSS = 12
    CENTRED_SAW = 13
    TRUE_TRIANGLE = 14


_SHARED = tuple(Activation)[: Activation.SIGMOID]
MARIO_ACTIVATIONS = (*_SHARED, Activation.SIGMOID, Activation.GAUSS)
ZELDA_ACTIVATIONS = (*_SHARED, Activation.FULL_SIGMOID, Activation.FULL_GAUSS)
# In CPPN2GAN both of these are twice a sawtooth. The replacements are what their names say.
CORRECTED = {
    Activation.FULL_SAW: Activation.CENTRED_SAW,
    Activation.TRIANGLE: Activation.TRUE_TRIANGLE,
}


@small_kernel
def _activate(function: int, x: float) -> float:
    value: float = x
    match function:
        case Activation.SINE:
            value = np.sin(x)
        case Activation.COSINE:
            value = np.cos(x)
        case Activation.ABS:
            value = min(abs(x), 1.0)
        case Activation.RAMP:
            value = min(max(x, 0.0), 1.0)
        case Activation.SAW:
            value = x - np.floor(x)
        case Activation.SQUARE:
            value = np.sign(np.sin(2 * np.pi * x))
        case Activation.FULL_SAW | Activation.TRIANGLE:
            value = 2 * (x - np.floor(x))
        case Activation.SIGMOID:
            value = 1 / (1 + np.exp(-x))
        case Activation.GAUSS:
            value = np.exp(-x * x / 2) / np.sqrt(2 * np.pi)
        case Activation.FULL_SIGMOID:
            value = 2 / (1 + np.exp(-x)) - 1
        case Activation.FULL_GAUSS:
            value = 2 * np.exp(-x * x) - 1
        case Activation.CENTRED_SAW:
            value = 2 * (x - np.floor(x + 0.5))
        case Activation.TRUE_TRIANGLE:
            value = abs(2 * (x - np.floor(x + 0.5)))
    return value


@kernel
def _forward(
    activations: NDArray[np.int64],
    ends: NDArray[np.int64],
    weights: NDArray[np.float64],
    values: NDArray[np.float64],
) -> None:
    """Evaluate each node once, in order, for each row of `values` (queries, nodes).

    A row starts as the inputs followed by zeros. Links are given as (from, to), sorted by `from`.
    """
    for row in values:
        link = 0
        for node in range(len(row)):
            row[node] = _activate(activations[node], row[node])
            while link < len(ends) and ends[link, 0] == node:
                row[ends[link, 1]] += row[node] * weights[link]
                link += 1


class NodeGene(NamedTuple):
    innovation: int
    role: int
    activation: int


class LinkGene(NamedTuple):
    innovation: int
    source: int  # the nodes' innovation numbers
    target: int
    weight: float
    is_active: bool = True


Gene = TypeVar("Gene", NodeGene, LinkGene)


@dataclass(frozen=True, slots=True)
class Cppn:
    """Nodes are in topological order, inputs first, and every link leads to a later node."""

    nodes: tuple[NodeGene, ...]
    links: tuple[LinkGene, ...]

    def query(self, inputs: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return the outputs (queries, outputs) for the inputs (queries, inputs)."""
        place = {node.innovation: number for number, node in enumerate(self.nodes)}
        active = [link for link in self.links if link.is_active]
        active.sort(key=lambda link: place[link.source])
        ends = [place[end] for link in active for end in (link.source, link.target)]
        values = np.zeros((len(inputs), len(self.nodes)))
        values[:, : inputs.shape[1]] = inputs
        _forward(
            np.array([node.activation for node in self.nodes], np.int64),
            np.array(ends, np.int64).reshape(-1, 2),
            np.array([link.weight for link in active], np.float64),
            values,
        )
        return values[:, [node.role == OUTPUT for node in self.nodes]]


def random_cppn(rng: np.random.Generator, inputs: int, outputs: int, activation: int) -> Cppn:
    """Link every input to every output. These genes have negative numbers, alike in all."""
    roles = [INPUT] * inputs + [OUTPUT] * outputs
    nodes = [NodeGene(-1 - number, role, activation) for number, role in enumerate(roles)]
    pairs = [(a.innovation, b.innovation) for b in nodes[inputs:] for a in nodes[:inputs]]
    weights = rng.uniform(-1, 1, len(pairs)).tolist()
    links = (LinkGene(-1 - number, *pair, weights[number]) for number, pair in enumerate(pairs))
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
        _splice(rng, nodes, links, NodeGene(innovation, HIDDEN, _pick(rng, activations)))
    if rng.random() < NEW_LINK_RATE:
        _add_link(rng, nodes, links, innovation + 3)
    for index in np.flatnonzero(rng.random(len(links)) < WEIGHT_RATE).tolist():
        links[index] = links[index]._replace(weight=links[index].weight + rng.normal())
    return Cppn(tuple(nodes), tuple(links))


def _pick(rng: np.random.Generator, choices: Sequence[int]) -> int:
    return int(choices[int(rng.integers(len(choices)))])


def _splice(
    rng: np.random.Generator, nodes: list[NodeGene], links: list[LinkGene], new: NodeGene
) -> None:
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
    links.append(LinkGene(new.innovation + 1, old.source, new.innovation, rng.uniform(-1, 1)))
    links.append(LinkGene(new.innovation + 2, new.innovation, old.target, rng.uniform(-1, 1)))


def _add_link(
    rng: np.random.Generator, nodes: list[NodeGene], links: list[LinkGene], innovation: int
) -> None:
    place = int(rng.integers(len(nodes)))
    if later := [node.innovation for node in nodes[place + 1 :] if node.role != INPUT]:
        source, target = nodes[place].innovation, _pick(rng, later)
        if not any(link.source == source and link.target == target for link in links):
            links.append(LinkGene(innovation, source, target, rng.uniform(-1, 1)))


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


Genes: TypeAlias = NDArray[np.float64]  # flat, slot after slot
Genome: TypeAlias = Genes | Cppn


@dataclass(frozen=True, kw_only=True, eq=False)
class Encoding:
    """How genomes are made and varied."""

    name: str  # direct, cppn or hybrid
    is_bounded: bool  # polynomial mutation within [-1, 1], in place of Gaussian
    inputs: NDArray[np.float64]  # (slots, inputs): what a CPPN is asked for each slot
    genes_per_slot: int
    activations: Sequence[int]

    def random(self, rng: np.random.Generator) -> Genome:
        slots, inputs = self.inputs.shape
        if self.name == "direct":
            return np.asarray(rng.uniform(-1, 1, slots * self.genes_per_slot))
        return random_cppn(rng, inputs, self.genes_per_slot, int(Activation.SIGMOID))

    def express(self, genome: Genome) -> Genes:
        return genome.query(self.inputs).ravel() if isinstance(genome, Cppn) else genome

    def mutate(self, rng: np.random.Generator, genome: Genome, number: int) -> Genome:
        """Return a mutant, which will be evaluation `number`."""
        is_converted = self.name == "hybrid" and rng.random() < CONVERSION_RATE
        if isinstance(genome, Cppn) and not is_converted:
            return mutate_cppn(rng, genome, self.activations, number)
        genes = self.express(genome).copy()
        chosen = np.flatnonzero(rng.random(len(genes)) < GENE_RATE)
        if self.is_bounded:
            genes[chosen] = np.clip(genes[chosen] + 2 * _polynomial(rng, len(chosen)), -1, 1)
        else:
            genes[chosen] += rng.normal(size=len(chosen))
        return genes


def _polynomial(rng: np.random.Generator, count: int) -> Genes:
    """Draw changes as fractions of a gene's range."""
    draws = rng.random(count)
    sizes = 1 - (2 * np.minimum(draws, 1 - draws)) ** (1 / (DISTRIBUTION_INDEX + 1))
    return np.asarray(np.where(draws < 0.5, -sizes, sizes))


def cross(rng: np.random.Generator, first: Genome, second: Genome) -> tuple[Genome, Genome]:
    """Return two children. Genomes of unlike forms stay as they are."""
    if isinstance(first, Cppn) and isinstance(second, Cppn):
        return cross_cppns(rng, first, second)
    if isinstance(first, Cppn) or isinstance(second, Cppn):
        return first, second
    cut = rng.integers(len(first))
    return np.concatenate((first[:cut], second[cut:])), np.concatenate((second[:cut], first[cut:]))


def form_of(genome: Genome) -> str:
    return "cppn" if isinstance(genome, Cppn) else "direct"


def to_bytes(genome: Genome) -> bytes:
    if isinstance(genome, Cppn):
        return json.dumps([genome.nodes, genome.links], separators=(",", ":")).encode()
    return genome.astype("<f8").tobytes()


def from_bytes(form: str, data: bytes) -> Genome:
    if form == "direct":
        return np.frombuffer(data, "<f8").astype(np.float64)
    nodes, links = json.loads(data)
    return Cppn(tuple(NodeGene(*node) for node in nodes), tuple(LinkGene(*link) for link in links))
