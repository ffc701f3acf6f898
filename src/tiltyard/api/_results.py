"""Reading stored results: `export` and `diff`."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from tiltyard.core._errors import InputError, Problem
from tiltyard.evaluation._analysis.diff import diff_rows
from tiltyard.evaluation._runs import export as exports
from tiltyard.evaluation._runs.request import PathLike
from tiltyard.evaluation._store.kinds import WITH_EPISODES, Kind, find_folder
from tiltyard.evaluation._store.matches import ContestStore
from tiltyard.evaluation._store.store import Store


def export(
    folder: PathLike, *, steps: bool = False, transcripts: bool = False
) -> list[dict[str, Any]]:
    """Read the episodes of a run, a probe or a tournament, even while it is running.

    Args:
        folder: Its folder.
        steps: Replay the episodes, and give a row for each step instead.
        transcripts: Add the `messages` and `tools` of a language model's or an expert's episodes.

    Returns:
        The rows of `tiltyard export`: one for each episode or, in a tournament, for each
        individual in each match.

    Raises:
        InputError: If the folder holds no episodes, or they no longer replay as they were stored.
    """
    with _open(Path(folder), steps, warnings.warn) as (store, found):
        return list(_rows(store, found, steps, transcripts))


def write_export(
    given: Path,
    stream: TextIO,
    *,
    as_csv: bool,
    steps: bool,
    transcripts: bool,
    warn: Callable[[str], object],
) -> None:
    """Write the rows of `export` as they are read, since there may be millions."""
    if as_csv and transcripts:
        raise InputError("transcripts do not fit in a table's cells. Leave out --format csv.")
    with _open(given, steps, warn) as (store, folder):
        if not as_csv:
            exports.write_jsonl(_rows(store, folder, steps, transcripts), stream)
        elif isinstance(store, ContestStore):
            exports.write_participants_csv(store, folder, stream)
        else:
            exports.write_csv(store, folder, stream, steps=steps)


@contextmanager
def _open(given: Path, steps: bool, warn: Callable[[str], object]) -> Iterator[tuple[Store, Path]]:
    folder, kind = find_folder(given, *WITH_EPISODES)
    if steps and kind is Kind.TOURNAMENT:
        fix = "Leave out --steps, or watch a match with `tiltyard replay`."
        raise InputError(Problem(f"a tournament is exported by match, not by step. {fix}", folder))
    with (ContestStore if kind is Kind.TOURNAMENT else Store).open(folder) as store:
        if steps and (imported := store.about().get("imports")):
            warn(f"Imported results have no steps: {', '.join(imported)}.")
        yield store, folder


def _rows(store: Store, folder: Path, steps: bool, transcripts: bool) -> Iterator[dict[str, Any]]:
    if steps and transcripts:
        raise InputError("a transcript belongs to a whole episode. Leave out --steps.")
    if isinstance(store, ContestStore):
        return exports.participant_rows(store, folder)
    if steps:
        return exports.step_rows(store, folder)
    return exports.episode_rows(store, folder, transcripts=transcripts)


def diff(
    before: PathLike, after: PathLike, *, agents: str | Iterable[str] = ()
) -> list[dict[str, Any]]:
    """Pair the episodes of two runs, and test whether each agent's pass rate has changed.

    Args:
        before: The earlier run's folder.
        after: The later run's folder.
        agents: The agents to compare, in place of all that both have. `A=B` pairs two names.

    Returns:
        The rows of `tiltyard diff --json`: one for each changed task, agent and note.

    Raises:
        InputError: If the runs have nothing in common.
    """
    old, new = (find_folder(Path(given), Kind.RUN)[0] for given in (before, after))
    return diff_rows(old, new, [agents] if isinstance(agents, str) else [*agents])
