import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from toy_world import CorridorWorld

from tiltyard.cli._main import procgen
from tiltyard.core._errors import InputError, Problem
from tiltyard.tasks import _pool
from tiltyard.tasks._pool import TaskPool
from tiltyard.tasks._sources import expand, scan
from tiltyard.tasks._templates.suite import listing_row

TASK = "length: 6\ngoal: 4\n"
TEMPLATE = """\
# Twelve corridors
length: !ProcList [6, 7, 8, 9]
goal: !ProcListLabelled [{label: near, value: 1}, {label: mid, value: 3}, {label: far, value: 5}]
"""
HUGE = TASK + "".join(f"k{n}: !ProcList {list(range(10))}\n" for n in range(12))


class PickyWorld(CorridorWorld):
    """Refuses a goal at 5, on its line, and makes `copies` tasks of a file."""

    def read(self, source):
        (task,) = super().read(source)
        if "picky" in task.content.values and task.content.values["goal"] == 5:
            raise InputError(Problem("too far.", source.path, source.yaml.get("goal").line))
        copies = range(2, task.content.values.get("copies", 1) + 1)
        return [task, *(replace(task, name=f"{task.name}#{n}") for n in copies)]


WORLD = PickyWorld()


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")


def write(name, text=TASK):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return name


def read_tasks(path, world):
    return [task for _, task in expand([path], world=world)]


def labels_by_name(*sources, **options):
    return {task.name: task.labels for _, task in expand(sources, world=WORLD, **options)}


def test_folders_are_walked_in_order_without_a_suites_records():
    for name in ("b.YAML", "a.yml", "deep/template.yaml", ".git/x.yaml", ".x.yaml", "notes.md"):
        write(f"top/{name}")
    procgen(["gen", write("t.yaml", TEMPLATE), "--head", "1", "-o", "top/suite"])
    Path("top/deep/loop").symlink_to("..")
    found = scan(["top", "top/a.yml", "absent.yaml"], world=WORLD)
    assert [path.as_posix() for path, _ in found] == [
        "top/a.yml",
        "top/b.YAML",
        "top/deep/template.yaml",
        "top/suite/00000_near.yaml",
        "absent.yaml",
    ]


def test_an_empty_folder_is_an_error():
    with pytest.raises(InputError, match="no task file"):
        labels_by_name(".")


def test_a_template_and_its_suite_give_the_same_tasks_and_labels():
    procgen(["gen", write("t.yaml", TEMPLATE), "-o", "suite"])
    origin, direct = list(expand(["t.yaml"], world=WORLD))[5]
    (stored,) = read_tasks("suite/00005_far.yaml", world=WORLD)
    assert (origin, direct.name, direct.id) == ("t.yaml", "t/00005_far", stored.id)
    assert stored.labels == {"folder": "suite", "template": "t", "length": "7", "goal": "far"}
    assert direct.labels == stored.labels | {"folder": "here"}


def test_a_suite_without_a_manifest_has_the_labels_of_its_meta_file():
    write("suite/00000_a_b.yaml")
    write("suite/template.yaml", TEMPLATE)
    write("suite/meta.csv", "00000_a_b.yaml,a,b\r\n")
    expected = {"00000_a_b": {"folder": "suite", "label": "a", "label2": "b"}}
    assert labels_by_name("suite") == expected


@pytest.mark.parametrize(
    ("row", "words"), [("[1]", "not a manifest"), ('{"format": 9}', "Upgrade")]
)
def test_an_unusable_manifest_is_explained(row, words):
    write("suite/manifest.jsonl", f"\n{row}\n")
    with pytest.raises(InputError, match=f"manifest.jsonl:2: .*{words}"):
        read_tasks(write("suite/a.yaml"), world=WORLD)


def test_names_are_short_unique_and_safe():
    for name in ("one/a.yaml", "one/b.yaml", "two/a.yaml", "two/a.yml", "three/c:\\d.yaml"):
        write(f"top/{name}")
    write("top/pair.yaml", TASK + "copies: 2")
    found = labels_by_name("top")
    assert list(found) == ["pair", "pair#2", "one/a", "one/b", "c__d", "two/a", "two/a~2"]
    assert found["one/b"] == {"folder": "top", "folder2": "one"}


def test_a_sample_is_distinct_per_template_and_follows_the_seed():
    write("t.yaml", TEMPLATE), write("huge.yaml", HUGE)

    def ids(**options):
        return [task.id for _, task in expand(["t.yaml", "huge.yaml"], world=WORLD, **options)]

    assert len(set(ids(sample=11))) == 22
    assert len(ids(sample=20)) == 12 + 20
    assert ids(sample=3, seed=0) == ids(sample=3, seed=0) != ids(sample=3, seed=1)
    with pytest.raises(InputError, match=r"huge\.yaml: .*limit of 10,000.*--sample"):
        ids()


def test_every_unreadable_file_is_reported_with_the_templates_own_line():
    write("top/a.yaml", "length: [")
    write("top/b.yaml", TEMPLATE + "picky: 1")
    write("top/c.yaml", "goal: 1")
    with pytest.raises(InputError) as caught:
        labels_by_name("top")
    places = [(problem.path.name, problem.line) for problem in caught.value.problems]
    assert places == [("a.yaml", 1), ("b.yaml", 3), ("c.yaml", 1)]
    assert "too far. (In variation 2" in str(caught.value)


