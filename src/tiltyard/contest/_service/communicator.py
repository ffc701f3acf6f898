"""The Communicator: it plays the matches that a Coordinator sends."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from tiltyard.contest._controllers.individual import Individual
from tiltyard.contest._controllers.tree import breadth_first
from tiltyard.contest._controllers.tree_reader import References, individuals_from_json
from tiltyard.contest._controllers.tree_writer import roots_of
from tiltyard.contest._games.game import GameConfig
from tiltyard.contest._matches.match import MatchScore, Pairing, Scores, Team
from tiltyard.contest._matches.pool import PlayPairings, match_pool
from tiltyard.contest._service import wire
from tiltyard.contest._service.generations import stored_id, within_limits
from tiltyard.contest._service.http import BusyError, HttpError
from tiltyard.core._errors import InputError
from tiltyard.runtime._executor import Workers, check_reachable, width

BYE_FITNESS = 1000.0
CLOSING_S = 3.0
MATCHES_PER_WORKER = 128  # between two looks at whether the server is stopping

# The request, its matches, a match, its teams, a team and its individuals.
_LEVELS_ABOVE_INDIVIDUALS = 6


class SharedPool:
    """The processes that all Communicators of one command share, and keep between requests."""

    def __init__(self, workers: Workers) -> None:
        check_reachable(workers)
        self._workers = workers
        self._turn = threading.Lock()
        self._pool = ExitStack()
        self._config: GameConfig | None = None
        self._play_among: PlayPairings
        self._is_closing = False

    def play(
        self, config: GameConfig, individuals: Sequence[Individual], pairings: Sequence[Pairing]
    ) -> list[Scores]:
        scores: list[Scores] = []
        size = MATCHES_PER_WORKER * width(self._workers)
        with self._turn:
            try:
                for start in range(0, len(pairings), size):
                    scores += self._started(config)(individuals, pairings[start : start + size])
            except Exception:
                self._release()  # it may be broken, or still at work. The next request starts anew
                raise
        return scores

    def close(self) -> None:
        self._is_closing = True
        if self._turn.acquire(timeout=CLOSING_S):  # else the workers end with this process
            try:
                self._release()
            finally:
                self._turn.release()

    def _started(self, config: GameConfig) -> PlayPairings:
        if self._is_closing:
            raise HttpError("Not evaluated.", "The server is stopping.")
        if config != self._config:
            self._release()
            self._play_among = self._pool.enter_context(match_pool(config, self._workers))
            self._config = config
        return self._play_among

    def _release(self) -> None:
        self._config = None
        self._pool.close()


class Communicator:
    def __init__(self, config: Callable[[], GameConfig], workers: SharedPool) -> None:
        self._config, self._workers = config, workers
        self._busy = threading.Lock()

    def answer(self, data: Any) -> Any:
        matches, config = wire.MatchesRequest.read(_without_notation(data)).matches, self._config()
        if len({match.match_id for match in matches}) < len(matches):
            raise InputError("two matches have the same MatchId. Give each its own.")
        real = [match for match in matches if not _is_bye(match)]
        teams = (team for match in real for team in match.teams)
        # Each individual is read once, however many matches it plays.
        items = {id(item): item for team in teams for item in team.individuals or ()}
        places = {identity: place for place, identity in enumerate(items)}
        ids = list(map(_id_of, items.values()))
        individuals = individuals_from_json(list(items.values()), None) if items else []
        within_limits(individuals, None)
        pairings = [_pairing(match, places, config) for match in real]
        played = zip(pairings, self.play(config, individuals, pairings), strict=True)
        results = [_bye(one) if _is_bye(one) else _result(*next(played), ids) for one in matches]
        return wire.MatchesReply(match_fitnesses=results).written()

    def play(
        self, config: GameConfig, individuals: Sequence[Individual], pairings: Sequence[Pairing]
    ) -> list[Scores]:
        """Return the scores as a reply has them."""
        if not self._busy.acquire(blocking=False):
            raise BusyError
        try:
            played = self._workers.play(config, individuals, pairings)
        finally:
            self._busy.release()

        def seat(team: Team, scores: Sequence[MatchScore]) -> tuple[MatchScore, ...]:
            members = zip(team, scores, strict=True)
            return tuple(_reported(score, individuals[n], config) for n, score in members)

        return [
            tuple(map(seat, pairing.teams, scores))
            for pairing, scores in zip(pairings, played, strict=True)
        ]


def _pairing(match: wire.MatchEntry, places: Mapping[int, int], config: GameConfig) -> Pairing:
    """`places` has the individuals' indexes, by the identity of their objects."""
    teams = tuple(tuple(places[id(one)] for one in team.individuals or ()) for team in match.teams)
    if (sizes := list(map(len, teams))) != [config.team_size] * config.teams_per_match:
        raise InputError(
            f"match {match.match_id} has teams of sizes {sizes}, and {config.game} takes "
            f"{config.teams_per_match} of size {config.team_size}. Check the configuration."
        )
    seed = config.initial_seed if match.seed is None else match.seed
    return Pairing(0, match.match_id, teams, tuple(team.team_id for team in match.teams), seed)


