"""`tiltyard demo`."""

import argparse
import os
from pathlib import Path

from tiltyard.terminal import _flags as flags

TEMPLATES = Path(__file__).parents[1] / "demo"
AGENTS = ["heuristic", "random"]
PROBED = "detour.yaml"


def add_commands(commands: flags.Commands) -> None:
    demo = flags.add_command(
        commands,
        "demo",
        _demo,
        "do the main job on built-in templates and agents",
        "Expand the built-in templates, prove their tasks, play two agents on them "
        "and write the report. Then probe one agent for its weaknesses.",
    )
    flags.add_output(demo, "DIR", "the run's folder (tiltyard-demo)", default=Path("tiltyard-demo"))


def _demo(arguments: argparse.Namespace) -> int:
    from tiltyard.api._execute import execute_run
    from tiltyard.cli._main import main
    from tiltyard.evaluation._runs.request import Request
    from tiltyard.runtime._process import Child
    from tiltyard.terminal._summary import print_summary

    print(f"Templates: {TEMPLATES}\nThe first run also compiles the simulators.", flush=True)
    request = Request.read(flags.keywords(arguments) | {"sources": TEMPLATES, "agents": AGENTS})
    helper = Child(_compile_ahead) if (os.cpu_count() or 1) > 1 else None
    try:
        if status := print_summary(execute_run(request)):
            return status
    finally:
        if helper:
            helper.stop()
    print(f"\nWhen does heuristic fail on {PROBED}?", flush=True)
    output = f"--output={arguments.output / 'probe'}"
    return main(["probe", str(TEMPLATES / PROBED), "--agent", "heuristic", output])


def _compile_ahead() -> None:
    """Fill the kernel cache for the later worlds on another core, while the first one compiles."""
    from tiltyard.core._registry import load_world
    from tiltyard.tasks._sources import expand

    by_world = {task.world: task for _, task in expand([TEMPLATES], sample=1)}
    for name, task in list(by_world.items())[1:]:
        world = load_world(name)
        options = world.read_options({})
        env = world.make_env(task, options)
        env.reset(seed=0)
        env.step(env.action_space.sample())
        world.features(task, 0)
        world.draw(task, 0, options, world.solve(task, 0, options).solution or ())
