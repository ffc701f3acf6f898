"""One stored episode, or its proof, as a GIF."""

import re
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from tiltyard.core._errors import MAX_LISTED_NAMES, InputError, suggest
from tiltyard.core._picture import save_gif
from tiltyard.evaluation._runs.replay import Replayer
from tiltyard.evaluation._store.records import EpisodeRecord
from tiltyard.evaluation._store.store import Store
from tiltyard.report._pictures import ANIMATION_SIZE, first_person_views
from tiltyard.report._replays import draw_episode, draw_proof

FOLDER_NAME = "replays"
MAX_STEM = 120  # bytes, well within what file systems allow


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
        replayer = Replayer(store)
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
    view = first_person_views(played, seed, options, actions or (), size) if first_person else None
    save_gif(drawing, output, size=size, caption=caption, beside=view)
    return output, caption


def _choose(
    store: Store, task: str | None, agent: str | None, number: int | None, proof: bool
) -> EpisodeRecord:
    entry = None if task is None else _find_entry(store, task)
    agent = None if agent is None else _find_agent(store.about()["agents"], agent)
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
    if not first.actions:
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
            return _the_only(fitting, given, "tasks")
    raise InputError(f"the run has no task named {given!r}. {suggest(given, paths)}")


def _find_agent(agents: list[str], given: str) -> str:
    if given in agents:
        return given
    if fitting := [name for name in agents if name.casefold() == given.strip().casefold()]:
        return _the_only(fitting, given, "agents")
    raise InputError(f"the run has no agent named {given!r}. {suggest(given, agents)}")


def _the_only(fitting: list[str], given: str, plural: str) -> str:
    if len(fitting) == 1:
        return fitting[0]
    listed = ", ".join(fitting[:MAX_LISTED_NAMES])
    more = ", ..." if len(fitting) > MAX_LISTED_NAMES else "."
    raise InputError(f"{given!r} fits {len(fitting)} {plural}. Name one of: {listed}{more}")
