import numpy as np
import pytest
from arenas import AGENT, GOAL, IDLE, WORLD, Play, item, lint, read, task, vector
from pytest import approx

from tiltyard.worlds.arena._rules.constants import SOLID

OPTIONS = WORLD.read_options({})


def placed(*items, seed=0):
    return Play(task(*items), seed).sim.things["is_placed"].tolist()


def test_a_listed_agent_is_placed_first_and_an_unlisted_one_last():
    assert placed(item("Wall", (20, 5), 3), AGENT) == [True, False]
    for seed in range(20):
        x, _, z = Play(task(item("Wall", (20, 20), (39, 2, 30))), seed).position
        assert not (5 - 0.49 < z < 35 + 0.49) and 0.5 <= x <= 39.5


def test_objects_may_touch_but_not_overlap_or_leave_the_arena():
    wall = item("Wall", (20, 20), (40, 1, 2))
    assert all(placed(AGENT, wall, item("Wall", (20, 22), 2), item("Wall", (20, 1, 20), 2)))
    assert not placed(AGENT, wall, item("Wall", (20, 21.9), 2))[-1]
    assert not placed(AGENT, item("Wall", (39.5, 20), 2))[-1]


def test_true_shapes_block_and_zones_do_not():
    assert all(placed(AGENT, item("CylinderTunnel", (20, 30), 10, 135), GOAL))
    assert all(placed(AGENT, item("DeathZone", (20, 30), (9, 0, 9)), GOAL))
    ramp = item("Ramp", (20, 27), (4, 4, 10), 0)  # low at z = 32
    assert all(placed(AGENT, ramp, item("GoodGoal", (20, 1.5, 30), 1)))
    assert not placed(AGENT, ramp, item("GoodGoal", (20, 1.5, 24), 1))[-1]


def test_a_goal_flush_against_a_wall_is_kept():
    flush = item("GoodGoal", (20, 21), 1, turn=None)
    assert all(all(placed(AGENT, item("Wall", (20, 20), 1), flush, seed=s)) for s in range(10))


def test_missing_entries_are_random_and_the_seed_settles_them():
    walls = task(AGENT, item("Wall", (10, 30), rotations=[0, 0, 0], size=(2, 1, 2)))
    one, again, other = (Play(walls, seed).sim.things.copy() for seed in (1, 1, 2))
    assert len(one) == 4 and (one["size"] == again["size"]).all()
    assert one["size"][1] == approx([1.998, 0.999, 1.998])
    assert (one["size"][2] != other["size"][2]).all()


def test_random_seed_fixes_the_layout():
    fixed = task(item("GoodGoal"), randomSeed=7)
    assert Play(fixed, 1).position == Play(fixed, 2).position


def test_one_of_several_agent_positions_is_drawn():
    agent = item("Agent", positions=f"[{vector(5, 0, 5)}, {vector(9, 0, 5)}]")
    assert {Play(task(agent), seed).position[0] for seed in range(20)} == {5, 9}


def test_an_agent_on_the_fence_moves_to_the_corner():
    assert Play(task(item("Agent", (40, 3, 20)))).position == approx((1, 0.51, 1))


def test_walls_fall_onto_what_is_below():
    play = Play(task(AGENT, item("Wall", (20, 20), (4, 2, 4)), item("Wall", (20, 7, 20), 1)))
    assert play.sim.parts["min_y"][1] > 7
    assert 2.1 < play.hold(IDLE, 10).sim.parts["min_y"][1] < 7
    assert play.hold(IDLE, 20).sim.parts["min_y"][1] == approx(1.998)


def test_a_wall_that_falls_on_the_agent_waits_for_it():
    play = Play(task(AGENT, item("Wall", (20, 4, 5), 3))).hold(IDLE, 40)
    assert play.position == approx((20, 0.49, 5)) and play.sim.parts["min_y"][0] >= 0.99
    assert play.hold(3, 20).position[2] > 12 and play.sim.parts["min_y"][0] == approx(0)


