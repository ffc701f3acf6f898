import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

from tiltyard.cli._main import main, procgen
from tiltyard.core._identity import content_id
from tiltyard.core._source import Source
from tiltyard.tasks._templates.folder import replacing

SIX = """\
# Six variations
side: !ProcListLabelled [{label: left, value: 1}, {label: =right, value: 2}]
size: !ProcList [1, 2, 3]
"""
LATE_FAULT = "a: {id: a, n: !ProcList [1, 2]}\nb: !ProcIf {value: a.n, cases: [1], then: [0]}\n"
RECORDS = [".tiltyard-files", "manifest.jsonl", "meta.csv", "template.yaml"]


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("six.yaml", SIX)
    write("late.yaml", LATE_FAULT)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def run(command):
    return procgen(command.split())


def snapshot(folder="."):
    paths = Path(folder).rglob("*")
    return {str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in paths}


def texts(folder):
    return [path.read_text() for path in sorted(Path(folder).glob("[0-9]*.yaml"))]


def log(folder="out"):
    return dict(csv.reader(Path(folder, "log.csv").read_text().splitlines()))


def test_gen_writes_a_suite(capsys):
    assert run("gen six.yaml") == 0
    out = capsys.readouterr().out
    assert out == "Total possible variations: 6\n2#ProcListLabelled x 3#ProcList\n"
    files = snapshot("variations_six")
    assert len(files) == 6 + len(RECORDS)
    assert files["template.yaml"].decode() == SIX
    assert b"00002_left.yaml,left\r\n00003_=right.yaml,'=right\r\n" in files["meta.csv"]
    assert json.loads(files["manifest.jsonl"].splitlines()[1]) == {
        "file": "00001_left.yaml",
        "id": content_id(Source.read(Path("variations_six/00001_left.yaml")).yaml),
        "labels": {"side": "left"},
        "choices": {"side": "1", "size": "2"},
        "origin": {"template": "six.yaml", "index": 1, "seed": 1234},
        "format": 1,
    }


@pytest.mark.parametrize("program", [main, procgen])
def test_a_path_alone_means_gen_and_a_mistyped_command_does_not(program, capsys):
    assert program(["six.yaml", "-o", "a"]) == program(["-o", "b", "six.yaml"]) == 0
    assert len(texts("a")) == len(texts("b")) == 6
    assert program(["absent.yaml"]) == 1
    with pytest.raises(SystemExit, match="2"):
        program(["smaple", "six.yaml", "2"])
    assert "Did you mean 'sample'?" in capsys.readouterr().err


def test_max_refuses_and_head_shortens(capsys):
    assert run("gen six.yaml -m 5 -o out") == 1
    assert "--head" in capsys.readouterr().err and not Path("out").exists()
    for flags, count in (("--head 4", 4), ("--head 4 -m 3", 3), ("--head 9", 6)):
        assert run(f"gen six.yaml -o out {flags}") == 0
        assert len(texts("out")) == count


def test_a_huge_sample_and_a_long_name_are_refused(capsys):
    write("long.yaml", f"a: !ProcListLabelled [{{label: {'x' * 300}, value: 1}}]")
    assert run("sample six.yaml 1000000000000") == run("gen long.yaml") == 1
    message = capsys.readouterr().err
    assert "limit of 10,000,000" in message and "limit of 255 bytes" in message


@pytest.mark.parametrize("records", ["kept", "deleted"])
def test_exclude_leaves_out_what_a_folder_holds(records, capsys):
    assert run("sample six.yaml 4 --unique --balanced -o train") == 0
    for name in RECORDS if records == "deleted" else ():
        Path("train", name).unlink()
    assert run("sample six.yaml 30 --exclude train -o test") == 0
    assert len(set(texts("test"))) == 2 and not set(texts("test")) & set(texts("train"))
    assert run("gen six.yaml --exclude train --exclude test -o none") == 1
    assert "every variation is excluded" in capsys.readouterr().err
    assert run("gen six.yaml --exclude absent") == run("gen six.yaml --exclude test -o test") == 1


def test_exclude_sees_an_edited_file():
    run("gen six.yaml --head 1 -o train")
    write("train/00000_left.yaml", "{size: 3.0, side: 2}")
    run("gen six.yaml --exclude train -o test")
    assert len(texts("test")) == 5 and "side: 2\nsize: 3\n" not in texts("test")


def test_a_late_fault_changes_nothing():
    run("gen six.yaml -o earlier")
    before = snapshot()
    assert run("gen late.yaml -o earlier") == run("gen late.yaml -o new/deep") == 1
    assert snapshot() == before


def test_a_rerun_replaces_our_files_and_keeps_others():
    run("gen six.yaml -o out")
    write("out/notes.yaml", "mine")
    assert run("gen six.yaml -o out --head 1 --no-copy-template") == 0
    assert snapshot("out").keys() == {"00000_left.yaml", "notes.yaml", *RECORDS[:3]}


@pytest.mark.parametrize("name", ["00000_left.yaml", "00777.yaml", "meta.csv", "template.yaml"])
@pytest.mark.parametrize("is_rerun", [False, True])
def test_a_file_that_is_not_ours_is_never_replaced(name, is_rerun, capsys):
    if is_rerun:
        run("gen six.yaml -o out")
    write(f"out/{name}", "mine")
    before = snapshot()
    assert run("gen six.yaml -o out") == 1
    assert name in capsys.readouterr().err and snapshot() == before


