"""The game's physics, environment and agent."""

import gzip
import json
from collections import Counter

import gymnasium
import numpy as np
import pytest
from mario_levels import WORLD, make_env, play, read, solve

import tiltyard
import tiltyard.envs
from tiltyard.cli._demo import TEMPLATES
from tiltyard.core._errors import InputError
from tiltyard.worlds.mario._agents import HeuristicAgent
from tiltyard.worlds.mario._game import observation as seen
from tiltyard.worlds.mario._game.level import GOOMBA, SPINY
from tiltyard.worlds.mario._game.state import DOWN, JUMP, LEFT, RIGHT, RUN
from tiltyard.worlds.mario._game.ticks import start_game
from tiltyard.worlds.mario._options import MODES

FLAT = "M" + "-" * 38 + "F\n" + "X" * 40


def level(*rows):
    """The rows stand under sky, on a floor."""
    width = len(rows[0])
    return read("\n".join(["# alphabet: framework", *["-" * width] * 6, *rows, "X" * width]))


def recordings(shared, name):
    with gzip.open(shared / "levels" / "physics" / f"{name}.jsonl.gz") as lines:
        return [json.loads(line) for line in lines]


def steps(task, actions, **options):
    env = make_env(task, **options)
    env.reset()
    results = []
    for action in actions:
        results.append(env.step(action))
        if "passed" in results[-1][4]:
            break
    return results


def test_the_frameworks_traces_match_exactly(shared):
    traces = recordings(shared, "traces")
    assert len(traces) == 102
    for trace in traces:
        task = read(f"# alphabet: framework\n{trace['level']}")
        options = WORLD.read_options({"mode": MODES[trace["mode"]], "seconds": trace["seconds"]})
        headers, bodies, _ = start_game(task.content.game_level, options).play(trace["actions"])
        frames = np.split(bodies, np.cumsum(headers["count"])[:-1])
        for tick, (header, frame, state) in enumerate(
            zip(headers, frames, trace["states"], strict=True)
        ):
            *motion, mode, status, grounded, coins, lives, others = state
            ours = [*frame[0][["x", "y", "vx", "vy"]].tolist(), frame[0]["grounded"]]
            ours += header[["mode", "status", "coins", "lives"]].tolist()
            ours += np.ravel(frame[:0:-1][["kind", "x", "y"]].tolist()).tolist()
            theirs = [*motion, grounded, mode, status, coins, lives, *np.ravel(others)]
            assert ours == np.float32(theirs).tolist(), (trace["name"], tick)


def test_the_frameworks_wins_replay(shared):
    wins = [row for row in recordings(shared, "wins") if row["actions"]]
    assert len(wins) == 33
    for row in wins:
        [task] = tiltyard.load_tasks(shared / "levels" / row["file"])
        results = steps(task, row["actions"])
        assert results[-1][4]["passed"], row["file"]
        assert sum(result[1] for result in results) == pytest.approx(1)


@pytest.mark.parametrize(("action", "top_speed"), [(RIGHT, 5.45), (RIGHT | RUN, 10.91)])
def test_top_speeds(action, top_speed):
    *_, before, after = steps(read(FLAT), [action] * 55)
    assert after[4]["x"] - before[4]["x"] == pytest.approx(top_speed, abs=0.03)


def test_a_held_jump_is_higher_and_needs_the_button_released():
    def rise(actions):
        ys = [result[4]["y"] for result in steps(read(FLAT), [0, 0, *actions])]
        return ys[0] - min(ys), ys[0] - ys[-1]

    assert rise([JUMP] * 40) == (pytest.approx(66.5), 0)
    assert 16 < rise([JUMP, *[0] * 20])[0] < 48


@pytest.mark.parametrize(("enemy", "survives"), [("g", True), ("r", True), ("y", False)])
def test_falling_on_an_enemy(enemy, survives):
    task = level("-M---F", "------", f"X{enemy}X---")
    assert ("passed" not in steps(task, [0] * 12)[-1][4]) == survives


def test_a_wound_costs_a_mode_and_ends_a_small_mario():
    task = level("M--g-------F")
    assert steps(task, [0] * 40)[-1][2:4] == (True, False)
    mario = steps(task, [0] * 40, mode="fire")[-1][0]["mario"]
    assert (mario[seen.IS_LARGE], mario[seen.HAS_FIRE]) == (1, 0)
    assert steps(task, [RUN, *[0] * 40], mode="fire")[-1][0]["mario"][seen.HAS_FIRE]


