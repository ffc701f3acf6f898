"""A run as rows, one for each episode or step, in JSON Lines or CSV."""

import csv
import json
import math
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, TextIO

import gymnasium
import numpy as np

from tiltyard.core._contest_store import ContestStore
from tiltyard.core._csv import safe_cell
from tiltyard.core._errors import InputError
from tiltyard.core._records import Entry, Episode
from tiltyard.core._registry import load_world
from tiltyard.core._store import Store
from tiltyard.evaluation._runs.check import Row

MAX_OBSERVATION_VALUES = 16  # per key; pictures and rays would swamp the rows

EPISODE_COLUMNS = (
    *("task", "path", "world", "agent", "seed", "verdict", "passed", "reward", "steps", "error"),
    *("episode", "task_id", "origin"),
)
MATCH_COLUMNS = ("match", "round", "seat", "teammates", "opponents", "fitness")
STEP_COLUMNS = ("task", "path", "world", "agent", "seed", "episode", "step", "action", "reward")


def episode_rows(store: Store, folder: Path) -> Iterator[Row]:
    verdict_of = lru_cache(1024)(lambda instance: store.proof(instance).verdict.kind)
    for entry in store.entries():
        for episode in store.episodes(entry=entry.name, with_actions=False):
            yield _episode_row(entry, episode, folder, verdict_of(episode.instance))


def participant_rows(store: ContestStore, folder: Path) -> Iterator[Row]:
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


def step_rows(store: Store, folder: Path) -> Iterator[Row]:
    """Replay the stored actions. Each row holds what was observed after its action."""
    replayer = _Replayer(store)
    for entry in store.entries():
        for episode in store.episodes(entry=entry.name):
            identity = _identify(entry, episode, folder)
            for step in replayer.steps(entry, episode):
                yield identity | step | {"labels": dict(entry.labels)}


def write_jsonl(rows: Iterable[Row], stream: TextIO) -> None:
    for row in rows:
        stream.write(json.dumps(row) + "\n")


def write_csv(store: Store, folder: Path, stream: TextIO, *, steps: bool = False) -> None:
    """Write a column for each field, observed value and label."""
    fields = STEP_COLUMNS if steps else EPISODE_COLUMNS
    observed = _observed_columns(store) if steps else []
    labels = list({label: None for entry in store.entries() for label in entry.labels})
    header = [*fields]
    for prefix, names in (("observation.", observed), ("label.", labels)):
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
        writer.writerow(map(_cell, cells + [row["labels"].get(name) for name in labels]))


def write_participants_csv(store: ContestStore, folder: Path, stream: TextIO) -> None:
    """Write a column for each field and fitness term."""
    fields = (*EPISODE_COLUMNS, *MATCH_COLUMNS)
    terms = list({term: None for episode in store.episodes() for term in episode.terms or ()})
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow([*fields, *(f"term.{term}" for term in terms)])
    for row in participant_rows(store, folder):
        cells = [row[name] for name in fields] + [row["terms"].get(term, 0.0) for term in terms]
        writer.writerow(map(_cell, cells))


def _episode_row(entry: Entry, episode: Episode, folder: Path, verdict: str) -> Row:
    row = _identify(entry, episode, folder) | {
        "verdict": verdict,
        "passed": episode.passed,
        "reward": episode.reward,
        "steps": episode.steps,
        "error": episode.error,
        "task_id": entry.task_id,
        "origin": entry.origin,
    }
    return {name: row[name] for name in EPISODE_COLUMNS} | {"labels": dict(entry.labels)}


def _identify(entry: Entry, episode: Episode, folder: Path) -> Row:
    return {
        "task": entry.name,
        "path": str(folder / entry.path),
        "world": entry.world,
        "agent": episode.agent,
        "seed": episode.seed,
        "episode": episode.number,
    }


class _Replayer:
    """Steps through stored episodes, with one environment for each world and set of options."""

    def __init__(self, store: Store) -> None:
        self._task = lru_cache(1)(store.task)
        self._envs: dict[tuple[str, str], gymnasium.Env[Any, Any]] = {}

    def steps(self, entry: Entry, episode: Episode) -> list[Row]:
        if not episode.actions:
            return []
        task, key = self._task(entry.task_id), (entry.world, repr(episode.options))
        if key not in self._envs:
            self._envs[key] = load_world(entry.world).make_env(task, episode.options)
        env = self._envs[key]
        env.reset(seed=episode.seed, options={"task": task})
        steps: list[Row] = []
        for number, action in enumerate(episode.actions, 1):
            observation, reward, terminated, truncated, _ = env.step(action)
            step = {"step": number, "action": action, "reward": float(reward)}
            steps.append(step | {"observation": _small_values(observation)})
            if terminated or truncated:
                break
        total = sum(step["reward"] for step in steps)
        stored = total if episode.reward is None else episode.reward
        if len(steps) != len(episode.actions) or not math.isclose(total, stored, abs_tol=1e-9):
            raise InputError(
                f"{episode.agent} on {entry.name} does not replay to its stored result. "
                f"Install the versions of Tiltyard and the {entry.world} world that made the run."
            )
        return steps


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
    replayer, seen = _Replayer(store), set()
    columns: dict[str, Any] = {}
    for entry in store.entries():
        for episode in store.episodes(entry=entry.name):
            if episode.actions and (episode.agent, entry.world) not in seen:
                seen.add((episode.agent, entry.world))
                columns |= _flatten(replayer.steps(entry, episode)[0]["observation"])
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
