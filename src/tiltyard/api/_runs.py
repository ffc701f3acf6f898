"""Playing agents on tasks: `run` and `probe`."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from tiltyard.api._execute import execute_probe, execute_run
from tiltyard.api._results import export
from tiltyard.core._agent import DEFAULT_TIMEOUT_S
from tiltyard.evaluation._probe import DEFAULT_BUDGET
from tiltyard.evaluation._probe.probing import ProbeRequest, faults, weakness_rows
from tiltyard.evaluation._runs.request import PathLike, Request, Sources
from tiltyard.tasks._space import TaskSpace


def run(
    sources: Sources,
    agents: Any = None,
    output: PathLike | None = None,
    *,
    sample: int | None = None,
    split: str | None = None,
    difficulty: int | str | Sequence[int] | None = None,
    episodes: int | None = None,
    seed: int | None = None,
    env: Mapping[str, Any] | None = None,
    labels: PathLike | None = None,
    world: str | None = None,
    prove: bool | None = None,
    budget: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    retry_errors: bool = False,
    skip_bad: bool = False,
    concurrency: int | None = None,
    max_tokens_total: int | None = None,
    progress: bool = False,
) -> list[dict[str, Any]]:
    """Prove tasks, play agents on them and write a report. Repeating a call resumes it.

    Args:
        sources: A family, template, task file, folder or Task, or a list of them; or one study,
            which needs no `agents` or `output`, and whose settings the other arguments override.
        agents: One agent, a list, or a mapping from names to agents. Each is what `--agent`
            takes, or a class, function or object.
        output: The run's folder.
        sample, split, difficulty, seed, env, world, budget, workers, scheduler: As in `check`.
        episodes: Episodes for each task and agent (1).
        labels: A CSV file of more labels, whose first column names tasks.
        prove: False skips the proofs, so that impossible tasks count too.
        timeout: An agent's own seconds in one episode, or a model's server's for one reply.
        retry_errors: Play again the episodes that ended in an agent's error.
        skip_bad: Go on without files that cannot be read.
        concurrency: Episodes at once, of language models and asynchronous agents (1).
        max_tokens_total: Stop once the run's language models have used so many tokens.
        progress: Show a progress bar on stderr.

    Returns:
        A row for each episode, as from `export`.

    Raises:
        InputError: For bad input, before anything is written; or if a world failed, or a
            model's server or `max_tokens_total` stopped the run.
    """
    result = execute_run(Request.read(locals()), quiet=not progress).raise_faults()
    for message in (*result.refutations(), *result.leaks(), *result.shortfalls()):
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return export(result.folder)


def probe(
    template: PathLike | TaskSpace,
    agent: Any,
    output: PathLike,
    *,
    budget: int = DEFAULT_BUDGET,
    seed: int = 0,
    env: Mapping[str, Any] | None = None,
    world: str | None = None,
    proof_budget: int | None = None,
    workers: int = 1,
    scheduler: str | None = None,
    timeout: float = DEFAULT_TIMEOUT_S,
    retry_errors: bool = False,
    split: str | None = None,
    difficulty: int | str | Sequence[int] | None = None,
    concurrency: int = 1,
    max_tokens_total: int | None = None,
    progress: bool = False,
) -> list[dict[str, Any]]:
    """Search for solvable tasks that an agent fails. Repeating a call resumes it.

    Args:
        template: A family, a template's path, or a `TaskSpace`.
        agent: What `--agent` takes, or a class, function or object.
        output: The probe's folder.
        budget: Episodes to spend, confirmations included.
        proof_budget: Search nodes for each proof.
        seed, env, world, workers, scheduler, timeout, retry_errors, progress: As in `run`.
        concurrency, max_tokens_total: As in `run`.
        split, difficulty: As in `load_tasks`.

    Returns:
        A row for each weakness. Failures that fit no rule get a last row with empty `conditions`.

    Raises:
        InputError: For bad input.
    """
    request = ProbeRequest.read(locals())
    findings, _ = execute_probe(request, quiet=not progress)
    for fault in faults(findings):
        warnings.warn(fault, RuntimeWarning, stacklevel=2)
    return weakness_rows(findings, request.output)
