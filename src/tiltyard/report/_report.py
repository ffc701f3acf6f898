"""The pages of a run and of a probe, derived from the store alone."""

from collections import Counter
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._redaction import redact
from tiltyard.evaluation._analysis.endings import count_endings
from tiltyard.evaluation._analysis.families import rates_by_family
from tiltyard.evaluation._analysis.outcomes import STANDINGS, Outcomes, summarise
from tiltyard.evaluation._analysis.statistics import Codes
from tiltyard.evaluation._probe.probing import FAILURES, SIDES
from tiltyard.evaluation._probe.scores import rescore, unexplained_rule
from tiltyard.evaluation._runs.replay import Replayer
from tiltyard.evaluation._store.store import Store
from tiltyard.report import _agents as agents
from tiltyard.report._labels import Labels, choose_factors, find_factors, rank_factors, tabulate
from tiltyard.report._packing import Interner, pack, pack_columns
from tiltyard.report._page import claim, write_page
from tiltyard.report._profiles import find_profiles
from tiltyard.report._replays import Replays, draw_episode, draw_replays

REPORT_NAME = "report.html"
MAX_TEXT = 600  # characters of a reason, warning or error
MAX_CAUSES = 20  # of each kind of ending
MAX_WARNINGS = 20  # for one instance
MAX_TEXTS = 8_000_000  # characters of them all, of which errors may take half
NO_ROOM = "Left out for lack of room. `tiltyard export` gives errors, `tiltyard check` the rest."

_SCRIPTS = ("player.js", "conversation.js", "detail.js", "table.js")
_PROBE_SCRIPTS = ("player.js", "conversation.js", "probe.js")


def write_report(
    folder: Path, output: Path | None = None, outcomes: Outcomes | None = None
) -> Path:
    """Write the run's report and return its path: `output`, or else `report.html` in the run.

    A caller that holds the run's folder, and needs the `outcomes` too, may pass them in.
    """
    with Store.open(folder) as store:
        path = claim(output or folder / REPORT_NAME)
        content = _content(store, outcomes or Outcomes.read(store))
    return write_page(path, "page.html.jinja", content, scripts=_SCRIPTS)


def _content(store: Store, outcomes: Outcomes) -> dict[str, Any]:
    about = store.about()
    labels = Labels(store.entries(), with_world=len(outcomes.worlds) > 1)
    summary, counted = summarise(outcomes), outcomes.counted()

    factors, crowded = find_factors(labels)
    by_agent = [
        rank_factors(factors, outcomes, outcomes.passed, counted & (outcomes.agent == agent))
        for agent in range(len(outcomes.agents))
    ]
    impossible = outcomes.has_verdict("impossible")
    by_verdict = rank_factors(factors, outcomes, impossible, ~outcomes.has_verdict("unknown"))
    shown = choose_factors(factors, [*by_agent, by_verdict], columns=len(outcomes.agents) + 1)
    verdicts = [kind for kind in ("impossible", "unknown") if outcomes.has_verdict(kind).any()]
    tables: dict[str | None, list[Any]] = {None: []}
    for factor in shown:
        rows = tabulate(factor, outcomes, counted, verdicts)
        tables.setdefault(factor.source, []).append((factor, rows))

    profiles, profiles_left_out = find_profiles(store, outcomes, counted)
    agreement = agents.agreement(outcomes)
    replays = draw_replays(store, outcomes, labels.source)
    last_lines = (redact(error.strip().rpartition("\n")[2]) for error in outcomes.errors.values())
    return {
        "about": about,
        "summary": summary,
        "entries": len(outcomes.entries),
        "units": len(np.unique(outcomes.unit)),
        "planned": store.count_planned(),
        "sources": labels.sources,
        "errors": Counter(last_lines).most_common(),
        "usage": store.usage(),
        "refuted": outcomes.refuted,
        "is_proved": about.get("settings", {}).get("prove", True),
        "has_impossible": bool(outcomes.ruled_out.any()),
        "other_verdicts": verdicts,
        "tables": {source: rows for source, rows in tables.items() if rows},
        "factors_left_out": len(factors) - len(shown),
        "crowded": crowded,
        "by_agent": by_agent,
        "by_verdict": by_verdict,
        "by_world": agents.rates_by_world(outcomes, counted),
        "by_family": rates_by_family(store.entries(), outcomes),
        "same_tasks": agents.play_the_same_tasks(outcomes),
        "profiles": profiles,
        "profiles_left_out": profiles_left_out,
        "leaderboards": agents.find_leaderboards(outcomes, counted),
        "agreement": agents.count_agreement(outcomes, agreement),
        "comparisons": agents.compare_agents(outcomes, counted),
        "endings": count_endings(outcomes),
        "max_causes": MAX_CAUSES,
        "solvable_failures": int(outcomes.solvable_failures().sum()),
        "replays": replays,
        "table": pack_columns(_table_data(store, outcomes, labels, agreement, replays)),
    }


