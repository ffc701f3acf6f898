"""What the task files of all worlds share: ids that follow meaning, and no misspelt keys."""

import json
from pathlib import Path

import pytest

import tiltyard
from tiltyard.core._registry import load_world
from tiltyard.worlds import InputError, Number, Source, read_fields
from tiltyard.worlds.household._shipped import load_scene

ARENA = """!ArenaConfig
arenas:
  0: !Arena
    passMark: 0
    timeLimit: 250
    items:
    - !Item {name: Agent, positions: [!Vector3 {x: 20, y: 0, z: 5}]}
    - !Item
      name: LightBlock
      positions: [!Vector3 {x: -1, y: 0, z: 20}]
"""
HOUSEHOLD = """scene: apartment1
setup: [milk ON kitchen_counter, fridge OPEN, character INSIDE bedroom]
goal: [milk INSIDE fridge]
"""
MARIO = """alphabet: 13-class
rows: ["------", "-t--q-", "------", "XXXXXX"]
"""
ZELDA = """rooms: [[plain, plain]]
start_room: [0, 0]
goal_room: [1, 0]
doors: {room: [0, 0], side: right}
"""
VOXEL = """instruction: Build it
target: [[0, -1, 0..1, red]]
"""
AGENT = ARENA.splitlines(keepends=True)[6]
GRAPH = json.dumps(load_scene("apartment1").to_json())


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "task.yaml").write_text(text, "utf-8")
        [task] = tiltyard.load_tasks(tmp_path / "task.yaml")
        return task

    return read


def edited(text, *edits):
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


def short(value):
    return str(value)[:24]


@pytest.mark.parametrize(
    ("text", "edits"),
    [
        (ARENA, ("timeLimit: 250", "t: 250.0", "passMark", "pass_mark")),
        (ARENA, ("    passMark: 0\n", "", "y: 0, ", "", "0: !Arena", "7: !Arena")),
        (ARENA, ("!ArenaConfig", "world: arena", "!Item", "", "!Vector3", "", "!Arena", "")),
        (ARENA, ("LightBlock", "cardbox1", "positions", "Positions", "x: -1", "x: -5")),
        (ARENA, ("    items:", "    blackouts: []\n    randomSeed: 0\n    items:")),
        (ARENA, ("Block\n", "Block\n      rotations: [-1]\n      colors: []\n      id: b\n")),
        (ARENA, ("arenas:", "randomizeArenas: false\narenas:", AGENT, "", "}]\n", f"}}]\n{AGENT}")),
        (HOUSEHOLD, ("INSIDE", "in", "goal", "dialect: Strict\nmax_steps: 40.0\nGoal")),
        (
            HOUSEHOLD,
            ("milk ON kitchen_counter, fridge OPEN", "freezer OPEN, Milk on Kitchen Counter"),
        ),
        (HOUSEHOLD, ("bedroom]", "bedroom, toaster PLUGGED_IN]")),
        ("scene: apartment1\ngoal: [fridge OPEN]", ("apartment1", f"{GRAPH}\ndialect: strict")),
        (MARIO, ("13-class", "vglc", "-t--q-", "-<>-Q-", '"------", "X', '"-[]---", "X')),
        (MARIO, ("13-class", "framework", "-t--q-", "-tt-C-", '"------", "X', '"-tt---", "#')),
        (ZELDA, ("start_room: [0, 0]", "Start Room: {x: 0, y: 0}\nmax_steps: 300")),
        (VOXEL, ("instruction: ", "invariant: yes\ndialogue: |\n  <Architect> ", "red", "3.0")),
    ],
    ids=short,
)
def test_spelling_does_not_change_an_id(read, text, edits):
    other = read(edited(text, *edits))
    assert other.id == read(text).id
    world = load_world(other.world)
    [copy] = world.read(Source(world.write(other), Path(f"elsewhere/a{world.suffixes[0]}")))
    assert copy.id == other.id


