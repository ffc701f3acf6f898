"""Adding results that were measured elsewhere to a new or an existing run.

Imported episodes get the seeds that the run's own agents get, so they share proofs and are
compared in pairs. They have no actions, and so a pass among them proves nothing.
"""

import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

from tiltyard.agents._faults import WorldError
from tiltyard.animalai._matching import Matches, match_rows, pair_with_run
from tiltyard.animalai._pack import PackedArena, read_order
from tiltyard.animalai._results import ResultRow, ResultTable, read_results
from tiltyard.animalai._unity_log import arenas_of, ends_part_way, total_reward
from tiltyard.api._execute import RunResult, prove_and_report
from tiltyard.api._results import export
from tiltyard.core._errors import InputError, Problem, first_few, plural
from tiltyard.core._identity import content_id
from tiltyard.core._redaction import command_line, redact
from tiltyard.core._registry import load_world
from tiltyard.core._task import Task
from tiltyard.core._world import Marked, Options
from tiltyard.evaluation._runs import entries as run_entries
from tiltyard.evaluation._runs import folder as run_folder
from tiltyard.evaluation._runs.recorded import add_given_episode
from tiltyard.evaluation._runs.request import (
    PATH,
    Converted,
    PathLike,
    Request,
    Sources,
    as_sources,
)
from tiltyard.evaluation._store.records import Entry, EpisodeRecord
from tiltyard.evaluation._store.store import FILE_NAME, Store
from tiltyard.runtime._output import compare, in_use, open_output, refuse
from tiltyard.runtime._progress import console, progress_display
from tiltyard.tasks._labels import LabelTable

NO_REWARD = "No reward was recorded."
ABANDONED = "Unity's log shows a reset before the episode's end."
UNDECIDED = "Unity's log and the config do not settle the last reward, on which the pass depends."
MARK_TOLERANCE = 1e-6  # Unity's rewards are single precision


@dataclass(frozen=True, kw_only=True)
class ImportRequest(Request):
    table: Annotated[Path, PATH]
    output: Annotated[Path, PATH]
    tasks: Annotated[Sequence[Path | Task], Converted((), as_sources)]
    agent: Annotated[str | None, Converted(None, lambda name: str(name).strip())]
    order: Annotated[Path | None, PATH]

    @property
    def settings(self) -> dict[str, Any]:
        """Those of a run's settings that were given. An existing run has the others."""
        names = ("seed", "sample", "split", "budget")
        return {name: getattr(self, name) for name in names if name in self.given}


def import_results(
    table: PathLike,
    output: PathLike,
    *,
    tasks: Sources = (),
    agent: str | None = None,
    order: PathLike | None = None,
    sample: int | None = None,
    split: str | None = None,
    seed: int | None = None,
    env: Mapping[str, Any] | None = None,
    labels: PathLike | None = None,
    world: str | None = None,
    prove: bool = True,
    budget: int | None = None,
    workers: int = 1,
    scheduler: str | None = None,
    progress: bool = False,
) -> list[dict[str, Any]]:
    """Add results that were measured elsewhere to a run, or start one, as `tiltyard import` does.

    Args:
        table: A CSV file with a row for each episode, or Unity's log of steps. Rows that match no
            task are listed in a `UserWarning`.
        output: The run's folder. An existing run keeps its tasks, seed and budget.
        tasks: The sources that were played, in place of the run's tasks.
        agent: Who played, for rows that name no agent.
        order: The `.order.csv` file from `pack`, for rows that have numbers in place of names.
        sample, split, seed, env, labels, world, prove, budget, workers, scheduler, progress: As
            in `run`.

    Returns:
        A row for each of the run's episodes, as from `export`.

    Raises:
        InputError: For bad input. Nothing is added then.
    """
    request = ImportRequest.read(locals())
    messages: list[str] = []
    execute_import(request, messages.append, quiet=not progress)
    if messages:
        warnings.warn("\n".join(messages), UserWarning, stacklevel=2)
    return export(output)


