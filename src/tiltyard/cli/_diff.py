"""`tiltyard diff`."""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from tiltyard.core._errors import plural
from tiltyard.runtime._progress import console
from tiltyard.terminal import _flags as flags
from tiltyard.terminal._console import print_rows, print_table

MAX_LISTED_TASKS = 20  # of each kind and agent

_HEADINGS = {"regression": "Regressions", "gain": "Gains", "error": "New errors"}


def add_commands(commands: flags.Commands) -> None:
    diff = flags.add_command(
        commands,
        "diff",
        _diff,
        "list the regressions and gains between two runs",
        "Pair the episodes of two runs, list the tasks that got worse or better, and "
        "test whether each agent's pass rate has changed.",
    )
    flags.add_path(diff, "before", "RUN_A", "the earlier run's folder")
    flags.add_path(diff, "after", "RUN_B", "the later run's folder")
    diff.add_argument(
        "-a",
        "--agent",
        action="append",
        default=[],
        metavar="A[=B]",
        help="compare this agent, which RUN_B may call B; may be repeated (all that both have)",
    )
    flags.add_switch(
        diff,
        "--fail-on-regression",
        "exit 1 for a significant drop in a pass rate, a new error, or anything of RUN_A "
        "that could not be compared",
    )
    flags.add_switch(
        diff, "--fail-on-any-regression", "likewise, and also if any one task got worse"
    )
    flags.add_json(diff, "a row for each changed task, agent and note")


def _diff(arguments: argparse.Namespace) -> int:
    from tiltyard.api._results import diff

    rows = diff(arguments.before, arguments.after, agents=arguments.agent)
    agents = [row for row in rows if row["kind"] == "agent"]
    if arguments.json:
        print_rows(rows)
    else:
        _print_tasks(rows)
        _print_agents(agents)
    notes = [row for row in rows if row["kind"] == "note"]
    failures = []
    if arguments.fail_on_regression or arguments.fail_on_any_regression:
        failures = list(_failures(agents, is_strict=arguments.fail_on_any_regression))
        failures += [row["note"] for row in notes if row["uncompared"]]
    messages = [f"note: {row['note']}" for row in notes if row["note"] not in failures]
    for message in (*messages, *(f"FAILED: {failure}" for failure in failures)):
        print(message, file=sys.stderr)
    return 1 if failures else 0


def _failures(agents: list[dict[str, Any]], *, is_strict: bool) -> Iterator[str]:
    for row in agents:
        if row["significant"] and row["difference"] < 0:
            yield f"{_name(row)} passes significantly less often (p = {row['p_adjusted']:.2g})."
        elif is_strict and row["regressions"]:
            yield f"{_name(row)} got worse on {plural(row['regressions'], 'task')}."
        if row["new_errors"]:
            yield f"{_name(row)} has {plural(row['new_errors'], 'new error')}."
        elif not row["episodes"]:
            yield f"{_name(row)} has no episode to compare. Leave it out with --agent."


def _print_tasks(rows: list[dict[str, Any]]) -> None:
    groups = defaultdict(list)
    for row in rows:
        if row["kind"] in _HEADINGS:
            groups[f"{_HEADINGS[row['kind']]} of {_name(row)}"].append(row)
    out = console()
    for heading, tasks in groups.items():
        out.print(f"{heading}: {plural(len(tasks), 'task')}", style="bold")
        for row in tasks[:MAX_LISTED_TASKS]:
            passes = "passed {passes_before} of {episodes}, now {passes_after}".format(**row)
            out.print(f"  {row['task']}: {row['error'] if row['kind'] == 'error' else passes}")
        if len(tasks) > MAX_LISTED_TASKS:
            out.print(f"  and {len(tasks) - MAX_LISTED_TASKS:,} more, which --json lists")
        out.print()


def _print_agents(agents: list[dict[str, Any]]) -> None:
    headings = ["Agent", "Tasks", "Before", "After", "Change (95% interval)", "p"]
    caption = "Pass rates without impossible tasks; changes in points"
    print_table(headings, map(_cells, agents), caption=caption)
    out = console()
    for row in agents:
        way = "worse" if (row["difference"] or 0) < 0 else "better"
        finding = f"significantly {way}" if row["significant"] else "no significant change"
        counts = [plural(row[f"{noun}s"], noun) for noun in ("regression", "gain")]
        counts.append(plural(row["new_errors"], "new error"))
        finding = finding if row["episodes"] else "no pass rates to compare"
        out.print(f"{_name(row)}: {finding}; {', '.join(counts)}.")


def _cells(row: dict[str, Any]) -> list[str]:
    if not row["episodes"]:
        return [_name(row), "0", *"----"]
    change, low, high = (100 * row[name] for name in ("difference", "low", "high"))
    return [
        *(_name(row), f"{row['tasks']:,}", f"{row['rate_before']:.1%}", f"{row['rate_after']:.1%}"),
        *(f"{change:+.1f} ({low:+.1f} to {high:+.1f})", f"{row['p_adjusted']:.2g}"),
    ]


def _name(row: dict[str, Any]) -> str:
    return " to ".join(dict.fromkeys((row["agent_before"], row["agent"])))
