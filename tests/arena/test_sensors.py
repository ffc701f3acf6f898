import numpy as np
import pytest
from arenas import AGENT, IDLE, Play, item, task
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from tiltyard.worlds.arena._rules.constants import Tag

GREEN, RED = "[!RGB {r: 0, g: 255, b: 0}]", "[!RGB {r: 255, g: 0, b: 0}]"


def rays(*items, agent=AGENT, **options):
    play = Play(task(agent, *items), useRayCasts=True, **options).hold(IDLE, 5)
    readings = play.seen["rays"].reshape(-1, 19)
    assert (readings[:, :18].sum(axis=1) == 1).all()
    return readings[:, :17].argmax(axis=1).tolist(), 200 * readings[:, -1]


def photo(*items, steps=1, settings=None, **options):
    play = Play(task(AGENT, *items, **settings or {}), useCamera=True, **options)
    return play.hold(IDLE, steps).seen["camera"].astype(int)


@pytest.mark.parametrize(
    ("name", "tag"),
    [
        ("Wall", Tag.IMMOVABLE),
        ("WallTransparent", Tag.IMMOVABLE),
        ("Ramp", Tag.IMMOVABLE),
        ("HeavyBlock", Tag.MOVABLE),
        ("HollowBox", Tag.HOLLOW_BOX),
        ("GoodGoal", Tag.GOOD_GOAL),
        ("GoodGoalMulti", Tag.GOOD_GOAL_MULTI),
        ("BadGoalMulti", Tag.BAD_GOAL_MULTI),
        ("DecoyGoalBounce", Tag.DECOY_GOAL_BOUNCE),
        ("DeathZone", Tag.DEATH_ZONE),
        ("HotZone", Tag.HOT_ZONE),
        ("SpawnerContainerShort", Tag.GOAL_SPAWNER),
        ("SpawnerButton", Tag.PILLAR_BUTTON),
        ("SignBoard", Tag.SIGN),
    ],
)
def test_rays_tell_what_they_meet(name, tag):
    assert rays(item(name, (20, 15), 2))[0] == [tag] + [Tag.ARENA] * 4


def test_rays_go_from_the_centre_outward_right_before_left():
    right, left = item("GoodGoal", (25, 13.66), 1), item("BadGoal", (11.34, 10), 1)
    tags, distances = rays(right, left)
    assert tags == [Tag.ARENA, Tag.GOOD_GOAL, Tag.ARENA, Tag.ARENA, Tag.BAD_GOAL]
    assert distances[[0, 1, 4]] == approx([34.5, 9, 9], abs=0.01)


def test_rays_pass_over_the_platform_and_stop_at_a_touched_wall():
    platforms = [item("Wall", (20, z), (9, 1, 10)) for z in (5, 15)]
    assert rays(*platforms, agent=item("Agent", (20, 1, 5)))[0][0] == Tag.ARENA
    play = Play(task(AGENT, item("Wall", (20, 7), (9, 3, 1))), useRayCasts=True).hold(3, 20)
    assert play.seen["rays"][Tag.IMMOVABLE] == 1 and play.seen["rays"][18] < 1e-6


@given(st.floats(17, 23), st.floats(9, 12), st.floats(0, 360), st.floats(0.1, 1), st.floats(0.1, 4))
def test_rays_stop_where_a_marching_sphere_would(x, z, turn, height, width):
    _, distances = rays(item("Wall", (x, z), (width, height, 3), turn), raysPerSide=4)
    steps = np.arange(0, 12, 0.002)
    for degrees, distance in zip([0, 15, -15, 30, -30], distances, strict=False):
        east = 20 + steps * np.sin(np.radians(degrees)) - x
        north = 5 + steps * np.cos(np.radians(degrees)) - z
        cos, sin = np.cos(np.radians(turn)), np.sin(np.radians(turn))
        local = [east * cos - north * sin, east * 0 + 0.5, east * sin + north * cos]
        halves = 0.999 * np.array([width / 2, height, 1.5])
        gaps = np.linalg.norm(np.maximum(np.abs(local).T - halves, 0), axis=1)
        if gaps.min() < 0.499:
            assert distance == approx(steps[np.argmax(gaps < 0.5)], abs=0.003)
        elif gaps.min() > 0.501:
            assert distance > 12


def test_the_camera_has_the_size_and_channels_asked_for():
    assert photo().shape == (84, 84, 3)
    colour, grey = photo(resolution=4), photo(resolution=4, grayscale=True)
    assert grey[..., 0] == approx(colour @ [0.299, 0.587, 0.114], abs=1.01)


def test_the_field_of_view_is_100_degrees():
    image = photo(item("Wall", (22.5, 10.05), (5, 9, 0.1), colors=GREEN), resolution=200)
    columns = np.flatnonzero(image[100, :, 0] == 0)
    assert (columns.min(), columns.max()) == approx(
        (100, 100 + 100 / np.tan(np.radians(50))), abs=1
    )


def test_walls_hide_a_goal_and_glass_tints_it():
    goal = item("GoodGoal", (20, 15), 3, colors=RED)
    bare, hidden, tinted = (
        photo(goal, *(item(name, (20, 10), (4, 4, 1), colors=GREEN) for name in names))[38, 42]
        for names in ([], ["Wall"], ["WallTransparent"])
    )
    assert bare[1] == 0 and hidden[0] == 0
    assert tinted[0] > 2 * tinted[1] > 0


@pytest.mark.parametrize("name", ["Ramp", "CylinderTunnel", "UBlock", "SpawnerTree", "DeathZone"])
def test_every_shape_is_seen_where_it_stands(name):
    rows, columns = np.nonzero((photo(item(name, (26, 14), 3)) != photo()).any(axis=2))
    assert len(rows) > 5 and columns.min() > 42


def test_a_hidden_zone_is_not_seen():
    def seen(shown):
        return (photo(item("DataZone", (20, 9), 3, zoneVisibility=shown)) != photo()).any()

    assert seen(True) and not seen(False)


def test_signs_show_their_symbol_from_both_sides():
    def sign(symbol, turn):
        return photo(item("SignBoard", (20, 7.5), turn=turn, symbolNames=[symbol]))[36, :, 0]

    for turn in (90, 270):
        row = sign("10", turn)
        assert row[32] > 100 > row[52]
    assert (sign("left-arrow", 90) != sign("circle", 90)).any()


@pytest.mark.parametrize(
    ("blackouts", "lit"), [([3, 6], [1, 0, 0, 1, 1]), ([-3], [1, 0, 0, 1, 0])], ids=str
)
def test_blackouts_darken_the_camera(blackouts, lit):
    images = [photo(steps=n, settings={"blackouts": blackouts}) for n in (4, 5, 9, 10, 15)]
    assert [image.any() for image in images] == lit