class _TextBudget:
    """Reasons, warnings and errors, each distinct one held once, for as long as there is room."""

    def __init__(self) -> None:
        self.pool: Interner[str] = Interner()
        self._size = 0

    def add(self, text: str, fraction: float = 1.0) -> int:
        text = redact(_shorten(text))
        if text not in self.pool.codes:
            if self._size >= fraction * MAX_TEXTS:
                return self.pool.add(NO_ROOM)
            self._size += len(text)
        return self.pool.add(text)


def _table_data(
    store: Store, outcomes: Outcomes, labels: Labels, agreement: Codes, replays: Replays
) -> dict[str, Any]:
    """Return the task table in columns, which `assets/table.js` turns into rows."""
    texts = _TextBudget()
    errors = {row: texts.add(error, fraction=0.5) for row, error in outcomes.errors.items()}
    rescues = {
        row: {
            "winnableUntil": found.winnable_until,
            "lostAt": found.lost_at,
            "reason": texts.add(found.reason),
            "drawing": drawing,
        }
        for row, (found, drawing) in replays.rescues.items()
    }
    endings = [
        ending and {"cause": redact(ending.cause), "text": texts.add(str(ending), 0.5)}
        for ending in outcomes.endings
    ]
    proofs = _proofs(store, outcomes, replays, texts)
    return {
        "agents": [redact(name) for name in outcomes.agents],
        "standings": STANDINGS,
        "sources": labels.sources,
        "pairs": labels.pairs,
        "texts": texts.pool.items(),
        "endings": endings,
        "entries": {
            "name": outcomes.entries,
            "standing": outcomes.standings(),
            "agreement": agreement,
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
            "ending": outcomes.ending,
            "error": errors,
            "rescue": rescues,
            "drawing": replays.of_episode,
            "conversation": replays.conversations,
        },
        "proofs": proofs | {"drawing": replays.of_proof},
    }


def _proofs(
    store: Store, outcomes: Outcomes, replays: Replays, texts: _TextBudget
) -> dict[str, Any]:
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


def write_probe_page(folder: Path, output: Path | None = None) -> Path:
    """Write each weakness with its rule, its evidence and its pair, side by side."""
    with Store.open(folder) as store:
        path, about, replays = claim(output or folder / REPORT_NAME), store.about(), Replays()
        if "findings" not in about:
            cause = "this probe has not finished. Repeat its command to resume it."
            raise InputError(Problem(cause, folder))
        findings = about["findings"]
        if "left_out" not in findings:
            findings = rescore(findings, store)
        pairs = [weakness["pair"] for weakness in findings["weaknesses"]]
        drawings = [[_draw(store, pair[side], replays) for side in SIDES] for pair in pairs]
    content = {
        "about": about,
        "findings": findings,
        "unexplained": unexplained_rule(findings["elsewhere"], has_rules=bool(pairs)),
        "suite": FAILURES,
        "replays": replays,
        "data": pack(drawings),
    }
    return write_page(path, "probe.html.jinja", content, scripts=_PROBE_SCRIPTS)


def _draw(store: Store, side: dict[str, Any], replays: Replays) -> list[int] | None:
    """Return the codes of a drawing's two parts, and then of its conversation if it has one."""
    entry = store.entry(side["task"])
    assert entry is not None
    (episode,) = store.episodes(entry=entry.name, number=side["episode"])
    try:
        task = store.task(entry.task_id)
        Replayer(store).check_episode(task, episode)
        codes, transcript = replays.add(draw_episode(task, episode)), store.transcript(episode)
        return [*codes, replays.add_conversation(transcript)] if transcript else codes
    except Exception as error:  # the rules must not be lost over a picture
        replays.fault = str(error) if isinstance(error, InputError) else repr(error)
        return None
