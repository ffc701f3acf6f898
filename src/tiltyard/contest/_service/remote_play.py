"""Sharing out a round among Communicators: pairings go out in typed notation, scores come back."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, TypeAlias

from tiltyard.contest._controllers import tree_writer
from tiltyard.contest._controllers.individual import Individual
from tiltyard.contest._controllers.tree_writer import typed, typed_list
from tiltyard.contest._games.game import GameConfig
from tiltyard.contest._matches.match import MatchScore, Pairing, Scores, Team
from tiltyard.contest._service import wire
from tiltyard.contest._service.client import CallError, Client
from tiltyard.contest._service.generations import count_nodes
from tiltyard.contest._service.http import HttpError, log
from tiltyard.contest._tournaments.rules import Rules
from tiltyard.core._errors import InputError

BUSY_PAUSE_S = 0.1
MAX_BUSY_PAUSE_S = 2.0
NODES_PER_REQUEST = 50_000  # about 35 MiB in typed notation

# Has the Communicator at an address play, or raises CallError.
Ask: TypeAlias = Callable[[str, Sequence[Pairing]], Awaitable[Sequence[Scores]]]

_MATCH, _TEAM, _INDIVIDUAL = (f"AgentOrganizations.{k}" for k in ("Match", "Team", "Individual"))
_COMPETITOR = "Evaluators.CompetitionOrganizations.CompetitionTeam"


def slices(items: Sequence[int], count: int) -> list[Sequence[int]]:
    """Cut into equal consecutive slices, with the remainder going to the last."""
    size = len(items) // count
    starts = [size * place for place in range(count)]
    return [items[start:end] for start, end in zip(starts, [*starts[1:], len(items)], strict=True)]


class Dispatcher:
    """Serves one evaluation, and remembers for that long which instances have failed."""

    def __init__(self, addresses: Sequence[str], ask: Ask, patience_s: float) -> None:
        self._addresses = list(dict.fromkeys(addresses))
        self._ask, self._patience_s = ask, patience_s
        self._suspects: set[str] = set()

    def do_all(self, jobs: Sequence[Pairing]) -> list[Scores]:
        """Return the results in the jobs' order."""
        return asyncio.run(self._do_all(jobs))

    async def _do_all(self, jobs: Sequence[Pairing]) -> list[Scores]:
        results: dict[int, Scores] = {}
        failures: dict[str, str] = {}
        busy: set[str] = set()

        async def hand_over(address: str, places: Sequence[int]) -> None:
            try:
                answers = await self._ask(address, [jobs[place] for place in places])
            except CallError as error:
                if error.status == wire.BUSY:
                    busy.add(address)
                else:
                    failures[address] = f"The Communicator at {address} {error}"
                    self._suspects.add(address)
                    log.warning("%s", failures[address])
            else:
                results.update(zip(places, answers, strict=True))
                self._suspects.discard(address)

        pause_s, deadline = BUSY_PAUSE_S, time.monotonic() + self._patience_s
        while waiting := [place for place in range(len(jobs)) if place not in results]:
            free = [one for one in self._addresses if one not in failures and one not in busy]
            # One that failed in an earlier round is asked again only if no other is free.
            if chosen := [one for one in free if one not in self._suspects] or free:
                shares = zip(chosen, slices(waiting, len(chosen)), strict=True)
                await asyncio.gather(*(hand_over(one, share) for one, share in shares if share))
            elif busy and time.monotonic() < deadline:
                await asyncio.sleep(pause_s)
                pause_s = min(2 * pause_s, MAX_BUSY_PAUSE_S)
                busy.clear()
            else:
                stuck = [f"The Communicator at {address} stayed busy." for address in sorted(busy)]
                cause = " ".join([*failures.values(), *stuck])
                raise HttpError("No Communicator could play the matches.", cause)
        return [results[place] for place in range(len(jobs))]


class RemotePlay:
    def __init__(
        self, config: GameConfig, rules: Rules, by_id: Mapping[int, Individual], client: Client
    ) -> None:
        ids, individuals = list(by_id), list(by_id.values())
        self._usual_seed = config.initial_seed
        self._counts_nodes = config.data["IncludeNodeCallFrequencyCounts"]
        self._is_tournament = rules.evaluator != "simple"
        self._ids, self._client = ids, client
        self._sizes = list(map(count_nodes, individuals))
        self._stored = cache(lambda n: tree_writer.individual_object(individuals[n], ids[n]))

    async def ask(self, address: str, pairings: Sequence[Pairing]) -> list[Scores]:
        scores: list[Scores] = []
        for part in self._parts(pairings):
            matches = typed_list(_MATCH, [self._match(pairing) for pairing in part])
            request = typed("Base.CommunicatorEvalRequestData", Matches=matches)
            reply = await self._client.post(address, tree_writer.add_typed(request))
            try:
                scores += self._read(wire.MatchesReply.read(reply), part)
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
            if part and (nodes > NODES_PER_REQUEST or len(part) == wire.MAX_MATCHES):
                yield part
                part, sent, nodes = [], set(), sum(self._sizes[member] for member in members)
            part.append(pairing)
            sent |= members
        yield part

    def _match(self, pairing: Pairing) -> dict[str, Any]:
        teams = typed_list(_TEAM, list(map(self._team, pairing.team_ids, pairing.teams)))
        match = typed(_MATCH, MatchId=pairing.id, Teams=teams, name=f"Match_{pairing.id}")
        return match if pairing.seed == self._usual_seed else match | {"Seed": pairing.seed}

    def _team(self, team_id: int, team: Team) -> dict[str, Any]:
        members = typed_list(_INDIVIDUAL, list(map(self._stored, team)))
        fields = {"TeamId": team_id, "Individuals": members, "name": f"Team {team_id}"}
        if not self._is_tournament:
            return typed(_TEAM, **fields)
        return typed(_COMPETITOR, Score=0.0, HasBye=False, IndividualMatchResults=[], **fields)

    def _read(self, reply: wire.MatchesReply, pairings: Sequence[Pairing]) -> list[Scores]:
        played = {match.match_id: match for match in reply.match_fitnesses if not match.is_dummy}
        if len(reply.match_fitnesses) != len(pairings) or played.keys() != {p.id for p in pairings}:
            raise InputError("it does not have each match once.")
        return [self._scores(played[pairing.id], pairing) for pairing in pairings]

    def _scores(self, match: wire.MatchFitness, pairing: Pairing) -> Scores:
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
        return tuple(tuple(self._score(fitnesses[key]) for key in seat) for seat in seats)

    def _score(self, fitness: wire.Fitness) -> MatchScore:
        """Its node counts stay one row, in the protocol's order."""
        performance = fitness.individual_performance_data or {}
        counts, error = performance.get(wire.NODE_COUNTS), performance.get(wire.FORFEIT_CAUSE)
        is_counted = isinstance(counts, list) and all(type(count) is int for count in counts)
        return MatchScore(
            {term: value for term, value in (fitness.individual_values or {}).items() if value},
            fitness.value,
            error if isinstance(error, str) else None,
            (tuple(counts or ()),) if is_counted and self._counts_nodes else (),
        )
