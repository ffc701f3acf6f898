"""A probe from its request to its folder: the store, the pairs and the suite of failures."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from tiltyard.agents._naming import name_agents
from tiltyard.agents._supervisor import FIT_CHECKS, check_fit, set_up
from tiltyard.core._errors import InputError
from tiltyard.core._identity import derive_seed
from tiltyard.core._options import Number
from tiltyard.core._redaction import redact
from tiltyard.core._registry import load_world
from tiltyard.evaluation._probe import DEFAULT_BUDGET
from tiltyard.evaluation._probe.choices import Choices, read_choices
from tiltyard.evaluation._probe.evaluator import ProbeEvaluator, ProbeStore
from tiltyard.evaluation._probe.scores import failure_rate, unexplained_rule
from tiltyard.evaluation._probe.search import Weakness, WeaknessSearch
from tiltyard.evaluation._runs import folder as run_folder
from tiltyard.evaluation._runs.concurrency import ConcurrentPlay
from tiltyard.evaluation._runs.jobs import RunWorker
from tiltyard.evaluation._runs.request import PATH, Converted, PathLike, Request
from tiltyard.evaluation._store.records import EpisodeRecord
from tiltyard.evaluation._store.store import Store
from tiltyard.runtime._output import open_output
from tiltyard.tasks._space import TaskSpace
from tiltyard.tasks._templates.folder import replacing
from tiltyard.tasks._templates.suite import MANIFEST, listing_row

FAILURES, PAIRS = "failures", "pairs"
SIDES = ("fails", "passes")
MAX_BUDGET = 1_000_000


@dataclass(frozen=True, kw_only=True)
class ProbeRequest(Request):
    template: Annotated[PathLike | TaskSpace, Converted()]
    agent: Annotated[Any, Converted()]
    output: Annotated[Path, PATH]
    budget: Annotated[int, Number(DEFAULT_BUDGET, 1, MAX_BUDGET)]  # episodes
    proof_budget: Annotated[int | None, Number(None, 1)]


def probe(request: ProbeRequest, on_episodes: Callable[[int], object]) -> dict[str, Any]:
    """Search, write the folder and return the findings, which the store also keeps."""
    choices = read_choices(
        request.template, request.world, request.seed, request.difficulty, request.split
    )
    world = choices.first_tasks[0].world
    (name, agent), *others = name_agents(request.agent).items()
    if others:
        fix = "Name one, and probe each in a folder of its own."
        raise InputError(f"a probe takes one agent. {fix}")
    player, options, facts = set_up(
        name, agent, world, choices.first_tasks[:1], env=request.env, timeout_s=request.timeout
    )
    check_fit(name, player, choices.some_tasks(FIT_CHECKS), options)
    worker = RunWorker(players={(name, world): player}, prove=True, budget=request.proof_budget)
    with (
        closing(worker),
        _claim(request, choices, {name: {world: facts}}) as store,
        closing(ConcurrentPlay(worker, store, request)) as concurrent,
        worker.pool(request.workers) as on_workers,
    ):
        do_all = partial(concurrent.do_round, on_workers)
        evaluator = ProbeEvaluator(choices, store, worker, do_all, request, options, on_episodes)
        findings = _search(evaluator, choices, request.seed)
        evaluator.resume()
        store.keep_only(evaluator.entries(), evaluator.played, request.output)
        store.describe(findings=findings, planned=evaluator.spent)
        earlier = request.output / run_folder.TASKS_FOLDER / MANIFEST  # of an earlier search
        earlier.unlink(missing_ok=True)
        run_folder.write_tasks(store, request.output)
        _write_suites(store, request.output, findings)
    return findings


def weakness_rows(findings: Mapping[str, Any], folder: Path) -> list[dict[str, Any]]:
    """Return the rows of `--json`."""
    rows = []
    for weakness in findings["weaknesses"]:
        files = {side: str(folder / weakness["pair"][side]["file"]) for side in SIDES}
        facts = {key: value for key, value in weakness.items() if key != "pair"}
        rows.append(
            {"rule": weakness["rule"], **files, **facts, "choice": weakness["pair"]["choice"]}
        )
    rest = findings["elsewhere"]
    if rule := unexplained_rule(rest, has_rules=bool(rows)):
        example = {"fails": rest["fails"] and str(folder / rest["fails"]), "passes": None}
        rows.append(
            {"rule": rule, **example, "conditions": {}, "features": {}}
            | rest
            | example
            | {"choice": None}
        )
    return rows


def faults(findings: Mapping[str, Any]) -> Iterator[str]:
    """Yield the reasons why a probe that has run its course must not end as a success."""
    if count := findings["unplayed"]:
        cause = f"{count:,} of its episodes could not be played ({findings['first_unplayed']})"
        yield f"the probe is incomplete: {cause}. Repeat the command to play them."
    if findings["never_acted"]:
        yield f"the agent gave no valid action in any episode ({findings['first_error']})."
    if not findings["episodes"]:
        yield "nothing was played: every task drawn was impossible, unreadable or of another split."


def _search(evaluator: ProbeEvaluator, choices: Choices, seed: int) -> dict[str, Any]:
    search = WeaknessSearch(evaluator, derive_seed(seed, "search"), choices.rules)
    weaknesses = search.run()
    rest = [evaluator.scores[number] for number in search.tries_elsewhere()]
    failing = evaluator.failing_seeds()
    example = next((score.entry for score in rest if score and score.entry in failing), None)
    suffix = load_world(choices.first_tasks[0].world).suffixes[0]
    played = [episode for episode in evaluator.played.values() if episode.passed is not None]
    errors = [episode for episode in played if episode.error]
    unplayed = [episode for episode in evaluator.played.values() if episode.passed is None]

    def first(episodes: list[EpisodeRecord]) -> str | None:
        return redact(f"{episodes[0].entry}: {episodes[0].error}") if episodes else None

    return {
        "weaknesses": [
            _describe(number, weakness, choices, evaluator)
            for number, weakness in enumerate(weaknesses, 1)
        ],
        "episodes": evaluator.spent,
        "elsewhere": {
            "share": choices.rules.fraction_outside([weakness.rule for weakness in weaknesses]),
            **failure_rate(rest),
            "fails": example and f"{FAILURES}/{example}{suffix}",
        },
        "failing_tasks": failing,
        "left_out": evaluator.left_out(),
        "unreadable": evaluator.unreadable,
        "errors": len(errors),
        "first_error": first(errors),
        "never_acted": bool(played) and all(e.error and not e.steps for e in played),
        "unplayed": len(unplayed),
        "first_unplayed": first(unplayed),
    }


@contextmanager
def _claim(
    request: ProbeRequest, choices: Choices, players: dict[str, Any]
) -> Iterator[ProbeStore]:
    """Yield the folder's store, which is new or holds the same probe."""
    folder, world = request.output, choices.first_tasks[0].world
    settings = {
        "seed": request.seed,
        "episodes to spend": request.budget,
        "budget": request.proof_budget,
        "template": choices.fingerprint,
    } | ({"split": request.split} if request.split else {})
    if request.difficulty:
        settings["difficulty"] = ", ".join(map(str, request.difficulty))
    with ProbeStore.draft() as draft:
        env = {world: load_world(world).read_options(request.env)}
        run_folder.describe_run(draft, env, players, settings=settings, planned=request.budget)
        count = None if choices.is_endless else str(choices.variations)
        draft.describe(probe={"template": choices.name, "variations": count})
        draft.describe(probed=choices.source(folder))
        writes = (*run_folder.WRITTEN_NAMES, FAILURES, PAIRS)
        differences = partial(run_folder.compare_setup, folder)
        with open_output(folder, draft, "probe", writes=writes, differences=differences) as store:
            yield store


