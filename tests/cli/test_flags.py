import argparse
import inspect
from collections import defaultdict
from pathlib import Path

import pytest

import tiltyard
from tiltyard.cli import _main

PROCGEN = ("gen", "sample", "gen-bulk", "sample-bulk", "count-bulk")

# Where a flag is declared a second time, and why it has to differ there.
APART = {
    ("--seed", "_templates.py"): "procgen-companion's default",
    ("--budget", "_probe.py"): "counts episodes",
    ("--agent", "_diff.py"): "pairs two names",
    ("--agent", "add_agent_name"): "names results, and plays nobody",
    ("--steps", "_run.py"): "a switch of export",
    ("--format", "archives.py"): "formats of levels",
    ("--config", "_add_train_policy"): "a training's settings",
    ("--config", "_train.py"): "a training's settings",
    ("--scene", "plans.py"): "required to run a plan, and only a fallback to score",
    ("--scene", "dataset.py"): "takes several",
    ("--scheme", "_add_compare"): "takes several",
    ("--encoding", "_add_compare"): "takes several",
}


def build():
    return _main._build_parser("tiltyard", "", _main._COMMAND_MODULES)


def commands(parser=None, words=()):
    parser = parser or build()
    groups = [one for one in parser._actions if isinstance(one, argparse._SubParsersAction)]
    if not groups:
        yield " ".join(words), parser
    for group in groups:
        for name, child in group.choices.items():
            yield from commands(child, (*words, name))


def test_a_shared_flag_is_declared_once(monkeypatch):
    places, add = defaultdict(set), argparse._ActionsContainer.add_argument

    def record(self, *names, **settings):
        caller = inspect.currentframe().f_back
        if caller.f_code.co_name in ("add_switch", "add_path", "add_count", "add_choice"):
            caller = caller.f_back
        file, function = Path(caller.f_code.co_filename).name, caller.f_code.co_name
        for name in names:
            if name.startswith("--") and not APART.keys() & {(name, file), (name, function)}:
                places[name].add((file, caller.f_lineno))
        return add(self, *names, **settings)

    monkeypatch.setattr(argparse._ActionsContainer, "add_argument", record)
    build()
    assert [file for file, _ in places["--workers"]] == ["_flags.py"]
    assert {flag: found for flag, found in places.items() if len(found) > 1} == {}


def test_every_argument_has_help_and_every_choice_takes_any_case():
    for name, parser in commands():
        assert parser.description and parser.format_help(), name
        for action in parser._actions:
            assert action.help, (name, action.dest)
            if action.choices and all(isinstance(choice, str) for choice in action.choices):
                assert action.type is str.lower, (name, action.dest)


def test_a_flag_has_the_same_spellings_everywhere():
    pairs = [("--output", "-o"), ("--agent", "-a"), ("--budget", "--proof-budget")]
    for name, parser in commands():
        flags = parser._option_string_actions
        is_local = name == "train"  # its actors exchange rollouts with the learner at every step
        assert ("--workers" in flags and not is_local) == ("--scheduler" in flags), name
        for flag, other in pairs:
            if flag in flags:
                assert (flags[flag] is flags[other]) != ((name, flag) == ("probe", "--budget"))


def test_only_procgens_commands_take_a_shortened_flag(capsys):
    assert {name for name, parser in commands() if parser.allow_abbrev} == set(PROCGEN)
    assert build().parse_args(["gen", "a.yaml", "--hea", "3"]).head == 3
    with pytest.raises(SystemExit, match="2"):
        _main.main(["contest", "tournament", "--game", "soccer", "-o", "out", "--work=2"])
    message = capsys.readouterr().err
    assert "usage: tiltyard contest tournament" in message and "Did you mean --workers?" in message


@pytest.mark.parametrize(
    ("function", "command", "only_python", "only_shell"),
    [
        (tiltyard.run, "run", "", ""),
        (tiltyard.check, "check", "", "require"),
        (tiltyard.diff, "diff", "", "fail_on_regression fail_on_any_regression"),
        (tiltyard.audit, "audit", "", ""),
        (tiltyard.probe, "probe", "", ""),
        (tiltyard.build_structure, "voxel build", "model", ""),
        (tiltyard.score_builder, "voxel score", "model", ""),
        (tiltyard.predict_blocks, "voxel predict", "model", ""),
        (tiltyard.export, "export", "", "format"),
        (tiltyard.pack, "pack", "", ""),
        (tiltyard.import_results, "import", "", ""),
        (tiltyard.evolve_levels, "levels evolve", "score descriptors on_row", ""),
        (tiltyard.export_levels, "levels export", "", ""),
        (tiltyard.compare_encodings, "levels compare", "", ""),
        (tiltyard.score_plans, "household score", "", ""),
    ],
)
def test_keywords_are_the_flags(function, command, only_python, only_shell):
    spelled = (
        next((flag[2:] for flag in action.option_strings if flag[1] == "-"), action.dest)
        for action in dict(commands())[command]._actions
    )
    flags = {flag.removeprefix("no-").replace("-", "_") for flag in spelled} - {"help", "json"}
    keywords = {name.replace("agents", "agent") for name in inspect.signature(function).parameters}
    assert keywords - flags - {"progress"} == set(only_python.split())
    assert flags - keywords == set(only_shell.split())
