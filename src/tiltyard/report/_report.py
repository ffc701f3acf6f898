"""A run's report, derived from its store alone."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from tiltyard.core._redaction import redact
from tiltyard.evaluation._analysis.outcomes import Outcomes, summarise
from tiltyard.evaluation._store.store import Store
from tiltyard.report._agents import (
    agreement,
    compare_agents,
    count_agreement,
    find_leagues,
    play_the_same_tasks,
    rates_by_world,
)
from tiltyard.report._findings import choose_factors, rank_factors, tabulate
from tiltyard.report._labels import Labels, find_factors
from tiltyard.report._packing import pack_columns
from tiltyard.report._page import claim, write_page
from tiltyard.report._profiles import find_profiles
from tiltyard.report._replays import draw_replays
from tiltyard.report._table import table_data

REPORT_NAME = "report.html"

_SCRIPTS = ("player.js", "detail.js", "table.js")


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
    endings = agreement(outcomes)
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
        "refuted": outcomes.refuted,
        "is_proved": about.get("settings", {}).get("prove", True),
        "has_impossible": bool(outcomes.ruled_out.any()),
        "other_verdicts": verdicts,
        "tables": {source: rows for source, rows in tables.items() if rows},
        "factors_left_out": len(factors) - len(shown),
        "crowded": crowded,
        "by_agent": by_agent,
        "by_verdict": by_verdict,
        "by_world": rates_by_world(outcomes, counted),
        "same_tasks": play_the_same_tasks(outcomes),
        "profiles": profiles,
        "profiles_left_out": profiles_left_out,
        "leagues": find_leagues(outcomes, counted),
        "agreement": count_agreement(outcomes, endings),
        "comparisons": compare_agents(outcomes, counted),
        "replays": replays,
        "table": pack_columns(table_data(store, outcomes, labels, endings, replays)),
    }
