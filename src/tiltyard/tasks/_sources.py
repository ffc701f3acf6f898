"""Tasks from families, templates, task files and folders."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple, TypeAlias

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._family import DIFFICULTIES, Family
from tiltyard.core._identity import ID_LENGTH, content_id, hash_text
from tiltyard.core._registry import STRUCTURED_SUFFIXES, detect_world, load_world
from tiltyard.core._source import Source
from tiltyard.core._task import Task
from tiltyard.core._world import Options, World
from tiltyard.tasks import _files as files
from tiltyard.tasks._families import (
    is_family,
    named_families,
    refuse_misspelt_family,
    sample_families,
    source_name,
)
from tiltyard.tasks._files import FoundFile
from tiltyard.tasks._labels import LabelTable, numbered, suite_listing
from tiltyard.tasks._split import check_split, empty_split, in_split, is_in_split
from tiltyard.tasks._templates.names import Namer
from tiltyard.tasks._templates.select import distinct_sample
from tiltyard.tasks._templates.suite import MANIFEST, all_labels
from tiltyard.tasks._templates.syntax import is_template
from tiltyard.tasks._templates.template import Template, Variation

MAX_UNSAMPLED = 10_000
SEEDS_TRIED = 32

PathName: TypeAlias = str | PathLike[str]
SingleSource: TypeAlias = PathName | Task | Family

_log = logging.getLogger("tiltyard")


def variation_tasks(
    variation: Variation, stem: str, *, world: World | str | None = None
) -> list[Task]:
    """Return the tasks of a variation, named and labelled as if it were the file `stem`."""
    source = variation.source()
    try:
        tasks = (as_world(world) or detect_world(source)).read(source)
    except InputError as error:
        where = f"(In variation {variation.index} of this template.)"
        problems = (replace(p, message=f"{p.message} {where}") for p in error.problems)
        raise InputError(*problems) from None
    labels = all_labels(source.path.name, variation.choices, variation.labels)
    return [_renamed(task, source, stem, labels) for task in tasks]


def scan(
    sources: Iterable[SingleSource],
    *,
    world: World | str | None = None,
    sample: int | None = None,
    seed: int = 0,
    split: str | None = None,
    difficulty: Sequence[int] | None = None,
    family_split: str = "test",
) -> Iterator[tuple[Path, Task | InputError]]:
    """Yield each file or template of the sources with each of its tasks, or with its error.

    Names differ from each other and are safe as relative paths. A template gives `sample`
    different variations from the split, or all that it has. A family gives those of
    `family_split` unless a split is named. It, and a Task without a file, stand for a path of their
    name. An InputError is raised if the split leaves nothing.
    """
    check_split(split)
    world = as_world(world)
    members = _members(sources, world)
    stems = iter(files.short_names([file.path for file in members if isinstance(file, FoundFile)]))
    names, is_empty = Namer("~"), True
    for member in members:
        path = member.path if isinstance(member, _FamilySource | FoundFile) else _path_of(member)
        try:
            if isinstance(member, Task):
                tasks: Iterable[Task] = [of_world(member, world)]
            elif isinstance(member, _FamilySource):
                levels, part = difficulty or DIFFICULTIES, split or family_split
                tasks = sample_families(member.families, levels, sample, seed, part)
            else:
                tasks = _all_tasks(member, next(stems), world, sample, seed, split)
            for task in tasks:
                name = names.claim(files.safe_name(task.name))  # first, so that no split changes it
                if is_in_split(task.id, split):
                    is_empty = False
                    yield path, replace(task, name=name)
        except InputError as error:
            is_empty = False
            yield path, error
    if is_empty and members and split:
        raise empty_split(split)


def expand(
    sources: Iterable[SingleSource],
    *,
    world: World | str | None = None,
    sample: int | None = None,
    seed: int = 0,
    split: str | None = None,
    difficulty: Sequence[int] | None = None,
    family_split: str = "test",
    labels: PathName | None = None,
    warn: Callable[[Problem], object] = _log.warning,
) -> Iterator[tuple[str, Task]]:
    """Yield the tasks of `scan`, each after its file's path, and raise all errors at the end.

    `warn` hears of rows in `labels` that match no task.
    """
    table = None if labels is None else LabelTable(Path(labels))
    problems: list[Problem] = []
    scanned = scan(
        sources,
        world=world,
        sample=sample,
        seed=seed,
        split=split,
        difficulty=difficulty,
        family_split=family_split,
    )
    for path, found in scanned:
        if isinstance(found, InputError):
            problems += found.problems
        else:
            given = table.labels_for(found.name, path) if table else {}
            yield str(path), replace(found, labels={**found.labels, **given})
    if problems:
        raise InputError(*dict.fromkeys(problems))
    for warning in table.unmatched() if table else ():
        warn(warning)


class _FamilySource(NamedTuple):
    path: Path
    families: Sequence[Family]


_Member: TypeAlias = FoundFile | Task | _FamilySource


def _path_of(task: Task) -> Path:
    return task.path or Path(task.name)


def _members(sources: Iterable[SingleSource], world: World | None) -> list[_Member]:
    """Return the Tasks, and each file and family once, in the order of the sources."""
    members: dict[object, _Member] = {}
    taken: set[Family] = set()
    for place, source in enumerate(sources):
        if isinstance(source, Task):
            members[place] = source
        elif is_family(source):
            if new := [family for family in named_families(source, world) if family not in taken]:
                members[place] = _FamilySource(Path(source_name(source)), new)
                taken.update(new)
        elif isinstance(source, str | PathLike):
            for file in files.find(Path(source), world):
                members.setdefault(
                    (files.absolute(file.path), file.member and file.member.name), file
                )
        else:
            raise InputError(f"{source!r} is not a source. Give a Task, a path or a family.")
    return list(members.values())


def of_world(task: Task, world: World | None) -> Task:
    if world is not None and task.world != world.name:
        cause = f"{task.name} is a task of {task.world}, not of {world.name}."
        raise InputError(f"{cause} Use that world, or leave the task out.")
    return task


def _all_tasks(
    file: FoundFile,
    stem: str,
    world: World | None,
    sample: int | None,
    seed: int,
    split: str | None,
) -> Iterator[Task]:
    if file.member:
        yield in_folders(file.folders, file.member.load())
        return
    refuse_misspelt_family(file.path)
    source = file.read()
    if not holds_template(source):
        for task in file_tasks(source, world):
            yield in_folders(file.folders, _renamed(task, source, stem, {}))
        return
    template = Template(source, seed=seed)
    if sample is None and template.count > MAX_UNSAMPLED:
        cause = f"its {template.count:,} variations are over the limit of {MAX_UNSAMPLED:,}."
        raise InputError(Problem(f"{cause} Draw some with --sample N.", file.path))

    def has_split(variation: Variation) -> bool:
        return bool(in_split(variation_tasks(variation, stem, world=world), split))

    keep = has_split if split else None
    variations = iter(template) if sample is None else distinct_sample(template, sample, keep)
    for number, variation in enumerate(variations):
        for task in variation_tasks(variation, f"{stem}/{variation.stem(number)}", world=world):
            yield in_folders(file.folders, task)


def file_tasks(source: Source, world: World | None) -> list[Task]:
    if files.is_plainly_a_study(source):
        fix = "Give it to `tiltyard run` as the only source, or name its suites here."
        raise InputError(Problem(f"this is a study, not a task. {fix}", source.path, 1))
    tasks = (world or detect_world(source)).read(source)
    listing = suite_listing(source.path)
    if listing is None:
        return tasks
    if _is_edited(source, tasks, listing.id):
        cause = f"it was edited after {MANIFEST} was written, so its labels and seed are left out."
        _log.warning("%s: %s To keep them, delete `id` from its row.", source.path, cause)
        return tasks
    return [replace(t, labels={**t.labels, **listing.labels}, seed=listing.seed) for t in tasks]


def _is_edited(source: Source, tasks: list[Task], listed_id: str) -> bool:
    """A manifest has the id of the file's task, of its text or of its YAML content."""
    if len(listed_id) != ID_LENGTH or [listed_id] == [task.id for task in tasks]:
        return False
    if listed_id == hash_text(source.text):
        return False
    is_structured = source.path.suffix.lower() in STRUCTURED_SUFFIXES
    return not is_structured or listed_id != content_id(source.yaml)


def _renamed(task: Task, source: Source, stem: str, labels: dict[str, str]) -> Task:
    """Put another stem in a task's name, keeping a `#2` after it."""
    name = stem + task.name.removeprefix(source.path.stem)
    return replace(task, name=name, labels={**task.labels, **labels})


def in_folders(folders: tuple[str, ...], task: Task) -> Task:
    return replace(task, labels={**numbered("folder", folders), **task.labels})


def holds_template(source: Source) -> bool:
    return source.path.suffix.lower() in STRUCTURED_SUFFIXES and is_template(source.yaml)


def as_world(world: World | str | None) -> World | None:
    return load_world(world) if isinstance(world, str) else world


def has_random_parts(task: Task, options: Options) -> bool:
    """Tell whether the seed changes what actions achieve. A random colour does not."""
    world = load_world(task.world)
    first = world.instance_key(task, 0, options)
    return any(world.instance_key(task, seed, options) != first for seed in range(1, SEEDS_TRIED))
