"""A comparison's page, derived from the stores of its evolutions alone."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tiltyard.levels._archive_page import map_axes
from tiltyard.levels._contrast import FIGURES, Contrast, read_contrasts
from tiltyard.levels._plan import PlanStore
from tiltyard.report._charts import Chart, Point, Series, lay_out_chart
from tiltyard.report._packing import pack
from tiltyard.report._page import claim, redact_facts, write_page

PAGE_NAME = "comparison.html"

_TITLES = dict(zip(FIGURES, ("Filled cells", "Beatable cells", "QD score"), strict=True))
_NAMES = {"direct": "direct", "cppn": "CPPN", "hybrid": "hybrid"}


def write_comparison_page(
    folder: Path, output: Path | None = None, contrasts: Sequence[Contrast] | None = None
) -> Path:
    """Write the page and return its path: `output`, or else `comparison.html` in the folder."""
    with PlanStore.open(folder) as plan:
        about, trials = plan.about(), plan.trials()
    path = claim(output or folder / PAGE_NAME)
    contrasts = read_contrasts(folder) if contrasts is None else contrasts
    content = {
        "about": redact_facts(about),
        "trials": trials,
        "finished": sum(len(seeds) for c in contrasts for seeds in c.outcomes.values()),
        "contrasts": contrasts,
        "titles": _TITLES,
        "names": _NAMES,
        "charts": {c.scheme: [_chart(c, figure) for figure in FIGURES] for c in contrasts},
        "data": pack({"names": _NAMES, "maps": {c.scheme: _map(c) for c in contrasts}}),
    }
    scripts = ("player.js", "heat_map.js", "encodings.js")
    return write_page(
        path,
        "encodings.html.jinja",
        content,
        scripts=scripts,
        styles=["levels.css"],
        assets=Path(__file__).with_name("assets"),
    )


def _chart(contrast: Contrast, figure: str) -> Chart:
    series = []
    for encoding in contrast.outcomes:
        curve = contrast.curve(encoding, figure)
        points = [Point(evaluations, mean.value, mean.reach or 0) for evaluations, mean in curve]
        series.append(Series(_NAMES[encoding], encoding, points))
    return lay_out_chart(_TITLES[figure], series)


def _map(contrast: Contrast) -> dict[str, Any]:
    """For each cell and encoding, count the seeds that filled it, and those that beat it."""
    counts: dict[tuple[int, ...], dict[str, list[int]]] = {}
    for encoding, outcomes in contrast.outcomes.items():
        for outcome in outcomes:
            for cell, verdict in outcome.verdicts.items():
                seeds = counts.setdefault(cell, {}).setdefault(encoding, [0, 0])
                seeds[0] += 1
                seeds[1] += verdict == "solvable"
    cells = [{"cell": cell, "seeds": seeds} for cell, seeds in sorted(counts.items())]
    return {"axes": map_axes(contrast.about["axes"]), "cells": cells}
