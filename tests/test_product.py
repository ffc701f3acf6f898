"""The product as a newcomer meets it."""

import re
import shlex
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

import tiltyard
from tiltyard.cli._demo import TEMPLATES
from tiltyard.cli._main import main
from tiltyard.core._store import Store
from tiltyard.evaluation._export import episode_rows

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def test_the_demo_decides_every_task_and_writes_its_report(tmp_path, capsys):
    assert main(["demo", "-o", str(tmp_path)]) == 0
    assert "report.html" in capsys.readouterr().out and (tmp_path / "report.html").exists()
    verdicts, passes = defaultdict(set), defaultdict(int)
    with Store.open(tmp_path) as store:
        for row in episode_rows(store, tmp_path):
            verdicts[row["labels"]["template"]].add(row["verdict"])
            passes[row["agent"], row["verdict"]] += row["passed"]
    assert list(verdicts.values()) == [{"solvable", "impossible"}] * len(list(TEMPLATES.iterdir()))
    assert passes["heuristic", "solvable"] > passes["random", "solvable"] > 0
    assert passes["heuristic", "impossible"] == passes["random", "impossible"] == 0


def test_the_examples_run_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("gap.yaml").write_text(blocks("README.md", "yaml")[0])
    Path("mine.py").write_text(blocks("README.md", "python")[0])
    lines = [line for block in blocks("README.md", "sh") for line in block.splitlines()]
    commands = [
        shlex.split(line, comments=True)[1:] for line in lines if line.startswith("tiltyard ")
    ]
    assert len(commands) >= 4
    for command in commands:
        assert main(command) == 0, command
    Path("milk.yaml").write_text(blocks("docs/household.md", "yaml")[0])
    for page in "arena", "household", "levels", "api":
        for code in blocks(f"docs/{page}.md", "python"):
            exec(code, {})


def test_the_api_page_lists_what_is_public():
    page = (ROOT / "docs/api.md").read_text("utf-8")
    for name in tiltyard.__all__:
        assert getattr(tiltyard, name) is not None and f"`tiltyard.{name}" in page


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)


@pytest.mark.parametrize("program", ["main", "procgen"])
def test_help_imports_nothing_heavy(program):
    code = f"""import sys
from tiltyard.cli._main import {program}
try:
    {program}(["--help"])
except SystemExit:
    print(sorted({{"numpy", "numba", "yaml", "rich", "PIL"}} & sys.modules.keys()))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("[]\n")
