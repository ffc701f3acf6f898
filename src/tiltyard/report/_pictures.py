"""Picture files: a task, a contact sheet of tasks, or a stored episode as a GIF."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from PIL import Image

from tiltyard.core import _picture as picture
from tiltyard.core._drawing import Drawing
from tiltyard.core._errors import MAX_LISTED_NAMES, InputError, Problem, first_few, plural, suggest
from tiltyard.core._registry import load_world
from tiltyard.core._task import Action, Task, Verdict
from tiltyard.core._world import Options
from tiltyard.evaluation._runs.replay import Replayer
from tiltyard.evaluation._store.records import EpisodeRecord
from tiltyard.evaluation._store.store import Store
from tiltyard.report._conversations import conversation_panels
from tiltyard.report._replays import draw_episode, draw_proof
from tiltyard.worlds._env import interactive_env

SIZE, ANIMATION_SIZE, TILE_SIZE = 640, 480, 280
SHEET_PIXELS = 64_000_000  # more tasks than fit in this go on further sheets
FOLDER_NAME = "replays"
MAX_STEM = 120  # bytes, well within what file systems allow
_VERDICT_COLOURS = {"solvable": "#1a7f37", "impossible": "#c1121f", "unknown": "#9a6700"}


@dataclass(frozen=True, slots=True, kw_only=True)
class PictureOptions:
    """What to show of a task."""

    seed: int = 0
    env: Options = field(default_factory=dict)
    budget: int | None = None
    size: int | None = None
    solution: bool = False
    idle: bool = False
    first_person: bool = False


class _DrawnTask(NamedTuple):
    drawing: Drawing
    verdict: Verdict | None
    view: Callable[[int], Image.Image] | None


def write_pictures(tasks: Sequence[Task], wanted: PictureOptions, output: Path) -> list[Path]:
    """Write one picture or animation of a task, or sheets of several. Return the files."""
    picture.check_target(output, (*picture.STILL_SUFFIXES, ".gif"))
    is_animation = output.suffix.lower() == ".gif"
    if len(tasks) > 1:
        if is_animation:
            cause = f"an animation shows one task, and there are {len(tasks):,}."
            raise InputError(Problem(f"{cause} Name one, or write a .png sheet.", output))
        return _write_sheets(tasks, wanted, output)
    size = wanted.size or (ANIMATION_SIZE if is_animation else SIZE)
    drawn = _draw(tasks[0], wanted, size, is_idle=wanted.idle or is_animation)
    caption = tasks[0].name
    if drawn.verdict:
        caption += f": {drawn.verdict.kind}. {drawn.verdict.reason}"
    if is_animation:
        picture.save_gif(drawn.drawing, output, size=size, caption=caption, beside=drawn.view)
    else:
        picture.save_picture(picture.with_caption(_still(drawn, size), caption), output)
    return [output]


def first_person_views(
    task: Task, seed: int, options: Options, actions: Sequence[Action], size: int
) -> Callable[[int], Image.Image]:
    """Return a function from rising frame numbers to what the agent sees in them."""
    env = interactive_env(task, options)
    env.reset(seed=seed)
    played = 0

    def view(frame: int) -> Image.Image:
        nonlocal played
        for action in actions[played:frame]:
            env.step(action)
        played = frame
        pixels = env.view(size)
        if pixels is None:
            raise InputError(f"{task.world} has no first-person view. Leave that option out.")
        return Image.fromarray(pixels)

    return view


def _write_sheets(tasks: Sequence[Task], wanted: PictureOptions, output: Path) -> list[Path]:
    size = wanted.size or TILE_SIZE
    per_sheet = max(1, SHEET_PIXELS // size**2 // (1 + wanted.first_person))
    starts = range(0, len(tasks), per_sheet)
    paths = [output, *(output.with_stem(f"{output.stem}-{n + 2}") for n in range(len(starts) - 1))]
    for path in paths:
        picture.check_target(path, picture.STILL_SUFFIXES)
    for start, path in zip(starts, paths, strict=True):
        tiles = [_tile(task, wanted, size) for task in tasks[start : start + per_sheet]]
        picture.save_picture(picture.contact_sheet(tiles), path)
    return paths


def _tile(task: Task, wanted: PictureOptions, size: int) -> picture.Tile:
    drawn = _draw(task, wanted, size, is_idle=wanted.idle)
    kind = drawn.verdict.kind if drawn.verdict else ""
    colour = _VERDICT_COLOURS.get(kind, picture.INK)
    return picture.Tile(_still(drawn, size), task.name, kind, colour)


def _still(drawn: _DrawnTask, size: int) -> Image.Image:
    above = picture.render(drawn.drawing, frame=drawn.drawing.still_frame, size=size)
    return picture.side_by_side(drawn.view(0), above) if drawn.view else above


def _draw(task: Task, wanted: PictureOptions, size: int, *, is_idle: bool) -> _DrawnTask:
    world, seed = load_world(task.world), task.seed_or(wanted.seed)
    options = world.read_options(wanted.env)
    verdict = world.solve(task, seed, options, wanted.budget) if wanted.solution else None
    actions = verdict.solution if verdict else None
    if actions is None:
        actions = _idle_actions(task, seed, options) if is_idle else ()
    view = first_person_views(task, seed, options, actions, size) if wanted.first_person else None
    return _DrawnTask(world.draw(task, seed, options, actions, verdict), verdict, view)


def _idle_actions(task: Task, seed: int, options: Options) -> tuple[Action, ...]:
    env = interactive_env(task, options)
    env.reset(seed=seed)
    idle, steps = env.action_for(()), 1
    if idle is None:  # nothing moves unless the agent does
        return ()
    while not any(env.step(idle)[2:4]):
        steps += 1
    return (idle,) * steps


def write_replay(
    folder: Path,
    task: str | None = None,
    *,
    agent: str | None = None,
    number: int | None = None,
    proof: bool = False,
    output: Path | None = None,
    size: int | None = None,
    first_person: bool = False,
) -> tuple[Path, str]:
    """Write a GIF, and return its path and caption.

    Of the episodes that fit what was given, the first failure on a solvable task is taken, or
    else the first one.
    """
    with Store.open(folder) as store:
        episode = _choose(store, task, agent, number, proof)
        entry = store.entry(episode.entry)
        assert entry is not None
        played, found = store.task(entry.task_id), store.proof(episode.instance)
        replayer, transcript = Replayer(store), None if proof else store.transcript(episode)
    if proof:
        replayer.check_proof(played, found)
        drawing, who, result = draw_proof(played, found), "proof", "solvable"
        seed, options, actions = found.seed, found.options, found.verdict.solution
    else:
        replayer.check_episode(played, episode)
        drawing, who = draw_episode(played, episode), episode.agent
        result = "error" if episode.error else "passed" if episode.passed else "failed"
        seed, options, actions = episode.seed, episode.options, episode.actions
    caption = f"{entry.name}: {who}, episode {episode.number}, {result}"
    if output is None:
        stem = re.sub(r"[^\w.-]+", "_", f"{entry.name}-{who}-{episode.number}")
        stem = stem.encode()[-MAX_STEM:].decode(errors="ignore").lstrip(".-")
        output = folder / FOLDER_NAME / f"{stem}.gif"
    size = size or ANIMATION_SIZE
    views = [conversation_panels(transcript, size)] if transcript else []
    if first_person:
        views.append(first_person_views(played, seed, options, actions or (), size))

    def beside(frame: int) -> Image.Image:
        return picture.side_by_side(*(view(frame) for view in views))

    picture.save_gif(drawing, output, size=size, caption=caption, beside=beside if views else None)
    return output, caption


def _choose(
    store: Store, task: str | None, agent: str | None, number: int | None, proof: bool
) -> EpisodeRecord:
    entry = None if task is None else _find_entry(store, task)
    agent = find_name("agent", agent, store.about()["agents"])
    first, numbers = None, set()
    for episode in store.episodes(entry=entry, agent=agent):
        numbers.add(episode.number)
        if number not in (None, episode.number):
            continue
        is_wanted = proof or (episode.actions and episode.passed is False)
        if is_wanted and store.proof(episode.instance).verdict.kind == "solvable":
            return episode
        if first is None or (episode.actions and not first.actions):
            first = episode

    where = (f" on {entry}" if entry else "") + (f" by {agent}" if agent else "")
    if not numbers:
        raise InputError(f"the run has no episode{where} yet. Repeat its command to finish it.")
    if first is None:
        known = f"They are numbered from {min(numbers)} to {max(numbers)}."
        raise InputError(f"the run has no episode {number}{where}. {known}")
    if proof:
        verdict = store.proof(first.instance).verdict
        raise InputError(
            f"{first.entry} has no solution to replay: its verdict is {verdict.kind}. "
            f"{verdict.reason} Leave out --proof to see what an agent did."
        )
    if not first.actions and not store.transcript(first):
        cause = f"ended in an error ({first.error})" if first.error else "was measured elsewhere"
        cause = "took no step" if first.actions == () and not first.error else cause
        raise InputError(
            f"there are no actions to replay: the episode of {first.agent} on {first.entry} "
            f"{cause}. Choose another, or try --proof."
        )
    return first


def _find_entry(store: Store, given: str) -> str:
    """Find a task by its name or file, by the last part of either, or by any unique piece."""
    if store.entry(given):
        return given
    typed = PurePosixPath(given.strip().replace("\\", "/")).as_posix().casefold()
    paths = {entry.name: entry.path.casefold() for entry in store.entries()}
    spellings = {
        name: (name.casefold(), name.casefold() + PurePosixPath(path).suffix, path)
        for name, path in paths.items()
    }
    tests: list[Callable[[str], bool]] = [
        lambda known: known == typed,
        lambda known: known.endswith(f"/{typed}") or typed.endswith(f"/{known}"),
        lambda known: typed in known,
    ]
    for test in tests:
        if fitting := [name for name, known in spellings.items() if any(map(test, known))]:
            return _the_only(fitting, given, "task")
    raise InputError(f"the run has no task named {given!r}. {suggest(given, paths)}")


def find_name(noun: str, given: str | None, known: Collection[str]) -> str | None:
    """Find one of a run's names, if any is given, whatever its letter case."""
    if given is None or given in known:
        return given
    if fitting := [name for name in known if name.casefold() == given.strip().casefold()]:
        return _the_only(fitting, given, noun)
    raise InputError(f"the run has no {noun} named {given!r}. {suggest(given, known)}")


def _the_only(fitting: list[str], given: str, noun: str) -> str:
    if len(fitting) == 1:
        return fitting[0]
    listed = first_few(fitting, MAX_LISTED_NAMES)
    raise InputError(f"{given!r} fits {plural(len(fitting), noun)}. Name one of: {listed}.")
