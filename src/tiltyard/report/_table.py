"""The task table's data, in columns. `assets/table.js` turns it into rows."""

from typing import Any

import numpy as np

from tiltyard.core._store import Store
from tiltyard.evaluation._statistics import STANDINGS, Outcomes
from tiltyard.report._labels import Labels
from tiltyard.report._packing import Pool
from tiltyard.report._replays import Replays

MAX_TEXT = 600  # characters of a reason, warning or error
MAX_WARNINGS = 20  # for one instance


def table_data(
    store: Store, outcomes: Outcomes, labels: Labels, replays: Replays
) -> dict[str, Any]:
    texts: Pool[str] = Pool()
    proofs = _proofs(store, outcomes, texts)
    errors = {row: texts.add(_shorten(error)) for row, error in outcomes.errors.items()}
    return {
        "agents": outcomes.agents,
        "standings": STANDINGS,
        "sources": labels.sources,
        "pairs": labels.pairs,
        "texts": texts.items(),
        "entries": {
            "name": outcomes.entries,
            "standing": outcomes.standings(),
            "source": labels.source,
            "tagCount": labels.counts,
            "tags": labels.tags,
            "episodeCount": np.bincount(outcomes.entry, minlength=len(outcomes.entries)),
        },
        "episodes": {
            "agent": outcomes.agent,
            "number": outcomes.number,
            "seed": outcomes.seed,
            "proof": outcomes.instance,
            "result": np.where(outcomes.finished, outcomes.passed, -1),
            "reward": _or_null(outcomes.reward.round(3)),
            "steps": _or_null(outcomes.steps),
            "error": errors,
            "drawing": replays.of_episode,
        },
        "proofs": proofs | {"drawing": replays.of_proof},
    }


def _proofs(store: Store, outcomes: Outcomes, texts: Pool[str]) -> dict[str, Any]:
    codes = {instance: code for code, instance in enumerate(outcomes.instances)}
    verdict, reason = [0] * len(codes), [0] * len(codes)
    warnings = {}
    for proof in store.proofs():
        if (code := codes.get(proof.instance)) is None:
            continue
        verdict[code] = STANDINGS.index(proof.verdict.kind)
        reason[code] = texts.add(_shorten(proof.verdict.reason))
        if proof.warnings:
            listed = list(proof.warnings[:MAX_WARNINGS])
            if more := len(proof.warnings) - len(listed):
                listed.append(f"And {more} more, which `tiltyard check` lists.")
            warnings[code] = [texts.add(_shorten(warning)) for warning in listed]
    return {"verdict": verdict, "reason": reason, "warnings": warnings}


def _shorten(text: str) -> str:
    """Keep both ends, since a traceback's last line matters most."""
    half = MAX_TEXT // 2
    return text if len(text) <= MAX_TEXT else f"{text[:half]} … {text[-half:]}"


def _or_null(numbers: Any) -> Any:
    return np.where(np.isfinite(numbers), numbers.astype(object), None)