def _result(pairing: Pairing, scores: Scores, ids: Sequence[int]) -> wire.MatchFitness:
    seats = [[ids[place] for place in team] for team in pairing.teams]
    teams = list(map(_team_fitness, pairing.team_ids, seats, scores))
    name = wire.match_name(pairing.id, seats, pairing.seed)
    return wire.MatchFitness(match_id=pairing.id, match_name=name, team_fitnesses=teams)


def _without_notation(data: Any) -> Any:
    """Follow `$ref` and `$values` down to the individuals, whose reader does so for itself."""
    follow = References(data, None).follow
    done: dict[tuple[int, int], Any] = {}  # so that a repeat costs nothing, and stays one object

    def plain(reference: Any, levels: int) -> Any:
        item = follow(reference)
        if not levels or not isinstance(item, dict | list):
            return item
        if (id(item), levels) not in done:
            done[id(item), levels] = (
                [plain(value, levels - 1) for value in item]
                if isinstance(item, list)
                else {key: plain(value, levels - 1) for key, value in item.items()}
            )
        return done[id(item), levels]

    return plain(data, _LEVELS_ABOVE_INDIVIDUALS)


def _id_of(item: Any) -> int:
    if (number := stored_id(item)) is None:
        raise InputError("an individual has no IndividualId. Give each a whole number.")
    return number


def _is_bye(match: wire.MatchEntry) -> bool:
    return any(team.team_id == wire.BYE_ID for team in match.teams)


def _bye(match: wire.MatchEntry) -> wire.MatchFitness:
    teams = []
    for team in match.teams:
        is_filler = team.team_id == wire.BYE_ID
        ids = [wire.BYE_ID] if is_filler else list(map(_id_of, team.individuals or ()))
        score = MatchScore({}, BYE_FITNESS if is_filler else -BYE_FITNESS)
        teams.append(_team_fitness(team.team_id, ids, [score] * len(ids)))
    number, name = match.match_id, f"Match_{match.match_id}"
    return wire.MatchFitness(match_id=number, match_name=name, is_dummy=True, team_fitnesses=teams)


def _team_fitness(
    team_id: int, ids: Sequence[int], scores: Sequence[MatchScore]
) -> wire.TeamFitness:
    members = [
        wire.Fitness(
            individual_id=number,
            value=score.value,
            individual_values=dict(score.terms),
            additional_values={},
            individual_performance_data=wire.performance_data(score.node_counts, score.error),
        )
        for number, score in zip(ids, scores, strict=True)
    ]
    return wire.TeamFitness(team_id=team_id, individual_fitness=members)


def _reported(score: MatchScore, individual: Individual, config: GameConfig) -> MatchScore:
    terms = {term: value for term, value in score.terms.items() if value}
    if not config.data["IncludeNodeCallFrequencyCounts"]:
        return MatchScore(terms, score.value, score.error)
    # One row, level by level, without the first two nodes or anything under an Encapsulator.
    row = tuple(
        counts[place]
        for root, counts in zip(roots_of(individual), score.node_counts, strict=True)
        for place in breadth_first(root, closed="Encapsulator")[2:]
    )
    return MatchScore(terms, score.value, score.error, (row,))
