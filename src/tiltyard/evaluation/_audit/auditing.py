"""An audit: read all tasks, claim the folder, and examine those of which it knows nothing yet."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError
from tiltyard.core._identity import hash_text
from tiltyard.core._redaction import command_line
from tiltyard.core._registry import load_world
from tiltyard.core._task import Task
from tiltyard.evaluation._audit.duplicates import Fingerprint, find_duplicates
from tiltyard.evaluation._audit.evidence import AuditJob, Auditor
from tiltyard.evaluation._audit.findings import check_label
from tiltyard.evaluation._audit.store import AuditStore
from tiltyard.evaluation._runs.entries import NO_TASK
from tiltyard.evaluation._runs.folder import compare_versions, versions
from tiltyard.evaluation._runs.request import Request
from tiltyard.runtime._output import compare, open_output
from tiltyard.tasks._labels import LabelTable
from tiltyard.tasks._sources import scan

PAGE_NAME = "report.html"

_log = logging.getLogger("tiltyard")


@dataclass
class Audit:
    """An audit whose input is read, and whose folder, if it has one, is ours."""

    request: Request
    store: AuditStore
    found: list[tuple[Path, Task | InputError]]
    jobs: dict[str, AuditJob]  # by key; copies of a task share one
    by: str | None

    def missing(self) -> list[str]:
        """Return the keys of the jobs that have no result. A world's fault is none."""
        return [key for key in self.jobs if key not in self.store or "error" in self.store[key]]

    def run(self, on_task: Callable[[], object]) -> None:
        store, request, missing = self.store, self.request, self.missing()
        for key in missing:
            del store[key]
        jobs = ((key, self.jobs[key]) for key in missing)
        with closing(store.run(Auditor(request.budget), jobs, workers=request.workers)) as results:
            for _ in results:
                on_task()
        store.describe(entries=list(self._entries()), by=self.by or "", command=command_line())

    def _entries(self) -> Iterator[dict[str, Any]]:
        seed, prints = self.request.seed, []
        for _, task in self.found:
            if isinstance(task, Task) and "error" not in (known := self.store[_key(task, seed)]):
                prints.append(Fingerprint(task, known["instance"], known["behaviour"]))
        originals = dict(find_duplicates(prints))
        for path, task in self.found:
            if isinstance(task, InputError):
                yield {"path": str(path), "error": str(task)}
                continue
            original = originals.get(task.name)
            yield {
                "key": _key(task, seed),
                "task": task.name,
                "path": str(path),
                "world": task.world,
                "task_id": task.id,
                "seed": task.seed_or(seed),
                "labels": task.labels,
                "duplicate_of": original.name if original else None,
                "is_reordered": original is not None and original.id != task.id,
            }


@contextmanager
def open_audit(request: Request, by: str | None = None) -> Iterator[Audit]:
    """Check the sources and options. Only then is the folder touched."""
    found = list(_labelled(request))
    tasks = [task for _, task in found if isinstance(task, Task)]
    if not tasks:
        problems = [
            p for _, error in found if isinstance(error, InputError) for p in error.problems
        ]
        raise InputError(*problems) if problems else InputError(NO_TASK)
    if by:
        check_label(by, (task.labels for task in tasks))
    options_of = cache(lambda world: load_world(world).read_options(request.env))
    jobs: dict[str, AuditJob] = {}
    for task in tasks:
        job = AuditJob(task, task.seed_or(request.seed), options_of(task.world))
        jobs.setdefault(_key(task, request.seed), job)
    worlds = dict.fromkeys(task.world for task in tasks)
    settings = {"seed": request.seed, "budget": request.budget}
    env = {world: options_of(world) for world in worlds}
    with AuditStore.draft(settings=settings, env=env, versions=versions(worlds)) as draft:
        claim: Any = nullcontext(draft)
        if request.output:
            claim = open_output(
                request.output, draft, "audit", writes=[PAGE_NAME], differences=_differences
            )
        with claim as store:
            store.describe(env=store.about()["env"] | env)
            store.describe(versions=versions(worlds) | store.about()["versions"])
            yield Audit(request, store, found, jobs, by)


def _labelled(request: Request) -> Iterator[tuple[Path, Task | InputError]]:
    table = None if request.labels is None else LabelTable(request.labels)
    for path, task in scan(request.sources, **request.selection):
        if table and isinstance(task, Task):
            task = replace(task, labels={**task.labels, **table.labels_for(task.name, path)})
        yield path, task
    for warning in table.unmatched() if table else ():
        _log.warning(warning)


def _key(task: Task, seed: int) -> str:
    return hash_text(f"{task.world} {task.id} {task.seed_or(seed)}")


def _differences(old: AuditStore, new: AuditStore) -> Iterator[str]:
    """The tasks may change, so that an author can mend some and have only those examined."""
    was, now = old.about(), new.about()
    yield from compare(was["settings"], now["settings"])
    yield from compare_versions(was["versions"], now["versions"])
    for world in sorted(was["env"].keys() & now["env"].keys()):
        yield from compare(was["env"][world], now["env"][world], "env option")