@pytest.mark.parametrize(
    ("block", "mode", "coins", "planes"),
    [
        ("!", "small", 1, [seen.SOLID]),
        ("2", "small", 1, [seen.SOLID]),
        ("o", "small", 1, []),
        ("%", "small", 0, [seen.LEDGE]),
        ("S", "small", 0, [seen.SOLID, seen.BRICK]),
        ("S", "large", 0, []),
    ],
)
def test_jumping_at_a_tile(block, mode, coins, planes):
    task = level(f"-{block}--", "----", "----", "-M-F")
    observation, *_, info = steps(task, [0, 0, *[JUMP] * 25], mode=mode)[-1]
    row = seen.CENTRE + 6 - int(info["y"] // 16)
    assert info["coins"] == coins
    assert observation["grid"][:, row, seen.CENTRE].nonzero()[0].tolist() == planes


def test_the_first_observation():
    env = make_env(level("--1-o-------", "-M--y-g----F"))
    observation, info = env.reset()
    assert (info["x"], info["y"], info["column"]) == (24, 16 * 7 + 15, 2)
    assert observation in env.observation_space
    above = np.argwhere(observation["grid"][:, : seen.CENTRE + 1]).tolist()
    assert above == [[seen.COIN, 7, 11], [seen.STOMPABLE, 8, 13], [seen.SPIKY, 8, 11]]
    assert observation["grid"][seen.SOLID, seen.CENTRE + 1].all()
    assert observation["enemy_kinds"].tolist()[:3] == [SPINY, GOOMBA, 0]
    assert observation["enemies"][0].tolist() == [(48 - 1.75) / 256, 0]


@pytest.mark.parametrize(("options", "count"), [({"seconds": 3}, 99), ({"max_steps": 7}, 7)])
def test_time_runs_out(options, count):
    results = steps(read(FLAT), [0] * 200, **options)
    assert len(results) == count and results[-1][2:4] == (False, True)


@pytest.mark.parametrize("options", [{"view_radius": 3}, {"physics": "tiles", "mode": "fire"}])
def test_an_option_of_the_other_physics_is_refused(options):
    with pytest.raises(InputError, match="is an option of physics="):
        WORLD.read_options(options)


def test_each_id_has_its_physics():
    sizes = [gymnasium.make(f"tiltyard/Mario-v{n}", task=read(FLAT)).action_space.n for n in (0, 1)]
    assert sizes == [3, 32]


def test_a_vector_environment_plays_as_single_ones_do():
    tasks = [level("M-k--G-@--TT-B--F"), read(FLAT, "flat.txt")]
    actions = np.random.default_rng(0).choice([RIGHT, RIGHT | JUMP, RUN, LEFT], (20, 2))
    envs = gymnasium.make_vec("tiltyard/Mario-v1", 2, task=tasks, mode="fire")
    names = envs.reset(seed=1)[1]["task"]
    observations = [envs.step(row)[0] for row in actions]
    for slot, name in enumerate(names):
        [task] = [task for task in tasks if task.name == name]
        alone = steps(task, actions[:, slot], mode="fire")
        for batch, (observation, *_) in zip(observations, alone, strict=False):
            assert all(np.array_equal(batch[key][slot], own) for key, own in observation.items())


def test_keys_act_in_real_time():
    env = make_env(read(FLAT))
    env.reset()
    keys = (), {"right", "shift", "space"}, {"left", "x", "shift"}, {"down"}
    assert [env.action_for(own) for own in keys] == [0, RIGHT | RUN | JUMP, LEFT | RUN, DOWN]
    assert env.view(64).shape == (64, 64, 3)


def test_the_demo_has_passes_failures_and_impossible_tasks():
    agent, outcomes = HeuristicAgent(None, None), Counter()
    for task in tiltyard.load_tasks(TEMPLATES / "gaps.yaml"):
        assert not WORLD.lint(task, 0, WORLD.read_options({}))
        passed, _ = play(task, lambda _, observation: agent.act(observation))
        outcomes[solve(task).kind, passed] += 1
    assert outcomes == {("solvable", True): 8, ("solvable", False): 2, ("impossible", False): 8}


def test_a_replay_shows_the_enemies_that_move():
    task = level("M--------g---F")
    drawing = WORLD.draw(task, 0, WORLD.read_options({}), [0] * 10)
    [goomba] = [figure for figure in drawing.figures if not figure.is_player]
    assert goomba.poses[0].x - goomba.poses[10].x == pytest.approx(10 * 1.75 / 16)