def test_a_plank_on_uneven_posts_is_a_rail():
    posts = [item("Wall", (20, 12), (3, 1, 0.3)), item("Wall", (20, 28), (3, 3, 0.3))]
    plank, ball = item("Wall", (20, 3, 20), (3, 0.1, 18)), item("GoodGoal", (20, 3.2, 26), 1)
    play = Play(task(item("Agent", (5, 5)), *posts, plank, ball)).hold(IDLE, 120)
    assert play.others[0]["z"] < 11 and play.others[0]["y"] == approx(0.4995)


def test_only_what_changes_play_makes_a_new_instance():
    def keys(played):
        return {WORLD.instance_key(played, seed, OPTIONS) for seed in range(5)}

    assert len(keys(task(AGENT, item("Wall", (9, 9), 1), item("GoodGoal", (5, 5), 1, None)))) == 1
    assert len(keys(task(AGENT, item("GoodGoalBounce", (5, 5), 1, None)))) == 5
    assert len(keys(task(AGENT, item("GoodGoal", size=1)))) == 5
    fixed = task(AGENT, GOAL)
    seeing, slow = WORLD.read_options({"useCamera": 1}), WORLD.read_options({"decisionPeriod": 5})
    assert WORLD.instance_key(fixed, 0, seeing) in keys(fixed)
    assert WORLD.instance_key(fixed, 0, slow) not in keys(fixed)


def test_few_fixed_walls_of_the_competition_collide(real_configs):
    lost = set()
    for name, row in real_configs.items():
        if name.startswith("competition/"):
            play = Play(read(row["yaml"])[0])
            things, wanted = play.sim.things, play.env.sim.batch.plan().blueprint.things
            is_fixed = (wanted["x"] >= 0) & (wanted["rotation"] >= 0) & (wanted["role"] == SOLID)
            refused = things[is_fixed & ~things["is_placed"]]
            if np.any(things["role"][refused["blocker"]] == SOLID):
                lost.add(name[12:17])
    assert lost == {"06-11", "06-12"}


@pytest.mark.parametrize(
    ("items", "settings", "line", "words"),
    [
        ([AGENT, GOAL, item("Trampoline")], {}, 9, "so it is left out"),
        ([AGENT, item("GoodGoal", size=1, mass=[])], {}, 8, "so it is left out"),
        ([AGENT, GOAL, "!Item {rotations: [0]}"], {}, 9, "has no name"),
        ([AGENT, GOAL, item("Wall", (20, 5), 2)], {}, 9, "overlaps the Agent on line 7"),
        ([AGENT, GOAL, item("Wall", (0, 20), 2)], {}, 9, "reaches outside the arena"),
        ([AGENT, GOAL, item("Wall", size=(39, 1, 39))], {}, 9, "none of 20 random places"),
        ([AGENT, GOAL, item("Wall", (9, 9), (1, 12, 0))], {}, 9, "clamped to (1, 10, 0.1)"),
        ([AGENT, item("GoodGoal", (9, 9), 0)], {}, 8, "clamped to (0.5, 0.5, 0.5)"),
        ([AGENT, GOAL, item("Agent", (9, 9))], {}, 9, "one Agent"),
        ([AGENT, GOAL, item("SignBoard", (9, 9), symbolNames=["tik"])], {}, 9, "mean 'tick'"),
        ([AGENT, GOAL], {"mark": 1}, 5, "pass mark of 1 is out of reach"),
        ([AGENT, GOAL], {"mark": -1.05}, 5, "doing nothing passes"),
        ([AGENT, GOAL], {"mark": 0.5, "t": 0}, 3, "no time limit"),
        ([AGENT, GOAL], {"blackouts": [300]}, 9, "past the time limit of 250, so Unity fails"),
        ([item("Wall", (20, 20), (40, 1, 40)), item("GoodGoal", (1, 1, 1), 1)], {}, 3, "no free"),
    ],
)
def test_lint_names_the_line_and_the_fault(items, settings, line, words):
    ((found_line, message),) = lint(task(*items, **settings))
    assert found_line == line and words in message


def test_a_sound_task_has_no_warning():
    assert lint(task(AGENT, GOAL, item("DeathZone", (9, 9), (4, 0, 4)))) == []
