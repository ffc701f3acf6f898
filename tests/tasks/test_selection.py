"""Splits, exclusion, recorded seeds and shares, through the commands and the environments."""

import gzip
import json
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import gymnasium
import pytest

from tiltyard.cli._main import main
from tiltyard.core._errors import InputError
from tiltyard.core._registry import load_world
from tiltyard.tasks._sources import expand
from tiltyard.tasks._split import is_in_split

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "tests/formats/samples/0.1.0"
ARENA = "tiltyard.envs:tiltyard/Arena-v0"
LIMITS = f"!ProcList {list(range(20, 50))}"
TEMPLATES = {
    "arena": f"arenas: {{0: {{timeLimit: {LIMITS}}}}}",
    "voxel": f"{{world: voxel, target: [[0, -1, 0, red]], max_steps: {LIMITS}}}",
    "mario": f"world: mario\nrows: !ProcList {[['-' * n] * 3 + ['X' * n] for n in range(4, 34)]}",
}
# The goal is out of reach in time in some layouts.
RANDOM = """\
arenas:
  0:
    timeLimit: 14
    items:
    - {name: Agent, positions: [{x: 20, y: 0, z: 20}], rotations: [0]}
    - {name: GoodGoal, sizes: [{x: 2, y: 2, z: 2}]}
"""


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return name


def run(line):
    return main(line.split())


def tasks(*sources, **options):
    return [task for _, task in expand(sources, **options)]


def ids(*sources, **options):
    return {task.id for task in tasks(*sources, **options)}


