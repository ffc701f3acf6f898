"""The Coordinator: it runs the evaluator, and has Communicators play its rounds."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from tiltyard.contest._controllers.individual import Individual
from tiltyard.contest._games.game import GameConfig
from tiltyard.contest._matches.match import Pairing, Scores, check_roles
from tiltyard.contest._ratings.online import rating_from_wire, rating_to_wire
from tiltyard.contest._service import wire
from tiltyard.contest._service.client import Address, CallError, Client
from tiltyard.contest._service.communicator import Communicator
from tiltyard.contest._service.generations import GenerationFiles
from tiltyard.contest._service.http import BusyError, in_background, log
from tiltyard.contest._service.remote_play import Dispatcher, RemotePlay
from tiltyard.contest._tournaments.evaluation import Appearance, Standing, check_count, evaluate
from tiltyard.contest._tournaments.rules import Rules
from tiltyard.core._errors import InputError, Problem


@dataclass(frozen=True, kw_only=True)
class Coordinator:
    config: Callable[[], GameConfig]
    rules: Callable[[GameConfig], Rules]
    generations: GenerationFiles
    folder: Path | None  # in place of the configuration's
    client: Client
    local: Mapping[Address, Communicator]  # those of this process, under each of their addresses

    def answer(self, data: Any) -> Any:
        request = wire.EvaluationRequest.read(data)
        folder = self._folder()
        stored = list(self.generations.read_folder(folder).items())
        start, end = (
            None if bound is None or bound < 0 else bound
            for bound in (request.eval_range_start, request.eval_range_end)
        )
        if not stored[start:end]:
            cause = f"none of this folder's {len(stored):,} individuals is in the range asked for."
            raise InputError(Problem(f"{cause} Check the range, and --individuals.", folder))
        play = self.prepare(request, dict(stored[start:end]))
        return play().written()

    def check_holds(self, checksum: str) -> None:
        """Refuse to rank an older generation in place of one that was stored elsewhere."""
        folder = self._folder()
        if self.generations.checksum(folder) != checksum:
            cause = "this folder does not hold the generation that the Web API has just stored."
            fix = "Make DestinationFilePath and the Coordinator's --individuals the same."
            raise InputError(Problem(f"{cause} {fix}", folder))

    def prepare(
        self, request: wire.EvaluationRequest, by_id: Mapping[int, Individual]
    ) -> Callable[[], wire.EvaluationReply]:
        """Check all that can be checked without playing, and return a function that plays."""
        config = self.config()
        rules = self.rules(config)
        instances = [str(self.client.allowed.check(one)) for one in request.eval_env_instances]
        check_count(len(by_id), rules)
        check_roles(config, config.environments, by_id.values())
        carried = None
        if rules.evaluator == "rating" and (last := request.last_eval_individual_fitnesses):
            entries = _in_order(last, list(by_id))
            carried = [rating_from_wire(one.additional_values, rules.system) for one in entries]
        ids, individuals = list(by_id), list(by_id.values())
        remote = RemotePlay(config, rules, by_id, self.client)

        async def ask(address: str, pairings: Sequence[Pairing]) -> list[Scores]:
            own = self.local.get(Address.parse(address))
            if own is None:
                return await remote.ask(address, pairings)
            try:  # typed notation costs more time than the matches do
                return await in_background(lambda: own.play(config, individuals, pairings))
            except BusyError:
                raise CallError("is busy.", wire.BUSY) from None
            except InputError as error:
                raise CallError(f"failed: {error}") from None

        def play() -> wire.EvaluationReply:
            started = time.monotonic()
            dispatcher = Dispatcher(instances, ask, self.client.timeout_s)
            standings = evaluate(len(ids), rules, dispatcher.do_all, carried)
            log.info(
                "Evaluated in %.1f s. Individuals: %d, matches: %d, best value: %.6g",
                time.monotonic() - started,
                len(ids),
                sum(len(meeting.legs) for meeting in standings.meetings),
                standings.ranked()[0].value,
            )
            fitnesses = [_fitness(standing, rules, ids) for standing in standings.individuals]
            return wire.EvaluationReply(individual_fitnesses=fitnesses)

        return play

    def configured_folder(self) -> Path:
        """Return `--individuals`, or else `IndividualsSourceJSON` if it lies under the root."""
        written = self.config().data["IndividualsSourceJSON"]
        if self.folder:
            return self.folder
        try:
            if written:
                return self.generations.root.find(written)
            cause = "it is empty"
        except InputError:
            cause = f"{written} is not under the root"
        raise InputError(
            f"The Coordinator cannot use IndividualsSourceJSON: {cause}. "
            "Name its folder with --individuals DIR."
        )

    def _folder(self) -> Path:
        last = None if self.folder else self.generations.last_written
        try:
            folder = self.configured_folder()
        except InputError:
            if last is None:
                raise
            return last
        return folder if last is None or folder.is_dir() else last


def _fitness(standing: Standing, rules: Rules, ids: Sequence[int]) -> wire.FinalFitness:
    is_simple = rules.evaluator == "simple"
    results = [_summary(appearance, ids, is_simple) for appearance in standing.appearances]
    average = wire.MatchSummary(
        match_name="Avg Match Result",
        value=fmean(result.value for result in results) if results else 0.0,
        individual_values=dict(standing.mean_terms),
    )
    additional: dict[str, float] | None = {} if is_simple else None
    if standing.rating:
        additional = rating_to_wire(standing.rating, rules.system)
    return wire.FinalFitness(
        individual_id=ids[standing.index],
        value=standing.value,
        individual_match_results=results,
        avg_match_result=None if is_simple else average,
        additional_values=additional,
    )


def _summary(appearance: Appearance, ids: Sequence[int], is_simple: bool) -> wire.MatchSummary:
    pairing, score = appearance.pairing, appearance.score
    performance = wire.performance_data(score.node_counts if is_simple else (), score.error)
    return wire.MatchSummary(
        opponents_ids=[ids[index] for index in appearance.opponents],
        match_name=wire.match_name(pairing.id, pairing.round, pairing.teams, pairing.seed),
        value=score.value,
        individual_values=dict(score.terms),
        individual_performance_data=performance if is_simple or score.error else None,
    )


def _in_order(entries: Sequence[wire.Fitness], ids: Sequence[int]) -> Sequence[wire.Fitness]:
    """Match carried-over entries to individuals by id, or else by position. Drop the rest."""
    by_id = {entry.individual_id: entry for entry in entries}
    is_by_id = len(by_id) == len(entries) and all(number in by_id for number in ids)
    return [by_id[number] for number in ids] if is_by_id else entries[: len(ids)]
