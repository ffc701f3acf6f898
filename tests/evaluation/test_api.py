"""The functions that have no test of their command to lean on."""

import csv
import re
from pathlib import Path

import numpy as np
import pytest

import tiltyard
from tiltyard.cli._demo import TEMPLATES
from tiltyard.core._registry import load_world

pytestmark = pytest.mark.usefixtures("unsupervised_walker")


@pytest.mark.parametrize("template", sorted(TEMPLATES.iterdir()), ids=lambda path: path.stem)
def test_a_task_from_text_is_the_task_of_its_file(template):
    [loaded] = tiltyard.load_tasks(template, sample=1)
    text = load_world(loaded.world).write(loaded)
    made = tiltyard.task("".join(f"    {line}\n" for line in text.splitlines()), name="mine")
    assert (made.world, made.id, made.name, made.path) == (loaded.world, loaded.id, "mine", None)


def test_a_task_from_a_mapping_can_be_played(lab):
    task = tiltyard.task({"length": np.int64(8), "goal": 3}, world="corridor")
    assert [row["passed"] for row in tiltyard.run(task, "walker", "out")] == [True]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("world: corridor\nlength: !ProcList [3, 4]", "this is a template"),
        ({"arenas": {0: {"t": 1}, 1: {"t": 2}}}, "holds 2 tasks"),
        ("instruction: Hi\ntarget: []\nmax_step: 3", "yaml:3: .*mean 'max_steps'"),
        ({"world": "corridor", "length": {1}}, "cannot be in a task"),
        ("", "is empty"),
    ],
)
def test_what_is_not_one_task_is_refused(lab, content, message):
    with pytest.raises(tiltyard.InputError, match=message):
        tiltyard.task(content)


def test_export_returns_the_commands_rows(lab):
    assert tiltyard.run(lab.template(), "walker", "out") == lab.rows("export out")
    steps = tiltyard.export("out/results.sqlite", steps=True)
    assert steps == lab.rows("export out --steps") and steps[0]["step"] == 1


def test_pack_returns_its_order_and_warns(lab):
    chain = tiltyard.task({"arenas": [{"t": 5, "mergeNextArena": True}, {"t": 6}]}, name="chain")
    with pytest.warns(UserWarning, match="Unity needs keys"):
        rows = tiltyard.pack([chain, tiltyard.task("arenas: {0: {t: 7}}")], "all.yaml")
    assert [(row["episode"], row["task"]) for row in rows] == [(0, "chain")] * 2 + [(1, "task")]
    written = list(csv.DictReader(Path("all.order.csv").read_text().splitlines()))
    assert written == [{key: str(value) for key, value in row.items()} for row in rows]


def test_an_import_takes_only_the_tasks_of_its_split(lab):
    lab.write("many.yaml", f"world: corridor\nlength: 30\ngoal: !ProcList {[*range(1, 21)]}")
    names = [task.name for task in tiltyard.load_tasks("many.yaml", sample=2, split="test")]
    lab.write("t.csv", "task,reward,passMark\n" + "".join(f"{name},1,0\n" for name in names))
    given = {"tasks": "many.yaml", "agent": "me", "sample": 2, "split": "test"}
    rows = tiltyard.import_results("t.csv", "out", **given)
    held = tiltyard.load_tasks("out/tasks", split="test")
    assert [row["task_id"] for row in rows] == [task.id for task in held] and len(rows) == 2


def test_the_manuals_task_space_is_probed(lab):
    page = (Path(__file__).parents[2] / "docs/probe.md").read_text("utf-8")
    names = {}
    exec(re.findall(r"```python\n(class.*?|import.*?)```", page, re.DOTALL)[-1], names)
    assert names["rows"][0]["conditions"] == {"gap": ["1", "2", "3"]}
    assert tiltyard.export("gaps-probe")[0]["task"].startswith("00000_")
