import math

import numpy as np
import pytest
from arenas import (
    AGENT,
    FORWARD,
    GOAL,
    IDLE,
    WORLD,
    Play,
    arena,
    config,
    item,
    lint,
    read,
    ring,
    solve,
    task,
)
from pytest import approx

from tiltyard.core._drawing import Text
from tiltyard.core._picture import render
from tiltyard.worlds.arena._rules.constants import Tag

OPTIONS = WORLD.read_options({})
LANDING_STEPS = 100
RED = "[!RGB {r: 255, g: 0, b: 0}]"
TINY_RAMP = (0.5, 0.1, 0.5)
POST = item("Wall", (20, 20), (4, 3, 4))
MOAT = item("DeathZone", (20, 20), (40, 0.5, 8))
PLATFORM = [item("Wall", (20, 27), (8, 3, 8)), item("GoodGoal", (20, 3, 28), 1)]


def tripped(at=(20, 15), size=(4, 10, 0.1), turn=0):
    """A wall on a tiny ramp, which falls the way that both face."""
    wall = item("Wall", (at[0], 0.1, at[1]), size, turn, colors=RED)
    return [item("Ramp", at, TINY_RAMP, turn, colors=RED), wall]


def landed(*items, **options):
    return Play(task(item("Agent", (2, 2)), *items), **options).hold(IDLE, LANDING_STEPS)


def fallen(play):
    return play.sim.parts[play.sim.parts["topples"]]


def toppling_lines(played):
    return [line for line, message in lint(played) if "topple" in message]


@pytest.mark.parametrize(
    ("items", "topples"),
    [
        (tripped(), True),
        ([item("CylinderTunnel", (20, 20), 5), item("Wall", (20, 3, 20), 1)], True),
        ([POST, item("Wall", (22.1, 3, 20), 2)], True),
        ([POST, item("Ramp", (22.1, 3, 20), 2)], True),
        ([POST, item("Wall", (22.03, 3, 20), 2)], False),  # within the margin
        ([POST, item("Wall", (20, 9, 20), (9, 1, 9), 30)], False),
        ([item("LightBlock", (20, 20), 2), item("Wall", (21.5, 2, 20), 2)], True),
        # Between two posts: level, as a rail, and beside the line that joins them.
        ([POST, item("Wall", (30, 20), (1, 3, 1)), item("Wall", (25, 3, 20), (12, 1, 1))], False),
        ([POST, item("Wall", (30, 20), (1, 2, 1)), item("Wall", (25, 3, 20), (12, 1, 1))], False),
        ([POST, item("Wall", (30, 20), (1, 3, 1)), item("Wall", (25, 3, 22), (12, 1, 6))], True),
        ([POST, item("Ramp", (24, 20), 3), item("Wall", (21, 3, 20), (8, 1, 4))], False),
    ],
)
def test_lint_names_the_walls_that_lack_a_steady_support(items, topples):
    assert toppling_lines(task(AGENT, GOAL, *items)) == [8 + len(items)] * topples


def test_of_the_real_configs_only_one_competition_task_topples(real_configs):
    found = {
        name
        for name, row in real_configs.items()
        if name.startswith("competition/")
        and Play(read(row["yaml"])[0]).sim.things["topples"].any()
    }
    assert found == {f"competition/08-30-0{variant}" for variant in "123"}
    assert {solve(read(real_configs[name]["yaml"])[0]).kind for name in found} == {"solvable"}


@pytest.mark.parametrize("turn", [0, 90, 180, 217])
def test_a_wall_falls_about_its_lower_edge_toward_the_ramps_low_end(turn):
    (wall,) = fallen(landed(*tripped((20, 20), (4, 8, 0.4), turn)))
    way = math.sin(math.radians(turn)), math.cos(math.radians(turn))
    assert (wall["x"], wall["z"]) == approx((20 + 4.2 * way[0], 20 + 4.2 * way[1]), abs=0.1)
    assert (wall["min_y"], wall["max_y"]) == approx((0, 0.4), abs=0.02)


def test_a_fall_gains_the_speed_that_gravity_gives_a_hinged_rod():
    play = Play(task(AGENT, *tripped()), decisionPeriod=1)
    angles = [math.acos(min(1, fallen(play.do(IDLE))[0]["y"] / 5.05)) for _ in range(260)]
    tick = np.searchsorted(angles, 1.0)
    speed = (angles[tick + 1] - angles[tick - 1]) / 0.04
    assert speed == approx(math.sqrt(3 * 9.81 / 10 * (1 - math.cos(angles[tick]))), rel=0.05)


