"""`tiltyard demo`."""

import argparse
from pathlib import Path

from tiltyard.cli._options import Commands
from tiltyard.cli._run import DEFAULT_TIMEOUT_S

TEMPLATES = Path(__file__).parents[1] / "demo"
EPISODES = 2


def add_commands(commands: Commands) -> None:
    demo = commands.add_parser(
        "demo",
        help="do the main job on built-in templates and agents",
        description="Expand the built-in templates, prove their tasks, play two agents on them "
        "and write the report.",
    )
    demo.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("tiltyard-demo"),
        metavar="DIR",
        help="the run's folder (tiltyard-demo)",
    )
    demo.set_defaults(handler=_demo)


def _demo(arguments: argparse.Namespace) -> int:
    from tiltyard.cli._progress import run_and_show
    from tiltyard.evaluation._request import RunRequest

    print(f"Templates: {TEMPLATES}\nThe first run also compiles the simulator.", flush=True)
    request = RunRequest(
        sources=[TEMPLATES],
        agents=["heuristic", "random"],
        folder=arguments.output,
        episodes=EPISODES,
        timeout_s=DEFAULT_TIMEOUT_S,
        command=arguments.command_line,
    )
    run_and_show(request)
    return 0
