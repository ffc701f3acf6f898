"""F1 by skill: of the language model alone, of the whole pipeline, and of random actions."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from tiltyard.builder._language import chat, predictors
from tiltyard.builder._pipeline import (
    built_in_builder,
    load_builder,
    load_sim,
    play_builder,
    policy_file,
)
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._identity import derive_seed, hash_bytes, hash_text
from tiltyard.core._options import whole
from tiltyard.core._version import __version__
from tiltyard.runtime._database import JobStore
from tiltyard.runtime._executor import Workers, choose_workers, execute, shares_disk
from tiltyard.runtime._output import open_output, refuse
from tiltyard.runtime._progress import console, progress_bar, resumable
from tiltyard.runtime._user_files import Bundle, bundle_module, bundle_script
from tiltyard.worlds.voxel._agents import Builder
from tiltyard.worlds.voxel._grid import Grid
from tiltyard.worlds.voxel._rows import TaskRow, read_rows
from tiltyard.worlds.voxel._rules.commands import WALKING
from tiltyard.worlds.voxel._score import score
from tiltyard.worlds.voxel._task import VoxelTask

SYSTEMS = ("language", "pipeline", "random")
SKILLS, ALL = ("flying", "tall", "diagonal", "flat", "tricky"), "all"
RANDOM_STEPS = 500  # as in the IGLU contest
_ROWS_RECHECKED = 16


def score_builder(
    rows: str | Path | Iterable[str | Path],
    output: str | Path | None = None,
    *,
    language: predictors.LanguageModel = None,
    model: predictors.LanguageModel = None,
    timeout: float | None = None,
    builder: str | Path = "appo",
    seed: int = 0,
    workers: int = 1,
    scheduler: str | None = None,
    progress: bool = False,
) -> list[dict[str, Any]]:
    """Score a language model and a builder by skill, as `tiltyard voxel score` does.

    Args:
        rows: One or more files of rows with `instruction` or `dialog`, and `target`.
        output: A folder that keeps each row's scores, so that a repeated call resumes.
        language: What `--language` takes or, with one worker and no `output`, a function.
        model: Another name for `language`.
        timeout: Seconds to wait for a chat model's reply (120).
        builder: `appo`, `unaided`, `scripted`, or a policy from `train-policy`.
        seed: For the policy's sampling and the random actions.
        workers: The number of processes. It does not change the scores.
        scheduler: The address of a dask scheduler, whose workers are used instead.
        progress: Show a progress bar on stderr.

    Returns:
        A row for each system and skill, with `system`, `skill`, `tasks`, `f1` and `f1_strict`.

    Raises:
        InputError: The input cannot be used, or `output` was made with other settings or
            by a function that now predicts differently.
    """
    paths = [Path(rows)] if isinstance(rows, str | Path) else [*map(Path, rows)]
    tasks = [row for path in paths for row in read_rows(path, needs_target=True)]
    if not any(row.text.strip() for row in tasks):
        fix = "To try a builder on targets alone, use `tiltyard run` with --agent appo."
        raise InputError(Problem(f"no row has an instruction. {fix}", paths[0] if paths else None))
    model, pool = predictors.choose_language(language, model), choose_workers(workers, scheduler)
    if callable(model) and (output or pool != 1):
        fix = "Name it as file.py:attribute."
        raise InputError(f"a model given as a function cannot be stored or sent to workers. {fix}")
    scorer = _Scorer(model, str(builder), whole("seed", seed, 0), timeout)
    predict, _ = scorer.stages  # so that a bad name is reported before any worker starts
    worker = scorer if shares_disk(pool) else scorer.bundled()
    jobs = [(hash_text(json.dumps(row.to_json())), row) for row in tasks]
    scores = []
    with (
        JobStore.draft(settings=scorer.settings() if output else {}) as draft,
        open_output(Path(output), draft, "scoring") if output else nullcontext(draft) as store,
        resumable(console(stderr=True, quiet=not (progress and output))),
        progress_bar("Scoring", len(tasks), quiet=not progress) as advance,
        closing(store.run(worker, jobs, workers=pool)) as results,
    ):
        if output and isinstance(predict, predictors.UserPredictor):
            _check_predictions(store, worker, dict(jobs), pool, Path(output))
        for _, by_system in results:
            scores.append(by_system)
            advance(1)
    return list(_means_by_skill(tasks, scores))


@dataclass
class _Scorer:
    model: predictors.LanguageModel
    builder: str
    seed: int
    timeout_s: float | None
    bundle: Bundle = field(default_factory=Bundle)  # the files that the two names refer to

    def bundled(self) -> "_Scorer":
        """Return a copy for workers that cannot open our paths."""
        (model, ours), (builder, theirs) = self._bundles()
        return _Scorer(model, builder, self.seed, self.timeout_s, ours | theirs)

    def settings(self) -> dict[str, Any]:
        """Return all that a row's scores depend on. Files count by content."""
        model, builder = (_fingerprint(*each) for each in self._bundles())
        if predictors.is_chat_model(self.model):
            model = chat.read_settings(model).target
        settings = {"command": "voxel score", "version": __version__, "seed": self.seed}
        return settings | {"model": model, "builder": builder}

    def _bundles(self) -> tuple[tuple[str, Bundle], tuple[str, Bundle]]:
        word, path = built_in_builder(self.builder), policy_file(self.builder)
        model = _bundled(str(self.model)) if self.model else ("", Bundle())
        return model, (word, Bundle()) if word else _bundled(str(path))

    @cached_property
    def stages(self) -> tuple[predictors.Predictor, Builder]:
        sys.path += [str(self.bundle.place(folder)) for folder in self.bundle.folders]
        model, builder = self._placed(self.model), self._placed(self.builder)
        return predictors.load_predictor(model, self.timeout_s), load_builder(builder)

    def _placed(self, name: Any) -> Any:
        is_bundled = name and self.bundle.files and Path(name).is_absolute()
        return str(self.bundle.place(Path(name))) if is_bundled else name or None

    def do(self, job: TaskRow) -> dict[str, Any]:
        assert job.target is not None
        (predict, builder), seed = self.stages, derive_seed(self.seed, job.id)
        try:
            wanted = predict(job.text, job.start).grid
        except InputError as error:
            raise InputError(f"{job.id}: {error}") from None
        built, _ = play_builder(builder, job.start, wanted, seed)
        grids = zip(SYSTEMS, (wanted, built, _at_random(job.start, seed)), strict=True)
        scores = {system: score(job.start, job.target, grid) for system, grid in grids}
        f1s = {system: {"f1": s.f1, "f1_strict": s.f1_strict} for system, s in scores.items()}
        return f1s | {"prediction": hash_text(f"{job.id} {wanted.tolist()}")}

    def close(self) -> None:
        vars(self).pop("stages", None)