def test_the_saved_template_can_be_edited_and_run_in_place():
    run("gen six.yaml -o out")
    write("out/template.yaml", "a: !ProcList [1, 2]")
    assert run("gen out/template.yaml -o out --no-copy-template") == 0
    assert texts("out") == ["a: 1\n", "a: 2\n"] and Path("out/template.yaml").exists()


def test_a_suite_that_was_rerun_from_its_own_template_is_still_ours():
    run("gen six.yaml -o out")
    assert run("gen out/template.yaml -o out") == run("sample six.yaml 1 -o out") == 0


def test_bulk_does_not_replace_its_own_input():
    run("gen six.yaml -o out")
    before = snapshot()
    assert run("gen-bulk out -o out") == 1
    assert snapshot() == before


KILL_AT_CALL = """
import os, sys
from tiltyard.cli._main import procgen
calls = iter(range(int(sys.argv[1])))
def kill(event, arguments):
    if event in ("os.rename", "os.remove") and next(calls, None) is None:
        os._exit(9)
sys.addaudithook(kill)
procgen(sys.argv[2:])
"""


@pytest.mark.parametrize("calls", [0, 1, 5, 12, 15])
def test_a_rerun_after_a_kill_gives_a_clean_suite(calls):
    run("gen six.yaml -o out")
    command = [sys.executable, "-c", KILL_AT_CALL, str(calls), "sample", "six.yaml", "4", "-oout"]
    assert subprocess.run(command, capture_output=True).returncode == 9
    assert run("gen six.yaml --head 2 -o out") == run("gen six.yaml --head 2 -o clean") == 0
    assert snapshot("out") == snapshot("clean")


def test_a_second_writer_is_refused(capsys):
    with replacing(Path("out"), is_output=lambda name: False) as staging:
        staging.write("first.txt", b"first")
        assert run("gen six.yaml -o out") == 1
    assert "another run" in capsys.readouterr().err
    assert Path("out/first.txt").read_text() == "first"


@pytest.fixture
def tree():
    for name in ("a.yaml", "sub/b.YML", "sub/old/c.yaml", ".hidden/d.yaml"):
        write(f"tree/{name}", SIX)
    write("tree/bad.yaml", LATE_FAULT.replace("[0]", "[0, 1]"))


def test_bulk_goes_on_past_a_bad_file(tree):
    assert run("sample-bulk tree 2 -o out") == 1
    success = "Success. Sampled 2 from 6 possible variations."
    assert list(log().items()) == [
        ("tree/a.yaml", success),
        ("tree/bad.yaml", "Error (LengthMismatch)"),
        ("tree/sub/b.YML", success),
        ("tree/sub/old/c.yaml", success),
    ]
    assert "tree/bad.yaml:2: Error (LengthMismatch)" in Path("out/bad/error.txt").read_text()
    run("sample six.yaml 2 -o alone")
    assert texts("out/sub/b") == texts("alone")


@pytest.mark.parametrize("ignored", ["old", "sub/old", "tree/sub/old/"])
def test_count_bulk_writes_nothing_and_ignores_by_name_or_path(tree, ignored, capsys):
    before = snapshot()
    assert run(f"count-bulk tree --no-ignore-hidden -i {ignored}") == 1
    rows = [line.split("\t") for line in capsys.readouterr().out.splitlines()]
    assert [row[0].strip() for row in rows] == [
        "tree/a.yaml",
        "tree/.hidden/d.yaml",
        "tree/sub/b.YML",
    ]
    assert rows[0] == ["tree/a.yaml".ljust(32), "       6", "2#ProcListLabelled x 3#ProcList"]
    assert snapshot() == before


def test_a_bulk_rerun_leaves_nothing_of_the_earlier_one(tree):
    run("gen-bulk tree -o out")
    write("tree/bad.yaml", SIX)
    write("tree/a.yaml", LATE_FAULT)
    assert run("gen-bulk tree --flatten -o out") == run("gen-bulk tree --flatten -o clean") == 1
    assert snapshot("out") == snapshot("clean")
    assert len(texts("out/c")) == 6 and not texts("out/a")


def test_output_inside_the_folder_is_not_read_as_templates(tree):
    run("gen-bulk tree -o tree/first")
    run("gen-bulk tree -o tree/second")
    assert log("tree/first") == log("tree/second")


def test_two_templates_never_share_a_folder(tree, capsys):
    write("tree/sub/a.yaml", "other: 1")
    assert run("gen-bulk tree --flatten -o out") == 1
    assert "tree/sub/a.yaml: tree/a.yaml also goes to out/a" in capsys.readouterr().err
    assert len(texts("out/a")) == 6


def test_help_imports_nothing_heavy():
    code = "from tiltyard.cli._main import procgen; procgen(['gen', '--help'])"
    result = subprocess.run([sys.executable, "-Ximporttime", "-c", code], capture_output=True)
    assert b"--exclude" in result.stdout
    assert b" yaml" not in result.stderr and b" numpy" not in result.stderr
