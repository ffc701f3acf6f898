import csv

import numpy as np
import pytest
from arenas import AGENT, BACK, FORWARD, IDLE, LEFT, RIGHT, Play, item, read, task
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from tiltyard.worlds.arena._rules.constants import Tag

UNITY_TAGS = {"arena": Tag.ARENA, "goodGoal": Tag.GOOD_GOAL, "DataZone": Tag.DATA_ZONE}


@pytest.mark.parametrize("name", ["testDatazone", "testUnmergedArenas"])
def test_unity_traces_are_matched_tick_by_tick(shared, real_configs, name):
    with (shared / "arena" / "unity_traces" / f"{name}.csv").open() as file:
        rows = list(csv.DictReader(file))
    rays = {"useRayCasts": True, "raysPerSide": 4, "rayMaxDegrees": 30}
    play = Play(read(real_configs[f"e2e/{name}"]["yaml"])[0], decisionPeriod=1, **rays)
    for number, row in enumerate(rows):
        if number:  # a row holds the action that led to it
            play.do(3 * int(row["move"]) + int(row["turn"]))
        assert play.position == approx([float(row[axis]) for axis in "xyz"], abs=1e-4)
        assert play.seen["velocity"][2] == approx(float(row["vz"]), abs=1e-3)
        assert play.reward == approx(float(row["reward"]), abs=1e-6)
        assert play.seen["health"][0] == approx(float(row["health"]), abs=1e-3)
        readings = play.seen["rays"].reshape(9, -1)
        fractions, tags = zip(*(ray.split(":") for ray in row["rays"].split(";")), strict=True)
        assert readings[:, -1] == approx(np.array(fractions, float), abs=1e-5)
        assert readings[:, :-2].argmax(axis=1).tolist() == [UNITY_TAGS[tag] for tag in tags]
        assert not play.is_over
    assert play.do(FORWARD).info["passed"]


@pytest.mark.parametrize("height", [0, 2])
def test_distances_from_rest_are_the_same_on_floor_and_platform(height):
    platform = [item("Wall", (20, 20), (9, height, 40))] * bool(height)
    play = Play(task(item("Agent", (20, height, 1)), *platform), decisionPeriod=1).hold(IDLE, 20)
    covered = [play.hold(FORWARD, ticks).position[2] - 1 for ticks in (3, 12, 15, 20, 50)]
    assert covered == approx([0.10, 1.77, 5.95, 13.72, 37.86], abs=0.006)


def test_turning_takes_six_degrees_a_step_and_leaves_the_velocity():
    middle = task(item("Agent", (20, 20)))
    assert Play(middle).hold(RIGHT, 15).hold(FORWARD, 10).position[::2] == approx((25.95, 20), 1e-3)
    assert Play(middle).hold(LEFT, 15).hold(BACK, 10).position[::2] == approx((25.95, 20), 1e-3)
    drifting = Play(middle).hold(FORWARD, 10).hold(RIGHT, 2)
    assert drifting.position[0] == 20 and drifting.seen["velocity"][0] < 0


def test_there_is_no_thrust_in_the_air():
    x, y, z = Play(task(item("Agent", (20, 9, 5)))).hold(FORWARD, 10).position
    assert (x, z) == (20, 5) and 1 < y < 9


@pytest.mark.parametrize(("degrees", "climbs"), [(27, True), (45, True), (56, False)])
def test_ramps_rise_against_their_facing_and_steep_ones_cannot_be_climbed(degrees, climbs):
    run = 6 / np.tan(np.radians(degrees))
    ramp = item("Ramp", (20, 20 - run / 2), (4, 6, run), 180)
    play = Play(task(item("Agent", (20, 19 - run)), ramp, item("Wall", (20, 30), (4, 6, 20))))
    assert (play.hold(FORWARD, 250).position[1] > 6) == climbs


def test_the_agent_stands_still_on_a_gentle_slope():
    play = Play(task(item("Agent", (20, 2.2, 20)), item("Ramp", (20, 20), (4, 2, 10))))
    assert play.hold(IDLE, 30).position == approx(play.hold(IDLE, 200).position, abs=0.01)


