"""Building a dataset: decide what is left to do, spread it over workers, record what they wrote."""

import zlib
from collections.abc import Iterable
from contextlib import closing
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

from tiltyard.core._errors import InputError
from tiltyard.core._identity import derive_seed
from tiltyard.core._options import whole
from tiltyard.runtime._executor import choose_workers, shares_disk
from tiltyard.runtime._output import open_output
from tiltyard.runtime._progress import progress_bar
from tiltyard.virtualhome._dataset import layout
from tiltyard.virtualhome._dataset.store import (
    DatasetStore,
    built_settings,
    create_file,
    job_key,
    migrate_journal,
)
from tiltyard.virtualhome._dataset.verification import verify_dataset
from tiltyard.virtualhome._dataset.worker import BuildJob, BuildSettings, DatasetWorker
from tiltyard.virtualhome._graph_writer import graph_hash
from tiltyard.worlds.household._catalogue import load_catalogue
from tiltyard.worlds.household._dialects import default_dialect
from tiltyard.worlds.household._terms import DIALECT


def build_dataset(
    source: str | PathLike[str],
    output: str | PathLike[str] | None = None,
    *,
    verify: bool = False,
    scene: str | PathLike[str] | Iterable[str | PathLike[str]] = (),
    scenes_per_program: int | None = None,
    repair: bool = False,
    state_lists: bool = True,
    clutter: bool = True,
    given_facts: bool = False,
    dialect: str | None = None,
    resources: str | PathLike[str] | None = None,
    seed: int = 0,
    workers: int = 1,
    scheduler: str | None = None,
    progress: bool = False,
) -> list[dict[str, Any]]:
    """Build a dataset in VirtualHome's layout or verify one, as `tiltyard household dataset` does.

    Args:
        source: A program, a folder of programs, or a dataset's root.
        output: The new dataset's root. Repeating the call resumes it, and rebuilds what was edited.
        verify: Replay the dataset `source`, in place of building one in `output`.
        scene: Graph files, folders of them, or shipped apartments. By default all seven of those.
        scenes_per_program: Try each program on only so many scenes, drawn at random.
        repair: Whether to insert missing steps.
        state_lists: Whether to write `state_list`, by far the largest folder.
        clutter: Whether to add random objects and states.
        given_facts: Whether to use the `initstate` files that `source` has.
        dialect: "v1", "v2" or "strict". By default that of an earlier build in the folder, or
            else "strict" for our apartments and for other graphs that of their release.
        resources: A folder of VirtualHome's resource files, in place of the built-in catalogue.
        seed: Together with the names of its program and scene, it decides each file.
        workers: The number of processes. The results do not depend on it.
        scheduler: The address of a dask scheduler whose workers are used instead.
        progress: Whether to show progress on stderr.

    Returns:
        The rows of `--json`, one for each program and scene, sorted by both.

    Raises:
        InputError: An argument cannot be used, or `output` holds other settings or others' files.
    """
    if verify == (output is not None):
        raise InputError("give either an output to build a dataset, or verify=True to verify one.")
    pool = choose_workers(workers, scheduler)
    dialect = dialect and DIALECT.read("dialect", dialect)
    catalogue = load_catalogue(Path(resources) if resources else None)
    if output is None:
        return verify_dataset(Path(source), catalogue, dialect, pool, progress=progress)
    root = Path(output)
    programs = layout.find_programs(Path(source), root, given_facts=given_facts)
    scenes = layout.find_scenes([scene] if isinstance(scene, str | PathLike) else [*scene])
    hashes = {name: graph_hash(graph) for name, graph in scenes.items()}
    usual = {name: default_dialect(graph) for name, graph in scenes.items()}
    common = next(iter(usual.values())) if len(set(usual.values())) == 1 else None
    dialect = dialect or built_settings(root).get("dialect", common)
    settings = BuildSettings(whole("seed", seed, 0), dialect, clutter, repair, state_lists)
    if scenes_per_program is not None:
        scenes_per_program = whole("scenes_per_program", scenes_per_program, 1)
    jobs, planned, by_scene = {}, [], layout.scene_folders(state_lists=state_lists)
    for program in programs:
        # A larger number of scenes keeps those of a smaller one.
        drawn = sorted(scenes, key=lambda s: derive_seed(settings.seed, program.name, s, "draw"))
        for name in "", *sorted(drawn[:scenes_per_program]):
            folders = by_scene if name else layout.folders_to_fill(program, root)
            jobs[job_key(program.name, name)] = BuildJob(program, name, folders, hashes.get(name))
            planned += [layout.file_name(folder, program.name, name) for folder in folders]
    worker = DatasetWorker(root if shares_disk(pool) else None, scenes, catalogue, settings)

    def write_returned(result: dict[str, Any]) -> dict[str, Any]:
        for name, packed in result["files"].items() if worker.root is None else ():
            result["files"][name] = create_file(root / name, [zlib.decompress(packed)])
        return result

    rows = []
    with (
        DatasetStore.draft(settings=asdict(settings) | {"catalogue": catalogue.digest()}) as draft,
        open_output(root, draft, "dataset", writes=planned, migrate=migrate_journal) as store,
        closing(store.run(worker, jobs.items(), workers=pool, receive=write_returned)) as results,
        progress_bar("Building", len(jobs), quiet=not progress) as advance,
    ):
        store.discard_outdated(root, programs, hashes)
        for key in filter(store.__contains__, jobs):
            if not all((root / name).exists() for name in store[key]["files"]):
                del store[key]
        for key, result in results:
            if (job := jobs[key]).scene:
                row = {"program": job.program.name, "scene": job.scene}
                row |= {"path": str(job.program.file.path), "dialect": dialect or usual[job.scene]}
                rows.append(row | result["outcome"])
            advance(1)
    return rows