def test_a_squat_wall_only_leans_and_an_overhang_tips_off_its_post():
    assert fallen(landed(*tripped(size=(3, 2, 2))))[0]["y"] == approx(1.08, abs=0.03)
    (cube,) = fallen(landed(POST, item("Wall", (22.3, 3, 20), 2)))
    assert cube["min_x"] > 22 and cube["y"] == approx(1, abs=0.01)


def test_a_wall_comes_to_rest_on_a_platform_a_block_or_the_fence():
    (plank,) = fallen(landed(*tripped(), *PLATFORM))
    assert abs(plank["roll_sin"] / plank["roll_cos"]) == approx(3 / 8, abs=0.01)
    play = landed(*tripped(), item("LightBlock", (20, 22), 2))
    assert fallen(play)[0]["max_y"] == approx(10 * 2 / math.hypot(2, 6), abs=0.15)
    assert (play.others[0]["y"], play.others[0]["z"]) == approx((0.999, 22))
    (plank,) = fallen(landed(*tripped((20, 34))))
    assert (plank["max_z"], plank["max_y"]) == approx((40, 8), abs=0.15)


def test_what_stands_on_a_wall_comes_down_with_it():
    loads = [item("GoodGoal", (19, 6.1, 15), 1), item("Wall", (21, 6.1, 15), (1, 1, 0.4))]
    play = landed(*tripped(size=(4, 6, 0.5)), *loads, item("LightBlock", (20, 6.1, 15), 0.5))
    assert play.others["y"].max() < 1.1 and fallen(play)["max_y"].max() < 1.6


def test_a_goal_under_a_wall_is_not_lost_inside_it():
    played = task(AGENT, *tripped(size=(4, 8, 0.2)), item("GoodGoal", (20, 19), 1))
    assert Play(played).hold(IDLE, LANDING_STEPS).hold(FORWARD).info["passed"]


def test_a_wall_waits_for_an_agent_under_it_and_carries_one_on_it():
    play = Play(task(item("Agent", (20, 22), turn=90), *tripped())).hold(IDLE, LANDING_STEPS)
    assert play.position == approx((20, 0.49, 22), abs=0.02) and fallen(play)[0]["max_y"] > 1
    assert fallen(play.hold(FORWARD, 30))[0]["max_y"] < 0.2
    rider = item("Agent", (20.5, 3.3, 20))  # on the end that rises
    play = Play(task(rider, POST, item("Wall", (24, 3, 20), (10, 0.3, 2)))).hold(IDLE, 25)
    assert fallen(play)[0]["min_y"] < 0.1 and play.position[1] > 4


def test_rays_and_the_camera_see_a_goal_uncovered_and_a_goal_hidden():
    def sees_goal(play):
        red, green, _ = play.seen["camera"].reshape(-1, 3).T.astype(int)
        return bool(play.seen["rays"][Tag.GOOD_GOAL]), bool((green > 2 * red).any())

    goal, senses = item("GoodGoal", (20, 30), 3), {"useRayCasts": True, "useCamera": True}
    across = tripped((15, 7), (2, 10, 1), 90)
    play = Play(task(AGENT, *across, goal), **senses).hold(IDLE, 2)
    assert sees_goal(play) == (True, True)
    assert sees_goal(play.hold(IDLE, LANDING_STEPS)) == (False, False)
    play = Play(task(AGENT, *tripped(size=(6, 8, 0.1), turn=180), goal), **senses)
    assert sees_goal(play.hold(IDLE, 2)) == (False, False)
    assert sees_goal(play.hold(IDLE, LANDING_STEPS))[1] is True


def test_a_state_from_the_middle_of_a_fall_continues_alike():
    play = Play(task(AGENT, *tripped(), *PLATFORM), useRayCasts=True).hold(IDLE, 60)
    state, ends = play.env.get_state(), []
    for other in (play, Play(task(AGENT, GOAL), useRayCasts=True)):
        other.env.set_state(state)
        ends.append((other.hold(FORWARD, 25).position, other.seen["rays"].tolist()))
    assert ends[0] == ends[1]


@pytest.mark.parametrize(("turn", "appears"), [(0, True), (180, False)])
def test_a_wall_that_appears_later_has_fallen_but_never_onto_the_agent(turn, appears):
    ramp, wall = tripped(size=(4, 9, 0.3), turn=turn)
    zone = item("DataZone", (20, 8), (4, 2, 1), operations=f"[!toggleObject {{spawnable: {wall}}}]")
    play = Play(task(AGENT, ramp, zone)).hold(IDLE, LANDING_STEPS)
    assert not fallen(play)[0]["is_present"]
    (part,) = fallen(play.hold(FORWARD, 10))
    assert part["is_present"] == appears and part["y"] == approx(0.15, abs=0.02)


