"""A tournament's folder: claiming it, playing into it, and reading it back."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tiltyard.contest._controllers.individual import Individual
from tiltyard.contest._games.config import parse_config
from tiltyard.contest._games.game import GameConfig, load_game
from tiltyard.contest._matches.match import (
    MatchResult,
    MatchScore,
    MatchSpec,
    Pairing,
    Scores,
    add_scores,
)
from tiltyard.contest._matches.pool import MatchWorker, script_files, seated
from tiltyard.contest._tournaments.evaluation import Standings, evaluate
from tiltyard.contest._tournaments.rules import Rules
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


@contextmanager
def claim_folder(
    folder: Path,
    config: GameConfig,
    rules: Rules,
    individuals: Sequence[Individual],
    origin: str,
    **about: Any,
) -> Iterator[ContestStore]:
    """Yield the folder's store, for this process alone: a new one, or the same work resumed."""
    data = {key: redact(v) if isinstance(v, str) else v for key, v in config.data.items()}
    text = json.dumps(data, indent=2) + "\n"
    with seated(config, individuals) as watch, ContestStore.draft() as draft:
        used = versions([]) | {config.game: load_game(config.game).version}
        draft.describe(game=config.game, settings=asdict(rules), versions=used, **about)
        task: dict[str, Any] = {"world": config.game, "task_id": hash_text(text)}
        with draft.transaction():
            for name in config.environments:
                entry = Entry(name=name, path=CONFIG_PATH, origin=redact(origin), labels={}, **task)
                draft.add_entry(entry, text)
            for individual in individuals:
                draft.add_individual(individual.name, individual.to_data())
        writes, noun = (TASKS_FOLDER, PAGE_NAME), "tournament"
        with open_output(folder, draft, noun, writes=writes, differences=_differences) as store:
            if watch is not None:
                changed = list(dict.fromkeys(watch.changes(store.about().get("data_files", {}))))
                cause = "individuals: a file that a script reads has changed"
                listed = [f"{cause} ({path})" for path in changed[:_MAX_LISTED_CHANGES]]
                refuse(listed, folder, noun=noun)
                _add_data_files(store, watch.take_new())
            if not (folder / CONFIG_PATH).exists():
                write_text(folder / CONFIG_PATH, text)
            yield store


def play_missing(
    store: ContestStore,
    individuals: Sequence[Individual],
    workers: Workers,
    on_match: Callable[[], object],
) -> Standings:
    """Play and store each match that the store lacks.

    Pairings follow from the rules and earlier results alone, so a resumed tournament asks for the
    same matches again, and gets the stored ones.
    """
    config, rules = read_settings(store)
    stored = {match.name: match for match in store.matches()}

    def play(pairings: Sequence[Pairing]) -> list[Scores]:
        jobs = {
            name: (pairing, pairing.spec(environment, individuals))
            for pairing in pairings
            for environment, name in _match_names(config, pairing).items()
            if name not in stored
        }
        for name, (result,) in do_all((name, [spec]) for name, (_, spec) in jobs.items()):
            stored[name] = _record(name, *jobs[name], result, rules.draw_tolerance)
            _add_data_files(store, result.data_files)
            store.add_match(stored[name], result.actions)
            on_match()
        return [_scores(config, stored, pairing) for pairing in pairings]

    worker = MatchWorker[str](config, record=True, code=script_files(individuals))
    with worker_pool(worker, workers) as do_all:
        return evaluate(len(individuals), rules, play)


def stored_standings(store: ContestStore, matches: Sequence[PlayedMatch]) -> Standings | None:
    """Return None while matches are missing."""
    (config, rules), count = read_settings(store), len(store.about()["agents"])
    stored = {match.name: match for match in matches}
    try:
        return evaluate(count, rules, lambda asked: [_scores(config, stored, p) for p in asked])
    except KeyError:
        return None


def read_settings(store: ContestStore) -> tuple[GameConfig, Rules]:
    rules = Rules(**store.about()["settings"])
    return parse_config(_config_data(store), quirks=rules.quirks), rules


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


def _scores(config: GameConfig, stored: Mapping[str, PlayedMatch], pairing: Pairing) -> Scores:
    """Raise a KeyError if the store lacks one of the pairing's matches."""
    names = _match_names(config, pairing).values()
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
