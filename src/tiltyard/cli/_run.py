"""`tiltyard run` and `tiltyard export`."""

import argparse
from functools import partial
from pathlib import Path

from tiltyard.terminal._console import print_export
from tiltyard.terminal._flags import (
    Commands,
    add_agent_flag,
    add_episodes_flag,
    add_json_flag,
    add_labels_flag,
    add_no_prove_flag,
    add_output_flag,
    add_proof_flags,
    add_retry_flag,
    add_sources,
    add_split,
    add_timeout_flag,
    keywords,
)


def add_commands(commands: Commands) -> None:
    run = commands.add_parser(
        "run",
        help="prove tasks, play agents on them and write a report",
        description="Expand the sources, prove each task, play each agent on it and write a "
        "report. Repeat the command to resume it. A study, which is a YAML file of suites and "
        "agents, may be the only source: then flags override its settings, and --agent adds to it.",
    )
    add_sources(run)
    add_split(run)
    add_proof_flags(run)
    add_agent_flag(run)
    add_output_flag(run, "DIR", "the run's folder")
    add_episodes_flag(run, "episodes for each task and agent (1)")
    add_labels_flag(run)
    add_no_prove_flag(run)
    add_timeout_flag(run)
    add_retry_flag(run)
    run.add_argument(
        "--skip-bad", action="store_true", help="go on without files that cannot be read"
    )
    add_json_flag(run, "a row for each episode")
    # What is not given is left to the study.
    run.set_defaults(handler=partial(_run, run), seed=None, workers=None)

    export = commands.add_parser(
        "export",
        help="print a run's episodes as JSON Lines or CSV",
        description="Print a row for each episode of a run, even while it is running. A "
        "tournament has one for each individual in each match.",
    )
    export.add_argument("folder", type=Path, metavar="DIR", help="a run, probe or tournament")
    export.add_argument(
        "--format",
        type=str.lower,
        choices=("jsonl", "csv"),
        default="jsonl",
        help="how rows are written (jsonl)",
    )
    add_json_flag(export, "the same as --format jsonl")
    export.add_argument("--steps", action="store_true", help="print a row for each step instead")
    export.set_defaults(handler=partial(_export, export))


def _run(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> int:
    from tiltyard.api._execute import execute_run
    from tiltyard.evaluation._runs.request import Request
    from tiltyard.evaluation._runs.study import find_study
    from tiltyard.terminal._summary import print_summary

    needed = {"-a/--agent": arguments.agent, "-o/--output": arguments.output}
    lacking = [flag for flag, value in needed.items() if value is None]
    if lacking and not find_study(arguments.sources):
        parser.error(f"unless the source is a study, these are required: {', '.join(lacking)}")
    return print_summary(execute_run(Request.read(keywords(arguments))), as_json=arguments.json)


def _export(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> int:
    if arguments.json and arguments.format != "jsonl":
        parser.error(f"give either --json or --format {arguments.format}")
    print_export(arguments.folder, as_csv=arguments.format == "csv", steps=arguments.steps)
    return 0
