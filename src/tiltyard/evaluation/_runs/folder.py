"""A run's folder: claiming it, and refusing to mix a different run into it."""

import platform
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.metadata import version
from itertools import groupby, zip_longest
from pathlib import Path
from typing import Any

from tiltyard.core._files import atomic_path, write_text
from tiltyard.core._redaction import command_line
from tiltyard.core._registry import load_world
from tiltyard.core._version import __version__
from tiltyard.core._world import Options
from tiltyard.evaluation._store.records import Entry
from tiltyard.evaluation._store.store import Store
from tiltyard.runtime._output import compare, open_output, refuse
from tiltyard.tasks._templates.suite import MANIFEST, listing_row

TASKS_FOLDER = "tasks"

WRITTEN_NAMES = (TASKS_FOLDER, "report.html")
_LIBRARIES = ("numpy", "numba", "gymnasium")


def describe_run(
    draft: Store, env: Mapping[str, Options], players: Mapping[str, Any], **facts: Any
) -> None:
    """Record the options by world, the agents with their facts by setup, and what made the run."""
    for agent in players:
        draft.add_agent(agent)
    draft.describe(versions=versions(env), command=command_line())
    draft.describe(env=env, players=players, **facts)


@contextmanager
def claim(folder: Path, draft: Store) -> Iterator[Store]:
    """Yield the folder's store: the draft, the same run resumed, or imported results joined."""
    differences = partial(_differences, folder)
    with open_output(folder, draft, "run", writes=WRITTEN_NAMES, differences=differences) as store:
        if not played_agents(store.about()):
            _join_imports(store, draft, folder)
        write_tasks(store, folder)
        yield store


def played_agents(about: Mapping[str, Any]) -> list[str]:
    """Return the run's own agents, without those whose results were imported."""
    return [name for name in about["agents"] if name not in about.get("imports", ())]


def write_tasks(store: Store, folder: Path) -> None:
    """Write what is missing of the tasks' copies, and of the manifests that keep their labels."""
    for name, gzipped in store.scenes():
        if not (folder / TASKS_FOLDER / name).exists():
            with atomic_path(folder / TASKS_FOLDER / name) as scratch:
                scratch.write_bytes(gzipped)
    with ExitStack() as stack:
        drafts: dict[Path, Path] = {}
        for place, entries in groupby(store.entries(), lambda entry: (folder / entry.path).parent):
            if place not in drafts and not (place / MANIFEST).exists():
                drafts[place] = stack.enter_context(atomic_path(place / MANIFEST))
            for entry in entries:
                path = folder / entry.path
                if not path.exists():
                    write_text(path, store.copy_text(entry))
                if place in drafts:
                    with drafts[place].open("a", encoding="utf-8") as manifest:
                        manifest.write(
                            listing_row(path.name, entry.task_id, entry.labels, seed=entry.seed)
                        )


def _join_imports(store: Store, draft: Store, folder: Path) -> None:
    """Add the draft's agents and settings to a store that holds only imported results."""
    was, now = store.about(), draft.about()
    shared = ("seed", "sample", "split", "budget")
    before, after = ({name: about["settings"].get(name) for name in shared} for about in (was, now))
    found = [*compare(before, after), *compare_versions(was["versions"], now["versions"])]
    found += [f"agent {name}: imported there" for name in now["agents"] if name in was["agents"]]
    refuse(found or _compare_tasks(store, draft), folder, "Give what the import was given")
    with store.transaction():
        for name in now["agents"]:
            store.add_agent(name)
        kept = ("versions", "command", "settings", "env", "planned", "skipped")
        own = {name: now[name] for name in (*kept, "could_have_trained_on") if name in now}
        store.describe(**own, players=was["players"] | now["players"])


def _differences(folder: Path, old: Store, new: Store) -> list[str]:
    if not played_agents(old.about()):
        return []  # `_join_imports` compares what has to agree
    # Another seed or sample changes the tasks too, but is the cause to name.
    return compare_setup(folder, old, new) or _compare_tasks(old, new)


def compare_setup(folder: Path, old: Store, new: Store) -> list[str]:
    """Describe how two stores' settings and agents differ.

    Other versions or code are refused here, since the command is not what has to change.
    """
    was, now = old.about(), new.about()
    changed = compare_versions(was["versions"], now["versions"])
    refuse(changed, folder, "Install the version that made it to resume it")
    found, code = [*_compare_settings(was["settings"], now["settings"])], []
    if played_agents(was) != now["agents"]:
        return [*found, *compare(played_agents(was), now["agents"], "agents")]
    for agent in now["agents"]:
        for setup in sorted(was["players"][agent].keys() & now["players"][agent].keys()):
            before, after = (about["players"][agent][setup] for about in (was, now))
            # An option that is newer than the run had its default there.
            options = {**load_world(setup.partition(" (")[0]).read_options({}), **before["options"]}
            found += compare(options, after["options"], f"agent {agent}, env option")
            found += compare(before["target"], after["target"], f"agent {agent}")
            code += [
                f"agent {agent}: its code has changed ({part})"
                for part in {**before["code"], **after["code"]}
                if before["target"] == after["target"]
                and before["code"].get(part) != after["code"].get(part)
            ]
    refuse(code and [*found, *dict.fromkeys(code)], folder, "Restore the code to resume it")
    return found


def _compare_settings(was: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[str]:
    yield from compare({**was, "suites": None}, {**now, "suites": None})
    before, after = was.get("suites", {}), now.get("suites", {})
    if list(before) != list(after):
        yield from compare(list(before), list(after), "suites")
    else:
        yield from compare(before, after, "suite")


def _compare_tasks(old: Store, new: Store) -> list[str]:
    for pair in zip_longest(old.entries(), new.entries()):
        if change := _compare_entries(*pair, old, new):
            return [change]
    return []


def _compare_entries(was: Entry | None, now: Entry | None, old: Store, new: Store) -> str | None:
    if now and not old.entry(now.name):
        return f"tasks: {now.name} (from {now.origin}) is new"
    if was and not new.entry(was.name):
        return f"tasks: {was.name} (from {was.origin}) is no longer among them"
    if not was or not now or was.name != now.name:
        return "tasks: the sources are in another order"
    if (was.world, was.task_id) != (now.world, now.task_id):
        return f"tasks: the content of {now.name} (from {now.origin}) has changed"
    if was.seed != now.seed:
        return f"tasks: the seed that its suite records for {now.name} has changed"
    # A project's folder may be renamed or cloned elsewhere. The label stays as it was stored.
    before, after = ({**entry.labels, "folder": ""} for entry in (was, now))
    return next(compare(before, after, f"labels of {now.name}:"), None)


def versions(worlds: Iterable[str]) -> dict[str, str | int]:
    return {
        "tiltyard": __version__,
        **{name: load_world(name).version for name in worlds},
        "python": platform.python_version(),
        **{name: version(name) for name in _LIBRARIES},
    }


def compare_versions(was: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[str]:
    """Name changes in Tiltyard, worlds, families or the game. Python and libraries may change."""
    for name in was:
        if name in now and name not in ("python", *_LIBRARIES):
            yield from compare(was[name], now[name], f"the version of {name}")
