"""Tasks as picture files: one picture, an animation, or contact sheets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image

from tiltyard.core._drawing import Drawing
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._picture import (
    INK,
    STILL_SUFFIXES,
    Tile,
    check_target,
    contact_sheet,
    render,
    save_gif,
    save_picture,
    side_by_side,
    with_caption,
)
from tiltyard.core._registry import load_world
from tiltyard.core._task import Action, Task, Verdict
from tiltyard.core._world import Options
from tiltyard.worlds._env import interactive_env

SIZE, ANIMATION_SIZE, TILE_SIZE = 640, 480, 280
SHEET_PIXELS = 64_000_000  # more tasks than fit in this go on further sheets
_VERDICT_COLOURS = {"solvable": "#1a7f37", "impossible": "#c1121f", "unknown": "#9a6700"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Picture:
    """What to show of a task."""

    seed: int = 0
    env: Options = field(default_factory=dict)
    budget: int | None = None
    size: int | None = None
    solution: bool = False
    idle: bool = False
    first_person: bool = False


@dataclass(frozen=True, slots=True)
class _Scene:
    drawing: Drawing
    verdict: Verdict | None
    view: Callable[[int], Image.Image] | None


def write_pictures(tasks: Sequence[Task], picture: Picture, output: Path) -> list[Path]:
    """Write one picture or animation of a task, or sheets of several. Return the files."""
    check_target(output, (*STILL_SUFFIXES, ".gif"))
    is_animation = output.suffix.lower() == ".gif"
    if len(tasks) > 1:
        if is_animation:
            cause = f"an animation shows one task, and there are {len(tasks):,}."
            raise InputError(Problem(f"{cause} Name one, or write a .png sheet.", output))
        return _write_sheets(tasks, picture, output)
    size = picture.size or (ANIMATION_SIZE if is_animation else SIZE)
    scene = _stage(tasks[0], picture, size, is_idle=picture.idle or is_animation)
    caption = tasks[0].name
    if scene.verdict:
        caption += f": {scene.verdict.kind}. {scene.verdict.reason}"
    if is_animation:
        save_gif(scene.drawing, output, size=size, caption=caption, beside=scene.view)
    else:
        save_picture(with_caption(_still(scene, size), caption), output)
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


def _write_sheets(tasks: Sequence[Task], picture: Picture, output: Path) -> list[Path]:
    size = picture.size or TILE_SIZE
    per_sheet = max(1, SHEET_PIXELS // size**2 // (1 + picture.first_person))
    starts = range(0, len(tasks), per_sheet)
    paths = [output, *(output.with_stem(f"{output.stem}-{n + 2}") for n in range(len(starts) - 1))]
    for path in paths:
        check_target(path, STILL_SUFFIXES)
    for start, path in zip(starts, paths, strict=True):
        tiles = [_tile(task, picture, size) for task in tasks[start : start + per_sheet]]
        save_picture(contact_sheet(tiles), path)
    return paths


def _tile(task: Task, picture: Picture, size: int) -> Tile:
    scene = _stage(task, picture, size, is_idle=picture.idle)
    kind = scene.verdict.kind if scene.verdict else ""
    return Tile(_still(scene, size), task.name, kind, _VERDICT_COLOURS.get(kind, INK))


def _still(scene: _Scene, size: int) -> Image.Image:
    above = render(scene.drawing, frame=scene.drawing.still_frame, size=size)
    return side_by_side(scene.view(0), above) if scene.view else above


def _stage(task: Task, picture: Picture, size: int, *, is_idle: bool) -> _Scene:
    world, seed = load_world(task.world), task.seed_or(picture.seed)
    options = world.read_options(picture.env)
    verdict = world.solve(task, seed, options, picture.budget) if picture.solution else None
    actions = verdict.solution if verdict else None
    if actions is None:
        actions = _idle_actions(task, seed, options) if is_idle else ()
    view = first_person_views(task, seed, options, actions, size) if picture.first_person else None
    return _Scene(world.draw(task, seed, options, actions, verdict), verdict, view)


def _idle_actions(task: Task, seed: int, options: Options) -> tuple[Action, ...]:
    env = interactive_env(task, options)
    env.reset(seed=seed)
    idle, steps = env.action_for(()), 1
    if idle is None:  # nothing moves unless the agent does
        return ()
    while not any(env.step(idle)[2:4]):
        steps += 1
    return (idle,) * steps