def _describe(
    number: int, weakness: Weakness, choices: Choices, evaluator: ProbeEvaluator
) -> dict[str, Any]:
    pair = weakness.pair
    points = pair.fails, pair.passes
    tasks = [task for task in map(evaluator.task, points) if task]
    episodes = evaluator.paired[tasks[0].name, tasks[1].name][-1]
    sides: dict[str, Any] = {"choice": choices.axes[pair.axis].name}
    for index, side in enumerate(SIDES):
        sides[side] = {
            "task": tasks[index].name,
            "file": f"{PAIRS}/{number}-{side}{load_world(tasks[index].world).suffixes[0]}",
            "option": choices.word(pair.axis, points[index][pair.axis]),
            "episode": episodes[index],
            "seed": evaluator.played[tasks[index].name, episodes[index]].seed,
            **pair.counts[index]._asdict(),
        }
    return {
        "rule": choices.spell(weakness.rule),
        "conditions": choices.conditions(weakness.rule),
        "features": choices.rules.bounds(weakness.rule),
        "share": choices.rules.fraction(weakness.rule),
        **failure_rate(evaluator.scores[number] for number in weakness.fresh),
        "pair": sides,
    }


def _write_suites(store: Store, folder: Path, findings: dict[str, Any]) -> None:
    entries = {entry.name: entry for entry in store.entries()}
    sides = (weakness["pair"][side] for weakness in findings["weaknesses"] for side in SIDES)
    pairs = {Path(side["file"]).name: (entries[side["task"]], side["seed"]) for side in sides}
    failures = {
        Path(entries[name].path).name: (entries[name], seed)
        for name, seed in findings["failing_tasks"].items()
    }
    for subfolder, files in ((PAIRS, pairs), (FAILURES, failures)):
        with replacing(folder / subfolder, is_output={*files, MANIFEST}.__contains__) as staging:
            rows = []
            for name, (entry, seed) in files.items():
                staging.write(name, store.task_text(entry.task_id).encode())
                rows.append(listing_row(name, entry.task_id, entry.labels, seed=seed))
            staging.write(MANIFEST, "".join(rows).encode())
