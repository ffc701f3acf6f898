"""What a voxel task holds, and how its episodes begin."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from tiltyard.core._identity import hash_text
from tiltyard.core._task import Task
from tiltyard.core._world import Options
from tiltyard.worlds.voxel._grid import Grid, to_blocks
from tiltyard.worlds.voxel._rows import TaskRow, join_dialog
from tiltyard.worlds.voxel._rules.state import VoxelStates, new_world

WORLD = "voxel"
IGLU_STEPS = 250
# A change high up may need scaffolding, and a block of the start may have to be moved aside.
STEPS_PER_CHANGE, STEPS_PER_LEVEL, STEPS_PER_START_BLOCK = 80, 30, 10

_SURROGATE = re.compile("[\ud800-\udfff]")
_NOT_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


@dataclass(frozen=True, kw_only=True, eq=False)
class VoxelTask:
    """The content of a voxel task."""

    start: Grid
    target: Grid
    dialog: str = ""
    is_invariant: bool = True  # a shifted or turned build is rewarded too
    max_steps: int | None = None

    @cached_property
    def text(self) -> str:
        """A file that stands alone."""
        fields = {
            "world": WORLD,
            "dialog": self.dialog or None,
            "start": to_blocks(self.start) or None,
            "target": to_blocks(self.target),
            "invariant": None if self.is_invariant else False,
            "max_steps": self.max_steps,
        }
        given = {key: value for key, value in fields.items() if value is not None}
        text = json.dumps(given, ensure_ascii=False)
        return _NOT_YAML.sub(lambda odd: json.dumps(odd[0])[1:-1], text) + "\n"

    def as_task(
        self, name: str, path: Path | None = None, labels: Mapping[str, str] | None = None
    ) -> Task:
        return Task(
            world=WORLD,
            id=hash_text(self.text),
            content=self,
            name=name,
            path=path,
            labels=labels or {},
            is_in_order=False,
        )


def dialog_of(row: TaskRow) -> str:
    """Return all that was said, ending with the instruction."""
    said = [row.dialog] if row.dialog else []
    last_line = (row.instruction or "").strip().rpartition("\n")[2]
    if last_line not in (row.dialog or ""):
        said.append(row.instruction or "")
    return _SURROGATE.sub("\ufffd", join_dialog(said)).strip()


def step_limit(content: VoxelTask, options: Options) -> int:
    if given := options["max_steps"] or content.max_steps:
        return int(given)
    if options["ending"] == "iglu":
        return IGLU_STEPS
    levels = np.nonzero(content.start != content.target)[0]
    building = STEPS_PER_CHANGE * len(levels) + STEPS_PER_LEVEL * levels.sum()
    return int(IGLU_STEPS + building + STEPS_PER_START_BLOCK * np.count_nonzero(content.start))


def first_state(content: VoxelTask, options: Options) -> VoxelStates:
    return new_world(
        content.start,
        content.target,
        pose=options["start_pose"],
        max_steps=step_limit(content, options),
        is_flying=options["mode"] == "flying",
        select_and_place=options["select_and_place"],
        has_iglu_ending=options["ending"] == "iglu",
        is_invariant=content.is_invariant,
    )
