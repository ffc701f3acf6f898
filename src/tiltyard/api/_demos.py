"""The experts' episodes as chat data for fine-tuning: `demos`."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from tiltyard.agents._faults import WorldError, blaming_the_world
from tiltyard.agents._llm.conversation import play_expert
from tiltyard.core._errors import InputError, first_few, plural
from tiltyard.core._files import atomic_path, check_ours, check_output
from tiltyard.core._identity import hash_text
from tiltyard.core._registry import load_world
from tiltyard.core._source import Source
from tiltyard.evaluation._runs.request import PathLike, Request, Sources
from tiltyard.evaluation._runs.text_plan import PlannedEpisode, plan_episodes
from tiltyard.runtime._database import JobStore
from tiltyard.runtime._progress import progress_bar
from tiltyard.tasks._sources import holds_template
from tiltyard.worlds._text_env import TextEnv, view_class

FORMAT = 1
MAX_LISTED = 3

Row = dict[str, Any]

_log = logging.getLogger("tiltyard")


def demos(
    sources: Sources,
    output: PathLike | None = None,
    *,
    sample: int | None = None,
    split: str | None = None,
    difficulty: int | str | Sequence[int] | None = None,
    seed: int = 0,
    env: Mapping[str, Any] | None = None,
    world: str | None = None,
    workers: int = 1,
    scheduler: str | None = None,
    progress: bool = False,
) -> list[dict[str, Any]]:
    """Let each world's expert play tasks as text, and keep the episodes that pass.

    Args:
        sources, sample, difficulty, seed, env, world, workers, scheduler: As in `check`.
        output: A `.jsonl` file to write the rows to.
        split: "train" or "test". A family's default is "train", and other sources give all.
        progress: Show a progress bar on stderr.

    Returns:
        A row for each pass, with `messages` and `tools` in OpenAI's chat format. Its calls pass
        again in `TextEnv(row["path"] or task, row["seed"])`. A warning names any that are left out.

    Raises:
        InputError: For a bad argument or file, or if the expert passes no task.
    """
    request, tally = Request.read(locals()), DemoTally()
    rows = list(demo_rows(request, tally, quiet=not progress))
    for note in tally.notes():
        _log.warning(note)
    return rows


@dataclass
class DemoTally:
    passes: int = 0
    failures: dict[str, str] = field(default_factory=dict)  # endings, by task
    faults: list[str] = field(default_factory=list)  # why tasks could not be played

    def notes(self) -> Iterator[str]:
        if self.failures:
            counts = Counter(self.failures.values()).most_common()
            endings = first_few([f"{count:,} {ending}" for ending, count in counts], MAX_LISTED)
            names = first_few(list(self.failures), MAX_LISTED)
            tasks = plural(len(self.failures), "task")
            yield f"Left out {tasks} that the expert did not pass ({endings}): {names}."
        if self.faults:
            yield f"Left out {plural(len(self.faults), 'task')} that could not be played:"
            yield from self.faults[:MAX_LISTED]


def demo_rows(request: Request, tally: DemoTally, *, quiet: bool = False) -> Iterator[Row]:
    """Yield the rows in the order of the tasks. The output file appears after the last."""
    if request.output:
        inputs = [source for source in request.sources if isinstance(source, Path)]
        check_output(request.output, [".jsonl"], inputs)
        check_ours(request.output, _is_ours, keep_link=True)
    episodes = plan_episodes(request, family_split="train")
    for world, each in {each.task.world: each for each in episodes}.items():
        if view_class(load_world(world))(each.task, each.options).expert() is None:
            raise InputError(f"the {world} world has no expert, so it has no demonstrations.")
    rows = _with_checksums(_play_all(episodes, request, tally, quiet))
    if request.output is None:
        yield from rows
        return
    with atomic_path(request.output) as scratch, scratch.open("wb") as file:
        for row in rows:
            file.write(f"{json.dumps(row)}\n".encode())
            yield row
        check_ours(request.output, _is_ours, keep_link=True)  # again, as minutes may have passed


def _play_all(
    episodes: Sequence[PlannedEpisode], request: Request, tally: DemoTally, quiet: bool
) -> Iterator[Row]:
    places_in = cache(_places_in)
    located = [_located(episode, places_in) for episode in episodes]
    jobs = ((str(position), episode) for position, (episode, _) in enumerate(located))
    with (
        progress_bar("Playing", len(episodes), quiet=quiet) as advance,
        JobStore.draft() as kept,
        closing(kept.run(_ExpertWorker(), jobs, workers=request.workers)) as results,
    ):
        for position, result in results:
            advance(1)
            (origin, task, seed, _, _), path = located[int(position)]
            if "fault" in result:
                tally.faults.append(result["fault"])
            elif "ending" in result:
                tally.failures[task.name] = result["ending"]
            else:
                tally.passes += 1
                yield {
                    "format": FORMAT,
                    "task": task.name,
                    "path": path,
                    "world": task.world,
                    "task_id": task.id,
                    "origin": origin,
                    "seed": seed,
                    **result,
                }
    if not tally.passes:
        raise InputError(*tally.notes(), "No demonstration is left, so nothing was written.")


def _located(
    episode: PlannedEpisode, places_in: Callable[[Path, str], tuple[Mapping[str, int], int]]
) -> tuple[PlannedEpisode, str | None]:
    """Return the episode and its file, if any, with a seed under which `TextEnv` draws its task."""
    task, seed = episode.task, episode.seed
    if task.path is None or not task.path.is_file():
        return episode, None
    if task.name.rpartition("/")[2] == task.path.stem:  # the only one, so no need to read it again
        return episode, str(task.path)
    places, count = places_in(task.path, task.world)
    if task.id not in places:
        return episode, None
    return episode._replace(seed=seed - seed % count + places[task.id]), str(task.path)


def _places_in(path: Path, world: str) -> tuple[dict[str, int], int]:
    """Return the place of each id among the tasks that a file holds alone, and their number."""
    try:
        source = Source.read(path)
        tasks = [] if holds_template(source) else load_world(world).read(source)
    except InputError:  # it is one part of a benchmark
        tasks = []
    return {task.id: place for place, task in enumerate(tasks)}, len(tasks)


class _ExpertWorker:
    def __init__(self) -> None:
        self._envs: dict[str, TextEnv] = {}  # by world, since a simulator is costly to make

    def do(self, episode: PlannedEpisode) -> Row:
        _, task, seed, _, options = episode
        try:
            with blaming_the_world(task):
                if task.world not in self._envs:
                    self._envs[task.world] = TextEnv(task, seed, **options)
                env = self._envs[task.world]
                env.reset(seed, task=task)
                messages = play_expert(env).messages
        except (InputError, WorldError) as error:
            return {"fault": f"{task.name}: {error}"}
        if env.ending and not env.passed:
            return {"ending": env.ending.cause}
        return {"messages": messages, "tools": env.tools}

    def close(self) -> None:
        self._envs = {}


def _with_checksums(rows: Iterable[Row]) -> Iterator[Row]:
    """Each covers its row and all before it, so that a file shows if it was edited or reordered."""
    checksum = ""
    for row in rows:
        checksum = hash_text(checksum + json.dumps(row))
        yield row | {"checksum": checksum}


def _is_ours(path: Path) -> bool:
    checksum = ""
    with path.open("rb") as lines:
        for line in lines:
            try:
                row = json.loads(line)
            except (ValueError, RecursionError):
                return False
            if not isinstance(row, dict):
                return False
            stated = row.pop("checksum", None)
            if stated != (checksum := hash_text(checksum + json.dumps(row))):
                return False
    return True