def execute_import(
    request: ImportRequest, warn: Callable[[str], object], *, quiet: bool = False
) -> RunResult:
    """Store the table's rows, all or none, then prove their tasks and write the report."""
    results, folder = read_results(request.table, request.agent), request.output
    notes, added = console(stderr=True, quiet=quiet), None

    def differences(stored: Store, new: Store) -> list[str]:
        if added:  # a run began here while the rows were matched
            raise in_use(folder)
        return []  # matching compares the flags that were given

    with progress_display(notes) as progress, Store.draft() as draft:
        bar = progress.add_task("Matching rows to tasks", total=None)
        if not (folder / FILE_NAME).exists():  # bad input then leaves no folder
            added = _add(draft, results, _match_in_draft(draft, results, request), request)
        with open_output(
            folder, draft, "run", writes=run_folder.WRITTEN_NAMES, differences=differences
        ) as run:
            added = added or _add(run, results, _match_in_run(run, results, request), request)
            note, problems = added
            run_folder.write_tasks(run, folder)
            for problem in problems:
                warn(str(problem))
            notes.print(note)
            progress.remove_task(bar)
            return prove_and_report(request, folder, run, run.about()["imports"], progress)


def _match_in_draft(draft: Store, results: ResultTable, request: ImportRequest) -> Matches:
    """Start a run of the given tasks, and match the rows to them."""
    if not request.tasks:
        message = "there is no run here yet. Name the tasks that were played with --tasks."
        raise InputError(Problem(message, request.output))
    settings = {"seed": 0, "sample": None, "budget": None, "prove": False} | request.settings
    worlds = run_entries.add_entries(draft, _sources(request, settings), request.labels)
    env = {world: load_world(world).read_options(request.env) for world in worlds}
    run_folder.describe_run(draft, env, {}, settings=settings)
    return _match(results, draft, {entry.name: entry.name for entry in draft.entries()}, request)


def _match_in_run(store: Store, results: ResultTable, request: ImportRequest) -> Matches:
    """Match the rows to an existing run's entries, through the given tasks if there are any."""
    about = store.about()
    settings = about["settings"]
    worlds = list(dict.fromkeys(entry.world for entry in store.entries()))
    differences = [*compare(settings, settings | request.settings)]
    differences += run_folder.compare_versions(about["versions"], run_folder.versions(worlds))
    differences = differences or _other_labels(store, request.labels)
    refuse(differences, request.output, "Leave such flags out to take the run's")
    if not request.tasks:
        names = {entry.name: entry.name for entry in store.entries()}
        return _match(results, store, names, request)
    with Store.draft() as given:
        run_entries.add_entries(given, _sources(request, settings), None)
        in_run = pair_with_run(list(given.entries()), _current_entries(store))
        return _match(results, given, in_run, request)


def _current_entries(store: Store) -> list[Entry]:
    """Return the entries with today's ids, since another version may have stored them."""
    return [replace(entry, task_id=store.task(entry.task_id).id) for entry in store.entries()]


def _sources(request: ImportRequest, settings: Mapping[str, Any]) -> Request:
    sample, seed = settings["sample"], settings["seed"]
    split = settings.get("split") if sample else request.split  # a sample is drawn from its split
    return replace(request, sources=request.tasks, sample=sample, seed=seed, split=split)


def _other_labels(store: Store, path: Path | None) -> list[str]:
    """Name a label that the table would change, after which the run's command would not resume."""
    if path is not None:
        table = LabelTable(path)
        for entry in store.entries():
            labels = {**entry.labels, **table.labels_for(entry.name, Path(entry.origin))}
            if changes := list(compare(entry.labels, labels, f"labels of {entry.name}:")):
                return changes
    return []


