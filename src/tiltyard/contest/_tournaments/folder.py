"""A tournament's folder: claiming it, playing into it, and reading it back."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path
from typing import Any

from tiltyard.agents._watch import DataWatch
from tiltyard.contest._controllers.individual import (
    Individual,
    Machine,
    Script,
    Tree,
    individual_to_data,
)
from tiltyard.contest._games.config import parse_config
from tiltyard.contest._games.game import GameConfig, load_game
from tiltyard.contest._matches.match import (
    Match,
    MatchResult,
    MatchScore,
    MatchSpec,
    Pairing,
    Scores,
)
from tiltyard.contest._matches.pool import (
    MatchWorker,
    add_scores,
    release_scripts,
    seat_supervised,
    spec_for,
)
from tiltyard.contest._tournaments.evaluation import evaluate
from tiltyard.contest._tournaments.rules import Rules
from tiltyard.contest._tournaments.standings import Standings
from tiltyard.core._errors import InputError
from tiltyard.core._files import write_text
from tiltyard.core._identity import hash_text
from tiltyard.core._redaction import redact
from tiltyard.evaluation._runs.folder import TASKS_FOLDER, compare_versions, versions
from tiltyard.evaluation._store.matches import ContestStore
from tiltyard.evaluation._store.records import Entry, EpisodeRecord, PlayedMatch
from tiltyard.runtime._executor import Workers, worker_pool
from tiltyard.runtime._output import compare, merge_data_files, open_output, refuse

PAGE_NAME = "report.html"
CONFIG_PATH = f"{TASKS_FOLDER}/config.json"

_MAX_LISTED_CHANGES = 5


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredTournament:
    """A tournament as its store has it."""

    config: GameConfig
    rules: Rules
    names: list[str]  # of the individuals, in the order in which they were given
    matches: list[PlayedMatch]
    standings: Standings | None  # None while matches are missing


@contextmanager
def _seated(config: GameConfig, individuals: Sequence[Individual]) -> Iterator[DataWatch | None]:
    """Seat each individual once, so that one that cannot play is refused before any is stored.

    Yield what has watched the scripts, if there are any.
    """
    watch, code = None, _script_files(individuals)
    try:
        for individual, environment in product(individuals, config.environments):
            lineup = config.lineup(environment)
            spec = MatchSpec(environment, ((individual,) * lineup.team_size,) * lineup.teams, 0)
            first, *others = individual.controllers
            if spec.has(Script):
                watch = seat_supervised(config, spec, code)
            elif others or not isinstance(first, Tree | Machine):
                Match(config, spec)
        yield watch
    finally:
        release_scripts()


@contextmanager
def claim_folder(
    folder: Path,
    config: GameConfig,
    rules: Rules,
    individuals: Sequence[Individual],
    ranked_by: str,
    origin: str,
    command: Sequence[str],
) -> Iterator[ContestStore]:
    """Yield the folder's store, for this process alone: a new one, or the same work resumed."""
    data = {key: redact(v) if isinstance(v, str) else v for key, v in config.data.items()}
    text = json.dumps(data, indent=2) + "\n"
    with _seated(config, individuals) as watch, ContestStore.draft() as draft:
        draft.describe(
            game=config.game,
            command=command,
            settings=asdict(rules),
            ranked_by=ranked_by,
            versions=versions([]) | {config.game: load_game(config.game).version},
        )
        task: dict[str, Any] = {"world": config.game, "task_id": hash_text(text)}
        with draft.transaction():
            for name in config.environments:
                entry = Entry(name=name, path=CONFIG_PATH, origin=redact(origin), labels={}, **task)
                draft.add_entry(entry, text)
            for individual in individuals:
                draft.add_individual(individual.name, individual_to_data(individual))
        writes = TASKS_FOLDER, PAGE_NAME
        with open_output(
            folder, draft, "tournament", writes=writes, differences=_differences
        ) as store:
            if watch is not None:
                changed = list(dict.fromkeys(watch.changes(store.about().get("data_files", {}))))
                cause = "individuals: a file that a script reads has changed"
                listed = [f"{cause} ({path})" for path in changed[:_MAX_LISTED_CHANGES]]
                refuse(listed, folder, noun="tournament")
                _add_data_files(store, watch.take_new())
            if not (folder / CONFIG_PATH).exists():
                write_text(folder / CONFIG_PATH, text)
            yield store


def play_missing(
    store: ContestStore,
    individuals: Sequence[Individual],
    workers: Workers = 1,
    on_match: Callable[[], object] = lambda: None,
) -> Standings:
    """Play and store each match that the store lacks.

    Pairings follow from the rules and earlier results alone, so a resumed tournament asks for the
    same matches again, and gets the stored ones.
    """
    config, rules = read_config(store), Rules(**store.about()["settings"])
    stored = {match.name: match for match in store.matches()}

    def play(pairings: Sequence[Pairing]) -> list[Scores]:
        jobs = {
            name: (pairing, spec_for(pairing, environment, individuals))
            for pairing in pairings
            for environment, name in _match_names(config, pairing).items()
            if name not in stored
        }
        for name, (result,) in do_all((name, [spec]) for name, (_, spec) in jobs.items()):
            stored[name] = _record(name, *jobs[name], result, rules.draw_tolerance)
            _add_data_files(store, result.data_files)
            store.add_match(stored[name], result.actions)
            on_match()
        return [_scores(config, pairing, stored) for pairing in pairings]

    worker = MatchWorker[str](config, record=True, code=_script_files(individuals))
    with worker_pool(worker, workers) as do_all:
        return evaluate(len(individuals), rules, play)


