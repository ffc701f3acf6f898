"""The goal tasks that come with the package, in a folder for each kind of chore."""

from pathlib import Path

from tiltyard.core._errors import InputError, Problem
from tiltyard.core._files import write_text
from tiltyard.core._source import read_text
from tiltyard.worlds.household._catalogue import DATA, read_data

TASKS = DATA / "tasks"


def describe_tasks(folder: Path = TASKS) -> list[dict[str, str]]:
    """Return each task's `name`, `scene` and `title`, and its `path` as it lies below `folder`."""
    rows = []
    for file in _files():
        task = read_data(TASKS / file)
        name, path = file.with_suffix("").as_posix(), str(folder / file)
        rows.append({"name": name, "path": path, "scene": task["scene"], "title": task["title"]})
    return rows


def copy_tasks(folder: Path) -> None:
    """Copy all the tasks or, if another file is in the way of one, none."""
    if folder.exists() and not folder.is_dir():
        raise InputError(Problem("this is a file. Name a folder.", folder))
    texts = {folder / file: read_text(TASKS / file) for file in _files()}
    present = [path for path in texts if path.exists()]
    if different := [path for path in present if read_text(path) != texts[path]]:
        message = "this differs from the shipped task. Move it, or choose another folder."
        raise InputError(*(Problem(message, path) for path in different))
    for path in texts.keys() - present:
        write_text(path, texts[path])


def _files() -> list[Path]:
    return sorted(path.relative_to(TASKS) for path in TASKS.glob("*/*.yaml"))