@pytest.mark.parametrize("scene", [[MOAT, GOAL], PLATFORM], ids=["bridge", "ramp"])
def test_the_prover_uses_a_fallen_wall(scene):
    ramp, wall = tripped()
    played = task(AGENT, *scene, ramp, wall, t=500)
    verdict = solve(played)
    assert verdict.kind == "solvable" and "topple" in verdict.reason
    assert Play(played).do(*verdict.solution).info["passed"]
    assert solve(task(AGENT, *scene, t=500), budget=20_000).kind == "impossible"


def test_the_prover_does_not_wait_when_there_is_no_time():
    played = task(AGENT, *tripped((10, 15)), item("GoodGoal", (20, 15), 1), mark=0.9, t=150)
    assert solve(played).kind == "solvable"


def test_no_bound_applies_where_a_wall_topples():
    shut = arena(AGENT, GOAL, *ring("Wall", 4))
    too_poor = task(AGENT, GOAL, *tripped(), mark=5)
    (chain,) = read(config(arena(AGENT, GOAL, *tripped((8, 8)), mergeNextArena="true"), shut))
    for played in (too_poor, chain, task(AGENT, GOAL, *ring("Wall", 4), *tripped((8, 8)))):
        verdict = solve(played, budget=2000)
        assert verdict.kind == "unknown" and "topple" in verdict.reason


def test_pictures_show_where_a_wall_will_lie_and_then_its_fall():
    def redness(drawing, frame, z):
        red, _, blue = render(drawing, frame=frame, size=412).getpixel((216, round(406 - 10 * z)))
        return red - blue

    played = task(AGENT, *tripped())
    drawing = WORLD.draw(played, 0, OPTIONS, [IDLE] * LANDING_STEPS)
    floor, outline = redness(drawing, 0, 27), redness(drawing, 0, 23)
    assert floor < outline < redness(drawing, LANDING_STEPS, 23)
    assert redness(drawing, 60, 16) > outline == redness(drawing, 60, 23)


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_a_fallen_walls_height_is_written_at_its_high_end(turn):
    east, north = round(math.sin(math.radians(turn))), round(math.cos(math.radians(turn)))
    post = item("Wall", (20 + 7 * east, 20 + 7 * north), (1, 2, 1))
    drawing = WORLD.draw(task(AGENT, *tripped((20, 20), turn=turn), post), 0, OPTIONS, [])
    (label,) = (shape for shape in drawing.background if isinstance(shape, Text))
    x, z = label.centre[0] - drawing.width / 2, drawing.height / 2 - label.centre[1]
    assert 7.5 < x * east + z * north < 9.5 and abs(x * north - z * east) < 2


def test_a_plank_that_is_yet_to_fall_hides_no_path():
    def blueness(*plank):
        drawing = WORLD.draw(task(AGENT, *PLATFORM, *plank), 0, OPTIONS, [FORWARD] * 20)
        red, _, blue = render(drawing, size=412).getpixel((206, 246))
        return blue - red

    assert blueness(item("Wall", (20, 3, 19), (4, 0.1, 10))) > blueness() / 3 > 20


@pytest.mark.parametrize(("thickness", "is_mounted"), [(0.1, True), (0.5, False)])
def test_an_overhang_tips_into_a_way_up_unless_its_end_is_too_high(thickness, is_mounted):
    plank = item("Wall", (20, 3, 19), (4, thickness, 10))
    play = Play(task(AGENT, *PLATFORM, plank)).hold(IDLE, LANDING_STEPS)
    assert (max(play.do(FORWARD).position[1] for _ in range(25)) > 2) == is_mounted


@pytest.mark.parametrize("seed", range(20))
def test_walls_that_fall_into_each_other_gain_no_height_and_stay_inside(seed):
    rng = np.random.default_rng(seed)
    corner, items = rng.uniform(4, 28, 2), []
    for _ in range(3):
        at, size = corner + rng.uniform(0, 8, 2), rng.uniform((1, 3, 0.1), (5, 10, 0.8))
        items += tripped(tuple(at.round(2).tolist()), tuple(size.tolist()), rng.integers(360))
    play = Play(task(item("Agent", (39, 39)), *items))
    before, after = fallen(play), fallen(play.hold(IDLE, 200))
    assert len(after) and (after["y"] < before["y"] + 0.05).all()
    assert min(after[key].min() for key in ("min_x", "min_y", "min_z")) > -0.02
    assert max(after["max_x"].max(), after["max_z"].max()) < 40.02
