"""The task table's data, in columns. `assets/table.js` turns it into rows."""

from itertools import chain
from typing import Any

import numpy as np

from tiltyard.core._redaction import redact
from tiltyard.evaluation._analysis.outcomes import STANDINGS, Outcomes
from tiltyard.evaluation._analysis.statistics import Codes
from tiltyard.evaluation._store.store import Store
from tiltyard.report._labels import Labels
from tiltyard.report._packing import Pool
from tiltyard.report._replays import Replays

MAX_TEXT = 600  # characters of a reason, warning or error
MAX_WARNINGS = 20  # for one instance
MAX_TEXTS = 8_000_000  # characters of them all, of which errors may take half
NO_ROOM = "Left out for lack of room. `tiltyard export` gives errors, `tiltyard check` the rest."


class _Texts:
    """Reasons, warnings and errors, each distinct one held once, for as long as there is room."""

    def __init__(self) -> None:
        self.pool: Pool[str] = Pool()
        self._size = 0

    def add(self, text: str, share: float = 1.0) -> int:
        text = redact(_shorten(text))
        if text not in self.pool.codes:
            if self._size >= share * MAX_TEXTS:
                return self.pool.add(NO_ROOM)
            self._size += len(text)
        return self.pool.add(text)


def table_data(
    store: Store, outcomes: Outcomes, labels: Labels, endings: Codes, replays: Replays
) -> dict[str, Any]:
    texts = _Texts()
    errors = {row: texts.add(error, share=0.5) for row, error in outcomes.errors.items()}
    proofs = _proofs(store, outcomes, replays, texts)
    return {
        "agents": [redact(name) for name in outcomes.agents],
        "standings": STANDINGS,
        "sources": labels.sources,
        "pairs": labels.pairs,
        "texts": texts.pool.items(),
        "entries": {
            "name": outcomes.entries,
            "standing": outcomes.standings(),
            "ending": endings,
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
            "result": np.where(outcomes.played, outcomes.passed, -1),
            "reward": outcomes.reward.round(3),
            "steps": outcomes.steps,
            "error": errors,
            "drawing": replays.of_episode,
        },
        "proofs": proofs | {"drawing": replays.of_proof},
    }


def _proofs(store: Store, outcomes: Outcomes, replays: Replays, texts: _Texts) -> dict[str, Any]:
    codes = {instance: code for code, instance in enumerate(outcomes.instances)}
    verdict, reason = [0] * len(codes), [0] * len(codes)
    warnings = {}
    # Those with a picture come first in the table, so their texts come first here.
    drawn = (store.proof(outcomes.instances[code]) for code in replays.of_proof)
    for proof in chain(drawn, store.proofs()):
        if (code := codes.get(proof.instance)) is None:
            continue
        verdict[code] = STANDINGS.index(proof.verdict.kind)
        reason[code] = texts.add(proof.verdict.reason)
        if proof.warnings:
            listed = list(proof.warnings[:MAX_WARNINGS])
            if more := len(proof.warnings) - len(listed):
                listed.append(f"And {more} more, which `tiltyard check` lists.")
            warnings[code] = [texts.add(warning) for warning in listed]
    return {"verdict": verdict, "reason": reason, "warnings": warnings}


def _shorten(text: str) -> str:
    """Keep both ends, since a traceback's last line matters most."""
    half = MAX_TEXT // 2
    return text if len(text) <= MAX_TEXT else f"{text[:half]} … {text[-half:]}"