@pytest.mark.parametrize(
    ("text", "first", "second"),
    [
        (ARENA, (), ("250", "251")),
        (ARENA, (), ("Block\n", "Block\n      rotations: [-1, -1]\n")),
        (ARENA, (), ("Block\n", "Block\n      rotations: [0]\n")),
        (ARENA, (), ("z: 5}", "z: 5}, {x: -1, z: -1}")),
        (
            ARENA,
            ("LightBlock", "SpawnerButton"),
            ("LightBlock", "SpawnerButton\n      rewardNames: [GoodGoal]"),
        ),
        (
            HOUSEHOLD,
            ("fridge OPEN", "fridge OPEN, fridge CLOSED"),
            ("fridge OPEN", "fridge CLOSED, fridge OPEN"),
        ),
        (HOUSEHOLD, (), ("goal", "dialect: v1\ngoal")),
        (MARIO, (), ("13-class", "vglc", "-t--q-", "-<--Q-")),
        (MARIO, ("13-class", "vglc", "-t--q-", "-<>-Q-"), ("13-class", "vglc", "-t--q-", "-<]-Q-")),
        (ZELDA, (), ("doors", "max_steps: 299\ndoors")),
    ],
    ids=short,
)
def test_tasks_that_play_differently_have_different_ids(read, text, first, second):
    assert read(edited(text, *first)).id != read(edited(text, *second)).id


@pytest.mark.parametrize(
    ("text", "edits", "line", "meant"),
    [
        (ARENA, ("      positions", "      positons"), 10, "positions"),
        (ARENA, ("      positions", "      colour"), 10, "colors"),
        (ARENA, ("timeLimit", "timeLimt"), 5, "timeLimit"),
        (ARENA, ("z: 20", "zz: 20"), 10, "z"),
        (ARENA, ("LightBlock", "GodGoal"), 9, "GoodGoal"),
        (ARENA, ("      positions", "    positions"), 10, "positions"),
        (ARENA, ("timeLimit: 250", "timelimt: !ProcList [250]"), 5, "timeLimit"),
        (HOUSEHOLD, ("goal", "max_step: 3\ngoal"), 3, "max_steps"),
        (HOUSEHOLD, ("scene", "secne"), 1, "scene"),
        (HOUSEHOLD, ("apartment1", GRAPH.replace('"states"', '"state"', 1)), 1, "states"),
        (HOUSEHOLD, ("milk INSIDE fridge", "{class_name: fridge, stat: OPEN}"), 3, "state"),
        (MARIO, ("alphabet", "alphabt"), 1, "alphabet"),
        (MARIO, ("rows", "row"), 2, "rows"),
        (ZELDA, ("doors", "max_step: 3\ndoors"), 4, "max_steps"),
        (ZELDA, ("doors", "door"), 4, "doors"),
        (ZELDA, ("{room", "{rom"), 4, "room"),
        (VOXEL, ("target", "max-step: 3\ntarget"), 2, "max_steps"),
        (VOXEL, ("Build it", "[{speeker: builder, text: Hi}]"), 1, "speaker"),
    ],
    ids=short,
)
def test_a_near_miss_is_an_error_that_names_what_was_meant(read, text, edits, line, meant):
    with pytest.raises(InputError, match=f"task.yaml:{line}: .*'{meant}'"):
        read(edited(text, *edits))


@pytest.mark.parametrize("text", [ARENA, MARIO, ZELDA, VOXEL], ids=short)
def test_keys_of_a_users_own_change_nothing(read, text):
    assert read(f"{text}author: me\nstats: 3\ninstruction_id: 4\n").id == read(text).id


def test_a_stored_task_opens_with_its_near_miss(read):
    text = edited(ARENA, "Block\n", "Block\n      rotatons: [3]\n")
    [task] = load_world("arena").read(Source(text, Path("a.yaml"), is_stored=True))
    assert task.id == read(ARENA).id and "'rotations'" in str(task.content.warnings[0])


@pytest.mark.parametrize(
    ("text", "words"), [("maxstep: 2", "Did you mean 'max_steps'"), ("a: 1\nA: 2", "the same key")]
)
def test_a_users_world_gets_the_same_check(text, words):
    with pytest.raises(InputError, match=words):
        read_fields(
            Source(text, Path("a.yaml")), dict.fromkeys(("a", "max_steps"), Number(1, 1, 9))
        )
