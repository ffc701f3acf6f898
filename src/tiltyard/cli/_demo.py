"""`tiltyard demo`."""

import argparse
import os
from pathlib import Path

from tiltyard.terminal import _flags as flags

TEMPLATES = Path(__file__).parents[1] / "demo"
WORLDS = ("arena", "household", "mario", "voxel", "zelda")
SETTINGS = {
    "agents": ["heuristic", "random"],
    "difficulty": "1,3,6,10",
    "sample": 4,
    "env": {"mario.seconds": 60},  # or a stuck agent would take most of the demo's time
}
PROBED = "preference.yaml"


def add_commands(commands: flags.Commands) -> None:
    demo = flags.add_command(
        commands,
        "demo",
        _demo,
        "do the main job on built-in families and agents",
        "Draw tasks of every family, prove them, play two agents on them and write the report. "
        "Then probe a trained network for its weaknesses on a template.",
    )
    flags.add_output(demo, "DIR", "the run's folder (tiltyard-demo)", default=Path("tiltyard-demo"))


def _demo(arguments: argparse.Namespace) -> int:
    from tiltyard.api._execute import execute_run
    from tiltyard.cli._main import main
    from tiltyard.evaluation._runs.request import Request
    from tiltyard.runtime._process import Child
    from tiltyard.tasks._families import named_families
    from tiltyard.terminal._summary import print_summary

    print("Playing every family. The first run also compiles the simulators.", flush=True)
    helper = Child(_compile_ahead) if (os.cpu_count() or 1) > 1 else None
    try:
        sources = [family for world in WORLDS for family in named_families(f"{world}:all")]
        request = Request.read(flags.keywords(arguments) | SETTINGS | {"sources": sources})
        if status := print_summary(execute_run(request)):
            return status
    finally:
        if helper:
            helper.stop()
    print(
        f"\nWhen does the trained network `learned` fail on the template {TEMPLATES / PROBED}?",
        flush=True,
    )
    output = f"--output={arguments.output / 'probe'}"
    return main(["probe", str(TEMPLATES / PROBED), "--agent", "learned", "--budget=300", output])


def _compile_ahead() -> None:
    """Fill the kernel cache for the later worlds on another core, while the first one compiles."""
    from tiltyard.core._registry import load_world
    from tiltyard.tasks._sources import expand

    for _, task in expand([f"{name}:all" for name in WORLDS[1:]], sample=1):
        world = load_world(task.world)
        options = world.read_options({})
        env = world.make_env(task, options)
        env.reset(seed=0)
        env.step(env.action_space.sample())
        world.features(task, 0)
        world.draw(task, 0, options, world.solve(task, 0, options).solution or ())
