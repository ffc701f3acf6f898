"""The rates that a probe prints. They count episodes as a run does, whatever the search used."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from tiltyard.core._redaction import redact
from tiltyard.evaluation._analysis.statistics import pass_rate
from tiltyard.evaluation._probe.search import COMMON
from tiltyard.evaluation._store.store import Store

NEARLY_ALL = 0.9


class EpisodeScore(NamedTuple):
    """An episode on a task that is not proved impossible."""

    entry: str
    instance: str
    failed: bool | None  # None if it could not be played
    is_error: bool
    is_solvable: bool


def failure_rate(scores: Iterable[EpisodeScore | None]) -> dict[str, Any]:
    """Return the counts, and a 95% interval that holds however the unplayed episodes end."""
    counted = list(filter(None, scores))
    instances = np.unique([score.instance for score in counted], return_inverse=True)[1]
    least = pass_rate(np.array([score.failed is True for score in counted]), instances)
    most = pass_rate(np.array([score.failed is not False for score in counted]), instances)
    return {
        "failures": sum(score.failed is True for score in counted),
        "episodes": len(counted),
        "errors": sum(score.is_error for score in counted),
        "unknown": sum(score.failed is True and not score.is_solvable for score in counted),
        "unplayed": sum(score.failed is None for score in counted),
        "low": least.low if least else 0.0,
        "high": most.high if most else 1.0,
    }


def unexplained_rule(rate: Mapping[str, Any], *, has_rules: bool) -> str | None:
    """Describe the failures that no rule covers, unless there are none, or few beside rules."""
    fraction = rate["failures"] / max(rate["episodes"], 1)
    if not fraction or (has_rules and fraction < COMMON):
        return None
    if fraction >= NEARLY_ALL:
        return f"fails {'almost ' * (fraction < 1)}everywhere{' else' * has_rules}"
    often = "often" if fraction >= COMMON else "occasionally"
    return f"fails {often}{' elsewhere' * has_rules}, by no rule that was found"


def rescore(findings: Mapping[str, Any], store: Store) -> dict[str, Any]:
    """Count a probe of version 0.1 again: it left out errors, and counted draws as tasks.

    It did not record which episodes were drawn for which rate, so where failures are missing from
    them, each rate becomes that of all episodes whose choices fit it.
    """
    kinds = {proof.instance: (proof.task_id, proof.prover_kind) for proof in store.proofs()}
    labels = {entry.name: entry.labels for entry in store.entries()}
    episodes = list(store.episodes(with_actions=False))
    rules = [weakness["conditions"] for weakness in findings["weaknesses"]]
    inside: list[list[EpisodeScore]] = [[] for _ in rules]
    rest: list[EpisodeScore] = []
    for episode in episodes:
        if (kind := kinds[episode.instance][1]) != "impossible":
            failed = None if episode.passed is None else not episode.passed
            is_error = bool(failed and episode.error)
            score = EpisodeScore(
                episode.entry, episode.instance, failed, is_error, kind == "solvable"
            )
            own = labels[episode.entry]
            fits = [
                scores
                for rule, scores in zip(rules, inside, strict=True)
                if all(own.get(choice) in options for choice, options in rule.items())
            ]
            for scores in fits or [rest]:
                scores.append(score)
    rates = [failure_rate(scores) for scores in (*inside, rest)]
    is_recounted = all(inside) and (not rules or any(r["errors"] or r["unknown"] for r in rates))
    if not is_recounted:
        rates = [_with_interval(own) for own in (*findings["weaknesses"], findings["elsewhere"])]
    played = {kinds[episode.instance][0] for episode in episodes}
    impossible = {task for task, kind in kinds.values() if kind == "impossible"}
    unknown = {task for task, kind in kinds.values() if kind == "unknown"} - played - impossible
    left_out = {"proved impossible": len(impossible), "not proved solvable": len(unknown)}
    unplayed = [episode for episode in episodes if episode.passed is None]
    return {
        **findings,
        "weaknesses": [old | new for old, new in zip(findings["weaknesses"], rates, strict=False)],
        "elsewhere": {"share": None if rules else 1.0, **rates[-1]},
        "is_recounted": is_recounted,
        "left_out": {cause: count for cause, count in left_out.items() if count},
        "errors": sum(bool(episode.error) for episode in episodes) - len(unplayed),
        "unplayed": len(unplayed),
        "first_unplayed": redact(unplayed[0].error or "") if unplayed else None,
        **{key: redact(findings.get(key) or "") for key in ("unreadable", "first_error")},
    }


def _with_interval(count: Mapping[str, Any]) -> dict[str, Any]:
    episodes = range(count["episodes"])
    return failure_rate(
        EpisodeScore("", str(n), n < count["failures"], False, True) for n in episodes
    )
