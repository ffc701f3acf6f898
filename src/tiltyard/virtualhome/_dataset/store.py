"""The record of what a build wrote. It lets a build resume, and tells our files from others."""

import filecmp
import json
import zlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._files import atomic_path
from tiltyard.core._json import read_json_lines
from tiltyard.runtime._database import JobStore
from tiltyard.runtime._output import in_the_way
from tiltyard.virtualhome._dataset.layout import FOLDERS, ProgramFile
from tiltyard.virtualhome._graph_writer import write_chunks

_JOURNAL = "tiltyard-dataset.jsonl"  # which release 0.1.0 kept in place of the store
_SCRATCH_PATTERN = f".tiltyard-{'[0-9a-f]' * 12}.*"


class DatasetStore(JobStore):
    """A result has `program_hash`, `scene_hash`, `outcome`, and in `files` checksums by path."""

    file_name = "tiltyard-dataset.sqlite"

    def discard_outdated(
        self, root: Path, programs: Sequence[ProgramFile], scene_hashes: Mapping[str, str]
    ) -> None:
        """Delete what was built from edited programs and scenes, unless it was edited itself.

        Files that have since become the build's input are spared.
        """
        inputs = {file.path.resolve() for program in programs for file in program.sources}
        digests = {program.name: program.digest for program in programs}
        outdated, checksums = [], dict[str, int]()
        for key in self.keys():
            (program, scene), result = json.loads(key), self[key]
            stored = result["program_hash"], result["scene_hash"]
            if stored != (digests.get(program, stored[0]), scene_hashes.get(scene, stored[1])):
                outdated.append(key)
                checksums |= result["files"]
        paths = {root / name: crc for name, crc in checksums.items() if _is_in_a_dataset(name)}
        paths = {path: crc for path, crc in paths.items() if path.resolve() not in inputs}
        for path, checksum in paths.items():
            if path.exists() and zlib.crc32(path.read_bytes()) != checksum:
                cause = "this file is out of date, but has been edited since it was written."
                raise InputError(Problem(f"{cause} Move it, or name another folder with -o.", path))
        half_written = (path for name in FOLDERS for path in (root / name).rglob(_SCRATCH_PATTERN))
        for path in (*paths, *half_written):
            path.unlink(missing_ok=True)
        for key in outdated:
            del self[key]


def job_key(program: str, scene: str) -> str:
    return json.dumps([program, scene])


def built_settings(root: Path) -> dict[str, Any]:
    """Return the settings that a folder was built with, or none if we did not build it."""
    if (root / DatasetStore.file_name).exists():
        with DatasetStore.open(root) as store:
            return dict(store.about()["settings"])
    if not (root / _JOURNAL).exists():
        return {}
    match next(read_json_lines(root / _JOURNAL), None):
        case _, {"format": 1, "settings": dict(settings)}:
            return settings
    raise in_the_way(root / _JOURNAL, "the dataset")


def migrate_journal(root: Path) -> None:
    if settings := built_settings(root):
        with DatasetStore.draft(settings=settings) as draft:
            for _, row in read_json_lines(root / _JOURNAL):
                match row:  # neither the header, nor a line that a kill cut short
                    case {"program": str(program), "scene": str(scene), **result}:
                        draft[job_key(program, scene)] = result
            draft.save(root)
        (root / _JOURNAL).unlink()


def create_file(path: Path, chunks: Iterable[bytes]) -> int:
    """Write a file and return its checksum. One that is already there must hold the same."""
    with atomic_path(path) as scratch:
        with scratch.open("wb") as file:
            checksum = write_chunks(file, chunks)
        if path.is_symlink() or (path.exists() and not filecmp.cmp(scratch, path, shallow=False)):
            raise in_the_way(path, "the dataset")
    return checksum


def _is_in_a_dataset(name: str) -> bool:
    return name.partition("/")[0] in FOLDERS and ".." not in PurePath(name).parts
