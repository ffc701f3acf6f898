"""The product as a newcomer meets it."""

import re
import shlex
import subprocess
import sys
from collections import Counter, defaultdict
from importlib import import_module
from importlib.util import find_spec
from itertools import dropwhile, takewhile
from pathlib import Path

import pytest
from support import unavailable

import tiltyard
from tiltyard.cli._demo import TEMPLATES
from tiltyard.cli._main import main

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("tiltyard ")]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_demo_profiles_every_family_and_probes_a_template(tmp_path, capsys):
    assert main(["demo", "-o", str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    assert "By skill and difficulty" in (tmp_path / "report.html").read_text("utf-8")
    assert "It fails when large.positions" in printed and (tmp_path / "probe/report.html").exists()
    rows = tiltyard.export(tmp_path)
    assert {row["labels"]["family"] for row in rows} == {row["name"] for row in tiltyard.families()}
    assert {row["verdict"] for row in rows} == {"solvable"}
    passes = Counter((row["agent"], row["labels"]["difficulty"]) for row in rows if row["passed"])
    assert passes["heuristic", "1"] > passes["heuristic", "10"] > passes["random", "10"] == 0


def test_each_shipped_template_has_solvable_and_impossible_tasks():
    verdicts = defaultdict(set)
    for row in tiltyard.check(TEMPLATES):
        verdicts[row["labels"]["template"]].add(row["verdict"])
    assert list(verdicts.values()) == [{"solvable", "impossible"}] * len(list(TEMPLATES.iterdir()))


def test_the_tutorial_and_the_examples_run_as_written(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Path("gap.yaml").write_text(blocks("docs/tutorial.md", "yaml")[0])
    Path("mine.py").write_text(blocks("docs/tutorial.md", "python")[0])
    for command in takewhile(lambda command: command[0] != "train", commands("docs/tutorial.md")):
        assert main(command) == 0, command
    printed = capfd.readouterr().out
    for line in (*blocks("docs/tutorial.md", "text")[0].splitlines(), "12 solvable, 3 impossible"):
        assert line in printed
    assert "significantly better; 0 regressions, 10 gains" in printed
    Path("milk.yaml").write_text(blocks("docs/household.md", "yaml")[0])
    for page in "arena", "animalai", "household", "household-client", "levels", "games", "api":
        for code in blocks(f"docs/{page}.md", "python"):
            exec(code, {})
    exec(blocks("docs/language-models.md", "python")[0], {})


def test_the_tutorials_loop_gains_on_held_out_tasks(tmp_path, monkeypatch, capfd):
    if not find_spec("torch"):
        unavailable("the train extra is not installed")
    monkeypatch.chdir(tmp_path)
    for command in dropwhile(lambda command: command[0] != "train", commands("docs/tutorial.md")):
        assert main(command) == 0, command
    printed, notes = capfd.readouterr()
    assert "significantly better" in printed and "could have been trained on" not in notes


def test_the_readmes_commands_are_the_tutorials():
    assert len(commands("README.md")) == 4
    for command in commands("README.md"):
        assert any(set(command) <= set(taught) for taught in commands("docs/tutorial.md")), command


@pytest.mark.parametrize(
    "suffix", ["", ".envs", ".games", ".animalai", ".virtualhome", ".worlds", ".testing"]
)
def test_the_api_page_lists_just_what_is_public(suffix):
    module = import_module(f"tiltyard{suffix}")
    page = (ROOT / "docs/api.md").read_text("utf-8")
    section = page.partition(f"## `{module.__name__}`\n")[2].partition("\n## ")[0]
    first_cells = "".join(re.findall(r"^\| (`.*?) \|", section, re.MULTILINE))
    assert sorted(re.findall(r"`(\w+)[(`]", first_cells)) == sorted(module.__all__)
    assert all(getattr(module, name) is not None for name in module.__all__)


def test_links_between_pages_lead_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    for page in pages:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            assert not anchor or anchor in anchors(target), (page.name, file, anchor)
    assert [p.name for p in pages[1:] if f"docs/{p.name}" not in pages[0].read_text("utf-8")] == []


@pytest.mark.parametrize("program", ["main", "procgen"])
def test_help_imports_nothing_heavy(program):
    code = f"""import sys
from tiltyard.cli._main import {program}
try:
    {program}(["--help"])
except SystemExit:
    print(sorted({{"numpy", "numba", "yaml", "rich", "PIL"}} & sys.modules.keys()))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("[]\n")