@pytest.mark.parametrize(("size", "passes"), [((6, 6, 6), True), ((6, 2.5, 6), False)])
def test_a_tunnel_is_an_arch(size, passes):
    play = Play(task(AGENT, item("CylinderTunnel", (20, 9), size))).hold(FORWARD, 60)
    assert (play.position[2] > 20) == passes
    sideways = Play(task(AGENT, item("CylinderTunnel", (20, 9), (6, 6, 6), 90)))
    assert sideways.hold(FORWARD, 60).position[2] < 6


@given(
    thickness=st.floats(0.1, 0.5),
    slit=st.floats(0, 0.95),
    x=st.floats(17, 23),
    run_up=st.floats(1, 37),
    heading=st.floats(0, 20),
    pushes_block=st.booleans(),
    wobble=st.lists(st.sampled_from([3, 3, 4, 5]), min_size=1, max_size=30),
)
def test_the_agent_never_passes_through_a_wall(
    thickness, slit, x, run_up, heading, pushes_block, wobble
):
    half = 20 - slit / 2
    walls = [item("Wall", (at, 38.4), (half, 3, thickness)) for at in (half / 2, 40 - half / 2)]
    block = [item("LightBlock", (x, 37.6), 0.6)] * pushes_block
    play = Play(task(item("Agent", (x, 37.6 - run_up), turn=heading), *walls, *block))
    assert play.sim.things["is_placed"].all()
    for action in [FORWARD] * 20 + wobble * (100 // len(wobble)):
        assert play.do(action).position[2] < 38.4


def test_light_blocks_are_pushed_faster_than_heavy_ones_and_stop_at_walls():
    def pushed(name, steps):
        wall = item("Wall", (20, 30), (9, 3, 0.1))
        return Play(task(AGENT, item(name, (20, 8), 2), wall)).hold(FORWARD, steps).others[0]

    assert pushed("LightBlock", 25)["z"] > pushed("HeavyBlock", 25)["z"] > 10
    assert pushed("HeavyBlock", 200)["z"] == approx(28.95, abs=0.02)


def test_a_block_pushed_off_centre_turns():
    block = Play(task(AGENT, item("LightBlock", (22, 8), (6, 1, 1)))).hold(FORWARD, 20).others[0]
    assert block["sin"] > 0.2


def test_a_block_falls_off_a_platform_and_a_stack_stands_still():
    items = (item("Agent", (20, 2, 5)), item("Wall", (20, 6), (9, 2, 9)))
    play = Play(task(*items, item("LightBlock", (20, 2, 8), 1))).hold(FORWARD, 20).hold(IDLE, 60)
    assert play.others[0]["y"] == approx(0.4995)
    stack = Play(task(AGENT, *(item("LightBlock", (9, y, 9), 1) for y in range(4)))).hold(IDLE, 9)
    assert stack.others["y"] == approx(0.999 * (np.arange(4) + 0.5))
    assert not stack.others["is_awake"].any()


@pytest.mark.parametrize(("name", "side"), [("LBlock", 1), ("JBlock", -1), ("UBlock", 1)])
def test_tools_have_arms_that_drag_a_goal(name, side):
    # At 270 a tool's bar lies along z. The agent pushes its near end, and the arm follows.
    tool, ball = item(name, (20, 14), (5, 1, 10), 270), item("GoodGoal", (20 + 2 * side, 11), 1)
    play = Play(task(item("Agent", (20 + side, 5)), tool, ball)).hold(FORWARD, 25)
    assert play.sim.things["is_placed"].all() and play.others[0]["z"] > 12


def test_a_hollow_box_holds_a_goal():
    box, ball = item("HollowBox", (20, 9), 3), item("GoodGoal", (20, 4, 9), 1)
    ball, box = Play(task(AGENT, box, ball)).hold(IDLE, 30).hold(FORWARD, 30).others
    assert box["z"] > 12 and abs(ball["z"] - box["z"]) < 1 and ball["y"] < 1


def test_bouncing_goals_keep_their_speed_and_plain_ones_roll_to_a_stop():
    play = Play(task(AGENT, item("GoodGoalBounce", (30, 20), 1, 90)))
    assert play.hold(IDLE, 10).others[0]["x"] == approx(36)
    assert play.hold(IDLE, 30).others[0]["vx"] == approx(-10)
    ramp, ball = item("Ramp", (5, 10), (4, 3, 8)), item("GoodGoal", (5, 3, 8), 1)
    assert Play(task(AGENT, ramp, ball)).hold(IDLE, 300).others[0]["z"] == approx(39.5, abs=0.01)
