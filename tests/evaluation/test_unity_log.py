"""Unity's log of ticks, imported as episodes."""

import pytest

HEADER = "Episode,Step,Health,Reward,XPosition,ZPosition,CollectedRewardType,arenaID\n"
IMPORT = "import log.csv --tasks config.yaml --agent unity --no-prove -o out"
MULTI = "GoodGoalMulti"
BUTTON = "{name: SpawnerButton, rewardNames: [GoodGoal], spawnedRewardSize: {x: 2}}"


def goal(size=1, name="GoodGoal", z=25):
    place = f"positions: [{{x: 20, y: 0, z: {z}}}]"
    return f"{{name: {name}, {place}, sizes: [{{x: {size}, y: {size}, z: {size}}}]}}"


def arena(*items, mark=0, more=""):
    return f"{{timeLimit: 50, passMark: {mark}, {more} items: [{', '.join(items)}]}}"


def write(lab, arenas, *episodes):
    """Each episode is its ticks, the item that ends it, and its arenas. A begun one follows."""
    lab.write("config.yaml", "arenas:\n" + "".join(f"  {n}: {a}\n" for n, a in enumerate(arenas)))
    text, named = HEADER, "None"
    for number, (ticks, ending, *keys) in enumerate([*episodes, (8, "None", 0)], 1):
        for tick in range(ticks):
            key = keys[tick * len(keys) // ticks]
            state = f"{100 - 0.4 * tick:.4f},{-0.004 * tick:.4f},20,24"
            text += f"{number},{tick + 1},{state},{'None' if tick else named},{key}\n"
        text, named = f"{text}Positive Goals Collected: 0\n", ending
    lab.write("log.csv", text)


def imported(lab, line=IMPORT):
    lab.command(line)
    return [
        (row["task"], row["passed"], row["reward"] and round(row["reward"], 4))
        for row in lab.rows("export out")
    ]


def test_the_ending_comes_from_the_next_episodes_first_row(lab):
    items = goal(), goal(2, "BadGoal", 5), goal(3, "DeathZone", 35)
    endings = [(28, "GoodGoal"), (3, "None"), (10, "BadGoal"), (250, "None"), (5, "DeathZone")]
    write(lab, [arena(*items)], *[(*ending, 0) for ending in endings])
    assert [row[1:] for row in imported(lab)] == [
        (True, 0.887),
        (False, -2.038),
        (False, -1),
        (False, -1.02),
    ]


@pytest.mark.parametrize(
    ("items", "mark", "ending", "expected"),
    [
        ([goal(1), goal(3, z=5)], 2, "GoodGoal", (False, 0.959)),  # told apart by position
        ([goal(1, MULTI), goal(3, MULTI, z=5)], 2, MULTI, (False, 0.959)),
        ([goal(1, "DecayGoal")], 2.3, "DecayGoal", (True, None)),  # which is still young
        (["{name: DecayGoal, delays: [99]}"], 2, "DecayGoal", (True, 2.46)),
        (["{name: AntiDecayGoal}"], 2, "RipenGoal", (None, None)),  # 4.3.1 starts it at 2.5
        ([BUTTON], 0, "GoodGoal", (True, 1.958)),
        ([goal(-1)], 0, "GoodGoal", (True, None)),
        ([goal(-1)], 2, "GoodGoal", (None, None)),
        ([goal(1), goal(3, z=-1)], 2, "GoodGoal", (None, None)),
        ([goal(1, "DecayGoal")], 3, "DecayGoal", (False, None)),
        ([goal(1)], 0, "GoodGoalMulti", (None, None)),  # which the config does not hold
        (
            ["{name: DataZone, operations: [!endEpisode {reward: 2}]}"],
            1,
            "End Episode Operation",
            (True, 1.96),
        ),
    ],
)
def test_what_the_config_leaves_open_is_not_guessed(lab, items, mark, ending, expected):
    write(lab, [arena(*items, mark=mark)], (10, ending, 0))
    assert imported(lab) == [("config", *expected)]


def test_a_reset_after_long_play_does_not_raise_the_rate(lab):
    write(lab, [arena(goal())], (20, "GoodGoal", 0), (200, "None", 0))
    assert [row[1] for row in imported(lab)] == [True, None]


def test_arena_numbers_give_the_task_through_merged_chains_and_packs(lab):
    arenas = [arena(goal(1), more="mergeNextArena: true,"), arena(goal(2)), arena(goal(3), mark=4)]
    write(lab, arenas, (10, "GoodGoal", 2), (20, "GoodGoal", 0, 1))
    expected = [("config#1", True, 1.918), ("config#2", False, 2.957)]
    assert imported(lab) == expected
    lab.command("pack config.yaml -o packed.yaml")
    lab.command(f"{IMPORT} --order packed.order.csv --agent packed")
    assert [row["passed"] for row in lab.rows("export out")] == [True, True, False, False]


def test_an_episode_that_ends_before_the_last_merged_arena_fails(lab):
    arenas = [arena(goal(), mark=2, more="mergeNextArena: true,"), arena(goal())]
    write(lab, arenas, (10, "GoodGoal", 0))
    assert imported(lab) == [("config", False, 0.959)]


def test_a_log_in_which_nothing_ends_is_refused(lab):
    write(lab, [arena(goal())])
    status, _, err = lab.command(IMPORT)
    assert status == 1 and "log of steps, and no episode ends in it" in err