def test_a_table_labels_tasks_by_name_path_or_template():
    write("top/x/a.yaml"), write("top/y/a.yaml"), write("top/B.yaml"), write("top/t.yaml", TEMPLATE)
    rows = "a;any\ny\\a.yaml;exact\n b.YAML ;-1\nt;all\n00001_mid.yaml;one\ntypo;none\n"
    warnings = []
    found = labels_by_name("top", labels=write("l.csv", f"task;kind\n{rows}"), warn=warnings.append)
    names = ["x/a", "y/a", "B", "t/00000_near", "t/00001_mid"]
    assert [found[name]["kind"] for name in names] == ["any", "exact", "-1", "all", "one"]
    assert [str(warning)[:38] for warning in warnings] == ["l.csv: no task matches 'typo' (line 7)"]


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("task\na\n", ":1: the table has one column"),
        ("a.yaml,easy\nb.yaml,hard\n", ":1: this row names a task"),
        ("task,kind\na,easy\na.yaml,hard\n", ":3: 'a.yaml' has other labels on line 2"),
    ],
)
def test_a_table_that_cannot_be_used_is_explained(table, words):
    with pytest.raises(InputError, match=words):
        labels_by_name(write("a.yaml"), labels=write("l.csv", table))


def draws(pool, count, seed=0):
    rng = np.random.default_rng(seed)
    return [pool.sample(rng) for _ in range(count)]


def test_a_pool_draws_from_tasks_files_folders_and_huge_templates():
    (task,) = read_tasks(write("alone.yaml"), world=WORLD)
    write("top/a.yaml")
    pool = TaskPool([task, Path("top"), [write("huge.yaml", HUGE)]], world=WORLD)
    drawn = draws(pool, 40)
    assert {task.name.split("/")[0] for task in drawn} == {"alone", "a", "huge"}
    assert len({task.id for task in drawn}) > 5
    assert drawn == draws(pickle.loads(pickle.dumps(pool)), 40) != draws(pool, 40, seed=1)


def test_a_pool_cycles_through_the_tasks_of_a_file():
    pool = TaskPool(write("a.yaml", TASK + "copies: 3"), world=WORLD)
    assert [task.name for task in draws(pool, 4)] == ["a", "a#2", "a#3", "a"]
    pool.restart()
    assert draws(pool, 1)[0].name == "a"


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_a_pool_follows_randomize_arenas(is_shuffled):
    arenas = "{0: {t: 1}, 1: {t: 2}, 2: {t: 3}}"
    pool = TaskPool(write("a.yaml", f"randomizeArenas: {is_shuffled}\narenas: {arenas}"))
    names = [task.name for task in draws(pool, 30)]
    assert set(names) == {"a#1", "a#2", "a#3"}
    assert (names == ["a#1", "a#2", "a#3"] * 10) != is_shuffled
    assert names == [task.name for task in draws(pool, 30)]


def test_a_pool_keeps_variations_up_to_a_limit_and_draws_alike(monkeypatch):
    write("t.yaml", TEMPLATE + "copies: 2")

    def drawn_with_room_for(variations):
        monkeypatch.setattr(_pool, "KEPT_VARIATIONS", variations)
        tasks = draws(TaskPool("t.yaml", world=WORLD), 400)
        return tasks, len({id(task.content) for task in tasks})

    all_kept, read_with_all = drawn_with_room_for(12)
    some_kept, read_with_some = drawn_with_room_for(6)
    none_kept, read_with_none = drawn_with_room_for(0)
    assert all_kept == some_kept == none_kept
    assert 12 == read_with_all < read_with_some < read_with_none == 200


@pytest.mark.parametrize("source", [[], 5, None])
def test_a_pool_refuses_what_holds_no_task(source):
    with pytest.raises(InputError):
        TaskPool(source, world=WORLD)


def test_tasks_stand_among_paths_under_names_of_their_own():
    (task,) = read_tasks(write("a.yaml"), world=WORLD)
    found = expand([replace(task, path=None), "a.yaml", task], world=WORLD)
    named = [(origin, task.name) for origin, task in found]
    assert named == [("a", "a"), ("a.yaml", "a~2"), ("a.yaml", "a~3")]
    with pytest.raises(InputError, match="task of corridor, not of mario"):
        list(expand([task], world="mario"))


def test_a_manifest_gives_a_task_its_seed():
    (task,) = read_tasks(write("suite/a.yaml"), world=WORLD)
    write("suite/manifest.jsonl", listing_row("a.yaml", task.id, {}, seed=0))
    assert (task.seed, read_tasks("suite/a.yaml", world=WORLD)[0].seed) == (None, 0)
    write("suite/manifest.jsonl", '{"file": "a.yaml", "seed": "many"}')
    with pytest.raises(InputError, match=r"manifest\.jsonl:1: the seed is 'many'"):
        read_tasks("suite/a.yaml", world=WORLD)
