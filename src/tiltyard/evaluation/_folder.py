"""A run's folder: claiming it, and refusing to mix a different run into it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import Any

import filelock

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._files import write_text
from tiltyard.core._records import Entry
from tiltyard.core._store import FILE_NAME, Store

TASKS_FOLDER = "tasks"

_LOCK_NAME = ".tiltyard.lock"
_WRITTEN_NAMES = (TASKS_FOLDER, "report.html", f"{FILE_NAME}-wal")


@contextmanager
def claim(folder: Path, draft: Store) -> Iterator[Store]:
    """Yield the folder's store, for this process alone: the draft, or the same run resumed."""
    _check_vacant(folder)
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / _LOCK_NAME)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        fix = "Wait for it to end, or name another folder with -o."
        raise InputError(Problem(f"another run is writing to this folder. {fix}", folder)) from None
    try:
        if not (folder / FILE_NAME).exists():
            draft.save(folder)
        with Store.open(folder, writable=True) as store:
            if differences := _differences(store, draft):
                listed = "".join(f"\n  {difference}" for difference in differences)
                fix = "Repeat its command to resume it, or name another folder with -o."
                message = f"this folder holds a run with other settings.{listed}\n{fix}"
                raise InputError(Problem(message, folder))
            for entry in store.entries():
                if not (folder / entry.path).exists():
                    write_text(folder / entry.path, store.task_text(entry.task_id))
            yield store
    finally:
        lock.release()


def _check_vacant(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(Problem("this is a file. Name a folder with -o.", folder))
    if (folder / FILE_NAME).exists():
        with Store.open(folder):  # refuses a file that is not ours
            return
    for path in (folder / name for name in _WRITTEN_NAMES):
        if path.exists() or path.is_symlink():
            cause = "a run would write here, and this does not belong to one."
            raise InputError(Problem(f"{cause} Move it, or name another folder with -o.", path))


def _differences(old: Store, new: Store) -> list[str]:
    was, now = old.about(), new.about()
    found = [*_compare(was["settings"], now["settings"], "")]
    if was["agents"] != now["agents"]:
        found += _compare(was["agents"], now["agents"], "agents")
    else:
        for agent in now["agents"]:
            found += _compare_agent(agent, was["players"][agent], now["players"][agent])
    for name in ("tiltyard", *now["players"][now["agents"][0]]):
        version = now["versions"][name]
        found += _compare(was["versions"].get(name, version), version, f"the version of {name}")
    if found:  # another seed or sample changes the tasks too, but is the cause to name
        return found
    for pair in zip_longest(old.entries(), new.entries()):
        if change := _compare_entries(*pair, old, new):
            return [change]
    return []


def _compare(was: Any, now: Any, name: str) -> Iterator[str]:
    if isinstance(was, Mapping) and isinstance(now, Mapping):
        for key in {**was, **now}:
            yield from _compare(was.get(key), now.get(key), f"{name} {key}".strip())
    elif was != now:
        yield f"{name}: {_spell(was)} there, {_spell(now)} now"


def _compare_agent(agent: str, was: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[str]:
    for world in sorted(was.keys() & now.keys()):
        before, after = was[world], now[world]
        yield from _compare(before["options"], after["options"], f"agent {agent}, env option")
        yield from _compare(before["target"], after["target"], f"agent {agent}")
        if before["target"] == after["target"]:
            for part in {**before["code"], **after["code"]}:
                if before["code"].get(part) != after["code"].get(part):
                    yield f"agent {agent}: its code has changed ({part})"


def _compare_entries(was: Entry | None, now: Entry | None, old: Store, new: Store) -> str | None:
    if now and not old.entry(now.name):
        return f"tasks: {now.name} (from {now.origin}) is new"
    if was and not new.entry(was.name):
        return f"tasks: {was.name} (from {was.origin}) is no longer among them"
    if not was or not now or was.name != now.name:
        return "tasks: the sources are in another order"
    if (was.world, was.task_id) != (now.world, now.task_id):
        return f"tasks: the content of {now.name} (from {now.origin}) has changed"
    return next(_compare(was.labels, now.labels, f"labels of {now.name}:"), None)


def _spell(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(value)}]"
    return "not given" if value is None else str(value)