def drawn(world, count, *, is_vector=False, **keywords):
    """Return the names of the tasks of so many episodes."""
    name = f"tiltyard.envs:tiltyard/{world.title()}-v0"
    if not is_vector:
        env = gymnasium.make(name, **keywords)
        return [env.reset(seed=None if n else 0)[1]["task"] for n in range(count)]
    envs = gymnasium.make_vec(name, 4, **keywords)
    infos = [envs.reset(seed=None if n else 0)[1] for n in range(count // 4)]
    return [task for info in infos for task in info["task"]]


def test_the_split_of_an_id_never_changes():
    assert [n for n in range(20) if is_in_split(f"{n:016x}", "test")] == [1, 5, 7]
    assert 1900 < sum(is_in_split(f"{n:016x}", "test") for n in range(10_000)) < 2100


@pytest.mark.parametrize("world", TEMPLATES)
def test_a_task_is_on_one_side_from_any_source_and_command(world):
    write("t.yaml", TEMPLATES[world])
    assert run("gen t.yaml -o all") == 0
    sides = {split: ids("t.yaml", split=split) for split in ("train", "test")}
    assert sides["train"] | sides["test"] == ids("all") and not sides["train"] & sides["test"]
    for split, wanted in sides.items():
        assert run(f"gen t.yaml --split {split} -o {split}") == 0
        assert run(f"sample t.yaml 20 --split {split} -o some") == 0
        assert ids(split) == ids("all", split=split) == ids(*tasks("all"), split=split) == wanted
        assert ids("some") <= wanted and len(tasks("some")) == 20
        two = ids("t.yaml", split=split, sample=2)
        assert len(two) == 2 and two <= wanted
        assert ids("t.yaml", split=split, sample=29) == wanted


@pytest.mark.parametrize("is_vector", [False, True])
@pytest.mark.parametrize("world", TEMPLATES)
def test_environments_play_only_their_split(world, is_vector):
    write("t.yaml", TEMPLATES[world])
    run("gen t.yaml -o all")
    wanted = tasks("all", split="test")
    names = drawn(world, 120, is_vector=is_vector, task="all", split="test")
    assert set(names) == {task.name for task in wanted}
    train, test = (
        set(drawn(world, 120, is_vector=is_vector, task="t.yaml", split=split))
        for split in ("train", "test")
    )
    assert len(test) == len(wanted) and not train & test


def test_variations_of_several_arenas_are_cut_down_to_the_split():
    write("t.yaml", f"arenas: {{0: {{t: {LIMITS}}}, 1: {{t: !ProcList [60, 61]}}, 2: {{t: 70}}}}")
    for split in ("train", "test"):
        assert run(f"gen t.yaml --split {split} -o {split}") == 0
        assert ids(split) == ids("t.yaml", split=split)


def test_an_empty_or_unknown_split_is_explained(capsys):
    (task,) = tasks(write("one.yaml", "arenas: {0: {t: 30}}"))
    other = "train" if is_in_split(task.id, "test") else "test"
    write("t.yaml", "arenas: {0: {t: !ProcList [30, 30.0]}}")
    for line in ("gen t.yaml -o s", "sample t.yaml 3 -o s", "draw t.yaml one.yaml -o a.png"):
        assert run(f"{line} --split {other}") == 1
        assert f"the {other} split" in capsys.readouterr().err
    with pytest.raises(InputError, match=f"no task is in the {other} split"):
        gymnasium.make(ARENA, task=["t.yaml", task], split=other)
    with pytest.raises(InputError, match="Give 'train', 'test'"):
        gymnasium.make(ARENA, task=task, split="dev")


@pytest.mark.parametrize("template", ["reach", "pits", "milk"])
@pytest.mark.parametrize("held", ["old", "old/results.sqlite", "old/tasks", "."])
def test_exclude_sees_every_world_of_a_released_run(template, held, capsys):
    shutil.copytree(SAMPLES / "run", "old")
    packed = Path("old/results.sqlite.gz")
    packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
    played, source = ids("old/tasks"), SAMPLES / f"inputs/{template}.yaml"
    if held != "old/tasks":
        shutil.rmtree("old/tasks")
    everything = ids(source)
    status = main(["gen", str(source), "--exclude", held, "-o", "rest"])
    assert everything & played
    assert f"excluded {len(everything & played)} of {len(everything)}" in capsys.readouterr().err
    assert (ids("rest") if status == 0 else set()) == everything - played


@pytest.mark.parametrize(
    "held",
    [
        "arenas: {0: {t: 20}, 1: {t: 21}, 2: {t: 99}}",
        "arenas: {0: {t: !ProcList [20, 21, 99]}}",
    ],
)
@pytest.mark.parametrize("named", ["held", "held/a.yaml"])
def test_exclude_takes_files_of_several_tasks_and_templates_by_meaning(held, named, capsys):
    write("t.yaml", TEMPLATES["arena"]), write("held/a.yaml", held)
    assert run(f"gen t.yaml --exclude {named} -o rest") == 0
    assert "excluded 2 of 30" in capsys.readouterr().err and len(ids("rest")) == 28


def test_a_variation_is_excluded_for_any_of_its_tasks():
    write("t.yaml", "arenas: {0: {t: 9}, 1: {t: !ProcList [20, 21]}}")
    assert run(f"gen t.yaml --exclude {write('a.yaml', 'arenas: {0: {t: 20}}')} -o rest") == 0
    assert len(ids("rest")) == 2 and not ids("rest") & ids("a.yaml")


def test_each_solvable_entry_keeps_the_layout_of_its_proof(capsys):
    assert run(f"sample {write('t.yaml', RANDOM)} 8 --only-solvable -o suite") == 0
    assert "dropped 0 as impossible and 0" not in capsys.readouterr().err
    suite, world = tasks("suite"), load_world("arena")
    options = world.read_options({})
    assert len({world.instance_key(task, task.seed, options) for task in suite}) == 8
    for task in suite:
        actions = world.solve(task, task.seed, options).solution
        env = gymnasium.make(ARENA, task=task.path)
        envs = gymnasium.make_vec(ARENA, 2, task=task.path)
        env.reset(seed=7), envs.reset()
        assert [env.step(action) for action in actions][-1][4]["passed"]
        assert [envs.step([action] * 2) for action in actions][-1][4]["passed"].all()
    assert run("pack suite -o packed.yaml") == 0
    assert "random parts of 8 of these tasks" in capsys.readouterr().err


def test_a_task_without_random_parts_gets_no_seed():
    assert run(f"gen {write('t.yaml', TEMPLATES['mario'])} --head 2 --only-solvable -o suite") == 0
    assert [task.seed for task in tasks("suite")] == [None, None]


def test_an_edited_task_loses_its_labels_and_seed(caplog):
    write("t.yaml", RANDOM.replace("14", "!ProcList [200, 300]"))
    assert run("gen t.yaml --only-solvable -o suite") == 0
    first, second = Path("suite/00000.yaml"), Path("suite/00001.yaml")
    first.write_text(first.read_text().replace("200", "5"))
    second.write_text("# Only a comment\n" + second.read_text())
    edited, same = tasks("suite")
    assert (edited.labels, edited.seed) == ({"folder": "suite"}, None)
    assert same.labels["timeLimit"] == "300" and same.seed is not None
    assert "00000.yaml: it was edited" in caplog.text


def test_released_suites_keep_their_labels():
    manifests = [path for path in SAMPLES.rglob("manifest.jsonl") if path.stat().st_size]
    assert len(manifests) > 5
    for manifest in manifests:
        for row in map(json.loads, manifest.read_text("utf-8").splitlines()):
            (task,) = tasks(manifest.with_name(row["file"]))
            assert row["labels"].items() <= task.labels.items(), task.path


@pytest.mark.parametrize("is_vector", [False, True])
@pytest.mark.parametrize("world", TEMPLATES)
@pytest.mark.parametrize(
    ("sources", "share"),
    [(["t.yaml", "all"], 0.5), ({"t.yaml": 3, "all": 1}, 0.75), ({"t.yaml": 0, "all": 1}, 0)],
)
def test_sources_share_the_episodes(world, is_vector, sources, share):
    run(f"gen {write('t.yaml', TEMPLATES[world])} -o all")
    names = drawn(world, 600, is_vector=is_vector, task=sources)
    assert sum(name.startswith("t/") for name in names) / 600 == pytest.approx(share, abs=0.07)


def test_a_file_of_many_tasks_gets_one_share_and_keeps_its_order():
    write("many.yaml", f"arenas: {dict(enumerate({'t': n} for n in range(20, 29)))}")
    names = drawn("arena", 600, task=["many.yaml", write("one.yaml", "arenas: {0: {t: 9}}")])
    assert 260 < Counter(names)["one"] < 340
    assert [name for name in names if name != "one"][:18] == [f"many#{n}" for n in range(1, 10)] * 2


@pytest.mark.parametrize("weight", [-1, "2", None, float("nan"), float("inf"), 0])
def test_a_bad_weight_is_explained(weight):
    with pytest.raises(InputError, match="weight"):
        gymnasium.make(ARENA, task={write("t.yaml", TEMPLATES["arena"]): weight})


@pytest.mark.parametrize(
    "line",
    [
        "gen suite/00003.yaml -o suite",
        "gen t/t.yaml --exclude suite/00003.yaml -o suite",
        "gen bulk/t/template.yaml -o bulk",
        "sample-bulk t 2 --exclude bulk/t -o bulk",
        "pack packed.yaml suite/00001.yaml -o packed.yaml",
        "draw suite/00001.yaml -o suite/00001.yaml",
    ],
)
def test_no_output_replaces_an_input(line):
    write("t/t.yaml", TEMPLATES["arena"])
    for setup in ("gen t/t.yaml -o suite", "gen-bulk t -o bulk", "pack suite -o packed.yaml"):
        assert run(setup) == 0
    before = {path: path.read_bytes() for path in Path().rglob("*.*") if path.is_file()}
    assert run(line) == 1
    assert {path: path.read_bytes() for path in before} == before


def test_the_copy_of_a_gzipped_template_is_yaml():
    Path("t.yaml.gz").write_bytes(gzip.compress(b"a: !ProcList [1, 2]\n"))
    assert run("gen t.yaml.gz -o suite") == 0
    assert Path("suite/template.yaml").read_bytes() == b"a: !ProcList [1, 2]\n"


def test_the_guide_to_moving_over_makes_environments_as_printed():
    lines = re.findall(r"`(gymnasium\.make.*?)`", (ROOT / "docs/moving.md").read_text("utf-8"))
    write("config.yaml", RANDOM)
    assert lines
    for line in lines:
        subprocess.run([sys.executable, "-c", f"import gymnasium; {line}.reset()"], check=True)


def test_draw_shows_the_recorded_layout_whatever_its_seed():
    assert run(f"sample {write('t.yaml', RANDOM)} 1 --only-solvable -o suite") == 0
    (task,) = tasks("suite")
    shutil.copy(task.path, task.path.name)
    assert run(f"draw {task.path.name} --seed {task.seed} -o wanted.png") == 0
    assert run("draw suite --seed 5 -o drawn.png") == 0
    assert Path("drawn.png").read_bytes() == Path("wanted.png").read_bytes()


def test_pack_takes_a_split():
    assert run(f"pack {write('t.yaml', TEMPLATES['arena'])} --split test -o packed.yaml") == 0
    assert ids("packed.yaml") == ids("t.yaml", split="test")
