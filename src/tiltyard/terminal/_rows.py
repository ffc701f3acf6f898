"""Printing a folder's episodes."""

import io
import sys
from pathlib import Path

from tiltyard.core._errors import InputError, Problem


def print_rows(given: Path, form: str, *, steps: bool) -> None:
    from tiltyard.evaluation._runs.export import episode_rows, step_rows, write_csv, write_jsonl
    from tiltyard.evaluation._store.kinds import WITH_EPISODES, Kind, find_folder
    from tiltyard.evaluation._store.store import Store

    folder, kind = find_folder(given, *WITH_EPISODES)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
    if kind is Kind.TOURNAMENT:
        _print_participants(folder, form, steps=steps)
        return
    with Store.open(folder) as store:
        if steps and (imported := store.about().get("imports")):
            print(f"Imported results have no steps: {', '.join(imported)}.", file=sys.stderr)
        if form == "csv":
            write_csv(store, folder, sys.stdout, steps=steps)
        else:
            write_jsonl((step_rows if steps else episode_rows)(store, folder), sys.stdout)


def _print_participants(folder: Path, form: str, *, steps: bool) -> None:
    from tiltyard.evaluation._runs.export import (
        participant_rows,
        write_jsonl,
        write_participants_csv,
    )
    from tiltyard.evaluation._store.matches import ContestStore

    if steps:
        fix = "Leave out --steps, or watch a match with `tiltyard replay`."
        raise InputError(Problem(f"a tournament is exported by match, not by step. {fix}", folder))
    with ContestStore.open(folder) as store:
        if form == "csv":
            write_participants_csv(store, folder, sys.stdout)
        else:
            write_jsonl(participant_rows(store, folder), sys.stdout)
