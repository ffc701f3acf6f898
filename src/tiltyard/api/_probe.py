"""`tiltyard probe` from Python."""

import sys
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tiltyard.core._agent import DEFAULT_TIMEOUT_S
from tiltyard.core._options import seconds, whole
from tiltyard.evaluation._probe import DEFAULT_BUDGET
from tiltyard.evaluation._probe.probing import ProbeRequest, faults, weakness_rows
from tiltyard.evaluation._probe.probing import probe as run_probe
from tiltyard.evaluation._runs.request import PathLike
from tiltyard.report._probe_page import write_probe_page
from tiltyard.runtime._executor import choose_workers
from tiltyard.runtime._progress import console, progress_bar, resumable


def probe(
    template: PathLike,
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
    progress: bool = False,
) -> list[dict[str, Any]]:
    """Search a template for solvable tasks that the agent fails. Return a row for each weakness.

    Failures that fit no rule get a last row, whose `conditions` are empty.
    `agent` is what `--agent` takes, or a class, function or object. The other arguments are the
    flags of `tiltyard probe`. Repeating a call resumes it.
    """
    request = ProbeRequest(
        template=Path(template),
        agent=agent,
        folder=Path(output),
        budget=whole("budget", budget, 1),
        seed=whole("seed", seed, 0),
        env=env or {},
        world=world,
        proof_budget=None if proof_budget is None else whole("proof_budget", proof_budget, 1),
        workers=choose_workers(workers, scheduler),
        timeout_s=seconds("timeout", timeout),
        retry_errors=retry_errors,
        split=split,
        command=sys.orig_argv,
    )
    findings, _ = probe_with_progress(request, quiet=not progress)
    for fault in faults(findings):
        warnings.warn(fault, RuntimeWarning, stacklevel=2)
    return weakness_rows(findings, request.folder)


def probe_with_progress(
    request: ProbeRequest, *, quiet: bool = False
) -> tuple[dict[str, Any], Path]:
    """Do a probe, and return its findings and its page."""

    notes = console(stderr=True, quiet=quiet)
    with resumable(notes), progress_bar("Probing", request.budget, quiet=quiet) as advance:
        findings = run_probe(request, advance)
    return findings, write_probe_page(request.folder)
