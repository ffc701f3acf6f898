"""`tiltyard probe`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tiltyard.cli._console import console, plural, print_row, progress_bar, resumable
from tiltyard.cli._options import (
    Commands,
    add_agent_flag,
    add_budget_flag,
    add_json_flag,
    add_output_flag,
    add_task_flags,
    add_timeout_flag,
    add_workers_flag,
    at_least,
    workers_from,
)
from tiltyard.core._agent import DEFAULT_TIMEOUT_S

if TYPE_CHECKING:
    from tiltyard.evaluation._probe.probing import ProbeRequest

DEFAULT_BUDGET = 1000


def add_commands(commands: Commands) -> None:
    probe = commands.add_parser(
        "probe",
        help="search a template for solvable tasks that an agent fails",
        description="Search a template for solvable tasks that an agent fails, and give each "
        "weakness a rule and a minimal pair. Repeat the command to resume it.",
    )
    probe.add_argument("template", type=Path, metavar="TEMPLATE", help="a template of any world")
    add_agent_flag(probe, is_single=True)
    probe.add_argument(
        "--budget",
        type=at_least(1),
        default=DEFAULT_BUDGET,
        metavar="EPISODES",
        help=f"episodes to spend, confirmations included ({DEFAULT_BUDGET})",
    )
    add_output_flag(probe, "DIR", "the probe's folder", required=True)
    add_task_flags(probe)
    add_budget_flag(probe, ["--proof-budget"])
    add_timeout_flag(probe)
    add_workers_flag(probe)
    add_json_flag(probe, "a row for each weakness")
    probe.set_defaults(handler=_probe)


def _probe(arguments: argparse.Namespace) -> int:
    from tiltyard.evaluation._probe.probing import FAILURES, ProbeRequest, weakness_rows

    request = ProbeRequest(
        template=arguments.template,
        agent=arguments.agent,
        folder=arguments.output,
        budget=arguments.budget,
        seed=arguments.seed,
        env=dict(arguments.env),
        world=arguments.world,
        proof_budget=arguments.proof_budget,
        workers=workers_from(arguments),
        timeout_s=arguments.timeout or DEFAULT_TIMEOUT_S,
        command=arguments.command_line,
    )
    findings, page = probe_with_progress(request)
    out = console(stderr=arguments.json)
    for number, row in enumerate(weakness_rows(findings, request.folder), 1):
        if arguments.json:
            print_row(row)
            continue
        out.print(f"{number}. It {row['rule']}", style="bold")
        out.print(
            f"   {100 * row['share']:.2g}% of the template; failed {row['failures']} of "
            f"{row['episodes']} fresh episodes\n   fails {row['fails']}, passes {row['passes']}"
        )
    out.print(_summary(findings))
    failing = plural(len(findings["failing_tasks"]), "failing task")
    out.print(f"Suite of {failing}: {request.folder / FAILURES}\nReport: {page}")
    return 0


def probe_with_progress(
    request: "ProbeRequest", *, quiet: bool = False
) -> tuple[dict[str, Any], Path]:
    """Do a probe, and return its findings and its page."""
    from tiltyard.evaluation._probe.probing import probe
    from tiltyard.report._probe_page import write_probe_page

    notes = console(stderr=True, quiet=quiet)
    with resumable(notes), progress_bar("Probing", request.budget, quiet=quiet) as advance:
        findings = probe(request, advance)
    return findings, write_probe_page(request.folder)


def _summary(findings: dict[str, Any]) -> str:
    failures, episodes = findings["elsewhere"]["failures"], findings["elsewhere"]["episodes"]
    spent = plural(findings["episodes"], "episode")
    rate = f"it failed {failures:,} of {episodes:,} random solvable tasks"
    if findings["weaknesses"]:
        text = f"Elsewhere {rate}. That took {spent}."
    elif failures == episodes:
        text = f"No weakness in {spent}: {rate}, so there was no pass to compare with."
    else:
        text = f"No weakness in {spent}: {rate}{', by no rule that was found' if failures else ''}."
    if skipped := ", ".join(f"{n:,} {cause}" for cause, n in findings["skipped"].items()):
        text += f"\nLeft out: {skipped}."
    return "\n".join(filter(None, (text, findings["unreadable"], findings["first_error"])))
