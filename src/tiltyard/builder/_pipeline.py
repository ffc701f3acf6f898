"""The three stages together: language, subtasks and a builder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tiltyard.builder._language.predictors import (
    LanguageModel,
    block_lists,
    choose_language,
    load_predictor,
)
from tiltyard.builder._policy.policy import PolicyBuilder, load_dense_policy, shipped_policy
from tiltyard.core._errors import InputError, plural
from tiltyard.core._options import whole
from tiltyard.core._picture import STILL_SUFFIXES, check_target, render, save_gif, save_picture
from tiltyard.core._registry import load_world
from tiltyard.runtime._progress import console
from tiltyard.worlds.voxel._agents import Builder, ScriptedBuilder
from tiltyard.worlds.voxel._grid import Grid
from tiltyard.worlds.voxel._prover import lack_of_blocks
from tiltyard.worlds.voxel._reader import read_start
from tiltyard.worlds.voxel._rows import parse_row
from tiltyard.worlds.voxel._sim import VoxelSim
from tiltyard.worlds.voxel._task import WORLD, VoxelTask, dialog_of

_BUILDERS = ("appo", "unaided", "scripted")


def build_structure(
    instruction: str,
    output: str | Path | None = None,
    *,
    start: str | Path | Sequence[Sequence[int | str]] | None = None,
    guess: bool = False,
    size: int | None = None,
    language: LanguageModel = None,
    model: LanguageModel = None,
    timeout: float | None = None,
    builder: str | Path = "appo",
    seed: int = 0,
    progress: bool = False,
) -> dict[str, Any]:
    """Build what an instruction asks for, as `tiltyard voxel build` does.

    Args:
        instruction: What to build, in English.
        output: A `.gif` of the build, or a `.png` or `.jpg` of the result. None draws nothing.
        start: The blocks that stand already, as a list of `[x, y, z, colour]` or a file.
        guess: Build the best guess even when there is a question.
        size: The picture's width in pixels (720).
        language: What `--language` takes, or a function of the text and the start's blocks.
        model: Another name for `language`.
        timeout: Seconds to wait for a chat model's reply (120).
        builder: `appo`, `unaided`, `scripted`, or a policy from `train-policy`.
        seed: For the policy's sampling.
        progress: Say on stderr how the build ended.

    Returns:
        The command's row: `question`, `confidence`, `blocks` (the whole world), `complete`,
        `steps` and `path`. `complete` is false if there was a question and no guess, or the build
        fell short.

    Raises:
        InputError: An argument cannot be used, or a chat model's server fails.
    """
    seed, size = whole("seed", seed, 0), whole("size", 720 if size is None else size, 64, 2048)
    if output:
        check_target(Path(output), (".gif", *STILL_SUFFIXES))
    if isinstance(start, str | Path):
        start = block_lists(read_start(Path(start)))
    task, agent = parse_row({"instruction": instruction, "start": start}), load_builder(builder)
    predict = load_predictor(choose_language(language, model), timeout)
    wanted, question, confidence = predict(task.text, task.start)
    changes, say = int((wanted != task.start).sum()), console(stderr=True, quiet=not progress).print
    row: dict[str, Any] = {"question": question, "confidence": confidence}
    row |= {"blocks": block_lists(task.start), "complete": False}
    if question and not (guess and changes):
        fix = "Answer it in the instruction" + (", or add --guess." if changes else ".")
        say(f"Nothing was built, as there is a question. {fix}")
        return row | {"steps": 0, "path": None}

    built, actions = play_builder(agent, task.start, wanted, seed)
    if output:
        content = VoxelTask(start=task.start, target=wanted, dialog=dialog_of(task))
        _draw(content, actions, seed, Path(output), size)
    if wrong := int((built != wanted).sum()):
        cause = lack_of_blocks(task.start, wanted) or "the builder could not make every edit"
        say(f"The build is {plural(wrong, 'cell')} from what was asked: {cause}.")
    else:
        say(f"Changed {plural(changes, 'cell')} in {plural(len(actions), 'step')}.")
    row |= {"blocks": block_lists(built), "complete": not wrong}
    return row | {"steps": len(actions), "path": output and str(output)}


def load_builder(name: str | Path) -> Builder:
    """Return a built-in builder, or one with the policy in a file from `train-policy`."""
    if word := built_in_builder(name):
        return ScriptedBuilder() if word == "scripted" else PolicyBuilder(shipped_policy(word))
    if not Path(name).expanduser().exists():
        fix = f"Give {', '.join(_BUILDERS)} or a policy."
        raise InputError(f"no builder is named {str(name)!r}. {fix}")
    return PolicyBuilder(load_dense_policy(policy_file(name)))


def built_in_builder(name: str | Path) -> str | None:
    """Return the built-in builder that a name means, if it means one."""
    word = str(name).strip().lower()
    is_own = word == "unaided" and policy_file(name).is_file()  # a likely name for a training
    return word if word in _BUILDERS and not is_own else None


def policy_file(name: str | Path) -> Path:
    path = Path(name).expanduser()
    return path / "policy.npz" if path.is_dir() else path


def play_builder(builder: Builder, start: Grid, wanted: Grid, seed: int) -> tuple[Grid, list[int]]:
    """Let a builder work through observations, and return its grid and its actions.

    The task's true target takes no part, so it can neither stop a build nor lengthen one.
    """
    sim, actions = load_sim(VoxelTask(start=start, target=wanted)), []
    world = sim.worlds[0]
    builder.reset(wanted, seed)
    while world["n_wrong"] and not (builder.is_done or world["is_out_of_time"]):
        actions.append(builder.act(sim.observe_slot(0)))
        sim.step(actions[-1])
    return world["grid"].copy(), actions


def load_sim(content: VoxelTask) -> VoxelSim:
    """Return a simulator of one slot, with the default options."""
    sim = VoxelSim(1, load_world(WORLD).read_options({}))
    sim.load(0, content.as_task("build"), 0)
    return sim


def _draw(content: VoxelTask, actions: list[int], seed: int, path: Path, size: int) -> None:
    world = load_world(WORLD)
    drawing = world.draw(content.as_task("build"), seed, world.read_options({}), actions)
    if path.suffix.lower() == ".gif":
        save_gif(drawing, path, size=size)
    else:
        save_picture(render(drawing, frame=drawing.still_frame, size=size), path)
