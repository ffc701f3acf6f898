import re
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs" / "integrations.md"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def example():
    """Return the code of a section of the manual."""

    def find(heading, language):
        section = PAGE.read_text("utf-8").partition(f"\n## {heading}\n")[2]
        return re.search(rf"```{language}\n(.*?)```", section, re.DOTALL)[1]

    return find


@pytest.fixture
def corridors(corridor):
    """A folder of three tasks, of which `far` is impossible."""
    Path("tasks").mkdir()
    tasks = {"even": "goal: 6, pit: 2", "far": "goal: 50", "odd": "goal: 4, pit: 1"}
    for name, fields in tasks.items():
        Path("tasks", f"{name}.yaml").write_text(f"{{world: corridor, {fields}}}")
    return "tasks"
