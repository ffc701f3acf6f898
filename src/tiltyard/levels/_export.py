"""An archive's elites as a folder of files, each labelled by its cell."""

import re
from os import PathLike
from pathlib import Path

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._files import FOLDER, check_output
from tiltyard.core._registry import load_world
from tiltyard.core._source import Source
from tiltyard.core._task import Task
from tiltyard.evaluation._store.kinds import Kind, find_folder
from tiltyard.levels._archive import bin_names, episode_seed
from tiltyard.levels._settings import EXPORT_FORMATS, read_word
from tiltyard.levels._store import ArchiveStore
from tiltyard.tasks._templates.folder import Ledger, replacing
from tiltyard.tasks._templates.suite import MANIFEST, listing_row
from tiltyard.worlds.mario._task import framework_text

_LEVEL_FILE = re.compile(r"cell(-\d+)+\.\w+")


def export_levels(
    folder: str | PathLike[str],
    output: str | PathLike[str],
    *,
    format: str = "suite",
    beatable: bool = False,
) -> list[Path]:
    """Write an archive's levels as a suite, as `tiltyard levels export` does.

    Of an evolution against an agent, it has only the beatable levels that the agent loses, each
    with the seed of its first lost episode.

    Args:
        folder: The output of `evolve_levels`.
        output: The folder to write. An earlier export in it is replaced.
        format: "suite" for the world's own files, or "framework" for the Mario AI Framework.
        beatable: Write only levels with a solution, for Mario under the game's physics.

    Returns:
        The levels' files, one for each cell.

    Raises:
        InputError: There is no level to write, or `output` holds another command's suite.
    """
    archive, _ = find_folder(Path(folder), Kind.ARCHIVE)
    output, files = Path(output), []
    for_framework = read_word("format", format, EXPORT_FORMATS) == "framework"
    check_output(output, FOLDER)
    if not all(map(_is_output, Ledger(output).names())):
        cause = "this folder holds a suite that is no archive's."
        raise InputError(Problem(f"{cause} Name another folder with -o.", output))
    with ArchiveStore.open(archive) as store:
        about = store.about()
        world = load_world(game := about["settings"]["game"])
        if for_framework and game != "mario":
            cause = f"the Mario AI Framework plays Mario levels, and this archive is of {game}."
            raise InputError(Problem(f"{cause} Use --format suite.", archive))
        elites = store.archive().elites
        wanted = "beatable level" if beatable else "level"
        if against := about["settings"].get("against"):
            elites = [elite for elite in elites if elite.is_lost]
            wanted = f"beatable level that {against} loses"
        elif beatable and game == "mario":  # whose stored verdicts are the tile model's
            tasks = (_exported(store.task(elite.number), for_framework)[0] for elite in elites)
            verdicts = (world.solve(task, 0, world.read_options({})).kind for task in tasks)
            elites = [e for e, kind in zip(elites, verdicts, strict=True) if kind == "solvable"]
        elif beatable:
            elites = [elite for elite in elites if elite.verdict == "solvable"]
        if not elites:
            cause = f"this archive holds no {wanted}."
            raise InputError(Problem(f"{cause} Evolve it further, with more --evals.", archive))
        # A user's axis may be called `cell` or `form` too.
        axes = [(axis["name"], bin_names(axis)) for axis in about["axes"]]
        axes = [(f"{name} axis" if name in ("cell", "form") else name, bins) for name, bins in axes]
        digits = [len(str(len(bins) - 1)) for _, bins in axes]
        with replacing(output, is_output=_is_output) as staging, staging.stream(MANIFEST) as rows:
            for elite in sorted(elites, key=lambda elite: elite.cell):
                place = "-".join(f"{n:0{size}}" for n, size in zip(elite.cell, digits, strict=True))
                file = Path(f"cell-{place}{world.suffixes[0]}")
                task, text = _exported(store.task(elite.number), for_framework)
                is_seeded = "timeout_s" in about and not for_framework
                seed = episode_seed(about["settings"]["seed"], task, 0) if is_seeded else None
                labels = {name: bins[n] for (name, bins), n in zip(axes, elite.cell, strict=True)}
                labels |= {"form": elite.form, "cell": "-".join(map(str, elite.cell))}
                staging.write(file.name, text.encode())
                rows.write(listing_row(file.name, task.id, labels, seed))
                files.append(output / file)
    return files


def _exported(task: Task, for_framework: bool) -> tuple[Task, str]:
    """Return a level's file, after the task that it holds."""
    world = load_world(task.world)
    if not for_framework:
        return task, world.write(task)
    text = framework_text(task)
    return world.read(Source(text, Path("level.txt")))[0], text


def remove_export(output: Path) -> None:
    """Remove the files of our earlier suite, if there is one."""
    if (names := Ledger(output).names()) and all(map(_is_output, names)):
        with replacing(output, is_output=_is_output):
            pass


def _is_output(name: str) -> bool:
    return name == MANIFEST or _LEVEL_FILE.fullmatch(name) is not None
