"""A tournament's report and its replays, derived from its store alone."""

import math
import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any

from tiltyard.contest._games.game import GameConfig, load_game
from tiltyard.contest._matches.match import draw_match
from tiltyard.contest._tournaments.folder import PAGE_NAME, read_settings, stored_standings
from tiltyard.contest._tournaments.head_to_head import Cycle, Pair, Records, find_cycles, tally
from tiltyard.contest._tournaments.leaderboard import LeaderboardRow, leaderboard
from tiltyard.core._drawing import Drawing
from tiltyard.core._errors import InputError
from tiltyard.core._picture import save_gif
from tiltyard.evaluation._store.matches import ContestStore
from tiltyard.evaluation._store.records import EpisodeRecord, PlayedMatch
from tiltyard.report._packing import Interner, pack, pack_drawing
from tiltyard.report._page import claim, redact_facts, write_page
from tiltyard.report._pictures import ANIMATION_SIZE, FOLDER_NAME, find_name

GRID_SIZE = 16  # individuals in the head-to-head table; the rest are looked up one at a time
MAX_CYCLES = 5
MAX_REPLAYS = 8  # drawing one takes as long as playing dozens

_SHADES = 4
_LEADERS, _UPSETS = 3, 1


def write_contest_page(folder: Path, output: Path | None = None) -> Path:
    """Write the report and return its path: `output`, or else `report.html` in the folder."""
    with ContestStore.open(folder) as store:
        path = claim(output or folder / PAGE_NAME)
        content = _content(store)
    assets, template = Path(__file__).with_name("assets"), "contest.html.jinja"
    scripts, styles = ["player.js", "contest.js"], ["contest.css"]
    return write_page(path, template, content, scripts=scripts, styles=styles, assets=assets)


