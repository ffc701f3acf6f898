"""Reading, solving and playing Mario levels in tests."""

from pathlib import Path

from tiltyard.core._registry import load_world
from tiltyard.core._source import Source

WORLD = load_world("mario")


def read(text, name="level.txt"):
    [task] = WORLD.read(Source(text, Path(name)))
    return task


def solve(task, budget=None, **options):
    return WORLD.solve(task, 0, WORLD.read_options(options), budget)


def make_env(task, **options):
    return WORLD.make_env(task, WORLD.read_options(options))


def play(task, choose, **options):
    """Return whether `choose(env, observation)` passes, and its reward."""
    env = make_env(task, **options)
    observation, info = env.reset(seed=0)
    total = 0
    while "passed" not in info:
        observation, reward, _, _, info = env.step(choose(env, observation))
        total += reward
    return info["passed"], total
