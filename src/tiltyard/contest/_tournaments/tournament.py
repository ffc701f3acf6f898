"""`tiltyard.tournament`: from the individuals' names to a folder with a report."""

import gc
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tiltyard.contest._games.config import load_config
from tiltyard.contest._ratings.online import BRADLEY_TERRY
from tiltyard.contest._starters import gather_individuals
from tiltyard.contest._tournaments.evaluation import check_count, most_matches
from tiltyard.contest._tournaments.folder import PAGE_NAME, claim_folder, play_missing
from tiltyard.contest._tournaments.leaderboard import leaderboard
from tiltyard.contest._tournaments.report import write_contest_page
from tiltyard.contest._tournaments.rules import rules_from
from tiltyard.core._files import FOLDER, check_output
from tiltyard.core._redaction import command_line
from tiltyard.report._page import claim
from tiltyard.runtime._executor import choose_workers
from tiltyard.runtime._progress import console, progress_bar, resumable


def tournament(
    individuals: str | Path | Iterable[str | Path],
    output: str | Path,
    *,
    config: str | Path,
    env: Mapping[str, Any] | None = None,
    giant_quirks: bool = False,
    workers: int = 1,
    scheduler: str | None = None,
    progress: bool = False,
    **rules: Any,
) -> list[dict[str, Any]]:
    """Play a tournament into a folder and write its report. Repeating a call resumes it.

    Args:
        individuals: Files, folders, `file.py:attribute` or names of shipped individuals. An
            empty list means all that ship with the game.
        output: The tournament's folder.
        config: A game's name, or a configuration file of GIANT or EARS.
        env: Changes to the configuration's keys.
        giant_quirks: Whether to keep the faults of GIANT that change results.
        workers: Processes that play at once.
        scheduler: The address of a Dask scheduler, whose workers then play.
        progress: Whether to show a bar and notes on stderr.
        **rules: Changes to the configuration's rules: `evaluator`, `type`, `system`, `rounds`,
            `seeds_per_match`, `swap_seats`, `draw_tolerance` and `seed`.

    Returns:
        The rows of `tiltyard contest tournament --json`, best first. Forfeits, and ratings that
        cannot be compared, also give a warning.

    Raises:
        InputError: If an input cannot be used, or the folder holds other work.
    """
    folder, pool = Path(output), choose_workers(workers, scheduler)
    check_output(folder, FOLDER)
    claim(folder / PAGE_NAME)  # before the work, not after it
    loaded = load_config(config, env or {}, quirks=giant_quirks)
    settings = rules_from(loaded, **rules)
    given = [individuals] if isinstance(individuals, str | Path) else individuals
    entrants = gather_individuals(list(map(str, given)), loaded)
    check_count(len(entrants), settings)
    total = most_matches(len(entrants), settings) * len(loaded.environments)
    named = (rules.get("system") or "").strip().lower()
    system = named or (settings.system if settings.quirks else BRADLEY_TERRY)
    notes = console(stderr=True, quiet=not progress)
    about = {"command": command_line(), "ranked_by": system}
    with claim_folder(folder, loaded, settings, entrants, str(config), **about) as store:
        if named:  # a stored tournament otherwise keeps its own
            store.describe(ranked_by=system)
        ranked_by = store.about().get("ranked_by")
        if done := store.count_matches():
            notes.print(f"Resuming, with {done:,} of the matches stored.")
        gc.freeze()  # or each full collection walks all of Numba and every tree
        try:
            with (
                resumable(notes, store.count_matches, "the matches"),
                progress_bar("Playing", total, done, quiet=not progress) as advance,
            ):
                standings = play_missing(store, entrants, pool, lambda: advance(1))
            write_contest_page(folder)
        finally:
            gc.unfreeze()
    board = leaderboard([one.name for one in entrants], standings, ranked_by)
    for message in board.warnings():
        warnings.warn(message, stacklevel=2)
    return list(board.json_rows())
