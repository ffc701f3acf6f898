"""The three encodings: direct genes, a CPPN that yields them, and a CPPN that may become them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tiltyard.levels._cppn import Cppn, Link, Node, cross_cppns, mutate_cppn, random_cppn

Genes: TypeAlias = NDArray[np.float64]  # flat, slot after slot
Genome: TypeAlias = Genes | Cppn

GENE_RATE = 0.3
CONVERSION_RATE = 0.1
DISTRIBUTION_INDEX = 20  # of polynomial mutation


@dataclass(frozen=True, kw_only=True, eq=False)
class Encoding:
    """How genomes are made and varied."""

    name: str  # direct, cppn or hybrid
    is_bounded: bool  # polynomial mutation within [-1, 1], in place of Gaussian
    inputs: NDArray[np.float64]  # (slots, inputs): what a CPPN is asked for each slot
    genes_per_slot: int
    activations: Sequence[int]
    first_activation: int

    def random(self, rng: np.random.Generator) -> Genome:
        slots, inputs = self.inputs.shape
        if self.name == "direct":
            return np.asarray(rng.uniform(-1, 1, slots * self.genes_per_slot))
        return random_cppn(rng, inputs, self.genes_per_slot, self.first_activation)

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
    """Draw changes as shares of a gene's range."""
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
    return Cppn(tuple(Node(*node) for node in nodes), tuple(Link(*link) for link in links))
