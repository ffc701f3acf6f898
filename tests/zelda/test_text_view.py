import json

import pytest

import tiltyard

DUNGEON = {
    "rooms": [["plain", "moat"], ["plain", None]],
    "start_room": [0, 0],
    "goal_room": [1, 0],
    "doors": [
        {"room": [0, 0], "side": "down"},
        {"room": [0, 0], "side": "right", "kind": "locked"},
    ],
    "items": [
        {"room": [0, 1], "kind": "key", "at": [3, 3]},
        {"room": [0, 1], "kind": "raft", "at": [12, 7]},
    ],
}


@pytest.fixture
def make_env(tmp_path):
    def make(**changes):
        path = tmp_path / "dungeon.json"
        path.write_text(json.dumps(DUNGEON | changes))
        return tiltyard.TextEnv(path)

    return make


def walk(env, x, y):
    return env.call("walk", {"x": x, "y": y})


def expert_episode(env):
    texts, expert = [env.reset()], env.view.expert()
    while not env.done:
        texts.append(env.call(*expert.act(texts[-1])))
    return texts


def test_only_the_heros_room_is_described(make_env):
    lines = make_env().reset().split("\n\n")[1].splitlines()
    assert lines[0] == "Room 0,0. You are at 5,5, with 0 keys and no raft. Steps left: 450."
    assert lines[6] == "##...@........L#"
    assert lines[12:] == [
        "Doors: down at 7,9 (to room 0,1); right at 14,5 (locked, to room 1,0).",
        "Items: none.",
    ]


def test_replies_say_what_happened_and_bad_calls_take_no_step(make_env):
    env = make_env()
    assert walk(env, 14, 5) == "Error: The door at 14,5 is locked. You need a key."
    assert "is a wall" in walk(env, 0, 0)
    assert "already" in walk(env, 5, 5)
    assert not env.actions
    assert walk(env, 7, 9).endswith("Items: raft at 12,7; key at 3,3.")
    assert walk(env, 3, 3).startswith("You walked 5 steps. You took 1 key.")
    walk(env, 7, 1)
    assert "You used up a key.\nRoom 1,0." in walk(env, 14, 5)
    assert walk(env, 7, 5) == "Error: Water cuts you off from 7,5. You need the raft."


def test_a_room_full_of_keys_is_summarised(make_env):
    places = [[x, y] for x in range(2, 14) for y in range(2, 9)]
    env = make_env(
        items=[*({"room": [0, 0], "kind": "key", "at": at} for at in places), DUNGEON["items"][1]]
    )
    assert env.reset().endswith("Items: key at 5,5 and 5,4 and 4,5 and 81 more.")
    assert max(map(len, expert_episode(env)[1:])) < 500
    assert env.passed


def test_the_expert_takes_a_key_from_under_the_start(make_env):
    env = make_env(items=[{"room": [0, 0], "kind": "key", "at": [5, 5]}, DUNGEON["items"][1]])
    expert_episode(env)
    assert env.passed


def test_the_expert_runs_out_of_turns_where_there_is_no_key(make_env):
    env = make_env(items=[])
    expert_episode(env)
    assert str(env.ending) == "out of turns"


@pytest.mark.parametrize("family", ["maze", "locks", "raft"])
def test_the_expert_passes_each_family_in_few_calls(family):
    for task in tiltyard.load_tasks(f"zelda:{family}", difficulty=5, sample=5):
        env = tiltyard.TextEnv(task)
        first, *later = expert_episode(env)
        assert env.passed
        assert len(later) <= 40
        assert len(first) < 1400
        assert max(map(len, later)) < 500
