"""The three stages together: language, subtasks and a builder. And their scores by skill."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from tiltyard.builder._language.predictors import Predictor, load_predictor
from tiltyard.builder._policy.policy import PolicyBuilder, load_local_policy
from tiltyard.core._errors import InputError
from tiltyard.core._identity import derive_seed
from tiltyard.core._registry import load_world
from tiltyard.runtime._user_files import Bundle, bundle_module, bundle_script
from tiltyard.worlds.voxel._agents import Builder, ScriptedBuilder
from tiltyard.worlds.voxel._grid import Grid
from tiltyard.worlds.voxel._rows import Row
from tiltyard.worlds.voxel._rules.commands import WALKING
from tiltyard.worlds.voxel._rules.rules import step_worlds
from tiltyard.worlds.voxel._score import Score, score
from tiltyard.worlds.voxel._sim import observe_one
from tiltyard.worlds.voxel._task import WORLD, VoxelTask, first_state

BUILDERS = ("scripted", "appo")
SYSTEMS = ("language", "pipeline", "random")
SKILLS, ALL = ("flying", "tall", "diagonal", "flat", "tricky"), "all"
RANDOM_STEPS = 500  # as in the IGLU contest


class Build(NamedTuple):
    grid: Grid
    actions: list[int]


class Scored(NamedTuple):
    id: str | int
    skills: tuple[str, ...]
    scores: dict[str, Score]  # by system


class Mean(NamedTuple):
    system: str
    skill: str
    tasks: int
    f1: float
    f1_strict: float


def load_builder(name: str) -> Builder:
    """Return `scripted`, `appo`, or a builder with the policy in a file from `train-policy`."""
    word, path = name.strip().lower(), Path(name).expanduser()
    if word in BUILDERS:
        return ScriptedBuilder() if word == "scripted" else PolicyBuilder()
    if not path.exists():
        raise InputError(f"no builder is named {name!r}. Give appo, scripted or a policy's file.")
    return PolicyBuilder(load_local_policy(path / "policy.npz" if path.is_dir() else path))


def carry_out(builder: Builder, start: Grid, wanted: Grid, seed: int) -> Build:
    """Let a builder work through observations, until it is done or out of steps.

    The task's true target takes no part, so it can neither stop a build nor lengthen one.
    """
    options = load_world(WORLD).read_options({})
    worlds, actions = first_state(VoxelTask(start=start, target=wanted), options), []
    world = worlds[0]
    builder.reset(wanted, seed)
    while world["n_wrong"] and not (builder.is_done or world["is_out_of_time"]):
        actions.append(builder.act(observe_one(worlds, "", options)))
        step_worlds(worlds, WALKING.take(actions[-1:]))
    return Build(world["grid"].copy(), actions)


@dataclass
class Scorer:
    """Scores batches of rows, for the executor."""

    model: str | None
    builder: str
    seed: int
    bundle: Bundle = field(default_factory=Bundle)  # what the two names refer to, once carried

    def carried(self) -> "Scorer":
        """Return a copy for workers that cannot open our paths."""
        model, ours = _bundled(self.model) if self.model else (None, Bundle())
        is_built_in = self.builder.strip().lower() in BUILDERS
        builder, theirs = (self.builder, Bundle()) if is_built_in else _bundled(self.builder)
        return replace(self, model=model, builder=builder, bundle=ours | theirs)

    @cached_property
    def stages(self) -> tuple[Predictor, Builder]:
        sys.path += [str(self.bundle.place(folder)) for folder in self.bundle.folders]
        model = self.model and self._placed(self.model)
        with redirect_stdout(sys.stderr):  # a user's model may print
            return load_predictor(model), load_builder(self._placed(self.builder))

    def _placed(self, name: str) -> str:
        is_carried = self.bundle.files and Path(name).is_absolute()
        return str(self.bundle.place(Path(name))) if is_carried else name

    def do(self, job: Sequence[Row]) -> list[Scored]:
        return [self._score(row) for row in job]

    def close(self) -> None:
        vars(self).pop("stages", None)

    def _score(self, row: Row) -> Scored:
        assert row.target is not None
        (predict, builder), seed = self.stages, derive_seed(self.seed, row.id)
        try:
            with redirect_stdout(sys.stderr):
                wanted = predict(row.text, row.start).grid
        except InputError as error:
            raise InputError(f"{row.id}: {error}") from None
        built = carry_out(builder, row.start, wanted, seed).grid
        grids = zip(SYSTEMS, (wanted, built, _at_random(row.start, seed)), strict=True)
        scores = {system: score(row.start, row.target, grid) for system, grid in grids}
        return Scored(row.id, row.skills, scores)


def _bundled(name: str) -> tuple[str, Bundle]:
    """Gather a file, a folder's files or a function's code. Spell the name with a whole path."""
    path = Path(name).expanduser().resolve()
    if path.exists():
        files = sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]
        return str(path), Bundle(files=tuple((file, file.read_bytes()) for file in files))
    place, _, attribute = (part.strip() for part in name.rpartition(":"))
    if not place.endswith(".py"):
        return name, bundle_module(place, Path.cwd()) or Bundle()
    file = Path(place).expanduser().resolve()
    return f"{file}:{attribute}", bundle_script(file)


def means_by_skill(results: Iterable[Scored]) -> Iterator[Mean]:
    """Yield plain means over the tasks of each skill that occurs, and last over all."""
    results = list(results)
    others = sorted({skill for result in results for skill in result.skills} - {*SKILLS, ALL})
    for system in SYSTEMS:
        for skill in (*SKILLS, *others, ALL):
            if scores := [r.scores[system] for r in results if skill == ALL or skill in r.skills]:
                f1, strict = fmean(s.f1 for s in scores), fmean(s.f1_strict for s in scores)
                yield Mean(system, skill, len(scores), f1, strict)


def _at_random(start: Grid, seed: int) -> Grid:
    options = load_world(WORLD).read_options({})
    worlds = first_state(VoxelTask(start=start, target=start), options)
    for commands in np.random.default_rng(seed).choice(WALKING, (RANDOM_STEPS, 1)):
        step_worlds(worlds, commands)
    grid: Grid = worlds["grid"][0].copy()
    return grid