def _content(store: ContestStore) -> dict[str, Any]:
    about, matches, (config, rules) = store.about(), list(store.matches()), read_settings(store)
    counted: dict[str, list[EpisodeRecord]] = defaultdict(list)
    forfeited: dict[str, list[EpisodeRecord]] = defaultdict(list)
    for match in matches:
        for episode in match.episodes():
            if episode.error:
                forfeited[episode.agent].append(episode)
            if episode.error or not match.is_forfeited():
                counted[episode.agent].append(episode)
    standings = stored_standings(store, matches)
    board = leaderboard(about["agents"], standings, about.get("ranked_by")) if standings else None
    rows = board.rows if board else []
    names = [row.name for row in rows] or _by_fitness(about["agents"], counted)
    places = {name: place for place, name in enumerate(names)}
    records = tally(matches, rules.draw_tolerance)
    cycles, contradictions = find_cycles(records, MAX_CYCLES)
    replays = MatchReplays(store, config, _notable(matches, places, records, cycles))
    data = {"names": names, "rivals": _rivals(records, places), "replays": replays.details}
    return {
        "about": redact_facts(about),
        "configuration": redact_facts(config.data),
        "redact": redact_facts,
        "matches": matches,
        "rules": rules,
        "names": names,
        "places": places,
        "board": board,
        "scale": _Scale(rows),
        "has_byes": any(row.standing.byes for row in rows),
        "has_one_start": len({match.seed for match in matches}) == 1,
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


def _rivals(records: Records, places: Mapping[str, int]) -> list[list[Any]]:
    """Return each individual's opponents, as `showRivals` takes them."""
    rivals: list[list[Any]] = [[] for _ in places]
    for (name, other), record in records.items():
        counts = record.wins, record.draws, record.losses
        lead = round(record.lead / len(record.matches), 2)
        rivals[places[name]].append((places[other], *counts, lead, record.matches[-1].name))
    return [sorted(opponents) for opponents in rivals]


def _shade(badness: float) -> str:
    """Return the classes that tint a cell, from -1 (good) to 1 (bad)."""
    level = round(abs(badness) * _SHADES)
    return f"{'bad' if badness > 0 else 'good'} shade-{level}" if level else ""


class _Scale:
    """The span of the leaderboard's plots."""

    def __init__(self, rows: Sequence[LeaderboardRow]) -> None:
        # The fitness of a forfeit would squeeze all others into a dot.
        sound = [row for row in rows if not row.forfeits or row.standing.rating] or rows
        ends = [end for row in sound for end in _ends(row)]
        self.low, self.high = min(ends, default=0), max(ends, default=1)

    def fractions(self, row: LeaderboardRow) -> list[float]:
        span = self.high - self.low or 1
        return [min(max((end - self.low) / span, 0), 1) for end in _ends(row)]


def _ends(row: LeaderboardRow) -> list[float]:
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


class MatchReplays:
    """The drawings of the first few of some matches, each of which comes with its reason."""

    def __init__(
        self, store: ContestStore, config: GameConfig, notable: Iterable[tuple[PlayedMatch, str]]
    ) -> None:
        self.shown: list[tuple[PlayedMatch, str]] = []
        self.details: list[dict[str, Any]] = []  # for `openReplay`
        self.packed = Interner[str]()
        self.fault: str | None = None
        chosen: dict[str, tuple[PlayedMatch, str]] = {}
        for match, reason in notable:
            if match.steps:
                chosen.setdefault(match.name, (match, reason))
        for match, reason in islice(chosen.values(), MAX_REPLAYS):
            try:
                drawing = _draw(store, config, match)
            except Exception as error:  # the standings must not be lost over a picture
                self.fault = str(error) if isinstance(error, InputError) else repr(error)
                continue
            codes = [self.packed.add(part) for part in pack_drawing(drawing)]
            self.shown.append((match, reason))
            self.details.append(_details(match) | {"drawing": codes})


def _notable(
    matches: Sequence[PlayedMatch],
    places: Mapping[str, int],
    records: Records,
    cycles: Sequence[Cycle],
) -> Iterator[tuple[PlayedMatch, str]]:
    """Yield matches with the reason to watch each, the strongest first. `places` is best first."""

    def lead(match: PlayedMatch, pair: Pair) -> float:
        seats, fitnesses = {one.agent: one.seat for one in match.episodes()}, match.fitnesses()
        return fitnesses[seats[pair[1]]] - fitnesses[seats[pair[0]]]

    def clearest(pair: Pair) -> PlayedMatch:
        return max(records[pair].matches, key=lambda match: lead(match, pair))

    best: dict[str, PlayedMatch] = {}
    finished = [match for match in matches if not match.is_forfeited()]
    played = [(episode, match) for match in finished for episode in match.episodes()]
    for episode, match in sorted(played, key=lambda pair: pair[0].fitness):
        best.setdefault(episode.agent, match)
    bests = [(best[name], f"The best of #{places[name] + 1}") for name in places if name in best]

    if top := min(records, key=lambda pair: (places[pair[0]], places[pair[1]]), default=None):
        yield records[top].matches[-1], f"#{places[top[0]] + 1} meets #{places[top[1]] + 1}"
    yield from bests[:_LEADERS]
    upsets = [(a, b) for (a, b), record in records.items() if record.wins and places[a] > places[b]]
    for pair in sorted(upsets, key=lambda pair: places[pair[1]] - places[pair[0]])[:_UPSETS]:
        yield clearest(pair), f"Upset: #{places[pair[0]] + 1} beats #{places[pair[1]] + 1}"
    for pair in cycles[0] if cycles else ():
        yield clearest(pair), "A link of the first cycle"
    yield from bests[_LEADERS:]
    for match in sorted(finished, key=lambda match: sum(match.fitnesses())):
        yield match, f"Round {match.round + 1}"


def _details(match: PlayedMatch) -> dict[str, Any]:
    terms: dict[str, list[float]] = {}
    for episode in match.episodes():
        for term, value in (episode.terms or {}).items():
            terms.setdefault(term, [0.0] * len(match.teams))[episode.seat] += value
    return {
        "title": _caption(match),
        "teams": _team_names(match),
        "terms": [*terms.items(), ("Fitness", match.fitnesses())],
        "command": f"tiltyard replay DIR --match {shlex.quote(match.name)}",
    }


def write_match_replay(
    folder: Path,
    name: str | None = None,
    *,
    entry: str | None = None,
    agent: str | None = None,
    number: int | None = None,
    output: Path | None = None,
    size: int | None = None,
) -> tuple[Path, str]:
    """Write a GIF, and return its path and caption.

    Of the episodes that fit what was given, the one with the best fitness decides the match.
    """
    with ContestStore.open(folder) as store:
        matches = {match.name: match for match in store.matches()}
        name = find_name("match", name, matches)
        entry = find_name("environment", entry, [known.name for known in store.entries()])
        agent = find_name("individual", agent, store.about()["agents"])
        fitting = [
            episode
            for episode in store.episodes(entry=entry, agent=agent)
            if name in (None, episode.match) and number in (None, episode.number)
        ]
        if not fitting:
            raise InputError("the run has no such match. `tiltyard export` lists those it has.")
        match = matches[min(fitting, key=lambda episode: episode.fitness).match]
        drawing = _draw(store, read_settings(store)[0], match)
    if output is None:
        stem = re.sub(r"[^\w-]+", "_", match.name)
        output = folder / FOLDER_NAME / f"{stem}.gif"
    save_gif(drawing, output, size=size or ANIMATION_SIZE, caption=_caption(match), unit="decision")
    return output, _caption(match)


def _draw(store: ContestStore, config: GameConfig, match: PlayedMatch) -> Drawing:
    stored, installed = store.about()["versions"][config.game], load_game(config.game).version
    if stored != installed:
        raise InputError(
            f"the run used version {stored} of the game {config.game}, and version {installed} is "
            "installed, so its actions would replay differently. Install the run's version."
        )
    return draw_match(config, match.entry, match.seed, store.actions(match.name))


def _team_names(match: PlayedMatch) -> list[str]:
    return [" + ".join(episode.agent for episode in team) for team in match.teams]


def _caption(match: PlayedMatch) -> str:
    return f"{match.name}: {' v '.join(_team_names(match))}"
