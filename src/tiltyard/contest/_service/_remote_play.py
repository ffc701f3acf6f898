"""Asking a Communicator to play: pairings go out in typed notation, and scores come back."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from tiltyard.contest._controllers.individual import Individual
from tiltyard.contest._controllers.tree_writer import individual_object
from tiltyard.contest._controllers.typed import add_typed, typed_list
from tiltyard.contest._games.config import Config
from tiltyard.contest._match import Score
from tiltyard.contest._rules import Rules
from tiltyard.contest._service._calling import Caller, CallError
from tiltyard.contest._service._generations import count_nodes
from tiltyard.contest._service._wire import (
    FORFEIT_CAUSE,
    MAX_MATCHES,
    NODE_COUNTS,
    Fitness,
    MatchesReply,
    MatchFitness,
)
from tiltyard.contest._standings import Pairing, Scores, Team
from tiltyard.core._errors import InputError

NODES_PER_REQUEST = 50_000  # about 35 MiB in typed notation

_MATCH, _TEAM, _INDIVIDUAL = (f"AgentOrganizations.{k}" for k in ("Match", "Team", "Individual"))
_COMPETITION_TEAM = "Evaluators.CompetitionOrganizations.CompetitionTeam"


class RemotePlay:
    def __init__(
        self,
        config: Config,
        rules: Rules,
        ids: Sequence[int],
        individuals: Sequence[Individual],
        caller: Caller,
    ) -> None:
        self._usual_seed = config.initial_seed
        self._is_tournament = rules.evaluator != "simple"
        self._ids, self._caller = ids, caller
        self._sizes = list(map(count_nodes, individuals))
        self._stored = cache(lambda member: individual_object(individuals[member], ids[member]))

    async def ask(self, address: str, pairings: Sequence[Pairing]) -> list[Scores]:
        scores: list[Scores] = []
        for part in self._parts(pairings):
            matches = typed_list(_MATCH, [self._match(pairing) for pairing in part])
            request = add_typed(_object("Base.CommunicatorEvalRequestData", Matches=matches))
            reply = await self._caller.post(address, request)
            try:
                scores += self._read(MatchesReply.read(reply), part)
            except InputError as error:
                raise CallError(f"sent a reply that does not fit the request: {error}") from None
        return scores

    def _parts(self, pairings: Sequence[Pairing]) -> Iterator[list[Pairing]]:
        """Cut a slice that would be over a Communicator's limits."""
        part: list[Pairing] = []
        sent: set[int] = set()
        nodes = 0
        for pairing in pairings:
            members = {member for team in pairing.teams for member in team}
            nodes += sum(self._sizes[member] for member in members - sent)
            if part and (nodes > NODES_PER_REQUEST or len(part) == MAX_MATCHES):
                yield part
                part, sent, nodes = [], set(), sum(self._sizes[member] for member in members)
            part.append(pairing)
            sent |= members
        yield part

    def _match(self, pairing: Pairing) -> dict[str, Any]:
        teams = typed_list(_TEAM, list(map(self._team, pairing.team_ids, pairing.teams)))
        match = _object(_MATCH, MatchId=pairing.id, Teams=teams, name=f"Match_{pairing.id}")
        return match if pairing.seed == self._usual_seed else match | {"Seed": pairing.seed}

    def _team(self, team_id: int, team: Team) -> dict[str, Any]:
        members = typed_list(_INDIVIDUAL, list(map(self._stored, team)))
        fields = {"TeamId": team_id, "Individuals": members, "name": f"Team {team_id}"}
        if self._is_tournament:
            return _object(
                _COMPETITION_TEAM, Score=0.0, HasBye=False, IndividualMatchResults=[], **fields
            )
        return _object(_TEAM, **fields)

    def _read(self, reply: MatchesReply, pairings: Sequence[Pairing]) -> list[Scores]:
        played = {match.match_id: match for match in reply.match_fitnesses if not match.is_dummy}
        if len(reply.match_fitnesses) != len(pairings) or played.keys() != {p.id for p in pairings}:
            raise InputError("it does not have each match once.")
        return [self._scores(played[pairing.id], pairing) for pairing in pairings]

    def _scores(self, match: MatchFitness, pairing: Pairing) -> Scores:
        found = [
            ((team.team_id, fitness.individual_id), fitness)
            for team in match.team_fitnesses
            for fitness in team.individual_fitness
        ]
        seats = [
            [(team_id, self._ids[member]) for member in team]
            for team_id, team in zip(pairing.team_ids, pairing.teams, strict=True)
        ]
        if sorted(key for key, _ in found) != sorted(key for seat in seats for key in seat):
            raise InputError(f"match {pairing.id} has other teams or individuals.")
        fitnesses = dict(found)
        return tuple(tuple(_score(fitnesses[key]) for key in seat) for seat in seats)


def _score(fitness: Fitness) -> Score:
    """Its node counts stay one row, in the protocol's order."""
    performance = fitness.individual_performance_data or {}
    counts, error = performance.get(NODE_COUNTS), performance.get(FORFEIT_CAUSE)
    is_counted = isinstance(counts, list) and all(type(count) is int for count in counts)
    return Score(
        {term: value for term, value in (fitness.individual_values or {}).items() if value},
        fitness.value,
        error if isinstance(error, str) else None,
        (tuple(counts or ()),) if is_counted else (),
    )


def _object(kind: str, **fields: Any) -> dict[str, Any]:
    return {"$type": f"{kind}, Assembly-CSharp", **fields}
