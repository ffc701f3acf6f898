"""Saving trees in either form, without replacing any file that is not as we wrote it."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tiltyard.contest._controllers.individual import Individual
from tiltyard.contest._controllers.tree_reader import individuals_from_json
from tiltyard.contest._controllers.tree_writer import individual_to_json, trees_to_json
from tiltyard.core._errors import InputError, Problem
from tiltyard.core._files import write_text
from tiltyard.core._json import read_json

_STORED_NAME = re.compile(r"Individual_([0-9]+)\.json")


def save_trees(individuals: Sequence[Individual], path: Path) -> None:
    """Write one file in EARS's form."""
    data = trees_to_json(individuals)
    refuse_foreign(path)
    # The files of `contest evolve` are ours too, and differ only in their spacing.
    if path.exists() and path.read_bytes() != _dump(read_json(path)).encode():
        raise InputError(Problem("no conversion wrote this. Choose another output.", path))
    write_text(path, _dump(data))


def save_individuals(individuals: Sequence[Individual], folder: Path) -> int:
    """Write `Individual_<i>.json` in Unity's form. Remove and count our leftovers."""
    texts = [_dump(individual_to_json(one, number)) for number, one in enumerate(individuals)]
    if folder.exists() and not folder.is_dir():
        raise InputError(Problem("this is a file. Name a folder, or a .json file.", folder))
    names = filter(None, (_STORED_NAME.fullmatch(file.name) for file in folder.glob("*.json")))
    old = {folder / name[0]: int(name[1]) for name in names}
    for file, number in sorted(old.items()):
        refuse_foreign(file, number)
    new = {folder / f"Individual_{number}.json": text for number, text in enumerate(texts)}
    for file, text in new.items():
        write_text(file, text)
    for file in old.keys() - new.keys():
        file.unlink()
    return len(old.keys() - new.keys())


def refuse_foreign(path: Path, number: int | None = None) -> None:
    """Refuse all but our own trees: in EARS's form, or in Unity's under this number."""
    if path.is_symlink() or (path.exists() and not _is_ours(path, number)):
        cause = "Tiltyard did not write this, or it was edited since."
        raise InputError(Problem(f"{cause} Move it, or choose another output.", path))


def _is_ours(path: Path, number: int | None) -> bool:
    """Our guids are a digest of the tree, so only an untouched file of ours is written alike."""
    try:
        data = read_json(path)
        found = individuals_from_json(data, path)
        again = trees_to_json(found) if number is None else individual_to_json(found[0], number)
    except InputError:
        return False
    return bool(data == again)


def _dump(data: Any) -> str:
    return json.dumps(data, separators=(",", ":")) + "\n"
