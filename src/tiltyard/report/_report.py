"""One HTML file that works offline, derived from a run's store alone."""

import base64
import hashlib
import json
import shlex
from collections import Counter
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._files import atomic_path
from tiltyard.core._store import FILE_NAME, Store
from tiltyard.evaluation._statistics import Outcomes, summarise_outcomes
from tiltyard.report._findings import choose_factors, compare_agents, rank_factors, tabulate
from tiltyard.report._labels import Labels, find_factors
from tiltyard.report._packing import pack
from tiltyard.report._replays import draw_replays
from tiltyard.report._table import table_data

REPORT_NAME = "report.html"

_SIGNATURE = b'<meta name="generator" content="Tiltyard">'
_SCRIPTS = ("player.js", "detail.js", "table.js")


def write_report(folder: Path | str, output: Path | None = None) -> Path:
    """Write the run's report and return its path: `output`, or else `report.html` in the run."""
    with Store.open(folder) as store:
        path = output or run_folder(folder) / REPORT_NAME
        if path.is_dir():
            raise InputError(Problem("this is a folder. Name a file to write with -o.", path))
        if path.exists() and not _is_ours(path):
            fix = "Move it away, or name another with `tiltyard report DIR -o FILE`."
            raise InputError(Problem(f"Tiltyard did not write this file. {fix}", path))
        page = _render(store)
    with atomic_path(path) as scratch:
        # A file name that is not valid Unicode must not cost the whole report.
        scratch.write_bytes(page.encode(errors="replace"))
    return path


def run_folder(given: Path | str) -> Path:
    """Return the run's folder, which users may also name by its store."""
    return Path(given).parent if Path(given).name == FILE_NAME else Path(given)


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(1024)
    return not head or _SIGNATURE in head


def _render(store: Store) -> str:
    environment = Environment(
        loader=PackageLoader("tiltyard.report", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": _percent, "count": _count, "plain": _plain, "shell": _shell}
    assets = files("tiltyard.report") / "assets"
    style = (assets / "report.css").read_text(encoding="utf-8")
    script = "\n".join((assets / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    policy = (
        f"default-src 'none'; style-src {_fingerprint(style)}; script-src {_fingerprint(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    template = environment.get_template("page.html.jinja")
    return template.render(style=style, script=script, policy=policy, **_content(store))


def _content(store: Store) -> dict[str, Any]:
    about, outcomes = store.about(), Outcomes.read(store)
    labels = Labels(store.entries(), with_world=len(outcomes.worlds) > 1)
    summary = summarise_outcomes(outcomes)
    settings = about.get("settings", {})
    solvable = outcomes.has_verdict("solvable") & outcomes.finished
    # Without a prover a task is solvable only if an agent passed it, which is no fair sample.
    is_proved = settings.get("prove", True)
    on_solvable = is_proved and bool(solvable.any())
    counted = solvable if on_solvable else outcomes.finished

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

    replays = draw_replays(store, outcomes, labels.source)
    last_lines = (error.strip().rpartition("\n")[2] for error in outcomes.errors.values())
    return {
        "about": about,
        "summary": summary,
        "entries": len(outcomes.entries),
        "distinct_tasks": outcomes.distinct_tasks,
        "planned": store.count_planned(),
        "sources": labels.sources,
        "errors": Counter(last_lines).most_common(),
        "refuted": outcomes.refuted,
        "is_proved": is_proved,
        "on_solvable": on_solvable,
        "other_verdicts": verdicts,
        "tables": {source: rows for source, rows in tables.items() if rows},
        "factors_left_out": len(factors) - len(shown),
        "crowded": crowded,
        "by_agent": by_agent,
        "by_verdict": by_verdict,
        "comparisons": compare_agents(outcomes, counted),
        "replays": replays,
        "table": pack(table_data(store, outcomes, labels, replays)),
    }


def _fingerprint(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _percent(share: float, places: int = 0) -> str:
    """Spell a share as a number of percent. Only none and all may read as 0 and 100."""
    text = f"{100 * share:.{places}f}"
    if 1e-9 < share < 1 - 1e-9 and float(text) in (0, 100):
        least = 10**-places
        return f"<{least:g}" if share < 0.5 else f">{100 - least:g}"
    return text


def _count(number: int, noun: str = "") -> str:
    return f"{number:,} {noun}{'s' if noun and number != 1 else ''}".rstrip()


def _plain(value: Any) -> str:
    """Spell a stored setting for reading."""
    if value is None or value in ([], {}):
        return "none"
    if isinstance(value, Mapping):
        parts = [
            (k, f"({_plain(v)})" if isinstance(v, Mapping) and v else _plain(v))
            for k, v in value.items()
        ]
        return ", ".join(f"{key} {text}" for key, text in parts)
    if isinstance(value, list):
        return ", ".join(map(_plain, value))
    return value if isinstance(value, str) else json.dumps(value)


def _shell(command: str | list[str]) -> str:
    return command if isinstance(command, str) else shlex.join(command)
