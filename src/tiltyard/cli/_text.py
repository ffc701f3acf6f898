"""`tiltyard demos` and `tiltyard mcp`."""

import argparse
import sys

from tiltyard.core._errors import plural
from tiltyard.terminal import _flags as flags
from tiltyard.terminal._console import print_row


def add_commands(commands: flags.Commands) -> None:
    demos = flags.add_command(
        commands,
        "demos",
        _demos,
        "write an expert's episodes as chat data for fine-tuning",
        "Let each world's expert play the tasks through the tools that language models get, and "
        "write the episodes that pass in OpenAI's chat format. A family gives training tasks.",
    )
    flags.add_sources(demos)
    flags.add_output(demos, "FILE.jsonl", "the file to write", required=True)
    flags.add_task_flags(demos)
    flags.add_workers(demos)
    flags.add_json(demos, "the file's rows")

    mcp = flags.add_command(
        commands,
        "mcp",
        _mcp,
        "let an MCP client play tasks",
        "Serve the tasks over the Model Context Protocol, on standard input and output. The client "
        "plays each once, in order. With -o the episodes are kept as a run, which it can resume.",
    )
    flags.add_sources(mcp)
    flags.add_output(mcp, "DIR", "a folder for the run and its report")
    flags.add_agent_name(mcp, "the client's name in the run (mcp)", default="mcp")
    flags.add_count(mcp, "--max-turns", "calls after which an episode is failed (the world's)")
    flags.add_switch(mcp, "--pictures", "add the tool `look`, for models that see")
    flags.add_task_flags(mcp)
    flags.add_budget(mcp)


def _demos(arguments: argparse.Namespace) -> int:
    from tiltyard.api._demos import DemoTally, demo_rows
    from tiltyard.evaluation._runs.request import Request

    tally = DemoTally()
    for row in demo_rows(Request.read(flags.keywords(arguments)), tally):
        if arguments.json:
            print_row(row)
    out = sys.stderr if arguments.json else sys.stdout
    print(f"Wrote {plural(tally.passes, 'demonstration')} to {arguments.output}.", file=out)
    for note in tally.notes():
        print(note, file=sys.stderr)
    return 1 if tally.faults else 0


def _mcp(arguments: argparse.Namespace) -> int:
    from tiltyard.integrations._mcp import mcp

    rows = mcp(**flags.keywords_for(mcp, arguments))
    return 1 if any(row["passed"] is None for row in rows) else 0
