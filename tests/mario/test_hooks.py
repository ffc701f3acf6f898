"""Solving from a state, endings, and what an audit asks of Mario."""

import numpy as np
import pytest
from mario_levels import WORLD, make_env, play, read, solve

from tiltyard.worlds.mario._game.state import JUMP, RIGHT, RUN
from tiltyard.worlds.mario._tile_model import rules as tiles

PHYSICS = ["game", "tiles"]
GO = {"game": RIGHT | RUN, "tiles": tiles.RIGHT}


def level(*rows):
    sky = ["-" * len(rows[0])] * 7
    return read("\n".join(["# alphabet: framework", *sky, *rows]))


PIT = level("-M------------------F-", "XXXXXXXXXX----XXXXXXXX", "XXXXXXXXXX----XXXXXXXX")
WELL = level("-M--------------F-", *["XXXXXXXX----XXXXXX"] * 7, "X" * 18)


def solve_from(task, actions, **options):
    return WORLD.solve_from(task, 0, WORLD.read_options(options), actions)


def passes(task, actions, **options):
    rest = iter(actions)
    return play(task, lambda *_: next(rest), **options)[0]


def fail(task, action, **options):
    """Hold an action until the episode is lost, and return the actions and the ending."""
    sim, actions = WORLD.make_sim(1, WORLD.read_options(options)), []
    sim.load(0, task, 0)
    while True:
        steps = sim.step(np.array([action]))
        actions.append(action)
        if steps.terminated[0] or steps.truncated[0]:
            assert not steps.passed[0]
            return actions, sim.ending(0)


@pytest.mark.parametrize("physics", PHYSICS)
def test_a_fall_is_winnable_up_to_a_step_and_lost_before_it_ends(physics):
    actions, ending = fail(PIT, GO[physics], physics=physics)
    assert (str(ending), ending.is_fatal) == ("fell in a pit", True)
    verdicts = [solve_from(PIT, actions[:k], physics=physics) for k in range(len(actions) + 1)]
    kinds = [verdict.kind for verdict in verdicts]
    winnable = kinds.count("solvable")
    assert verdicts[0] == solve(PIT, physics=physics)
    assert kinds == sorted(kinds, key=["solvable", "unknown", "impossible"].index)
    assert kinds.count("unknown") <= (2 if physics == "game" else 0)
    assert kinds[-2:] == ["impossible"] * 2
    for k in 1, winnable - 1:
        assert passes(PIT, [*actions[:k], *verdicts[k].solution], physics=physics)


@pytest.mark.parametrize("physics", PHYSICS)
def test_a_won_episode_needs_no_more_actions(physics):
    solution = solve(PIT, physics=physics).solution
    assert solve_from(PIT, solution, physics=physics).solution == ()
    assert solve_from(PIT, solution, physics=physics, max_steps=len(solution)).solution == ()
    assert solve_from(PIT, solution, physics=physics, max_steps=5).kind == "impossible"


def test_waiting_uses_up_the_time():
    assert solve_from(PIT, [0] * 40, seconds=3).kind == "solvable"
    assert "the clock allows 9" in solve_from(PIT, [0] * 89, seconds=3).reason
    options = {"physics": "tiles", "max_steps": len(solve(PIT, physics="tiles").solution) + 2}
    pacing = [tiles.LEFT, tiles.RIGHT, tiles.LEFT]
    assert solve_from(PIT, pacing[:2], **options).spare == {"steps": 0}
    assert solve_from(PIT, pacing, **options).kind == "impossible"


@pytest.mark.parametrize(
    ("letter", "name"), [("g", "goomba"), ("k", "green koopa"), ("r", "red koopa"), ("y", "spiny")]
)
def test_the_ending_names_the_enemy(letter, name):
    task = level(f"-M-----{letter}----F", "X" * 13)
    actions, ending = fail(task, RIGHT)
    assert (str(ending), ending.is_fatal) == (f"hit by a {name}", True)
    assert name in solve_from(task, actions).reason


@pytest.mark.parametrize("physics", PHYSICS)
def test_a_timeout_is_fatal_only_in_a_trap(physics):
    options = {"physics": physics, "max_steps": 90}
    _, ending = fail(WELL, GO[physics], **options)
    assert (str(ending), ending.is_fatal) == ("trapped with no way to the exit", True)
    too_high = level(*["-----X--"] * 6, "-M---X-F", "X" * 8)
    for task in level("-M---X-F", "X" * 8), too_high:
        _, ending = fail(task, GO[physics], **options)
        assert (str(ending), ending.is_fatal) == ("out of time", False)


def without(task, **options):
    found = WORLD.ablations(task, 0, WORLD.read_options(options))
    return {each.what: WORLD.solve(each.task, 0, each.options).kind for each in found}


def test_ablations_tell_what_a_level_needs():
    wide = level("-M" + "-" * 26 + "F", "X" * 14 + "-" * 9 + "X" * 6)
    assert without(PIT) == {"jumping": "impossible", "running": "solvable"}
    assert without(PIT, physics="tiles") == {"jumping": "impossible"}
    assert solve(wide).kind == "solvable" and without(wide)["running"] == "impossible"
    roofed = level(*["-----X--"] * 3, "SSSSSX--", *["-----X--"] * 2, "-M---X-F", "X" * 8)
    assert without(roofed, mode="large")["power-ups"] == "impossible"


@pytest.mark.parametrize("physics", PHYSICS)
def test_the_simulation_enforces_that_there_is_no_jumping(physics):
    solution = solve(PIT, physics=physics).solution
    assert not passes(PIT, [*solution, *[GO[physics]] * 99], physics=physics, jumping=False)


def test_without_running_mario_walks_and_without_power_ups_he_gets_a_coin():
    def after(task, actions, **options):
        env = make_env(task, **options)
        env.reset(seed=0)
        return [env.step(action) for action in actions][-1]

    assert after(PIT, [RIGHT | RUN] * 9, running=False)[4] == after(PIT, [RIGHT] * 9)[4]
    block = level("-@------", "--------", "-M-----F", "X" * 8)
    for is_allowed in True, False:
        observation, *_, info = after(block, [0, 0, *[JUMP] * 9], power_ups=is_allowed)
        assert (observation["grid"][8].any(), info["coins"]) == (is_allowed, not is_allowed)


def test_only_a_restriction_changes_the_instance_key():
    def key(**options):
        return WORLD.instance_key(PIT, 0, WORLD.read_options(options))

    assert key() == f"{PIT.id}-default-small-200"
    assert len({key(), key(running=False), key(jumping=False), key(power_ups=False)}) == 4
    stored = {"physics": "game", "max_steps": None, "mode": "small", "seconds": 200}
    assert WORLD.solve(PIT, 0, stored) == solve(PIT)


def test_touched_lists_what_was_used_in_order():
    options = WORLD.read_options({})
    assert WORLD.touched(PIT, 0, options, [RIGHT] * 5) == []
    assert WORLD.touched(PIT, 0, options, [0, 0, JUMP, RIGHT | RUN]) == ["jumping", "running"]
    task = level("-M---g----F", "X" * 11)
    assert WORLD.touched(task, 0, options, fail(task, RIGHT)[0]) == ["an enemy"]
