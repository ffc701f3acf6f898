"""`tiltyard probe`."""

import argparse
from typing import Any

from tiltyard.core._errors import InputError, plural
from tiltyard.evaluation._probe import DEFAULT_BUDGET
from tiltyard.runtime._progress import console
from tiltyard.terminal import _flags as flags
from tiltyard.terminal._console import print_row


def add_commands(commands: flags.Commands) -> None:
    probe = flags.add_command(
        commands,
        "probe",
        _probe,
        "search for solvable tasks that an agent fails",
        "Search a family or template for solvable tasks that an agent fails, and give each "
        "weakness a rule and a minimal pair. Repeat the command to resume it.",
    )
    flags.add_path(probe, "template", "SOURCE", "a family or template of any world")
    flags.add_agent(probe, is_single=True)
    flags.add_count(
        probe,
        "--budget",
        "episodes to spend, confirmations included",
        DEFAULT_BUDGET,
        metavar="EPISODES",
    )
    flags.add_output(probe, "DIR", "the probe's folder", required=True)
    flags.add_task_flags(probe)
    flags.add_budget(probe, ["--proof-budget"])
    flags.add_split(probe)
    flags.add_difficulty(probe)
    flags.add_timeout(probe)
    flags.add_retry(probe)
    flags.add_workers(probe)
    flags.add_concurrency(probe)
    flags.add_json(probe, "a row for each weakness")


def _probe(arguments: argparse.Namespace) -> int:
    from tiltyard.api._execute import execute_probe
    from tiltyard.evaluation._probe.probing import FAILURES, ProbeRequest, faults, weakness_rows

    request = ProbeRequest.read(flags.keywords(arguments))
    findings, page = execute_probe(request)
    out = console(stderr=arguments.json)
    rows = weakness_rows(findings, request.output)
    for number, row in enumerate(rows, 1):
        if arguments.json:
            print_row(row)
            continue
        out.print(f"{number}. It {row['rule']}", style="bold")
        percent = float(f"{100 * row['share']:.2g}")  # or 100 would be spelt 1e+02
        out.print(f"   {percent:g}% of the tasks; {_failed(row, 'fresh')}")
        if files := [f"{side} {row[side]}" for side in ("fails", "passes") if row[side]]:
            out.print(f"   {', '.join(files)}")
    out.print(_summary(findings, len(rows)))
    failing = plural(len(findings["failing_tasks"]), "failing task")
    out.print(f"Suite of {failing}: {request.output / FAILURES}\nReport: {page}")
    if found := list(faults(findings)):
        raise InputError(*found)
    return 0


def _failed(rate: dict[str, Any], kind: str) -> str:
    most = f" to {rate['failures'] + rate['unplayed']:,}" if rate["unplayed"] else ""
    parts = {"errors": "by an error", "unknown": "on tasks not proved solvable"}
    notes = ", ".join(f"{rate[key]:,} {words}" for key, words in parts.items() if rate[key])
    text = f"failed {rate['failures']:,}{most} of {plural(rate['episodes'], f'{kind} episode')}"
    return f"{text} ({notes})" if notes else text


def _summary(findings: dict[str, Any], rows: int) -> str:
    rest, spent = findings["elsewhere"], plural(findings["episodes"], "episode")
    if rows > len(findings["weaknesses"]) or not rest["episodes"]:
        lines = [f"That took {spent}."]
    elif rows:
        lines = [f"Elsewhere it {_failed(rest, 'random')}. That took {spent}."]
    elif findings["unplayed"]:
        lines = [f"So far it {_failed(rest, 'random')}."]
    else:
        lines = [f"No weakness in {spent}: it {_failed(rest, 'random')}."]
    if causes := [f"{plural(n, 'task')} {cause}" for cause, n in findings["left_out"].items()]:
        lines += [f"Left out: {', '.join(causes)}.", findings["unreadable"]]
    if findings["errors"]:
        errors = plural(findings["errors"], "episode")
        lines += [f"{errors} ended in an error of the agent. The first: {findings['first_error']}"]
    return "\n".join(filter(None, lines))
