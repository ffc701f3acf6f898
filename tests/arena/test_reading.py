import pickle

import pytest
from arenas import AGENT, GOAL, WORLD, Play, arena, config, item, lint, read, task
from hypothesis import given
from hypothesis import strategies as st

from tiltyard import InputError
from tiltyard.core._source import Source
from tiltyard.worlds.arena._items import KINDS

PLAIN = config(arena(AGENT, GOAL))


def error_of(text):
    with pytest.raises(InputError) as caught:
        read(text)
    return str(caught.value)


def test_every_real_config_loads_plays_and_is_written_back(real_configs):
    ids = set()
    for name, row in real_configs.items():
        for found in read(row["yaml"]):
            # Animal-AI's own list of items has names that its engine lacks.
            assert len(found.content.warnings) == {"docs/Arena-Objects": 2}.get(name, 0), name
            assert read(WORLD.write(found))[0].id == found.id, name
            assert Play(found, useRayCasts=True).hold(3, 5).steps > 0, name
        if name.startswith("competition/"):
            ids.add(found.id)
    assert len(ids) == 506


def test_older_keys_work_and_newer_ones_win():
    older = read(PLAIN.replace("timeLimit", "t").replace("passMark: 0", "pass_mark: 2"))[0]
    both = task(AGENT, t=100, mark=1, pass_mark=5)
    assert (older.content.arenas[0].time_limit, older.content.arenas[0].pass_mark) == (250, 2)
    assert both.content.arenas[0].pass_mark == 1


def test_arenas_become_tasks_in_key_order_and_chains_stay_whole():
    arenas = {key: arena(AGENT, t=t) for key, t in ((-3, 40), (2, 30), (0, 10))}
    arenas[1] = arena(AGENT, t=20, mergeNextArena="true")
    text = "arenas:" + "".join(f"\n  {key}: {value}" for key, value in arenas.items())
    tasks = read(text)
    assert [t.name for t in tasks] == ["a#1", "a#2", "a#3"]
    assert [[a.time_limit for a in t.content.arenas] for t in tasks] == [[10], [20, 30], [40]]
    assert [read(WORLD.write(t))[0].id for t in tasks] == [t.id for t in tasks]


def test_a_task_can_be_plain_json():
    text = '{"world": "arena", "arenas": {"0": {"t": 9, "items": [{"name": "GoodGoal"}]}}}'
    assert len(Play(read(text, "a.json")[0]).others) == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_how_a_file_was_saved_does_not_matter(tmp_path, encoding):
    path = tmp_path / "a.yaml"
    path.write_bytes(f"# café\n\n{PLAIN}  \n\n".replace("\n", "\r\n").encode(encoding))
    assert WORLD.read(Source.read(path))[0].id == read(PLAIN)[0].id


def test_letter_case_is_forgiven_with_a_warning():
    (found,) = read(PLAIN.replace("GoodGoal", "goodgoal").replace("timeLimit", "TimeLimit"))
    assert Play(found).hold(3).reward == Play(read(PLAIN)[0]).hold(3).reward
    assert [line for line, message in lint(found) if "Unity needs" in message] == [4, 8]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (PLAIN.replace("x: 20", "x: .nan", 1), "a.yaml:7: '.nan' is not a finite number"),
        (PLAIN.replace("x: 20", "x: -.inf", 1), "a.yaml:7: '-.inf' is not a finite number"),
        (PLAIN.replace("x: 20", "x: far", 1), "a.yaml:7: 'far' is not a number"),
        (PLAIN.replace("x: 20", "x: 20,5", 1), "a.yaml:7: '5' is not a component"),
        (PLAIN.replace("250", "2.5"), "a.yaml:4: 2.5 is not a whole number"),
        (PLAIN.replace("250", "-1"), "a.yaml:4: the time limit is negative"),
        (config(arena(AGENT, mergeNextArena="true")), "the last arena has no next one"),
        (config(arena(AGENT, blackouts="[9, 3]")), "a.yaml:8: blackouts must be increasing"),
        (config(arena(item("DataZone", operations="[!endEpisod {}]"))), "mean '!endEpisode'"),
        (config(arena(item("DataZone", operations="[!toggleObject {}]"))), "Add `spawnable:`"),
        (config(arena(item("Wall", rotations=[0] * 5001))), "limit of 5,000 objects"),
        ("!ArenaConfig\narenas: {}", "the config has no arena"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_input_is_told_with_line_and_cause(text, expected):
    assert expected in error_of(text)


def test_all_faults_of_a_file_are_told_at_once():
    assert error_of(PLAIN.replace("x: 20", "x: far")).count("not a number") == 2


def test_tasks_can_be_sent_to_other_processes():
    (found,) = read(PLAIN)
    assert Play(pickle.loads(pickle.dumps(found))).hold(3).info["passed"]


ODD = st.sampled_from(["0", "-1", "1e9", "40", "0.001", "x", "[]", "{}", "~", "[1, -1]", "true"])
KEYS = [
    "positions",
    "sizes",
    "rotations",
    "colors",
    "delays",
    "spawnCounts",
    "initialValues",
    "finalValues",
    "changeRates",
    "timesBetweenSpawns",
    "ripenTimes",
    "rewardNames",
    "rewardWeights",
    "maxRewardCounts",
    "spawnProbability",
    "rewardSpawnPos",
    "symbolNames",
    "frozenAgentDelays",
    "operations",
    "moveDurations",
]
VALUES = ODD | ODD.map("[{}]".format) | st.builds("[{{x: {}, y: {}, z: {}}}]".format, ODD, ODD, ODD)


@given(st.sampled_from(list(KINDS)), st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=3))
def test_any_values_give_an_episode_or_a_message(name, values):
    try:
        found = task(item(name, turn=None, **values), t=5)
    except InputError as error:
        assert all(problem.line for problem in error.problems)
    else:
        play = Play(found, useRayCasts=True, useCamera=True, resolution=4).hold(4, 30)
        assert play.seen in play.env.observation_space


def test_a_key_that_resembles_a_known_one_is_an_error():
    with pytest.raises(InputError, match=r"'time'\. Did you mean 'timeLimit'"):
        read("arenas: {0: {time: 250, items: []}}")
