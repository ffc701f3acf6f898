import csv
import dataclasses
import json
import re
import shlex
from pathlib import Path

import pytest

import tiltyard
from tiltyard.cli._main import main

PLAIN = {
    "world": "arena",
    "arenas": [
        {
            "TimeLimit": 100.0,
            "items": [
                {
                    "name": "goodgoal",
                    "id": "g",
                    "sizes": 2,
                    "colors": [{"r": 9}],
                    "rotations": 1e-5,
                },
                {"name": "SignBoard", "symbolNames": ["01/10"], "positions": [{"x": 5}]},
                {"name": "SpawnerButton", "rewardSpawnPos": {"z": 3}, "spawnProbability": 0.5},
            ],
        }
    ],
}
CHAIN = """\
!ArenaConfig
randomizeArenas: true
arenas:
  0: !Arena {t: 10, pass_mark: 1, mergeNextArena: true, blackouts: [-5], randomSeed: 4}
  1: !Arena {t: 20, pass_mark: 2}
  2: !Arena
    items:
    - !Item
      name: DataZone
      zoneVisibility: false
      operations:
      - !endEpisode {reward: -1}
      - !grantContinuousReward {rewardPerStep: 0.1}
      - !toggleObject {spawnable: !Item {name: Wall}, objectInitiallyPresent: true}
      - !spawnObject {spawnable: !Item {name: BadGoal}}
      - !operationFromList
        operations: [!noneOperation {}, !freezeAgent {freezeSteps: 3}]
      - !limitedInvocationsOperation {maxInvocations: 2, operation: !grantReward {}}
"""


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tasks").mkdir()
    Path("tasks/=a.json").write_text(json.dumps(PLAIN))
    Path("tasks/b.yaml").write_text(CHAIN)


def pack(line="tasks -o all.yaml"):
    return main(["pack", *line.split()])


def meaning(value):
    """Return parsed arenas as plain data, without their line numbers and choice of spelling."""
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value) if "line" not in field.name]
        return {name: meaning(getattr(value, name)) for name in names if name != "has_new_keys"}
    if isinstance(value, dict):
        return {key: meaning(part) for key, part in value.items()}
    return list(map(meaning, value)) if isinstance(value, tuple) else value


def arenas(source):
    return [meaning(task.content.arenas) for task in tiltyard.load_tasks(source)]


def test_a_pack_reads_back_as_the_same_arenas_in_unitys_form():
    assert pack() == 0
    assert arenas("all.yaml") == arenas("tasks")
    assert not any(task.content.warnings for task in tiltyard.load_tasks("all.yaml"))
    text = Path("all.yaml").read_text()
    assert "!ArenaConfig\narenas:\n  0: !Arena\n    passMark: 0\n    timeLimit: 100\n" in text
    assert "- !Item\n      name: GoodGoal\n      rotations: [0.00001]\n" in text
    assert "- !RGB {r: 9, g: 0, b: 0}" in text and "rewardSpawnPos: !Vector3 {" in text
    assert not re.search(r"\b(world|id|randomizeArenas|spawnObject)\b", text)


def test_the_order_names_each_arenas_task():
    pack()
    rows = list(csv.reader(Path("all.order.csv").read_text().splitlines()))
    assert [" ".join(row[:3]) for row in rows] == [
        "arena episode task",
        "0 0 '=a",
        "1 1 b#1",
        "2 1 b#1",
        "3 2 b#2",
    ]


def test_real_configs_come_back_unchanged(real_configs):
    Path("real").mkdir()
    for number, row in enumerate(real_configs.values()):
        if number % 10 == 0 or not row["id"].startswith("competition"):
            Path(f"real/{number}.yaml").write_text(row["yaml"], encoding="utf-8")
    assert pack("real -o all.yaml") == 0
    assert arenas("all.yaml") == arenas("real")


def test_old_keys_and_shared_flags_are_kept_and_losses_are_told(capsys):
    Path("c.yaml").write_text("canResetEpisode: no\narenas: {0: {t: 5, items: [{name: Dragon}]}}")
    pack("c.yaml -o all.yaml")
    assert "c.yaml:2: no item is named 'Dragon'" in capsys.readouterr().err
    assert re.search(r"(?s)canResetEpisode: false.* t: 5\n", Path("all.yaml").read_text())
    pack("c.yaml tasks -o all.yaml")
    assert "differ in canResetEpisode" in capsys.readouterr().err
    assert "canResetEpisode" not in Path("all.yaml").read_text()


