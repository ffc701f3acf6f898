"""Who beats whom, match by match, and the cycles that no ranking can follow."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import permutations, product
from typing import TypeAlias

from tiltyard.evaluation._store.records import PlayedMatch

_CANDIDATES = 200  # cycles that are traced before the shortest of the strongest are picked


@dataclass(slots=True)
class HeadToHead:
    """How one individual's team did against another's."""

    wins: int = 0
    draws: int = 0
    losses: int = 0
    lead: float = 0.0  # by how much its fitness was lower, summed over the matches
    matches: list[PlayedMatch] = field(default_factory=list)

    @property
    def significance(self) -> tuple[float, float]:
        """The z-score of wins less losses, as in a sign test, then the mean lead."""
        count = len(self.matches)
        return (self.wins - self.losses) / math.sqrt(count), self.lead / count


Pair: TypeAlias = tuple[str, str]
Records: TypeAlias = dict[Pair, HeadToHead]
Cycle: TypeAlias = list[Pair]  # winner and loser; each loser is the next winner


def tally(matches: Iterable[PlayedMatch], tolerance: float) -> Records:
    """Return a record for each ordered pair of individuals that met as opponents."""
    records: Records = defaultdict(HeadToHead)
    for match in matches:
        sides = zip(match.teams, match.fitnesses(), strict=True)
        for (ours, own_fitness), (theirs, their_fitness) in permutations(sides, 2):
            lead = their_fitness - own_fitness
            for one, other in product(ours, theirs):
                record = records[one.agent, other.agent]
                record.wins += lead > tolerance
                record.draws += abs(lead) <= tolerance
                record.losses += lead < -tolerance
                record.lead += lead
                record.matches.append(match)
    return dict(records)


def find_cycles(records: Records, most: int) -> tuple[list[Cycle], int]:
    """Return a few cycles whose weakest link is strongest, and how many results close a cycle.

    This is Tideman's ranked pairs: results are accepted from the strongest down, and one that
    contradicts those before it closes a cycle in which it is the weakest link.
    """
    won = [pair for pair, record in records.items() if record.wins > record.losses]
    won.sort(key=lambda pair: records[pair].significance, reverse=True)
    bit = {name: 1 << place for place, name in enumerate({a for a, _ in records})}
    reach = dict(bit)  # each individual, and all whom it beats through accepted results
    beaten: dict[str, list[str]] = {name: [] for name in bit}
    cycles: list[Cycle] = []
    contradictions = 0
    for winner, loser in won:
        if reach[loser] & bit[winner]:
            contradictions += 1
            if len(cycles) < _CANDIDATES:
                cycles.append([*_shortest_chain(beaten, loser, winner), (winner, loser)])
            continue
        beaten[winner].append(loser)
        if not reach[winner] & bit[loser]:
            for name, reached in reach.items():
                if reached & bit[winner]:
                    reach[name] = reached | reach[loser]
    cycles.sort(key=lambda cycle: (-records[cycle[-1]].significance[0], len(cycle)))
    shown: list[Cycle] = []
    for cycle in cycles:  # one upset lies on many cycles, and is worth showing once
        if all(set(cycle).isdisjoint(other) for other in shown):
            shown.append(cycle)
    return shown[:most], contradictions


def _shortest_chain(beaten: Mapping[str, list[str]], start: str, end: str) -> list[Pair]:
    chains: dict[str, list[Pair]] = {start: []}
    queue = [start]
    for winner in queue:
        for loser in beaten[winner]:
            if loser not in chains:
                chains[loser] = [*chains[winner], (winner, loser)]
                queue.append(loser)
        if end in chains:
            break
    return chains[end]