def _match(
    results: ResultTable, holder: Store, in_run: dict[str, str], request: ImportRequest
) -> Matches:
    tasks = list(holder.entries())
    files = {(task.origin, task.name.rpartition("#")[0] or task.name) for task in tasks}
    # A split or a filter may have left gaps among a file's tasks.
    is_one_file = len(files) == 1 and all(
        task.name.endswith(f"#{number}") or len(tasks) == 1 for number, task in enumerate(tasks, 1)
    )
    is_one_cycle = is_one_file and (not tasks[1:] or holder.task(tasks[0].task_id).is_in_order)
    places = None
    if request.order is not None:
        places = _packed_places(request.order, holder, tasks)
    elif results.is_log and is_one_file:
        owners = [n for n, task in enumerate(tasks) for _ in arenas_of(holder.task(task.task_id))]
        places = [PackedArena(a, n, tasks[n].name, tasks[n].task_id) for a, n in enumerate(owners)]
    matches = match_rows(results, tasks, in_run, places=places, is_one_cycle=is_one_cycle)
    if not matches.rows:
        fix = "Check --tasks and -o, and that a spreadsheet has not turned names into dates."
        raise InputError(*matches.unmatched, Problem(f"no row matches a task. {fix}", results.path))
    return matches


def _packed_places(order: Path, holder: Store, entries: Sequence[Entry]) -> list[PackedArena]:
    """Read an order, with its tasks' ids as the store has them."""
    stored = {}
    for entry in entries:
        task = holder.task(entry.task_id)
        stored[task.id] = entry.task_id
        if document := getattr(task.content, "document", None):
            stored[content_id(document)] = entry.task_id  # as version 0.1 packed it
    places = read_order(order)
    return [place._replace(task_id=stored.get(place.task_id, place.task_id)) for place in places]


def _add(
    store: Store, results: ResultTable, matches: Matches, request: ImportRequest
) -> tuple[str, list[Problem]]:
    """Add the episodes that the store lacks, and return a summary and the warnings.

    An agent's earlier episodes must all be in the table.
    """
    rows = sorted(chain.from_iterable(matches.rows.values()))
    counts = Counter(row.agent for row in rows)
    settings, before = store.about()["settings"], store.count_episodes()
    seeds = settings.get("seeds", [settings["seed"]])
    undecided = []
    with store.transaction():
        options = _add_agents(store, counts, request)
        for entry in store.entries():
            new = {}
            if entry.name in matches.rows:
                task, own = run_entries.entry_task(store, entry), matches.rows[entry.name]
                new = _episodes(task, own, seeds, options)
                pairs = zip(own, new.values(), strict=True)
                undecided += [row.line for row, episode in pairs if episode.passed is None]
            for old in store.episodes(entry=entry.name):
                again = new.pop((old.agent, old.number), None)
                is_same = again and (again.passed, again.reward) == (old.passed, old.reward)
                if old.agent in counts and not is_same:
                    cause = f"has other results here (episode {old.number} of {entry.name})"
                    raise _conflict(old.agent, cause, request.output)
            for episode in new.values():
                add_given_episode(store, entry.task_id, episode)
    added, total = store.count_episodes() - before, len(results.rows)
    rest = {"left out as listed above": total - len(rows), "there already": len(rows) - added}
    others = "".join(f"; {count:,} {fate}" for fate, count in rest.items() if count)
    note = f"Imported {added:,} of {plural(total, 'row')}{others}."
    return note, [*matches.unmatched, *_warnings(results, rows, sorted(undecided), request)]


def _add_agents(
    store: Store, counts: Mapping[str, int], request: ImportRequest
) -> dict[tuple[str, str], Options]:
    """Record the agents. Return their options by agent and world: --env on top of the run's."""
    about = store.about()
    imports, players, settings = about.get("imports", {}), about["players"], about["settings"]
    worlds = dict.fromkeys(entry.world for entry in store.entries())
    options = {}
    for agent, count in counts.items():
        if agent in run_folder.played_agents(about):
            raise _conflict(agent, "is an agent that the run plays itself", request.output)
        if agent not in imports:
            store.add_agent(agent)
        if count != imports.get(agent, {}).get("episodes"):
            imports[agent] = {"episodes": count, "command": command_line()}
        for world in worlds:
            known = players.setdefault(agent, {}).get(world)
            base = known["options"] if known else about.get("env", {}).get(world, {})
            chosen = options[agent, world] = load_world(world).read_options({**base, **request.env})
            if known and (change := next(compare(base, chosen), None)):
                cause = f"was imported with other options ({change})"
                raise _conflict(agent, cause, request.output)
            target = f"imported from {request.table.name}"
            players[agent][world] = known or {"target": target, "code": {}, "options": chosen}
    if not run_folder.played_agents(about):
        settings["prove"] |= request.prove
    store.describe(imports=imports, players=players, settings=settings)
    return options


