"""The policy that is told only which cell to edit, and its teacher."""

import numpy as np
import pytest

import tiltyard
from tiltyard.builder._figures import random_alteration, random_figure, random_frame
from tiltyard.builder._policy import policy
from tiltyard.builder._policy.appo.teacher import mark_good_moves
from tiltyard.builder._policy.moves import (
    BACK,
    FORWARD,
    LEFT,
    MOVES,
    RIGHT,
    TURN_LEFT,
    TURN_RIGHT,
    to_actions,
)
from tiltyard.builder._policy.observations import observe_subtasks, to_rows
from tiltyard.builder._policy.policy import play_build, shipped_policy, summarise
from tiltyard.builder._policy.stances import COSTS, find_stances
from tiltyard.worlds.voxel._grid import empty_grid, grid_index, to_grid
from tiltyard.worlds.voxel._rules.commands import WALKING
from tiltyard.worlds.voxel._rules.navigation import ROUTES, is_cut_off
from tiltyard.worlds.voxel._rules.rules import step_worlds
from tiltyard.worlds.voxel._rules.state import new_world
from tiltyard.worlds.voxel._subtasks import REMOVE, Subtask, plan_subtasks

ARCH = to_grid([[x, y, 2, 3] for x in (1, 3) for y in (-1, 0, 1)] + [[2, 2, 2, 6]])


def test_the_shipped_policy_builds_and_alters_unseen_figures():
    random = np.random.default_rng(2026)
    tasks = [(empty_grid(), draw(random)) for draw in (random_figure, random_frame) * 2]
    tasks += [(figure, random_alteration(figure, random)) for _, figure in tasks]
    total = summarise(play_build(shipped_policy("unaided"), *task, seed=0) for task in tasks)
    assert total["exact"] == 8
    assert total["floor_done"] + total["raised_done"] > 0.95 * (total["floor"] + total["raised"])


def test_it_builds_from_an_instruction():
    row = tiltyard.build_structure("build a tower of 3 red blocks in the middle", builder="unaided")
    assert row["complete"] and len(row["blocks"]) == 3


def test_its_actions_do_not_depend_on_the_planners_spot_or_aim(monkeypatch):
    def actions(name):
        played = []

        def recorded(*arguments):
            played.append(to_actions(*arguments))
            return played[-1]

        monkeypatch.setattr(policy, "to_actions", recorded)
        play_build(shipped_policy(name), empty_grid(), ARCH, seed=0)
        return np.concatenate(played).tolist()

    def misleading(*task, **settings):
        plan = plan_subtasks(*task, **settings)
        wrong = [each._replace(spot=(-6, -1, -6), aim=(-5.0, 3.0, 4.0)) for each in plan.subtasks]
        return plan._replace(subtasks=wrong)

    monkeypatch.setattr(policy, "MAX_FAILURES", 1)
    unaided, aided = actions("unaided"), actions("appo")
    monkeypatch.setattr(policy, "plan_subtasks", misleading)
    assert actions("unaided") == unaided and len(unaided) > 100
    assert actions("appo") != aided


@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize("turns", range(4))
def test_a_turned_or_mirrored_world_gets_the_matching_moves(turns, mirror):
    def scores(turns, mirror):
        def moved(x, y, z):
            x *= mirror
            for _ in range(turns):
                x, z = -z, x
            return x, y, z

        grid = to_grid([[*moved(*cell), 1] for cell in [(1, -1, 2), (2, 0, -1), (3, 1, 1)]])
        pose = *moved(1.75, -0.25, 0.125), -20, (mirror * 70 + 90 * turns) % 360
        subtasks = to_rows([Subtask(*moved(1, 0, 2), 1, (0, 0, 0), (0, 0, 0))])
        worlds, rises = new_world(grid, grid, pose=pose), np.zeros(1, np.float32)
        seen = observe_subtasks("unaided", worlds, subtasks, rises)
        return shipped_policy("unaided").logits(seen, is_first=True)

    expected = scores(0, 1)
    if mirror < 0:
        sideways = [LEFT, RIGHT, TURN_LEFT, TURN_RIGHT]
        expected[sideways] = expected[[RIGHT, LEFT, TURN_RIGHT, TURN_LEFT]]
    np.testing.assert_allclose(scores(turns, mirror), expected, atol=1e-3)
    assert expected[FORWARD] != expected[BACK]


def test_any_of_the_teachers_moves_lead_to_the_edit():
    random = np.random.default_rng(1)
    for figure in (random_figure(random), random_frame(random)):
        worlds, costs, routes = (
            new_world(empty_grid(), figure),
            np.zeros(1, COSTS),
            np.zeros(1, ROUTES),
        )
        for subtask in plan_subtasks(empty_grid(), figure).subtasks:
            rows, wanted = to_rows([subtask]), worlds["grid"][0].copy()
            wanted[grid_index(*subtask[:3])] = max(subtask.colour, 0)
            find_stances(worlds[0], subtask[:3], subtask.colour != REMOVE, costs[0], routes[0])
            for _ in range(150):
                good = np.zeros((1, MOVES), bool)
                mark_good_moves(worlds, rows, costs, routes, good)
                move = random.choice(np.flatnonzero(good), 1)
                step_worlds(worlds, WALKING.take(to_actions(move, rows["colour"])))
                if worlds["has_edited"][0]:
                    break
            assert np.array_equal(worlds["grid"][0], wanted)


@pytest.mark.parametrize(("feet", "is_lost"), [(-1, True), (5, False)])
def test_a_subtask_is_lost_where_no_spot_for_it_is_in_reach(feet, is_lost):
    tower = to_grid([[0, y, 0, 1] for y in range(-1, 5)])
    worlds = new_world(tower, tower, pose=(int(feet < 0), feet + 0.75, 0, 0, 0))
    costs, routes = np.zeros(1, COSTS), np.zeros(1, ROUTES)
    find_stances(worlds[0], (0, 5, 0), True, costs[0], routes[0])
    assert is_cut_off(worlds[0], routes[0]) == is_lost
