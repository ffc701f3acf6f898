"""Stored matches as pictures: the few that a report shows, and any one as a GIF."""

import re
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tiltyard.contest._games.config import Config
from tiltyard.contest._match import draw_match
from tiltyard.contest._rivalries import Cycle, Pair, Record
from tiltyard.contest._run_folder import Contest, check_version, read_config
from tiltyard.core._drawing import Drawing
from tiltyard.core._errors import InputError, suggest
from tiltyard.core._picture import save_gif
from tiltyard.evaluation._store.matches import ContestStore
from tiltyard.evaluation._store.records import PlayedMatch
from tiltyard.report._gif import FOLDER_NAME
from tiltyard.report._packing import Pool, pack_drawing
from tiltyard.report._pictures import ANIMATION_SIZE

MAX_REPLAYS = 8  # drawing one takes as long as playing dozens

_LEADERS, _UPSETS = 3, 1


@dataclass(slots=True)
class Replays:
    shown: list[tuple[PlayedMatch, str]] = field(default_factory=list)  # each with its reason
    details: list[dict[str, Any]] = field(default_factory=list)  # for `openReplay`
    packed: Pool[str] = field(default_factory=Pool)
    fault: str | None = None


def draw_replays(
    store: ContestStore,
    contest: Contest,
    places: Mapping[str, int],
    records: Mapping[Pair, Record],
    cycles: Sequence[Cycle],
) -> Replays:
    """Draw the most telling matches. `places` has the individuals, best first."""
    chosen: dict[str, tuple[PlayedMatch, str]] = {}
    for match, reason in _telling(contest.matches, places, records, cycles):
        if match.steps:
            chosen.setdefault(match.name, (match, reason))
        if len(chosen) == MAX_REPLAYS:
            break
    replays = Replays()
    for match, reason in chosen.values():
        try:
            drawing = _draw(store, contest.config, match)
        except Exception as error:  # the standings must not be lost over a picture
            replays.fault = str(error) if isinstance(error, InputError) else repr(error)
            continue
        codes = [replays.packed.add(part) for part in pack_drawing(drawing)]
        replays.shown.append((match, reason))
        replays.details.append(_details(match) | {"drawing": codes})
    return replays


def _telling(
    matches: Sequence[PlayedMatch],
    places: Mapping[str, int],
    records: Mapping[Pair, Record],
    cycles: Sequence[Cycle],
) -> Iterator[tuple[PlayedMatch, str]]:
    """Yield matches with the reason to watch each, the strongest reasons first."""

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
        name = _find("match", name, matches)
        entry = _find("environment", entry, [known.name for known in store.entries()])
        agent = _find("individual", agent, store.about()["agents"])
        fitting = [
            episode
            for episode in store.episodes(entry=entry, agent=agent)
            if name in (None, episode.match) and number in (None, episode.number)
        ]
        if not fitting:
            raise InputError("the run has no such match. `tiltyard export` lists those it has.")
        match = matches[min(fitting, key=lambda episode: episode.fitness).match]
        drawing = _draw(store, read_config(store), match)
    if output is None:
        stem = re.sub(r"[^\w-]+", "_", match.name)
        output = folder / FOLDER_NAME / f"{stem}.gif"
    save_gif(drawing, output, size=size or ANIMATION_SIZE, caption=_caption(match), unit="decision")
    return output, _caption(match)


def _find(noun: str, given: str | None, known: Collection[str]) -> str | None:
    if given is None or given in known:
        return given
    for name in known:
        if name.casefold() == given.strip().casefold():
            return name
    raise InputError(f"the run has no {noun} named {given!r}. {suggest(given, known)}")


def _draw(store: ContestStore, config: Config, match: PlayedMatch) -> Drawing:
    check_version(store, config)
    return draw_match(config, match.entry, match.seed, store.actions(match.name))


def _team_names(match: PlayedMatch) -> list[str]:
    return [" + ".join(episode.agent for episode in team) for team in match.teams]


def _caption(match: PlayedMatch) -> str:
    return f"{match.name}: {' v '.join(_team_names(match))}"
