"""What every world promises, tried on the demo's templates."""

import pickle
from functools import cache
from pathlib import Path

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import tiltyard
import tiltyard.envs
from tiltyard.cli._demo import TEMPLATES
from tiltyard.core._registry import load_world
from tiltyard.core._source import Source

WORLDS = [name[9:-3].lower() for name in gymnasium.registry if name.startswith("tiltyard/")]
SEED = 3

pytestmark = pytest.mark.parametrize("name", WORLDS)


@cache
def samples():
    return tiltyard.load_tasks(TEMPLATES, sample=3)


def tasks_of(name):
    tasks = [task for task in samples() if task.world == name][:3]
    assert tasks, f"the demo has no {name} template"
    return tasks


def make(name, **keywords):
    return gymnasium.make(f"tiltyard/{name.title()}-v0", task=tasks_of(name), **keywords).unwrapped


@pytest.mark.filterwarnings("ignore:.*(infinity|normalized|unconventional shape)")
def test_the_environment_passes_gymnasiums_checks_and_renders(name):
    check_env(make(name), skip_render_check=True)
    env = make(name, render_mode="rgb_array")
    _, info = env.reset(seed=SEED)
    assert "template" in info["labels"]
    assert env.render().shape[2] == 3 and env.render().std() > 0


def test_a_written_task_reads_back_with_its_id(name):
    world = load_world(name)
    for task in tasks_of(name):
        source = Source(world.write(task), Path(f"copy{world.suffixes[0]}"))
        assert world.recognises(source)
        assert [copy.id for copy in world.read(source)] == [task.id]
        assert world.write(pickle.loads(pickle.dumps(task))) == source.text


def test_solutions_replay_also_from_a_copied_state(name):
    world, env, other = load_world(name), make(name), make(name)
    options = world.read_options({})
    assert world.read_options(options) == options
    verdicts = [(task, world.solve(task, SEED, options)) for task in tasks_of(name)]
    solved = [(task, verdict.solution) for task, verdict in verdicts if verdict.solution]
    assert solved
    for task, solution in solved:
        env.reset(seed=SEED, options={"task": task})
        half = len(solution) // 2
        for action in solution[:half]:
            env.step(action)
        other.set_state(pickle.loads(pickle.dumps(env.get_state())))
        for action in solution[half:]:
            result = env.step(action)
            assert data_equivalence(result, other.step(action), exact=True)
        assert result[4]["passed"]
        assert world.draw(task, SEED, options, solution).frame_count == len(solution) + 1
        assert world.features(task, SEED)