def _episodes(
    task: Task, rows: list[ResultRow], seeds: list[int], options: Mapping[tuple[str, str], Options]
) -> dict[tuple[str, int], EpisodeRecord]:
    """Return a task's rows as episodes, by agent and number."""
    episodes, numbers = {}, Counter[str]()
    for row in rows:
        number, own = numbers[row.agent], options[row.agent, task.world]
        numbers[row.agent] += 1
        try:
            turn = run_entries.round_robin(number, seeds)
            seed, instance = run_entries.seed_and_instance(task, *turn, own)
        except WorldError as fault:
            raise InputError(str(fault)) from None
        passed, reward, error = _outcome(row, task)
        episodes[row.agent, number] = EpisodeRecord(
            entry=task.name,
            agent=row.agent,
            number=number,
            seed=seed,
            instance=instance,
            options=own,
            passed=passed,
            reward=reward,
            steps=None,
            actions=None,
            error=error,
        )
    return episodes


def _outcome(row: ResultRow, task: Task) -> tuple[bool | None, float | None, str | None]:
    """Return whether the episode passed, its reward and its error, each as far as it is known."""
    if row.logged:
        low, high = total_reward(row.logged, task)
    elif row.error or row.reward is None:
        # A harness leaves the reward out when its agent crashes, so this must not raise a rate.
        return False, row.reward, redact(row.error or NO_REWARD)
    else:
        low = high = row.reward
    mark = _mark(row, task) - MARK_TOLERANCE
    reward = low if low == high else None
    if row.logged and ends_part_way(row.logged, task):
        return False, reward, None
    if row.logged and low < mark <= high:
        return None, None, UNDECIDED if row.logged.is_finished else ABANDONED
    return low >= mark, reward, None


def _mark(row: ResultRow, task: Task) -> float:
    if row.pass_mark is not None:
        return row.pass_mark
    world = load_world(task.world)
    if not isinstance(world, Marked):
        cause = f"{task.name} has no pass mark, as no task of the {task.world} world has."
        raise InputError(f"{cause} Give line {row.line} one in a passMark column.")
    return world.pass_mark(task)


def _warnings(
    results: ResultTable, rows: list[ResultRow], undecided: list[int], request: ImportRequest
) -> Iterator[Problem]:
    if lines := [row.line for row in rows if row.reward is None and not (row.logged or row.error)]:
        cause = f"an episode with no reward counts as failed: line {first_few(lines)}."
        fix = "Import a table without such rows if they were never played."
        yield Problem(f"{cause} {fix}", request.table)
    if results.unfinished:
        cause = "episodes that Unity had only begun, or was closed in, are not counted"
        yield Problem(f"{cause}: from line {first_few(results.unfinished)}.", request.table)
    if undecided:
        cause = "the log does not show whether some episodes passed, so the rate is a range"
        yield Problem(f"{cause}: from line {first_few(undecided)}.", request.table)
    if request.agent is not None and all(row.agent != request.agent for row in rows):
        message = f"the Agent column names the agents, so --agent {request.agent} is not used."
        yield Problem(message, request.table)


def _conflict(agent: str, cause: str, folder: Path) -> InputError:
    fix = "Give the new results another agent's name, or name another folder with -o."
    return InputError(Problem(f"{agent} {cause}. {fix}", folder))