def read_contest(store: ContestStore) -> StoredTournament:
    about, config = store.about(), read_config(store)
    rules, names = Rules(**about["settings"]), about["agents"]
    stored = {match.name: match for match in store.matches()}

    def recall(pairings: Sequence[Pairing]) -> list[Scores]:
        return [_scores(config, pairing, stored) for pairing in pairings]

    try:
        standings = evaluate(len(names), rules, recall)
    except _UnplayedError:
        standings = None
    matches = list(stored.values())
    return StoredTournament(
        config=config, rules=rules, names=names, matches=matches, standings=standings
    )


def read_config(store: ContestStore) -> GameConfig:
    return parse_config(_config_data(store), quirks=store.about()["settings"]["quirks"])


def check_version(store: ContestStore, config: GameConfig) -> None:
    """Refuse to replay actions under rules other than those they were taken under."""
    stored, installed = store.about()["versions"][config.game], load_game(config.game).version
    if stored != installed:
        raise InputError(
            f"the run used version {stored} of the game {config.game}, and version {installed} is "
            "installed, so its actions would replay differently. Install the run's version."
        )


class _UnplayedError(Exception):
    """The store lacks a match that the tournament asks for."""


def _script_files(individuals: Sequence[Individual]) -> tuple[Path, ...]:
    scripts = (c for one in individuals for c in one.controllers if isinstance(c, Script))
    return tuple(sorted({path for script in scripts for path, _ in script.bundle.files}))


def _add_data_files(store: ContestStore, new: Mapping[str, str]) -> None:
    if new:
        known = store.about().get("data_files", {})
        store.describe(data_files=merge_data_files(known, new, "of a script"))


def _config_data(store: ContestStore) -> Any:
    return json.loads(store.task_text(next(store.entries()).task_id))


def _match_names(config: GameConfig, pairing: Pairing) -> dict[str, str]:
    """Name a pairing's match in each environment."""
    name, is_alone = f"r{pairing.round + 1}m{pairing.id + 1}", len(config.environments) == 1
    return {place: name if is_alone else f"{name}-{place}" for place in config.environments}


def _record(
    name: str, pairing: Pairing, spec: MatchSpec, result: MatchResult, tolerance: float
) -> PlayedMatch:
    totals = [sum(score.value for score in team) for team in result.scores]

    def episode(seat: int, individual: Individual, score: MatchScore) -> EpisodeRecord:
        leads = [total - totals[seat] for other, total in enumerate(totals) if other != seat]
        return EpisodeRecord(
            entry=spec.environment,
            agent=individual.name,
            number=pairing.round,
            seed=pairing.seed,
            instance="",
            options={},
            passed=False if score.error else min(leads) > tolerance if leads else None,
            reward=0.0 - score.value,
            steps=result.steps,
            actions=None,
            error=score.error and redact(score.error),
            match=name,
            seat=seat,
            terms=score.terms,
        )

    teams = tuple(
        tuple(episode(seat, *member) for member in zip(team, result.scores[seat], strict=True))
        for seat, team in enumerate(spec.teams)
    )
    return PlayedMatch(
        name=name,
        entry=spec.environment,
        round=pairing.round,
        number=pairing.id,
        seed=pairing.seed,
        steps=result.steps,
        teams=teams,
    )


def _scores(config: GameConfig, pairing: Pairing, stored: Mapping[str, PlayedMatch]) -> Scores:
    names = _match_names(config, pairing).values()
    if any(name not in stored for name in names):
        raise _UnplayedError
    return add_scores([tuple(map(_team_scores, stored[name].teams)) for name in names])


def _team_scores(team: Sequence[EpisodeRecord]) -> tuple[MatchScore, ...]:
    return tuple(MatchScore(one.terms or {}, one.fitness, one.error) for one in team)


def _differences(old: ContestStore, new: ContestStore) -> list[str]:
    was, now = old.about(), new.about()
    if was["game"] != now["game"]:
        return [*compare(was["game"], now["game"], "game")]
    found = [*compare(_config_data(old), _config_data(new))]
    found += compare(was["settings"], now["settings"])
    found += compare_versions(was["versions"], now["versions"])
    before, after = was["agents"], now["agents"]
    kept = set(before) & set(after)
    changes = [f"{name} is new" for name in after if name not in kept]
    changes += [f"{name} is no longer among them" for name in before if name not in kept]
    if not changes and before != after:
        changes.append("they are in another order")
    changed = (n for n in after if n in kept and old.individual(n) != new.individual(n))
    changes += [f"{name} has changed" for name in changed]
    return found + [f"individuals: {change}" for change in changes[:_MAX_LISTED_CHANGES]]