def _check_predictions(
    store: JobStore, scorer: _Scorer, rows: dict[str, TaskRow], pool: Workers, output: Path
) -> None:
    """Score some stored rows again, as a user's function may read data that no setting covers."""
    keys = sorted(key for key in rows if key in store)[:_ROWS_RECHECKED]  # hashes, so at random
    again = execute(scorer, [rows[key] for key in keys], workers=pool) if keys else ()
    if {each["prediction"] for each in again} != {store[key].get("prediction") for key in keys}:
        fix = "Restore the data that it reads"
        refuse(["the model now predicts other blocks"], output, fix, noun="scoring")


def _bundled(name: str) -> tuple[str, Bundle]:
    """Gather a file, a folder's files or a function's code. Spell the name with a whole path."""
    if predictors.is_chat_model(name):
        return name, Bundle()
    path = Path(name).expanduser().resolve()
    if path.exists():
        files = sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]
        return str(path), Bundle(files=tuple((file, file.read_bytes()) for file in files))
    place, _, attribute = (part.strip() for part in name.rpartition(":"))
    if not place.endswith(".py"):
        return name, bundle_module(place, Path.cwd()) or Bundle()
    file = Path(place).expanduser().resolve()
    return f"{file}:{attribute}", bundle_script(file)


def _fingerprint(name: str, bundle: Bundle) -> str:
    digest = hash_bytes(b"".join(content for _, content in bundle.files))
    return f"{Path(name).name} with hash {digest}" if bundle.files else name or "shipped"


def _means_by_skill(rows: list[TaskRow], scores: list[Any]) -> Iterator[dict[str, Any]]:
    """Yield plain means over the tasks of each skill that occurs, and last over all."""
    others = sorted({skill for row in rows for skill in row.skills} - {*SKILLS, ALL})
    for system, skill in product(SYSTEMS, (*SKILLS, *others, ALL)):
        pairs = zip(rows, scores, strict=True)
        if chosen := [each[system] for row, each in pairs if skill in (ALL, *row.skills)]:
            means = {key: fmean(one[key] for one in chosen) for key in ("f1", "f1_strict")}
            yield {"system": system, "skill": skill, "tasks": len(chosen), **means}


def _at_random(start: Grid, seed: int) -> Grid:
    sim = load_sim(VoxelTask(start=start, target=start, max_steps=RANDOM_STEPS))
    for action in np.random.default_rng(seed).integers(len(WALKING), size=(RANDOM_STEPS, 1)):
        sim.step(action)
    grid: Grid = sim.worlds["grid"][0]
    return grid
