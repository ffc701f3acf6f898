"""What lint says about configs that Unity plays otherwise, or not at all."""

import pytest
from arenas import AGENT, GOAL, WORLD, Play, chain, item, lint, task, vector

from tiltyard.worlds.arena._config import PER_OBJECT_KEYS

LIMITED = "[!limitedInvocationsOperation {maxInvocations: 1, operation: !grantReward {}}]"
REWARD = {"rewardNames": ["GoodGoal"], "rewardWeights": [1], "rewardSpawnPos": vector(5, 0, 5)}


def at_nine(name, **keys):
    return item(name, (9, 9), **keys)


def spawning(name):
    return at_nine("DataZone", operations=f"[!toggleObject {{spawnable: {item(name, (5, 5))}}}]")


@pytest.mark.parametrize(
    ("added", "words"),
    [
        (at_nine("BadGoalMultiBounce"), "Unity has no item named 'BadGoalMultiBounce'"),
        (spawning("AntiDecayGoalEpEnding"), "Use RipenGoalEpEnding"),
        (at_nine("RipenGoal"), "goes from 2.5 to 0.5, while here it goes from 0.5 to 2.5"),
        (at_nine("AntiDecayGoal", initialValues=[1], finalValues=[3]), "reward stays at 1,"),
        (spawning("GrowGoal"), "sets no tag"),
        (at_nine("SpawnerContainer", spawnCounts=[1], delays=[999]), "emits 1 goal"),
        (at_nine("DataZone", operations=LIMITED), "stays used up"),
        (at_nine("SpawnerButton", **REWARD, spawnProbability=0.5), "once more for each time"),
        (spawning("Cardbox1"), "Write 'LightBlock'"),
        (item("Wall", (0, 9), 2), "in the corner at the origin"),
        (at_nine("SpawnerButton"), "no default reward"),
        (at_nine("SpawnerButton", **REWARD | {"rewardWeights": [2, 3]}), "`rewardWeights: [2]`"),
        (at_nine("SpawnerButton", operations="[!grantContinuousReward {}]"), "no effect"),
        (at_nine("GoodGoal", delays=[0, 0]), "makes 2 objects"),
        (at_nine("Wall", size=1, operations=LIMITED), "runs no operations"),
    ],
    ids=lambda value: value[:28],
)
def test_lint_says_what_unity_would_do(added, words):
    ((line, message),) = lint(task(AGENT, GOAL, added))
    assert line == 9 and words in message


@pytest.mark.parametrize(
    ("played", "words"),
    [
        (task(item("Agent"), GOAL), "an Agent without `positions`"),
        (task(AGENT, GOAL, t=0, mark=0.5, blackouts=[1]), "so Unity fails to load"),
        (chain([AGENT, GOAL], [AGENT, GOAL, at_nine("BadGoalMulti")]), "all earlier episodes"),
        (chain([AGENT, GOAL], [AGENT, GOAL], t=99), "keep the first one's time limit of 99"),
        (chain([AGENT], [AGENT, GOAL]), "nothing leads on to the merged arena"),
    ],
)
def test_lint_says_so_of_whole_arenas(played, words):
    assert any(words in message for _, message in lint(played))


def test_a_config_that_plays_alike_in_unity_has_no_warning():
    falling = item("RipenGoal", (30, 9), initialValues=[2], finalValues=[1])
    items = at_nine("SpawnerButton", **REWARD), item("BadGoalMulti", (30, 30), 1), falling
    played = task(AGENT, GOAL, *items, blackouts=[9, 250])
    assert lint(played) == []
    (with_rays,) = WORLD.lint(played, 0, WORLD.read_options({"useRayCasts": True}))
    assert "a BadGoalMulti stops rays" in with_rays.message


def test_unitys_missing_names_place_nothing():
    assert len(Play(task(AGENT, at_nine("DecayGoalBounce"))).others) == 0


def test_seventeen_lists_count_an_items_objects():
    assert len(PER_OBJECT_KEYS) == 17
    for key in (*PER_OBJECT_KEYS, "frozenAgentDelays", "skins", "maxRewardCounts", "triggerZoneID"):
        is_mapping = key in ("positions", "sizes", "colors", "spawnColors")
        entry = "{x: -1, z: -1}" if key == "positions" else "{}" if is_mapping else "0"
        played = task(AGENT, item("GoodGoal", turn=None, **{key: f"[{entry}, {entry}]"}))
        assert len(Play(played).others) == 1 + (key in PER_OBJECT_KEYS), key


def test_written_defaults_do_not_change_an_id_but_their_number_does():
    def button_id(**keys):
        return task(AGENT, at_nine("SpawnerButton", **keys)).id

    assert button_id() == button_id(moveDurations=[1], rewardNames=[], rewardSpawnPos="{x: 0}")
    assert button_id() != button_id(moveDurations=[1, 1]) == button_id(delays=[0, 0])
