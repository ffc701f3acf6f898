"""The four sensors, alone and steering a controller in a match."""

import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.contest._controllers.individual import Individual, Script
from tiltyard.contest._controllers.interface import (
    AGENT,
    NOTHING,
    OBJECT1,
    OBJECT3,
    OPPONENT,
    TEAMMATE,
    WALL,
)
from tiltyard.contest._games.config import load_config
from tiltyard.contest._games.geometry import gap
from tiltyard.contest._games.observer import AgentObserver
from tiltyard.contest._games.sensors import sense
from tiltyard.contest._matches.match import MatchSpec, draw_match
from tiltyard.contest._matches.pool import play_match
from tiltyard.runtime._user_files import Bundle

# Each turns until its sensor shows the target ahead, and then drives.
SEEKERS = b"""
import numpy as np

def steer(bearing):
    if bearing is None:
        return {"rotateDirection": 1}
    turn = 0 if abs(bearing) < 5 else 1 if bearing > 0 else 2
    return {"rotateDirection": turn, "moveForwardDirection": int(abs(bearing) < 20)}

def bearing_of(found, middle):
    return np.degrees(np.arctan2(*(np.mean(found, axis=0) - middle)[::-1])) if len(found) else None

def rays(seen):
    met = np.flatnonzero(seen["rays"][:, 2])
    return steer(np.mean((met + 1) // 2 * np.where(met % 2, -2, 2)) if len(met) else None)

def grid(seen):
    course = bearing_of(np.argwhere(seen["grid"][:, :, 2]), 20)
    heading = np.degrees(np.arctan2(seen["state"][3], seen["state"][2]))
    return steer(None if course is None else (course - heading + 180) % 360 - 180)

def camera(seen):
    is_green = (seen["camera"] == (0x2D, 0xA4, 0x4E)).all(axis=2)
    return steer(bearing_of(-np.argwhere(is_green), -31.5))

def vision(seen):
    targets = seen["vision"][seen["vision"][:, 0] == 3]
    return steer(targets[0, 3] if len(targets) else None)

def continuous(seen):
    targets = seen["vision"][seen["vision"][:, 0] == 3]
    return [0.7, targets[0, 3] / 30] if len(targets) else [0, 0.6]

def broken(seen):
    return [7, 7]

for seeker in (rays, grid, camera, vision):
    seeker.env_options = {"sensors": seeker.__name__}
continuous.env_options = {"sensors": "vision", "continuous": True}
"""
SEED = 5
FAR_SIGHTED = {"GridSizeX": 41, "GridSizeY": 41, "CenterOffsetX": -20, "CenterOffsetY": -20}
FAR_SIGHTED |= {"CameraSpan": 40, "VisionDistance": 30, "RayLength": 30, "RaysPerDirection": 35}
FAR_SIGHTED |= {"IgnoredTags": "Obstacle"}


def soccer(**changes):
    game = load_config("soccer", changes).start("1v1", 0)
    me = game.bodies[0]
    me.x, me.y = -2, 0
    return game


def observe(game, sensor):
    observer = AgentObserver(game, 0, {"sensors": sensor})
    sense(game.scene)
    observation = observer.observe()
    assert observation in observer.spaces()[0]
    return observation[sensor]


def seek(name):
    config = load_config("collector", FAR_SIGHTED | {"GameMode": 0, "SimulationSteps": 500})
    seeker = Individual(
        name, (Script("seekers.py", name, Bundle(files=((Path("seekers.py"), SEEKERS),))),)
    )
    return config, play_match(config, MatchSpec("Base", ((seeker,),), SEED), record=True)


@pytest.mark.parametrize("name", ["rays", "grid", "camera", "vision", "continuous"])
def test_each_sensor_and_continuous_actions_lead_to_the_target(name):
    config, result = seek(name)
    score = result.scores[0][0]
    assert (score.error, score.terms["TargetsAcquired"]) == (None, -50)
    replay = draw_match(config, "Base", SEED, result.actions)
    assert replay.frame_count == math.ceil(result.steps / 2) + 1
    assert replay.figures[-1].shapes[0].text == "targets: 1"


def test_an_action_outside_the_space_forfeits():
    score = seek("broken")[1].scores[0][0]
    assert "MultiDiscrete" in score.error
    assert score.value >= 1000


def test_rays_alternate_right_and_left_and_can_ignore_tags():
    game = soccer(RaysPerDirection=1, MaxRayDegrees=135, RayStartOffset=0)
    observe(game, "rays")
    readings = game.scene.readings
    assert list(readings.ray_tags[0]) == [OBJECT1, AGENT, WALL]
    assert readings.ray_relations[0, 1] == TEAMMATE
    assert readings.ray_fractions[0, 0] * 20 == pytest.approx(1.3, abs=0.02)
    game = soccer(IgnoredTags="object1")
    observe(game, "rays")
    assert game.scene.readings.ray_tags[0, 0] == OBJECT3


def test_collectors_rays_are_the_85_values_of_ml_agents():
    assert observe(load_config("collector").start("Base", 0), "rays").shape == (17, 5)


@given(st.integers(0, 2**31 - 1))
def test_a_ray_ends_at_its_first_contact(seed):
    game = load_config("collector").start("Base", seed)
    sense(game.scene)
    me, readings = game.bodies[0], game.scene.readings
    solids = game.bodies[2:]
    for ray in range(0, 17, 3):
        angle = math.radians(me.heading + (ray + 1) // 2 * (-8.75 if ray % 2 else 8.75))
        way = np.linspace(0, 15 * readings.ray_fractions[0, ray], 8)
        points = zip(me.x + way * math.cos(angle), me.y + way * math.sin(angle), strict=True)
        gaps = [min(gap(body, x, y) for body in solids) for x, y in points]
        assert min(gaps) > 0.5 - 1e-6
        if readings.ray_tags[0, ray] not in (NOTHING, OBJECT1):
            assert gaps[-1] == pytest.approx(0.5)


def test_the_grid_does_not_turn_and_can_be_fixed():
    game = soccer(DetectableTags="Object1")
    game.bodies[0].heading = 77
    assert np.argwhere(observe(game, "grid")[:, :, 0]).tolist() == [[4, 2]]
    fixed = soccer(DetectableTags="Object1", GridFixedX=0, GridFixedY=1)
    assert np.argwhere(observe(fixed, "grid")[:, :, 0]).tolist() == [[2, 1]]


def test_a_grey_camera_weighs_the_channels():
    colour = observe(soccer(CameraHeight=20), "camera")
    grey = observe(soccer(CameraHeight=20, CameraGrayscale=True), "camera")
    assert grey.shape == (20, 64, 1)
    assert grey[:, :, 0] == pytest.approx(colour @ [0.3, 0.59, 0.11], abs=0.51)


def test_vision_sees_through_things_and_scans_at_its_frequency():
    game = soccer(VisionAngle=12, VisionDistance=7, VisionScanFrequency=1)
    observer = AgentObserver(game, 0, {"sensors": "vision"})
    seen = observer.observe()["vision"]
    assert seen[:4, :2].tolist() == [[OBJECT1, 0], [AGENT, OPPONENT], [AGENT, OPPONENT], [-1, -1]]
    game.bodies[0].heading = 90
    for decision in range(1, 26):
        game.advance()
        assert (observer.observe()["vision"] == seen).all() == (decision < 25)
