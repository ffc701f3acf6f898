"""Building a dataset: decide what is left to do, spread it over workers, record what they wrote."""

import json
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError
from tiltyard.core._identity import derive_seed, hash_text
from tiltyard.core._source import read_text
from tiltyard.runtime._executor import Workers, execute, shares_disk
from tiltyard.runtime._user_files import TextFile
from tiltyard.virtualhome._dataset import layout
from tiltyard.virtualhome._dataset.builder import Builder, Job, Result, Settings
from tiltyard.virtualhome._dataset.journal import (
    NO_SCENE,
    Entry,
    Journal,
    create_file,
    open_journal,
)
from tiltyard.virtualhome._dataset.layout import ProgramFile
from tiltyard.virtualhome._dataset.writing import EncodedGraph
from tiltyard.worlds.household._catalogue import Catalogue
from tiltyard.worlds.household._graph import Graph

Row = dict[str, Any]
Wanted = Sequence[tuple[ProgramFile, tuple[str, ...]]]  # each program with its scenes


def build_dataset(
    programs: Sequence[ProgramFile],
    scenes: Mapping[str, Graph],
    catalogue: Catalogue,
    root: Path,
    settings: Settings,
    *,
    scenes_per_program: int | None = None,
    workers: Workers = 1,
    on_progress: Callable[[int], None] = lambda _: None,
) -> list[Row]:
    """Write what `root` lacks or holds out of date, and return a row per program and scene.

    `on_progress` is given the number of programs that are done.
    """
    wanted = [
        (program, _chosen_scenes(program, scenes, scenes_per_program, settings.seed))
        for program in programs
    ]
    program_hashes = {program.name: _program_hash(program) for program in programs}
    scene_hashes = {name: _scene_hash(scene) for name, scene in scenes.items()}
    recorded = {**asdict(settings), "catalogue": _catalogue_hash(catalogue)}
    with open_journal(root, recorded, _planned_files(wanted, root, settings)) as journal:
        out_of_date = (
            entry
            for entry in journal.entries.values()
            if entry.program_hash != program_hashes.get(entry.program, entry.program_hash)
            or entry.scene_hash != scene_hashes.get(entry.scene, entry.scene_hash)
        )
        sources = {path.resolve() for program in programs for path in program.sources}
        journal.retract(out_of_date, spared=sources)
        journal.save()
        jobs = list(_unfinished(wanted, journal))
        builder = Builder(root if shares_disk(workers) else None, scenes, catalogue, settings)
        sent = jobs if shares_disk(workers) else map(Job.carried, jobs)
        with closing(execute(builder, sent, workers=workers)) as finished:
            for done, results in enumerate(finished, len(wanted) - len(jobs) + 1):
                journal.add(
                    Entry(
                        program=result.program,
                        scene=result.scene,
                        program_hash=program_hashes[result.program],
                        scene_hash=scene_hashes.get(result.scene),
                        outcome=asdict(result.outcome),
                        files=result.files | _write_returned(result, root),
                    )
                    for result in results
                )
                on_progress(done)
        journal.save()
    return [_row(program, scene, journal) for program, chosen in wanted for scene in chosen]


def _write_returned(result: Result, root: Path) -> dict[str, int]:
    files = result.unwritten.items()
    return {name: create_file(root / name, [zlib.decompress(packed)]) for name, packed in files}


def _chosen_scenes(
    program: ProgramFile, scenes: Mapping[str, Graph], limit: int | None, seed: int
) -> tuple[str, ...]:
    """Draw some of the scenes. A larger limit keeps those of a smaller one."""
    drawn = sorted(scenes, key=lambda scene: derive_seed(seed, program.name, scene, "draw"))
    return tuple(sorted(drawn[:limit]))


def _planned_files(wanted: Wanted, root: Path, settings: Settings) -> Iterator[str]:
    by_scene = layout.scene_folders(state_lists=settings.state_lists)
    for program, chosen in wanted:
        name = program.name
        yield from (layout.file_name(f, name) for f in layout.folders_to_fill(program, root))
        yield from (layout.file_name(f, name, scene) for f in by_scene for scene in chosen)


def _unfinished(wanted: Wanted, journal: Journal) -> Iterator[Job]:
    for program, chosen in wanted:
        name = program.name
        scenes = tuple(scene for scene in chosen if not journal.is_done(name, scene))
        if scenes or not journal.is_done(name, NO_SCENE):
            facts = TextFile(program.facts_path) if program.facts_path else None
            folders = layout.folders_to_fill(program, journal.root)
            yield Job(name, scenes, TextFile(program.path), facts, folders)


def _row(program: ProgramFile, scene: str, journal: Journal) -> Row:
    outcome = journal.entries[program.name, scene].outcome
    return {"program": program.name, "scene": scene, "path": str(program.path), **outcome}


def _program_hash(program: ProgramFile) -> str:
    try:
        texts = [read_text(path) for path in program.sources]
    except InputError:
        texts = []  # its worker will say why
    return hash_text(json.dumps(texts))


def _scene_hash(scene: Graph) -> str:
    return hash_text(b"".join(EncodedGraph(scene).chunks()).decode())


def _catalogue_hash(catalogue: Catalogue) -> str:
    tables = [dict(getattr(catalogue, table.name)) for table in fields(catalogue)]
    return hash_text(json.dumps(tables, default=sorted))
