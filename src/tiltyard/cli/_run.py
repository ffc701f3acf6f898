"""`tiltyard run`, `export`, `report` and `replay`."""

import argparse
import sys
from importlib import import_module

from tiltyard.core._errors import InputError
from tiltyard.core._files import HTML, check_output
from tiltyard.terminal import _flags as flags
from tiltyard.terminal._console import print_export

# By kind of folder, the module and function that write its page. They are slow to import.
_WRITERS = {
    "RUN": ("report._report", "write_report"),
    "PROBE": ("report._report", "write_probe_page"),
    "AUDIT": ("report._audit", "write_audit_page"),
    "TOURNAMENT": ("contest._tournaments.report", "write_contest_page"),
    "ARCHIVE": ("levels._pages", "write_archive_page"),
    "COMPARISON": ("levels._pages", "write_comparison_page"),
}


def add_commands(commands: flags.Commands) -> None:
    for add in (_add_run, _add_export, _add_report, _add_replay):
        add(commands)


def _add_run(commands: flags.Commands) -> None:
    run = flags.add_command(
        commands,
        "run",
        _run,
        "prove tasks, play agents on them and write a report",
        "Expand the sources, prove each task, play each agent on it and write a "
        "report. Repeat the command to resume it. A study, which is a YAML file of suites and "
        "agents, may be the only source: then flags override its settings, and --agent adds to it.",
    )
    flags.add_sources(run)
    flags.add_proof_flags(run)
    flags.add_agent(run)
    flags.add_output(run, "DIR", "the run's folder")
    flags.add_episodes(run, "episodes for each task and agent (1)")
    flags.add_labels(run)
    flags.add_no_prove(run)
    flags.add_timeout(run)
    flags.add_retry(run)
    flags.add_concurrency(run)
    flags.add_switch(run, "--skip-bad", "go on without files that cannot be read")
    flags.add_json(run, "a row for each episode")
    # What is not given is left to the study.
    run.set_defaults(seed=None, workers=None)


def _add_export(commands: flags.Commands) -> None:
    export = flags.add_command(
        commands,
        "export",
        _export,
        "print a run's episodes as JSON Lines or CSV",
        "Print a row for each episode of a run, even while it is running. A "
        "tournament has one for each individual in each match.",
    )
    flags.add_path(export, "folder", "DIR", "a run, probe or tournament")
    flags.add_choice(export, "--format", ("jsonl", "csv"), "how rows are written", "jsonl")
    flags.add_json(export, "the same as --format jsonl")
    flags.add_switch(export, "--steps", "print a row for each step instead")
    flags.add_switch(export, "--transcripts", "add a language model's messages and tools")


def _run(arguments: argparse.Namespace) -> int:
    from tiltyard.api._execute import execute_run
    from tiltyard.evaluation._runs.request import Request
    from tiltyard.evaluation._runs.study import find_study
    from tiltyard.terminal._summary import print_summary

    needed = {"-a/--agent": arguments.agent, "-o/--output": arguments.output}
    lacking = [flag for flag, value in needed.items() if value is None]
    if lacking and not find_study(arguments.sources):
        arguments.refuse(f"unless the source is a study, these are required: {', '.join(lacking)}")
    return print_summary(
        execute_run(Request.read(flags.keywords(arguments))), as_json=arguments.json
    )


def _export(arguments: argparse.Namespace) -> int:
    if arguments.json and arguments.format != "jsonl":
        arguments.refuse(f"give either --json or --format {arguments.format}")
    print_export(
        arguments.folder,
        as_csv=arguments.format == "csv",
        steps=arguments.steps,
        transcripts=arguments.transcripts,
    )
    return 0


def _add_report(commands: flags.Commands) -> None:
    report = flags.add_command(
        commands,
        "report",
        _report,
        "rebuild a run's report",
        "Rebuild a run's report from its stored results, even while it is running. "
        "An audit, a probe, a tournament, an archive and a comparison each get their own page.",
    )
    flags.add_path(report, "folder", "DIR", "the run's folder")
    flags.add_output(report, "FILE.html", "where to write (in DIR)")
    report.set_defaults(handler=_report)


def _add_replay(commands: flags.Commands) -> None:
    replay = flags.add_command(
        commands,
        "replay",
        _replay,
        "write an episode, a proof or a match as a GIF",
        "Write an episode as a GIF. Of those that fit the arguments, the first "
        "failure on a solvable task is taken, or else the first one. In a tournament it is "
        "the match with the best fitness.",
    )
    flags.add_path(replay, "folder", "DIR", "a run, probe or tournament")
    replay.add_argument(
        "--task", metavar="NAME", help="a task's name or file, or a unique part of it"
    )
    flags.add_agent_name(replay, "whose episode")
    flags.add_count(replay, "--episode", "the episode's number, from 0", lowest=0)
    replay.add_argument("--match", metavar="NAME", help="a tournament's match, such as r2m7")
    flags.add_switch(replay, "--proof", "replay the task's solution instead")
    flags.add_first_person(replay)
    flags.add_size(replay, "of each view (480)")
    flags.add_output(replay, "FILE", "where to write (in DIR/replays/)")
    replay.set_defaults(handler=_replay)


def _report(arguments: argparse.Namespace) -> int:
    from tiltyard.evaluation._store.kinds import Kind, find_folder

    if arguments.output:
        check_output(arguments.output, HTML)
    folder, kind = find_folder(arguments.folder, *(Kind[name] for name in _WRITERS))
    module, function = _WRITERS[kind.name]
    print(getattr(import_module(f"tiltyard.{module}"), function)(folder, arguments.output))
    return 0


def _replay(arguments: argparse.Namespace) -> int:
    from tiltyard.evaluation._store.kinds import WITH_EPISODES, Kind, find_folder
    from tiltyard.report._pictures import write_replay

    folder, kind = find_folder(arguments.folder, *WITH_EPISODES)
    shared = {name: getattr(arguments, name) for name in ("agent", "output", "size")}
    shared["number"] = arguments.episode
    if kind is Kind.TOURNAMENT:
        from tiltyard.contest._tournaments.report import write_match_replay

        if arguments.proof or arguments.first_person:
            raise InputError("a match has no proof and no first-person view. Leave out that flag.")
        path, caption = write_match_replay(folder, arguments.match, entry=arguments.task, **shared)
    elif arguments.match is not None:
        raise InputError("only a tournament has matches. Choose with --task, --agent or --episode.")
    else:
        shared |= {"proof": arguments.proof, "first_person": arguments.first_person}
        path, caption = write_replay(folder, arguments.task, **shared)
    print(caption, file=sys.stderr)
    print(path)
    return 0
