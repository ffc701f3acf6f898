"""The filters of the commands that write suites: `--split`, `--exclude` and `--only-solvable`."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from tiltyard.agents._faults import WorldError, blaming_the_world
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._identity import content_id, derive_seed
from tiltyard.core._registry import STRUCTURED_SUFFIXES, detect_world, load_world
from tiltyard.core._source import Source
from tiltyard.core._task import Task, VerdictKind
from tiltyard.core._world import Options, Packable, World
from tiltyard.evaluation._store.store import FILE_NAME, Store
from tiltyard.tasks._families import is_family
from tiltyard.tasks._files import FoundFile, find, is_plainly_a_study
from tiltyard.tasks._sources import has_random_parts, holds_template, variation_tasks
from tiltyard.tasks._split import in_split, is_in_split
from tiltyard.tasks._templates.parts import Restriction
from tiltyard.tasks._templates.suite import TEMPLATE_COPY, walk
from tiltyard.tasks._templates.template import DEFAULT_SEED, Template, Variation

MAX_VARIATIONS = 100_000

_log = logging.getLogger("tiltyard")


def held_ids(paths: Iterable[Path], world: World | None, seed: int) -> set[str]:
    """Return the ids of all tasks that these runs, suites, files and templates hold.

    Each is read again, since a stored id may be from an older version or an edited file.
    `world` is for files whose own cannot be detected.
    """
    ids: set[str] = set()
    problems: list[Problem] = []
    for path in paths:
        if is_family(path):
            raise InputError(f"{path} is endless. Exclude a run or suite of it, or use --split.")
        runs = _runs(path)
        holders: list[Path | FoundFile] = [*runs, *_files(path, runs)]
        for holder in holders:
            try:
                if isinstance(holder, Path):
                    ids.update(_run_ids(holder))
                elif holder.member:
                    ids.add(holder.member.load().id)
                else:
                    ids.update(_file_ids(holder.read(), world, seed))
            except InputError as error:
                problems += error.problems
    if problems:
        raise InputError(*dict.fromkeys(problems))
    return ids


def _world_of(source: Source, otherwise: World | None = None) -> World | None:
    try:
        return detect_world(source)
    except InputError:
        return otherwise


def _runs(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path.parent] if path.name == FILE_NAME else []
    return [folder for folder, names in walk(path, [FILE_NAME]) if FILE_NAME in names]


def _files(path: Path, runs: list[Path]) -> Iterator[FoundFile]:
    """Leave out what the runs' stores have, and a suite's copy of its template."""
    copies = {run / "tasks" for run in runs}
    for file in [] if path.name == FILE_NAME else find(path, None):
        is_record = file.path != path and file.path.name == TEMPLATE_COPY
        if is_record and any(file.path.parent.glob("00000*.yaml")):
            continue
        if copies.isdisjoint(file.path.parents) and not (runs and file.problem):
            yield file


def _run_ids(folder: Path) -> list[str]:
    with Store.open(folder) as store:
        stored = () if store.holds_contest() else {entry.task_id for entry in store.entries()}
        return [store.task(task_id).id for task_id in stored]


def _file_ids(source: Source, world: World | None, seed: int) -> Iterator[str]:
    if is_plainly_a_study(source):
        fix = "Name its run, or its suites."
        raise InputError(Problem(f"this is a study, which holds no task. {fix}", source.path, 1))
    if not holds_template(source):
        yield from _source_ids(source, world)
        return
    template = Template(source, seed=seed)
    if template.count > MAX_VARIATIONS:
        cause = f"its {template.count:,} variations are too many to exclude ({MAX_VARIATIONS:,})."
        fix = "Name the suite or run that was made from it, or use --split."
        raise InputError(Problem(f"{cause} {fix}", source.path))
    # A restriction's combinations depend on the seed, which is 0 in a run and 1234 in training.
    is_restricted = any(isinstance(choice, Restriction) for choice in template.choices)
    for each in {seed, 0, DEFAULT_SEED} if is_restricted else {seed}:
        for variation in Template(source, seed=each):
            yield from _source_ids(variation.source(), world)


def _source_ids(source: Source, otherwise: World | None) -> list[str]:
    """Go by the content of YAML that is no task, since any YAML can be a template."""
    is_structured = source.path.suffix.lower() in STRUCTURED_SUFFIXES
    world = _world_of(source, otherwise)
    if world is None and is_structured:
        return [content_id(source.yaml)]
    try:
        # An earlier version may have played a file that is refused today.
        tasks = (world or detect_world(source)).read(replace(source, is_stored=True))
    except InputError as error:
        if not is_structured:
            raise
        _log.warning("%s Only its exact content is excluded.", error.problems[0])
        return [content_id(source.yaml)]
    return [task.id for task in tasks]


@dataclass(kw_only=True)
class TaskFilter:
    """Filters variations by the ids of their tasks, and counts those that it excludes."""

    world: World | None
    split: str | None
    held: Collection[str]
    _is_excluded: dict[str, bool] = field(default_factory=dict)  # by the variation's id

    def __call__(self, variation: Variation) -> Variation | None:
        """Return what the split leaves of a variation, unless a task of that is held."""
        tasks = self._tasks(variation)
        wanted = in_split(tasks, self.split)
        if 0 < len(wanted) < len(tasks):
            variation = _cut_down(variation, wanted)
            tasks = self._tasks(variation)
        ids = [task.id for task in tasks] or [variation.id]
        if not all(is_in_split(each, self.split) for each in ids):
            return None
        if len(ids) == 1:
            variation = replace(variation, id=ids[0])  # so that `--unique` also goes by meaning
        self._is_excluded[variation.id] = any(each in self.held for each in ids)
        return None if self._is_excluded[variation.id] else variation

    def describe(self) -> str:
        excluded, seen = sum(self._is_excluded.values()), len(self._is_excluded)
        held = f"{len(self.held):,} different task{'s' * (len(self.held) != 1)}"
        return f"excluded {excluded:,} of {seen:,} different variations. --exclude names {held}."

    def _tasks(self, variation: Variation) -> list[Task]:
        """Return none for YAML that is no task, which then goes by its content."""
        world = self.world or _world_of(variation.source())
        try:
            return variation_tasks(variation, "", world=world) if world else []
        except InputError:
            if self.split:
                raise  # once fixed, it might fall on the other side
            return []


def _cut_down(variation: Variation, tasks: list[Task]) -> Variation:
    """Rewrite a variation with only these of its tasks, or the first if a file holds only one."""
    world = load_world(tasks[0].world)
    if isinstance(world, Packable):
        text = world.pack(tasks).text
    elif world.suffixes[0] in STRUCTURED_SUFFIXES:
        text = world.write(tasks[0])
    else:
        return variation
    rewritten = replace(variation, text=text, is_rewritten=True)
    return replace(rewritten, id=content_id(rewritten.source().yaml))


@dataclass(kw_only=True)
class SolvableFilter:
    """Approves a variation if each of its tasks is proved solvable, and counts the verdicts.

    One with random parts gets the seed of its proof. That is another at each draw, so that a
    suite has as many layouts as files.
    """

    world: str | None
    env: Options
    budget: int | None
    verdicts: Counter[VerdictKind] = field(default_factory=Counter)
    _draws: Counter[str] = field(default_factory=Counter)

    def __call__(self, variation: Variation) -> bool:
        verdict = self._verdict(variation)
        self.verdicts[verdict] += 1
        return verdict == "solvable"

    def describe(self) -> str:
        counts = self.verdicts
        hint = " A larger --budget may decide more." if counts["unknown"] else ""
        return (
            f"of {counts.total():,} different variations judged, dropped "
            f"{counts['impossible']:,} as impossible and {counts['unknown']:,} as unknown.{hint}"
        )

    def _verdict(self, variation: Variation) -> VerdictKind:
        worst: VerdictKind = "solvable"
        seed = derive_seed(variation.template.seed, variation.id, self._draws[variation.id])
        self._draws[variation.id] += 1
        for task in variation_tasks(variation, f"variation {variation.index}", world=self.world):
            world = load_world(task.world)
            options = world.read_options(self.env)
            try:
                with blaming_the_world(task):
                    if has_random_parts(task, options):
                        variation.seed = seed
                    kind = world.solve(task, seed, options, self.budget).kind
            except InputError:
                kind = "unknown"  # its world cannot play it
            except WorldError as fault:
                raise InputError(Problem(str(fault), variation.template.path)) from None
            if kind == "impossible":
                return kind
            if kind == "unknown":
                worst = kind
        return worst
