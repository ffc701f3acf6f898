"""A tournament's report, derived from its store alone."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from tiltyard.contest._leaderboard import Row, leaderboard
from tiltyard.contest._replays import draw_replays
from tiltyard.contest._rivalries import Pair, Record, find_cycles, head_to_head
from tiltyard.contest._run_folder import Contest, read_contest
from tiltyard.evaluation._store.matches import ContestStore
from tiltyard.evaluation._store.records import EpisodeRecord
from tiltyard.report._packing import pack
from tiltyard.report._page import claim, write_page
from tiltyard.report._provenance import redact_facts

PAGE_NAME = "report.html"
GRID_SIZE = 16  # individuals in the head-to-head table; the rest are looked up one at a time
MAX_CYCLES = 5

_SHADES = 4


def write_contest_page(folder: Path, output: Path | None = None) -> Path:
    """Write the report and return its path: `output`, or else `report.html` in the folder."""
    with ContestStore.open(folder) as store:
        path = claim(output or folder / PAGE_NAME)
        content = _content(store, read_contest(store))
    scripts = "player.js", "contest.js"
    return write_page(
        path,
        "contest.html.jinja",
        content,
        scripts=scripts,
        styles=["contest.css"],
        assets=Path(__file__).with_name("assets"),
    )


def _content(store: ContestStore, contest: Contest) -> dict[str, Any]:
    about = store.about()
    counted: dict[str, list[EpisodeRecord]] = defaultdict(list)
    forfeited: dict[str, list[EpisodeRecord]] = defaultdict(list)
    for match in contest.matches:
        for episode in match.episodes():
            if episode.error:
                forfeited[episode.agent].append(episode)
            if episode.error or not match.is_forfeited():
                counted[episode.agent].append(episode)
    system = about.get("ranked_by")
    board = contest.standings and leaderboard(contest.names, contest.standings, system)
    rows = board.rows if board else []
    names = [row.name for row in rows] or _by_fitness(contest.names, counted)
    places = {name: place for place, name in enumerate(names)}
    records = head_to_head(contest.matches, contest.rules.draw_tolerance)
    cycles, contradictions = find_cycles(records, MAX_CYCLES)
    replays = draw_replays(store, contest, places, records, cycles)
    data = {"names": names, "rivals": _rivals(records, places), "replays": replays.details}
    return {
        "about": redact_facts(about),
        "configuration": redact_facts(contest.config.data),
        "redact": redact_facts,
        "contest": contest,
        "names": names,
        "places": places,
        "board": board,
        "scale": _Scale.around(rows),
        "has_byes": any(row.standing.byes for row in rows),
        "has_one_start": len({match.seed for match in contest.matches}) == 1,
        "records": records,
        "grid_size": GRID_SIZE,
        "shade": _shade,
        "cycles": cycles,
        "contradictions": contradictions,
        "decided": sum(record.wins > record.losses for record in records.values()),
        "terms": _Terms(counted),
        "forfeits": sorted(forfeited.values(), key=len, reverse=True),
        "replays": replays,
        "data": pack(data),
    }


def _by_fitness(names: Iterable[str], episodes: Mapping[str, list[EpisodeRecord]]) -> list[str]:
    means = {name: fmean(one.fitness for one in played) for name, played in episodes.items()}
    return sorted(names, key=lambda name: means.get(name, math.inf))


def _rivals(records: Mapping[Pair, Record], places: Mapping[str, int]) -> list[list[Any]]:
    """Return each individual's opponents, as `showRivals` takes them."""
    rivals: list[list[Any]] = [[] for _ in places]
    for (name, other), record in records.items():
        tally = record.wins, record.draws, record.losses
        lead = round(record.lead / len(record.matches), 2)
        rivals[places[name]].append((places[other], *tally, lead, record.matches[-1].name))
    return [sorted(opponents) for opponents in rivals]


def _shade(badness: float) -> str:
    """Return the classes that tint a cell, from -1 (good) to 1 (bad)."""
    level = round(abs(badness) * _SHADES)
    return f"{'bad' if badness > 0 else 'good'} shade-{level}" if level else ""


@dataclass(frozen=True, slots=True)
class _Scale:
    """The span of the leaderboard's plots."""

    low: float
    high: float

    @classmethod
    def around(cls, rows: Sequence[Row]) -> "_Scale":
        # The fitness of a forfeit would squeeze all others into a dot.
        sound = [row for row in rows if not row.forfeits or row.standing.rating] or rows
        ends = [end for row in sound for end in _ends(row)]
        return cls(min(ends, default=0), max(ends, default=1))

    def shares(self, row: Row) -> list[float]:
        span = self.high - self.low or 1
        return [min(max((end - self.low) / span, 0), 1) for end in _ends(row)]


def _ends(row: Row) -> list[float]:
    """Return where a row's interval begins, where its value lies and where it ends."""
    value, _, low, high, _ = row.estimate
    return [] if value is None else [value if end is None else end for end in (low, value, high)]


class _Terms:
    """Each individual's mean terms, shaded against the largest of their column."""

    def __init__(self, episodes: Mapping[str, list[EpisodeRecord]]) -> None:
        terms = {name: [one.terms or {} for one in played] for name, played in episodes.items()}
        self.names = list({term: None for each in terms.values() for one in each for term in one})
        means = {
            name: [fmean(one.get(term, 0.0) for one in each) for term in self.names]
            for name, each in terms.items()
        }
        largest = [max(map(abs, column)) or 1 for column in zip(*means.values(), strict=True)]
        self.cells = {
            name: [(mean, _shade(mean / most)) for mean, most in zip(row, largest, strict=True)]
            for name, row in means.items()
        }

    @staticmethod
    def spaced(term: str) -> str:
        """Part a name's words, so that a heading can wrap."""
        return re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", term)