def test_what_unity_cannot_play_is_told_and_mended_where_it_can_be(capsys):
    button = "{name: SpawnerButton, rewardNames: [AntiDecayGoal]}"
    items = f"[{{name: Agent}}, {{name: DecayGoalBounce}}, {button}]"
    Path("c.yaml").write_text(f"arenas: {{0: {{t: 5, blackouts: [6], items: {items}}}}}")
    assert pack("c.yaml -o all.yaml") == 0
    told, text = capsys.readouterr().err, Path("all.yaml").read_text()
    assert all(words in told for words in ("fails to load", "'DecayGoalBounce'", "never ripens"))
    assert all(words in text for words in ("RipenGoal", "rewardWeights: [1]", "x: -1"))


def test_a_template_is_sampled_as_check_would():
    Path("t.yaml").write_text(f"arenas: {{0: {{t: !ProcList {list(range(50))}}}}}")
    pack("t.yaml --sample 3 --seed 2 -o all.yaml")
    rows = csv.DictReader(Path("all.order.csv").read_text().splitlines())
    tasks = tiltyard.load_tasks("t.yaml", sample=3, seed=2)
    assert [row["task_id"] for row in rows] == [task.id for task in tasks]


def test_packing_again_replaces_the_pack_and_does_not_read_it():
    assert pack("tasks -o tasks/all.yaml") == 0
    first = Path("tasks/all.yaml").read_text()
    assert pack("tasks -o tasks/all.yaml") == 0
    assert Path("tasks/all.yaml").read_text() == first


@pytest.mark.parametrize("name", ["all.yaml", "all.order.csv"])
@pytest.mark.parametrize("is_edited", [False, True])
def test_a_file_of_the_users_is_never_overwritten(name, is_edited, capsys):
    if is_edited:
        pack()
    with Path(name).open("a") as file:
        file.write("# mine\n")
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    assert pack("tasks/b.yaml -o all.yaml") == 1
    assert f"{name}: Tiltyard did not write this" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before


@pytest.mark.parametrize("line", ["tasks missing.yaml -o all.yaml", "tasks -o all.txt"])
def test_bad_input_writes_nothing(line):
    assert pack(line) == 1
    assert not list(Path().glob("*.*"))


@pytest.mark.parametrize(
    "given", [{"tasks": "tasks", "order": "all.order.csv"}, {"tasks": "all.yaml"}]
)
def test_numbered_results_come_back_with_each_chains_last_mark(given):
    pack()
    Path("r.csv").write_text("episode,finalReward\n0,0\n1,1.5\n2,-1\n3,0\n4,2\n")
    rows = tiltyard.import_results("r.csv", "out", agent="unity", prove=False, **given)
    assert [row["passed"] for row in rows] == [True, True, False, True, False]


def test_the_manuals_example_runs():
    page = (Path(__file__).parents[2] / "docs" / "unity.md").read_text(encoding="utf-8")
    commands, table = re.findall(r"```(?:sh|csv)\n(.*?)```", page, re.DOTALL)
    for task in Path("tasks").iterdir():
        task.unlink()
    for name, z in (("near", 12), ("far", 30)):
        spots = {"Agent": 10, "GoodGoal": z}
        items = [{"name": n, "positions": [{"x": 20, "z": z}]} for n, z in spots.items()]
        Path(f"tasks/{name}.yaml").write_text(json.dumps({"arenas": [{"t": 99, "items": items}]}))
    Path("results.csv").write_text(table)
    for line in commands.splitlines():
        assert main(shlex.split(line, comments=True)[1:]) == 0
    rows = tiltyard.import_results("results.csv", "out", agent="dreamer")
    assert [row["passed"] for row in rows if row["agent"] == "dreamer"] == [False, True, True]


def test_tasks_with_the_old_keys_only_keep_them():
    assert pack("tasks/b.yaml -o all.yaml") == 0
    assert "pass_mark: 1" in Path("all.yaml").read_text()
