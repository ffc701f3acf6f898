"""A run as rows, one for each episode or step, in JSON Lines or CSV."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from tiltyard.core._csv import safe_cell
from tiltyard.core._endings import ending_fields
from tiltyard.core._errors import InputError
from tiltyard.evaluation._runs.replay import Replayer, RulesChangedError
from tiltyard.evaluation._store.conversations import cost
from tiltyard.evaluation._store.matches import ContestStore
from tiltyard.evaluation._store.records import Entry, EpisodeRecord
from tiltyard.evaluation._store.store import Store

MAX_OBSERVATION_VALUES = 16  # per key; pictures and rays would swamp the rows

EPISODE_COLUMNS = (
    *("task", "path", "world", "agent", "seed", "verdict", "passed", "reward", "steps", "error"),
    *("episode", "task_id", "origin"),
)
ENDING_COLUMNS = tuple(ending_fields(None))
USAGE_COLUMNS = ("tokens_in", "tokens_out", "cost")
MATCH_COLUMNS = ("match", "round", "seat", "teammates", "opponents", "fitness")
STEP_COLUMNS = ("task", "path", "world", "agent", "seed", "episode", "step", "action", "reward")


def episode_rows(
    store: Store, folder: Path, *, transcripts: bool = False
) -> Iterator[dict[str, Any]]:
    proof_of, prices = lru_cache(64)(store.proof), store.prices()
    for entry in store.entries():
        for episode in store.episodes(entry=entry.name, with_actions=False):
            proof = proof_of(episode.instance)
            row = _episode_row(entry, episode, folder, proof.verdict.kind)
            row |= ending_fields(episode.ending) | {"features": dict(proof.features)}
            tokens = episode.tokens_in, episode.tokens_out
            usage = *tokens, cost(*tokens, prices.get(episode.agent))
            row |= zip(USAGE_COLUMNS, usage, strict=True)
            if transcripts:
                said = store.transcript(episode)
                row |= {"messages": said and said.messages, "tools": said and said.tools}
            yield row


def participant_rows(store: ContestStore, folder: Path) -> Iterator[dict[str, Any]]:
    """Yield a row for each individual in each match. Nothing is proved about a game."""
    entries = {entry.name: entry for entry in store.entries()}
    for match in store.matches():
        for episode in match.episodes():
            others = [other for other in match.episodes() if other is not episode]
            yield _episode_row(entries[match.entry], episode, folder, "unknown") | {
                "match": match.name,
                "round": match.round + 1,
                "seat": episode.seat,
                "teammates": [other.agent for other in others if other.seat == episode.seat],
                "opponents": [other.agent for other in others if other.seat != episode.seat],
                "fitness": episode.fitness,
                "terms": episode.terms,
            }


def step_rows(store: Store, folder: Path) -> Iterator[dict[str, Any]]:
    """Replay the stored actions. Each row holds what was observed after its action.

    Episodes that no longer end as stored are left out, and raise an InputError after the rest.
    """
    replayer, changed = Replayer(store), []
    for entry in store.entries():
        for episode in store.episodes(entry=entry.name):
            identity = identify(entry, episode, folder)
            try:
                steps = _step_rows(replayer, entry, episode)
            except RulesChangedError as error:
                changed.append(str(error))
                continue
            for step in steps:
                yield identity | step | {"labels": dict(entry.labels)}
    if changed:
        raise InputError(f"{changed[0]} Episodes left out for that reason: {len(changed):,}.")


def write_jsonl(rows: Iterable[dict[str, Any]], stream: TextIO) -> None:
    for row in rows:
        stream.write(json.dumps(row) + "\n")


def write_csv(store: Store, folder: Path, stream: TextIO, *, steps: bool = False) -> None:
    """Write a column for each field, observed value, label and feature."""
    fields = STEP_COLUMNS if steps else (*EPISODE_COLUMNS, *ENDING_COLUMNS, *USAGE_COLUMNS)
    observed = _observed_columns(store) if steps else []
    labels = list({label: None for entry in store.entries() for label in entry.labels})
    features = [] if steps else sorted({name for _, own, _ in store.features() for name in own})
    header, measured = [*fields], [f"feature.{name}" for name in features]
    for prefix, names in (("observation.", observed), ("label.", labels), ("feature.", measured)):
        taken = {*header}
        for name in names:
            while name in taken:
                name = prefix + name
            taken.add(name)
            header.append(name)
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(_cell, header))
    for row in (step_rows if steps else episode_rows)(store, folder):
        values = _flatten(row.get("observation", {}))
        cells = [row[name] for name in fields] + [values.get(name) for name in observed]
        cells += [row["labels"].get(name) for name in labels]
        writer.writerow(map(_cell, cells + [row["features"].get(name) for name in features]))


def write_participants_csv(store: ContestStore, folder: Path, stream: TextIO) -> None:
    """Write a column for each field and fitness term."""
    fields = (*EPISODE_COLUMNS, *MATCH_COLUMNS)
    terms = list({term: None for episode in store.episodes() for term in episode.terms or ()})
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow([*fields, *(f"term.{term}" for term in terms)])
    for row in participant_rows(store, folder):
        cells = [row[name] for name in fields] + [row["terms"].get(term, 0.0) for term in terms]
        writer.writerow(map(_cell, cells))


def _episode_row(
    entry: Entry, episode: EpisodeRecord, folder: Path, verdict: str
) -> dict[str, Any]:
    row = identify(entry, episode, folder) | {
        "verdict": verdict,
        "passed": episode.passed,
        "reward": episode.reward,
        "steps": None if episode.error else episode.steps,
        "error": episode.error,
        "task_id": entry.task_id,
        "origin": entry.origin,
    }
    return {name: row[name] for name in EPISODE_COLUMNS} | {"labels": dict(entry.labels)}


def identify(entry: Entry, episode: EpisodeRecord, folder: Path) -> dict[str, Any]:
    return {
        "task": entry.name,
        "path": str(folder / entry.path),
        "world": entry.world,
        "agent": episode.agent,
        "seed": episode.seed,
        "episode": episode.number,
    }


def _step_rows(replayer: Replayer, entry: Entry, episode: EpisodeRecord) -> list[dict[str, Any]]:
    steps = replayer.steps(replayer.task(entry.task_id), episode) if episode.actions else ()
    return [
        {"step": number, "action": action, "reward": reward, "observation": _small_values(seen)}
        for number, (action, reward, seen, _) in enumerate(steps, 1)
    ]


def _small_values(observation: Any) -> dict[str, Any]:
    parts = observation if isinstance(observation, Mapping) else {"observation": observation}
    values = {}
    for key, part in parts.items():
        array = np.asarray(part).ravel()
        if 0 < array.size <= MAX_OBSERVATION_VALUES and array.dtype.kind in "biufU":
            # Through text, so that a float32's 0.1 is not written as 0.10000000149011612.
            listed = list(map(float, map(str, array))) if array.dtype == "f4" else array.tolist()
            values[key] = listed if array.size > 1 else listed[0]
    return values


def _observed_columns(store: Store) -> list[str]:
    """Look at one episode of each agent in each world, since their sensors may differ."""
    replayer, seen = Replayer(store), set()
    columns: dict[str, Any] = {}
    for entry in store.entries():
        for episode in store.episodes(entry=entry.name):
            if episode.actions and (episode.agent, entry.world) not in seen:
                seen.add((episode.agent, entry.world))
                first = next(replayer.steps(replayer.task(entry.task_id), episode))
                columns |= _flatten(_small_values(first.observation))
    return list(columns)


def _flatten(observation: Mapping[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in observation.items():
        is_vector = isinstance(value, list)
        flat |= {f"{key}_{n}": part for n, part in enumerate(value)} if is_vector else {key: value}
    return flat


def _cell(value: Any) -> str:
    if value is None:
        return ""
    return safe_cell(value) if isinstance(value, str) else json.dumps(value)
