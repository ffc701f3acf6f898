"""The seven ways to decide who meets whom. Each plays a whole tournament on a field."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

from tiltyard.contest._field import Field
from tiltyard.contest._rules import Rules
from tiltyard.contest._standings import Team

WIN = 2


def count_rounds(teams: int, rules: Rules) -> int:
    """Return the number of rounds of a type in which every team stays to the end."""
    return rules.rounds if rules.rounds >= 1 else math.ceil(math.log2(teams))


def count_opponents(teams: int, rules: Rules) -> int:
    """Return the K of k-random."""
    return min(rules.rounds, teams - 1) if rules.rounds >= 1 else teams - 1


def round_robin(field: Field) -> None:
    for _ in _rounds(field):
        _play_for_points(field, field.shuffled(list(combinations(field.teams, 2))))


def swiss(field: Field) -> None:
    met: set[frozenset[Team]] = set()
    for _ in _rounds(field):
        order = field.best_first(field.points)
        playing, resting = field.set_aside(order, 2, _bye_points(field, 2))
        waiting, pairs = deque(playing), []
        while waiting:
            top = waiting.popleft()
            strangers = (team for team in waiting if frozenset((top, team)) not in met)
            pairs.append((top, next(strangers, waiting[0])))
            waiting.remove(pairs[-1][1])
        met.update(map(frozenset, pairs))
        _play_for_points(field, pairs, resting)


def last_vs_all(field: Field) -> None:
    for _ in _rounds(field):
        *others, last = field.teams
        _play_for_points(field, [(last, other) for other in others])


def single_elimination(field: Field) -> None:
    survivors = field.teams
    while len(survivors) > 1:
        survivors, _ = _knock_out(field, survivors, points=WIN)


def double_elimination(field: Field) -> None:
    """A team scores the number of losers' rounds that it outlasted."""
    winners, losers, outlasted = field.teams, list[Team](), 0
    while len(winners) > 1 or len(losers) > 1:
        if len(winners) > 1:
            winners, dropped = _knock_out(field, winners)
            for place, team in enumerate(dropped):
                losers.insert(2 * place, team)
        if len(losers) > 1:
            losers, out = _knock_out(field, losers)
            for team in out:
                field.award(team, outlasted)
            outlasted += 1
    if losers:
        (champion,), (runner_up,) = _knock_out(field, winners + losers)
        field.award(runner_up, outlasted)
        field.award(champion, outlasted + 1)


def k_random(field: Field) -> None:
    field.start_round()
    teams = field.teams
    wanted = count_opponents(len(teams), field.rules)
    opponents: list[set[int]] = [set() for _ in teams]
    pairs = []
    for own, met in enumerate(opponents):
        # Drawing from all teams and rejecting is quick, as long as most are still strangers.
        is_crowded = 2 * wanted > len(teams)
        pool = [other for other in range(len(teams)) if other not in met] if is_crowded else []
        while len(met) < wanted:
            other = pool.pop(field.below(len(pool))) if pool else field.below(len(teams))
            if other != own and other not in met:
                met.add(other)
                opponents[other].add(own)
                pairs.append((teams[own], teams[other]))
    _play_for_points(field, pairs)


def similar_strength(field: Field) -> None:
    size = field.rules.teams_per_match
    for number in _rounds(field):
        is_rated = field.ratings and number > 0
        order = field.best_first([own.mean for own in field.ratings] if is_rated else field.points)
        playing, resting = field.set_aside(order, size, _bye_points(field, size))
        _play_for_points(field, _groups(playing, size), resting)


ORGANISERS: dict[str, Callable[[Field], None]] = {
    "round-robin": round_robin,
    "swiss": swiss,
    "last-vs-all": last_vs_all,
    "single-elimination": single_elimination,
    "double-elimination": double_elimination,
    "k-random": k_random,
    "similar-strength": similar_strength,
}


def _rounds(field: Field) -> Iterator[int]:
    for number in range(count_rounds(len(field.teams), field.rules)):
        field.start_round()
        yield number


def _groups(teams: Sequence[Team], size: int) -> list[Sequence[Team]]:
    return [teams[first : first + size] for first in range(0, len(teams), size)]


def _bye_points(field: Field, per_match: int) -> int:
    """A bye is worth a match in which all drew."""
    return per_match if field.rules.quirks else per_match - 1


def _play_for_points(
    field: Field, groups: Sequence[Sequence[Team]], resting: Sequence[Team] = ()
) -> None:
    """A team earns 2 for each team that it beat, and 1 for each that it drew with."""
    draw = WIN if field.rules.quirks else 1
    for bout in field.play_round(groups, resting):
        for team, rank in zip(bout.teams, bout.ranks, strict=True):
            beaten = sum(other > rank for other in bout.ranks)
            field.award(team, WIN * beaten + draw * (bout.ranks.count(rank) - 1))


def _knock_out(
    field: Field, bracket: Sequence[Team], points: int = 0
) -> tuple[list[Team], list[Team]]:
    """Pair neighbours. Return who goes on, each with `points` more, and who lost."""
    playing, resting = field.set_aside(bracket, 2, points)
    beaten = []
    for bout in field.play_round(_groups(playing, 2), resting):
        is_draw = bout.ranks[0] == bout.ranks[1]
        winner = field.below(2) if is_draw else bout.ranks.index(1)
        field.award(bout.teams[winner], points)
        beaten.append(bout.teams[1 - winner])
    out = set(beaten)
    return [team for team in bracket if team not in out], beaten
