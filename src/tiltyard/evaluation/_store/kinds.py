"""Which command wrote an output folder, and what to say when another kind was wanted."""

from collections.abc import Iterator
from enum import Enum
from pathlib import Path

from tiltyard.core._errors import InputError, Problem, join_words
from tiltyard.evaluation._store.store import Store


class Kind(Enum):
    """A kind of folder, with the command that writes it and the file that marks it."""

    RUN = "a run", "run", Store.file_name
    PROBE = "a probe", "probe", Store.file_name
    TOURNAMENT = "a tournament", "contest tournament", Store.file_name
    AUDIT = "an audit", "audit", "audit.sqlite"
    ARCHIVE = "an archive of levels", "levels evolve", "archive.sqlite"
    COMPARISON = "a comparison of encodings", "levels compare", "comparison.sqlite"
    EVOLUTION = "an evolution of trees", "contest evolve", "checkpoint.json"

    def __init__(self, noun: str, command: str, file_name: str) -> None:
        self.noun, self.command, self.file_name = noun, command, file_name


WITH_EPISODES = Kind.RUN, Kind.PROBE, Kind.TOURNAMENT
WITH_LEVELS = Kind.ARCHIVE, Kind.COMPARISON

_EVOLUTION_MARK = b'"tiltyard contest evolution"'
_INSTEAD = {
    Kind.RUN: "`tiltyard report` and `tiltyard export` show its results.",
    Kind.PROBE: "It chooses its tasks by their results; `tiltyard run` can play its failures/.",
    Kind.TOURNAMENT: "`tiltyard report` and `tiltyard export` show its matches.",
    Kind.AUDIT: "`tiltyard report` writes its page, and its command with --json gives its rows.",
    Kind.ARCHIVE: "`tiltyard levels export` writes its levels, which `tiltyard run` can play.",
    Kind.COMPARISON: "`tiltyard report` writes its page, and each folder in it is an archive.",
    Kind.EVOLUTION: "`tiltyard contest play`, `tournament` and `draw` take its best.json.",
}


def find_folder(given: Path, *wanted: Kind) -> tuple[Path, Kind]:
    """Return a folder of one of these kinds, which users may also name by its store."""
    is_file = given.name in {kind.file_name for kind in Kind} and not given.is_dir()
    folder = given.parent if is_file else given
    held = None
    for kind in _kinds_in(folder, given.name if is_file else None):
        if kind in wanted:
            return folder, kind
        held = held or kind
    if held:
        cause = f"this is {held.noun}, not {join_words([kind.noun for kind in wanted])}."
        raise InputError(Problem(f"{cause} {_INSTEAD[held]}", folder))
    cause = f"there is no {given.name if is_file else wanted[0].file_name} here."
    writers = join_words([f"`tiltyard {kind.command}`" for kind in wanted])
    raise InputError(Problem(f"{cause} Name a folder that {writers} wrote.", folder))


def _kinds_in(folder: Path, named: str | None) -> Iterator[Kind]:
    """Yield all that apply, since a run may have been written into an archive's folder."""
    for kind in (Kind.RUN, Kind.AUDIT, *WITH_LEVELS, Kind.EVOLUTION):
        path = folder / kind.file_name
        if named not in (None, path.name) or not path.is_file():
            continue
        if kind is Kind.RUN:
            yield _kind_of_results(folder)
        elif kind is not Kind.EVOLUTION or _is_evolution(path):
            yield kind


def _kind_of_results(folder: Path) -> Kind:
    with Store.open(folder) as store:
        if store.holds_contest():
            return Kind.TOURNAMENT
        return Kind.PROBE if "probe" in store.about() else Kind.RUN


def _is_evolution(checkpoint: Path) -> bool:
    with checkpoint.open("rb") as file:
        return _EVOLUTION_MARK in file.read(100)
